"""A store on disk.

A table lies in one or more files, each named after a hash of its content, which is checked at each
read. The manifest is replaced last, in one step, so a write that is cut short leaves the earlier
store whole. Writers take turns; readers need not.
"""

import logging
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa

from pua_lib.core.policy import TextSettings
from pua_lib.errors import PuaError
from pua_lib.files import locked, write
from pua_lib.store.migrations import CACHE_MARKER, is_unscreened, upgrade_manifest, upgrade_tables
from pua_lib.store.packs import compressed, opened
from pua_lib.store.schema import (
    BY_SESSION,
    EVENT_TABLES,
    PACKED,
    TABLES,
    Store,
    among,
    conform,
    joined,
    packed,
    position,
    unpacked,
)

log = logging.getLogger(__name__)

KIND, FORMAT = "pua-lib store", 2
MANIFEST = "manifest.json"
# The ending of a file that was set aside when the store was mended.
SET_ASIDE = ".damaged"
# A log that changes costs the rewriting of one file a table, so files are kept to about this size.
# Smaller ones are joined when a table has too many.
FILE_ROWS, MOST_SMALL_FILES = 30_000, 8
_TABLE_FILE = re.compile(rf"({'|'.join(TABLES)})-[0-9a-f]{{12}}\.parquet")
_DRAFT = re.compile(rf"\.?(?:{_TABLE_FILE.pattern}|manifest\.json)(?:\.\w+)*\.tmp")
# Only where a folder cannot be locked itself.
_LOCK = ".pua.lock"


class DamagedStore(PuaError):
    """Some file of a store is missing or is not what was written."""


class Manifest(msgspec.Struct):
    kind: str
    format: int
    text: bool
    merged: bool
    exclusions: tuple[str, ...]
    phrases: tuple[str, ...]
    tables: dict[str, list[str]]
    checksum: str | None = None

    def signed(self) -> "Manifest":
        content = msgspec.json.encode(msgspec.structs.replace(self, checksum=None))
        return msgspec.structs.replace(self, checksum=_checksum(content))

    def files(self) -> list[str]:
        return [name for table in TABLES for name in self.tables.get(table, ())]


def is_store(folder: Path) -> bool:
    """Whether the folder is a store, sound or damaged."""
    return bool(_table_files(folder)) or KIND.encode() in manifest_bytes(folder)


def manifest_bytes(folder: Path) -> bytes:
    """They change with every write."""
    return _read(folder / MANIFEST) if os.path.isfile(folder / MANIFEST) else b""  # noqa: PTH113


def own_files(folder: Path) -> list[Path]:
    others = (folder / name for name in (MANIFEST, CACHE_MARKER))
    return [*_written(folder), *folder.glob(f"*{SET_ASIDE}"), *filter(Path.exists, others)]


def read_store(folder: Path) -> Store:
    while True:
        seen = manifest_bytes(folder)
        try:
            manifest = _read_manifest(folder)
            parts = {name: _read_part(folder / name) for name in manifest.files()}
            return _assembled(manifest, parts)
        except DamagedStore as error:
            # Unless a writer has replaced the tables meanwhile, one is really missing.
            if manifest_bytes(folder) == seen:
                name = shlex.quote(str(folder))
                raise DamagedStore(
                    f"{folder} is a damaged store: {error}. Restore it from a backup, or mend it "
                    f"with `pua ingest {name} -o {name}` (add --no-text if it is text-free, and "
                    "any logs that it should read again)"
                ) from None


