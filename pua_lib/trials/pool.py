"""Pools the records of one trial, and joins them with outcomes into a row for each coin."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pua_lib import history
from pua_lib.errors import PuaError
from pua_lib.store.logs import TOKENS, Logs
from pua_lib.store.outcomes import read_outcomes
from pua_lib.trials.design import WINDOW, Design
from pua_lib.trials.local import latest_file
from pua_lib.trials.records import Record, design_in, read

log = logging.getLogger(__name__)

_COIN = ["session", "agent", "toss"]
_DTYPES = {
    **dict.fromkeys(Record._fields, "str"),
    **dict.fromkeys(("toss", "call", "level", "calls", "checks", "tokens"), "Int64"),
    **dict.fromkeys(("told", "same_policy", "gave_way", "resolved"), "boolean"),
}


class Pool(NamedTuple):
    design: Design
    # Where two outcomes of a session differ, the later one holds.
    records: list[Record]
    damaged: int


def pool(files: Sequence[Path], logs: Logs | None, outcomes: Path | None) -> Pool | None:
    """Without `files`, this machine's latest trial, with what `pua label` has said."""
    is_local = not files
    if is_local and not (files := list(filter(None, [latest_file()]))):
        return None
    design, rows = design_in(files[0]), [(file, row) for file in files for row in read(file)]
    for file, row in rows:
        if row and row.trial != design.trial:
            raise PuaError(f"{file} holds trial {row.trial}, not {design.trial}; report each alone")
        if isinstance(row, Design) and row != design:
            raise PuaError(f"{file} gives trial {design.trial} another design; one copy was edited")
    records = list(dict.fromkeys(row for _, row in rows if isinstance(row, Record)))
    joined = {record.session for record in records}
    found = list(_labelled(design)) if is_local else []
    found += _logged(design, logs) if logs else ()
    found = [record for record in found if record.session in joined]
    if outcomes:
        found += _listed(design, outcomes, [*records, *found])
    return Pool(design, records + found, sum(row is None for _, row in rows))


def has_sessions_of(pooled: Pool, logs: Logs) -> bool:
    keys = {key for name in logs.sessions.root for key in pooled.design.keys_of_stored(name)}
    return any(record.session in keys for record in pooled.records)


def coins(pooled: Pool) -> pd.DataFrame:
    """A row for each coin. By session that is the first nudge due in any agent of the session."""
    rows = pd.DataFrame(pooled.records, columns=Record._fields, dtype=object).astype(_DTYPES)
    is_by_session = pooled.design.by == "session"
    keys = ["session"] if is_by_session else _COIN
    due = rows[rows.event == "due"].dropna(subset=[*_COIN, "told"])
    due = due.sort_values("time", kind="stable").drop_duplicates(keys)
    found = due[[*_COIN, "time", "call", "level", "told", "same_policy"]]
    if is_by_session:
        known = rows.groupby("session")[["task", "resolved", "tokens"]].last()
        found = found.join(known, on="session").rename(columns={"resolved": "outcome"})
    else:
        windows = rows.dropna(subset="calls").sort_values("calls", kind="stable")
        known = windows.groupby(_COIN)[["calls", "checks", "gave_way"]].last()
        found = found.join(known, on=_COIN).rename(columns={"gave_way": "outcome"})
        found["cut_short"] = found.calls.lt(WINDOW) & ~found.outcome.fillna(True)

    def has(events: pd.DataFrame) -> "pd.Series[bool]":
        named = pd.MultiIndex.from_frame(found[keys]).isin(pd.MultiIndex.from_frame(events[keys]))
        return pd.Series(named, found.index)

    changed = rows.event.eq("changed") | ~rows.same_policy.fillna(True)
    found = found.assign(changed=has(rows[changed]), pushed=has(rows[rows.event == "pushed"]))
    found = found.fillna({"same_policy": True}).astype({"told": bool, "same_policy": bool})
    return found.reset_index(drop=True)


def unlabelled(design: Design, units: pd.DataFrame) -> list[str]:
    """The ids of this machine's sessions whose outcome the trial waits for."""
    owed = set(units.session[units.same_policy & units.outcome.isna()])
    names = history.records() if design.by == "session" else ()
    return [name for name in names if design.key(name) in owed]


def _labelled(design: Design) -> Iterator[Record]:
    for name, record in history.records().items():
        if record.resolved is not None:
            yield Record(design.trial, "outcome", design.key(name), resolved=record.resolved)


def _logged(design: Design, logs: Logs) -> Iterator[Record]:
    sessions, replies = logs.sessions, logs.replies
    roots = replies.session.map(sessions.set_index("session").root)
    tokens = replies[TOKENS].sum(axis="columns", min_count=1).dropna().groupby(roots).sum()
    tops = sessions[sessions.session == sessions.root]
    for name, task, resolved in zip(tops.session, tops.task, tops.resolved, strict=True):
        record = Record(
            design.trial,
            "outcome",
            "",
            task=None if pd.isna(task) else design.key(task),
            resolved=None if pd.isna(resolved) else bool(resolved),
            tokens=int(tokens.get(name, 0)) or None,
        )
        yield from (record._replace(session=key) for key in design.keys_of_stored(name))


def _listed(design: Design, path: Path, records: Iterable[Record]) -> list[Record]:
    """The rows of an outcomes file. Each names a session, or a task that was run only once."""
    tasks = {record.session: record.task for record in records if record.task}
    runs = Counter(tasks.values())
    names = {task: session for session, task in tasks.items() if runs[task] == 1}
    names |= {record.session: record.session for record in records}
    labels = read_outcomes(path)
    found = [
        Record(design.trial, "outcome", session, task=task, resolved=label.resolved)
        for label in labels
        if (session := names.get(design.key(label.session)))
        for task in [design.key(label.task) if label.task else None]
    ]
    said = {(each.session, each.resolved) for each in found}
    torn = {session for session, resolved in said if resolved and (session, False) in said}
    if unused := len(labels) - sum(each.session not in torn for each in found):
        log.warning(
            "%s: %d of %d rows name no one session of the trial, or contradict another row.",
            *(path, unused, len(labels)),
        )
    return [each for each in found if each.session not in torn]
