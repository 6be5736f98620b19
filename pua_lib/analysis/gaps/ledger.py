"""Every hit in some logs, with its cost and with what worked next."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import pandas as pd

from pua_lib.analysis.cost import requests
from pua_lib.analysis.gaps.cost import charge, in_turns
from pua_lib.analysis.gaps.hits import actor, find_hits
from pua_lib.analysis.gaps.remedies import remedies
from pua_lib.analysis.shared import once
from pua_lib.detect.digest import digest
from pua_lib.policies import PolicyLike, load_policy
from pua_lib.store.gather import check_reading
from pua_lib.store.histories import python_values
from pua_lib.store.logs import Logs, store_of

CURRENT_DAYS = 14
# In the order of the ranking.
STATUSES = {
    "current": f"seen in the last {CURRENT_DAYS} days of these logs",
    "open": "older or undated, with too little later work to show a fix",
    "gone": f"not seen again in over {CURRENT_DAYS} days of work in the same repositories",
}


class Hit(NamedTuple):
    """One meeting with a gap. The fields from `session` to `error` are those of its call."""

    gap: str
    cause: str
    subject: str
    row: int
    time: float | None
    week: str | None
    status: str
    # For how many days work went on afterwards, in its repository and on its host.
    days_worked_on: float | None
    calls_lost: float
    minutes: float | None
    tokens: float | None
    dollars: float | None
    # The dollars, or else a guess from the tokens. It orders gaps and is never shown.
    weight: float
    session: str
    call: int
    host: str
    repository: str
    kind: str
    program: str | None
    job: str | None
    check_kind: str | None
    file: str | None
    habit: str | None
    poll: bool | None
    command: str | None
    error: str | None
    # The person has refused this program somewhere on this host.
    vetoed: bool
    # A cache that lasts an hour would have spared this rebuild.
    short_pause: bool | None
    # See `Remedy`.
    worked: str | None
    launch: str | None
    setup: str | None
    escalated: bool
    used: str | None

    @property
    def id(self) -> str:
        return digest(f"{self.gap} {self.cause}")[:6]


class Ledger(NamedTuple):
    """The hits, costliest first, and the totals of the logs."""

    hits: list[Hit]
    sessions: int = 0
    calls: int = 0
    dollars: float = 0
    weeks: tuple[str, ...] = ()
    replies: int = 0
    unpriced_replies: int = 0


def read_ledger(logs: Logs, policy: PolicyLike) -> Ledger:
    rules = load_policy(policy)
    check_reading(store_of(logs), rules.reading)
    return once(logs, ("ledger", rules), lambda: _ledger(logs, rules))


def _ledger(logs: Logs, policy: PolicyLike) -> Ledger:
    steps = logs.calls
    if steps.empty:
        return Ledger([])
    sessions = logs.sessions.set_index("session")[["host", "repository"]]
    steps = steps.join(sessions.fillna({"repository": ""}), on="session")
    days = _days(steps.time)
    worked_on = days.groupby([steps.host, steps.repository], dropna=False).transform("max") - days
    steps = steps.join(in_turns(logs, steps)).assign(
        call=steps["index"],
        status=_statuses(days, worked_on),
        days_worked_on=worked_on.dt.days,
        vetoed=(steps.refused_by == "person").groupby([steps.host, actor(steps)]).transform("any"),
    )
    spent = requests(logs)
    hits = charge(logs, steps, spent, find_hits(logs, steps, policy))
    hits = hits.join(remedies(steps, hits))
    hits = hits.join(
        steps[steps.columns.intersection([*Hit._fields]).difference(hits.columns)], "row"
    )
    times = hits.time.fillna(hits.row.map(steps.time))
    priced = spent[["dollars", "tokens"]].dropna().sum()
    token_price = priced.dollars / priced.tokens if priced.tokens else 1e-6
    weights = hits.dollars.fillna(hits.tokens * token_price).fillna(0).round(9)
    hits = hits.assign(time=times, week=_weeks(_days(times)), weight=weights)[list(Hit._fields)]
    hits = hits.sort_values(["weight", "calls_lost"], ascending=False, kind="stable")
    columns = (python_values(column) for _, column in hits.items())
    return Ledger(
        list(map(Hit._make, zip(*columns, strict=True))),
        steps.session.nunique(),
        len(steps),
        spent.dollars.sum(),
        tuple(sorted({*_weeks(days.drop_duplicates()).dropna(), *hits.week.dropna().unique()})),
        len(spent),
        int(spent.dollars.isna().sum()),
    )


def by_gap(hits: Iterable[Hit]) -> dict[tuple[str, str], list[Hit]]:
    groups: dict[tuple[str, str], list[Hit]] = {}
    for hit in hits:
        groups.setdefault((hit.gap, hit.cause), []).append(hit)
    return groups


def costliest(hits: Iterable[Hit], field: str) -> list[str]:
    """The values of a field, by what their hits cost."""
    totals = defaultdict[str, list[float]](lambda: [0, 0])
    for hit in hits:
        if value := getattr(hit, field):
            total = totals[value]
            total[0] += hit.weight
            total[1] += hit.calls_lost
    return sorted(totals, key=lambda at: (round(totals[at][0], 9), totals[at][1]), reverse=True)


def in_sessions(hits: Iterable[Hit], field: str) -> Counter[str]:
    """For each value of a field, the number of sessions that have it."""
    pairs = dict.fromkeys(map(attrgetter("session", field), hits))
    return Counter(value for _, value in pairs if value)


def _days(times: "pd.Series[float]") -> "pd.Series[pd.Timestamp]":
    return pd.to_datetime(times, unit="s", errors="coerce").dt.normalize()


def _weeks(days: "pd.Series[pd.Timestamp]") -> "pd.Series[str]":
    return (days - pd.to_timedelta(days.dt.day_of_week, unit="D")).astype("str")


def _statuses(
    days: "pd.Series[pd.Timestamp]", worked_on: "pd.Series[pd.Timedelta]"
) -> "pd.Series[str]":
    """The status that a hit at each call would have."""
    span = pd.Timedelta(days=CURRENT_DAYS)
    return (
        pd.Series("open", days.index)
        .mask(worked_on > span, "gone")
        .mask((days >= days.max() - span) | (days.count() == 0), "current")
    )
