"""OpenCode's databases, tool names and result markers."""

from collections.abc import Mapping
from pathlib import Path

from pua_lib.detect.exchange import Exchange, Openings
from pua_lib.hosts import Format, Host, codex, kind_of, tool_table, user_folder
from pua_lib.hosts.common import asked, first
from pua_lib.regexes import compiled

HOST = "opencode"
TOOLS = tool_table(
    ("bash shell", "shell", "shell"),
    ("edit multiedit write patch apply_patch", "edit", "write"),
    ("read", "read", "read"),
    ("glob grep list", "search", ""),
    ("webfetch", "web", "fetch"),
    ("websearch codesearch", "web", "search"),
    ("task subagent", "subagent", "subagents"),
    ("todowrite todoread plan_enter plan_exit", "other", "plan"),
    ("question", "other", "ask_user"),
    ("execute", "other", "gateway"),
    ("skill lsp batch", "other", ""),
)
# How an error opens that is no failure. Version 1's `run` rejects in the person's words too.
OPENINGS: Openings = {
    "The user has specified a rule|This non-interactive run cannot ask": "rule",
    r"Permission denied: \w+\Z": "rule",
    "The user rejected permission": "refused",
    "The user (?:dismissed this question|declined this tool call)": "person",
    "Tool execution (?:aborted|(?:was )?interrupted)": "interrupted",
}
# Follows a long output, and names another file each time.
CUT = r"\n\[showing [^\n]{0,80}; full output saved to [^\n]{1,1000}\]\Z"


class OpenCode(Host):
    name, title, tools = HOST, "OpenCode", TOOLS
    side_files = (r"[^/]+\.db-(?:wal|shm)",)

    def formats(self) -> list[Format]:
        from pua_lib.hosts.opencode import log

        return [Format(log.read, recognises_file=log.recognises_file)]

    def log_folders(self) -> list[Path]:
        folder = user_folder("XDG_DATA_HOME", "~/.local/share") / "opencode"
        return [
            folder / user_folder("OPENCODE_DB", "opencode.db"),
            *sorted(folder.glob("opencode*.db")),
        ]


def persons_words(text: str) -> str:
    """`opencode run` puts quotes around its argument, which would make all of it a quotation."""
    quoted = compiled(r'(?s)"((?:[^"\\]|\\.)*+)"').fullmatch(text)
    return quoted[1].replace('\\"', '"') if quoted else text


def ask(tool: str, arguments: Mapping[str, object]) -> Exchange:
    kind = kind_of(tool, TOOLS)
    if kind != "shell" and (patch := first(arguments, "patchText")):
        return Exchange(tool, kind, arguments, paths=codex.patched_files(patch))
    glob = "pattern" if tool == "glob" else "include"
    folder = first(arguments, "workdir")
    return asked(tool, kind, arguments, "filePath", "path", glob, folder=folder)


def answer(exchange: Exchange, text: str, flagged: bool, code: int | None) -> Exchange:
    if exchange.tool == "invalid":
        # This tool stands in for a call that could not be made, and always succeeds.
        exchange = ask(first(exchange.arguments, "tool"), {})._replace(uid=exchange.uid)
        flagged = True
    if flagged:
        exchange = exchange._replace(outcome="failed", output=text, flagged=True)
        return exchange.by_opening(text.removeprefix("Error: "), OPENINGS) or exchange
    if exchange.kind != "shell":
        return exchange._replace(outcome="ok", output=text)
    output = compiled(CUT).sub("", text).rstrip()
    exchange = exchange._replace(output="" if output == "(no output)" else output)
    if code is not None:
        return exchange.exited(code, exchange.output)
    note = text.rpartition("_metadata>\n")[2] if text.endswith("_metadata>") else ""
    if "User aborted the command" in note:
        return exchange._replace(outcome="interrupted")
    if "terminated command after exceeding timeout" in note:
        return exchange._replace(outcome="failed", timed_out=True)
    return exchange
