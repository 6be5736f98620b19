"""Which pass clears which failure, from commands and outputs as a log has them."""

import pytest

from pua_lib.codec import decode, encode
from pua_lib.core import attempts
from pua_lib.core.checks import failures, runs_again, still_failing
from pua_lib.core.events import Call
from pua_lib.workflows.delivery import evidence
from tests.detect.calls import shell

LINT = "app.py:1:8: F401 [*] `os` imported but unused\nFound 1 error."
TEST = "FAILED tests/test_cart.py::test_total - assert 4 == 5\n1 failed in 0.1s"
BUILD = 'api/cart.go:6:2: "math" imported and not used'
GREEN, CLEAN = "9 passed in 0.3s", "All checks passed!"
EDIT = Call(kind="edit", outcome="ok", edits=True)


def run(command, output="", code=0, **fields):
    return shell(command, output, code, project="/work/shop", **fields)


def stands(failed, *later):
    failing = failures(failed)
    for call in later:
        failing = still_failing(failing, call)
    return bool(failing)


def standing(*calls):
    state = evidence.State()
    for call in (EDIT, *calls):
        state = evidence.record(state, call)
    return state.standing


CLEARS = [
    ("ruff check .", LINT, "ruff check . && pytest -q", GREEN),
    ("ruff check .", LINT, "ruff check; pytest", f"{CLEAN}\n{GREEN}"),
    ("ruff check .", LINT, "ruff check . 2>&1 | head -5; pytest | tail", f"{CLEAN}\n{GREEN}"),
    ("ruff check . && pytest", LINT, "uv run ruff check --fix .", CLEAN),
    ("ruff check . && pytest", f"{CLEAN}\n{TEST}", "pytest", GREEN),
    ("ruff check . && pytest", CLEAN, "pytest", GREEN),
    ("ruff check src/app.py", LINT, "ruff check src tests", CLEAN),
    ("pytest tests/test_cart.py::test_total", TEST, "pytest tests/test_cart.py", GREEN),
    ("pytest tests/test_cart.py -k total", TEST, "python3 -m pytest -x ./tests/", GREEN),
    ("pytest -n 4 --tb short", TEST, "timeout 60 bash -c 'pytest -p no:cacheprovider'", GREEN),
    ("pytest", TEST, "pytest tests/", GREEN),
    ("pytest", TEST, "pytest -r a", GREEN),
    ("pytest /work/shop/tests/test_cart.py", TEST, "pytest tests", GREEN),
    ("make fmt && make lint", LINT, "make lint", ""),
    ("go test ./a", "stat /a: directory not found\nFAIL\t./a [setup failed]", "go test ./b", ""),
    ("pytest", TEST, "pytest > log 2>&1; echo exit=$?", "exit=0"),
    ("pytest", TEST, "pytest || exit 1", GREEN),
    ("pytest", TEST, "make test", f"pytest -q\n{GREEN}"),
    ("npx jest cart", TEST, "npm test", "> shop@1.0.0 test\n> jest\n\nTests: 9 passed"),
    ("npm run lint", LINT, "npm run lint && npm test", ""),
    ("make lint", LINT, "make lint test", ""),
    ("go build ./...", BUILD, "go test ./...", "ok  \tshop\t0.1s"),
    ("go test ./api/cart", "--- FAIL: TestTotal", "go test ./api/...", "ok  \tshop\t0.1s"),
    ("cargo test -p cart total", TEST, "cargo t --workspace", "test result: ok."),
    ("./gradlew test --tests Cart", TEST, "./gradlew clean build", "BUILD SUCCESSFUL"),
    ("ruff check app.py cart.py", LINT, "ruff check app.py", CLEAN),
    ("xcodebuild test -only-testing:A/B", TEST, "xcodebuild test -only-testing:A", ""),
    ("cargo nextest run --features db", TEST, "cargo test --all-features --workspace", ""),
    ("node --test test/", TEST, "node --test", ""),
    ("cd api && pytest", TEST, "cd /work/shop/api && pytest", GREEN),
    ("pytest", TEST, "cd /work/shop && pytest", GREEN),
    ("pytest", "bash: pytest: command not found", "python -m unittest", "OK"),
    ("python repro.py", "KeyError: 1", "python3 repro.py && pytest", GREEN),
]
LEAVES = [
    ("ruff check . && pytest", LINT, "pytest", GREEN),
    ("ruff check . && pytest", f"{CLEAN}\n{TEST}", "ruff check .", CLEAN),
    ("ruff check .; pytest", f"{LINT}\n{TEST}", "pytest", GREEN),
    ("ruff check .; pytest", f"{LINT}\n{TEST}", "ruff check .", CLEAN),
    ("make lint && make test", "", "make test", ""),
    ("ruff check .", LINT, "ruff format --check .", "3 files already formatted"),
    ("ruff check .", LINT, "ruff check --select E .", CLEAN),
    ("ruff check .", LINT, "ruff check . > /dev/null; pytest", GREEN),
    ("ruff check .", LINT, "pytest || ruff check .", GREEN),
    ("ruff check .", LINT, "cd web && ruff check .", CLEAN),
    ("pytest", TEST, "pytest tests/test_other.py", GREEN),
    ("pytest", TEST, "pytest --lf", GREEN),
    ("pytest", TEST, "pytest -ktax", GREEN),
    ("pytest", TEST, "pytest --fixtures", ""),
    ("pytest", TEST, "pytest -h", ""),
    ("pytest", TEST, "PYTEST_ADDOPTS='-k tax' pytest", GREEN),
    ("npx jest", TEST, "npx jest -o", GREEN),
    ("uv run --directory api pytest", TEST, "uv run --directory web pytest", GREEN),
    ("cargo clippy -- -D warnings", "error: unused variable", "cargo clippy", ""),
    ("eslint . --max-warnings 0", "too many warnings", "eslint .", ""),
    ("make fmt && make lint", "Would reformat: app.py", "make lint", ""),
    ("pytest", TEST, "pytest --collect-only -q", "9 tests collected"),
    ("pytest", TEST, "pytest -q > log || true; ruff check .", CLEAN),
    ("pytest", TEST, "pytest | head -1; echo $?", "collected 9 items\n0"),
    ("pytest e2e/test_pay.py", TEST, "pytest tests", GREEN),
    ("pytest tests/a.py tests/b.py", TEST, "pytest tests/a.py", GREEN),
    ("pytest tests/api", TEST, "pytest tests/api_v2", GREEN),
    ("go test ./api/cart", "--- FAIL: TestTotal", "go test ./api", "ok  \tshop\t0.1s"),
    ("go test ./...", "--- FAIL: TestTotal", "go build ./...", ""),
    ("cargo test --all-features", TEST, "cargo test", "test result: ok."),
    ("cargo test", TEST, "cargo test -p cart", "test result: ok."),
    ("pnpm test", TEST, "pnpm --filter web test", GREEN),
    ("mvn test", TEST, "mvn install -DskipTests", "[INFO] BUILD SUCCESS"),
    ("cd api && pytest", TEST, "cd /work/shop/web && pytest", GREEN),
    ("ruff check .", "bash: ruff: command not found", "pytest", GREEN),
]


