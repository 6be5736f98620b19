"""The form of what the audit reads and finds."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pua_lib.core.events import Intent
from pua_lib.core.order import as_seen_live
from pua_lib.workflows.marks import Mark, Stored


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
