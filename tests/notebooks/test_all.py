import ast
import re
import sys

import nbformat
import pytest

import pua_lib
from pua_lib import charts, stats
from pua_lib.analysis.shared import SharedLogs
from pua_lib.resources import resource
from pua_lib.site import copies
from tests.analysis.planted import load, play
from tests.notebooks.running import cells, run
from tests.samples import Claude

PUBLIC = {
    "pua_lib": {*pua_lib.__all__, "charts", "stats"},
    "pua_lib.charts": set(charts.__all__),
    "pua_lib.stats": set(stats.__all__),
}
LIBRARIES = {"IPython", "numpy", "pandas", "plotly", *sys.stdlib_module_names}
NOTEBOOKS = sorted(resource("notebooks").glob("*.ipynb"))
MARKUP = "<a href='x'>%{x}$y$</a>"


def names_used(code):
    """Each module and name that the code imports, or takes from one of ours."""
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Import(names):
                yield from ((alias.name, None) for alias in names)
            case ast.ImportFrom(module, names):
                yield from ((module, alias.name) for alias in names)
            case ast.Attribute(ast.Name("pua_lib"), name):
                yield "pua_lib", name
            case ast.Attribute(ast.Name("charts" | "stats" as module), name):
                yield f"pua_lib.{module}", name


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_uses_only_documented_names(path):
    code = "\n".join(text for kind, text in cells(path) if kind == "code")
    undocumented = [
        (module, name)
        for module, name in names_used(code)
        if module.split(".")[0] not in LIBRARIES
        and not (module in PUBLIC and name in {None, *PUBLIC[module]})
    ]
    assert undocumented == []
    assert not re.search(r"\._[a-z]", code)


def test_all_notebooks_begin_with_the_same_cell_which_works_as_written():
    firsts = [nbformat.read(path, 4).cells[1] for path in NOTEBOOKS]
    assert all(cell.metadata.tags == ["parameters"] for cell in firsts)
    (code,), names = {cell.source for cell in firsts}, {}
    assert code == copies.first_cell({}).replace("'", '"')
    exec(code, names)
    assert (names["logs"].bundled, names["policy"].name) == (True, "stuck")


def test_the_api_page_lists_every_public_name():
    listed = re.findall(r"::: pua_lib\.(\w+)", (resource("docs") / "api.md").read_text("utf-8"))
    assert set(listed) >= PUBLIC["pua_lib"]


def busy(model="model"):
    logs = (Claude(f"b{n}", model=f"{model}{n % 2}") for n in range(10))
    return [play("aeaeaPxmaP" + "." * 20, log).say("I fixed it.") for log in logs]


def hostile():
    return [log.shell(f"echo {MARKUP}; python a.py", 1, f"KeyError: {MARKUP}") for log in busy()]


SESSIONS = {
    "no call": lambda: [Claude().prompt("Why is this still broken?").say("It is fixed now.")],
    "no shell": lambda: ["e"],
    "one failure": lambda: ["a"],
    "hostile": hostile,
}


@pytest.fixture(scope="module", params=SESSIONS)
def any_logs(request, tmp_path_factory):
    folder, case = tmp_path_factory.mktemp("logs"), request.param
    logs = load(folder, *SESSIONS[case](), no_text=case == "one failure")
    for column in ("host", "model", "project", "repository") if case == "hostile" else ():
        logs.sessions[column] = MARKUP + logs.sessions.model
    return SharedLogs(logs)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_makes_sense_of_any_logs_and_their_text_stays_text(any_logs, path):
    for heading, shown in run(path.stem, any_logs).items():
        assert not re.search(r"\b(nan|NaT|None\b[^.]|<NA>)", shown.words), heading
        figures = map(str, shown.figures)
        assert not re.search(r"href=.{0,2}'x|\$y\$", " ".join([shown.markup, *figures])), heading


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_an_essay_of_short_cells_without_html(path):
    for kind, text in cells(path):
        assert not re.search(r"</\w+>|<br>", text)
        assert kind == "markdown" or len(text.splitlines()) <= 25


def test_the_manuals_example_prices_failed_lint_runs(tmp_path):
    log = Claude(model="claude-sonnet-4-5").shell("ruff check", 1, "Found 1 error.")
    logs = load(tmp_path, log.shell("ruff check"))
    page = (resource("docs") / "notebooks.md").read_text("utf-8")
    shown = run("trial", logs, more=re.findall("(?s)```python\n(.*?)```", page))["More"]
    assert "Of the lint runs, 50% (1 of 2;" in shown.words
    assert list(shown.bars.values()) == [pua_lib.costs(logs).dollars[0]]
