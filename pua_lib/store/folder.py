"""A store on disk.

Tables are named after a hash of their content, which is checked at each read. The manifest is
replaced last, in one step, so a write that is cut short leaves the earlier store whole. Writers
take turns; readers need not.
"""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec
import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from pua_lib.core.policy import TextSettings
from pua_lib.errors import PuaError
from pua_lib.files import locked, write
from pua_lib.store.names import without_secret_names
from pua_lib.store.schema import TABLES, Store, conform, from_arrow, from_rows

FORMAT = 1
MANIFEST = "manifest.json"
# The ending of a file that was set aside when the store was mended.
SET_ASIDE = ".damaged"
# Marks the cache of `--mine`, whose rows are not merged and do not last.
CACHE_MARKER = ".pua-cache"
_TABLE_FILE = re.compile(rf"({'|'.join(TABLES)})-[0-9a-f]{{12}}\.parquet")
_DRAFT = re.compile(rf"\.?(?:{_TABLE_FILE.pattern}|manifest\.json)(?:\.\w+)*\.tmp")
# Only where a folder cannot be locked itself.
_LOCK = ".pua.lock"
_KIND = "pua-lib store"


class DamagedStore(PuaError):
    """Some file of a store is missing or is not what was written."""


class _Header(msgspec.Struct):
    kind: Literal["pua-lib store"]
    format: int


class Manifest(_Header):
    text: bool
    exclusions: tuple[str, ...]
    phrases: tuple[str, ...]
    tables: dict[str, str]
    # Of the exclusions and phrases. The first release wrote none.
    checksum: str | None = None


def table_files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*.parquet") if _TABLE_FILE.fullmatch(path.name)]


def is_store(folder: Path) -> bool:
    """Whether the folder is a store, sound or damaged."""
    manifest = folder / MANIFEST
    return bool(table_files(folder)) or (
        manifest.is_file() and _KIND.encode() in manifest.read_bytes()
    )


def refuse_cache(folder: Path) -> None:
    if (folder / CACHE_MARKER).exists():
        raise PuaError(
            f"{folder} is the cache of --mine, not a store; "
            "make a store with `pua ingest --mine -o NEW_FOLDER`"
        )


def read_store(folder: Path) -> Store:
    try:
        while True:
            manifest = read_manifest(folder)
            try:
                tables = {
                    table: read_table(folder / name) if name else from_rows(table)
                    for table, name in zip(TABLES, map(manifest.tables.get, TABLES), strict=True)
                }
                break
            except DamagedStore:
                # Unless a writer has replaced the tables meanwhile, one is really missing.
                if read_manifest(folder) == manifest:
                    raise
    except DamagedStore as error:
        name = shlex.quote(str(folder))
        raise DamagedStore(
            f"{folder} is a damaged store: {error}. Restore it from a backup, or mend it with "
            f"`pua ingest {name} -o {name}` (add --no-text if it is text-free, and any logs that "
            "it should read again)"
        ) from None
    reading = TextSettings(manifest.exclusions, manifest.phrases)
    # The first release kept names as they were.
    is_clean = manifest.checksum or not manifest.text
    return Store(tables if is_clean else without_secret_names(tables), manifest.text, reading)


def read_manifest(folder: Path) -> Manifest:
    raw = _read(folder / MANIFEST)
    try:
        version = msgspec.json.decode(raw, type=_Header).format
        if version > FORMAT:
            raise PuaError(
                f"{folder} is a store of format {version}, newer than this pua-lib reads "
                f"({FORMAT}); upgrade pua-lib"
            )
        manifest = msgspec.json.decode(raw, type=Manifest)
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise DamagedStore(f"{MANIFEST} cannot be understood ({error})") from None
    names = manifest.tables.items()
    is_listed = all(re.fullmatch(rf"{re.escape(key)}-\w+\.parquet", name) for key, name in names)
    reading = TextSettings(manifest.exclusions, manifest.phrases)
    if not is_listed or manifest.checksum not in (None, _checksum(msgspec.json.encode(reading))):
        raise DamagedStore(f"{MANIFEST} is not as it was written")
    return manifest


def read_table(path: Path) -> pd.DataFrame:
    content, table = _read(path), path.name.partition("-")[0]
    if path.name != _file_name(table, content):
        raise DamagedStore(f"{path.name} does not match its checksum")
    try:
        return conform(table, from_arrow(ParquetFile(pa.BufferReader(content)).read()))
    except (pa.ArrowException, OSError, TypeError, ValueError):
        raise DamagedStore(f"{path.name} is no table of a store") from None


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


def check_target(folder: Path) -> None:
    """Refuse to write among somebody else's files."""
    refuse_cache(folder)
    if not folder.exists() or is_store(folder):
        return
    if folder.is_dir():
        names = {path.name for path in folder.iterdir()} - {_LOCK}
        # Another ingest may have begun the store since we first looked.
        if all(map(_DRAFT.fullmatch, names)) or is_store(folder):
            return
    raise PuaError(f"{folder} exists and is not a store; choose a new or empty folder")


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Wait until no other process writes this store, and keep them out."""
    check_target(folder)
    try:
        with locked(folder):
            yield
    except OSError as error:
        raise PuaError(f"cannot write the store {folder}: {error.strerror or error}") from None


def write_store(store: Store, folder: Path, *, keep_set_aside: bool = False) -> None:
    """Only while `writing`."""
    if store.text:
        folder.chmod(0o700)
    if not is_store(folder):
        # So that tables without a manifest always mean damage, never a first write cut short.
        _write_manifest(store, {}, folder)
    names = {}
    for table in TABLES:
        frame = conform(table, store.tables[table])
        # Most columns are hashes, which a dictionary only makes larger.
        content = frame.to_parquet(index=False, compression="zstd", use_dictionary=False)
        names[table] = _file_name(table, content)
        write(folder / names[table], content, sync=True)
    _write_manifest(store, names, folder)
    for path in [*stray_files(folder), *(() if keep_set_aside else folder.glob(f"*{SET_ASIDE}"))]:
        path.unlink()
    if store.text:
        for path in [*table_files(folder), *folder.glob(f"*{SET_ASIDE}"), folder / MANIFEST]:
            path.chmod(0o600)


def stray_files(folder: Path) -> list[Path]:
    """Earlier tables, and what a write that was cut short has left."""
    listed = read_manifest(folder).tables.values()
    return [path for path in _written(folder) if path.name not in listed]


def clear(folder: Path) -> None:
    """Only while `writing`."""
    for path in [*_written(folder), folder / MANIFEST, folder / CACHE_MARKER]:
        path.unlink(missing_ok=True)


def _written(folder: Path) -> list[Path]:
    drafts = [path for path in folder.iterdir() if _DRAFT.fullmatch(path.name)]
    return [*table_files(folder), *drafts]


def _write_manifest(store: Store, names: dict[str, str], folder: Path) -> None:
    checksum = _checksum(msgspec.json.encode(store.reading))
    manifest = Manifest("pua-lib store", FORMAT, store.text, *store.reading, names, checksum)
    write(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n", sync=True)
