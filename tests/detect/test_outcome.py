import pytest

from tests.detect.calls import shell

FAILING = "FAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed, 2 passed in 0.1s"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cd src && grep -rn total .", ""),
        ("find . -name '*.py' | grep cart", ""),
        ("git grep total", ""),
        ("rg -c total f", "0"),
        ("grep -q x f && echo found", ""),
        ("diff a b", "1c1\n< error: a\n---\n> b"),
        ("git diff --exit-code", "-a\n+b"),
        ("which jq", "jq not found"),
        ("command -v jq", ""),
        ("[ -f x ] && cat x", ""),
    ],
)
def test_the_answer_no_is_no_failure(command, output):
    call = shell(command, output, 1)
    assert (call.outcome, call.exit_code, call.failed_default) == ("ok", 1, False)
    assert call.failure_class is None
    assert call.failed_pua_3_5


@pytest.mark.parametrize(
    ("command", "output", "code"),
    [
        ("grep x gone", "grep: gone: No such file or directory", 2),
        ("cd gone && grep x f", "bash: line 1: cd: gone: No such file or directory", 1),
        ("pytest && grep x f", FAILING, 1),
        ("./check && grep x f", "sizes differ", 1),
        ("grep x f; false", "", 1),
    ],
)
def test_a_search_beside_a_real_error_fails(command, output, code):
    assert shell(command, output, code).outcome == "failed"


@pytest.mark.parametrize(
    ("command", "output", "failure_class"),
    [
        ("pytest | tail -5", FAILING, "test"),
        ("pytest > run.log; tail run.log", FAILING, "test"),
        ("go test ./... || true", "--- FAIL: TestTotal (0.00s)", "test"),
        ("npm test 2>&1 | tail", "\x1b[2m Tests \x1b[22m 2 failed | 7 passed (9)", "test"),
        ("npx tsc | head", "a.ts(1,2): error TS2304: Cannot find name 'x'.", "build"),
        ("cargo build 2>&1 | tail", "error: could not compile `shop`", "build"),
    ],
)
def test_masked(command, output, failure_class):
    call = shell(command, output)
    assert (call.outcome, call.masked, call.exit_code) == ("failed", True, 0)
    assert (call.failure_class, call.failed_default) == (failure_class, True)
    assert call.failed_pua_next is False


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat old.log", FAILING),
        ("gh run view 7 --log | tail", FAILING),
        ("cat old.log && pytest", FAILING + "\n3 passed in 0.1s"),
        ("pytest | tail", "12 passed, 0 failed in 0.2s"),
        ("pytest -v | tail", "test_a.py::test_failed_login PASSED\n1 passed, 1 xfailed in 1s"),
        ("cargo test | tail", "test result: ok. 4 passed; 0 failed; 0 ignored"),
        ("mvn test | tail", "Tests run: 4, Failures: 0, Errors: 0, Skipped: 0"),
    ],
)
def test_not_masked(command, output):
    call = shell(command, output)
    assert (call.outcome, call.masked, call.error) == ("ok", False, None)


@pytest.mark.parametrize(
    ("command", "output", "code"),
    [
        ("npm outdated", "Package Current Wanted\nvite 5.0.0 5.1.0", 1),
        ("pnpm -r outdated", "vite 5.0.0 5.1.0", 1),
        ("kubectl -n shop diff -f a.yaml", "-  replicas: 2\n+  replicas: 3", 1),
        ("tofu plan -detailed-exitcode", "Plan: 1 to add", 2),
        ("sleep 30; gh pr checks 7", "unit\tpending\t0", 8),
        ("systemctl --user is-active shop", "inactive", 3),
        ("git config --get user.name", "", 1),
        ("pip show httpx", "WARNING: Package(s) not found: httpx", 1),
        ("docker compose exec -T api grep -r total .", "", 1),
        ("pg_isready -h localhost", "localhost:5432 - no response", 2),
    ],
)
def test_other_exits_that_are_answers(command, output, code):
    assert shell(command, output, code).outcome == "ok"


