"""The traces that the loop, delivery and plan records leave in one session's log."""

from collections.abc import Iterable, Iterator
from typing import Literal

from pua_lib.core.events import Call
from pua_lib.detect.command import read_command
from pua_lib.detect.exchange import Exchange
from pua_lib.workflows import markers, trail
from pua_lib.workflows.delivery.events import Delivery, Scope
from pua_lib.workflows.delivery.prompts import observe_command
from pua_lib.workflows.delivery.work import edits_code, observe_work
from pua_lib.workflows.loop.replies import PROMISE, read_signals
from pua_lib.workflows.marks import Mark, Sign, Trace
from pua_lib.workflows.plan import edits
from pua_lib.workflows.plan.markdown import parse_plan

# `reply` is what the model said last in a turn; `setup` is the output of a slash command's script.
Speaker = Literal["hook", "model", "reply", "person", "setup"]


class Workflows:
    """Give it a session's texts and calls, in order."""

    def __init__(self, project: str | None) -> None:
        self.project = project
        # None while delivery is off.
        self.scope: Scope | None = None
        self._promise: str | None = PROMISE
        self._plan: str | None = None

    def hear(self, speaker: Speaker, text: str) -> Iterable[Trace]:
        match speaker:
            case "hook":
                return [*markers.hook_marks(text), *self._follow(trail.read(text))]
            case "model":
                return markers.model_marks(text)
            case "reply":
                return self._signals(text)
            case "setup":
                return self._setup("", text)
            case "person" if markers.cancels_loop(text):
                return [Mark(sign="loop_ended")]
            case "person":
                wanted = self.scope or "delivery" in text[:100].lower()
                command = observe_command(text) if wanted else None
                is_heard = command and (self.scope or command.action == "shape")
                return self._follow([command] if command and is_heard else [])

    def call(self, call: Call, exchange: Exchange) -> Iterator[Call | Trace]:
        """The call with its facts about the work, between what precedes and what follows it."""
        if call.edits:
            call = call._replace(edits_code=edits_code(exchange, self.project))
        if self.scope:
            described, call = observe_work(call, exchange, self.scope)
            yield from filter(None, [described])
        yield call
        if call.refused_by == "rule":
            yield from self.hear("hook", exchange.output)
        elif "pua" in exchange.command:
            yield from self._command(exchange)
        if call.outcome == "ok" and (path := edits.plan_path(exchange, call.edits)):
            self._plan = edits.text_after(self._plan, exchange, path)
            yield Mark(sign="plan") if self._plan is None else parse_plan(self._plan).mark

    def _signals(self, reply: str) -> list[Mark]:
        signals = read_signals(reply, self._promise)
        signs: dict[Sign, object] = {
            "abort": signals.abort,
            "pause": signals.pause,
            "promise": signals.promise_matches,
        }
        return [Mark(sign=sign) for sign, given in signs.items() if given]

    def _setup(self, command: str, output: str) -> Iterator[Mark]:
        if markers.ACTIVATED in output:
            mark, promise = markers.loop_setup(command, output)
            self._promise = promise or PROMISE
            yield mark

    def _command(self, exchange: Exchange) -> Iterator[Trace]:
        if markers.SETUP_SCRIPT in exchange.command and _runs_setup(exchange.command):
            yield from self._setup(exchange.command, exchange.output)
        elif trail.OPENING in exchange.output and _runs_pua(exchange.command):
            # Whatever the output says, it was the agent that ran the command.
            yield from self._follow(
                trace._replace(by_person=False) if isinstance(trace, Delivery) else trace
                for trace in trail.read(exchange.output)
            )

    def _follow(self, traces: Iterable[Trace | Scope]) -> Iterator[Trace]:
        for trace in traces:
            match trace:
                case Scope():
                    self.scope = trace
                    continue
                case Delivery(action="shape"):
                    self.scope = self.scope or Scope(self.project or "/")
                case Delivery(action="exit", by_person=True):
                    self.scope = None
            yield trace


def _runs_setup(command: str) -> bool:
    """Printing the script shows its words too."""
    return any(
        markers.SETUP_SCRIPT in " ".join(step.simple.written[:2])
        and step.simple.written[0].endswith(("sh", 'sh"', "sh'"))
        for step in read_command(command).steps
    )


def _runs_pua(command: str) -> bool:
    return any(
        word.strip("\"'").endswith(("pua", "pua_lib")) and following in ("loop", "delivery")
        for step in read_command(command).steps
        for word, following in zip(step.simple.written[:4], step.simple.written[1:], strict=False)
    )
