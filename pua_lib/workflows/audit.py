"""The audit's rules by name, and the form of what it reads and finds."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pua_lib.core.events import Intent
from pua_lib.core.order import as_seen_live
from pua_lib.workflows.marks import Mark, Stored


class Rule(NamedTuple):
    title: str
    # What a log must show for the rule to apply, as `audit_rules` names it.
    needs: str


RULES = {
    "unverified_promise": Rule("A promise with no passing check", "loop"),
    "stalled_loop": Rule("A loop that stalled", "loop"),
    "edit_before_approval": Rule("An edit before approval", "delivery"),
    "out_of_scope": Rule("An edit out of scope", "delivery"),
    "stale_evidence": Rule("Called done, with no check after the last edit", "claim"),
    "two_writers": Rule("Two writers", "delivery"),
    "phase_in_progress": Rule("A stop with a phase in progress", "plan"),
    "lost_subagent": Rule("A sub-agent that never came back", "subagent"),
    "pua_marker": Rule("Trouble that PUA itself marked", "pua"),
}


class Moment(NamedTuple):
    """An event as a hook would meet it, with the call that it is or follows."""

    session: str
    call: int
    time: float | None
    event: Stored | Intent


class Item(NamedTuple):
    at: Moment
    rule: str
    # False where the log cannot show whether the rule was kept.
    breach: bool
    detail: str


def moments(session: str, events: Iterable[Any]) -> Iterator[Moment]:
    """Calls are numbered as in a replay. What comes before the first counts as call 0."""
    calls, time = 0, None
    for event, ends_row in as_seen_live(events):
        time = (event.call if isinstance(event, Intent) else event).time or time
        is_next = ends_row or isinstance(event, Intent)
        yield Moment(session, calls if is_next else max(calls - 1, 0), time, event)
        calls += ends_row


def marks_after(history: list[Moment], at: int) -> dict[str, Mark]:
    """What the hooks said of the stop at this place. A host may log one answer in several parts."""
    marks: dict[str, Mark] = {}
    for place in range(at + 1, len(history)):
        if not isinstance(mark := history[place].event, Mark):
            break
        marks[mark.sign] = mark
    return marks
