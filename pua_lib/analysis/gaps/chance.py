"""How far chance explains that a gap has stopped."""

from collections.abc import Iterable
from math import ceil, comb

import numpy as np
import pandas as pd

# How often a gap that is still there may be called gone.
FALSELY_GONE = 0.02
NEIGHBOURS = 3


def spell(series: Iterable["pd.Series[bool]"]) -> float:
    """How many sessions or days count as one, from whether each in turn met the gap.

    A task lasts several sessions, and its gap ends with it. This is the design effect of that
    autocorrelation. It is squared, since a short history shows much too little of it.
    """
    swings = [each.to_numpy(float) - each.mean() for each in series]
    lags = range(1, NEIGHBOURS + 1)
    alike = np.cumsum([sum(each[lag:] @ each[:-lag] for each in swings) for lag in lags])
    return float(1 + 2 * max(*alike, 0) / (sum(each @ each for each in swings) or 1)) ** 2


def is_gone(calls: pd.DataFrame) -> bool:
    """From the `day` of each call that did the same work, and whether it `is_hit`.

    If nothing had changed, the days with a hit would seldom all come before so many quiet ones.
    """
    day = calls.day.to_numpy(float)
    days, sizes = np.unique(day[~np.isnan(day)], return_counts=True)
    before = np.trim_zeros(np.isin(days, day[calls.is_hit.to_numpy(bool)]), "b")
    if not (count := len(before)):
        return False
    # Days with less of the work than before count for less.
    quiet = min(len(days) - count, sizes[count:].sum() / sizes[:count].mean())
    unit = spell([pd.Series(before)])
    met, earlier = ceil(before.sum() / unit), ceil(count / unit)
    return comb(earlier, met) / comb(earlier + int(quiet / unit), met) < FALSELY_GONE
