"""Known causes with their cures. A live hook and the gap analysis give the same sentence."""

from functools import cache
from pathlib import Path

from pua_lib.core.events import Call
from pua_lib.detect.diagnosis import Output
from pua_lib.detect.exchange import Exchange
from pua_lib.regexes import compiled
from pua_lib.resources import table
from pua_lib.tuples import NamedTuple

PARTS = {
    "zsh": r"^(?:\S*zsh|\(eval\)):(?:\w+:)?(?:\d+:)? ",
    "command": "(?:'|CommandNotFoundException )",
    "no_cmdlet": r"(?:' is not recognized as (?:a|the) name of a cmdlet|\]$)",
}
# A shell may refuse one part of a command, and the rest still succeed. It then names that part,
# which tells its complaint from one in a log that the command printed.
BLAMED = r"matches found: (\S+)|: (=\S*) not found|term '(\S+)' is not|FoundException (\S+)\]$"
CUES = ("zsh:", "(eval):", "cmdlet", "CommandNotFound")
# The bytes of UTF-8, by the code page that has shown them as other characters. Two characters in a
# row, or one of a few, are asked for because intact text can be valid UTF-8 by chance.
WIDE = rb"(?:[\xe3-\xed][\x80-\xbf]{2}){2}|.*(?:[\xe3-\xed][\x80-\xbf]{2}){4}"
MISREAD = {
    "cp1252": rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|\xe2[\x80-\x9e]|" + WIDE,
    "cp1251": rb"(?:[\xd0\xd1][\x80-\xbf]){2}|\xe2\x80",
    "gb18030": rb"\xe2\x80|" + WIDE,
    "cp932": rb"\xe2\x80|" + WIDE,
}


class Cure(NamedTuple):
    # Its value in `Call.habit`.
    name: str
    title: str
    # For the agent.
    line: str
    gap: str = "known_error"
    # Patterns for a line of the output, for the command, and for the tool that ran it.
    said: str = ""
    command: str = ""
    tool: str = ""
    # A command by which agents get round it. If they run that, the person may not want the cure.
    unless: str = ""
    # A setting that removes the cause.
    change: str = ""
    # Whether the line earns a lasting place in a project's instructions.
    is_rule: bool = True
    # From how many sessions, or twice as many hits. A slip that the next call mends needs more.
    sessions: int = 1


@cache
def cures() -> dict[str, Cure]:
    rows = table(Path(__file__).with_suffix(".toml"))
    return {
        name: Cure(name, **row | {"said": row.get("said", "").format_map(PARTS)})
        for name, row in rows.items()
    }


def cure_for(call: Call, exchange: Exchange) -> Cure | None:
    return recognise(call, exchange)[0]


def recognise(call: Call, exchange: Exchange) -> tuple[Cure | None, str | None]:
    """The cure for a shell call, and the line of its output that shows the cause."""
    if not exchange.command:
        return None, None
    if _reads_by_default(exchange) and is_garbled(exchange.output):
        return cures()["garbled_read"], None
    if call.outcome in ("failed", "refused"):
        lines = Output(exchange.output).lines
    elif any(cue in exchange.output for cue in CUES):
        lines = [line for line in Output(exchange.output).lines if _blames(line, exchange.command)]
    else:
        return None, None
    for cure in cures().values():
        said = cure.said and next(filter(compiled(cure.said).search, lines), None)
        fits = said and compiled(cure.tool).match(exchange.tool)
        if fits and compiled(cure.command).search(exchange.command):
            return cure, said
    return None, None


def is_garbled(text: str) -> bool:
    """Whether a quarter or more of what is not ASCII is UTF-8 that was read in a code page."""
    runs = compiled(r"[^\x00-\x7f]+").findall(text[:20_000])[:100]
    return bool(runs) and any(
        4 * sum(bool(compiled(utf8).match(run.encode(page, "replace"))) for run in runs)
        >= len(runs)
        for page, utf8 in MISREAD.items()
    )


def _reads_by_default(exchange: Exchange) -> bool:
    """Windows PowerShell reads a file in the local code page, unless told otherwise."""
    is_windows = (exchange.project or "")[1:2] == ":" and exchange.tool.lower() != "bash"
    names = "Get-Content|gc|cat|type" if is_windows else "Get-Content"
    read = rf"(?i)(?:^|[\n;({{=|]|-c\w* ['\"]) *(?:{names}) (?![^\n;|]*-Enc)"
    return not exchange.output.isascii() and bool(compiled(read).search(exchange.command))


def _blames(line: str, command: str) -> bool:
    blamed = compiled(BLAMED).search(line)
    # zsh names a pattern after it has filled in the variables.
    return blamed is not None and blamed[blamed.lastindex or 0].rpartition("/")[2] in command
