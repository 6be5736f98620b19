import pytest

from pua_lib import load_policy, replay, tune
from pua_lib.analysis.tuning.peers import peer_alarms
from tests.analysis.tuning.planted import logs_of, planted_total, retries, two_models


def test_a_planted_signal_is_found_and_replays_as_it_was_fitted(tmp_path):
    logs = logs_of(planted_total())
    found = tune(logs)
    fit, tuned = found.figures["fit"], found.figures["tuned"]
    assert (found.verdict, fit["signal"], fit["levels"][0]) == ("better", "total", 7)
    assert (tuned["recall"], tuned["false_alarms"]) == (1, 0)
    assert (tuned["auroc"], found.figures["beats_step_count"]) == (pytest.approx(1), True)
    (tmp_path / "fit.toml").write_text(found.policy)
    steps = replay(logs, tmp_path / "fit.toml")
    assert set(steps.session[steps.nudge]) == set(logs.sessions.query("~resolved").session)


def test_telling_models_apart_earns_nothing_and_each_can_have_its_own(tmp_path):
    found = tune(logs_of(two_models(320)), signal="total", by_model=True)
    assert (found.verdict, found.figures["advice"]) == ("no_better", "keep")
    assert (found.figures["tuned"]["false_alarms"] < 0.1, found.figures["beats"]) == (True, [])
    moved = {it["tested_on"]: it["tuned"]["false_alarms"] for it in found.figures["transfers"]}
    assert moved["calm"] < 0.05 < 0.5 < moved["rough"]
    assert found.figures["per_model"].keys() == moved.keys()
    (tmp_path / "fit.toml").write_text(found.policy)
    models = load_policy(tmp_path / "fit.toml").models
    assert models["calm"].levels[0] < models["rough"].levels[0]


def test_a_late_nudge_catches_nothing_and_a_sub_agents_counts_for_its_parent():
    runs = [("." * 9 + "SeSeS", False)] * 20 + [(retries(3), False)] * 5 + [(".", True)] * 30
    runs += [("SeSeS", None, {"parent": "s0000"}), ("", False)]
    found = tune(logs_of(runs), signal="attempts")
    assert (found.figures["in_use"]["caught"], found.figures["in_use"]["stuck"]) == (6, 26)
    assert found.figures["in_use"]["calls_left"] == len(retries(3)) - len("...SeSeS")


def test_groups_are_compared_on_their_shared_tasks_also_with_too_little_to_fit():
    runs = [
        (".", group == "with" or task > 5, {"task": f"t{task}", "group": group})
        for task in range(8)
        for group in ("with", "without")
    ]
    found = tune(logs_of(runs))
    (pair,) = found.figures["groups"]
    assert (pair["tasks"], pair["difference"], pair["p"]) == (8, -0.75, 2 / 2**6)
    assert (found.verdict, found.policy) == ("too_little_data", None)
    assert "14 more failing sessions and 20 more successful" in found.figures["details"][0]


@pytest.mark.parametrize(
    ("story", "nudges"),
    [("PPPPPP", ([3], [4], [2])), ("PFPFPFPFPF", ([5], [9], [])), ("PP.PP", ([], [], []))],
)
def test_other_agents_rules_nudge_once_in_a_loop(story, nudges):
    found = peer_alarms(logs_of([(story, None)])).values()
    assert tuple(each.call[each.nudge].tolist() for each in found) == nudges
