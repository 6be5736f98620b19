"""Draws the calls that `pua review` asks about, each with a known chance."""

import numpy as np
import pandas as pd

from pua_lib.analysis.tuning.thresholds import Floats, first_levels, for_obstacles
from pua_lib.analysis.tuning.tries import tries
from pua_lib.policies import PolicyLike, load_policy
from pua_lib.store.logs import Logs

# Bands of calls, by how far their attempts lie above the first threshold of their kind. No rule
# comes near the lowest two, which are there to find misses: calls that went well, and the others.
CALM, TROUBLED, BELOW, FAR_ABOVE = -3, -2, -1, 2
SHARES = {CALM: 3, TROUBLED: 5, BELOW: 11, 0: 9, 1: 6, FAR_ABOVE: 6}


def draw(
    logs: Logs,
    count: int,
    known: pd.DataFrame | None = None,
    policy: PolicyLike = "default",
    seed: int | None = None,
) -> pd.DataFrame:
    """Spans of one call, in random order, and none within the spans that are `known`.

    A `weight` is the number of calls that an answer would stand for if it were the only one.
    """
    calls = _banded(logs, policy)
    if known is not None and len(known):
        asked = calls[["session", "index"]].reset_index(names="call").merge(known, on="session")
        calls = calls.drop(asked.call[asked["index"].between(asked["first"], asked["last"])])
    count, rng = min(count, len(calls)), np.random.default_rng(seed)
    # Rare kinds and small projects get more than their share, but no weight grows extreme.
    rarity = calls.groupby(["band", "kind", "project"]).band.transform("size") ** -0.25
    worth = calls.band.map(SHARES) * rarity / rarity.groupby(calls.band).transform("sum")
    calls = calls.assign(chance=_chances(worth.to_numpy(float), count))
    # Even steps along this order spread the draw over the bands, the kinds and the projects.
    calls = calls.sample(frac=1, random_state=rng).sort_values(["band", "kind", "project"])
    steps = np.searchsorted(calls.chance.cumsum(), np.arange(count) + rng.uniform(1e-6, 1 - 1e-6))
    drawn = calls.iloc[rng.permutation(steps)].reset_index(drop=True)
    return drawn[["session"]].assign(
        first=drawn["index"], last=drawn["index"], weight=count / drawn.chance
    )


def _banded(logs: Logs, policy: PolicyLike) -> pd.DataFrame:
    rules, calls = for_obstacles(load_policy(policy)), logs.calls
    tried = tries(logs, rules)
    above = tried.attempts - np.ceil(first_levels(rules))[tried.kind]
    tried = tried.assign(band=above.clip(TROUBLED, FAR_ABOVE))[(tried.attempts > 1) | (above >= 0)]
    nearest = tried.sort_values("band").groupby("call").last().reindex(calls.index)
    quiet = pd.Series(np.where(calls.outcome.isin(["failed", "refused"]), TROUBLED, CALM))
    projects = pd.Series(pd.factorize(logs.sessions.repository)[0], logs.sessions.session)
    return calls[["session", "index"]].assign(
        band=nearest.band.fillna(quiet).astype(int),
        kind=nearest.kind.fillna(-1),
        project=calls.session.map(projects),
    )


def _chances(worth: Floats, count: int) -> Floats:
    """In proportion to `worth` and `count` in all. What would exceed 1 goes to the others."""
    sure = np.zeros(len(worth), bool)
    while True:
        chances = np.where(sure, 1, worth * (count - sure.sum()) / (worth[~sure].sum() or 1))
        if not (chances > 1).any():
            return chances
        sure |= chances > 1
