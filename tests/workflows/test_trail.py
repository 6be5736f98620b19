import pytest

from pua_lib.workflows.delivery.events import Delegation, Delivery, Scope
from pua_lib.workflows.loop.machine import Ended, Verify, trailers
from pua_lib.workflows.marks import Mark
from pua_lib.workflows.trail import read, write


@pytest.mark.parametrize(
    "event",
    [
        Delivery(action="propose", by_person=False, subject="design", ref="ab12"),
        Delegation(task="cd34", status="crashed", role="develop", released=False),
        Scope("/p", ("/p/a b]\n", "/p/文"), ("/p/plan.md",)),
        Scope("/p"),
    ],
)
def test_an_event_survives_as_one_line(event):
    assert "\n" not in write(event)
    assert read(f"Carry on.\n{write(event)}\nMore.") == [event]


def test_a_decision_is_written_only_if_an_audit_needs_it():
    completed = Mark(sign="loop_completed", iteration=3, verified=True)
    assert read(*trailers(Ended("complete", 3, 0, True))) == [completed]
    assert trailers(Verify(120)) == []


@pytest.mark.parametrize(
    "line",
    [
        'quoted: [pua-trail mark {"sign":"plan"}]',
        '[pua-trail mark {"sign":"from the future"}]',
        '[pua-trail mark {"sign":"plan","iteration":"3"}]',
        '[pua-trail mark {"sign":"plan","iteration":100000000000000000000}]',
        '[pua-trail mark {"sign":',
        '[pua-trail scope {"root":"/","paths":[1]}]',
        "[pua-trail other {}]",
        "[pua-trail mark []]",
    ],
)
def test_anything_else_is_passed_over(line):
    assert read(line) == []
