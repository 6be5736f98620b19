"""A run is held once, whatever is done to its log."""

import os
import shutil

import pandas as pd
import pytest

from pua_lib import ingest, load
from pua_lib.hosts.read import LogFile
from pua_lib.store import rows
from tests.samples import Claude, Codex, CodexExec, Messages, Mini, Own, SweAgent
from tests.store.test_any_order import RANDOM_ID, RUNS
from tests.store.test_ingest import calls_by_session, failing
from tests.store.test_sequences import outcomes


def sizes(logs):
    return sorted(logs.sessions.session.map(calls_by_session(logs)).fillna(0))


def lookalikes(logs):
    return " ".join(logs.problems.query("kind == 'lookalike'").detail)


@pytest.mark.parametrize(
    ("kind", "no_text"), [(Mini, False), (SweAgent, True), (Messages, False), (Own, True)]
)
def test_a_labelled_run_that_grows_and_is_moved(tmp_path, kind, no_text):
    log, store = failing(kind(None), 3).write(tmp_path / "a.json"), tmp_path / "store"
    ingest(log, store=store, outcomes=outcomes(tmp_path, "a.json,true"), no_text=no_text)
    log.unlink()
    moved = failing(kind(None), 5).write(tmp_path / "archive/b.json")
    for held in load(store, moved), ingest(moved, store=store, no_text=no_text):
        assert (sizes(held), held.sessions.resolved.tolist()) == ([5], [True])


def test_runs_that_were_seen_apart_stay_apart_when_their_logs_go(tmp_path):
    runs, store = tmp_path / "runs", tmp_path / "store"
    failing(Mini(), 3).write(runs / "a.json")
    failing(Mini(), 5).write(runs / "b.json")
    one = ingest(runs, store=store)
    assert (sizes(one), "count as one run" in lookalikes(one)) == ([5], True)
    two = ingest(runs, store=store, outcomes=outcomes(tmp_path, "a.json,false"))
    assert (sizes(two), "a run of its own" in lookalikes(two)) == ([3, 5], True)
    (runs / "a.json").unlink()
    assert sizes(ingest(runs.rename(tmp_path / "moved"), store=store)) == [3, 5]


@pytest.mark.parametrize("more", [0, 2])
def test_a_word_that_is_edited_in_place(tmp_path, more):
    def write(calls, word):
        for at, run in enumerate(RUNS):
            log = run.log(calls).write(tmp_path / f"logs/{at}.json")
            log.write_text(log.read_text().replace("make", word))

    write(3, "zqword")
    ingest(tmp_path / "logs", store=tmp_path / "store")
    write(3 + more, "hidden")
    held = ingest(tmp_path / "logs", store=tmp_path / "store")
    assert sizes(held) == [3 + more] * len(RUNS)
    assert set(held.calls.program) == {"ls", "hidden"}
    files = (tmp_path / "store").glob("calls-*")
    assert not any("zqword" in pd.read_parquet(file).to_csv() for file in files)


def test_a_name_that_is_redacted_in_many_words_of_a_log_that_is_cut_short_too(tmp_path):
    def ingested(calls, name):
        for at, log in enumerate([Claude(f"{RANDOM_ID}0"), Mini(), SweAgent(), Own(None)]):
            for call in range(calls):
                log.shell(f"python src/{name}_{call}.py", 1, "ValueError: no")
            log.write(tmp_path / f"logs/{at}.json")
        ingest(tmp_path / "logs", store=tmp_path / "store")
        held = load(tmp_path / "store")
        return sizes(held), held.calls.command.str.contains(name).sum()

    assert ingested(4, "acme") == ([4] * 4, 16)
    assert ingested(3, "hidden") == ([4] * 4, 12)
    assert ingested(5, "hidden") == ([5] * 4, 20)


def test_an_edit_of_the_task_or_of_a_session_without_calls(tmp_path):
    for name in "acme", "hidden":
        failing(Mini(name, model=name)).write(tmp_path / "logs/a.json")
        Claude(f"{RANDOM_ID}0").prompt(f"Who is {name}?").write(tmp_path / "logs/b.jsonl")
        held = ingest(tmp_path / "logs", store=tmp_path / "store")
    assert (sizes(held), held.sessions.task.dropna().tolist()) == ([0, 2], ["hidden"])


@pytest.mark.parametrize("log", [Claude(f"{RANDOM_ID}0"), Mini(start=1_760_000_000.25)])
def test_an_edited_copy_beside_its_original_or_in_its_stead(tmp_path, log):
    original = failing(log, 3).write(tmp_path / "logs/a.json")
    ingest(original, store=tmp_path / "store")
    (tmp_path / "logs/b.json").write_text(original.read_text().replace("part1", "hidden"))
    assert sizes(load(tmp_path / "logs")) == [3]
    original.unlink()
    held = ingest(tmp_path / "logs", store=tmp_path / "store")
    assert (sizes(held), held.calls.command[1]) == ([3], "make hidden")


