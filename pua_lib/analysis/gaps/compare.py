"""Whether a gap became rarer after a date, within the same repositories and hosts."""

import datetime
from math import erfc, log, nan, sqrt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pua_lib.analysis.gaps.chance import spell
from pua_lib.analysis.gaps.kind import Gap, Hit
from pua_lib.analysis.gaps.ledger import Ledger, by_gap, read_ledger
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
    """A gap's hits by one unit of work: the call, or the session."""

    hits_before: int = 0
    hits_after: int = 0
    units_before: int = 0
    units_after: int = 0
    rate_before: float = nan
    rate_after: float = nan
    ratio: float = nan
    low: float = nan
    high: float = nan
    # The chance of so large a change, had nothing changed.
    chance: float = 1
    # The hits that there would have been at the old rate, less those that there were.
    spared: float = 0


class Change(NamedTuple):
    verdict: str = TOO_LITTLE
    per_call: Measure = Measure()
    per_session: Measure = Measure()
    sessions_met_since: int = 0

    def row(self) -> dict[str, Any]:
        call, (_, _, before, after, *_) = self.per_call, self.per_session
        sentence = "These logs do not yet hold the same work both before and since."
        if after:
            sentence = (
                f"Met {counted(call.hits_before, 'time')} in {counted(before, 'session')} before, "
                f"and {call.hits_after:,} in {after:,} since: "
                f"{call.rate_before:.1f}, then {call.rate_after:.1f}, in 1,000 calls."
            )
        if self.verdict == TOO_LITTLE:
            call = call._replace(ratio=nan, low=nan, high=nan)
        row = {name.replace("units", "calls"): it for name, it in call._asdict().items()}
        return row | {"verdict": self.verdict, "sentence": sentence}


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
    ledger, cut = read_ledger(logs, policy), moment(date)
    hits = by_gap(ledger.hits)
    rows = [gap | change(ledger, hits[key], cut).row() for key, gap in rank(ledger).items()]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def change(ledger: Ledger, hits: list[Hit], cut: float) -> Change:
    """What became of one gap after a moment. Sub-agents count with the session above them."""
    calls = ledger.steps[["place", "root", "time"]].dropna()
    same_work = Gap(hits, ledger.steps).chances("place", "time")
    # If every such call met the gap, as with a program that is not there, to stop is the fix.
    is_avoidable = same_work.is_hit[same_work.time < cut].all()
    calls = calls[calls.place.isin(same_work.place)].sort_values("time")
    calls = calls.assign(after=calls.time >= cut, units=1)
    calls["hits"] = pd.Series([hit.row for hit in hits]).value_counts()
    calls["chances"] = is_avoidable | calls.index.isin(same_work.index)
    work = calls.groupby(["place", "root", "after"], as_index=False, sort=False).sum()
    # Whichever gap the user picked, it was one of those that recur.
    rivals = sum(len({hit.root for hit in each}) > 1 for each in by_gap(ledger.hits).values())
    return judge(work, rivals)


def judge(work: pd.DataFrame, rivals: int) -> Change:
    """`work` has the `units` (calls), `chances` and `hits` by `place`, `root` session and `after`.

    Its rows are in order of time. Longer sessions lower the rate per call of a gap that is met once
    in each, and shorter ones lower the rate per session of any other. So both rates must agree.
    """
    work = work[work.groupby("place").after.transform("nunique") == 2]
    # A session that was under way has not read a new rule, so it counts as before.
    totals = {"after": "min", "hits": "sum", "chances": "sum"}
    sessions = work.groupby(["place", "root"], as_index=False, sort=False).agg(totals)
    sessions = sessions[sessions.chances > 0].assign(units=1)
    if not sessions.hits.any():
        return Change()
    # Hits come in bursts, so those of one session count as fewer independent events.
    events = sessions.hits.sum() ** 2 / (sessions.hits**2).sum()
    periods = (each > 0 for _, each in sessions.groupby(["place", "after"]).hits)
    spells = max(events / spell(periods), 1)
    both = call, session = _measure(work, spells), _measure(sessions, spells)
    is_clear = max(call.chance, session.chance) < RISK / max(rivals, 1)
    verdict = "no clear change" if events >= FEWEST_EVENTS else TOO_LITTLE
    if min(session.units_before, session.units_after) < FEWEST_SESSIONS:
        verdict = TOO_LITTLE
    elif is_clear and all(each.high < 1 for each in both):
        verdict = "fell"
    elif is_clear and all(each.low > 1 for each in both):
        verdict = "rose"
    return Change(verdict, *both, int((sessions.after & (sessions.hits > 0)).sum()))


@np.errstate(divide="ignore", invalid="ignore")
def _measure(rows: pd.DataFrame, events: float) -> Measure:
    """Mantel-Haenszel rates, so that a shift of work between repositories changes nothing."""
    cells = 2 * pd.factorize(rows.place)[0] + rows.after.to_numpy()
    # A row for each place, with a column for before and one for after.
    hits, units = (
        np.bincount(cells, values, cells.max() // 2 * 2 + 2).reshape(-1, 2)
        for values in (rows.hits, rows.units)
    )
    totals = np.hstack([hits, units]).sum(axis=0).astype(int).tolist()
    others = units[:, ::-1] / units.sum(axis=1, keepdims=True)
    before, after = 1000 * (hits * others).sum(axis=0) / (units * others)[:, 0].sum()
    if not before + after > 0:
        return Measure(*totals)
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
    return Measure._make([*totals, before, after, ratio, low, high, chance, spared])
