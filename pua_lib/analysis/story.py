"""What happened in one session, as plain data."""

from typing import Any, Literal, NamedTuple

import pandas as pd

from pua_lib.analysis.claims import claims
from pua_lib.analysis.cost import costs
from pua_lib.analysis.episodes import episodes
from pua_lib.analysis.gaps import gaps
from pua_lib.analysis.lookup import only
from pua_lib.analysis.replay import replay
from pua_lib.policies import PolicyLike
from pua_lib.store.logs import Logs, ancestors, store_of


class Stretch(NamedTuple):
    """Calls during which the level stood above L0. `cause` is the call that raised it."""

    start: int
    end: int
    peak: int
    cause: int
    ending: Literal["breakthrough", "eased", "never"]
    # The kinds of obstacle that its nudges were about.
    kinds: tuple[str, ...]


class Story(NamedTuple):
    calls: pd.DataFrame
    # The replies of the session and of its sub-agents, priced.
    costs: pd.DataFrame
    sub_agents: list[str]
    stuck: list[Stretch]
    gaps: pd.DataFrame
    # The table of the last event, and the evidence for a last claim of success.
    last: str | None
    claim: str | None
    # The last call of each check that never passed again.
    failing: list[int]


def story(logs: Logs, session: str, policy: PolicyLike) -> Story:
    # `logs.sessions` would work out the repository of every other session too.
    sessions = store_of(logs).tables["sessions"]
    roots = ancestors(sessions.session, sessions.parent)
    is_below = (roots == session) | (sessions.parent == session)
    sub_agents = sessions.session[is_below & (sessions.session != session)].tolist()
    family = only(logs, [session, *sub_agents])
    own = only(family, [session])
    calls, checks = replay(own, policy), episodes(own)
    ends = {
        table: frame.seq.max()
        for table in ("calls", "prompts", "stops", "interrupts")
        if len(frame := getattr(own, table))
    }
    last = max(ends, key=ends.__getitem__, default=None)
    claim = None
    if last == "stops" and own.stops.claims_done.fillna(False).iloc[-1]:
        made = claims(own)
        is_last = made["index"] == len(calls) - 1
        claim = next(iter(made.evidence[is_last]), "unknown")
    failing = checks["last"][~checks.recovered & checks.check_kind.notna()].sort_values().tolist()
    found = gaps(own, policy)
    return Story(calls, costs(family), sub_agents, _stuck(calls), found, last, claim, failing)


def _stuck(steps: pd.DataFrame) -> list[Stretch]:
    raised = (steps.level > 0) | steps.nudge
    stretches = []
    for _, run in steps[raised].groupby((~raised).cumsum()):
        start, end = run["index"].iloc[[0, -1]].tolist()
        failures = steps["index"][steps.counted & (steps["index"] <= start)].tolist()
        ending: Any = "breakthrough" if steps.breakthrough[end : end + 2].any() else "eased"
        if end == len(steps) - 1 and steps.level.iloc[-1]:
            ending = "never"
        peak = max(run.level.max(), 1)
        kinds = tuple(run.obstacle.dropna().unique())
        cause = failures[-1] if failures and not kinds else start
        stretches.append(Stretch(start, end, peak, cause, ending, kinds))
    return stretches
