"""The state of each session and sub-agent, in a folder of its own."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pua_lib import files
from pua_lib.codec import decode, encode
from pua_lib.core import capabilities, guard
from pua_lib.core.policy_files import BASE, DEFAULT
from pua_lib.detect.digest import digest
from pua_lib.errors import PuaError
from pua_lib.hosts.hooks import Memory, Payload
from pua_lib.live import home
from pua_lib.live.ordering import Track

# Raise it only when a field changes its meaning. New fields need just a default.
VERSION = 1
KEEP_DAYS = 14


class Session(NamedTuple):
    # The id that the log readers give.
    id: str
    host: str
    parent: str | None = None
    folder: str = ""
    provider: str = ""
    model: str = ""
    # Keys of the config file that are set for this session alone.
    overrides: dict[str, Any] = {}  # noqa: RUF012
    # What `default` meant when the session began.
    default_policy: str = DEFAULT

    track: Track = Track()
    guarded: guard.State = guard.State()
    tools: capabilities.State = capabilities.State()
    tally: dict[str, int] = {}  # noqa: RUF012
    peak: int = 0
    # The latest failures, as (command, error), for messages and the journal.
    failures: tuple[tuple[str, str], ...] = ()

    memory: Memory = Memory()

    briefed: bool = False
    # The pattern when the agent was last told anything.
    pattern: str | None = None
    # The flavours so far. The last is the current one.
    flavors: tuple[str, ...] = ()
    mode: str = ""
    # Messages that wait for the next event that can carry them.
    inbox: tuple[str, ...] = ()
    # An `Enrolment`. Its module is loaded only in a trial, to spare every other hook the time.
    trial: Any = None

    # When the loop started that the agent has been told of, and its stops held since a call.
    loop: str | None = None
    idle_holds: int = 0
    # Whether the agent's edits are ahead of the plan's records.
    unsaved: bool = False


def of_payload(host: str, payload: Payload) -> Session:
    folder = payload.folder or str(Path.cwd())
    return Session(payload.session, host, payload.parent, folder, payload.provider, payload.model)


def folder_of(host: str, session: str) -> Path:
    return home.path("sessions", f"{host}-{digest(session)}")


def load(folder: Path) -> Session | None:
    """None if there is no state. Damaged state is reported and set aside."""
    file = folder / "state.json"
    try:
        stored = json.loads(file.read_bytes())
        if stored["version"] != VERSION:
            raise ValueError(f"its format is {stored['version']!r}, not {VERSION}")
        # A state that does not name its default is from 0.2 or before.
        memory = {key: it for key, it in dict(stored["session"]).items() if key in Memory._fields}
        older = {"default_policy": BASE, "memory": memory}
        session: Session = decode(older | stored["session"], Session)
        if session.trial:
            from pua_lib.trials.design import Enrolment

            session = session._replace(trial=decode(session.trial, Enrolment))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        home.report(f"{file} was unreadable, so its session starts afresh: {error}")
        file.replace(file.with_suffix(".damaged"))
        return None
    return session


def save(session: Session) -> None:
    text = json.dumps({"version": VERSION, "session": encode(session)})
    files.write(folder_of(session.host, session.id) / "state.json", text)


def newest_first() -> Iterator[Session]:
    states = home.path("sessions").glob("*/state.json")
    for state in sorted(states, key=lambda file: -(home.modified(file) or 0)):
        if session := load(state.parent):
            yield session


def newest_in(folder: Path) -> Session | None:
    """The main session last active in this folder, or else in the nearest folder above it."""
    main = [(Path(each.folder).resolve(), each) for each in newest_first() if each.folder]
    places = (folder.resolve(), *folder.resolve().parents)
    return next((s for at in places for its, s in main if its == at and not s.parent), None)


def named(name: str) -> Session:
    """The session with this id, or the only main one whose id starts so."""
    found = [each for each in newest_first() if each.id.startswith(name)]
    exact = [each for each in found if each.id == name]
    found = exact[:1] or [each for each in found if not each.parent] or found
    if not found:
        raise PuaError(f"no live session {name}; `pua doctor` lists the latest")
    if len(found) > 1:
        raise PuaError(f"{name} could be {' or '.join(each.id for each in found[:3])}")
    return found[0]


def clear_old() -> None:
    for folder in home.path("sessions").glob("*"):
        last = home.modified(folder / "state.json") or home.modified(folder)
        if last and time.time() - last > KEEP_DAYS * 86_400:
            with suppress(OSError):
                for file in folder.iterdir():
                    file.unlink()
                folder.rmdir()
