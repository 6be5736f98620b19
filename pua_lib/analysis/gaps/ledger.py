"""Every hit in some logs, with its cost and with what worked next."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from pua_lib.analysis.gaps.cost import charge, in_turns, sequels
from pua_lib.analysis.gaps.kind import CODED, Hit, Kind
from pua_lib.analysis.gaps.kinds import KINDS, LONG_CONTEXT, REWORK
from pua_lib.analysis.gaps.remedies import Remedy
from pua_lib.analysis.shared import once
from pua_lib.core.events import Call
from pua_lib.fixes.record import gap_id
from pua_lib.policies import PolicyLike, load_policy
from pua_lib.store.gather import check_reading
from pua_lib.store.histories import python_values
from pua_lib.store.logs import Logs, batches, facts, store_of
from pua_lib.store.schema import position

DAY, CURRENT_DAYS = 86_400, 14
NO_REMEDY = Remedy()
# What a text-free store has for a private name.
SERIAL = r"(?<!\S)#\d+"
# Calls that agree in these ran in the same surroundings.
PLACE = ["repository", "host", "person"]
# What advice is checked against.
HISTORY = [*PLACE, "place", "session", "root", "time", "day", "seconds", "tool", "kind", "outcome"]
HISTORY += ["refused_by", "program", "job", "check", "input", "result", "command", "error"]
HISTORY += ["call", "habit", "edits", "poll", "file", "lint_rule", "check_kind"]
# The columns of calls that are read: those, and what else the kinds are recognised by.
FACTS = [name for name in HISTORY if name in Call._fields]
FACTS += ["failure_class", "subject", "checks", "waits", "output_size"]
FEW_VALUES = ["kind", "outcome", "refused_by", "check_kind"]
# In the order of the ranking.
STATUSES = {
    "current": f"seen in the last {CURRENT_DAYS} days of these logs",
    "open": "older or undated, with too little of the same work since to show a fix",
    "gone": "the work that met it has gone on without it",
}


class Ledger(NamedTuple):
    """The hits, costliest first, the totals of the logs, and their calls as `steps`."""

    hits: list[Hit]
    steps: pd.DataFrame
    sessions: int = 0
    calls: int = 0
    dollars: float = 0
    weeks: tuple[str, ...] = ()
    replies: int = 0
    unpriced_replies: int = 0


def read_ledger(logs: Logs, policy: PolicyLike) -> Ledger:
    check_reading(store_of(logs), load_policy(policy).reading)
    return once(logs, "ledger", lambda: _ledger(logs))


def _ledger(logs: Logs) -> Ledger:
    if facts(logs, "calls").empty:
        return Ledger([], logs.calls)
    steps = _steps(logs)
    runs = list(batches(logs))
    hits, spent = charge(runs, steps, _found(steps, [rows for rows, _ in runs]))
    steps = steps[HISTORY].astype(dict.fromkeys(CODED, "category"))
    _give_back()
    hits["record"] = hits.record.map(lambda kind: kind if isinstance(kind, Kind) else LONG_CONTEXT)
    hits = hits.join(
        steps[steps.columns.intersection([*Hit._fields]).difference(hits.columns)], "row"
    )
    times = hits.time.fillna(hits.row.map(steps.time))
    priced = spent[["dollars", "tokens"]].dropna().sum()
    token_price = priced.dollars / priced.tokens if priced.tokens else 1e-6
    weights = hits.dollars.fillna(hits.tokens * token_price).fillna(0).round(9)
    hits = hits.assign(time=times, week=_weeks(times), weight=weights)
    found = _as_hits(hits, store_of(logs).names)
    return Ledger(
        sorted(found, key=lambda hit: (-hit.weight, -hit.calls_lost)),
        steps,
        steps.session.nunique(),
        len(steps),
        spent.dollars.sum(),
        tuple(sorted({*_weeks(steps.day.drop_duplicates() * DAY).dropna(), *hits.week.dropna()})),
        len(spent),
        int(spent.dollars.isna().sum()),
    )


def _give_back() -> None:
    """The allocator would keep a fifth as much again as is in use."""
    pa.system_memory_pool().release_unused()


def _steps(logs: Logs) -> pd.DataFrame:
    """The calls, with what the records read besides."""
    sessions = logs.sessions[[*PLACE, "root"]].fillna({"repository": ""})
    sessions["place"] = sessions.groupby(PLACE, dropna=False).ngroup().astype("int32")
    sessions = sessions.astype(dict.fromkeys([*PLACE, "root"], "category"))
    # What takes much memory for a moment comes before the texts, which take most of it for good.
    calls = facts(logs, "calls", "time", *FEW_VALUES).astype(dict.fromkeys(FEW_VALUES, "category"))
    calls = calls.assign(call=calls.groupby("session").cumcount(), day=calls.time // DAY)
    own = sessions.iloc[position(calls.session, logs.sessions.session)].set_axis(calls.index)
    calls = pd.concat([calls, own, in_turns(logs, calls)], axis="columns")
    rest = [name for name in FACTS if name not in calls]
    calls[rest] = facts(logs, "calls", *rest)[rest].fillna({"edits": False, "poll": False})
    calls["job"] = calls.job.fillna(calls.program).fillna(calls.tool)
    return calls.astype({"edits": bool, "poll": bool, "call": "int32", "turn": "int32"})


def _found(steps: pd.DataFrame, runs: list[slice]) -> pd.DataFrame:
    """The hits in the order of their calls, with the calls that each has lost."""

    def of(kind: Kind) -> pd.DataFrame:
        _give_back()
        some = (steps[rows] for rows in runs) if kind.is_local else [steps]
        found = pd.concat(map(kind.find, some)).assign(record=kind)  # type: ignore[arg-type]
        return found if "gap" in found else found.assign(gap=kind.name)

    found = pd.concat(map(of, KINDS))
    # Rework comes first, so that it keeps only the calls which no other hit has lost.
    found = pd.concat([of(REWORK), found[~found.index.duplicated()].sort_index()])
    found = found.reset_index(names="row")
    found["size"] = found.row.map(steps.output_size).astype("float")
    return found.join(pd.concat(_followed(steps[rows], found) for rows in runs))


def _followed(steps: pd.DataFrame, hits: pd.DataFrame) -> pd.DataFrame:
    own = hits[hits.row.isin(steps.index)]
    followed = [
        (int(kind.lost(sequel)), kind.learner and kind.learner(sequel))
        for kind, sequel in zip(own.record, sequels(steps, own), strict=True)
    ]
    return pd.DataFrame(followed, own.index, ["lost", "remedy"]).astype({"lost": int})


def _as_hits(hits: pd.DataFrame, names: Mapping[str, str]) -> Iterable[Hit]:
    """A `Hit` begins with its record, its two ids, its gap and its cause."""
    remedies = (each if isinstance(each, Remedy) else NO_REMEDY for each in hits.remedy.tolist())
    columns = (remedies if it == "remedy" else _shared(hits[it]) for it in Hit._fields[3:])
    gaps: dict[tuple[str, str], tuple[Any, ...]] = {}
    for kind, row in zip(hits.record.tolist(), zip(*columns, strict=True), strict=True):
        hit = Hit(kind, "", "", *row)
        key = hit.gap or kind.name, " in ".join([hit.cause, *(getattr(hit, it) for it in kind.per)])
        if key not in gaps:
            gaps[key] = (*_ids(hit._replace(gap=key[0], cause=key[1]), names), *key)
        yield Hit(kind, *gaps[key], *row[2:])


def _shared(column: "pd.Series[Any]") -> Iterable[Any]:
    """Equal values are one object, or they would take most of the memory of many hits."""
    codes, values = pd.factorize(column)
    return map([*python_values(values.to_series()), None].__getitem__, codes)


def _ids(first: Hit, names: Mapping[str, str]) -> tuple[str, str]:
    """A gap's `id` and `true_id`, from its first hit."""
    cause, own = (
        re.sub(SERIAL, lambda number: names.get(number[0], number[0]), part)
        for part in (first.cause, first.repository)
    )
    # `Shop` becomes `acme/shop` once a log gives its remote, and the id must outlast that.
    lasting = cause.replace(f" in {own}", f" in {own.rpartition('/')[2].lower()}")
    id = true_id = gap_id(first.gap, lasting)
    # Serial numbers shift as a history grows, and a hash of the name could confirm a guess at it.
    if re.search(SERIAL, first.cause):
        id = gap_id(first.gap, f"{first.session} {first.call}")
    return id, id if re.search(SERIAL, cause) else true_id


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


def _weeks(times: "pd.Series[float]") -> "pd.Series[str]":
    days = pd.to_datetime(times, unit="s", errors="coerce").dt.normalize()
    return (days - pd.to_timedelta(days.dt.day_of_week, unit="D")).astype("str")
