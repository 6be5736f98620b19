"""The text-free form of a store, which is safe to share and replays to the same decisions."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import count

from pua_lib.detect.digest import digest
from pua_lib.detect.names import is_well_known
from pua_lib.hosts import is_built_in
from pua_lib.store.fingerprints import with_fingerprints
from pua_lib.store.prices import public_names
from pua_lib.store.repositories import repositories
from pua_lib.store.rules import recorded
from pua_lib.store.schema import Store, conform, from_rows, marked, relabel, treated

_OPAQUE_ID = re.compile(r"[0-9a-f][0-9a-f/~-]*")


def snapshot(store: Store) -> Store:
    hashes, names = _serial_numbers(), _serial_numbers()
    treatments: dict[str, Callable[[str], str]] = {
        "hash": hashes,
        "hashes": lambda text: re.sub("[0-9a-f]{16}", lambda found: hashes(found[0]), text),
        "private": names,
        "name": lambda name: name if is_well_known(name) or is_built_in(name) else names(name),
        "session": opaque_id,
    }
    # Grouping folders and pricing models need the names, so both are settled before those go.
    sessions = store.tables["sessions"]
    sessions = sessions.assign(repository=repositories(sessions, store.tables["calls"]))
    shown = with_fingerprints(store.tables) | {"sessions": sessions, "files": from_rows("files")}
    tables = {
        table: conform(table, frame.drop(columns=marked(table, "excerpt")))
        for table, frame in treated(shown, treatments).items()
    }
    tables["replies"].update(public_names(store.tables["replies"]))
    problems = tables["problems"]
    is_from_log = problems.kind == "unknown_record"
    problems.loc[is_from_log, "detail"] = relabel(problems.detail[is_from_log], names)
    return Store(tables, text=False, reading=recorded(store))


def opaque_id(session: str) -> str:
    name, mark, suffix = session.partition("~")
    return session if _OPAQUE_ID.fullmatch(session) else digest(name) + mark + suffix


def _serial_numbers() -> Callable[[str], str]:
    numbers = count(1)
    return defaultdict[str, str](lambda: f"#{next(numbers)}").__getitem__
