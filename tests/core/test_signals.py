import pytest

from pua_lib import load_policy
from pua_lib.core.events import Call, Prompt
from pua_lib.core.signals import Counts, after_other
from tests.core.replaying import replayed


def run(check, failed):
    return Call(
        kind="shell", check=check, input=check, failed_default=failed, signature_default="e"
    )


TEST, FIXED, LINT = run("test", True), run("test", False), run("lint", True)
EDIT = Call(kind="edit", edits=True, failed_default=False)
READ = Call(kind="read", failed_default=False)


def rows(events, **settings):
    policy = load_policy("pua")
    policy = policy._replace(pressure=policy.pressure._replace(**settings))
    return list(replayed(events, policy))


@pytest.mark.parametrize(
    ("signal", "scores"),
    [
        ("streak", [1, 0, 1, 1, 2, 0]),
        ("total", [1, 1, 2, 2, 3, 3]),
        ("retry", [1, 1, 2, 2, 2, 1]),
        ("decay", [1, 0.5, 1.25, 0.625, 1.3125, 0.65625]),
    ],
)
def test_each_signal(signal, scores):
    events = [TEST, EDIT, TEST, READ, LINT, FIXED]
    assert [row.score for row in rows(events, signal=signal, decay=0.5)] == scores


def test_the_weighted_sum():
    weights = load_policy("pua").pressure.weights._replace(
        calls=1000, edits=100, repeated_errors=10, repeated_commands=1
    )
    assert rows([TEST, EDIT, TEST, LINT], signal="weighted", weights=weights)[-1].score == 4121


@pytest.mark.parametrize("signal", ["total", "retry", "decay"])
def test_a_check_that_passes_at_last_is_a_breakthrough(signal):
    *_, stuck, edit, fixed = rows([TEST, EDIT] * 4 + [FIXED], signal=signal)
    assert (stuck.pattern, edit.breakthrough) == ("SPINNING", False)
    assert (fixed.breakthrough, fixed.score, fixed.level) == (True, 0, 0)


@pytest.mark.parametrize("signal", ["total", "retry", "decay"])
def test_no_signal_stays_at_l4_once_work_goes_well(signal):
    levels = [row.level for row in rows([TEST] * 20 + [EDIT] * 30, signal=signal)]
    assert (levels[19], levels[-1]) == (4, 0)


def test_a_new_task_is_a_fresh_start_and_a_complaint_is_not():
    assert rows([TEST] * 3 + [Prompt(), READ], signal="total")[-1].score == 0
    assert rows([TEST] * 3 + [Prompt(frustrated_default=True), READ], signal="total")[-1].score == 3


def test_the_cap_stops_nudges_but_not_the_level():
    capped = rows([TEST] * 5, max_nudges=2)
    assert (sum(row.nudge for row in capped), capped[-1].level) == (2, 4)


def test_a_policy_may_differ_by_model(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('pressure.signal = "total"\n[models."*Mini*"]\nlevels = [5, 6, 7, 8]')
    small, other = (load_policy(path).for_model(name).pressure for name in ("a-mini-2", None))
    assert (small.signal, small.levels, other.levels) == ("total", (5, 6, 7, 8), (2, 3, 4, 5))


def test_a_read_leaves_every_other_count_in_its_place():
    # A different value in each field, whichever fields there are.
    before = Counts(*((str(at),) if each == () else at for at, each in enumerate(Counts(), 1)))
    settings = load_policy("pua").pressure._replace(decay=1, calm_calls=0)
    expected = before._replace(calls=before.calls + 1, calm=before.calm + 1)
    assert after_other(before, READ, settings) == expected
