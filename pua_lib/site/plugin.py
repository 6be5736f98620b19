"""Makes MkDocs build a report: it adds the notebooks, their data and the generated parts."""

import json
import logging
import os
import re
import warnings
from contextlib import nullcontext
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.config.base import LegacyConfig
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import MkDocsException
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from nbformat import NotebookNode, writes
from plotly.offline import get_plotlyjs

import pua_lib
from pua_lib.analysis.shared import SharedLogs
from pua_lib.charts.text import filters, source
from pua_lib.errors import PuaError
from pua_lib.files import write
from pua_lib.resources import resource
from pua_lib.site import copies, generated, notebooks, pages, timelines
from pua_lib.site.report import Report
from pua_lib.store.logs import Logs

log = logging.getLogger("mkdocs.plugins.pua")

_LINK = re.compile(r'(<a [^<>]*?)(?:data-)?href="([\w./%-]+\.(?:md|ipynb))(?=["#])')
_NOTEBOOK_LINK = re.compile(r"\[([^\]]+)\]\((\w+\.ipynb)[^)]*\)")
# The place in the navigation of `mkdocs.yml` where the user's notebooks go.
_AFTER_RESULTS = 5
_CELLS = re.compile(r'<div class="jupyter-wrapper">.*<!-- jupyter-wrapper -->', re.DOTALL)
# A script or style sheet that may call another server. A figure's JSON is never run.
_REMOTE = re.compile(
    r'<link\b|<script\b(?! type="application/json">)(?:[^>]*\bsrc\b|(?:(?!</script).)*https?://)',
    re.DOTALL | re.IGNORECASE,
)
_UNSEARCHED = re.compile(r'<(?:pre|table|clipboard-copy)\b|<div(?=[^<>]*"clipboard-copy-txt")')
_PILCROW = re.compile(r'<a class="anchor-link"[^<>]*>[^<>]*</a>')
_TOOLS = (
    '<div class="pua-tools" data-search-exclude>'
    '<label><input type="checkbox" id="pua-code"> Show code</label>'
    '<a href="notebooks/{}" download>Download notebook</a></div>'
)


def render(report: Report, site: Path) -> None:
    """Build the site in this folder, which is emptied first."""
    # The theme's notice about a future MkDocs is for us, not for whoever reads their logs.
    os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")
    # Or nbconvert would try out every exporter that it has, which takes a second.
    os.environ.setdefault("NBCONVERT_DISABLE_CONFIG_EXPORTERS", "1")
    # Strict mode counts warnings with a handler, which would otherwise keep them from the user.
    logging.getLogger("mkdocs").addHandler(logging.lastResort or logging.NullHandler())
    try:
        config = load_config(str(resource("mkdocs.yml")), site_dir=str(site), hooks=[], strict=True)
        config.plugins["pua"] = ReportPlugin(report)
        build(config)
    except MkDocsException as error:
        raise PuaError(f"the site could not be built: {error}") from None


