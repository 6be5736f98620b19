"""The tuner's answer on a page, and thresholds to try there."""

import json
from pathlib import Path

import pandas as pd

from pua_lib.analysis.tuning import thresholds, wording
from pua_lib.analysis.tuning.result import Tuning
from pua_lib.analysis.tuning.tries import tries
from pua_lib.charts.commands import command
from pua_lib.charts.text import Html, link, markup, note, say, table
from pua_lib.policies import PolicyLike, load_policy
from pua_lib.store.logs import Logs


def verdict(found: Tuning) -> None:
    """Show what `pua tune` advises, in its words."""
    say("**{}**", found.figures["headline"])
    note("{}", " ".join(found.figures["details"]))


def scorecard(found: Tuning) -> None:
    """Show the table of rules that `pua tune` prints."""
    rules, caption = wording.rules_table(found.figures)
    table(rules)
    note("{}", caption)


def next_step(logs: Logs, found: Tuning) -> None:
    """Show the command with which `pua tune` ends."""
    sentence, verb, flags = wording.next_step(found.figures)
    say("{} {}", sentence, command(logs, verb, *flags))


def explorer(logs: Logs, policy: PolicyLike = "default") -> Html:
    """Controls for the attempt at which each kind of obstacle is nudged. Make it a last line.

    It lists the sessions that they would nudge, and gives the command that adopts them.
    """
    base = load_policy(policy)
    rules, tried = thresholds.for_obstacles(base), tries(logs, base)
    kinds = {
        kind: {
            "levels": thresholds.plain(rules.watch(kind).levels),
            "isCommon": thresholds.is_common(rules, kind),
            "choices": list(thresholds.choices(kind)),
        }
        for kind in thresholds.watched(rules)
    }
    # A session's first nudge comes when a kind first reaches its threshold, whatever the cooldowns.
    tried = tried.assign(kind=pd.Series(thresholds.KINDS)[tried.kind].to_numpy())
    lowest = {kind: min(thresholds.choices(kind)[0], rules.watch(kind).levels[0]) for kind in kinds}
    tried = tried[tried.attempts >= tried.kind.map(lowest).astype(float)]
    tried = tried.drop_duplicates(["start", "kind", "attempts"])
    tried = tried.join(logs.calls[["session", "index"]], on="call")
    data = {
        "levels": thresholds.plain(rules.pressure.levels),
        "kinds": kinds,
        "signal": "" if rules == base else " --signal attempts",
        "total": len(logs.sessions),
        "sessions": {
            session: own[["index", "kind", "attempts"]].to_numpy().tolist()
            for session, own in tried.groupby("session")
        },
    }
    page = Html(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    frame = '<div class="pua-explorer" data-tries="{}"><p hidden>{}{}</p>{}</div>'
    return markup(frame, json.dumps(data), link("-"), command(logs, "tune"), page)
