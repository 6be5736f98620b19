from operator import attrgetter

import pytest
from typer.testing import CliRunner

import pua_lib
from pua_lib.cli.app import application
from tests.release import scripted
from tests.release.pinned import HERE, columns, frames, parameters, pinned, printed_keys

API, COMMANDS, OUTPUTS = pinned("api"), pinned("commands"), pinned("outputs")
# The changelog names the successor of each. Only a fit to outcomes can lack sessions.
WITHDRAWN_WITHOUT_OUTCOMES = ".needs[]."
del OUTPUTS["tune MANY --target failures --json"]
COMMANDS["pua tune"]["choices"].remove("failures")
WITHDRAWN_KEYS = ("[].weekly", "[].projects")
WITHDRAWN_COLUMNS = {"replay": {"tokens"}, "Logs.calls": {"tokens"}, "gaps": {"weekly", "projects"}}


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """A store of all the scripted sessions, with their outcomes."""
    folder = tmp_path_factory.mktemp("many")
    logs, outcomes = scripted.write(folder)
    pua_lib.ingest(logs, outcomes=outcomes, store=folder / "store")
    return folder / "store"


@pytest.fixture
def pua(tmp_path, monkeypatch):
    """In this process, since there are dozens of commands."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(
        application(), list(map(str, words)), catch_exceptions=False
    )


@pytest.fixture
def logs():
    return pua_lib.load(HERE / "store")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_takes_its_flags(command, pua):
    old = COMMANDS[command]
    options = [word for flag in old.get("options", ()) for word in (flag, "1")]
    # An unknown command or flag is refused before --help is obeyed, and no value is checked.
    run = pua(*command.split()[1:], *old.get("switches", ()), *options, "--help")
    assert run.exit_code == 0, run.stderr
    assert [each for each in old.get("choices", ()) if each not in run.stdout] == []


def test_help_does_not_excuse_what_is_unknown(pua):
    assert pua("gaps", "--unknown", "--help").exit_code == 2
    assert pua("loop", "unknown", "--help").exit_code == 2


@pytest.mark.parametrize("command", OUTPUTS)
def test_an_output_has_its_keys(command, pua, many):
    if command.startswith("plan"):
        pua("plan", "init")
    stores = {"STORE": HERE / "store", "MANY": many}
    run = pua(*(stores.get(word, word) for word in command.split()))
    assert run.exit_code == 0, run.stderr
    missing = set(OUTPUTS[command]) - printed_keys(command, run.stdout)
    if command.startswith("tune STORE"):
        missing = {key for key in missing if not key.startswith(WITHDRAWN_WITHOUT_OUTCOMES)}
    assert [key for key in missing if not key.endswith(WITHDRAWN_KEYS)] == []


def test_the_names_are_public():
    assert set(API["names"]) <= set(pua_lib.__all__)
    assert issubclass(pua_lib.PuaError, Exception)


@pytest.mark.parametrize("name", API["signatures"])
def test_a_function_takes_its_arguments(name):
    old, new = API["signatures"][name], parameters(attrgetter(name)(pua_lib))
    positional = [each for each in old if each["kind"] != "KEYWORD_ONLY"]
    assert new[: len(positional)] == positional
    defaults = {each["name"]: each.get("default", ...) for each in new}
    # Its default was the budget for lasting failures.
    old = [each | {"default": None} if each["name"] == "nudges_per_100" else each for each in old]
    assert {each["name"]: each.get("default", ...) for each in old}.items() <= defaults.items()
    added = [each for each in new if each["name"] not in {known["name"] for known in old}]
    assert all("default" in each or each["kind"].startswith("VAR_") for each in added)


def test_the_results_have_their_attributes(logs):
    tuning = pua_lib.tune(logs)
    assert isinstance(logs, pua_lib.Logs)
    assert isinstance(tuning, pua_lib.Tuning)
    assert [name for name in API["Logs"] if not hasattr(logs, name)] == []
    # It was a named tuple, so it can be unpacked too.
    assert [getattr(tuning, name) for name in API["Tuning"]] == list(tuning)


def test_the_frames_have_their_columns(logs):
    tables = [name[5:] for name in API["columns"] if name.startswith("Logs.")]
    for name, frame in frames(logs, tables).items():
        missing = dict(API["columns"][name].items() - columns(frame).items())
        assert missing.keys() == WITHDRAWN_COLUMNS.get(name, set()), name
