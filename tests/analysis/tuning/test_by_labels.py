import random
import runpy
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from pua_lib import PuaError, load_policy, replay, tune
from pua_lib.analysis.shared import SharedLogs
from pua_lib.analysis.tuning import thresholds
from pua_lib.analysis.tuning.moments import draw
from pua_lib.analysis.tuning.rules import bundled_labels, bundled_logs
from pua_lib.analysis.tuning.scoring import located, scores, tally
from pua_lib.analysis.tuning.tries import alarms, tries
from tests.analysis.tuning.planted import logs_of, retries, spans

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
advised = runpy.run_path(str(BENCHMARKS / "planted.py"))["advised"]


@pytest.fixture(scope="module")
def history():
    """Sixty sessions, in each of which one error takes from one to eight attempts."""
    rng = random.Random(0)
    lengths = rng.choices(range(1, 9), [8, 8, 5, 4, 3, 2, 1, 1], k=60)
    return SharedLogs(logs_of([(retries(length), None) for length in lengths]))


@pytest.fixture(scope="module")
def real():
    return SharedLogs(bundled_logs())


def written(found, tmp_path):
    (tmp_path / "fit.toml").write_text(found.policy)
    return load_policy(tmp_path / "fit.toml")


@pytest.mark.parametrize("first", [2, 5])
def test_forty_answers_recover_a_planted_preference(history, first):
    assert [advised(history, first, 0, seed) for seed in range(2)] == [first] * 2


def test_random_answers_nearly_always_keep_the_thresholds(history):
    assert [advised(history, 3, 0.5, seed) for seed in range(6)].count("keep") >= 5


def test_other_thresholds_nudge_where_a_replay_does(real):
    policy = thresholds.with_levels(load_policy(), (2, 3, 5, 6))
    found, steps = alarms(real, policy, tries(real, policy)), replay(real, policy)
    assert found.call[found.nudge].tolist() == steps.index[steps.nudge].tolist()
    assert steps.obstacle.nunique() > 2


def test_the_bundled_labels_are_the_benchmarks_stretches(real):
    labels, stretches = bundled_labels(), pd.read_csv(BENCHMARKS / "labels/stretches.csv")
    follows = labels.groupby("session")["last"].shift(fill_value=-1) + 1
    assert labels["first"].tolist() == follows.tolist()
    assert set(labels.session) == set(real.calls.session)
    # A reader that counts a call more or fewer shifts a span within its margin.
    covered = labels.groupby("session")["last"].max() + 1
    assert (abs(covered - real.calls.session.value_counts()) <= 2).mean() > 0.95
    pairs = stretches.merge(labels[labels.stuck], on="session")
    assert len(pairs.query("first_y <= last_x <= last_y")) == labels.stuck.sum()


def test_a_draw_spreads_and_its_weights_give_back_the_totals(history):
    failed = history.calls.set_index(["session", "index"]).outcome == "failed"
    draws = [
        draw(history, 40, seed=seed).join(failed, on=["session", "last"]) for seed in range(10)
    ]
    drawn = pd.concat(draws)
    assert not any(each.duplicated(["session", "last"]).any() for each in draws)
    assert failed.mean() * 3 < drawn.outcome.mean() < 1
    assert drawn.weight.mean() == pytest.approx(len(failed), rel=0.1)
    assert (drawn.weight * drawn.outcome).mean() == pytest.approx(failed.sum(), rel=0.1)


def test_a_draw_ends_when_every_call_is_known():
    logs = logs_of([("SeS", None), ("", None)])
    assert sorted(draw(logs, 40, spans((0, 0, 0, True)))["last"]) == [1, 2]
    assert draw(logs, 40, spans((0, 0, 2, True))).empty


def test_rates_allow_for_the_weights():
    logs = logs_of([("....", None)] * 2)
    answers = spans((0, 0, 0, True), (1, 0, 0, False), (0, 3, 3, True), (1, 3, 3, False))
    nudges = pd.DataFrame({"call": [0, 4], "nudge": True})
    found = scores(tally(located(logs, answers.assign(weight=[4, 12, 36, 400])), nudges))
    assert (found["right"], found["wrong"], found["caught"], found["stuck"]) == (1, 1, 1, 2)
    assert (found["precision"], found["recall"]) == (0.25, 0.1)
    # Had the heaviest quiet call been stuck as well.
    assert found["recall_interval"][0] <= 1 / 110


