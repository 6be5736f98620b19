import pytest

from pua_lib.core import pressure
from pua_lib.core.events import Prompt
from pua_lib.core.policy import TextSettings
from pua_lib.detect.call import observe_call
from pua_lib.detect.exchange import Exchange
from pua_lib.policies import load_policy
from tests.core.replaying import replayed
from tests.detect import calls

ERROR = "FAILED tests/test_cart.py::test_total - KeyError: 'price'\n1 failed in 0.1s"
OTHER = "FAILED tests/test_cart.py::test_empty - IndexError: none\n1 failed in 0.1s"
# The facts that the first release did not store.
NEWER = dict.fromkeys(
    (
        *("suite", "target", "checks", "waits", "error_detail", "error_cut", "installs"),
        *("reason", "error_count", "gist", "change", "weakens"),
    )
)


def shell(command, output=ERROR, code=1):
    outcome = "failed" if code else "ok"
    exchange = Exchange("Bash", "shell", {}, command, (), output, outcome, code)
    return observe_call(exchange, TextSettings())


def passes(command, output="4 passed in 0.1s"):
    return shell(command, output, 0)


def tool(kind, path="cart.py", output="done", outcome="ok", **arguments):
    exchange = Exchange(kind, kind, {"path": path, **arguments}, "", (path,), output, outcome)
    return observe_call(exchange, TextSettings())


def rejected(old, path="cart.py", output="String to replace not found in file."):
    return tool("edit", path, output, "failed", old=old)


def go(complaint, command="go test ./..."):
    lines = f"--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: {complaint}\nFAIL\nFAIL\tshop\t0.1s"
    return shell(command, lines)


EDIT, FAIL, READ = tool("edit"), shell("pytest"), tool("read")
STUCK = [FAIL, EDIT, FAIL, EDIT, FAIL]


def where(field, events, value=True):
    rows = replayed(events, load_policy("stuck"))
    return [at for at, row in enumerate(rows) if getattr(row, field) == value]


NUDGES = {
    "the same error after each edit": ([*STUCK, EDIT, FAIL], [4, 6]),
    "closer looks": ([shell(f"pytest {x}") for x in ("", "-v", "-x", "-k total", "| tail")], []),
    "a closer look between fixes": ([FAIL, shell("pytest -v"), EDIT, FAIL, READ], []),
    "a rejected edit changes nothing": ([FAIL, EDIT, FAIL, rejected("a"), shell("pytest -v")], []),
    "different errors": ([FAIL, EDIT, shell("pytest", OTHER), EDIT, FAIL], []),
    "a second obstacle": ([*STUCK, *[EDIT, shell("pytest", OTHER)] * 3], [4, 10]),
    "a slip on the way": ([*STUCK, shell("ls x", "ls: x: No such file"), EDIT, FAIL], [4, 7]),
    "blind retries": ([FAIL] * 4, [2, 3]),
    "an edit and a check in one command": (
        [shell(f"sed -i s/{old}/z/ cart.py && pytest") for old in "abc"],
        [2],
    ),
    "a pass ends the count": ([FAIL, EDIT, FAIL, passes("pytest"), EDIT, FAIL], []),
    "thirty calls end the count": ([FAIL, EDIT, FAIL, *[EDIT] * 30, FAIL], []),
    "rejected edits to one file": ([rejected("a"), READ, rejected("b"), rejected("c")], [3]),
    "rejected edits to three files": ([rejected("a", path) for path in "xyz"], []),
    "an edit is taken between": ([rejected("a"), rejected("b"), EDIT, rejected("c")], [3]),
    "misses far apart": ([c for old in "abc" for c in (rejected(old), *[EDIT] * 8)], []),
    "a batch to an unread file": (
        [rejected(old, output="File has not been read yet.") for old in "abc"],
        [],
    ),
    "one edit to an unread file": ([rejected("a", output="File has not been read yet.")] * 3, [2]),
    "a circle of looks": ([READ, tool("search")] * 3, [4]),
    "a look after each edit": ([READ, EDIT] * 4, []),
    "a look among new ones": ([c for n in "abcd" for c in (READ, tool("read", n))], [6]),
    "a result that changes": ([tool("read", output=n) for n in "abcd"], []),
    "many edits to one file": ([EDIT] * 5, []),
    "asked for again": ([READ, READ, Prompt(), READ], []),
    "sleeping between": ([passes("cat job.log", "busy"), passes("sleep 9", "")] * 4, []),
    "watching a log": ([passes("tail job.log", "busy")] * 4, []),
    "a tool that waits": ([tool("other")] * 4, []),
}


@pytest.mark.parametrize(("events", "nudges"), NUDGES.values(), ids=NUDGES)
def test_when_stuck_nudges_from_new_facts_and_from_the_first_releases(events, nudges):
    assert where("nudge", events) == nudges
    old = [each if isinstance(each, Prompt) else each._replace(**NEWER) for each in events]
    assert where("nudge", old) == nudges


