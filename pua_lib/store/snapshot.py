"""The text-free form of a store, which is safe to share and replays to the same decisions.

Its uids are serial numbers, so it knows its events again by the table `fingerprints`. A row there
holds a one-way hash of a call's or a reply's uid. No prompt has one, since it could confirm a guess
at the words. A row without a uid holds a stage of a run.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import count

import pandas as pd

from pua_lib.detect.digest import digest
from pua_lib.detect.names import is_well_known
from pua_lib.hosts import is_built_in
from pua_lib.store import schema
from pua_lib.store.merge import host_id
from pua_lib.store.prices import public_names
from pua_lib.store.repositories import repositories
from pua_lib.store.rules import fingerprint, recorded
from pua_lib.store.schema import Store, Tables

_OPAQUE_ID = re.compile(r"[0-9a-f][0-9a-f/~-]*")
_PRINTED = ("calls", "replies")


def snapshot(store: Store) -> Store:
    store, numbers = store.having(**schema.unpacked(store.tables)), _serial_numbers()
    hashes, names = _serial_numbers().__getitem__, numbers.__getitem__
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
    prints, files = fingerprints(store.tables), schema.from_rows("files")
    shown = store.tables | {"sessions": sessions, "fingerprints": prints, "files": files}
    tables = {
        table: schema.conform(table, frame.drop(columns=schema.marked(table, "excerpt")))
        for table, frame in schema.treated(shown, treatments).items()
    }
    tables["replies"].update(public_names(store.tables["replies"]))
    problems = tables["problems"]
    is_from_log = problems.kind == "unknown_record"
    problems.loc[is_from_log, "detail"] = schema.relabel(problems.detail[is_from_log], names)
    known = {number: name for name, number in numbers.items()}
    return Store(tables, text=False, reading=recorded(store), names=known)


def opaque_id(session: str) -> str:
    name, mark, suffix = session.partition("~")
    return session if _OPAQUE_ID.fullmatch(session) else digest(name) + mark + suffix


def _serial_numbers() -> dict[str, str]:
    numbers = count(1)
    return defaultdict[str, str](lambda: f"#{next(numbers)}")


def fingerprints(tables: Tables) -> pd.DataFrame:
    """Those that the tables hold, and one for each call and reply that still has its true uid."""
    events = pd.concat(
        [schema.conform(table, tables[table], ["session", "seq", "uid"]) for table in _PRINTED]
    )
    known = tables["fingerprints"]
    stages = known[known.uid.isna()]
    # A run that has stages is known by those.
    events = events[~schema.among(events.session, stages.session.drop_duplicates())]
    is_serial = events.uid.str.startswith("#", na=True)
    true, numbered = events[~is_serial], events[is_serial].dropna()
    true = true.assign(value=pd.array(list(map(fingerprint, true.uid.tolist())), "Int64"))
    numbered = numbered.merge(known[["uid", "value"]].dropna().drop_duplicates("uid"))
    return schema.conform("fingerprints", pd.concat([stages, true, numbered]))


def relinked(part: Tables, tables: Tables) -> Tables:
    """A text-free `part`, in which what `tables` holds too has the uids and ids that it has there.

    Its other serial numbers get a tag, so that they equal none of another snapshot's.
    """
    held = pd.concat([tables[table].uid for table in schema.EVENT_TABLES])
    tag = next(number for number in count(1) if not held.str.endswith(f".{number}").any())

    def tagged(value: str) -> str:
        return f"{value}.{tag}" if value.startswith("#") else value

    part = schema.treated(part, dict.fromkeys(("hash", "private", "name"), tagged))
    ours, theirs = fingerprints(tables), part["fingerprints"]
    shared = theirs.dropna().merge(ours.dropna(), on="value", suffixes=("", "_known"))
    links = [shared]
    partners = shared[["session", "session_known"]].drop_duplicates()
    for table in schema.EVENT_TABLES:
        if table not in _PRINTED and len(part[table]):
            # Between two sessions that share a call or a reply, the rest goes by time and order.
            known = _numbered(tables[table]).rename(columns={"session": "session_known"})
            mine = _numbered(part[table]).merge(partners)
            on = ["session_known", "time", "nth"]
            links.append(mine.merge(known, on=on, suffixes=("", "_known")))
    uids = {old: new for link in links for old, new in zip(link.uid, link.uid_known, strict=True)}
    # The first release hashed an id together with its suffix.
    known_ids = tables["sessions"].session.tolist()
    true = {digest(name): name for full in known_ids for name in (full, host_id(full))}

    def true_id(session: str) -> str:
        name, mark, suffix = session.partition("~")
        return true.get(name, name) + mark + suffix

    return schema.treated(part, {"session": true_id, "hash": lambda uid: uids.get(uid, uid)})


def _numbered(events: pd.DataFrame) -> pd.DataFrame:
    events = events.loc[events.uid.notna(), ["session", "time", "uid"]].fillna({"time": 0})
    return events.assign(nth=events.groupby(["session", "time"]).cumcount())
