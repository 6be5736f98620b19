"""Adds up the hits of each gap, and puts the gaps in the order in which to fix them."""

import shlex
import time
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import pandas as pd

from pua_lib.analysis.gaps.chance import is_gone
from pua_lib.analysis.gaps.kind import Advice, Gap, Hit, code
from pua_lib.analysis.gaps.ledger import (
    CURRENT_DAYS,
    DAY,
    STATUSES,
    Ledger,
    by_gap,
    costliest,
    read_ledger,
)
from pua_lib.analysis.gaps.wording import is_withheld
from pua_lib.analysis.shared import once
from pua_lib.fixes.record import dismissed
from pua_lib.policies import PolicyLike
from pua_lib.store.logs import Logs

EXAMPLES = 3
SUBJECTS = 8
COLUMNS = {
    "gap": "str",
    "subject": "str",
    "status": "str",
    "calls_lost": "int64",
    "hits": "int64",
    "sessions": "int64",
    "minutes": "float64",
    "tokens": "Int64",
    "last_seen": "str",
    "examples": "object",
    "fix": "str",
    "dollars": "float64",
    "unpriced_tokens": "int64",
    "headline": "bool",
    "title": "str",
    "change": "str",
    "instruction": "str",
    "repositories": "object",
    "weekly_hits": "object",
    "id": "str",
    "people": "object",
}


def gaps(logs: Logs, policy: PolicyLike = "default") -> pd.DataFrame:
    """A row per gap, with its cost and, if the logs bear one out, its fix.

    Gaps with advice have `headline` set and come first, by cost. The others are only costs, and
    follow by `status` (`current`, `open`, `gone`) and then by cost.

    Args:
        logs: From `load` or `ingest`.
        policy: A preset's name, the path of a policy file, or a loaded policy. The logs must have
            been read by its settings; it does not change the gaps.
    """
    ledger = read_ledger(logs, policy)
    return once(logs, "gaps", lambda: gaps_in(ledger))


def gaps_in(ledger: Ledger) -> pd.DataFrame:
    return pd.DataFrame(list(rank(ledger).values()), columns=list(COLUMNS)).astype(COLUMNS)


def rank(ledger: Ledger) -> dict[tuple[str, str], dict[str, Any]]:
    """The rows of `gaps` in order, by gap and cause."""
    hidden = dismissed()
    shown = by_gap(hit for hit in ledger.hits if hit.true_id not in hidden)
    # One at a time, since each keeps a mask of all calls.
    found = ((key, Gap(hits, ledger.steps)) for key, hits in shown.items())
    # A session with a wrong clock must not make all others look old.
    end = ledger.steps.time[ledger.steps.time < time.time() + DAY].max()
    rows = {key: _row(gap, ledger, end) for key, gap in found if gap.kind.is_listed(gap)}

    def place(key: tuple[str, str]) -> tuple[float, ...]:
        row, hits = rows[key], shown[key]
        stage = -1 if row["headline"] else list(STATUSES).index(row["status"])
        weight = round(sum(hit.weight for hit in hits), 6)
        return stage, -weight, -row["calls_lost"], -row["sessions"], min(hit.row for hit in hits)

    return {key: rows[key] for key in sorted(rows, key=place)}


def _status(gap: Gap, last: float | None, end: float) -> str:
    if pd.isna(end) or (last and last >= end - CURRENT_DAYS * DAY):
        return "current"
    return "gone" if is_gone(gap.chances("day")) else "open"


def _row(gap: Gap, ledger: Ledger, end: float) -> dict[str, Any]:
    hits, kind = gap.hits, gap.kind
    last = max((hit.time for hit in hits if hit.time), default=None)
    status, subjects = _status(gap, last, end), costliest(hits, "subject")
    change, line = (kind.recurs(gap) and kind.advise(gap)) or Advice()
    people = costliest(hits, "person")
    if change and (whose := code((name for name in people if not is_withheld(name)), SUBJECTS)):
        change += f" This is for the machine of {whose}."
    shown = code(name for name in subjects if not is_withheld(name)) or "a private name"
    title = kind.heading(gap).replace("{host}", gap.agent)
    title = title.replace("{names}", shown)
    weekly_hits = Counter(hit.week for hit in hits)
    return {
        "id": hits[0].id,
        "gap": hits[0].gap,
        "subject": ", ".join(subjects[:SUBJECTS]),
        "status": status,
        "calls_lost": sum(int(hit.calls_lost) for hit in hits),
        "hits": len(hits),
        "sessions": len({hit.session for hit in hits}),
        "minutes": _total((hit.minutes for hit in hits), 1),
        "tokens": _total((hit.tokens for hit in hits), 0),
        "dollars": _total((hit.dollars for hit in hits), 6),
        "unpriced_tokens": _total((hit.tokens for hit in hits if hit.dollars is None), 0) or 0,
        "headline": status != "gone" and bool(change or line),
        "last_seen": f"{datetime.fromtimestamp(last):%Y-%m-%d}" if last else None,
        "repositories": costliest(hits, "repository"),
        "people": people,
        "weekly_hits": {week: weekly_hits[week] for week in ledger.weeks},
        "examples": _examples(hits),
        "title": title.replace("a private", "A private", title.startswith("a private")),
        "change": change or None,
        "instruction": line or None,
        "fix": " ".join(filter(None, [change, line and f'For {gap.host.notes}: "{line}"'])),
    }


def _total(values: Iterable[float | None], digits: int) -> float | None:
    known = [value for value in values if value is not None]
    return round(sum(known), digits) if known else None


def _examples(hits: list[Hit]) -> list[dict[str, Any]]:
    """The costliest hit of a few sessions. Those that show what worked come first."""
    best: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: not hit.remedy.worked):
        best.setdefault(hit.session, hit)
    is_of_a_call = hits[0].gap not in ("long_context", "rework")
    return [
        {
            "session": hit.session,
            "index": hit.call,
            "command": hit.command if is_of_a_call else None,
            "error": hit.error if is_of_a_call else None,
            "worked": hit.remedy.worked,
            "evidence": hit.record.evidence(hit),
            "show": f"pua show --session {shlex.quote(hit.session)} --at {hit.call}",
        }
        for hit in list(best.values())[:EXAMPLES]
    ]
