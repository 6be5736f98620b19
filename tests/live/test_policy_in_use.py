"""Which policy applies when none is named, and to what began under an earlier default."""

import json
import os

import pytest
from typer.testing import CliRunner

import pua_lib
from pua_lib import Monitor
from pua_lib import home as live_home
from pua_lib.cli.app import application
from tests.live.conftest import Agent
from tests.samples import Claude


def run(*words):
    return CliRunner().invoke(application(), list(map(str, words)), catch_exceptions=False)


def retries(agent, times):
    return [agent.fails(call=agent.call("make all")) for _ in range(times)]


def test_the_hooks_wait_for_a_third_attempt_and_add_no_flavor(tmp_path):
    agent = Agent(tmp_path)
    opening = agent.hears("SessionStart", source="startup") + agent.says("Fix the crash")
    first, second, third = retries(agent, 3)
    assert (first, second) == ("", "") and "[PUA L1" in third
    assert "Huawei" not in opening + third
    assert agent.status("policy").startswith("stuck")


@pytest.mark.parametrize(
    ("policy", "flavor", "is_flavored"),
    [("default", "auto", False), ("stuck", "huawei", True), ("pua", "auto", True)],
)
def test_a_flavor_is_the_users_choice_or_the_policys(policy, flavor, is_flavored):
    monitor = Monitor(policy, flavor=flavor)
    monitor.prompt("Fix the crash")
    said = [monitor.call("make", exit_code=2, output="error: no").message for _ in range(3)]
    assert ("Huawei" in "".join(filter(None, said))) == is_flavored and any(said)


def test_an_edit_to_an_extended_file_reaches_a_running_session(agent, configure, home):
    team = home / ".pua/team.toml"
    team.write_text("pressure.levels = [7, 8, 9, 10]")
    configure('extends = "team.toml"')
    assert agent.fails() + agent.fails() == ""
    team.write_text("pressure.levels = [3, 8, 9, 10]")
    os.utime(team, (1, 1))
    assert "[PUA L1" in agent.fails()


def test_a_trial_of_the_earlier_default_goes_on_under_pua(tmp_path):
    file = tmp_path / "trial.jsonl"
    run("trial", "start", "--file", file, "--policy", "pua")
    file.write_text(file.read_text().replace('"policy":"pua"', '"policy":"default"'))
    monitor = Monitor(id="a", trial=file)
    assert run("trial", "start", "--join", file).exit_code == 0
    agent = Agent(tmp_path)
    for part in "ab":
        monitor.call(f"make {part}", exit_code=1, output="error: no")
        agent.fails()
    for records in (file, *live_home.path("trials").iterdir()):
        assert len(pua_lib.trial_report(files=[records]).units) == 1
    assert "Problem" not in run("trial", "status").output


def test_commands_on_my_logs_use_the_policy_of_my_hooks_and_name_it(configure, home):
    log = Claude()
    for part in "abc":
        log.shell(f"make {part}", 1, f"error: no rule {part}")
    path = home / ".claude/projects/shop/one.jsonl"
    path.parent.mkdir(parents=True)
    log.write(path)

    def nudges(*words):
        done = run("replay", *words, "--format", "jsonl")
        rows = map(json.loads, done.stdout.splitlines())
        return sum(row["nudge"] for row in rows), done.stderr.split()[-1]

    assert nudges(path) == (0, "stuck.")
    assert nudges("--mine") == (2, "pua.")
    assert nudges("--mine", "--policy", "default") == (0, "stuck.")
    configure("pressure.levels = [3, 4, 5, 6]")
    assert nudges("--mine") == (1, f"{home / '.pua/mine.toml'}.")
    for command in ("gaps", "audit", "tune"):
        assert "mine.toml" in run(command, "--mine").stdout
