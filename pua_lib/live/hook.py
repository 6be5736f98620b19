"""`pua hook HOST`: read a payload, run its event's handlers, print the reply, exit 0."""

import json
import os
import sys
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NoReturn

from pua_lib import home, resources
from pua_lib.errors import PuaError
from pua_lib.hosts import live_host, live_hosts
from pua_lib.hosts.hooks import Payload, Reply
from pua_lib.live import duplicates, patterns, sessions
from pua_lib.live.handlers import handlers
from pua_lib.live.turn import Handler, Turn, opened


def serve(host: str) -> NoReturn:
    resources.disk = home.cached
    try:
        with patterns.kept():
            reply = respond(host, sys.stdin.buffer.read())
        if reply:
            sys.stdout.write(json.dumps(reply) + "\n")
            sys.stdout.flush()
    except BaseException as error:
        with suppress(BaseException):
            home.report(f"{host} hook: {_describe(error)}")
    os._exit(0)  # Every file is closed, and an orderly shutdown takes a tenth of the run.


def respond(name: str, raw: bytes) -> dict[str, object]:
    try:
        host = live_host(name)
    except PuaError as error:
        print(f"pua hook: {error}", file=sys.stderr, flush=True)
        raise
    fields = json.loads(raw.decode(errors="replace").removeprefix("\ufeff"))
    if not isinstance(fields, dict):
        raise PuaError("the payload is not an object")
    # Some hosts run the hooks of another. One that we do not know gets no answer.
    senders = chain([host], (each for each in live_hosts() if each.layout.borrowed))
    if not (sender := next((each for each in senders if each.hooks().sent(fields)), None)):
        return {}
    payload = sender.hooks().read(fields)
    home.mark_seen(sender.name)
    if not payload.event:
        return {}
    with duplicates.is_first(sender, payload, raw, name) as is_first:
        return _handle(sender.name, payload) if is_first else {}


def _handle(host: str, payload: Payload) -> dict[str, object]:
    folder = payload.folder or str(Path.cwd())
    fresh = sessions.Agent(payload.session, host, payload.parent, folder, payload.provider)
    with opened(fresh, payload) as turn:
        if payload.model:
            turn.update(provider=payload.provider, model=payload.model)
        if not _obey_command(turn) and turn.on:
            for handler in handlers(turn.event):
                _run(handler, turn)
        reply = turn.hooks.reply(payload, _reply(turn))
    if turn.event == "SessionStart":
        sessions.clear_old()  # Also while the hooks are off, since each session leaves a state.
    for problem in turn.problems:
        home.report(problem)
    return reply


def _obey_command(turn: Turn) -> bool:
    """Whether the prompt was a slash command. These work even while all else is off."""
    prompt = turn.payload.prompt.strip()
    # A sub-agent's prompts are written by its parent.
    by_person = turn.event == "UserPromptSubmit" and not turn.agent.parent
    if not by_person or not prompt.startswith(("/pua", "$pua")):
        return False
    from pua_lib.live import commands

    return commands.obey(turn, prompt)


def _run(handler: Handler, turn: Turn) -> None:
    try:
        handler(turn)
    except Exception as error:
        if isinstance(error, PuaError) and turn.event == "Stop":
            turn.notices.append(f"pua: {error}")
        turn.problems.append(f"{turn.agent.host} {turn.event}: {_describe(error)}")


def _reply(turn: Turn) -> Reply:
    objection, context = "\n\n".join(turn.objections), ""
    waiting = (*turn.agent.inbox, *turn.context) if turn.speaks else ()
    if not objection and turn.event in turn.hooks.with_context:
        context, waiting = "\n\n".join(waiting), ()
    turn.update(inbox=tuple(dict.fromkeys(waiting)))
    if turn.problems and turn.event == "SessionStart":
        turn.notices.append(f"pua: {turn.problems[0]}")
    return Reply(objection, context, "\n".join(turn.notices), turn.arguments)


def _describe(error: BaseException) -> str:
    from traceback import walk_tb

    if isinstance(error, json.JSONDecodeError):
        return f"the payload is not JSON: {error}"
    # Another exception's message may quote the payload, so it is told by where it arose.
    *_, (frame, line) = walk_tb(error.__traceback__)
    place = f"in {frame.f_globals['__name__']}, line {line}"
    return f"{type(error).__name__}: {error if isinstance(error, PuaError | OSError) else place}"
