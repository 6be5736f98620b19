import pandas as pd

from pua_lib import episodes, load_policy, replay, replay_presets
from pua_lib.analysis.shared import SharedLogs, once
from pua_lib.policies import presets
from tests.analysis.planted import load


def test_each_question_is_worked_out_once_a_report(tmp_path):
    logs = load(tmp_path, "aaaP")
    first = SharedLogs(logs)
    second = SharedLogs(first)
    assert [once(first, "a", lambda: 1), once(second, "a", lambda: 2)] == [1, 1]
    assert [once(second, "b", lambda: 3), once(logs, "a", lambda: 4)] == [3, 4]
    for policy in ("stuck", load_policy("pua")._replace(name="stuck"), "stuck"):
        pd.testing.assert_frame_equal(replay(first, policy), replay(logs, policy))


def test_one_pass_for_all_presets_gives_each_its_own_replay(tmp_path):
    logs = load(tmp_path, "aeaeaaP.m")
    own = load_policy("pua")._replace(enforcement="enforce")
    shared = SharedLogs(logs)
    for policy in (*presets(), own):
        pd.testing.assert_frame_equal(replay(shared, policy), replay(logs, policy))
    pd.testing.assert_frame_equal(replay_presets(shared, own), replay_presets(logs, own))


def test_a_notebook_that_narrows_its_calls_affects_only_itself(tmp_path):
    first = SharedLogs(load(tmp_path, "aPaP"))
    second = SharedLogs(first)
    assert len(episodes(first)) == 2
    second.calls = second.calls[:2]
    assert (len(episodes(second)), len(episodes(first))) == (1, 2)
