"""Whether 40 answers recover a preference that was planted: python benchmarks/planted.py [LOGS].

A scripted reviewer answers the moments that `pua review` would draw. It says "stuck" from a given
attempt at any obstacle, and slips now and then; or else it tosses a coin.
"""

import argparse
from collections import Counter

import numpy as np

import pua_lib
from pua_lib.analysis.shared import SharedLogs
from pua_lib.analysis.tuning import by_labels
from pua_lib.analysis.tuning.moments import draw
from pua_lib.analysis.tuning.rules import Rules
from pua_lib.analysis.tuning.scoring import located
from pua_lib.analysis.tuning.thresholds import first_levels
from pua_lib.analysis.tuning.tries import tries

ANSWERS = 40
# The attempt from which the reviewer says "stuck", and the share of answers that it gets wrong.
REVIEWERS = [(2, 0), (2, 0.1), (5, 0), (5, 0.1), (3, 0.1), (3, 0.5)]


def review(logs, first, slips, seed):
    policy = pua_lib.load_policy()
    tried = tries(logs, policy).join(logs.calls[["session", "index"]], on="call")
    # A kind with thresholds of its own is judged that much sooner or later.
    later = first_levels(policy)[tried.kind] - policy.pressure.levels[0]
    counted = (tried.attempts - later).where((tried.attempts > 1) | (later < 0))
    attempts = counted.groupby([tried.session, tried["index"]]).max().rename("attempts")
    moments = draw(logs, ANSWERS, seed=seed).join(attempts, on=["session", "last"])
    slipped = np.random.default_rng(seed).random(len(moments)) < slips
    return moments.assign(stuck=(moments.attempts >= first) != slipped)


def advised(logs, first, slips, seed):
    """The first of the common thresholds that the tuner advises, or "keep"."""
    rules = Rules(logs, pua_lib.load_policy())
    spans = located(logs, review(logs, first, slips, seed))
    found = by_labels.judge(rules, spans, precision=0.5, seed=seed)
    return "keep" if found["advice"] == "keep" else int(rules.policies["tuned"].pressure.levels[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*")
    parser.add_argument("--project", help="only this project's sessions")
    parser.add_argument("--runs", type=int, default=40)
    options = parser.parse_args()
    hosts = ["claude-code", "codex", "copilot-cli", "pi"]
    logs = SharedLogs(pua_lib.load(*options.logs, project=options.project, host=hosts))
    print(logs)
    for first, slips in REVIEWERS:
        who = "A coin" if slips == 0.5 else f"From attempt {first}, {slips:.0%} slips"
        answers = Counter(advised(logs, first, slips, seed) for seed in range(options.runs))
        print(f"{who}: {dict(answers.most_common())}", flush=True)