def salvage(folder: Path) -> Store:
    """What the sound files of a damaged store hold, as if read under older rules."""
    names = [path.name for path in sorted(_table_files(folder), key=os.path.getmtime)]
    try:
        manifest = _read_manifest(folder)
    except DamagedStore:
        # Of two generations of a row, the older is the whole one.
        manifest = Manifest(KIND, FORMAT, True, False, (), (), {"sessions": names})
    parts = {
        name: _read_part(folder / name) for name in manifest.files() if _is_sound(folder / name)
    }
    lost = " and ".join(sorted(set(map(_table_of, set(manifest.files()) - set(parts)))))
    told = f"Its {lost} come back only from logs that still exist." if lost else "No row is lost."
    log.warning("Mending the damaged store %s. %s", folder, told)
    # The manifest may be a guess, but serial numbers show a text-free store.
    numbered = (_decoded(part, ["uid"]) for part in parts.values())
    uids = (part["uid"][0] for part in numbered if len(part) and part.columns)
    manifest.text &= not any(str(uid).startswith("#") for uid in uids)
    store = _assembled(manifest, parts)
    tables = unpacked(store.tables)
    tables |= {table: tables[table].drop_duplicates(["session", "seq"]) for table in BY_SESSION}
    # Events whose session is lost get one that says only when it ran.
    events = pd.concat([tables[table][["session", "time"]] for table in EVENT_TABLES])
    spans = events.groupby("session", sort=False).time.agg(started="min", ended="max")
    sessions = pd.concat([tables["sessions"], spans.reset_index().assign(host="unknown")])
    sessions = conform(
        "sessions", sessions.drop_duplicates("session").assign(rules=0, results=None)
    )
    prints = tables["fingerprints"][tables["fingerprints"].session.isin(sessions.session)]
    files = conform("files", tables["files"].assign(rules=0, stamp=None))
    store = store._replace(tables=tables, merged=False)
    return store.having(sessions=sessions, fingerprints=prints, files=files)


def _read_manifest(folder: Path) -> Manifest:
    try:
        fields = msgspec.json.decode(_read(folder / MANIFEST), type=dict[str, Any])
        if (version := fields["format"]) > FORMAT:
            raise PuaError(
                f"{folder} is a store of format {version}, newer than this pua-lib reads "
                f"({FORMAT}); upgrade pua-lib"
            )
        fields = upgrade_manifest(fields, folder) if version < FORMAT else fields
        manifest = msgspec.convert(fields, Manifest)
        names = [(table, name) for table, names in manifest.tables.items() for name in names]
        is_listed = all(re.fullmatch(rf"{re.escape(key)}-\w+\.parquet", it) for key, it in names)
        if (
            is_listed
            and manifest.kind == KIND
            and (version < FORMAT or manifest == manifest.signed())
        ):
            return manifest
    except (msgspec.MsgspecError, LookupError, TypeError, ValueError, RecursionError):
        pass
    raise DamagedStore(f"{MANIFEST} is not as it was written")


def _assembled(manifest: Manifest, parts: dict[str, bytes]) -> Store:
    tables = {}
    for table in TABLES:
        own = [part for name, part in parts.items() if _table_of(name) == table]
        is_packed = own and table in PACKED
        tables[table] = packed(own) if is_packed else joined(table, list(map(_decoded, own)))
    calls = (opened(part) for name, part in parts.items() if _table_of(name) == "calls")
    if manifest.text and any(is_unscreened(file.schema.names) for file in calls):
        tables = upgrade_tables(unpacked(tables))
    reading = TextSettings(manifest.exclusions, manifest.phrases)
    return Store(tables, manifest.text, reading, manifest.merged)


def _read_part(path: Path) -> bytes:
    content = _read(path)
    if path.name != _file_name(_table_of(path.name), content):
        raise DamagedStore(f"{path.name} does not match its checksum")
    try:
        opened(content)
    except (pa.ArrowException, OSError, ValueError):
        raise DamagedStore(f"{path.name} is no table of a store") from None
    return content


def _decoded(content: bytes, columns: list[str] | None = None) -> pa.Table:
    # On files this small, threads save no time, and each keeps memory of its own.
    return opened(content).read(columns, use_threads=False)


def _is_sound(path: Path) -> bool:
    return path.is_file() and path.name == _file_name(_table_of(path.name), _read(path))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise DamagedStore(f"{path.name} is missing") from None
    except OSError as error:
        raise PuaError(f"cannot read {path}: {error.strerror or error}") from None


def _checksum(content: bytes) -> str:
    return sha256(content).hexdigest()[:12]


def _file_name(table: str, content: bytes) -> str:
    return f"{table}-{_checksum(content)}.parquet"


def _table_of(name: str) -> str:
    return name.partition("-")[0]


def _table_files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*.parquet") if _TABLE_FILE.fullmatch(path.name)]


def _written(folder: Path) -> list[Path]:
    drafts = [path for path in folder.glob("*.tmp") if _DRAFT.fullmatch(path.name)]
    return [*_table_files(folder), *drafts]


