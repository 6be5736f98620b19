"""Copilot CLI takes hooks from every file in a folder, so ours have one to themselves."""

import json
import re
import shlex
from pathlib import Path

from pua_lib.hosts.copilot import HOST, Copilot
from pua_lib.hosts.install import MARK, Hook, Installer, setting, switched_off

# PowerShell takes any of these for a quote, and two for one within quotes.
QUOTES = "['‘’‚‛]"
# What precedes the words `hook copilot-cli`, which differs from one machine to the next.
PROGRAM = r'("(?:bash|powershell)": "(?:try \{ & )?)\'?(?:pua\'?|(?:[A-Za-z]:)?/.*)(?= \'?hook\'? )'


class CopilotInstaller(Installer):
    def own_files(self, hook: Hook) -> dict[str, str]:
        """A hook that fails denies the call, as it would on a machine that lacks our program."""
        quoted = " ".join(f"'{re.sub(QUOTES, lambda it: it[0] * 2, w)}'" for w in hook.program)
        entry = {
            "type": "command",
            "bash": f"{shlex.join(hook.program)} 2>/dev/null || true",
            "powershell": f"try {{ & {quoted} }} catch {{}}; exit 0",
        }
        hooks = {event: [{**entry, "timeoutSec": most}] for event, most in hook.seconds.items()}
        whole = {"version": 1, "description": f"{MARK} {HOST}`.", "hooks": hooks}
        return {Copilot().layout.hooks: json.dumps(whole, indent=2) + "\n"}

    def gist(self, text: str) -> str:
        return re.sub(PROGRAM, r"\1", text)

    def obstacle(self, user: Path, project: Path, project_only: bool) -> str | None:
        files = [project / "copilot/settings.local.json", project / "copilot/settings.json"]
        files += (user / "settings.json", user / "config.json")
        if off := switched_off(files, "disableAllHooks", True):
            return off
        trusted = setting(user / "config.json", list, "trustedFolders") or ()
        here = project.parent.resolve()
        if project_only and not any(here.is_relative_to(str(folder)) for folder in trusted):
            return "Copilot CLI skips a project's hooks until you trust the folder: start copilot"
        return None
