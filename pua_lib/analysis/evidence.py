"""The text of a stored session, read back from its logs as plain data.

A log may have grown, shrunk or been replaced since it was stored, so a call is found by what it is,
never by its line or its number.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from pua_lib.core.events import Call
from pua_lib.errors import PuaError
from pua_lib.hosts.passages import Passage
from pua_lib.hosts.read import read_text
from pua_lib.hosts.source import Unreadable
from pua_lib.messages import counted
from pua_lib.store.logs import Logs, on_old_rules, store_of
from pua_lib.store.names import safe_id, safe_name
from pua_lib.store.schema import keep_sessions


class NoText(PuaError):
    """The text cannot be had, for the reason given. The facts still can."""


def around(logs: Logs, session: str, index: int, calls: int = 2, prompts: int = 1) -> list[Passage]:
    """The passages from `calls` calls before one to as many after it.

    The last `prompts` before that call are among them, however far back they lie.
    """
    passages = text_of(logs, session, index)
    places = [at for at, passage in enumerate(passages) if passage.kind == "call"]
    middle = [passages[at].number for at in places].index(index)
    start = places[middle - calls - 1] + 1 if middle > calls else 0
    stop = places[middle + calls + 1] if middle + calls + 1 < len(places) else None
    asked = [at for at in range(places[middle]) if passages[at].kind == "prompt"]
    kept = []
    for at, following in pairwise([*(at for at in asked[-prompts:] if at < start), start]):
        kept.append(passages[at])
        if between := sum(at < place < following for place in places):
            kept.append(kept[-1]._replace(kind="gap", text=f"{counted(between, 'call')} left out"))
    return kept + passages[start:stop]


def with_text(logs: Logs) -> Logs:
    """Only the sessions whose logs are still there."""
    store = store_of(logs)
    paths = store.tables["sessions"].log
    is_there = paths.isin([log for log in paths.dropna().unique() if _real_paths(log)])
    return Logs(store._replace(tables=keep_sessions(store.tables, is_there)))


def text_of(logs: Logs, session: str, index: int | None = None) -> list[Passage]:
    """All that a session's logs still hold. Raises `NoText` if they have lost call `index`.

    Without an `index`, it is raised if any of the logs is lost.
    """
    sessions = store_of(logs).tables["sessions"]
    own = sessions.log[sessions.session == session].iloc[0]
    if pd.isna(own):
        raise NoText("This session comes from a text-free store, which does not know its log.")
    calls = logs.calls[logs.calls.session == session]
    files = calls.log_file.fillna(own)
    passages: list[Passage] = []
    prompts = logs.prompts[logs.prompts.session == session]
    later = pd.concat([each[["seq", "log_file"]] for each in (calls, prompts)]).sort_values("seq")
    for log in dict.fromkeys([own, *later.log_file.dropna()]):
        needed = index if index in calls["index"][files == log].tolist() else None
        try:
            passages += _read(logs, log, session, calls[files == log], needed)
        except NoText:
            if needed is not None or index is None:
                raise
    return passages


def _read(
    logs: Logs, log: str, session: str, calls: pd.DataFrame, needed: int | None
) -> list[Passage]:
    if not (paths := _real_paths(log)):
        raise NoText(f"The log is gone: {log}")
    rows = calls.astype(object).where(calls.notna(), None).to_dict("records")
    try:
        for passages in _candidates(logs, paths, session, has_calls=bool(rows)):
            numbered = _numbered(passages, rows, is_old=bool(on_old_rules(logs)))
            numbers = {passage.number for passage in numbered} - {None}
            if (numbers or not rows) and needed in {*numbers, None}:
                return numbered
    except Unreadable as reason:
        raise NoText(f"The log can no longer be read ({reason}): {log}") from None
    lost = "this session" if needed is None else f"call {needed}"
    raise NoText(f"The log has changed, and no longer holds {lost}: {log}")


def _real_paths(stored: str) -> list[Path]:
    """The files that a stored path stands for. A part that was hidden is sought in its folder."""
    paths = [Path()]
    for part in Path(stored).parts:
        folders, paths = paths, []
        for folder in folders:
            with suppress(OSError):
                if "#" in part or "?" in part:
                    paths += [p for p in folder.iterdir() if part in (p.name, safe_name(p.name))]
                elif (folder / part).exists():
                    paths.append(folder / part)
    return paths


def _candidates(
    logs: Logs, paths: list[Path], session: str, *, has_calls: bool
) -> Iterator[list[Passage]]:
    """First the run with the same id, since a database may hold thousands."""
    name, reading = session.partition("~")[0], store_of(logs).reading
    for path in paths:
        yield from read_text(path, reading, lambda other: safe_id(other) == name)
        if has_calls:
            yield from read_text(path, reading, lambda other: safe_id(other) != name)


def _numbered(passages: list[Passage], rows: list[Any], *, is_old: bool) -> list[Passage]:
    """The passages, with its number on each call that is one of the stored rows."""
    found = {at: passage.call for at, passage in enumerate(passages) if passage.call}

    def is_same(call: Call, row: Any) -> bool:
        has_ended_alike = (call.time, call.exit_code) == (row["time"], row["exit_code"])
        if call.uid != row["uid"]:
            is_alike = has_ended_alike and call.result == row["result"]
        else:
            # Older rules may have cut the output otherwise, and a job may have ended since.
            may_differ = (is_old and has_ended_alike) or row["outcome"] == "running"
            is_alike = may_differ or call.result == row["result"]
        return is_alike and call.input == row["input"]

    by_uid = {call.uid: at for at, call in found.items()}
    places = {
        at: row["index"]
        for row in rows
        if (at := by_uid.get(row["uid"])) is not None and is_same(found[at], row)
    }
    # Some formats make uids of a run's whole content, so that all change when it goes on.
    pairs = list(zip(found.items(), rows, strict=False))
    if len(pairs) == len(rows) > len(places) and all(is_same(c, row) for (_, c), row in pairs):
        places = {at: row["index"] for (at, _), row in pairs}
    return [passage._replace(number=places.get(at)) for at, passage in enumerate(passages)]
