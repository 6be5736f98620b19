"""The traces that workflows leave in a session's log, ours and those of PUA and PlanWeft."""

import shlex
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal

from pua_lib.core.events import Call
from pua_lib.detect.command import read_command
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.markdown import unfenced
from pua_lib.regexes import compiled
from pua_lib.workflows import trail
from pua_lib.workflows.delivery.events import Delivery, Scope
from pua_lib.workflows.delivery.prompts import observe_command
from pua_lib.workflows.delivery.work import edits_code, observe_work
from pua_lib.workflows.loop.text import PROMISE, read_signals
from pua_lib.workflows.marks import Mark, Sign, Trace
from pua_lib.workflows.plan import edits
from pua_lib.workflows.plan.markdown import parse_plan

# `reply` is what the model said last in a turn; `setup` is the output of a slash command's script.
Speaker = Literal["hook", "model", "reply", "person", "setup"]

# A text without any of these holds no marker, no signal and no trailer.
HINTS = ("PUA", "[pua-trail ", "[planweft]", "Oracle", "▎ 第", "SPINNING", "</promise>", "</loop-")
MAX_LENGTH = 100_000

BY_HOOK: dict[Sign, str] = {
    "loop_rejected": r"PROMISE 被 Oracle 拒绝",
    "loop_continued": r"== PUA 行为协议|▎ 第 ?\d{1,9} ?轮",
    "loop_completed": r"PUA Loop: <promise>",
    "plan_held": r"\[planweft\] Gated plan incomplete:",
    "pua_active": r"\[PUA (?:Always-On|ACTIVATED|Skill Context|pi extension)|<PUA_\w{1,9}_CONTEXT>",
    "pua_pressure": r"\[PUA (?:Candidate )?L[1-4] ",
    "pua_spinning": r"\[🔄 (?:Pattern|模式): SPINNING|PUA: 连续失败后重复相同命令",
    "pua_denied": r"PUA Integrity Guard: DENY",
}
# These count at the start of a line only, so that a mention is not taken for one.
BY_MODEL: dict[Sign, str] = {
    "pua_active": r"\[(?:PUA生效|PUA-DIAGNOSIS\]|PUA-REPORT\]|PUA ON\])",
    "pua_escalated": r"\[PUA-ESCALATION\]",
    "loop_ended": r"\[PUA (?:CANCEL|TEARDOWN-ALL|OFF)\]",
}
PLAN_STATUS = (
    r"\[planweft\] (?:(ALL PHASES COMPLETE)|Task in progress|gate cap reached|no progress since)"
)
CANCEL = r"\s{0,9}/(?:pua:)?cancel-pua-loop\b"
SETUP_SCRIPT, ACTIVATED = "setup-pua-loop.sh", "PUA Loop activated"


def may_hold_markers(text: str) -> bool:
    return any(map(text.__contains__, HINTS))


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
                return [*_hook_marks(text), *self._follow(trail.read(text))]
            case "model":
                return _model_marks(text)
            case "reply":
                return self._signals(text)
            case "setup":
                return self._setup("", text)
            case "person" if compiled(CANCEL).match(text):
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
        if ACTIVATED in output:
            mark, promise = _loop_setup(command, output)
            self._promise = promise or PROMISE
            yield mark

    def _command(self, exchange: Exchange) -> Iterator[Trace]:
        if SETUP_SCRIPT in exchange.command and _runs_setup(exchange.command):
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


def _hook_marks(text: str) -> Iterator[Mark]:
    text = text[:MAX_LENGTH]
    for sign, pattern in BY_HOOK.items():
        if found := compiled(pattern).search(text):
            verified = "verified" in text[found.end() :].partition("\n")[0]
            yield Mark(sign=sign, verified=True if sign == "loop_completed" and verified else None)
    if status := compiled(PLAN_STATUS).search(text):
        yield _plan_status(text, finished=bool(status[1]))


def _plan_status(text: str, finished: bool) -> Mark:
    """`Task in progress` is also said of a plan whose open phases are all pending."""
    working = compiled(r"\[planweft\] (\d{1,6}) phase\(s\) still in progress").search(text)
    if finished or working:
        return Mark(sign="plan", phases_in_progress=int(working[1]) if working else 0)
    gated = "Task in progress" not in text
    return Mark(sign="plan", phases_in_progress=1 if gated else None)


def _model_marks(text: str) -> Iterator[Mark]:
    spoken = "\n".join(unfenced(text[:MAX_LENGTH]))
    for sign, pattern in BY_MODEL.items():
        if compiled(rf"(?m)^[ >*#▎]{{0,8}}{pattern}").search(spoken):
            yield Mark(sign=sign)


def _loop_setup(command: str, output: str) -> tuple[Mark, str | None]:
    """The loop that upstream's setup script started, and its promise."""
    try:
        words = shlex.split(command[:MAX_LENGTH])
    except ValueError:
        words = []
    options = dict(pairwise(words))
    lines = (line.strip().partition(": ") for line in output[:MAX_LENGTH].split("\n"))
    printed = {label: value.partition(" (")[0].strip('"') for label, _, value in lines}
    cap = options.get("--max-iterations") or printed.get("Max iterations", "")
    verify = options.get("--verify") or printed.get("Verify command", "none" if words else None)
    mark = Mark(
        sign="loop_started",
        max_iterations=int(cap) if compiled("[0-9]{1,9}").fullmatch(cap) else 0,
        has_verify=None if verify is None else verify not in ("none", "null"),
    )
    promise = options.get("--completion-promise") or printed.get("Completion promise")
    return mark, None if promise == "none" else promise


def _runs_setup(command: str) -> bool:
    """Printing the script shows its words too."""
    return any(
        SETUP_SCRIPT in " ".join(step.simple.written[:2])
        and step.simple.written[0].endswith(("sh", 'sh"', "sh'"))
        for step in read_command(command).steps
    )


def _runs_pua(command: str) -> bool:
    return any(
        word.strip("\"'").endswith(("pua", "pua_lib")) and following in ("loop", "delivery")
        for step in read_command(command).steps
        for word, following in zip(step.simple.written[:4], step.simple.written[1:], strict=False)
    )
