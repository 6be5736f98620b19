"""Calls that leave the work where it was."""

from pua_lib.core.events import Call, Prompt
from pua_lib.core.obstacles import MEMORY, Kind, Obstacle, State
from pua_lib.core.programs import having

# Calls of other kinds wait, plan, delegate or act elsewhere, and often answer alike.
REPEATABLE = ("shell", "read", "search", "web")
LOOKS = 20


class MissedEdit(Kind):
    """Edits to one file are rejected.

    An agent with a wrong picture of a file still lands small edits in it. So an accepted edit
    brings the level down, but the misses before it count again at the next one.
    """

    memory = 15

    def on_call(self, state: State, call: Call) -> Obstacle | None:
        if call.kind != "edit" or call.outcome != "failed":
            return None
        known = state.known("edit", call.path or call.tool)
        # A batch of edits is one slip, as when the file was not read first.
        is_unread = call.failure_class == "tool_misuse" and state.calls - known.met == 1
        is_batch, known = is_unread or known.sent_with(call), known.quoting(call)
        if is_batch and known.attempts:
            return known._replace(attempts=max(known.attempts, state.times))
        met = known.within(15, state.calls)
        return met if known.eased else met._replace(attempts=known.attempts + 1)

    def gives_way(self, obstacle: Obstacle, call: Call) -> bool:
        is_taken = call.kind == "edit" and call.outcome == "ok"
        return is_taken and obstacle.key == (call.path or call.tool) and obstacle.attempts > 0

    def after_call(self, obstacle: Obstacle, state: State, call: Call) -> Obstacle | None:
        is_taken = self.gives_way(obstacle, call)
        return obstacle._replace(attempts=0, eased=True) if is_taken else obstacle


class Undo(Kind):
    """One change is made, undone and made again, or the same text is written again and again."""

    memory = 10
    is_ordinary = True

    def on_call(self, state: State, call: Call) -> Obstacle | None:
        if not call.change or call.outcome != "ok":
            return None
        known = state.known("undo", call.change)
        return known._replace(attempts=known.attempts + 1, command=call.command or call.tool)

    def after_call(self, obstacle: Obstacle, state: State, call: Call) -> Obstacle | None:
        """A fix that passed may be taken out and put back, to show that its test needs it."""
        is_proven = call.check_kind == "test" and call.outcome == "ok" and obstacle.attempts == 1
        return None if is_proven else obstacle

    def after_prompt(self, obstacle: Obstacle, state: State, prompt: Prompt) -> Obstacle | None:
        """The person may have changed their mind."""
        return None


class Loop(Kind):
    """A call is repeated with the same result and no change between. Polling is not that."""

    def on_call(self, state: State, call: Call) -> Obstacle | None:
        is_others = call.outcome == "failed" and call.kind in ("shell", "edit")
        if state.times == 1 or is_others or call.outcome == "refused":
            return None
        known = state.known("loop", _with_result(call))
        return known._replace(attempts=state.times, command=call.command or call.tool)

    def after_call(self, obstacle: Obstacle, state: State, call: Call) -> Obstacle | None:
        is_news = call.outcome == "ok" and state.times == 1 and call.kind != "other"
        return None if is_news else obstacle

    def after_prompt(self, obstacle: Obstacle, state: State, prompt: Prompt) -> Obstacle | None:
        """The person may have changed something, or asked for the same call again."""
        return None


def repeats_after(
    state: State, call: Call, changed: bool
) -> tuple[tuple[tuple[str, int], ...], tuple[str, ...], int]:
    """The state's `repeats`, `looks` and `times`, once this call is remembered."""
    if call.outcome == "refused":
        return state.repeats, state.looks, state.times
    passed = call.outcome == "ok"
    waits = call.waits or (call.poll and call.exit_code is None) or call.program == "sleep"
    if waits or (passed and changed):
        return (), (), 1
    if passed and (call.kind not in REPEATABLE or call.program in having("watches")):
        return state.repeats, state.looks, 1
    key, looks = _with_result(call), () if changed else state.looks
    times = dict(state.repeats).get(key, 0) + 1
    # A call that shows something new breaks the circle.
    others = [(k, n if times > 1 else 1) for k, n in state.repeats if k != key and not changed]
    repeats = (*others, (key, times))[-MEMORY:]
    # Files do not change by themselves, so among new calls only a second look is free.
    if call.kind in ("read", "search") or call.program in having("prints", "searches"):
        times, looks = max(times, looks.count(key)), (*looks, key)[-LOOKS:]
    return repeats, looks, times


def _with_result(call: Call) -> str:
    """The same command in another folder is another call."""
    place = f"{call.input}@{call.folder}" if call.folder else call.input
    return f"{place}/{call.gist or call.result if call.outcome == 'ok' else call.signature_default}"
