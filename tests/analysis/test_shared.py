import pandas as pd

from pua_lib import load_policy, replay
from pua_lib.analysis.shared import SharedLogs, once
from tests.analysis.planted import load


def test_each_question_is_worked_out_once_a_report(tmp_path):
    logs = load(tmp_path, "aaaP")
    first = SharedLogs(logs)
    second = SharedLogs(first)
    assert [once(first, "a", lambda: 1), once(second, "a", lambda: 2)] == [1, 1]
    assert [once(second, "b", lambda: 3), once(logs, "a", lambda: 4)] == [3, 4]
    for policy in ("stuck", load_policy("pua")._replace(name="stuck"), "stuck"):
        pd.testing.assert_frame_equal(replay(first, policy), replay(logs, policy))
