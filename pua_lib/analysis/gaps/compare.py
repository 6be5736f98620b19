"""Whether a gap became rarer after a date, within the same repositories and hosts."""

import datetime
from collections.abc import Sequence
from math import erfc, log, nan, sqrt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pua_lib.analysis.gaps.ledger import Hit, by_gap, read_ledger
from pua_lib.analysis.gaps.ranking import rank
from pua_lib.analysis.rates import rate
from pua_lib.messages import counted
from pua_lib.policies import PolicyLike
from pua_lib.store.filters import moment
from pua_lib.store.logs import Logs

# With fewer sessions on a side, or fewer independent hits, there is too little to tell.
FEWEST_SESSIONS, FEWEST_EVENTS = 3, 4
# How often chance may pass for a change in any of a history's gaps.
RISK = 0.05
FINE = 10**9
TOO_LITTLE = "too little data"
COLUMNS = {
    **dict.fromkeys(("id", "gap", "subject", "title", "verdict", "sentence"), "str"),
    **dict.fromkeys(("rate_before", "rate_after", "ratio", "low", "high"), "float64"),
    **dict.fromkeys(("hits_before", "hits_after", "calls_before", "calls_after"), "int64"),
}


class Measure(NamedTuple):
    """The hits in a unit of work, a call or a session. Each pair is before and after."""

    hits: Sequence[int] = 0, 0
    units: Sequence[int] = 0, 0
    # How many of the rows, which are sessions, have a hit.
    met: Sequence[int] = 0, 0
    rates: Sequence[float] = nan, nan
    ratio: float = nan
    low: float = nan
    high: float = nan
    # The chance of so large a change, had nothing changed.
    chance: float = 1
    # The hits that there would have been at the old rate, less those that there were.
    spared: float = 0


class Change(NamedTuple):
    verdict: str
    per_call: Measure
    per_session: Measure

    @property
    def sentence(self) -> str:
        met, sessions = self.per_session.met, self.per_session.units
        if not sessions[1]:
            return "No work can be compared before and since."
        rates = "{:.1f} then {:.1f} times in 1,000 calls".format(*self.per_call.rates)
        before = f"{met[0]:,} of {counted(sessions[0], 'session')}"
        return f"Met in {before} before and {met[1]:,} of {sessions[1]:,} since; {rates}."

    def row(self) -> dict[str, Any]:
        call = self.per_call
        pairs = {"hits": call.hits, "calls": call.units, "rate": call.rates}
        return {
            **{f"{name}_before": pair[0] for name, pair in pairs.items()},
            **{f"{name}_after": pair[1] for name, pair in pairs.items()},
            **({} if self.verdict == TOO_LITTLE else {"ratio": call.ratio, "low": call.low}),
            **({} if self.verdict == TOO_LITTLE else {"high": call.high}),
            "verdict": self.verdict,
            "sentence": self.sentence,
        }


def compare_gaps(
    logs: Logs, date: str | datetime.date, policy: PolicyLike = "default"
) -> pd.DataFrame:
    """A row per gap, in the order of `gaps`, with its hits per 1,000 calls before and after a date.

    `ratio` is after over before, `low` and `high` its 95% interval, and `verdict` one of `fell`,
    `rose`, `no clear change` and `too little data`. A gap fell or rose only if it did so both per
    call and per session, beyond what chance does to any of so many gaps. This is no trial:
    whatever else changed at that time is in the figures too.

    Args:
        logs: From `load` or `ingest`.
        date: When the fix was made: a date, a time or an age such as `"14d"`.
        policy: As for `gaps`.
    """
    ledger = read_ledger(logs, policy)
    periods, hits = Periods(logs, ledger.hits, moment(date)), by_gap(ledger.hits)
    rows = [gap | periods.compare(hits[key]).row() for key, gap in rank(ledger).items()]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


