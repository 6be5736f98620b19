"""Every attempt at an obstacle, from one pass over the logs, and what any thresholds make of them.

Attempts are counted without regard to thresholds. So trying other thresholds needs no replay.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from math import inf

import pandas as pd

from pua_lib.analysis.replay import decisions_of, heard_parts
from pua_lib.analysis.shared import once
from pua_lib.analysis.tuning.thresholds import KINDS, first_levels, for_obstacles
from pua_lib.core.events import Event
from pua_lib.core.order import as_seen_live
from pua_lib.core.policy import Policy
from pua_lib.core.tries import FIELDS, calmed, tries_in
from pua_lib.policies import DEFAULT
from pua_lib.store import results
from pua_lib.store.histories import python_values
from pua_lib.store.logs import Logs


def tries(logs: Logs, policy: Policy) -> pd.DataFrame:
    """A row of `FIELDS` per attempt, in order, at the kinds that the policy watches.

    `call` is a row of `Logs.calls`, and `start` the first row of its session.
    """
    calm = calmed(for_obstacles(policy))
    is_kept = calm.obstacles == calmed(results.shipped()[DEFAULT]).obstacles

    def follow(_: str, events: list[Event]) -> list[list[list[int]]]:
        return [tries_in(as_seen_live(events), calm)]

    def work() -> pd.DataFrame:
        frames, start = [], 0
        for part in heard_parts(logs):
            rows, sizes = [], Counter(python_values(part["calls"].session))
            names = [results.TRIES if is_kept else None]
            for session, (own,) in results.of(part, names, list[list[int]], follow):
                rows += [[start + call, start, *rest] for call, *rest in own]
                start += sizes[session]
            frames.append(pd.DataFrame(rows, columns=["call", "start", *FIELDS[1:]], dtype="int32"))
        return pd.concat(frames, ignore_index=True)

    return once(logs, ("tries", calm.obstacles), work)


def alarms(logs: Logs, policy: Policy, tried: pd.DataFrame) -> pd.DataFrame:
    """A row per `call` at which the policy holds the agent to be stuck, with its `level`.

    `nudge` says whether the level rose there. `tried` must be of the kinds that the policy watches.
    """
    is_plain = policy.pressure.signal == "attempts" and policy.frustration.effect == "message"
    if not is_plain or policy.models or policy.pressure.max_nudges:
        steps = decisions_of(logs, policy)
        steps = steps.loc[steps.nudge | (steps.counted & (steps.level > 0)), ["level", "nudge"]]
        return steps.assign(level=steps.level.clip(lower=1)).reset_index(names="call")
    over = tried[tried.attempts >= first_levels(policy)[tried.kind]]
    rows = pd.DataFrame(_rises(over, policy), columns=["call", "level", "nudge"], dtype="int64")
    return rows.groupby("call", as_index=False).max().astype({"nudge": bool})


def _rises(over: pd.DataFrame, policy: Policy) -> Iterator[tuple[int, int, bool]]:
    """The rule of `core.attempts`, for a table of attempts."""
    watches = list(map(policy.watch, KINDS))
    levels: dict[tuple[int, int], int] = {}
    raised: dict[int, int] = {}
    for call, start, obstacle, clock, kind, tried, _ in over.to_numpy().tolist():
        watch, level = watches[kind], levels.get((start, obstacle), 0)
        reached = bisect_right(watch.levels, tried)
        if rises := reached > level and clock - raised.get(start, -inf) >= watch.cooldown:
            level = levels[start, obstacle] = level + 1 if watch.cooldown else reached
            raised[start] = clock
        yield call, level, rises
