"""`--mine` keeps what it has read, reads only what has changed, and forgets only when told."""

import errno
import os
import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest

from pua_lib import PuaError, charts, ingest, load
from pua_lib.hosts.read import LogFile, Problem
from pua_lib.site import copies
from pua_lib.store import folder, rows, rules
from pua_lib.store.logs import store_of
from pua_lib.store.mine import history_folder
from pua_lib.store.schema import unpacked
from tests.hosts.scripted_story import install
from tests.samples import Claude
from tests.session import story
from tests.store.test_any_order import Killed, World
from tests.store.test_ingest import calls_by_session, failing


@pytest.fixture
def logs(home):
    logs = home / ".claude/projects"
    failing(Claude("aa"), 3).write(logs / "a.jsonl")
    Claude("bb", start=1_770_000_000).shell("make zqword").write(logs / "b.jsonl")
    return logs


def read_again(*paths, cold=True, **options):
    """How many files a run reads. While no log is lost, a run without history gives the same."""
    counts = [0]
    warm = load(*paths, mine=True, progress=lambda done, _: counts.append(done), **options)
    if cold:
        ours, theirs = store_of(warm), store_of(load(*paths, mine=True, no_cache=True, **options))
        for table in theirs.tables.keys() - {"files"}:
            pd.testing.assert_frame_equal(
                unpacked(ours.tables)[table], unpacked(theirs.tables)[table], obj=table
            )
    return counts[-1]


def held(**options):
    return calls_by_session(load(mine=True, **options))


def on_disk():
    return {path.name: path.stat().st_mtime_ns for path in history_folder().glob("*")}


def remembered():
    """The text of every table file in the folder, whether or not the manifest lists it."""
    return "".join(pd.read_parquet(path).to_csv() for path in history_folder().glob("*.parquet"))


def test_only_what_has_changed_is_read(logs):
    assert read_again() == 2
    written = on_disk()
    assert (read_again(), on_disk()) == (0, written)
    failing(Claude("aa"), 4).write(logs / "a.jsonl")
    assert [read_again(), read_again()] == [1, 0]


def test_logs_change_at_random(home):
    world = World(home, 0, no_text=False)
    (home / ".claude").mkdir()
    (home / ".claude/projects").symlink_to(world.logs)
    changes = [world.grow, world.cut, world.move, world.copy, world.delete, world.overwrite]
    for turn in range(5):
        assert read_again(cold=not turn) <= (6 if turn else len(world.files))
        for run, calls in world.files.values():
            world.seen[run] = max(calls, world.seen.get(run, 0))
        assert sorted(held().values()) == sorted(world.seen.values())
        for change in world.random.choices(changes, k=6):
            path = world.random.choice(sorted(world.files))
            change(path, *world.files[path])


def test_history_outlives_the_logs_and_the_rules(logs, pua, tmp_path, monkeypatch):
    read_again()
    (logs / "b.jsonl").unlink()
    assert (held(), held(no_cache=True)) == ({"aa": 3, "bb": 1}, {"aa": 3})
    monkeypatch.setattr(rules, "CODE", "of another release")
    assert read_again(cold=False) == 1
    shutil.rmtree(logs)
    assert held() == {"aa": 3, "bb": 1}
    assert calls_by_session(ingest(mine=True, store=tmp_path / "store")) == held()
    run = pua("replay", "--mine")
    assert (run.returncode, "older rules" in run.stderr) == (0, False)
    with pytest.raises(PuaError, match="no log folder"):
        load(mine=True, no_cache=True)


def test_a_log_that_could_not_be_opened_is_tried_again(logs, monkeypatch):
    read_log = rows.read_log
    denied = LogFile([], [Problem("skipped", "cannot be read: Permission denied", 1)])
    with monkeypatch.context() as patch:
        patch.setattr(
            rows, "read_log", lambda path, *a: denied if path.stem == "a" else read_log(path, *a)
        )
        read_again()
    assert read_again() == 1


def test_a_file_beside_a_log_counts(home):
    marker = install("gemini-cli", home) / "project/.project_root"
    every = read_again()
    marker.write_text("/work/other")
    assert [read_again(), read_again()] == [every, 0]


def test_a_database_that_changes_only_in_its_write_ahead_log_is_read(home):
    with closing(sqlite3.connect(install("opencode", home) / "opencode.db")) as database:
        database.execute("SELECT * FROM session").fetchall()
        read_again()
        with database:
            database.execute("DELETE FROM part WHERE data LIKE '%absent%'")
        assert read_again(cold=False) == 1


