"""Fits a signal and its thresholds to catch the sessions that fail their task."""

from collections import Counter
from collections.abc import Iterator, Sequence
from glob import escape
from itertools import combinations, permutations
from math import ceil, comb, inf
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pua_lib.analysis.lookup import only
from pua_lib.analysis.replay import heard_parts
from pua_lib.analysis.tuning import foresight, thresholds
from pua_lib.analysis.tuning.rules import Rules
from pua_lib.analysis.tuning.scoring import (
    Figures,
    advice,
    folds,
    is_inside,
    located,
    scores,
    tally,
)
from pua_lib.core import pressure, signals
from pua_lib.core.order import as_seen_live
from pua_lib.core.policy import Policy
from pua_lib.store.histories import histories
from pua_lib.store.logs import Logs, batches, facts

SIGNALS = (*signals.PLAIN, "weighted")
# A nudge in a failing session's last calls comes too late.
TOO_LATE = 3
FAILING, SUCCESSFUL, SHARED_TASKS = 20, 30, 5
# Several signals compete, so a claim needs the 99% interval.
SURE = 2.58
Signals = Sequence[str]


class Fit(NamedTuple):
    signal: str
    levels: list[float]
    models: dict[str, list[float]]


def judge(rules: Rules, signal: str | None, budget: float, by_model: bool, seed: int) -> Figures:
    """Fit to all the sessions, and score each under a fit that never saw its task."""
    spans = located(rules.logs, _task_spans(rules.logs))
    rows = _units(rules, spans)
    figures: Figures = {"sessions": len(rows), "needs": _needs(rows, budget)}
    figures["groups"] = list(_groups(rules.logs.sessions))
    if figures["needs"]:
        scarcest = min(each["have"] / each["need"] for each in figures["needs"])
        more = ceil(len(rows) / scarcest) - len(rows) if scarcest else None
        return figures | {"more_sessions": more}
    among = [signal] if signal else SIGNALS
    found = _tested(rules, spans, rows, among, budget, by_model, seed)
    alone = [rows[rows.model == it] for it in rows.model.value_counts().index if it]
    models = {it.model.iloc[0]: it for it in [it for it in alone if not _needs(it, budget)][:3]}
    figures["per_model"] = {
        model: found if own.shape == rows.shape else _alone(rules, spans, own, among, budget, seed)
        for model, own in models.items()
    }
    figures["transfers"] = [
        {"fitted_to": one, "tested_on": other, "tuned": scores(_tally(models[other], nudged))}
        for one, other in permutations(models, 2)
        for nudged in [_nudged(models[other], _fit(models[one], among, budget, False))]
    ]
    in_use = rules.policies["in_use"].pressure.signal
    figures["levels_within_budget"] = _fit(rows, [in_use], budget, False).levels
    return figures | found | {"session_calls": list(rows.calls.quantile([0.1, 0.5, 0.9]))}


def _alone(
    rules: Rules, spans: pd.DataFrame, rows: pd.DataFrame, among: Signals, budget: float, seed: int
) -> Figures:
    """The figures that one model's sessions would give without the others."""
    logs = only(rules.logs, list(spans.session[spans.unit.isin(rows.index)]))
    own = Rules(logs, rules.policies["in_use"])
    return _tested(own, located(logs, _task_spans(logs)), rows, among, budget, False, seed)


def _tested(
    rules: Rules,
    spans: pd.DataFrame,
    rows: pd.DataFrame,
    among: Signals,
    budget: float,
    by_model: bool,
    seed: int,
) -> Figures:
    tallies, chosen = {}, list[str]()
    for name, each in rules.all_alarms().items():
        nudges = tally(spans, each).groupby("unit").nudges.any()
        tallies[name] = _tally(rows, nudges.reindex(rows.index, fill_value=False))
        if policy := rules.policies.get(name):
            tallies[name]["score"] = rows[policy.pressure.signal]
    for name, tried in {"tuned": among, "stock": ["streak"], "step_count": ["steps"]}.items():
        parts = []
        for out in folds(rows.group, seed):
            fit = _fit(rows[~out], tried, budget, by_model)
            # Folds may choose different signals, and ranks make them comparable.
            score = rows[fit.signal].rank()[out]
            parts.append(_tally(rows[out], _nudged(rows[out], fit)).assign(score=score))
            chosen += [fit.signal] * (name == "tuned")
        tallies[name], fit = pd.concat(parts), _fit(rows, tried, budget, by_model)
        rules.policies[name] = _as_policy(rules.policies["in_use"], fit)
    figures = foresight.compared(rows, tallies, seed)
    areas, alarms = figures.pop("auroc"), rules.all_alarms()
    spent = (some.calls.call_tokens.astype(float) for _, some in batches(rules.logs))
    calls = rules.calls.assign(tokens=pd.concat(spent, ignore_index=True))
    more = {it: areas[it] | _left(calls, spans, alarms[it]) for it in tallies}
    figures |= rules.scored(tallies, more)
    new = tallies.get("given", tallies["tuned"]).nudges.astype(int)
    is_better = _is_gain(rows, new) and _is_gain(rows, new - tallies["in_use"].nudges)
    return figures | advice(is_better, is_better) | {"signals_chosen": Counter(chosen)}


