"""Who may read a report. One with text is its owner's alone, and stays out of Git."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pua_lib.files import read, write

IGNORE_FILE = ".gitignore"
_IGNORE_ALL = "\n# This report quotes logs. `pua report --no-text` removes these lines.\n*\n"


@contextmanager
def creating(*, private: bool) -> Iterator[None]:
    """Private files are so from their first byte, whichever library writes them."""
    usual = os.umask(0o077)
    try:
        if not private:
            os.umask(usual)
        yield
    finally:
        os.umask(usual)


def is_ignored(folder: Path) -> bool:
    return _IGNORE_ALL in (read(folder / IGNORE_FILE) or "")


def ignore(folder: Path, wanted: bool = True) -> None:
    """Hide the folder from Git, or show it again. Lines that the user wrote stay."""
    path = folder / IGNORE_FILE
    if content := (read(path) or "").replace(_IGNORE_ALL, "") + _IGNORE_ALL * wanted:
        write(path, content)
    else:
        path.unlink(missing_ok=True)


def holds_text(folder: Path) -> bool:
    """Whether a report is known to quote logs. Those of earlier releases only say so."""
    return is_ignored(folder) or _says(folder, "<b>Your logs.</b> Pages hold paths")


def is_demo(folder: Path) -> bool:
    return _says(folder, "<b>Bundled public logs</b>")


def _says(folder: Path, words: str) -> bool:
    return f'<p class="pua-source">{words}' in (read(folder / "index.html") or "")