def test_other_rules_or_settings_read_everything(logs, home, tmp_path, monkeypatch):
    read_again()
    (tmp_path / "own.toml").write_text('frustration.phrases = ["not again"]')
    assert [read_again(policy=tmp_path / "own.toml") for _ in range(2)] == [2, 0]
    assert [read_again(), read_again(policy="stuck")] == [2, 0]
    monkeypatch.setattr(rules, "CODE", "of another release")
    assert read_again() == 2
    # Excerpts hide the home folder.
    monkeypatch.setenv("PUA_HOME", str(home / ".pua"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    assert read_again() == 0
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    assert read_again() == 2


def test_what_is_given_beside_mine_is_not_remembered(logs, tmp_path):
    other = Claude("cc", start=1).shell("make zqother").write(tmp_path / "c.jsonl")
    ingest(failing(Claude("dd", start=99)).write(tmp_path / "d.jsonl"), store=tmp_path / "store")
    (tmp_path / "outcomes.csv").write_text("session,resolved\naa,true")
    assert read_again(other, tmp_path / "store", outcomes=tmp_path / "outcomes.csv") == 1
    assert "zqother" not in remembered()
    assert [read_again(session="aa"), read_again(), read_again(other)] == [0, 0, 1]


@pytest.mark.parametrize("options", [{"no_text": True}, {"remember": False}])
def test_a_run_may_use_the_history_without_writing(logs, options):
    assert (read_again(**options), on_disk()) == (2, {})
    read_again()
    before = on_disk()
    Claude("cc", start=1).shell("make zqother").write(logs / "c.jsonl")
    (logs / "b.jsonl").unlink()
    assert (held(**options), on_disk()) == ({"aa": 3, "bb": 1, "cc": 1}, before)


def test_a_full_disk_loses_nothing_and_is_told(logs, monkeypatch, caplog):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    read_again()
    (logs / "b.jsonl").unlink()
    failing(Claude("aa"), 4).write(logs / "a.jsonl")
    with monkeypatch.context() as patch:
        patch.setattr(folder, "write", full)
        assert held() == {"aa": 4, "bb": 1}
    assert "not being kept" in caplog.text and "No space left" in caplog.text
    assert held() == {"aa": 4, "bb": 1}


@pytest.mark.parametrize("last", ["calls", "manifest"])
def test_the_run_after_a_killed_one_clears_up(logs, monkeypatch, last):
    def write_and_die(path, *arguments, write=folder.write, **options):
        write(path, *arguments, **options)
        if path.name.startswith(last):
            raise Killed

    read_again()
    (logs / "b.jsonl").write_text((logs / "b.jsonl").read_text().replace("zqword", "hidden"))
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(folder, "write", write_and_die)
        load(mine=True)
    read_again()
    assert "zqword" not in remembered()


@pytest.mark.parametrize(("name", "content"), [("files-*", b"junk"), ("manifest.json", None)])
def test_a_damaged_history_is_mended(logs, caplog, name, content):
    read_again()
    (logs / "b.jsonl").unlink()
    for path in history_folder().glob(name):
        path.unlink() if content is None else path.write_bytes(content)
    assert held() == {"aa": 3, "bb": 1}
    assert (read_again(cold=False), caplog.text.count("Mending")) == (0, 1)


def test_the_history_of_a_later_release_is_left_alone(logs, caplog):
    read_again()
    (history_folder() / "manifest.json").write_text('{"kind": "pua-lib store", "format": 99}')
    before = on_disk()
    assert (read_again(), on_disk()) == (2, before)
    assert "upgrade pua-lib" in caplog.text


@pytest.mark.parametrize("name", [".pua", ".pua/history"])
def test_a_file_in_its_place_stays(logs, home, name, caplog):
    (home / name).parent.mkdir(exist_ok=True)
    (home / name).write_text("Not ours.")
    assert [read_again(), read_again()] == [2, 2]
    assert (home / name).read_text() == "Not ours."
    assert "not being kept" in caplog.text


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_only_its_owner_can_read_it(logs):
    history_folder().mkdir(0o755, parents=True)
    read_again()
    assert stat.S_IMODE(history_folder().stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in history_folder().iterdir()} == {0o600}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_one_that_was_made_read_only_stays_so(logs):
    read_again(cold=False)
    history_folder().chmod(0o500)
    failing(Claude("aa"), 4).write(logs / "a.jsonl")
    assert held() == {"aa": 4, "bb": 1}
    assert stat.S_IMODE(history_folder().stat().st_mode) == 0o500


def test_a_folder_that_holds_it_reads_as_if_it_did_not(logs, home, caplog):
    before = load(home).problems
    read_again()
    pd.testing.assert_frame_equal(load(home).problems, before)
    assert caplog.messages == []


def test_runs_at_once_say_the_same_as_one_without_it(logs):
    (logs / "notes.txt").write_text("No log.")
    cold = load(mine=True, no_cache=True)
    assert (cold.problems.kind.tolist(), on_disk()) == (["skipped"], {})
    with ThreadPoolExecutor() as pool:
        for run in pool.map(lambda _: load(mine=True), range(2)):
            assert run.calls.equals(cold.calls) and run.problems.equals(cold.problems)
    assert read_again() == 0


def test_no_cache_does_not_read_it(logs):
    read_again()
    counts = []
    load(mine=True, no_cache=True, progress=lambda done, _: counts.append(done))
    assert counts == [2]


def test_copied_notebooks_go_without_it_too(tmp_path):
    story.pua("notebooks", tmp_path / "copies", "--mine", "--no-cache")
    assert "mine=True, no_cache=True" in (tmp_path / "copies/gaps.ipynb").read_text("utf-8")


def test_what_a_report_hands_on_goes_without_it_too(logs):
    told, hidden = (load(mine=True, no_cache=True, no_text=each) for each in (False, True))
    assert "mine=True, no_cache=True" in copies.first_cell_of_report(told)
    for loaded in told, hidden:
        assert charts.command(loaded, "tune") == "<code>pua tune --mine --no-cache</code>"
