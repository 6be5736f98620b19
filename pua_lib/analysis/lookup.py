"""Finds the one session that a person means, reading few logs and writing nothing."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pua_lib.errors import PuaError
from pua_lib.hosts.find import bearing_on, latest_in, log_files, usual_folders
from pua_lib.store.filters import Filters, narrow
from pua_lib.store.folder import is_store
from pua_lib.store.logs import Logs, PathText, load, store_of
from pua_lib.store.mine import history_folder
from pua_lib.store.names import safe_name

LISTED = 8


def load_for(*paths: PathText, mine: bool, session: str | None, **options: Any) -> Logs:
    """As `load`, but only the logs that bear on the session, if those can be told."""
    places = [Path(os.path.expanduser(path)) for path in paths]  # noqa: PTH111
    # A store numbers calls by all that it holds, and has read most logs already.
    has_store = any(map(is_store, [*places, history_folder()] if mine else places))
    if (session or mine) and not has_store and all(map(os.path.exists, places)):
        places += usual_folders() if mine else []
        files = [file for each in places for file in (log_files(each) if each.is_dir() else [each])]
        wanted = session or next(filter(None, (latest_in(each, files) for each in _here())), None)
        few = bearing_on(wanted, files) if wanted else []
        if 0 < len(few) < len(files) and find(logs := load(*few, **options), session):
            return logs
    return load(*paths, mine=mine, remember=False, **options)


def find(logs: Logs, name: str | None, *, anywhere: bool = False) -> str | None:
    """The session of that name, or else the latest: in this folder, or failing that `anywhere`."""
    if name:
        return _named(logs, name)
    sessions = store_of(logs).tables["sessions"]
    sessions = sessions.sort_values("ended", na_position="first", kind="stable")
    main = sessions[sessions.parent.isna()]
    projects = [Path(project) for project in main.project.fillna("")]
    choices = [
        main.loc[[project.is_relative_to(safe_name(str(folder))) for project in projects]]
        for folder in _here()
    ]
    choices += [main, sessions] if anywhere else []
    return next((each.session.iloc[-1] for each in choices if len(each)), None)


def only(logs: Logs, sessions: Sequence[str]) -> Logs:
    store = store_of(logs)
    return Logs(store._replace(tables=narrow(store.tables, Filters(session=sessions))))


def _named(logs: Logs, name: str) -> str | None:
    """The start of an id means neither its sub-agents nor other versions of its log."""
    found = only(logs, [name]).sessions
    above = found.session.str.replace(r"~.*", "", regex=True)
    above = above.where(above != found.session, found.parent)
    ids = found.session[~above.isin(found.session) | (above == found.session)].tolist()
    if len(ids) > 1:
        listed = "".join(f"\n  {session}" for session in ids[:LISTED])
        more = f"\n  and {len(ids) - LISTED:,} more" if len(ids) > LISTED else ""
        raise PuaError(f"{len(ids):,} sessions match {name}; give more of the id:{listed}{more}")
    return next(iter(ids), None)


def _here() -> list[Path]:
    """This folder, and then the top of its Git repository."""
    here = Path.cwd()
    tops = [folder for folder in (here, *here.parents) if os.path.exists(folder / ".git")]  # noqa: PTH110
    return list(dict.fromkeys([here, *tops[:1]]))
