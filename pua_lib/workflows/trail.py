"""The trailer: one line that a live hook adds to its message, so that the log can be audited.

    [pua-trail mark {"sign":"loop_continued","iteration":2}]

Put each on a line of its own, in a message that the host logs. Give `write` these:

- loop: the `mark_of` the `LoopStart` and of every decision of the machine;
- plan: the `mark_of` the `PlanStop` of any stop that gets a message, then of the decision;
- delivery: each `Delivery` and `Delegation` that the machine accepted, the `Scope` of a proposal
  just after it, and each `Violation`.

Logs outlive versions, so `read` passes over whatever it does not know.
"""

import json
from typing import Any

from pua_lib.codec import decode
from pua_lib.workflows.delivery.events import Delegation, Delivery, Scope, Violation
from pua_lib.workflows.marks import Mark, Trace

OPENING = "[pua-trail "
MAX_LINE = 100_000
MAX_NUMBER = 10**9
KINDS: dict[str, Any] = {
    "mark": Mark,
    "delivery": Delivery,
    "delegation": Delegation,
    "scope": Scope,
}
# The log itself gives an event its identity and time.
UNWRITTEN = ("uid", "time")


def write(event: object) -> str:
    """The trailer for an event or a decision; empty for one that an audit does not need."""
    trace = Mark(sign="violation", rule=event.rule) if isinstance(event, Violation) else event
    if not isinstance(trace, Mark | Delivery | Delegation | Scope):
        return ""
    facts = {k: v for k, v in trace._asdict().items() if v is not None and k not in UNWRITTEN}
    # A scope's paths are the agent's, and must not pass for a tag of the host.
    body = json.dumps(facts, separators=(",", ":")).replace("<", "\\u003c")
    return f"{OPENING}{type(trace).__name__.lower()} {body}]"


def read(text: str) -> list[Trace | Scope]:
    """What the trailers in a text tell, in order."""
    if OPENING not in text:
        return []
    lines = (line.strip() for line in text.split("\n"))
    found = (_parse(line) for line in lines if line.startswith(OPENING) and len(line) < MAX_LINE)
    return [trace for trace in found if trace is not None]


def inert(text: str) -> str:
    """Someone else's text, made safe for a hook to quote: no line of it reads as a trailer."""
    return text.replace(OPENING, f"({OPENING[1:]}")


def _parse(line: str) -> Trace | Scope | None:
    name, _, body = line.removeprefix(OPENING).partition(" ")
    try:
        # A host may close a tag of its own on the same line.
        facts = json.JSONDecoder().raw_decode(body)[0]
    except (ValueError, RecursionError):
        return None
    if not isinstance(facts, dict):
        return None
    facts = {key: value for key, value in facts.items() if key not in UNWRITTEN}
    try:
        trace: Trace | Scope = decode(facts, KINDS[name])
    except (LookupError, ValueError):
        return None
    if isinstance(trace, Scope):
        return trace._replace(paths=trace.paths or None)
    return trace if facts.keys() & trace._fields and all(map(_is_storable, trace)) else None


def _is_storable(value: object) -> bool:
    return 0 <= value < MAX_NUMBER if isinstance(value, int) else str(value).isprintable()
