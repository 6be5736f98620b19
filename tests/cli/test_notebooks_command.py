import pytest
from typer.testing import CliRunner

import pua_lib
from pua_lib.cli.app import application
from pua_lib.site import copies
from tests.analysis.planted import load
from tests.notebooks.running import cells


def pua(*arguments):
    return CliRunner().invoke(application(), ["notebooks", *map(str, arguments)])


def first_cell(path):
    return next(text for kind, text in cells(path) if kind == "code")


def test_a_copy_loads_the_named_logs_from_any_folder(tmp_path, monkeypatch):
    odd = "it's OUTCOMES = None 日志"
    load(tmp_path / odd, "aP", "a")
    monkeypatch.chdir(tmp_path)
    assert pua("out", odd, "--policy", "pua-3.5", "--session", "s01").exit_code == 0
    monkeypatch.chdir(tmp_path / "out")
    for source in copies.sources():
        names = {}
        exec(first_cell(tmp_path / "out" / source.name), names)
        assert (list(names["logs"].sessions.session), names["policy"].name) == (["s01"], "pua-3.5")


def test_an_edited_notebook_is_kept(tmp_path):
    (tmp_path / "cost.ipynb").write_text("mine")
    assert "Kept" in pua(tmp_path).stderr
    assert (tmp_path / "cost.ipynb").read_text() == "mine"
    assert len(list(tmp_path.glob("*.ipynb"))) == len(copies.sources())


def test_logs_that_do_not_exist_are_refused_before_anything_is_written(tmp_path):
    assert "does not exist" in str(pua(tmp_path / "out", tmp_path / "typo").exception)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("no_text", [False, True])
def test_a_reports_copies_name_its_logs_unless_it_is_text_free(tmp_path, no_text):
    policy = tmp_path / "secret-policy.toml"
    policy.write_text("version = 1\n")
    load(tmp_path / "secret-logs", "aP")
    logs = pua_lib.load(tmp_path / "secret-logs", policy=policy, session="s00", no_text=no_text)
    content = copies.first_cell_of_report(logs)
    named = [text in content for text in ("secret-logs", "secret-policy", "s00")]
    assert named == [not no_text] * 3
    assert ("Set LOGS" in content) == no_text
