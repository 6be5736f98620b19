"""Rates with their sample size and a 95% Wilson interval."""

from collections.abc import Callable, Iterable
from math import hypot, nan, sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

import pandas as pd

Z = NormalDist().inv_cdf(0.975)
By = str | list[str]
RATE_COLUMNS = {"rate": float, "low": float, "high": float, "hits": int, "n": int}


class Rate(NamedTuple):
    hits: int
    n: int
    value: float
    low: float
    high: float

    @property
    def interval(self) -> str:
        return f"{percent(self.low)} to {percent(self.high)}"

    def __str__(self) -> str:
        if not self.n:
            return "unknown (n = 0)"
        return f"{percent(self.value)} ({self.hits:,} of {self.n:,}; 95% interval {self.interval})"


def percent(fraction: float) -> str:
    """`42%`, with a decimal near either end: `0.4%`."""
    return f"{fraction:.1%}" if 0 < min(fraction, 1 - fraction) < 0.1 else f"{fraction:.0%}"


def rate(hits: float, n: int, design_effect: float = 1) -> Rate:
    """The rate of `n` trials that carry as much evidence as `n / design_effect` separate ones."""
    if not n:
        return Rate(0, 0, nan, 0, 1)
    value, spread = hits / n, Z**2 * design_effect / n
    centre = (value + spread / 2) / (1 + spread)
    half = sqrt(value * (1 - value) * spread + spread**2 / 4) / (1 + spread)
    low, high = centre - half if hits else 0, centre + half if hits < n else 1
    return Rate(int(hits), int(n), value, low, high)


def share(flags: "pd.Series[Any]", sessions: "pd.Series[Any] | None" = None) -> Rate:
    """How many of the known flags are true.

    Calls of one session resemble each other, so for calls pass their `sessions`: the interval
    then widens by as much as the sessions differ.
    """
    flags = flags.dropna().astype(bool)
    hits, n = int(flags.sum()), len(flags)
    if sessions is None or hits in (0, n):
        return rate(hits, n)
    residuals = (flags - hits / n).groupby(sessions).sum()
    between = float((residuals**2).sum()) * len(residuals) / max(len(residuals) - 1, 1)
    return rate(hits, n, max(1, between / (hits * (1 - hits / n))))


def difference(one: Rate, other: Rate) -> tuple[float, float, float]:
    """`one` minus `other`, and the ends of Newcombe's interval."""
    value = one.value - other.value
    below = hypot(one.value - one.low, other.high - other.value)
    above = hypot(one.high - one.value, other.value - other.low)
    return value, value - below, value + above


def rate_table(rows: pd.DataFrame, flags: "pd.Series[Any]", by: By | None = None) -> pd.DataFrame:
    def measure(group: pd.DataFrame) -> list[tuple[float, ...]]:
        clustered = "session" in group and not group.session.is_unique
        hits, n, *estimate = share(group["_flag"], group.session if clustered else None)
        return [(*estimate, hits, n)]

    # Each group is a copy of its rows, so they are kept narrow.
    narrow = rows.loc[:, rows.columns.isin(["session", *_keys(by)])]
    if "session" in narrow and "session" not in _keys(by):
        narrow = narrow.assign(session=narrow.session.astype("category"))
    known = narrow.assign(_flag=true_or_false(flags, "flags")).dropna(subset="_flag")
    return per_group(known, by, measure, RATE_COLUMNS)


def true_or_false(flags: "pd.Series[Any]", name: str) -> "pd.Series[Any]":
    """Text would all count as true, and give a rate of 100% without a word."""
    if isinstance(flags, str) or not set(pd.Series(flags).dropna().unique()) <= {True, False}:
        raise ValueError(f'{name} must be true or false for each row, as `rows.outcome == "ok"` is')
    return flags


def _keys(by: By | None) -> list[str]:
    return [by] if isinstance(by, str) else by or []


def per_group(
    rows: pd.DataFrame,
    by: By | None,
    measure: Callable[[pd.DataFrame], Iterable[tuple[float, ...]]],
    columns: dict[str, type],
) -> pd.DataFrame:
    """What `measure` finds in each group, after the group's names. With no rows, still typed."""
    keys = _keys(by)
    rows = rows.reset_index(drop=True)
    groups: Any = rows.groupby(keys) if keys else [((), rows)]
    found = [(*names, *row) for names, group in groups for row in measure(group)]
    types = {key: rows[key].dtype for key in keys} | columns
    return pd.DataFrame(found, columns=list(types)).astype(types)
