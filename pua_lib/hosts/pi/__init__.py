"""Pi's folders, tool names and result markers."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pua_lib.detect.exchange import Exchange, Openings
from pua_lib.hosts import Format, Layout, LiveHost, kind_of, tool_table, user_folder
from pua_lib.hosts.common import CODE, EDGE, as_mapping, asked, dig, first, parsed
from pua_lib.regexes import compiled

if TYPE_CHECKING:
    from pua_lib.hosts.hooks import Hooks
    from pua_lib.hosts.install import Installer

HOST = "pi"

TOOLS = tool_table(
    ("bash", "shell", "shell"),
    ("powershell", "shell", "shell powershell"),
    ("edit write", "edit", "write"),
    ("read", "read", "read"),
    ("grep find ls", "search", ""),
    ("codemode tool_search", "other", "gateway"),
    # OpenClaw writes Pi's logs, with a shell of its own.
    ("exec process", "shell", ""),
    # These come from extensions.
    ("web_search", "web", "search"),
    ("code_search", "other", "search"),
    ("web_fetch fetch_content", "web", "fetch"),
    ("get_search_content", "other", "fetch"),
    ("mcp", "mcp", "mcp_proxy"),
    ("subagent", "subagent", "subagents"),
    ("task_agent", "other", "subagents"),
    ("task_agents steer_task_agent", "other", "subagents plan"),
    ("set_plan", "other", "plan"),
    ("ask_user", "other", "ask_user"),
    ("pwsh-start-job", "other", "jobs"),
    ("pwsh-create-session pwsh-close-session", "other", "sessions"),
    ("pwsh-get-job pwsh-stop-job pwsh-remove-job pwsh-get-job-output", "other", ""),
    ("delivery_develop delivery_review delivery_readonly", "subagent", ""),
    ("delivery_approval delivery_git_status", "other", ""),
    ("delivery_document_write delivery_document_edit", "other", ""),
)

# The last line of a flagged result, when that is no exit code.
ENDINGS: Openings = {
    r"(?:Error: )?(?:Command|Operation|Request) (?:was )?aborted": "interrupted",
    r"Skipped due to queued user message|Tool call .* was not executed: ": "cancelled",
    r"Tool execution was blocked": "rule",
    r"(?i)(?:\w+ ){0,2}(?:blocked|denied|rejected|cancell?ed) by (?:the )?user": "person",
    r"Command (?:timed out|terminated|not found$|not executable)": "failed",
}
# How Pi's own tools open an error. Pi marks an extension's refusal no differently, but that has
# the extension's words.
GENERAL_ERRORS = (
    r"Validation failed|Tool \S+ not found|(?:Invalid|Unexpected) |\w*Error\b|E[A-Z]{3,}\b"
    r'|The (?:"\w+" )?argument |Cannot read properties|\[?E_[A-Z_]+\b'
)
OWN_ERRORS = {
    "shell": r"Working directory does not exist|No (?:bash shell|PowerShell executable)|spawn "
    r"|Command failed|Custom shell path|The powershell tool is",
    "edit": r"Could not (?:find|edit)|Found \d+ occurrences|No changes made|File not found"
    r"|(?:edits\[\d+\]\.)?oldText must|edits\[\d+\] and |Edit tool input|Replacement range"
    r"|Cannot preserve|Failed to ",
    "read": r"Offset \d+ is beyond|File not found|Could not read|Failed to ",
}
# An extension may also rewrite a command's output, and drop the line with the exit code.
REFUSING = (
    r"(?i)[^\n]*\b(?:block(?:ed|s)|not (?:allowed|approved)|forbidden|denied by|rejected by|policy"
    r"|approval|plan mode)\b"
)
PRINTED = (
    r"(?i)\A\d|\A(?:[^\n]*\n){8}|\n[ \t]+\S|\w:\d+\b|error\b|\bfail(?:ed|ures?)?\b|\bfatal\b"
    r"|not found|no such|no matches|permission denied"
)
SCRIPT = "codemode"
# Pi keeps 500 characters of the error of a call that a script made, some of which count twice.
CUT_ERROR = 450
PRINTED_RESULT = rf'"output": ?("(?:[^"\\]|\\.)*+")[^{{}}]{{0,400}}?"exit_code": ?{CODE}'


class Pi(LiveHost):
    name, title, tools = HOST, "Pi", TOOLS
    layout = Layout(
        "PI_CODING_AGENT_DIR",
        "~/.pi/agent",
        ".pi",
        "extensions/pua-lib.ts",
        ("PI_CODING_AGENT",),
        shared=False,
    )

    def formats(self) -> list[Format]:
        from pua_lib.hosts.pi import log

        return [Format(log.read, log.recognises)]

    def log_folders(self) -> list[Path]:
        usual = self.layout.user_folder() / "sessions"
        return [usual, user_folder("PI_CODING_AGENT_SESSION_DIR", _session_setting() or str(usual))]

    def hooks(self) -> "Hooks":
        from pua_lib.hosts.pi.hook import PiHooks

        return PiHooks()

    def installer(self) -> "Installer":
        from pua_lib.hosts.pi.install import PiInstaller

        return PiInstaller()


def _session_setting() -> str | None:
    """Pi's `sessionDir`. A relative one lies in each project, where it cannot be found."""
    try:
        settings = json.loads((Pi.layout.user_folder() / "settings.json").read_bytes())
        folder = Path(settings["sessionDir"]).expanduser()
    except (OSError, ValueError, LookupError, TypeError, RuntimeError):
        return None
    return str(folder) if folder.is_absolute() else None


