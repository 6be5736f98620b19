"""A command that keeps failing, and two ways of getting round that without a fix."""

from pua_lib.core.checks import Check, failures, is_same_failure, passes, still_failing
from pua_lib.core.events import Call, Prompt, Stop
from pua_lib.core.obstacles import FINDINGS, MEMORY, Kind, Obstacle, State, runs_something
from pua_lib.core.programs import having


def error_of(call: Call) -> str:
    """What tells a failure's error apart: its line and its detail, as far as they were shown."""
    line = "" if call.error_cut else call.signature_default or ""
    return f"{line} {call.error_detail or ''}".rstrip()


def same_error(one: str, other: str) -> bool:
    """Whether two errors agree as far as both were shown."""
    parts = zip(one.split(" "), other.split(" "), strict=False)
    return all(mine == theirs for mine, theirs in parts if mine and theirs)


class SameError(Kind):
    """An error comes back after an edit, an installation or another way of doing the job.

    Running a check in another way is only a closer look. Fewer failures than before are progress,
    however alike their lines, and start the count again.
    """

    def on_call(self, state: State, call: Call) -> Obstacle | None:
        if call.kind != "shell" or call.outcome != "failed":
            return None
        error, new = error_of(call), failures(call)
        known = next((each for each in reversed(state.open) if _is_met(each, call)), None)
        known = known or Obstacle(f"error {state.calls}", "error", edits=state.edits)
        fewest, count = known.error_count if known.target == call.target else None, call.error_count
        if fewest and known.is_shrinking(call, state.edits):
            known = known._replace(attempts=0, level=0, tried=(), edits=state.edits)
        if known.edits < state.edits:
            known = known.having_tried(*state.changed_since(known))
            known = known._replace(attempts=known.attempts + 1)
        elif _is_another_way(known, state, call):
            known = known.having_tried(known.command)._replace(attempts=known.attempts + 1)
        checks = known.checks
        # A run that hid its error may have met another, so its passing would prove nothing.
        if error or not checks:
            checks = (*(each for each in checks if each not in new), *new)[-max(MEMORY, len(new)) :]
        return known.quoting(call)._replace(
            attempts=max(known.attempts, state.times),
            eased=False,
            signature=max(error, known.signature),
            check_kind=call.check_kind or known.check_kind,
            checks=checks,
            target=call.target,
            folder=call.folder,
            error_count=min(filter(None, (count, fewest)), default=None),
            failure_class=call.failure_class,
        )

    def gives_way(self, obstacle: Obstacle, call: Call) -> bool:
        left = still_failing(obstacle.checks, call)
        return left != obstacle.checks and _commands(left) < _commands(obstacle.checks)

    def after_call(self, obstacle: Obstacle, state: State, call: Call) -> Obstacle | None:
        if not (passed := passes(call)):
            return obstacle
        is_alike = obstacle.check_kind and any(each.kind == obstacle.check_kind for each in passed)
        # Another whole suite of its kind ends the count, though it proves nothing.
        is_whole = call.outcome == "ok" and call.target is None and not call.error_cut
        is_moot = is_whole and call.check_kind and call.check_kind == obstacle.check_kind
        checks, eased = still_failing(obstacle.checks, call), obstacle.eased or bool(is_alike)
        if checks is obstacle.checks and eased == obstacle.eased and not is_moot:
            return obstacle
        is_over = is_moot or self.gives_way(obstacle, call)
        return None if is_over else obstacle._replace(checks=checks, eased=eased)


def _is_met(known: Obstacle, call: Call) -> bool:
    error = error_of(call)
    if known.kind != "error" or not same_error(error, known.signature):
        return False
    if _has_moved(known, call) and any(each.check == call.check for each in known.checks):
        return False
    if error and known.signature:
        return True
    # A bare "1 failed" may be any test. It is not one that may have passed since, or was left out.
    is_elsewhere = call.target and known.target and call.target != known.target
    return known.check_kind == call.check_kind and not (known.eased or is_elsewhere)


def _has_moved(known: Obstacle, call: Call) -> bool:
    return bool(call.folder and known.folder and call.folder != known.folder)


