"""The tables of a store. Their columns and types follow from the events."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from pyarrow.compute import index_in

from pua_lib.core.events import Excerpt, Hash, Private, Session, SessionId
from pua_lib.core.policy import TextSettings
from pua_lib.store import packs
from pua_lib.workflows.marks import Stored

Tables = dict[str, pd.DataFrame]


class Store(NamedTuple):
    """A store in memory. `text` is false for a snapshot. Until `merged`, each log has its rows.

    The tables in `PACKED` may be so. Read their columns through `conform`.
    """

    tables: Tables
    text: bool = True
    reading: TextSettings = TextSettings()
    merged: bool = True
    # What the serial numbers of a snapshot stand for, if it was just made. This is never written.
    names: Mapping[str, str] = {}

    def having(self, **tables: pd.DataFrame) -> "Store":
        return self._replace(tables=self.tables | tables)


class Column(NamedTuple):
    dtype: str
    # What the column may reveal; one of the marks in `events`, or None for figures and categories.
    mark: str | None = None


_DTYPES = {str: "str", int: "Int64", float: "float64", bool: "boolean"}
_ARROW = {
    "str": pa.large_string(),
    "Int64": pa.int64(),
    "float64": pa.float64(),
    "boolean": pa.bool_(),
}
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
_MOST_STRETCHES = 20


def _column(hint: Any) -> Column:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return Column("str", mark=parts[1])
    if origin is Literal:
        return Column("str")
    if origin is Union or type(None) in parts:
        return _column(parts[0])
    return Column(_DTYPES[hint])


EVENT_TABLES: dict[str, Any] = {
    re.sub("ys$", "ies", f"{kind.__name__.lower()}s"): kind for kind in get_args(Stored)
}
LABELS = {"resolved": bool, "group": Private}
# `results` holds no text, but a snapshot leaves it out as it does an excerpt.
_HINTS: dict[str, Mapping[str, Any]] = {
    "sessions": Session.__annotations__ | LABELS | {"person": Private, "results": Excerpt},
    **{
        name: {"session": SessionId, "seq": int} | kind.__annotations__
        for name, kind in EVENT_TABLES.items()
    },
    "fingerprints": {"session": SessionId, "seq": int, "uid": Hash, "value": int},
    "problems": {"log": Private, "kind": str, "detail": str, "times": int},
    "files": {"log": Private, "size": int, "modified": int, "rules": int, "stamp": Hash},
    "forgotten": {"mark": str},
}
BY_SESSION = [*EVENT_TABLES, "fingerprints"]
PACKED = ("calls", "replies")
TABLES = {
    table: {name: _column(hint) for name, hint in hints.items()} for table, hints in _HINTS.items()
}


@cache
def marked(table: str, *marks: str) -> list[str]:
    """The columns of a table that carry one of these marks."""
    return [name for name, column in TABLES[table].items() if column.mark in marks]


def conform(table: str, frame: pd.DataFrame, names: Sequence[str] = ()) -> pd.DataFrame:
    """Exactly these columns, or all the table's. A missing one is unknown, never false."""
    columns = {name: TABLES[table][name] for name in names or TABLES[table]}
    lacking = {name: _ARROW[it.dtype] for name, it in columns.items() if name not in frame}
    if lacking and "pack" in frame:
        unpacked = _to_pandas(packs.unpack(frame, lacking))
        frame = pd.concat([frame.reset_index(drop=True), unpacked], axis="columns")
    if list(frame.columns) != list(columns):
        frame = frame.reindex(columns=list(columns))
    frame = frame.reset_index(drop=True)
    wrong = {
        name: column.dtype
        for (name, column), dtype in zip(columns.items(), frame.dtypes, strict=True)
        if dtype != column.dtype
    }
    return frame.astype(wrong) if wrong else frame


def unpacked(tables: Tables) -> Tables:
    return tables | {table: conform(table, tables[table]) for table in PACKED if table in tables}


def packed(files: Sequence[bytes]) -> pd.DataFrame:
    """The rows of one or more Parquet files."""
    rows = pd.concat([each for file in files for each in packs.pointers(file)], ignore_index=True)
    return _to_pandas(packs.unpack(rows, packs.KEYS)).join(rows)


