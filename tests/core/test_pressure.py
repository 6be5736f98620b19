import json
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pua_lib.core import machine
from pua_lib.core.events import (
    Arrival,
    Breakthrough,
    Call,
    Compaction,
    Frustrated,
    Intent,
    Nudge,
    Prompt,
    Repeat,
)
from pua_lib.core.policy import TextSettings
from pua_lib.core.pressure import State, step
from pua_lib.detect.call import observe_call
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.words import observe_prompt
from pua_lib.policies import load_policy, presets
from tests.core.replaying import replayed

DEFAULT = load_policy("pua")
CONFORMANCE = Path(__file__).parents[1] / "conformance" / "pressure.jsonl"
RUNS = [json.loads(line) for line in CONFORMANCE.read_text(encoding="utf-8").splitlines()]


def call(tool="shell", exit=1, output="ValueError: bad size", input="make", time=None):
    shell = tool == "shell"
    exchange = Exchange(
        tool=tool,
        kind=tool,
        arguments={},
        command=input if shell else "",
        paths=() if shell else (input,),
        output=output,
        outcome="failed" if exit else "ok",
        exit_code=exit if shell else None,
        flagged=bool(exit),
        time=time,
    )
    return observe_call(exchange, TextSettings())


FAIL, PASS = call(), call(exit=0, output="fine")
ANGRY = observe_prompt("try harder", TextSettings(), None, None)


def trace(field, events, policy="pua"):
    return [getattr(row, field) for row in replayed(events, load_policy(policy))]


def after(events, policy=DEFAULT):
    state = State()
    for event in events:
        state, _ = step(state, event, policy)
    return state


@pytest.mark.parametrize("preset", ["pua-3.2", "pua-3.5", "pi-pua-x"])
def test_presets_answer_as_upstream_does(preset):
    for run in RUNS:
        rows = replayed([call(**result) for result in run["steps"]], load_policy(preset))
        for row, expected in zip(rows, run["expected"][preset], strict=True):
            got = {"count": row.count, "breakthrough": row.breakthrough, "pattern": row.pattern}
            assert {key: got[key] for key in expected} == expected, run["id"]


def test_the_ladder():
    events = [FAIL] * 6 + [PASS]
    assert trace("level", events) == [0, 1, 2, 3, 4, 4, 0]
    assert trace("nudge", events) == [False, True, True, True, True, False, False]


def test_tool_tiers():
    missed = call("edit", output="String to replace not found in file.")
    denied = call("edit", output="EACCES: read-only file")
    events = [FAIL, call("read"), call("read", 0), missed, denied, call("edit", 0)]
    assert trace("score", events) == [1, 1, 1, 1, 2, 0]
    assert trace("score", events, "pi-light") == [1, 2, 0, 1, 2, 0]
    assert trace("score", events, "pua-3.5") == [1] * 6


def test_pua_next_never_resets_and_ignores_the_text():
    events = [FAIL, call(exit=0, output="error: failed"), FAIL, PASS]
    assert trace("score", events, "pua-next") == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("errors", "pattern"),
    [
        ("AAA", "SPINNING"),
        ("ABC", "EXPLORING"),
        ("ABA", "MIXED"),
        ("BAAA", "SPINNING"),
        ("AA", None),
    ],
)
def test_patterns(errors, pattern):
    assert after(call(output=f"{name}Error: no") for name in errors).pattern == pattern


def test_a_success_forgets_the_signatures():
    assert after([FAIL, FAIL, PASS, FAIL]).pattern is None


def test_a_breakthrough_needs_three_failures():
    assert step(after([FAIL] * 2), PASS, DEFAULT)[1] == ()
    assert step(after([FAIL] * 3), PASS, DEFAULT)[1] == (Breakthrough(2, 3, solved=True),)


def test_the_debounce_runs_from_the_last_counted_failure():
    assert trace("score", [call(time=time) for time in (0, 2, 3.5, 4)]) == [1, 1, 2, 2]
    assert trace("score", [call(time=0), call(time=1, input="make other")]) == [1, 2]


