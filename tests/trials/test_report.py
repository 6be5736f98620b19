import os
import runpy
from pathlib import Path

import numpy as np
import pytest

import pua_lib
from pua_lib.trials import local
from pua_lib.trials.design import Design
from pua_lib.trials.effect import estimate
from pua_lib.trials.pool import Pool
from pua_lib.trials.records import Record, lines
from pua_lib.trials.report import analyse
from tests.in_process import pua  # noqa: F401
from tests.notebooks.running import run

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/trials.py"))
DESIGN = Design("0" * 16, "session", 200, "default", (), "2026-01-01T00:00:00Z")


@pytest.fixture(scope="module")
def cases():
    return BENCHMARK["cases"](pua_lib.load())


@pytest.mark.parametrize("name", ["by session", "by session, paired", "by nudge"])
def test_on_real_sessions_looking_is_safe_and_the_planned_size_has_power(cases, name):
    units, group, size, effect = cases[name]
    _, repeated, baseline = BENCHMARK["simulate"](units, group, size, 0, 200, looks=10).mean()
    assert repeated <= 0.05 < baseline
    assert BENCHMARK["simulate"](units, group, size, effect, 200).power.mean() > 0.72


def test_copies_within_a_session_add_no_certainty():
    random = np.random.default_rng(0)
    values, told = random.random((2, 200)) < 0.5
    once = estimate(values * 1.0, told, 200)
    copied = estimate(values.repeat(5) * 1.0, told.repeat(5), 1000, np.arange(200).repeat(5))
    assert once.value == pytest.approx(values[told].mean() - values[~told].mean())
    assert copied == pytest.approx(once, abs=0.005)


def test_pairing_takes_out_the_difficulty_of_tasks():
    tasks = np.arange(40).repeat(8)
    is_easy = tasks % 2 == 0
    # By bad luck, the easy tasks are told six times in eight, and the hard ones twice.
    told = np.arange(320) % 8 < np.where(is_easy, 6, 2)
    assert estimate(is_easy * 1.0, told, 320).value == 0.5
    assert abs(estimate(is_easy * 1.0, told, 320, tasks=tasks).value) < 0.01


def records(told, untold):
    for number, (arm, resolved) in enumerate(
        [*((True, r) for r in told), *((False, r) for r in untold)]
    ):
        key = DESIGN.key(str(number))
        yield Record(DESIGN.trial, "due", key, key, 1, told=arm)
        yield Record(DESIGN.trial, "outcome", key, resolved=resolved, tokens=1000 + number)


def figures_of(told, untold, design=DESIGN):
    return analyse(Pool(design, list(records(told, untold)), 0)).figures


def arm(good, bad, missing=0):
    return [True] * good + [False] * bad + [None] * missing


@pytest.mark.parametrize(
    ("told", "untold", "verdict"),
    [
        (arm(1, 0), arm(1, 0), "too_little_data"),
        (arm(100, 0), arm(100, 0), "no_clear_effect"),
        (arm(50, 50, 3), arm(50, 50, 3), "no_clear_effect"),
        (arm(80, 20, 5), arm(40, 60, 5), "helps"),
        (arm(40, 60, 5), arm(80, 20, 5), "harms"),
        # The missing outcomes could make the arms equal, or make equal arms differ.
        (arm(100, 0, 100), arm(100, 100), "too_little_data"),
        (arm(80, 20, 40), arm(40, 60, 40), "too_little_data"),
        (arm(40, 60, 40), arm(80, 20, 40), "too_little_data"),
        (arm(50, 50, 40), arm(50, 50, 40), "too_little_data"),
    ],
)
def test_a_verdict_is_one_that_no_missing_outcome_could_overturn(told, untold, verdict):
    figures = figures_of(told, untold)
    assert figures["verdict"] == verdict
    assert (figures["effect"]["low"] < 0 < figures["effect"]["high"]) == ("_" in verdict)
    assert ("Outcomes are missing for" in str(figures["warnings"])) == (None in told)


def test_outcomes_that_go_missing_unevenly_fake_no_effect():
    found = BENCHMARK["with_missing"](BENCHMARK["MISSING"]["uneven"], 0, 10)
    assert set(found) == {"too_little_data"}


def test_the_notebook_says_how_to_start_or_shows_the_trial(tmp_path, monkeypatch):
    logs = pua_lib.load(pua_lib.examples())
    assert "pua trial start" in " ".join(each.words for each in run("trial", logs).values())
    rows = records([True] * 80 + [False] * 20, [True, False] * 50)
    (tmp_path / "trial.jsonl").write_text(lines([DESIGN, *rows]))
    report = pua_lib.trial_report(files=[tmp_path / "trial.jsonl"])
    monkeypatch.setattr(pua_lib, "trial_report", lambda *_, **__: report, raising=False)
    shown = run("trial", logs)
    assert "<b>Verdict: helps. Nudging the agent helps.</b>" in shown["Trial"].markup
    assert "in points: +30.0" in shown["Trial"].words
    assert shown["How do the groups compare?"].bars == {"nudged": 0.8, "control": 0.5}


def test_the_report_says_whether_the_trial_goes_on(pua):  # noqa: F811
    pua("trial", "start")
    assert pua_lib.trial_state() == "The trial is running."
    os.utime(local.latest_file(), (0, 0))
    assert "stalled: the hooks have recorded nothing" in pua_lib.trial_state()
    assert "stalled" in pua("trial", "status").stdout
    pua("live", "policy", "pua")
    assert "stalled: the hooks use another policy" in pua_lib.trial_state()
    pua("off")
    assert "stalled: the hooks do not nudge" in pua_lib.trial_state()
    pua("trial", "stop")
    assert pua_lib.trial_state() == "The trial is stopped."


def test_a_labelled_session_without_a_coin_is_accounted_for():
    idle = Record(DESIGN.trial, "outcome", "f" * 16, resolved=True)
    report = analyse(Pool(DESIGN, [*records([True], [False]), idle], 0))
    assert "no nudge was due: 1 session." in str(report)


@pytest.mark.parametrize("by", ["session", "nudge"])
def test_the_manual_lists_every_key_and_column(by):
    page = (Path(__file__).parents[2] / "docs/trials.md").read_text("utf-8")
    figures, units = analyse(Pool(DESIGN._replace(by=by), [], 0))
    names = [*figures, *figures["arms"]["told"], *units]
    assert [name for name in names if f"`{name}`" not in page] == []
