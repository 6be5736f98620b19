import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from pua_lib.errors import PuaError
from pua_lib.policies import load_policy
from pua_lib.workflows.team import records as team
from pua_lib.workflows.team.machine import Event

POLICY = load_policy()


def rows(folder):
    return [json.loads(line) for line in (folder / team.TEARDOWN).read_text("utf-8").splitlines()]


def test_a_stop_leaves_a_record_and_the_instructions_are_remembered(tmp_path):
    start = Event("started", 0, "a", "p", "Explore")
    assert team.apply(tmp_path, start, POLICY).instruct
    team.apply(tmp_path, Event("stopped", 125, "a"), POLICY)
    assert team.load(tmp_path).agents == ()
    assert rows(tmp_path) == [
        {
            "ts": "1970-01-01T00:02:05Z",
            "event": "subagent_stop",
            "agent_id": "a",
            "agent_type": "Explore",
            "parent_session": "p",
            "age_min": 2,
        }
    ]
    assert not team.apply(tmp_path, start, POLICY).instruct


def test_what_an_earlier_release_quoted_is_taken_out(tmp_path):
    old = {"event": "subagent_stop", "last_msg_preview": 'It is "swordfish"', "agent_id": "z"}
    (tmp_path / team.TEARDOWN).write_text(json.dumps(old) + "\n")
    team.apply(tmp_path, Event("stopped", agent="a"), POLICY)
    assert rows(tmp_path)[0] == {"event": "subagent_stop", "agent_id": "z"}


def test_status_reap_and_teardown_of_upstreams_entries(tmp_path):
    text = json.dumps(
        {
            "agents": [
                {"id": "old", "spawn_time": 0, "status": "running"},
                {"id": "new", "spawn_time": "1970-01-01T01:00:00Z"},
            ]
        }
    )
    (tmp_path / team.ACTIVE).write_text(text)
    assert [agent.standing for agent in team.status(tmp_path, 7200, POLICY)] == [
        "orphaned",
        "stale",
    ]
    assert (tmp_path / team.ACTIVE).read_text() == text
    team.apply(tmp_path, Event("reaped", time=7200), POLICY)
    assert team.load(tmp_path).agents == (("new", "stale", 3600, None, None),)
    team.apply(tmp_path, Event("teardown", time=7200), POLICY)
    struck = [(row["agent_id"], row["event"]) for row in rows(tmp_path)]
    assert struck == [("old", "orphan_reap"), ("new", "teardown_all")]


@pytest.mark.parametrize("text", ["{", "[]", '{"agents": [1]}', '{"agents": [{}]}'])
def test_a_damaged_list_is_named_and_kept(tmp_path, text):
    (tmp_path / team.ACTIVE).write_text(text)
    with pytest.raises(PuaError, match=team.ACTIVE):
        team.apply(tmp_path, Event("started", agent="a"), POLICY)
    assert (tmp_path / team.ACTIVE).read_text() == text


def test_sub_agents_that_start_together_are_all_listed(tmp_path):
    starts = [Event("started", agent=str(number)) for number in range(24)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda start: team.apply(tmp_path / "new", start, POLICY), starts))
    assert len(team.load(tmp_path / "new").agents) == 24
