"""A harness's trial through `Monitor`."""

import pytest

import pua_lib
from pua_lib import Monitor, PuaError
from pua_lib.monitor import Advice
from tests.live.test_trial import figures, pua


@pytest.fixture
def file(tmp_path):
    pua("trial", "start", "--file", tmp_path / "trial.jsonl", "--size", "80", "--policy", "pua")
    return tmp_path / "trial.jsonl"


def is_told(monitor):
    advice = [monitor.call(f"make {part}", exit_code=1, output="error: no") for part in "ab"][-1]
    assert advice.message or advice == Advice()
    return advice.nudge


@pytest.mark.parametrize(("sign", "verdict"), [(True, "helps"), (False, "harms")])
def test_a_harness_goes_from_start_to_a_verdict(file, tmp_path, home, sign, verdict):
    rows = ["session,resolved"]
    for run in range(80):
        told = is_told(Monitor("pua", id=f"run {run}", task=f"task {run % 20}", trial=file))
        rows.append(f"run {run},{told == sign}")
    (tmp_path / "outcomes.csv").write_text("\n".join(rows))
    found = figures("--file", file, "--outcomes", tmp_path / "outcomes.csv")
    assert (found["verdict"], found["units"], found["repeated_tasks"]) == (verdict, 80, 20)
    assert found["effect"]["value"] == (1 if sign else -1)
    assert not (home / ".pua").exists()


def test_logs_add_tokens_and_tasks_name_outcomes(file, tmp_path):
    for run in range(30):
        monitor = Monitor(
            "pua", id=f"odd id {run}", task=f"t{run}", log=tmp_path / "log", trial=file
        )
        monitor.record("reply", output_tokens=3000 if is_told(monitor) else 1000)
    (tmp_path / "results.json").write_text('{"resolved_ids": ["t0", "t1"], "error_ids": ["t2"]}')
    logs = pua_lib.load(tmp_path / "log")
    report = pua_lib.trial_report(logs, files=[file], outcomes=tmp_path / "results.json")
    assert report.figures["token_ratio"]["value"] == 3
    assert report.units.outcome.dropna().tolist() == [True, True, False]


def test_sub_agents_and_restored_monitors_keep_the_arm(file):
    for run in range(8):
        top = Monitor.restore(Monitor("pua", id=f"top{run}", trial=file).save(), trial=file)
        child = Monitor("pua", id=f"child{run}", parent=f"top{run}", trial=file)
        grandchild = Monitor("pua", parent=f"child{run}", trial=file)
        assert is_told(top) == is_told(child) == is_told(grandchild)
    assert len(pua_lib.trial_report(files=[file]).units) == 8


def test_no_record_goes_where_it_could_not_be_read(file):
    monitor = Monitor("pua", id="a", trial=file)
    file.write_text(file.read_text(), "utf-16")
    with pytest.raises(PuaError, match="save it as UTF-8"):
        Monitor("pua", id="b", trial=file)
    file.unlink()
    with pytest.raises(PuaError, match="cannot write the trial file"):
        is_told(monitor)
    assert not file.exists()


def test_mistakes_are_named(file, tmp_path):
    (tmp_path / "other.csv").write_text("session,resolved\n")
    for message, attempt in {
        "give it as trial=": lambda: Monitor.restore(Monitor("pua", id="a", trial=file).save()),
        "tests the policy pua": lambda: Monitor("stuck", id="a", trial=file),
        "give an id or a log": lambda: Monitor("pua", trial=file),
        "is missing": lambda: Monitor("pua", id="a", trial=tmp_path / "none"),
        "does not begin": lambda: Monitor("pua", id="a", trial=tmp_path / "other.csv"),
        "exists": lambda: pua("trial", "start", "--file", file),
    }.items():
        with pytest.raises(PuaError, match=message):
            attempt()
