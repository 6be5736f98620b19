"""The commands of SWE-agent's default tool bundles. No result states an exit code."""

from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Format, Host, tool_table
from pua_lib.hosts.common import EDGE, tagged
from pua_lib.regexes import compiled

HOST = "swe-agent"

TOOLS = tool_table(
    ("create edit insert append str_replace_editor", "edit", ""),
    ("open", "read", "read"),
    ("goto scroll_up scroll_down filemap", "read", ""),
    ("search_dir search_file find_file", "search", ""),
    ("set_cursors", "other", ""),
)
# Where among its words a tool names a file. The others work on the open one.
PATH_AT = {"create": 1, "open": 1, "filemap": 1, "str_replace_editor": 2}
PATH_AT |= dict.fromkeys(("search_dir", "search_file", "find_file"), 2)
WORD = r"""'([^']*)'|"([^"]*)"|(\S+)"""

TIMED_OUT = r"(?s)The command '.*' was cancelled because it took more|\s*EXECUTION TIMED OUT"
NOT_RUN = r"Your bash command contained syntax errors|\s*COMMAND FAILED TO EXECUTE"
BLOCKED = r"Operation '.*' is not supported by this environment"
# How a tool's result opens when it did not do its job.
COMPLAINTS = (
    r"\s*(?:Your (?:proposed )?edit (?:has introduced|was not applied)|No replacement was performed"
    r"|No file open|(?i:error|usage):|Traceback \(most|Invalid `|Parameter `|The path .* (?:does"
    r" not exist|is not an absolute|is a directory)|File already exists|(?:File|Directory) .* not"
    r" found|Text .* not found|Found more than one occurrence|Ran into |No edit history"
    r"|Your search and replace strings are the same|No (?:replacement|changes? w)|Failed to "
    r"|(?:/\S{1,20}/)?(?:ba)?sh: |\S{1,200}: (?:line \d+: |command not found|Permission denied)"
    r"|Please provide|Line number |(?:start|end)_line must|Unrecognized command)"
)


class SweAgent(Host):
    name, tools = HOST, TOOLS

    def formats(self) -> list[Format]:
        from pua_lib.hosts.swe_agent import log

        return [Format(log.read, log.recognises)]


def ends_run(action: str) -> bool:
    return action.split(maxsplit=1)[:1] == ["submit"]


def ask(action: str, open_file: str = "") -> Exchange:
    action = action.strip()
    words = ["".join(parts) for parts in compiled(WORD).findall(action[:EDGE].partition("\n")[0])]
    tool = words[0] if words else ""
    if tool not in TOOLS:
        return Exchange("bash", "shell", {"command": action}, command=action)
    kind = "read" if words[:2] == ["str_replace_editor", "view"] else TOOLS[tool].kind
    paths = words[PATH_AT[tool] :][:1] if tool in PATH_AT else [open_file]
    named = tuple(path for path in paths if path not in ("", "n/a"))
    return Exchange(tool, kind, {"action": action}, paths=named)


def answer(exchange: Exchange, text: str) -> Exchange:
    """A command's outcome stays unknown unless SWE-agent itself stepped in."""
    text = text.replace("\r\n", "\n")
    exchange = exchange._replace(output=text)
    if compiled(TIMED_OUT).match(text) or text.rstrip().endswith("EXECUTION TIMED OUT"):
        return exchange._replace(outcome="failed", timed_out=True)
    if compiled(BLOCKED).match(text, 0, EDGE):
        return exchange._replace(outcome="refused", refused_by="rule")
    complaints = NOT_RUN if exchange.kind == "shell" else f"{NOT_RUN}|{COMPLAINTS}"
    if compiled(complaints).match(text, 0, EDGE):
        return exchange._replace(outcome="failed")
    return exchange if exchange.kind == "shell" else exchange._replace(outcome="ok")


def persons_words(message: str) -> str:
    """The task statement, without the instructions that the template puts around it."""
    issue = message.partition("\nISSUE:\n")[2].partition("\nINSTRUCTIONS:\n")[0]
    return (tagged(message, "pr_description") or issue or message).strip()
