"""The rules that the tuner compares, and what each would do in some logs."""

from collections.abc import Iterator

import pandas as pd

from pua_lib.analysis.shared import once
from pua_lib.analysis.tuning import thresholds
from pua_lib.analysis.tuning.peers import PEERS, peer_alarms
from pua_lib.analysis.tuning.scoring import Figures, is_inside, scores, within
from pua_lib.analysis.tuning.thresholds import HIGHEST, KINDS, for_obstacles, plain
from pua_lib.analysis.tuning.tries import alarms, tries
from pua_lib.core.attempts import PROVABLE
from pua_lib.core.policy import Policy
from pua_lib.errors import PuaError
from pua_lib.policies import BASE, DEFAULT, load_policy
from pua_lib.resources import resource
from pua_lib.store.logs import Logs, load, numbered

# The common thresholds that every answer shows, by their first.
CHOICES = {f"from_{first}": first for first in range(2, 7)}
RULES = {
    "in_use": "In use",
    "given": "Your choice",
    "tuned": "Fitted",
    **{name: f"From attempt {first}" for name, first in CHOICES.items()},
    "stuck": "Preset stuck",
    "as_shipped": "Preset pua",
    "stock": "Failures in a row",
    "step_count": "Step count",
    **PEERS,
}


def bundled_labels() -> pd.DataFrame:
    return pd.read_csv(resource("data") / "labels.csv").assign(weight=float("nan"))


def bundled_logs() -> Logs:
    """The bundled sessions that have labels."""
    return load(resource("data") / "corpus", session=list(bundled_labels().session.unique()))


