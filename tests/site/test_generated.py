import pytest

from pua_lib import PuaError, load_policy
from pua_lib.cli.manual import reference
from pua_lib.site.diagram import diagram
from pua_lib.site.generated import expand
from pua_lib.site.report import Report
from tests.analysis.planted import load


def test_parallel_edges_share_an_arrow():
    drawn = diagram({("a", "x"): "b", ("a", "y"): "b", ("*", "z"): "a"})
    assert drawn.count("<path ") == 2
    assert "| 1 | a | x, y | b |\n| 2 | any state | z | a |" in drawn


@pytest.fixture
def report(tmp_path):
    return Report(load(tmp_path, "a"), load_policy(), reference())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("commands", "| `--port PORT` |"),
        ("fields Call", "| `refused_by` | Who refused the call. One of `person`, `rule`. |"),
        ("preset stuck", 'signal = "attempts"'),
        ("diagram core.pressure", "| L3 | threshold | L4 |"),
    ],
)
def test_a_line_is_replaced(report, line, expected):
    assert expected in expand(f"Before\n<!-- generated: {line} -->\n", report)


def test_an_unknown_part_is_an_error(report):
    with pytest.raises(PuaError, match="called digram"):
        expand("<!-- generated: digram pressure -->", report)
