"""Changes a store on disk: an ingest, and the history that `--mine` keeps."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from pua_lib.core.policy import TextSettings
from pua_lib.errors import PuaError
from pua_lib.home import root
from pua_lib.hosts import USUAL_HOSTS
from pua_lib.hosts.find import usual_folders
from pua_lib.store import folder as disk
from pua_lib.store.filters import Filters, narrow, no_match
from pua_lib.store.forgotten import forget
from pua_lib.store.gather import (
    Request,
    Sources,
    add,
    chosen,
    empty,
    listed,
    require_sessions,
    sources,
)
from pua_lib.store.labels import attach, named_logs
from pua_lib.store.merge import GIVEN, exists, merge
from pua_lib.store.migrations import CACHE, CACHE_MARKER
from pua_lib.store.names import safe_name
from pua_lib.store.rules import current_rules
from pua_lib.store.schema import Store, Tables, keep_sessions
from pua_lib.store.snapshot import snapshot

log = logging.getLogger(__name__)


def history_folder() -> Path:
    return root() / "history"


def own_places(*, history: bool) -> list[Path]:
    """Where the user's logs lie. With a history to go by, there need be none."""
    kept = (history_folder(), root() / CACHE) if history else ()
    if (found := usual_folders()) or any(map(disk.is_store, kept)):
        return found
    raise PuaError(f"found no log folder (looked for {USUAL_HOSTS}); name the folder instead")


def update(folder: Path, change: Callable[[Store | None], Store]) -> Store:
    """Write what `change` makes of the store. It runs again if another writer came first."""
    disk.check_target(folder)
    seen = disk.manifest_bytes(folder)
    held, is_sound = _held(folder)
    store = change(held)
    if store is held and is_sound and disk.is_tidy(folder):
        return store
    # Only now is the folder made, so that a failure leaves none behind.
    with disk.writing(folder):
        if disk.manifest_bytes(folder) != seen:
            held, is_sound = _held(folder)
            store = change(held)
        disk.write_store(store, folder, adding=True, mending=not is_sound)
    return store


def _held(folder: Path) -> tuple[Store | None, bool]:
    """What the folder holds, and whether it is sound."""
    try:
        store = disk.read_store(folder) if disk.is_store(folder) else None
    except disk.DamagedStore:
        return disk.salvage(folder), False
    return store if store and any(map(len, store.tables.values())) else None, True


def ingest_into(folder: Path, request: Request, history: Store | None) -> Store:
    """The store is among the paths when it is to be mended."""
    real = os.path.realpath(folder)
    paths = [it for it in request.paths if os.path.realpath(os.path.expanduser(it)) != real]  # noqa: PTH111
    given = sources(paths)

    def change(held: Store | None) -> Store:
        if held and held.text == request.no_text:
            kind, flag = ("holds text", "without") if held.text else ("is text-free", "with")
            raise PuaError(f"{folder} {kind}; ingest {flag} --no-text, or choose another folder")
        if held and paths and not given.files and not given.stores:
            log.warning("There are no files in %s.", listed(paths))
        asked = held.reading if held and held.text and request.reading is None else request.reading
        store, files = _refreshed(held if held and held.text else None, given, given.reading(asked))
        incoming = Sources(files, [*given.stores, *filter(None, [history])])
        # A new store is narrowed last, since an outcomes file may rename tasks and models.
        narrowing = request if held else request._replace(filters=Filters())
        store = add(store, incoming, narrowing, *filter(None, [history, held]))
        if held and not held.text:
            # Without paths, an earlier problem cannot be told from the same one seen again.
            earlier = held.tables | ({"problems": held.tables["problems"][:0]} if paths else {})
            store = add(store, Sources((), [held._replace(tables=earlier)]), Request(()))
        if not held:
            require_sessions(store.tables, request.paths)
        store = _labelled(store, request.outcomes) if request.outcomes else store
        if not held:
            whole, store = store, chosen(store, request.filters)
            if store.tables["sessions"].empty:
                raise no_match(merge(whole).tables["sessions"], request.filters)
        if not request.no_text:
            return store
        # Serial numbers run through the whole store, so it is merged and written anew.
        store = snapshot(store._replace(tables=merge(store).tables))
        return store._replace(
            tables=store.tables | {"forgotten": (held or store).tables["forgotten"]}
        )

    return update(folder, change)


