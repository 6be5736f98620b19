"""The folder `~/.pua/live`, and the small files in it: caches, problems and signs of life."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pua_lib import files

PROBLEMS_BYTES = 100_000
# The design of the trial that runs, which is all of it that a hook reads.
TRIAL = "trial.json"


def root() -> Path:
    """Shared with upstream PUA, which keeps its `config.json` here."""
    return Path(os.environ.get("PUA_HOME") or "~/.pua").expanduser()


def path(*names: str) -> Path:
    return root().joinpath("live", *names)


def prepare() -> None:
    """Make the folder, for the user's eyes only: a session's state quotes its commands."""
    if not path(".gitignore").exists():
        path().mkdir(mode=0o700, parents=True, exist_ok=True)
        files.write(path(".gitignore"), "*\n")  # A home folder is often a repository.


def append(name: str, **row: object) -> None:
    prepare()
    files.append(path(name), {"time": files.timestamp(None), **row})


def rows(name: str) -> Iterator[dict[str, Any]]:
    """The rows that `append` wrote, less any that are damaged."""
    for line in (files.read(path(name)) or "").split("\n"):
        with suppress(ValueError, RecursionError):
            if isinstance(row := json.loads(line), dict):
                yield row


def report(problem: str) -> None:
    """Leave a problem for `pua doctor`."""
    with suppress(OSError):
        if path("problems.jsonl").stat().st_size > PROBLEMS_BYTES:
            path("problems.jsonl").replace(path("problems.old.jsonl"))
    try:
        append("problems.jsonl", problem=problem[:500])
    except OSError:
        os.write(2, f"pua: {problem}\n".encode(errors="replace"))


def mark_seen(host: str) -> None:
    prepare()
    path(f"{host}.seen").touch()


def last_seen(host: str) -> float | None:
    return modified(path(f"{host}.seen"))


def modified(file: Path) -> float | None:
    try:
        return file.stat().st_mtime
    except OSError:
        return None


def cached(name: str, sources: list[Path], make: Callable[[], Any]) -> Any:
    """What `make` gives, kept as JSON until a source changes. Parsing TOML is slow for a hook.

    `make` may append the further sources that it comes upon.
    """

    def stamp(paths: Iterable[Path]) -> list[list[object]]:
        return [[str(each), modified(each)] for each in paths]

    file = path("cache", f"{name}.json")
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept = json.loads(file.read_bytes())
        further = (Path(each) for each, _ in kept["stamp"][len(sources) :])
        if kept["stamp"] == stamp([*sources, *further]):
            return kept["value"]
    value = make()
    with suppress(OSError):
        prepare()
        files.write(file, json.dumps({"stamp": stamp(sources), "value": value}))
    return value
