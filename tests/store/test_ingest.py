import errno
import json
import os
import sys

import pandas as pd
import pytest

from pua_lib import PuaError, ingest, load, replay
from pua_lib.store import folder, rows, rules
from pua_lib.store.logs import old_rules_notice
from tests.samples import Claude, Codex, Mini, Pi


def failing(log, times=2):
    log.prompt("Fix it")
    for number in range(times):
        log.shell(f"make part{number}", 1, "ValueError: no")
    return log


@pytest.fixture
def logs(tmp_path):
    failing(Claude("aa", cwd="/home/user/shop")).write(tmp_path / "logs/a.jsonl")
    failing(Codex("bb", model="model-b", start=1_770_000_000), 3).write(tmp_path / "logs/b.jsonl")
    return tmp_path / "logs"


def calls_by_session(loaded):
    return loaded.calls.groupby("session").size().to_dict()


def files_read(*paths, **options):
    totals = [0]
    ingest(*paths, progress=lambda _, total: totals.append(total), **options)
    return totals[-1]


def test_a_store_replays_as_its_logs_do(logs, tmp_path):
    ingest(logs, store=tmp_path / "store")
    pd.testing.assert_frame_equal(replay(load(tmp_path / "store")), replay(load(logs)))


def test_workers_change_nothing(logs, monkeypatch):
    monkeypatch.setattr(rows, "PARALLEL_FROM_BYTES", 0)
    monkeypatch.setattr(rows, "BATCH_FILES", 1)
    alone = replay(load(logs))
    monkeypatch.setattr("pua_lib.store.histories.CALLS_PER_PART", 1)
    monkeypatch.setattr(sys.modules[replay.__module__], "PARALLEL_FROM_CALLS", 0)
    pd.testing.assert_frame_equal(replay(load(logs, workers=2), workers=2), alone)


def test_only_changed_files_are_read_and_deleted_logs_stay(logs, tmp_path):
    store = tmp_path / "store"
    assert [files_read(logs, store=store), files_read(logs, store=store)] == [2, 0]
    (logs / "b.jsonl").unlink()
    failing(Claude("aa"), 5).write(logs / "a.jsonl")
    assert files_read(logs, store=store) == 1
    assert calls_by_session(load(store)) == {"aa": 5, "bb": 3}


def test_a_log_that_is_moved_and_compressed_counts_once(logs, tmp_path):
    ingest(logs, store=tmp_path / "store")
    (logs / "a.jsonl").unlink()
    failing(Claude("aa"), 4).write(logs / "archive/a.jsonl.zst")
    assert calls_by_session(ingest(logs, store=tmp_path / "store")) == {"aa": 4, "bb": 3}


def test_new_rules_read_what_still_exists(logs, tmp_path, monkeypatch):
    assert old_rules_notice(ingest(logs, store=tmp_path / "store")) == ""
    monkeypatch.setattr(rules, "CODE", "of another release")
    assert old_rules_notice(load(tmp_path / "store")).startswith("2 of 2 sessions")
    (logs / "b.jsonl").unlink()
    held = ingest(failing(Pi("cc")).write(tmp_path / "other.jsonl"), store=tmp_path / "store")
    assert old_rules_notice(held).startswith("1 of 3 sessions")
    assert calls_by_session(held) == {"aa": 2, "bb": 3, "cc": 2}


def test_the_rules_cover_all_the_code_that_reads_a_log():
    import grimp

    graph = grimp.build_graph("pua_lib", cache_dir=None)
    used = {name.removeprefix("pua_lib.") for name in graph.find_upstream_modules(rows.__name__)}
    paths = {f"{name.replace('.', '/')}.py" for name in used}
    unhashed = {path for path in paths if not path.startswith(rules.SOURCES)}
    assert unhashed <= {"errors.py", "files.py", "store/rules.py", "store/workers.py"}


def test_adding_a_log_leaves_the_files_of_the_others(logs, tmp_path, monkeypatch):
    def files():
        return {path.name: path.stat().st_mtime_ns for path in store.glob("calls-*")}

    monkeypatch.setattr(folder, "MOST_SMALL_FILES", 3)
    store = tmp_path / "store"
    ingest(logs, store=store)
    first = files()
    for calls in (1, 2):
        ingest(failing(Pi("cc"), calls).write(logs / "c.jsonl"), store=store)
        assert len(files()) == 2 and first.items() < files().items()
    for name in "def":
        ingest(failing(Pi(name * 2, start=ord(name))).write(logs / name), store=store)
    assert len(files()) <= 3
    pd.testing.assert_frame_equal(load(store).calls, load(logs).calls)


def test_a_filtered_ingest_can_be_widened(logs, tmp_path):
    assert calls_by_session(ingest(logs, store=tmp_path / "store", host="codex")) == {"bb": 3}
    assert calls_by_session(ingest(logs, store=tmp_path / "store")) == {"aa": 2, "bb": 3}


