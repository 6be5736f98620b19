"""Score nudges against stretches in which an engineer would have stepped in.

    python benchmarks/stuck.py CORPUS [MORE_LABELS ...]

A folder of labels has `sessions.csv`, the sessions that were read whole, and `stretches.csv`. Those
in `labels/` beside this file are model-labelled, blind to any policy. `file` is relative to CORPUS,
as COLLECTION/HOST/REPOSITORY/..., and `first` and `last` are calls' indexes.
"""

import argparse
from pathlib import Path

import pandas as pd

import pua_lib
from pua_lib import stats

# `stuck` was first designed without these repositories, and revised after its score on them.
HELD_OUT = (
    "FSM1+cipher-box",
    "entireio+git-sync",
    "jakobtfaber+dsa110-FLITS",
    "raman325+lock_code_manager",
    "roo-oliv+monodreams",
)
# A nudge so many calls from a stretch still catches it.
NEAR = 2


def score(steps, stretches):
    """Precision is stretches caught, over those and the nudges near no stretch."""
    nudges = steps[steps.nudge].reset_index(names="call")
    pairs = stretches.reset_index(names="stretch").merge(nudges[["call", "session", "index"]])
    pairs = pairs[pairs["index"].between(pairs["first"] - NEAR, pairs["last"] + NEAR)]
    stretches = stretches.assign(caught=stretches.index.isin(pairs.stretch))
    wrong = nudges[~nudges.call.isin(pairs.call)].assign(caught=False)
    judged = pd.concat([stretches[stretches.caught], wrong], ignore_index=True)
    clear = stretches[stretches.confidence == "clear"]
    for name, rows in {"precision": judged, "recall": stretches, "clear": clear}.items():
        rate = stats.rate(rows, rows.caught)
        print(f"  {name}: {rate.hits} of {rate.n}, {rate.rate:.0%}", end=" ")
        print(f"({rate.low:.0%} to {rate.high:.0%})")
    for kind, rows in stretches.groupby("kind"):
        print(f"    {kind}: {rows.caught.sum()} of {len(rows)}")
    print(f"  wrong at L3 or above: {(wrong.level >= 3).sum()}")
    if "obstacle" in wrong:
        print(f"  wrong, by kind: {wrong.obstacle.value_counts().to_dict()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("labels", type=Path, nargs="*")
    parser.add_argument("--design", action="store_true", help="score the other repositories")
    options = parser.parse_args()
    folders = [Path(__file__).with_name("labels"), *options.labels]
    read, stretches = (
        pd.concat((pd.read_csv(folder / name) for folder in folders), ignore_index=True)
        for name in ("sessions.csv", "stretches.csv")
    )
    read = read[read.file.str.split("/").str[2].isin(HELD_OUT) != options.design]
    stretches = stretches[stretches.session.isin(read.session)]
    repositories = {options.corpus.joinpath(*file.split("/")[:3]) for file in read.file}
    logs = pua_lib.load(*sorted(repositories))
    moved = read.calls != read.session.map(logs.calls.session.value_counts())
    print(f"{len(read)} sessions, {read.calls.sum()} calls, {len(stretches)} stretches.")
    print(f"Sessions that no longer have the calls that were labelled: {moved.sum()}")
    for policy in ("stuck", "pua"):
        print(policy)
        steps = pua_lib.replay(logs, policy).astype({"session": str})
        score(steps[steps.session.isin(read.session)], stretches)


if __name__ == "__main__":
    main()
