"""The loop, delivery, plan records and team in a live session.

A workflow's module is loaded only if `IN_USE` finds a sign of it, which costs a `stat` or two.
"""

import os
from collections.abc import Callable
from pathlib import Path

from pua_lib.errors import PuaError
from pua_lib.hosts import live_host, live_hosts
from pua_lib.live import home, sessions
from pua_lib.live.turn import Turn


def delivery_file(turn: Turn) -> Path:
    session = turn.session
    return sessions.folder_of(session.host, session.parent or session.id) / "delivery.json"


def _has(turn: Turn, *names: str) -> bool:
    return any(Path(turn.session.folder, name).exists() for name in names)


IN_USE: dict[str, Callable[[Turn], bool]] = {
    "loop": lambda turn: _has(turn, ".claude/pua-loop.local.md"),
    "plan": lambda turn: _has(turn, "task_plan.md", ".planning") or "PWF_PLAN_ROOT" in os.environ,
    "delivery": lambda turn: (
        delivery_file(turn).exists()
        or turn.payload.prompt.lstrip().lower().startswith("pua delivery")
    ),
    "team": lambda turn: (
        home.path("team").exists()
        if turn.event == "SessionEnd"
        else bool(turn.session.parent or (turn.asked and turn.asked[0].kind == "subagent"))
    ),
}


def runs(workflow: str, turn: Turn) -> bool:
    """Whether a hook has work for it. In a host that runs none, the person is told so."""
    if not IN_USE[workflow](turn):
        return False
    if not turn.hooks.runs_workflows:
        if workflow == "delivery" and turn.event == "UserPromptSubmit":
            # The agent must not start on work that the person expects to approve first.
            turn.objections = [f"pua: {unavailable(turn)}"]
        elif turn.event == "SessionStart":
            turn.notices.append(f"pua: the {workflow} here is not followed; {unavailable(turn)}")
    return turn.hooks.runs_workflows


def unavailable(turn: Turn) -> str:
    able = ", ".join(host.title for host in live_hosts() if host.hooks().runs_workflows)
    return f"workflows do not run in {live_host(turn.session.host).title}, only in {able}"


def require(turn: Turn) -> None:
    if turn.session.host and not turn.hooks.runs_workflows:
        raise PuaError(unavailable(turn))
