import json
import shlex

import pytest

from pua_lib import history, load_policy
from pua_lib.cli.options import usual_policy
from tests.analysis.tuning.planted import logs_of, planted_total, retries, spans


@pytest.fixture
def eager(tmp_path):
    """The words that name logs, and labels that call every second attempt stuck."""
    logs_of([("SeS", None, {"model": "it's $a"})] * 12).save(tmp_path / "my logs")
    spans(*((run, 2, 2, True) for run in range(12))).to_csv(tmp_path / "labels.csv", index=False)
    return "my logs", "--model", "it's $a", "--labels", "labels.csv"


def last_command(done):
    return shlex.split(done.stdout.splitlines()[-1].partition(": pua ")[2])


def test_the_printed_command_adopts_the_fit_and_keeps_the_other_settings(pua, eager, tmp_path):
    (tmp_path / "own.toml").write_text("version = 2\nloop.max_iterations = 7")
    pua("live", "policy", "own.toml")
    done = pua("tune", *eager)
    assert done.stdout.startswith("Switch to nudging at attempts 2,3,4,5")
    assert pua(*last_command(done)).returncode == 0
    adopted = load_policy(usual_policy(mine=True))
    assert (adopted.pressure.levels, adopted.loop.max_iterations) == ((2, 3, 4, 5), 7)
    again = pua("tune", *eager, "--adopt")
    assert again.stdout.startswith("Keep your thresholds. With them, 12 of 12 nudges were right")
    assert "Changed nothing" in again.stderr


def test_a_written_policy_nudges_as_the_answer_says(pua, eager):
    figures = json.loads(pua("tune", *eager, "--json", "-o", "new/fit.toml").stdout)
    replayed = pua("replay", "my logs", "--policy", "new/fit.toml")
    assert (figures["fit"]["nudges"], replayed.stderr[:8]) == (12, "12 of 12")


def test_without_labels_it_counts_the_nudges_and_names_the_review(pua, tmp_path):
    logs_of([(retries(4), None), (retries(2), None), ("", None)]).save(tmp_path / "store")
    done = pua("tune", "store", "-o", "fit.toml")
    assert done.stdout.startswith("Your thresholds would give 2 nudges here, in 1 session.")
    row = next(line for line in done.stdout.splitlines() if line.startswith("From attempt 2"))
    assert row.split()[3:5] == ["4", "2"]
    assert last_command(done) == ["review", str(tmp_path / "store")]
    assert not (tmp_path / "fit.toml").exists()


def test_thresholds_of_your_own_are_scored_and_written(pua, eager, tmp_path):
    levels = "--levels", "3, 4,6,9", "--levels", "Error=2,4"
    done = pua("tune", *eager, *levels, "--json", "-o", "mine.toml")
    policy, figures = load_policy(tmp_path / "mine.toml"), json.loads(done.stdout)
    assert (policy.pressure.levels, policy.watch("error").levels) == ((3, 4, 6, 9), (2, 4))
    assert (figures["advice"], figures["levels"][0]["nudges"]) == ("switch", 12)


@pytest.mark.parametrize(("most", "first"), [(34, 2), (33, 3)])
def test_a_rate_of_nudges_chooses_the_lowest_thresholds_within_it(
    pua, eager, tmp_path, most, first
):
    assert "L4" in pua("tune", *eager, "--nudges-per-100", most, "-o", "mine.toml").stdout
    assert load_policy(tmp_path / "mine.toml").pressure.levels[0] == first


def test_it_reads_local_outcomes_and_tells_nudged_sessions_apart(pua, tmp_path):
    runs = planted_total()
    logs_of([(story, None) for story, _ in runs]).save(tmp_path / "store")
    for number, (_, resolved) in enumerate(runs):
        history.add(f"s{number:04}", "label", resolved=resolved)
        history.add(f"s{number:04}", "nudge", shown=number < 10)
    done = pua("tune", "store", "--json", "--untouched", "--signal", "total", "--precision", 0.7)
    found = json.loads(done.stdout)
    assert (found["target"], found["sessions"], found["nudged_sessions"]) == ("outcomes", 110, 10)
    assert "--precision has no effect" in done.stderr


def test_it_does_not_write_over_its_input(pua, eager, tmp_path):
    text = (tmp_path / "labels.csv").read_text()
    done = pua("tune", *eager, "-o", "labels.csv")
    assert (done.returncode, (tmp_path / "labels.csv").read_text()) == (1, text)


@pytest.mark.parametrize(
    "levels", ["3,4,6", "3,3,4,5", "0,1,2,3", "1,2,3,inf", "a,b", "", "error="]
)
def test_wrong_levels_are_a_wrong_call(pua, levels):
    done = pua("tune", "--levels", levels)
    assert done.returncode == 2
    assert "four rising numbers" in done.stderr
