"""One pass of the pressure machine over the logs, kept as a table of running counts."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from math import inf
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from pua_lib.analysis.shared import once
from pua_lib.analysis.tuning.peers import peer_alarms
from pua_lib.analysis.tuning.targets import WINDOW, Floats
from pua_lib.core import pressure
from pua_lib.core.checks import failures, is_same_failure, still_failing
from pua_lib.core.events import Arrival, Call, Event, Failure, Frustrated, Interrupt, Prompt
from pua_lib.core.order import as_seen_live
from pua_lib.core.policy import Policy, Pressure, Weights
from pua_lib.core.signals import DECIMALS, PLAIN
from pua_lib.store.histories import histories, parts
from pua_lib.store.logs import TOKENS, Logs, store_of, tokens_so_far
from pua_lib.store.schema import Tables

COUNTS = list(dict.fromkeys([*Weights._fields, *PLAIN.values()]))
_FLAGS = ("is_call", "counted", "frustrated", "ends_lift", "stepped_in")
_DTYPES = (
    {"session": "str", "index": "int64", "lasts": "boolean"}
    | dict.fromkeys(_FLAGS, "bool")
    | dict.fromkeys(COUNTS, "float64")
)


def trace(logs: Logs, policy: Policy) -> pd.DataFrame:
    """A row for each event that can move the counts or show the person stepping in.

    The counts are those of an agent that is never nudged. `index` is the call on whose row a
    replay shows the event, and `calls_left` and `tokens_left` are what was spent after that call.
    """

    def unnudged(settings: Pressure) -> Pressure:
        return settings._replace(signal="streak", levels=(inf,) * 4, max_nudges=0)

    calm = policy._replace(
        pressure=unnudged(policy.pressure),
        frustration=policy.frustration._replace(effect="message"),
        models={glob: unnudged(settings) for glob, settings in policy.models.items()},
    )
    rows = map(
        partial(_trace, calm), parts(store_of(logs).tables, (Call, Arrival, Prompt, Interrupt))
    )
    return once(
        logs, ("trace", calm), lambda: _with_facts(logs, pd.concat(rows, ignore_index=True))
    )


def scores(
    counts: Mapping[str, Floats] | pd.DataFrame, signal: str, weights: Mapping[str, float]
) -> Floats:
    """What `signals.score` gives, for every row of a trace."""
    terms = {PLAIN[signal]: 1} if signal in PLAIN else weights
    total = sum(weight * np.asarray(counts[count]) for count, weight in terms.items() if weight)
    return np.asarray(np.round(total, DECIMALS))


def _trace(policy: Policy, part: Tables) -> pd.DataFrame:
    models = part["sessions"].set_index("session").model.fillna("").to_dict()
    rows = [
        (session, *row)
        for session, events in histories(part)
        for row in _rows(events, policy.for_model(models[session]))
    ]
    return pd.DataFrame(rows, columns=list(_DTYPES)).astype(_DTYPES)


def _with_facts(logs: Logs, frame: pd.DataFrame) -> pd.DataFrame:
    calls, models = logs.calls, logs.sessions.set_index("session").model
    spent = logs.replies.groupby("session")[TOKENS].sum().sum(axis="columns")
    so_far = tokens_so_far(calls, logs.replies).astype(float)
    facts = calls[["session", "index"]].assign(
        call=np.arange(len(calls)),
        calls_left=calls.groupby("session").cumcount(ascending=False),
        tokens_left=calls.session.map(spent).astype(float) - so_far,
        model=calls.session.map(models),
        **peer_alarms(logs, calls),
    )
    return frame.merge(facts, on=["session", "index"])


def _rows(events: list[Event], policy: Policy) -> Iterator[tuple[Any, ...]]:
    # A lift that changes no level shows which events would take a real one away.
    state, index, counts = pressure.State(lift=1), 0, attrgetter(*COUNTS)
    seen = list(as_seen_live(events))
    for at, (event, is_call) in enumerate(seen):
        state, decisions = pressure.step(state, event, policy)
        if not isinstance(event, Call | Prompt | Interrupt):
            continue
        kinds = set(map(type, decisions))
        lasts, stepped_in = None, True
        if isinstance(event, Call):
            if event.outcome == "failed" and event.check:
                lasts = _lasts(event, (seen[later] for later in range(at + 1, len(seen))))
            stepped_in = event.refused_by == "person"
        elif isinstance(event, Prompt):
            stepped_in = bool(event.frustrated_default)
        flags = is_call, Failure in kinds, Frustrated in kinds, not state.lift, stepped_in
        yield index, lasts, *flags, *counts(state.counts)
        state, index = state if state.lift else state._replace(lift=1), index + is_call


def _lasts(failed: Call, later: Iterable[tuple[object, bool]]) -> bool | None:
    """Whether this failure still stands after the window. None if its check is not run in it."""
    failing, lasts, calls = failures(failed), None, 0
    for event, is_call in later:
        if (calls := calls + is_call) > WINDOW:
            break
        if isinstance(event, Call) and event.check:
            if not (failing := still_failing(failing, event)):
                return False
            if event.outcome == "failed" and is_same_failure(failing, failures(event)):
                lasts = True
    return lasts
