"""A short Markdown note of one week: what is new, worse and fixed, and what was spent."""

from datetime import date

from pua_lib.analysis.cost import requests
from pua_lib.analysis.gaps.compare import Periods
from pua_lib.analysis.gaps.ledger import Ledger
from pua_lib.analysis.gaps.ranking import gaps_in
from pua_lib.analysis.gaps.verdicts import verdicts
from pua_lib.analysis.gaps.wording import describe_cost, money
from pua_lib.messages import counted
from pua_lib.store.filters import moment
from pua_lib.store.logs import Logs

WEEK = 7 * 86_400
LISTED = 5


def digest(logs: Logs, ledger: Ledger, until: str | None = None) -> str:
    """The week ends today, or on the day `until`."""
    last = date.fromtimestamp(moment(until or "0d"))
    end = moment(last, end_of_day=True)
    start = end - WEEK
    # Half a day on, since the week may hold a change of the clocks.
    heading = f"# Coding agents, {date.fromtimestamp(start + 43_200)} to {last}"
    if not logs.calls.time.between(start, end, "left").any():
        return f"{heading}\n\nA quiet week: these logs hold no calls from it."
    sections = _news(logs, ledger, start, end)
    parts = [heading, _spent(logs, ledger, start, end)]
    for name, lines in sections.items():
        more = [f"and {len(lines) - LISTED:,} more"] * (len(lines) > LISTED)
        parts += [f"## {name}", "\n".join(f"- {it}" for it in lines[:LISTED] + more)] * bool(lines)
    return "\n\n".join(parts + ["Nothing is new, worse or fixed."] * (not any(sections.values())))


def _spent(logs: Logs, ledger: Ledger, start: float, end: float) -> str:
    calls, spent = logs.calls[logs.calls.time.between(start, end, "left")], requests(logs)
    sessions = logs.sessions.root[logs.sessions.session.isin(calls.session)].nunique()
    now, earlier = (
        spent.dollars[spent.time.between(t, t + WEEK, "left")] for t in (start, start - WEEK)
    )
    text = f"{counted(sessions, 'session')} made {counted(len(calls), 'call')}"
    if now.count():
        lost = sum(hit.dollars or 0 for hit in ledger.hits if start <= (hit.time or 0) < end)
        text += f" and spent {money(now.sum())} at list prices, {money(lost)} of it on gaps"
        text += f" (the week before: {money(earlier.sum())} in all)"
    unpriced = f" Replies with no known price: {now.isna().sum():,} of {len(now):,}."
    return f"{text}.{unpriced * now.hasnans}"


def _news(logs: Logs, ledger: Ledger, start: float, end: float) -> dict[str, list[str]]:
    """A gap is new in the week in which it first has advice, which takes more than one hit."""
    news: dict[str, list[str]] = {
        "New": [],
        "Worse": [],
        "Fixed": [],
        "Fixes that are not working": [],
    }
    known, ranked = (
        gaps_in(ledger._replace(hits=[hit for hit in ledger.hits if (hit.time or 0) < until]))
        for until in (start, end)
    )
    had_advice, periods = set(known.id[known.fix != ""]), Periods(logs, ledger.hits, start, end)
    earlier, fixes = verdicts(logs, ledger, start), verdicts(logs, ledger, end)
    for fix in fixes.to_dict("records"):
        line = f"{fix['title']} (`{fix['id']}`, adopted on {fix['adopted']}). {fix['sentence']}"
        if fix["verdict"] == "not working":
            news["Fixes that are not working"].append(line)
        elif fix["verdict"] == "worked" and fix["id"] not in set(
            earlier.id[earlier.verdict == "worked"]
        ):
            news["Fixed"].append(line)
    for gap in ranked.to_dict("records"):
        name = f"{gap['title']} (`{gap['id']}`)."
        change = periods.compare([hit for hit in ledger.hits if hit.id == gap["id"]])
        if gap["headline"] and gap["id"] not in had_advice:
            news["New"].append(f"{name} So far: {describe_cost(gap)}. {gap['fix']}")
        elif change.verdict in ("rose", "fell") and gap["id"] not in set(fixes.id):
            news["Worse" if change.verdict == "rose" else "Fixed"].append(
                f"{name} {change.sentence}"
            )
    return news
