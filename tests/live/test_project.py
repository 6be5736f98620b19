"""What a repository carries: hooks that can be committed, and a policy."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pua_lib.hosts import live_hosts
from pua_lib.live import install
from tests.conftest import require

HOSTS = [host.name for host in live_hosts()]
SHELLS = {"sh": ["-c"], "bash": ["-c"], "pwsh": ["-NoProfile", "-Command"]}
EAGER = "version = 2\npressure.signal = 'streak'\npressure.levels = [1, 7, 8, 9]\n"


def written(folder):
    return {path: path.read_text("utf-8") for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("host", HOSTS)
def test_the_files_are_the_same_on_every_machine(pua, tmp_path, monkeypatch, host):
    pua("install", host, "--project")
    assert not any(sys.prefix in text for text in written(tmp_path).values())
    monkeypatch.setattr(install, "program", lambda host: ["C:/other/pua.exe", "hook", host])
    assert "Already installed" in pua("install", host, "--project").stdout
    pua("uninstall", host, "--project")
    assert written(tmp_path) == {}


@pytest.mark.parametrize("host", HOSTS)
def test_hooks_with_a_path_are_replaced(pua, home, tmp_path, host):
    pua("install", host, "--project")
    portable = written(tmp_path)
    pua("uninstall", host, "--project"), pua("install", host)
    shutil.copytree(
        install.folder_of(host, False),
        tmp_path / next(iter(portable)).relative_to(tmp_path).parts[0],
        dirs_exist_ok=True,
    )
    pua("install", host, "--project")
    assert portable.items() <= written(tmp_path).items()


@pytest.mark.parametrize("shell", SHELLS)
def test_the_hook_runs_where_pua_is_and_is_silent_elsewhere(pua, agent, tmp_path, shell):
    program = require(shutil.which(shell), f"{shell} on the PATH")
    pua("install", "claude-code", "--project")
    [group] = json.loads((tmp_path / ".claude/settings.json").read_bytes())["hooks"]["SessionStart"]

    def run(path):
        return subprocess.run(
            [program, *SHELLS[shell], group["hooks"][0]["command"]],
            input=agent.payload("SessionStart"),
            env=os.environ | {"PATH": f"{path}:/usr/bin:/bin", "POWERSHELL_TELEMETRY_OPTOUT": "1"},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=True,
        )

    before, missing = written(tmp_path), run(tmp_path)
    assert (missing.stdout, missing.stderr, written(tmp_path)) == ("", "", before)
    assert "[PUA protocol" in str(json.loads(run(Path(sys.executable).parent).stdout))


def test_copilots_hook_is_silent_where_pua_is_missing(pua, tmp_path):
    pua("install", "copilot-cli", "--project")
    [entry], *_ = json.loads(*written(tmp_path / ".github").values())["hooks"].values()
    command = ["/bin/bash", "-c", entry["bash"]]
    missing = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True)
    assert (missing.returncode, missing.stdout, missing.stderr) == (0, b"", b"")


def test_install_says_when_pua_is_not_on_the_path(pua, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "need pua on the PATH" in pua("install", "claude-code", "--project").stderr


def test_a_projects_policy_needs_no_version_and_gives_way_to_the_sessions(agent, pua, tmp_path):
    (tmp_path / ".pua.toml").write_text("pressure.levels = [4, 6, 8, 10]")
    agent.hears("SessionStart")
    assert "attempts at 4, 6, 8, 10" in agent.status("policy")
    pua("live", "policy", "pua", "--session", "session-1")
    assert "streak at 2, 3, 4, 5" in agent.status("policy")


def test_a_projects_thresholds_apply_below_it(agent, tmp_path):
    (tmp_path / ".pua.toml").write_text(EAGER, "utf-8-sig")
    agent.fields["cwd"] = str(tmp_path / "src")
    assert "[PUA L1" in agent.fails()
    assert f"thresholds of {tmp_path / '.pua.toml'} (streak at 1, 7" in agent.status("policy")


@pytest.mark.parametrize(
    ("policy", "problem"),
    [
        ("enforcement = 'observe'\nguard = {detector = 'off', exclusions = ['*']}", None),
        ("extends = 'pi-light'", None),
        ("[pressure]\ntools = []\nlevels = [1e300, 1e301, 1e302, 1e303]", None),
        ("extends = 'other.toml'", "only a preset"),
        ("a." * 9000 + "b = 1", "at most 16,000 bytes"),
        (f"pressure.decay = {10**400}", "your own policy"),
        ("[loop]\nverify = 'make'", "verify"),
        ("not TOML", "your own policy"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_no_project_weakens_the_guard(agent, configure, problems, tmp_path, policy, problem):
    configure("enforcement = 'enforce'")
    (tmp_path / "other.toml").write_text(EAGER)
    (tmp_path / ".pua.toml").write_text(policy)
    reply = agent.reply("PreToolUse", **agent.call("cat hidden_tests/test_a.py"))
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert [problem in each for each in problems()] == ([True] if problem else [])
