"""What happens to a PUA Loop, and what its machine answers."""

from typing import Literal, NamedTuple

from pua_lib.core.events import Hash, SessionId, tell_apart
from pua_lib.workflows.marks import Mark

Status = Literal["idle", "running", "paused"]
Verification = Literal["passed", "failed", "not_run"]
Escalation = Literal["retry", "reassess", "rethink"]
Ending = Literal["complete", "abort", "max_reached", "cancelled", "stale"]


class LoopStart(NamedTuple):
    """The person started a loop. With no session, the next one to stop takes it."""

    uid: Hash | None = None
    time: float | None = None
    session: SessionId | None = None
    # 0 takes the policy's cap.
    max_iterations: int = 0
    has_verify: bool = False


class LoopCall(NamedTuple):
    """A session, or one of its sub-agents, is about to use a tool."""

    uid: Hash | None = None
    time: float | None = None
    session: SessionId | None = None
    asks_user: bool | None = None


class LoopStop(NamedTuple):
    """An agent ended its turn, with these signals in its reply."""

    uid: Hash | None = None
    time: float | None = None
    session: SessionId | None = None
    subagent: bool | None = None
    aborts: bool | None = None
    pauses: bool | None = None
    promise_matches: bool | None = None
    # Filled in after a `Verify`. A command that runs out of time has failed.
    verification: Verification | None = None
    verify_exit: int | None = None


class LoopResume(NamedTuple):
    """The person took up a paused loop."""

    uid: Hash | None = None
    time: float | None = None


class LoopCancel(NamedTuple):
    """The person ended the loop."""

    uid: Hash | None = None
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


class NotPossible(NamedTuple):
    """A start, resume or cancel means nothing to a loop with this status."""

    status: Status


LoopDecision = (
    Started
    | Verify
    | Rejected
    | Continue
    | Paused
    | Resumed
    | Ended
    | QuestionRefused
    | NotPossible
)
tell_apart(LoopEvent | LoopDecision)


def mark_of(event: object) -> Mark | None:
    """What an audit needs to know of an event or a decision, if anything."""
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
