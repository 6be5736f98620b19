"""Hosts whose hooks differ from Claude Code's, and hosts that run Claude Code's hooks."""

import json
import subprocess
import sys
from itertools import count

import pytest

from pua_lib import home
from pua_lib.errors import PuaError
from pua_lib.hosts import live_hosts
from pua_lib.live import commands, doctor, install
from tests.live.conftest import Agent
from tests.live.test_install import change, put

COMMENTED = b'// Mine.\n{\n  "ui": {"theme": "x"} /* dark */\n}\n'
times = (f"2026-01-01T00:00:00.{number:06}Z" for number in count())


def copilot_fails(agent, names, command):
    """What each installation answers when a command fails."""
    result = {"text_result_for_llm": "error: no rule\n<shellId: 0 completed with exit code 2>"}
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "timestamp": next(times)}
    return [agent.reply("PostToolUse", name, **call, tool_result=result) for name in names]


@pytest.mark.parametrize("names", [["claude-code"], ["copilot-cli", "claude-code"]], ids=len)
def test_copilot_is_recognised_in_claude_codes_hooks(
    agent, configure, tmp_path, monkeypatch, names
):
    configure(policy="pua")
    monkeypatch.chdir(tmp_path)
    for name in names:
        install.apply(install.plan(name, True, True))
    assert not any(copilot_fails(agent, names, "make a"))
    nudge, *others = copilot_fails(agent, names, "make b")
    assert (list(nudge), any(others), agent.status("count")) == (["additionalContext"], False, "2")
    assert (home.last_seen("claude-code"), bool(home.last_seen("copilot-cli"))) == (None, True)


def test_copilots_stop_waits_for_the_last_message_to_reach_the_log(home, monkeypatch):
    def line(second, type, **data):
        return json.dumps({"type": type, "data": data, "timestamp": f"2026-01-01T00:00:0{second}Z"})

    log, earlier = home / ".copilot/session-state/s/events.jsonl", line(1, "user.message")
    late = [earlier, line(2, "assistant.message", content="Done."), line(3, "hook.start")]
    put(log, f"{earlier}\n".encode())
    monkeypatch.setattr("time.sleep", lambda _: log.write_text("\n".join(late) + "\n"))
    stop = {"hook_event_name": "Stop", "session_id": "s", "timestamp": "2026-01-01T00:00:03Z"}
    [host] = live_hosts("copilot-cli")
    assert host.hooks().read(stop).last_message == "Done."


@pytest.mark.parametrize("name", ["claude-code", "copilot-cli"])
@pytest.mark.parametrize(
    "fields",
    [
        {"cursor_version": "3.1"},
        {"timestamp": "2026-01-01", "transcript_path": "/code/transcripts/1.jsonl"},
        {"timestamp": "2026-01-01", "tool_use_id": "1", "tool_name": "run_in_terminal"},
    ],
    ids=["Cursor", "VS Code", "VS Code without a log"],
)
def test_an_unknown_host_gets_no_answer(agent, name, fields):
    assert agent.reply("SessionStart", name, **fields) == {}
    assert not any(home.last_seen(host.name) for host in live_hosts())


def test_claude_code_is_itself_though_it_should_add_a_time(agent):
    log = "/home/a/.claude/projects/-home-a/1.jsonl"
    assert "[PUA protocol" in agent.hears("SessionStart", timestamp="1", transcript_path=log)


def test_a_workflow_says_that_it_does_not_run_there(agent, tmp_path):
    for prompt in ("$pua-loop start Mend it", "pua delivery start Mend it"):
        reply = agent.reply("BeforeAgent", "gemini-cli", prompt=prompt)
        assert "workflows do not run in Gemini CLI" in reply["reason"]
    with pytest.raises(PuaError, match="do not run in Gemini CLI"):
        commands.from_shell("delivery", "status", "session-1")
    (tmp_path / "task_plan.md").write_text("# Plan")
    assert "plan here is not followed" in agent.reply("SessionStart", "gemini-cli")["systemMessage"]


