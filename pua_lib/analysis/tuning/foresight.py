"""Whether a fit foresees failed tasks better than a single count that raises as many false alarms.

Rules are compared within each model and host, so telling a weak model from a strong one earns
nothing. Each figure is worked out for the sessions as they are, and then for each bootstrap draw.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pua_lib.analysis.tuning.scoring import Figures
from pua_lib.analysis.tuning.thresholds import Floats

# Each draw holds a number per session, so a large store gets fewer.
MOST_DRAWS, LEAST_DRAWS, NUMBERS = 500, 100, 5_000_000
# Several rivals compete, so a lead needs the 99% interval.
USUAL, STRICT = 0.95, 0.99
RIVALS = {"stock": "streak", "attempts": "attempts", "step_count": "steps"}


class _Stratum:
    """The sessions of one model in one host, and how often each is in each draw."""

    def __init__(self, rows: pd.DataFrame, times: Floats) -> None:
        self.rows, drawn, stuck = rows, times[:, rows.task], rows.stuck.to_numpy()
        self.size = drawn @ stuck
        self.failing, self.successful = (
            drawn * each / (drawn @ each).clip(min=1)[:, None] for each in (stuck, ~stuck)
        )

    def rates(self, tallied: pd.DataFrame) -> tuple[Floats, Floats]:
        """Recall and false alarms."""
        nudged = tallied.nudges[self.rows.index].to_numpy(float)
        return self.failing @ nudged, self.successful @ nudged

    def curve(self, ranks: "pd.Series[float]") -> tuple[Floats, Floats]:
        """Recall and false alarms at each threshold, from the highest."""
        values = ranks[self.rows.index].to_numpy(float)
        order = np.argsort(-values)
        ends = np.append(values[order][1:] != values[order][:-1], True)
        recall, false_alarms = (
            np.pad(each[:, order].cumsum(axis=1)[:, ends], ((0, 0), (1, 0)))
            for each in (self.failing, self.successful)
        )
        return recall, false_alarms

    def recall_at(self, false_alarms: Floats, ranks: "pd.Series[float]") -> Floats:
        draws = zip(false_alarms + 1e-9, *self.curve(ranks), strict=True)
        return np.array([np.interp(at, wrong, caught) for at, caught, wrong in draws])


def compared(rows: pd.DataFrame, tallies: dict[str, pd.DataFrame], seed: int) -> Figures:
    """The fit's lead over each rival, and under `auroc` how well each rule ranks the sessions."""
    task, tasks = pd.factorize(rows.group)
    even, draws = np.ones(len(tasks)), np.clip(NUMBERS // len(rows), LEAST_DRAWS, MOST_DRAWS)
    times = [even, *np.random.default_rng(seed).multinomial(len(tasks), even / len(tasks), draws)]
    rows = rows.assign(task=task)
    mixed = [it for _, it in rows.groupby(["host", "model"]) if it.stuck.nunique() == 2] or [rows]
    strata = [_Stratum(own, np.array(times)) for own in mixed]

    def mean(by_stratum: Iterable[ArrayLike]) -> Floats:
        sizes = np.array([each.size for each in strata])
        return np.asarray((sizes * list(by_stratum)).sum(axis=0) / sizes.sum(axis=0).clip(min=1))

    ranks = {name: rows[signal] for name, signal in RIVALS.items()}
    ranks["in_use"] = tallies["in_use"].score
    within = [
        (it, recall, wrong, {name: it.recall_at(wrong, each) for name, each in ranks.items()})
        for it in strata
        for recall, wrong in [it.rates(tallies["tuned"])]
    ]
    _, recalls, false_alarms, their = zip(*within, strict=True)
    # Nudging at random catches the same share of both.
    rivals = {it: mean(own[it] for own in their) for it in ranks} | {"chance": mean(false_alarms)}
    leads = _estimates({name: mean(recalls) - each for name, each in rivals.items()}, STRICT)
    areas = {
        name: mean(np.trapezoid(*it.curve(each.score)) for it in strata)
        for name, each in tallies.items()
    }
    beats = [
        it for it in rivals if min(leads[f"{it}_interval"][0], leads["chance_interval"][0]) > 0
    ]
    # Runs that tie at a limit on their length can hide step count's recall, but not how it ranks.
    beats = [it for it in beats if it != "step_count" or areas["tuned"][0] >= areas[it][0]]
    gains = {
        name: mean(np.subtract(*it.rates(tallies[name])) for it in strata)
        for name in ("in_use", "tuned", "given")
        if name in tallies
    }
    in_use = gains.pop("in_use")
    return {
        "auroc": {name: _estimates({"auroc": each}) for name, each in areas.items()},
        "rivals": _estimates(rivals),
        "recall_over": leads,
        "beats": beats,
        "beats_step_count": "step_count" in beats,
        "as_good": [it for it in RIVALS if it not in beats],
        "gain_over": {
            name: _estimates({"chance": each, "in_use": each - in_use}, STRICT)
            for name, each in gains.items()
        },
        "within": [
            it.rows[["host", "model"]].iloc[0].to_dict()
            | {"positives": it.rows.stuck.sum(), "negatives": (~it.rows.stuck).sum()}
            | _estimates({"recall": recall, "false_alarms": wrong})
            | {"rivals": _estimates(others)}
            for it, recall, wrong, others in within
        ],
    }


def _estimates(draws: dict[str, Floats], level: float = USUAL) -> Figures:
    ends = (1 - level) / 2, (1 + level) / 2
    intervals = {f"{it}_interval": list(np.quantile(own[1:], ends)) for it, own in draws.items()}
    return {name: each[0] for name, each in draws.items()} | intervals
