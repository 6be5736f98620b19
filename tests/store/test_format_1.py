"""`format-1` holds the scripted examples as the first release stored them. Never remake it."""

import shutil
from pathlib import Path

import pandas as pd

from pua_lib import audit, ingest, load, replay
from pua_lib.detect.excerpts import SCREENED
from pua_lib.store.logs import store_of
from pua_lib.store.schema import unpacked
from tests.samples import Claude

STORE = Path(__file__).with_name("format-1")


def test_every_cell_opens():
    tables = unpacked(store_of(load(STORE)).tables)
    files = list(STORE.glob("*.parquet"))
    assert len(files) == 14
    for file in files:
        written = pd.read_parquet(file).drop(columns=list(SCREENED[2:]), errors="ignore")
        pd.testing.assert_frame_equal(tables[file.name.split("-")[0]][written.columns], written)


def test_it_gives_the_same_answers():
    logs = load(STORE)
    steps = replay(logs, "pua")
    assert (len(steps), steps.nudge.sum(), steps.level.max(), len(audit(logs))) == (43, 4, 3, 9)


def test_it_takes_new_logs(tmp_path):
    store = shutil.copytree(STORE, tmp_path / "store")
    logs = ingest(Claude().shell("ls").write(tmp_path / "new.jsonl"), store=store)
    assert (len(logs.sessions), len(logs.calls), logs.sessions.resolved.sum()) == (11, 44, 1)
