"""Judges a rule's alarms against labelled spans of calls."""

from collections.abc import Iterator
from math import nan
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pua_lib.analysis.rates import Rate, rate
from pua_lib.store.logs import Logs, facts

FOLDS = 10
Flags = NDArray[np.bool_]
Spans: TypeAlias = "pd.DataFrame | np.recarray[Any, Any]"
Figures = dict[str, Any]


def advice(is_better: bool, is_due: bool) -> Figures:
    verdict = "better" if is_better else "no_better"
    return {"verdict": verdict, "advice": "switch" if is_due else "keep"}


def located(logs: Logs, spans: pd.DataFrame) -> pd.DataFrame:
    """The spans with their rows of `Logs.calls`, the calls that each stands for, and a `group`.

    Sessions that share a parent or a fork are one group, since their answers resemble each other.
    """
    starts = facts(logs, "calls").session.drop_duplicates().astype("str")
    start = spans.session.map(pd.Series(starts.index, starts)).astype(float)
    spans = spans.assign(
        begin=start + spans["first"],
        end=start + spans["last"],
        drawn=spans.weight.notna(),
        weight=(spans.weight / spans.weight.count()).clip(lower=1).fillna(1),
        group=pd.factorize(spans.session.map(logs.sessions.set_index("session").family))[0],
    )
    return spans.dropna(subset="begin").reset_index(drop=True)


def within(calls: ArrayLike, spans: Spans) -> NDArray[np.intp]:
    """How many of these calls, which are in order, lie in each span."""
    return np.searchsorted(calls, spans.end, "right") - np.searchsorted(calls, spans.begin)


def is_inside(calls: ArrayLike, spans: pd.DataFrame) -> Flags:
    """Whether each call lies in a span: more have begun by then than have ended."""
    begun = np.searchsorted(np.sort(spans.begin), calls, "right")
    return np.asarray(begun > np.searchsorted(np.sort(spans.end), calls))


def tally(spans: pd.DataFrame, alarms: pd.DataFrame) -> pd.DataFrame:
    """A single call past the threshold counts as an alarm, though its nudge came earlier."""
    nudges = within(alarms.call[alarms.nudge], spans)
    is_moment = spans.begin == spans.end
    return spans.assign(
        alarms=np.where(is_moment, within(alarms.call, spans), nudges), nudges=nudges
    )


def folds(groups: "pd.Series[int]", seed: int) -> Iterator[Flags]:
    """The rows to hold out in turn, with each group wholly on one side."""
    order = np.random.default_rng(seed).permutation(groups.unique())
    for fold in range(min(FOLDS, len(order))):
        yield groups.isin(order[fold::FOLDS]).to_numpy()


def scores(tallied: pd.DataFrame) -> Figures:
    """Counts, and weighted rates. A second nudge in a stuck span gains nothing."""
    stuck, nudged = tallied.stuck, tallied.nudges > 0
    right, wrong = stuck & nudged, tallied.nudges * ~stuck
    caught = stuck & (tallied.alarms > 0)
    recall = _weighted(tallied, caught, stuck)
    # Few quiet calls are drawn, so one more stuck answer among them could change much.
    unseen = tallied.weight[tallied.drawn & (tallied.alarms == 0)].to_numpy().max(initial=0)
    least = tallied.weight[caught].sum() / ((tallied.weight[stuck].sum() + unseen) or 1)
    rates = {
        "precision": _weighted(tallied, right, right + wrong),
        "recall": recall._replace(low=min(recall.low, least)),
        "false_alarms": _weighted(tallied, ~stuck & nudged, ~stuck),
    }
    counts = {"right": right, "wrong": wrong, "caught": caught, "stuck": stuck}
    figures: Figures = {name: int(each.sum()) for name, each in counts.items()}
    for name, each in rates.items():
        figures |= {name: each.value, f"{name}_interval": [each.low, each.high]}
    return figures


def _weighted(tallied: pd.DataFrame, hits: "pd.Series[Any]", trials: "pd.Series[Any]") -> Rate:
    """The interval widens for uneven weights (Kish), or by as much as the groups differ."""
    weight, n = tallied.weight, int(trials.sum())
    if not n:
        return Rate(0, 0, nan, 0, 1)
    total = (weight * trials).sum()
    value = (weight * hits).sum() / total
    uneven = n * (weight**2 * trials).sum() / total**2
    residuals = (weight * (hits - value * trials)).groupby(tallied.group).sum()
    between = n * (residuals**2).sum() / total**2 / (value * (1 - value) or 1)
    return rate(value * n, n, max(uneven, between))
