"""Simulate trials on the bundled sessions, with seeded coins: python benchmarks/trials.py [TRIALS]

A trial draws real sessions, with replacement, until it has twice its planned size. With no effect,
each keeps its real outcome. With one, some of the told arm's failures become successes.
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd

import pua_lib
from pua_lib import stats
from pua_lib.core import machine
from pua_lib.core.events import Call, Nudge
from pua_lib.core.order import as_seen_live
from pua_lib.store.logs import full_histories
from pua_lib.trials.design import Design, Enrolment
from pua_lib.trials.effect import CRITICAL, estimate, planned_size
from pua_lib.trials.plan import EFFECTS
from pua_lib.trials.pool import Pool
from pua_lib.trials.records import Record
from pua_lib.trials.report import analyse

LOOKS = 40
# The shares of failures and of successes that lack an outcome, in the told and the untold arm.
MISSING = {
    "none": ((0, 0), (0, 0)),
    "2% at random": ((0.02, 0.02), (0.02, 0.02)),
    "5% at random": ((0.05, 0.05), (0.05, 0.05)),
    "10% of told failures": ((0.1, 0), (0, 0)),
    "uneven": ((0.55, 0.3), (0.4, 0.4)),
}


def due_sessions(logs):
    """The sessions with an outcome in which a nudge was due."""
    steps, sessions = pua_lib.replay(logs, "pua"), logs.sessions
    due = sessions[sessions.session.isin(steps.session[steps.nudge])].dropna(subset="resolved")
    return due.assign(outcome=due.resolved)


def due_nudges(logs):
    """Each coin that a trial by nudge would have tossed, and whether its obstacle gave way."""
    policy, design, found = pua_lib.load_policy("pua"), Design("", "nudge", 1, "", (), ""), {}
    roots = dict(zip(logs.sessions.session, logs.sessions.root, strict=True))
    for session, events in full_histories(logs):
        state, trial = machine.State(), Enrolment(design, session, session)
        for event, _ in as_seen_live(events):
            state, decisions = machine.step(state, event, policy)
            if isinstance(event, Call) and event.outcome != "running" and trial.is_measuring:
                trial = trial.after(event)
            if Nudge in map(type, decisions) and trial.may_toss:
                trial = trial.toss(state.pressed.obstacles)
            found[session, trial.tosses] = roots[session], trial.gave_way
    return pd.DataFrame(found.values(), columns=["session", "outcome"]).dropna()


def simulate(units, group, size, effect, trials, looks=LOOKS):
    """A row for each trial. A `group`, which is a session or a task, is drawn whole."""
    random = np.random.default_rng(0)
    groups = [rows.to_numpy(float) for _, rows in units.groupby(group).outcome]
    rescued = effect / (1 - units.outcome.mean())
    ends = np.linspace(0, 2 * size, looks + 1).astype(int)[1:] if not effect else [size]
    rows = []
    for _ in range(trials):
        drawn = [groups[at] for at in random.integers(len(groups), size=ends[-1])]
        members = np.repeat(np.arange(len(drawn)), list(map(len, drawn)))[: ends[-1]]
        told = random.random(len(members)) < 0.5
        lucky = told & (random.random(len(members)) < rescued)
        values = np.maximum(np.concatenate(drawn)[: ends[-1]], lucky)
        seen = {
            end: found
            for end in ends
            if (found := estimate(values[:end], told[:end], size, **{f"{group}s": members[:end]}))
        }
        if effect:
            covers = seen[size].low <= effect <= seen[size].high
            rows.append({"power": seen[size].low > 0, "interval holds the effect": covers})
        else:
            rows.append(
                {
                    "false verdict at the planned size": seen[size].is_clear,
                    f"false verdict at any of {looks} looks": any(
                        e.is_clear for e in seen.values()
                    ),
                    "the same with a one-look interval": any(
                        is_clear_once(found, end / size) for end, found in seen.items()
                    ),
                }
            )
    return pd.DataFrame(rows)


def is_clear_once(found, share):
    """The baseline: 1.96 standard errors."""
    error = (found.high - found.value) / CRITICAL * 2 / (share**0.5 + share**-0.5)
    return abs(found.value) > 1.96 * error


def with_missing(shares, effect, trials):
    """The verdicts of trials by session at the planned size, where half of the untold succeed."""
    random, size = np.random.default_rng(0), planned_size(EFFECTS["session"])
    design = Design("0" * 16, "session", size, "stuck", (), "")
    for _ in range(trials):
        records, known = [], 0
        while known < size:
            key, told = f"{len(records):016}", random.random() < 0.5
            resolved = random.random() < 0.5 + effect * told
            outcome = None if random.random() < shares[not told][resolved] else resolved
            records.append(Record(design.trial, "due", key, key, 1, told=told, resolved=outcome))
            known += outcome is not None
        yield analyse(Pool(design, records, 0)).figures["verdict"]


def cases(logs):
    sessions, sizes = due_sessions(logs), {by: planned_size(EFFECTS[by]) for by in EFFECTS}
    repeated = sessions[sessions.task.notna() & sessions.task.duplicated(keep=False)]
    return {
        "by session": (sessions, "session", sizes["session"], EFFECTS["session"]),
        "by session, paired": (repeated, "task", sizes["session"], EFFECTS["session"]),
        "by nudge": (due_nudges(logs), "session", sizes["nudge"], EFFECTS["nudge"]),
    }


def main(trials="2000"):
    for name, (units, group, size, effect) in cases(pua_lib.load()).items():
        drawn = f"{len(units)} units in {units[group].nunique()} {group}s"
        print(f"{name}: {drawn}, rate {units.outcome.mean():.0%}, size {size}, effect {effect}")
        for planted in (0, effect):
            found = simulate(units, group, size, planted, int(trials))
            for column in found:
                print(f"  {column}: {stats.describe(stats.rate(found, found[column]))}")
    for name, shares in MISSING.items():
        for effect in (0, 0.1, 0.2):
            verdicts = Counter(with_missing(shares, effect, int(trials) // 10))
            print(f"missing {name}, effect {effect}: {dict(verdicts)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
