"""Attempts: how often an agent has tried to get past one obstacle.

- An error is an obstacle. Meeting it is the first attempt, and each time that it comes back after
  an edit or an installation is another. Running something else to see it better is none.
- So is a file whose edits are rejected. Each rejected edit is an attempt.
- So is a call that is repeated with the same result and no change between, unless it is polling.
- An obstacle gives way when a command that met it is cleared (see `checks`), or the file takes an
  edit. It is forgotten after 30 calls in which it did not come up.
- The score is the number of attempts at the obstacle that was last tried again.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from pua_lib.core.checks import Check, failures, still_failing
from pua_lib.core.events import Call, CheckKind, Event, Prompt
from pua_lib.core.order import as_seen_live
from pua_lib.core.programs import having

FORGET_AFTER = 30
# How many ways of running one check are remembered, and the longest cycle of calls.
MEMORY = 8
# Calls of other kinds wait, plan, delegate or act elsewhere, and often answer alike.
REPEATABLE = ("shell", "read", "search", "web")


class Obstacle(NamedTuple):
    key: str
    kind: Literal["error", "edit", "loop"]
    attempts: int = 0
    signature: str = ""
    check_kind: CheckKind | None = None
    checks: tuple[Check, ...] = ()
    # The numbers of the call that last met it, and of the changes made by then.
    met: int = 0
    edits: int = 0
    # What a message quotes.
    command: str | None = None
    error: str | None = None


class State(NamedTuple):
    open: tuple[Obstacle, ...] = ()
    # The keys of the obstacle that gives the score, and of the one that was met last.
    scored: str | None = None
    last: str | None = None
    calls: int = 0
    edits: int = 0
    # The latest different calls since the last change, each with its result, and how often.
    repeats: tuple[tuple[str, int], ...] = ()

    @property
    def current(self) -> Obstacle | None:
        for each in self.open:
            if each.key == self.scored:
                return each
        return None

    @property
    def score(self) -> int:
        return current.attempts if (current := self.current) else 0


def after_call(state: State, call: Call) -> tuple[State, tuple[Obstacle, ...]]:
    """The next state, and the obstacles that gave way."""
    if call.outcome not in ("ok", "failed"):
        return state, ()
    passed = call.outcome == "ok"
    # A command that edits and then fails has usually made its edit.
    changed = bool(call.edits) and (passed or call.kind == "shell")
    repeats, times = _count_repeats(state.repeats, call, changed)
    cleared, still_open = [], []
    for each in state.open:
        failing = still_failing(each.checks, call) if each.kind == "error" else each.checks
        if _gives_way(each, failing, call):
            cleared.append(each)
        elif state.calls - each.met < FORGET_AFTER and not (passed and _is_moot(each, call, times)):
            still_open.append(each if failing == each.checks else each._replace(checks=failing))
    edits = state.edits + (changed or bool(passed and call.installs))
    state = State(tuple(still_open), state.scored, state.last, state.calls + 1, edits, repeats)
    if times > 1 or (not passed and call.kind in ("shell", "edit")):
        state = _meet(state, call, times)
    return state, tuple(cleared)


def after_prompt(state: State) -> State:
    """The person may have changed something, or asked for the same call again."""
    return state._replace(open=tuple(o for o in state.open if o.kind != "loop"), repeats=())


def is_solved(last: str | None, cleared: tuple[Obstacle, ...], state: State) -> bool:
    """Whether the obstacle met last has just given way, and no failing check stands behind it."""
    kind = next((each.kind for each in cleared if each.key == last), None)
    errors = (each for each in state.open if each.kind == "error")
    return kind is not None and not any(each.check_kind or kind == "edit" for each in errors)


def error_of(call: Call) -> str:
    """What tells a failure's error apart: its line and its detail, as far as they were shown."""
    line = "" if call.error_cut else call.signature_default or ""
    return f"{line} {call.error_detail or ''}".rstrip()


def same_error(one: str, other: str) -> bool:
    """Whether two errors agree as far as both were shown."""
    parts = zip(one.split(" "), other.split(" "), strict=False)
    return all(mine == theirs for mine, theirs in parts if mine and theirs)


def complaint(call: Call) -> str:
    """What a message quotes as a failure's error."""
    code = call.exit_code and f"exit {call.exit_code}"
    return call.error or code or call.failure_class or call.outcome


