import json

import pytest

from pua_lib import PuaError
from pua_lib.store.outcomes import Label, read_outcomes


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "outcomes").write_bytes(text.encode(encoding))
    return read_outcomes(tmp_path / "outcomes")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "session,resolved,task\na,true,t\nb,false,\n",
        "Resolved\t Session \ttask\r\nYES\ta\tt\r\n\r\nno\tb\r\n",
        'My runs;;\n\nsession;resolved;task\n"a";WAHR;t\nb;0,0;\n;;\n',
        '{"session": "a", "resolved": true, "task": "t"}\n\n{"session": "b", "resolved": 0}',
        '[{"session": "a", "resolved": 1.0, "task": "t"}, {"session": "b", "resolved": "no"}]',
    ],
)
def test_the_ways_people_save_it(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == [Label("a", True, "t"), Label("b", False)]


def test_swe_bench_errors_and_empty_patches_are_unresolved(tmp_path):
    results = {"resolved_ids": ["a"], "unresolved_ids": ["b"], "error_ids": ["c"]}
    labels = read(tmp_path, json.dumps(results | {"empty_patch_ids": ["d"]}, indent=2))
    assert [label[:2] for label in labels] == [
        ("a", True),
        ("b", False),
        ("c", False),
        ("d", False),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("session,resolved\na,true\nb,maybe\n", "line 3: resolved is 'maybe'"),
        ("id,passed\na,true\n", "no header line"),
        ("session,resolved,resolved\na,1,0\n", "names resolved twice"),
        ('{"session": "a"}', "record 1 needs both"),
        ('{"session": "a", "resolved": true}\n{"sess', "line 2"),
        ("[1]", "record 1 needs both"),
        pytest.param("[" * 200_000, "nested too deeply", id="arrays"),
        pytest.param('{"a":' * 200_000 + "1" + "}" * 200_000, "nested too deeply", id="objects"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(PuaError, match=message):
        read(tmp_path, text)
