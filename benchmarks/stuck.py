"""Score each policy's nudges against labelled calls: python benchmarks/stuck.py LOGS LABELS.csv

LABELS has a row for each failed call of some sessions: `session`, `index`, `label` (stuck, working
or unsure) and, for a stuck call, the number of its `stretch`. LOGS may be a store.
"""

import sys

import pandas as pd

import pua_lib
from pua_lib import stats

POLICIES = ("stuck", "pua", "tuned")


def score(steps, labels):
    """Precision and recall. A nudge on a call without a label counts as a false one."""
    calls = steps[steps.session.isin(labels.session)].merge(labels, "left", ["session", "index"])
    nudges = calls[calls.nudge & (calls.label != "unsure")]
    stuck = calls.groupby("stretch").agg(
        session=("session", "first"), first=("index", "min"), last=("index", "max")
    )
    nudged = calls[calls.nudge]
    caught = [
        nudged["index"][nudged.session == session].between(first, last).any()
        for session, first, last in stuck.itertuples(index=False)
    ]
    return {
        "precision": stats.rate(nudges, nudges.label == "stuck"),
        "recall": stats.rate(stuck, pd.Series(caught, stuck.index)),
    }


def main(logs, labels):
    logs = pua_lib.load(logs)
    labels = pd.read_csv(labels, usecols=["session", "index", "label", "stretch"])
    for policy in POLICIES:
        for name, rate in score(pua_lib.replay(logs, policy), labels).items():
            interval = f"{rate.low:.0%} to {rate.high:.0%}"
            print(f"{policy:8}{name:10}{rate.hits} of {rate.n}: {rate.rate:.0%} ({interval})")


if __name__ == "__main__":
    main(*sys.argv[1:])
