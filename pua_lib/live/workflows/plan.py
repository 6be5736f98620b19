"""The plan's handlers: recall it, ask for progress to be saved, and keep the gate."""

import os
from pathlib import Path

from pua_lib.core.events import Compaction
from pua_lib.detect.scrub import excerpt
from pua_lib.errors import PuaError
from pua_lib.live.turn import ENDS, Handlers, Turn
from pua_lib.workflows import trail
from pua_lib.workflows.plan import records
from pua_lib.workflows.plan.events import (
    Hold,
    ModeSet,
    PlanEdit,
    PlanEvent,
    Recover,
    SaveProgress,
    SessionOpened,
    Unfinished,
    mark_of,
)
from pua_lib.workflows.plan.machine import State
from pua_lib.workflows.plan.records import Place

# The other releases are routine, and need no word.
RELEASED = {
    "cap_reached": "it has held as many stops as it may. Setting the mode again resets the count",
    "no_progress": "the records have not changed since it last held one",
}


def recall(turn: Turn) -> None:
    if place := _place(turn):
        compacted = turn.payload.source == "compact"
        _step(turn, place, Compaction() if compacted else SessionOpened())


def edits(turn: Turn) -> None:
    done = [exchange for exchange, call in turn.answered if call.edits and call.outcome == "ok"]
    if done and (place := _place(turn)):
        from pua_lib.workflows.delivery.work import written_paths

        cwd = turn.payload.folder or str(place.root)
        paths = [path for exchange in done for path in written_paths(exchange, cwd) if path]
        _step(turn, place, PlanEdit(record=any(place.is_record(Path(path)) for path in paths)))


def stop(turn: Turn) -> None:
    if place := _place(turn):
        held = bool(turn.payload.held_before or turn.objections)
        event = records.read(place).stop(None, turn.time, records.progress(place))
        _step(turn, place, event._replace(already_held=held))


def command(turn: Turn, words: str) -> str:
    if words and words not in records.MODE_TEXT:
        raise PuaError(f"give a mode ({', '.join(records.MODE_TEXT)}), or nothing to see the plan")
    if not (place := _place(turn)):
        raise PuaError("there is no plan here; start one with `pua plan init`")
    if words:
        records.apply(place, ModeSet(mode=words), turn.policy)
    return "\n".join([*_standing(turn, place), f"Mode: {records.load(place).mode}"])


def _place(turn: Turn) -> Place | None:
    """A sub-agent works to its task, not to the plan."""
    folder = Path(turn.agent.folder)
    return None if turn.agent.parent else records.select_for_hook(folder, os.environ)


def _step(turn: Turn, place: Place, event: PlanEvent) -> None:
    state, decisions = records.apply(place, event, turn.policy, State(unsaved=turn.agent.unsaved))
    turn.update(unsaved=state.unsaved)
    for decision in decisions:
        match decision:
            case Recover(autonomous):
                go_on = turn.voice("plan.autonomous") if autonomous else ""
                turn.tell("plan", *_standing(turn, place), turn.voice("plan.read"), go_on)
            case SaveProgress():
                turn.tell("plan", turn.voice("plan.save", folder=_folder(place)))
            case Hold(holds, cap, _, handoff_pending):
                turn.record("plan_held", True, holds=holds)
                turn.hold(
                    f"plan gate {holds}/{cap}",
                    *_standing(turn, place),
                    turn.voice("plan.held"),
                    turn.voice("plan.handoff") if handoff_pending else "",
                    trail.write(mark_of(event)),
                    trail.write(mark_of(decision)),
                )
            case Unfinished(release) if release in RELEASED:
                said = f"pua: a phase is in progress, but the gate lets go: {RELEASED[release]}."
                turn.notices += [said, trail.write(mark_of(event))]


def _standing(turn: Turn, place: Place) -> list[str]:
    plan = records.read(place)
    parts = {"goal": plan.goal, "phase": plan.phase, "next_step": plan.next_step}
    counts = {"complete": plan.having("complete"), "total": len(plan.phases)}
    return [
        turn.voice("plan.place", folder=_folder(place), **counts),
        *(turn.voice(f"plan.{name}", text=excerpt(text)) for name, text in parts.items() if text),
    ]


def _folder(place: Place) -> str:
    return place.folder.as_posix()


HANDLERS: Handlers = dict.fromkeys((*ENDS, "UserPromptSubmit", "PreToolUse"), (edits,)) | {
    "SessionStart": (recall,),
    "Stop": (edits, stop),
}
