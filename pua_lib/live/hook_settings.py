"""Our entries in a host's JSON settings. Whatever is not exactly as we write it is the user's."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from pua_lib.errors import PuaError
from pua_lib.hosts.install import Hook

Json = dict[str, Any]

WINDOWS = os.name == "nt"
ROOT = r"(?:[A-Za-z]:)?/+"
# A project's hook. In sh and PowerShell alike it is silent where pua is missing, and exits with 0.
# To PowerShell the variable is null, and the trap covers the whole line; sh never gets to that.
# The flag only tells a run of this hook from one of the user's.
PORTABLE = "pua hook HOST --project 2>${null-/dev/null}; exit 0; trap {continue}"


def command_line(program: list[str]) -> str:
    if program[0] == "pua":
        return PORTABLE.replace("HOST", program[-1])
    return _for_windows(program) if WINDOWS else shlex.join(program)


def _for_windows(program: list[str]) -> str:
    """Hosts use PowerShell or Git Bash there, and only the first needs `&` before a quoted path.

    Both run a path whose quotes begin after its root, as in C:/"Program Files"/x.
    """
    _, root, rest = re.split(f"^({ROOT})", program[0])
    if not re.fullmatch(r"[\w./-]*", rest):
        rest = shlex.quote(rest) if re.search(r"[$`“”„]", rest) else f'"{rest}"'
    return " ".join([root + rest, *program[1:]])


def _calls_pua(command: object, host: str) -> bool:
    """Whether this is a command that `install` writes, from any path and on any system."""
    if not isinstance(command, str):
        return False
    found = re.fullmatch(rf"(.+?)( -P -m pua_lib)? hook {host}", command)
    if not found:
        return command == PORTABLE.replace("HOST", host)
    # The first release quoted a Windows path only for a space in it.
    words = [found[1]] if re.fullmatch(r'[A-Za-z]:/[^\s"|;<>]+', found[1]) else []
    try:
        [path] = words or shlex.split(found[1])
    except ValueError:
        return False
    if not (re.match(ROOT, path) and (found[2] or path.endswith(("/pua", "/pua.exe")))):
        return False
    forms = shlex.quote(path), _for_windows([path]), f'"{path}"' if ":/" in path[:3] else ""
    return bool(words) or found[1] in forms


def with_hooks(settings: Json, hook: Hook, wanted: bool) -> Json:
    """The settings with our hook at each of its events, or at none."""
    hooks = dict(_expect(settings.get("hooks", {}), dict, '"hooks"'))
    for event, seconds in hook.seconds.items():
        entry = {"type": "command", "command": command_line(hook.program), "timeout": seconds}
        before = _expect(hooks.get(event, []), list, f'"hooks"."{event}"')
        if groups := _with_entry(before, event, entry, hook.program[-1], wanted):
            hooks[event] = groups
        elif before:
            del hooks[event]
    return settings | {"hooks": hooks} if hooks else filled(settings | {"hooks": {}})


def _with_entry(groups: list[Any], event: str, entry: Json, host: str, wanted: bool) -> list[Json]:
    """Ours keeps its place, since Codex trusts a hook by its place in the list."""
    kept = []
    for group in groups:
        _expect(group, dict, f'each item of "hooks"."{event}"')
        hooks = []
        for hook in _expect(group.get("hooks", []), list, f'"hooks" under "{event}"'):
            command = _expect(hook, dict, f'each hook under "{event}"').get("command")
            is_ours = len(group) == 1 and hook == entry | {"command": command}
            if not (is_ours and _calls_pua(command, host)):
                hooks.append(hook)
                # Ours, with a field changed by the user: a second would run it twice.
                wanted &= command != entry["command"] or bool(group.get("matcher"))
            elif wanted:
                hooks.append(entry)
                wanted = False
        if hooks or not group.get("hooks"):
            kept.append(group | {"hooks": hooks} if hooks else group)
    return [*kept, {"hooks": [entry]}] if wanted else kept


def users_own(settings: Json, hook: Hook) -> Iterator[str]:
    """The events at which a hook that is not ours calls pua."""
    for event, groups in with_hooks(settings, hook, False).get("hooks", {}).items():
        if f" hook {hook.program[-1]}" in str(groups):
            yield event


def filled(settings: Mapping[str, Any]) -> Json:
    """The settings less any empty list or object of hooks, which means the same as none."""
    rest = dict(settings)
    if isinstance(hooks := rest.pop("hooks", {}), dict):
        hooks = {event: groups for event, groups in hooks.items() if groups != []}
    return rest if hooks == {} else rest | {"hooks": hooks}


def _expect(value: Any, kind: type, what: str) -> Any:
    if not isinstance(value, kind):
        names = {dict: "an object", list: "a list", str: "text", type(None): "null"}
        raise PuaError(f"{what} must be {names[kind]}, not {names.get(type(value), value)}")
    return value
