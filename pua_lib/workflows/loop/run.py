"""A loop in a live session: brief the agent that takes it, and answer each of its stops."""

from pathlib import Path

from pua_lib.messages.voice import quoted
from pua_lib.workflows import trail
from pua_lib.workflows.loop import machine, records, verify
from pua_lib.workflows.loop.events import (
    Continue,
    Ended,
    LoopCall,
    LoopStart,
    LoopStop,
    Paused,
    QuestionRefused,
    Rejected,
    Resumed,
    Verify,
    mark_of,
)
from pua_lib.workflows.loop.records import Decisions
from pua_lib.workflows.loop.replies import Signals, read_signals
from pua_lib.workflows.loop.state_file import LoopFile
from pua_lib.workflows.turn import Turn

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


class Run:
    """A project's loop, during one hook or command."""

    def __init__(self, turn: Turn, project: Path, vault: Path, briefed: str | None) -> None:
        self.turn, self.project, self.vault = turn, project, verify.Vault(vault, project)
        # When the loop started that the agent has been told of.
        self.briefed = briefed

    def brief(self, session: str) -> None:
        """Tell a session of a loop that is its own, or that it would take at its next stop."""
        turn, (state, loop) = self.turn, records.load(self.project)
        if not loop or not machine.runs_in(state, session):
            return
        if machine.is_stale(state, turn.time, turn.policy) or self.briefed == _name(loop):
            return
        cap = machine.cap(state, turn.policy)
        resumed = any(row["status"] == "resume" for row in records.history(self.project)[-1:])
        notes = records.context(self.project) if resumed else None
        turn.tell(
            f"loop {state.iteration}/{cap}",
            *self._rules(loop),
            self._task(loop),
            self._notes(notes) if notes else "",
            trail.write(mark_of(LoopStart(max_iterations=cap, has_verify=state.has_verify))),
            trail.write(mark_of(Resumed(state.iteration))) if resumed else "",
        )
        self.briefed = _name(loop)

    def call(self, session: str, asks_user: bool) -> None:
        self._step(LoopCall(None, self.turn.time, session, asks_user=asks_user))

    def stop(self, session: str, reply: str, subagent: bool, seconds_left: float) -> bool:
        """Whether the stop is held."""
        state, loop = records.load(self.project)
        if not loop:
            return False
        signals = read_signals(reply, loop.completion_promise)
        event = signals.stop(None, self.turn.time, session, subagent)
        # Taking the command out of the project's file does not get round it.
        command = self.vault.get(loop.started_at)
        state = state._replace(has_verify=state.has_verify or bool(command))
        result = verify.Result(None, "")

        def wanted() -> bool:
            is_there = (self.project / records.LOOP).exists()
            return is_there and command == self.vault.get(loop.started_at)

        match machine.step(state, event, self.turn.policy)[1]:
            case [Verify(seconds)] if command:
                with self.turn.unlocked():
                    result = verify.run(command, self.project, min(seconds, seconds_left), wanted)
                if not (wanted() and self.turn.speaks):
                    return False  # Meanwhile the person ended this loop, or turned the hooks off.
                event = event._replace(
                    verification="passed" if result.exit_code == 0 else "failed",
                    verify_exit=result.exit_code,
                )
            case [Verify()]:
                event = event._replace(verification="not_run")
        decisions = self._step(event, signals, result.output)
        if held := any(isinstance(each, Continue) for each in decisions):
            self._feed_back(loop, decisions, result.output)
        return held

    def _step(
        self, event: LoopCall | LoopStop, signals: Signals = NO_SIGNALS, output: str = ""
    ) -> Decisions:
        turn = self.turn
        decisions = records.apply(self.project, event, turn.policy)
        for decision in decisions:
            turn.record(f"loop_{type(decision).__name__.lower()}", True, **decision._asdict())
            match decision:
                case QuestionRefused():
                    turn.hold("loop", turn.voice("loop.question"))
                case Paused():
                    self.briefed = None
                    notice = f"The loop is paused: {signals.pause}\nGo on with `pua loop resume`."
                    self._close(notice, decisions)
                case Ended(ending, iteration, _, verified):
                    self.vault.clear()
                    doubt = "untrusted" if getattr(event, "verification", None) else "unchecked"
                    key = ending if ending != "complete" else "verified" if verified else doubt
                    notice = ENDINGS[key].format(reason=signals.abort, iteration=iteration)
                    if isinstance(decisions[0], Rejected):
                        notice += f" The verify command rejected its last promise.\n{output}"
                    self._close(notice.rstrip(), decisions)
        return decisions

    def _close(self, notice: str, decisions: Decisions) -> None:
        """A stop that is not held can speak only to the person."""
        trailers = filter(None, map(trail.write, map(mark_of, decisions)))
        self.turn.notices += [f"pua: {trail.inert(notice)}", *trailers]

    def _feed_back(self, loop: LoopFile, decisions: Decisions, output: str) -> None:
        voice, verdict = self.turn.voice, []
        for decision in decisions:
            match decision:
                case Rejected(rejections, escalation, code):
                    key = "loop.timed_out" if code is None else "loop.rejected"
                    verdict.append(voice(key, code=code, rejections=rejections))
                    verdict += [quoted(output, block=True), voice(f"loop.{escalation}")]
                case Continue(iteration, cap, level):
                    self.turn.hold(
                        f"loop {iteration}/{cap}",
                        voice(f"loop.L{level}"),
                        *self._rules(loop),
                        *verdict,
                        self._task(loop),
                        *map(trail.write, map(mark_of, decisions)),
                    )
        self.briefed = _name(loop)

    def _rules(self, loop: LoopFile) -> list[str]:
        """How to end the loop. It comes before all that may be long."""
        voice, promise = self.turn.voice, loop.completion_promise
        return [
            voice("loop.promise", promise=promise) if promise else "",
            voice("loop.signals", file=records.CONTEXT.as_posix()),
        ]

    def _task(self, loop: LoopFile) -> str:
        """The task is the user's instruction, so it stays as they wrote it."""
        return self._within("task", trail.inert(loop.task), TASK_BYTES, records.LOOP)

    def _notes(self, notes: str) -> str:
        return self._within("notes", quoted(notes, block=True), NOTES_BYTES, records.CONTEXT)

    def _within(self, name: str, text: str, limit: int, file: Path) -> str:
        voice, data = self.turn.voice, text.encode(errors="replace")
        quote = f"{voice(f'loop.{name}')}\n{data[:limit].decode(errors='ignore')}"
        if len(data) <= limit:
            return quote
        return f"{quote}\n{voice('loop.cut', file=(self.project / file).as_posix())}"


def _name(loop: LoopFile) -> str:
    return loop.started_at or ""
