"""Claims of success, with the evidence that the audit goes by."""

from typing import NamedTuple, get_args

import pandas as pd

from pua_lib.analysis.shared import once
from pua_lib.core.events import Stop
from pua_lib.store import results
from pua_lib.store.histories import parts
from pua_lib.store.logs import Logs, store_of
from pua_lib.store.schema import Tables
from pua_lib.workflows.audit import Item, Moment
from pua_lib.workflows.delivery import claims as rule
from pua_lib.workflows.marks import Stored

_COLUMNS = {"session": "str", "index": "int", "time": "float", "edit": "int", "evidence": "str"}
# The evidence of a claim that passing checks surely did not back.
_UNBACKED = ("failed", "stale", "unchecked")


def claims(logs: Logs) -> pd.DataFrame:
    """A row each time the agent first said that it was done after changing code.

    Args:
        logs: From `load` or `ingest`.
    """
    rows = [
        (claim.at.session, claim.at.call, claim.at.time, claim.edit, claim.standing)
        for part in _judged(logs)
        for claim in part.claims
        if claim.edit is not None
    ]
    found = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    found["unbacked"] = found.evidence.isin(_UNBACKED)
    return found.drop_duplicates(["session", "edit"], ignore_index=True)


def stale_claims(logs: Logs) -> list[Item]:
    """What the audit finds in the sessions that used no workflow."""
    return [item for part in _judged(logs) for item in part.stale]


class _Judged(NamedTuple):
    claims: list[rule.Claim]
    stale: list[Item]


def _judge(part: Tables) -> _Judged:
    found = _Judged([], [])
    each = results.of(
        part, [results.CLAIMS], list[results.Claimed], lambda _, its: [results.claimed(its)]
    )
    for session, (own,) in each:
        made = [rule.Claim(Moment(session, call, time, Stop()), *rest) for call, time, rest in own]
        found.claims.extend(made)
        found.stale.extend(rule.stale_claims(made))
    return found


def _judged(logs: Logs) -> list[_Judged]:
    each = parts(store_of(logs).tables, get_args(Stored))
    return once(logs, "claims", lambda: list(map(_judge, each)))
