"""Changes a store on disk, reading only what is new or has changed."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from pua_lib.core.policy import TextSettings
from pua_lib.errors import PuaError
from pua_lib.store import folder as disk
from pua_lib.store import gather
from pua_lib.store.filters import Filters, no_match
from pua_lib.store.gather import Request, Sources
from pua_lib.store.merge import GIVEN, exists, merge
from pua_lib.store.names import safe_name
from pua_lib.store.outcomes import attach, named_logs
from pua_lib.store.rules import current_rules
from pua_lib.store.schema import Store
from pua_lib.store.snapshot import snapshot

log = logging.getLogger(__name__)


def update(folder: Path, change: Callable[[Store | None], Store]) -> Store:
    """Write what `change` makes of the store. It runs again if another writer came first."""
    disk.check_target(folder)
    seen = disk.manifest_bytes(folder)
    held, is_sound = held_in(folder)
    store = change(held)
    if store is held and is_sound and disk.is_tidy(folder):
        return store
    # Only now is the folder made, so that a failure leaves none behind.
    with disk.writing(folder):
        if disk.manifest_bytes(folder) != seen:
            held, is_sound = held_in(folder)
            store = change(held)
        disk.write_store(store, folder, adding=True, mending=not is_sound)
    return store


def held_in(folder: Path) -> tuple[Store | None, bool]:
    """What the folder holds, and whether it is sound."""
    try:
        store = disk.read_store(folder) if disk.is_store(folder) else None
    except disk.DamagedStore:
        return disk.salvage(folder), False
    return store if store and any(map(len, store.tables.values())) else None, True


def ingest_into(folder: Path, request: Request, history: Store | None, person: str | None) -> Store:
    """The store is among the paths when it is to be mended."""
    real = os.path.realpath(folder)
    paths = [it for it in request.paths if os.path.realpath(os.path.expanduser(it)) != real]  # noqa: PTH111
    given = gather.sources(paths)

    def change(held: Store | None) -> Store:
        if held and held.text == request.no_text:
            kind, flag = ("holds text", "without") if held.text else ("is text-free", "with")
            raise PuaError(f"{folder} {kind}; ingest {flag} --no-text, or choose another folder")
        if held and paths and not given.files and not given.stores:
            log.warning("There are no files in %s.", gather.listed(paths))
        asked = held.reading if held and held.text and request.reading is None else request.reading
        store, files = refreshed(held if held and held.text else None, given, given.reading(asked))
        incoming = Sources(given.files, [*given.stores, *filter(None, [history])])
        incoming = (incoming.of(person) if person else incoming)._replace(files=files)
        # A new store is narrowed last, since an outcomes file may rename tasks and models.
        narrowing = request if held else request._replace(filters=Filters())
        store = gather.add(store, incoming, narrowing, *filter(None, [history, held]))
        if held and not held.text:
            # Without paths, an earlier problem cannot be told from the same one seen again.
            earlier = held.having(problems=held.tables["problems"][:0]) if paths else held
            store = gather.add(store, Sources((), [earlier]), Request(()))
        if not held:
            gather.require_sessions(store.tables, request.paths)
        store = _labelled(store, request.outcomes) if request.outcomes else store
        if not held:
            whole, store = store, gather.chosen(store, request.filters)
            if store.tables["sessions"].empty:
                raise no_match(merge(whole).tables["sessions"], request.filters)
        if not request.no_text:
            return store
        # Serial numbers run through the whole store, so it is merged and written anew.
        store = snapshot(store._replace(tables=merge(store).tables))
        return store.having(forgotten=(held or store).tables["forgotten"])

    return update(folder, change)


def refreshed(
    held: Store | None, given: Sources, reading: TextSettings
) -> tuple[Store, list[Path]]:
    """The store without the stamps and problems of logs that are gone, and the files to look at.

    Those include its own logs that were read under other rules or settings.
    """
    if not held:
        return gather.empty(reading), list(given.files)
    store = held if held.reading == reading else held._replace(reading=reading)
    sessions, files, problems = (store.tables[name] for name in ("sessions", "files", "problems"))
    named = {safe_name(str(path)) for path in given.files}
    current = set(files.log[files.rules.eq(current_rules(store)).fillna(False)].tolist())
    outdated = sessions.log[sessions.rules.fillna(0) != current_rules(store)].dropna().tolist()
    others = {name: exists(name) for name in {*files.log.tolist(), *outdated} - named}
    again = [Path(name) for name, is_there in others.items() if is_there and name not in current]
    if gone := {name for name in files.log.tolist() if not others.get(name, True)}:
        store = store.having(files=files[~files.log.isin(gone)])
        store = store.having(problems=problems[~problems.log.isin(gone)])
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
    return store.having(sessions=sessions, problems=labelled["problems"])
