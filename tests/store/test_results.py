"""Results that a store keeps must be those that its rows give."""

import shutil
from unittest.mock import patch

import pandas as pd
import pytest

from pua_lib import audit, claims, ingest, load, load_policy, replay, replay_presets
from pua_lib.analysis.tuning.tries import tries
from pua_lib.store import results
from pua_lib.store.filters import Filters
from pua_lib.store.folder import read_store
from pua_lib.store.logs import Logs, store_of
from pua_lib.store.mine import forget_in
from pua_lib.store.schema import conform
from tests.analysis.planted import play
from tests.samples import Claude, Codex

DONE = "I have fixed the bug."


def answers(logs):
    return [
        replay_presets(logs),
        replay(logs),
        tries(logs, load_policy()),
        claims(logs),
        audit(logs),
    ]


def assert_as_afresh(logs):
    store = store_of(logs)
    bare = Logs(
        store.having(sessions=conform("sessions", store.tables["sessions"].assign(results=None)))
    )
    for kept, fresh in zip(answers(logs), answers(bare), strict=True):
        pd.testing.assert_frame_equal(kept, fresh)


@pytest.fixture
def folder(tmp_path):
    play("aeaeaePe", Claude("aa")).say(DONE).write(tmp_path / "logs/a.jsonl")
    Claude("bb", start=1_770_000_000).prompt("Hello").say("Hi.").write(tmp_path / "logs/b.jsonl")
    play("xbebeb", Claude("cc", start=1_780_000_000)).write(tmp_path / "logs/c.jsonl")
    return tmp_path / "logs"


def test_an_ingested_session_is_not_replayed_again(folder, tmp_path):
    logs = ingest(folder, store=tmp_path / "store")
    assert_as_afresh(logs)
    with (
        patch.object(results, "decide_rows", side_effect=AssertionError),
        patch.object(results, "claims", side_effect=AssertionError),
        patch("pua_lib.analysis.tuning.tries.tries_in", side_effect=AssertionError),
    ):
        assert all(map(len, answers(load(tmp_path / "store"))))
    assert "results" not in logs.sessions


def test_a_changed_preset_is_replayed(folder, tmp_path):
    logs, stuck = ingest(folder, store=tmp_path / "store"), load_policy()
    patient = stuck._replace(pressure=stuck.pressure._replace(levels=(7, 8, 9, 10)))
    assert (replay(logs).nudge.any(), replay(logs, patient).nudge.any()) == (True, False)
    quiet = stuck._replace(obstacles=load_policy("pua").obstacles)
    assert len(tries(logs, quiet)) < len(tries(logs, stuck))


def test_the_results_of_other_code_are_not_used(folder, tmp_path):
    with patch.multiple(results, CODE="0" * 12, claimed=lambda _: []):
        ingest(folder, store=tmp_path / "store")
    assert len(claims(load(tmp_path / "store"))) == 1


def test_a_fork_is_judged_without_what_it_copied(folder, tmp_path):
    store, fork = tmp_path / "store", play("aeaeaePe", Claude("aa"))
    fork.session = "dd"
    play("ea", fork).say(DONE).write(folder / "d.jsonl")
    logs = ingest(folder, store=store)
    assert logs.calls.session.value_counts()["dd"] == 2
    assert_as_afresh(logs)
    forget_in(store, Filters(session="aa"), lambda *_: None)
    assert_as_afresh(load(store))
    # Nor does what was forgotten live on in the results of a fork, old or new.
    fork.session = "ff"
    play("eb", fork).write(folder / "f.jsonl")
    ingest(folder, store=store)
    held = read_store(store).tables["sessions"]
    assert sorted(held.session[held.results.notna()].str[:2]) == ["bb", "cc"]


def test_a_session_that_goes_on_in_another_file(tmp_path):
    def failing(log):
        return log.shell("pytest", 1, "KeyError: 'name'").shell("pytest", 1, "KeyError: 'name'")

    failing(Codex("dd")).write(tmp_path / "logs/rollout-dd.jsonl")
    failing(Codex("dd", start=1_790_000_000)).shell("ls").write(
        tmp_path / "logs/rollout-dd_2.jsonl"
    )
    logs = ingest(tmp_path / "logs", store=tmp_path / "store")
    assert (len(logs.sessions), len(logs.calls) > 2) == (1, True)
    assert_as_afresh(logs)


def test_a_mended_store_keeps_no_results_of_the_rows_that_it_lost(folder, tmp_path):
    ingest(folder, store=(store := tmp_path / "store"))
    shutil.rmtree(folder)
    next(store.glob("stops-*")).unlink()
    assert claims(ingest(store, store=store)).empty


def test_a_log_that_grows_or_is_added_to_others(folder, tmp_path):
    ingest(folder, store=tmp_path / "store")
    play("xbebebebP", Claude("cc", start=1_780_000_000)).write(folder / "c.jsonl")
    assert replay(ingest(folder, store=tmp_path / "store")).breakthrough.sum() == 2
    play("cecec", Claude("ee", start=1_775_000_000)).write(tmp_path / "e.jsonl")
    assert_as_afresh(load(tmp_path / "store", tmp_path / "e.jsonl"))
