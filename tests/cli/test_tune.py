import json
import shlex

import pytest

from pua_lib import history, load, load_policy, replay
from tests.analysis.tuning.planted import logs_of, noisy, planted_total


def test_the_command_writes_a_policy_that_replay_accepts(pua, tmp_path):
    logs_of(planted_total()).save(tmp_path / "store")
    figures = json.loads(pua("tune", "store", "--json", "-o", "fit.toml").stdout)
    assert "Verdict: better" in (tmp_path / "fit.toml").read_text()
    assert (
        replay(load(tmp_path / "store"), tmp_path / "fit.toml").nudge.sum()
        == figures["fit"]["nudges"]
        # The levels lie at 7, 8, 9 and 10 failures.
        == sum(max(story.count("x") - 6, 0) for story, _ in planted_total())
    )


def test_too_little_data_says_how_much_more_and_writes_nothing(pua, tmp_path):
    logs_of(planted_total(30)).save(tmp_path / "store")
    done = pua("tune", "store", "-o", "fit.toml")
    assert done.returncode == 0
    assert done.stdout.startswith("Collect 10 more failing sessions")
    assert "about 30 more sessions" in done.stdout
    assert not (tmp_path / "fit.toml").exists()
    assert pua("tune", "store", "--false-alarms", "5").returncode == 2


def test_the_command_reads_local_labels_and_tells_nudged_sessions_apart(pua, tmp_path):
    runs = planted_total()
    logs_of([(story, None) for story, _ in runs]).save(tmp_path / "store")
    for number, (_, resolved) in enumerate(runs):
        history.add(f"s{number:04}", "label", resolved=resolved)
        history.add(f"s{number:04}", "nudge", shown=number < 10)
    every, untouched = (
        json.loads(pua("tune", "store", "--json", *flag).stdout) for flag in ([], ["--untouched"])
    )
    assert (every["target"], every["sessions"], every["nudged_sessions"]) == ("outcomes", 120, 10)
    assert untouched["sessions"] == 110


def test_the_command_says_what_it_leaves_unused(pua, tmp_path):
    logs_of(noisy()).save(tmp_path / "store")
    (tmp_path / "base.toml").write_text(
        'pressure.max_nudges = 2\n[models."*mini*"]\nlevels = [5, 6, 7, 8]'
    )
    flags = ["--policy", "base.toml", "--nudges-per-100", "2", "--by-model"]
    done = pua("tune", "store", *flags, "-o", "new/fit.toml")
    assert 'pressure.max_nudges = 2, [models."*mini*"]' in done.stderr
    assert "--nudges-per-100 has no effect" in done.stderr
    assert "The fitted levels for a are " in done.stdout
    assert "# Left out of the base policy" in (tmp_path / "new/fit.toml").read_text()


def test_the_command_does_not_write_over_its_input(pua, tmp_path):
    logs_of(planted_total()).save(tmp_path / "store")
    text = "session,resolved\n" + "".join(f"s{n:04},{n % 3 > 0}\n" for n in range(120))
    (tmp_path / "outcomes.csv").write_text(text)
    done = pua("tune", "store", "--outcomes", "outcomes.csv", "-o", "outcomes.csv")
    assert (done.returncode, (tmp_path / "outcomes.csv").read_text()) == (1, text)


def test_levels_are_scored_and_written_on_any_amount_of_data(pua, tmp_path):
    logs_of([("FFF.", None), ("FF", None), ("..", None)]).save(tmp_path / "store")
    done = pua("tune", "store", "--levels", "3, 4,6,9", "--policy", "pua", "-o", "mine.toml")
    assert "Given: streak at 3,4,6,9. 1 of 3 sessions nudged." in done.stdout
    assert "In use: streak at 2,3,4,5. 2 of 3 sessions nudged." in done.stdout
    assert load_policy(tmp_path / "mine.toml").pressure.levels == (3, 4, 6, 9)


def test_the_printed_command_reads_the_same_logs(pua, tmp_path):
    runs = [("FFF.", None, {"model": "it's $a"}), ("FFF", None, {"model": "b"}), ("", None)]
    logs_of(runs).save(tmp_path / "my logs")
    flags = ["--model", "it's $a", "--policy", "pua", "--levels", "3,4,6,9"]
    done = pua("tune", "my logs", *flags, "-o", "default")
    _, *words = shlex.split(done.stderr.partition("Try it with: ")[2])
    again = pua(*words, cwd=tmp_path.parent)
    assert again.stderr.startswith("1 of 1 sessions nudged")
    assert again.stdout.split()[-3:-1] == ["1", "1"]


@pytest.mark.parametrize("levels", ["3,4,6", "3,3,4,5", "0,1,2,3", "1,2,3,inf", "a,b,c,d", ""])
def test_a_wrong_ladder_is_a_wrong_call(pua, levels):
    done = pua("tune", "--levels", levels)
    assert done.returncode == 2
    assert "four rising numbers" in done.stderr
