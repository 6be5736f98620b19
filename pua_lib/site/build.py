"""Builds a report aside, and swaps it in only when it is whole."""

import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pua_lib.errors import PuaError
from pua_lib.files import locked, write
from pua_lib.site import access
from pua_lib.site.plugin import render
from pua_lib.site.report import Report
from pua_lib.store.gather import REPORT_MARKER as MARKER

# The manual first builds the bundled logs here, and then the reader's own.
_USUAL_NAME = "pua-report"
_ASIDE = ".pua-build-"
_MARKER_TEXT = "`pua report` made the files listed below, and replaces them at the next build.\n"


def check_target(folder: Path, *, text: bool = False) -> None:
    """Refuse to replace anything but an earlier report, or to put text where others may look."""
    if (folder / MARKER).is_file():
        is_first_try = folder.name == _USUAL_NAME and access.is_demo(folder)
        if text and not access.holds_text(folder) and not is_first_try:
            raise PuaError(
                f"{folder} holds a text-free report, which may be published, and this one would "
                "quote your logs; add --no-text, choose another folder with -o, or delete that one"
            )
        return
    ours = _ASIDE, ".pua.lock", f".{MARKER}."
    if folder.exists() and (
        not folder.is_dir() or any(not path.name.startswith(ours) for path in folder.iterdir())
    ):
        raise PuaError(f"{folder} exists and is not a report; choose a new or empty folder")


def build(report: Report, folder: Path) -> None:
    text, folder = report.logs.text, folder.resolve()
    check_target(folder, text=text)
    is_new = not folder.exists()
    try:
        # Builds take turns, so whatever lies aside now was left by one that was killed.
        with locked(folder), access.creating(private=text):
            for leftover in folder.glob(f"{_ASIDE}*"):
                shutil.rmtree(leftover)
            # Inside the folder, whose parent may be read-only or on another disk.
            with TemporaryDirectory(prefix=_ASIDE, dir=folder) as aside:
                new, old = Path(aside, "new"), Path(aside, "old")
                access.ignore(Path(aside))
                render(report, new)
                check_target(folder, text=text)
                _swap(folder, new, old, text=text)
    except OSError as error:
        raise PuaError(f"cannot build the report {folder}: {error}") from None
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # only if the build left it empty


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _swap(folder: Path, new: Path, old: Path, *, text: bool) -> None:
    """Move our files only, so that what a user has added (`.git`, `CNAME`, a store) stays."""
    marker = folder / MARKER
    listed = marker.read_text("utf-8").splitlines() if marker.exists() else []
    fresh = _files(new)
    stale = _files(folder) & {*listed, *fresh} - {access.IGNORE_FILE}
    moves = [(folder / name, old / name) for name in sorted(stale)]
    moves += [(new / name, folder / name) for name in sorted(fresh)]
    done = []
    # While files are on the move, the marker lists both sites, for the build after a kill.
    _list(marker, stale | fresh)
    if text:
        _set_access(folder, new, private=True)
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise
    _list(marker, fresh)
    if not text and access.is_ignored(folder):
        _set_access(folder, new, private=False)


def _set_access(folder: Path, new: Path, *, private: bool) -> None:
    """Folders outlast a report, so they get the modes that the new site's were made with."""
    access.ignore(folder, private)
    for made in filter(Path.is_dir, [new, *new.rglob("*")]):
        with suppress(FileNotFoundError):
            shutil.copymode(made, folder / made.relative_to(new))


def _list(marker: Path, names: set[str]) -> None:
    write(marker, _MARKER_TEXT + "\n".join(sorted({*names, access.IGNORE_FILE})))
