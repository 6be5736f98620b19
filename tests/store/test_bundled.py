import pandas as pd
import pytest

from pua_lib import load, load_policy
from pua_lib.analysis.replay import decide_part, heard_parts
from pua_lib.policies import presets
from pua_lib.resources import resource
from pua_lib.store.logs import old_rules_notice, store_of
from pua_lib.store.schema import unpacked
from pua_lib.store.snapshot import snapshot

pytestmark = pytest.mark.xdist_group("corpus")


@pytest.fixture(scope="module")
def read(corpus):
    outcomes = corpus / "labelled/outcomes.csv"
    return load(
        *(corpus / top for top in ("hosts", "wide", "labelled")), outcomes=outcomes, workers=2
    )


def test_the_bundled_store_is_small_and_text_free():
    bundled = load()
    assert (bundled.bundled, bundled.text, old_rules_notice(bundled)) == (True, False, "")
    assert sum(path.stat().st_size for path in resource("data").rglob("*")) < 5_000_000


def test_the_bundled_store_is_what_the_corpus_gives_today(read):
    held = unpacked(store_of(load()).tables)
    for table, frame in snapshot(store_of(read)).tables.items():
        # The rules go by the source, which may change while the facts stay the same.
        ours, theirs = (it.drop(columns="rules", errors="ignore") for it in (held[table], frame))
        pd.testing.assert_frame_equal(ours, theirs, obj="`make data`")


def test_a_snapshot_replays_to_the_same_decisions_under_every_preset(read):
    policies = list(map(load_policy, presets()))
    ours, theirs = (
        pd.concat(frame for part in heard_parts(logs) for frame in decide_part(policies, part))
        for logs in (load(), read)
    )
    pd.testing.assert_frame_equal(ours, theirs)
