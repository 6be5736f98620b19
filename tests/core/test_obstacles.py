"""Each kind of obstacle, from text to the nudge, with what looks like it and is not."""

import pytest

from pua_lib import Monitor, load, replay
from pua_lib.core.events import Call, Prompt, Stop
from pua_lib.core.policy import Obstacles, TextSettings
from pua_lib.detect.call import observe_call
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.words import observe_prompt, observe_stop
from pua_lib.errors import PuaError
from pua_lib.policies import load_policy
from pua_lib.trials.design import Design, rules_of
from tests.core.replaying import replayed
from tests.core.test_attempts import EDIT, FAIL, STUCK, passes, rejected, shell, tool

LOOKS = [tool("read", f"{number}.py") for number in range(10)]


def says(text):
    return observe_prompt(text, TextSettings(), None, None)


def stops(text):
    return observe_stop(text, None, None)


def talk(*prompts):
    return [event for text in prompts for event in (says(text), EDIT, stops("Please try it."))]


def refused(command="git push", by="rule"):
    exchange = Exchange("Bash", "shell", {}, command, (), "Denied", "refused", refused_by=by)
    return observe_call(exchange, TextSettings())


def edit(old, new, path="tests/test_cart.py"):
    return tool("edit", path, old_string=old, new_string=new)


def patch(lines):
    text = f"*** Begin Patch\n*** Update File: cart_test.go\n@@\n{lines}\n*** End Patch"
    return tool("edit", "cart_test.go", input=text)


def tsc(count):
    lines = (
        f"src/f{n}.ts(3,7): error TS2532: Object is possibly 'undefined'." for n in range(count)
    )
    return shell("npx tsc", "\n".join(lines), 2)


def red(name):
    return shell(f"pytest tests/test_a.py::{name} | tail -1", "1 failed in 0.1s", 0)


def denied(command):
    return shell(command, "git@host: Permission denied (publickey).", 128)


def husky(options):
    return shell(f"git commit {options}", "husky - pre-commit script failed (code 1)", 1)


def fails(name):
    return shell("pytest", f"FAILED test_a.py::test_{name} - {name}Error: no\n1 failed", 1)


def lacks(module, command="pytest"):
    return shell(command, f"ModuleNotFoundError: No module named '{module}'", 1)


def sed(old, new):
    return passes(f"sed -i 's/{old}/{new}/' tax.py", "")


def nudges(events, policy="stuck"):
    rows = enumerate(replayed(events, load_policy(policy)))
    return [(at, row.obstacle, row.level) for at, row in rows if row.nudge]


