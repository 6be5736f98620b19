"""Hands a host's events to the loop, which is in `workflows/loop`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pua_lib import home
from pua_lib.hosts import capabilities_of, live_host
from pua_lib.live import STOP_SECONDS
from pua_lib.live.turn import Handlers, Turn
from pua_lib.workflows.loop.run import Run

# The hook needs a moment to answer before its host gives up on it.
LONGEST_VERIFY = STOP_SECONDS - 30


@contextmanager
def opened(turn: Turn) -> Iterator[Run]:
    briefed = turn.agent.loop
    run = Run(turn, Path(turn.agent.folder), home.path("verify"), briefed)
    yield run
    if run.briefed != briefed:
        turn.update(loop=run.briefed)


def command(turn: Turn, words: str) -> str:
    from pua_lib.workflows.loop import commands

    with opened(turn) as run:
        return commands.command(run, turn.agent.id, words)


def brief(turn: Turn) -> None:
    if not turn.agent.parent:
        with opened(turn) as run:
            run.brief(turn.agent.id)


def recall(turn: Turn) -> None:
    if turn.payload.source == "compact":
        turn.update(loop=None)
        with turn.first():  # A host cuts long output.
            brief(turn)


def call(turn: Turn) -> None:
    turn.update(idle_holds=0)
    asks = "ask_user" in capabilities_of(turn.hooks.call(turn.payload.fields).tool, turn.agent.host)
    with opened(turn) as run:
        run.call(turn.agent.parent or turn.agent.id, asks)


def stop(turn: Turn) -> None:
    agent, reply = turn.agent, turn.payload.last_message
    with opened(turn) as run:
        if not run.stop(agent.id, reply, bool(agent.parent), LONGEST_VERIFY):
            return
    held = turn.agent.idle_holds if turn.payload.held_before else 0
    turn.update(idle_holds=held + 1)
    if held and held == turn.hooks.most_holds():
        turn.notices.append(
            f"pua: the agent used no tool in {held} iterations, so {live_host(agent.host).title}"
            " ends the turn. The loop goes on at your next prompt; `pua loop cancel` ends it."
        )


HANDLERS: Handlers = {
    "SessionStart": (recall,),
    "UserPromptSubmit": (brief,),
    "PreToolUse": (call,),
    "Stop": (stop,),
}
