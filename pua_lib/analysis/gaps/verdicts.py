"""Whether the fixes that the user adopted have worked, and what they saved."""

from math import inf
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from pua_lib.analysis.gaps.compare import FEWEST_SESSIONS, Change, Periods
from pua_lib.analysis.gaps.ledger import Hit, Ledger, read_ledger
from pua_lib.analysis.gaps.ranking import rank
from pua_lib.analysis.gaps.wording import money
from pua_lib.errors import PuaError
from pua_lib.fixes import record
from pua_lib.messages import counted
from pua_lib.policies import PolicyLike
from pua_lib.store.filters import moment
from pua_lib.store.logs import Logs

VERDICTS = ("worked", "not working", "too early")
COLUMNS = {
    **dict.fromkeys(("id", "title", "adopted", "repository", "verdict", "sentence"), "str"),
    **dict.fromkeys(("dollars_saved", "calls_saved", "ratio", "low", "high"), "float64"),
}


def adopted_fixes(logs: Logs, policy: PolicyLike = "default") -> pd.DataFrame:
    """A row per adopted fix of a gap in these logs, with its `verdict` and its saving.

    The fixes are those of `pua gaps --adopt` and `--write`, and the marked rules in the current
    folder's AGENTS.md or CLAUDE.md. `verdict` is `worked`, `not working` or `too early`.

    Args:
        logs: From `load` or `ingest`. They must reach back to before the fix.
        policy: As for `gaps`.
    """
    return verdicts(logs, read_ledger(logs, policy))


def verdicts(logs: Logs, ledger: Ledger, end: float = inf) -> pd.DataFrame:
    """As they stood at the moment `end`."""
    # A text-free store has no names of repositories, so there a fix is judged on all.
    fixes = {
        (fix.id, fix.repository and logs.text and repository_named(logs, fix.repository)): fix
        for fix in record.adopted(Path.cwd())
        if not logs.bundled
    }
    rows = []
    for (id, repository), fix in fixes.items():
        hits = [
            h for h in ledger.hits if h.id == id and (repository or h.repository) == h.repository
        ]
        try:
            cut = moment(fix.day, end_of_day=True)
        except PuaError:  # Someone has mistyped the day in a rule's tag.
            continue
        for gap in rank(ledger._replace(hits=hits)).values():
            change = Periods(logs, ledger.hits, cut, end).compare(hits)
            where = {"adopted": fix.day, "repository": repository or None}
            saving = _saving(change, hits) if change.verdict == "fell" else {}
            rows.append(gap | change.row() | where | saving | {"verdict": verdict_on(change)})
    rows.sort(key=lambda row: (VERDICTS.index(row["verdict"]), -(row.get("dollars_saved") or 0)))
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def repository_named(logs: Logs, name: str) -> str:
    """Logs call a repository `shop` until one of them gives its remote, and then `acme/shop`."""
    names, own = set(logs.sessions.repository.dropna()), name.lower().rpartition("/")[2]
    alike = [each for each in names if each.lower().rpartition("/")[2] == own]
    return alike[0] if len(alike) == 1 and not ("/" in name and "/" in alike[0]) else name


def verdict_on(change: Change) -> str:
    """A fix is not working if several sessions have met its gap since, at over half the rate."""
    if change.verdict == "fell":
        return "worked"
    has_halved = not any(each.ratio > 0.5 for each in (change.per_call, change.per_session))
    is_rare = change.per_session.met[1] < FEWEST_SESSIONS
    return "too early" if has_halved or is_rare else "not working"


def _saving(change: Change, hits: list[Hit]) -> dict[str, Any]:
    spared = min(change.per_call.spared, change.per_session.spared)
    calls = round(spared * fmean(hit.calls_lost for hit in hits))
    dollars = spared * fmean(hit.dollars or 0 for hit in hits)
    saved = " and ".join([money(dollars)] * (dollars > 0) + [counted(calls, "call")] * (calls > 0))
    sentence = change.sentence + f" That has saved about {saved}." * bool(saved)
    return {"sentence": sentence, "calls_saved": calls, "dollars_saved": dollars or None}
