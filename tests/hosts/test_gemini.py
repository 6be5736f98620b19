import json

import pytest

import pua_lib
from tests.hosts.reading import only, read, story

HEADER = {"sessionId": "s", "projectHash": "h", "startTime": "2026-01-01T00:00:00Z"}


def message(name, kind, content, **fields):
    return {"id": name, "timestamp": HEADER["startTime"], "type": kind, "content": content} | fields


def reply(name, text, status="success", tool="run_shell_command"):
    """Its result also holds that of another call, as after a rewrite of the history."""
    response = {"output" if status == "success" else "error": text}
    results = [{"id": "other", "response": {"error": "x"}}, {"id": name, "response": response}]
    call = {"id": name, "name": tool, "args": {"command": "make"}, "status": status}
    call["result"] = [{"functionResponse": each} for each in results]
    return message(name, "gemini", "", model="m", toolCalls=[call])


def events_of(folder, *records):
    (folder / "s.jsonl").write_text("\n".join(map(json.dumps, [HEADER, *records])))
    [(_, events)], problems = read(folder / "s.jsonl")
    assert problems == []
    return events


OLD = (
    "Command: make\nDirectory: (root)\nOutput: out\nError: (none)\nExit Code: {}\nSignal: (none)\n"
    "Background PIDs: (none)\nProcess Group PGID: 12"
)
CANCELLED = "[Operation Cancelled] Reason: "


@pytest.mark.parametrize(
    ("status", "text", "expected"),
    [
        ("success", OLD.format(0), ("ok", 0, None)),
        ("success", OLD.format(2), ("failed", 2, None)),
        ("success", "Output: a\nExit Code: 1\nb\nProcess Group PGID: 1", ("ok", None, None)),
        ("success", "Output: a\nSignal: 9\nProcess Group PGID: 1", ("failed", None, None)),
        ("success", "Output: Command moved to background", ("ok", None, None)),
        ("success", "Command moved to background (PID: 1).", ("running", None, None)),
        ("success", "Command was automatically cancelled because", ("failed", None, None)),
        ("error", "Tool execution blocked: not now", ("refused", None, "rule")),
        ("cancelled", f"{CANCELLED}User denied execution.", ("refused", None, "person")),
        ("cancelled", f"{CANCELLED}User cancelled operation", ("cancelled", None, None)),
        ("cancelled", f"{CANCELLED}User cancelled tool execution.", ("interrupted", None, None)),
    ],
)
def test_outcomes(tmp_path, status, text, expected):
    [call] = only(events_of(tmp_path, reply("a", text, status)))
    assert (call.outcome, call.exit_code, call.refused_by) == expected


def test_a_result_that_is_only_in_the_next_request(tmp_path):
    asked = reply("a", 'Tool "run_shell_command" was canceled by the user.', "scheduled")
    results = message("u", "user", asked["toolCalls"][0].pop("result"))
    [call] = only(events_of(tmp_path, asked, results))
    assert (call.outcome, call.refused_by) == ("refused", "person")


def test_an_unknown_type_of_message_is_reported(tmp_path):
    records = HEADER, message("u", "user", "Go."), message("a", "model", "Done.")
    (tmp_path / "s").write_text("\n".join(map(json.dumps, records)))
    assert read(tmp_path / "s").problems == [("unknown_record", "model", 1)]


def test_a_missed_edit(tmp_path):
    missed = reply(
        "a", "Could not find an exact match for 'old_string' in 'a'.", "error", "replace"
    )
    assert only(events_of(tmp_path, missed))[0].failure_class == "edit_mismatch"


def test_masking_and_rewinding_change_nothing_that_happened(tmp_path):
    records = [message("u", "user", "Go."), reply("a", OLD.format(2))]
    masked = {"$set": {"messages": [records[0], reply("a", "(masked)")]}}
    assert events_of(tmp_path, *records, masked, {"$rewindTo": "u"}) == events_of(
        tmp_path, *records
    )


def test_turns_that_a_compaction_copies_count_once(tmp_path):
    turn = [message("1", "user", "Go on."), message("2", "gemini", "Done.", model="m")]
    agreed = message("4", "gemini", [{"text": "Got it. Thanks for the additional context!"}])
    copies = [message("5", "user", "Go on."), message("6", "gemini", [{"text": "Done."}])]
    again = [message("7", "user", "Go on."), message("8", "info", "Request cancelled.")]
    events = events_of(tmp_path, *turn, message("3", "user", "So far."), agreed, *copies, *again)
    assert story(events) == "Prompt Stop Compaction Prompt Interrupt"


def test_an_old_document_and_its_resumed_copy_are_one_session(tmp_path):
    old = [message("u", "user", "Go."), reply("a", OLD.format(2))]
    (tmp_path / "s.json").write_text(json.dumps(HEADER | {"messages": old}, indent=2))
    assert pua_lib.load(tmp_path).calls.exit_code.tolist() == [2]
    events_of(tmp_path, *old, reply("b", OLD.format(3)))
    logs = pua_lib.load(tmp_path)
    assert (logs.sessions.session.tolist(), logs.calls.exit_code.tolist()) == (["s"], [2, 3])


WRAPPED = "<untrusted_context>\nOutput: {}\nProcess Group PGID: 1\n</untrusted_context>"
CUT = "Output too large. Showing first 8,000 and last 32,000 characters. For full output see: a\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CUT + WRAPPED.format("a\nExit Code: 3"), ("failed", 3, None)),
        (CUT + WRAPPED.format("Exit Code: 3\nb"), ("ok", None, None)),
        (
            WRAPPED.format("a\nExit Code: 3") + "\n\n<hook_context>b</hook_context>",
            ("failed", 3, None),
        ),
        ("Output: a\nExit Code: 3\n\n<hook_context>b</hook_context>", ("failed", 3, None)),
        ("Command injection detected: command substitution syntax", ("refused", None, "rule")),
        (WRAPPED.format("Command injection detected in a.py"), ("ok", None, None)),
    ],
)
def test_what_the_client_puts_around_a_result(tmp_path, text, expected):
    [call] = only(events_of(tmp_path, reply("a", text)))
    assert (call.outcome, call.exit_code, call.refused_by) == expected


@pytest.mark.parametrize(
    ("text", "is_prompt"),
    [
        ("I ran the following shell command:\n```sh\nls\n```\n\nThis produced the", False),
        ("I ran the following shell command: make. Why does it fail?", True),
        ("User has manually exited Plan Mode. Switching to Default mode.", False),
        ("- **Workspace Directories:**\n  - /work/shop\n- **Directory Structure:**", False),
        ("Here is the user's editor context as a JSON object.", False),
        ("<hook_context>On main.</hook_context>", False),
        ("<hook_context>On main.</hook_context>\n\nFix it.", True),
        ("Please continue.", False),
        ("Please continue. Then run the tests.", True),
    ],
)
def test_what_is_a_prompt(tmp_path, text, is_prompt):
    events = events_of(tmp_path, message("u", "user", [{"text": text}]), reply("a", "Output: a"))
    assert ("Prompt" in story(events)) == is_prompt


def test_a_hooks_context_is_not_the_users_complaint(tmp_path):
    parts = [{"text": "Go on."}, {"text": "<hook_context>It still doesn't work.</hook_context>"}]
    events = events_of(tmp_path, message("u", "user", parts), reply("a", "Output: a"))
    assert events[0].frustrated_default is False
