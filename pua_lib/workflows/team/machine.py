"""The team: which sub-agents are out, and for how long.

- A sub-agent is active from its start. If it does not come back it is stale, then orphaned.
- It is orphaned at once when its parent's session ends.
- Each stop leaves a teardown record. So does a reap, of orphans only, and a teardown, of all.
- A sub-agent is instructed once, and not again when it is resumed.
"""

from typing import Literal, NamedTuple

from pua_lib.core.policy import Policy
from pua_lib.core.table import ANY, follow

TRANSITIONS = {
    (ANY, "started"): "active",
    ("active", "late"): "stale",
    ("stale", "very late"): "orphaned",
    ("active", "parent ended"): "orphaned",
    ("stale", "parent ended"): "orphaned",
    ("orphaned", "reaped"): "gone",
    (ANY, "stopped"): "gone",
    (ANY, "teardown"): "gone",
}
# How many sub-agents are remembered as having the instructions, so that the state stays small.
REMEMBERED = 1000


class Agent(NamedTuple):
    id: str
    standing: str = "active"
    started: float | None = None
    parent: str | None = None
    type: str | None = None

    def age(self, now: float | None) -> float | None:
        return None if now is None or self.started is None else now - self.started


class State(NamedTuple):
    agents: tuple[Agent, ...] = ()
    briefed: tuple[str, ...] = ()


class Event(NamedTuple):
    """At a roll call nothing has happened but that time has passed."""

    trigger: Literal["started", "stopped", "parent ended", "reaped", "teardown", "roll call"]
    time: float | None = None
    # The sub-agent that started or stopped.
    agent: str | None = None
    parent: str | None = None
    agent_type: str | None = None


class Decision(NamedTuple):
    # Whether the sub-agent that started is to be told the rules that its parent works under.
    instruct: bool
    gone: tuple[Agent, ...]


def step(state: State, event: Event, policy: Policy) -> tuple[State, Decision]:
    agents, briefed = {agent.id: agent for agent in state.agents}, state.briefed
    if (name := event.agent) is not None:
        # One that stops is listed too, in case its start was missed.
        agents.setdefault(name, Agent(name, parent=event.parent, type=event.agent_type))
        if event.trigger == "started":
            agents[name] = agents[name]._replace(started=event.time, parent=event.parent)
            briefed = briefed if name in briefed else (*briefed, name)[-REMEMBERED:]
    moved = [_after(agent, event, policy) for agent in agents.values()]
    gone = tuple(agent for agent in moved if agent.standing == "gone")
    out = tuple(agent for agent in moved if agent.standing != "gone")
    return State(out, briefed), Decision(briefed != state.briefed, gone)


def _after(agent: Agent, event: Event, policy: Policy) -> Agent:
    """What the event makes of one sub-agent. Time has passed first."""
    age, standing = agent.age(event.time) or 0, agent.standing
    is_orphan = event.trigger == "parent ended" and event.parent == agent.parent
    is_meant = event.agent == agent.id or is_orphan or event.trigger in ("reaped", "teardown")
    triggers = {
        "late": age >= policy.team.stale_seconds,
        "very late": age >= policy.team.orphan_seconds,
        event.trigger: is_meant,
    }
    for trigger, applies in triggers.items():
        if applies:
            standing = follow(TRANSITIONS, standing, trigger) or standing
    return agent._replace(standing=standing)
