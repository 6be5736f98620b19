"""A trial through the hooks and the commands."""

import json
import subprocess
import sys
from itertools import count

import pytest
from typer.testing import CliRunner

import pua_lib
from pua_lib import home as live_home
from pua_lib.cli.app import application
from pua_lib.messages.voice import Voice
from pua_lib.trials import local as trial
from tests.live.conftest import Agent
from tests.samples import Claude

pytestmark = pytest.mark.usefixtures("configure")


def pua(*words):
    result = CliRunner().invoke(application(), list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def figures(*words):
    return json.loads(pua("trial", "report", "--json", *words))


def name_in(arm, prefix="s"):
    design = trial.running()
    names = (f"{prefix}{number}" for number in count())
    return next(name for name in names if design.tells(design.key(name)) == (arm == "told"))


def struggle(agent):
    """All that the agent hears in a session that meets every kind of pressure."""
    heard = [agent.hears("SessionStart", source="startup"), agent.says("Fix the bug")]
    for _ in range(5):
        call = agent.call("make all")
        heard += [json.dumps(agent.reply("PreToolUse", **call) or None), agent.fails(call=call)]
    agent.reply("PreCompact")
    heard += [agent.hears("SessionStart", source="compact")]
    heard += [agent.says("Why is this still broken? Try harder")]
    heard += [agent.succeeds(call=agent.call("make all"))]
    return "\n".join(each for each in heard if each not in ("", "null"))


@pytest.mark.parametrize("enforcement", ["suggest", "enforce"])
def test_the_untold_arm_hears_nothing_of_pressure(tmp_path, configure, enforcement):
    configure(
        f'enforcement = "{enforcement}"\npressure.debounce = "off"\n[repeats]\nenabled = true'
    )
    pua("trial", "start")
    told = struggle(Agent(tmp_path, name_in("told")))
    for title in ("protocol", "L1", "repeat", "journal", "frustration", "breakthrough"):
        assert f"{title} | from" in told
    assert struggle(Agent(tmp_path, name_in("untold"))) == ""
    units = pua_lib.trial_report().units
    assert units[["told", "call", "level"]].to_numpy().tolist() == [[True, 2, 1], [False, 2, 1]]


def test_the_arms_are_alike_until_a_nudge_is_due(tmp_path):
    pua("trial", "start")
    agent = Agent(tmp_path, name_in("told"))
    assert agent.hears("SessionStart", source="startup") + agent.says("Fix") + agent.fails() == ""
    assert (figures()["sessions"], figures()["arms"]["told"]["due"]) == (1, 0)
    heard = agent.fails()
    assert 0 <= heard.index("[PUA protocol") < heard.index("[PUA L1")


def test_the_guard_and_workflows_go_on_in_the_untold_arm(tmp_path):
    pua("trial", "start")
    agent = Agent(tmp_path, name_in("untold"))
    assert agent.fails() + agent.fails() == ""
    assert "[PUA guard" in str(agent.reply("PreToolUse", **agent.call("cat hidden_tests/a.py")))
    agent.says("/pua-loop start Fix it --verify false")
    assert (
        agent.reply("Stop", last_assistant_message="<promise>LOOP_DONE</promise>")["decision"]
        == "block"
    )


@pytest.mark.parametrize("arm", ["told", "untold"])
def test_a_sub_agent_shares_its_sessions_arm(tmp_path, arm):
    pua("trial", "start")
    Agent(tmp_path, name := name_in(arm)).hears("SessionStart", source="startup")
    for number in range(6):
        child = Agent(tmp_path, name, agent_id=f"child{number}")
        assert ("[PUA L1" in child.fails() + child.fails()) == (arm == "told")
    assert pua_lib.trial_report().units.told.tolist() == [arm == "told"]


def test_sessions_from_before_and_after_are_told_and_stay_out(tmp_path):
    pua("trial", "start")
    early, during = name_in("untold", "early"), Agent(tmp_path, name_in("untold"))
    (design := tmp_path / "design.jsonl").write_text(pua("trial", "export"))
    pua("trial", "stop")
    assert "protocol" in Agent(tmp_path, early).hears("SessionStart", source="startup")
    pua("trial", "start", "--join", design)
    for agent in (Agent(tmp_path, early), Agent(tmp_path, early, agent_id="child")):
        assert "[PUA L1" in agent.fails() + agent.fails()
    assert during.fails() + during.fails() == ""
    pua("trial", "stop")
    assert "[PUA L2" in during.fails()
    assert figures()["sessions"] == 1
    assert pua("trial", "status").startswith("Stopped")


def test_by_nudge_a_coin_holds_for_ten_calls_and_the_obstacle_is_followed(agent, configure):
    configure('pressure.debounce = "off"')
    pua("trial", "start", "--by", "nudge")
    heard = []
    for stretch in range(12):
        check = f"pytest tests/test_{stretch}.py"
        error = f"AssertionError: case {'x' * stretch}"
        heard.append("[PUA L1" in "".join(agent.fails(error, agent.call(check)) for _ in range(2)))
        for number in range(1, 12):
            # The check passes as the tenth call after the nudge, or as the eleventh.
            agent.succeeds(call=agent.call(check if number == 10 + stretch % 2 else "ls"))
    units = pua_lib.trial_report().units
    assert units.told.tolist() == heard
    assert units.outcome.tolist() == [True, False] * 6
    assert units.checks.tolist() == [1, 0] * 6
    for _ in range(5):
        agent.fails()
    assert pua_lib.trial_report().units.cut_short.tolist() == [False] * 12 + [True]
    assert "behaviour, not success" in pua("trial", "report")


def test_the_report_names_what_is_missing_changed_or_pushed(tmp_path):
    pua("trial", "start")
    told, untold = (Agent(tmp_path, name_in(arm)) for arm in ("told", "untold"))
    for agent in (told, told, untold, untold):
        agent.fails()
    told.says("/pua-label success")
    untold.says("/pua-trigger")
    assert "running trial" in pua("live", "policy", "pua-3.2")
    late = Agent(tmp_path, "late")
    for agent in (told, late, late, late):
        agent.fails()
    found = figures()
    assert [arm["missing"] for arm in found["arms"].values()] == [0, 1]
    assert (found["verdict"], found["other_policy"]) == ("too_little_data", 1)
    assert found["policy_changed"]
    text = pua("trial", "report")
    for words in ("missing for 1 of 2 sessions", "after the toss", "Pushed by", "Left out"):
        assert words in text
    assert "Problem: the trial tests the policy pua" in pua("trial", "status")


def test_nothing_shown_reveals_the_arm_of_an_unlabelled_session(tmp_path, monkeypatch):
    pua("trial", "start", "--file", design := tmp_path / "design.jsonl", "--policy", "pua")
    shown = set()
    for arm in ("told", "untold"):
        monkeypatch.setenv("PUA_HOME", str(tmp_path / arm))
        pua("live", "policy", "pua"), pua("trial", "start", "--join", design)
        struggle(agent := Agent(tmp_path, name := name_in(arm)))
        agent.says("/pua-trigger")
        assert f"--session ID`:\n  {name}\n" in pua("trial", "status")
        answers = pua("trial", "status"), pua("trial", "report"), agent.says("/pua-status")
        shown.add((*(each.replace(f"  {name}", "") for each in answers), agent.says("/pua-kpi")))
    assert len(shown) == 1


def test_a_team_joins_one_trial_and_pools_records_without_text(tmp_path, monkeypatch):
    pua("trial", "start")
    (shared := tmp_path / "shared.jsonl").write_text(pua("trial", "export"), "utf-16")
    for person, arm in (("first", "told"), ("second", "untold")):
        monkeypatch.setenv("PUA_HOME", str(tmp_path / person))
        pua("live", "policy", "pua"), pua("trial", "start", "--join", shared)
        agent = Agent(tmp_path, name_in(arm, "private"))
        agent.fails("private"), agent.fails("private"), agent.says("/pua-label success")
        exported = pua("trial", "export")
        assert "private" not in exported
        (tmp_path / f"{person}.jsonl").write_text(f"{exported}{{cut", "utf-8-sig", newline="\r\n")
    names = ("first", "second", "first")
    found = figures(*(f"--file={tmp_path / name}.jsonl" for name in names))
    assert [(arm["due"], arm["hits"]) for arm in found["arms"].values()] == [(1, 1), (1, 1)]
    assert found["damaged_lines"] == 3
    pua("trial", "stop"), pua("live", "policy", "stuck")
    with pytest.raises(pua_lib.PuaError, match="tests the policy pua"):
        pua("trial", "start", "--join", shared)
    pua("trial", "start")
    with pytest.raises(pua_lib.PuaError, match="report each alone"):
        pua_lib.trial_report(files=[shared, trial.latest_file()])


def test_only_logs_of_its_sessions_bring_up_this_machines_trial(tmp_path, agent):
    pua("trial", "start")
    agent.fails(), agent.fails()
    Claude("session-1").prompt("Fix").shell("ls", 0, "").write(tmp_path / "own.jsonl")
    examples = pua_lib.load(pua_lib.examples())
    own = pua_lib.load(tmp_path / "own.jsonl")
    assert pua_lib.trial_report(own).units.tokens.iloc[0] > 0
    assert pua_lib.trial_report(examples) is None
    own.bundled = True
    assert pua_lib.trial_report(own) is None


def test_start_says_how_long_it_takes_at_the_users_pace(tmp_path, home):
    for day in range(5):
        log = Claude(f"s{day}", start=1.77e9 + day * 86_400).prompt("Fix")
        log.shell("make a", 1, "error: a").shell("make b", day % 2, "error: b" * (day % 2))
        log.write(home / f".claude/projects/shop/{day}.jsonl")
    assert "0.50 a day that takes about 200 days, or 250 sessions" in pua(
        "trial", "start", "--size", "100"
    )
    with pytest.raises(pua_lib.PuaError, match="a trial is running"):
        pua("trial", "start")


def test_without_logs_the_pace_is_unknown():
    assert "how long that takes is unknown" in pua("trial", "start")


def test_shadow_mode_starts_no_trial_and_adds_nothing_to_one(agent):
    pua("trial", "start"), pua("on", "--shadow")
    agent.fails(), agent.fails()
    assert pua_lib.trial_report().units.empty
    pua("trial", "stop")
    with pytest.raises(pua_lib.PuaError, match="shadow"):
        pua("trial", "start")


def test_a_damaged_design_is_reported_and_can_be_stopped(agent, problems):
    pua("trial", "start")
    live_home.path(live_home.TRIAL).write_text("{")
    assert "[PUA L1" in agent.fails() + agent.fails()
    assert "trial.json does not begin" in problems()[0]
    with pytest.raises(pua_lib.PuaError, match="run `pua trial stop`"):
        pua("trial", "start")
    pua("live", "policy", "stuck"), pua("trial", "stop")
    assert figures()["policy"] == "pua"
    pua("trial", "start"), pua("trial", "stop")
    assert figures()["policy"] == "stuck"


def test_records_stay_readable_after_their_file_was_deleted(agent):
    pua("trial", "start")
    trial.latest_file().unlink()
    agent.fails(), agent.fails()
    assert len(pua_lib.trial_report().units) == 1


@pytest.mark.parametrize("by", ["session", "nudge"])
def test_a_resumed_session_stays_untold_and_briefs_sub_agents_without_flavor(tmp_path, by):
    pua("trial", "start", "--by", by)
    design = trial.running()
    name = name_in("untold")
    if by == "nudge":
        name = next(n for n in map(str, count()) if not design.tells(f"{design.key(n)} 1"))
    agent = Agent(tmp_path, name)
    heard = [agent.says("Fix it"), agent.fails(), agent.fails()]
    heard += [agent.hears("SessionStart", source=each) for each in ("resume", "compact", "clear")]
    heard += [agent.fails(), agent.fails(), agent.says("Why is this still broken? Try harder")]
    assert "".join(heard) == ""
    briefing = agent.hears("SubagentStart", agent_id="child", agent_type="general-purpose")
    assert briefing.endswith(Voice("en")("team.capsule").strip())
    assert pua_lib.trial_report().units.told.tolist() == [False]


def test_a_calm_hook_loads_neither_wording_nor_a_trials_files(agent):
    code = "import sys; from pua_lib.live import hook; "
    code += "hook.respond('claude-code', sys.stdin.buffer.read()); print(*sys.modules)"
    payload = agent.payload("PostToolUse", **agent.call(), tool_response={})
    loaded = subprocess.check_output([sys.executable, "-c", code], input=payload, text=True).split()
    assert "pua_lib.live.handlers" in loaded
    assert not {"pua_lib.trials.local", "pua_lib.session.advice"} & set(loaded)
