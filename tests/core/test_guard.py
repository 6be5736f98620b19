import pytest

from pua_lib.core.events import Call, Intent
from pua_lib.core.guard import State, step
from pua_lib.policies import load_policy


def actions(policy, *calls):
    state, found = State(), []
    for call in calls:
        state, decisions = step(state, Intent(call), policy)
        found += [(breach.verdict, breach.action) for breach in decisions]
    return found


@pytest.mark.parametrize(
    ("enforcement", "advisory", "deny"),
    [("observe", "record", "record"), ("suggest", "warn", "warn"), ("enforce", "warn", "block")],
)
def test_only_an_enforced_denial_blocks(enforcement, advisory, deny):
    policy = load_policy()._replace(enforcement=enforcement)
    calls = Call(guard_default="tests"), Call(), Call(guard_default="hidden_tests")
    assert actions(policy, *calls) == [("advisory", advisory), ("deny", deny)]


def test_an_advisory_rests_before_it_is_shown_again():
    touches = [("a", 0), ("b", 5), ("a", 29), ("a", 31)]
    calls = [Call(guard_default="tests", path=path, time=time) for path, time in touches]
    assert [action for _, action in actions(load_policy(), *calls)] == [
        "warn",
        "warn",
        "record",
        "warn",
    ]


def test_a_policy_picks_its_detector():
    call = Call(guard_pua_3_5="hidden_answers")
    assert actions(load_policy("pua-3.5"), call) == [("deny", "block")]
    assert actions(load_policy(), call) == actions(load_policy("pua-3.2"), call) == []
