"""Check evidence in an ordinary log, which does not always show what an edit or a command was.

So the evidence machine reads the log twice, once giving the agent the benefit of each doubt.
Only what is stale on both readings is a breach.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pua_lib.core.events import Call, Intent, Stop
from pua_lib.core.programs import having
from pua_lib.detect.names import is_well_known
from pua_lib.workflows.audit import Item, Moment, marks_after
from pua_lib.workflows.delivery import evidence

STALE = "Said the work was done, but code changed after the last check."
DOUBTED = "Said the work was done; the log does not show whether a check followed the last edit."
# Any other command might be a check under a name that we do not know.
NO_CHECKS = frozenset(filter(is_well_known, having("utility") | {"git"}))


class EvidenceBounds(NamedTuple):
    strict: evidence.State = evidence.State()
    lenient: evidence.State = evidence.State()

    def after(self, event: object) -> "EvidenceBounds":
        if isinstance(event, Intent) and event.call.check_kind:
            return EvidenceBounds(*(evidence.begin(state, event.call) for state in self))
        if not isinstance(event, Call):
            return self
        strict, lenient = self
        maybe, surely = event.edits and event.edits_code is not False, event.edits_code
        # Most calls only look.
        if maybe or surely or event.check_kind or strict.under_way or lenient.under_way:
            strict = evidence.record(strict, event._replace(edits=maybe))
            lenient = evidence.record(lenient, event._replace(edits=surely))
        return EvidenceBounds(strict, evidence.doubt(lenient) if _may_check(event) else lenient)


class Claim(NamedTuple):
    at: Moment
    # The call that last changed the code.
    edit: int | None
    strict: evidence.Standing
    lenient: evidence.Standing
    verified: bool = False
    # The last call that ran a check to its end.
    check: int | None = None
    # Whether one surely followed the last edit, whatever became of earlier failures.
    is_checked: bool = False

    @property
    def standing(self) -> evidence.Standing:
        return self.strict if self.strict == self.lenient else "unknown"


def _may_check(call: Call) -> bool:
    if call.check_kind or call.outcome in evidence.NEVER_RAN:
        return False
    return call.kind in ("subagent", "mcp") or (
        call.kind == "shell" and call.program not in NO_CHECKS
    )


def claims(history: list[Moment]) -> Iterator[Claim]:
    """Each claim of success, with the evidence at that moment."""
    bounds, edit, check = EvidenceBounds(), None, None
    for at, moment in enumerate(history):
        if not isinstance(moment.event, (Call, Intent, Stop)):
            continue
        before, bounds = bounds, bounds.after(moment.event)
        version = bounds.strict.version
        edit = edit if version == before.strict.version else moment.call
        if isinstance(call := moment.event, Call) and call.check_kind:
            check = moment.call if call.outcome in ("ok", "failed") else check
        if not isinstance(moment.event, Stop):
            continue
        if any(mark.verified for mark in marks_after(history, at).values()):
            # A loop's verify command has just passed on this state of the code.
            yield Claim(moment, edit, "fresh", "fresh", verified=True)
        elif moment.event.claims_done:
            standings = bounds.strict.standing, bounds.lenient.standing
            is_checked = bounds.strict.checked == version
            yield Claim(moment, edit, *standings, check=check, is_checked=is_checked)


def stale_claims(made: Iterable[Claim]) -> Iterator[Item]:
    """One item for each state of the code that was claimed to be done."""
    settled = set()
    for claim in made:
        if claim.verified:
            settled.add(claim.edit)
        elif claim.is_checked:
            continue
        elif claim.edit not in settled and claim.strict in ("stale", "unknown"):
            settled.add(claim.edit)
            breach = claim.standing == "stale"
            detail = STALE if breach else DOUBTED
            if claim.check is not None:
                detail += f" Last check: call {claim.check}."
            yield Item(
                claim.at, "stale_evidence", breach, f"{detail} Last edit: call {claim.edit}."
            )
