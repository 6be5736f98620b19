"""`tune`, and its result as the public sees it."""

from collections.abc import Sequence
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from pua_lib.analysis.tuning import wording
from pua_lib.analysis.tuning.bootstrap import Estimate
from pua_lib.analysis.tuning.evaluation import Evaluation
from pua_lib.analysis.tuning.fitting import SIGNALS
from pua_lib.analysis.tuning.groups import compare_groups
from pua_lib.analysis.tuning.ladders import plain
from pua_lib.analysis.tuning.policy_file import policy_text
from pua_lib.analysis.tuning.step_caps import step_caps
from pua_lib.analysis.tuning.study import Study, TargetName, left_out, study
from pua_lib.policies import PolicyLike
from pua_lib.store.logs import Logs

_OWN = ("tuned", "stock", "as_shipped", "in_use", "given")
# Each rival, with the signals that it is simpler than.
_SIMPLER = {
    "step_count": set(SIGNALS) - {"steps"},
    "stock": set(SIGNALS) - {"steps", "streak"},
    "attempts": {"weighted"},
}


class Tuning(NamedTuple):
    """What `tune` found.

    Attributes:
        verdict: `better`, `no_better` or `too_little_data`.
        figures: All that `pua tune --json` prints.
        policy: The text of the fitted policy file, or None with too little data. Where `levels`
            were given, the file of that ladder.
    """

    verdict: str
    figures: dict[str, Any]
    policy: str | None


def tune(
    logs: Logs,
    policy: PolicyLike = "default",
    *,
    target: TargetName | None = None,
    false_alarms: float = 0.05,
    nudges_per_100: float = 1,
    by_model: bool = False,
    seed: int = 0,
    levels: Sequence[float] | None = None,
    signal: str | None = None,
) -> Tuning:
    """Score a ladder of four thresholds, fit another, and compare them out of sample.

    Args:
        logs: From `load` or `ingest`.
        policy: The policy in use. It also supplies all that is not tuned.
        target: `outcomes` or `failures`. By default, outcomes where the logs have them.
        false_alarms: With outcomes, the share of successful sessions that may be nudged.
        nudges_per_100: Without outcomes, the nudges allowed in 100 calls.
        by_model: Give each model with enough data thresholds of its own.
        seed: Decides the folds and the bootstrap.
        levels: Four rising thresholds to score beside those of the policy.
        signal: The only signal to fit, and the one that `levels` apply to.
    """
    return publish(
        study(
            logs,
            policy,
            target=target,
            false_alarms=false_alarms,
            nudges_per_100=nudges_per_100,
            by_model=by_model,
            seed=seed,
            levels=levels,
            signal=signal,
        )
    )


def publish(found: Study) -> Tuning:
    target, given = found.fitter.target, "given" in found.policies
    figures: dict[str, Any] = {
        "verdict": "too_little_data",
        "advice": "collect",
        "target": target.name,
        "unit": target.unit,
        "budget": found.fitter.budget,
        "sessions": len(target.units),
        "levels": found.ladders["given" if given else "in_use"]["rows"],
        "ladders": found.ladders,
        "step_caps": list(step_caps(target)),
        "groups": compare_groups(target.units).to_dict("records"),
    }
    if found.pooled:
        switch = found.pooled.worth_switching("given" if given else "tuned")
        figures |= _fitted(found) | {"advice": "switch" if switch else "keep"}
    else:
        unknown = dict.fromkeys(("recall", "false_alarms"))
        figures |= dict.fromkeys(_OWN[:3], unknown) | {
            "baselines": {"step_count": unknown},
            "needs": [
                {"what": what, "have": have, "need": need}
                for what, (have, need) in found.shortfall.items()
            ],
            "more_sessions": found.more_sessions,
        }
    figures = _for_json(figures)
    figures["headline"] = wording.headline(figures)
    text = None
    if given:
        text = policy_text(found.policies["given"], ["Made by pua tune --levels."])
    elif found.pooled:
        text = policy_text(found.policies["fit"], wording.header(figures))
    return Tuning(figures["verdict"], figures, text)


def _fitted(found: Study) -> dict[str, Any]:
    fitter, fit, pooled, base = found.fitter, found.fit, found.pooled, found.policies["in_use"]
    assert fit is not None
    assert pooled is not None
    in_use = fitter.view(base.pressure.signal, base.pressure.weights._asdict())
    everything = np.ones(len(fitter.target.units), bool)
    return _evaluation(pooled) | {
        "rounds": found.rounds,
        "session_calls": np.quantile(fitter.target.unit_calls, [0.1, 0.5, 0.9]).tolist(),
        "fit": {
            "signal": fit.signal,
            "weights": dict(fit.weights),
            "levels": plain(fit.levels),
            "budgets": (fitter.budget * fitter.target.shares).tolist(),
            "models": {model: plain(levels) for model, levels in fit.models.items()},
            "nudges": len(fitter.nudges(fit, fitter.view(fit.signal, fit.weights))),
            "left_out": left_out(base),
        },
        "levels_within_budget": plain(in_use.ladders(everything, fitter.budget)[0]),
        "as_good": [
            rule for rule, than in _SIMPLER.items() if fit.signal in than and not pooled.beats(rule)
        ],
        "per_model": {model: _evaluation(each) for model, each in found.per_model.items()},
        "transfers": [
            {"fitted_to": fitted, "tested_on": tested} | _evaluation(each)
            for (fitted, tested), each in found.transfers.items()
        ],
    }


def _evaluation(evaluation: Evaluation) -> dict[str, Any]:
    methods = dict(evaluation.methods)
    return {
        "verdict": evaluation.verdict,
        "positives": evaluation.positives,
        "negatives": evaluation.negatives,
        **{name: methods.pop(name) for name in _OWN if name in methods},
        "baselines": methods,
        "rivals": evaluation.rivals,
        "recall_over": evaluation.margins,
        "beats": [rival for rival in evaluation.margins if evaluation.beats(rival)],
        "gain_over": evaluation.gains,
        "within": evaluation.strata,
        "signals_chosen": evaluation.chosen,
        "stepped_in": evaluation.stepped_in,
    }


def _for_json(value: Any) -> Any:
    """An estimate becomes a number and an `_interval`, and NaN becomes null."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, list):
        return list(map(_for_json, value))
    if not isinstance(value, dict):
        return (
            value
            if not isinstance(value, float)
            else None
            if isnan(value)
            else round(float(value), 6)
        )
    fields = {}
    for name, field in value.items():
        if isinstance(field, Estimate):
            fields[name], *fields[f"{name}_interval"] = map(_for_json, field)
        else:
            fields[name] = _for_json(field)
    return fields
