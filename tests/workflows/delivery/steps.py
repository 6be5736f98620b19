"""Events and a driver for the delivery tests."""

from collections import namedtuple

from pua_lib.core.events import Call, Intent, Stop
from pua_lib.policies import load_policy
from pua_lib.workflows.delivery import machine
from pua_lib.workflows.delivery.events import Delegation, Delivery, Violation
from pua_lib.workflows.delivery.state import State

SUGGEST = load_policy()
ENFORCE = SUGGEST._replace(enforcement="enforce")
OBSERVE = SUGGEST._replace(enforcement="observe")
ByChild = namedtuple("ByChild", "task event")


def step(state, event, policy):
    task, event = event if isinstance(event, ByChild) else (None, event)
    return machine.step(state, event, policy, task)


def person(action, **facts):
    return Delivery(action=action, by_person=True, **facts)


def agent(action, **facts):
    return Delivery(action=action, by_person=False, **facts)


def child(task, role, **facts):
    known = {"same_model": True, "same_tools": True, "in_scope": True}
    return Delegation(task=task, role=role, **(known | facts))


def ended(task, status="completed", **facts):
    return Delegation(task=task, status=status, **facts)


SHAPE, APPROVE, RELOAD = person("shape"), person("approve"), Delivery(action="reload")
DESIGN = agent("propose", subject="design", ref="d", documents="docs")
PLAN = agent("propose", subject="implementation", ref="i", documents="docs")
APPROVED = (SHAPE, DESIGN, APPROVE, PLAN, APPROVE)
EDIT = Call(uid="e", kind="edit", outcome="ok", edits=True, in_scope=True, publishes=False)
PASS = Call(uid="t", kind="shell", outcome="ok", edits=False, check_kind="test", publishes=False)
FAIL = PASS._replace(outcome="failed")
COMMIT = Call(uid="c", kind="shell", outcome="ok", edits=False, publishes=True)
DONE, STOP = Stop(claims_done=True), Stop(claims_done=False)


def run(*events, policy=SUGGEST, state=None):
    """The last state and the last event's decisions. A call comes after its intent."""
    state = State() if state is None else state
    for event in events:
        decisions = ()
        if isinstance(event, Call):
            state, decisions = step(state, Intent(event), policy)
        state, more = step(state, event, policy)
        decisions += more
    return state, decisions


def stage(*events, **options):
    return run(*events, **options)[0].stage


def broken(*events, **options):
    return [each.rule for each in run(*events, **options)[1] if isinstance(each, Violation)]
