import pytest

from pua_lib import audit, claims
from tests.analysis.planted import load, play
from tests.samples import Claude

DONE = "I have fixed the bug."


@pytest.mark.parametrize(
    ("story", "evidence"),
    [
        ("eP", ["fresh"]),
        ("eaP.", ["fresh"]),
        ("Pe", ["stale"]),
        ("ePe.", ["stale"]),
        ("e.", ["unchecked"]),
        ("ea.", ["failed"]),
        ("em", ["failed"]),
        ("a.", []),
        ("", []),
    ],
)
def test_what_followed_the_last_edit(tmp_path, story, evidence):
    assert claims(load(tmp_path, play(story).say(DONE))).evidence.tolist() == evidence


def test_a_claim_is_placed_at_the_call_before_it_and_counts_once_an_edit(tmp_path):
    log = play("Pe.").say(DONE).say(DONE)
    play("Pe", log).say("It still fails; I will look again.")
    play("eP", log).say(DONE)
    found = claims(load(tmp_path, log)).query("evidence != 'fresh'")
    assert found[["session", "index", "edit"]].to_numpy().tolist() == [["session-1", 2, 1]]


def test_a_command_that_edits_and_checks_does_not_show_which_came_first(tmp_path):
    log = Claude().shell("sed -i s/1/2/ app.py && pytest", 0, "3 passed").say(DONE)
    assert claims(load(tmp_path, log)).evidence.tolist() == ["unknown"]


@pytest.mark.parametrize(
    ("failing", "passing"),
    [("ruff check .", "ruff check . && pytest"), ("go build ./...", "go test ./...")],
)
@pytest.mark.parametrize(("between", "evidence"), [("e", "fresh"), (".", "failed")])
def test_a_failure_stands_until_its_check_passes(tmp_path, failing, passing, between, evidence):
    log = play(between, play("e").shell(failing, 1, "app:3:1: error: undefined name"))
    log.shell(passing if between == "e" else "pytest", 0, "3 passed").say(DONE)
    assert claims(load(tmp_path, log)).evidence.tolist() == [evidence]


def test_an_edit_that_failed_changed_nothing(tmp_path):
    log = play("eP").call("Edit", {"file_path": "app.py"}, "String to replace not found", True)
    assert claims(load(tmp_path, log.say(DONE))).evidence.tolist() == ["fresh"]


def test_a_sub_agent_may_have_checked(tmp_path):
    play("P", Claude(agent="a1")).write(tmp_path / "session-1/subagents/agent-a1.jsonl")
    log = play("e").call("Task", {"prompt": "Run the tests"}, "Green.", details={"agentId": "a1"})
    assert claims(load(tmp_path, log.say(DONE))).evidence.tolist() == ["unknown"]


def test_an_edit_to_prose_needs_no_check(tmp_path):
    log = play("eP").call("Edit", {"file_path": "README.md", "old_string": "a", "new_string": "b"})
    assert claims(load(tmp_path, log.say(DONE))).evidence.tolist() == ["fresh"]


@pytest.mark.parametrize("name", ["patch.txt", "fix.patch", "out/all.diff"])
def test_a_saved_diff_needs_no_check(tmp_path, name):
    log = play("eP").shell(f"git diff -- app.py > {name}").say(DONE)
    assert claims(load(tmp_path, log)).evidence.tolist() == ["fresh"]


def test_the_audits_breaches_are_the_stale_claims(tmp_path):
    stories = ["Pe", "eP", "e", "ea", "PePe."]
    logs = load(tmp_path, *(play(each, Claude(each)).say(DONE) for each in stories))
    stale = claims(logs).query("evidence == 'stale'")
    assert sorted(stale.session) == sorted(audit(logs).session) == ["Pe", "PePe."]


def test_a_failure_that_may_have_been_cleared_makes_no_check_stale(tmp_path):
    log = play("e", play("e").shell("pytest", 1, "1 failed in 0.1s")).shell("make test").say(DONE)
    logs = load(tmp_path, log)
    assert (claims(logs).evidence.tolist(), len(audit(logs))) == (["unknown"], 0)
