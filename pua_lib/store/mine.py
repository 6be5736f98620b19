"""The history that `--mine` keeps, and forgetting."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pua_lib.core.policy import TextSettings
from pua_lib.errors import PuaError
from pua_lib.home import root
from pua_lib.hosts import every_host
from pua_lib.hosts.find import usual_folders
from pua_lib.store import folder as disk
from pua_lib.store.filters import Filters, narrow, no_match
from pua_lib.store.forgotten import forget, with_sub_agents
from pua_lib.store.gather import Request, Sources, add, empty, require_sessions, sources
from pua_lib.store.merge import merge
from pua_lib.store.migrations import CACHE, CACHE_MARKER
from pua_lib.store.schema import Store, Tables, keep_sessions
from pua_lib.store.update import held_in, refreshed, update

log = logging.getLogger(__name__)


def history_folder() -> Path:
    return root() / "history"


def own_places(*, history: bool) -> list[Path]:
    """Where the user's logs lie. With a history to go by, there need be none."""
    kept = (history_folder(), root() / CACHE) if history else ()
    if (found := usual_folders()) or any(map(disk.is_store, kept)):
        return found
    hosts = ", ".join(host.title for host in every_host() if host.title)
    raise PuaError(f"found no log folder (looked for {hosts}); name the folder instead")


def history(request: Request, *, remember: bool) -> Store:
    """All that `--mine` has ever read, with what is new among the request's paths."""
    folder, given, latest = history_folder(), sources(request.paths), list[Store]()

    def change(held: Store | None) -> Store:
        usual = held.reading if held else TextSettings()
        store, files = refreshed(held, given, usual if request.reading is None else request.reading)
        incoming = Sources(files, _old_cache())
        latest.append(add(store, incoming, request._replace(filters=Filters())))
        return latest[-1]

    if not remember:
        return change(held_in(folder)[0])
    try:
        store = update(folder, change)
        _clear_cache()
    except (PuaError, OSError) as error:
        store = latest[-1] if latest else change(None)
        log.warning("Your history is not being kept: %s.", error)
    return store


def kept_history() -> Store | None:
    """The history as it is, without a look at the logs."""
    held, cache = held_in(history_folder())[0], _old_cache()
    return add(held or empty(TextSettings()), Sources((), cache), Request(())) if cache else held


def _old_cache() -> list[Store]:
    held = held_in(root() / CACHE)[0] if (root() / CACHE / CACHE_MARKER).exists() else None
    return [held] if held else []


def _clear_cache() -> None:
    """Only once the history holds it."""
    if (root() / CACHE / CACHE_MARKER).exists():
        for path in disk.own_files(root() / CACHE):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            (root() / CACHE).rmdir()


def forget_in(
    folder: Path | None, filters: Filters, confirm: Callable[[Tables, int], None]
) -> Tables:
    """Remove the sessions that pass the filters, and their sub-agents. None is the history."""
    if folder and not disk.is_store(folder):
        raise PuaError(f"{folder} is not a store")
    store = disk.read_store(folder) if folder else history(Request(usual_folders()), remember=True)
    place = folder or history_folder()
    require_sessions(store.tables, [place])
    tables = merge(store).tables
    sessions, ids = tables["sessions"], narrow(tables, filters)["sessions"].session
    if ids.empty:
        raise no_match(sessions, filters)
    chosen = with_sub_agents(sessions.session.isin(ids), sessions.session, sessions.parent)
    confirm(forgotten := keep_sessions(tables, chosen), len(sessions))
    update(place, lambda held: forget(held or store, sessions.session[chosen]))
    for path in place.glob(f"*{disk.SET_ASIDE}"):
        path.unlink()
    if not folder:
        _clear_cache()
    return forgotten
