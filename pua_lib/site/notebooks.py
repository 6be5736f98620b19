"""Runs notebooks in this process with IPython, and keeps what they show, as a kernel would."""

import gc
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stdout
from io import TextIOBase
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import extract_tb
from typing import Any

import pandas as pd
import plotly.express as px
import plotly.io as pio
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import publish_display_data
from nbformat import NotebookNode
from plotly.io.json import to_json_plotly
from traitlets.config import Config

import pua_lib
from pua_lib.charts import use_theme
from pua_lib.errors import PuaError

_PLOTLY = "application/vnd.plotly.v1+json"
Bundle = dict[str, Any]


class _Outputs(DisplayPublisher):
    """Takes all that cells display or print, in order."""

    def begin_notebook(self) -> None:
        self.named: list[tuple[str, Bundle]] = []

    def begin_cell(self) -> list[Bundle]:
        self.shown: list[Bundle] = []
        self.clears_next = False
        return self.shown

    def publish(self, data: Bundle, metadata: Bundle | None = None, *_: Any, **how: Any) -> None:
        if _PLOTLY in data:
            # For `assets/figures.js` to draw. Plotly's JSON escapes `<` and `>`.
            script = f'<script type="application/json">{to_json_plotly(data[_PLOTLY])}</script>'
            data = {"text/html": f'<div class="pua-figure">{script}</div>'}
        output = {"output_type": "display_data", "data": data, "metadata": metadata or {}}
        if name := (how.get("transient") or {}).get("display_id"):
            for earlier in (each for its, each in self.named if its == name):
                earlier.update(output)
            self.named.append((name, output))
        if not how.get("update"):
            self._add(output)

    def print(self, text: str) -> None:
        if self.clears_next or not self.shown or "text" not in self.shown[-1]:
            self._add({"output_type": "stream", "name": "stdout", "text": ""})
        self.shown[-1]["text"] += text

    def clear_output(self, wait: bool = False) -> None:
        self.clears_next = wait
        if not wait:
            self.shown.clear()

    def _add(self, output: Bundle) -> None:
        if self.clears_next:
            self.clear_output()
        self.shown.append(output)


class _Stdout(TextIOBase):
    encoding = "utf-8"

    def __init__(self, outputs: _Outputs) -> None:
        self.outputs = outputs

    def write(self, text: str) -> int:
        if text:
            self.outputs.print(text)
        return len(text)


class _LastValue(DisplayHook):
    def write_output_prompt(self) -> None:
        """A page has no `Out[1]:`."""

    def write_format_data(self, format_dict: Bundle, md_dict: Bundle | None = None) -> None:
        publish_display_data(format_dict, md_dict)


class Shell(InteractiveShell):
    """Get one from `started`."""

    display_pub: _Outputs
    failure: BaseException | None = None

    def init_virtualenv(self) -> None:
        """The packages of whichever project is active are not to replace ours."""

    def enable_gui(self, gui: str | None = None) -> None:
        """`%matplotlib inline` asks for this, and needs no window."""

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        """IPython would only print the error of a `_repr_html_`, and leave a hole in the page."""
        self.failure = self.failure or (exc_tuple or sys.exc_info())[1]

    def run_notebook(self, notebook: NotebookNode, names: Mapping[str, object], cwd: Path) -> None:
        """Give the notebook its outputs. `names` take the place of the cell tagged `parameters`."""
        self.reset()
        self.push(dict(names))
        self.display_pub.begin_notebook()
        cells = (cell for cell in notebook["cells"] if cell.cell_type == "code")
        with _own_settings(cwd), redirect_stdout(_Stdout(self.display_pub)):
            for number, cell in enumerate(cells, 1):
                cell.execution_count, cell.outputs = number, []
                if "parameters" in cell.metadata.get("tags", ()):
                    cell.metadata.tags = []
                    continue
                self.failure, cell.outputs = None, self.display_pub.begin_cell()
                result = self.run_cell(cell.source, store_history=True)
                error = result.error_before_exec or result.error_in_exec or self.failure
                if isinstance(error, KeyboardInterrupt):
                    raise error
                if error:
                    frames = extract_tb(error.__traceback__)
                    own = (frame.line for frame in frames if frame.name == "<module>")
                    line = next(own, None) or cell.source.strip().partition("\n")[0]
                    cause = f"{type(error).__name__}: {error}"
                    raise PuaError(f"code cell {number} (`{line}`): {cause}") from error


@contextmanager
def started() -> Iterator[Shell]:
    """A shell that neither reads the user's IPython settings nor adds to their history."""
    os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    with TemporaryDirectory(prefix="pua-ipython-") as empty:
        shell = Shell.instance(
            ipython_dir=empty,
            config=Config(HistoryManager={"enabled": False}),
            display_pub_class=_Outputs,
            displayhook_class=_LastValue,
        )
    # IPython collects garbage after each notebook, and need not walk all our modules for that.
    gc.freeze()
    try:
        yield shell
    finally:
        shell.reset()
        gc.unfreeze()
        shell.cleanup()
        Shell.clear_instance()


@contextmanager
def text_free() -> Iterator[None]:
    """Logs that a notebook loads for itself lose their text too."""
    load, ingest = pua_lib.load, pua_lib.ingest

    def load_bare(*paths: Any, **options: Any) -> pua_lib.Logs:
        options["no_text"] = True
        return load(*paths, **options)

    def ingest_bare(*paths: Any, **options: Any) -> pua_lib.Logs:
        ingest(*paths, **options)
        return load_bare(options["store"])

    vars(pua_lib).update(load=load_bare, ingest=ingest_bare)
    try:
        yield
    finally:
        del pua_lib.load, pua_lib.ingest  # The package finds its own again.


@contextmanager
def _own_settings(folder: Path) -> Iterator[None]:
    """A notebook works in this folder, and what it sets for plotly and pandas ends with it."""
    before = pio.renderers.default, pio.templates.default
    # Any other that a notebook chooses would open a browser, or load plotly from another server.
    renderers = dict(pio.renderers.items())
    pio.renderers.update(dict.fromkeys(renderers, renderers["plotly_mimetype"]))
    pio.renderers.default = "plotly_mimetype"
    use_theme()
    sys.path.insert(0, str(folder.absolute()))
    try:
        with chdir(folder):
            yield
    finally:
        sys.path.remove(str(folder.absolute()))
        pio.renderers.update(renderers)
        pio.renderers.default, pio.templates.default = before
        px.defaults.reset()
        pd.reset_option("^display")
