"""What the notebooks conclude from planted sessions."""

import re

import pytest

import pua_lib
from tests.analysis.planted import INTERRUPT, load, play
from tests.hosts.reading import sample
from tests.notebooks.running import run, section
from tests.samples import Claude, SweAgent

WAIT = "." * 25
UNSEEN = "Which retry loops go unseen?"
MASKED = "Which masked failures go unseen?"
RECURRING = "Which errors keep coming back?"
WRONG = "What goes wrong?"
HOW_LONG = "Recovery"
EPISODES = "Episodes"
READ = "What was read"
PRESETS = ["One session", "How do the presets differ?"]
BEST = "What recovers best?"
AGAIN = "Does another try help?"
STEPPED_IN = "Where did the person step in?"
BEFORE = "What came just before?"


def test_the_home_page_says_where_outcomes_were_read_from_text(tmp_path):
    sample(Claude).write(tmp_path / "a")
    assert (
        "no exit code"
        not in section("index", READ, pua_lib.load(tmp_path), needs=["When to nudge"]).words
    )
    sample(SweAgent).write(tmp_path / "b")
    said = section("index", READ, pua_lib.load(tmp_path), needs=["When to nudge"]).words
    assert "In 1 session (swe-agent), commands have no exit code" in said


def test_a_run_of_failures_ends_with_its_session(tmp_path):
    shown = section(
        "replay",
        "Does one failure lead to another?",
        load(tmp_path, *["aaPa"] * 20),
        needs=["One session"],
    )
    assert shown.bars == {"after no failure": 1, "after 1 failure": 1, "after 2 in a row": 0}


def test_a_session_in_a_worktree_is_listed_under_its_repository(tmp_path):
    Claude("a", cwd="/work/shop/.worktrees/fix-login").shell("make", 2, "no").write(tmp_path / "a")
    shown = section(
        "replay", "Which sessions are worth a look?", pua_lib.load(tmp_path), needs=["One session"]
    )
    assert shown.words.split()[-1] == "shop"


def test_the_case_shown_is_a_loop_that_recovered(tmp_path):
    shown = section("patterns", EPISODES, load(tmp_path, "aaaaaa", ".aeaeaeP", "aP"), "pua")
    assert "s01, pytest failed 3 times and passed 6 calls after" in shown.words
    assert (shown.figure.layout.shapes[0].x0, shown.figure.layout.shapes[0].x1) == (0.5, 7.5)


def test_errors_rank_by_sessions_and_one_sessions_own_are_left_out(tmp_path):
    shown = section(
        "patterns", RECURRING, load(tmp_path, "bbbbaa", ".ab", "a", "ccccc"), needs=[WRONG]
    )
    assert re.search("KeyError.* crash 3 4 TypeError.* crash 2 5 ", shown.words)
    assert "ValueError" not in shown.words
    assert "timeline.html#session=s00&#38;call=5" in shown.markup


def test_an_error_is_named_by_the_words_that_most_of_its_lines_share(tmp_path):
    files = "a.py", "b.py", "b.py", "c.py"
    sessions = [
        Claude(f"s{at}").shell(f"cat src/{name}", 1, f"cat: src/{name}: No such file or directory")
        for at, name in enumerate(files)
    ]
    shown = section("patterns", RECURRING, load(tmp_path, *sessions), needs=[WRONG])
    assert "cat: … No such file or directory missing path 4 4" in shown.words


def test_each_nudge_is_listed_with_its_kind(tmp_path):
    logs = load(tmp_path, "aeaea", "P")
    shown = section("replay", "What would the nudges be about?", logs, needs=["One session"])
    assert shown.bars == {"error": 1}
    assert "error L1 s00 4" in shown.words


def test_without_text_an_error_is_named_by_its_class_and_subject(tmp_path):
    sessions = [Claude(name).shell("jq .", 127, "bash: jq: command not found") for name in "ab"]
    shown = section("patterns", RECURRING, load(tmp_path, *sessions, no_text=True), needs=[WRONG])
    assert "missing program: jq missing program 2 2" in shown.words


def test_each_preset_misses_its_own_loops_and_masked_failures(tmp_path):
    shown = run(
        "replay",
        load(tmp_path, "P", "aeaea", "a.a.a", "aaa", "mmm", "aaPaa"),
        only=[*PRESETS, UNSEEN, MASKED],
    )
    loops, masked = shown[UNSEEN].bars, shown[MASKED].bars
    assert (loops["pua"], loops["pi-pua-x"], loops["pua-next"]) == (2 / 4, 3 / 4, 1 / 4)
    assert (masked["pua"], masked["pua-3.2"], masked["pua-next"]) == (0, 0, 1)


