"""From the paths that a user names to the rows of a store."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pua_lib.core.policy import TextSettings
from pua_lib.errors import PuaError
from pua_lib.home import root
from pua_lib.hosts.find import log_files
from pua_lib.store.filters import Filters, narrow, no_match
from pua_lib.store.folder import MANIFEST, is_store, own_files, read_store
from pua_lib.store.forgotten import unless_forgotten
from pua_lib.store.merge import merge
from pua_lib.store.names import safe_name
from pua_lib.store.outcomes import attach, named_logs
from pua_lib.store.rows import Progress, read_files, stamp
from pua_lib.store.rules import current_rules, without_text
from pua_lib.store.schema import Store, Tables, concat, keep_logs, look_up
from pua_lib.store.snapshot import relinked, snapshot
from pua_lib.store.versions import apart, lay
from pua_lib.store.workers import Workers

log = logging.getLogger(__name__)

# In a report, the list of the files that it consists of.
REPORT_MARKER = ".pua-report"


class Request(NamedTuple):
    paths: Sequence[Path]
    # None takes whatever the stores among the paths were read with.
    reading: TextSettings | None = None
    outcomes: Path | None = None
    filters: Filters = Filters()
    no_text: bool = False
    workers: Workers = Workers()
    progress: Progress | None = None
    # Whether to keep each session's `results`. That repays only where a store is made for analysis.
    replays: bool = False


class Sources(NamedTuple):
    files: Sequence[Path] = ()
    stores: Sequence[Store] = ()
    # Whose each file is, by its name in a store.
    persons: Mapping[str, str] = {}

    def of(self, person: str) -> "Sources":
        """As that person's. What a store says is another's stays so."""
        stores = [
            store.having(sessions=store.tables["sessions"].fillna({"person": person}))
            for store in self.stores
        ]
        return Sources(self.files, stores, {safe_name(str(path)): person for path in self.files})

    def reading(self, asked: TextSettings | None) -> TextSettings:
        """The settings to read with, which the stores must share."""
        if asked is None and len(self.stores) == 1 and not self.files and not self.stores[0].text:
            return TextSettings()
        usual = next((store.reading for store in self.stores if store.text), TextSettings())
        for store in self.stores:
            check_reading(store, usual if asked is None else asked)
        return usual if asked is None else asked


def empty(reading: TextSettings) -> Store:
    return Store(concat([]), reading=reading, merged=False)


def check_reading(store: Store, reading: TextSettings) -> None:
    if store.reading != (reading if store.text else without_text(reading)):
        raise PuaError(
            "these logs were read with other guard.exclusions or frustration.phrases than the "
            "policy has; ingest them again with that policy"
        )


def gather(store: Store, request: Request) -> Store:
    """The store as the request wants to see it: merged, labelled and narrowed."""
    require_sessions(store.tables, request.paths)
    finished = named_logs(store.tables["sessions"], request.outcomes) if request.outcomes else ()
    tables = merge(store, finished).tables
    tables = attach(tables, request.outcomes) if request.outcomes else tables
    narrowed = narrow(tables, request.filters)
    if narrowed["sessions"].empty:
        raise no_match(tables["sessions"], request.filters)
    store = store._replace(tables=narrowed, merged=True)
    return snapshot(store) if request.no_text and store.text else store


def add(held: Store, given: Sources, request: Request, *forgotten: Store) -> Store:
    """`held` with the new and changed files, and the stores, as far as they pass the filters.

    Nothing is added that `held` or one of the `forgotten` has forgotten.
    """
    rules, tables = current_rules(held), held.tables
    marks = pd.concat([store.tables["forgotten"].mark for store in (held, *forgotten)])
    is_new = not any(map(len, tables.values()))
    if is_new and len(given.stores) == 1 and not given.files and marks.empty:
        return chosen(given.stores[0], request.filters)
    # A log that is now said to be another person's counts as changed.
    sessions, files = tables["sessions"], tables["files"]
    person = sessions.log.map(given.persons.get).astype("str")
    renamed = sessions.log[person.notna() & (person != sessions.person)]
    known = {*files.stamp[~files.log.isin(renamed)].tolist(), *marks.tolist()}
    stamps = {path: stamp(path, rules) for path in given.files}
    if changed := {path: seen for path, seen in stamps.items() if seen.stamp not in known}:
        read = read_files(changed, held.reading, request.workers, request.progress, request.replays)
        read["sessions"]["person"] = read["sessions"].log.map(given.persons.get).astype("str")
        fresh = held._replace(tables=unless_forgotten(read, marks), merged=False)
        tables = lay(tables, apart(chosen(fresh, request.filters).tables, tables), rules)
    for store in sorted(given.stores, key=lambda store: not store.text):
        part = chosen(store, request.filters).tables | {"forgotten": tables["forgotten"][:0]}
        part = unless_forgotten(part if store.text else relinked(part, tables), marks)
        tables = lay(apart(part, tables, held.tables), tables, rules)
    if tables is held.tables:
        return held
    if is_new and not given.files and not any(store.text for store in given.stores):
        held = given.stores[0]
    return held._replace(tables=tables, merged=False)


def chosen(store: Store, filters: Filters) -> Store:
    """The rows of the sessions that pass, with those of their copies."""
    if not any(filters) and "" not in filters:
        return store
    merged, tables = merge(store), store.tables
    passed = narrow(merged.tables, filters)["sessions"].session
    wanted = look_up(tables["sessions"].session, merged.ids).isin(passed)
    return store._replace(tables=keep_logs(tables, wanted))


def sources(paths: Iterable[Path]) -> Sources:
    files: list[Path] = []
    stores = []
    # Path would raise at a loop of links, or at a name like ~draft.jsonl.
    real = map(os.path.realpath, map(os.path.expanduser, paths))
    for path in dict.fromkeys(map(Path, real)):
        if not path.exists():
            raise PuaError(f"{safe_name(str(path))} does not exist")
        if is_store(path):
            stores.append(read_store(path))
        else:
            files += _without_our_own(log_files(path)) if path.is_dir() else [path]
    return Sources(sorted(_each_once(files)), stores)


def _each_once(files: list[Path]) -> Iterable[Path]:
    """Of several ways to one file, the one that is no link, since it lasts longest."""
    links = set(filter(Path.is_symlink, files))
    ways = {os.path.split(path.resolve()): path for path in files if path in links}
    real = cache(os.path.realpath)
    ways |= {(real(path.parent), path.name): path for path in files if path not in links}
    return ways.values()


def _without_our_own(files: list[Path]) -> list[Path]:
    """A store, a report or the history may lie among the logs that it was made from."""
    ours = set()
    for path in files:
        if path.name == REPORT_MARKER:
            names = path.read_text("utf-8", "replace").splitlines()
            ours |= {path, *(path.parent / name for name in names)}
        elif path.name == MANIFEST and is_store(path.parent):
            if path.parent.parent != root().resolve():
                place = listed([path.parent])
                log.warning("Passed over the store %s; a store is read only when named.", place)
            ours |= set(own_files(path.parent))
    return [path for path in files if path not in ours]


def require_sessions(tables: Tables, paths: Sequence[Path]) -> None:
    if tables["sessions"].empty:
        skipped = tables["problems"].query("kind == 'skipped'")
        reasons = "".join(f"\n  {row.log}: {row.detail}" for row in skipped.head(5).itertuples())
        more = f"\n  and {len(skipped) - 5:,} more" if len(skipped) > 5 else ""
        but = " but for forgotten ones" * bool(len(tables["forgotten"]))
        raise PuaError(f"no readable log in {listed(paths)}{but}{reasons}{more}")


def listed(paths: Iterable[Path]) -> str:
    return ", ".join(safe_name(str(path)) for path in paths)
