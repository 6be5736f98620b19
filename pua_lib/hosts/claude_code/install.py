"""Claude Code takes hooks from its settings, and a slash command from a Markdown file."""

from collections.abc import Iterator
from pathlib import Path

from pua_lib.hosts.claude_code import HOST
from pua_lib.hosts.install import Hook, Installer, setting, slash_command, switched_off

# The model is not told of the command, which would cost tokens.
FRONT = "disable-model-invocation: true"


class ClaudeCodeInstaller(Installer):
    def own_files(self, hook: Hook) -> dict[str, str]:
        return {
            f"commands/{name}.md": slash_command(HOST, name, description, FRONT)
            for name, description in hook.commands.items()
        }

    def obstacle(self, user: Path, project: Path, project_only: bool) -> str | None:
        return switched_off(reversed(_settings(user, project)), "disableAllHooks", True)

    def upstream(self, user: Path, project: Path) -> Iterator[tuple[str, str]]:
        plugins: dict[str, object] = {}
        for file in _settings(user, project):
            plugins |= setting(file, dict, "enabledPlugins") or {}
        for name, enabled in plugins.items():
            if enabled and name.startswith("pua@"):
                yield "the PUA plugin", f"run `claude plugin disable {name}`"


def _settings(user: Path, project: Path) -> list[Path]:
    """A later file overrules an earlier one."""
    names = ("settings.json", "settings.local.json")
    return [folder / name for folder in (user, project) for name in names]
