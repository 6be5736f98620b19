"""Gemini CLI's folders, tool names and result markers."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pua_lib.core.events import Outcome
from pua_lib.detect.exchange import Exchange, Openings
from pua_lib.hosts import Format, Layout, LiveHost, kind_of, tool_table, user_folder
from pua_lib.hosts.common import CODE, EDGE, asked, first
from pua_lib.regexes import compiled

if TYPE_CHECKING:
    from pua_lib.hosts.hooks import Hooks
    from pua_lib.hosts.install import Installer

HOST = "gemini-cli"
TOOLS = tool_table(
    ("run_shell_command", "shell", "shell"),
    ("replace write_file", "edit", "write"),
    ("read_file read_many_files", "read", "read"),
    ("glob grep_search search_file_content list_directory", "search", ""),
    ("google_web_search", "web", "search"),
    ("web_fetch", "web", "fetch"),
    ("invoke_agent delegate_to_agent codebase_investigator", "subagent", "subagents"),
    ("write_todos enter_plan_mode exit_plan_mode", "other", "plan"),
    ("ask_user", "other", "ask_user"),
    ("activate_skill save_memory update_topic get_internal_docs", "other", ""),
    ("list_background_processes read_background_output", "other", ""),
)

CANCELLED = r"\[Operation Cancelled\] (?:Reason: )?"
# How a result opens, by the call's status.
OPENINGS: dict[str, Openings] = {
    "cancelled": {
        rf"{CANCELLED}User (?:denied|did not allow)": "person",
        rf"{CANCELLED}User cancelled tool execution": "interrupted",
        "": "cancelled",
    },
    "error": {
        r'Tool "\S+" was canceled by the user': "person",
        r"Tool (?:execution|result) (?:blocked:|denied by policy)": "rule",
        r"Command (?:substitution using|rejected because it)": "rule",
        r'Tool execution for ".*" (?:denied by policy|requires user)': "rule",
        r"Response was lost or interrupted": "interrupted",
    },
    "success": {
        r"Command injection detected": "rule",
        r"Command was cancelled by user": "interrupted",
        r"Command (?:moved to|is running in) background": "running",
    },
}
# What follows a command's output. Older versions write every line, with `(none)` for no value.
FOOTER = (
    rf"(?:\nError: \(none\))?(?:\nExit Code: (?:{CODE}|\(none\)))?(?:\nSignal: (\S+))?"
    r"(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: \S+)?\Z"
)
# How text opens that the client sends in the person's place.
INJECTED = (
    r"<session_context>|System: |Please continue\.\Z|I ran the following shell command:\n```"
    r"|(?:User has manually exited Plan Mode|Plan approved)\. Switching to "
    r"|- \*\*Workspace Directories:\*\*|I'm currently working in the (?:following )?director"
    r"|Here is (?:a summary of changes in )?the user's editor context"
)


class Gemini(LiveHost):
    name, title, tools = HOST, "Gemini CLI", TOOLS
    notes = "GEMINI.md"
    side_files = (
        r"\.project_root",
        r"tool-outputs/session-[^/]+/[^/]+",
        r"\.gemini/tmp/[^/]+/logs\.json",
    )
    layout = Layout(
        "GEMINI_CLI_HOME",
        "~",
        ".gemini",
        "settings.json",
        ("GEMINI_CLI",),
        comments=True,
        below=".gemini",
    )

    def formats(self) -> list[Format]:
        from pua_lib.hosts.gemini import log

        return [Format(log.read, log.recognises)]

    def log_folders(self) -> list[Path]:
        """Under the macOS sandbox, they lie in `.cache`."""
        home = user_folder("GEMINI_CLI_HOME", "~")
        return [f for at in (home, home / ".cache") for f in sorted(at.glob(".gemini/tmp/*/chats"))]

    def hooks(self) -> "Hooks":
        from pua_lib.hosts.gemini.hook import GeminiHooks

        return GeminiHooks()

    def installer(self) -> "Installer":
        from pua_lib.hosts.gemini.install import GeminiInstaller

        return GeminiInstaller()


def project_file(log: Path) -> Path | None:
    """The file that names a log's project. A sub-agent's log lies one folder further down."""
    chats = [folder for folder in log.parents[:2] if folder.name == "chats"]
    return chats[-1].parent / ".project_root" if chats else None


def ask(tool: str, arguments: Mapping[str, object]) -> Exchange:
    glob = "pattern" if tool == "glob" else "include_pattern"
    paths = "file_path", "absolute_path", "dir_path", "path", glob
    folder = first(arguments, "dir_path", "directory")
    return asked(tool, kind_of(tool, TOOLS), arguments, *paths, folder=folder)


def persons_words(text: str) -> str:
    """What the person wrote. A hook's context may stand before or after it."""
    text = compiled(r"(?s)<hook_context>.*?(?:</hook_context>|\Z)").sub("", text).strip()
    return "" if compiled(INJECTED).match(text) else text


def answer(exchange: Exchange, text: str, status: str) -> Exchange:
    if text.startswith("Output too large. "):
        text = text.partition("\n")[2]
    if text.startswith("<untrusted_context>\n"):
        text = text.partition("\n")[2].rsplit("\n</untrusted_context>", 1)[0]
    if text.endswith("</hook_context>"):
        # A hook can add words to an error only by blocking the result and repeating it.
        text = text.rsplit("\n\n<hook_context>", 1)[0].removeprefix("Tool result blocked: ")
    flagged = status != "success"
    outcome: Outcome = "failed" if flagged else "ok"
    exchange = exchange._replace(outcome=outcome, flagged=flagged, output=text)
    if stopped := exchange.by_opening(text[:EDGE], OPENINGS.get(status, {})):
        return stopped
    if exchange.kind != "shell":
        return exchange
    if text.startswith("Command was automatically cancelled"):
        return exchange._replace(outcome="failed", timed_out=True)
    footer = compiled(FOOTER).search(text, max(len(text) - EDGE, 0))
    assert footer  # All of it is optional.
    output = text[: footer.start()]
    if output.startswith("Command: "):
        output = output.partition("\nDirectory: ")[2].partition("\n")[2]
    output = output.removeprefix("Output: ")
    exchange = exchange._replace(output="" if output == "(empty)" else output)
    if footer[2] not in (None, "(none)") and not int(footer[1] or 0):
        return exchange._replace(outcome="failed")
    return exchange.exited(int(footer[1]), exchange.output) if footer[1] else exchange