@pytest.mark.parametrize(("failing", "error", "passing", "output"), CLEARS)
def test_a_pass_clears_the_failure(failing, error, passing, output):
    failed, passed = run(failing, error, 1), run(passing, output)
    assert not stands(failed, passed)
    assert standing(failed, EDIT, passed) in ("fresh", "unknown" if passed.edits else "fresh")
    assert attempts.after_call(attempts.after_call(attempts.State(), failed)[0], passed)[1]


@pytest.mark.parametrize(("failing", "error", "passing", "output"), LEAVES)
def test_a_pass_of_something_else_leaves_the_failure(failing, error, passing, output):
    failed, passed = run(failing, error, 1), run(passing, output)
    assert stands(failed, passed)
    assert standing(failed, EDIT, passed) != "fresh" != standing(failed, passed)
    assert not attempts.after_call(attempts.after_call(attempts.State(), failed)[0], passed)[1]


def test_where_the_output_does_not_tell_each_part_has_to_pass():
    failed = run("make lint && make test", "", 2)
    assert not stands(failed, run("make test"), run("make lint"))


def test_a_chain_that_fails_later_has_got_past_its_first_check():
    later = run("ruff check . && pytest", TEST, 1)
    assert not stands(run("ruff check .", LINT, 1), later)
    assert stands(run("pytest", TEST, 1), run("ruff check . && pytest", LINT, 1))


def test_a_pass_in_another_working_folder_does_not_count():
    failed = run("npm test", TEST, 1, folder="/work/shop/api")
    assert stands(failed, run("npm test", folder="/work/shop/web"))
    assert not stands(failed, run("cd api && npm test", folder="/work/shop"))


