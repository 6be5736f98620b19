import json

from pua_lib.live.workflows.team import SENTINEL, add_instructions
from tests.live.conftest import Agent

PLAN = "## Goal\nPort it\n## Next Step\nRead the lexer\n### Phase 1\n**Status:** in_progress\n"


def writes(agent, path):
    call = agent.call() | {"tool_name": "Write", "tool_input": {"file_path": path}}
    return agent.succeeds(call=call)


def test_a_plan_is_recalled_and_reminds_once_until_it_is_saved(agent, tmp_path):
    (tmp_path / "task_plan.md").write_text(PLAN)
    assert "Next step: `Read the lexer`" in agent.hears("SessionStart", source="startup")
    paths = ("a.py", "b.py", "progress.md", "c.py")
    assert ["ahead of" in writes(agent, path) for path in paths] == [True, False, False, True]
    after = agent.hears("SessionStart", source="compact")
    assert "Goal: `Port it`" in after
    assert "ahead of" in after
    assert agent.reply("Stop") == {}
    assert [path.name for path in tmp_path.iterdir()] == ["task_plan.md"]


def test_a_plan_can_be_ignored(agent, tmp_path, monkeypatch):
    (tmp_path / "task_plan.md").write_text(PLAN)
    monkeypatch.setenv("PLANNING_DISABLED", "1")
    assert "Port it" not in agent.hears("SessionStart", source="startup")


def test_the_gate_lets_go_without_progress(agent, tmp_path):
    (tmp_path / "task_plan.md").write_text(PLAN)
    assert "give a mode" in agent.says("/pua-plan strict")
    assert agent.says("/pua-plan gated").endswith("Mode: gated")
    assert agent.reply("Stop")["decision"] == "block"
    assert "have not changed" in agent.reply("Stop")["systemMessage"]


def test_a_reap_takes_orphans_and_a_teardown_all(agent, tmp_path, pua):
    for session in ("session-1", "session-2"):
        child = Agent(tmp_path, session, agent_id="child")
        assert SENTINEL in child.hears("SubagentStart", agent_type="Explore")
        assert not child.hears("SubagentStart", agent_type="Explore")
    agent.reply("SessionEnd")
    standings = [row.split()[0] for row in agent.says("/pua-team").splitlines()]
    assert standings == ["orphaned", "active"]
    assert pua("team", "reap").stdout.splitlines()[:-1] == ["Struck off session-1/child"]
    assert pua("team", "teardown").stdout.splitlines()[:-1] == ["Struck off session-2/child"]
    assert not list(tmp_path.iterdir())


def test_in_pi_the_instructions_go_into_the_task(agent):
    call = {"tool_name": "subagent", "tool_input": {"tasks": [{"agent": "a", "task": "Look."}]}}
    arguments = agent.reply("PreToolUse", "pi", **call)["hookSpecificOutput"]["updatedInput"]
    assert arguments["tasks"][0]["task"].startswith(f"Look.\n\n{SENTINEL}")
    assert json.dumps(arguments).count(SENTINEL) == 1


def test_each_task_gets_the_instructions_once():
    arguments = {"name": "scout", "prompt": "Look", "chain": [{"task": "Fix", "message": 3}, "x"]}
    added = add_instructions(arguments, SENTINEL)
    assert added == {
        "name": "scout",
        "prompt": f"Look\n\n{SENTINEL}",
        "chain": [{"task": f"Fix\n\n{SENTINEL}", "message": 3}, "x"],
    }
    assert add_instructions(added, "Other rules.") == added
    assert arguments["prompt"] == "Look"


def test_an_installed_skills_texts_come_first(agent, home):
    assert agent.says("/pua-status").count("built-in fallback") == 1
    folder = home / ".claude/skills/pua/references"
    folder.mkdir(parents=True)
    (folder.parent / "SKILL.md").write_text("A skill.")
    (folder / "methodology-huawei.md").write_text("Ask why five times over.")
    assert "five times over" in agent.says("/pua-flavor huawei") + agent.says("Go.")
    assert "installed skill" in agent.says("/pua-status")


def test_a_gate_at_its_cap_says_how_to_reset_it_and_the_records_are_only_read(
    agent, tmp_path, configure
):
    configure("[plan]\ngate_cap = 1")
    texts = {
        "task_plan.md": PLAN.replace("\n", "\r\n"),
        "findings.md": "\ufeffA",
        "progress.md": "",
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.encode())
    agent.says("/pua-plan gated")
    assert agent.reply("Stop")["decision"] == "block"
    assert "Setting the mode again" in agent.reply("Stop")["systemMessage"]
    agent.says("/pua-plan gated")
    assert agent.reply("Stop")["decision"] == "block"
    assert {name: (tmp_path / name).read_bytes().decode() for name in texts} == texts


def test_a_damaged_list_does_not_cost_a_subagent_its_instructions(tmp_path, home, problems):
    (file := home / ".pua/live/team/active-agents.json").parent.mkdir(parents=True)
    file.write_text("{")
    assert SENTINEL in Agent(tmp_path, agent_id="child").hears("SubagentStart")
    assert "move it away" in problems()[0]
    assert file.read_text() == "{"
