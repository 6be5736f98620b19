import random

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from pua_lib import load_policy, replay
from pua_lib.analysis.tuning.bootstrap import Bootstrap, area, estimate, recall_at
from pua_lib.analysis.tuning.fitting import SIGNALS, Fitter, folds
from pua_lib.analysis.tuning.groups import compare_groups
from pua_lib.analysis.tuning.ladders import replay_trace
from pua_lib.analysis.tuning.peers import peer_alarms
from pua_lib.analysis.tuning.policy_file import policy_text
from pua_lib.analysis.tuning.result import tune
from pua_lib.analysis.tuning.study import fitted_policy, make_target, tunable
from pua_lib.analysis.tuning.traces import trace
from pua_lib.core.events import Prompt, Reply
from tests.analysis.tuning.planted import call, logs_of, noisy, planted_total
from tests.detect.calls import shell

BASE = tunable(load_policy("pua"))


def target_of(runs, name="outcomes"):
    logs = logs_of(runs)
    return make_target(logs, name, trace(logs, BASE))


def test_a_planted_threshold_is_found():
    figures = tune(logs_of(planted_total())).figures
    assert (figures["verdict"], figures["fit"]["signal"]) == ("better", "total")
    assert figures["fit"]["levels"] == [7, 8, 9, 10]
    assert (figures["tuned"]["recall"], figures["tuned"]["false_alarms"]) == (1, 0)
    assert figures["as_shipped"]["recall"] == 0


def test_a_better_cut_off_on_the_same_streak_is_not_called_better():
    runs = [("x" * (6 if number % 2 else 4) + "." * 20, number % 2 == 0) for number in range(100)]
    figures = tune(logs_of(runs)).figures
    assert (figures["verdict"], figures["fit"]["levels"][0]) == ("no_better", 5)
    assert figures["advice"] == "switch"


def test_no_task_or_family_is_on_both_sides_of_a_fold():
    runs = [*noisy(60), ("x", None, {"parent": "s0007"}), ("x", True, {"forked_from": "s0020"})]
    target, tested = target_of(runs, "failures"), 0
    everything = np.ones(len(target.units), bool)
    for train, test in folds(target.unit_group, everything, 5, np.random.default_rng(0)):
        for column in ("task", "family"):
            assert not set(target.units[column][train].dropna()) & set(target.units[column][test])
        tested += test
    assert set(tested) == {1}


def test_a_fit_ignores_the_outcomes_that_it_is_not_given():
    runs, train = noisy(), np.arange(150) < 100

    def fit(runs):
        fitter = Fitter(target_of(runs), 0.05)
        fitted = fitter.fit("weighted", train)
        return fitter.choose(train, np.random.default_rng(0)), fitted.weights, list(fitted.levels)

    flipped = [(story, not resolved, facts) for story, resolved, facts in runs[100:]]
    assert fit(runs[:100] + flipped) == fit(runs)


@pytest.mark.parametrize("name", ["outcomes", "failures"])
@pytest.mark.parametrize("signal", SIGNALS)
def test_the_written_policy_gives_exactly_the_fitted_nudges(tmp_path, name, signal):
    runs = noisy(140)
    for story, *_ in runs[::2]:
        story.insert(10, Prompt(frustrated_default=len(story) % 2 == 0))
    logs = logs_of(runs)
    rows = trace(logs, BASE)
    target = make_target(logs, name, rows)
    fitter = Fitter(target, 0.1 if name == "outcomes" else 2, by_model=True)
    fit = fitter.fit(signal, np.ones(140, bool))
    policy = fitted_policy(BASE, fit)
    (tmp_path / "fit.toml").write_text(policy_text(policy, ["A header."]))
    fitted = target.rows.iloc[fitter.nudges(fit, fitter.view(signal, fit.weights))]
    steps, columns = replay(logs, tmp_path / "fit.toml"), ["session", "level", "nudge"]
    assert (
        replay_trace(rows, policy)[columns].to_numpy().tolist()
        == steps[columns].to_numpy().tolist()
    )
    replayed = steps.query("nudge")
    assert set(fit.models) == {"a", "b"}
    assert len(fitted) > 0
    assert (
        fitted[["session", "index"]].to_numpy().tolist()
        == replayed[["session", "index"]].to_numpy().tolist()
    )
    if name == "failures":
        assert len(replayed) <= 0.02 * len(logs.calls)


