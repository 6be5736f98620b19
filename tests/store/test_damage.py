import random
import shutil

import pandas as pd
import pytest

from pua_lib import PuaError, ingest, load
from pua_lib.store.folder import read_store
from pua_lib.store.logs import store_of
from tests.samples import Claude, Mini
from tests.store.test_ingest import failing


@pytest.fixture
def make(tmp_path):
    """A store of three sessions, of which one has lost its log."""

    def make(**options):
        logs = tmp_path / "logs"
        failing(Claude("aa")).write(logs / "a.jsonl")
        failing(Mini(), 3).write(logs / "m.json")
        deleted = failing(Claude("bb", start=1), 4).write(logs / "b.jsonl")
        ingest(logs, store=tmp_path / "store", **options)
        deleted.unlink()
        return logs, tmp_path / "store"

    return make


def flip(path, bit):
    content = bytearray(path.read_bytes())
    content[bit // 8] ^= 1 << bit % 8
    path.write_bytes(content)


def sizes(logs):
    return sorted(logs.calls.session.value_counts())


def test_no_flipped_bit_is_read_as_other_data(make, tmp_path):
    (tmp_path / "mine.toml").write_text('frustration.phrases = ["not again"]')
    _, store = make(policy=tmp_path / "mine.toml")
    table, manifest = next(store.glob("sessions-*")), store / "manifest.json"
    places = [manifest.read_bytes().index(word) * 8 for word in (b"again", b"calls", b"sessions-")]
    bits = random.Random(0).sample(range(table.stat().st_size * 8), 20)
    for path, bit in [*((table, bit) for bit in bits), *((manifest, bit) for bit in places)]:
        flip(path, bit)
        with pytest.raises(PuaError, match=r"damaged store.*pua ingest"):
            read_store(store)
        flip(path, bit)
    assert sizes(load(store)) == [2, 3, 4]


@pytest.mark.parametrize("no_text", [False, True])
def test_tables_outlive_their_manifest(make, no_text):
    logs, store = make(no_text=no_text)
    (store / "manifest.json").unlink()
    with pytest.raises(PuaError, match=r"manifest\.json is missing"):
        load(store)
    ingest(logs, store=store, no_text=no_text)
    assert (sizes(load(store)), load(store).text) == ([2, 3, 4], not no_text)


@pytest.mark.parametrize("no_text", [False, True])
def test_a_lost_manifest_changes_no_call(tmp_path, no_text):
    log = Claude().shell("zqtool build", 127, "bash: zqtool: command not found")
    path = log.call("Grep", {"pattern": "x", "path": "src"}).write(tmp_path / "a.jsonl")
    store = tmp_path / "store"
    before = ingest(path, store=store, no_text=no_text).calls
    path.unlink()
    (store / "manifest.json").unlink()
    pd.testing.assert_frame_equal(ingest(store, store=store, no_text=no_text).calls, before)


@pytest.mark.parametrize(
    ("table", "calls", "replies"),
    [("calls", [2, 3], 9), ("replies", [2, 3, 4], 5), ("sessions", [2, 3, 4], 9)],
)
def test_mending_rereads_the_logs_and_keeps_the_rest(make, table, calls, replies):
    logs, store = make()
    damaged = next(store.glob(f"{table}-*"))
    flip(damaged, 999)
    content = damaged.read_bytes()
    mended = ingest(logs if table == "sessions" else store, store=store)
    assert (sizes(mended), len(mended.replies), len(mended.sessions)) == (calls, replies, 3)
    assert damaged.with_suffix(".damaged").read_bytes() == content
    assert len(store_of(load(store)).tables["prompts"]) == 3


def test_saving_over_a_mended_store_leaves_no_text_behind(make):
    logs, store = make()
    shutil.copy(next(store.glob("calls-*")), store / "calls-000000000000.damaged")
    load(logs, no_text=True).save(store)
    assert not list(store.glob("*.damaged"))
