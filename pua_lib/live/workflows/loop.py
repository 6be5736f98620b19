"""A loop in a live session: brief the agent that takes it, and answer each of its stops."""

from pathlib import Path

from pua_lib import home
from pua_lib.hosts import capabilities_of, live_host
from pua_lib.live import STOP_SECONDS
from pua_lib.live.turn import Handlers, Turn
from pua_lib.messages.voice import quoted
from pua_lib.workflows import trail
from pua_lib.workflows.loop import machine, records, verify
from pua_lib.workflows.loop.machine import Decisions, LoopCall, LoopStop, Rejected, trailers
from pua_lib.workflows.loop.text import LoopFile, Signals, read_signals

# The hook needs a moment to answer before its host gives up on it.
LONGEST_VERIFY = STOP_SECONDS - 30
# Claude Code cuts a hook's output at 10,000 characters, and Codex at 2,500 tokens of 4 bytes.
# These leave room for the rules and a verify command's output.
TASK_BYTES, NOTES_BYTES = 4000, 2000
NO_SIGNALS = Signals()
ENDINGS = {
    "abort": "The agent gave up the loop: {reason}",
    "max_reached": "The loop used all {iteration} iterations without finishing.",
    "stale": "The loop in this folder had been idle for too long, and has ended.",
    "verified": "The loop is complete, and its verify command passed.",
    "unchecked": "The loop is complete. The promise is unverified: it has no verify command.",
    "untrusted": "The loop is complete, but the promise is unverified: its verify command is only"
    " in the project's files, so it was not run. Give it to `pua loop start --verify`.",
}


def project(turn: Turn) -> Path:
    return Path(turn.agent.folder)


def vault(turn: Turn) -> verify.Vault:
    return verify.Vault(home.path("verify"), project(turn))


def brief(turn: Turn) -> None:
    """Tell a session of a loop that is its own, or that it would take at its next stop."""
    if turn.agent.parent:
        return
    state, loop = records.load(project(turn))
    if not loop or not machine.runs_in(state, turn.agent.id):
        return
    if machine.is_stale(state, turn.time, turn.policy) or turn.agent.loop == _name(loop):
        return
    cap = machine.cap(state, turn.policy)
    resumed = any(row["status"] == "resume" for row in records.history(project(turn))[-1:])
    notes = records.context(project(turn)) if resumed else None
    turn.tell(
        f"loop {state.iteration}/{cap}",
        *_rules(turn, loop),
        _task(turn, loop),
        _notes(turn, notes) if notes else "",
        *trailers(machine.LoopStart(max_iterations=cap, has_verify=state.has_verify)),
        *(trailers(machine.Resumed(state.iteration)) if resumed else ()),
    )
    turn.update(loop=_name(loop))


def recall(turn: Turn) -> None:
    if turn.payload.source == "compact":
        turn.update(loop=None)
        with turn.first():  # A host cuts long output.
            brief(turn)


def call(turn: Turn) -> None:
    turn.update(idle_holds=0)
    asks = "ask_user" in capabilities_of(turn.hooks.call(turn.payload.fields).tool, turn.agent.host)
    _step(turn, LoopCall(turn.time, turn.agent.parent or turn.agent.id, asks))


def stop(turn: Turn) -> None:
    state, loop = records.load(project(turn))
    if not loop:
        return
    signals = read_signals(turn.payload.last_message, loop.completion_promise)
    said = bool(signals.abort), bool(signals.pause), signals.promise_matches
    event = LoopStop(turn.time, turn.agent.id, bool(turn.agent.parent), *said)
    # Taking the command out of the project's file does not get round it.
    kept, file = vault(turn), project(turn) / records.LOOP
    command, output = kept.get(loop.started_at), ""
    state = state._replace(has_verify=state.has_verify or bool(command))

    def wanted() -> bool:
        return file.exists() and command == kept.get(loop.started_at)

    match machine.step(state, event, turn.policy)[1]:
        case [machine.Verify(seconds)] if command:
            with turn.unlocked():
                seconds = min(seconds, LONGEST_VERIFY)
                code, output = verify.run(command, kept.project, seconds, wanted)
            if not (wanted() and turn.speaks):
                return  # Meanwhile the person ended this loop, or turned the hooks off.
            event = event._replace(
                verification="passed" if code == 0 else "failed", verify_exit=code
            )
        case [machine.Verify()]:
            event = event._replace(verification="not_run")
    decisions = _step(turn, event, signals, output)
    if any(isinstance(each, machine.Continue) for each in decisions):
        _feed_back(turn, loop, decisions, output)
        _count_hold(turn)


