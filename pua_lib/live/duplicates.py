"""With two installs, a host may run the hook twice for one event. The runs get the same payload.

If that has a time, it belongs to the install that had it first. If not, two true events can be
alike too, such as two stops. And an install may never fire: it is not trusted, or the host merges
the two. So such a run is a duplicate if more hooks are installed than have heard this payload,
and either the first is still at work or this session's events have been coming in pairs.
"""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pua_lib import files, home
from pua_lib.detect.digest import digest
from pua_lib.hosts import LiveHost
from pua_lib.hosts.common import without_comments
from pua_lib.hosts.hooks import Payload
from pua_lib.live import sessions

# Enough for the events of parallel calls to come between the two runs.
KEPT = 128


def installed(host: LiveHost, folder: Path, event: str) -> int:
    """How many hooks call pua at this event of the host's, for a session in this folder."""
    places, ups = host.layout, (folder, *folder.parents)
    own = [f"{places.user_folder()}/{places.hooks}"]
    own += (f"{up}/{places.project}/{places.hooks}" for up in ups)
    found = _existing(f"{up}/{name}" for name in places.borrowed for up in ups if up != Path.home())
    count, found = (0, found | _existing(own)) if places.shared else (len(_existing(own)), found)
    for name in found:
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            text = files.read(Path(name)) or ""
            hooks = json.loads(without_comments(text) if places.comments else text)["hooks"]
            count += len(re.findall(r"pua\S* hook ", str(hooks[event])))
    return count


def _existing(names: Iterable[str]) -> set[str]:
    return set(map(os.path.realpath, filter(os.path.isfile, names)))


@contextmanager
def is_first(host: LiveHost, payload: Payload, raw: bytes, name: str) -> Iterator[bool]:
    """Whether this run is the one to handle the event, which it does within this.

    `name` is the host that the hook was installed for.
    """
    event = str(payload.fields["hook_event_name"])
    if (hooks := installed(host, Path(payload.folder).absolute(), event)) < 2:
        yield True
        return
    file = sessions.folder_of(host.name, payload.parent or payload.session) / "heard.json"
    key = digest(raw.decode(errors="replace"))
    if (origin := host.hooks().origin()) is not None:
        own = digest(f"{key} {origin} {sys.argv} {name}")
        with _heard(file) as heard:
            if is_own := own in heard or key not in heard:
                heard[key] = heard[own] = 1, False
        yield is_own
        return
    with _heard(file) as heard:
        runs, busy = heard.pop(key, (0, False))
        in_pairs = not heard or any(count > 1 for count, _ in heard.values())
        duplicate = 0 < runs < hooks and (busy or in_pairs)
        if payload.event == "SessionStart" and not duplicate:
            heard.clear()  # The host has read its settings anew.
        heard[key] = (runs + 1, busy) if duplicate else (1, True)
    if duplicate:
        yield False
        return
    try:
        yield True
    finally:
        with _heard(file) as heard:
            heard[key] = heard.get(key, (1, True))[0], False


@contextmanager
def _heard(file: Path) -> Iterator[dict[str, tuple[int, bool]]]:
    """For each of the latest payloads: how many runs had it, and whether the first is at work."""
    heard: dict[str, tuple[int, bool]] = {}
    with files.locked(home.path()):
        with suppress(ValueError, TypeError):
            heard = {key: (int(n), busy) for key, n, busy in json.loads(files.read(file) or "")}
        yield heard
        files.write(file, json.dumps([[key, *row] for key, row in heard.items()][-KEPT:]))
