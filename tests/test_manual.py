"""Every example in the manual, run as a reader would: a page at a time, in order.

A `text` block right after an example is what it prints, with `...` for anything.
"""

import os
import re
import shlex
import shutil
import time
from contextlib import ExitStack
from doctest import ELLIPSIS, NORMALIZE_WHITESPACE, OutputChecker
from glob import glob
from pathlib import Path
from socketserver import BaseServer
from textwrap import dedent

import pandas as pd
import pytest
import yaml
from scipy.stats import binomtest
from typer.testing import CliRunner

from pua_lib import charts, ingest, load, load_policy
from pua_lib.cli.app import application
from pua_lib.files import write
from pua_lib.site import build
from tests.live.conftest import Agent
from tests.live.test_references_sync import API, DOWNLOAD, github  # noqa: F401
from tests.samples import Claude

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Setting up is what `.ci/run` itself does, and the test starts its own cluster.
SET_UP = r"#|(?:\w+=\S+ )*(?:make|pip|python -m venv|python benchmarks/|pytest|dask|\. |\.venv|cd )"
SCHEDULER = "tcp://head:8786"
# The reader below has few calls, and one gap.
STAND_INS = {"/shared/runs": "runs", "per-100 0.2": "per-100 50", " ID ": " c9aa6b38 "}
EXAMPLE = r"(?ms)^ *```(sh|python)\n(.*?)^ *```\n(?:\n```text\n(.*?)^```)?"
# What a command prints for the reader below, by a pattern for its words. The first match counts.
PRINTS = {
    "report .*--no-text": r"index\.html: [68] sessions, 2[13] calls, text-free",
    "report": r"index\.html: [68] sessions, 2[13] calls",
    "ingest": "6 sessions, 21 calls, with paths",
    "forget": "To forget: 1 of 8 sessions",
    "gaps .*--digest": "## New\n\n- `pytest` is not on the PATH",
    "gaps .*--rules": "uv run|^$",
    "gaps .*--json": '"gap": ?"missing_program"',
    "gaps --(adopt|dismiss|undo)": "pytest|c9aa6b",
    "gaps": r"1\. `pytest` is not on the PATH",
    "replay .*--by call": "3a9b5 +1 +Bash +failed +2 .* pytest -k case1",
    "replay": r"3a9b5 +claude-code +\S+ \S+ +6 +5",
    "show .*--at 1": "▶ Call 1: Bash, failed",
    "show": "Session 3a9b0",
    "review .*--export": "23 moments",
    "review": r"Review at http://127\.0\.0\.1",
    "tune .*--(labels|levels|nudges)": "thresholds",
    "tune": r"would give \d+ nudges? here",
    "audit": "0 breaches in 7 sessions",
    "notebooks": r"gaps\.ipynb",
    "install": r"Created .*settings\.json",
    "doctor": "installed +yes",
    "live language": "is zh for all sessions",
    "live policy": "The policy is",
    "label": "Labelled: success",
    "references sync": "3 added",
    "trial start": "Planned size: (563|400)",
    "trial status": "0 of the planned 563",
    "trial export": '"by":"nudge"',
    "trial report": "too_little_data",
    "trial stop": "Stopped",
    "loop cancel": "cancelled",
    "loop": "iteration +1 of 10",
    "plan": r"task_plan\.md",
    "team": "No sub-agent is",
}


def blocks(page, language):
    found = re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", page.read_text(encoding="utf-8"))
    return list(map(dedent, found))


def pages_with(*languages):
    pages = [page for page in PAGES if any(blocks(page, each) for each in languages)]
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
    (tmp_path / ".git").mkdir()
    rows = ["session,resolved"]
    for number in range(6):
        start = time.time() - 86_400 * (number + 1)
        log = Claude(f"3a9b{number}", cwd=str(tmp_path / "shop"), start=start).prompt("Fix it")
        for attempt in range(number):
            log.shell(f"pytest -k case{attempt}", 1, "sh: pytest: command not found")
        log.shell(f"uv run pytest -k case{number - 1}", 0, "1 passed").say("Done.")
        log.write(tmp_path / f"runs/{number}.jsonl")
        rows.append(f"{number}.jsonl,{number % 2}")
    (tmp_path / "outcomes.csv").write_text("\n".join(rows))
    shutil.copytree(tmp_path / "runs", home / ".claude/projects/shop")
    for name, project, when in ("3f2a", "client-work", start), ("old", "blog", 1.7e9):
        log = Claude(name, cwd=str(home / project), start=when).shell(f"ls {project}")
        log.write(home / f".claude/projects/{project}/{name}.jsonl")
    shutil.copytree(ROOT / "data/examples", tmp_path / "data/examples")
    shutil.copytree(tmp_path / "runs", tmp_path / "data/corpus")
    Agent(tmp_path).reply("SessionStart", source="startup")
    github[f"{API}/zipball/main"] = github[DOWNLOAD]

    # The tests of the site build real ones. Here that would take a minute a page.
    monkeypatch.setattr(
        build, "render", lambda report, site: write(site / "index.html", charts.source(report.logs))
    )
    monkeypatch.setattr(BaseServer, "serve_forever", lambda server: None)


