import json

import pytest

from pua_lib.core.events import Reply
from tests.hosts.reading import only, outcomes, read, story
from tests.hosts.scripted_story import SCRIPTED

[RECORDING] = (SCRIPTED / "copilot-cli").glob("*/events.jsonl")
STARTED = "<command started in background with shellId: a>"


def call(name, text="", tool="bash", **result):
    request = {"toolCallId": name, "name": tool, "arguments": {"command": "make", "shellId": "a"}}
    result = {
        "toolCallId": name,
        "success": "error" not in result,
        "result": {"content": text},
    } | result
    return [("assistant.message", {"toolRequests": [request]}), ("tool.execution_complete", result)]


def events_of(folder, *events):
    lines = (json.dumps({"type": t, "id": str(at), "data": d}) for at, (t, d) in enumerate(events))
    (folder / "events.jsonl").write_text("\n".join(lines))
    [(_, events)], problems = read(folder / "events.jsonl")
    assert problems == []
    return events


@pytest.mark.parametrize(
    ("text", "outcome", "code"),
    [
        ("out\n<exited with exit code 2>", "failed", 2),
        ("<exited with exit code 2>\n<shellId: 1 completed with exit code 0>", "ok", 0),
        (STARTED, "running", None),
        ("out\n<command with shellId: 3 is still running after 30 seconds.>", "running", None),
    ],
)
def test_outcomes(tmp_path, text, outcome, code):
    assert outcomes(events_of(tmp_path, *call("1", text))) == [("shell", outcome, code)]


def test_a_missed_edit(tmp_path):
    events = events_of(tmp_path, *call("1", tool="edit", error={"message": "No match found"}))
    assert only(events)[0].failure_class == "edit_mismatch"


@pytest.mark.parametrize(
    ("kind", "refuser"), [("denied-interactively-by-user", "person"), ("denied-by-rules", "rule")]
)
def test_who_refused(tmp_path, kind, refuser):
    asked, answered = call("1", error={"message": "No.", "code": "denied"})
    decided = "permission.completed", {"toolCallId": "1", "result": {"kind": kind}}
    [refused] = only(events_of(tmp_path, asked, decided, answered))
    assert (refused.outcome, refused.refused_by) == ("refused", refuser)


def test_a_background_command_fails_once(tmp_path):
    kind = {"type": "shell_completed", "shellId": "a", "exitCode": 4}
    told = [*call("1", STARTED), ("system.notification", {"kind": kind})]
    assert outcomes(events_of(tmp_path, *told)) == [("shell", "failed", 4)]
    polled = call("2", "<shellId: a completed with exit code 4>", "read_bash")
    assert [c.outcome for c in only(events_of(tmp_path, *told, *polled))] == ["running", "failed"]


def test_only_the_users_words_are_prompts(tmp_path):
    senders = {}, {"source": "skill-pdf"}, {"isAutopilotContinuation": True}
    messages = (("user.message", {"content": "Go.", **each}) for each in senders)
    assert story(events_of(tmp_path, *messages, ("some.new_event", {}))) == "Prompt"


def test_without_usage_records_the_totals_are_shared_out(tmp_path):
    def totals(path):
        replies = [reply for _, events in read(path).sessions for reply in only(events, Reply)]
        return [sum(reply[at] for reply in replies) for at in range(3, 7)]

    lines = RECORDING.read_text().splitlines(keepends=True)
    (tmp_path / "old").write_text("".join(x for x in lines if "session.usage_record" not in x))
    # The client's own last totals, and its one request for a summary.
    assert totals(RECORDING) == totals(tmp_path / "old") == [600 + 20, 480 + 40, 240 + 20, 120 + 10]


def test_a_hooks_guidance_is_no_part_of_the_result(tmp_path):
    added = '\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\nThink.'
    events = events_of(tmp_path, *call("1", f"no\n<exited with exit code 2>{added}"))
    assert outcomes(events) == [("shell", "failed", 2)]


def shutdown(**by_model):
    metrics = {
        model: {"requests": {"count": count}, "usage": {"inputTokens": tokens}}
        for model, (count, tokens) in by_model.items()
    }
    return "session.shutdown", {"modelMetrics": metrics}


SAID, RESUME = ("assistant.message", {"content": "Hi."}), ("session.resume", {})
BY_SUB_AGENT = "assistant.message", {"content": "Hi.", "parentToolCallId": "1"}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([SAID, SAID, SAID, shutdown(a=(3, 100))], [("a", 33), ("a", 33), ("a", 34)]),
        ([SAID, BY_SUB_AGENT, shutdown(b=(1, 9), a=(1, 5))], [("a", 5), ("b", 9)]),
        ([SAID, BY_SUB_AGENT, shutdown(a=(2, 8))], [("a", 4), ("a", 4)]),
        ([SAID, shutdown(a=(1, 5), b=(2, 9))], [("a", 5), ("b", 9)]),
        (
            [SAID, shutdown(a=(1, 5), b=(1, 9)), RESUME, SAID, shutdown(a=(2, 12), b=(1, 9))],
            [("a", 5), ("b", 9), ("a", 7)],
        ),
        ([SAID, shutdown(a=(1, 5)), RESUME, SAID, shutdown(a=(1, 7))], [("a", 5), ("a", 7)]),
        ([SAID, shutdown(a=(1, 5)), RESUME, shutdown(), shutdown(a=(1, 5))], [("a", 5)]),
        ([SAID, RESUME, SAID, shutdown(a=(1, 7))], [("a", None), ("a", 7)]),
    ],
)
def test_each_models_totals_count_once(tmp_path, events, expected):
    events = [("session.start", {"selectedModel": "a"}), *events]
    lines = (json.dumps({"type": t, "id": str(at), "data": d}) for at, (t, d) in enumerate(events))
    (tmp_path / "log").write_text("\n".join(lines))
    replies = [r for _, found in read(tmp_path / "log").sessions for r in only(found, Reply)]
    assert [(reply.model, reply.input_tokens) for reply in replies] == expected
