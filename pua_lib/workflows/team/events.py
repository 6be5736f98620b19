"""What happens to sub-agents, and what the team machine answers."""

from typing import Literal, NamedTuple

from pua_lib.core.events import Hash, Name, SessionId, tell_apart

Standing = Literal["active", "stale", "orphaned"]
Reason = Literal["stopped", "reaped", "teardown"]


class AgentStarted(NamedTuple):
    """A sub-agent began or was resumed. `has_instructions` if its task already holds them."""

    uid: Hash | None = None
    time: float | None = None
    agent: SessionId = ""
    parent: SessionId | None = None
    agent_type: Name | None = None
    has_instructions: bool | None = None


class AgentStopped(NamedTuple):
    """A sub-agent came back."""

    uid: Hash | None = None
    time: float | None = None
    agent: SessionId = ""
    parent: SessionId | None = None
    agent_type: Name | None = None


class ParentEnded(NamedTuple):
    """A session is over, so nobody waits for its sub-agents."""

    uid: Hash | None = None
    time: float | None = None
    parent: SessionId = ""


class RollCall(NamedTuple):
    """Nothing happened but that time has passed."""

    uid: Hash | None = None
    time: float | None = None


class Reap(NamedTuple):
    """The person asked to strike off the orphans."""

    uid: Hash | None = None
    time: float | None = None


class Teardown(NamedTuple):
    """The person asked to strike off every sub-agent."""

    uid: Hash | None = None
    time: float | None = None


TeamEvent = AgentStarted | AgentStopped | ParentEnded | RollCall | Reap | Teardown


class GiveInstructions(NamedTuple):
    """Tell this sub-agent the rules that its parent works under."""

    agent: SessionId


class Overdue(NamedTuple):
    """A sub-agent that has not come back has just become stale or orphaned."""

    agent: SessionId
    standing: Standing


class TornDown(NamedTuple):
    """A sub-agent left the team. `seconds` is unknown if its start was not seen."""

    agent: SessionId
    reason: Reason
    parent: SessionId | None
    agent_type: Name | None
    seconds: float | None


TeamDecision = GiveInstructions | Overdue | TornDown
tell_apart(TeamEvent | TeamDecision)