def _step(
    turn: Turn, event: LoopCall | LoopStop, signals: Signals = NO_SIGNALS, output: str = ""
) -> Decisions:
    decisions = records.apply(project(turn), event, turn.policy)
    for decision in decisions:
        turn.record(f"loop_{type(decision).__name__.lower()}", True, **decision._asdict())
        match decision:
            case machine.QuestionRefused():
                turn.hold("loop", turn.voice("loop.question"))
            case machine.Paused():
                turn.update(loop=None)
                notice = f"The loop is paused: {signals.pause}\nGo on with `pua loop resume`."
                _close(turn, notice, decisions)
            case machine.Ended(ending, iteration, _, verified):
                vault(turn).clear()
                doubt = "untrusted" if getattr(event, "verification", None) else "unchecked"
                key = ending if ending != "complete" else "verified" if verified else doubt
                notice = ENDINGS[key].format(reason=signals.abort, iteration=iteration)
                if isinstance(decisions[0], Rejected):
                    notice += f" The verify command rejected its last promise.\n{output}"
                _close(turn, notice.rstrip(), decisions)
    return decisions


def _close(turn: Turn, notice: str, decisions: Decisions) -> None:
    """A stop that is not held can speak only to the person."""
    turn.notices += [f"pua: {trail.inert(notice)}", *trailers(*decisions)]


def _feed_back(turn: Turn, loop: LoopFile, decisions: Decisions, output: str) -> None:
    voice, verdict = turn.voice, []
    for decision in decisions:
        match decision:
            case Rejected(rejections, escalation, code):
                key = "loop.timed_out" if code is None else "loop.rejected"
                verdict.append(voice(key, code=code, rejections=rejections))
                verdict += [quoted(output, block=True), voice(f"loop.{escalation}")]
            case machine.Continue(iteration, cap, level):
                lines = voice(f"loop.L{level}"), *_rules(turn, loop), *verdict, _task(turn, loop)
                turn.hold(f"loop {iteration}/{cap}", *lines, *trailers(*decisions))
    turn.update(loop=_name(loop))


def _count_hold(turn: Turn) -> None:
    held = turn.agent.idle_holds if turn.payload.held_before else 0
    turn.update(idle_holds=held + 1)
    if held and held == turn.hooks.most_holds():
        host = live_host(turn.agent.host)
        turn.notices.append(
            f"pua: the agent used no tool in {held} iterations, so {host.title}"
            " ends the turn. The loop goes on at your next prompt; `pua loop cancel` ends it."
        )


def _rules(turn: Turn, loop: LoopFile) -> list[str]:
    """How to end the loop. It comes before all that may be long."""
    promise = loop.completion_promise
    return [
        turn.voice("loop.promise", promise=promise) if promise else "",
        turn.voice("loop.signals", file=records.CONTEXT.as_posix()),
    ]


def _task(turn: Turn, loop: LoopFile) -> str:
    """The task is the user's instruction, so it stays as they wrote it."""
    return _within(turn, "task", trail.inert(loop.task), TASK_BYTES, records.LOOP)


def _notes(turn: Turn, notes: str) -> str:
    return _within(turn, "notes", quoted(notes, block=True), NOTES_BYTES, records.CONTEXT)


def _within(turn: Turn, name: str, text: str, limit: int, file: Path) -> str:
    voice, data = turn.voice, text.encode(errors="replace")
    quote = f"{voice(f'loop.{name}')}\n{data[:limit].decode(errors='ignore')}"
    if len(data) <= limit:
        return quote
    return f"{quote}\n{voice('loop.cut', file=(project(turn) / file).as_posix())}"


def _name(loop: LoopFile) -> str:
    """What `Agent.loop` holds once the agent has been told of this loop."""
    return loop.started_at or ""


HANDLERS: Handlers = {
    "SessionStart": (recall,),
    "UserPromptSubmit": (brief,),
    "PreToolUse": (call,),
    "Stop": (stop,),
}