def check_target(folder: Path) -> None:
    """Refuse to write among somebody else's files."""
    if (folder / CACHE_MARKER).exists():
        raise PuaError(f"{folder} is the cache of an earlier --mine; choose another folder")
    if not folder.exists() or is_store(folder):
        return
    if folder.is_dir():
        names = {path.name for path in folder.iterdir()} - {_LOCK}
        # Another ingest may have begun the store since we first looked.
        if all(map(_DRAFT.fullmatch, names)) or is_store(folder):
            return
    raise PuaError(f"{folder} exists and is not a store; choose a new or empty folder")


def is_tidy(folder: Path) -> bool:
    """Whether a sound store is just as `write_store` leaves it."""
    manifest = _read_manifest(folder)
    is_open = manifest.text and os.name != "nt" and folder.stat().st_mode & 0o077
    is_listed = {path.name for path in _written(folder)} == set(manifest.files())
    return manifest.format == FORMAT and is_listed and not is_open


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Wait until no other process writes this store, and keep them out."""
    check_target(folder)
    try:
        with locked(folder):
            yield
    except OSError as error:
        raise PuaError(f"cannot write the store {folder}: {error.strerror or error}") from None


def write_store(store: Store, folder: Path, *, adding: bool = False, mending: bool = False) -> None:
    """Only while `writing`. If the store was made by `adding` to this one, its files are reused."""
    if store.text:
        # Only others lose rights. One that its owner has made read-only stays so.
        folder.chmod(folder.stat().st_mode & 0o700)
    manifest = Manifest(KIND, FORMAT, store.text, store.merged, *store.reading, {})
    if not is_store(folder):
        # So that tables without a manifest always mean damage, never a first write cut short.
        _write_manifest(manifest, folder)
    before = _read_manifest(folder) if adding and not mending and not store.merged else None
    held = before.tables if before and before.format == FORMAT else {}
    for path in _table_files(folder) if mending else ():
        if not _is_sound(path):
            write(path.with_suffix(SET_ASIDE), path.read_bytes(), sync=True)
    for table in TABLES:
        frame, kept = store.tables[table], list[str]()
        parts: Iterable[pd.DataFrame] = [frame] if store.merged or len(frame) else []
        if table in BY_SESSION and len(frame) and not store.merged:
            kept, parts = _divided(frame, [folder / name for name in held.get(table, ())])
        if names := [*kept, *(_write_part(table, part, folder) for part in parts)]:
            manifest.tables[table] = names
    _write_manifest(manifest, folder)
    listed = {MANIFEST, *manifest.files()}
    for path in own_files(folder):
        if path.name not in listed and not (adding and path.suffix == SET_ASIDE):
            path.unlink()
        elif store.text:
            path.chmod(0o600)


def _divided(frame: pd.DataFrame, files: Sequence[Path]) -> tuple[list[str], list[pd.DataFrame]]:
    """The files that can stay, and the other rows in parts. No session is split between two.

    Rows are never edited under their session's key, so it is enough to count them.
    """
    sizes = frame.session.value_counts().to_dict()
    counted = {
        path.name: _decoded(_read_part(path), ["session"])[0].value_counts() for path in files
    }
    held = {
        name: dict(zip(*(it.to_pylist() for it in own.flatten()), strict=True))
        for name, own in counted.items()
    }
    held = {name: own for name, own in held.items() if own.items() <= sizes.items()}
    small = [name for name, own in held.items() if sum(own.values()) < FILE_ROWS / 2]
    kept = [name for name in held if len(small) < MOST_SMALL_FILES or name not in small]
    written = pd.Series([session for name in kept for session in held[name]], dtype="str")
    rest = frame[~among(frame.session, written)]
    starts = position(rest.session, rest.session) // FILE_ROWS
    return kept, [part for _, part in rest.groupby(starts)]


def _write_part(table: str, frame: pd.DataFrame, folder: Path) -> str:
    content = compressed(conform(table, frame))
    return _put(folder / _file_name(table, content), content)


def _write_manifest(manifest: Manifest, folder: Path) -> None:
    _put(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest.signed())) + b"\n")


def _put(path: Path, content: bytes) -> str:
    if not path.is_file() or path.read_bytes() != content:
        write(path, content, sync=True)
    return path.name