class ReportPlugin(BasePlugin[LegacyConfig]):
    def __init__(self, report: Report) -> None:
        self.report = report
        self.own = {path.name: path for path in report.notebooks}
        self.left_out: set[str] = set()

    @event_priority(100)  # before mkdocs-jupyter looks for notebooks
    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> None:
        logs, first = SharedLogs(self.report.logs), copies.first_cell_of_report(self.report.logs)
        ours = {path.name: path for path in copies.sources()}
        sources = ours | self.own
        copied = {name: copies.copy(sources[name], first, self.report.compare) for name in sources}
        # mkdocs-jupyter reads only files. The copies to download overwrite these in the end.
        folder = Path(config.site_dir, "notebooks")
        new = {name: File(name, str(folder), config.site_dir, False) for name in sources}
        _check_names([*files.documentation_pages(), *new.values()])
        # A warning is for whoever edits a notebook, in Jupyter.
        with notebooks.started() as shell, warnings.catch_warnings(action="ignore"):
            for done, (name, notebook) in enumerate(copied.items(), 1):
                download = File.generated(config, f"notebooks/{name}", content=writes(notebook))
                if self._has_page(shell, name, notebook, logs):
                    write(folder / name, json.dumps(notebook))
                    files.append(new[name])
                else:
                    self.left_out.add(name)
                files.append(download)
                self.report.progress(done, len(sources) + 1)
        added: pages.Nav = [
            {pages.title(copied[name]) or self.own[name].stem: name}
            for name in self.own
            if name not in ours and name not in self.left_out
        ]
        config.nav = pages.without(config.nav or [], self.left_out)
        config.nav[_AFTER_RESULTS:_AFTER_RESULTS] = [{"Your notebooks": added}] if added else []
        files.append(File.generated(config, "assets/plotly.min.js", content=get_plotlyjs()))
        for name, content in timelines.scripts(logs, self.report.policy):
            write(Path(config.site_dir, name), content)

    def _has_page(
        self, shell: notebooks.Shell, name: str, notebook: NotebookNode, logs: Logs
    ) -> bool:
        """Run a notebook. One of the user's works in its own folder, as in Jupyter."""
        names = {"pua_lib": pua_lib, "logs": SharedLogs(logs), "policy": self.report.policy}
        own = self.own.get(name)
        try:
            with notebooks.text_free() if own and not logs.text else nullcontext():
                shell.run_notebook(notebook, names, own.parent if own else Path())
        except PuaError as error:
            raise PuaError(f"{own or name} failed in {error}") from error.__cause__
        needs = pages.trim(notebook)
        if needs and own:
            logging.getLogger(__name__).warning("%s gets no page: it needs %s.", name, needs)
        return not needs or name == "index.ipynb"

    def on_page_markdown(self, markdown: str, /, *, page: Page, **_: object) -> str:
        def unless_left_out(link: re.Match[str]) -> str:
            return link[1] if link[2] in self.left_out else link[0]

        if _is_notebook(page):
            return markdown
        return generated.expand(_NOTEBOOK_LINK.sub(unless_left_out, markdown), self.report)

    @event_priority(100)  # before the page is indexed for search
    def on_page_content(self, html: str, /, *, page: Page, files: Files, **_: object) -> str:
        name = page.file.src_uri

        def to_page(link: re.Match[str]) -> str:
            wanted = PurePosixPath(unquote(link[2])).name
            if target := files.get_file_from_path(wanted):
                return f'{link[1]}href="{target.url_relative_to(page.file)}'
            if wanted not in self.left_out and name not in self.own:
                log.warning("%s links to %s, which is no page", name, link[2])
            return f'{link[1]}data-missing="'

        if page.is_homepage:
            page.meta["hide"] = ["toc"]
        html = _LINK.sub(to_page, html).replace("<a data-href=", "<a href=")
        html = _cells(html, name) if _is_notebook(page) else html
        has_results = _is_notebook(page) or name == "timeline.md"
        if (has_results or filters(self.report.logs)) and 'class="pua-source"' not in html:
            about = source(self.report.logs, self.report.policy)
            html = f"<div data-search-exclude>{about}</div>{html}"
        return html

    def on_post_page(self, output: str, /, *, page: Page, **_: object) -> str:
        # The theme knows one language for the whole site.
        is_chinese = page.file.name == "zh"
        return output.replace('<html lang="en"', '<html lang="zh"', 1) if is_chinese else output

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        # This page alone needs to know the site's address. The host has one of its own.
        Path(config.site_dir, "404.html").unlink(missing_ok=True)

    def on_serve(self, server: LiveReloadServer, /, **_: object) -> None:
        server.watch(str(resource("notebooks")))


def _check_names(files: list[File]) -> None:
    """Some file systems take capitals for small letters."""
    taken = {"404": "the page for a wrong address"}
    for file in files:
        if (other := taken.setdefault(file.name.lower(), file.src_uri)) != file.src_uri:
            raise PuaError(f"{file.src_uri} would take the place of {other}; rename the notebook")


def _is_notebook(page: Page) -> bool:
    return page.file.src_uri.endswith(".ipynb")


def _cells(html: str, name: str) -> str:
    """Around the cells lie 600 kB of Jupyter's styles, and scripts that call other servers."""
    found = _CELLS.search(html)
    if not found or _REMOTE.search(found[0]):
        raise PuaError(
            f"the page of {name} could load scripts from other servers; take out the cell that "
            "shows one, or if there is none, reinstall pua-lib to get mkdocs-jupyter's own template"
        )
    cells = found[0].replace('class="highlight-ipynb', 'class="highlight')
    # The theme would put such an id in a selector, where it is not valid, and fetch Mermaid.
    cells = re.sub(r' id="cell-id=\d+"| class="mermaid"', "", cells)
    # Search leaves out the folded code, and tables, whose cells it would run together.
    cells = _UNSEARCHED.sub(r"\g<0> data-search-exclude", _PILCROW.sub("", cells))
    return _TOOLS.format(quote(name)) + cells
