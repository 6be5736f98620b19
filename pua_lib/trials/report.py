"""What a trial's records show: the effect, the verdict, and all that could mislead."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pua_lib.policies import UNNAMED, is_preset
from pua_lib.store.logs import Logs, PathText
from pua_lib.trials import wording
from pua_lib.trials.design import Design
from pua_lib.trials.effect import Effect, estimate
from pua_lib.trials.pool import Pool, coins, has_sessions_of, pool

ARMS = {"told": True, "untold": False}
OUTCOMES = {"session": "success", "nudge": "gave_way"}


class TrialReport(NamedTuple):
    """The state of a trial. [Trials](trials.md#the-report-in-python) lists the keys and columns.

    Printed, it is the answer of `pua trial report`.

    Attributes:
        figures: What `pua trial report --json` prints.
        units: A row for each coin that was tossed.
    """

    figures: dict[str, Any]
    units: pd.DataFrame

    def __str__(self) -> str:
        return "\n".join(wording.answer(self.figures))


def trial_report(
    logs: Logs | None = None, *, files: Sequence[PathText] = (), outcomes: PathText | None = None
) -> TrialReport | None:
    """Compare the two groups of a trial. None if there is no trial.

    Args:
        logs: They add tokens, tasks and any outcomes that they hold.
        files: Trial files, which are pooled. Without them this machine's latest trial is read,
            unless `logs` are the bundled ones or hold none of its sessions.
        outcomes: A file that says which sessions resolved their task.

    Raises:
        PuaError: A file cannot be read, or the files are of different trials.
    """
    if logs and logs.bundled and not files:
        return None
    paths = [files] if isinstance(files, str | Path) else files
    pooled = pool(list(map(Path, paths)), logs, Path(outcomes) if outcomes else None)
    if not pooled or (logs and not files and not has_sessions_of(pooled, logs)):
        return None
    report = analyse(pooled)
    if logs and not logs.text and not is_preset(report.figures["policy"]):
        report.figures["policy"] = UNNAMED
    return report


def analyse(pooled: Pool) -> TrialReport:
    design, units = pooled.design, coins(pooled)
    tested = units[units.same_policy]
    missing = _compare(design, tested, tested.outcome.isna())
    is_skewed = bool(missing and missing.is_clear)
    # By nudge, whether there can be an outcome is settled before the toss, so none is lost.
    owed = tested if design.by == "session" or is_skewed else tested.dropna(subset="outcome")
    effect, verdict = _judge(design, owed)
    labelled = {record.session for record in pooled.records if record.resolved is not None}
    figures = {
        **design._asdict(),
        "policy": design.policy_name,
        "outcome": OUTCOMES[design.by],
        "verdict": verdict,
        "effect": _plain(effect and Effect(*np.clip(effect, -1, 1))),
        "sessions": len({record.session for record in pooled.records}),
        "units": int(tested.outcome.count()),
        "arms": {name: _arm(tested[tested.told == told]) for name, told in ARMS.items()},
        "labelled_not_due": len(labelled - set(units.session)),
        "repeated_tasks": 0,
        "token_ratio": None,
        "checks": None,
        "missing_differs": is_skewed,
        "other_policy": len(units) - len(tested),
        "policy_changed": bool(units.changed.any()),
        "damaged_lines": pooled.damaged,
    }
    del figures["rules"]
    if design.by == "session":
        ratio = _compare(design, tested, np.log(tested.tokens.astype(float).clip(lower=1)))
        figures["token_ratio"] = _plain(ratio and Effect(*np.exp(np.clip(ratio, -20, 20))))
        runs = tested.task[tested.outcome.notna()].value_counts()
        figures["repeated_tasks"] = int(runs.gt(1).sum())
    else:
        figures["checks"] = _plain(_compare(design, tested, tested.checks))
    figures["warnings"] = [*wording.caveats(figures, units), *wording.imbalances(figures)]
    return TrialReport(figures, units)


def _judge(design: Design, units: pd.DataFrame) -> tuple[Effect | None, str]:
    """The effect and the verdict, which hold whatever the missing outcomes were.

    People label failures less readily than successes, and a nudge may change that. So each end
    of the interval is taken with all the missing outcomes set to push it outwards.
    """
    seen, worst, best = (
        _compare(design, units, outcomes)
        for outcomes in (units.outcome, *map(units.outcome.fillna, (~units.told, units.told)))
    )
    if not (seen and worst and best):
        return None, "too_little_data"
    effect = Effect(seen.value, worst.low, best.high)
    if effect.is_clear:
        return effect, "helps" if effect.low > 0 else "harms"
    is_settled = units.outcome.count() >= design.size and not (worst.is_clear or best.is_clear)
    return effect, "no_clear_effect" if is_settled else "too_little_data"


def _compare(design: Design, units: pd.DataFrame, values: Any) -> Effect | None:
    known = units[values.notna()]
    tasks = known.task.fillna(known.session) if "task" in known else None
    return estimate(
        values.dropna().to_numpy(float),
        known.told.to_numpy(),
        design.size,
        pd.factorize(known.session)[0],
        None if tasks is None else pd.factorize(tasks)[0],
    )


def _plain(effect: Effect | None) -> dict[str, float] | None:
    return {name: round(float(n), 4) for name, n in effect._asdict().items()} if effect else None


def _arm(units: pd.DataFrame) -> dict[str, Any]:
    def summary(column: str, how: str) -> float | None:
        value = units[column].agg(how) if column in units and units[column].count() else None
        return None if value is None else round(float(value), 4)

    return {
        "due": len(units),
        "sessions": units.session.nunique(),
        "missing": int(units.outcome.isna().sum()),
        "hits": int(units.outcome.sum()),
        "rate": summary("outcome", "mean"),
        "median_tokens": summary("tokens", "median"),
        "mean_checks": summary("checks", "mean"),
    }