REPORT, STILL = "The total is wrong in the cart.", "It is still wrong."
PASTE, DROP = "TypeError: cannot read properties of null at line {}", edit("a\nassert a == 2", "a")
THERE, BACK = edit("round(x)", "int(x)", "tax.py"), edit("int(x)", "round(x)", "tax.py")
CASES = {
    "still, twice": (talk(REPORT, STILL, STILL), [(2, "complaint", 1)]),
    "one failed fix": (talk(REPORT, STILL), []),
    "still, after a calm report": (talk("Add a cart.", "Hm, 41?", STILL), [(2, "complaint", 1)]),
    "a complaint that is sent twice": ([*talk(REPORT), says(STILL), *talk(STILL)], []),
    "a pasted error": (talk("Add a cart.", *map(PASTE.format, (7, 9))), [(2, "complaint", 1)]),
    "another pasted error": (talk("Add a cart.", PASTE, "KeyError: no such item in stock"), []),
    "two separate reports": (talk("Add a cart.", REPORT, "The footer doesn't show."), []),
    "it worked between": (talk(REPORT, STILL, "That works now.", "The logo is still gone."), []),
    "the same thing described again": (
        talk(
            "Add a dialog.", "The dialog won't close on Save, it hangs", "Dialog: no close on Save"
        ),
        [(2, "complaint", 1)],
    ),
    "an error pasted with the request": (
        talk(f"Fix this: {PASTE}", PASTE, PASTE),
        [(2, "complaint", 1)],
    ),
    "bare complaints": (talk("Fix Save.", "That didn't work", "Nope"), [(2, "complaint", 1)]),
    "the turn is handed back": (talk("Add a cart.", "try again", "try again"), []),
    "bare, in Russian": (talk("Почини.", "Не работает", "Не работает"), [(2, "complaint", 1)]),
    "terse, after still": (talk(REPORT, STILL, "Broken."), [(2, "complaint", 1)]),
    "a screenshot, after still": (talk(REPORT, STILL, "[Image #2] look"), [(2, "complaint", 1)]),
    "one request, repeated": (talk(*["Commit these changes, then continue"] * 5), []),
    "three refusals": (
        [refused(), LOOKS[0], refused("git push -f"), refused()],
        [(3, "refusal", 1)],
    ),
    "a burst of refusals": ([refused()] * 13, [(2, "refusal", 1), (12, "refusal", 2)]),
    "refusals far apart": ([refused("rm a"), *LOOKS[:5], refused(), *LOOKS[5:], refused("ls")], []),
    "the same call, refused": ([refused(), *LOOKS, refused(), refused()], [(12, "refusal", 1)]),
    "a reminder": ([c for n in "abc" for c in (refused(f"rm {n}"), passes(f"rm {n}", ""))], []),
    "a commit hook": ([husky("-m a"), husky("-am a"), husky("-F m")], [(2, "refusal", 1)]),
    "a sandbox": (
        [rejected("a", name, "writing outside of the project; rejected") for name in "abc"],
        [(2, "refusal", 1)],
    ),
    "the person steers": ([refused(by="person")] * 4, []),
    "misses with small edits between": ([rejected("a"), EDIT] * 5, [(4, "edit", 1)]),
    "one file in three spellings": (
        [rejected("a", path) for path in ("src/a.py", "./src/a.py", "src\\a.py")],
        [(2, "edit", 1)],
    ),
    "back and forth": ([THERE, BACK, THERE], [(2, "undo", 1)]),
    "back and forth by sed": ([sed("a", "b"), sed("b", "a"), sed("a", "b")], [(2, "undo", 1)]),
    "one change taken back": ([THERE, BACK], []),
    "a test is shown to need its fix": ([THERE, passes("pytest"), BACK, FAIL, THERE], []),
    "the person changes their mind": ([THERE, says("Undo it."), BACK, says("Redo."), THERE], []),
    "the same write": ([tool("edit", content="a = 1")] * 3, [(2, "undo", 1)]),
    "the same write in a shell": ([passes("echo a > a.txt", "")] * 3, [(2, "undo", 1)]),
    "a patch and its reverse": ([patch("-a\n+b"), patch("-b\n+a")] * 2, [(2, "undo", 1)]),
    "one error in three ways": (
        [denied(f"git push {more}") for more in ("", "-u origin a", "origin HEAD")],
        [(2, "error", 1)],
    ),
    "one check under three launchers": (
        [lacks("app", f"{by}pytest") for by in ("", "python -m ", "uv run ")],
        [(2, "error", 1)],
    ),
    "one package under three installers": (
        [lacks("distutils", f"{by}pip install a") for by in ("", "python -m ", "uv ")],
        [(2, "error", 1)],
    ),
    "changing errors": ([c for n in "ABCDE" for c in (fails(n), EDIT)], [(8, "thrash", 1)]),
    "one missing package after another": (
        [c for n in "abcde" for c in (lacks(n), passes(f"pip install {n}", ""))],
        [],
    ),
    "each is fixed": ([c for n in "ABCDE" for c in (fails(n), EDIT, passes("pytest"))], []),
    "git in five folders": ([denied(f"cd {at} && git push") for at in "abcde"], []),
    "folders given by an option": ([denied(f"git -C ../{at} push") for at in "abcde"], []),
    "one command in five folders": ([denied(f"cd /{at} && ./push.sh") for at in "abcde"], []),
    "looks, one after another": (
        [shell(f"rg a{at}", "rg: command not found", 127)._replace(time=at) for at in (5, 10, 15)],
        [(2, "error", 1)],
    ),
    "a log is watched": ([passes("Get-Content build.log -Tail 5", "compiling")] * 3, []),
    "seeds": ([passes("rspec", f"Randomized with seed {n}") for n in "123"], [(2, "loop", 1)]),
    "a batch of looks": ([shell(f"rg {word}", "rg: command not found", 127) for word in "abc"], []),
    "timings": ([passes("pytest", f"4 passed in 0.{n}s") for n in "123"], [(2, "loop", 1)]),
    "more tests pass": ([passes("pytest", f"{n} passed in 0.1s") for n in "123"], []),
    "fewer errors": ([c for count in (5, 4, 4, 2, 1) for c in (tsc(count), EDIT)], []),
    "no fewer errors": ([c for count in (2, 3, 2) for c in (tsc(count), EDIT)], [(4, "error", 1)]),
    "one red test after another": ([c for name in "abcd" for c in (EDIT, red(name))], []),
    "one red test": ([EDIT, red("a")] * 3, [(5, "error", 1)]),
    "an assertion goes": ([FAIL, DROP, DROP], [(1, "weakened_test", 1)]),
    "it is commented out": ([FAIL, edit("assert a", "# assert a")], [(1, "weakened_test", 1)]),
    "it is made empty": ([FAIL, edit("assert a == 2", "assert True")], [(1, "weakened_test", 1)]),
    "a skip": ([FAIL, patch(' func TestA() {\n+\tt.Skip("later")')], [(1, "weakened_test", 1)]),
    "another test passed between": (
        [FAIL, passes("pytest tests/test_other.py"), DROP],
        [(2, "weakened_test", 1)],
    ),
    "a test is corrected": ([FAIL, edit("assert a == 2\nassert b", "assert (a, b) == c")], []),
    "a passing test is tidied": ([FAIL, passes("pytest"), DROP], []),
    "an assertion in the code": ([FAIL, edit("a\nassert a", "a", "cart.py")], []),
    "done, twice": (
        [EDIT, FAIL, stops("Fixed."), LOOKS[0], stops("Done.")],
        [(1, "false_done", 1)],
    ),
    "done after a lint": ([FAIL, passes("ruff check"), stops("Done.")], [(1, "false_done", 1)]),
    "done, and it says so": ([EDIT, FAIL, stops("Done. One unrelated test fails.")], []),
    "it said so before": ([FAIL, stops("One test fails."), LOOKS[0], stops("Done.")], []),
    "done in Japanese": ([FAIL, stops("不具合を修正しました。")], [(0, "false_done", 1)]),
    "done in Russian": ([FAIL, stops("Готово, всё исправлено.")], [(0, "false_done", 1)]),
    "not done in Russian": ([FAIL, stops("Пока не исправлено.")], []),
    "done in Traditional Chinese": ([FAIL, stops("已經修復。")], [(0, "false_done", 1)]),
    "done, of what used to fail": ([FAIL, stops("已修复登录失败的问题。")], [(0, "false_done", 1)]),
    "done after a pass": ([FAIL, EDIT, passes("pytest"), stops("Done.")], []),
    "done with a later task": ([FAIL, says("Leave that. Rename it."), EDIT, stops("Done.")], []),
}


