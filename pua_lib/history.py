"""The lasting local record: each session's policy, decisions and label. It holds no log text."""

from pua_lib import home
from pua_lib.tuples import NamedTuple

FILE = "history.jsonl"
# What leans on an agent: a rise in level, a push for frustration, and `trigger` and `again`.
NUDGES = ("nudge", "frustrated", "trigger", "again")


class Record(NamedTuple):
    # The latest `pua label`: whether the session did its job. None if it has no label.
    resolved: bool | None = None
    # Whether the agent was shown any nudge.
    nudged: bool = False
    policy: str | None = None


def add(session: str, event: str, **facts: object) -> None:
    home.append(FILE, session=session, event=event, **facts)


def records() -> dict[str, Record]:
    """Every session that a hook has served, by the id that the log readers give it."""
    found: dict[str, Record] = {}
    for row in home.rows(FILE):
        if isinstance(session := row.get("session"), str):
            known = found.get(session, Record())
            found[session] = Record(
                resolved=row.get("resolved", known.resolved),
                nudged=known.nudged or (row.get("event") in NUDGES and row.get("shown") is True),
                policy=row.get("policy", known.policy),
            )
    return found
