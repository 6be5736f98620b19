"""What becomes of a notebook that has run: its sections, its title and its place in the site."""

import re
from collections.abc import Container

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from pua_lib.charts.text import escape

Nav = list[dict[str, "str | Nav"]]


def trim(notebook: NotebookNode) -> str | None:
    """Replace the sections that only say what they need with one list at the end.

    Returns:
        What the opening section needs, if it is such a one. Then there is no page to show.
    """
    sections: list[list[NotebookNode]] = [[]]
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            sections.append([])
        sections[-1].append(cell)
    opening, *rest = sections
    notebook.cells = opening + [cell for each in rest if not _needs(each) for cell in each]
    lacking = [
        f"- *{each[0].source.splitlines()[0].removeprefix('## ')}* needs {escape(needs)}."
        for each in rest
        if (needs := _needs(each))
    ]
    if lacking:
        notebook.cells.append(new_markdown_cell("\n".join(["## Not shown", "", *lacking])))
    return _needs(opening)


def _needs(section: list[NotebookNode]) -> str | None:
    outputs = (output for cell in section for output in cell.get("outputs", ()))
    said = [output.get("metadata", {}).get("needs") for output in outputs]
    return said[0] if said and all(said) else None


def title(notebook: NotebookNode) -> str | None:
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    return found[1].strip() if (found := re.search(r"(?m)^# (.+)", prose)) else None


def without(nav: Nav, gone: Container[str]) -> Nav:
    return [
        {name: below if isinstance(below, str) else without(below, gone)}
        for entry in nav
        for name, below in entry.items()
        if not (isinstance(below, str) and below in gone)
    ]
