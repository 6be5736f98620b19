"""Sub-agents: register each, give it the rules, and record its end. Only records are changed."""

from pua_lib import home
from pua_lib.errors import PuaError
from pua_lib.live import sessions
from pua_lib.live.turn import Handlers, Turn
from pua_lib.workflows.team import records
from pua_lib.workflows.team.events import (
    AgentStarted,
    AgentStopped,
    GiveInstructions,
    ParentEnded,
    Reap,
    TeamDecision,
    TeamEvent,
    Teardown,
    TornDown,
)
from pua_lib.workflows.team.instructions import add_instructions, with_sentinel


def started(turn: Turn) -> None:
    agent, kind = turn.agent, turn.payload.agent_type or None
    event = AgentStarted(None, turn.time, agent.id, agent.parent, kind)
    try:
        due = any(isinstance(each, GiveInstructions) for each in _apply(turn, event))
    except PuaError as error:
        # A damaged list must not send a sub-agent out without the rules.
        turn.problems.append(str(error))
        due = True
    if due:
        if parent := sessions.load(sessions.folder_of(agent.host, agent.parent or "")):
            turn.change(flavors=parent.state.flavors[-1:])
        turn.tell("sub-agent", _instructions(turn))


def stopped(turn: Turn) -> None:
    agent, kind = turn.agent, turn.payload.agent_type or None
    _apply(turn, AgentStopped(None, turn.time, agent.id, agent.parent, kind))


def session_ended(turn: Turn) -> None:
    _apply(turn, ParentEnded(None, turn.time, turn.agent.id))


def delegated(turn: Turn) -> None:
    """Where a sub-agent fires no event, the rules go in its task."""
    if turn.asked and not turn.hooks.reports_subagents:
        turn.arguments = add_instructions(turn.asked[0].arguments, _instructions(turn))


def command(turn: Turn, words: str) -> str:
    if words in ("", "status"):
        return _status(turn)
    if words not in ("reap", "teardown"):
        raise PuaError("give status, reap or teardown")
    decisions = _apply(turn, (Reap if words == "reap" else Teardown)(None, turn.time))
    gone = [f"Struck off {each.agent}" for each in decisions if isinstance(each, TornDown)]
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
    flavor = (
        turn.flavor_line() if turn.agent.state.flavors and not turn.agent.state.withholds else ""
    )
    return with_sentinel("\n".join(filter(None, (turn.voice("team.capsule"), flavor))))


def _apply(turn: Turn, event: TeamEvent) -> tuple[TeamDecision, ...]:
    home.prepare()
    return records.apply(home.path("team"), event, turn.policy)


HANDLERS: Handlers = {
    "PreToolUse": (delegated,),
    "SubagentStart": (started,),
    "SubagentStop": (stopped,),
    "SessionEnd": (session_ended,),
}
