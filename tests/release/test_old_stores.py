import shutil

import pandas as pd
import pytest

import pua_lib
from tests.release import scripted
from tests.release.pinned import HERE, decisions, pinned

REPLAYS = pinned("replays")
TABLES = [name[5:] for name in pinned("api")["columns"] if name.startswith("Logs.")]

pytestmark = pytest.mark.parametrize("store", REPLAYS)


def written(folder, table):
    (file,) = folder.glob(f"{table}-*.parquet")
    # Words are screened anew; see test_migrations.py.
    return pd.read_parquet(file).drop(columns=["command", "error", "subject"], errors="ignore")


def test_every_cell_opens(store):
    logs = pua_lib.load(HERE / store)
    assert (len(logs.sessions), len(logs.calls), logs.text) == (14, 101, store == "store")
    for table in TABLES:
        # Paths are shown without the home folder.
        old = written(HERE / store, table).replace("/home/user/project", "~/project")
        pd.testing.assert_frame_equal(getattr(logs, table)[old.columns], old, obj=table)


def test_saving_it_loses_no_event(store, tmp_path):
    pua_lib.load(HERE / store).save(tmp_path / "copy")
    for table in [*TABLES, "arrivals", "delegations", "deliveries", "marks"]:
        old = written(HERE / store, table)
        new = written(tmp_path / "copy", table)
        pd.testing.assert_frame_equal(new[old.columns], old, obj=table)


@pytest.mark.parametrize("policy", REPLAYS["store"])
def test_it_replays_the_same(store, policy):
    loaded = pua_lib.load_policy(
        {"tuned.toml": HERE / policy, "default": "pua"}.get(policy, policy)
    )
    assert decisions(pua_lib.load(HERE / store), loaded) == REPLAYS[store][policy]


def test_it_takes_a_new_session_and_knows_an_old_one(store, tmp_path):
    folder = shutil.copytree(HERE / store, tmp_path / "store")
    logs, _ = scripted.write(tmp_path, sessions=5)
    named = logs / "run-001.jsonl", logs / "run-004.jsonl"
    pua_lib.ingest(*named, store=folder, no_text=store == "store-no-text")
    held, added = pua_lib.load(folder), pua_lib.load(logs / "run-004.jsonl")
    assert (len(held.sessions), len(held.calls)) == (15, 101 + len(added.calls))
    assert held.text == (store == "store")
    assert decisions(held, "pua").items() > REPLAYS[store]["default"].items()
