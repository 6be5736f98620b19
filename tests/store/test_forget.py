import shutil

import pytest
from typer.testing import CliRunner

from pua_lib import PuaError, ingest, load
from pua_lib.cli.app import application
from pua_lib.store import rules
from pua_lib.store.filters import Filters
from pua_lib.store.mine import forget_in
from tests.samples import Claude, Codex
from tests.store.test_any_order import RANDOM_ID, RUNS
from tests.store.test_history import held, logs, read_again, remembered  # noqa: F401
from tests.store.test_ingest import calls_by_session, failing


def forget(store=None, **filters):
    forget_in(store, Filters(**filters), lambda *_: None)


@pytest.mark.usefixtures("logs")
def test_it_counts_and_asks_first():
    def pua(*words, stdin=""):
        return CliRunner().invoke(application(), words, stdin)

    assert pua("forget", "--yes").exit_code == 2
    for answer in ("n\n", ""):
        asked = pua("forget", "--session", "bb", stdin=answer)
        assert (bool(asked.exit_code), "1 of 2 sessions, 1 call" in asked.stdout) == (True, True)
    assert held() == {"aa": 3, "bb": 1}
    assert pua("forget", "--session", "bb", stdin="y\n").exit_code == 0
    assert (held(), held(no_cache=True)) == ({"aa": 3}, {"aa": 3, "bb": 1})


def test_the_rows_leave_the_disk_and_stay_away(logs, tmp_path, monkeypatch):  # noqa: F811
    Claude("bb", agent="sub", start=1_770_000_100).shell("make zqchild").write(logs / "sub.jsonl")
    read_again()
    forget(session="bb")
    assert read_again(cold=False) == 0
    (logs / "b.jsonl").unlink()
    Claude("bb", start=1_770_000_000).shell("make zqword").shell("ls").write(logs / "moved.jsonl")
    monkeypatch.setattr(rules, "CODE", "of another release")
    assert held() == calls_by_session(ingest(mine=True, store=tmp_path / "store")) == {"aa": 3}
    assert [word for word in ("zq", "b.jsonl", "moved", "bb~") if word in remembered()] == []


def test_later_sub_agents_stay_away_at_any_depth(logs):  # noqa: F811
    def start(number):
        source = {"subagent": {"thread_spawn": {"parent_thread_id": f"{RANDOM_ID}{number - 1}"}}}
        log = Codex(f"{RANDOM_ID}{number}", start=number * 1000, meta={"source": source})
        log.shell("ls").write(logs / f"{number}.jsonl")

    start(1)
    forget(host="codex")
    for numbers in (2, 3), (4,):
        for number in numbers:
            start(number)
        assert held() == {"aa": 3, "bb": 1}


def test_a_fork_keeps_only_its_own_calls(logs):  # noqa: F811
    fork = Claude("bb", start=1_770_000_000).shell("make zqword")
    fork.session = "cc"
    fork.shell("ls").write(logs / "c.jsonl")
    forget(session="bb")
    assert (held(), "zqword" in remembered()) == ({"aa": 3, "cc": 1}, False)
    fork.shell("pwd").write(logs / "c.jsonl")
    assert (held(), "zqword" in remembered()) == ({"aa": 3, "cc": 2}, False)


def test_forgetting_everything_leaves_room_for_new_sessions(logs):  # noqa: F811
    forget(host="claude-code")
    with pytest.raises(PuaError, match="but for forgotten ones"):
        load(mine=True)
    failing(Claude("aa", start=1)).write(logs / "namesake.jsonl")
    assert held() == {"aa": 2}


@pytest.mark.parametrize("no_text", [False, True])
def test_every_kind_of_run_stays_out_of_a_store_and_its_twin_stays_in(tmp_path, no_text):
    store, folder = tmp_path / "store", tmp_path / "runs"

    def ingested(more):
        shutil.rmtree(folder, ignore_errors=True)
        for at, run in enumerate(RUNS):
            run.log(3 + (run.number == 2) + more).write(folder / f"{more}-{at}.json")
        return calls_by_session(ingest(folder, store=store, no_text=no_text))

    forget(store, session=[name for name, calls in ingested(0).items() if calls == 3])
    assert list(ingested(2).values()) == [6] * sum(run.number == 2 for run in RUNS)
