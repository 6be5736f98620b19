"""`tune`, and its result."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import pandas as pd

from pua_lib import history
from pua_lib.analysis import answers
from pua_lib.analysis.tuning import by_labels, by_outcomes, thresholds, wording
from pua_lib.analysis.tuning.rules import Rules, bundled_labels, bundled_logs
from pua_lib.analysis.tuning.scoring import Figures, located, tally
from pua_lib.codec import decode
from pua_lib.core.policy import Ladder, Policy, Steps, TextSettings
from pua_lib.errors import PuaError
from pua_lib.policies import PolicyLike, load_policy
from pua_lib.store.gather import check_reading
from pua_lib.store.logs import Logs, PathText, store_of
from pua_lib.store.schema import keep_sessions

# Outcomes are the target by themselves once so many sessions have one, or half of them.
MANY_OUTCOMES = 100


class Tuning(NamedTuple):
    """What `tune` found.

    Attributes:
        verdict: `better`, `no_better` or `too_little_data`.
        figures: All that `pua tune --json` prints.
        policy: The text of the policy file that `pua tune -o` writes, or None with too little data.
    """

    verdict: str
    figures: dict[str, Any]
    policy: str | None

    @property
    def rules(self) -> pd.DataFrame:
        """A row per rule or choice of thresholds: its nudges in these logs, and its scores."""
        return pd.DataFrame(self.figures["rules"])

    @property
    def kinds(self) -> pd.DataFrame:
        """A row per kind of obstacle: its thresholds in use and as fitted, and its labels."""
        return pd.DataFrame(self.figures["kinds"])

    @property
    def moment(self) -> pd.DataFrame:
        """A row per attempt at one obstacle, with the level to which each choice would nudge."""
        return pd.DataFrame(self.figures["moment"])


def tune(
    logs: Logs,
    policy: PolicyLike = "default",
    *,
    labels: PathText | pd.DataFrame | None = None,
    precision: float = 0.5,
    levels: Sequence[float] | None = None,
    kinds: Mapping[str, Sequence[float]] | None = None,
    nudges_per_100: float | None = None,
    signal: str | None = None,
    target: Literal["labels", "outcomes"] | None = None,
    false_alarms: float = 0.05,
    by_model: bool = False,
    untouched: bool = False,
    seed: int = 0,
) -> Tuning:
    """Score a policy's thresholds, fit others, and compare them out of sample.

    Args:
        logs: From `load` or `ingest`.
        policy: The policy in use. It also supplies all that is not tuned.
        labels: A CSV file or a frame of `session,first,last,stuck`, beside `pua review`'s answers.
        precision: With labels, the share of nudges that must be right.
        levels: Four rising thresholds of your own, to score and to write.
        kinds: Likewise for single kinds of obstacle: `{"complaint": [2, 3, 4, 5]}`.
        nudges_per_100: In place of `levels`, the lowest that nudge no more often in 100 calls.
        signal: The signal that `levels` apply to. With outcomes, the only one to fit.
        target: What to fit. By default outcomes if `load` was given some, and otherwise labels.
        false_alarms: With outcomes, the share of successful sessions that may be nudged.
        by_model: With outcomes, give each model with enough data thresholds of its own.
        untouched: Leave out the sessions that a live hook nudged.
        seed: Decides the folds.
    """
    for name, share in {"precision": precision, "false_alarms": false_alarms}.items():
        if not 0 < share < 1:
            raise PuaError(f"{name} must be a fraction between 0 and 1, not {share}")
    if target not in (None, "labels", "outcomes"):
        raise PuaError(f"target must be labels or outcomes, not {target!r}")
    if signal not in (None, *by_outcomes.SIGNALS):
        raise PuaError(f"signal must be one of {', '.join(by_outcomes.SIGNALS)}, not {signal!r}")
    base = load_policy(policy)
    if signal == "weighted" and not any(base.pressure.weights):
        raise PuaError("the weighted signal needs a policy that has weights")
    check_reading(store_of(logs), base.reading)
    given = _given(base, levels, kinds, signal)
    is_bundled = logs.bundled and labels is None
    spans = bundled_labels() if is_bundled else answers.spans(logs, labels)
    logs, nudged = _with_history(logs, untouched)
    spans, rules = located(logs, spans), Rules(logs, base)
    if given or nudges_per_100 is not None:
        rules.policies["given"] = given or rules.within(nudges_per_100 or 0)

    figures: Figures = {"sessions": len(logs.sessions), "nudged_sessions": nudged, "needs": []}
    figures["more_sessions"] = None
    if (target or _usual_target(logs, spans, labels is not None)) == "outcomes":
        figures |= {"target": "outcomes", "unit": "session", "budget": false_alarms}
        figures |= by_outcomes.judge(rules, signal, false_alarms, by_model, seed)
        figures |= {"scored_on": "outcomes"}
    else:
        figures |= {"target": "labels", "unit": "span", "budget": precision}
        figures |= by_labels.judge(rules, spans, precision, seed) if len(spans) else {}
        figures |= {"scored_on": "bundled" if is_bundled else "yours"}
    if "verdict" not in figures:
        unknown = {"recall": None, "false_alarms": None}
        figures |= rules.scored(_on_bundled(rules)) | {"tuned": unknown, "stock": unknown}
        figures["baselines"]["step_count"] = unknown
        figures |= {"verdict": "too_little_data", "advice": "collect", "scored_on": "bundled"}
    return _published(figures | _tables(rules, spans), rules.policies)


def _usual_target(logs: Logs, spans: pd.DataFrame, are_named: bool) -> str:
    enough = min(MANY_OUTCOMES, max(1, logs.sessions.root.nunique() / 2))
    is_all_there_is = spans.empty and logs.sessions.resolved.count() >= enough
    is_asked = logs.arguments.get("outcomes") and not are_named
    return "outcomes" if is_asked or is_all_there_is else "labels"


def _published(figures: Figures, policies: dict[str, Policy]) -> Tuning:
    # Through JSON, which has null for NaN and none of NumPy's types.
    figures = json.loads(pd.Series(figures).to_json(double_precision=6))
    figures["headline"], *figures["details"] = wording.answer(figures)
    is_kept = figures["advice"] == "keep" and figures["target"] == "labels"
    chosen = policies.get("given") or policies.get("in_use" if is_kept else "tuned")
    header = [f"Made by pua tune. Verdict: {figures['verdict']}.", figures["headline"]]
    return Tuning(figures["verdict"], figures, chosen and thresholds.policy_text(chosen, header))


def _given(
    base: Policy,
    levels: Sequence[float] | None,
    kinds: Mapping[str, Sequence[float]] | None,
    signal: str | None,
) -> Policy | None:
    if levels is None and not kinds:
        return None
    if unknown := set(kinds or ()) - set(thresholds.KINDS):
        raise PuaError(f"{min(unknown)!r} is no kind of obstacle: {', '.join(thresholds.KINDS)}")
    if kinds or signal == "attempts":
        base = thresholds.for_obstacles(base)
    try:
        if levels is not None:
            common = decode(pd.Series(levels).tolist(), Ladder, "levels")
            base = thresholds.with_levels(base, common, signal)
        own: Any = {it: decode(list(each), Steps, it) for it, each in (kinds or {}).items()}
    except (TypeError, ValueError) as error:
        raise PuaError(str(error)) from None
    return thresholds.with_kinds(base, own)


def _with_history(logs: Logs, untouched: bool) -> tuple[Logs, int]:
    """The logs with the outcomes of `pua label`, and how many sessions a hook has nudged."""
    if logs.bundled or not (records := history.records()):
        return logs, 0
    store, sessions = store_of(logs), logs.sessions
    shown = sessions.session.isin([name for name, record in records.items() if record.nudged])
    nudged = sessions.root.isin(sessions.root[shown])
    labelled = sessions.session.map({name: record.resolved for name, record in records.items()})
    if labelled.notna().any() or untouched:
        resolved = sessions.resolved.fillna(labelled.astype("boolean"))
        tables = store.tables | {"sessions": store.tables["sessions"].assign(resolved=resolved)}
        if untouched and nudged.all():
            raise PuaError("every session was nudged; collect some in shadow mode")
        tables = keep_sessions(tables, ~(nudged & untouched))
        logs = Logs(store._replace(tables=tables), arguments=logs.arguments)
    return logs, int(nudged.sum())


def _on_bundled(rules: Rules) -> dict[str, pd.DataFrame]:
    logs, reading = bundled_logs(), TextSettings()
    theirs, spans = Rules(logs, rules.start.with_reading(reading)), located(logs, bundled_labels())
    theirs.policies = {name: each.with_reading(reading) for name, each in rules.policies.items()}
    return {name: tally(spans, each) for name, each in theirs.all_alarms().items()}


def _tables(rules: Rules, spans: pd.DataFrame) -> Figures:
    named = {"in_use": "in_use", "given": "given", "fit": "tuned"}
    ladders = {key: rules.ladder(name) for key, name in named.items() if name in rules.policies}
    figures: Figures = {
        "kinds": list(rules.kinds(spans)),
        "moment": rules.moment(spans).to_dict("records"),
        "ladders": ladders,
        "levels": ladders.get("given", ladders["in_use"])["rows"],
    }
    if fit := rules.policies.get("tuned"):
        weights = fit.pressure.weights._asdict() if fit.pressure.signal == "weighted" else {}
        figures["fit"] = {
            "signal": fit.pressure.signal,
            "weights": weights,
            "levels": thresholds.plain(fit.pressure.levels),
            "models": {glob: thresholds.plain(own.levels) for glob, own in fit.models.items()},
            "nudges": rules.alarms(fit).nudge.sum(),
        }
    return figures