def test_a_full_disk_leaves_the_store_whole(logs, tmp_path, monkeypatch):
    ingest(logs / "a.jsonl", store=tmp_path / "store")
    room = iter(range(2))

    def fill_up(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(PuaError, match="No space left"):
        ingest(logs, store=tmp_path / "store")
    assert calls_by_session(load(tmp_path / "store")) == {"aa": 2}


def test_other_folders_and_other_kinds_are_refused(logs, tmp_path):
    with pytest.raises(PuaError, match="not a store"):
        ingest(logs, store=logs)
    ingest(logs, store=tmp_path / "store")
    with pytest.raises(PuaError, match="holds text"):
        ingest(logs, store=tmp_path / "store", no_text=True)


def test_a_newer_or_damaged_store_is_refused(logs, tmp_path):
    store = tmp_path / "store"
    ingest(logs, store=store)
    next(store.glob("calls-*")).write_text("cut")
    with pytest.raises(PuaError, match="damaged store"):
        load(store)
    (store / "manifest.json").write_text(json.dumps({"kind": "pua-lib store", "format": 99}))
    with pytest.raises(PuaError, match="format 99, newer"):
        ingest(logs, store=store)


@pytest.mark.parametrize("no_text", [False, True])
def test_text_settings_must_match(logs, tmp_path, no_text):
    policy = tmp_path / "mine.toml"
    policy.write_text('frustration.phrases = ["fix it"]')
    with pytest.raises(PuaError, match="ingest them again"):
        replay(ingest(logs, store=tmp_path / "store", no_text=no_text), policy)
    ingest(logs, store=tmp_path / "store", no_text=no_text, policy=policy)
    assert replay(load(tmp_path / "store"), policy).level[0] == 2


def test_a_fork_keeps_only_its_own_calls(tmp_path):
    original = failing(Claude("zz"))
    original.write(tmp_path / "z.jsonl")
    original.session = "aa"
    original.shell("ls").write(tmp_path / "a.jsonl")
    loaded = load(tmp_path)
    assert calls_by_session(loaded) == {"zz": 2, "aa": 1}
    assert set(loaded.sessions.family) == {"zz"}
    assert loaded.replies.output_tokens.sum() == 60


@pytest.mark.parametrize("kind", [Claude, Codex, Pi, Mini])
def test_a_copy_counts_once_and_a_namesake_apart(tmp_path, kind):
    for place in "ab":
        failing(kind("same")).write(tmp_path / place / "log.json")
    kind("same", start=1).prompt("Go").shell("ls").write(tmp_path / "c/log.json")
    assert sorted(calls_by_session(load(tmp_path)).values()) == [1, 2]


def test_stores_and_logs_mix(logs, tmp_path):
    ingest(logs, store=tmp_path / "text")
    ingest(logs / "a.jsonl", store=tmp_path / "one", no_text=True)
    ingest(logs / "b.jsonl", store=tmp_path / "two", no_text=True)
    for mix in (["text", "logs"], ["one", "two"], ["one", "logs", "text"]):
        assert calls_by_session(load(*(tmp_path / name for name in mix))) == {"aa": 2, "bb": 3}
    added = ingest(logs / "b.jsonl", store=tmp_path / "one", no_text=True)
    assert calls_by_session(added) == {"aa": 2, "bb": 3}


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ({"since": "2026-01-01"}, ["bb"]),
        ({"until": "2025-10-09"}, ["aa"]),
        ({"project": "SHOP"}, ["aa"]),
        ({"project": "/home/user/shop/"}, ["aa"]),
        ({"host": ["codex", "claude-code"]}, ["aa", "bb"]),
        ({"model": "-b"}, ["bb"]),
        ({"session": "b"}, ["bb"]),
        ({"session": "logs/a.jsonl"}, ["aa"]),
    ],
)
def test_filters(logs, filters, kept):
    assert list(load(logs, **filters).sessions.session) == kept


def test_a_filter_that_matches_nothing_says_what_there_is(logs):
    with pytest.raises(PuaError, match="matches host claude; hosts here: claude-code, codex"):
        load(logs, host="claude")


@pytest.mark.parametrize(("no_text", "is_judged_later"), [(False, False), (True, True)])
def test_repeats_with_their_own_outcomes_stay_apart(tmp_path, no_text, is_judged_later):
    runs, outcomes = tmp_path / "runs", tmp_path / "outcomes.csv"
    outcomes.write_text("session,resolved\na,no\nb,yes\n")

    def held(**options):
        for run, times in (("a", 1), ("b", 2)):
            if not is_judged_later or not (runs / f"{run}.json").exists():
                failing(Mini("task"), times).write(runs / f"{run}.json")
        logs = ingest(runs, store=tmp_path / "store", no_text=no_text, **options)
        sizes = logs.sessions.session.map(logs.calls.session.value_counts())
        return dict(zip(sizes, logs.sessions.resolved, strict=True)), len(logs.calls)

    if is_judged_later:
        assert held()[1] == 2
    assert held(outcomes=outcomes) == ({1: False, 2: True}, 3)
    assert held() == held(outcomes=outcomes) == ({1: False, 2: True}, 3)


def test_outcomes_are_matched_reported_and_kept(tmp_path, caplog):
    for run, times in (("a", 1), ("b", 2)):
        failing(Mini("task"), times).write(tmp_path / "runs" / run / "task.traj.json")
    outcomes = tmp_path / "outcomes.csv"
    outcomes.write_text("session,resolved\na\\task.traj.json,no\ntask.traj.json,yes\ngone,yes\n")
    ingest(tmp_path / "runs", outcomes=outcomes, store=tmp_path / "store")
    assert "1 of 3 rows name no session (gone)" in caplog.text
    assert "1 of 3 rows fit several sessions" in caplog.text
    (tmp_path / "runs/a/task.traj.json").touch()
    again = ingest(tmp_path / "runs", store=tmp_path / "store")
    assert again.sessions.sort_values("log").resolved.tolist() == [False, pd.NA]
    assert set(again.problems.kind) == {"unmatched_outcome", "ambiguous_outcome", "lookalike"}
