"""File handling for processes that run side by side and may be killed at any moment."""

import errno
import json
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path


def read(path: Path) -> str | None:
    """The text of a file, or None where there is none."""
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    # Windows PowerShell redirects to UTF-16.
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    return data.decode(encoding, "replace").removeprefix("\ufeff")


def write(path: Path, content: str | bytes, *, sync: bool = False, mode: int = 0o666) -> None:
    """Replace a file at once: a reader sees all of the old content or all of the new.

    With `sync` that holds after a power cut too, which is too slow for a hook.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content.encode("utf-8", "replace") if isinstance(content, str) else content)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def append(path: Path, row: Mapping[str, object]) -> None:
    """Add a line of JSON, after ending any line that a killed writer or an editor left open.

    A link is not followed, since a cloned project may hold one.
    """

    def opener(name: str, flags: int) -> int:
        return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0), 0o666)

    line = json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n"
    with open(path, "a+b", opener=opener) as file:
        if size := file.tell():
            file.seek(0)
            if file.read(4).count(0) in (1, 2):  # UTF-16, in which the line could not be read.
                raise OSError(errno.EILSEQ, "save it as UTF-8 first", str(path))
            file.seek(size - 1)
            line = line if file.read(1) == b"\n" else f"\n{line}"
        file.write(line.encode("utf-8", "replace"))


def timestamp(seconds: float | None) -> str:
    """The time in UTC; None is now."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Take turns with other processes. The system frees the lock of one that dies."""
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        import msvcrt

        with (folder / ".pua.lock").open("ab") as file:
            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
            yield
    else:
        import fcntl

        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX)
            yield
        finally:
            os.close(handle)
