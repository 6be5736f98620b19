"""Runs logs through the machines: what a policy would have decided, call by call."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count

import pandas as pd

from pua_lib.analysis.shared import SharedLogs, once
from pua_lib.core.events import Event
from pua_lib.core.order import as_seen_live
from pua_lib.core.policy import Policy
from pua_lib.core.replay import CALM, HEARD, Row
from pua_lib.policies import PolicyLike, load_policy
from pua_lib.store import results
from pua_lib.store.gather import check_reading
from pua_lib.store.histories import parts
from pua_lib.store.logs import TOKENS, Logs, facts, store_of
from pua_lib.store.schema import Tables
from pua_lib.store.workers import Workers, spread

# Below this, starting workers takes longer than replaying.
PARALLEL_FROM_CALLS = 150_000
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
    return parts(store_of(logs).tables, HEARD)


def presets_like(policy: Policy) -> dict[str, Policy]:
    """Every preset by name, fit to replay the same logs."""
    return {name: each.with_reading(policy.reading) for name, each in results.shipped().items()}


def decide_part(policies: Sequence[Policy], part: Tables) -> list[pd.DataFrame]:
    """For each policy, the columns that `replay` adds."""
    models = part["sessions"].set_index("session").model.fillna("").to_dict()

    def decide(session: str, events: list[Event]) -> list[list[Row | None]]:
        live = list(as_seen_live(events))
        return [results.decided(live, each.for_model(models[session])) for each in policies]

    found = list(results.of(part, [*map(results.name_of, policies)], list[Row | None], decide))
    dtypes = {name: _DTYPES.get(name, "bool") for name in Row._fields}
    frames = []
    for at in range(len(policies)):
        # Most rows are alike, and a frame is slow to make from many.
        kinds = defaultdict[Row | None, int](count().__next__)
        rows = [*map(kinds.__getitem__, chain.from_iterable(own[at] for _, own in found))]
        frame = pd.DataFrame([each or CALM for each in kinds], columns=Row._fields).astype(dtypes)
        frames.append(frame.take(rows).reset_index(drop=True))
    return frames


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