class Periods:
    """The work before and after a moment. Sub-agents count with the session that started them."""

    def __init__(self, logs: Logs, hits: Sequence[Hit], cut: float, end: float = np.inf) -> None:
        sessions = logs.sessions.set_index("session")
        places = sessions.filter(["repository", "host", "person"]).fillna("")
        sessions = sessions.assign(place=places.groupby(list(places)).ngroup())
        calls = logs.calls.loc[logs.calls.time < end, ["session", "time"]]
        calls = calls.join(sessions[["place", "root"]], on="session")
        parts = calls.assign(after=calls.time >= cut).groupby(["place", "root", "after"])
        self.work, self.part_of = parts.size().reset_index(name="units"), parts.ngroup()
        # Whichever gap the user picked, it was one of these.
        self.rivals = sum(len({h.session for h in each}) > 1 for each in by_gap(hits).values())

    def compare(self, hits: Sequence[Hit]) -> Change:
        found = self.part_of.reindex([hit.row for hit in hits]).value_counts()
        work = self.work.assign(
            hits=found.reindex(self.work.index.astype(float), fill_value=0).array
        )
        return judge(work, self.rivals)


def judge(work: pd.DataFrame, rivals: int) -> Change:
    """`work` has the `units` (calls) and `hits` of each `place`, `root` session and side (`after`).

    Longer sessions lower the rate per call of a gap that is met once in each, and shorter ones
    lower the rate per session of any other. So both rates must agree.
    """
    places = work.groupby("place")
    work = work[(places.hits.transform("sum") > 0) & (places.after.transform("nunique") == 2)]
    if work.empty:
        return Change(TOO_LITTLE, Measure(), Measure())
    # A session that was under way has not read a new rule, so it counts as before.
    sessions = work.groupby(["place", "root"], as_index=False).agg({"after": "min", "hits": "sum"})
    # Hits come in bursts, so those of one session count as fewer independent events.
    events = sessions.hits.sum() ** 2 / (sessions.hits**2).sum()
    both = _measure(work, events), _measure(sessions.assign(units=1), events)
    is_clear = max(each.chance for each in both) < RISK / max(rivals, 1)
    if min(both[1].units) < FEWEST_SESSIONS:
        return Change(TOO_LITTLE, *both)
    if is_clear and all(each.high < 1 for each in both):
        return Change("fell", *both)
    if events < FEWEST_EVENTS:
        return Change(TOO_LITTLE, *both)
    has_risen = is_clear and all(each.low > 1 for each in both)
    return Change("rose" if has_risen else "no clear change", *both)


@np.errstate(divide="ignore", invalid="ignore")
def _measure(rows: pd.DataFrame, events: float) -> Measure:
    """Mantel-Haenszel rates, so that a shift of work between repositories changes nothing."""
    cells = 2 * pd.factorize(rows.place)[0] + rows.after.to_numpy()
    # A row for each place, with a column for before and one for after.
    hits, units, met = (
        np.bincount(cells, values, cells.max() // 2 * 2 + 2).reshape(-1, 2)
        for values in (rows.hits, rows.units, rows.hits > 0)
    )
    totals = Measure(*(each.sum(axis=0).astype(int).tolist() for each in (hits, units, met)))
    others = units[:, ::-1] / units.sum(axis=1, keepdims=True)
    before, after = 1000 * (hits * others).sum(axis=0) / (units * others)[:, 0].sum()
    if not before + after > 0:
        return totals
    # The share of the hits that would come after the date if nothing had changed.
    expected = np.average(others[:, 0], weights=hits.sum(axis=1))
    share = after * expected / (after * expected + before * (1 - expected))
    wilson = rate(round(share * FINE), FINE, design_effect=FINE / events)
    shares = np.array([share, wilson.low, wilson.high])
    ratio, low, high = shares / (1 - shares) * (1 - expected) / expected
    # By the likelihood ratio, which holds better than the interval in the tail of a few events.
    sides = (share, expected), (1 - share, 1 - expected)
    surprise = abs(sum(seen * log(seen / due) for seen, due in sides if seen))
    # One event is no evidence: without it, nobody would have looked at this gap.
    chance = erfc(sqrt((events - 1) * surprise))
    spared = float((hits[:, 0] / units[:, 0] * units[:, 1] - hits[:, 1]).sum())
    return Measure(
        totals.hits, totals.units, totals.met, (before, after), ratio, low, high, chance, spared
    )
