"""Runs logs through the machines: what a policy would have decided, call by call."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count
from typing import NamedTuple

import pandas as pd

from pua_lib.analysis.shared import SharedLogs, once
from pua_lib.core import machine, pressure
from pua_lib.core.events import (
    Arrival,
    Breach,
    Breakthrough,
    Call,
    Decision,
    Event,
    Failure,
    Intent,
    Nudge,
    ObstacleKind,
    Pattern,
    Prompt,
    Repeat,
    Stop,
    Verdict,
)
from pua_lib.core.order import as_seen_live
from pua_lib.core.policy import Policy
from pua_lib.policies import PolicyLike, load_policy, presets
from pua_lib.store.gather import check_reading
from pua_lib.store.histories import histories, parts
from pua_lib.store.logs import TOKENS, Logs, facts, store_of
from pua_lib.store.schema import Tables
from pua_lib.store.workers import Workers, spread


class Row(NamedTuple):
    """The state after a call, and what was decided since the call before."""

    count: int  # type: ignore[assignment]
    score: float
    level: int
    counted: bool
    pattern: Pattern | None
    nudge: bool
    obstacle: ObstacleKind | None
    breakthrough: bool
    repeated: bool
    guard: Verdict


# Below this, starting workers takes longer than replaying.
PARALLEL_FROM_CALLS = 150_000
# The only events that move the machines.
_HEARD = (Call, Arrival, Prompt, Stop)
_CALM = Row(0, 0, 0, False, None, False, None, False, False, "pass")
_DTYPES = {"count": "int64", "score": "float64", "level": "int64"}
_DTYPES |= dict.fromkeys(("pattern", "obstacle", "guard"), "str")


def replay(
    logs: Logs, policy: PolicyLike = "default", *, workers: int = 1, scheduler: str | None = None
) -> pd.DataFrame:
    """A row per answered call, in order, with the policy's decisions.

    To the columns of `Logs.calls` it adds `count`, `score` and `level` (after it), `counted`
    (a failure was counted), `pattern`, `nudge` (the level rose), `obstacle` (the nudge's kind),
    `breakthrough`, `repeated` and `guard`. What is decided between two calls shows on the second,
    but a nudge at a stop shows on the turn's last call.

    Args:
        logs: From `load` or `ingest`.
        policy: A preset's name, the path of a policy file, or a loaded policy.
        workers: Processes for a large replay. Above 1, a script needs the `__main__` guard.
        scheduler: The address of a Dask scheduler, whose workers then replay instead.
    """
    rules = load_policy(policy)
    check_reading(store_of(logs), rules.reading)
    return pd.concat([logs.calls, decisions_of(logs, rules, workers, scheduler)], axis="columns")


def decisions_of(
    logs: Logs, policy: Policy, workers: int = 1, scheduler: str | None = None
) -> pd.DataFrame:
    """Only the columns that `replay` adds."""
    # A report goes on to compare the presets, and one pass over the events serves them all.
    known = [*presets_like(policy).values()] if isinstance(logs, SharedLogs) else []
    together = known if policy in known else [policy]
    return decisions_under(logs, together, Workers(workers, scheduler))[together.index(policy)]


def decisions_under(logs: Logs, policies: list[Policy], workers: Workers) -> list[pd.DataFrame]:
    def decide() -> list[pd.DataFrame]:
        small = len(facts(logs, "calls")) < PARALLEL_FROM_CALLS
        decided = spread(partial(decide_part, policies), heard_parts(logs), workers, small=small)
        return [pd.concat(each, ignore_index=True) for each in zip(*decided, strict=True)]

    return [each.copy(deep=False) for each in once(logs, ("replay", policies), decide)]


def heard_parts(logs: Logs) -> Iterator[Tables]:
    return parts(store_of(logs).tables, _HEARD)


def presets_like(policy: Policy) -> dict[str, Policy]:
    """Every preset by name, fit to replay the same logs."""
    return {name: load_policy(name).with_reading(policy.reading) for name in presets()}


def decide_part(policies: Sequence[Policy], part: Tables) -> list[pd.DataFrame]:
    """For each policy, the columns that `replay` adds."""
    models = part["sessions"].set_index("session").model.fillna("").to_dict()
    sessions = [(session, list(as_seen_live(events))) for session, events in histories(part)]
    dtypes = {name: _DTYPES.get(name, "bool") for name in Row._fields}
    frames = []
    for policy in policies:
        each = (decide_rows(events, policy.for_model(models[name])) for name, events in sessions)
        # Most rows are alike, and a frame is slow to make from many.
        kinds = defaultdict[Row, int](count().__next__)
        rows = [*map(kinds.__getitem__, chain.from_iterable(each))]
        frame = pd.DataFrame([*kinds], columns=Row._fields).astype(dtypes)
        frames.append(frame.take(rows).reset_index(drop=True))
    return frames


def decide_rows(live: Iterable[tuple[Event | Intent, bool]], policy: Policy) -> list[Row]:
    state, skips = machine.replay_start(policy), machine.replay_skips(policy)
    rows: list[Row] = []
    decisions: list[Decision] = []
    for event, ends_row in live:
        if not skips(state.pressed, event):
            state, decided = machine.step(state, event, policy)
            # No call may follow a stop.
            if decided and rows and isinstance(event, Stop):
                rows[-1] = _nudged(rows[-1], decided)
            else:
                decisions += decided
        if ends_row:
            pressed = state.pressed
            is_calm = not (decisions or pressed.score or pressed.level or pressed.counts.streak)
            rows.append(_CALM if is_calm else _row(pressed, decisions, policy))
            decisions = []
    return rows


def _row(state: pressure.State, decisions: list[Decision], policy: Policy) -> Row:
    count = pressure.count(state, policy)
    if not decisions:
        return Row(count, state.score, state.level, *_CALM[3:])
    kinds = set(map(type, decisions))
    verdicts = [decision.verdict for decision in decisions if isinstance(decision, Breach)]
    row = Row(
        count=count,
        score=state.score,
        level=state.level,
        counted=Failure in kinds,
        pattern=state.pattern if Failure in kinds else None,
        nudge=Nudge in kinds,
        obstacle=None,
        breakthrough=Breakthrough in kinds,
        repeated=Repeat in kinds,
        guard=verdicts[0] if verdicts else "pass",
    )
    return _nudged(row, decisions)


def _nudged(row: Row, decisions: Iterable[Decision]) -> Row:
    """A nudge at an obstacle shows with its level, even if that has fallen again."""
    for each in decisions:
        if isinstance(each, Nudge) and each.kind:
            row = row._replace(level=max(row.level, each.level), nudge=True, obstacle=each.kind)
    return row


def by_session(logs: Logs, steps: pd.DataFrame) -> pd.DataFrame:
    """A row per session: its facts, and the totals of a replay."""
    totals = (
        steps.assign(
            failed=steps.outcome == "failed",
            spinning=steps.pattern == "SPINNING",
            breach=steps.guard != "pass",
        )
        .groupby("session")
        .agg(
            calls=("index", "size"),
            failures=("failed", "sum"),
            masked=("masked", "sum"),
            peak_level=("level", "max"),
            nudges=("nudge", "sum"),
            spinning=("spinning", "sum"),
            breakthroughs=("breakthrough", "sum"),
            repeats=("repeated", "sum"),
            breaches=("breach", "sum"),
        )
        .reindex(logs.sessions.session, fill_value=0)
        .astype("int64")
    )
    kinds = steps.dropna(subset="obstacle").drop_duplicates(["session", "obstacle"])
    totals["obstacles"] = kinds.groupby("session").obstacle.agg(" ".join).astype("str")
    tokens = logs.replies.groupby("session")[TOKENS].sum(min_count=1)
    totals["tokens"] = tokens.sum(axis="columns", min_count=1)
    return logs.sessions.join(totals, on="session")
