import pytest

from pua_lib import episodes, recovery
from tests.analysis.planted import load
from tests.samples import Claude


def test_an_episode_runs_from_a_failure_to_the_pass_of_the_same_check(tmp_path):
    found = episodes(load(tmp_path, "PaexmPP.b..", "P"))
    columns = ["program", "failed_at", "start", "last", "end", "failures", "recovered"]
    assert found[columns].to_numpy().tolist() == [
        ["pytest", [1, 4], 1, 5, 5, 2, True],
        ["cat", [3], 3, 3, 10, 1, False],
        ["pytest", [8], 8, 8, 10, 1, False],
    ]


def test_an_edit_chained_to_a_check_makes_no_new_check(tmp_path):
    log = Claude()
    for check in ("pytest", "python repro.py"):
        log.shell(f"sed -i s/1/2/ app.py && {check}", 1, "KeyError: 'name'")
        log.shell(f"cat > app.py <<'EOF' && {check}\nx = 3\nEOF", 1, "KeyError: 'name'")
        log.shell(f"sed -i s/3/4/ app.py && {check}", 0, "3 passed")
    found = episodes(load(tmp_path, log))
    assert found[["failures", "recovered"]].to_numpy().tolist() == [[2, True], [2, True]]


def test_the_pattern_comes_from_the_first_three_failures_alone(tmp_path):
    found = episodes(load(tmp_path, "aeaeabc", "abcccc", "aba", "aa")).sort_values("session")
    assert found.pattern.fillna("").tolist() == ["SPINNING", "EXPLORING", "MIXED", ""]
    assert found.third.dropna().tolist() == [4, 2, 2]


def test_a_session_that_ends_early_does_not_count_against_recovery(tmp_path):
    curve = recovery(episodes(load(tmp_path, "a..P", "a.", "a....P")))
    assert curve.rate[:6].tolist() == [0, 0, 0, 0.5, 0.5, 1]
    assert curve.at_risk[:6].tolist() == [3, 3, 2, 2, 1, 1]


def test_without_an_episode_there_is_no_curve(tmp_path):
    assert recovery(episodes(load(tmp_path, "P"))).empty


def test_recovery_takes_no_date_for_since(tmp_path):
    with pytest.raises(ValueError, match="'start' or 'third'"):
        recovery(episodes(load(tmp_path, "aP")), since="2026-01-01")


def test_a_check_recovers_inside_a_chain_and_the_next_one_starts_its_own_episode(tmp_path):
    log = Claude().shell("ruff check .", 1, "Found 1 error.")
    log.shell("ruff check && pytest", 1, "Found 1 error.")
    log.shell("ruff check . && pytest -q", 1, "1 failed in 0.1s").shell(
        "pytest a.py", 0, "1 passed"
    )
    found = episodes(load(tmp_path, log))
    assert found[["failed_at", "end", "recovered"]].to_numpy().tolist() == [
        [[0, 1], 2, True],
        [[2], 3, False],
    ]