def run(line, is_shown=False):
    """One line of a shell, as far as the manual uses one. Gives what it prints."""
    command, _, file = line.partition(" > ")
    first, *words = shlex.split(os.path.expandvars(command), comments=True)
    assert first == "pua", line
    words = [it for word in map(os.path.expanduser, words) for it in sorted(glob(word)) or [word]]  # noqa: PTH207
    result = CliRunner().invoke(
        application(), words + ["--port", "0"] * ("--serve" in words), input="y\n"
    )
    assert result.exit_code == 0, (line, result.output, result.exception)
    if "--export" in words:  # The reader answers.
        sheet = Path(words[words.index("--export") + 1], "labels.csv")
        pd.read_csv(sheet, dtype=str).assign(stuck="yes").to_csv(sheet, index=False)
    if file:
        Path(file.split()[0]).write_text(result.stdout, encoding="utf-8")
    wanted = next(text for pattern, text in PRINTS.items() if re.match(pattern, " ".join(words)))
    assert is_shown or re.search(wanted, result.stdout), (line, result.output)
    return result.stdout


@pages_with("sh", "python")
def test_every_example_prints_what_it_should(page, reader, tmp_path, monkeypatch, capsys):
    text = page.read_text("utf-8").replace("\\\n", " ")
    for placeholder, own in STAND_INS.items():
        text = text.replace(placeholder, own)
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
        names = {}
        for language, code, shown in re.findall(EXAMPLE, text):
            # The reader's few logs stand in for the bundled ones, unless the page shows the result.
            monkeypatch.setattr(
                "pua_lib.store.logs.resource", (ROOT if shown else tmp_path).joinpath
            )
            if language == "sh":
                lines = (line.strip() for line in code.splitlines())
                printed = "".join(run(it, shown) for it in lines if it and not re.match(SET_UP, it))
            elif "minisweagent" in code or page.name == "notebooks.md":
                continue  # These are run with the real clients, and in a notebook.
            else:
                capsys.readouterr()
                exec(dedent(code), names)
                printed = capsys.readouterr().out
                assert bool(printed) == bool(shown), printed
            flags = ELLIPSIS | NORMALIZE_WHITESPACE
            assert OutputChecker().check_output(shown or "...", printed, flags), printed


def test_the_counts_of_failures_are_those_of_the_bundled_logs():
    logs, page = load(), (ROOT / "docs/failures.md").read_text("utf-8")
    failed = logs.calls.query("outcome == 'failed'").merge(logs.sessions[["session", "host"]])
    counts = len(logs.calls), len(failed), failed.masked.sum()
    said = ["Of their {:,} calls, {:,} failed, {:,} of them masked.".format(*counts)]
    for _, other in failed.failure_class.eq("other").groupby(failed.host == "mini-swe-agent"):
        rate = binomtest(int(other.sum()), len(other))
        low, high = rate.proportion_ci(method="wilson")
        said.append(f"{rate.k} of {rate.n:,} ({rate.statistic:.1%}) | {low:.1%} to {high:.1%}")
    assert [words for words in said if words not in page] == []


def test_the_readmes_steps(reader):
    steps = re.findall(r"(?m)^\| \d\. \w+ \| `(.*?)`", (ROOT / "README.md").read_text("utf-8"))
    assert [bool(run(step)) for step in steps] == [True] * 5


def test_the_weekly_job(reader, home, tmp_path, monkeypatch):
    job = yaml.safe_load(blocks(ROOT / "docs/team.md", "yaml")[0])["jobs"]["weekly"]
    steps = {step.get("uses", "").partition("@")[0]: step for step in job["steps"]}
    for number, log in enumerate(sorted(Path("runs").iterdir())):
        person = ("dev", "ops")[number % 2]
        ingest(log, store=f"checkout/stores/{person}", person=person)
    shutil.rmtree("runs"), shutil.rmtree(home / ".claude")
    monkeypatch.chdir("checkout")
    monkeypatch.setenv("PROJECT", job["env"]["PROJECT"])
    proposal = steps["peter-evans/create-pull-request"]["with"]

    def week():
        shutil.rmtree("team-store", ignore_errors=True)
        for line in steps[""]["run"].splitlines():
            run(line)
        return Path(proposal["add-paths"]).read_text("utf-8")

    rules = week()
    assert "uv run" in rules and "pytest" in Path(proposal["body-path"]).read_text("utf-8")
    site = Path(steps["actions/upload-pages-artifact"]["with"]["path"])
    assert "Text-free" in (site / "index.html").read_text("utf-8")
    assert week() == rules
