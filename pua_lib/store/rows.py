"""Reads log files into tables, in batches that workers can take."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from pua_lib.core.policy import TextSettings
from pua_lib.detect.digest import digest
from pua_lib.detect.scrub import HOME_VARIABLE, excerpt
from pua_lib.errors import PuaError
from pua_lib.hosts.gemini import project_file
from pua_lib.hosts.read import LogFile, read_log
from pua_lib.store import results, schema
from pua_lib.store.names import safe_id, safe_name, without_secret_names
from pua_lib.store.rules import fingerprint
from pua_lib.store.schema import Tables
from pua_lib.store.workers import Workers, spread

# Called with the number of files read and the number to read.
Progress = Callable[[int, int], None]

# Below this, starting workers takes longer than reading.
PARALLEL_FROM_BYTES = 50_000_000
BATCH_BYTES, BATCH_FILES = 16_000_000, 200
# What stopped these may pass while the file stays as it is.
_PASSING = ("cannot be read", "the reader failed with MemoryError")
_TABLE_OF = {kind: table for table, kind in schema.EVENT_TABLES.items()}


class Stamp(NamedTuple):
    """A row of the table `files`. `stamp` is a hash of all that a log's rows depend on."""

    log: str
    size: int
    modified: int
    rules: int
    stamp: str | None


Batch = list[tuple[Path, Stamp]]


def stamp(path: Path, rules: int) -> Stamp:
    """Taken before reading, so that a log that grows meanwhile counts as changed next time."""
    real = path.resolve() if path.is_symlink() else path
    states = []
    # An SQLite database in use grows only in its write-ahead log.
    for file in filter(None, (path, Path(f"{real}-wal"), project_file(real))):
        with suppress(OSError):
            it = file.stat()
            # The last two tell a file that was swapped, or rewritten and given back its time.
            states.append((it.st_size, it.st_mtime_ns, it.st_ino, it.st_ctime_ns))
    size, modified = states[0][:2] if states else (-1, -1)
    # Excerpts hide the home folder.
    whole = digest(repr((str(path), states, rules, os.environ.get(HOME_VARIABLE))))
    return Stamp(safe_name(str(path)), size, modified, rules, whole)


def read_files(
    files: Mapping[Path, Stamp],
    reading: TextSettings,
    workers: Workers,
    progress: Progress | None,
    replays: bool,
) -> Tables:
    """Every file read alone. Sessions go by their keys, and copies remain until `merge`."""
    small = sum(seen.size for seen in files.values()) < PARALLEL_FROM_BYTES
    read = partial(_read_batch if workers.scheduler is None else _read_on_cluster, reading, replays)
    parts, done = [], 0
    for part in spread(read, _batches(list(files.items())), workers, small=small):
        parts.append(part)
        done += len(part["files"])
        if progress:
            progress(done, len(files))
    tables = {
        table: schema.joined(table, [part[table] for part in parts]) for table in schema.TABLES
    }
    # In the order that `merge` gives, so that it need not copy them at each load.
    keys = tables["sessions"].sort_values(["started", "log", "session"]).session
    for table in schema.BY_SESSION:
        tables[table] = schema.sort_rows(
            tables[table], schema.position(tables[table].session, keys).to_numpy()
        )
    # Of namesakes, the first keeps the bare id. That should be the longest.
    calls = schema.look_up(
        tables["sessions"].session, tables["calls"].session.value_counts()
    ).fillna(0)
    return _cleaned(
        tables | {"sessions": schema.sort_rows(tables["sessions"], -calls.to_numpy("int64"))}
    )


def _batches(files: Batch) -> Iterator[Batch]:
    batch, size = [], 0
    for path, seen in files:
        batch.append((path, seen))
        size += seen.size
        if size >= BATCH_BYTES or len(batch) >= BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read_batch(reading: TextSettings, replays: bool, batch: Batch) -> dict[str, pa.Table]:
    """As Arrow tables, which cost next to nothing to send and to join."""
    rows: dict[str, list[Sequence[Any]]] = {table: [] for table in schema.TABLES}
    for path, seen in batch:
        _add_rows(rows, seen, read_log(path, reading), replays)
    return {table: schema.to_arrow(table, rows[table]) for table in schema.TABLES}


def _read_on_cluster(reading: TextSettings, replays: bool, batch: Batch) -> dict[str, pa.Table]:
    """A worker without the logs' disk would otherwise skip its share as unreadable."""
    for path, seen in batch:
        if seen.size >= 0 and not os.path.exists(path):  # noqa: PTH110
            raise PuaError(f"a worker cannot see {seen.log}; all need the logs at these paths")
    return _read_batch(reading, replays, batch)


def _add_rows(
    rows: dict[str, list[Sequence[Any]]], seen: Stamp, log: LogFile, replays: bool
) -> None:
    path, try_again = seen.log, any(each.detail.startswith(_PASSING) for each in log.problems)
    rows["files"].append(seen._replace(stamp=None) if try_again else seen)
    rows["problems"] += [(path, *problem) for problem in log.problems]
    for session, events in log.sessions:
        key = f"{safe_id(session.session)}~{digest(path)[:8]}"
        row = session._replace(session=key, log=path, rules=seen.rules)
        kept = results.written(events) if replays else None
        rows["sessions"].append((*row, *[None] * len(schema.LABELS), None, kept))
        for seq, event in enumerate(events):
            rows[_TABLE_OF[type(event)]].append((key, seq, *event))
        for seq, stage in enumerate(log.stages.get(session.session, ())):
            rows["fingerprints"].append((key, seq, None, fingerprint(stage)))


def _cleaned(tables: Tables) -> Tables:
    for table, frame in tables.items():
        for name in set(schema.marked(table, "session")) - {"session"}:
            frame[name] = schema.relabel(frame[name], safe_id)
    tables["problems"]["detail"] = schema.relabel(tables["problems"].detail, excerpt)
    return without_secret_names(schema.treated(tables, {"name": excerpt}))
