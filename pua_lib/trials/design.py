"""A trial while it runs: its design, the coin, and the records that one agent leaves.

A trial's file is JSON Lines: the design, then records. They hold counts and salted hashes only.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pua_lib import files
from pua_lib.codec import decode
from pua_lib.core import attempts, pressure
from pua_lib.core.events import Call
from pua_lib.core.policy import Count, Policy, Positive, Rule
from pua_lib.core.policy_files import BASE, DEFAULT
from pua_lib.detect.digest import digest
from pua_lib.errors import PuaError

VERSION = 1
# By nudge: the calls for which one coin holds at least, and in which its outcome is measured.
WINDOW = 10

Unit = Literal["session", "nudge"]
Happening = Literal["joined", "due", "window", "changed", "pushed", "outcome"]
Key = Annotated[str, Rule("16 letters and digits", lambda key: len(key) == 16 and key.isalnum())]


class Design(NamedTuple):
    """What is fixed at the start."""

    # Random. It also salts every hash.
    trial: Key
    by: Unit
    size: Positive
    policy: str
    # The policy's `rules_of`, and those of its settings for single models.
    rules: tuple[str, ...]
    started: str

    @property
    def default_policy(self) -> str:
        """What `default` means while it runs. Only a trial from 0.2 names its policy so."""
        return BASE if self.policy == "default" else DEFAULT

    @property
    def policy_name(self) -> str:
        return BASE if self.policy == "default" else self.policy

    def key(self, name: str) -> str:
        """What stands for a session or a task in the records."""
        return digest(f"{self.trial} {digest(name)}")

    def keys_of_stored(self, session: str) -> tuple[str, str]:
        """A store holds an id as it is, or as its hash if it is not plain."""
        return self.key(session), digest(f"{self.trial} {session}")

    def tests(self, policy: Policy) -> bool:
        return rules_of(policy) in self.rules

    def tells(self, coin: str) -> bool:
        """The coin is a hash, so every process that tosses it gets the same side."""
        return int(self.key(coin), 16) % 2 == 1

    def line(self) -> dict[str, object]:
        return {"pua_trial": VERSION, **self._asdict()}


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


class Enrolment(NamedTuple):
    """One agent's part in a trial. Until a nudge is due, it is told nothing in either arm."""

    design: Design
    session: str
    agent: str
    tosses: int = 0
    told: bool = False
    same_policy: bool = True
    # Since the last toss, by nudge:
    calls: int = 0
    checks: int = 0
    # None if no obstacle stood that could give way.
    gave_way: bool | None = None
    # The obstacles as they were at the toss, followed for as long as its own stands.
    watched: attempts.State | None = None
    obstacle: str | None = None

    def record(self, event: Happening) -> Record:
        return Record(self.design.trial, event, self.session, self.agent, self.tosses or None)

    def window(self, event: Happening) -> Record:
        """A record of what has followed the toss so far."""
        plain = self.record(event)
        followed = plain._replace(calls=self.calls, checks=self.checks, gave_way=self.gave_way)
        return followed if self.design.by == "nudge" else plain

    @property
    def may_toss(self) -> bool:
        return not self.tosses or (self.design.by == "nudge" and self.calls >= WINDOW)

    @property
    def is_measuring(self) -> bool:
        return self.design.by == "nudge" and not self.may_toss

    def due(
        self, policy: Policy, pressed: pressure.State, call: int
    ) -> tuple["Enrolment", list[Record]]:
        """A nudge is due. Both arms record that alike, before either is told anything."""
        is_same = self.design.tests(policy)
        if not self.may_toss:
            changed = [self.record("changed")] if self.same_policy and not is_same else []
            return self._replace(same_policy=is_same), changed
        tossed = self.toss(pressed.obstacles)._replace(same_policy=is_same)
        due = tossed.window("due")._replace(call=call, level=pressed.level)
        return tossed, [due._replace(told=tossed.told, same_policy=is_same)]

    def toss(self, obstacles: attempts.State) -> "Enrolment":
        tosses, is_by_nudge = self.tosses + 1, self.design.by == "nudge"
        told = self.design.tells(f"{self.agent} {tosses}" if is_by_nudge else self.session)
        tossed = Enrolment(self.design, self.session, self.agent, tosses, told)
        stands = any(each.key == obstacles.last and each.kind != "loop" for each in obstacles.open)
        if is_by_nudge and stands:
            return tossed._replace(gave_way=False, watched=obstacles, obstacle=obstacles.last)
        return tossed

    def after(self, call: Call) -> "Enrolment":
        """Take in one call of the window."""
        moved = self._replace(calls=self.calls + 1, checks=self.checks + bool(call.check_kind))
        if not self.watched:
            return moved
        watched, cleared = attempts.after_call(self.watched, call)
        stands = moved.calls < WINDOW and any(each.key == self.obstacle for each in watched.open)
        gave_way = any(each.key == self.obstacle for each in cleared)
        return moved._replace(gave_way=gave_way, watched=watched if stands else None)


def rules_of(policy: Policy) -> str:
    """A hash of the settings that decide what an agent hears of pressure."""
    parts = policy.enforcement, policy.pressure, policy.frustration, policy.repeats
    return digest(json.dumps(json.loads(json.dumps(parts), parse_int=float)))


def check_policy(design: Design, policy: Policy) -> None:
    if not design.tests(policy):
        raise PuaError(
            f"the trial tests the policy {design.policy_name}, and the settings of {policy.name}"
            " differ from those with which it began"
        )


def lines(rows: Iterable[Design | Record]) -> str:
    return "".join(json.dumps(row.line(), separators=(",", ":")) + "\n" for row in rows)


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