def test_pi_pua_x_first_drops_the_fifth_failure_and_warns_at_the_sixth():
    events = [call(time=time / 10) for time in range(6)]
    assert trace("score", events, "pi-pua-x") == [1, 2, 3, 4, 4, 4]
    assert trace("repeated", events, "pi-pua-x") == [False] * 5 + [True]


@pytest.mark.parametrize(
    ("enforcement", "action"), [("observe", "record"), ("suggest", "warn"), ("enforce", "block")]
)
def test_a_repeat_is_reported_from_l2(enforcement, action):
    policy = DEFAULT._replace(enforcement=enforcement)
    tries = [call(input=f"make -j{jobs}") for jobs in range(4)]
    events = [event for attempt in tries[:3] for event in (Intent(attempt), attempt)]
    assert step(after(events[:4], policy), Intent(tries[3]), policy)[1] == ()
    assert step(after(events, policy), Intent(tries[3]), policy)[1] == (Repeat(action),)
    assert step(after(events, policy), Intent(call(input="ls")), policy)[1] == ()


def test_frustration_lifts_only_l0():
    assert step(State(), ANGRY, DEFAULT)[1] == (Frustrated(1), Nudge(1))
    assert step(after([FAIL] * 3), ANGRY, DEFAULT)[1] == (Frustrated(2),)
    assert after([FAIL] * 3 + [ANGRY]).score == 3
    assert after([ANGRY], load_policy("pua-3.5")).level == 0


def test_only_pi_pua_x_takes_frustration_for_failures():
    assert trace("breakthrough", [ANGRY, FAIL, PASS]) == [False, False]
    assert trace("breakthrough", [ANGRY, FAIL, PASS], "pi-pua-x") == [False, True]


def test_a_late_outcome_counts_when_it_arrives():
    slow, read = FAIL._replace(uid="slow", late=True), call("read", 0)
    assert trace("score", [slow, read, Arrival(call="slow"), read]) == [0, 0, 1]


EVENTS = st.lists(
    st.one_of(
        st.builds(
            call,
            tool=st.sampled_from(["shell", "shell", "edit", "read"]),
            exit=st.sampled_from([0, 1, 1, 2]),
            output=st.sampled_from(["fine", "KeyError: 'a'", "TypeError: b"]),
            input=st.sampled_from(["make", "make test"]),
            time=st.none() | st.integers(0, 20),
        ),
        st.sampled_from([ANGRY, Prompt(), Compaction()]),
    ),
    max_size=30,
)
POLICIES = st.sampled_from([load_policy(name) for name in presets()])


@given(EVENTS, POLICIES)
def test_the_level_follows_the_score_and_each_rise_is_a_nudge(events, policy):
    state = State()
    for event in events:
        before, (state, decisions) = state, step(state, event, policy)
        assert state.level == sum(state.score >= level for level in policy.pressure.levels)
        assert any(isinstance(it, Nudge) for it in decisions) == (state.level > before.level)


@given(EVENTS, POLICIES, st.integers(0, 30))
def test_the_future_changes_nothing(events, policy, cut):
    early = list(replayed(events[:cut], policy))
    assert list(replayed(events, policy))[: len(early)] == early


@given(EVENTS, st.sampled_from(["refused", "interrupted", "cancelled", "running", "unknown"]))
def test_only_ok_and_failed_move_pressure(events, outcome):
    other = observe_call(Exchange("Bash", "shell", {}, "make", outcome=outcome), TextSettings())
    state = after(events)
    assert step(state, other, DEFAULT) == step(state, Compaction(), DEFAULT) == (state, ())


@given(EVENTS, POLICIES)
def test_an_unknown_fact_moves_nothing(events, policy):
    state = after(events, policy)
    assert step(state, Call(kind="shell"), policy) == (state, ())


@given(EVENTS, POLICIES)
def test_skipping_calm_calls_changes_no_row(events, policy):
    in_full = {
        "_start": lambda _: machine.State(),
        "_skips": lambda _: lambda *_: False,
    }
    with patch.multiple("pua_lib.core.replay", **in_full):
        every_step = list(replayed(events, policy))
    assert list(replayed(events, policy)) == every_step
