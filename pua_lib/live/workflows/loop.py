"""Hands a host's events to the loop, which is in `workflows/loop`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pua_lib.hosts import capabilities_of, live_host
from pua_lib.live import STOP_SECONDS, home
from pua_lib.live.turn import Turn
from pua_lib.workflows.loop.run import Run

# The hook needs a moment to answer before its host gives up on it.
LONGEST_VERIFY = STOP_SECONDS - 30


@contextmanager
def opened(turn: Turn) -> Iterator[Run]:
    briefed = turn.session.loop
    run = Run(turn, Path(turn.session.folder), home.path("verify"), briefed)
    yield run
    if run.briefed != briefed:
        turn.update(loop=run.briefed)


def command(turn: Turn, words: str) -> str:
    from pua_lib.workflows.loop import commands

    with opened(turn) as run:
        return commands.command(run, turn.session.id, words)


def brief(turn: Turn) -> None:
    if not turn.session.parent:
        with opened(turn) as run:
            run.brief(turn.session.id)


def recall(turn: Turn) -> None:
    if turn.payload.source == "compact":
        turn.update(loop=None)
        brief(turn)


def call(turn: Turn) -> None:
    turn.update(idle_holds=0)
    asks = "ask_user" in capabilities_of(
        turn.hooks.call(turn.payload.fields).tool, turn.session.host
    )
    with opened(turn) as run:
        run.call(turn.session.parent or turn.session.id, asks)


def stop(turn: Turn) -> None:
    session, reply = turn.session, turn.payload.last_message
    with opened(turn) as run:
        if not run.stop(session.id, reply, bool(session.parent), LONGEST_VERIFY):
            return
    held = turn.session.idle_holds if turn.payload.held_before else 0
    turn.update(idle_holds=held + 1)
    if held and held == turn.hooks.most_holds():
        turn.notices.append(
            f"pua: the agent used no tool in {held} iterations, so {live_host(session.host).title}"
            " ends the turn. The loop goes on at your next prompt; `pua loop cancel` ends it."
        )
