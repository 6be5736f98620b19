import pytest

from pua_lib.policies import load_policy
from pua_lib.workflows.plan.machine import PlanStop, State, step

OPEN = PlanStop(1, "p0")


@pytest.mark.parametrize(
    ("mode", "stops", "last"),
    [
        ("advisory", [OPEN], "not_gated"),
        ("autonomous", [OPEN], "not_gated"),
        ("gated", [OPEN], "held"),
        ("gated", [PlanStop(1)], "held"),
        ("gated", [PlanStop(0)], "none_in_progress"),
        ("gated", [OPEN._replace(already_held=True)], "already_held"),
        ("gated", [OPEN, OPEN], "no_progress"),
        ("gated", [PlanStop(1, str(mark)) for mark in range(20)], "held"),
        ("gated", [PlanStop(1, str(mark)) for mark in range(21)], "cap_reached"),
    ],
)
def test_the_gate(mode, stops, last):
    state, policy = State(mode), load_policy()
    for stop in stops:
        state, verdict = step(state, stop, policy)
    assert verdict == last
