import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pua_lib import PuaError, ingest, load
from pua_lib.store import folder
from pua_lib.store.workers import Workers, spread
from tests.samples import Claude

# Is killed just before the given file of the store would take its place.
KILLED = """
import os, signal, sys, pua_lib
from pathlib import Path

def replace(draft, path, real=Path.replace):
    if path.name.startswith(sys.argv[3]):
        os.kill(os.getpid(), signal.SIGKILL)
    return real(draft, path)

Path.replace = replace
pua_lib.ingest(sys.argv[1], store=sys.argv[2])
"""


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def log(tmp_path):
    def write(name):
        session = Claude(name)
        session.prompt("Fix it")
        session.shell("make", 1, "ValueError: no")
        return session.write(tmp_path / f"{name}.jsonl")

    return write


def held(store):
    return sorted(load(store).calls.session)


def times(store):
    return {path.name: path.stat().st_mtime_ns for path in store.iterdir()}


def test_an_unchanged_store_is_not_written(log, store):
    path = log("aa")
    ingest(path, store=store)
    before = times(store)
    assert len(ingest(path, store=store).calls) == 1
    assert times(store) == before


def test_ingests_at_once_all_count(log, store):
    names = ["aa", "bb", "cc", "dd"]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: ingest(log(name), store=store), names))
    assert held(store) == names


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize(("earlier", "file"), [([], "calls"), (["aa"], "manifest")])
def test_a_kill_in_mid_write(log, store, earlier, file):
    if earlier:
        ingest(log("aa"), store=store)
    killed = subprocess.run([sys.executable, "-c", KILLED, log("bb"), store, file], check=False)
    assert killed.returncode == -9
    assert any(store.glob("*.tmp"))
    assert not earlier or held(store) == earlier
    ingest(log("cc"), store=store)
    assert held(store) == [*earlier, "cc"]
    assert folder.is_tidy(store)


def test_a_reader_outlasts_a_writer(log, store, monkeypatch):
    ingest(log("aa"), store=store)

    def overtaken(path):
        if path.name.startswith("sessions"):
            monkeypatch.setattr(folder, "_read_part", _read_part)
            ingest(log("bb"), store=store)
        return _read_part(path)

    _read_part = folder._read_part
    monkeypatch.setattr(folder, "_read_part", overtaken)
    assert held(store) == ["aa", "bb"]


def test_a_worker_process_that_dies_is_an_error():
    with pytest.raises(PuaError, match="a worker process died"):
        list(spread(os._exit, [1, 1], Workers(2), small=False))
