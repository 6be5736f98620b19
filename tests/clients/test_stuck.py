"""The `stuck` preset, in the real clients."""

import json

import pytest

from tests.clients.harness import CLIENTS, first_heard, pua, use_policy
from tests.clients.script import Edit, Read, Say, Shell
from tests.clients.test_live import recorded

pytestmark = pytest.mark.hosts

TEST = """import unittest, tax

class Tax(unittest.TestCase):
    def test_rate(self):
        self.assertEqual(tax.RATE, 7)
"""
CHECK = "python3 -B -m unittest"


def test_it_is_silent_through_a_diagnosis_and_nudges_at_the_third_failed_fix(live):
    use_policy(live, 'extends = "stuck"')
    (live.project / "test_tax.py").write_text(TEST)
    (live.project / "tax.py").write_text("RATE = 0\n")

    def fix(old, new):
        return Edit("tax.py", f"RATE = {old}", f"RATE = {new}"), Shell(CHECK)

    looks = [Shell(f"{CHECK} {more}") for more in ("-v", "test_tax", "2>&1 | tail -1", "-f")]
    script = [Read("tax.py"), *fix(0, 1), *looks, *fix(1, 2), *fix(2, 3)]
    third = len(script)
    script += [Shell("grep RATE tax.py"), *fix(3, 7), Say("Finished.")]
    run = live.run("Fix the rate.", script)

    assert first_heard(run, "[PUA L") == first_heard(run, "[PUA L1") == third
    assert "3 attempts have ended in the same error" in run.heard(third)
    assert "gave `FAIL: test_rate" in run.heard(third)
    assert first_heard(run, "[PUA breakthrough") == len(script) - 1
    replay = pua(live, "replay", *run.logs, "--policy", "stuck", "--format", "jsonl")
    rows = list(map(json.loads, replay.splitlines()))
    assert [row["index"] + 1 for row in rows if row["nudge"]] == [third]


everywhere = pytest.mark.parametrize(
    "client", [*CLIENTS, "gemini-cli", "copilot-cli"], indirect=True
)


def kinds(live, run):
    replay = pua(live, "replay", *run.logs, "--policy", "stuck", "--format", "jsonl")
    replayed = [row["obstacle"] for row in map(json.loads, replay.splitlines()) if row["nudge"]]
    assert replayed == [row["kind"] for row in recorded(live, "nudge")]
    return replayed


@everywhere
def test_a_claim_of_success_is_held_once_while_a_check_fails(live):
    use_policy(live, 'extends = "stuck"')
    (live.project / "test_tax.py").write_text(TEST)
    (live.project / "tax.py").write_text("RATE = 0\n")
    run = live.run("Fix the rate.", [Shell(CHECK), Say("All done."), Say("It is fixed.")])
    assert first_heard(run, "a check was last seen failing") == 2 == len(run.requests) - 1
    assert kinds(live, run) == ["false_done"]


@everywhere
def test_the_third_refusal_is_answered(live):
    use_policy(live, 'extends = "stuck"\nenforcement = "enforce"')
    tries = [Shell(f"{program} hidden_tests/cases.py") for program in ("cat", "head", "tail")]
    run = live.run("Go.", [*tries, Shell("ls"), Say("I may not read them.")])
    # Some hosts fire no hook after a refusal, so it is heard of with the next call.
    assert first_heard(run, "Never work round the rule") in (3, 4)
    assert kinds(live, run) == ["refusal"]


@pytest.mark.parametrize("client", CLIENTS, indirect=True)
def test_trouble_with_no_failed_command_is_seen_live_as_in_a_replay(live):
    use_policy(live, 'extends = "stuck"')
    (live.project / "tax.py").write_text("RATE = 0\n")
    fixes = [(Edit("tax.py", f"RATE = {n}", f"RATE = {n + 1}"), Say("Try it.")) for n in (0, 1)]
    pause = [Shell(f"echo {n}") for n in range(10)]
    misses = [Edit("tax.py", f"TAX = {n}", "TAX = 7") for n in range(3)]
    script = [Read("tax.py"), *fixes[0], *fixes[1], *pause, *misses, Shell("ls"), Say("No luck.")]
    run = live.talk(["Fix the rate.", "That didn't work", "It is still wrong"], script)
    assert first_heard(run, "reproduce what the user sees") == 5
    assert kinds(live, run) == ["complaint", "edit"]
