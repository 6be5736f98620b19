"""Where logs lie."""

import logging
import os
import re
from pathlib import Path

from pua_lib.hosts import every_host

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
    endings = "|".join(ending for host in every_host() for ending in host.side_files)
    is_side_file = re.compile(f"/(?:{endings})$").search
    return sorted(file for file in files if not is_side_file(f"/{file.as_posix()}"))


def _warn(error: OSError) -> None:
    log.warning("Cannot look into %s: %s.", error.filename, error.strerror)


def usual_folders() -> list[Path]:
    """The folders and files in which the hosts keep this user's logs, where they exist."""
    places = (place for host in every_host() for place in host.log_folders())
    return list(dict.fromkeys(filter(os.path.exists, places)))
