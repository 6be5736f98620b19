"""Capabilities: what an agent can do, judged by the tools that it can see and by nothing else.

- A tool's name gives its capabilities. A package's name or an operating system gives none.
- A call that ran shows a capability `used`; an offer or a refused call shows it `offered`.
- It is `absent` only if a complete list of tools lacks it, and otherwise `unknown`.
- Guidance is for visible capabilities only.
"""

from collections.abc import Callable, Iterable
from typing import Literal

from pua_lib.core.events import Call, Decision, Event, Intent, Offer
from pua_lib.tuples import NamedTuple

Status = Literal["used", "offered", "absent", "unknown"]
Topic = Literal["subagents", "research", "mcp", "plan", "powershell"]

CAPABILITIES = (
    *("read", "write", "shell", "search", "fetch", "mcp_proxy", "mcp_direct", "powershell"),
    *("jobs", "sessions", "subagents", "plan", "ask_user"),
)
# More tools lie behind a tool of this capability, so a list that holds one shows nothing absent.
GATEWAY = "gateway"
# From a tool's name to its capabilities. The hosts know that: `hosts.capabilities_of`.
Lookup = Callable[[str], tuple[str, ...]]
# In the order in which guidance is given.
TOPICS: dict[Topic, tuple[str, ...]] = {
    "subagents": ("subagents",),
    "research": ("search", "fetch"),
    "mcp": ("mcp_proxy", "mcp_direct"),
    "plan": ("plan",),
    "powershell": ("powershell",),
}


class State(NamedTuple):
    """A snapshot. `complete` says that there is no tool beyond those seen."""

    offered: tuple[str, ...] = ()
    used: tuple[str, ...] = ()
    complete: bool = False
    gateway: bool = False


def snapshot(tools: Iterable[str], lookup: Lookup) -> State:
    """From a host's list of active tools. An empty list was not collected, so it shows nothing."""
    state = State()
    for tool in tools:
        state = _see(state, lookup(tool))._replace(complete=True)
    return state


def step(state: State, event: Event | Intent, lookup: Lookup) -> tuple[State, tuple[Decision, ...]]:
    match event:
        case Offer(tool=tool, complete=complete):
            return _see(state, lookup(tool))._replace(complete=state.complete or bool(complete)), ()
        case Call() if not is_unknown_tool(event):
            ran = event.outcome not in ("refused", "cancelled")
            return _see(state, lookup(event.tool), ran), ()
    return state, ()


def is_unknown_tool(call: Call) -> bool:
    """Whether the host answered that it has no such tool."""
    return call.failure_class == "tool_misuse" and call.subject is not None


def _see(state: State, capabilities: tuple[str, ...], ran: bool = False) -> State:
    found = [name for name in capabilities if name != GATEWAY]
    return state._replace(
        offered=tuple(dict.fromkeys((*state.offered, *found))),
        used=tuple(dict.fromkeys((*state.used, *found))) if ran else state.used,
        gateway=state.gateway or GATEWAY in capabilities,
    )


def status(state: State, capability: str) -> Status:
    if capability in state.offered:
        return "used" if capability in state.used else "offered"
    return "absent" if state.complete and not state.gateway else "unknown"


def guidance(state: State) -> tuple[Topic, ...]:
    """The topics on which the agent can be advised, in order."""
    return tuple(topic for topic, needs in TOPICS.items() if set(needs) & set(state.offered))