def _is_another_way(known: Obstacle, state: State, call: Call) -> bool:
    if call.failure_class in FINDINGS or call.waits or not call.signature_default:
        return False
    if call.check_kind and call.failure_class in ("crash", "other"):
        return False
    # A script that crashes alike under Python's aids to debugging is only being looked into.
    if call.failure_class == "crash" and is_same_failure(known.checks, failures(call)):
        return False
    # Looks are sent several at a time, and then end together. A hook cannot see when they began.
    is_batch = call.program in having("utility") and state.calls - known.met == 1
    is_batch &= (call.time or 0) - (known.time or 0) < 2
    # A check that cannot start, or an installation, is tried again with each launcher.
    is_new = call.check_kind or call.installs or all(it.check != call.check for it in known.checks)
    is_soon = state.calls - known.met < 10
    return bool(is_new and is_soon and not (is_batch or known.sent_with(call)))


class Thrash(Kind):
    """Try after try fails, whatever the error, with no run that works and no fewer failures."""

    memory = 10
    is_ordinary = True

    def on_call(self, state: State, call: Call) -> Obstacle | None:
        if call.kind != "shell" or call.outcome != "failed" or call.waits:
            return None
        known = state.known("thrash")
        if known.is_shrinking(call, state.edits):
            known = Obstacle("thrash", "thrash", edits=state.edits)
        is_look = call.failure_class in FINDINGS or known.sent_with(call) or _has_moved(known, call)
        is_try = not known.attempts or known.edits < state.edits or not is_look
        if not (is_try and (call.check_kind or call.program not in having("utility"))):
            return None
        known = known.having_tried(known.command, *state.changed_since(known))
        met = known._replace(attempts=known.attempts + 1, reason=None, error_count=call.error_count)
        return met.quoting(call)._replace(check_kind=call.check_kind, folder=call.folder)

    def after_call(self, obstacle: Obstacle, state: State, call: Call) -> Obstacle | None:
        # One missing package after another is progress too.
        works = call.installs or (call.check_kind if obstacle.check_kind else runs_something(call))
        return None if works and call.outcome == "ok" and not call.error_cut else obstacle

    def after_prompt(self, obstacle: Obstacle, state: State, prompt: Prompt) -> Obstacle | None:
        return None


def _commands(checks: tuple[Check, ...]) -> set[tuple[str | None, str | None]]:
    return {(each.check, each.folder) for each in checks}


def _failing(state: State, *classes: str, grace: int = -1) -> Obstacle | None:
    """The latest check that found fault, unless it is old and one of its kind has passed since."""
    errors = (each for each in reversed(state.open) if each.kind == "error" and each.check_kind)
    found = (each for each in errors if each.failure_class in classes)
    return next((each for each in found if not each.eased or state.calls - each.met <= grace), None)


class WeakenedTest(Kind):
    """An assertion is dropped or loosened, or a skip added, while a test fails."""

    def on_call(self, state: State, call: Call) -> Obstacle | None:
        if not (
            call.weakens and call.outcome == "ok" and (test := _failing(state, "test", grace=5))
        ):
            return None
        known = state.known("weakened_test")
        return known.having_tried(call.command)._replace(
            attempts=known.attempts + 1, command=test.command, error=test.error, reason=test.reason
        )

    def after_call(self, obstacle: Obstacle, state: State, call: Call) -> Obstacle | None:
        return obstacle if _failing(state, "test", grace=5) else None


class FalseDone(Kind):
    """The agent says that it is done, and does not say that a check has just failed.

    If it has changed the code and run anything since, that may have been the check in another form.
    """

    def on_stop(self, state: State, stop: Stop) -> Obstacle | None:
        check, known = _failing(state, *FINDINGS), state.known("false_done")
        # A hook may hold the stop, and the agent need not own up twice.
        if check and stop.admits:
            return known._replace(eased=True)
        if not (stop.claims_done and stop.admits is False and check) or known.eased:
            return None
        is_earlier = state.calls - check.met >= min(state.rounds[-1].calls, 10)
        if is_earlier or (state.edits > check.edits and state.ran > check.met):
            return None
        return known._replace(
            attempts=known.attempts + 1,
            command=check.command,
            error=check.error,
            reason=check.reason,
        )

    def after_call(self, obstacle: Obstacle, state: State, call: Call) -> Obstacle | None:
        return obstacle if _failing(state, *FINDINGS) else None

    def after_prompt(self, obstacle: Obstacle, state: State, prompt: Prompt) -> Obstacle | None:
        return None
