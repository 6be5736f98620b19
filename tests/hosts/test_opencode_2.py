import json
import sqlite3
from contextlib import closing

import pytest

import pua_lib
from pua_lib.core.events import Reply
from tests.hosts.reading import only, outcomes, read, story
from tests.hosts.scripted_story import install, rows

START = 1_900_000_000_000
TOKENS = {"input": 50, "output": 15, "reasoning": 5, "cache": {"read": 40, "write": 10}}
TABLES = """
CREATE TABLE IF NOT EXISTS session_v2 (id, parent_id, fork_session_id, directory, time_created);
CREATE TABLE IF NOT EXISTS session_message (id, session_id, type, seq, data);
"""


def add(path, session, *messages, parent=None, origin=None, start=START):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(TABLES)
        row = session, parent, origin, "/work/shop", start + (2500 if origin else 0)
        database.execute("INSERT INTO session_v2 VALUES (?, ?, ?, ?, ?)", row)
        for at, (kind, data) in enumerate(messages):
            text = json.dumps({"time": {"created": start + at * 1000}} | data)
            row = data.get("id", f"{session}-{at}"), session, kind, at, text
            database.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?)", row)
    return path


def reply(*content, finish="tool-calls"):
    model = {"id": "model-a", "providerID": "acme"}
    return "assistant", {"model": model, "content": content, "finish": finish, "tokens": TOKENS}


def call(*texts, tool="shell", arguments=None, error=None, **metadata):
    state = {"status": "completed", "input": arguments or {"command": "make"}, "metadata": metadata}
    state["content"] = [{"type": "text", "text": text} for text in texts]
    if error:
        state |= {"status": "error", "error": {"type": error[0], "message": error[1]}}
    return reply({"type": "tool", "id": "call_0", "name": tool, "state": state})


GO = "user", {"text": "Go."}
DONE = reply({"type": "text", "text": "Done."}, finish="stop")


@pytest.fixture
def events_of(tmp_path):
    def run(*messages):
        [(_, events)], problems = read(add(tmp_path / "a.db", "one", *messages))
        assert problems == []
        return events

    return run


def test_a_turn(events_of):
    own_command = "shell", {"command": "ls", "status": "exited", "exit": 1}
    summary = "compaction", {"status": "completed", "tokens": TOKENS}
    no_summary = "compaction", {"status": "failed", "tokens": TOKENS}
    stopped = "idle", {"outcome": "interrupted"}
    events = events_of(GO, call("a", exit=0), no_summary, summary, DONE, own_command, GO, stopped)
    assert story(events) == "Prompt Call Compaction Stop Prompt Interrupt"
    assert [each[3:7] for each in only(events, Reply)] == [(60, 40, 20, 10)] * 4
    assert {(each.model, each.provider) for each in only(events, Reply)} == {("model-a", "acme")}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (call("no", "Exited with code 2", exit=2), ("failed", 2, None)),
        (call("Exited with code 2", exit=0), ("ok", 0, None)),
        (call("a", "Timed out before completion", timeout=True), ("failed", None, None)),
        (call("(no output)", "Killed by SIGKILL", signal="SIGKILL"), ("failed", None, None)),
        (
            call(error=("permission.rejected", "Permission denied: shell")),
            ("refused", None, "rule"),
        ),
        (call(error=("permission.rejected", "Use the other one.")), ("refused", None, None)),
        (call(error=("tool.execution", "Permission denied: /etc/a")), ("failed", None, None)),
        (call(error=("aborted", "The user declined this tool call")), ("refused", None, "person")),
        (call(error=("aborted", "Tool execution interrupted")), ("interrupted", None, None)),
        (call("2", tool="execute"), ("ok", None, None)),
    ],
)
def test_outcomes(events_of, message, expected):
    [found] = only(events_of(message))
    assert (found.outcome, found.exit_code, found.refused_by) == expected


def test_a_script_that_throws_has_failed(events_of):
    message = call("Error: x", tool="execute")
    message[1]["content"][0]["state"]["metadata"]["error"] = True
    assert outcomes(events_of(message)) == [("other", "failed", None)]


def test_the_name_of_a_long_outputs_file_is_no_part_of_it(events_of):
    cut = "boom\n\n[showing lines 5-9 of 9; full output saved to /tmp/sh_{}.out]"
    one, other = only(events_of(call(cut.format("a"), exit=1), call(cut.format("b"), exit=1)))
    assert one.result == other.result


def test_a_command_in_the_background_ends_with_its_notice(events_of):
    ended = {"source": "shell", "shellID": "sh_1", "state": "completed", "exit": 4}
    text = '<shell id="sh_1">\nmake: *** No targets.  Stop.\n\nExited with code 4\n</shell>'
    notice = "synthetic", {"metadata": ended, "text": text}
    events = events_of(call("Moved.", status="running", shellID="sh_1"), notice)
    assert (outcomes(events), story(events)) == ([("shell", "failed", 4)], "Call Arrival")


def test_a_sub_agent_has_a_parent_and_no_prompt(tmp_path):
    path = add(tmp_path / "a.db", "main", GO, call("Hi.", tool="subagent", sessionID="child"))
    add(path, "child", GO, DONE, parent="main", start=START + 1500)
    logs = pua_lib.load(path)
    assert rows(logs.sessions, "session", "parent") == [("main", ""), ("child", "main")]
    assert (rows(logs.calls, "kind", "child"), len(logs.prompts)) == ([("subagent", "child")], 1)


@pytest.mark.parametrize("has_origin", [True, False])
def test_a_forks_history_counts_once_even_if_its_origin_was_deleted(tmp_path, has_origin):
    history = GO, call("no", exit=2), DONE
    if has_origin:
        add(tmp_path / "a.db", "one", *history)
    logs = pua_lib.load(add(tmp_path / "a.db", "two", *history, call("no", exit=3), origin="one"))
    assert rows(logs.calls, "session", "exit_code") == [
        ("one" if has_origin else "two", 2),
        ("two", 3),
    ]
    assert (len(logs.replies), logs.sessions.forked_from.iloc[-1]) == (3, "one")


def test_an_upgraded_session_goes_on(home):
    path = install("opencode", home) / "opencode.db"
    (session, before), _ = read(path).sessions
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT id FROM message WHERE session_id = ?"
        copies = [
            (DONE[0], DONE[1] | {"id": n}) for (n,) in database.execute(query, [session.session])
        ]
    add(path, session.session, *copies, GO, call("no", exit=7))
    after = {each.session: events for each, events in read(path).sessions}[session.session]
    assert [event.uid for event in after[: len(before)]] == [event.uid for event in before]
    assert (story(after[len(before) :]), len(after)) == ("Prompt Call", len(before) + 3)


def test_what_is_not_understood_is_reported(tmp_path):
    path = add(tmp_path / "a.db", "one", GO, ("novel", {}))
    assert read(path).problems == [("unknown_record", "novel", 1)]
    with closing(sqlite3.connect(path)) as database:
        database.execute("ALTER TABLE session_message RENAME TO messages_3")
    assert "not in OpenCode's format" in read(path).problems[0].detail


def test_a_call_to_an_unknown_tool(events_of):
    error = "tool.execution", 'No tool named "nonesuch" is currently available.'
    [found] = only(events_of(call(tool="nonesuch", error=error)))
    assert (found.failure_class, found.subject) == ("tool_misuse", "nonesuch")
