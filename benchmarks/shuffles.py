"""How often the tuner claims a gain that cannot be there: python benchmarks/shuffles.py [LOGS].

It shuffles the outcomes within each model and harness, and tunes again, once for each seed.
"""

import sys
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pua_lib import Logs, load, load_policy, replay
from pua_lib.analysis.tuning.evaluation import Evaluation
from pua_lib.analysis.tuning.fitting import Fitter
from pua_lib.analysis.tuning.study import make_target, study_target, tunable
from pua_lib.analysis.tuning.targets import Outcomes
from pua_lib.analysis.tuning.traces import trace

SHUFFLES = 200


def shuffled(logs: Logs, shuffles: int) -> Iterator[Evaluation]:
    policy = load_policy("pua")
    real = make_target(logs, "outcomes", trace(logs, tunable(policy)))
    in_use = {"in_use": (policy.pressure, replay(logs, policy).nudge.to_numpy())}
    unit_of_row = pd.Series(real.units.index[real.row_unit])
    for seed in range(shuffles):
        outcomes = real.units.resolved.astype(bool).groupby(real.unit_stratum)
        units = real.units.assign(
            resolved=outcomes.transform(np.random.default_rng(seed).permutation)
        )
        fitter = Fitter(Outcomes(real.rows, units, unit_of_row), 0.05)
        with threadpool_limits(1):
            found = study_target(fitter, in_use, seed=seed, compare_models=False)
        assert found.pooled, "too few sessions with outcomes"
        yield found.pooled


if __name__ == "__main__":
    claims: Counter[str] = Counter()
    for done, found in enumerate(shuffled(load(*sys.argv[1:]), SHUFFLES), 1):
        claims["better"] += found.verdict == "better"
        claims["beats chance"] += found.beats("chance")
        claims["switch"] += found.worth_switching("tuned")
        if done % 20 == 0:
            print(f"Of {done} shuffles: {dict(claims)}", flush=True)
