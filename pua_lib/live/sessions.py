"""The state of each session and sub-agent, in a folder of its own."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pua_lib import files, home
from pua_lib.codec import Misfit, decode, encode
from pua_lib.detect.digest import digest
from pua_lib.errors import PuaError
from pua_lib.hosts.hooks import Memory
from pua_lib.policies import DEFAULT
from pua_lib.session import State
from pua_lib.tuples import NamedTuple

# Raise it only when a field changes its meaning. New fields need just a default.
VERSION = 2
KEEP_DAYS = 14


class Agent(NamedTuple):
    """What the hooks keep of a main session or a sub-agent."""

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

    state: State = State()
    memory: Memory = Memory()
    briefed: bool = False
    mode: str = ""
    # The ids of the gaps whose cure or rule the agent has been told.
    cured: tuple[str, ...] = ()
    # Messages that wait for the next event that can carry them.
    inbox: tuple[str, ...] = ()
    # When the loop started that the agent has been told of, and its stops held since a call.
    loop: str | None = None
    idle_holds: int = 0
    # Whether the agent's edits are ahead of the plan's records.
    unsaved: bool = False


def folder_of(host: str, session: str) -> Path:
    return home.path("sessions", f"{host}-{digest(session)}")


def load(folder: Path) -> Agent | None:
    """None if there is no state. Damaged state is reported and set aside."""
    file = folder / "state.json"
    try:
        stored = json.loads(file.read_bytes())
        if stored["version"] == 1:
            from pua_lib.session import upgrade

            stored["session"] = upgrade.hook_state(stored["session"])
        elif stored["version"] != VERSION:
            raise ValueError(f"its format is {stored['version']!r}, not {VERSION}")
        agent: Agent = decode(stored["session"], Agent)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        # A misfit's message would quote the state.
        cause = f"{error.args[0]} is wrong" if isinstance(error, Misfit) else error
        home.report(f"{file} was unreadable, so its session starts afresh: {cause}")
        file.replace(file.with_suffix(".damaged"))
        return None
    return agent


def save(agent: Agent) -> None:
    text = json.dumps({"version": VERSION, "session": encode(agent)})
    files.write(folder_of(agent.host, agent.id) / "state.json", text)


def newest_first() -> Iterator[Agent]:
    states = home.path("sessions").glob("*/state.json")
    for state in sorted(states, key=lambda file: -(home.modified(file) or 0)):
        if agent := load(state.parent):
            yield agent


def newest_in(folder: Path) -> Agent | None:
    """The main session last active in this folder, or else in the nearest folder above it."""
    main = [(Path(each.folder).resolve(), each) for each in newest_first() if each.folder]
    places = (folder.resolve(), *folder.resolve().parents)
    return next((s for at in places for its, s in main if its == at and not s.parent), None)


def named(name: str) -> Agent:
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
