"""Who can read a report, and what may replace it."""

import os
import shutil
import subprocess
import sys

import pytest

import pua_lib
from pua_lib import charts
from pua_lib.site import build
from pua_lib.site.report import Report
from tests.analysis.planted import load
from tests.conftest import require
from tests.site.test_report import build_with, report
from tests.trials.test_report import DESIGN, lines, records

PAGES = "index.html", "assets/deep/a.js"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")


@pytest.fixture(params=[0o000, 0o022])
def umask(request):
    usual = os.umask(request.param)
    yield request.param
    assert os.umask(usual) == request.param


@pytest.fixture
def seen_by_git(tmp_path):
    git = [require(shutil.which("git"), "git"), "-C", tmp_path]
    subprocess.run([*git, "init", "-q"], check=True)
    return lambda: subprocess.check_output([*git, "ls-files", "-o", "--exclude-standard"]).split()


def modes(folder):
    return {path.stat().st_mode & 0o777 for path in (folder, *folder.rglob("*"))}


def earlier_report(folder, source):
    """As 0.2.0 left it."""
    (folder / "assets/deep").mkdir(parents=True)
    (folder / "index.html").write_text(f"<html>{source}</html>")
    (folder / ".pua-report").write_text(
        "`pua report` made the files listed below, and replaces them at the next build.\nindex.html"
    )
    return folder


WITH_TEXT = '<p class="pua-source"><b>Your logs.</b> Pages hold paths and scrubbed excerpts;'
TEXT_FREE = '<p class="pua-source"><b>Your logs.</b> Text-free: no excerpts or paths,'


@posix
@pytest.mark.parametrize("is_new", [True, False])
def test_text_is_private_until_a_text_free_report_replaces_it(
    monkeypatch, tmp_path, umask, seen_by_git, is_new
):
    folder = tmp_path / "out" if is_new else earlier_report(tmp_path / "out", WITH_TEXT)
    for _ in range(2):
        build_with(monkeypatch, folder, *PAGES, text=True)
        assert (modes(folder), seen_by_git()) == ({0o700, 0o600}, [])
    build_with(monkeypatch, folder, *PAGES)
    assert modes(folder) == {0o777 & ~umask, 0o666 & ~umask}
    assert seen_by_git() == [b"out/.pua-report", b"out/assets/deep/a.js", b"out/index.html"]


@posix
def test_a_draft_is_private_too(monkeypatch, tmp_path, umask, seen_by_git):
    def draft(_, site):
        site.mkdir()
        (site / "index.html").write_text("text")
        assert (modes(site.parent), seen_by_git()) == ({0o700, 0o600}, [])

    monkeypatch.setattr(build, "render", draft)
    build.build(report(text=True), tmp_path / "out")


def test_a_users_own_gitignore_stays(monkeypatch, tmp_path, seen_by_git):
    folder = earlier_report(tmp_path / "out", WITH_TEXT)
    (folder / ".gitignore").write_text("!index.html")
    build_with(monkeypatch, folder, *PAGES, text=True)
    assert seen_by_git() == []
    assert load(tmp_path / "out", "a").problems.empty
    build_with(monkeypatch, folder, *PAGES)
    assert (folder / ".gitignore").read_text() == "!index.html"


@pytest.mark.parametrize("is_old", [False, True])
def test_text_does_not_replace_a_text_free_report(monkeypatch, tmp_path, is_old):
    folder = tmp_path / "pua-report"
    earlier_report(folder, TEXT_FREE) if is_old else build_with(monkeypatch, folder, "index.html")
    before = (folder / "index.html").read_text()
    with pytest.raises(pua_lib.PuaError, match=r"text-free report.*--no-text.*another folder"):
        build_with(monkeypatch, folder, *PAGES, text=True)
    assert (folder / "index.html").read_text() == before


def test_the_bundled_report_gives_way_only_in_the_usual_folder(monkeypatch, tmp_path):
    source = charts.source(pua_lib.load(host="pi"))
    build_with(monkeypatch, earlier_report(tmp_path / "pua-report", source), *PAGES, text=True)
    with pytest.raises(pua_lib.PuaError, match="text-free report"):
        build_with(monkeypatch, earlier_report(tmp_path / "public", source), *PAGES, text=True)


@pytest.mark.parametrize(
    ("file", "content"),
    [("acme", ""), ("a", 'name = "acme"'), ("stuck", "pressure.max_nudges = 9")],
)
def test_without_text_only_a_preset_is_named(tmp_path, file, content):
    (path := tmp_path / f"{file}.toml").write_text(content)
    logs, policy = load(tmp_path / "logs", "a", no_text=True), pua_lib.load_policy(path)
    assert Report(logs, policy).policy.name == "custom"
    assert Report(logs, pua_lib.load_policy("tuned")).policy.name == "tuned"
    assert Report(pua_lib.load(tmp_path / "logs"), policy).policy == policy


@pytest.mark.parametrize("no_text", [False, True])
def test_without_text_a_trial_does_not_name_its_policy(tmp_path, no_text):
    trial = [DESIGN._replace(policy="acme"), *records([True] * 4, [False] * 4)]
    (tmp_path / "trial.jsonl").write_text(lines(trial))
    logs = load(tmp_path / "logs", "a", no_text=no_text)
    assert ("acme" in str(pua_lib.trial_report(logs, files=[tmp_path / "trial.jsonl"]))) != no_text