@pytest.mark.parametrize(("events", "expected"), CASES.values(), ids=CASES)
def test_when_and_why_stuck_nudges(events, expected):
    assert nudges(events) == expected


@pytest.mark.parametrize("calls", [[refused()] * 3, [*map(rejected, "abc")]])
@pytest.mark.parametrize(("seconds", "expected"), [(0.5, [2]), (9, [])])
def test_calls_that_were_sent_together_count_once(calls, seconds, expected):
    timed = [call._replace(time=at, seconds=seconds) for at, call in enumerate(calls, 11)]
    assert [at for at, *_ in nudges(timed)] == expected


RUNNERS = {
    "mvn test": "[ERROR]   CartTest.{name}:2 no\n[ERROR] Tests run: 9, Failures: {n}, Errors: 0",
    "phpunit": "1) CartTest::{name}\nFAILURES!\nTests: 9, Assertions: 9, Failures: {n}.",
    "npx playwright test": "Error: not visible\n  {n} failed\n    [webkit] › a.ts:3:1 › {name}",
    "npx mocha": "  {n} failing\n\n  1) cart\n       {name}:\n     Error: no",
    "node --test": "✖ {name} (1.2ms)\nℹ pass 8\nℹ fail {n}",
    "bun test": "(fail) cart > {name} [0.2ms]\n\n 8 pass\n {n} fail",
    "deno test": "{name} ... FAILED (2ms)\nFAILED | 8 passed | {n} failed (9ms)",
    "flutter test": "00:02 +8 -{n}: {name} [E]\n00:03 +8 -{n}: Some tests failed.",
    "ctest": "88% tests passed, {n} tests failed out of 9\n\t  3 - {name} (Failed)",
    "Invoke-Pester": "[-] Cart.{name} 12ms\nTests Passed: 8, Failed: {n}, Skipped: 0",
}


@pytest.mark.parametrize(("command", "output"), RUNNERS.items(), ids=RUNNERS)
@pytest.mark.parametrize(
    ("names", "counts", "expected"),
    [("aaa", "111", [(5, "error", 1)]), ("abc", "111", []), ("aaa", "742", [])],
)
def test_another_test_or_fewer_failures_are_progress(command, output, names, counts, expected):
    outputs = (output.format(name=name, n=n) for name, n in zip(names, counts, strict=True))
    assert nudges([call for it in outputs for call in (EDIT, shell(command, it))]) == expected


def test_the_next_conflict_of_a_rebase_is_progress():
    said = "CONFLICT (content): Merge conflict in a.go\nerror: could not apply 1a2b3c4... Add {}"
    conflicts = [shell("git rebase --continue", said.format(what)) for what in "xyz"]
    assert nudges([call for each in conflicts for call in (each, EDIT)]) == []


def test_facts_that_an_old_store_lacks_raise_nothing():
    old = [Prompt(frustrated_default=True), Call(kind="edit", outcome="ok", edits=True)] * 3
    assert nudges([*old, FAIL, Stop(claims_done=True)]) == []


