"""Every attempt at an obstacle in one recorded session, without regard to thresholds."""

from collections.abc import Iterable
from itertools import count
from math import inf

from pua_lib.core import attempts
from pua_lib.core.events import Call, Event, Intent, Prompt, Stop
from pua_lib.core.obstacles import State
from pua_lib.core.policy import Obstacles, Policy

# `call` is the one on which a replay shows the attempt. `obstacle` is a number within the session,
# and `kind` a place among `Obstacles`. `lasted` is the calls until the obstacle's check passed, or
# -1 if it never did.
FIELDS = ["call", "obstacle", "clock", "kind", "attempts", "lasted"]


def calmed(policy: Policy) -> Policy:
    """With thresholds that are never reached, as `tries_in` needs."""
    watches = (each._replace(levels=(inf,)) for each in policy.obstacles)
    return policy._replace(obstacles=Obstacles._make(watches))


def tries_in(live: Iterable[tuple[Event | Intent, bool]], calm: Policy) -> list[list[int]]:
    """No level rises here, so `level` holds an obstacle's number. A count that restarts has 0."""
    state, call, numbers = State(), 0, count(1)
    rows: list[list[int]] = []
    waiting: dict[int, list[list[int]]] = {}
    for event, is_row in live:
        before, at = state, call
        if isinstance(event, Call):
            (state, cleared), call = attempts.after_call(state, event, calm), call + is_row
            for row in (row for each in cleared for row in waiting.pop(each.level, ())):
                row[-1] = at - row[0]
        elif isinstance(event, Prompt):
            state = attempts.after_prompt(state, event, calm)
        elif isinstance(event, Stop):
            state, at = attempts.after_stop(state, event, calm), max(call - 1, 0)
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
                kind = Obstacles._fields.index(met.kind)
                rows.append([at, met.level, state.calls, kind, met.attempts, -1])
                waiting.setdefault(met.level, []).append(rows[-1])
    return [row for row in rows if row[0] < call]
