"""Codex takes hooks from `hooks.json` once they are trusted, and a command from a skill."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pua_lib import files
from pua_lib.hosts.codex import HOST
from pua_lib.hosts.install import MARK, Hook, Installer, slash_command

# The model is not told of the command, which would cost tokens.
POLICY = f"# {MARK} {HOST}`.\npolicy:\n  allow_implicit_invocation: false\n"


class CodexInstaller(Installer):
    advice = (
        "Codex skips a hook, without a word, until you trust it: start codex and run /hooks. It "
        "asks again when a hook changes, and reads a project's hooks only if it trusts the project."
    )

    def own_files(self, hook: Hook) -> dict[str, str]:
        own = {}
        for name, description in hook.commands.items():
            own[f"skills/{name}/SKILL.md"] = slash_command(HOST, name, description, f"name: {name}")
            own[f"skills/{name}/agents/openai.yaml"] = POLICY
        return own

    def obstacle(self, user: Path, project: Path, project_only: bool) -> str | None:
        file = user / "config.toml"
        with suppress(ValueError, AttributeError):
            settings = tomllib.loads(files.read(file) or "")
            if False in map(settings.get("features", {}).get, ("hooks", "codex_hooks")):
                return f"the hooks feature is off in {file}"
            if not settings.get("hooks", {}).get("state"):
                return f"{file} records no trusted hook yet"
        return None

    def upstream(self, user: Path, project: Path) -> Iterator[tuple[str, str]]:
        file = user / "config.toml"
        with suppress(OSError, ValueError, AttributeError):
            for name, plugin in tomllib.loads(files.read(file) or "").get("plugins", {}).items():
                if name.startswith("pua@") and plugin.get("enabled", True):
                    yield "the PUA plugin", f"set `enabled = false` for {name} in {file}"