def _tally(rows: pd.DataFrame, nudged: "pd.Series[bool]") -> pd.DataFrame:
    return rows.assign(alarms=nudged, nudges=nudged, score=nudged)


def _left(calls: pd.DataFrame, spans: pd.DataFrame, alarms: pd.DataFrame) -> Figures:
    """The median calls and tokens that are still to come at a failing session's first nudge."""
    nudges, tokens, sessions = alarms.call[alarms.nudge], calls.tokens, calls.session.cat.codes
    first = sessions.iloc[nudges[is_inside(nudges, spans[spans.stuck])]].drop_duplicates()
    last = sessions.drop_duplicates(keep="last")
    end, spent = first.map(pd.Series(last.index, last)).astype(int), tokens.fillna(0).cumsum()
    left = spent[first.index].rsub(spent[end].to_numpy()).where(tokens[first.index].notna())
    return {"calls_left": (end - first.index).median(), "tokens_left": left.median()}


def _task_spans(logs: Logs) -> pd.DataFrame:
    """A span per session of a task with an outcome. A sub-agent's `unit` is its parent."""
    sessions = logs.sessions.set_index("session", drop=False)
    unit = sessions.session.where(sessions.resolved.notna(), sessions.root)
    stuck = ~unit.map(sessions.resolved).dropna().astype(bool)
    calls = facts(logs, "calls").session.value_counts().reindex(stuck.index, fill_value=0)
    last = calls - 1 - TOO_LATE * (stuck & (unit[stuck.index] == stuck.index))
    spans = pd.DataFrame({"unit": unit, "first": 0, "last": last.clip(lower=-1), "stuck": stuck})
    return spans.dropna().astype({"stuck": bool}).assign(weight=np.nan).reset_index(names="session")


def _units(rules: Rules, spans: pd.DataFrame) -> pd.DataFrame:
    """A row per session with an outcome, with the peak of each signal in its spans."""
    sessions, tried = rules.logs.sessions.set_index("session"), rules.tried
    peaks = pd.DataFrame(dict(_peaks(rules, spans)), index=SIGNALS, dtype=float).T
    # A kind with thresholds of its own nudges whatever the common ones are.
    is_common = np.array([thresholds.is_common(rules.start, kind) for kind in thresholds.KINDS])
    own = np.where(tried.attempts >= thresholds.first_levels(rules.start)[tried.kind], inf, 0)
    tried = tried.assign(score=np.where(is_common[tried.kind], tried.attempts, own))
    tried = tried.merge(spans, left_on="start", right_on="begin").query("call <= end")
    peaks["attempts"] = tried.groupby("session").score.max().reindex(peaks.index)
    task = sessions.task.groupby(sessions.family).transform("first").fillna(sessions.family)
    rows = sessions[["host", "model", "resolved"]].assign(group=pd.factorize(task)[0])
    rows["calls"] = rules.calls.session.value_counts()
    rows = rows.dropna(subset="resolved").join(peaks.groupby(spans.set_index("session").unit).max())
    rows = rows.assign(stuck=~rows.resolved.astype(bool), weight=1.0, drawn=False)
    return rows.fillna({"model": "", "calls": 0} | dict.fromkeys(SIGNALS, 0))


def _peaks(rules: Rules, spans: pd.DataFrame) -> Iterator[tuple[str, list[float]]]:
    base = rules.policies["in_use"]
    settings = base.pressure._replace(signal="weighted", levels=(inf,) * 4)
    calm = base._replace(pressure=settings, frustration=base.frustration._replace(effect="message"))
    lasts = dict(zip(spans.session, spans["last"], strict=True))
    counts = attrgetter(*signals.PLAIN.values())
    parts = (it for it in heard_parts(rules.logs) if lasts.keys() & it["sessions"].session)
    for session, events in (each for part in parts for each in histories(part)):
        state, left, seen = pressure.State(), lasts.get(session, -1), [(0.0,) * len(SIGNALS)]
        for event, is_row in as_seen_live(events):
            if left < 0:
                break
            state, left = pressure.step(state, event, calm)[0], left - is_row
            seen.append((*counts(state.counts), state.score))
        yield session, list(np.max(seen, axis=0))


