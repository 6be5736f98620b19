"""Any ordinary notebook runs."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest

import pua_lib
from pua_lib.analysis.shared import SharedLogs
from pua_lib.site import notebooks
from tests.analysis.planted import load, play


def write_notebook(path, *codes):
    first = nbformat.v4.new_code_cell("never run", metadata={"tags": ["parameters"]})
    new = nbformat.v4.new_code_cell, nbformat.v4.new_markdown_cell
    cells = [first, *(new[code.startswith("#")](code) for code in codes)]
    path.parent.mkdir(exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    return path


@pytest.fixture
def outputs(tmp_path):
    logs = SharedLogs(load(tmp_path / "logs", play("aeP").say("I fixed it.")))

    def run(*codes):
        ran = nbformat.read(write_notebook(tmp_path / "a.ipynb", *codes), 4)
        shell.run_notebook(ran, {"pua_lib": pua_lib, "logs": SharedLogs(logs)}, tmp_path)
        nbformat.validate(notebook := nbformat.reads(json.dumps(ran), 4))
        return [output for cell in notebook.cells for output in cell.outputs]

    with notebooks.started() as shell:
        yield run


def plain(outputs):
    return [output.get("text") or output.data["text/plain"] for output in outputs]


def test_outputs_keep_their_order(outputs):
    printed, said, shown, last, table = outputs(
        "import plotly.express as px",
        "",
        "print('a', 1); pua_lib.charts.say('b'); px.bar(y=[1]).show(); px.line(y=[1])",
        "logs.sessions.head(1)",
    )
    assert printed.text == "a 1\n"
    assert ">b</p>" in said.data["text/html"]
    assert '"type":"bar"' in shown.data["text/html"]
    assert '"type":"scatter"' in last.data["text/html"]
    assert "<table" in table.data["text/html"]


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        (["print(1)", "display(2)", "3;", "4", "_ + 1"], ["1\n", "2", "4", "5"]),
        (["%%capture caught\nprint(1)", "caught.stdout"], ["'1\\n'"]),
        (["import sys; sys.stdout.encoding"], ["'utf-8'"]),
        (["%precision 2", "1 / 3"], ["'%.2f'", "0.33"]),
        (["said = !echo hi", "said[0]"], ["'hi'"]),
        (["import asyncio\nawait asyncio.sleep(0, 7)"], ["7"]),
        (["%%writefile beside.py\nN = 8", "import beside; beside.N"], ["Writing beside.py\n", "8"]),
        (["handle = display(1, display_id=True)", "handle.update(2)"], ["2"]),
        (["print(1); display(2, clear=True); print(3)"], ["2", "3\n"]),
    ],
)
def test_a_cell_works_as_in_jupyter(outputs, codes, expected):
    # Playwright may have left an event loop running in this thread.
    with ThreadPoolExecutor(1) as thread:
        assert plain(thread.submit(outputs, *codes).result()) == expected


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("1 +", "SyntaxError"),
        ("%nonsense", "UsageError.*nonsense"),
        ("raise SystemExit(0)", "SystemExit"),
        ("class A:\n    def _repr_html_(self): return {}['key']\nA()", "KeyError: 'key'"),
    ],
)
@pytest.mark.filterwarnings("ignore:To exit")
def test_an_error_names_the_cell(outputs, code, cause):
    with pytest.raises(pua_lib.PuaError, match=rf"code cell 3 \(`.+`\): {cause}"):
        outputs("1", code, "2")


def test_an_error_quotes_the_line_that_failed(outputs):
    with pytest.raises(pua_lib.PuaError, match=r"code cell 2 \(`json.loads\(text\)`\)"):
        outputs("import json\ntext = ''\njson.loads(text)\nprint(1)")


def test_nothing_leaks_into_the_next_notebook(outputs):
    look = """
import os, pandas as pd, plotly.express as px, plotly.io as pio
print("name" in dir(), pio.templates.default, px.defaults.height, pd.options.display.precision)
print(logs.calls.tool[0], logs.replies.session[0], pua_lib.claims(logs).columns, os.getcwd())
"""
    change = """
name = px.defaults.height = pd.options.display.precision = 11
pio.templates.default = "none"
logs.calls.loc[0, "tool"] = logs.replies.loc[0, "session"] = "changed"
pua_lib.claims(logs).insert(0, "added", 1)
os.chdir("..")
"""
    before, changed = outputs(look, change, look)
    assert changed.text.count("changed") == 2
    assert outputs(look) == [before]


def test_the_process_and_the_home_folder_stay_as_they_were(home, tmp_path, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path))
    before = sys.modules["__main__"], sys.path.copy(), sys.stdout
    with notebooks.started() as shell:
        shell.run_notebook(
            nbformat.read(write_notebook(tmp_path / "a.ipynb", "1"), 4), {}, tmp_path
        )
    assert (sys.modules["__main__"], sys.path, sys.stdout) == before
    assert list(home.iterdir()) == []
