"""What the person can ask of delivery, who counts as the person, and the hook's handlers."""

import os
from collections.abc import Callable
from functools import partial

from pua_lib.core.events import Prompt
from pua_lib.errors import PuaError
from pua_lib.hosts import live_hosts
from pua_lib.live.turn import ENDS, Handler, Handlers, Turn, table
from pua_lib.live.workflows.delivery_flow import Flow, opened
from pua_lib.workflows import trail
from pua_lib.workflows.delivery.events import Delivery, Refused
from pua_lib.workflows.delivery.prompts import observe_command
from pua_lib.workflows.delivery.state import NEXT

VERBS = {
    "shape": "Enter delivery, and have the agent propose a design.",
    "approve": "Approve the open proposal. Only at an interactive terminal.",
    "feedback": "Send the open proposal back.",
    "plan": "Have the agent propose the implementation.",
    "run": "Have the agent do the approved work.",
    "status": "Show the stage, the next step and the current task.",
    "tasks": "List the sub-agents' tasks.",
    "pause": "Hold edits until you resume.",
    "resume": "End a pause, or reopen the last design after a reload.",
    "exit": "Leave delivery.",
    "unlock": "Free the writer lease that a crash left behind.",
}
# After these the agent has something to do.
PROMPTING = ("shape", "approve", "feedback", "plan", "run", "resume")
REFUSALS = {
    "off": "delivery is off in this session; enter it with `shape`",
    "not_the_person": "only the person can {command}, and this is an agent's shell",
    "wrong_stage": "cannot {command} now: the stage is {stage}, and the next step is {next}",
    "other_proposal": "that is not the open proposal: the next step is {next}",
    "busy": "a task is running, or a crashed one holds the lease; wait, or `unlock`",
}


def prompt(flow: Flow) -> None:
    """Notifications, a hook's feedback and a sub-agent's task also arrive as prompts."""
    turn = flow.turn
    if not turn.payload.words or turn.agent.parent:
        return
    event = observe_command(turn.payload.words)
    flow.step(Prompt())
    if event and not event.action.startswith("allow_"):
        try:
            answer = _obey(flow, event)
        except PuaError as error:
            answer = f"pua: {error}"
        turn.objections += [] if turn.prompts else [answer]
        return
    flow.step(event)
    flow.update(working=True, waiting=())
    if flow.run.state.stage.endswith("proposed"):
        turn.tell("delivery", turn.voice("delivery.not_approval"))
        approval = NEXT[flow.run.state.stage]
        turn.notices.append(f"pua: this approves nothing. An approval is exactly `{approval}`.")


def command(turn: Turn, words: str) -> str:
    """By slash command, or from the shell."""
    verb, *rest = words.split(maxsplit=1) or ["status"]
    event = observe_command(f"pua delivery {words or verb}")
    if not event or event.action != verb:
        raise PuaError(f"give one of {', '.join(VERBS)}; `approve` takes design or implementation")
    with opened(turn) as flow:
        if turn.event:
            flow.step(Prompt())
        elif any(
            os.environ.get(name) for host in live_hosts() for name in host.layout.shell_variables
        ):
            event = event._replace(by_person=False)
        elif verb == "approve":
            _require_terminal(flow)
        return _obey(flow, event, "".join(rest) if verb != "approve" else "")


def _obey(flow: Flow, event: Delivery, text: str = "") -> str:
    turn = flow.turn
    if event.action in ("status", "tasks"):
        return _status(flow) if event.action == "status" else _tasks(flow)
    if event.action in PROMPTING:
        turn.must_speak()
    # The new task would run on the old one's approvals.
    if event.action == "shape" and (stage := flow.run.state.stage) not in ("off", "shaping"):
        raise PuaError(f"a delivery is under way (its stage is {stage}); `exit` it first")
    for decision in flow.step(event):
        if isinstance(decision, Refused):
            facts = {"stage": flow.run.state.stage, "next": flow.run.state.next_step}
            raise PuaError(REFUSALS[decision.reason].format(command=event.action, **facts))
    turn.record(f"delivery_{event.action}", True, by_person=event.by_person)
    turn.prompts = event.action in PROMPTING
    if event.action == "shape":
        turn.notices.append(f"pua: delivery is on, under {_enforcement(turn)}")
    flow.update(working=flow.run.working or (turn.prompts and bool(turn.event)))
    turn.tell(
        "delivery",
        turn.voice("delivery.rules") if event.action == "shape" else "",
        turn.voice("delivery.command", command=event.action, stage=flow.run.state.stage),
        flow.next_step(),
        trail.write(event),
        # Last, since a host cuts long output.
        trail.inert(text),
    )
    return _status(flow)


def _require_terminal(flow: Flow) -> None:
    """An agent can get a terminal and clear its variables, but it runs commands in its own turn."""
    advice = "type `approve design` or `approve implementation` as your whole prompt"
    if not (os.isatty(0) and os.isatty(1)):
        raise PuaError(f"an approval needs an interactive terminal; or {advice}")
    if flow.run.working or flow.run.state.running or flow.turn.agent.memory.jobs:
        raise PuaError(f"the agent is at work, so this could be its shell; wait, or {advice}")


def _status(flow: Flow) -> str:
    state = flow.run.state
    task = state.running[-1] if state.running else None
    return table(
        {
            "stage": state.stage + ", paused" * state.paused,
            "next": state.next_step,
            "task": f"{task.role} {task.task}" if task else "none",
            "paths": (state.stage != "off" and flow.paths()) or "none proposed",
            "evidence": state.evidence.standing,
            "lease": state.lease.holder or "free",
            "enforcement": _enforcement(flow.turn),
        }
    )


def _enforcement(turn: Turn) -> str:
    if (level := turn.policy.enforcement) == "enforce":
        return "enforce: unapproved edits are held back."
    return (
        f"{level}: unapproved edits are not held back."
        ' To hold them, put "enforcement_level": "enforce" in ~/.pua/config.json'
    )


def _tasks(flow: Flow) -> str:
    rows = [
        f"{task.status:<10}{task.role:<9}batch {task.batch or '-'}, attempt {task.attempt},"
        f" {task.calls} calls ({task.failed_calls} failed)  {task.task}"
        for task in flow.run.state.tasks
    ]
    return "\n".join(rows) or "No tasks."


def _handlers(*acts: Callable[[Flow], None]) -> tuple[Handler, ...]:
    return tuple(partial(_handle, act) for act in acts)


def _handle(act: Callable[[Flow], None], turn: Turn) -> None:
    with opened(turn) as flow:
        act(flow)


HANDLERS: Handlers = dict.fromkeys(ENDS, _handlers(Flow.results)) | {
    "SessionStart": _handlers(Flow.recall),
    "UserPromptSubmit": _handlers(Flow.results, prompt),
    "PreToolUse": _handlers(Flow.results, Flow.intent),
    "Stop": _handlers(Flow.results, Flow.stop),
    "SubagentStart": _handlers(Flow.child_started),
    "SubagentStop": _handlers(Flow.child_stopped),
    "SessionEnd": _handlers(Flow.ended),
}