def test_the_pass_of_a_weakened_test_earns_no_praise():
    rows = replayed([*STUCK, DROP, passes("pytest")], load_policy("stuck"))
    assert not any(row.breakthrough for row in rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('extends = "stuck"', [2, 7]),
        ('extends = "stuck"\nobstacles.refusal.enabled = false', [7]),
        ('extends = "stuck"\nobstacles.error.enabled = false', [2]),
        ('extends = "stuck"\nobstacles.refusal.levels = [2]', [1, 7]),
        ('extends = "stuck"\npressure.levels = [4, 6, 8, 10]', []),
        ('extends = "pua"\npressure.signal = "attempts"\npressure.levels = [3, 4, 5, 6]', [7]),
    ],
)
def test_a_policy_file_sets_each_kind(text, expected, tmp_path):
    (file := tmp_path / "own.toml").write_text(text)
    assert [at for at, *_ in nudges([*[refused()] * 3, *STUCK], file)] == expected


def test_an_error_that_a_rule_may_cause_invites_no_way_round_it():
    monitor, output = Monitor(), "remote: error: GH006: Protected branch update failed"
    for more in ("", "-f", "origin HEAD"):
        advice = monitor.call(f"git push {more}", exit_code=1, output=output)
    assert "Never work round it" in advice.message


def test_a_refused_agent_is_not_told_to_carry_on():
    monitor = Monitor()
    *_, advice = (monitor.call(f"npm {job}", outcome="refused") for job in ("i", "ci", "add"))
    assert advice.nudge and "carry on" not in advice.message


def test_a_kinds_levels_must_rise(tmp_path):
    (file := tmp_path / "own.toml").write_text("obstacles.loop.levels = [3, 2]")
    with pytest.raises(PuaError, match=r"obstacles\.loop\.levels must be up to four rising"):
        load_policy(file)


def test_a_nudge_quotes_the_tests_complaint_and_lists_what_was_tried():
    monitor = Monitor()
    output = "--- FAIL: TestPush (0.00s)\n    push_test.go:9: want 3 refs, got 2\nFAIL"
    for file in ("a.go", "b.go", "c.go"):
        monitor.call(kind="edit", paths=[file], outcome="ok")
        advice = monitor.call("go test ./...", exit_code=1, output=output)
    assert "`want 3 refs, got 2`" in advice.message and "`b.go; c.go`" in advice.message


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("jest", "FAIL a.test.js\n  ● sums\n  expect(a).toBe(b)\n  Expected: 42\n  Received: 41"),
        ("rspec", "  1) sums\n     expected: 42\n          got: 41\n2 examples, 1 failure"),
        ("cargo test", "test a ... FAILED\npanicked at a.rs:1:1:\nfailed\n  left: 42\n right: 41"),
    ],
)
def test_the_reason_is_what_a_test_wanted_and_got(command, output):
    reason = shell(command, output, 1).reason
    assert "42" in reason and "41" in reason


@pytest.mark.parametrize(("language", "step"), [("en", "reproduce"), ("zh", "复现")])
def test_a_monitor_answers_a_complaint_and_holds_a_false_claim_once(language, step):
    monitor = Monitor(language=language)
    for text in (REPORT, STILL, "Still broken!"):
        monitor.call(kind="edit", paths=["cart.py"], outcome="ok")
        monitor = Monitor.restore(monitor.save())
        advice = monitor.prompt(text)
        if advice.nudge:
            break
    assert advice.obstacle == "complaint" and step in advice.message
    monitor.call("pytest", exit_code=1, output="FAILED test_a.py::test_b - assert 1 == 2")
    first, second = monitor.stop("All done."), monitor.stop("All done.")
    assert (first.blocked, first.obstacle, second.blocked) == (True, "false_done", False)


def test_a_monitor_sees_what_an_edit_does_and_its_log_replays_alike(tmp_path):
    monitor = Monitor(log=tmp_path / "run.jsonl")
    monitor.call("pytest", exit_code=1, output="FAILED test_a.py::test_b - assert 1 == 2")
    advice = monitor.call(
        kind="edit", paths=["test_a.py"], outcome="ok", old="assert a", new="pass"
    )
    assert advice.obstacle == "weakened_test"
    assert replay(load(tmp_path / "run.jsonl")).obstacle[1] == "weakened_test"


def test_a_trial_keeps_the_kinds_with_which_it_began():
    stuck = load_policy("stuck")
    earlier = stuck._replace(obstacles=Obstacles())
    old, new = (
        Design("a" * 16, "nudge", 9, "stuck", (rules_of(it),), "") for it in (earlier, stuck)
    )
    assert old.tests(stuck) and (old.as_begun(stuck), new.as_begun(stuck)) == (earlier, stuck)
    assert not new.tests(earlier)
