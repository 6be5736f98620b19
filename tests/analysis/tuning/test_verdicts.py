"""The tuner must not claim what the data cannot show."""

import random

import pytest

from benchmarks.shuffles import shuffled
from pua_lib import replay, tune
from pua_lib.core.events import Reply
from tests.analysis.tuning.planted import logs_of, planted_total, two_models


def test_outcomes_shuffled_within_each_model_seldom_show_a_gain():
    runs = shuffled(logs_of(two_models()), 20)
    assert sum(run.beats("chance") or run.verdict == "better" for run in runs) <= 1


@pytest.mark.parametrize("differ_by", ["model", "host"])
def test_telling_two_agents_apart_is_no_gain(differ_by):
    runs = [(story, ok, {differ_by: facts["model"]}) for story, ok, facts in two_models(300)]
    figures = tune(logs_of(runs), false_alarms=0.2).figures
    assert (figures["verdict"], figures["advice"], figures["beats"]) == ("no_better", "keep", [])
    assert figures["headline"].startswith("Keep your policy")
    # The same runs, with nothing to say which agent made them, do seem to show one.
    assert "chance" in tune(logs_of([run[:2] for run in runs]), false_alarms=0.2).figures["beats"]


@pytest.mark.parametrize("by_model", [False, True])
def test_the_written_policy_keeps_the_budget_for_each_model(by_model, tmp_path):
    logs = logs_of(two_models(300))
    (tmp_path / "fit.toml").write_text(tune(logs, by_model=by_model, false_alarms=0.1).policy)
    nudged = replay(logs, tmp_path / "fit.toml").query("nudge").session
    successful = logs.sessions.query("resolved")
    false_alarms = successful.session.isin(nudged).groupby(successful.model).mean()
    assert 0 < false_alarms.max() <= 0.1


def capped_runs():
    """Most failing runs, and some successful ones, hit a cap. Lone failures tell a little."""
    rng, runs = random.Random(4), []
    for number in range(240):
        resolved = number % 2 == 0
        length = 30 if number % 20 < (4 if resolved else 14) else rng.randint(12, 26)
        start = "x.x.x." if not resolved and number % 12 == 1 else "x."
        runs.append((start.ljust(length, "."), resolved))
    return runs


def test_ties_at_a_step_cap_are_reported_and_are_no_win():
    figures = tune(logs_of(capped_runs())).figures
    (cap,) = figures["step_caps"]
    assert [cap[key] for key in ("cap", "sessions", "failed", "other_failed")] == [30, 108, 84, 36]
    assert figures["baselines"]["step_count"]["recall"] == 0 < figures["tuned"]["recall"]
    assert ("step_count" in figures["beats"], figures["as_good"][0]) == (False, "step_count")


def test_step_count_is_given_its_share_of_the_tied_runs():
    figures = tune(logs_of(capped_runs()), signal="steps", false_alarms=0.3).figures
    assert figures["rivals"]["step_count"] == pytest.approx(figures["tuned"]["recall"], abs=0.03)
    assert figures["rivals"]["step_count"] >= 0.7


def test_a_cap_may_count_replies_and_a_mere_longest_run_is_none():
    runs = [([*[Reply()] * min(length, 20), *"." * length], False) for length in range(5, 35)]
    (cap,) = tune(logs_of(runs)).figures["step_caps"]
    assert (cap["cap"], cap["counted_in"], cap["sessions"]) == (20, "replies", 15)
    even = [("." * length, False) for length in range(10, 15)] * 10
    assert tune(logs_of(even)).figures["step_caps"] == []


def test_it_says_switch_with_the_trade_and_then_keep(tmp_path):
    logs = logs_of(planted_total())
    _, figures, text = tune(logs)
    assert figures["headline"] == (
        "Switch to the fitted policy, and catch 100.0% of failing sessions at 0.0% false alarms, "
        "against 0.0% at 0.0% for the ladder in use."
    )
    assert figures["as_good"] == []
    (tmp_path / "fit.toml").write_text(text)
    assert tune(logs, tmp_path / "fit.toml").figures["advice"] == "keep"


@pytest.mark.parametrize(("first", "advice"), [(7, "switch"), (1, "keep")])
def test_a_given_ladder_is_judged_against_the_one_in_use(first, advice):
    figures = tune(logs_of(planted_total()), signal="total", levels=[first, 8, 9, 10]).figures
    assert figures["advice"] == advice
    assert f"the levels {first},8,9,10" in figures["headline"]


@pytest.mark.parametrize(("budget", "is_over"), [(0.05, True), (0.95, False)])
def test_keep_says_when_the_ladder_in_use_is_over_the_budget(budget, is_over):
    headline = tune(logs_of(two_models()), false_alarms=budget).figures["headline"]
    proviso = " if you accept more than the budget of 5% false alarms" if is_over else ""
    assert headline.startswith(f"Keep your policy{proviso}: ")
