"""Narrows a store to some sessions. A session is kept whole, so its levels do not change."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pua_lib.detect.scrub import tilde
from pua_lib.errors import PuaError
from pua_lib.store.names import safe_id, safe_name
from pua_lib.store.repositories import repositories
from pua_lib.store.schema import Tables, keep_logs, relabel

log = logging.getLogger(__name__)

When = str | date | None
Names = str | Sequence[str] | None
_PATH = re.compile(r"[/\\]|[A-Za-z]:[/\\]|(?:~|\.\.?)(?:[/\\]|$)")
_AGO = re.compile(r"(\d{1,4})([hdw])")
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


class Filters(NamedTuple):
    since: When = None
    until: When = None
    project: Names = None
    host: Names = None
    model: Names = None
    session: Names = None
    person: Names = None


def moment(when: str | date, *, end_of_day: bool = False) -> float:
    """Seconds since the epoch, for an ISO date or time (local unless it says) or an age like 7d."""
    text = when if isinstance(when, str) else when.isoformat()
    if ago := _AGO.fullmatch(text):
        return (datetime.now(UTC) - int(ago[1]) * _UNITS[ago[2]]).timestamp()
    try:
        is_whole_day = end_of_day and len(text) <= len("2026-03-31")
        return (datetime.fromisoformat(text) + is_whole_day * _UNITS["d"]).timestamp()
    except (ValueError, OverflowError, OSError):
        raise PuaError(
            f"{text!r} is not a date (2026-03-31), a time (2026-03-31T14:00) or an age (7d)"
        ) from None


def _contains(values: "pd.Series[str]", part: str) -> "pd.Series[bool]":
    return values.str.contains(part, case=False, regex=False, na=False)


def _project(sessions: pd.DataFrame, name: str) -> "pd.Series[bool]":
    """A path means that folder and those below it. Any other text is looked for in the path."""
    folders, shown = sessions.project, relabel(sessions.project, tilde)
    is_named = sessions.repository == name
    if name.startswith("#"):
        return is_named | (folders == name)
    if not _PATH.match(name):
        return is_named | _contains(shown, safe_name(name).rstrip("/\\"))
    here = in_folder(folders, name) | in_folder(folders, os.path.realpath(Path(name).expanduser()))
    # Results show everyone's home as `~`, so a path that was copied from them may be another's.
    is_copied = name.startswith("~") and name.strip("~/\\") and not here.any()
    return is_named | in_folder(shown, name) if is_copied else here


def in_folder(folders: "pd.Series[str]", folder: str) -> "pd.Series[bool]":
    def spelled(path: str) -> str:
        path = path.replace("\\", "/").rstrip("/") + "/"
        return path.lower() if re.match(r"(?i)[a-z]:|/users/", path) else path

    return relabel(folders, spelled).str.startswith(spelled(safe_name(folder)), na=False)


def sessions_here(sessions: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """Those of `Logs.sessions` that ran in the project to which this folder belongs."""
    for place in (folder, *folder.parents):
        if place != folder and tilde(str(place)) in ("~", place.anchor):
            break
        is_top = (place / ".git").exists()
        shown = tilde(safe_name(str(place)))
        here = in_folder(sessions.project, shown) if is_top else sessions.project == shown
        if is_top or here.any():
            return sessions[here]
    return sessions[:0]


def _session(sessions: pd.DataFrame, name: str) -> "pd.Series[bool]":
    exact = sessions.session.isin([name, safe_id(name)]) | (sessions.task == safe_name(name))
    if exact.any():
        return exact
    return sessions.session.str.startswith(name) | sessions.log.str.endswith(
        safe_name(name), na=False
    )


_MATCHERS: dict[str, Callable[[pd.DataFrame, str], "pd.Series[bool]"]] = {
    "project": _project,
    "host": lambda sessions, name: sessions.host == name.lower(),
    "model": lambda sessions, name: _contains(sessions.model, name),
    "session": _session,
    "person": lambda sessions, name: sessions.person.str.lower() == safe_name(name.strip()).lower(),
}


def narrow(tables: Tables, filters: Filters) -> Tables:
    for field, value in filters._asdict().items():
        # An unset shell variable must not widen an export to everything.
        if value == "" or (isinstance(value, list | tuple) and "" in value):
            raise PuaError(f"the filter {field} is empty; give it a value, or leave it out")
    if not any(filters):
        return tables
    sessions = tables["sessions"]
    if filters.project:
        sessions = sessions.assign(repository=repositories(sessions, tables["calls"]))
    wanted = pd.Series(True, index=sessions.index)
    if filters.since:
        wanted &= sessions.ended >= moment(filters.since)
    if filters.until:
        wanted &= sessions.started < moment(filters.until, end_of_day=True)
    if (filters.since or filters.until) and (undated := sessions.started.isna().sum()):
        log.warning("Left out %d sessions whose logs have no times.", undated)
    for field, matches in _MATCHERS.items():
        if names := getattr(filters, field):
            hits = [
                matches(sessions, name) for name in ([names] if isinstance(names, str) else names)
            ]
            wanted &= pd.concat(hits, axis="columns").any(axis="columns")
    return keep_logs(tables, wanted)


def no_match(sessions: pd.DataFrame, filters: Filters) -> PuaError:
    used = {field: value for field, value in filters._asdict().items() if value}
    asked = ", ".join(
        f"{field} {value if isinstance(value, str | date) else ' or '.join(value)}"
        for field, value in used.items()
    )
    hints = "".join(
        f"; {field}s here: {', '.join(sessions[field].value_counts().index[:8])}"
        for field in ("project", "host", "model", "person")
        if field in used and sessions[field].notna().any()
    )
    return PuaError(f"none of the {len(sessions):,} sessions matches {asked}{hints}")
