"""Sub-agents: register each, give it the rules, and record its end. Only records are changed."""

from collections.abc import Mapping

from pua_lib import home
from pua_lib.errors import PuaError
from pua_lib.live import sessions
from pua_lib.live.turn import Handlers, Turn
from pua_lib.workflows.team import records
from pua_lib.workflows.team.machine import Decision, Event

# It marks the rules, so that they are given only once. It is that of pi-pua-x.
SENTINEL = "[PUA-SUBAGENT-INJECTED]"
TASK_KEYS = frozenset({"prompt", "task", "message", "instructions", "instruction", "systemPrompt"})


def started(turn: Turn) -> None:
    agent, kind = turn.agent, turn.payload.agent_type or None
    try:
        due = _apply(turn, Event("started", turn.time, agent.id, agent.parent, kind)).instruct
    except PuaError as error:
        # A damaged list must not send a sub-agent out without the rules.
        turn.problems.append(str(error))
        due = True
    if due:
        if parent := sessions.load(sessions.folder_of(agent.host, agent.parent or "")):
            turn.state = turn.state._replace(flavors=parent.state.flavors[-1:])
        turn.tell("sub-agent", _instructions(turn))


def stopped(turn: Turn) -> None:
    agent, kind = turn.agent, turn.payload.agent_type or None
    _apply(turn, Event("stopped", turn.time, agent.id, agent.parent, kind))


def session_ended(turn: Turn) -> None:
    _apply(turn, Event("parent ended", turn.time, parent=turn.agent.id))


def delegated(turn: Turn) -> None:
    """Where a sub-agent fires no event, the rules go in its task."""
    if turn.asked and not turn.hooks.reports_subagents:
        turn.arguments = add_instructions(turn.asked[0].arguments, _instructions(turn))


def add_instructions(arguments: object, rules: str, key: str | None = None) -> object:
    """A copy of a tool's arguments in which each task, at any depth, has the rules once."""
    match arguments:
        case str() if key in TASK_KEYS and SENTINEL not in arguments:
            return f"{arguments}\n\n{rules}"
        case Mapping():
            return {name: add_instructions(value, rules, name) for name, value in arguments.items()}
        case list():
            return [add_instructions(item, rules) for item in arguments]
    return arguments


def command(turn: Turn, words: str) -> str:
    if words in ("", "status"):
        return _status(turn)
    if words not in ("reap", "teardown"):
        raise PuaError("give status, reap or teardown")
    event = Event("reaped" if words == "reap" else "teardown", turn.time)
    gone = [f"Struck off {agent.id}" for agent in _apply(turn, event).gone]
    if not gone:
        return "No sub-agent is orphaned." if words == "reap" else "No sub-agent is out."
    return "\n".join([*gone, "Only the records changed: no process or worktree was touched."])


def _status(turn: Turn) -> str:
    rows = [
        f"{agent.standing:<9}{int(agent.age(turn.time) or 0) // 60:>5} min"
        f"  {agent.type or '-':<16} {agent.id}"
        for agent in records.status(home.path("team"), turn.time, turn.policy)
    ]
    return "\n".join(rows) or "No sub-agent is out."


def _instructions(turn: Turn) -> str:
    state = turn.agent.state
    flavor = turn.flavor_line() if state.flavors and not state.withholds else ""
    return "\n".join(filter(None, (SENTINEL, turn.voice("team.capsule"), flavor)))


def _apply(turn: Turn, event: Event) -> Decision:
    home.prepare()
    return records.apply(home.path("team"), event, turn.policy)


HANDLERS: Handlers = {
    "PreToolUse": (delegated,),
    "SubagentStart": (started,),
    "SubagentStop": (stopped,),
    "SessionEnd": (session_ended,),
}
