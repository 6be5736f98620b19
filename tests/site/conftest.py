import csv
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from pua_lib.resources import resource
from tests.conftest import require


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Those that need the same site run on one worker, so that it is built once."""
    for item in items:
        for name in {"site", "own_site"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(name))


def run_python(home, cwd, *arguments):
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    env = kept | {"HOME": str(home), "USERPROFILE": str(home)}
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=env,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The bundled site, as plain MkDocs builds it. Shared: do not change it."""
    folder, home = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("home")
    run_python(
        home, resource("mkdocs.yml").parent, "-m", "mkdocs", "build", "--strict", "-d", folder
    )
    return folder


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    path = require(os.environ.get("PUA_CHROMIUM") or shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


def go_to(page, path, fragment=""):
    """Wait until its figures are drawn. A new visit for each page would cost far more."""
    page.goto(path.as_uri() + fragment)
    for figure in page.locator(".pua-figure").all():
        figure.locator(".trace, .hm").first.wait_for(state="attached")


def downloaded(page, table=0):
    """The rows of a table's CSV."""
    with page.expect_download() as download:
        page.locator(".pua-csv:visible").nth(table).click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture
def visit(browser):
    """Open a built page from its file. A script error or an outside request fails the test."""

    @contextmanager
    def open_page(path, fragment="", **options):
        faults = []

        def failed(request):
            if request.failure != "net::ERR_ABORTED":  # Following a link cuts a request short.
                faults.append(request.url)

        with browser.new_context(offline=True, **options) as context:
            context.set_default_timeout(120_000)  # plotly is slow to load on a busy machine
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append((page.url, error.message)))
            page.on("requestfailed", failed)
            page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent.url))
            go_to(page, path, fragment)
            yield page
        assert faults == [], path.name

    return open_page
