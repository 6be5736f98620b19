from importlib import import_module
from itertools import permutations

from pua_lib.core.events import Frustrated, Nudge


def test_no_event_equals_one_of_another_type():
    names = "core.events", "workflows.delivery.events", "workflows.loop.machine"
    modules = (import_module(f"pua_lib.{name}") for name in names)
    kinds = {each for m in modules for each in vars(m).values() if isinstance(each, type)}
    kinds = {each for each in kinds if hasattr(each, "_fields") and each.__name__ != "Policy"}
    events = [kind(*[1] * len(kind._fields)) for kind in kinds]
    assert len(events) > 25
    assert not [(a, b) for a, b in permutations(events, 2) if a == b or not a != b]  # noqa: SIM202


def test_equal_events_are_still_equal():
    assert len({Nudge(1), Nudge(1), Nudge(2), Frustrated(1)}) == 3
    assert (Nudge(1) == Nudge(1), Nudge(1) != Nudge(1)) == (True, False)
