"""Stores and a cache that releases 0.1.0 and 0.2.0 wrote meet today's code."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from pua_lib import PuaError, ingest, load
from pua_lib.detect.excerpts import SCREENED
from pua_lib.store.filters import Filters
from pua_lib.store.logs import old_rules_notice, store_of
from pua_lib.store.mine import forget_in
from pua_lib.store.schema import unpacked
from tests.release.left_by_users import RUNS, VALUE, write_own, write_runs
from tests.store.test_ingest import calls_by_session

HERE = Path(__file__).parent
STORES = [f"{v}/{name}" for v in ("0.1.0", "0.2.0") for name in ("store", "store-no-text")]
OWN = {"aa": 2, "bb": 1, "cc": 1}


def text_in(folder):
    return "".join(pd.read_parquet(path).to_csv() for path in folder.rglob("*.parquet"))


@pytest.mark.parametrize("name", STORES)
def test_every_fact_opens_and_survives_an_ingest(name, tmp_path):
    store = shutil.copytree(HERE / name, tmp_path / "store")
    opened = load(store)
    assert old_rules_notice(opened).startswith("33 of 33 sessions")
    for file in store.glob("*.parquet"):
        written = pd.read_parquet(file).drop(columns=list(SCREENED[2:]), errors="ignore")
        ours = unpacked(store_of(opened).tables)[file.name.partition("-")[0]]
        pd.testing.assert_frame_equal(ours[written.columns], written, obj=file.name)
    log = RUNS[0]._replace(name="dd", start=1).log(2).write(tmp_path / "new.jsonl")
    ingest(log, store=store, no_text=not opened.text)
    assert calls_by_session(load(store)) == calls_by_session(opened) | {"dd": 2}


@pytest.mark.parametrize("name", STORES[::2])
def test_old_excerpts_pass_todays_rule(name, tmp_path):
    store = shutil.copytree(HERE / name, tmp_path / "store")
    assert VALUE in text_in(store)
    assert VALUE not in load(store).calls.to_csv()
    ingest(store, store=store)
    assert VALUE not in text_in(store)


@pytest.mark.parametrize(
    ("name", "calls"),
    [(name, calls) for name in STORES for calls in ((4,) if name == STORES[1] else (2, 6))],
)
def test_each_run_is_still_held_once(name, calls, tmp_path):
    store, no_text = shutil.copytree(HERE / name, tmp_path / "store"), "no-text" in name
    logs = write_runs(tmp_path / "runs", calls), write_own(tmp_path)
    if name == STORES[1]:
        # That store knows namesakes only by a hash of their old paths.
        for at in [
            at for at, run in enumerate(RUNS) if run.number and run.name not in (None, "task")
        ]:
            (tmp_path / f"runs/{at}.json").unlink()
    held = calls_by_session(ingest(*logs, store=store, no_text=no_text))
    assert {name: held.pop(name) for name in OWN} == OWN
    assert len(held) == len(RUNS)
    # The first release gave the first call of two namesakes to only one of them.
    assert sorted(held.values())[1:] == [max(calls, 4)] * (len(RUNS) - 1)


@pytest.fixture
def cache(home):
    return shutil.copytree(HERE / "0.2.0/mine-cache", home / ".pua/mine-cache")


@pytest.mark.parametrize("logs_left", [False, True])
def test_the_history_takes_over_the_cache(cache, home, logs_left):
    if logs_left:
        (write_own(home) / "aa.jsonl").unlink()
    assert calls_by_session(load(mine=True, remember=False)) == OWN
    assert cache.exists()
    assert [calls_by_session(load(mine=True)) for _ in range(2)] == [OWN, OWN]
    assert not cache.exists()
    assert VALUE not in text_in(home)


def test_forgetting_reaches_the_cache(cache, home):
    forget_in(None, Filters(session="cc"), lambda *_: None)
    assert "deploy" not in text_in(home)
    shutil.copytree(HERE / "0.2.0/mine-cache", cache)
    write_own(home)
    assert calls_by_session(load(mine=True)) == {"aa": 2, "bb": 1}


def test_an_old_manifest_that_was_changed_is_noticed(tmp_path):
    manifest = shutil.copytree(HERE / STORES[2], tmp_path / "store") / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"phrases": []', '"phrases": ["x"]'))
    with pytest.raises(PuaError, match="damaged store"):
        load(manifest.parent)
