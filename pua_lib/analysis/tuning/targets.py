"""What a nudge should foresee. A target turns a score per trace row into alarms per case.

A *case* is what is predicted. A *unit* is the session that it belongs to. A *stratum* holds the
units of one model in one harness: budgets are kept, and rules are compared, within each.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indexes = NDArray[np.intp]
# Rises of a score: from, to, and the unit of each.
Rises = tuple[Floats, Floats, Indexes]

TOO_LATE_CALLS = 3
WINDOW = 10
# Each level may spend half as much as the one below.
HALVING = np.array([1, 1 / 2, 1 / 4, 1 / 8])
FINE_STEP = 0.001
LEAST_GAP = 0.1
MIN_CASES = 20
# One for each fold.
MIN_GROUPS = 5
# A stratum that the budget gives fewer nudges than this is too small to hold the others back.
MIN_NUDGES = 10


def crosses(before: Floats, after: Floats, levels: Floats) -> Flags:
    """Whether each rise passes a threshold of its ladder, which is the last axis of `levels`."""
    return np.asarray(((before[:, None] < levels) & (levels <= after[:, None])).any(axis=-1))


class Target(ABC):
    name: ClassVar[str]
    unit: ClassVar[str]
    # What to call the positive and the negative cases.
    nouns: ClassVar[tuple[str, str]]
    # The counts that the weighted signal may use. Fixed before any was scored.
    counts: ClassVar[tuple[str, ...]]
    # The part of the budget that each level may spend.
    shares: ClassVar[Floats]

    positive: Flags
    case_unit: Indexes
    # By row: the case for which a nudge there is an alarm, or -1.
    row_case: Indexes
    # By unit: what the budget is a share of.
    exposure: Floats

    def __init__(self, rows: pd.DataFrame, units: pd.DataFrame, key: "pd.Series[str]") -> None:
        """`units` is indexed by session, and `key` is each row's unit."""
        self.units = units = units.assign(model=units.model.fillna("unknown"))
        rows = rows.assign(unit=units.index.get_indexer(pd.Index(key)))
        self.rows = rows[rows.unit >= 0].sort_values("unit", kind="stable", ignore_index=True)
        self.row_unit = self.rows.unit.to_numpy(np.intp)
        self.calls_left = self.rows.calls_left.to_numpy(np.intp)
        self.starts_session = self.rows.session.ne(self.rows.session.shift()).to_numpy(bool)
        self.unit_group = pd.factorize(units.fold_group, sort=True)[0]
        self.unit_model = units.model.to_numpy(object)
        self.unit_calls = np.bincount(self.row_unit, self.rows.is_call, len(units)).astype(float)
        strata = units.groupby(["host", "model"])
        self.unit_stratum = strata.ngroup().to_numpy(np.intp)
        self.strata = pd.MultiIndex.from_frame(units[["host", "model"]]).unique().sort_values()

    @abstractmethod
    def by_case(self, view: "View") -> tuple[Floats, Floats, Floats]:
        """The score that ranks each case, and the rise from and to which makes it an alarm."""

    @abstractmethod
    def spending(self, view: "View") -> Rises:
        """The rises that use up the budget of each threshold that they pass."""

    @abstractmethod
    def allowed(self, exposure: Floats, budgets: Floats) -> Floats:
        """How many rises may pass each threshold."""

    @abstractmethod
    def allowed_if_small(self, exposure: Floats, budget: float) -> Floats:
        """What a stratum gets at least, where it is too small to measure the budget."""

    @abstractmethod
    def baselines(self) -> dict[str, "View"]:
        """Scores that know nothing of the machine."""

    def negatives_needed(self, budget: float) -> int:
        return MIN_CASES

    def comparable(self, cases: Flags) -> dict[int, Flags]:
        """These cases by stratum, where there are some of each kind."""
        strata = self.unit_stratum[self.case_unit]
        both = np.intersect1d(strata[cases & self.positive], strata[cases & ~self.positive])
        return {int(stratum): cases & (strata == stratum) for stratum in both}

    def shortfall(self, units: Flags, budget: float) -> dict[str, tuple[int, int]]:
        """What there is too little of, as (have, need)."""
        if self.rows.empty and len(self.units):
            return {"tool calls": (0, MIN_CASES)}
        cases = units[self.case_unit]
        compared = np.any([np.zeros_like(cases), *self.comparable(cases).values()], axis=0)
        return self._lacking(cases, budget, "") or self._lacking(
            compared, budget, " of a model and harness that also has the other kind"
        )

    def _lacking(self, cases: Flags, budget: float, which: str) -> dict[str, tuple[int, int]]:
        needs, lacking = (MIN_CASES, self.negatives_needed(budget)), {}
        for noun, kind, need in zip(
            self.nouns, (self.positive, ~self.positive), needs, strict=True
        ):
            groups = self.unit_group[self.case_unit[cases & kind]]
            if len(groups) < need:
                lacking[noun + which] = len(groups), need
            elif (separate := len(np.unique(groups))) < MIN_GROUPS:
                lacking[f"separate tasks or sessions among the {noun}"] = separate, MIN_GROUPS
        return lacking


