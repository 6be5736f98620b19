"""OpenCode's databases, tool names and result markers."""

from collections.abc import Mapping
from pathlib import Path

from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Dialect, Format, Host, codex, user_folder
from pua_lib.hosts.common import first
from pua_lib.regexes import compiled

HOST = "opencode"
DIALECT = Dialect(Path(__file__).with_name("dialect.toml"))
# Follows a long output, and names another file each time.
CUT = r"\n\[showing [^\n]{0,80}; full output saved to [^\n]{1,1000}\]\Z"


class OpenCode(Host):
    name, title, dialect = HOST, "OpenCode", DIALECT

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
    exchange = DIALECT.ask(tool, arguments)
    patch = exchange.kind != "shell" and first(arguments, "patchText")
    return exchange._replace(paths=codex.patched_files(patch)) if patch else exchange


def answer(exchange: Exchange, text: str, flagged: bool, code: int | None) -> Exchange:
    if exchange.tool == "invalid":
        # This tool stands in for a call that could not be made, and always succeeds.
        exchange = ask(first(exchange.arguments, "tool"), {})._replace(uid=exchange.uid)
        flagged = True
    if flagged:
        exchange = exchange._replace(outcome="failed", output=text, flagged=True)
        return (
            exchange.by_opening(text.removeprefix("Error: "), DIALECT.openings["error"]) or exchange
        )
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
