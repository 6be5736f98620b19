"""Whatever order logs arrive and change in, a store loses nothing and counts nothing twice."""

import shutil

import pytest

from pua_lib import PuaError, ingest, load
from tests.samples import Claude
from tests.store.test_ingest import calls_by_session, failing, files_read


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def log(tmp_path):
    return failing(Claude("aa"), 3).write(tmp_path / "logs/a.jsonl")


def outcomes(folder, *lines):
    path = folder / "outcomes.csv"
    path.write_text("\n".join(["session,resolved", *lines]))
    return path


def test_a_fork_may_come_before_its_original(log, store):
    fork = failing(Claude("aa"), 3).shell("ls")
    fork.records = [record | {"sessionId": "bb"} for record in fork.records]
    ingest(fork.write(log.with_name("b.jsonl")), store=store)
    assert calls_by_session(ingest(log.parent, store=store)) == {"aa": 3, "bb": 1}


def test_a_log_that_shrinks_loses_nothing(log, store):
    ingest(log, store=store)
    assert calls_by_session(ingest(failing(Claude("aa"), 1).write(log), store=store)) == {"aa": 3}
    assert calls_by_session(ingest(failing(Claude("aa"), 4).write(log), store=store)) == {"aa": 4}


def test_a_log_that_is_overwritten_leaves_its_session(log, store):
    ingest(log, store=store)
    failing(Claude("bb", start=1_770_000_000)).write(log)
    assert calls_by_session(ingest(log, store=store)) == {"aa": 3, "bb": 2}


def test_a_namesake_that_changes_keeps_its_own_id_and_outcome(tmp_path, store):
    failing(Claude("aa", model="one")).write(tmp_path / "logs/one/t.json")
    second = failing(Claude("aa", model="two", start=1_770_000_000))
    path = second.write(tmp_path / "logs/two/t.json")
    labels = outcomes(tmp_path, "one/t.json,true", "two/t.json,false")
    before = ingest(tmp_path / "logs", store=store, outcomes=labels)
    second.shell("ls").write(path)
    after = ingest(tmp_path / "logs", store=store)
    facts = ["session", "model", "resolved"]
    assert after.sessions[facts].to_dict("list") == before.sessions[facts].to_dict("list")
    assert len(after.calls) == 5


def test_an_outcome_follows_its_session(log, store, tmp_path):
    ingest(log, store=store, outcomes=outcomes(tmp_path, "aa,true"))
    assert load(log, store).sessions.resolved.tolist() == [True]
    log.unlink()
    moved = failing(Claude("aa"), 4).write(tmp_path / "moved.jsonl")
    assert ingest(moved, store=store).sessions.resolved.tolist() == [True]


def test_a_snapshot_updated_twice_is_unchanged(log, store, tmp_path):
    log.write_text(log.read_text() + "{broken\n")
    ingest(log, store=store, no_text=True, outcomes=outcomes(tmp_path, "aa,true"))
    for _ in range(2):
        held = ingest(log, store=store, no_text=True)
    assert calls_by_session(held) == {"aa": 3}
    assert (held.problems.times.tolist(), held.sessions.resolved.tolist()) == ([1], [True])


def test_a_store_given_twice_reports_each_problem_once(log, store, tmp_path):
    log.write_text(log.read_text() + "{broken\n")
    ingest(log, store=store)
    held = load(log, store, shutil.copytree(store, tmp_path / "copy"))
    assert calls_by_session(held) == {"aa": 3}
    assert held.problems.query("kind == 'broken_line'").times.tolist() == [1]


def test_a_store_or_a_report_among_the_logs_is_not_taken_for_logs(log):
    report = log.parent / "report"
    report.mkdir()
    (report / ".pua-report").write_text("index.html")
    (report / "index.html").write_text("<p>")
    assert [files_read(log.parent, store=log.parent / "store") for _ in range(2)] == [1, 0]
    assert load(log.parent).problems.empty


def test_a_link_to_a_log_is_the_same_log(log):
    log.with_name("0-latest.jsonl").symlink_to(log)
    held = load(log.parent)
    assert held.problems.empty
    assert held.sessions.log.item().endswith("/a.jsonl")


@pytest.mark.parametrize("name", ["~draft.jsonl", "loop"])
def test_a_path_that_leads_nowhere_is_a_clear_error(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(PuaError, match="does not exist"):
        load(name)
