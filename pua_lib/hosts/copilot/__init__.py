"""GitHub Copilot CLI's folders, tool names and result markers."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Dialect, Format, LiveHost
from pua_lib.hosts.common import CODE, EDGE
from pua_lib.regexes import compiled

if TYPE_CHECKING:
    from pua_lib.hosts.hooks import Hooks
    from pua_lib.hosts.install import Installer

HOST = "copilot-cli"
DIALECT = Dialect(Path(__file__).with_name("dialect.toml"))
POLLS = ("read_bash", "write_bash", "read_powershell", "write_powershell")
# What a hook adds to a result follows this.
GUIDANCE = r'\n\nTool "[^"\n]{1,200}" \w+\. Additional guidance from postToolUse\w* hooks:\n'
# The last line of a command's result.
EXITED = rf"<[^<>\n]*\b(?:completed|exited) with exit code {CODE}>\Z"
RUNNING = (
    r"<(?:detached )?command (?:started in (?:detached )?background )?with (?:shellId|id): "
    r"([^\s>]+)[^\n]*>\Z"
)


class Copilot(LiveHost):
    name, title, dialect = HOST, "Copilot CLI", DIALECT

    def formats(self) -> list[Format]:
        from pua_lib.hosts.copilot import log

        return [Format(log.read, log.recognises)]

    def log_folders(self) -> list[Path]:
        """Files, because a session's folder also holds copies of the project's files."""
        folder = self.layout.user_folder() / "session-state"
        return sorted([*folder.glob("*/events.jsonl"), *folder.glob("*.jsonl")])

    def hooks(self) -> "Hooks":
        from pua_lib.hosts.copilot.hook import CopilotHooks

        return CopilotHooks()

    def installer(self) -> "Installer":
        from pua_lib.hosts.copilot.install import CopilotInstaller

        return CopilotInstaller()


def ask(tool: str, arguments: Mapping[str, object]) -> Exchange:
    if tool == "apply_patch":
        from pua_lib.hosts import codex

        return codex.ask(tool, arguments)
    exchange = DIALECT.ask(tool, arguments)
    is_view = exchange.kind == "edit" and arguments.get("command") == "view"
    return exchange._replace(kind="read") if is_view else exchange


def answer(exchange: Exchange, text: str, flagged: bool, code: int | None) -> Exchange:
    text = compiled(GUIDANCE).split(text, 1)[0]
    exchange = exchange._replace(output=text, flagged=flagged)
    if flagged and text.startswith("Command not executed. "):
        return exchange.judged("rule")
    if exchange.kind == "shell":
        if ending := compiled(EXITED).search(text, max(len(text) - EDGE, 0)):
            return exchange.exited(int(ending[1]), text[: ending.start()].rstrip())
        if code is not None:
            return exchange.exited(code, text)
        if not flagged:
            return exchange._replace(outcome="running" if running_shell(text) else "unknown")
    return exchange._replace(outcome="failed" if flagged else "ok")


def running_shell(text: str) -> str | None:
    found = compiled(RUNNING).search(text[-EDGE:])
    return found[1] if found else None
