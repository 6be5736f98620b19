"""A short Markdown note of one week: what is new, worse and fixed, and what was spent."""

from collections.abc import Iterator
from datetime import date

from pua_lib.analysis.cost import requests
from pua_lib.analysis.gaps.compare import change
from pua_lib.analysis.gaps.ledger import Ledger
from pua_lib.analysis.gaps.ranking import gaps_in
from pua_lib.analysis.gaps.verdicts import verdicts
from pua_lib.analysis.gaps.wording import describe_cost, money
from pua_lib.messages import counted
from pua_lib.store.filters import moment
from pua_lib.store.logs import Logs

WEEK = 7 * 86_400
LISTED = 5
SECTIONS = ("New", "Worse", "Fixed", "Not working")


def digest(logs: Logs, ledger: Ledger, until: str | None = None) -> str:
    """The week ends today, or on the day `until`."""
    last = date.fromtimestamp(moment(until or "0d"))
    end = moment(last, end_of_day=True)
    start = end - WEEK
    # Half a day on, since the week may hold a change of the clocks.
    heading = f"# Coding agents, {date.fromtimestamp(start + 43_200)} to {last}"
    now, then = _until(ledger, end), _until(ledger, start)
    calls = now.steps[now.steps.time >= start]
    if calls.empty:
        return f"{heading}\n\nA quiet week: these logs hold no calls from it."
    work = f"{counted(calls.root.nunique(), 'session')} made {counted(len(calls), 'call')}."
    parts, news = [heading, work + _spent(logs, now, start)], [*_news(logs, then, now, start)]
    for section in SECTIONS:
        lines = [f"- {line}" for name, line in news if name == section]
        more = [f"- and {len(lines) - LISTED:,} more"] * (len(lines) > LISTED)
        parts += [f"## {section}", "\n".join(lines[:LISTED] + more)] if lines else []
    return "\n\n".join(parts if news else [*parts, "Nothing is new, worse or fixed."])


def _until(ledger: Ledger, end: float) -> Ledger:
    steps = ledger.steps[ledger.steps.time < end]
    return ledger._replace(steps=steps, hits=[hit for hit in ledger.hits if hit.row in steps.index])


def _spent(logs: Logs, ledger: Ledger, start: float) -> str:
    spent = requests(logs)
    weeks = (spent.time - start) // WEEK
    now, earlier = spent.dollars[weeks == 0], spent.dollars[weeks == -1]
    lost = sum(hit.dollars or 0 for hit in ledger.hits if (hit.time or 0) >= start)
    priced = (
        f" That cost {money(now.sum())} at list prices, {money(lost)} of it on gaps; "
        f"the week before cost {money(earlier.sum())}."
    )
    unpriced = f" Replies with no known price: {now.isna().sum():,} of {len(now):,}."
    return priced * bool(now.count()) + unpriced * now.hasnans


def _news(logs: Logs, then: Ledger, now: Ledger, start: float) -> Iterator[tuple[str, str]]:
    """A gap is new in the week in which it first has advice, which takes more than one hit."""
    known, fixes = set(gaps_in(then).query("fix != ''").id), verdicts(logs, now)
    told = set(verdicts(logs, then).query("verdict == 'worked'").id)
    for fix in fixes[fixes.verdict != "too early"].to_dict("records"):
        line = "{title} (`{id}`, adopted on {adopted}). {sentence}".format_map(fix)
        if fix["verdict"] != "worked" or fix["id"] not in told:
            yield "Fixed" if fix["verdict"] == "worked" else "Not working", line
    for gap in gaps_in(now).to_dict("records"):
        name = "{title} (`{id}`).".format_map(gap)
        found = change(now, [hit for hit in now.hits if hit.id == gap["id"]], start)
        if gap["headline"] and gap["id"] not in known:
            yield "New", f"{name} So far: {describe_cost(gap)}. {gap['fix']}"
        elif found.verdict in ("rose", "fell") and gap["id"] not in set(fixes.id):
            yield (
                "Worse" if found.verdict == "rose" else "Fixed",
                f"{name} {found.row()['sentence']}",
            )
