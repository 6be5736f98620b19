"""The difference between two arms, with an interval that holds at every look at once.

The sum of each coin's side times its unit's residual is a martingale if telling has no effect. By
Ville's inequality it ever leaves a pair of straight lines with a chance of at most `ALPHA`. The
lines are those that make the interval narrowest, in standard errors, at the planned size.
"""

from math import ceil, log, sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ALPHA, POWER = 0.05, 0.8
# Standard errors at the planned size: 2.72, where a single look would take 1.96.
CRITICAL = sqrt(2 * log(2 / ALPHA))
# At 1, a task whose runs all fell in one arm would count for nothing.
MOST_ALIKE = 0.95

Array = NDArray[Any]


class Effect(NamedTuple):
    """Told minus untold."""

    value: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


def planned_size(difference: float) -> int:
    """The units that show this difference between two rates, at the worst case of one in two."""
    return ceil(((CRITICAL + NormalDist().inv_cdf(POWER)) / difference) ** 2)


def estimate(
    values: Array, told: Array, size: int, sessions: Array | None = None, tasks: Array | None = None
) -> Effect | None:
    """None while an arm is empty. `sessions` and `tasks` number the units' groups from 0."""
    if told.all() or not told.any():
        return None
    sides = told - 0.5
    residuals, contrast = values - values.mean(), told - told.mean()
    if tasks is not None:
        # Generalised least squares: the more alike a task's runs, the more of their mean goes.
        alike, runs = _likeness(residuals, tasks), np.bincount(tasks)[tasks]
        share = alike / (1 + (runs - 1) * alike)
        residuals = residuals - share * np.bincount(tasks, residuals)[tasks]
        contrast = contrast - share * np.bincount(tasks, contrast)[tasks]
    terms = sides * residuals
    if sessions is not None:
        terms = np.bincount(sessions, terms)
    weight = float(sides @ contrast)
    # One imagined unit keeps the interval open when all outcomes are equal.
    error = sqrt(terms @ terms + 0.25) / weight
    progress = sqrt(len(values) / size)
    value, radius = float(terms.sum()) / weight, error * CRITICAL * (progress + 1 / progress) / 2
    return Effect(value, value - radius, value + radius)


def _likeness(residuals: Array, tasks: Array) -> float:
    """The correlation of two runs of one task. It is blind to the arms."""
    runs, sums, squares = np.bincount(tasks), np.bincount(tasks, residuals), residuals @ residuals
    pairs = runs @ (runs - 1)
    if not pairs or not squares:
        return 0
    covariance = (sums @ sums - squares) / pairs
    return float(np.clip(covariance / (squares / len(residuals)), 0, MOST_ALIKE))