def test_calls_in_no_row_are_unknown_and_few_labels_change_nothing(tmp_path):
    logs = logs_of([(retries(4), None)] * 3)
    found = tune(logs, labels=spans((0, 0, 30, False), (1, 0, 30, True)))
    in_use = found.rules.set_index("rule").loc["in_use"]
    assert (in_use.nudges, in_use.right, in_use.wrong) == (6, 1, 2)
    assert found.figures["headline"].startswith("Keep your thresholds. With them, 1 of 3 nudges")
    assert written(found, tmp_path) == load_policy()._replace(name="fit")


def test_a_level_says_whether_and_when_the_check_then_passed():
    logs = logs_of([(retries(3), None), ("SeSeSeS..", None)])
    first, second, *_ = tune(logs, labels=spans((0, 0, 0, False))).figures["levels"]
    assert (first["sessions"], first["gave_way"], first["calls_after"]) == (2, 0.5, 3)
    assert (second["nudges"], second["gave_way"], second["calls_after"]) == (1, 0, 2)


def test_one_sessions_labels_prove_nothing_about_others():
    logs = logs_of([("".join([retries(2)] * 20), None)])
    found = tune(logs, labels=spans(*((0, at, at, True) for at in range(len(logs.calls)))))
    assert found.figures["advice"] == "keep"


def test_each_kind_gets_its_own_thresholds_and_none_is_lost(tmp_path):
    logs = logs_of([("SeS", None)] * 12 + [("rr", None)] * 12)
    found = tune(logs, labels=spans(*((at, 0, 2, at < 12) for at in range(24))))
    policy = written(found, tmp_path)
    assert (policy.watch("error").levels[0], policy.watch("loop").levels[0]) == (2, 3)
    assert thresholds.watched(policy) == thresholds.watched(load_policy())
    assert replay(logs, policy).nudge.sum() == found.figures["fit"]["nudges"] == 12


@pytest.mark.parametrize(("precision", "first"), [(0.1, 2), (0.5, 3), (0.95, 4)])
def test_a_higher_precision_raises_the_threshold(precision, first):
    logs = logs_of([("SeS", None)] * 30 + [("SeSeS", None)] * 30)
    labels = [(at, 2, 2, at < 12) for at in range(30)] + [
        (at, 4, 4, at < 50) for at in range(30, 60)
    ]
    found = tune(logs, labels=spans(*labels), precision=precision)
    assert tomllib.loads(found.policy)["pressure"]["levels"][0] == first


def test_precision_to_spare_is_spent_on_catching_more():
    logs = logs_of([("SeS", None)] * 40 + [("SeSeS", None)] * 80)
    seconds = [(at, 2, 2, at < 18) for at in range(40)]
    found = tune(logs, labels=spans(*seconds, *((at, 4, 4, True) for at in range(40, 120))))
    assert (found.figures["advice"], found.figures["fit"]["levels"][0]) == ("switch", 2)


def test_a_higher_level_waits_for_surer_attempts():
    logs = logs_of([("SeSeSeS", None)] * 60)
    labels = [(at, 4, 4, True) for at in range(60)] + [(at, 6, 6, at % 2) for at in range(60)]
    assert tune(logs, labels=spans(*labels)).figures["fit"]["levels"] == [3, 5, 6, 7]


def test_failures_in_a_row_are_not_kept_without_proof(tmp_path):
    found = tune(logs_of([(retries(3), None)] * 2), "pua", labels=spans((0, 0, 30, True)))
    assert (found.verdict, found.figures["advice"]) == ("no_better", "switch")
    policy, shipped = written(found, tmp_path), load_policy()
    assert (policy.pressure, policy.obstacles) == (shipped.pressure, shipped.obstacles)


@pytest.mark.parametrize(
    "wrong",
    [
        {"precision": 1},
        {"target": "failures"},
        {"signal": "weighted"},
        {"levels": [3, 3, 4, 5]},
        {"kinds": {"eror": [2]}},
        {"kinds": {"error": [3, 2]}},
    ],
)
def test_a_wrong_argument_is_named(history, wrong):
    with pytest.raises(PuaError, match=r"precision|target|weights|rising|eror"):
        tune(history, **wrong)