def _refreshed(
    held: Store | None, given: Sources, reading: TextSettings
) -> tuple[Store, list[Path]]:
    """The store without the stamps and problems of logs that are gone, and the files to look at.

    Those include its own logs that were read under other rules or settings.
    """
    if not held:
        return empty(reading), list(given.files)
    store = held if held.reading == reading else held._replace(reading=reading)
    sessions, files, problems = (store.tables[name] for name in ("sessions", "files", "problems"))
    named = {safe_name(str(path)) for path in given.files}
    current = set(files.log[files.rules.eq(current_rules(store)).fillna(False)].tolist())
    outdated = sessions.log[sessions.rules.fillna(0) != current_rules(store)].dropna().tolist()
    others = {name: exists(name) for name in {*files.log.tolist(), *outdated} - named}
    again = [Path(name) for name, is_there in others.items() if is_there and name not in current]
    if gone := {name for name in files.log.tolist() if not others.get(name, True)}:
        lists = {
            "files": files[~files.log.isin(gone)],
            "problems": problems[~problems.log.isin(gone)],
        }
        store = store._replace(tables=store.tables | lists)
    return store, sorted([*given.files, *again])


def _labelled(store: Store, outcomes: Path) -> Store:
    merged = merge(store, named_logs(store.tables["sessions"], outcomes))
    labelled = attach(merged.tables | {"problems": store.tables["problems"]}, outcomes)
    sessions = store.tables["sessions"]
    given = labelled["sessions"].set_axis(merged.keys.array).reindex(sessions.session)
    given = given.set_axis(sessions.index).loc[lambda rows: rows.resolved.notna()]
    sessions = sessions.assign(
        **{name: given[name].combine_first(sessions[name]) for name in GIVEN}
    )
    return store._replace(
        tables=store.tables | {"sessions": sessions, "problems": labelled["problems"]}
    )


def history(request: Request, *, remember: bool) -> Store:
    """All that `--mine` has ever read, with what is new among the request's paths."""
    folder, given, latest = history_folder(), sources(request.paths), list[Store]()

    def change(held: Store | None) -> Store:
        usual = held.reading if held else TextSettings()
        store, files = _refreshed(
            held, given, usual if request.reading is None else request.reading
        )
        incoming = Sources(files, _old_cache())
        latest.append(add(store, incoming, request._replace(filters=Filters())))
        return latest[-1]

    if not remember:
        return change(_held(folder)[0])
    try:
        store = update(folder, change)
        _clear_cache()
    except (PuaError, OSError) as error:
        store = latest[-1] if latest else change(None)
        log.warning("Your history is not being kept: %s.", error)
    return store


def kept_history() -> Store | None:
    """The history as it is, without a look at the logs."""
    held, cache = _held(history_folder())[0], _old_cache()
    return add(held or empty(TextSettings()), Sources((), cache), Request(())) if cache else held


def _old_cache() -> list[Store]:
    is_there = (root() / CACHE / CACHE_MARKER).exists()
    return list(filter(None, [is_there and _held(root() / CACHE)[0]]))


def _clear_cache() -> None:
    """Only once the history holds it."""
    if (root() / CACHE / CACHE_MARKER).exists():
        for path in disk.own_files(root() / CACHE):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            (root() / CACHE).rmdir()


def forget_in(
    folder: Path | None, filters: Filters, confirm: Callable[[Tables, int], None]
) -> None:
    """Remove the sessions that pass the filters, and their sub-agents. None is the history."""
    if folder and not disk.is_store(folder):
        raise PuaError(f"{folder} is not a store")
    store = disk.read_store(folder) if folder else history(Request(usual_folders()), remember=True)
    require_sessions(store.tables, [folder or history_folder()])
    tables = merge(store).tables
    sessions, ids = tables["sessions"], narrow(tables, filters)["sessions"].session
    if ids.empty:
        raise no_match(sessions, filters)
    while len(more := sessions.session[sessions.parent.isin(ids) & ~sessions.session.isin(ids)]):
        ids = pd.concat([ids, more])
    confirm(keep_sessions(tables, sessions.session.isin(ids)), len(sessions))
    update(folder or history_folder(), lambda held: forget(held or store, ids))
    for path in (folder or history_folder()).glob(f"*{disk.SET_ASIDE}"):
        path.unlink()
    if not folder:
        _clear_cache()