def test_a_policy_of_ones_own_joins_the_presets(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text('version = 1\n[pressure]\nsignal = "retry"\n')
    shown = section("replay", UNSEEN, load(tmp_path / "logs", "aeaea"), file, needs=PRESETS)
    assert "mine (yours) never sees 0% (0 of 1" in shown.words
    assert shown.bars["pua"] == 1


def test_a_check_that_is_never_run_again_is_no_trial(tmp_path):
    logs = load(tmp_path, *["aPaPaaPaaa", "aPaPaaPa"] * 5)
    bars = section("patterns", AGAIN, logs, needs=[EPISODES]).bars
    assert bars == {"after 1 failure": 20 / 35, "after 2 failures": 10 / 15}


def test_groups_are_ranked_and_small_ones_left_out(tmp_path):
    stories = {"quick": ["aP"] * 10, "stuck": ["a" + WAIT] * 10, "rare": ["aP"] * 2}
    logs = [
        play(story, Claude(f"{model}{number}", model=model))
        for model, own in stories.items()
        for number, story in enumerate(own)
    ]
    shown = run("patterns", load(tmp_path, *logs), only=[EPISODES, AGAIN, HOW_LONG, BEST])
    assert list(shown[BEST].bars.items()) == [("quick", 1), ("stuck", 0)]
    assert "Half have passed after 1 call." in shown[HOW_LONG].words


@pytest.mark.parametrize(
    ("stories", "verdict"),
    [
        (["aaa" + WAIT, "abcP"] * 10, "Yes."),
        (["aaaP", "abc" + WAIT] * 10, "No, it recovers better."),
        ([f"aaa{WAIT}P", "abcP"] * 10, "It is slower to recover; whether that lasts"),
        # Slow to reach the third failure, but no slower from there.
        ([f"a{WAIT}aaP", "abcP"] * 10, "These logs cannot tell. Within"),
        (["aaaP" * 20, "abcP" * 20], "Too little data"),
    ],
)
def test_the_verdict_on_spinning_follows_the_data(tmp_path, stories, verdict):
    heading = "Does spinning recover worse than exploring?"
    assert section(
        "patterns", heading, load(tmp_path, *stories), needs=[EPISODES, AGAIN, HOW_LONG]
    ).words.startswith(verdict)


@pytest.mark.parametrize(
    ("story", "finding"),
    [
        ("....a", "more common just before. They precede 100% (10 of 10"),
        ("a....", "not clearly more"),
        ("a.....", "less common just before. They precede 0% (0 of 10"),
    ],
)
def test_interruptions_are_compared_with_the_same_sessions_other_calls(tmp_path, story, finding):
    sessions = [play(story, Claude(f"i{number}")).prompt(INTERRUPT) for number in range(10)]
    logs = load(tmp_path, *sessions, "aaaa")
    assert finding in section("patterns", BEFORE, logs, needs=[EPISODES, STEPPED_IN]).words


def test_only_an_enforcing_preset_blocks(tmp_path):
    log = Claude().shell("ls").call("Read", {"file_path": "hidden_tests/test_a.py"})
    logs = load(tmp_path, log.call("Edit", {"file_path": "tests/test_a.py"}))
    said = section("replay", "How often would the guard fire?", logs, needs=PRESETS).words
    assert "pua 1 1 0 " in said
    assert "pua-3.5 1 1 1 " in said


def test_the_audit_links_each_breach_and_says_what_a_rule_lacks():
    shown = run("audit", pua_lib.load(pua_lib.examples() / "workflows"))
    rules = shown["Which rules were broken?"].words
    assert "No log shows a PUA marker" in rules
    assert "A stop with a phase in progress 1 0 100% (1 of 1;" in rules
    assert "session=scripted-stall&#38;call=3" in shown["Each breach"].markup
    assert "A loop that stalled scripted-stall 3" in shown["Each breach"].words


def test_a_policy_that_nudges_nobody_keeps_its_bar(tmp_path):
    shown = section(
        "replay", "How do the presets differ?", load(tmp_path, "ab", "."), needs=PRESETS
    )
    (bars,) = shown.figure.data
    shares = dict(zip(bars.y, bars.x, strict=True))
    assert (bars.y[0], shares["stuck"], shares["pua"]) == ("stuck", 0, 1)
