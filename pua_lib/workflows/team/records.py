"""The list of sub-agents that are out, and the teardown record, in the formats of tanweai/pua."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from pua_lib import files
from pua_lib.core.policy import Policy
from pua_lib.errors import PuaError
from pua_lib.workflows import journal
from pua_lib.workflows.team.machine import Agent, Decision, Event, State, step

ACTIVE, TEARDOWN = "active-agents.json", "teardown.jsonl"
EVENTS = {"stopped": "subagent_stop", "reaped": "orphan_reap", "teardown": "teardown_all"}


def status(folder: Path, now: float, policy: Policy) -> tuple[Agent, ...]:
    """The sub-agents that are out, as they stand now. Nothing is written."""
    return step(load(folder), Event("roll call", now), policy)[0].agents


def apply(folder: Path, event: Event, policy: Policy) -> Decision:
    with files.locked(folder):
        before = load(folder)
        state, decision = step(before, event, policy)
        for agent in decision.gone:
            journal.append(folder / TEARDOWN, _row(agent, event))
        if state != before:
            agents = [_entry(agent) for agent in state.agents]
            text = json.dumps({"agents": agents, "briefed": state.briefed}, indent=2)
            files.write(folder / ACTIVE, text + "\n")
    return decision


def load(folder: Path) -> State:
    text = (files.read(folder / ACTIVE) or "").strip()
    if not text:
        return State()
    try:
        team = json.loads(text)
        return State(tuple(map(_agent, team["agents"])), tuple(team.get("briefed", ())))
    except (ValueError, TypeError, KeyError) as error:
        raise PuaError(
            f"{folder / ACTIVE} is not a list of agents ({error}). Mend it, or move it away"
        ) from None


def _agent(entry: dict[str, Any]) -> Agent:
    name, started, standing = str(entry["id"]), entry.get("spawn_time"), entry.get("status")
    if isinstance(started, str):
        started = datetime.fromisoformat(started).timestamp()
    return Agent(
        id=name,
        standing=standing if standing in ("stale", "orphaned") else "active",
        started=None if started is None else float(started),
        parent=entry.get("parent_session"),
        type=entry.get("type"),
    )


def _entry(agent: Agent) -> dict[str, object]:
    return {
        "id": agent.id,
        "spawn_time": agent.started,
        "status": agent.standing,
        "parent_session": agent.parent,
        "type": agent.type,
    }


def _row(gone: Agent, event: Event) -> dict[str, object]:
    seconds = gone.age(event.time)
    return {
        "ts": files.timestamp(event.time),
        "event": EVENTS[event.trigger],
        "agent_id": gone.id,
        "agent_type": gone.type or "",
        "parent_session": gone.parent or "",
        "age_min": None if seconds is None else int(seconds // 60),
    }
