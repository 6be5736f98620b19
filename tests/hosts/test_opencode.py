import json
import shutil
import sqlite3
from contextlib import closing

import pytest

import pua_lib
from pua_lib.core.events import Reply
from pua_lib.hosts.find import usual_folders
from pua_lib.hosts.opencode import database as opening
from tests.hosts.reading import only, read, story
from tests.hosts.scripted_story import install, rows


@pytest.fixture
def path(home):
    return install("opencode", home) / "opencode.db"


@pytest.fixture
def writer(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        yield database


def append(database, *parts, **fields):
    """One more message in the main session."""
    [(session,)] = database.execute("SELECT id FROM session WHERE parent_id IS NULL")
    [(last,)] = database.execute("SELECT max(time_created) FROM message")
    time = last + 1000
    data = json.dumps({"role": "assistant", "time": {"created": time}} | fields)
    columns = "id, session_id, time_created, time_updated, data"
    row = f"m{time}", session, time, time, data
    database.execute(f"INSERT INTO message ({columns}) VALUES (?, ?, ?, ?, ?)", row)
    for at, part in enumerate(parts):
        row = f"p{time}{at}", session, time, time, json.dumps(part), f"m{time}"
        database.execute(f"INSERT INTO part ({columns}, message_id) VALUES (?, ?, ?, ?, ?, ?)", row)


def call(tool="bash", arguments=None, **state):
    state = {"status": "error" if "error" in state else "completed", **state}
    arguments = arguments or {"command": "make"}
    return {
        "type": "tool",
        "tool": tool,
        "callID": "call_0",
        "state": {"input": arguments, **state},
    }


def main_events(path):
    return read(path).sessions[0][1]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_database_at_rest_is_read_without_writing_beside_it(path):
    before = contents(path.parent), path.parent.stat().st_mtime_ns
    path.chmod(0o444)
    path.parent.chmod(0o555)
    assert len(read(path).sessions) == 2
    assert (contents(path.parent), path.parent.stat().st_mtime_ns) == before


def test_rows_in_the_wal_of_a_crashed_client_are_read_and_left_there(path, writer, tmp_path):
    append(writer, call(metadata={"exit": 7}))
    left = shutil.copytree(path.parent, tmp_path / "left")
    before = contents(left)
    assert only(main_events(left / path.name))[-1].exit_code == 7
    assert contents(left) == before
    (left / "opencode.db-shm").unlink()
    [problem] = read(left / path.name).problems
    assert "a copy needs all three files" in problem.detail
    assert len(contents(left)) == 2


def test_ingest_notices_rows_that_are_only_in_the_wal(path, writer, tmp_path):
    append(writer, call(metadata={"exit": 7}))
    before = pua_lib.ingest(path, store=tmp_path / "store").calls
    stamp = path.stat()
    append(writer, call(metadata={"exit": 8}))
    writer.execute("BEGIN IMMEDIATE")
    append(writer, call(metadata={"exit": 9}))
    after = pua_lib.ingest(path, store=tmp_path / "store").calls
    assert (path.stat().st_size, path.stat().st_mtime_ns) == (stamp.st_size, stamp.st_mtime_ns)
    assert len(after) == len(before) + 1
    assert rows(after[after.exit_code > 2], "exit_code") == [(7,), (8,)]


def test_a_locked_database_says_so(path, writer, monkeypatch):
    monkeypatch.setattr(opening, "LOCK_WAIT_SECONDS", 0)
    writer.execute("PRAGMA journal_mode = DELETE")
    writer.execute("BEGIN EXCLUSIVE")
    [problem] = read(path).problems
    assert problem.detail == "cannot be read: another program has locked the database"


@pytest.mark.parametrize(
    "statement",
    ["SELECT * FROM credential", "SELECT * FROM sqlite_master", "DELETE FROM part", "VACUUM"],
)
def test_only_the_sessions_tables_can_be_touched(path, writer, statement):
    writer.execute("CREATE TABLE credential (secret)")
    with opening.opened(path) as database:
        assert len(database.execute("SELECT id FROM session").fetchall()) == 2
        with pytest.raises(sqlite3.DatabaseError, match=r"prohibited|authoriz"):
            database.execute(statement)


def test_other_and_damaged_databases_say_so(path, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other")) as database:
        database.execute("CREATE TABLE notes (text)")
    assert "not in OpenCode's format" in read(tmp_path / "other").problems[0].detail
    path.write_bytes(path.read_bytes()[:6000])
    assert "damaged or cut short" in read(path).problems[0].detail


def test_a_broken_row_costs_only_itself(path, writer):
    calls = len(only(main_events(path)))
    writer.execute("UPDATE part SET data = '{\"ty' WHERE data LIKE '%cat notes.txt%'")
    assert len(only(main_events(path))) == calls - 1
    assert "broken_line" in [problem.kind for problem in read(path).problems]


NOTE = "out\n\n<shell_metadata>\n{}\n</shell_metadata>"
TIMEOUT = NOTE.format("shell tool terminated command after exceeding timeout 300 ms.")
EDIT = "edit", {"filePath": "a.py"}


@pytest.mark.parametrize(
    ("part", "outcome", "failure_class"),
    [
        (call(output=TIMEOUT, metadata={"exit": None}), "failed", "timeout"),
        (call(output="out", metadata={"timeout": True}), "failed", "timeout"),
        (call(output=TIMEOUT, metadata={"exit": 0}), "ok", None),
        (call(output=NOTE.format("User aborted the command")), "interrupted", None),
        (call(error="Tool execution aborted"), "interrupted", None),
        (call(error="The user rejected permission to use this tool."), "refused", None),
        (call(*EDIT, error="Could not find oldString in the file."), "failed", "edit_mismatch"),
    ],
)
def test_outcomes(path, writer, part, outcome, failure_class):
    append(writer, part)
    events = main_events(path)
    assert (only(events)[-1].outcome, only(events)[-1].failure_class) == (outcome, failure_class)
    assert story(events).endswith("Call Interrupt") == (outcome == "interrupted")


def test_cache_writes_and_cost(path, writer):
    tokens = {"input": 5, "output": 15, "reasoning": 5, "cache": {"read": 40, "write": 30}}
    append(writer, tokens=tokens, cost=0.25, modelID="other")
    assert only(main_events(path), Reply)[-1][2:8] == ("other", 35, 40, 20, 30, 0.25)


def test_the_users_own_command_is_no_call(path, writer):
    before = story(main_events(path))
    notice = {
        "type": "text",
        "synthetic": True,
        "text": "The following tool was executed by the user",
    }
    append(writer, notice, role="user")
    append(writer, call(metadata={"exit": 1}))
    assert story(main_events(path)) == before


def test_other_channels_and_a_named_database_are_found(path, monkeypatch):
    named, channel = (shutil.copy(path, path.with_name(n)) for n in ("a.db", "opencode-dev.db"))
    monkeypatch.setenv("OPENCODE_DB", "a.db")
    assert usual_folders() == [named, channel, path]
