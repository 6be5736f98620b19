"""Gemini CLI takes hooks from its settings, and a slash command from a TOML file."""

import json
import os
from pathlib import Path

from pua_lib.hosts import user_folder
from pua_lib.hosts.gemini import HOST
from pua_lib.hosts.install import MARK, Hook, Installer, setting, switched_off

# The hook is given the command's prompt, so that repeats the command.
COMMAND = '# {mark} {host}`.\ndescription = {description}\nprompt = "${name} {{{{args}}}}"\n'


class GeminiInstaller(Installer):
    per_second = 1000

    def own_files(self, hook: Hook) -> dict[str, str]:
        return {
            f"commands/{name}.toml": COMMAND.format(
                mark=MARK, host=HOST, description=json.dumps(description), name=name
            )
            for name, description in hook.commands.items()
        }

    def obstacle(self, user: Path, project: Path, project_only: bool) -> str | None:
        files = project / "settings.json", user / "settings.json"
        off = switched_off(files, "hooksConfig.enabled", False)
        if off or _is_trusted(user, project.parent.resolve()):
            return off
        return "Gemini CLI runs hooks only in a folder that you trust: run /permissions in it"


def _is_trusted(user: Path, folder: Path) -> bool:
    """The longest rule that covers the folder decides."""
    if forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE"):
        return forced == "true"
    if setting(user / "settings.json", bool, "security", "folderTrust", "enabled") is False:
        return True
    file = user_folder("GEMINI_CLI_TRUSTED_FOLDERS_PATH", str(user / "trustedFolders.json"))
    rules = setting(file, dict) or {}
    for path in sorted(rules, key=len, reverse=True):
        covered = Path(path).parent if rules[path] == "TRUST_PARENT" else Path(path)
        if folder.is_relative_to(covered.resolve()):
            return bool(rules[path] != "DO_NOT_TRUST")
    return False
