import json
from itertools import pairwise

import pytest

from pua_lib.core.events import Reply
from tests.hosts.reading import only, outcomes, story, uids
from tests.samples import Pi


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_fork_names_its_origin_and_shares_its_uids(session_of, version):
    origin = Pi("origin").prompt("go").shell("make", 1).compact().say("Done.")
    if version == 1:
        for record in origin.records[1:]:
            del record["id"]
    fork = Pi("fork")
    fork.records[0]["branchedFrom" if version == 1 else "parentSession"] = "/a/12-00_origin.jsonl"
    fork.records[0]["version"] = version
    fork.records += origin.records[1:]
    session, events = session_of(fork)
    assert (session.forked_from, story(events)) == ("origin", "Prompt Call Compaction Stop")
    assert uids(events) == uids(session_of(origin)[1])


def test_an_abandoned_branch_still_happened(events_of):
    log = Pi().prompt("go").shell("make", 1).record("branch_summary", parentId="session-1-1")
    assert outcomes(events_of(log.shell("ls"))) == [("shell", "failed", 1), ("shell", "ok", None)]


def test_extensions_and_the_persons_shell_are_neither_prompt_nor_call(events_of):
    log = Pi().message("bashExecution", "", exitCode=1).message("custom", "try harder")
    log.message("hookMessage", "x").record("custom_message", content="x").say("Half", "aborted")
    assert story(events_of(log)) == "Interrupt"


def test_version_2_is_a_tree_with_hook_messages(events_of):
    log = Pi().prompt("go").shell("make", 1).message("hookMessage", "try harder", customType="x")
    log.records[0]["version"] = 2
    for parent, entry in pairwise([{"id": None}, *log.records[1:]]):
        entry["parentId"] = parent["id"]
    log.prompt("another way").records[-1]["parentId"] = log.records[1]["id"]
    events = events_of(log.shell("ls").say("Done."))
    assert story(events) == "Prompt Call Prompt Call Stop"
    assert outcomes(events) == [("shell", "failed", 1), ("shell", "ok", None)]


@pytest.mark.parametrize(
    ("tool", "text", "outcome"),
    [
        ("edit", "Plan mode: files are read-only.", "refused"),
        ("read", "This file is private.", "refused"),
        ("edit", "Could not find edits[1] in a.py. The oldText must match", "failed"),
        ("edit", "edits[0] and edits[1] overlap in a.py.", "failed"),
        ("write", "EACCES: permission denied, open 'a.py'", "failed"),
        ("bash", "Use uv here.\nAsk the owner if it is missing.", "refused"),
        ("bash", "Blocked: this command failed a check\n  rm -rf build", "refused"),
        ("bash", 'Traceback (most recent call last):\n  File "a.py"\nKeyError: 1', "failed"),
        ("bash", "3 problems in 2 files", "failed"),
        ("bash", "make: *** [all] Error 2", "failed"),
        ("bash", "Invalid timeout: maximum is 9 seconds", "failed"),
        ("bash", 'Tool call "bash" was not executed: the response hit the limit', "cancelled"),
    ],
)
def test_a_flagged_result_in_other_words_than_pis_is_a_refusal(events_of, tool, text, outcome):
    assert only(events_of(Pi().call(tool, {"path": "a.py"}, text, True)))[0].outcome == outcome


def amended(log, **fields):
    log.records[-1]["message"] |= fields
    return log


def test_a_scripts_calls_take_its_place(events_of):
    def ran(command, status, **fields):
        return {"name": "bash", "arguments": {"command": command}, "status": status} | fields

    calls = [ran("pytest | tail", "ok"), ran("make", "error", error="x" * 500)]
    printed = [{"output": "1 failed in 0.1s", "exit_code": 0}, {"output": "x", "exit_code": 2}]
    log = Pi().call("codemode", {}, f"Script completed\nOutput:\n{json.dumps(printed)}")
    amended(log, nestedCalls={"calls": calls}).call("codemode", {}, "Script failed", True)
    amended(log, nestedCalls={"calls": [calls[1], ran("ls", "unfinished")]})
    log.call("codemode", {}, "Script failed\nOutput:\nScript error:\nTypeError: x", True)
    events = events_of(amended(log, nestedCalls={"calls": [ran("ls", "ok")]}))
    assert [row[1:] for row in outcomes(events)] == [
        *[("failed", None), ("failed", 2)],
        *[("failed", None), ("cancelled", None)],
        *[("ok", None), ("failed", None)],
    ]
    assert only(events)[0].masked
    assert len({call.uid for call in only(events)}) == 6


def test_requests_outside_the_conversation_cost_too(events_of):
    usage = {"input": 5, "cacheWrite": 7, "output": 1, "cost": {"total": 0.25}}
    log = Pi().prompt("go").say("Done.").record("usage", model="b", usage=usage)
    replies = only(events_of(log.record("compaction", usage=usage).record("context_edit")), Reply)
    assert [(r.model, r.input_tokens, r.cache_write_tokens, r.stated_dollars) for r in replies] == [
        ("model-a", 100, 0, None),
        ("b", 12, 7, 0.25),
        ("model-a", 12, 7, 0.25),
    ]


def test_openclaw_states_a_status_in_the_details(session_of):
    log, poll = Pi(), {"action": "poll", "sessionId": "s"}
    for tool, arguments, text, details in [
        ("exec", {"command": "a"}, "no\n\n(Command exited with code 2)", {}),
        ("exec", {"command": "b"}, "Command not found", {"status": "failed", "exitCode": 127}),
        ("exec", {"command": "c"}, "{}", {"status": "error", "error": "exec denied: allowlist"}),
        ("exec", {"command": "make"}, "", {"status": "running", "sessionId": "s"}),
        ("process", poll, "", {"status": "completed", "exitCode": 1}),
        ("process", {"action": "list"}, "", {"status": "completed"}),
        ("read", {"path": "a"}, "{}", {"status": "error", "error": "ENOENT: no such file"}),
    ]:
        amended(log.call(tool, arguments, text), details=details)
    session, events = session_of(log.prompt("Read HEARTBEAT.md if it exists."))
    assert [row[1:] for row in outcomes(events)] == [
        *[("failed", 2), ("failed", 127), ("refused", None)],
        *[("running", None), ("failed", 1), ("ok", None), ("failed", None)],
    ]
    assert (session.host, only(events)[4].command) == ("openclaw", "make")
    assert "Prompt" not in story(events)
