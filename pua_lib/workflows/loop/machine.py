"""The PUA Loop: hold each stop and feed the task back, until the work is done or cannot be.

- A reply's signals count in this order: abort, pause, promise. They count in the last turn too.
- Where there is a verify command, its failure rejects the promise. Rejections escalate.
- Any other stop begins the next iteration, under more pressure, up to the cap.
- A loop belongs to one session. Other sessions' stops, and sub-agents', do not move it.
- A pause keeps the counts. A resume frees the loop, paused or not, for the next session to stop.
- The agent may not ask the person while the loop runs.
- A start, resume or cancel that means nothing to the loop as it stands leads to no decision.
- A running loop that its session has not touched for long is stale, and ends. A paused one waits.
"""

from bisect import bisect_right
from typing import Literal, NamedTuple, cast

from pua_lib.core.events import tell_apart
from pua_lib.core.policy import Policy
from pua_lib.core.table import follow
from pua_lib.workflows import trail
from pua_lib.workflows.marks import Mark

Status = Literal["idle", "running", "paused"]
Verification = Literal["passed", "failed", "not_run"]
Escalation = Literal["retry", "reassess", "rethink"]
Ending = Literal["complete", "abort", "max_reached", "cancelled", "stale"]
TRANSITIONS = {
    ("idle", "start"): "running",
    ("running", "continue"): "running",
    ("running", "pause"): "paused",
    ("running", "resume"): "running",
    ("running", "complete"): "idle",
    ("running", "abort"): "idle",
    ("running", "max_reached"): "idle",
    ("running", "stale"): "idle",
    ("running", "cancelled"): "idle",
    ("paused", "resume"): "running",
    ("paused", "cancelled"): "idle",
}
# By how many of the policy's rejection thresholds have been reached.
ESCALATIONS: tuple[Escalation, ...] = ("retry", "reassess", "rethink")


class LoopStart(NamedTuple):
    """The person started a loop. With no session, the next one to stop takes it."""

    time: float | None = None
    session: str | None = None
    # 0 takes the policy's cap.
    max_iterations: int = 0
    has_verify: bool = False


class LoopCall(NamedTuple):
    """A session, or one of its sub-agents, is about to use a tool."""

    time: float | None = None
    session: str | None = None
    asks_user: bool = False


class LoopStop(NamedTuple):
    """An agent ended its turn, with these signals in its reply."""

    time: float | None = None
    session: str | None = None
    subagent: bool = False
    aborts: bool = False
    pauses: bool = False
    promise_matches: bool = False
    # Filled in after a `Verify`. A command that runs out of time has failed.
    verification: Verification | None = None
    verify_exit: int | None = None


class LoopResume(NamedTuple):
    """The person took up a paused loop."""

    time: float | None = None


class LoopCancel(NamedTuple):
    """The person ended the loop."""

    time: float | None = None


LoopEvent = LoopStart | LoopCall | LoopStop | LoopResume | LoopCancel


class Started(NamedTuple):
    cap: int


class Verify(NamedTuple):
    """Run the verify command within this limit, then send the same stop with the result."""

    seconds: int


class Rejected(NamedTuple):
    """The verify command did not bear out the promise."""

    rejections: int
    escalation: Escalation
    verify_exit: int | None


class Continue(NamedTuple):
    """Hold the stop and feed the task back. No other decision holds a stop."""

    iteration: int
    cap: int
    level: int


class Paused(NamedTuple):
    iteration: int


class Resumed(NamedTuple):
    iteration: int


class Ended(NamedTuple):
    """The loop is over. `verified` only if the verify command passed."""

    ending: Ending
    iteration: int
    rejections: int
    verified: bool = False


class QuestionRefused(NamedTuple):
    """The agent may not ask the person while the loop runs."""

    iteration: int


LoopDecision = Started | Verify | Rejected | Continue | Paused | Resumed | Ended | QuestionRefused
Decisions = tuple[LoopDecision, ...]
tell_apart(LoopEvent | LoopDecision)


class State(NamedTuple):
    status: Status = "idle"
    iteration: int = 0
    max_iterations: int = 0
    rejections: int = 0
    has_verify: bool = False
    session: str | None = None
    touched: float | None = None


