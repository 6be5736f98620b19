"""Whether the agent was stuck over a span of calls: as answered in `pua review`, or in a file.

A saved answer names no session and no call's number, since both change when logs grow, move or are
read together with others. It holds a one-way hash of its last call, as a store does of a session
that was forgotten.
"""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from random import randrange
from typing import Any

import pandas as pd

from pua_lib import files, home
from pua_lib.detect.digest import digest
from pua_lib.detect.scrub import excerpt
from pua_lib.errors import PuaError
from pua_lib.store.logs import Logs, PathText, batches, facts, store_of
from pua_lib.store.merge import merge
from pua_lib.store.mine import kept_history
from pua_lib.store.outcomes import finder, opened, table_rows, verdict
from pua_lib.store.schema import Store, Tables
from pua_lib.store.snapshot import fingerprints, opaque_id

log = logging.getLogger(__name__)

FILE = "answers.jsonl"
SPAN = ["session", "first", "last"]
TYPES = {"session": "str", "first": "int", "last": "int", "stuck": "boolean", "weight": "float"}
# An exported weight is the remainder of a random number by this prime, in millionths.
_PRIME = 10**15 + 37
Span = tuple[str, int, int, bool | None, float | None]


def spans(logs: Logs, labels: PathText | pd.DataFrame | None = None) -> pd.DataFrame:
    """The saved answers about these logs and the rows of `labels`, which win on the same span.

    `weight` is how many moments a drawn one stands for. It is unknown if the span was not drawn.
    """
    judged = saved(logs).dropna(subset="stuck")
    if isinstance(labels, pd.DataFrame):
        try:
            judged = pd.concat([judged, _read(logs, labels.to_csv(index=False), "labels")])
        except ValueError as error:
            raise PuaError(f"labels: {error}") from None
    elif labels is not None:
        with opened(Path(labels), "labels") as text:
            judged = pd.concat([judged, _read(logs, text, str(labels))])
    return judged.groupby(SPAN, as_index=False).last().astype({"stuck": bool})


def save(mark: str, calls: int, stuck: bool | None, weight: float) -> None:
    """Record an answer about the `calls` calls that end at `mark`. None is a skip."""
    home.append(FILE, mark=mark, calls=calls, stuck=stuck, weight=weight)


def saved(logs: Logs) -> pd.DataFrame:
    """The latest answer or skip on each span of these logs, in the order of asking."""
    # The bundled pages are the same for everyone.
    rows = [] if logs.bundled else list(home.rows(FILE))
    wanted = {str(row.get("mark")) for row in rows}
    found = (each for _, some in batches(logs) for each in marks(some).items()) if rows else ()
    places: dict[str, Any] = {mark: place for place, mark in found if mark in wanted}
    latest: dict[object, Span] = {}
    for row in rows:
        match row:
            case {
                "mark": str(mark),
                "calls": int(calls),
                "stuck": bool() | None as stuck,
                "weight": int() | float() as weight,
            } if mark in places and calls > 0:
                session, last = places[mark]
                latest[mark, calls] = session, max(last - calls + 1, 0), last, stuck, weight
    return _frame(list(latest.values()))


def forget(forgotten: Tables) -> None:
    """Remove the answers about these sessions, unless the history still has them."""
    if not (text := files.read(home.path(FILE))):
        return
    gone = set(marks(Logs(Store(forgotten))))
    if history := kept_history():
        gone -= set(marks(Logs(Store(merge(history).tables))))
    kept = (it for it in text.splitlines(keepends=True) if gone.isdisjoint(it.split('"')))
    files.write(home.path(FILE), "".join(kept), sync=True)


def marks(logs: Logs) -> "pd.Series[str]":
    """For each session and call's number, a name that any store gives it, even a text-free one."""
    prints, calls = fingerprints(store_of(logs).tables), logs.calls
    known = prints.dropna(subset="uid").drop_duplicates("uid", keep="last").set_index("uid").value
    # Some formats give every call a new uid as the run goes on, but the run's first stage stays.
    starts = prints[prints.uid.isna()].groupby("session").value.first().to_dict()
    output_so_far = calls.output_size.fillna(0).groupby(calls.session).cumsum()
    rows = zip(
        calls.session, calls["index"], calls.uid.map(known).fillna(0), output_so_far, strict=True
    )
    names = (
        digest(str(own or f"{starts.get(session) or opaque_id(session)} {index} {output}"))
        for session, index, own, output in rows
    )
    return pd.Series(names, [calls.session, calls["index"]], "str")


def _frame(rows: list[Span]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(TYPES)).astype(TYPES)


def _read(logs: Logs, text: str, name: str) -> pd.DataFrame:
    sessions, sizes = store_of(logs).tables["sessions"], facts(logs, "calls").session.value_counts()
    rows_named, ids = finder(sessions), sessions.session.to_dict()
    kept, unused = list[Span](), []
    for place, (given, first, last, stuck, weight) in _answered(text):
        found = [ids[row] for row in rows_named(given) or rows_named(given.lower())]
        if len(found) != 1:
            unused.append(f"{place} names {len(found) or 'no'} sessions ({excerpt(given)})")
        elif first >= (size := sizes.get(found[0], 0)):
            unused.append(f"{place} begins at call {first}, but its session has {size} calls")
        else:
            kept.append((found[0], first, min(last, size - 1), stuck, weight))
    frame = _frame(kept).drop_duplicates([*SPAN, "stuck"])
    for session, first, last in frame.loc[frame.duplicated(SPAN), SPAN].itertuples(False):
        unused.append(f"calls {first} to {last} of {session} are both stuck and not")
    frame, reasons = frame.drop_duplicates(SPAN, keep=False), "; ".join(unused[:3])
    if frame.empty:
        raise ValueError(f"it labels none of these calls: {reasons or 'no row has an answer'}")
    if unused:
        log.warning("%s: left out %d of its spans: %s.", name, len(unused), reasons)
    return frame


def _answered(text: str) -> Iterator[tuple[str, Span]]:
    for place, cells in table_rows(text, [*SPAN, "stuck"], list(TYPES)):
        word = re.sub("(?i)^(skip(ped)?|unsure|unknown)$", "", cells["stuck"])
        if (stuck := verdict(f"{place}: stuck", word, {"stuck"}, {"not stuck"})) is None:
            continue
        first = _call_number(f"{place}: first", cells["first"])
        last = _call_number(f"{place}: last", cells["last"] or cells["first"])
        if last < first:
            raise ValueError(f"{place}: last ({last}) comes before first ({first})")
        weight = _weight(f"{place}: weight", cells.get("weight", ""))
        yield place, (cells["session"], first, last, stuck, weight)


def coded(weight: float) -> str:
    """A weight that a spreadsheet will not round, and that does not hint at the answer."""
    return f"w{randrange(10**6) * _PRIME + round(weight * 1e6):020x}"


def _weight(place: str, cell: str) -> float | None:
    if re.fullmatch("(?i)w[0-9a-f]{20}", cell):
        cell = f"{int(cell[1:], 16) % _PRIME / 1e6:f}"
    if cell and not re.fullmatch(r"(?=.*[1-9])\d+[.,]?\d*", cell):
        raise ValueError(f"{place} is {excerpt(cell)!r}; leave it as it was exported, or empty")
    return float(cell.replace(",", ".")) if cell else None


def _call_number(place: str, cell: str) -> int:
    if not (number := re.fullmatch(r"(\d{1,9})(?:[.,]00?)?", cell)):
        raise ValueError(f"{place} is {excerpt(cell)!r}; write a call's number, such as 0 or 1200")
    return int(number[1])