class View:
    """One score, as a target sees it. `step` is the finest threshold that is worth writing."""

    def __init__(self, target: Target, score: Floats, step: float = 1) -> None:
        self.target, self.score, self.step = target, score, step
        self.ranking, self.low, self.high = target.by_case(self)

    @cached_property
    def before(self) -> Floats:
        return np.where(self.target.starts_session, 0, np.roll(self.score, 1))

    @cached_property
    def rising(self) -> Indexes:
        return np.flatnonzero(self.score > self.before)

    def nudges(self, levels: Floats) -> Indexes:
        """The rows at which the level rises, under one ladder or one for each rising row."""
        return self.rising[crosses(self.before[self.rising], self.score[self.rising], levels)]

    @cached_property
    def _grid(self) -> tuple[Floats, Indexes, Indexes, Indexes]:
        """Every threshold that matters, and for each rise the span of them that it passes."""
        low, high, unit = self.target.spending(self)
        steps = np.floor((np.append(high, 0) / self.step).round(6))
        grid = ((np.unique(steps) + 1) * self.step).round(3)
        offset = self.target.unit_stratum[unit] * len(grid)
        first, last = (offset + np.searchsorted(grid, end, side="right") for end in (low, high))
        return grid, first, last, unit

    def ladders(self, units: Flags, budget: float, multiples: tuple[float, ...] = (1,)) -> Floats:
        """For each multiple of the budget, the lowest four thresholds that keep these units to it.

        Each level keeps to its own share, overall and in every stratum.
        """
        target, (grid, first, last, unit) = self.target, self._grid
        strata, size, among = len(target.strata), len(grid), units[unit]
        opens, closes = (np.bincount(end[among], minlength=strata * size) for end in (first, last))
        spent = (opens - closes).reshape(strata, size).cumsum(axis=1)
        exposure = np.bincount(target.unit_stratum, target.exposure * units, strata).astype(float)
        budgets = np.outer(multiples, target.shares) * budget
        allowed = np.maximum(
            target.allowed(np.append(exposure, exposure.sum())[:, None, None], budgets),
            np.append(target.allowed_if_small(exposure, budget), 0)[:, None, None],
        )
        # A very low threshold is passed once and never again; that is no way to meet a budget.
        at_most = np.maximum.accumulate(np.vstack([spent, spent.sum(axis=0)])[:, ::-1], axis=1)
        fits = [np.searchsorted(*pair, side="right") for pair in zip(at_most, allowed, strict=True)]
        levels: Floats = grid[size - np.min(fits, axis=0)]
        for below, level in pairwise(levels.T):
            # Where the data cannot tell two levels apart, they lie one failure's worth apart.
            level[:] = np.where(level >= below + LEAST_GAP, level, below + 1).round(3)
        return levels


