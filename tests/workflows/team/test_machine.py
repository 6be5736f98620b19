import pytest

from pua_lib.policies import load_policy
from pua_lib.workflows.team.machine import REMEMBERED, Event, State, step

DEFAULT = load_policy()
A = Event("started", 0, "a", "p", "Explore")
B = Event("started", 1000, "b", "q")
BACK = Event("stopped", 60, "a")
ENDED = Event("parent ended", parent="p")


def at(time):
    return Event("roll call", time)


def run(events, policy=DEFAULT):
    state = State()
    for event in events:
        state, decision = step(state, event, policy)
    return [agent.standing for agent in state.agents], decision


@pytest.mark.parametrize(
    ("events", "gone", "team"),
    [
        ([A, A], [], ["active"]),
        ([A, B, BACK], ["a"], ["active"]),
        ([BACK], ["a"], []),
        ([A, at(1799)], [], ["active"]),
        ([A, B, at(1800)], [], ["stale", "active"]),
        ([A, at(1800), at(7199)], [], ["stale"]),
        ([A, at(7200)], [], ["orphaned"]),
        ([A._replace(time=None), at(9000)], [], ["active"]),
        ([A, B, ENDED], [], ["orphaned", "active"]),
        ([A, at(1800), ENDED], [], ["orphaned"]),
        ([A, ENDED, BACK], ["a"], []),
        ([A, ENDED, A._replace(time=9000), at(9001)], [], ["active"]),
        ([A, B, Event("reaped", 7200)], ["a"], ["stale"]),
        ([A, Event("reaped", 5)], [], ["active"]),
        ([A, B, Event("teardown", 5)], ["a", "b"], []),
    ],
)
def test_the_last_event_leads_to(events, gone, team):
    standings, decision = run(events)
    assert ([agent.id for agent in decision.gone], standings) == (gone, team)


def test_a_sub_agent_is_instructed_at_its_first_start_only():
    orders = [A], [A, B], [BACK, A], [A, A], [A, BACK, A], [BACK]
    assert [run(events)[1].instruct for events in orders] == [True] * 3 + [False] * 3


def test_the_ages_come_from_the_policy():
    policy = DEFAULT._replace(team=DEFAULT.team._replace(stale_seconds=1, orphan_seconds=2))
    assert [run([A, at(now)], policy)[0] for now in (1, 2)] == [["stale"], ["orphaned"]]


def test_the_state_does_not_grow_for_ever():
    state, _ = step(State(briefed=tuple(map(str, range(REMEMBERED)))), A, DEFAULT)
    assert (len(state.briefed), state.briefed[-1]) == (REMEMBERED, "a")
