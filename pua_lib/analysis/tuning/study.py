"""The tuner from end to end: pick the target, evaluate out of sample, then fit to everything."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from glob import escape
from itertools import permutations
from math import ceil
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from threadpoolctl import threadpool_limits

from pua_lib.analysis.replay import replay
from pua_lib.analysis.shared import once
from pua_lib.analysis.tuning import ladders
from pua_lib.analysis.tuning.evaluation import Evaluation, Fixed, evaluate
from pua_lib.analysis.tuning.fitting import SIGNALS, Fit, Fitter, folds
from pua_lib.analysis.tuning.peers import PEERS
from pua_lib.analysis.tuning.targets import Flags, Outcomes, Reruns, Target, View
from pua_lib.analysis.tuning.traces import trace
from pua_lib.codec import decode
from pua_lib.core.policy import Ladder, Obstacles, Policy, Pressure
from pua_lib.errors import PuaError
from pua_lib.policies import PolicyLike, load_policy
from pua_lib.store.gather import check_reading
from pua_lib.store.logs import Logs, store_of

FOLDS = 5
MOST_ROUNDS = 5
# Rounds smooth out the luck of the split, which matters less as the data grow.
ROWS_FOR_ALL_ROUNDS = 40_000
MOST_MODELS = 3
AS_SHIPPED = np.array([2, 3, 4, 5])

TargetName = Literal["outcomes", "failures"]
# By name, a policy's settings and whether it nudges at each call of the logs.
Replayed = Mapping[str, tuple[Pressure, Flags]]


@dataclass(frozen=True)
class Study:
    """All that the tuner worked out. `Tuning` is made from it."""

    fitter: Fitter
    # What there is too little of, as (have, need). If anything, nothing is fitted.
    shortfall: Mapping[str, tuple[int, int]]
    fit: Fit | None = None
    pooled: Evaluation | None = None
    rounds: int = 0
    per_model: Mapping[str, Evaluation] = field(default_factory=dict)
    transfers: Mapping[tuple[str, str], Evaluation] = field(default_factory=dict)
    # For `in_use`, `given` and `fit`: the policy, and what its levels do.
    policies: Mapping[str, Policy] = field(default_factory=dict)
    ladders: Mapping[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def more_sessions(self) -> int | None:
        """About how many more sessions like these would be enough, where that can be told."""
        if not set(self.shortfall) <= set(self.fitter.target.nouns):
            return None
        scarcest = min((have / need for have, need in self.shortfall.values()), default=0)
        sessions = len(self.fitter.target.units)
        return ceil(sessions / scarcest) - sessions if scarcest else None


def make_target(logs: Logs, name: TargetName | None, rows: pd.DataFrame) -> Target:
    sessions = logs.sessions.set_index("session")
    sessions = sessions.assign(
        fold_group=_groups(sessions),
        calls=logs.calls.session.value_counts(),
        replies=logs.replies.session.value_counts(),
    )
    if name == "failures" or not (name or _mostly_labelled(sessions)):
        return Reruns(rows, sessions, rows.session)
    unit = sessions.index.to_series().where(sessions.resolved.notna(), sessions.root)
    return Outcomes(rows, sessions[sessions.resolved.notna()], rows.session.map(unit))


def _mostly_labelled(sessions: pd.DataFrame) -> bool:
    labelled = int(sessions.resolved.count())
    return labelled >= min(100, max(1, sessions.root.nunique() / 2))


def _groups(sessions: pd.DataFrame) -> "pd.Series[int]":
    """Sessions that share a task, or an ancestor by sub-agent or fork, are one group."""
    family = pd.factorize(sessions.family)[0]
    task = pd.factorize(sessions.task)[0]
    known, size = task >= 0, 2 * len(sessions)
    links = coo_array(
        (np.ones(known.sum()), (family[known], len(sessions) + task[known])), (size, size)
    )
    return pd.Series(connected_components(links, directed=False)[1][family], sessions.index)


def study(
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
) -> Study:
    if not 0 < false_alarms < 1:
        raise PuaError(f"false_alarms must be a fraction between 0 and 1, not {false_alarms}")
    if not 0 < nudges_per_100 <= 100:
        raise PuaError(f"nudges_per_100 must be above 0 and at most 100, not {nudges_per_100}")
    for name, value, known in (
        ("target", target, get_args(TargetName)),
        ("signal", signal, SIGNALS),
    ):
        if value not in (None, *known):
            raise PuaError(f"{name} must be one of {', '.join(known)}, not {value!r}")
    base = load_policy(policy)
    check_reading(store_of(logs), base.reading)
    policies = {"in_use": base}
    if levels is not None:
        if signal == "weighted" and not any(base.pressure.weights):
            raise PuaError("levels for the weighted signal need a policy that has weights")
        try:
            ladder = decode(np.asarray(levels).tolist(), Ladder)
        except (TypeError, ValueError):
            raise PuaError(f"levels must be four rising numbers above 0, not {levels!r}") from None
        policies["given"] = ladders.with_ladder(base, signal or base.pressure.signal, ladder)

    def work() -> Study:
        rows = trace(logs, tunable(base))
        aim = make_target(logs, target, rows)
        budget = false_alarms if isinstance(aim, Outcomes) else nudges_per_100
        fitter = Fitter(aim, budget, [signal] if signal else SIGNALS, by_model=by_model)
        steps = {name: replay(logs, each) for name, each in policies.items()}
        nudges = {
            name: (it.pressure, steps[name].nudge.to_numpy()) for name, it in policies.items()
        }
        # The matrices are so small that threads only get in each other's way.
        with threadpool_limits(1):
            found = study_target(fitter, nudges, seed=seed)
        if found.fit:
            policies["fit"] = fitted_policy(base, found.fit)
            steps["fit"] = ladders.replay_trace(rows, policies["fit"])
        after = ladders.aftermath(logs)
        described = {
            name: ladders.describe(logs, each.pressure, steps[name], after)
            for name, each in policies.items()
        }
        return replace(found, policies=policies, ladders=described)

    options = target, false_alarms, nudges_per_100, by_model, seed, signal
    return once(logs, ("study", policies, *options), work)


def tunable(base: Policy) -> Policy:
    """The base policy, less whatever would make its nudges differ from the fitted ones."""
    pressure = base.pressure._replace(max_nudges=0)
    if pressure.debounce == "repeated-command":
        # It reads a memory that the level fills, so the counts would depend on L1.
        pressure = pressure._replace(debounce="same-command")
    return base._replace(
        pressure=pressure,
        frustration=base.frustration._replace(effect="message"),
        models={},
        obstacles=Obstacles(),
    )


def left_out(base: Policy) -> list[str]:
    """The settings of the base policy that `tunable` takes away."""
    kept = tunable(base)
    changed = {
        f"pressure.max_nudges = {base.pressure.max_nudges}": base.pressure.max_nudges,
        f'pressure.debounce = "{base.pressure.debounce}"': (
            base.pressure.debounce != kept.pressure.debounce
        ),
        **{f'[models."{glob}"]': True for glob in base.models},
    }
    return [setting for setting, differs in changed.items() if differs]


def fitted_policy(base: Policy, fit: Fit) -> Policy:
    policy = ladders.with_ladder(tunable(base), fit.signal, fit.levels.tolist(), fit.weights)
    return policy._replace(
        models={
            escape(model): policy.pressure._replace(levels=tuple(levels.tolist()))
            for model, levels in fit.models.items()
        }
    )


def study_target(
    fitter: Fitter, replayed: Replayed, *, seed: int = 0, compare_models: bool = True
) -> Study:
    target = fitter.target
    everything = np.ones(len(target.units), bool)
    if shortfall := target.shortfall(everything, fitter.budget):
        return Study(fitter, shortfall)
    rng, fixed = np.random.default_rng(seed), _fixed_rules(fitter, replayed)
    rounds = int(np.clip(MOST_ROUNDS * ROWS_FOR_ALL_ROUNDS // len(target.rows), 2, MOST_ROUNDS))

    def cross_validate(units: Flags) -> Evaluation:
        splits = [list(folds(target.unit_group, units, FOLDS, rng)) for _ in range(rounds)]
        return evaluate(fitter, splits, fixed, rng)

    pooled, fit = cross_validate(everything), fitter.fit(fitter.choose(everything, rng), everything)
    models = _models_with_enough(target, fitter.budget) if compare_models else {}
    per_model = {
        name: pooled if units.all() else cross_validate(units) for name, units in models.items()
    }
    transfers = {}
    for source, other in permutations(models, 2):
        # By folds, because two models have often run the very same tasks.
        both = folds(target.unit_group, models[source] | models[other], FOLDS, rng)
        splits = [(train & models[source], test & models[other]) for train, test in both]
        transfers[source, other] = evaluate(fitter, [splits], fixed, rng)
    return Study(fitter, {}, fit, pooled, rounds, per_model, transfers)


def _fixed_rules(fitter: Fitter, replayed: Replayed) -> Fixed:
    rows, streak = fitter.target.rows, fitter.view("streak", {})
    fixed = {"as_shipped": (streak, streak.nudges(AS_SHIPPED))}
    for peer in PEERS:
        view = View(fitter.target, rows[peer].to_numpy(float))
        fixed[peer] = view, view.rising
    # Several events may show on one call's row. A nudge there is put down to the failure.
    shown = rows.sort_values("counted", kind="stable").drop_duplicates("call", keep="last").call
    for name, (settings, nudged) in replayed.items():
        view = fitter.view(settings.signal, settings.weights._asdict())
        fixed[name] = view, shown.index[nudged[shown.to_numpy()]].to_numpy()
    return fixed


def _models_with_enough(target: Target, budget: float) -> dict[str, Flags]:
    names = target.units.model.value_counts().index
    models = {str(name): target.unit_model == name for name in names}
    enough = [item for item in models.items() if not target.shortfall(item[1], budget)]
    return dict(enough[:MOST_MODELS])
