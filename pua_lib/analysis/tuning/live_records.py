"""Joins the logs with what the live hooks recorded: local labels, and who was really nudged."""

from collections.abc import Mapping

import pandas as pd

from pua_lib.errors import PuaError
from pua_lib.history import Record
from pua_lib.store.logs import Logs, store_of
from pua_lib.store.schema import keep_sessions


def nudged(logs: Logs, records: Mapping[str, Record]) -> "pd.Series[bool]":
    """By session: whether it, or any agent that it works with, was shown a nudge."""
    sessions = logs.sessions
    shown = sessions.session.isin([name for name, record in records.items() if record.nudged])
    return sessions.root.isin(sessions.root[shown])


def with_records(logs: Logs, records: Mapping[str, Record], *, untouched: bool = False) -> Logs:
    """The logs with `pua label`'s outcomes where they have none, less the nudged if `untouched`."""
    store = store_of(logs)
    sessions = store.tables["sessions"]
    labels = pd.Series({name: record.resolved for name, record in records.items()}, dtype="boolean")
    resolved = sessions.resolved.fillna(labels.reindex(sessions.session).set_axis(sessions.index))
    tables = store.tables | {"sessions": sessions.assign(resolved=resolved)}
    if untouched:
        tables = keep_sessions(tables, ~nudged(logs, records))
        if tables["sessions"].empty:
            raise PuaError("every session was nudged; collect some in shadow mode")
    return Logs(store._replace(tables=tables), bundled=logs.bundled)