@pytest.mark.parametrize(
    "poll",
    [
        passes("sleep 30 && cat job.log", "busy"),
        shell("sleep 5; curl localhost:8000", "curl: (7) Connection refused", 7),
        shell("gh pr checks 12", "build\tpending", 8),
        tool("read", "screen.png", output=""),
    ],
)
def test_polling_is_no_attempt(poll):
    assert where("nudge", [poll] * 5) == []


@pytest.mark.parametrize(
    ("failing", "passing", "gave_way"),
    [
        ("pytest tests/test_cart.py -x", passes("pytest tests/test_cart.py -v"), True),
        ("pytest tests/test_cart.py", passes("uv run python -m pytest -q | tail -3"), True),
        ("npm test -- cart", passes("npm run test"), True),
        ("python repro.py", passes("python repro.py", ""), True),
        ("pytest", passes("pytest tests/test_other.py"), False),
        ("pytest", passes("pytest --deselect tests/test_cart.py"), False),
        ("pytest", passes("pytest | head -2", "collected 4 items"), False),
        ("pytest", passes("pytest | grep price", ""), False),
        ("pytest", passes("ruff check ."), False),
        ("pytest", passes("grep -n price cart.py"), False),
        ("pytest", EDIT, False),
        ("pytest", passes("pytest > out.txt 2>&1 || true", ""), False),
        ("pytest", passes("pytest > out.txt; echo $?", "1"), False),
        ("pytest", passes("pytest > out.txt; tail -1 out.txt"), True),
        ("pytest", passes("pytest > out.txt && echo fine", "fine"), True),
        ("pytest", passes("pytest > out.txt 2>&1 &", ""), False),
        ("pytest", passes("pytest | wc -l", "40"), False),
        ("pytest", passes("pytest", "4 skipped in 0.1s"), False),
        ("pytest", passes("pytest", "3 passed, 1 skipped in 0.1s"), True),
        ("pytest", passes("git stash && pytest; git stash pop"), False),
        ("cd api && pytest", passes("cd web && pytest"), False),
        ("cd api && pytest", passes("cd /work/api/ && pytest"), True),
        ("cd api && pytest", passes("pytest"), True),
        ("npx tsc", passes("npx tsc 2>&1 | head -20", ""), True),
        ("python repro.py", passes("python repro.py 2>&1 | tail -1", "KeyError: 1"), False),
        ("go test ./...", passes("go test .", "ok shop"), False),
        ("go test ./api", passes("go test ./...", "ok shop"), True),
        ("go test ./api", passes("go test ./api", "ok shop [no tests to run]"), False),
        ("make test-e2e", passes("make test"), False),
        ("go test -tags=db ./...", passes("go test ./...", "ok shop"), False),
    ],
)
def test_only_its_own_check_shows_that_an_obstacle_gave_way(failing, passing, gave_way):
    events = [shell(failing), EDIT] * 3 + [passing]
    assert where("breakthrough", events) == ([6] if gave_way else [])


@pytest.mark.parametrize(("command", "code"), [("git status", 0), ("npx tsc", 2)])
@pytest.mark.parametrize(("folders", "nudges"), [("abc", []), ("aaa", [2])])
def test_a_command_in_another_folder_is_no_repeat(command, code, folders, nudges):
    assert (
        where("nudge", [calls.shell(command, "same", code, folder=at) for at in folders]) == nudges
    )


def test_another_tests_pass_leaves_the_count():
    assert where("nudge", [FAIL, EDIT, FAIL, passes("pytest tests/b.py"), EDIT, FAIL]) == [5]


def test_a_file_that_takes_an_edit_is_a_breakthrough():
    assert where("breakthrough", [*map(rejected, "abc"), tool("edit", "b.py"), EDIT]) == [4]


def test_progress_within_a_go_test_is_not_one_error():
    progress = [go("no cart"), EDIT, go("no price"), EDIT, go("total is wrong")]
    assert where("nudge", progress) == where("pattern", progress, "SPINNING") == []
    assert where("nudge", [go("got 1"), EDIT, go("got 2"), EDIT, go("got 3")]) == [4]


def test_a_verbose_go_test_has_the_same_error():
    verbose = (
        "=== RUN   TestTotal\n    cart_test.go:9: no price\n--- FAIL: TestTotal (0.00s)\n"
        "=== RUN   TestOther\n    cart_test.go:20: a remark\n--- PASS: TestOther (0.00s)\nFAIL"
    )
    assert (
        shell("go test -v ./...", verbose).error_detail == go("no price").error_detail is not None
    )


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize(
    ("whole", "cut"),
    [
        (go("no price"), shell("go test ./... | tail -2", "FAIL\nFAIL\tshop\t0.1s", 0)),
        (go("no price"), shell("go test ./... | grep FAIL:", "--- FAIL: TestTotal (0.00s)", 0)),
        (FAIL, shell("pytest | tail -1", "1 failed in 0.1s", 0)),
        (FAIL, shell("pytest -v | grep total", "tests/test_cart.py::test_total FAILED [ 9%]", 0)),
    ],
)
def test_a_filter_does_not_make_two_errors_of_one(whole, cut, place):
    runs = [cut if at == place else whole for at in range(3)]
    assert where("nudge", [runs[0], EDIT, runs[1], EDIT, runs[2]]) == [4]


