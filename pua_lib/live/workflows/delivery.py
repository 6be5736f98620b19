"""Hands a host's events to delivery, which is in `workflows/delivery`."""

import os
from contextlib import AbstractContextManager

from pua_lib import home
from pua_lib.hosts import live_hosts
from pua_lib.hosts.common import first
from pua_lib.live.turn import ENDS, Handlers, Turn
from pua_lib.live.workflows import delivery_file
from pua_lib.workflows.delivery import commands, records
from pua_lib.workflows.delivery.events import Scope
from pua_lib.workflows.delivery.run import Flow, Run
from pua_lib.workflows.delivery.state import State


def opened(turn: Turn) -> AbstractContextManager[Flow]:
    agent = turn.agent
    fresh = Run(State(agent.parent or agent.id), Scope(agent.folder))
    flow = Flow(turn, fresh, agent.parent and agent.id, turn.payload.folder or None)
    return records.stored(flow, delivery_file(turn), home.path("leases"), home.report)


def command(turn: Turn, words: str) -> str:
    with opened(turn) as flow:
        if turn.event:
            return commands.slash_command(flow, words)
        variables = (name for host in live_hosts() for name in host.layout.shell_variables)
        by_person = not any(map(os.environ.get, variables))
        return commands.shell_command(flow, words, by_person, bool(turn.agent.memory.jobs))


def recall(turn: Turn) -> None:
    with opened(turn) as flow:
        (flow.compacted if turn.payload.source == "compact" else flow.reopened)()


def prompt(turn: Turn) -> None:
    """Notifications, a hook's feedback and a sub-agent's task also arrive as prompts."""
    words = turn.payload.words
    if words and not turn.agent.parent:
        with opened(turn) as flow:
            answer = commands.prompt(flow, words)
        turn.objections += [answer] if answer and not turn.prompts else []


def intent(turn: Turn) -> None:
    if not turn.asked or turn.objections:
        return
    own, asked = turn.agent.model, first(turn.asked[0].arguments, "model")
    # Claude Code takes a family's name for a model.
    model = own if asked == "inherit" or (asked and asked in own) else asked
    with opened(turn) as flow:
        flow.intent(*turn.asked, models=(model, own), follows=turn.hooks.reports_subagents)


def results(turn: Turn) -> None:
    with opened(turn) as flow:
        flow.results(turn.answered)


def child_started(turn: Turn) -> None:
    with opened(turn) as flow:
        flow.child_started(turn.agent.id)


def child_stopped(turn: Turn) -> None:
    with opened(turn) as flow:
        flow.child_stopped(turn.agent.id)


def stop(turn: Turn) -> None:
    held_before = turn.payload.held_before
    with opened(turn) as flow:
        flow.stop(turn.payload.last_message, held_before)
        flow.update(working=bool(turn.objections))


def session_ended(turn: Turn) -> None:
    with opened(turn) as flow:
        flow.ended()


HANDLERS: Handlers = dict.fromkeys(ENDS, (results,)) | {
    "SessionStart": (recall,),
    "UserPromptSubmit": (results, prompt),
    "PreToolUse": (results, intent),
    "Stop": (results, stop),
    "SubagentStart": (child_started,),
    "SubagentStop": (child_stopped,),
    "SessionEnd": (session_ended,),
}