@pytest.mark.parametrize("signal", SIGNALS)
def test_cutting_off_the_future_changes_no_earlier_level(signal):
    weights = BASE.pressure.weights._make([0.3] * 8)
    policy = BASE._replace(pressure=BASE.pressure._replace(signal=signal, weights=weights))
    runs = noisy(30)
    whole = replay(logs_of(runs), policy).query("index < 12")
    cut = replay(logs_of([(story[:12], resolved) for story, resolved, _ in runs]), policy)
    assert whole.level.tolist() == cut.level.tolist()
    assert cut.level.max() > 0


def test_a_late_nudge_is_no_catch_but_still_a_false_alarm_and_sub_agents_count():
    runs = [
        ("xx...", False),
        (".xx..", False),
        ("...xx", True),
        (".", True),
        ("xx", None, {"parent": "s0003"}),
    ]
    view = Fitter(target_of(runs), 0.05).view("streak", {})
    assert (view.high >= 2).tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    ("story", "lasting"),
    [
        ("F" + "." * 9 + "P", [False]),
        ("FeF" + "." * 8 + "P.", [True, False]),
        ("FF" + "." * 10, [True]),
        # Not run again in time, cut off by the end of the log, and no check at all.
        ("F" + "." * 10 + "P", []),
        ("FF" + "." * 8, []),
        ("xxxx" + "." * 10, []),
    ],
)
def test_a_failure_lasts_if_its_check_is_run_again_and_has_not_passed(story, lasting):
    assert target_of([(story, None)], "failures").positive.tolist() == lasting


def test_a_failure_that_passes_in_a_wider_run_does_not_last():
    failed = shell("pytest -k tax", "1 failed in 0.1s", 1)
    story = [failed, failed, shell("ruff check . && pytest", "9 passed in 0.1s"), *"." * 10]
    assert target_of([(story, None)], "failures").positive.tolist() == [False, False]


def test_without_outcomes_it_foresees_lasting_failures_and_the_person():
    runs = [
        ([*story[:9], Prompt(frustrated_default=True), *story[9:]], None) for story, *_ in noisy()
    ]
    figures = tune(logs_of(runs), nudges_per_100=3).figures
    assert (figures["target"], figures["unit"]) == ("failures", "failure")
    assert 1 < figures["tuned"]["nudges_per_100"] < 3.3
    assert 0 < figures["stepped_in"] < 1
    assert sum(figures["fit"]["budgets"]) == pytest.approx(3)
    assert figures["levels"][0]["failed"] is None


@pytest.mark.parametrize(
    ("story", "first"),
    [
        ("PPPPP", {"openhands": 3, "gemini_cli": 4, "cline": 2}),
        ("FP" * 5, {"openhands": 5, "gemini_cli": 9}),
        ([*"PP", Prompt(), *"PP"], {"cline": 2}),
        ([Reply(), "x", Reply(), "x", "x", Reply(), "x", "x"], {"cline": 4}),
        ([Reply(), "x", Reply(), "x", ".", Reply(), "x"], {}),
    ],
)
def test_the_peers_rules(story, first):
    logs = logs_of([([call("P")], None), (story, None)])
    alarms = {peer: flags.tolist()[1:] for peer, flags in peer_alarms(logs, logs.calls).items()}
    assert {peer: flags.index(True) for peer, flags in alarms.items() if any(flags)} == first


def test_auroc_agrees_with_scipy():
    rng, everyone = np.random.default_rng(0), np.ones(80, bool)
    scores, positive = rng.integers(5, size=80).astype(float), rng.random(80) < 0.4
    curve = Bootstrap(np.arange(80), everyone, rng).roc(scores, positive, everyone)
    found, pairs = estimate(area(*curve)), positive.sum() * (~positive).sum()
    expected = mannwhitneyu(scores[positive], scores[~positive]).statistic / pairs
    assert found.value == pytest.approx(expected, abs=1e-6)
    assert found.low < found.value < found.high


def test_a_rival_is_interpolated_between_its_cut_offs():
    xs, ys = np.array([[0, 0.02, 0.1, 1], [0, 0.06, 0.3, 1]])[:, :, None]
    assert recall_at(np.array([0.05]), xs, ys) == pytest.approx([0.15])


def test_groups_are_paired_by_task():
    rng = random.Random(0)
    runs = [("", rng.random() < 0.5, {"task": "only", "group": "off"}) for _ in range(20)]
    for task in range(20):
        runs += [
            ("", task < wins, {"task": f"t{task}", "group": group})
            for group, wins in (("off", 5), ("on", 15))
        ]
    (pair,) = compare_groups(logs_of(runs).sessions).itertuples()
    assert (pair.tasks, pair.difference.value) == (20, 0.5)
    assert pair.difference.low > 0