def _to_pandas(rows: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = rows.to_pandas(types_mapper=_NULLABLE.get, use_threads=False)
    return frame


def to_arrow(table: str, rows: Sequence[Sequence[Any]]) -> pa.Table:
    columns = TABLES[table]
    values: Iterable[Sequence[Any]] = zip(*rows, strict=True) if rows else [()] * len(columns)
    return pa.table(
        {
            name: pa.array(cells, _ARROW[column.dtype], from_pandas=True)
            for (name, column), cells in zip(columns.items(), values, strict=True)
        }
    )


def joined(table: str, parts: Sequence[pa.Table]) -> pd.DataFrame:
    """The parts may be of several releases, with other columns."""
    if not parts:
        return _empty(table).copy()
    whole = pa.concat_tables(parts, promote_options="permissive").replace_schema_metadata()
    return conform(table, _to_pandas(whole))


def from_rows(table: str, rows: Sequence[Sequence[Any]] = ()) -> pd.DataFrame:
    return joined(table, [to_arrow(table, rows)])


def concat(parts: Sequence[Tables]) -> Tables:
    tables = {}
    for table in TABLES:
        frames = [part[table] for part in parts if len(part[table])] or [_empty(table)]
        if any("pack" in it for it in frames):
            frames = [it if "pack" in it else packed([packs.compressed(it)]) for it in frames]
            keys = pd.concat(it.session.drop_duplicates().astype("str") for it in frames).unique()
            frames = [it.astype({"session": pd.CategoricalDtype(pd.Index(keys))}) for it in frames]
        tables[table] = pd.concat(frames, ignore_index=True)
    return tables


@cache
def _empty(table: str) -> pd.DataFrame:
    return from_rows(table)


def relabel(values: "pd.Series[str]", rename: Callable[[str], str]) -> "pd.Series[str]":
    """Apply `rename` once to each different value, leaving the unknown ones alone."""
    places, known = pd.factorize(values)
    renamed = pd.array([rename(value) for value in known.tolist()], dtype="str")
    return pd.Series(renamed.take(places, allow_fill=True), values.index, name=values.name)


def treated(tables: Tables, treatments: Mapping[str, Callable[[str], str]]) -> Tables:
    """The tables with each column relabelled as its mark asks."""
    return {
        table: frame.assign(
            **{
                name: relabel(frame[name], treat)
                for mark, treat in treatments.items()
                for name in marked(table, mark)
                if len(frame)
            }
        )
        for table, frame in unpacked(tables).items()
    }


def position(values: "pd.Series[str]", known: "pd.Series[str]") -> "pd.Series[int]":
    """Where each value stands among the known, or -1. Many times quicker than `isin` or `map`."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        places = np.append(position(pd.Series(values.cat.categories, dtype="str"), known), -1)
        return pd.Series(places[values.cat.codes], values.index, dtype="int64")
    found = index_in(pa.array(values), pa.array(known.astype("str")), skip_nulls=True).fill_null(-1)
    return pd.Series(found.to_numpy(), values.index, dtype="int64")


def among(values: "pd.Series[str]", known: "pd.Series[str]") -> "pd.Series[bool]":
    return position(values, known) >= 0


def look_up(keys: "pd.Series[str]", values: "pd.Series[Any]") -> "pd.Series[Any]":
    """`keys.map(values)`, without making a Python string of each key."""
    places = position(keys, values.index.to_series().astype("str")).to_numpy()
    return pd.Series(values.array.take(places, allow_fill=True), keys.index)


def take_rows(frame: pd.DataFrame, rows: NDArray[Any]) -> pd.DataFrame:
    """Mostly, the rows form few stretches. They then share their texts with the frame, uncopied."""
    breaks = np.flatnonzero(np.diff(rows) != 1) + 1
    if not len(rows) or len(breaks) >= _MOST_STRETCHES:
        return frame.take(rows).reset_index(drop=True)
    stretches = (frame.iloc[each[0] : each[-1] + 1] for each in np.split(rows, breaks))
    return pd.concat(stretches, ignore_index=True)


def sort_rows(frame: pd.DataFrame, places: ArrayLike) -> pd.DataFrame:
    return take_rows(frame, np.argsort(places, kind="stable"))


def keep_rows(frame: pd.DataFrame, wanted: "pd.Series[bool]") -> pd.DataFrame:
    return take_rows(frame, np.flatnonzero(wanted.to_numpy(bool)))


def keep_sessions(tables: Tables, wanted: "pd.Series[bool]") -> Tables:
    """The tables with only the sessions that the mask selects."""
    if wanted.all():
        return dict(tables)
    ids = tables["sessions"].session[wanted]
    return {
        name: keep_rows(frame, among(frame.session, ids)) if "session" in frame else frame
        for name, frame in tables.items()
    }


def keep_logs(tables: Tables, wanted: "pd.Series[bool]") -> Tables:
    """As `keep_sessions`. A log with a session left out loses its stamp, and so is read again."""
    logs, files, problems = tables["sessions"].log, tables["files"], tables["problems"]
    left_out = logs[~wanted]
    is_stray = among(problems.log, left_out) & ~among(problems.log, logs[wanted])
    return keep_sessions(tables, wanted) | {
        "files": files[~among(files.log, left_out)],
        "problems": problems[~is_stray],
    }


_IN_A_SNAPSHOT = {
    None: "Kept",
    "session": "Kept if opaque",
    "name": "Kept if well known",
    "hash": "Serial number",
    "hashes": "Serial number",
    "private": "Serial number",
    "excerpt": "Empty",
}


def describe() -> str:
    """A Markdown list of every column, by what a snapshot does with it."""
    lines = ["| Table | With `--no-text` | Columns |", "|---|---|---|"]
    for table, columns in TABLES.items():
        fates: dict[str, list[str]] = {}
        for name, column in columns.items():
            fate = "Empty" if table == "files" else _IN_A_SNAPSHOT[column.mark]
            fates.setdefault(fate, []).append(f"`{name}`")
        for at, (fate, names) in enumerate(fates.items()):
            lines.append(f"| {'' if at else f'**{table}**'} | {fate} | {', '.join(names)} |")
    return "\n".join(lines)
