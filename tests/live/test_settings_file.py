import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pua_lib.hosts.common import without_comments
from pua_lib.live.settings_file import comments, rewritten

PLAIN = st.none() | st.integers(2, 4) | st.sampled_from(["", "//", "/*", 'a", }', "\\", "中"])
KEYS = st.sampled_from(["", "a", "b", "hooks"])
VALUES = st.recursive(
    PLAIN, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8
)
OBJECTS = st.dictionaries(KEYS, VALUES)


@given(OBJECTS, OBJECTS, st.sampled_from(["\n", "\r\n", " // a, [b\n", "/* }, */", ""]))
def test_any_text_takes_any_value(old, new, between):
    text = json.dumps(old, indent=1).replace("\n", between)
    assert rewritten(text, old) == text
    assert json.loads(without_comments(rewritten(text, new))) == new


@pytest.mark.parametrize(
    "text",
    [
        '// Mine.\n{\n  "url": "http://x/*y*/" // why\n}\n',
        '{\r\n\t"a": 1, /**/\r\n\t"hooks": {\r\n\t\t"On": [\r\n\t\t\t1 // c\r\n\t\t]\r\n\t}\r\n}',
        '{\n  "hooks": {\n    // "On": []\n  },\n  "z": 1e2\n}',
    ],
)
def test_what_is_added_and_taken_out_leaves_the_rest(text):
    old = json.loads(without_comments(text))
    hooks = old.get("hooks", {})
    added = rewritten(text, old | {"hooks": hooks | {"On": [*hooks.get("On", []), {"x": 2}]}})
    assert comments(added) == comments(text)
    assert rewritten(added, old) == text
