"""A trial's file, in JSON Lines: the design, then records of counts and salted hashes only."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pua_lib import files
from pua_lib.codec import decode
from pua_lib.core import pressure
from pua_lib.core.policy import Count, Policy, Positive
from pua_lib.errors import PuaError
from pua_lib.trials.design import Design, Enrolment, Key

VERSION = 1

Happening = Literal["joined", "due", "window", "changed", "pushed", "outcome"]


class Record(NamedTuple):
    trial: Key
    event: Happening
    # The top session.
    session: Key
    agent: Key | None = None
    # Which of the agent's coins, from 1.
    toss: Positive | None = None
    time: str | None = None
    task: Key | None = None
    told: bool | None = None
    call: Count | None = None
    level: Count | None = None
    same_policy: bool | None = None
    calls: Count | None = None
    checks: Count | None = None
    gave_way: bool | None = None
    resolved: bool | None = None
    tokens: Count | None = None

    def line(self) -> dict[str, object]:
        return {name: value for name, value in self._asdict().items() if value is not None}


def record(trial: Enrolment, event: Happening) -> Record:
    return Record(trial.design.trial, event, trial.session, trial.agent, trial.tosses or None)


def window(trial: Enrolment, event: Happening = "window") -> Record:
    """A record that says, in a trial by nudge, what has followed the toss so far."""
    plain = record(trial, event)
    followed = plain._replace(calls=trial.calls, checks=trial.checks, gave_way=trial.gave_way)
    return followed if trial.design.by == "nudge" else plain


def due(
    trial: Enrolment, policy: Policy, pressed: pressure.State, call: int
) -> tuple[Enrolment, list[Record]]:
    """A nudge is due. Both arms record that alike, before either is told anything."""
    is_same = trial.design.tests(policy)
    if not trial.may_toss:
        changed = [record(trial, "changed")] if trial.same_policy and not is_same else []
        return trial._replace(same_policy=is_same), changed
    trial = trial.toss(pressed.obstacles)._replace(same_policy=is_same)
    moment = window(trial, "due")._replace(call=call, level=pressed.level)
    return trial, [moment._replace(told=trial.told, same_policy=is_same)]


def lines(rows: Iterable[Design | Record]) -> str:
    plain = (
        row.line() if isinstance(row, Record) else {"pua_trial": VERSION, **row._asdict()}
        for row in rows
    )
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in plain)


def read(path: Path) -> Iterator[Design | Record | None]:
    """The lines of a trial's file. The first is a design; None is a line that is damaged."""
    try:
        text = files.read(path.expanduser())
    except OSError as error:
        raise PuaError(f"cannot read the trial file {path}: {error.strerror}") from None
    if text is None or not text.strip():
        raise PuaError(f"the trial file {path} is {'missing' if text is None else 'empty'}")
    # Files that were joined end to end may each bring a byte order mark.
    rows = filter(str.strip, text.replace("\ufeff", "").splitlines())
    for number, line in enumerate(rows):
        try:
            row = json.loads(line)
            is_design = not number or "pua_trial" in row
            if is_design and row["pua_trial"] != VERSION:
                raise PuaError(f"{path} is not in trial format {VERSION}: edited, or newer")
            yield decode(row, Design if is_design else Record)
        except (ValueError, LookupError, TypeError, RecursionError):
            if not number:
                raise PuaError(f"{path} does not begin with a line from `pua trial`") from None
            yield None


def design_in(path: Path) -> Design:
    design = next(read(path))
    assert isinstance(design, Design)
    return design
