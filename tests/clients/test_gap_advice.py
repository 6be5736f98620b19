"""Settings that `pua gaps` suggests, pasted as they stand into the real clients."""

import re

import pytest

import pua_lib
from pua_lib.hosts import live_host
from pua_lib.resources import table
from tests.analysis.gaps.logs import twice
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

    refused = {log for name in ("one", "two") for log in run(f"git init {name}").logs}
    assert not (client.project / "one").exists()
    rule = pasted(pua_lib.gaps(pua_lib.load(*refused)).change[0], "Bash(")
    set_up_claude(client, f'{{"permissions": {{"allow": [{rule}]}}}}')
    run("git init three")
    assert (client.project / "three").exists()


@claude_code
def test_the_settings_for_context_take_effect(client):
    advice = table(live_host("claude-code").advice)
    window, hour = pasted(advice["compact"], "WINDOW"), pasted(advice["long_cache"], "1H")
    set_up_claude(client, f'{{"env": {{{window}, {hour}}}}}')
    assert '"ttl": "1h"' in client.run("Go.", [Say("Done.")]).heard(0)
    shown = client.play(["--model", "claude-opus-4-7[1m]", "-p", "/context"], [])
    assert "/ 200k" in shown.stdout


@codex
def test_the_suggested_cache_folder_becomes_writable(client, tmp_path):
    error = "open /home/user/.cache/go-build/49/a: operation not permitted"
    logs = twice(lambda log: log.shell("go test ./...", 1, error), Codex)
    paths = [log.write(tmp_path / f"{at}.jsonl") for at, log in enumerate(logs)]
    roots = pasted(pua_lib.gaps(pua_lib.load(*paths)).change[0], "writable_roots")
    limit = pasted(table(live_host("codex").advice)["compact"], "limit")
    config = f"{limit}\n[sandbox_workspace_write]\n{roots}\n"
    (client.home / ".codex" / "config.toml").write_text(config)
    cache = client.home / ".cache" / "go-build"
    cache.mkdir(parents=True)
    run = client.run("Go.", [Say("Done.")], flags=["--strict-config"])
    assert run.returncode == 0, run.stderr
    assert str(cache) in run.heard(0)
