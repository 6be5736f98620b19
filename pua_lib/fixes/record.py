"""The gaps that this user has dismissed, and the fixes that they have adopted."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pua_lib import home
from pua_lib.codec import decode
from pua_lib.core.events import Call
from pua_lib.detect.digest import digest
from pua_lib.tuples import NamedTuple

FILE = "fixes.jsonl"
# What `signs` reads of a call.
FACTS = ("outcome", "failure_class", "subject", "lint_rule", "file", "job", "program", "tool")


class Entry(NamedTuple):
    id: str
    action: Literal["dismiss", "adopt"]
    day: str = ""
    # None is every project, as for a setting of the machine.
    repository: str | None = None
    # Of a rule: where it was written, words that pua gave it or the user approved, and the
    # `signs` of its gap.
    file: str = ""
    line: str = ""
    signs: tuple[str, ...] = ()
    # It takes back all that was so done to this gap by hand.
    undoes: bool = False


def gap_id(gap: str, cause: str) -> str:
    return checked(digest(f"{gap} {cause}"))


def checked(id: str) -> str:
    """The last two characters follow from the first six, so a mistyped id shows without logs."""
    return id[:6] + digest(id[:6])[:2]


def add(entry: Entry) -> None:
    home.append(FILE, **entry._asdict())


def entries() -> list[Entry]:
    """Those that stand, the oldest first. A rule is undone in its file, and not here."""
    standing: list[Entry] = []
    for row in home.rows(FILE):
        with suppress(ValueError, OSError):
            entry = decode(row, Entry)
            # A rule outlives its worktree, and is then as one adopted by hand.
            is_in_place = entry.file and Path(entry.file).parent.exists()
            standing.append(entry if is_in_place else entry._replace(file=""))
            if entry.undoes:
                done = entry.id, entry.action
                standing = [it for it in standing if it.file or (it.id, it.action) != done]
    return standing


def dismissed() -> set[str]:
    return {each.id for each in entries() if each.action == "dismiss"}


def adopted(folder: Path) -> Iterator[Entry]:
    """The rules for this folder and all that the user wrote, and then those adopted by hand."""
    from pua_lib.fixes.block import rules_above, rules_in

    own = [each for each in entries() if each.action == "adopt"]
    written = dict.fromkeys(Path(each.file) for each in own if each.file)
    for rules in (*map(rules_in, written), rules_above(folder)):
        yield from (Entry(rule.id, "adopt", rule.day, rule.repository) for rule in rules)
    yield from (each for each in own if not each.file)


def signs(call: Call) -> dict[str, str]:
    """For each fact that may be a gap's subject, what tells a like failure in a live session."""
    facts = call.subject, call.lint_rule, call.file, call.job, call.program or call.tool
    has_failed = call.outcome in ("failed", "refused")
    return {it: f"{call.outcome} {call.failure_class} {it}" for it in facts if it and has_failed}
