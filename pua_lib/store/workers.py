"""Runs tasks here, on local processes or on a Dask cluster. Results keep their order."""

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from importlib import import_module
from importlib.metadata import version
from multiprocessing import get_context, parent_process
from pkgutil import resolve_name
from threading import Thread
from typing import Any, NamedTuple, TypeVar

from pua_lib.errors import PuaError
from pua_lib.store.rules import CODE

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS, FIRST_WORKER_SECONDS = 10, 60


class Workers(NamedTuple):
    processes: int = 1
    # The address of a Dask scheduler, whose workers then take the place of the processes.
    scheduler: str | None = None


def spread(
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: Workers, *, small: bool
) -> Iterator[Result]:
    """A `small` job takes less time than processes take to start."""
    if workers.processes < 1:
        raise PuaError(f"workers must be 1 or more, not {workers.processes}")
    if workers.scheduler is not None:
        return _on_cluster(work, list(tasks), workers.scheduler)
    if small or workers.processes < 2:
        return map(work, tasks)
    listed = list(tasks)
    processes = min(workers.processes, len(listed))
    return map(work, listed) if processes < 2 else _on_processes(work, listed, processes)


def _on_processes(
    work: Callable[[Task], Result], tasks: Sequence[Task], processes: int
) -> Iterator[Result]:
    # Forking is unsafe once the progress bar and Arrow have started threads.
    pool = ProcessPoolExecutor(processes, get_context("spawn"), _start_worker)
    try:
        yield from pool.map(work, tasks)
    except BrokenProcessPool:
        raise PuaError(
            "a worker process died; if memory is short, try again with fewer workers"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    # Events form no cycles, yet the collector would walk them all.
    gc.set_threshold(100_000)
    # Ctrl+C is the parent's to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _on_cluster(
    work: Callable[[Task], Result], tasks: Sequence[Task], address: str
) -> Iterator[Result]:
    """Dask gives the tasks of a lost worker to the others."""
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