def ask(tool: str, arguments: Mapping[str, object]) -> Exchange:
    glob = "pattern" if tool == "find" else "glob"
    return asked(tool, kind_of(tool, TOOLS), arguments, "path", "file_path", glob)


def answer(exchange: Exchange, text: str, flagged: bool) -> Exchange:
    if exchange.tool == SCRIPT and flagged and "\nScript error:\nScript aborted" in text:
        return exchange._replace(outcome="interrupted", output=text, flagged=True)
    if not flagged:
        return exchange._replace(outcome="ok", output=text)
    exchange = exchange._replace(outcome="failed", output=text, flagged=True)
    output, _, last = text.rstrip().rpartition("\n")
    if code := compiled(f"Command exited with code {CODE}").match(last):
        return exchange.exited(int(code[1]), output.rstrip())
    if stopped := exchange.by_opening(last, ENDINGS):
        return stopped._replace(timed_out=last.startswith("Command timed out"))
    own = OWN_ERRORS.get(exchange.kind)
    if not (own and text) or compiled(f"{GENERAL_ERRORS}|{own}").match(text, 0, EDGE):
        return exchange
    has_run = exchange.kind == "shell" and compiled(PRINTED).search(text, 0, EDGE)
    if has_run and not compiled(REFUSING).match(text, 0, EDGE):
        return exchange
    return exchange.judged("rule")


def nested_calls(parent: Exchange, record: object) -> list[Exchange]:
    """The calls that a tool made, from its `nestedCalls`. Each has Pi's id for it as its uid."""
    listed = dig(record, "calls")
    calls = [call for call in listed if isinstance(call, dict)] if isinstance(listed, list) else []
    made = [ask(first(call, "name"), as_mapping(call.get("arguments"))) for call in calls]
    shells = [at for at, exchange in enumerate(made) if exchange.kind == "shell"]
    # The record has no outputs, so they are known only if the script printed them all.
    output = parent.output.partition("\nOutput:")[2].lstrip("\n")
    printed = _printed_results(output)
    results = dict(zip(shells, printed, strict=True)) if len(printed) == len(shells) else {}
    exchanges = []
    for at, (call, exchange) in enumerate(zip(calls, made, strict=True)):
        status, error = call.get("status"), first(call, "error")
        if status not in ("ok", "error"):
            exchange = exchange._replace(outcome="cancelled")
        elif at in results and results[at][0]:
            exchange = exchange._replace(flagged=True).exited(*results[at])
        elif status == "ok":
            alone = output if len(calls) == 1 else ""
            exchange = answer(exchange, results[at][1] if at in results else alone, False)
        else:
            exchange = answer(exchange, error, True)
            if exchange.kind == "shell" and exchange.refused_by and len(error) >= CUT_ERROR:
                exchange = exchange.judged("failed")
        spent = call.get("durationMs")
        seconds = spent / 1000 if type(spent) is int and 0 <= spent < 2**40 else None
        exchanges.append(exchange._replace(uid=first(call, "id") or None, seconds=seconds))
    return exchanges


def is_told_by(parent: Exchange, nested: list[Exchange]) -> bool:
    """Whether a script is no more than its calls. One with a fault of its own is a call too."""
    is_explained = parent.outcome == "ok" or any(call.flagged for call in nested)
    return parent.tool == SCRIPT and bool(nested) and is_explained


def _printed_results(output: str) -> list[tuple[int, str]]:
    found = [(int(code), parsed(text)) for text, code in compiled(PRINTED_RESULT).findall(output)]
    return [] if any(text is None for _, text in found) else found
