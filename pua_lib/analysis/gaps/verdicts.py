"""Whether the fixes that the user adopted have worked, and what they saved."""

from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from pua_lib.analysis.gaps.compare import FEWEST_SESSIONS, Change, change
from pua_lib.analysis.gaps.kind import Hit
from pua_lib.analysis.gaps.ledger import Ledger, read_ledger
from pua_lib.analysis.gaps.ranking import rank
from pua_lib.analysis.gaps.wording import money
from pua_lib.fixes import record
from pua_lib.messages import counted
from pua_lib.policies import PolicyLike
from pua_lib.store.filters import moment
from pua_lib.store.logs import Logs, store_of

VERDICTS = ("worked", "not working", "too early")
COLUMNS = {
    **dict.fromkeys(("id", "title", "adopted", "repository", "verdict", "sentence"), "str"),
    **dict.fromkeys(("dollars_saved", "calls_saved", "ratio", "low", "high"), "float64"),
    "settled": "bool",
}


def adopted_fixes(logs: Logs, policy: PolicyLike = "default") -> pd.DataFrame:
    """A row per adopted fix of a gap in these logs, with its `verdict` and its saving.

    The fixes are those of `pua gaps --adopt` and `--write`, and the marked rules in the current
    folder's AGENTS.md or CLAUDE.md. `verdict` is `worked`, `not working` or `too early`. A gap is
    `settled` if its fix is adopted in every project that met it, and has failed in none.

    Args:
        logs: From `load` or `ingest`. They must reach back to before the fix.
        policy: As for `gaps`.
    """
    return verdicts(logs, read_ledger(logs, policy))


def verdicts(logs: Logs, ledger: Ledger) -> pd.DataFrame:
    days = {
        (fix.id, repository_named(logs, fix.repository)): fix.day
        for fix in record.adopted(Path.cwd())
        if not logs.bundled and pd.notna(pd.to_datetime(fix.day, errors="coerce"))
    }
    rows: list[dict[str, Any]] = []
    for (id, repository), day in days.items():
        everywhere = [hit for hit in ledger.hits if hit.true_id == id]
        hits = [hit for hit in everywhere if repository in (None, hit.repository)]
        places = {place for it, place in days if it == id}
        is_open = None not in places and any(hit.repository not in places for hit in everywhere)
        for gap in rank(ledger._replace(hits=hits)).values():
            found = change(ledger, hits, moment(day, end_of_day=True))
            verdict = verdict_on(found)
            own = {"adopted": day, "repository": repository, "verdict": verdict}
            rows.append(gap | _with_saving(found, hits) | own | {"settled": not is_open})
    rows.sort(key=lambda row: (VERDICTS.index(row["verdict"]), -(row.get("dollars_saved") or 0)))
    fixes = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    failed = fixes.id[fixes.verdict == "not working"]
    return fixes.assign(settled=fixes.settled & ~fixes.id.isin(failed))


def repository_named(logs: Logs, name: str | None) -> str | None:
    """Logs call a repository `shop` until one of them gives its remote, and then `acme/shop`."""
    real = store_of(logs).names
    # A text-free store has forgotten the names, so there a fix is judged on all repositories.
    if not name or not (logs.text or real):
        return None
    names = {real.get(it, it): str(it) for it in logs.sessions.repository.dropna().unique()}
    alike = [
        it for it in names if it.endswith(f"/{name.lower()}") or name.endswith(f"/{it.lower()}")
    ]
    return names.get(name, names[alike[0]] if len(alike) == 1 else name)


def verdict_on(found: Change) -> str:
    """A fix is not working if several sessions have met its gap since, at over half the rate."""
    if found.verdict == "fell":
        return "worked"
    goes_on = found.per_call.ratio > 0.5 or found.per_session.ratio > 0.5
    return "not working" if goes_on and found.sessions_met_since >= FEWEST_SESSIONS else "too early"


def _with_saving(found: Change, hits: list[Hit]) -> dict[str, Any]:
    row, spared = found.row(), min(found.per_call.spared, found.per_session.spared)
    if found.verdict != "fell":
        return row
    calls = round(spared * fmean(hit.calls_lost for hit in hits))
    dollars = spared * fmean(hit.dollars or 0 for hit in hits)
    saved = " and ".join([money(dollars)] * (dollars > 0) + [counted(calls, "call")] * (calls > 0))
    row["sentence"] += f" That has saved about {saved}." * bool(saved)
    return row | {"calls_saved": calls, "dollars_saved": dollars or None}
