import json

import pytest

from pua_lib import PuaError, history
from pua_lib.live.commands import MODES, from_shell
from tests.live.conftest import Agent


def test_the_shell_acts_on_the_newest_session_of_the_folder(pua, agent, tmp_path):
    (tmp_path / "src").mkdir()
    Agent(tmp_path, "older").fails()
    agent.fails(), agent.fails()
    Agent(tmp_path, agent_id="child").fails()
    Agent(tmp_path.parent, "elsewhere").fails()
    shown = pua("status", cwd=tmp_path / "src").stdout
    assert "Session session-1 (claude-code)" in shown
    assert "L1" in shown and "shell (used)" in shown
    assert "Session older" in pua("reset", "--session", "old").stdout
    assert agent.status("count") == "2"


def test_wrong_calls_say_what_is_wrong(pua, agent):
    run = pua("reset")
    assert (run.returncode, "no live session in this folder" in run.stderr) == (1, True)
    assert pua("install", "vim").returncode == 2
    assert "did you mean huawei?" in agent.says("/pua-flavor huawey")
    assert "neither a file nor a preset" in agent.says("/pua-policy nothing.toml")
    assert agent.status("policy").startswith("pua")
    with pytest.raises(PuaError, match="no live session nope"):
        from_shell("status", "", "nope")


def test_switches_keep_unknown_keys_and_the_files_privacy(agent, configure, home):
    configure(token="s3cret", leaderboard={"名": 1})
    file = home / ".pua/config.json"
    file.chmod(0o600)
    assert agent.says("/pua-off") == "Off for all sessions."
    assert json.loads(file.read_text()) == {
        "token": "s3cret",
        "leaderboard": {"名": 1},
        "policy": "pua",
        "always_on": False,
    }
    assert file.stat().st_mode & 0o777 == 0o600
    assert "told nothing" in agent.says("/pua-trigger")
    assert agent.says("/pua-on") == "On for all sessions."
    assert "[PUA protocol" in agent.says("Go on.")


def test_a_broken_config_is_not_overwritten(agent, configure, home, problems):
    configure()
    (home / ".pua/config.json").write_text('{"token": ')
    assert "cannot read" in agent.says("/pua-off")
    assert (home / ".pua/config.json").read_text() == '{"token": '


def test_a_named_session_is_switched_alone(agent, tmp_path):
    other = Agent(tmp_path, "other")
    agent.fails(), other.fails()
    from_shell("off", "", "other")
    assert (bool(agent.fails()), bool(other.fails())) == (True, False)


def test_a_policy_file_is_used_from_any_folder(pua, agent, tmp_path):
    (tmp_path / "tuned.toml").write_text("[pressure]\nlevels = [1, 5, 6, 7]")
    assert pua("live", "policy", "tuned.toml").returncode == 0
    assert "[PUA L1" in agent.fails()
    assert history.records()["session-1"].policy == "tuned"


def test_a_chosen_flavor_stays_while_its_method_changes(agent):
    agent.says("/pua-flavor 华为")
    heard = [agent.fails() for _ in range(3)]
    assert "Flavor Huawei" in heard[2] and "question the requirement" in heard[2]
    agent.says("/pua-flavor plain")
    assert "Flavor" not in agent.fails()


@pytest.mark.parametrize("language", ["en", "中文"])
def test_what_is_for_the_agent_reaches_it(agent, configure, language):
    configure(language=language)
    for name in ("trigger", "again", "done-check", "evidence"):
        assert agent.hears("UserPromptSubmit", prompt=f"$pua-{name}").startswith(f"[PUA {name}")
    for mode in MODES:
        from_shell("mode", mode, "session-1")
        assert agent.reply("Stop") == {}
        assert agent.succeeds().startswith("[PUA mode")
    assert agent.succeeds() == ""
    assert agent.says("/pua-other") == ""


def test_kpi_and_done_check_are_computed_from_the_session(agent):
    agent.fails("FAILED test_a.py::test_b", agent.call("pytest")), agent.fails()
    agent.succeeds("1 passed", agent.call("pytest -q"))
    agent.hears("PostToolUse", tool_name="Write", tool_input={"file_path": "a.py"})
    kpi = " ".join(agent.says("/pua-kpi").split())
    assert kpi.startswith("calls 4 failed 2 (50%) checks 1 passed")
    assert "peak level L1 nudges 1" in kpi
    assert "Edits since the last pass: 1" in agent.says("/pua-done-check")


def test_the_latest_label_holds(pua, agent):
    agent.hears("SessionStart")
    pua("label", "success")
    assert history.records()["session-1"].resolved is True
    from_shell("label", "none", "session-1")
    assert history.records()["session-1"].resolved is None


def test_a_label_after_a_torn_line_is_kept(agent, home):
    agent.hears("SessionStart")
    with (home / ".pua/live/history.jsonl").open("a") as file:
        file.write('{"time":"2026-')
    assert "Labelled" in agent.says("/pua-label success")
    assert history.records()["session-1"].resolved is True