def _needs(rows: pd.DataFrame, budget: float) -> list[Figures]:
    least = {
        "failing sessions": (int(rows.stuck.sum()), FAILING),
        "successful sessions": (int((~rows.stuck).sum()), max(SUCCESSFUL, ceil(1 / budget))),
        "separate tasks": (rows.group.nunique(), SHARED_TASKS),
    }
    return [{"what": it, "have": have, "need": n} for it, (have, n) in least.items() if have < n]


def _fit(rows: pd.DataFrame, among: Signals, budget: float, by_model: bool) -> Fit:
    """The signal that gains most at thresholds that keep the budget. A tie goes to the first."""
    models = [own for _, own in rows.groupby("model") if (~own.stuck).sum() >= SUCCESSFUL]
    apart = {it.model.iloc[0]: it for it in models if by_model and not _needs(it, budget)}
    apart.pop("", None)

    def fitted(signal: str) -> Fit:
        others = [rows, *(own for own in models if own.model.iloc[0] not in apart)]
        common = np.max([_levels(each, signal, budget) for each in others], axis=0)
        own = {model: _levels(each, signal, budget) for model, each in apart.items()}
        return Fit(signal, thresholds.plain(common), own)

    worth = _within_models(rows, rows.stuck)
    return max(map(fitted, among), key=lambda each: round(worth @ _nudged(rows, each), 6))


def _levels(rows: pd.DataFrame, signal: str, budget: float) -> list[float]:
    """Each level gets half the budget of the one below, less one session to keep it on new ones."""
    peaks = rows[signal].to_numpy()
    peaks = np.minimum(peaks, peaks[peaks < inf].max(initial=0))[~rows.stuck]
    ranked, step = [*np.sort(peaks)[::-1], 0], 0.01 if signal in ("decay", "weighted") else 1
    levels = [0.0]
    for level in range(4):
        allowed = max(int(budget / 2**level * len(ranked)) - 1, 0)
        levels.append(round(max(ranked[allowed], levels[-1]) + step, 2))
    return thresholds.plain(levels[1:])


def _nudged(rows: pd.DataFrame, found: Fit) -> "pd.Series[bool]":
    first = rows.model.map({model: own[0] for model, own in found.models.items()})
    return rows[found.signal] >= first.astype(float).fillna(found.levels[0])


def _within_models(rows: pd.DataFrame, values: "pd.Series[Any]") -> "pd.Series[float]":
    """Less each model's mean, so that telling a weak model from a strong one earns nothing."""
    return values - values.groupby(rows.model).transform("mean")


def _is_gain(rows: pd.DataFrame, added: "pd.Series[int]") -> bool:
    """Whether the nudges that are added clearly go to the sessions that fail."""
    gains = _within_models(rows, rows.stuck) * _within_models(rows, added)
    by_task = gains.groupby(rows.group).sum()
    return bool(round(by_task.sum(), 6) > SURE * by_task.std() * len(by_task) ** 0.5)


def _as_policy(base: Policy, found: Fit) -> Policy:
    """Frustration moves no level in it, and it has no cap, so that it replays as it was fitted."""
    base = thresholds.for_obstacles(base) if found.signal == "attempts" else base
    settings = thresholds.with_levels(base, found.levels, found.signal).pressure
    common = settings._replace(max_nudges=0)
    return base._replace(
        pressure=common,
        frustration=base.frustration._replace(effect="message"),
        models={escape(it): common._replace(levels=tuple(own)) for it, own in found.models.items()},
    )


def _groups(sessions: pd.DataFrame) -> Iterator[Figures]:
    """Each pair of the six largest groups of an outcomes file, by a sign test on shared tasks."""
    runs = sessions.dropna(subset=["group", "task", "resolved"])
    rates = runs.resolved.astype(float).groupby([runs.task, runs.group]).mean().unstack()
    pairs = combinations(sorted(runs.group.value_counts().index[:6]), 2)
    shared = [both for pair in pairs if len(both := rates[list(pair)].dropna()) >= SHARED_TASKS]
    for both in shared:
        (first, second), gaps = both.columns, both.iloc[:, 1] - both.iloc[:, 0]
        fewer, decided = min((gaps > 0).sum(), (gaps < 0).sum()), int((gaps != 0).sum())
        p = 2 * sum(comb(decided, wins) for wins in range(fewer + 1)) / 2**decided
        yield {"first": first, "second": second, "tasks": len(both)} | {
            "first_rate": both[first].mean(),
            "second_rate": both[second].mean(),
            "difference": gaps.mean(),
            "p": min(p * len(shared), 1),
        }
