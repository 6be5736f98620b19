import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from pua_lib.policies import load_policy
from pua_lib.workflows.loop.machine import (
    Continue,
    Ended,
    LoopCall,
    LoopCancel,
    LoopResume,
    LoopStart,
    LoopStop,
    Paused,
    QuestionRefused,
    Rejected,
    Resumed,
    Started,
    State,
    Verify,
    step,
)
from tests.core.typed import typed

DEFAULT = load_policy()
START = LoopStart(time=0, session="a")
CHECKED = START._replace(has_verify=True)
STOP = LoopStop(session="a")
PAUSE = STOP._replace(pauses=True)
PROMISE = STOP._replace(promise_matches=True)
FALSE_PROMISE = PROMISE._replace(verification="failed", verify_exit=2)
QUESTION = LoopCall(session="a", asks_user=True)


def tuned(**changes):
    return DEFAULT._replace(loop=DEFAULT.loop._replace(**changes))


def run(events, policy=DEFAULT):
    state, made = State(), []
    for event in events:
        state, decisions = step(state, event, policy)
        made.append(decisions)
    return state, made


@pytest.mark.parametrize(
    ("events", "decisions"),
    [
        ([START], [Started(30)]),
        ([START, STOP], [Continue(2, 30, 0)]),
        ([STOP], []),
        # Signals, and their order.
        ([START, PROMISE], [Ended("complete", 1, 0, False)]),
        ([START, PROMISE._replace(pauses=True)], [Paused(1)]),
        ([START, PROMISE._replace(pauses=True, aborts=True)], [Ended("abort", 1, 0)]),
        ([START._replace(max_iterations=1), PROMISE], [Ended("complete", 1, 0)]),
        ([START._replace(max_iterations=1), PAUSE], [Paused(1)]),
        # The verify command.
        ([CHECKED, STOP], [Continue(2, 30, 0)]),
        ([CHECKED, PROMISE], [Verify(120)]),
        ([CHECKED, PROMISE, FALSE_PROMISE], [Rejected(1, "retry", 2), Continue(2, 30, 0)]),
        ([CHECKED, PROMISE._replace(verification="passed")], [Ended("complete", 1, 0, True)]),
        ([CHECKED, PROMISE._replace(verification="not_run")], [Ended("complete", 1, 0, False)]),
        ([CHECKED, PROMISE, LoopCancel(), FALSE_PROMISE], []),
        (
            [CHECKED._replace(max_iterations=1), FALSE_PROMISE],
            [Rejected(1, "retry", 2), Ended("max_reached", 1, 1)],
        ),
        # Whose loop it is.
        ([START, LoopStop(session="b", aborts=True)], []),
        ([START, LoopStop(aborts=True)], []),
        ([START, STOP._replace(subagent=True, aborts=True)], []),
        ([LoopStart(), STOP, LoopStop(session="b")], []),
        ([LoopStart(), LoopStop(session="b", subagent=True), STOP], [Continue(2, 30, 0)]),
        # Pause, resume, cancel.
        ([START, PAUSE, STOP], []),
        ([START, STOP, PAUSE, LoopResume()], [Resumed(2)]),
        ([START, STOP, PAUSE, LoopResume(), LoopStop(session="b")], [Continue(3, 30, 0)]),
        ([START, PAUSE, LoopResume(), LoopStop(session="b"), STOP], []),
        ([START, LoopCancel()], [Ended("cancelled", 1, 0)]),
        ([START, PAUSE, LoopCancel()], [Ended("cancelled", 1, 0)]),
        ([LoopCancel()], []),
        ([LoopResume()], []),
        ([START, LoopResume()], [Resumed(1)]),
        ([START, START], []),
        ([START, PAUSE, START], []),
        # Questions.
        ([START, QUESTION], [QuestionRefused(1)]),
        ([START, LoopCall(session="a")], []),
        ([START, QUESTION._replace(session="b")], []),
        ([START, PAUSE, QUESTION], []),
        ([QUESTION], []),
        # Stale state.
        ([START, STOP._replace(time=1800)], [Continue(2, 30, 0)]),
        ([START, STOP._replace(time=1801)], [Ended("stale", 1, 0)]),
        ([START, QUESTION._replace(time=1801)], [Ended("stale", 1, 0)]),
        ([START, START._replace(time=1801)], [Ended("stale", 1, 0), Started(30)]),
        ([START, STOP._replace(time=1000), STOP._replace(time=2000)], [Continue(3, 30, 0)]),
        ([START, LoopCall(1000, "a"), STOP._replace(time=2000)], [Continue(2, 30, 0)]),
        ([START, LoopCall(1000, "b"), STOP._replace(time=2000)], [Ended("stale", 1, 0)]),
        (
            [START, PAUSE._replace(time=1), LoopResume(time=9000), STOP._replace(time=9001)],
            [Continue(2, 30, 0)],
        ),
    ],
)
def test_the_last_event_leads_to(events, decisions):
    assert typed(*run(events)[1][-1]) == typed(*decisions)


