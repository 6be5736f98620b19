"""Runs tasks on a Dask cluster. Dask gives the tasks of a lost worker to the others."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from importlib import import_module
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any, TypeVar

from pua_lib.errors import PuaError
from pua_lib.store.rules import CODE

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 60


def on_cluster(
    work: Callable[[Task], Result], tasks: Sequence[Task], address: str
) -> Iterator[Result]:
    try:
        dask = import_module("distributed")
    except ImportError:
        raise PuaError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    # Without an address, Dask would quietly start a cluster of its own.
    if not address:
        raise PuaError("no Dask scheduler was named; give its address")
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PuaError(f"found no Dask scheduler at {address!r}: {error}") from None
    try:
        _require_installed(client.run_on_scheduler, f"the scheduler at {address}")
        _await_worker(client, address)
        _require_installed(client.run, f"a worker of {address}")
        release = _release()
        # Not pure: a file may have changed since the same task last ran.
        waiting = deque(client.submit(_run, release, work, task, pure=False) for task in tasks)
        while waiting:
            yield waiting.popleft().result()
    except (OSError, ImportError, CancelledError, dask.KilledWorker) as error:
        raise PuaError(f"the cluster at {address} could not finish: {error}") from None
    finally:
        client.close()


def _await_worker(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
    except TimeoutError:
        raise PuaError(f"the Dask scheduler at {address} has no workers") from None


def _require_installed(run: Callable[..., object], place: str) -> None:
    """Asked with the standard library alone: Dask cannot even unpack a task without pua-lib."""
    try:
        run(resolve_name, "pua_lib:__name__")
    except ImportError as error:
        raise PuaError(
            f"{place} cannot import pua-lib ({error}); "
            f"install {_release()} on the scheduler and on every worker"
        ) from None


def _release() -> str:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return f"pua-lib {version('pua-lib')} (rules {CODE}) on Python {python}"


def _run(release: str, work: Callable[[Task], Result], task: Task) -> Result:
    """Another release would give other facts without a word."""
    if _release() != release:
        raise PuaError(f"a worker has {_release()}, but this is {release}; install the same")
    return work(task)
