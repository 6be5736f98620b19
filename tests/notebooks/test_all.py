import ast
import re
import sys

import nbformat
import pytest

import pua_lib
from pua_lib import charts, stats
from pua_lib.resources import resource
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
    exec(code, names)
    assert (names["logs"].bundled, names["policy"].name) == (True, "stuck")


def test_the_api_page_lists_every_public_name():
    listed = re.findall(r"::: pua_lib\.(\w+)", (resource("docs") / "api.md").read_text("utf-8"))
    assert set(listed) >= PUBLIC["pua_lib"]


def busy(model="model"):
    logs = (Claude(f"b{n}", model=f"{model}{n % 2}") for n in range(10))
    return [play("aeaeaPxmaP" + "." * 20, log).say("I fixed it.") for log in logs]


SESSIONS = {
    "no call": lambda: [Claude().prompt("Why is this still broken?").say("It is fixed now.")],
    "no failure": lambda: ["."],
    "no shell": lambda: ["e"],
    "one failure": lambda: ["a"],
    "busy": busy,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", SESSIONS)
@pytest.mark.parametrize("name", ["index", "overview", "replay", "patterns", "audit"])
def test_every_section_says_something_on_any_logs(tmp_path, name, case):
    sections = run(name, load(tmp_path, *SESSIONS[case](), no_text=case == "busy"))
    texts = (text for kind, text in cells(resource("notebooks") / f"{name}.ipynb"))
    assert set(sections) >= set(re.findall("(?m)^##+ (.*)", "\n".join(texts))) - {"What to do next"}
    for heading, shown in sections.items():
        assert not re.search(r"\b(nan|NaT|None\b[^.]|<NA>)", shown.words), heading
        # A caption belongs to a figure or a table.
        if "pua-needs" in shown.markup:
            assert "pua-note" not in shown.markup, heading


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_log_text_stays_text(tmp_path, path):
    logs = [log.shell(f"echo {MARKUP}; python a.py", 1, f"KeyError: {MARKUP}") for log in busy()]
    loaded = load(tmp_path, *logs)
    for column in ("host", "model", "project"):
        loaded.sessions[column] = MARKUP + loaded.sessions.model
    for heading, shown in run(path.stem, loaded).items():
        figures = map(str, shown.figures)
        assert not re.search(r"href=.{0,2}'x|\$y\$", " ".join([shown.markup, *figures])), heading


def test_the_manuals_examples_run_in_the_overview(tmp_path):
    def linted(day, code):
        log = Claude(f"on-{day}")
        for _ in range(10):
            log.shell("ruff check", code, "Found 1 error." if code else "")
        return log

    logs = load(tmp_path, linted(1, 1), linted(2, 0))
    logs.sessions["started"] = logs.sessions.session.map({"on-1": 1.768e9, "on-2": 1.771e9})
    page = (resource("docs") / "notebooks.md").read_text("utf-8")
    shown = run("overview", logs, more=re.findall("(?s)```python\n(.*?)```", page))["More"]
    assert "-100 points" in shown.words