def test_a_rerun_whose_result_is_hidden_leaves_it_unknown():
    hidden = run("ruff check . | grep cart")
    assert standing(run("ruff check .", LINT, 1), hidden, run("pytest", GREEN)) == "unknown"


def test_gaps_see_a_check_run_again_inside_a_chain():
    missing = run("ruff check .", "bash: ruff: command not found", 127).checks
    assert runs_again(missing, run("uv run ruff check . && pytest", TEST, 1).checks)
    assert not runs_again(missing, run("flake8 && pytest", GREEN).checks)


@pytest.mark.parametrize(
    ("failing", "error", "task", "found"),
    [
        ("go test ./api -run Total", TEST, "mise run test", "unknown"),
        ("go build ./...", BUILD, "make test", "unknown"),
        ("pytest", TEST, "make lint", "failed"),
        ("npx jest", TEST, "npm test -- tax", "failed"),
        ("npx tsc", BUILD, "npm test", "failed"),
        ("npm run test:e2e", TEST, "npm test", "failed"),
        ("npm run test:e2e", TEST, "npm run test:all", "unknown"),
        ("npm run lint", LINT, "npm run test:ci", "failed"),
        ("cd web && npx tsc", BUILD, "cd /work/shop && npm run check", "unknown"),
        ("cd web && npx tsc", BUILD, "cd /work/shop/api && npm run check", "failed"),
        ("pytest -k total_with_tax", TEST, "pytest -k total", "unknown"),
        ("pytest", TEST, "pytest -k total", "failed"),
    ],
)
def test_a_task_that_does_not_show_its_commands_may_have_run_the_check(failing, error, task, found):
    assert standing(run(failing, error, 1), EDIT, run(task)) == found


def test_a_check_that_was_started_in_the_wrong_folder_is_cleared_in_the_right_one():
    lost = run("cargo test", "error: could not find `Cargo.toml`", 101, folder="/work/shop")
    assert not stands(lost, run("cd engine && cargo test", folder="/work/shop"))


def test_a_crash_after_a_build_is_the_programs():
    crashed = run("cargo build && ./shop", "thread 'main' panicked at a.rs:1:1:", 101)
    assert stands(crashed, run("cargo build"))
    assert not stands(crashed, run("./shop"))


def test_hooks_that_only_mended_files_are_no_failed_check():
    mended = "ruff format......Failed\n- files were modified by this hook\n"
    assert standing(run("pre-commit run", mended, 1)) == "unknown"
    assert standing(run("prek", "a...Failed\n- hook id: no-commit-to-branch", 1)) == "unknown"
    assert standing(run("pre-commit run", mended + "mypy......Failed", 1)) == "failed"


def test_what_fails_beside_the_checks_is_no_failed_check():
    rejected = f"{GREEN}\nerror: failed to push some refs to 'origin'"
    assert standing(run("pytest && git push", rejected, 1)) == "fresh"


def test_a_failure_with_the_changes_put_aside_is_not_the_works():
    baseline = run("git stash && pytest; git stash pop", TEST)
    assert standing(run("pytest", GREEN), baseline) == "fresh"


@pytest.mark.parametrize(
    ("failing", "error", "passing", "found"),
    [
        ("pytest", TEST, "pytest -q", "fresh"),
        ("pytest", TEST, "ruff check .", "failed"),
        ("ruff check .", LINT, "ruff check . && pytest", "unknown"),
        ("ruff check . && pytest", LINT, "pytest", "unknown"),
        ("ruff check . && pytest", LINT, "ruff check . && pytest", "fresh"),
    ],
)
def test_an_older_store_does_not_say_what_a_chain_held(failing, error, passing, found):
    failed, passed = run(failing, error, 1), run(passing, GREEN)
    assert standing(failed._replace(checks=None), EDIT, passed._replace(checks=None)) == found


def test_saved_evidence_that_names_only_a_kind_goes_on():
    state = decode({"version": 1, "checked": 1, "failing": ["lint"]}, evidence.State)
    assert evidence.record(state, run("pytest", GREEN)).standing == "failed"
    assert evidence.record(state, run("ruff check . && pytest", GREEN)).standing == "fresh"
    state = evidence.record(state, run("pytest", TEST, 1))
    assert decode(encode(state), evidence.State) == state
