"""The plan's handlers: recall it, ask for progress to be saved, and keep the gate."""

import os
from pathlib import Path

from pua_lib.detect.scrub import excerpt
from pua_lib.errors import PuaError
from pua_lib.live.turn import ENDS, Handlers, Turn
from pua_lib.workflows import trail
from pua_lib.workflows.marks import Mark
from pua_lib.workflows.plan import records
from pua_lib.workflows.plan.machine import PlanStop
from pua_lib.workflows.plan.records import Place

# The other releases are routine, and need no word.
RELEASED = {
    "cap_reached": "it has held as many stops as it may. Setting the mode again resets the count",
    "no_progress": "the records have not changed since it last held one",
}


def recall(turn: Turn) -> None:
    """A session is told where the plan stands when it opens, and after a compaction."""
    if not (place := _place(turn)):
        return
    go_on = "" if records.load(place).mode == "advisory" else turn.voice("plan.autonomous")
    turn.tell("plan", *_standing(turn, place), turn.voice("plan.read"), go_on)
    turn.update(unsaved=turn.agent.unsaved and turn.payload.source == "compact")
    if turn.agent.unsaved:
        _remind(turn, place)


def edits(turn: Turn) -> None:
    """The first edit that the records do not yet tell of brings one reminder."""
    done = [exchange for exchange, call in turn.answered if call.edits and call.outcome == "ok"]
    if done and (place := _place(turn)):
        from pua_lib.workflows.delivery.work import written_paths

        cwd = turn.payload.folder or str(place.root)
        paths = [path for exchange in done for path in written_paths(exchange, cwd) if path]
        saved = any(place.is_record(Path(path)) for path in paths)
        if not (saved or turn.agent.unsaved):
            _remind(turn, place)
        turn.update(unsaved=not saved)


def stop(turn: Turn) -> None:
    if not (place := _place(turn)):
        return
    plan, held = records.read(place), bool(turn.payload.held_before or turn.objections)
    event = PlanStop(plan.having("in_progress"), records.progress(place), held)
    state, verdict = records.apply(place, event, turn.policy)
    if verdict == "held":
        turn.record("plan_held", True, holds=state.holds)
        turn.hold(
            f"plan gate {state.holds}/{turn.policy.plan.gate_cap}",
            *_standing(turn, place),
            turn.voice("plan.held"),
            turn.voice("plan.handoff") if plan.handoff == "pending" else "",
            trail.write(plan.mark),
            trail.write(Mark(sign="plan_held", phases_in_progress=event.phases_in_progress)),
        )
    elif verdict in RELEASED:
        said = f"pua: a phase is in progress, but the gate lets go: {RELEASED[verdict]}."
        turn.notices += [said, trail.write(plan.mark)]


def command(turn: Turn, words: str) -> str:
    if words and words not in records.MODE_TEXT:
        raise PuaError(f"give a mode ({', '.join(records.MODE_TEXT)}), or nothing to see the plan")
    if not (place := _place(turn)):
        raise PuaError("there is no plan here; start one with `pua plan init`")
    if words:
        records.set_mode(place, words)
    return "\n".join([*_standing(turn, place), f"Mode: {records.load(place).mode}"])


def _place(turn: Turn) -> Place | None:
    """A sub-agent works to its task, not to the plan."""
    ignored = turn.agent.parent or os.environ.get("PLANNING_DISABLED") == "1"
    return None if ignored else records.select_from(Path(turn.agent.folder))


def _remind(turn: Turn, place: Place) -> None:
    turn.tell("plan", turn.voice("plan.save", folder=place.folder.as_posix()))


def _standing(turn: Turn, place: Place) -> list[str]:
    plan = records.read(place)
    parts = {"goal": plan.goal, "phase": plan.phase, "next_step": plan.next_step}
    counts = {"complete": plan.having("complete"), "total": len(plan.phases)}
    return [
        turn.voice("plan.place", folder=place.folder.as_posix(), **counts),
        *(turn.voice(f"plan.{name}", text=excerpt(text)) for name, text in parts.items() if text),
    ]


HANDLERS: Handlers = dict.fromkeys((*ENDS, "UserPromptSubmit", "PreToolUse"), (edits,)) | {
    "SessionStart": (recall,),
    "Stop": (edits, stop),
}
