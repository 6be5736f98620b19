"""Copies of notebooks, without outputs and with the logs filled in: to edit, run or download."""

import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from pua_lib.errors import PuaError
from pua_lib.policies import is_preset
from pua_lib.resources import resource
from pua_lib.store.logs import Logs

_FIRST_CELL = """\
import pua_lib

# {advice}
LOGS = {paths}  # files, folders or stores: ["~/.claude/projects"]
OUTCOMES = {outcomes}  # a file that says which sessions resolved their task
POLICY = {policy}  # a preset or a policy file

policy = pua_lib.load_policy(POLICY)
logs = pua_lib.load(*LOGS, outcomes=OUTCOMES, policy=policy{more})"""
_CHOOSE = "Choose here. With no LOGS, the bundled public logs are used."
_SET_THEM = "Set LOGS, and any OUTCOMES, POLICY file and filters: this report does not name them."
_PYTHON = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
# The manual does not lie beside a copy, so only a site makes links of these.
_MANUAL_LINK = re.compile(r"\[([^\]]+)\]\(\.\./docs/([^)]+)\)")


def sources(folder: Path | None = None) -> list[Path]:
    """The notebooks in a folder, or ours."""
    found = (folder or resource("notebooks")).glob("[!.]*.ipynb")
    return sorted(path.absolute() for path in found if path.is_file())


def first_cell(arguments: dict[str, Any], advice: str = _CHOOSE) -> str:
    """The code that calls `load` with these `Logs.arguments`."""
    given: dict[str, Any] = {"paths": [], "outcomes": None, "policy": "default"} | arguments
    named = {name: repr(given.pop(name)) for name in ("paths", "outcomes", "policy")}
    more = "".join(f", {name}={value!r}" for name, value in given.items())
    return _FIRST_CELL.format(advice=advice, more=more, **named)


def first_cell_of_report(logs: Logs) -> str:
    """A text-free report is made to be shared, so it names no path and no filter."""
    policy = logs.arguments.get("policy")
    preset = {"policy": policy} if is_preset(policy) else {}
    if logs.text and logs.arguments:
        return first_cell(logs.arguments)
    if logs.bundled:
        return first_cell(preset)
    return first_cell({"paths": ["PATH/TO/YOUR/LOGS"], **preset}, _SET_THEM)


def copy(source: Path, first: str, fixed_on: str | None = None) -> NotebookNode:
    """Only the cells' text and tags are kept, since all else may hold results on other logs."""
    try:
        old = nbformat.reads(source.read_text("utf-8-sig"), as_version=4).cells
        cells = [_cell(cell, first, fixed_on) for cell in old if cell.cell_type != "raw"]
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError):
        raise PuaError(f"{source} is not a notebook; open it in Jupyter and save it") from None
    notebook: NotebookNode = nbformat.v4.new_notebook(cells=cells, metadata=_PYTHON)
    for number, cell in enumerate(notebook.cells):
        cell.id = str(number)  # or each build would differ
    return notebook


def _cell(cell: NotebookNode, first: str, fixed_on: str | None) -> Any:
    if cell.cell_type == "markdown":
        text = _MANUAL_LINK.sub(r'<a data-href="\2">\1</a>', cell.source)
        return nbformat.v4.new_markdown_cell(text, attachments=cell.get("attachments", {}))
    if "parameters" in cell.metadata.get("tags", ()):
        return nbformat.v4.new_code_cell(first, metadata={"tags": ["parameters"]})
    code = cell.source
    if fixed_on:
        code = re.sub(r"(?m)^FIXED_ON = [^#\n]*", lambda _: f"FIXED_ON = {fixed_on!r}  ", code)
    return nbformat.v4.new_code_cell(code)
