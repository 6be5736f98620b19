"""Opens OpenCode's database so that nothing is written, and its credentials cannot be read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pua_lib.hosts.source import Unreadable

MAGIC = b"SQLite format 3\0"
TABLES = ("session", "message", "part", "session_v2", "session_message")
FOREIGN = "an SQLite database, but not in OpenCode's format"
LOCK_WAIT_SECONDS = 2.0
# A store tries again what "cannot be read", even if the file has not changed.
REASONS = {
    sqlite3.SQLITE_ERROR: FOREIGN,
    sqlite3.SQLITE_AUTH: FOREIGN,
    sqlite3.SQLITE_BUSY: "cannot be read: another program has locked the database",
    sqlite3.SQLITE_CANTOPEN: "cannot be read: the database's -wal or -shm file is missing or "
    "closed to this user; a copy needs all three files",
    sqlite3.SQLITE_CORRUPT: "the database is damaged or cut short",
    sqlite3.SQLITE_NOTADB: "the database is damaged or cut short",
}


def header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(20)


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    path = path.resolve()
    # Even to read, SQLite would create the -wal and -shm files of a database that nobody has open.
    is_at_rest = header(path).endswith(b"\2\2") and not Path(f"{path}-wal").exists()
    uri = f"{path.as_uri()}?mode=ro&{'immutable' if is_at_rest else 'readonly_shm'}=1"
    try:
        with closing(sqlite3.connect(uri, LOCK_WAIT_SECONDS, uri=True)) as database:
            database.set_authorizer(_authorize)
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.DatabaseError as error:
        other = f"cannot be read: {error.sqlite_errorname}"
        raise Unreadable(REASONS.get(error.sqlite_errorcode & 0xFF, other)) from None


def rows_if_any(database: sqlite3.Connection, query: str) -> list[Any] | None:
    """None if the table is another version's. Any other fault is raised."""
    try:
        return database.execute(query).fetchall()
    except sqlite3.OperationalError as error:
        if not str(error).startswith("no such table"):
            raise
    return None


def _authorize(action: int, table: str | None, *_: str | None) -> int:
    allowed = action == sqlite3.SQLITE_SELECT or (action == sqlite3.SQLITE_READ and table in TABLES)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