class Outcomes(Target):
    """Will this session fail its task? A sub-agent's nudges count for the session above it."""

    name, unit = "outcomes", "session"
    nouns = "failing sessions", "successful sessions"
    counts = (
        "calls",
        "edits",
        "failures",
        "recent_failures",
        "repeated_errors",
        "repeated_commands",
    )
    shares = HALVING

    def __init__(self, rows: pd.DataFrame, units: pd.DataFrame, key: "pd.Series[str]") -> None:
        super().__init__(rows, units, key)
        self.positive = ~units.resolved.to_numpy(bool)
        self.case_unit = np.arange(len(units))
        self.exposure = (~self.positive).astype(float)
        self._in_time = self.calls_left >= TOO_LATE_CALLS
        self.row_case = np.where(self._in_time | ~self.positive[self.row_unit], self.row_unit, -1)
        self._with_rows, self._starts = np.unique(self.row_unit, return_index=True)

    def _peaks(self, values: Floats) -> Floats:
        peaks = np.zeros(len(self.units))
        peaks[self._with_rows] = np.maximum.reduceat(values, self._starts)
        return peaks

    def by_case(self, view: View) -> tuple[Floats, Floats, Floats]:
        timely = self._peaks(view.score * self._in_time)
        return timely, 0 * timely, np.where(self.positive, timely, self._peaks(view.score))

    def spending(self, view: View) -> Rises:
        successful = np.flatnonzero(~self.positive)
        return view.low[successful], view.high[successful], successful

    def allowed(self, exposure: Floats, budgets: Floats) -> Floats:
        # Up to one fewer than the budget allows, so that new sessions keep to it on average too.
        return np.asarray(np.floor((budgets * (exposure + 1)).round(6)) - 1)

    def allowed_if_small(self, exposure: Floats, budget: float) -> Floats:
        return (exposure * budget < 1).astype(float)

    def baselines(self) -> dict[str, View]:
        return {
            "step_count": View(
                self, self.rows["index"].to_numpy(float) + self.rows.is_call.to_numpy()
            )
        }

    def negatives_needed(self, budget: float) -> int:
        """Enough for a training fold to allow one false alarm."""
        return max(MIN_CASES, round(1.5 / max(budget, 1e-9)))


class Reruns(Target):
    """A check fails, and is run again within ten calls. Will it fail to pass in those ten?"""

    name, unit = "failures", "failure"
    nouns = "lasting failures", "failures that pass soon"
    # Only counts that rise at a failure, since a nudge elsewhere spends the budget for nothing.
    counts = ("streak", "retries", "recent_failures", "failures", "repeated_errors")
    shares = HALVING / HALVING.sum()

    def __init__(self, rows: pd.DataFrame, units: pd.DataFrame, key: "pd.Series[str]") -> None:
        super().__init__(rows, units, key)
        runs = self.rows
        asked = runs.counted & runs.lasts.notna() & (runs.calls_left >= WINDOW)
        self.cases = runs.index[asked].to_numpy(np.intp)
        self.positive = runs.lasts[asked].to_numpy(bool)
        self.case_unit = self.row_unit[self.cases]
        self.exposure = self.unit_calls
        self.row_case = np.full(len(self.rows), -1)
        self.row_case[self.cases] = np.arange(len(self.cases))

    def stepped_in(self) -> Flags:
        """By case, whether the person steps in within the window."""
        at = self.rows["index"]
        next_time = at.where(self.rows.stepped_in).groupby(self.row_unit).bfill()
        return np.asarray((next_time - at <= WINDOW).to_numpy(bool)[self.cases])

    def by_case(self, view: View) -> tuple[Floats, Floats, Floats]:
        return view.score[self.cases], view.before[self.cases], view.score[self.cases]

    def spending(self, view: View) -> Rises:
        return view.before[view.rising], view.score[view.rising], self.row_unit[view.rising]

    def allowed(self, exposure: Floats, budgets: Floats) -> Floats:
        return budgets * exposure / 100

    def allowed_if_small(self, exposure: Floats, budget: float) -> Floats:
        return np.where(exposure * budget / 100 < MIN_NUDGES, np.inf, 0)

    def baselines(self) -> dict[str, View]:
        rows = self.rows
        calls = rows["index"] + 1
        rate = rows.counted.groupby(rows.unit).cumsum() / calls
        # Steps are read off at failures only, where this target asks its question.
        steps = calls.where(rows.counted, 0).groupby(rows.unit).cummax()
        return {
            "step_count": View(self, steps.to_numpy(float)),
            "failure_rate": View(self, rate.to_numpy(float), FINE_STEP),
        }
