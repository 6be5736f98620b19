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
    """Those that need the bundled site run on one worker, so that it is built once."""
    for item in items:
        if "site" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("site"))


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The bundled site, as plain MkDocs builds it. Shared: do not change it."""
    folder, home = tmp_path_factory.mktemp("site"), str(tmp_path_factory.mktemp("home"))
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    built = subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--strict", "-d", folder],
        cwd=resource("mkdocs.yml").parent,
        env=kept | {"HOME": home, "USERPROFILE": home},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert built.returncode == 0, built.stderr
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


@pytest.fixture
def visit(browser):
    """Open a built page from its file. A script error or an outside request fails the test."""

    @contextmanager
    def open_page(path, fragment="", **options):
        faults = []
        with browser.new_context(offline=True, **options) as context:
            context.set_default_timeout(120_000)  # plotly is slow to load on a busy machine
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append((page.url, error.message)))
            page.on("requestfailed", lambda request: faults.append(request.url))
            page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent.url))
            go_to(page, path, fragment)
            yield page
        assert faults == [], path.name

    return open_page
