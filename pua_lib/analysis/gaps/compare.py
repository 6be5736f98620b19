"""Whether each gap became rarer after a date, within the same repositories and hosts."""

import datetime
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from pua_lib.analysis.gaps.ledger import Hit, by_gap, read_ledger
from pua_lib.analysis.gaps.ranking import rank
from pua_lib.analysis.rates import rate
from pua_lib.policies import PolicyLike
from pua_lib.store.filters import moment
from pua_lib.store.logs import Logs

# With fewer sessions on a side, or fewer independent hits, there is too little to tell.
FEWEST_SESSIONS, FEWEST_EVENTS = 3, 4
FINE = 10**9
PLACE = ["repository", "host"]
COLUMNS = {
    "gap": "str",
    "subject": "str",
    "title": "str",
    "verdict": "str",
    **dict.fromkeys(("rate_before", "rate_after", "ratio", "low", "high"), "float64"),
    **dict.fromkeys(("hits_before", "hits_after", "calls_before", "calls_after"), "int64"),
}


def compare_gaps(
    logs: Logs, date: str | datetime.date, policy: PolicyLike = "default"
) -> pd.DataFrame:
    """A row per gap, in the order of `gaps`, with its hits per 1,000 calls before and after a date.

    `ratio` is after over before, `low` and `high` its 95% interval, and `verdict` one of `fell`,
    `rose`, `no clear change` and `too little data`. This is no trial: whatever else changed at
    that time is in the figures too.

    Args:
        logs: From `load` or `ingest`.
        date: When the fix was made: a date, a time or an age such as `"14d"`.
        policy: As for `gaps`.
    """
    cut, ledger = moment(date), read_ledger(logs, policy)
    places = logs.sessions.set_index("session")[PLACE].fillna("")
    calls = logs.calls[["session", "time"]].dropna().join(places, on="session")
    work = calls.groupby([*PLACE, calls.time >= cut]).session.agg(["size", "nunique"])
    sizes = dict(zip(work.index, work.to_numpy(), strict=True))
    hits = by_gap(hit for hit in ledger.hits if hit.time)
    rows = [gap | _compare(hits.get(key, []), sizes, cut) for key, gap in rank(ledger).items()]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _compare(hits: list[Hit], work: dict[Any, Any], cut: float) -> dict[str, Any]:
    """Mantel-Haenszel rates, so that a shift of work between repositories changes nothing.

    `work` has the calls and the sessions for each repository, host and side of the date.
    """
    met = sorted({(hit.repository, hit.host) for hit in hits})
    places = [place for place in met if (*place, False) in work and (*place, True) in work]
    hits = [hit for hit in hits if (hit.repository, hit.host) in places]
    cells = [(*place, is_after) for place in places for is_after in (False, True)]
    found = Counter((hit.repository, hit.host, (hit.time or 0) >= cut) for hit in hits)
    # A row for each place, with a column for before and one for after.
    counts = np.reshape([found[cell] for cell in cells], (-1, 2))
    calls, sessions = (np.reshape([work[cell][at] for cell in cells], (-1, 2)) for at in (0, 1))
    names = ("hits_before", "hits_after", "calls_before", "calls_after")
    row = dict(zip(names, (*counts.sum(axis=0), *calls.sum(axis=0)), strict=True))
    if not places:
        return row | {"verdict": "too little data"}

    weights = calls.prod(axis=1) / calls.sum(axis=1)
    before, after = 1000 * np.average(counts / calls, axis=0, weights=weights)
    row |= {"rate_before": before, "rate_after": after}
    # Hits come in bursts, so those of one session count as fewer independent events.
    bursts = np.array(list(Counter(hit.session for hit in hits).values()))
    events = bursts.sum() ** 2 / (bursts**2).sum()
    if sessions.sum(axis=0).min() < FEWEST_SESSIONS or events < FEWEST_EVENTS:
        return row | {"verdict": "too little data"}
    # The share of the hits that would come after the date if nothing had changed.
    expected = np.average(calls[:, 1] / calls.sum(axis=1), weights=counts.sum(axis=1))
    share = after * expected / (after * expected + before * (1 - expected))
    wilson = rate(round(share * FINE), FINE, design_effect=FINE / events)
    with np.errstate(divide="ignore"):
        shares = np.array([share, wilson.low, wilson.high])
        ratio, low, high = shares / (1 - shares) * (1 - expected) / expected
    verdict = "fell" if high < 1 else "rose" if low > 1 else "no clear change"
    return row | {"ratio": ratio, "low": low, "high": high, "verdict": verdict}
