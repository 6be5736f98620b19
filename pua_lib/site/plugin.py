"""Makes MkDocs build a report: it adds the notebooks, their data and the generated parts."""

import json
import logging
import os
import re
import warnings
from pathlib import Path, PurePosixPath

from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.config.base import LegacyConfig
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import MkDocsException
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from plotly.offline import get_plotlyjs

import pua_lib
from pua_lib.analysis.shared import SharedLogs
from pua_lib.errors import PuaError
from pua_lib.files import write
from pua_lib.resources import resource
from pua_lib.site import copies, generated, notebooks, timelines
from pua_lib.site.report import Report

log = logging.getLogger("mkdocs.plugins.pua")

_LINK = re.compile(r'(<a [^<>]*?href=")([\w./-]+\.(?:md|ipynb))(?=["#])')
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

    @event_priority(100)  # before mkdocs-jupyter looks for notebooks
    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> None:
        logs, policy, sources = SharedLogs(self.report.logs), self.report.policy, copies.sources()
        # mkdocs-jupyter reads only files. The copies to download overwrite these in the end.
        folder = Path(config.site_dir, "notebooks")
        # A warning is for whoever edits a notebook, in Jupyter.
        with notebooks.started() as shell, warnings.catch_warnings(action="ignore"):
            for done, source in enumerate(sources, 1):
                names = {"pua_lib": pua_lib, "logs": SharedLogs(logs), "policy": policy}
                write(folder / source.name, json.dumps(shell.run_notebook(source, names)))
                files.append(File(source.name, str(folder), config.site_dir, False))
                self.report.progress(done, len(sources) + 1)
        for name, content in copies.of_report(logs):
            files.append(File.generated(config, f"notebooks/{name}", content=content))
        files.append(File.generated(config, "assets/plotly.min.js", content=get_plotlyjs()))
        for name, content in timelines.scripts(logs, policy):
            write(Path(config.site_dir, name), content)

    def on_page_markdown(self, markdown: str, /, *, page: Page, **_: object) -> str:
        return markdown if _is_notebook(page) else generated.expand(markdown, self.report)

    @event_priority(100)  # before the page is indexed for search
    def on_page_content(self, html: str, /, *, page: Page, files: Files, **_: object) -> str:
        def to_page(link: re.Match[str]) -> str:
            target = files.get_file_from_path(PurePosixPath(link[2]).name)
            if target is None:
                log.warning("%s links to %s, which is no page", page.file.src_uri, link[2])
                return link[0]
            return link[1] + target.url_relative_to(page.file)

        if page.is_homepage:
            page.meta["hide"] = ["toc"]
        html = _LINK.sub(to_page, html).replace("<a data-href=", "<a href=")
        return _cells(html, page.file.src_uri) if _is_notebook(page) else html

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        # This page alone needs to know the site's address. The host has one of its own.
        Path(config.site_dir, "404.html").unlink(missing_ok=True)

    def on_serve(self, server: LiveReloadServer, /, **_: object) -> None:
        server.watch(str(resource("notebooks")))


def _is_notebook(page: Page) -> bool:
    return page.file.src_uri.endswith(".ipynb")


def _cells(html: str, name: str) -> str:
    """Around the cells lie 600 kB of Jupyter's styles, and scripts that call other servers."""
    found = _CELLS.search(html)
    if not found or _REMOTE.search(found[0]):
        raise PuaError(
            f"the page of {name} could load scripts from other servers: a cell shows one, or the "
            "template of mkdocs-jupyter or nbconvert is not the one expected; reinstall pua-lib"
        )
    cells = found[0].replace('class="highlight-ipynb', 'class="highlight')
    # Search leaves out the folded code, and tables, whose cells it would run together.
    cells = _UNSEARCHED.sub(r"\g<0> data-search-exclude", _PILCROW.sub("", cells))
    return _TOOLS.format(name) + cells
