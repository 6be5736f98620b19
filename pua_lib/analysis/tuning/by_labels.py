"""Fits the thresholds of each kind of obstacle to spans that are labelled stuck or not.

A threshold is worth lowering if the alarms that this adds are right more often than the precision
that was asked for, and worth raising if those that it removes are right less often. It moves only
as far as the labels clearly support: first for all kinds together, then for each alone.

Reviewed moments were drawn by their attempts, never by their answers. So for this question each
answer counts once, and the weights matter only to rates over all attempts.
"""

from collections.abc import Sequence
from math import sqrt

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pua_lib.analysis.rates import Z
from pua_lib.analysis.tuning import thresholds
from pua_lib.analysis.tuning.rules import Rules
from pua_lib.analysis.tuning.scoring import (
    Figures,
    Spans,
    advice,
    folds,
    is_inside,
    scores,
    tally,
    within,
)
from pua_lib.analysis.tuning.thresholds import HIGHEST, KINDS, Floats
from pua_lib.core.events import ObstacleKind
from pua_lib.core.policy import Policy

# How many standard errors a move must gain. A switch needs `Z`, on labels that the fit never saw.
CAUTION = 1.5
# A higher level is a harder push, so each asks for twice the odds of being right.
ODDS = 2


def judge(rules: Rules, spans: pd.DataFrame, precision: float, seed: int) -> Figures:
    """Fit to all the spans, and score each under a fit that never saw its session."""
    tallies = {name: tally(spans, each) for name, each in rules.all_alarms().items()}
    tallies["tuned"] = pd.concat(
        tally(spans[out], rules.alarms(_fit(rules, spans[~out], precision)))
        for out in folds(spans.group, seed)
    ).sort_index()
    rules.policies["tuned"], in_use = _fit(rules, spans, precision), rules.policies["in_use"]
    # A policy that counts no attempts has to prove itself against the preset that does.
    is_foreign = rules.start != in_use and "given" not in tallies
    if is_foreign and not _beats(tallies["tuned"], tallies["stuck"], precision):
        rules.policies["tuned"], tallies["tuned"] = rules.start, tallies["stuck"]
    name = "given" if "given" in tallies else "tuned"
    new, old = tallies[name], tallies["in_use"]
    is_better = rules.policies[name] != in_use and _beats(new, old, precision)
    is_due = is_better or (is_foreign and not _beats(old, new, precision))
    return rules.scored(tallies) | advice(is_better, is_due)


def _fit(rules: Rules, known: pd.DataFrame, precision: float) -> Policy:
    """While the nudges as a whole are clearly precise enough, ask less of those that are added."""
    best = _fit_at(rules, known, precision)
    for price in (precision / 2, precision / 4):
        if not _is_precise(old := tally(known, rules.alarms(best)), precision):
            break
        bolder = _fit_at(rules, known, price)
        if _catches_more(tally(known, rules.alarms(bolder)), old, precision, CAUTION):
            best = bolder
    return best


def _is_precise(tallied: pd.DataFrame, precision: float) -> bool:
    return bool(scores(tallied)["precision_interval"][0] >= precision)


def _catches_more(new: pd.DataFrame, old: pd.DataFrame, precision: float, errors: float) -> bool:
    """Whether it catches more by so many standard errors, and is clearly precise enough."""
    gained = (_counted(new.alarms, new) - _counted(old.alarms, old))[new.stuck]
    return bool(gained.sum() > errors * sqrt(abs(gained).sum())) and _is_precise(new, precision)


def _fit_at(rules: Rules, known: pd.DataFrame, precision: float) -> Policy:
    policy, tried = rules.start, rules.tried[is_inside(rules.tried.call, known)]
    # Plain arrays, since hundreds of policies are tried.
    spans = known[["begin", "end", "stuck", "group"]].to_records()
    calls, kinds, attempts = (tried[name].to_numpy() for name in ("call", "kind", "attempts"))

    def alarms(policy: Policy, level: int) -> Floats:
        at = np.array([(*policy.watch(kind).levels, *[np.inf] * 4)[level] for kind in KINDS])
        return _counted(within(calls[attempts >= at[kinds]], spans), spans)

    for kind in (None, *(KINDS[at] for at in np.unique(kinds))):
        for level in range(len(_levels(policy, kind))):
            odds = ODDS**level * precision / (1 - precision)
            now, options = alarms(policy, level), _moves(policy, kind, level)
            gains = (_gain(alarms(it, level) - now, odds / (1 + odds), spans) for it in options)
            policy = options[np.argmax([round(gain - CAUTION * luck, 9) for gain, luck in gains])]
    return policy


def _levels(policy: Policy, kind: ObstacleKind | None) -> Sequence[float]:
    return policy.watch(kind).levels if kind else policy.pressure.levels


def _moves(policy: Policy, kind: ObstacleKind | None, level: int) -> list[Policy]:
    """The policy with one threshold changed and those above it following, the nearest first."""
    levels = _levels(policy, kind)
    lowest = int(levels[level - 1]) + 1 if level else thresholds.choices(kind)[0]
    tried = {levels[level], *range(lowest, HIGHEST + level + 1)}
    moved = (
        (*levels[:level], *thresholds.starting_at(to, levels[level:]))
        for to in sorted(tried, key=lambda to: abs(to - levels[level]))
    )
    if kind:
        return [thresholds.with_kinds(policy, {kind: each}) for each in moved]
    return [thresholds.with_levels(policy, each) for each in moved]


def _counted(alarms: ArrayLike, spans: Spans) -> Floats:
    """A stuck span can be caught only once, but each needless alarm counts."""
    return np.where(spans.stuck, np.minimum(alarms, 1), alarms).astype(float)


def _gain(added: Floats, precision: float, spans: Spans) -> tuple[float, float]:
    """What it gains to add so many alarms to each span, and how far luck alone would move that.

    The gain is 0 if exactly the share `precision` of them are right.
    """
    if not added.any():
        return 0, 0
    gains, sizes = added * (np.asarray(spans.stuck) - precision), abs(added)
    by_session = np.bincount(spans.group, gains - sizes * gains.sum() / sizes.sum())
    # The largest of three variances, so that neither one answer nor one session can decide.
    variances = precision * (1 - precision) * added**2, gains**2, by_session**2
    return float(gains.sum()), sqrt(max(map(np.sum, variances)))


def _beats(new: pd.DataFrame, old: pd.DataFrame, precision: float) -> bool:
    """Whether one tally is clearly better than another, and still better with the weights."""
    added = _counted(new.alarms, new) - _counted(old.alarms, old)
    gain, luck = _gain(added, precision, new)
    is_worth_it = gain > Z * luck and _gain(added * new.weight.to_numpy(), precision, new)[0] > 0
    return is_worth_it or _catches_more(new, old, precision, Z)
