"""Where logs lie."""

import logging
import os
from pathlib import Path

from pua_lib.hosts import every_host

log = logging.getLogger(__name__)


def log_files(folder: Path) -> list[Path]:
    """Every regular file below a folder, sorted. Links are followed, but no folder twice."""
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
    return sorted(files)


def _warn(error: OSError) -> None:
    log.warning("Cannot look into %s: %s.", error.filename, error.strerror)


def usual_folders() -> list[Path]:
    """The folders and files in which the hosts keep this user's logs, where they exist."""
    places = (place for host in every_host() for place in host.log_folders())
    return list(dict.fromkeys(filter(os.path.exists, places)))
