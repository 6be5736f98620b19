"""What a session needs of a trial: its design, the coin, and one agent's part in it."""

import json
from typing import Annotated, Literal

from pua_lib.core import attempts, obstacles
from pua_lib.core.events import Call
from pua_lib.core.policy import Obstacles, Policy, Positive, Rule
from pua_lib.detect.digest import digest
from pua_lib.errors import PuaError
from pua_lib.policies import BASE, DEFAULT
from pua_lib.tuples import NamedTuple

# By nudge: the calls for which one coin holds at least, and in which its outcome is measured.
WINDOW = 10

Unit = Literal["session", "nudge"]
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
        return rules_of(self.as_begun(policy)) in self.rules

    def as_begun(self, policy: Policy) -> Policy:
        """A trial from 0.2 goes on with the kinds of obstacle that there were then."""
        earlier = policy._replace(obstacles=Obstacles())
        return earlier if rules_of(earlier) in self.rules else policy

    def tells(self, coin: str) -> bool:
        """The coin is a hash, so every process that tosses it gets the same side."""
        return int(self.key(coin), 16) % 2 == 1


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
    watched: obstacles.State | None = None
    obstacle: str | None = None

    @property
    def may_toss(self) -> bool:
        return not self.tosses or (self.design.by == "nudge" and self.calls >= WINDOW)

    @property
    def is_measuring(self) -> bool:
        return self.design.by == "nudge" and not self.may_toss

    def toss(self, state: obstacles.State) -> "Enrolment":
        tosses, is_by_nudge = self.tosses + 1, self.design.by == "nudge"
        told = self.design.tells(f"{self.agent} {tosses}" if is_by_nudge else self.session)
        tossed = Enrolment(self.design, self.session, self.agent, tosses, told)
        key = state.scored if state.raised == state.calls else state.last
        provable = (each for each in state.open if each.kind in attempts.PROVABLE)
        if is_by_nudge and any(each.key == key and each.attempts for each in provable):
            return tossed._replace(gave_way=False, watched=state, obstacle=key)
        return tossed

    def after(self, call: Call) -> "Enrolment":
        """Take in one call of the window."""
        moved = self._replace(calls=self.calls + 1, checks=self.checks + bool(call.check_kind))
        if not self.watched:
            return moved
        watched, cleared = attempts.after_call(self.watched, call)
        stands = moved.calls < WINDOW and any(each.key == self.obstacle for each in watched.open)
        gave_way = any(each.key == self.obstacle for each in cleared)
        return moved._replace(
            gave_way=gave_way, watched=watched if stands and not gave_way else None
        )


def rules_of(policy: Policy) -> str:
    """A hash of the settings that decide what an agent hears of pressure."""
    parts: list[object] = [policy.enforcement, policy.pressure, policy.frustration, policy.repeats]
    if policy.obstacles != Obstacles():
        parts.append(policy.obstacles)
    return digest(json.dumps(json.loads(json.dumps(parts), parse_int=float)))


def check_policy(design: Design, policy: Policy) -> None:
    if not design.tests(policy):
        raise PuaError(
            f"the trial tests the policy {design.policy_name}, and the settings of {policy.name}"
            " differ from those with which it began"
        )
