"""Picks out the logs that bear on one session, which is far quicker than reading them all."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pua_lib.hosts.read import transcripts
from pua_lib.hosts.source import DAMAGED, Source, Unreadable
from pua_lib.hosts.transcript import Transcript

# A shorter start of an id turns up anywhere.
SHORTEST_START = 8


def bearing_on(session: str, files: Sequence[Path]) -> list[Path]:
    """The logs of a session, of its sub-agents, and of those with which it shares history.

    Calls are numbered after copies are taken out, so those count too. A copy begins at the
    beginning, so it holds the id of the first call. There are none if no log names the session.
    """
    name = re.split("[/~]", session)[0]
    if len(name) < SHORTEST_START:
        return list(files)
    named = {path for path in files if name in str(path) or _mentions(path, {name})}
    links = {
        link
        for path in named
        for run in _runs(path)
        if run.session.session.startswith(name) or (run.session.parent or "").startswith(name)
        for link in (*list(run.steps)[:1], run.session.forked_from or name)
    }
    return [path for path in files if links and (path in named or _mentions(path, links))]


def latest_in(folder: Path, files: Sequence[Path]) -> str | None:
    """The id of the main session that was last at work in a folder, or below it."""
    ended, latest = -1.0, None
    for modified, path in sorted(((_modified(path), path) for path in files), reverse=True):
        if modified < ended:
            break
        for run in _runs(path):
            project, time = run.session.project, run.ended or modified
            is_here = project and Path(project).is_relative_to(folder)
            if is_here and not run.session.parent and time > ended:
                ended, latest = time, run.session.session
    return latest


def _modified(path: Path) -> float:
    """An SQLite database in use grows only in its write-ahead log."""
    files = filter(Path.exists, (path, Path(f"{path}-wal")))
    return max((file.stat().st_mtime for file in files), default=0)


def _runs(path: Path) -> Iterator[Transcript]:
    with suppress(Unreadable):
        yield from transcripts(Source(path))


def _mentions(path: Path, words: set[str]) -> bool:
    needles = [word.encode(errors="replace") for word in words]
    with suppress(Unreadable, OSError, *DAMAGED):
        pieces = Source(path).pieces() if path.is_file() else ()
        return any(needle in piece for piece in pieces for needle in needles)
    return False
