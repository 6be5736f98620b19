"""Pressure and the guard as one machine, which replays and live sessions both step.

A replay has the events in the log's order. Live, parallel calls end in any order, so a `Track`
keeps the latest, and steps them again when the host reveals that its log will list them otherwise.
"""

from collections.abc import Iterable, Sequence

from pua_lib.core import guard, pressure
from pua_lib.core.events import Call, Decision, Event, Intent, Prompt, Stop
from pua_lib.core.policy import Policy
from pua_lib.tuples import NamedTuple

KEPT = 24

# What a live session takes in.
Input = Call | Intent | Prompt | Stop


class State(NamedTuple):
    pressed: pressure.State = pressure.State()
    guarded: guard.State = guard.State()


def step(state: State, event: Event | Intent, policy: Policy) -> tuple[State, tuple[Decision, ...]]:
    guarded, breaches = guard.step(state.guarded, event, policy)
    pressed, decisions = pressure.step(state.pressed, event, policy)
    if pressed is state.pressed and guarded is state.guarded:
        return state, breaches + decisions
    return State(pressed, guarded), breaches + decisions


class Track(NamedTuple):
    now: State = State()
    # While calls may still change places, `recent` leads from `before` to `now`.
    before: State | None = None
    recent: tuple[Input, ...] = ()
    # How many of the last of them have had their decisions held back.
    held: int = 0


def advance(
    track: Track,
    events: Sequence[Input],
    policy: Policy,
    order: Sequence[str] = (),
    hold: bool = False,
) -> tuple[Track, list[Decision]]:
    """Take in `events`, and give the decisions that are new.

    `order` lists the uids of calls, old or new, as the log has them. `hold` keeps the decisions
    for a later step, since a call that is still running may overturn them.
    """
    before, recent = track.before or track.now, _sorted([*track.recent, *events], order)
    if not track.held and recent == [*track.recent, *events]:
        now, decisions = _fold(track.now, events, policy)
    else:
        now, decisions = _fold(before, recent, policy)
        for given in _fold(before, track.recent[: -track.held or None], policy)[1]:
            if given in decisions:
                decisions.remove(given)
    if not any(isinstance(event, Call) for event in recent):
        return Track(now), decisions
    before, _ = _fold(before, recent[:-KEPT], policy)
    held = track.held + len(events) if hold and track.held + len(events) < KEPT else 0
    return Track(now, before, tuple(recent[-KEPT:]), held), [] if held else decisions


def _sorted(events: list[Input], order: Sequence[str]) -> list[Input]:
    # Some models number their calls from 0 in every reply, so a uid means its latest call.
    places = {event.uid: at for at, event in enumerate(events) if isinstance(event, Call)}
    listed = [places[uid] for uid in dict.fromkeys(order) if uid in places]
    moves = dict(zip(sorted(listed), listed, strict=True))
    return [events[moves.get(at, at)] for at in range(len(events))]


def _fold(state: State, events: Iterable[Input], policy: Policy) -> tuple[State, list[Decision]]:
    decisions: list[Decision] = []
    for event in events:
        state, decided = step(state, event, policy)
        decisions += decided
    return state, decisions
