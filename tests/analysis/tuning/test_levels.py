"""All four thresholds: what each level does, and how each is fitted."""

import pytest

from pua_lib import PuaError, load_policy, replay, tune
from pua_lib.core.events import Prompt
from tests.analysis.tuning.planted import call, logs_of, noisy


def test_the_rows_of_a_ladder():
    runs = [("FFF..P..", True), ("FF....", False), ("FF.", None), ("..", True), ("", None)]
    figures = tune(logs_of(runs), "pua").figures
    first, second, third, _ = figures["levels"]
    assert first == {
        "level": 1,
        "threshold": 2,
        "sessions": 3,
        "nudges": 3,
        "nudges_per_100": pytest.approx(300 / 19),
        "gave_way": pytest.approx(1 / 3, abs=1e-6),
        "calls_after": 4,
        "labelled": 2,
        "failed": 1,
    }
    assert [second[key] for key in ("sessions", "gave_way", "calls_after", "failed")] == [
        1,
        1,
        3,
        0,
    ]
    assert [third[key] for key in ("sessions", "gave_way", "calls_after")] == [0, None, None]
    assert [figures["ladders"]["in_use"][key] for key in ("sessions_nudged", "sessions")] == [3, 5]


def test_the_ladder_of_the_policy_is_scored_with_its_signal():
    figures = tune(logs_of([("SeSeS", None), ("SS.", None)]), "stuck").figures
    assert [(row["threshold"], row["sessions"]) for row in figures["levels"][:2]] == [
        (3, 1),
        (4, 0),
    ]


def test_a_given_ladder_changes_nothing_else(tmp_path):
    (tmp_path / "base.toml").write_text(
        'extends = "pi-pua-x"\npressure.max_nudges = 2\n'
        '[models."own*"]\nlevels = [1, 2, 3, 4]\n[models.capped]\nmax_nudges = 1\n[models.same]'
    )
    base = load_policy(tmp_path / "base.toml")
    logs = logs_of([([Prompt(frustrated_pi_pua_x=True), *"FF."], None)])
    (tmp_path / "new.toml").write_text(tune(logs, base, levels=[3, 4, 6, 9], signal="total").policy)
    new, chosen = load_policy(tmp_path / "new.toml"), {"signal": "total", "levels": (3, 4, 6, 9)}
    models = {name: own._replace(**chosen) for name, own in base.models.items()}
    assert new == base._replace(
        name="new",
        pressure=base.pressure._replace(**chosen),
        models=models | {"own*": base.models["own*"]},
    )


@pytest.mark.parametrize(
    "wrong",
    [
        {"levels": [3, 4, 6]},
        {"levels": "3,4,6,9"},
        {"levels": [1, 2, 3, float("nan")]},
        {"levels": [1, 2, 3, 4], "signal": "weighted"},
        {"signal": "mood"},
    ],
)
def test_wrong_choices_are_refused(wrong):
    with pytest.raises(PuaError, match=next(iter(wrong))):
        tune(logs_of([("F", None)]), **wrong)


def test_each_level_is_fitted_to_its_own_budget():
    # Of 159 successful sessions, 15, 7, 3 and 1 may reach the four levels.
    totals = [2] * 144 + [5] * 8 + [6] * 4 + [20] * 2 + [30]
    runs = [("x." * total + "...", True) for total in totals] + [("x." * 9, False)] * 20
    fit = tune(logs_of(runs), signal="total", false_alarms=0.1).figures["fit"]
    assert (fit["levels"], fit["budgets"]) == ([3, 6, 7, 21], [0.1, 0.05, 0.025, 0.0125])


def test_without_outcomes_each_level_keeps_its_share_of_the_nudges():
    logs = logs_of([(story, None) for story, *_ in noisy()])
    figures = tune(logs, signal="decay", nudges_per_100=4).figures
    for row, budget in zip(
        figures["ladders"]["fit"]["rows"], figures["fit"]["budgets"], strict=True
    ):
        assert budget / 2 < row["nudges_per_100"] <= budget


CLOSER_LOOK = call("S")._replace(input="the same test, verbose")


@pytest.mark.parametrize(
    ("signal", "good", "bad"),
    [
        ("attempts", ["S", CLOSER_LOOK, *".ee......."], "SeS.e......."),
        ("steps", "x.e.", "x.e" + "r" * 9),
    ],
)
def test_attempts_and_steps_are_candidates(signal, good, bad, tmp_path):
    logs = logs_of([(good, True)] * 40 + [(bad, False)] * 20)
    _, figures, text = tune(logs)
    assert (figures["fit"]["signal"], figures["tuned"]["recall"]) == (signal, 1)
    (tmp_path / "fit.toml").write_text(text)
    assert replay(logs, tmp_path / "fit.toml").query("nudge").session.nunique() == 20
