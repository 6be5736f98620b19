"""Our named tuples do what Python's own do."""

import copy
import pickle
import typing

import pytest

from pua_lib import tuples


class Ours(tuples.NamedTuple):
    name: str
    count: int = 1
    note: str | None = None


class Theirs(typing.NamedTuple):
    name: str
    count: int = 1
    note: str | None = None


def matched(kind):
    match kind("a", 2):
        case kind(name, count, note=None):
            return name, count


USES = [
    lambda kind: kind("a"),
    lambda kind: kind("a", 2, "b"),
    lambda kind: kind(note="b", name="a"),
    lambda kind: kind("a", note="b").count,
    lambda kind: kind._make(iter(["a", 2, "b"])),
    lambda kind: kind("a")._replace(count=3)._asdict(),
    lambda kind: (kind._fields, kind._field_defaults, kind.__annotations__),
    lambda kind: repr(kind("a")).removeprefix(kind.__name__),
    lambda kind: hash(kind("a")),
    lambda kind: pickle.loads(pickle.dumps(kind("a", 2))).count,
    lambda kind: type(copy.deepcopy(kind("a"))) is kind,
    lambda kind: type("Mine", (kind,), {})("a", note="b")._replace(count=2),
    matched,
]
MISUSES = [
    lambda kind: kind(),
    lambda kind: kind(count=2),
    lambda kind: kind("a", 2, "b", "c"),
    lambda kind: kind("a", name="b"),
    lambda kind: kind("a", size=2),
    lambda kind: kind._make(["a"]),
    lambda kind: kind("a")._replace(size=2),
    lambda kind: setattr(kind("a"), "name", "b"),
    lambda kind: setattr(kind("a"), "size", 2),
]


@pytest.mark.parametrize("use", USES)
def test_a_use_gives_the_same(use):
    assert use(Ours) == use(Theirs) is not None


@pytest.mark.parametrize("misuse", MISUSES)
@pytest.mark.parametrize("kind", [Ours, Theirs])
def test_a_misuse_is_refused(kind, misuse):
    with pytest.raises((TypeError, ValueError, AttributeError)):
        misuse(kind)
