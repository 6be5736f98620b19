"""Reads an outcomes file: CSV, TSV, JSON Lines, or a SWE-bench results JSON."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from pua_lib.detect.scrub import excerpt
from pua_lib.errors import PuaError


class Label(NamedTuple):
    session: str
    resolved: bool | None
    task: str | None = None
    model: str | None = None
    group: str | None = None


_YES = {"true", "t", "yes", "y", "1", "resolved", "pass", "passed", "success", "是"}
_NO = {"false", "f", "no", "n", "0", "unresolved", "fail", "failed", "error", "否"}
_BLANK = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
# Spreadsheets save booleans in the language of their interface.
_YES |= {"wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
_NO |= {"falsch", "faux", "falso", "onwaar"}
_SWE_BENCH_LISTS = ("resolved_ids", "unresolved_ids", "error_ids", "empty_patch_ids")

# Where a row stands, for messages, and its cells by column name.
Row = tuple[str, Mapping[str, Any]]


def read_outcomes(path: Path) -> list[Label]:
    try:
        raw = path.expanduser().read_bytes()
        text = raw.decode(json.detect_encoding(raw))
        rows = _json_rows(text) if text.lstrip().startswith(("{", "[")) else _table_rows(text)
        return [_label(place, cells) for place, cells in rows]
    except OSError as error:
        raise PuaError(f"cannot read the outcomes file {path}: {error.strerror}") from None
    except UnicodeError:
        raise PuaError(f"{path} is not UTF-8 or UTF-16 text; save it as CSV UTF-8") from None
    except RecursionError:
        raise PuaError(f"{path} is nested too deeply to be an outcomes file") from None
    except (ValueError, csv.Error) as error:
        raise PuaError(f"{path}: {error}") from None


def _label(place: str, cells: Mapping[str, Any]) -> Label:
    texts = {_key(name): str(cell).strip() for name, cell in cells.items() if cell is not None}
    if not _names_both(cells):
        raise ValueError(f"{place} needs both session and resolved")
    word = texts.get("resolved", "").lower().removesuffix(".0").removesuffix(",0")
    if word not in _YES | _NO | _BLANK:
        raise ValueError(f"{place}: resolved is {excerpt(word)!r}; write true or false")
    names = (excerpt(texts.get(name, "")) or None for name in ("task", "model", "group"))
    return Label(texts.get("session", ""), None if word in _BLANK else word in _YES, *names)


def _key(name: str) -> str:
    return name.strip().lower()


def _names_both(names: Iterable[str]) -> bool:
    return {"session", "resolved"} <= set(map(_key, names))


def _table_rows(text: str) -> Iterator[Row]:
    """The header is the first line that names both columns; its separator is the file's."""
    for delimiter in ",\t;|":
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        if header := next(filter(_names_both, reader), None):
            break
    else:
        raise ValueError("no header line names the columns session and resolved")
    for name in Label._fields:
        if list(map(_key, header)).count(name) > 1:
            raise ValueError(f"the header names {name} twice")
    for row in reader:
        if any(cell.strip() for cell in row) and row != header:
            cells = zip(header, row + [""] * len(header), strict=False)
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