@pytest.mark.parametrize("kind", [Mini, Messages, SweAgent])
def test_another_run_in_the_same_file_is_no_edit(tmp_path, kind):
    ingest(failing(kind("task"), 3).write(tmp_path / "a.json"), store=tmp_path / "store")
    other = kind("task").prompt("Fix it")
    for command in ("pytest", "ruff check", "cargo test"):
        other.shell(command, 1, "KeyError: other")
    assert sizes(ingest(other.write(tmp_path / "a.json"), store=tmp_path / "store")) == [3, 3]


@pytest.mark.parametrize("order", [("rollout", "exec"), ("exec", "rollout")])
@pytest.mark.parametrize("no_text", [False, True])
def test_a_rollout_beside_its_own_output(tmp_path, order, no_text):
    failing(Codex(f"{RANDOM_ID}0"), 3).say("Done.").write(tmp_path / "logs/rollout")
    failing(CodexExec(f"{RANDOM_ID}0"), 3).say("Done.").write(tmp_path / "logs/exec")
    for name in order:
        held = ingest(tmp_path / "logs" / name, store=tmp_path / "store", no_text=no_text)
    for logs in held, load(tmp_path / "logs"):
        assert (sizes(logs), logs.sessions.model.notna().all()) == ([3], True)


def test_an_output_that_outlasts_its_rollout_stands_for_it(tmp_path):
    failing(Codex(f"{RANDOM_ID}0"), 1).write(tmp_path / "rollout")
    failing(CodexExec(f"{RANDOM_ID}0"), 3).say("Done.").write(tmp_path / "exec")
    assert sizes(load(tmp_path)) == [3]


@pytest.mark.parametrize("no_text", [False, True])
def test_a_log_with_inline_sub_agents_that_is_cut_short(tmp_path, no_text):
    main = failing(Claude("aa"), 1).call("Task", {"prompt": "Fix it"}, "Found it.")
    sub = failing(Claude("aa", agent="sub", start=main.now - 9, gap=0.5)).say("Found it.")
    main.records[-1:-1] = [it | {"uuid": f"sub-{it['uuid']}"} for it in sub.records]
    lines = main.shell("ls").say("Done.").text().splitlines(keepends=True)
    log, store = main.write(tmp_path / "logs/a.jsonl"), tmp_path / "store"
    assert sizes(ingest(log, store=store, no_text=no_text)) == [2, 3]
    shutil.copy(log, tmp_path / "whole.jsonl")
    for cut in range(2, len(lines), 4 if no_text else 2):
        log.write_text("".join(lines[:cut]))
        for held in ingest(log, store=store, no_text=no_text), load(log, tmp_path / "whole.jsonl"):
            assert sizes(held) == [2, 3], cut


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps no time of the last change")
def test_a_rewrite_of_the_same_size_and_time(tmp_path):
    log = failing(Claude("aa"), 3).write(tmp_path / "a.jsonl")
    ingest(log, store=tmp_path / "store")
    before = log.stat()
    log.write_text(log.read_text().replace("make", "just"))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ingest(log, store=tmp_path / "store").calls.program.tolist() == ["just"] * 3


def test_the_output_of_a_resumed_run_is_no_edit_of_the_one_before(tmp_path):
    ingest(failing(CodexExec(f"{RANDOM_ID}0"), 3).write(tmp_path / "out"), store=tmp_path / "store")
    resumed = CodexExec(f"{RANDOM_ID}0").shell("pytest", 1, "KeyError: other")
    assert len(ingest(resumed.write(tmp_path / "out"), store=tmp_path / "store").calls) == 4


def test_a_session_that_goes_on_in_another_file(tmp_path, monkeypatch):
    def read_log(path, reading, real=rows.read_log):
        ((session, events),) = real(path, reading).sessions
        return LogFile([(session._replace(continues=path.stem != "a"), events)], [])

    monkeypatch.setattr(rows, "read_log", read_log)
    for name, start in [("c", 3000), ("b", 2000), ("a", 1000)]:
        log = (
            Codex(f"{RANDOM_ID}0", start=start).shell(f"tool{name}").write(tmp_path / f"{name}.log")
        )
        held = ingest(log, shutil.copy(log, tmp_path / f"{name}.copy"), store=tmp_path / "store")
    assert (sizes(held), held.sessions.ended.item() > 3000) == ([3], True)
    assert held.calls.program.tolist() == ["toola", "toolb", "toolc"]
    assert held.calls.log_file.fillna("").str[-6:].tolist() == ["", "b.copy", "c.copy"]
    assert held.calls.seq.is_monotonic_increasing
