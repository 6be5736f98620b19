"""Check evidence. It needs no workflow, so it is also gathered from ordinary logs.

- A failure stands until a pass clears it, by the rule of `core.checks`.
- A pass goes stale at the next edit, even one that is made while the check runs.
- A command that both edits and checks does not show which came first.
"""

from typing import Literal, get_args

from pua_lib.core.checks import Check, checks_of, failures, may_clear, still_failing
from pua_lib.core.events import Call, CheckKind
from pua_lib.tuples import NamedTuple
from pua_lib.workflows.delivery.events import call_key

Standing = Literal["untouched", "unchecked", "stale", "failed", "unknown", "fresh"]
NEVER_RAN = ("refused", "cancelled")
MAX_UNDER_WAY = MAX_FAILING = 64
KINDS = get_args(CheckKind)


class State(NamedTuple):
    # Goes up whenever the files change.
    version: int = 0
    # The version that the latest check saw, and the one that a check may have seen.
    checked: int | None = None
    doubted: int | None = None
    # An earlier release saved only the kind.
    failing: tuple[Check | CheckKind, ...] = ()
    # Checks that have begun, each with the version at that time.
    under_way: tuple[tuple[str | None, int], ...] = ()

    @property
    def failed(self) -> tuple[Check, ...]:
        return tuple(_any_of(each) if isinstance(each, str) else each for each in self.failing)

    @property
    def standing(self) -> Standing:
        if self.checked == self.version and not self.failing:
            return "fresh"
        if self.version == 0:
            return "untouched"
        if self.doubted == self.version:
            return "unknown"
        if self.checked == self.version:
            return "failed" if any(each.result != "unknown" for each in self.failed) else "unknown"
        return "unchecked" if self.checked is None and self.doubted is None else "stale"


def expire(state: State) -> State:
    return state._replace(version=state.version + 1)


def doubt(state: State) -> State:
    """Checks may have run out of sight."""
    return state if state.doubted == state.version else state._replace(doubted=state.version)


def begin(state: State, call: Call) -> State:
    if not call.check_kind:
        return state
    under_way = dict(state.under_way) | {call_key(call): state.version}
    return state._replace(under_way=tuple(under_way.items())[-MAX_UNDER_WAY:])


def changes_files(call: Call) -> bool:
    """A shell command may fail after its edit; an edit tool that fails has changed nothing."""
    failed_edit = (call.kind, call.outcome) == ("edit", "failed")
    return bool(call.edits) and call.outcome not in NEVER_RAN and not failed_edit


def record(state: State, call: Call) -> State:
    """Take in a call that has been answered."""
    under_way = dict(state.under_way)
    began = under_way.pop(call_key(call), None) if under_way else None
    overtaken = began not in (None, state.version)
    if began is not None and call.outcome != "running":
        state = state._replace(under_way=tuple(under_way.items()))
    if call.outcome in NEVER_RAN:
        return state
    if changes_files(call):
        state = expire(state)
    if not call.check_kind or overtaken or call.outcome == "interrupted":
        return state
    if call.outcome not in ("ok", "failed"):
        return doubt(state)
    if call.masked:
        call = call._replace(outcome="failed")
    failing = still_failing(state.failed, call)
    if call.outcome == "ok":
        failing = tuple(
            each._replace(result="unknown") if may_clear(call, each) else each for each in failing
        )
    new = _failed_checks(call) if call.outcome == "failed" else ()
    state = state._replace(failing=(*(e for e in failing if e not in new), *new)[-MAX_FAILING:])
    if new:
        return state._replace(checked=state.version, doubted=None)
    shows_pass = any(each.result == "passed" and each.kind in KINDS for each in checks_of(call))
    if call.edits or (call.checks and not shows_pass):
        return doubt(state)
    return state._replace(checked=state.version)


def _failed_checks(call: Call) -> tuple[Check, ...]:
    if call.check_kind and not call.check:
        return (_any_of(call.check_kind),)
    return tuple(each for each in failures(call) if each.kind in KINDS)


def _any_of(kind: CheckKind) -> Check:
    """A failure that is known only by its kind, which any pass of that kind clears."""
    return Check(kind=kind, result="unstarted")
