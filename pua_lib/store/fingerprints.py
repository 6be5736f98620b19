"""Lets a text-free store, whose uids are serial numbers, know its events when it meets them again.

A row of the table `fingerprints` holds a one-way hash of a call's or a reply's uid. No prompt has
one, since it could confirm a guess at the words. A row without a uid holds a stage of a run.
"""

from itertools import count

import pandas as pd

from pua_lib.detect.digest import digest
from pua_lib.store.merge import host_id
from pua_lib.store.rules import fingerprint
from pua_lib.store.schema import EVENT_TABLES, Tables, conform, position, treated

_PRINTED = ("calls", "replies")


def with_fingerprints(tables: Tables) -> Tables:
    """The tables with a fingerprint for each call and reply that still has its true uid."""
    events = pd.concat([tables[table][["session", "seq", "uid"]] for table in _PRINTED])
    known = tables["fingerprints"]
    stages = known[known.uid.isna()]
    # A run that has stages is known by those.
    events = events[position(events.session, stages.session.drop_duplicates()) < 0]
    is_serial = events.uid.str.startswith("#", na=True)
    true, numbered = events[~is_serial], events[is_serial].dropna()
    true = true.assign(value=pd.array(list(map(fingerprint, true.uid.tolist())), "Int64"))
    numbered = numbered.merge(known[["uid", "value"]].dropna().drop_duplicates("uid"))
    prints = pd.concat([stages, true, numbered])
    return tables | {"fingerprints": conform("fingerprints", prints)}


def relinked(part: Tables, tables: Tables) -> Tables:
    """A text-free `part`, in which what `tables` holds too has the uids and ids that it has there.

    Its other serial numbers get a tag, so that they equal none of another snapshot's.
    """
    held = pd.concat([tables[table].uid for table in EVENT_TABLES])
    tag = next(number for number in count(1) if not held.str.endswith(f".{number}").any())

    def tagged(value: str) -> str:
        return f"{value}.{tag}" if value.startswith("#") else value

    part = treated(part, dict.fromkeys(("hash", "private", "name"), tagged))
    ours, theirs = with_fingerprints(tables)["fingerprints"], part["fingerprints"]
    shared = theirs.dropna().merge(ours.dropna(), on="value", suffixes=("", "_known"))
    links = [shared]
    partners = shared[["session", "session_known"]].drop_duplicates()
    for table in EVENT_TABLES:
        if table not in _PRINTED:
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

    return treated(part, {"session": true_id, "hash": lambda uid: uids.get(uid, uid)})


def _numbered(events: pd.DataFrame) -> pd.DataFrame:
    events = events.loc[events.uid.notna(), ["session", "time", "uid"]].fillna({"time": 0})
    return events.assign(nth=events.groupby(["session", "time"]).cumcount())
