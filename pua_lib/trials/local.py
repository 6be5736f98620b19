"""The trials of this machine: the one that runs, and the records of each."""

import os
from collections.abc import Iterable
from pathlib import Path

from pua_lib import files, home
from pua_lib.errors import PuaError
from pua_lib.trials.design import Design
from pua_lib.trials.records import Record, design_in, lines


def running() -> Design | None:
    try:
        return design_in(home.path(home.TRIAL)) if home.path(home.TRIAL).exists() else None
    except PuaError as error:
        raise PuaError(f"{error}; run `pua trial stop`, which keeps the records") from None


def latest_file() -> Path | None:
    """The records of the trial that runs, or else of the one that ran last."""
    if design := running():
        return _file_of(design)
    return max(home.path("trials").glob("*.jsonl"), key=os.path.getmtime, default=None)


def _file_of(design: Design) -> Path:
    """Records cannot be read without their design, so a file that was deleted begins anew."""
    if not (file := home.path("trials", f"{design.trial}.jsonl")).exists():
        files.write(file, lines([design]))
    return file


def start(design: Design) -> None:
    home.prepare()
    _file_of(design).touch()
    files.write(home.path(home.TRIAL), lines([design]))


def stop() -> None:
    if not home.path(home.TRIAL).exists():
        raise PuaError("no trial is running")
    home.path(home.TRIAL).unlink()


def keep(design: Design, records: Iterable[Record]) -> None:
    for record in records:
        files.append(_file_of(design), record._replace(time=files.timestamp(None)).line())
