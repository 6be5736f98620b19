"""Adds up the hits of each gap, and puts the gaps in the order in which to fix them."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import pandas as pd

from pua_lib.analysis.gaps.fixes import advise
from pua_lib.analysis.gaps.ledger import STATUSES, Hit, Ledger, by_gap, costliest, read_ledger
from pua_lib.fixes.record import dismissed
from pua_lib.policies import PolicyLike
from pua_lib.store.logs import Logs

# Any log has a little of these, so they are gaps only from this many hits, or tokens.
FEWEST_HITS = {"polling": 3, "failed_edit": 3, "masked_check": 2}
FEWEST_TOKENS = {"large_output": 100_000, "long_context": 100_000}
# A headline costs this many calls or dollars, and this share of all calls or dollars.
HEADLINE_CALLS, HEADLINE_DOLLARS, HEADLINE_SHARE = 3, 0.5, 0.0003
# A rare gap must cost this many times as much. Among many sessions, one or two are rare.
RARE_FACTOR, MANY_SESSIONS = 10, 20
# A gap that is still there stays quiet for this many of its usual waits one time in twenty.
QUIET_WAITS = 3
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
}


def gaps(logs: Logs, policy: PolicyLike = "default") -> pd.DataFrame:
    """A row per gap, with its cost and its fix, in the order in which to fix them.

    Gaps that are worth acting on have `headline` set and come first, by cost. The others follow
    by `status` (`current`, `open`, `gone`), and then by cost.

    Args:
        logs: From `load` or `ingest`.
        policy: A preset's name, the path of a policy file, or a loaded policy. It decides only
            when an agent was at L2 and could have searched.
    """
    return gaps_in(read_ledger(logs, policy))


def gaps_in(ledger: Ledger) -> pd.DataFrame:
    return pd.DataFrame(list(rank(ledger).values()), columns=list(COLUMNS)).astype(COLUMNS)


def rank(ledger: Ledger) -> dict[tuple[str, str], dict[str, Any]]:
    """The rows of `gaps` in order, by gap and cause."""
    hidden = dismissed()
    shown = by_gap(hit for hit in ledger.hits if hit.id not in hidden)
    groups = {key: hits for key, hits in shown.items() if _is_enough(hits)}
    rows = {key: _row(hits, ledger) for key, hits in groups.items()}

    def place(key: tuple[str, str]) -> tuple[float, ...]:
        row, hits = rows[key], groups[key]
        stage = -1 if row["headline"] else list(STATUSES).index(row["status"])
        weight = round(sum(hit.weight for hit in hits), 6)
        return stage, -weight, -row["calls_lost"], -row["sessions"], min(hit.row for hit in hits)

    return {key: rows[key] for key in sorted(rows, key=place)}


def _is_enough(hits: list[Hit]) -> bool:
    gap = hits[0].gap
    if gap in FEWEST_TOKENS:
        # A log without token counts can still show a habit.
        is_habit = gap == "large_output" and len(hits) >= 3
        return is_habit or sum(hit.tokens or 0 for hit in hits) >= FEWEST_TOKENS[gap]
    return len(hits) >= FEWEST_HITS.get(gap, 1)


def _is_worth_a_change(hits: list[Hit], ledger: Ledger) -> bool:
    calls, dollars = sum(hit.calls_lost for hit in hits), sum(hit.weight for hit in hits)
    size = max(
        calls / max(HEADLINE_CALLS, HEADLINE_SHARE * ledger.calls),
        dollars / max(HEADLINE_DOLLARS, HEADLINE_SHARE * ledger.dollars),
    )
    sessions = len({hit.session for hit in hits})
    is_rare = sessions < 3 if ledger.sessions >= MANY_SESSIONS else max(calls, len(hits)) < 3
    return size >= (RARE_FACTOR if is_rare else 1)


def _status(hits: list[Hit]) -> str:
    status = min({hit.status for hit in hits}, key=list(STATUSES).index)
    if status != "gone":
        return status
    days = {hit.time // 86_400 for hit in hits if hit.time}
    usual_wait = (max(days) - min(days)) / (len(days) - 1) if len(days) > 1 else 0
    quiet = min(hit.days_worked_on or 0 for hit in hits)
    return "gone" if quiet > QUIET_WAITS * usual_wait else "open"


def _row(hits: list[Hit], ledger: Ledger) -> dict[str, Any]:
    status = _status(hits)
    last = max((hit.time for hit in hits if hit.time), default=None)
    weekly_hits = Counter(hit.week for hit in hits)
    return {
        "id": hits[0].id,
        "gap": hits[0].gap,
        "subject": ", ".join(costliest(hits, "subject")[:SUBJECTS]),
        "status": status,
        "calls_lost": sum(int(hit.calls_lost) for hit in hits),
        "hits": len(hits),
        "sessions": len({hit.session for hit in hits}),
        "minutes": _total((hit.minutes for hit in hits), 1),
        "tokens": _total((hit.tokens for hit in hits), 0),
        "dollars": _total((hit.dollars for hit in hits), 6),
        "unpriced_tokens": _total((hit.tokens for hit in hits if hit.dollars is None), 0) or 0,
        "headline": status != "gone" and _is_worth_a_change(hits, ledger),
        "last_seen": f"{datetime.fromtimestamp(last):%Y-%m-%d}" if last else None,
        "repositories": costliest(hits, "repository"),
        "weekly_hits": {week: weekly_hits[week] for week in ledger.weeks},
        "examples": _examples(hits),
        **advise(hits),
    }


def _total(values: Iterable[float | None], digits: int) -> float | None:
    known = [value for value in values if value is not None]
    return round(sum(known), digits) if known else None


def _examples(hits: list[Hit]) -> list[dict[str, Any]]:
    """One from each of the costliest sessions: first those that show the fix, or its repository."""
    places = {session: at for at, session in enumerate(costliest(hits, "session"))}
    best: dict[str, Hit] = {}
    main = costliest(hits, "repository")[:1]

    def order(hit: Hit) -> tuple[int, ...]:
        return not hit.launch, not hit.worked, hit.repository not in main, places[hit.session]

    for hit in sorted(hits, key=order):
        best.setdefault(hit.session, hit)
    is_of_a_call = hits[0].gap != "long_context"
    return [
        {
            "session": hit.session,
            "index": hit.call,
            "command": hit.command if is_of_a_call else None,
            "error": hit.error if is_of_a_call else None,
            "worked": hit.worked,
            "evidence": (is_of_a_call and hit.error) or "",
            "show": f"pua show --session {hit.session} --at {hit.call}",
        }
        for hit in list(best.values())[:EXAMPLES]
    ]