def test_levels_follow_the_iteration_up_to_the_cap():
    state, made = run([START] + [STOP] * 30)
    assert [held.level for (held,) in made[1:-1]] == [0] * 2 + [1] * 4 + [2] * 8 + [3] * 10 + [
        4
    ] * 5
    assert (state, made[-1]) == (State(), (Ended("max_reached", 30, 0),))


def test_rejections_escalate_and_outlive_a_pause():
    _, made = run([CHECKED, *[FALSE_PROMISE] * 2, STOP, PAUSE, LoopResume(), *[FALSE_PROMISE] * 4])
    said = [first.escalation for first, *_ in made if isinstance(first, Rejected)]
    assert said == ["retry", "retry", "reassess", "reassess", "rethink", "rethink"]


def test_every_number_comes_from_the_policy():
    policy = tuned(
        max_iterations=2, levels=(1, 2, 3, 4), rejections=(1, 2), verify_seconds=7, stale_seconds=5
    )
    assert run([CHECKED, PROMISE, FALSE_PROMISE, FALSE_PROMISE], policy)[1][1:] == [
        (Verify(7),),
        (Rejected(1, "reassess", 2), Continue(2, 2, 2)),
        (Rejected(2, "rethink", 2), Ended("max_reached", 2, 2)),
    ]
    assert run([START, STOP._replace(time=6)], policy)[1][-1] == (Ended("stale", 1, 0),)
    assert run([START._replace(max_iterations=50)], policy)[1] == [(Started(50),)]


SESSIONS = st.sampled_from(["a", "a", "b", None])
RARELY = st.sampled_from([False, False, False, True])


class AnyOrder(RuleBasedStateMachine):
    policy = tuned(max_iterations=4)

    def __init__(self):
        super().__init__()
        self.state, self.now, self.holds, self.cap, self.owner = State(), 0, 0, 0, None

    def send(self, event):
        self.state, decisions = step(self.state, event._replace(time=self.now), self.policy)
        for decision in decisions:
            if isinstance(decision, Started):
                self.holds, self.cap, self.owner = 0, event.max_iterations or 4, event.session
            if isinstance(decision, Resumed):
                self.owner = None
            if isinstance(decision, Continue):
                assert not event.subagent and self.owner in (None, event.session)
                self.holds, self.owner = self.holds + 1, event.session
                assert self.holds < self.cap
            if isinstance(decision, Ended) and decision.ending == "complete":
                assert event.promise_matches and event.verification != "failed"
                assert not event.aborts and not event.pauses

    @rule(session=SESSIONS, cap=st.integers(0, 3), has_verify=st.booleans())
    def start(self, session, cap, has_verify):
        self.send(LoopStart(None, session, cap, has_verify))

    @rule(
        stops=st.lists(
            st.builds(
                LoopStop,
                session=SESSIONS,
                subagent=RARELY,
                aborts=RARELY,
                pauses=RARELY,
                promise_matches=st.booleans(),
                verification=st.sampled_from([None, "failed", "passed", "not_run"]),
            ),
            max_size=3,
        )
    )
    def stop(self, stops):
        for stop in stops:
            self.send(stop)

    @rule(event=st.sampled_from([LoopResume(), LoopCancel(), QUESTION, STOP, FALSE_PROMISE]))
    def other(self, event):
        self.send(event)

    @rule(seconds=st.sampled_from([-5, 1, 2000]))
    def wait(self, seconds):
        self.now += seconds

    @invariant()
    def even_endless_false_promises_are_let_go(self):
        state = self.state
        for _ in range(4):
            state, decisions = step(
                state, FALSE_PROMISE._replace(session=state.session), self.policy
            )
        assert not any(isinstance(decision, Continue | Verify) for decision in decisions)


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(max_examples=40, stateful_step_count=30)


def test_a_pause_and_a_resume_each_free_the_loop_for_the_next_session():
    # People also pause and resume by editing the file, so either may come alone.
    assert run([START, PAUSE])[0].session is None
    assert step(State("paused", 1, session="a"), LoopResume(), DEFAULT)[0].session is None
