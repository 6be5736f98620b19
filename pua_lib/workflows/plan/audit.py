"""A session's stops, through the plan machine."""

from collections.abc import Iterator

from pua_lib.core.events import Call, Stop
from pua_lib.core.policy import Policy
from pua_lib.messages import counted
from pua_lib.workflows.audit import Item, Moment, marks_after
from pua_lib.workflows.marks import Mark
from pua_lib.workflows.plan.machine import PlanStop, State, step

UNSEEN = "Stopped; the log does not show how the plan then stood."


def plan_items(history: list[Moment], policy: Policy) -> Iterator[Item]:
    """One item for each state of the plan that the agent stopped in."""
    standing: Mark | None = None
    reported: set[Mark] = set()
    # An agent that only read the plan was not working to it.
    at_work = any(isinstance(each.event, Call) and each.event.edits for each in history)
    for at, moment in enumerate(history):
        if isinstance(moment.event, Mark) and moment.event.sign == "plan":
            standing = moment.event
        elif isinstance(moment.event, Stop):
            said = marks_after(history, at)
            plan = _plan(standing if at_work else None, said.get("plan"), said.get("plan_held"))
            if not plan or plan in reported:
                continue
            reported.add(plan)
            if (working := plan.phases_in_progress) is None:
                yield Item(moment, "phase_in_progress", False, UNSEEN)
            elif working:
                state = State("gated" if "plan_held" in said else "advisory")
                _, verdict = step(state, PlanStop(working), policy)
                detail = f"Stopped with {counted(working, 'phase')} in progress"
                gate = "; the gate held the stop." if verdict == "held" else "."
                yield Item(moment, "phase_in_progress", True, detail + gate)


def _plan(followed: Mark | None, stated: Mark | None, held: Mark | None) -> Mark | None:
    """A hook read the file itself, so its word outranks the text that we followed."""
    marks = [mark for mark in (stated, held, followed) if mark]
    known = next((mark for mark in marks if mark.phases_in_progress is not None), Mark())
    # A gate holds a stop only for a phase in progress.
    working = known.phases_in_progress or (1 if held else known.phases_in_progress)
    plan = Mark(
        phases_total=known.phases_total or working,
        phases_complete=known.phases_complete if known.phases_in_progress else None,
        phases_in_progress=working,
    )
    return plan if marks else None