def calls_until_cleared(events: Iterable[Event]) -> list[int | None]:
    """For each call of a session, how many calls later the obstacle last met gave way.

    None if it never did, or if none stood. A loop has no check, so it never gives way.
    """
    state = State()
    waits: list[int | None] = []
    waiting: dict[str | None, list[int]] = {}
    for event, is_row in as_seen_live(events):
        if isinstance(event, Prompt):
            state = after_prompt(state)
        elif isinstance(event, Call):
            state, cleared = after_call(state, event)
            for each in cleared:
                for row in waiting.get(each.key, ()):
                    waits[row] = len(waits) - row
            waiting = {each.key: waiting.get(each.key, []) for each in state.open}
            if is_row:
                waiting.get(state.last, []).append(len(waits))
                waits.append(None)
    return waits


def _count_repeats(
    repeats: tuple[tuple[str, int], ...], call: Call, changed: bool
) -> tuple[tuple[tuple[str, int], ...], int]:
    """The calls to remember, and how often this one has now had this result."""
    passed = call.outcome == "ok"
    if call.waits or (call.poll and call.exit_code is None) or call.program == "sleep":
        return (), 1
    if passed and changed:
        return (), 1
    if passed and (call.kind not in REPEATABLE or call.program in having("watches")):
        return repeats, 1
    key = f"{_place(call)}/{call.result if passed else call.signature_default}"
    times = dict(repeats).get(key, 0) + 1
    if changed:
        return ((key, times),), times
    # A call that shows something new breaks the circle.
    others = [(k, n if times > 1 else 1) for k, n in repeats if k != key]
    return (*others, (key, times))[-MEMORY:], times


def _place(call: Call) -> str | None:
    """The same command in another folder is another call."""
    return f"{call.input}@{call.folder}" if call.folder else call.input


def _meet(state: State, call: Call, times: int) -> State:
    known = _obstacle_of(state, call)
    if known.kind == "edit":
        # A batch of edits to a file that was not read first is one slip.
        is_attempt = call.failure_class != "tool_misuse"
    else:
        is_attempt = known.kind == "error" and known.edits < state.edits
    checks, new = known.checks, failures(call)
    # A run that hid its error may have met another, so its passing would prove nothing.
    if error_of(call) or not checks:
        checks = (*(each for each in checks if each not in new), *new)[-max(MEMORY, len(new)) :]
    met = known._replace(
        attempts=max(known.attempts + is_attempt, times),
        check_kind=call.check_kind or known.check_kind,
        checks=checks,
        met=state.calls,
        edits=state.edits,
        command=call.command or call.tool,
        error=known.error if call.error_cut and known.error else complaint(call),
    )
    # A slip that is made once does not take the place of an obstacle that has lasted.
    is_scored = met.attempts > known.attempts and (known.attempts or not state.score)
    return state._replace(
        open=(*(each for each in state.open if each.key != met.key), met),
        scored=met.key if is_scored else state.scored,
        last=met.key,
    )


def _obstacle_of(state: State, call: Call) -> Obstacle:
    """The open obstacle that this call has met, or a new one."""
    if call.kind == "shell" and call.outcome == "failed":
        error = error_of(call)
        for each in reversed(state.open):
            is_alike = each.check_kind == call.check_kind or (error and each.signature)
            if each.kind == "error" and is_alike and same_error(error, each.signature):
                return each._replace(signature=max(error, each.signature))
        return Obstacle(f"error {state.calls}", "error", signature=error)
    if call.kind == "edit":
        new = Obstacle(call.path or call.tool, "edit")
    else:
        new = Obstacle(f"{_place(call)}/{call.result}", "loop")
    return next((each for each in state.open if each.key == new.key), new)


def _gives_way(obstacle: Obstacle, failing: tuple[Check, ...], call: Call) -> bool:
    if obstacle.kind == "edit":
        is_taken = call.kind == "edit" and call.outcome == "ok"
        return is_taken and obstacle.key == (call.path or call.tool)
    return _commands(failing) < _commands(obstacle.checks)


def _commands(checks: tuple[Check, ...]) -> set[tuple[str | None, str | None]]:
    return {(each.check, each.folder) for each in checks}


def _is_moot(obstacle: Obstacle, passed: Call, times: int) -> bool:
    """Whether this success ends the count, though it does not prove the obstacle gone."""
    if obstacle.kind == "loop":
        return times == 1 and passed.kind != "other"
    is_same_kind = obstacle.check_kind is not None and obstacle.check_kind == passed.check_kind
    return is_same_kind and passed.target is None and not passed.error_cut
