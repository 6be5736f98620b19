"""Runs a notebook as a build does, and keeps what each section displays."""

import html
import json
import re
from base64 import b64decode
from collections import defaultdict
from pathlib import Path

import nbformat
import numpy as np
from plotly.graph_objects import Figure

import pua_lib
from pua_lib.analysis.shared import SharedLogs
from pua_lib.resources import resource
from pua_lib.site import notebooks


def _unpacked(value):
    if "bdata" in value:
        return np.frombuffer(b64decode(value["bdata"]), value["dtype"]).tolist()
    return value


class Section(list):
    """The HTML of each output."""

    @property
    def markup(self):
        return " ".join(part for part in self if "pua-figure" not in part)

    @property
    def words(self):
        return html.unescape(re.sub("<[^>]+>", "", self.markup.replace("</td>", " ")))

    @property
    def figures(self):
        found = re.findall('<script type="application/json">(.*?)</script>', "".join(self))
        return [json.loads(each, object_hook=_unpacked) for each in found]

    @property
    def figure(self):
        return Figure(self.figures[0])

    @property
    def bars(self):
        bars = self.figures[0]["data"][0]
        return dict(zip(bars["y"], bars["x"], strict=True))


def cells(path):
    """Each cell's type and text."""
    found = json.loads(path.read_bytes())["cells"]
    return [(cell["cell_type"], "".join(cell["source"])) for cell in found]


def _headed(cells):
    """Each cell, after the last heading so far."""
    heading = None
    for cell in cells:
        if cell.cell_type == "markdown":
            heading = [heading, *re.findall("(?m)^#+ (.*)", cell.source)][-1]
        yield heading, cell


def run(name, logs, policy="default", *, only=(), more=()):
    """The sections by heading: the first and `only` these, or all. Then the code in `more` runs."""
    notebook = nbformat.read(resource("notebooks") / f"{name}.ipynb", 4)
    if only:
        headed = list(_headed(notebook.cells))
        notebook.cells = [cell for heading, cell in headed if heading in (headed[0][0], *only)]
    notebook.cells += [nbformat.v4.new_markdown_cell("# More")] * bool(more)
    notebook.cells += map(nbformat.v4.new_code_cell, more)
    names = {"pua_lib": pua_lib, "logs": SharedLogs(logs), "policy": pua_lib.load_policy(policy)}
    with notebooks.started() as shell:
        shell.run_notebook(notebook, names, Path())
    sections = defaultdict(Section)
    for heading, cell in _headed(notebook.cells):
        for data in (output["data"] for output in cell.get("outputs", ())):
            sections[heading].append(data.get("text/html") or data["text/markdown"])
    return dict(sections)


def section(name, heading, logs, policy="default", *, needs=()):
    """`needs` are the earlier sections whose names this one uses."""
    return run(name, logs, policy, only=[*needs, heading])[heading]
