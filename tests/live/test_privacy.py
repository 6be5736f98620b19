"""No file that a hook or a workflow writes holds a value, while it runs or after it ends."""

import json

import pytest

from pua_lib.session import Session

SECRET = "swordfish"
PROMISE = "<promise>LOOP_DONE</promise>"


@pytest.fixture
def holders(tmp_path, home):
    """The folders of the files that hold the secret."""

    def find():
        written = {file for top in (tmp_path, home) for file in top.rglob("*") if file.is_file()}
        return {file.parent.name for file in written if SECRET.encode() in file.read_bytes()}

    return find


def stops(agent, reply, event="Stop", **fields):
    return agent.reply(event, last_assistant_message=reply, **fields)


@pytest.mark.parametrize("ending", ["cancel", "abort"])
def test_a_loop_keeps_its_command_only_in_the_vault(agent, holders, ending):
    agent.says(f"/pua-loop start Mend it --verify \"TOKEN={SECRET} sh -c 'printenv TOKEN; false'\"")
    told = stops(agent, PROMISE)["reason"]
    assert "exited with 1" in told
    assert SECRET not in told
    stops(agent, f"<loop-pause>Is it {SECRET}?</loop-pause>")
    assert holders() == {"verify"}
    agent.says("/pua-loop resume")
    if ending == "cancel":
        agent.says("/pua-loop cancel")
    else:
        assert SECRET in stops(agent, f"<loop-abort>Not {SECRET}</loop-abort>")["systemMessage"]
    assert not holders()


def test_a_session_with_failures_jobs_and_sub_agents(agent, holders):
    agent.says(f"Log in with {SECRET}")
    for _ in range(4):
        agent.fails(f"error: bad login {SECRET}", agent.call(f"deploy ops {SECRET}"))
    job = agent.call(f"PW={SECRET} pytest")
    job["tool_input"]["run_in_background"] = True
    agent.hears("PostToolUse", **job, tool_response={"backgroundTaskId": "b1"})
    agent.hears("SubagentStart", agent_id="a", agent_type="Explore")
    stops(agent, f"It is {SECRET}", "SubagentStop", agent_id="a", agent_type="Explore")
    assert not holders()


def test_a_delivery(agent, holders):
    agent.says(f"/pua-delivery shape Log in with {SECRET}")
    facts = {"subject": "design"}
    stops(agent, f"Use {SECRET}.\n```\n<proposal>{json.dumps(facts)}</proposal>\n```")
    agent.says("approve design")
    call = agent.call(f"PW={SECRET} pytest && git commit -m {SECRET}")
    agent.hears("PreToolUse", **call)
    agent.fails(f"E   assert '{SECRET}' == ''", call)
    assert "planning" in agent.says("/pua-delivery status")
    assert not holders()


def test_a_job_ends_as_the_same_call_as_in_the_foreground(agent, monkeypatch):
    calls = []
    monkeypatch.setattr(Session, "_note", lambda self, call, lookup: calls.append(call))
    command = f"cd /home/ann/shop && pytest -k '{SECRET} or slow'"
    agent.succeeds("1 passed", agent.call(command))
    agent.hears("PostToolUse", **agent.call(command), tool_response={"backgroundTaskId": "b1"})
    task = {"task_type": "local_bash", "status": "completed", "exitCode": 0, "output": "1 passed"}
    poll = {"tool_name": "TaskOutput", "tool_input": {"task_id": "b1"}}
    agent.hears("PostToolUse", **poll, tool_response={"task": task})
    foreground, _, ended = ((call.input, call.check, call.target, call.checks) for call in calls)
    assert ended == foreground
