"""The trials of this machine: the one that runs, and the records of each."""

import os
from pathlib import Path

from pua_lib import files
from pua_lib.errors import PuaError
from pua_lib.live import home, sessions
from pua_lib.live.turn import Turn
from pua_lib.trials.design import Design, Enrolment, design_in, lines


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


def enrol(turn: Turn, is_new: bool) -> None:
    try:
        turn.update(trial=_enrolment(turn.session, is_new))
    except PuaError as error:
        turn.problems.append(str(error))
    if is_new:
        turn.record_in_trial("joined")


def _enrolment(session: sessions.Session, is_new: bool) -> Enrolment | None:
    """A session that began before the trial may have been told already, so it stays out."""
    design = running()
    if not design or not is_new:
        return session.trial if session.trial and session.trial.design == design else None
    parent = session.parent and sessions.load(sessions.folder_of(session.host, session.parent))
    if parent and not (parent.trial and parent.trial.design == design):
        return None
    top = parent.trial.session if parent and parent.trial else None
    return Enrolment(
        design, top or design.key(session.parent or session.id), design.key(session.id)
    )


def keep(turn: Turn) -> None:
    if enrolment := turn.session.trial:
        for record in turn.trial_records:
            stamped = record._replace(time=files.timestamp(None))
            files.append(_file_of(enrolment.design), stamped.line())
