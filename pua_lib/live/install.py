"""Puts the hooks and slash commands into a host's folder, and takes them out again."""

import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from pua_lib import files
from pua_lib.errors import PuaError
from pua_lib.hosts import live_host
from pua_lib.hosts.hooks import EVENTS
from pua_lib.hosts.install import MARK, Hook
from pua_lib.live import STOP_SECONDS, settings_file
from pua_lib.live.commands import COMMANDS
from pua_lib.live.hook_settings import filled, users_own, with_hooks
from pua_lib.live.settings_file import comments, rewritten

# Removed when they are left empty.
OUR_FOLDER = r"pua-|(?:commands|skills|agents|extensions|hooks)$"
# Codex allows the end of a session no more than this.
SECONDS = dict.fromkeys(EVENTS, 30) | {"Stop": STOP_SECONDS, "SessionEnd": 3}


class Change(NamedTuple):
    action: str  # create, update, restore, remove, or keep: something of the user's is in the way
    path: Path
    # The new text, or what is kept.
    text: str = ""
    # Whether the file holds settings of the user's.
    shared: bool = False


def folder_of(host: str, project: bool) -> Path:
    layout = live_host(host).layout
    return Path.cwd() / layout.project if project else layout.user_folder()


def hooks_file(host: str, project: bool) -> Path:
    return folder_of(host, project) / live_host(host).layout.hooks


def plan(host: str, project: bool, wanted: bool) -> list[Change]:
    """What it takes to have the hooks there, or not there. Nothing, if it is so already."""
    described = live_host(host)
    layout, installer, events = described.layout, described.installer(), described.hooks().events
    commands = {f"pua-{name}": command.summary for name, command in COMMANDS.items()}
    limits = {name: SECONDS[event] * installer.per_second for name, event in events.items()}
    # A project's files are shared, so they name no path. In the home folder they are the user's.
    is_shared = folder_of(host, project).resolve() != folder_of(host, False).resolve()
    words = ["pua", "hook", host] if is_shared else program(host)
    hook, settings = Hook(words, commands, limits), hooks_file(host, project)
    changes = list(_merge(settings, hook, wanted, layout.comments)) if layout.shared else []
    for name, text in installer.own_files(hook).items():
        found = files.read(file := folder_of(host, project) / name)
        if found is None:
            changes += [Change("create", file, text)] if wanted else []
        elif MARK not in found:
            changes += [Change("keep", file, "pua did not write it")] if wanted else []
        # Git may have changed the line ends of a project's files.
        elif why := installer.why_kept(found := found.replace("\r\n", "\n"), text):
            changes.append(Change("keep", file, why))
        elif not wanted:
            changes.append(Change("remove", file))
        elif found.split() != text.split():
            changes.append(Change("update", file, text))
    return changes


def apply(changes: list[Change]) -> list[Path]:
    """Make all of the changes, or none. Gives the backups."""
    changes = [change for change in changes if change.action != "keep"]
    for change in changes:
        settings_file.check_writable(change.path)
    backups = []
    with ExitStack() as undo:
        # The settings go last, so that they are never at risk in an undoing.
        for action, file, text, shared in sorted(changes, key=lambda change: change.shared):
            try:
                for draft in file.parent.glob(f".{file.name}.*.tmp"):
                    draft.unlink()  # Of a run that was killed.
                old = file.read_bytes() if file.exists() else None
                if action == "update" and shared:
                    # Settings hold keys, so a backup is for its owner alone.
                    backups.append(next(each for each in _backups(file) if not each.exists()))
                    files.write(backups[-1], old or b"", sync=True, mode=0o600)
                    undo.callback(_put_back, backups[-1], None)
                _put(file, None if action == "remove" else text)
                undo.callback(_put_back, file, old)
            except OSError as error:
                raise PuaError(
                    f"cannot write {file}, so it is as it was: {error.strerror}"
                ) from None
        undo.pop_all()
    return backups


def _put(file: Path, content: str | bytes | None) -> None:
    """None removes the file."""
    try:
        if content is None:
            file.unlink()
        else:
            settings_file.write(file, content)
    finally:
        with suppress(OSError):
            for folder in takewhile(lambda it: re.match(OUR_FOLDER, it.name), file.parents):
                folder.rmdir()


def _put_back(file: Path, old: bytes | None) -> None:
    with suppress(OSError):
        _put(file, old)


def _backups(file: Path) -> Iterator[Path]:
    """The names that a file's backups take, oldest first, without end."""
    return (file.with_name(f"{file.name}.pua-backup{f'-{n}' if n else ''}") for n in count())


def is_installed(host: str, project: bool) -> bool:
    changes = plan(host, project, wanted=False)
    return any(change.path == hooks_file(host, project) for change in changes)


def program(host: str) -> list[str]:
    """By full path, since a host does not activate a virtual environment."""
    script = Path(sysconfig.get_path("scripts"), "pua.exe" if os.name == "nt" else "pua")
    # With -P, no module of the agent's project can stand in for one of ours.
    module = [Path(sys.executable).as_posix(), "-P", "-m", "pua_lib"]
    return [*([script.as_posix()] if script.is_file() else module), "hook", host]


def _merge(file: Path, hook: Hook, wanted: bool, has_comments: bool) -> Iterator[Change]:
    text, settings = settings_file.read(file, has_comments)
    try:
        merged = with_hooks(settings, hook, wanted)
    except PuaError as error:
        raise PuaError(f"{file}: {error}. pua leaves it as it is") from None
    if events := ", ".join(users_own(settings, hook)):
        yield Change("keep", file, f"your own hook calls pua at {events}")
    if filled(merged) == filled(settings):
        return
    if not wanted:
        # If only our hooks were added since a backup, its very bytes come back.
        for backup in reversed(list(takewhile(Path.exists, _backups(file)))):
            with suppress(PuaError):
                old, then = settings_file.read(backup, has_comments)
                if filled(then) == filled(merged) and comments(old) == comments(text):
                    yield Change("restore", file, backup.read_bytes().decode(), shared=True)
                    return
        if not (merged or comments(text) or file.is_symlink()):
            yield Change("remove", file, shared=True)
            return
    yield Change("update" if file.exists() else "create", file, rewritten(text, merged), True)
