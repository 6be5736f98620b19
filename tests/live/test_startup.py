import collections
import subprocess
import sys

import pytest

from pua_lib.live import startup


@pytest.mark.parametrize("fields", ["", "a", "a1 a0", "名 b c"])
def test_a_named_tuple_takes_its_fields_by_name_and_by_place(monkeypatch, fields):
    monkeypatch.setattr(collections, "eval", startup.constructor, raising=False)
    values = {name: place for place, name in enumerate(fields.split())}
    kind = collections.namedtuple("Kind", fields, defaults=[*values.values()][1:])
    assert kind(**dict(reversed(values.items())))._asdict() == values
    assert kind(*[*values.values()][:1])._asdict() == values
    with pytest.raises(TypeError, match="other"):
        kind(other=1)


def test_another_source_is_evaluated_as_it_is():
    assert startup.constructor("lambda _cls, a: a + b", {"b": 1})(None, 2) == 3


def test_paths_and_urls_still_work():
    code = (
        "from pua_lib.live import startup; startup.shorten(); from pathlib import Path;"
        "from urllib.parse import unquote; print(unquote(Path('/a b').absolute().as_uri()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("/a b\n")
