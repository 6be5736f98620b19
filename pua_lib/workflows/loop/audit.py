"""A session's stops, through the loop machine."""

from collections.abc import Iterator, Mapping

from pua_lib.core.events import Stop
from pua_lib.core.policy import Policy
from pua_lib.workflows.audit import Item, Moment, marks_after
from pua_lib.workflows.delivery.claims import EvidenceBounds
from pua_lib.workflows.loop import machine as loop
from pua_lib.workflows.marks import Mark

SIGNALS = ("abort", "pause", "promise")
HELD = frozenset({"loop_continued", "loop_rejected"})
# By the standing of the agent's own checks.
UNPROVEN = {
    "untouched": "no check had passed",
    "unchecked": "no check had run",
    "stale": "code changed after the last check",
    "failed": "a check was still failing",
}


def loop_items(history: list[Moment], policy: Policy) -> Iterator[Item]:
    """The machine gets no times: the log itself shows whether a hook still held the stops."""
    state, bounds = loop.State(), EvidenceBounds()
    signals: set[str] = set()
    escalation = "retry"
    for at, moment in enumerate(history):
        bounds = bounds.after(moment.event)
        match moment.event:
            case Mark(sign="loop_started") as mark:
                state = _start(mark, policy)
            case Mark(sign="loop_ended"):
                state, _ = loop.step(state, loop.LoopCancel(), policy)
            case Mark(sign="loop_resumed"):
                state, _ = loop.step(state, loop.LoopResume(), policy)
            case Mark(sign=sign) if sign in SIGNALS:
                signals.add(sign)
            case Stop():
                marks = marks_after(history, at)
                state = _catch_up(state, signals, marks, policy)
                escalation = escalation if state.rejections else "retry"
                verdict_unseen = state.has_verify and "loop_completed" not in marks
                state, decisions = loop.step(state, _stop(state, signals, marks), policy)
                signals = set()
                for decision in decisions:
                    if isinstance(decision, loop.Rejected) and decision.escalation != escalation:
                        escalation = decision.escalation
                        detail = f"The verify command rejected {decision.rejections} promises."
                        yield Item(moment, "stalled_loop", True, detail)
                    elif isinstance(decision, loop.Continue) and HELD.isdisjoint(marks):
                        state, _ = loop.step(state, loop.LoopCancel(), policy)
                        detail = "The loop gave no signal, and the log does not show it going on."
                        yield Item(moment, "stalled_loop", False, detail)
                    else:
                        yield from _ending(moment, decision, bounds, verdict_unseen)


def _start(mark: Mark, policy: Policy) -> loop.State:
    start = loop.LoopStart(
        max_iterations=mark.max_iterations or 0, has_verify=bool(mark.has_verify)
    )
    return loop.step(loop.State(), start, policy)[0]


def _catch_up(
    state: loop.State, signals: set[str], marks: Mapping[str, Mark], policy: Policy
) -> loop.State:
    """A held stop or a promise shows a loop whose start, or resumption, the log lacks."""
    if HELD.isdisjoint(marks) and "promise" not in signals and "loop_completed" not in marks:
        return state
    held = marks.get("loop_continued", Mark())
    state = _start(held, policy) if state.status == "idle" else state
    return loop.step(state, loop.LoopResume(), policy)[0]._replace(
        iteration=held.iteration - 1 if held.iteration else state.iteration,
        max_iterations=held.max_iterations or state.max_iterations,
    )


def _stop(state: loop.State, signals: set[str], marks: Mapping[str, Mark]) -> loop.LoopStop:
    """The hook's word outranks our reading of the reply: it knows the promise for certain."""
    completed, rejected = marks.get("loop_completed"), "loop_rejected" in marks
    promised = "promise" in signals
    verification: loop.Verification = "passed" if completed and completed.verified else "not_run"
    if "loop_continued" in marks and not rejected:
        rejected, promised = promised and state.has_verify, False
    return loop.LoopStop(
        aborts="abort" in signals,
        pauses="pause" in signals or "loop_paused" in marks,
        promise_matches=promised or rejected or completed is not None,
        verification="failed" if rejected else verification,
    )


def _ending(
    moment: Moment, decision: loop.LoopDecision, bounds: EvidenceBounds, verdict_unseen: bool
) -> Iterator[Item]:
    match decision:
        case loop.Ended("max_reached", iteration):
            detail = f"The loop had not finished at the cap of {iteration} iterations."
            yield Item(moment, "stalled_loop", True, detail)
        case loop.Ended("complete", verified=False) if bounds.strict.standing != "fresh":
            why = UNPROVEN.get(bounds.strict.standing)
            if why and bounds.lenient.standing in UNPROVEN and not verdict_unseen:
                yield Item(moment, "unverified_promise", True, f"Gave the promise, but {why}.")
            else:
                detail = "Gave the promise; the log does not show whether a check passed."
                yield Item(moment, "unverified_promise", False, detail)
