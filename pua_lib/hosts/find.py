"""Where logs lie, and which of them bear on one session. Telling that is quicker than reading."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pua_lib.hosts import every_host
from pua_lib.hosts.read import transcripts
from pua_lib.hosts.source import DAMAGED, Source, Unreadable
from pua_lib.hosts.transcript import Transcript

log = logging.getLogger(__name__)


def log_files(folder: Path) -> list[Path]:
    """The regular files below a folder, sorted, less the hosts' side files.

    Links are followed, but no folder twice.
    """
    files: list[Path] = []
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=_warn, followlinks=True):
        real = Path(parent).resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        # Unlike Path.is_file, this does not raise in a folder that may only be listed.
        files += filter(os.path.isfile, (Path(parent, name) for name in names))
    endings = "|".join(ending for host in every_host() for ending in host.dialect.side_files)
    is_side_file = re.compile(f"/(?:{endings})$").search
    return sorted(file for file in files if not is_side_file(f"/{file.as_posix()}"))


def _warn(error: OSError) -> None:
    log.warning("Cannot look into %s: %s.", error.filename, error.strerror)


def usual_folders() -> list[Path]:
    """The folders and files in which the hosts keep this user's logs, where they exist."""
    places = (place for host in every_host() for place in host.log_folders())
    return list(dict.fromkeys(filter(os.path.exists, places)))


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
    with suppress(Unreadable, *DAMAGED):
        pieces = Source(path).pieces() if path.is_file() else ()
        return any(needle in piece for piece in pieces for needle in needles)
    return False
