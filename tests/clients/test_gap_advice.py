"""Settings that `pua gaps` suggests, pasted as they stand into the real clients."""

import json
import re
import subprocess

import pytest

import pua_lib
from pua_lib.analysis.gaps.fixes import _host_advice
from tests.clients.harness import PROGRAMS
from tests.clients.script import Say, Shell
from tests.samples import Codex

pytestmark = pytest.mark.hosts
claude_code = pytest.mark.parametrize("client", ["claude-code"], indirect=True)
codex = pytest.mark.parametrize("client", ["codex"], indirect=True)


def pasted(advice, word):
    return next(code for code in re.findall("`([^`]+)`", advice) if word in code)


def set_up_claude(client, settings):
    (client.home / ".claude").mkdir(exist_ok=True)
    (client.home / ".claude" / "settings.json").write_text(settings)


@claude_code
def test_the_suggested_rule_lets_a_refused_command_run(client):
    def run(*commands):
        flags = ["--permission-mode", "default", "--model", "scripted", "-p", "Go."]
        return client.play(flags, [*map(Shell, commands), Say("Done.")])

    refused = run("git init one", "git init two")
    assert not (client.project / "one").exists()
    rule = pasted(pua_lib.gaps(pua_lib.load(*refused.logs)).change[0], "Bash(")
    set_up_claude(client, f'{{"permissions": {{"allow": [{rule}]}}}}')
    run("git init three")
    assert (client.project / "three").exists()


@claude_code
def test_the_settings_for_context_take_effect(client):
    advice = _host_advice("claude-code")["long_context"]
    window = pasted(advice["change"], "WINDOW")
    hour = pasted(advice["short_pause"]["change"], "1H")
    set_up_claude(client, f'{{"env": {{{window}, {hour}}}}}')
    assert '"ttl": "1h"' in client.run("Go.", [Say("Done.")]).heard(0)
    shown = client.play(["--model", "claude-opus-4-7[1m]", "-p", "/context"], [])
    assert "/ 200k" in shown.stdout


@codex
def test_the_suggested_prefix_rule_allows_but_cannot_override(client, tmp_path):
    log = Codex()
    for _ in range(2):
        log.call("exec_command", {"cmd": "git fetch"}, "`git fetch` rejected: blocked by policy")
    advice = pua_lib.gaps(pua_lib.load(log.write(tmp_path / "a.jsonl"))).change[0]
    rule, rules = pasted(advice, "prefix_rule"), tmp_path / "default.rules"

    def decision(text):
        rules.write_text(text)
        command = [PROGRAMS / "codex", "execpolicy", "check", "--rules", rules, "git", "fetch", "x"]
        return json.loads(subprocess.check_output(command, env=client.env))["decision"]

    assert decision(rule) == "allow"
    assert decision(f'{rule}\nprefix_rule(pattern=["git"], decision="forbidden")') == "forbidden"


@codex
def test_the_suggested_cache_folder_becomes_writable(client, tmp_path):
    error = "open /home/user/.cache/go-build/49/a: operation not permitted"
    log = Codex().shell("go test ./...", 1, error).write(tmp_path / "a.jsonl")
    roots = pasted(pua_lib.gaps(pua_lib.load(log)).change[0], "writable_roots")
    limit = pasted(_host_advice("codex")["long_context"]["change"], "limit")
    config = f"{limit}\n[sandbox_workspace_write]\n{roots}\n"
    (client.home / ".codex" / "config.toml").write_text(config)
    cache = client.home / ".cache" / "go-build"
    cache.mkdir(parents=True)
    run = client.run("Go.", [Say("Done.")], flags=["--strict-config"])
    assert run.returncode == 0, run.stderr
    assert str(cache) in run.heard(0)
