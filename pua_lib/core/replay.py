"""What a policy decides in one recorded session, call by call."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from pua_lib.core import attempts, machine, pressure
from pua_lib.core.events import (
    Arrival,
    Breach,
    Breakthrough,
    Call,
    Decision,
    Event,
    Failure,
    Intent,
    Nudge,
    ObstacleKind,
    Pattern,
    Prompt,
    Repeat,
    Stop,
    Verdict,
    column,
)
from pua_lib.core.policy import Policy


class Row(NamedTuple):
    """The state after a call, and what was decided since the call before."""

    count: int  # type: ignore[assignment]
    score: float
    level: int
    counted: bool
    pattern: Pattern | None
    nudge: bool
    obstacle: ObstacleKind | None
    breakthrough: bool
    repeated: bool
    guard: Verdict


# The only events that move the machines.
HEARD = (Call, Arrival, Prompt, Stop)
CALM = Row(0, 0, 0, False, None, False, None, False, False, "pass")


def decide_rows(live: Iterable[tuple[Event | Intent, bool]], policy: Policy) -> list[Row]:
    state, skips = _start(policy), _skips(policy)
    rows: list[Row] = []
    decisions: list[Decision] = []
    for event, ends_row in live:
        if not skips(state.pressed, event):
            state, decided = machine.step(state, event, policy)
            # No call may follow a stop.
            if decided and rows and isinstance(event, Stop):
                rows[-1] = _nudged(rows[-1], decided)
            else:
                decisions += decided
        if ends_row:
            pressed = state.pressed
            is_calm = not (decisions or pressed.score or pressed.level or pressed.counts.streak)
            rows.append(CALM if is_calm else _row(pressed, decisions, policy))
            decisions = []
    return rows


def _row(state: pressure.State, decisions: list[Decision], policy: Policy) -> Row:
    count = pressure.count(state, policy)
    if not decisions:
        return Row(count, state.score, state.level, *CALM[3:])
    kinds = set(map(type, decisions))
    verdicts = [decision.verdict for decision in decisions if isinstance(decision, Breach)]
    row = Row(
        count=count,
        score=state.score,
        level=state.level,
        counted=Failure in kinds,
        pattern=state.pattern if Failure in kinds else None,
        nudge=Nudge in kinds,
        obstacle=None,
        breakthrough=Breakthrough in kinds,
        repeated=Repeat in kinds,
        guard=verdicts[0] if verdicts else "pass",
    )
    return _nudged(row, decisions)


def _nudged(row: Row, decisions: Iterable[Decision]) -> Row:
    """A nudge at an obstacle shows with its level, even if that has fallen again."""
    for each in decisions:
        if isinstance(each, Nudge) and each.kind:
            row = row._replace(level=max(row.level, each.level), nudge=True, obstacle=each.kind)
    return row


def _start(policy: Policy) -> machine.State:
    """Other signals follow obstacles only for a live session's messages."""
    if policy.pressure.signal in ("attempts", "steps"):
        return machine.State()
    return machine.State(pressure.State(obstacles=attempts.UNFOLLOWED))


def _skips(policy: Policy) -> Callable[[pressure.State, Event | Intent], bool]:
    """A test for the events that move only what no decision reads. Most are such."""
    settings, watches_repeats = policy.pressure, policy.repeats.enabled
    failed, guarded = column("failed", settings.detector), column("guard", policy.guard.detector)
    is_streak = settings.signal == "streak"
    resetting = settings.tools if settings.reset_on_success else ()

    def skips(state: pressure.State, event: Event | Intent) -> bool:
        if type(event) is Intent:
            return not (
                (watches_repeats and event.call.shape) or getattr(event.call, guarded, None)
            )
        if is_streak and type(event) is Call:
            return not (getattr(event, failed) or (state.score and event.kind in resetting))
        return False

    return skips
