"""The marked block of rules in AGENTS.md or CLAUDE.md.

Lines are only ever added, so whatever the user made of one stays. The block holds all that a
fresh machine needs: its project, each rule's gap and day, and the gaps whose lines were deleted.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from pua_lib import files
from pua_lib.detect.markdown import normalise, unfenced
from pua_lib.errors import PuaError

NOTES = ["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"]
NOTES += [".claude/CLAUDE.md", ".github/copilot-instructions.md"]
HEADING = "## Working in this repository"
OPENING = "<!-- pua:begin Rules from pua gaps. A line that you edit or delete stays so. -->"
ID = r"[0-9a-f]{6}"
BEGIN, END = r"\s*<!--\s*pua:begin\b", r"\s*<!--\s*pua:end project=(\S*) offered=(.*?)-->"
TAG = rf"<!--\s*pua:({ID}) (20\d\d-\d\d-\d\d)\s*-->"
LINE = r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+"


class Rule(NamedTuple):
    id: str
    day: str
    line: str
    # That of the block. None if its end is lost.
    repository: str | None


def notes_above(folder: Path) -> Iterator[Path]:
    """The files of instructions that an agent in this folder reads, the nearest first."""
    return (place / name for place in (folder, *folder.parents) for name in NOTES)


def rules_in(file: Path) -> list[Rule]:
    """Every tagged line, also one that the user has moved out of the block."""
    text = files.read(file) if file.is_file() else None
    lines, repository = list(unfenced(text or "")), repository_of(text or "")
    tags = filter(None, (re.search(TAG, line) for line in lines))
    return [Rule(t[1], t[2], t.string[: t.start()].strip(" -*"), repository) for t in tags]


def repository_of(text: str) -> str | None:
    ends = (re.match(END, line) for line in unfenced(text))
    return next((unquote(end[1]) for end in ends if end), None)


def inert(line: str) -> str:
    """The rule as one line that can neither open nor close a comment."""
    shown = "".join(each if each.isprintable() else " " for each in line)
    return shown.replace("<!--", "<! --").replace("-->", "-- >").strip()


def with_rules(text: str, rules: Mapping[str, str], repository: str, day: str) -> str:
    """The text with the rules, given by their gaps' ids, that it has never held."""
    lines, end = re.findall(LINE, text), _end(text)
    offered = re.findall(ID, lines[end].partition(" offered=")[2]) if end else []
    known = {*offered, *(tag[0] for tag in re.findall(TAG, text))}
    # A line may also have been pasted by hand.
    new = {id: inert(it) for id, it in rules.items() if id not in known and inert(it) not in text}
    if not new:
        return text
    newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    added = [f"- {line} <!-- pua:{id} {day} -->" for id, line in new.items()]
    project = repository_of(text) or repository
    closing = f"<!-- pua:end project={quote(project)} offered={','.join([*offered, *new])} -->"
    if end:
        lines[end] = re.sub(r"<!--.*?-->", closing, lines[end], count=1)
        last = max(at for at in range(end) if lines[at].strip())
        lines[last] += newline.join([*added, ""])
        return "".join(lines)
    body = normalise(text)
    gap = [""] * (2 - min(len(body) - len(body.rstrip("\n")), 2)) if body else []
    text += newline.join([*gap, OPENING, "", HEADING, "", *added, "", closing, ""])
    if not _end(text):
        raise PuaError("it ends inside a code fence; close that first")
    return text


def _end(text: str) -> int | None:
    """The index of the block's last line. Damage is refused, since a guess could hit any text."""
    marks = {
        at: line
        for at, line in enumerate(unfenced(text))
        if re.search(r"<!--\s*pua:(?:begin|end)\b", re.sub(r"`[^`]*`", "", line))
    }
    match list(marks.values()):
        case []:
            return None
        case [first, last] if re.match(BEGIN, first) and re.match(END, last):
            return max(marks)
    raise PuaError(
        f"its block is damaged at line {', '.join(str(at + 1) for at in marks)}: it needs one "
        "pua:begin line and then one whole pua:end line. Restore them, or delete both"
    )
