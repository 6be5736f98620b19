import pytest

from pua_lib.core.events import Reply
from tests.clients.harness import Codex
from tests.clients.script import Say, Shell, Write
from tests.hosts.reading import only, outcomes, read, story
from tests.samples import CodexExec


def test_every_kind_of_item(events_of):
    log = CodexExec().item("reasoning", text="hm").shell("make 'a b'", 2)
    log.item("command_execution", command="rm x", status="declined")
    log.item("file_change", changes=[{"path": "a.py", "kind": "add"}], status="failed")
    log.item("mcp_tool_call", server="docs", tool="find", error={"message": "no"}, status="failed")
    log.item("web_search", query="x").item("agent_message", text="Not the end.")
    log.item("collab_tool_call", tool="spawn_agent", receiver_thread_ids=["kid"])
    events = events_of(log.say("Done."))
    calls = only(events)
    assert story(events) == "Call " * 6 + "Stop"
    assert [(call.kind, call.outcome) for call in calls] == [
        *[("shell", "failed"), ("shell", "refused"), ("edit", "failed")],
        *[("mcp", "failed"), ("web", "ok"), ("subagent", "ok")],
    ]
    assert (calls[0].command, calls[5].child) == ("make …", "kid")


def test_a_resumed_thread_goes_on_and_another_starts_afresh(tmp_path):
    runs = [CodexExec(name).shell("make", 1).say("Done.", total) for name, total in RUNS]
    (tmp_path / "a").write_text("".join(run.text() for run in runs))
    [(_, resumed), (other, _)], problems = read(tmp_path / "a")
    assert (story(resumed), other.session, problems) == ("Call Stop Call Stop", "b", [])
    assert [reply.input_tokens for reply in only(resumed, Reply)] == [100, 250]


RUNS = [("a", 150), ("b", 150), ("a", 400)]


@pytest.mark.hosts
@pytest.mark.skipif(not Codex.available(), reason="Codex is not installed")
def test_the_real_clients_output_agrees_with_its_rollout(tmp_path):
    script = [Write("a.txt", "one\n"), Shell('echo "it\'s" $0; exit 3'), Shell("ls"), Say("Done.")]
    run = Codex(tmp_path).run("Go.", script, flags=["--json"])
    (tmp_path / "printed").write_text(run.stdout)
    [(session, events)], problems = read(tmp_path / "printed")
    [(rollout, saved)], _ = read(run.logs[0])
    assert (session.session, problems) == (rollout.session, [])
    assert outcomes(events) == [("edit", "ok", None), ("shell", "failed", 3), ("shell", "ok", 0)]
    assert [call.command for call in only(events)] == [call.command for call in only(saved)]
