"""What happens around a set of plan records, and what the plan machine answers."""

from typing import Literal, NamedTuple

from pua_lib.core.events import Compaction, Hash, Name, tell_apart
from pua_lib.workflows.marks import Mark

Mode = Literal["advisory", "autonomous", "gated"]
Handoff = Literal["complete", "not_required", "pending"]
Result = Literal["passed", "failed", "not_run"]
HostFact = Literal["installed", "discovered", "trusted", "enabled", "loaded", "read"]
Release = Literal["not_gated", "none_in_progress", "already_held", "cap_reached", "no_progress"]


class ModeSet(NamedTuple):
    """The person asked for a mode."""

    uid: Hash | None = None
    time: float | None = None
    mode: Mode = "advisory"


class SessionOpened(NamedTuple):
    """A session began or was resumed in a project that has a plan."""

    uid: Hash | None = None
    time: float | None = None


class PlanEdit(NamedTuple):
    """The agent changed a file: one of the three records, or another."""

    uid: Hash | None = None
    time: float | None = None
    record: bool | None = None


class PlanStop(NamedTuple):
    """An agent ended its turn, with the plan as it then stood."""

    uid: Hash | None = None
    time: float | None = None
    phases_total: int | None = None
    phases_complete: int | None = None
    phases_in_progress: int | None = None
    handoff: Handoff | None = None
    # Changes whenever progress is recorded.
    progress: Hash | None = None
    # The host's `stop_hook_active`: a hook has held a stop of this turn.
    already_held: bool | None = None
    subagent: bool | None = None


class Evidence(NamedTuple):
    """One fact about a host and a version of the plugin was checked."""

    uid: Hash | None = None
    time: float | None = None
    fact: HostFact = "installed"
    result: Result = "not_run"
    version: Name | None = None


PlanEvent = ModeSet | SessionOpened | Compaction | PlanEdit | PlanStop | Evidence


class Recover(NamedTuple):
    """Tell the agent the goal, phase and next step; if `autonomous`, to go on without asking."""

    autonomous: bool


class SaveProgress(NamedTuple):
    """Remind the agent that its work has got ahead of the records."""


class Hold(NamedTuple):
    """The gate holds the stop. No other decision does."""

    holds: int
    cap: int
    phases_in_progress: int
    handoff_pending: bool


class Unfinished(NamedTuple):
    """The agent stops with phases open, and this is why the gate lets it."""

    release: Release
    phases_in_progress: int
    handoff_pending: bool


class Finished(NamedTuple):
    """The agent stops with every phase complete."""

    handoff_pending: bool


PlanDecision = Recover | SaveProgress | Hold | Unfinished | Finished
tell_apart(PlanEvent | PlanDecision)


def mark_of(event: object) -> Mark | None:
    """What an audit needs to know of an event or a decision, if anything."""
    match event:
        case PlanStop(_, _, total, complete, working):
            return Mark(
                sign="plan",
                phases_total=total,
                phases_complete=complete,
                phases_in_progress=working,
            )
        case Hold(phases_in_progress=working):
            return Mark(sign="plan_held", phases_in_progress=working)
    return None
