"""Codex takes hooks from `hooks.json` once they are trusted, and a command from a skill."""

from collections.abc import Iterator
from pathlib import Path

from pua_lib.hosts.codex import HOST
from pua_lib.hosts.install import MARK, Hook, Installer, setting, slash_command, switched_off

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
        for name in ("features.hooks", "features.codex_hooks"):
            if off := switched_off([file], name, False):
                return off
        trusted = setting(file, dict, "hooks", "state")
        return None if trusted else f"{file} records no trusted hook yet"

    def upstream(self, user: Path, project: Path) -> Iterator[tuple[str, str]]:
        for name in setting(file := user / "config.toml", dict, "plugins") or ():
            enabled = setting(file, bool, "plugins", name, "enabled")
            if name.startswith("pua@") and enabled is not False:
                yield "the PUA plugin", f"set `enabled = false` for {name} in {file}"