@pytest.mark.parametrize("name", ["gemini-cli", "copilot-cli"])
@pytest.mark.parametrize("value", [None, 7, "\ud800", "\0", [[]], {"command": {}}], ids=ascii)
def test_fields_of_the_wrong_type_are_no_problem(tmp_path, name, value):
    keys = "tool_name tool_input tool_response tool_result error prompt message timestamp"
    fields = dict.fromkeys([*keys.split(), "transcript_path", "parent_agent_id"], value)
    [host] = live_hosts(name)
    for event in host.hooks().events:
        Agent(tmp_path).reply(event, name, **fields)
    assert list(home.rows("problems.jsonl")) == []


@pytest.mark.parametrize("host", [*live_hosts()], ids=lambda host: host.name)
def test_a_hook_loads_no_other_host_and_no_reader(agent, host):
    start = ("SessionStart", "SubagentStart")  # These look for the skill in several hosts' folders.
    events = (event for event in host.hooks().events if event not in start)
    code = (
        "import sys; from pua_lib.live.hook import respond\n"
        f"for each in sys.argv[1:]: respond('{host.name}', each.encode())\n"
        "print(*sys.modules)"
    )
    payloads = [agent.payload(event, tool_name="x") for event in events]
    loaded = subprocess.check_output([sys.executable, "-c", code, *payloads], text=True).split()
    assert {type(each).__module__ for each in live_hosts()} & {*loaded} == {type(host).__module__}
    assert "msgspec" not in loaded


@pytest.mark.parametrize("shape", [str, lambda it: {"text": it}, lambda it: [{"text": it}]])
def test_geminis_result_is_read_in_each_of_its_shapes(agent, shape):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "make"}}
    response = {"llmContent": shape("Output: error: no rule\nExit Code: 2")}
    agent.reply("AfterTool", "gemini-cli", **call, tool_response=response)
    assert agent.status("count") == "1"


def test_geminis_comments_survive(home):
    file = put(home / ".gemini/settings.json", COMMENTED)
    change("gemini-cli")
    assert "/* dark */" in file.read_text() and '"timeout": 30000' in file.read_text()
    assert install.plan("gemini-cli", False, True) == []
    file.write_text(file.read_text().replace("Mine", "Newer"))
    change("gemini-cli", wanted=False)
    assert file.read_bytes() == COMMENTED.replace(b"Mine", b"Newer")


def test_doctor_follows_geminis_and_copilots_switches(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("shutil.which", lambda program: f"/bin/{program}")
    for name in ("gemini-cli", "copilot-cli"):
        install.apply(install.plan(name, True, True))
        assert "trust" in doctor.obstacle(name)
    put(home / ".gemini/trustedFolders.json", {str(tmp_path / "below"): "TRUST_PARENT"})
    trusted = json.dumps({"trustedFolders": [str(tmp_path.parent)]})
    put(home / ".copilot/config.json", f"// Managed.\n{trusted}".encode())
    assert doctor.obstacle("gemini-cli") is doctor.obstacle("copilot-cli") is None
    put(home / ".gemini/settings.json", {"hooksConfig": {"enabled": False}})
    put(home / ".copilot/settings.json", {"disableAllHooks": True})
    assert "hooksConfig" in doctor.obstacle("gemini-cli")
    assert "disableAllHooks" in doctor.obstacle("copilot-cli")


@pytest.mark.parametrize("path", ["/opt/pua", "/Ann O'Neil’s/环境/pua", "C:/Program Files/pua.exe"])
def test_copilots_file_from_another_path_is_ours_until_it_is_edited(home, monkeypatch, path):
    with monkeypatch.context() as patch:
        patch.setattr(install, "program", lambda host: [path, "hook", host])
        change("copilot-cli")
    [update] = install.plan("copilot-cli", False, True)
    update.path.write_text(update.path.read_text().replace('"bash": "', '"bash": "X=1 '))
    [kept] = install.plan("copilot-cli", False, False)
    assert (update.action, kept.action) == ("update", "keep")
