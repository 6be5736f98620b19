"""The loop, delivery, plan records and team in a live session.

A workflow's module is loaded only if `IN_USE` finds a sign of it, which costs a `stat` or two.
"""

import os
from collections.abc import Callable
from pathlib import Path

from pua_lib import home
from pua_lib.errors import PuaError
from pua_lib.hosts import live_host, live_hosts
from pua_lib.live import sessions
from pua_lib.live.turn import ENDS, Turn


def delivery_file(turn: Turn) -> Path:
    agent = turn.agent
    return sessions.folder_of(agent.host, agent.parent or agent.id) / "delivery.json"


def _has(turn: Turn, *names: str) -> bool:
    return any(Path(turn.agent.folder, name).exists() for name in names)


# In the order in which they get each event.
IN_USE: dict[str, Callable[[Turn], bool]] = {
    "loop": lambda turn: turn.event not in ENDS and _has(turn, ".claude/pua-loop.local.md"),
    "plan": lambda turn: _has(turn, "task_plan.md", ".planning") or "PWF_PLAN_ROOT" in os.environ,
    "team": lambda turn: (
        home.path("team").exists()
        if turn.event == "SessionEnd"
        else turn.asked[0].kind == "subagent"
        if turn.asked
        else bool(turn.agent.parent) and turn.event.startswith("Subagent")
    ),
    "delivery": lambda turn: (
        delivery_file(turn).exists()
        or turn.payload.prompt.lstrip().lower().startswith("pua delivery")
    ),
}


def follow(workflow: str, turn: Turn) -> None:
    """A workflow cannot be followed in silence, so shadow mode leaves it as it is."""
    if not (turn.speaks and IN_USE[workflow](turn) and _can_run(workflow, turn)):
        return
    match workflow:
        case "loop":
            from pua_lib.live.workflows.loop import HANDLERS
        case "plan":
            from pua_lib.live.workflows.plan import HANDLERS
        case "team":
            from pua_lib.live.workflows.team import HANDLERS
        case _:
            from pua_lib.live.workflows.delivery import HANDLERS
    for handler in HANDLERS.get(turn.event, ()):
        handler(turn)


def _can_run(workflow: str, turn: Turn) -> bool:
    """In a host that runs no workflow, the person is told so."""
    if not turn.hooks.runs_workflows:
        if workflow == "delivery" and turn.event == "UserPromptSubmit":
            # The agent must not start on work that the person expects to approve first.
            turn.objections = [f"pua: {unavailable(turn)}"]
        elif turn.event == "SessionStart":
            turn.notices.append(f"pua: the {workflow} here is not followed; {unavailable(turn)}")
    return turn.hooks.runs_workflows


def unavailable(turn: Turn) -> str:
    able = ", ".join(host.title for host in live_hosts() if host.hooks().runs_workflows)
    return f"workflows do not run in {live_host(turn.agent.host).title}, only in {able}"


def require(turn: Turn) -> None:
    if turn.agent.host and not turn.hooks.runs_workflows:
        raise PuaError(unavailable(turn))
