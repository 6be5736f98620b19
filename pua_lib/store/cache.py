"""Remembers what was read from the user's own logs, so that `--mine` reads only what has changed.

The cache is a store that holds each file's rows as they were before `merge`. An ordinary store
would not do: it keeps what a log has lost, and which session owns an event depends on the other
logs. Here a file's `rules` is a hash of all else that its rows depend on, so any change misses.
"""

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import pandas as pd

from pua_lib.core.policy import TextSettings
from pua_lib.detect import RULES_VERSION
from pua_lib.detect.scrub import HOME_VARIABLE
from pua_lib.errors import PuaError
from pua_lib.files import locked
from pua_lib.home import root
from pua_lib.hosts.gemini import project_file
from pua_lib.store.fingerprints import fingerprint
from pua_lib.store.folder import (
    CACHE_MARKER,
    MANIFEST,
    clear,
    read_manifest,
    read_store,
    stray_files,
    table_files,
    write_store,
)
from pua_lib.store.names import safe_name
from pua_lib.store.rows import Progress, read_files
from pua_lib.store.schema import (
    TABLES,
    Store,
    Tables,
    concat,
    conform,
    keep_rows,
    keep_sessions,
    look_up,
    position,
)
from pua_lib.store.stamps import changed, to_try_again
from pua_lib.store.workers import Workers

# Two installs from a clone may differ and yet have one version number.
_CODE = sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
).hexdigest()
# What may go wrong with the cache. The last is raised where there is no home folder.
_TROUBLE = (PuaError, OSError, RuntimeError)


def folder() -> Path:
    return root() / "mine-cache"


@contextmanager
def read_cached(
    files: Sequence[Path],
    reading: TextSettings,
    workers: Workers,
    progress: Progress | None,
    *,
    remember: Collection[Path],
) -> Iterator[Tables]:
    """What `read_files` would give. Of the files that it reads, it keeps those in `remember`.

    The cache is written while the block runs, which takes Arrow about as long as a merge.
    """
    named = [(safe_name(str(path)), path) for path in files]
    # Before any is read, so that a log that changes meanwhile counts as changed next time.
    rules = _rules(named, reading, workers)
    logs = rules.index.to_series()
    tables, is_tidy = _held()
    known = tables["files"]
    stale = set(
        changed(known[known.rules.eq(look_up(known.log, rules)).fillna(False)], dict(named))
    )
    current = {name for name, _ in named} - stale
    to_read = [path for name, path in named if name in stale]
    tables = concat([_of_logs(tables, current), read_files(to_read, reading, workers, progress)])
    added = stale & {name for name, path in named if path in remember} - set(to_try_again(tables))
    if is_tidy and not added and len(current) == len(known):
        yield _as_read(tables, logs)
        return
    marked = tables["files"].assign(rules=look_up(tables["files"].log, rules))
    kept = Store(_of_logs(tables | {"files": marked}, current | added), reading=reading)
    with ThreadPoolExecutor() as pool:
        written = pool.submit(_write, kept)
        yield _as_read(tables, logs)
        written.result()


def _rules(
    named: list[tuple[str, Path]], reading: TextSettings, workers: Workers
) -> "pd.Series[int]":
    """By log, a hash of all that its rows depend on besides its stamp."""
    # Excerpts hide the home folder, and a cluster's workers have their own.
    home = os.environ.get(HOME_VARIABLE, "")
    homes = home, home and os.path.realpath(home), workers.scheduler
    common = repr((_CODE, RULES_VERSION, sys.version, reading, homes))
    rules: dict[str, int] = {}
    for name, path in named:
        # Two paths that are no valid text may have one name.
        rules[name] = fingerprint(f"{rules.get(name, common)} {_state(path)}")
    return pd.Series(list(rules.values()), pd.Index(list(rules), dtype="str"), dtype="Int64")


def _as_read(tables: Tables, logs: "pd.Series[str]") -> Tables:
    """With the logs in order, which `merge` goes by. It sorts the events itself."""
    tables = tables | {"files": conform("files", tables["files"].assign(rules=RULES_VERSION))}
    for table in ("sessions", "problems", "files"):
        order = position(tables[table].log, logs).to_numpy().argsort(kind="stable")
        tables[table] = tables[table].take(order).reset_index(drop=True)
    return tables


def forget() -> None:
    with suppress(*_TROUBLE):
        if folder().is_dir():
            with locked(folder()):
                clear(folder())


def _state(path: Path) -> list[tuple[int, int]]:
    """What a stamp misses: a file that was swapped or backdated, and Gemini CLI's project."""
    real = path.resolve() if path.is_symlink() else path
    state = []
    for file in filter(None, (path, project_file(real))):
        with suppress(OSError):
            status = file.stat()
            state.append((status.st_ino, status.st_ctime_ns))
    return state


def _of_logs(tables: Tables, logs: Collection[str]) -> Tables:
    names = pd.Series(list(logs), dtype="str")

    def is_wanted(table: str) -> "pd.Series[bool]":
        return position(tables[table].log, names) >= 0

    lists = {table: keep_rows(tables[table], is_wanted(table)) for table in ("files", "problems")}
    return keep_sessions(tables, is_wanted("sessions")) | lists


def _held() -> tuple[Tables, bool]:
    """The cache's tables, and whether it holds nothing else, such as a killed run leaves."""
    with suppress(*_TROUBLE):
        # A store may lack tables, as older ones do.
        if read_manifest(folder()).tables.keys() == TABLES.keys():
            return read_store(folder()).tables, not stray_files(folder())
    return concat([]), False


def _write(store: Store) -> None:
    if store.tables["files"].empty:
        return forget()
    try:
        folder().mkdir(0o700, parents=True, exist_ok=True)
        folder().chmod(folder().stat().st_mode & 0o700)
        with locked(folder()):
            (folder() / CACHE_MARKER).touch(0o600)
            write_store(store, folder())
            for path in (*table_files(folder()), folder() / MANIFEST):
                path.chmod(0o600)
    except _TROUBLE:
        # On a full disk, the earlier tables would go on quoting logs that have been deleted.
        forget()
