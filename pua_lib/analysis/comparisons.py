"""Replays set side by side: sessions by how hard they were, and policies by what they decide."""

from functools import partial

import numpy as np
import pandas as pd

from pua_lib.analysis.replay import by_session, decisions_of, decisions_under, presets_like
from pua_lib.analysis.shared import once
from pua_lib.core.events import column
from pua_lib.core.guard import ACTIONS
from pua_lib.core.policy import Policy
from pua_lib.policies import PolicyLike, load_policy
from pua_lib.store.gather import check_reading
from pua_lib.store.logs import Logs, store_of
from pua_lib.store.workers import Workers


def rank_sessions(logs: Logs, steps: pd.DataFrame) -> pd.DataFrame:
    """A row per session that has calls, those with the most failures under pressure first.

    Args:
        logs: From `load` or `ingest`.
        steps: A `replay` of them.
    """
    pressed = steps[steps.counted & (steps.level > 0)].session.value_counts()
    peaks = steps.loc[steps.groupby("session")["count"].idxmax()].set_index("session")["index"]
    sessions = by_session(logs, steps).query("calls > 0")
    return sessions.assign(
        under_pressure=sessions.session.map(pressed).fillna(0).astype("int64"),
        peak_call=sessions.session.map(peaks),
    ).sort_values(
        ["under_pressure", "failures", "calls"], ascending=False, kind="stable", ignore_index=True
    )


def replay_presets(logs: Logs, policy: PolicyLike = "default") -> pd.DataFrame:
    """A row per preset and call, with what that preset would have decided.

    Args:
        logs: From `load` or `ingest`.
        policy: Its rows come first. If it is no preset, it is added as `NAME (yours)`.
    """
    own = load_policy(policy)
    return once(logs, ("presets", own), lambda: _side_by_side(logs, own))


def episode_peaks(episodes: pd.DataFrame, steps: pd.DataFrame) -> pd.DataFrame:
    """A row per episode, with the highest level at any of its failures.

    Args:
        episodes: Rows of `episodes`.
        steps: A `replay`, or `replay_presets`, which gives a row per policy and episode.
    """
    failures = episodes.explode("failed_at")
    failures = failures[["session", "start"]].assign(index=failures.failed_at.astype(int))
    policy = ["policy"] if "policy" in steps else []
    levels = failures.merge(steps[[*policy, "session", "index", "level"]])
    return levels.groupby([*policy, "session", "start"], as_index=False)[["level"]].max()


def _side_by_side(logs: Logs, own: Policy) -> pd.DataFrame:
    check_reading(store_of(logs), own.reading)
    known = presets_like(own)
    policies = [*known.values()]
    frames = map(
        partial(_decisions, logs.calls), policies, decisions_under(logs, policies, Workers())
    )
    decided = dict(sorted(zip(known, frames, strict=True), key=lambda it: known[it[0]] != own))
    if own not in policies:
        yours = _decisions(logs.calls, own, decisions_of(logs, own))
        decided = {f"{own.name} (yours)": yours} | decided
    calls = pd.concat([logs.calls[["session", "index"]]] * len(decided), ignore_index=True)
    codes = np.repeat(np.arange(len(decided), dtype="int8"), len(logs.calls))
    policy = pd.Series(pd.Categorical.from_codes(codes, pd.Index([*decided])), name="policy")
    rows = pd.concat(decided.values(), ignore_index=True)
    return pd.concat([policy, calls, rows], axis="columns")


def _decisions(calls: pd.DataFrame, policy: Policy, steps: pd.DataFrame) -> pd.DataFrame:
    failed = calls[column("failed", policy.pressure.detector)].fillna(False).astype(bool)
    category = calls.get(column("guard", policy.guard.detector))
    blocking = [name for name, action in ACTIONS[policy.enforcement].items() if action == "block"]
    unknown, fired = pd.Series(None, calls.index, "str"), steps.guard != "pass"
    return pd.DataFrame(
        {
            **{name: steps[name] for name in ("level", "counted", "nudge")},
            "detected": failed & calls.kind.isin(policy.pressure.tools),
            "guard": unknown if category is None else steps.guard,
            "guard_category": unknown if category is None else category.where(fired),
            "blocked": steps.guard.isin(blocking),
        }
    )
