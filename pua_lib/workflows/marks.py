"""The traces that workflows leave in a log, and the full list of what a store holds."""

from typing import Literal, NamedTuple

from pua_lib.core.events import Event, Hash, Private, tell_apart
from pua_lib.workflows.delivery.events import Delegation, Delivery, Rule

Sign = Literal[
    # What the loop's hook or command said.
    "loop_started",
    "loop_continued",
    "loop_rejected",
    "loop_paused",
    "loop_resumed",
    "loop_completed",
    "loop_ended",
    # The agent's signals, just before their `Stop`.
    "promise",
    "abort",
    "pause",
    # The plan as it now stands; the same, when its gate has held a stop.
    "plan",
    "plan_held",
    # A sub-agent was not answered by its own call; later it came back, or was stopped.
    "agent_out",
    "agent_back",
    # A live hook found a `rule` of delivery broken.
    "violation",
    # PUA's own markers.
    "pua_active",
    "pua_pressure",
    "pua_spinning",
    "pua_denied",
    "pua_escalated",
]


class Mark(NamedTuple):
    """One trace. A sign fills only its own fields, and only if the log shows them."""

    uid: Hash | None = None
    time: float | None = None
    sign: Sign = "pua_active"
    iteration: int | None = None
    max_iterations: int | None = None
    has_verify: bool | None = None
    verified: bool | None = None
    phases_total: int | None = None
    phases_complete: int | None = None
    phases_in_progress: int | None = None
    # The call that started the sub-agent.
    call: Hash | None = None
    rule: Rule | None = None
    log_file: Private | None = None
    line: int | None = None


Trace = Mark | Delivery | Delegation
Stored = Event | Trace
tell_apart(Trace)
