"""Every command and policy in the manual, run as a reader would: a page at a time, in order."""

import re
import shlex
import shutil
import time
from contextlib import ExitStack
from pathlib import Path
from socketserver import BaseServer
from textwrap import dedent

import pytest
from typer.testing import CliRunner

from pua_lib import charts, ingest, load_policy
from pua_lib.cli.app import app
from pua_lib.files import write
from pua_lib.site import build
from tests.live.conftest import Agent
from tests.live.test_references_sync import API, DOWNLOAD, github  # noqa: F401
from tests.samples import Claude

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Setting up is what `.ci/run` itself does, and the test starts its own cluster.
SET_UP = r"(?:\w+=\S+ )*(?:make|pip|python -m venv|python benchmarks/|pytest|dask|\. |\.venv|cd )"
SCHEDULER, RUNS = "tcp://head:8786", "/shared/runs"


def blocks(page, language):
    found = re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", page.read_text(encoding="utf-8"))
    return list(map(dedent, found))


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("toml")
def test_every_policy_loads(page, tmp_path):
    for text in blocks(page, "toml"):
        (tmp_path / "example.toml").write_text(text, encoding="utf-8")
        assert load_policy(tmp_path / "example.toml").name == "example"


@pytest.fixture
def reader(home, tmp_path, monkeypatch, github):  # noqa: F811
    """Someone with recent logs and a live session, in the project `shop`."""
    monkeypatch.chdir(tmp_path)
    rows = ["session,resolved"]
    for number in range(6):
        start = time.time() - 86_400 * (number + 1)
        log = Claude(f"3a9b{number}", cwd=str(tmp_path / "shop"), start=start).prompt("Fix it")
        for attempt in range(number):
            log.shell(f"pytest -k case{attempt}", 1, "sh: pytest: command not found")
        log.shell("ls", 0, "app").say("Done.").write(tmp_path / f"runs/{number}.jsonl")
        rows.append(f"{number}.jsonl,{number % 2}")
    (tmp_path / "outcomes.csv").write_text("\n".join(rows))
    shutil.copytree(tmp_path / "runs", home / ".claude/projects/shop")
    for name, project, when in ("3f2a", "client-work", start), ("old", "blog", 1.7e9):
        log = Claude(name, cwd=str(home / project), start=when).shell(f"ls {project}")
        log.write(home / f".claude/projects/{project}/{name}.jsonl")
    shutil.copytree(ROOT / "data/examples", tmp_path / "data/examples")
    Agent(tmp_path).reply("SessionStart", source="startup")
    github[f"{API}/zipball/main"] = github[DOWNLOAD]

    # The tests of the site build real ones. Here that would take a minute a page.
    monkeypatch.setattr(
        build, "render", lambda report, site: write(site / "index.html", charts.source(report.logs))
    )
    monkeypatch.setattr(BaseServer, "serve_forever", lambda server: None)


@pages_with("sh")
def test_every_command_runs(page, reader, home):
    text = "".join(blocks(page, "sh")).replace("\\\n", " ").replace(RUNS, "runs")
    if "forget ~/pua-store" in text:
        ingest(home / ".claude", store=home / "pua-store")
    with ExitStack() as stack:
        if SCHEDULER in text:
            cluster = pytest.importorskip("distributed").LocalCluster(
                n_workers=1,
                processes=False,
                host="127.0.0.1",
                protocol="tcp",
                dashboard_address=None,
            )
            text = text.replace(SCHEDULER, stack.enter_context(cluster).scheduler_address)
        for line in text.splitlines():
            words = shlex.split(line.partition(" > ")[0], comments=True)
            if not words or re.match(SET_UP, line):
                continue
            assert words[0] == "pua", line
            words = [re.sub("^~", str(home), word) for word in words[1:]]
            words += ["--port", "0"] * ("--serve" in words)
            result = CliRunner().invoke(app, words, input="y\n")
            assert result.exit_code == 0, (line, result.output, result.exception)


def test_the_readme_example_prints_what_it_says(capsys):
    exec(blocks(ROOT / "README.md", "python")[0])
    printed = capsys.readouterr().out
    assert printed.startswith("0 False\n0 False\n1 True\n")
    assert "3 attempts have ended in the same error" in printed
