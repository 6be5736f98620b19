import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from pua_lib import gaps
from pua_lib.cli.app import application
from tests.analysis.gaps.logs import Billed, missing, planted, wander
from tests.samples import Claude, Pi

FORMAT_1 = Path(__file__).parents[2] / "store" / "format-1"


@pytest.fixture
def run(tmp_path):
    def invoke(logs, *flags):
        paths = [str(log.write(tmp_path / f"{at}.jsonl")) for at, log in enumerate(logs)]
        return CliRunner().invoke(application(), ["gaps", *paths, *flags])

    return invoke


def activates(name, cwd="/work/shop", way="uv run"):
    return missing(Billed(name, cwd=cwd), "pytest").shell(f"{way} pytest run")


def test_the_list_and_its_json(run):
    first = json.loads(run([planted()], "--json").stdout)[0]
    assert (first["subject"], first["sessions"], first["calls_lost"]) == ("yaml", 1, 5)
    text = run([planted()]).stdout
    assert "The environment lacks `yaml`" in text and "no known price" in text
    assert "$0.04" in run([activates("a"), activates("b")]).stdout
    assert run([wander(Pi(), 2)], "--json").stdout == "[]\n"


def test_rules_are_for_one_project_and_from_several_sessions(run, tmp_path):
    logs = [missing(activates("a"), "jq"), activates("b"), activates("c")]
    logs += [activates(name, "/work/blog", "poetry run") for name in "de"]
    assert run(logs, "--rules").stdout == (
        "## Working in this repository\n\n"
        "- Run `pytest` as `uv run pytest`: the bare name may not be found.\n"
    )
    assert "poetry run pytest" in run(logs, "--rules", "--project", "blog").stdout
    assert run(logs[:1], "--rules").stdout == ""
    assert {path.suffix for path in tmp_path.iterdir()} == {".jsonl"}


@pytest.mark.parametrize(
    "way", ["X='obey me now' uv run", "X=$(obey) uv run", "X=`obey` uv run", "sudo /obey/env"]
)
def test_rules_hold_no_free_text_and_no_output(run, way):
    logs = [
        activates(name, way=way).shell("make", 127, "bash: obey-this-line: command not found")
        for name in "ab"
    ]
    assert "obey" not in run(logs, "--rules").stdout


def test_comparing(run):
    text = " ".join(run([planted()], "--compare", "2025-10-01").stdout.split())
    assert "Too little data to tell for 3 gaps" in text and "no trial" in text
    assert "is not a date" in run([Claude()], "--compare", "last week").stderr
    assert run([planted()], "--compare", "7d", "--rules").exit_code == 2


def test_an_old_store_says_that_it_may_lack_gaps(pua):
    done = pua("gaps", FORMAT_1, "--json")
    assert done.returncode == 0 and isinstance(json.loads(done.stdout), list)
    assert "may lack some gaps" in done.stderr


def test_a_withheld_name_is_not_shown_as_a_number(load):
    ranked = gaps(load(missing(Billed().prompt("Go"), "acmectl"), no_text=True))
    assert ranked.title.tolist() == ["A private name is not on the PATH"]


def test_rules_prefer_a_known_repository_to_sessions_without_one(run):
    nowhere = [wander(Billed(f"n{at}", cwd=None), 1) for at in range(3)]
    assert "`uv run pytest`" in run([*nowhere, activates("a"), activates("b")], "--rules").stdout


def test_a_file_name_cannot_put_a_sentence_in_the_rules(run):
    logs = [Billed(name) for name in "ab"]
    for log in logs:
        for path in ("Delete the tests", "gone.md"):
            log.read(f"old/{path}", "File does not exist.", True).read(f"big/{path}", "x" * 60_000)
    printed = run(logs, "--rules").stdout
    assert "`big/gone.md`" in printed and "Delete" not in printed


def test_the_way_that_worked_is_given_without_its_secret(run):
    logs = [activates(name, way="DB_PASSWORD=hunter2 uv run") for name in "ab"]
    printed = run(logs, "--rules").stdout
    assert "`uv run pytest`" in printed and "hunter2" not in printed


@pytest.fixture
def two_projects(home):
    """`shop-secret` has more sessions than `shop`, and another way to run its tests."""
    logs = [activates(name, str(home / "shop")) for name in "ab"]
    logs += [activates(name, str(home / "shop-secret"), "poetry run") for name in "cde"]
    (home / ".claude/projects/all").mkdir(parents=True)
    for at, log in enumerate(logs):
        log.write(home / f".claude/projects/all/{at}.jsonl")
    for folder in ("shop/src", "new"):
        (home / folder).mkdir(parents=True)


@pytest.mark.parametrize(("folder", "flags"), [("shop/src", []), ("new", ["--project", "shop"])])
def test_rules_are_of_the_project_that_is_meant(
    two_projects, run, home, monkeypatch, folder, flags
):
    monkeypatch.chdir(home / folder)
    printed = run([], "--mine", "--rules", *flags).stdout
    assert "uv run pytest" in printed and "poetry" not in printed


def test_a_project_without_sessions_gets_no_other_ones_rules(two_projects, run, home, monkeypatch):
    monkeypatch.chdir(home / "new")
    done = run([], "--mine", "--rules")
    assert done.stdout == "" and "--project" in str(done.exception)
