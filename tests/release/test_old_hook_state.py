import json

import pytest

from pua_lib.live.hook import respond
from tests.release import scripted
from tests.release.pinned import HERE, pinned, unpack

PROMISE = "<promise>LOOP_DONE</promise>"


def rows(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(autouse=True)
def _old_state(home, tmp_path):
    unpack(pinned("live"), home, tmp_path)
    yield
    assert not list(home.rglob("problems.jsonl")) + list(home.rglob("*.damaged"))


@pytest.fixture
def hook(tmp_path):
    def send(session, event, **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(tmp_path), **fields}
        return respond("claude-code", json.dumps(payload).encode())

    return send


@pytest.fixture
def fails(hook, home):
    """Fail a call of the session under pressure. Gives the levels of all its nudges so far."""

    def fail(call):
        hook(
            "run-001",
            "PostToolUseFailure",
            tool_name="Bash",
            tool_input={"command": f"make {call}"},
            tool_use_id=call,
            error="Exit code 1\nerror: no rule",
        )
        history = rows(home / ".pua/live/history.jsonl")
        return [row["level"] for row in history if row["event"] == "nudge" and row["shown"]]

    return fail


@pytest.fixture
def denied(hook):
    def write(session, path):
        call = {"tool_name": "Write", "tool_input": {"file_path": path}, "tool_use_id": path}
        reply = hook(session, "PreToolUse", **call)
        return reply.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"

    return write


def test_the_count_goes_on(fails):
    assert fails("third") == [1, 2]


def test_the_tuned_policy_takes_over_the_count(fails, pua):
    assert pua("live", "policy", HERE / "tuned.toml").returncode == 0
    # Its L2 is at five failures, where the default's is at three.
    assert [fails(call).count(2) for call in ("third", "fourth", "fifth")] == [0, 0, 1]


def test_the_loop_goes_on_with_its_verify_command(hook, tmp_path):
    history = tmp_path / ".claude/pua-loop-history.jsonl"
    reply = hook("looping", "Stop", last_assistant_message=PROMISE)
    assert reply["decision"] == "block"
    assert "Mend the parser" in reply["reason"]
    last = rows(history)[-1]
    assert (last["status"], last["iteration"], last["rejections"]) == ("promise_rejected", 3, 2)

    (tmp_path / "mended").touch()
    assert "decision" not in hook("looping", "Stop", last_assistant_message=PROMISE)
    assert (len(rows(history)), rows(history)[-1]["status"]) == (5, "complete")
    assert not (tmp_path / ".claude/pua-loop.local.md").exists()


def test_the_loop_keeps_its_owner(hook):
    assert "decision" not in hook("run-001", "Stop", last_assistant_message="Not yet.")
    assert hook("looping", "Stop", last_assistant_message="Not yet.")["decision"] == "block"


def test_the_delivery_keeps_its_approval_and_its_scope(denied):
    assert not denied("delivering", "src/b.py")
    assert denied("delivering", "elsewhere/b.py")


def test_the_delivery_keeps_its_lease(hook, denied):
    hook("other", "UserPromptSubmit", prompt="/pua-delivery shape Add another")
    for proposal in ({"subject": "design"}, {"subject": "implementation", "paths": ["src"]}):
        reply = f"Like so.\n```\n<proposal>{json.dumps(proposal)}</proposal>\n```"
        hook("other", "Stop", last_assistant_message=reply)
        hook("other", "UserPromptSubmit", prompt=f"approve {proposal['subject']}")
    assert denied("other", "src/b.py")
    hook("delivering", "Stop", last_assistant_message="So far.")
    assert not denied("other", "src/c.py")


def test_doctor_lists_the_sessions(pua):
    report = pua("doctor").stdout
    assert [name for name in ("run-001", "looping", "delivering") if name not in report] == []


def test_the_tuner_reads_the_nudge_and_the_label_from_the_history(pua, tmp_path):
    logs, _ = scripted.write(tmp_path, sessions=3)
    figures = json.loads(pua("tune", logs, "--target", "outcomes", "--json").stdout)
    # Only a session with an outcome counts, and these logs have none of their own.
    assert (figures["nudged_sessions"], figures["sessions"]) == (1, 1)
