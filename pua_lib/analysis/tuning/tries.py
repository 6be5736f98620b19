"""Every attempt at an obstacle, from one pass over the logs, and what any thresholds make of them.

Attempts are counted without regard to thresholds. So trying other thresholds needs no replay.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import count
from math import inf

import pandas as pd

from pua_lib.analysis.replay import decisions_of, heard_parts
from pua_lib.analysis.shared import once
from pua_lib.analysis.tuning.thresholds import KINDS, first_levels, for_obstacles
from pua_lib.core import attempts
from pua_lib.core.events import Call, Event, Prompt, Stop
from pua_lib.core.obstacles import State
from pua_lib.core.order import as_seen_live
from pua_lib.core.policy import Obstacles, Policy
from pua_lib.store.histories import histories
from pua_lib.store.logs import Logs

# `call` is the row of `Logs.calls` on which a replay shows the attempt, and `start` the first row
# of its session. `obstacle` is a number within the session, and `kind` a place in `KINDS`.
# `lasted` is the calls until the obstacle's check passed, or -1 if it never did.
COLUMNS = ["call", "start", "obstacle", "clock", "kind", "attempts", "lasted"]


def tries(logs: Logs, policy: Policy) -> pd.DataFrame:
    """A row of `COLUMNS` per attempt, in order, at the kinds that the policy watches."""
    watches = (each._replace(levels=(inf,)) for each in for_obstacles(policy).obstacles)
    calm = policy._replace(obstacles=Obstacles._make(watches))

    def work() -> pd.DataFrame:
        frames, start = [], 0
        for part in heard_parts(logs):
            rows = []
            for _, events in histories(part):
                end = start + sum(isinstance(event, Call) for event in events)
                rows += [row for row in _follow(events, calm, start) if row[0] < end]
                start = end
            frames.append(pd.DataFrame(rows, columns=COLUMNS, dtype="int32"))
        return pd.concat(frames, ignore_index=True)

    return once(logs, ("tries", calm.obstacles), work)


def _follow(events: list[Event], calm: Policy, start: int) -> list[list[int]]:
    """No level rises here, so `level` holds an obstacle's number. A count that restarts has 0."""
    state, call, numbers = State(), start, count(1)
    rows: list[list[int]] = []
    waiting: dict[int, list[list[int]]] = {}
    for event, is_row in as_seen_live(events):
        before, at = state, call
        if isinstance(event, Call):
            (state, cleared), call = attempts.after_call(state, event, calm), call + is_row
            for row in (row for each in cleared for row in waiting.pop(each.level, ())):
                row[-1] = at - row[0]
        elif isinstance(event, Prompt):
            state = attempts.after_prompt(state, event, calm)
        elif isinstance(event, Stop):
            state, at = attempts.after_stop(state, event, calm), max(call - 1, start)
        if state is before:
            continue
        for place, met in enumerate(state.open):
            if met.met != state.calls:
                continue
            known = before.known(met.kind, met.key)
            is_new = met.attempts > known.attempts or met.recent != known.recent
            if not met.level:
                met, is_new = met._replace(level=next(numbers)), is_new or met.attempts > 1
                state = state._replace(open=(*state.open[:place], met, *state.open[place + 1 :]))
            if is_new and calm.watch(met.kind).enabled:
                kind = KINDS.index(met.kind)
                rows.append([at, start, met.level, state.calls, kind, met.attempts, -1])
                waiting.setdefault(met.level, []).append(rows[-1])
    return rows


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