def test_three_missing_programs_are_three_errors_in_a_language_that_no_rule_knows():
    said = "{0} : Le terme est inconnu.\r\n    + FullyQualifiedErrorId : SomeException\r\n \r\n"
    assert where("pattern", [shell(name, said.format(name)) for name in "abc"], "EXPLORING") == [2]


def jest(name, complaint="expect(received).toBe(expected)", command="npm test"):
    report = f"  ● cart › {name}\n\n    {complaint}\n\nTests:       1 failed, 8 passed, 9 total"
    is_cut = "tail" in command
    return shell(command, report if is_cut else f"FAIL src/cart.test.js\n{report}", not is_cut)


def cargo(complaint):
    panic = f"thread 'total' panicked at src/lib.rs:4:9:\n{complaint}"
    return shell("cargo test", f"test total ... FAILED\n\n---- total stdout ----\n{panic}", 101)


ALIKE_LINES = {
    "jest's tests": jest,
    "jest's complaints": lambda word: jest("adds", f"TypeError: {word} is not a function"),
    "jest through tail": lambda word: jest(word, command="npm test | tail"),
    "cargo": cargo,
    "mocha": lambda word: shell("npx mocha", f"  1 failing\n  1) cart:\n   Error: no {word}"),
    "unittest": lambda word: shell(
        "python -m unittest", f"ERROR: test_a (t.Cart)\nKeyError: {word}\nFAILED (errors=1)"
    ),
    "a summary too long for pytest": lambda word: shell(
        "pytest", f">  total()\nE  KeyError: {word}\nFAILED tests/test_cart.py::test_a - Key..."
    ),
    "missing files": lambda word: shell(
        f"cat src/{word}.py", f"cat: src/{word}.py: No such file or directory"
    ),
    "timeouts": lambda word: shell(word, "Command timed out after 2m 0s"),
}


@pytest.mark.parametrize("fail", ALIKE_LINES.values(), ids=ALIKE_LINES)
def test_progress_is_told_from_one_error_where_the_lines_are_alike(fail):
    assert where("nudge", [fail("price"), EDIT, fail("tax"), EDIT, fail("total")]) == []
    assert where("nudge", [fail("price"), EDIT, fail("price"), EDIT, fail("price")]) == [4]


def test_a_complaint_is_known_again_through_tail():
    cut = jest("adds", command="npm test | tail")
    assert where("nudge", [jest("adds"), EDIT, cut, EDIT, jest("adds")]) == [4]


def test_installing_is_an_attempt():
    missing = shell("python app.py", "ModuleNotFoundError: No module named 'yaml'")
    first, second = passes("pip install yaml"), passes("python -m pip install pyaml")
    assert where("nudge", [missing, first, missing, second, missing]) == [4]


def test_a_run_that_hid_its_error_does_not_become_the_obstacles_check():
    other = shell("pytest tests/b.py | tail -1", "1 failed in 0.1s", 0)
    assert where("breakthrough", [*STUCK, other, EDIT, passes("pytest tests/b.py")]) == []


@pytest.mark.parametrize(
    ("preset", "events", "solved"),
    [
        ("pua", [FAIL] * 3 + [passes("pytest")], True),
        ("pua", [FAIL] * 3 + [rejected("a"), EDIT], False),
        ("pua", [FAIL, FAIL, shell("python a.py", "KeyError"), passes("python a.py")], False),
        ("tuned", [shell("cd api && pytest")] * 3 + [passes("cd api && pytest")], True),
        ("tuned", [shell("cd api && pytest")] * 3 + [passes("cd web && pytest")], False),
    ],
)
def test_no_preset_calls_a_failure_solved_while_its_check_still_fails(preset, events, solved):
    state, policy = pressure.State(), load_policy(preset)
    for event in events:
        state, decisions = pressure.step(state, event, policy)
    assert decisions[0].solved is solved


def test_a_script_that_crashes_alike_under_aids_to_debugging_is_only_looked_into():
    crash = 'Traceback (most recent call last):\n  File "app.py", line 3\nKeyError: "price"'
    looks = [shell(f"python {x} app.py", crash) for x in ("", "-X dev", "-X faulthandler", "-u -v")]
    assert where("nudge", looks) == []
    assert where("nudge", [looks[0], EDIT, looks[1], EDIT, looks[2]]) == [4]
    assert where("nudge", [shell(f"python app.py --batch {n}", crash) for n in (8, 4, 2)]) == [2]
