"""Any order of events, judged by a record that is kept apart from the machine's own."""

from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from pua_lib.core.events import Intent, Interrupt, Prompt
from pua_lib.workflows.delivery.events import blocks
from pua_lib.workflows.delivery.state import Lease, State
from tests.workflows.delivery.steps import (
    APPROVE,
    APPROVED,
    DESIGN,
    DONE,
    EDIT,
    ENFORCE,
    FAIL,
    PASS,
    PLAN,
    RELOAD,
    SHAPE,
    STOP,
    ByChild,
    agent,
    child,
    ended,
    person,
    step,
)

SETTINGS = settings(max_examples=40, stateful_step_count=30, deadline=None)
OTHERS = [person(action) for action in ("pause", "resume", "plan", "run", "feedback", "exit")]
BOTH, FEEDBACK = DESIGN._replace(subject="both"), person("feedback")
ANSWERS = st.sampled_from([APPROVE, FEEDBACK])


class World(RuleBasedStateMachine):
    """Sessions in one workspace."""

    def __init__(self):
        super().__init__()
        self.saved, self.lease, self.names = {}, Lease(), map(str, count())

    def send(self, event, session="one"):
        state = self.saved.get(session, State(session))
        self.state, decisions = step(state._replace(lease=self.lease), event, ENFORCE)
        self.saved[session], self.lease = self.state, self.state.lease
        return decisions


class Approvals(World):
    def __init__(self):
        super().__init__()
        self.history = []

    @initialize(steps=st.integers(0, 5))
    def start(self, steps):
        for event in APPROVED[:steps]:
            self.happen(event)

    @rule(event=st.sampled_from([*APPROVED, agent("approve"), RELOAD, PASS, DONE, *OTHERS]))
    def happen(self, event):
        self.send(event)
        self.history.append("off" if self.state.stage == "off" else event)

    @rule(proposal=st.sampled_from([DESIGN, PLAN, BOTH]), answers=st.lists(ANSWERS, max_size=2))
    def propose(self, proposal, answers):
        for event in (proposal, *answers):
            self.happen(event)

    @invariant()
    def work_follows_both_approvals(self):
        if not self.history or self.state.stage == "off":
            return
        attempts = (Intent(EDIT), child("attempt", "develop"))
        if all(blocks(step(self.state, attempt, ENFORCE)[1]) for attempt in attempts):
            return
        since = self.history[self.last("off", RELOAD, DESIGN, BOTH) :]
        assert since[0] != "off" and APPROVE in since
        if PLAN in since and APPROVE in since[: len(since) - since[::-1].index(PLAN)]:
            answers = [e for e in self.history[self.last(PLAN) :] if e in (APPROVE, FEEDBACK)]
            assert answers[0] == APPROVE
        else:
            assert self.history[self.last(DESIGN, BOTH)] == BOTH

    def last(self, *events):
        return max(at for at, event in enumerate(self.history) if event in events)


class Evidence(World):
    @initialize()
    def start(self):
        self.fresh, self.changes, self.holds, self.checks, self.children = False, 0, 0, {}, {}
        self.approve()

    def change(self):
        self.fresh, self.changes = False, self.changes + 1

    @rule()
    def approve(self):
        for event in APPROVED:
            self.send(event)

    @rule(event=st.sampled_from([EDIT, ByChild("x", EDIT), person("outside_edit"), RELOAD]))
    def edit(self, event):
        self.send(event)
        self.change()
        if event == RELOAD:
            self.checks, self.children = {}, {}

    @rule(result=st.sampled_from([PASS, PASS, FAIL]), background=st.booleans())
    def check(self, result, background):
        call = result._replace(uid=next(self.names))
        self.send(Intent(call))
        self.checks[call] = self.changes
        if not background:
            self.finish(call)

    def finish(self, call):
        self.send(call)
        if self.checks.pop(call) == self.changes:
            self.fresh = call.outcome == "ok"

    @rule()
    def edit_during_a_check(self):
        self.check(PASS, background=True)
        self.edit(EDIT)
        self.come_back()

    @rule()
    def check_while_a_developer_works(self):
        self.delegate("develop")
        self.check(PASS, background=False)
        self.come_back()
        self.stop()

    @rule(role=st.sampled_from(["develop", "review"]))
    def delegate(self, role):
        name = next(self.names)
        if not blocks(self.send(child(name, role))):
            self.children[name] = role
            if role == "develop":
                self.change()

    @rule()
    def come_back(self):
        for call in list(self.checks):
            self.finish(call)
        for name, role in self.children.items():
            self.send(ended(name))
            if role == "develop":
                self.change()
        self.children = {}

    @rule()
    def speak(self):
        self.send(Prompt())
        self.holds = 0

    @rule()
    def stop(self):
        before = self.state.stage
        decisions = self.send(DONE)
        self.holds += blocks(decisions)
        assert self.holds <= 1
        assert not (before != self.state.stage == "delivered" and self.children)

    @invariant()
    def delivered_means_fresh(self):
        assert self.state.stage != "delivered" or self.fresh


sessions = st.sampled_from(["one", "two"])


class Writers(World):
    @initialize()
    def start(self):
        # Who has written and may still be writing, and the parent of each child.
        self.writing, self.parents = set(), {}
        for session in ("one", "two"):
            self.approve(session)

    @rule(session=sessions)
    def approve(self, session):
        for event in (SHAPE, DESIGN, APPROVE, PLAN, APPROVE):
            self.send(event, session)

    @rule(session=sessions)
    def edit(self, session):
        if not blocks(self.send(Intent(EDIT), session)):
            self.writing.add(session)

    @rule(session=sessions, role=st.sampled_from(["develop", "review", "readonly"]))
    def delegate(self, session, role):
        name = next(self.names)
        if not blocks(self.send(child(name, role), session)):
            self.parents[name] = session
            if role == "develop":
                self.writing = self.writing - {session} | {name}

    @rule()
    def children_edit(self):
        for name, session in self.parents.items():
            if not blocks(self.send(ByChild(name, Intent(EDIT)), session)):
                self.writing.add(name)

    @rule(at=st.integers(0, 3), status=st.sampled_from(["completed", "crashed"]))
    def end(self, at, status):
        for name in list(self.parents)[at : at + 1]:
            self.send(ended(name, status, released=False), self.parents.pop(name))
            if status == "completed":
                self.writing.discard(name)

    @rule(session=sessions, event=st.sampled_from([STOP, Interrupt(), RELOAD]))
    def end_turn(self, session, event):
        self.send(event, session)
        self.writing.discard(session)

    @rule(session=sessions, by=st.sampled_from([person, agent]))
    def unlock(self, session, by):
        self.send(by("unlock"), session)
        if by is person:
            self.writing = set()

    @invariant()
    def one_writer(self):
        assert len(self.writing) <= 1


TestApprovals, TestEvidence, TestWriters = Approvals.TestCase, Evidence.TestCase, Writers.TestCase
TestApprovals.settings = TestEvidence.settings = TestWriters.settings = SETTINGS