@pytest.mark.parametrize(
    ("command", "output", "code"),
    [
        ("gh pr checks 7", "unit\tfail\t2m", 1),
        ("terraform plan -detailed-exitcode", "Error: Invalid reference", 1),
        ("npm outdated", "npm error code ENOTFOUND", 1),
        ("kubectl diff -f a.yaml", 'error: the path "a.yaml" does not exist', 1),
        ("git commit --quiet -m a", "", 1),
    ],
)
def test_the_same_programs_can_fail(command, output, code):
    assert shell(command, output, code).outcome == "failed"


@pytest.mark.parametrize(
    ("command", "output", "failure_class"),
    [
        ("docker compose -f ci.yml run --rm api pytest | tail", FAILING, "test"),
        ("docker exec -w /app api sh -c 'pytest | tail'", FAILING, "test"),
        ("kubectl exec api-0 -- go test ./... | tail", "--- FAIL: TestTotal (0.00s)", "test"),
        ("ssh -i key box 'cd shop && pytest' | tail", FAILING, "test"),
        ("docker compose up --build tests | tail", "tests-1  | 1 failed in 0.2s", "test"),
        ("docker compose build | tail", "#9 2.10 a.ts(1,2): error TS2304: x", "build"),
        ("pnpm -r test | tail", "packages/cart test:  FAIL  a.test.ts > adds", "test"),
        (
            "pnpm --filter cart lint | tail -1",
            " ELIFECYCLE  Command failed with exit code 1.",
            "lint",
        ),
        (
            "npx nx run-many -t test | tail",
            " NX   Running target test for 3 projects failed",
            "test",
        ),
        ("npx lerna run build | tail", "lerna ERR! npm run build exited 2 in 'cart'", "build"),
        ("yarn workspaces foreach -A run test | tail", "[cart]: Tests: 1 failed, 2 total", "test"),
        ("npm test | tail", "sh: 1: vitest: not found", "missing_program"),
        ("npm run test:e2e | tail", 'npm error Missing script: "test:e2e"', "tool_misuse"),
        ("pytest a.py::test_b | tail", "ERROR: not found: /shop/a.py::test_b", "missing_path"),
    ],
)
def test_masked_behind_containers_and_runners(command, output, failure_class):
    call = shell(command, output)
    assert (call.masked, call.failure_class) == (True, failure_class)


def test_an_old_log_beside_a_check_that_passed_is_no_failure():
    assert shell("pytest; cat last.log", f"3 passed in 0.1s\n{FAILING}").outcome == "ok"
    assert shell("pytest; cat last.log", FAILING).outcome == "failed"
    assert shell("docker exec api cat pytest.log | tail", FAILING).outcome == "ok"


REJECTED = "error: failed to push some refs to 'origin'"
NO_COMPOSE = "unknown shorthand flag: 'd' in -d\nSee 'docker --help'."


@pytest.mark.parametrize(
    ("command", "output", "code", "found"),
    [
        ("git push 2>&1 | tail -3", REJECTED, 0, "version_control"),
        ("git push | tail; git push -f", REJECTED, 0, None),
        ("git push || git push -f | tail", REJECTED, 0, None),
        ("cat push.log | tail", REJECTED, 0, None),
        (
            "docker compose ps | tail",
            "docker: unknown command: docker compose",
            0,
            "missing_program",
        ),
        ("docker --context ci compose up -d", NO_COMPOSE, 125, "missing_program"),
        ("make up", f"docker compose up -d\n{NO_COMPOSE}", 2, "missing_program"),
        ("docker comopse up", "docker: 'comopse' is not a docker command.", 1, "tool_misuse"),
        ("dotnet test | tail", "A.cs(1,1): error test failed: Total", 0, "test"),
    ],
)
def test_a_refusal_is_seen_through_a_pipe_or_a_task(command, output, code, found):
    assert shell(command, output, code).failure_class == found
