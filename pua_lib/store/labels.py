"""Attaches the rows of an outcomes file to the sessions that they name."""

import logging
from collections import defaultdict
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TypeVar

import pandas as pd

from pua_lib.detect.scrub import excerpt, tilde
from pua_lib.errors import PuaError
from pua_lib.store.names import safe_id, safe_name, without_secret_names
from pua_lib.store.outcomes import Label, read_outcomes
from pua_lib.store.schema import Tables, conform, from_rows

log = logging.getLogger(__name__)

Row = TypeVar("Row")

_FIELDS = ("resolved", "task", "model", "group")
_REASONS = {
    "unmatched_outcome": "name no session",
    "ambiguous_outcome": "fit several sessions or contradict another row",
    "blank_outcome": "have no verdict",
}


def attach(tables: Tables, path: Path) -> Tables:
    sessions, labels = tables["sessions"], read_outcomes(path)
    names = _names(sessions)
    matched: dict[Hashable, list[Label]] = defaultdict(list)
    unused: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        rows = names.get(_normal(label.session)) or names.get(safe_id(label.session), [])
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
            for field in _FIELDS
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
    logs = sessions.log.dropna().unique().tolist()
    names = _by_path(enumerate(logs))
    rows = (
        names.get(_normal(it.session), []) for it in read_outcomes(path) if it.resolved is not None
    )
    return {logs[found[0]] for found in rows if len(found) == 1}


def _note(kind: str, rows: list[Label], total: int) -> str:
    examples = ", ".join(excerpt(label.session) or "(blank)" for label in rows[:3])
    return f"{len(rows)} of {total} rows {_REASONS[kind]} ({examples}{', ...' * (len(rows) > 3)})"


def _normal(name: str) -> str:
    return tilde(safe_name(name)).replace("\\", "/").removeprefix("./").strip("/")


def _names(sessions: pd.DataFrame) -> dict[str, list[Hashable]]:
    """Every way to name a session: its id, else an ending of its path, else its task."""
    by_task: dict[str, list[Hashable]] = defaultdict(list)
    # A file's name stands for its main session, not for the sub-agents that share the file.
    files = sessions.sort_values("parent", na_position="first").dropna(subset="log")
    by_path = _by_path(files.log.drop_duplicates().items())
    for row, task in sessions.task[sessions.parent.isna()].dropna().items():
        by_task[task].append(row)
    return {**by_task, **by_path, **{name: [row] for row, name in sessions.session.items()}}


def _by_path(logs: Iterable[tuple[Row, str]]) -> dict[str, list[Row]]:
    by_path: dict[str, list[Row]] = defaultdict(list)
    for row, path in logs:
        *folders, file = _normal(path).split("/")
        for last in {file, file.partition(".")[0], file.removesuffix(".gz").removesuffix(".zst")}:
            for start in range(len(folders) + 1):
                by_path["/".join([*folders[start:], last])].append(row)
    return by_path
