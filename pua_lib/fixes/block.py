"""The marked block of rules in AGENTS.md or CLAUDE.md.

Whatever the user made of a line stays. The block holds all that a fresh machine needs: its project,
each rule's gap, day and checksum, and the gaps whose lines were deleted.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from pua_lib import files
from pua_lib.detect.digest import digest
from pua_lib.detect.markdown import normalise, unfenced
from pua_lib.errors import PuaError

NOTES = ["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"]
NOTES += [".claude/CLAUDE.md", ".github/copilot-instructions.md"]
HEADING = "## Working in this repository"
OPENING = "<!-- pua:begin Rules from pua gaps. A line that you edit or delete stays so. -->"
ID = r"[0-9a-f]{8}"
BEGIN, END = r"\s*<!--\s*pua:begin\b", r"\s*<!--\s*pua:end project=(\S*) offered=(.*?)-->"
TAG = rf"<!--\s*pua:({ID}) (20\d\d-\d\d-\d\d)(?: \w{{4}})?\s*-->"
LINE = r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+"


class Rule(NamedTuple):
    file: Path
    id: str
    day: str
    line: str
    # That of the block. None if its end is lost.
    repository: str | None


def rules_above(folder: Path) -> Iterator[Rule]:
    """Those in the files that an agent in this folder reads, the nearest first."""
    for place in (folder, *folder.parents):
        for name in NOTES:
            yield from rules_in(place / name)


def rules_in(file: Path) -> list[Rule]:
    """Every tagged line, also one that the user has moved out of the block."""
    text = files.read(file) if file.is_file() else None
    lines, repository = list(unfenced(text or "")), repository_of(text or "")
    tags = filter(None, (re.search(TAG, line) for line in lines))
    return [Rule(file, tag[1], tag[2], _words(tag), repository) for tag in tags]


def _words(tag: re.Match[str]) -> str:
    return tag.string[: tag.start()].strip(" -*\t")


def repository_of(text: str) -> str | None:
    ends = (re.match(END, line) for line in unfenced(text))
    return next((unquote(end[1]) for end in ends if end), None)


def inert(line: str) -> str:
    """The rule as one line that can neither open nor close a comment."""
    shown = "".join(each if each.isprintable() else " " for each in line)
    return shown.replace("<!--", "<! --").replace("-->", "-- >").strip()


def with_rules(text: str, rules: Mapping[str, str], repository: str, day: str) -> str:
    """The text with the rules, given by their gaps' ids, that it has never held or that grew."""
    lines, end = [_grown(line, rules) for line in re.findall(LINE, text)], _end(text)
    text = "".join(lines)
    offered = re.findall(ID, lines[end].partition(" offered=")[2]) if end else []
    known = {*offered, *(tag[0] for tag in re.findall(TAG, text))}
    # A line may also have been pasted by hand.
    new = {id: inert(it) for id, it in rules.items() if id not in known and inert(it) not in text}
    if not new:
        return text
    newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    added = [f"- {_tagged(line, id, day)}" for id, line in new.items()]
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


def _tagged(words: str, id: str, day: str) -> str:
    return f"{words} <!-- pua:{id} {day} {digest(words)[:4]} -->"


def _grown(line: str, rules: Mapping[str, str]) -> str:
    """An unedited rule takes new words only if they name all that it named, and more.

    So a part of the history cannot shrink a rule, and two machines cannot take turns at it.
    """
    if not (tag := re.search(TAG, line)) or tag[1] not in rules:
        return line
    old, new = _words(tag), inert(rules[tag[1]])
    if set(old.split("`")[1::2]) < set(new.split("`")[1::2]):
        return line.replace(_tagged(old, tag[1], tag[2]), _tagged(new, tag[1], tag[2]))
    return line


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
