import json
from contextlib import chdir
from itertools import count
from subprocess import CompletedProcess

import pytest
from typer.testing import CliRunner

from pua_lib import home
from pua_lib.cli.app import application
from pua_lib.errors import PuaError
from pua_lib.live import commands, hook


class Agent:
    """Plays Claude Code's side of the hooks, in this process."""

    def __init__(self, folder, session="session-1", **fields):
        self.fields = {"session_id": session, "cwd": str(folder), **fields}
        self.ids = count()

    def payload(self, event, **fields):
        return json.dumps({"hook_event_name": event, **self.fields, **fields})

    def reply(self, event, host="claude-code", **fields):
        return hook.respond(host, self.payload(event, **fields).encode())

    def hears(self, event, **fields):
        specific = self.reply(event, **fields).get("hookSpecificOutput", {})
        return specific.get("additionalContext", "")

    def call(self, command=None):
        number = next(self.ids)
        arguments = {"command": command or f"make part-{chr(97 + number % 26)}{number}"}
        return {"tool_name": "Bash", "tool_input": arguments, "tool_use_id": f"call-{number}"}

    def fails(self, error="error: no rule", call=None):
        fields = call or self.call()
        return self.hears("PostToolUseFailure", **fields, error=f"Exit code 1\n{error}")

    def succeeds(self, output="", call=None):
        return self.hears("PostToolUse", **call or self.call(), tool_response={"stdout": output})

    def says(self, prompt):
        reply = self.reply("UserPromptSubmit", prompt=prompt)
        return reply.get("reason") or reply.get("hookSpecificOutput", {}).get(
            "additionalContext", ""
        )

    def status(self, name):
        _, table = commands.from_shell("status", "", self.fields["session_id"])
        return next(row[16:] for row in table.splitlines() if row.startswith(name))


@pytest.fixture
def agent(tmp_path, configure):
    return Agent(tmp_path)


@pytest.fixture
def pua(pua, tmp_path):
    """The command in this process, for speed. A hook ends its process, so it gets its own."""

    def run(*words, cwd=tmp_path, **how):
        if words[0] == "hook" or how:
            return pua(*words, cwd=cwd, **how)
        try:
            with chdir(cwd):
                result = CliRunner().invoke(
                    application(), list(map(str, words)), catch_exceptions=False
                )
        except PuaError as error:
            return CompletedProcess(words, 1, "", str(error))
        return CompletedProcess(words, result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def configure(home):
    """Unless a test names another, the policy is `pua`, whose levels are the simplest to reach."""

    def write(toml=None, **keys):
        keys.setdefault("policy", "pua")
        (home / ".pua").mkdir(exist_ok=True)
        if toml:
            (home / ".pua/mine.toml").write_text(toml)
            keys["policy"] = "mine.toml"
        (home / ".pua/config.json").write_text(json.dumps(keys))

    write()
    return write


@pytest.fixture
def problems():
    """Those that hooks have reported. A test that does not ask for them must cause none."""
    return lambda: [row["problem"] for row in home.rows("problems.jsonl")]


@pytest.fixture(autouse=True)
def _no_unexpected_problems(request, home):
    yield
    if "problems" not in request.fixturenames:
        assert not (home / ".pua/live/problems.jsonl").exists()
