"""One file to its sessions."""

import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from pua_lib.core.events import Session
from pua_lib.core.policy import TextSettings
from pua_lib.hosts import Format, every_host
from pua_lib.hosts.passages import Passage
from pua_lib.hosts.shapes import UNDECODABLE
from pua_lib.hosts.sketch import sketches
from pua_lib.hosts.source import DAMAGED, Problem, Source, Unreadable
from pua_lib.hosts.transcript import Transcript, identity
from pua_lib.workflows.marks import Stored

__all__ = ["LogFile", "Problem", "read_log", "read_text", "transcripts"]

# A log shows what it is within this many lines or records, though often not in the first.
PROBED_LINES = 2000
# So much of them is decoded whole, and beyond that so much of each.
DECODED_BYTES, SKETCHED_BYTES = 2**20, 2**13
OPENS_JSON = re.compile(rb"[\s\0]*+(?:\[\s*+)?\{")

FORMATS = [each for host in every_host() for each in host.formats()]

SessionEvents = tuple[Session, list[Stored]]


class LogFile(NamedTuple):
    sessions: list[SessionEvents]
    problems: list[Problem]
    # By session; see `Transcript.grows_by`.
    stages: Mapping[str, list[str]] = {}


def read_log(path: Path, reading: TextSettings) -> LogFile:
    """The sessions in a file, and what could not be read. A bad file never raises."""
    source = Source(path, reading)
    try:
        with _as_unreadable():
            sessions, stages = _distinct(transcripts(source))
        if sessions:
            return LogFile(sessions, source.problems(), stages)
        reason = "a log with no conversation in it"
    except Unreadable as error:
        reason = str(error)
    return LogFile([], [Problem("skipped", reason, 1)])


def read_text(
    path: Path, reading: TextSettings, is_wanted: Callable[[str], bool]
) -> Iterator[list[Passage]]:
    """The text of each session in a file whose id is wanted. Raises `Unreadable`."""
    with _as_unreadable():
        for run in transcripts(Source(path, reading, keeps_text=True)):
            if is_wanted(run.session.session):
                yield run.passages()


def transcripts(source: Source) -> Iterator[Transcript]:
    with _as_unreadable():
        yield from _format_of(source.path).read(source)


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except Unreadable:
        raise
    except DAMAGED as error:
        if reason := getattr(error, "strerror", None):
            raise Unreadable(f"cannot be read: {reason}") from None
        raise Unreadable("the compressed data is damaged or cut short") from None
    except Exception as error:  # One odd file must not cost the user all the others.
        raise Unreadable(f"the reader failed with {type(error).__name__}") from error


def _distinct(runs: Iterable[Transcript]) -> tuple[list[SessionEvents], dict[str, list[str]]]:
    """A run that a file holds twice counts once. Different runs with one id are told apart."""
    found: dict[str, SessionEvents] = {}
    stages: dict[str, list[str]] = {}
    for run in runs:
        session, events = run.finish()
        name = session.session
        if name in found and _unplaced(found[name][1]) != _unplaced(events):
            name = f"{name}-{identity(*(event.uid for event in events))[:8]}"
        found.setdefault(name, (session._replace(session=name), events))
        stages.setdefault(name, run.stages)
    return list(found.values()), stages


def _unplaced(events: list[Stored]) -> list[Stored]:
    return [event._replace(line=None) for event in events]


def _format_of(path: Path) -> Format:
    # Opening a pipe would wait for a writer.
    if not stat.S_ISREG(path.stat().st_mode):
        raise Unreadable("not a regular file")
    for candidate in FORMATS:
        if candidate.recognises_file(path):
            return candidate
    for record in islice(_probe(path), PROBED_LINES):
        for candidate in FORMATS:
            if candidate.recognises(record):
                return candidate
    raise Unreadable("not a log in a known format")


def _probe(path: Path) -> Iterator[dict[str, Any]]:
    """The file's first records."""
    source = Source(path)
    pieces = islice(source.pieces(), PROBED_LINES)
    opening = next(pieces, None)
    if opening is None:
        raise Unreadable("empty")
    left, is_json = DECODED_BYTES, False
    for piece in filter(OPENS_JSON.match, chain([opening], pieces)):
        if len(piece) > left:
            with suppress(*UNDECODABLE):
                yield from sketches(piece, max(left, SKETCHED_BYTES))
                is_json = True
        yield from chain.from_iterable(source.groups(piece[:left], dict[str, Any]) if left else ())
        left = max(left - len(piece), 0)
    if not is_json and OPENS_JSON.match(opening) and (problems := source.problems()):
        too_deep = [each.detail for each in problems if "nested" in each.detail]
        raise Unreadable(too_deep[0] if too_deep else "JSON that is broken or cut short")