class Rules:
    """`policies` has the rules by name, and takes more. Other agents' rules come beside them."""

    def __init__(self, logs: Logs, in_use: Policy) -> None:
        self.logs, self.start = logs, for_obstacles(in_use)
        self.calls, self.tried = numbered(logs), tries(logs, in_use)
        self.policies = {name: self._starting_at(first) for name, first in CHOICES.items()}
        pua, shipped = load_policy(BASE).with_reading(in_use.reading), load_policy(DEFAULT)
        self.policies |= {"in_use": in_use, "as_shipped": pua}
        if (in_use.pressure, in_use.obstacles) != (shipped.pressure, shipped.obstacles):
            self.policies["stuck"] = for_obstacles(pua)
        self._peers = once(logs, "peers", lambda: peer_alarms(logs))
        self._alarms: dict[str, pd.DataFrame] = {}

    def _starting_at(self, first: float) -> Policy:
        levels = thresholds.starting_at(first, self.start.pressure.levels)
        return thresholds.with_levels(self.start, levels)

    def alarms(self, policy: Policy) -> pd.DataFrame:
        if (key := repr(policy)) not in self._alarms:
            watched = thresholds.watched(for_obstacles(policy))
            is_known = watched == thresholds.watched(self.start)
            tried = self.tried if is_known else tries(self.logs, policy)
            self._alarms[key] = alarms(self.logs, policy, tried)
        return self._alarms[key]

    def all_alarms(self) -> dict[str, pd.DataFrame]:
        return {name: self.alarms(each) for name, each in self.policies.items()} | self._peers

    def within(self, nudges_per_100: float) -> Policy:
        for policy in map(self._starting_at, thresholds.choices()):
            if (least := self.totals(self.alarms(policy))["nudges_per_100"]) <= nudges_per_100:
                return policy
        raise PuaError(f"even from attempt {HIGHEST} there are {least:.2g} nudges in 100 calls")

    def totals(self, alarms: pd.DataFrame) -> Figures:
        sessions = self.calls.session.iloc[alarms.call[alarms.nudge]]
        per_100 = 100 * len(sessions) / max(len(self.calls), 1)
        return {"nudges": len(sessions), "nudges_per_100": per_100, "sessions": sessions.nunique()}

    def scored(self, tallies: dict[str, pd.DataFrame], more: Figures | None = None) -> Figures:
        """Each rule's nudges in these logs, its scores by its tally, and `more` by its name."""
        alarms, cases = self.all_alarms(), tallies["in_use"]
        rows = {
            name: self.totals(alarms[name]) | scores(each) | (more[name] if more else {})
            for name, each in tallies.items()
        }
        own = {
            it: rows[it] for it in ("in_use", "given", "tuned", "stock", "as_shipped") if it in rows
        }
        return own | {
            "rules": [{"rule": it, "name": RULES[it]} | rows[it] for it in RULES if it in rows],
            "baselines": {it: row for it, row in rows.items() if it not in own | CHOICES},
            "positives": cases.stuck.sum(),
            "negatives": (~cases.stuck).sum(),
            "drawn": cases.drawn.sum(),
        }

    def ladder(self, name: str) -> Figures:
        """A policy's totals, and a row for each level."""
        settings, calls = self.policies[name].pressure, self.calls
        nudges = self.alarms(self.policies[name]).query("nudge")
        nudges = nudges.join(calls, on="call").astype({"session": "str"})
        nudges = nudges.assign(start=nudges.call - nudges["index"])
        # The obstacle that the agent had last met, if it is one that a check can show to be gone.
        met = self.tried[self.tried.kind.isin(map(KINDS.index, PROVABLE))].astype("int64")
        met = met[["call", "start"]].assign(end=met.call + met.lasted)
        nudges = pd.merge_asof(nudges, met, on="call", by="start")
        last = nudges.start + calls.session.value_counts()[nudges.session].to_numpy() - 1
        nudges["gave_way"] = nudges.end > nudges.call
        nudges["calls_after"] = nudges.end.where(nudges.gave_way, last) - nudges.call
        resolved, rows = self.logs.sessions.set_index("session").resolved, []
        for level, threshold in enumerate(plain(settings.levels), 1):
            own = nudges[nudges.level == level]
            reached = resolved[nudges.session[nudges.level >= level].unique()]
            known = {"labelled": reached.count(), "failed": reached.eq(False).sum()}
            rows.append(
                {"level": level, "threshold": threshold}
                | self.totals(own)
                | {"sessions": len(reached), "gave_way": own.gave_way.mean()}
                | {"calls_after": own.calls_after.median()}
                | (known if resolved.count() else dict.fromkeys(known))
            )
        return {
            "signal": settings.signal,
            "levels": plain(settings.levels),
            "sessions_nudged": nudges.session.nunique(),
            "sessions": len(resolved),
            "rows": rows,
        }

    def kinds(self, spans: pd.DataFrame) -> Iterator[Figures]:
        """For each kind: its thresholds, and the labels of the spans in which it was retried."""
        named = {name: self.policies.get(name) for name in ("in_use", "tuned", "given")}
        for kind in thresholds.watched(self.start):
            own = self.tried[self.tried.kind == KINDS.index(kind)]
            retried = own.call[own.attempts >= thresholds.choices(kind)[0]]
            stuck = spans.stuck[within(retried, spans) > 0]
            yield {"kind": kind, "stuck": stuck.sum(), "not_stuck": (~stuck).sum()} | {
                name: plain(it.watch(kind).levels) if it and it == for_obstacles(it) else None
                for name, it in named.items()
            }

    def moment(self, spans: pd.DataFrame) -> pd.DataFrame:
        """The attempts at an obstacle that lasted, if possible one that is labelled stuck."""
        keys = ["start", "obstacle"]
        common = [at for at, kind in enumerate(KINDS) if thresholds.is_common(self.start, kind)]
        lasting = self.tried[self.tried.kind.isin(common) & (self.tried.attempts > 1)]
        if lasting.empty:
            return pd.DataFrame()
        is_stuck = is_inside(lasting.call, spans[spans.stuck])
        # Long enough to tell the choices apart, and then the first of the kinds.
        ranked = lasting.assign(short=-lasting.attempts.clip(upper=4), doubtful=~is_stuck)
        ranked = ranked.sort_values(["short", "doubtful", "kind"])
        own = self.tried.merge(ranked[keys].head(1)).drop_duplicates("call")
        # A count falls again as old attempts lapse.
        own = own.loc[: own.attempts.idxmax()].drop_duplicates("attempts").head(HIGHEST)
        rows = self.calls.loc[own.call].astype({"session": "str"})
        rows = rows.assign(kind=KINDS[own.kind.iloc[0]], attempt=own.attempts.to_numpy())
        for name in CHOICES:
            rows[name] = self.alarms(self.policies[name]).query("nudge").set_index("call").level
        return rows