def step(state: State, event: LoopEvent, policy: Policy) -> tuple[State, Decisions]:
    match event:
        case LoopStop(subagent=True):
            return state, ()
        case LoopCancel():
            return _end(state, "cancelled")
        case LoopResume() if status := _next(state, "resume"):
            state = state._replace(status=status, session=None, touched=event.time)
            return state, (Resumed(state.iteration),)
        case _ if is_stale(state, event.time, policy):
            state, ended = _end(state, "stale")
            state, decisions = step(state, event, policy)
            return state, (*ended, *decisions)
        case LoopStart() if status := _next(state, "start"):
            state = State(
                status, 1, event.max_iterations, 0, event.has_verify, event.session, event.time
            )
            return state, (Started(cap(state, policy)),)
        case LoopCall() if runs_in(state, event.session):
            refusal = (QuestionRefused(state.iteration),) if event.asks_user else ()
            return state._replace(touched=event.time), refusal
        case LoopStop() if runs_in(state, event.session):
            return _stop(state._replace(session=event.session, touched=event.time), event, policy)
    return state, ()


def cap(state: State, policy: Policy) -> int:
    return state.max_iterations or policy.loop.max_iterations


def is_stale(state: State, now: float | None, policy: Policy) -> bool:
    if now is None or state.touched is None or not _next(state, "stale"):
        return False
    return now - state.touched > policy.loop.stale_seconds


def _next(state: State, trigger: str) -> Status | None:
    return cast(Status | None, follow(TRANSITIONS, state.status, trigger))


def runs_in(state: State, session: str | None) -> bool:
    return state.status == "running" and state.session in (None, session)


def _stop(state: State, stop: LoopStop, policy: Policy) -> tuple[State, Decisions]:
    if stop.aborts:
        return _end(state, "abort")
    if stop.pauses and (status := _next(state, "pause")):
        return state._replace(status=status, session=None), (Paused(state.iteration),)
    if not stop.promise_matches:
        return _continue(state, policy)
    if state.has_verify and stop.verification is None:
        return state, (Verify(policy.loop.verify_seconds),)
    if stop.verification != "failed":
        return _end(state, "complete", verified=stop.verification == "passed")
    rejections = state.rejections + 1
    escalation = ESCALATIONS[bisect_right(policy.loop.rejections, rejections)]
    state, decisions = _continue(state._replace(rejections=rejections), policy)
    return state, (Rejected(rejections, escalation, stop.verify_exit), *decisions)


def _continue(state: State, policy: Policy) -> tuple[State, Decisions]:
    if state.iteration < cap(state, policy) and (status := _next(state, "continue")):
        state = state._replace(status=status, iteration=state.iteration + 1)
        level = bisect_right(policy.loop.levels, state.iteration)
        return state, (Continue(state.iteration, cap(state, policy), level),)
    return _end(state, "max_reached")


def _end(state: State, ending: Ending, verified: bool = False) -> tuple[State, Decisions]:
    if status := _next(state, ending):
        return State(status), (Ended(ending, state.iteration, state.rejections, verified),)
    return state, ()


def trailers(*events: LoopStart | LoopDecision) -> list[str]:
    """What an audit needs to know of these."""
    return [trail.write(mark) for mark in map(_mark, events) if mark]


def _mark(event: LoopStart | LoopDecision) -> Mark | None:
    match event:
        case LoopStart(max_iterations=cap, has_verify=has_verify):
            return Mark(sign="loop_started", max_iterations=cap, has_verify=has_verify)
        case Continue(iteration, cap):
            return Mark(sign="loop_continued", iteration=iteration, max_iterations=cap)
        case Rejected():
            return Mark(sign="loop_rejected")
        case Paused(iteration):
            return Mark(sign="loop_paused", iteration=iteration)
        case Resumed(iteration):
            return Mark(sign="loop_resumed", iteration=iteration)
        case Ended("complete", iteration, _, verified):
            return Mark(sign="loop_completed", iteration=iteration, verified=verified)
        case Ended(_, iteration):
            return Mark(sign="loop_ended", iteration=iteration)
    return None
