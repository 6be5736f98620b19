import re
from types import SimpleNamespace

import pytest

from pua_lib import home
from pua_lib.live import patterns

TEXT = "Straße 12\nÉ 错误 7"
SAMPLES = [(r"(?P<word>[^\W\d]+) (\d++)", 0), (r"^é.*错误", re.I | re.M), (r"^é.*错误", 0)]


def found():
    re.purge()
    compiled = [re.compile(*sample) for sample in SAMPLES]
    return [(each, each.findall(TEXT), each.groupindex) for each in compiled]


def test_a_kept_pattern_is_the_same_and_is_not_parsed_again(monkeypatch):
    expected = found()
    with patterns.kept():
        assert found() == expected
    with monkeypatch.context() as patch, patterns.kept():
        patch.setattr(re._parser, "parse", None)
        again = found()
    assert again == expected


@pytest.mark.parametrize(("old", "new"), [(b"[", b"{"), (b"\xe9\x0e", b"\xe9\x63"), (b"\0", b"")])
def test_a_damaged_cache_is_compiled_again(old, new):
    with patterns.kept():
        expected = found()
    file = home.path(*patterns.FILE)
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new))
    with patterns.kept():
        assert found() == expected


@pytest.mark.parametrize("change", ["no engine", "other arguments", "other engine"])
def test_another_compiler_is_used_as_it_is(monkeypatch, change):
    expected, real = found(), re._compiler
    other = SimpleNamespace(compile=real.compile, isstring=real.isstring, _sre=real._sre)
    if change == "no engine":
        del other._sre
    elif change == "other engine":
        other._sre = object()
    else:
        other.compile = lambda pattern, flags: (
            other._sre.compile(source=pattern)
            if other._sre is not real._sre
            else real.compile(pattern, flags)
        )
    monkeypatch.setattr(re, "_compiler", other)
    with patterns.kept():
        assert found() == expected
    assert not home.path(*patterns.FILE).exists()
