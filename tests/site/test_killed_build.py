import os
import signal
import subprocess
import sys

import pytest

from tests.samples import Claude
from tests.site.test_notebooks import write_notebook
from tests.site.test_report import all_text, build_with

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")

# Dies in a cell, once the results of another notebook are on disk.
WHILE_RUNNING = """
from pathlib import Path
from pua_lib.cli import main
from pua_lib.site import copies

sources = copies.sources
copies.sources = lambda: sources(Path())
main()
"""
# Dies when half of the new site is in place.
WHILE_SWAPPING = """
import os, sys
from pathlib import Path
from pua_lib import load, load_policy
from pua_lib.site import build
from pua_lib.site.report import Report

def write(_, site):
    site.mkdir()
    for name in "abc":
        (site / name).write_text("plantedfolder")

def rename(source, target, real=Path.rename):
    return os.kill(os.getpid(), 9) if source.name == "c" else real(source, target)

build.render, Path.rename = write, rename
build.build(Report(load("a.jsonl"), load_policy()), Path("site"))
"""


def build_until(script, number, folder, home):
    """The exit code. The temporary folder must stay without text."""
    Claude(cwd="/work/plantedfolder").shell("ls", 2).write(folder / "a.jsonl")
    write_notebook(folder / "1-shows.ipynb", "logs.sessions.project[0]")
    write_notebook(folder / "2-dies.ipynb", f"import os; os.kill(os.getpid(), {int(number)})")
    (temporary := folder / "tmp").mkdir()
    env = {"HOME": home, "PATH": os.defpath, "TMPDIR": temporary}
    command = [sys.executable, "-c", script, "report", "a.jsonl", "-o", "site"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=False)
    assert all_text(temporary) == ""
    return done.returncode


@pytest.mark.parametrize("script", [WHILE_RUNNING, WHILE_SWAPPING], ids=["running", "swapping"])
def test_the_next_build_leaves_nothing_private(script, tmp_path, home, monkeypatch):
    site = tmp_path / "site"
    assert build_until(script, signal.SIGKILL, tmp_path, home) == -signal.SIGKILL
    assert "plantedfolder" in all_text(site)
    build_with(monkeypatch, site, "index.html")
    assert {path.name for path in site.iterdir()} == {".pua-report", "index.html"}


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_build_that_is_told_to_stop_leaves_nothing(name, tmp_path, home):
    number = getattr(signal, name)
    # As in a terminal, even if the tests run under nohup.
    script = f"import signal; signal.signal(signal.{name}, signal.SIG_DFL){WHILE_RUNNING}"
    assert build_until(script, number, tmp_path, home) == 128 + number
    assert not (tmp_path / "site").exists()
