import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from pua_lib import PuaError, ingest, load, replay
from pua_lib.store import gather, histories, rows, workers
from pua_lib.store.logs import store_of
from pua_lib.store.schema import unpacked
from tests.samples import Claude, Codex
from tests.session.story import pua

pytestmark = pytest.mark.xdist_group("cluster")
distributed = pytest.importorskip("distributed")

# Makes a worker hang in the middle of its first log, so that it surely dies with work in hand.
STALL = """
import pathlib, time
from pua_lib.store import rows

def stall(*_):
    pathlib.Path({flag!r}).touch()
    time.sleep(600)

rows.read_log = stall
"""


@pytest.fixture
def logs(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_FILES", 1)
    monkeypatch.setattr(histories, "CALLS_PER_PART", 5)
    for number in range(12):
        log = (Claude, Codex)[number % 2](f"{number:02}aa")
        log.prompt("Fix it")
        for attempt in range(number):
            log.shell(f"make part{attempt}", int(attempt != 5), "ValueError: no")
        log.write(tmp_path / f"logs/{number}.jsonl")
    return tmp_path / "logs"


@pytest.fixture
def address():
    """A scheduler without workers."""
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as local:
        yield local.scheduler_address


@pytest.fixture
def start_worker(address, home):
    started = []

    def start(preload=None):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address]
        command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        command += ["--preload", preload] if preload else []
        env = {"HOME": str(home), "PATH": os.defpath}
        started.append(subprocess.Popen(command, env=env, cwd=home, stderr=subprocess.DEVNULL))
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(len(started), timeout=120)
        return started[-1]

    yield start
    for worker in started:
        worker.kill()
        worker.wait()


def test_two_workers_of_which_one_is_killed(logs, address, start_worker, tmp_path):
    flag = tmp_path / "reading"
    start_worker()
    doomed = start_worker(STALL.format(flag=str(flag)))
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(ingest, logs, store=tmp_path / "store", scheduler=address)
        while not flag.exists() and not running.done():
            time.sleep(0.01)
        assert not running.done()
        doomed.kill()
        running.result()

    alone, stored = ingest(logs, store=tmp_path / "alone"), load(tmp_path / "store")
    for table, frame in unpacked(store_of(alone).tables).items():
        pd.testing.assert_frame_equal(unpacked(store_of(stored).tables)[table], frame)
    steps = replay(load(logs), "pua", scheduler=address)
    pd.testing.assert_frame_equal(steps, replay(alone, "pua"))
    assert (len(steps), steps.level.max()) == (66, 4)

    words = ["replay", logs, "--format", "csv"]
    assert pua(*words, "--scheduler", address) == pua(*words)


def test_a_worker_that_lacks_the_logs_or_the_release(logs, address, start_worker, monkeypatch):
    start_worker()
    with monkeypatch.context() as patch:
        patch.setattr(workers, "CODE", "other")
        with pytest.raises(PuaError, match="install the same"):
            load(logs, scheduler=address)

    def only_seen_here(path, rules):
        seen = rows.stamp(path, rules)
        path.unlink()
        return seen

    monkeypatch.setattr(gather, "stamp", only_seen_here)
    with pytest.raises(PuaError, match=r"a worker cannot see .*0\.jsonl"):
        load(logs, scheduler=address)


def test_a_scheduler_without_workers(logs, address, monkeypatch):
    monkeypatch.setattr(workers, "FIRST_WORKER_SECONDS", 0.1)
    with pytest.raises(PuaError, match="has no workers"):
        load(logs, scheduler=address)


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}", ""])
def test_no_scheduler(logs, tmp_path, monkeypatch, form):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(PuaError, match="no Dask scheduler"):
            ingest(logs, store=tmp_path / "store", scheduler=form.format(deaf.getsockname()[1]))
    assert not (tmp_path / "store").exists()


def test_without_the_extra(logs, address, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "distributed", None)
        with pytest.raises(PuaError, match="needs Dask: pip install"):
            load(logs, scheduler=address)


def test_a_worker_without_pua_lib(logs, address, start_worker):
    start_worker("import sys\nsys.modules['pua_lib'] = None")
    with pytest.raises(PuaError, match=r"a worker .* cannot import pua-lib"):
        load(logs, scheduler=address)


def test_a_scheduler_without_pua_lib(logs, home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--no-dashboard"]
    command += ["--host=127.0.0.1", f"--port={port}", "--dashboard-address=127.0.0.1:0"]
    command += ["--preload", "import sys\nsys.modules['pua_lib'] = None"]
    env = {"HOME": str(home), "PATH": os.defpath}
    with subprocess.Popen(command, env=env, cwd=home, stderr=subprocess.DEVNULL) as scheduler:
        try:
            distributed.Client(f"127.0.0.1:{port}", timeout=120, set_as_default=False).close()
            with pytest.raises(PuaError, match=r"the scheduler .* cannot import pua-lib"):
                load(logs, scheduler=f"127.0.0.1:{port}")
        finally:
            scheduler.kill()
