import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from pua_lib.errors import PuaError
from pua_lib.policies import load_policy
from pua_lib.workflows.loop import records
from pua_lib.workflows.loop.machine import (
    Continue,
    Ended,
    LoopCall,
    LoopCancel,
    LoopResume,
    LoopStop,
)
from pua_lib.workflows.loop.records import CONTEXT, HISTORY, LOOP
from pua_lib.workflows.loop.text import LoopFile, read_signals

POLICY = load_policy()
NOW = 1_800_000_000


def say(project, reply, session="a", time=NOW, **verified):
    abort, pause, promise = read_signals(reply)
    stop = LoopStop(time, session, False, bool(abort), bool(pause), promise, **verified)
    return records.apply(project, stop, POLICY)


def statuses(project):
    return [(row["iteration"], row["status"]) for row in records.history(project)]


def test_a_loop_from_start_to_end_beside_a_ralph_loop(tmp_path):
    records.start(tmp_path, LoopFile("修好它", verify_command="make"), NOW, POLICY)
    ralph = tmp_path / ".claude/ralph-loop.local.md"
    ralph.write_text("Ralph's")
    done = "<promise>LOOP_DONE</promise>"
    say(tmp_path, "Working.")
    say(tmp_path, done)
    say(tmp_path, done, verification="failed", verify_exit=2)
    (tmp_path / CONTEXT).write_text("Next: the lexer")
    say(tmp_path, '<loop-pause>Set "KEY"</loop-pause>')
    assert records.load(tmp_path)[1][:8] == ("修好它", False, 3, None, 0, "LOOP_DONE", "make", 1)
    records.apply(tmp_path, LoopResume(time=NOW), POLICY)
    assert records.context(tmp_path) == "Next: the lexer"
    say(tmp_path, "Working.", "b")
    assert say(tmp_path, done, "b", verification="passed") == (Ended("complete", 4, 1, True),)

    assert statuses(tmp_path) == [
        (0, "init"),
        (1, "continue"),
        (2, "promise_rejected"),
        (3, "pause"),
        (3, "resume"),
        (3, "continue"),
        (4, "complete"),
    ]
    rejected, paused = records.history(tmp_path)[2:4]
    assert rejected["verify_exit"] == 2
    assert paused == {"iteration": 3, "status": "pause", "timestamp": "2027-01-15T08:00:00Z"}
    left = {ralph, *(tmp_path / name for name in (HISTORY, CONTEXT, records.IGNORE))}
    assert set(ralph.parent.iterdir()) == left
    assert ralph.read_text() == "Ralph's"


def test_history_outlives_invalid_lines(tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / HISTORY).write_text(
        '{"iteration":1,"status":"continue"}\r\n[]\nx\n{"iteration":2,"status":"abort","r":"""}\n'
    )
    assert statuses(tmp_path) == [(1, "continue"), (2, "abort")]


def test_what_earlier_histories_quoted_is_taken_out(tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / HISTORY).write_text(
        '{"iteration":0,"status":"init","verify_command":"PW=swordfish make","timestamp":"t"}\n'
        '{"iteration":1,"status":"abort","reason":"it is "swordfish"","timestamp":"t"}\n'
    )
    records.start(tmp_path, LoopFile("task"), NOW, POLICY)
    assert "swordfish" not in (tmp_path / HISTORY).read_text()
    assert statuses(tmp_path) == [(0, "init"), (1, "abort"), (0, "init")]


@pytest.mark.parametrize("rules", [None, "settings.local.json"])
def test_git_picks_up_no_file_of_a_loop(tmp_path, rules):
    (tmp_path / ".claude/commands").mkdir(parents=True)
    (tmp_path / ".claude/commands/pua-loop.md").touch()
    if rules:
        (tmp_path / records.IGNORE).write_text(rules)
        (tmp_path / ".claude" / rules).touch()
    records.start(tmp_path, LoopFile("task"), NOW, POLICY)
    (tmp_path / CONTEXT).touch()
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    seen = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=tmp_path)
    assert seen.split() == [b".claude/.gitignore"] * bool(rules) + [b".claude/commands/pua-loop.md"]
    assert os.name == "nt" or (tmp_path / LOOP).stat().st_mode & 0o077 == 0


def test_a_project_without_a_loop_is_not_touched(tmp_path):
    assert say(tmp_path, "Done.") == ()
    with pytest.raises(PuaError, match="needs a task"):
        records.start(tmp_path, LoopFile(""), NOW, POLICY)
    assert not list(tmp_path.iterdir())


def test_only_a_stale_loop_gives_way_to_a_new_one(tmp_path):
    records.start(tmp_path, LoopFile("first", session_id="a"), NOW, POLICY)
    records.apply(tmp_path, LoopCall(NOW + 1000, "a"), POLICY)
    say(tmp_path, "Not my loop.", "b", time=NOW + 1500)
    records.start(tmp_path, LoopFile("second"), NOW + 2000, POLICY)
    assert records.load(tmp_path)[1].task == "first"
    records.start(tmp_path, LoopFile("third"), NOW + 3000, POLICY)
    assert records.load(tmp_path)[1].task == "third"
    assert statuses(tmp_path) == [(0, "init"), (1, "orphan_reaped"), (0, "init")]


def test_a_files_zero_takes_the_policys_cap(tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / LOOP).write_text("---\niteration: 29\nmax_iterations: 0\n---\ntask")
    assert records.apply(tmp_path, LoopStop(), POLICY) == (Continue(30, 30, 4),)
    assert records.apply(tmp_path, LoopStop(), POLICY) == (Ended("max_reached", 30, 0),)


def test_a_broken_file_is_named_and_kept_and_can_be_cancelled(tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / LOOP).write_text("my task")
    with pytest.raises(PuaError, match=r"pua-loop\.local\.md: it does not start"):
        say(tmp_path, "Working.")
    assert records.apply(tmp_path, LoopCancel(), POLICY)[0].ending == "cancelled"
    assert [path.read_text() for path in (tmp_path / ".claude").glob("*.broken")] == ["my task"]
    assert say(tmp_path, "Working.") == ()


def test_hooks_side_by_side_lose_no_iteration(tmp_path):
    records.start(tmp_path, LoopFile("task"), NOW, POLICY)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: say(tmp_path, "Working."), range(24)))
    assert records.load(tmp_path)[0].iteration == 25


def test_links_out_of_the_project_are_not_followed(tmp_path):
    project, outside = tmp_path / "project", tmp_path / "notes"
    (project / ".claude").mkdir(parents=True)
    outside.write_text("mine")
    (project / CONTEXT).symlink_to(outside)
    (project / HISTORY).symlink_to(outside)
    assert records.context(project) is None
    with pytest.raises(OSError, match="pua-loop-history"):
        records.start(project, LoopFile("task"), NOW, POLICY)
    assert outside.read_text() == "mine"
