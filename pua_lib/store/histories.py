"""Turns tables back into each session's events, a part at a time so that memory stays flat."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, repeat
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from pua_lib.store.schema import EVENT_TABLES, Tables, conform, position

CALLS_PER_PART = 4_000
# Sessions that follow each other may lie in many packs, so many parts are decoded at once.
CALLS_UNPACKED = 200_000


def parts(tables: Tables, kinds: tuple[type, ...]) -> Iterator[Tables]:
    """The sessions in order, cut into one or more parts, each with its events of these kinds."""
    wanted = [table for table, kind in EVENT_TABLES.items() if kind in kinds]
    for large in cut(tables, wanted, CALLS_UNPACKED):
        yield from cut(
            large | {it: conform(it, large[it]) for it in wanted}, wanted, CALLS_PER_PART
        )


def cut(tables: Tables, wanted: Sequence[str], calls: int) -> Iterator[Tables]:
    """The sessions and the wanted tables, in runs of whole sessions with about so many calls."""
    sessions = tables["sessions"]
    places = {it: position(tables[it].session, sessions.session).to_numpy("int32") for it in wanted}
    # Event tables are in the order of their sessions.
    cuts = np.unique(places["calls"][calls::calls])
    for start, stop in pairwise([0, *cuts, len(sessions)]):
        yield {"sessions": sessions[start:stop]} | {
            table: tables[table][slice(*np.searchsorted(place, [start, stop]))]
            for table, place in places.items()
        }


def histories(part: Tables) -> Iterator[tuple[str, list[Any]]]:
    """Each session that has events, with its events in order."""
    names, events, keys = part["sessions"].session, list[Any](), [np.zeros(0, "int64")]
    for table, kind in EVENT_TABLES.items():
        if table in part and len(frame := part[table]):
            events += events_in(frame, kind)
            keys.append(_keys(frame, names))
    order = np.argsort(key := np.concatenate(keys), kind="stable")
    ends = np.searchsorted(key[order] >> 32, range(len(names) + 1)).tolist()
    events = [*map(events.__getitem__, order.tolist())]
    for name, (start, end) in zip(names.tolist(), pairwise(ends), strict=True):
        if start < end:
            yield name, events[start:end]


def events_in(frame: pd.DataFrame, kind: Any) -> Iterator[Any]:
    """A field that the frame lacks is None."""
    fields = (python_values(frame[it]) if it in frame else repeat(None) for it in kind._fields)
    return map(partial(tuple.__new__, kind), zip(*fields, strict=False))


def _keys(events: pd.DataFrame, sessions: "pd.Series[str]") -> NDArray[np.int64]:
    """The session's number in the high bits, and `seq` in the low."""
    numbers = position(events.session, sessions).to_numpy("int64")
    return np.asarray(numbers << 32 | events.seq.to_numpy("int64"))


def nearest(
    events: pd.DataFrame, others: pd.DataFrame, direction: Literal["backward", "forward"]
) -> NDArray[np.intp]:
    """For each event, the place of the nearest of `others` in its session, or -1."""
    names = others.session.drop_duplicates()
    ours, theirs = _keys(events, names), _keys(others, names)
    order = theirs.argsort(kind="stable")
    if direction == "forward":
        found = np.searchsorted(theirs[order], ours)
    else:
        found = np.searchsorted(theirs[order], ours, "right") - 1
    places = np.append(order, -1)[found]
    return np.where(np.append(theirs, -1)[places] >> 32 == ours >> 32, places, -1)


def python_values(column: "pd.Series[Any]") -> list[Any]:
    """Python's own values, with None for the unknown."""
    values: list[Any] = pa.array(column).to_pylist()
    return values
