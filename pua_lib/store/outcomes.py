"""An outcomes file (CSV, TSV, JSON Lines or SWE-bench results), and the sessions that it names."""

import csv
import io
import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from pua_lib.detect.scrub import excerpt, tilde
from pua_lib.errors import PuaError
from pua_lib.store.names import safe_id, safe_name, without_secret_names
from pua_lib.store.schema import Tables, conform, from_rows

log = logging.getLogger(__name__)


class Label(NamedTuple):
    session: str
    resolved: bool | None
    task: str | None = None
    model: str | None = None
    group: str | None = None


_NEEDED = ("session", "resolved")
_RESOLVED = {"resolved", "pass", "passed", "success"}
_UNRESOLVED = {"unresolved", "fail", "failed", "error"}
_YES, _NO = {"true", "t", "yes", "y", "1", "是"}, {"false", "f", "no", "n", "0", "否"}
_BLANK = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
# Spreadsheets save booleans in the language of their interface.
_YES |= {"wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
_NO |= {"falsch", "faux", "falso", "onwaar"}
_SWE_BENCH_LISTS = ("resolved_ids", "unresolved_ids", "error_ids", "empty_patch_ids")
_REASONS = {
    "unmatched_outcome": "name no session",
    "ambiguous_outcome": "fit several sessions or contradict another row",
    "blank_outcome": "have no verdict",
}

# Where a row stands, for messages, and its cells by column name.
Row = tuple[str, Mapping[str, Any]]


def read_outcomes(path: Path) -> list[Label]:
    with opened(path, "outcomes") as text:
        is_json = text.lstrip().startswith(("{", "["))
        rows = _json_rows(text) if is_json else table_rows(text, _NEEDED, Label._fields)
        return [_label(place, cells) for place, cells in rows]


@contextmanager
def opened(path: Path, what: str) -> Iterator[str]:
    """The text of a file that a person made. A `ValueError` in reading it names the file."""
    try:
        raw = path.expanduser().read_bytes()
        yield raw.decode(json.detect_encoding(raw))
    except OSError as error:
        raise PuaError(f"cannot read the {what} file {path}: {error.strerror}") from None
    except UnicodeError:
        raise PuaError(f"{path} is not UTF-8 or UTF-16 text; save it as CSV UTF-8") from None
    except RecursionError:
        raise PuaError(f"{path} is nested too deeply to be an {what} file") from None
    except (ValueError, csv.Error) as error:
        raise PuaError(f"{path}: {error}") from None


def _label(place: str, cells: Mapping[str, Any]) -> Label:
    texts = {_key(name): str(cell).strip() for name, cell in cells.items() if cell is not None}
    if not set(_NEEDED) <= set(map(_key, cells)):
        raise ValueError(f"{place} needs both session and resolved")
    names = (excerpt(texts.get(name, "")) or None for name in ("task", "model", "group"))
    resolved = verdict(f"{place}: resolved", texts.get("resolved", ""), _RESOLVED, _UNRESOLVED)
    return Label(texts.get("session", ""), resolved, *names)


def verdict(place: str, cell: str, yes: set[str], no: set[str]) -> bool | None:
    """What a cell says, in the usual words for true and false or in these. None if it is blank."""
    word = " ".join(cell.lower().split()).removesuffix(".0").removesuffix(",0")
    if word not in _YES | _NO | _BLANK | yes | no:
        raise ValueError(f"{place} is {excerpt(word)!r}; write true or false")
    return None if word in _BLANK else word in _YES | yes


def _key(name: str) -> str:
    return name.strip().lower()


def table_rows(text: str, needed: Sequence[str], known: Sequence[str]) -> Iterator[Row]:
    """The header is the first line that names the needed columns; its separator is the file's."""
    for delimiter in ",\t;|":
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        if header := next((row for row in reader if set(needed) <= set(map(_key, row))), None):
            break
    else:
        *others, last = needed
        raise ValueError(f"no header line names the columns {', '.join(others)} and {last}")
    names = list(map(_key, header))
    for name in known:
        if names.count(name) > 1:
            raise ValueError(f"the header names {name} twice")
    for row in reader:
        if any(cell.strip() for cell in row) and row != header:
            cells = zip(names, map(str.strip, row + [""] * len(names)), strict=False)
            yield f"line {reader.line_num}", dict(cells)


def _json_rows(text: str) -> Iterator[Row]:
    """The records of one document, or of several in a row."""
    decoder, at, numbers = json.JSONDecoder(), 0, count(1)
    while start := re.compile(r"\S").search(text, at):
        document, at = decoder.raw_decode(text, start.start())
        for cells in _records(document):
            yield f"record {next(numbers)}", cells if isinstance(cells, dict) else {}


def _records(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("resolved_ids"), list):
        return [
            {"session": task, "resolved": key == "resolved_ids"}
            for key in _SWE_BENCH_LISTS
            if isinstance(document.get(key), list)
            for task in document[key]
        ]
    if document and all(isinstance(report, dict) for report in document.values()):
        # SWE-bench's per-instance reports.
        return [{"session": task} | report for task, report in document.items()]
    return [document]


def attach(tables: Tables, path: Path) -> Tables:
    sessions, labels = tables["sessions"], read_outcomes(path)
    rows_named = finder(sessions)
    matched: dict[Hashable, list[Label]] = defaultdict(list)
    unused: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        rows = rows_named(label.session)
        if label.resolved is None:
            unused["blank_outcome"].append(label)
        elif len(rows) == 1:
            matched[rows[0]].append(label)
        else:
            unused["ambiguous_outcome" if rows else "unmatched_outcome"].append(label)
    for row, rivals in list(matched.items()):
        if len({label.resolved for label in rivals}) > 1:
            unused["ambiguous_outcome"] += matched.pop(row)

    notes = [_note(kind, rows, len(labels)) for kind, rows in unused.items()]
    if not matched:
        raise PuaError(
            f"{path} labels none of the sessions: {'; '.join(notes) or 'it has no rows'}"
        )
    for note in notes:
        log.warning("%s: %s.", path, note)

    given = pd.DataFrame([rivals[0] for rivals in matched.values()], index=list(matched))
    sessions = sessions.assign(
        **{
            field: given[field].astype(sessions[field].dtype).combine_first(sessions[field])
            for field in Label._fields[1:]
        }
    )
    problems = tables["problems"]
    reported = [
        (path.name, kind, f"rows that {_REASONS[kind]}", len(rows)) for kind, rows in unused.items()
    ]
    problems = pd.concat([problems[~problems.kind.isin(_REASONS)], from_rows("problems", reported)])
    labelled = {"sessions": sessions, "problems": conform("problems", problems)}
    return tables | without_secret_names(labelled)


def named_logs(sessions: pd.DataFrame, path: Path) -> set[str]:
    """The files to which the outcomes file gives a verdict of their own."""
    names = _by_path(sessions)
    judged = (label for label in read_outcomes(path) if label.resolved is not None)
    rows = (names.get(_normal(label.session), []) for label in judged)
    return set(sessions.log.loc[[found[0] for found in rows if len(found) == 1]])


def _note(kind: str, rows: list[Label], total: int) -> str:
    examples = ", ".join(excerpt(label.session) or "(blank)" for label in rows[:3])
    return f"{len(rows)} of {total} rows {_REASONS[kind]} ({examples}{', ...' * (len(rows) > 3)})"


def _normal(name: str) -> str:
    return tilde(safe_name(name)).replace("\\", "/").removeprefix("./").strip("/")


def finder(sessions: pd.DataFrame) -> Callable[[str], list[Hashable]]:
    """Gives the rows that a name may mean: as an id, else a path's ending, else a task."""
    by_task: dict[str, list[Hashable]] = defaultdict(list)
    for row, task in sessions.task[sessions.parent.isna()].dropna().items():
        by_task[task].append(row)
    names = by_task | _by_path(sessions) | {name: [row] for row, name in sessions.session.items()}
    return lambda name: names.get(_normal(name)) or names.get(safe_id(name), [])


def _by_path(sessions: pd.DataFrame) -> dict[str, list[Any]]:
    """A file's name stands for its main session, not for the sub-agents that share the file."""
    logs = sessions.sort_values("parent", na_position="first").log.dropna().drop_duplicates()
    by_path: dict[str, list[Any]] = defaultdict(list)
    for row, path in logs.items():
        *folders, file = _normal(path).split("/")
        for last in {file, file.partition(".")[0], file.removesuffix(".gz").removesuffix(".zst")}:
            for start in range(len(folders) + 1):
                by_path["/".join([*folders[start:], last])].append(row)
    return by_path
