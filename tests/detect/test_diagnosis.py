import pytest

from tests.detect.calls import shell, tool

TRACEBACK = 'Traceback (most recent call last):\n  File "{}", line 3, in <module>\n    go()\n{}'
CASES = {
    "test": [
        "E   ConnectionRefusedError: connection refused\nFAILED tests/test_a.py::test_b - Conn",
        "--- FAIL: TestDial (0.01s)\n    a_test.go:9: open x: permission denied",
        " FAIL  src/cart.test.ts > adds up",
        "test cart::adds_up ... FAILED",
        "[ERROR] Tests run: 3, Failures: 1, Errors: 0\n[INFO] BUILD FAILURE",
        "Tests Passed: 3, Failed: 1, Skipped: 0",
    ],
    "build": [
        "src/a.ts(3,1): error TS2322: Type 'string' is not assignable to type 'number'.",
        "./cart.go:7:2: undefined: total\nFAIL\tshop [build failed]",
        "error[E0308]: mismatched types",
        "Cart.java:4: error: cannot find symbol",
        "cart.py:4: error: Incompatible return value type  [return-value]",
    ],
    "lint": ["a.py:1:8: F401 `os` imported but unused", "✖ 2 problems (2 errors, 0 warnings)"],
    "missing_path": [
        "cat: a.txt: No such file or directory",
        "Get-Content: Cannot find path 'C:\\a' because it does not exist.",
    ],
    "edit_mismatch": ["error: patch failed: a.py:3", "Hunk #1 FAILED at 3."],
    "permission": ["mkdir: /opt/a: Permission denied", "Access to the path 'C:\\a' is denied."],
    "network": ["fatal: unable to access 'x': Could not resolve host: example.org"],
    "authentication": ["git@example.org: Permission denied (publickey).\nfatal: no remote"],
    "timeout": [TRACEBACK.format("a.py", "TimeoutError: no answer")],
    "tool_misuse": ["ls: unrecognized option '--wide'", "bash: -c: line 1: syntax error near `)'"],
    "version_control": ["CONFLICT (content): Merge conflict in a.py", "fatal: bad revision 'x'"],
    "crash": [
        TRACEBACK.format("a.py", "shop.EmptyCart: nothing to pay"),
        TRACEBACK.format("a.py", "OSError: [Errno 22] Invalid argument"),
        "TypeError: cart.total is not a function",
        "panic: runtime error: index out of range [3]",
        "thread 'main' panicked at src/main.rs:2:5:",
        'Exception in thread "main" java.lang.NullPointerException',
    ],
    "other": ["it did not work", ""],
}


@pytest.mark.parametrize(
    ("expected", "output"), [(name, text) for name, texts in CASES.items() for text in texts]
)
def test_classes(expected, output):
    call = shell("./run", output, 1)
    assert (call.failure_class, call.subject) == (expected, None)


@pytest.mark.parametrize(
    ("output", "expected", "subject"),
    [
        ("bash: line 1: jq: command not found", "missing_program", "jq"),
        ("(eval):1: command not found: jq", "missing_program", "jq"),
        ("/bin/sh: 1: jq: not found", "missing_program", "jq"),
        ("jq: The term 'jq' is not recognized as a name of a cmdlet", "missing_program", "jq"),
        ("E   ModuleNotFoundError: No module named 'yaml'", "missing_module", "yaml"),
        ("/usr/bin/python3: No module named pytest", "missing_module", "pytest"),
        ("Error: Cannot find module '@scope/kit/sub'", "missing_module", "@scope/kit"),
        ("a.go:3:2: no required module provides package a.org/b; add", "missing_module", "a.org/b"),
        ("error[E0463]: can't find crate for `serde`", "missing_module", "serde"),
        ("A.java:1: error: package org.junit does not exist", "missing_module", "org.junit"),
        ("The specified module 'Pester' was not loaded because", "missing_module", "Pester"),
        ("exec_command failed: SandboxDenied { }", "permission", "sandbox"),
        ("<tool_use_error>Error: No such tool available: Ls</tool_use_error>", "tool_misuse", "Ls"),
    ],
)
def test_subjects(output, expected, subject):
    call = shell("./run", output, 1)
    assert (call.failure_class, call.subject) == (expected, subject)


@pytest.mark.parametrize(
    "output",
    [
        "Error: Cannot find module './cart'",
        "Error: Cannot find module '@/cart'",
        "ModuleNotFoundError: No module named 'shop.cart'",
        "ModuleNotFoundError: No module named 'src'",
        "    assert 'jq: command not found' in text",
    ],
)
def test_a_mistake_in_the_project_is_nothing_to_install(output):
    call = shell("./run", output, 1)
    assert call.subject is None
    assert call.failure_class not in ("missing_module", "missing_program")


def test_a_traceback_is_known_by_its_last_line():
    def fail(path, message):
        return shell("python a.py", TRACEBACK.format(path, message), 1)

    one = fail("/a/b.py", "ValueError: 12 rows of /tmp/x/y.csv at 0x7f3a, 2026-01-02T10:00:01Z")
    two = fail("c.py", "ValueError: 7 rows of C:\\z\\w.csv at 0x11, 2025-11-12T23:59:59Z")
    assert one.signature_default == two.signature_default
    assert one.signature_default != fail("/a/b.py", "KeyError: 'rows'").signature_default
    assert one.error.startswith("ValueError: 12 rows")


def test_the_error_is_found_at_the_end_of_a_long_output():
    assert shell("./run", "fine\n" * 100_000 + "panic: no", 2).error == "panic: no"


@pytest.mark.parametrize(
    "output",
    [
        "String to replace not found in file.\nString: KeyError: MARK permission denied",
        "apply_patch verification failed: Failed to find context 'MARK' in a.py",
        "Could not find the exact text in a.py. MARK",
    ],
)
def test_an_edit_that_missed_neither_counts_nor_shows_its_text(output):
    call = tool("edit", output)
    assert (call.outcome, call.failure_class) == ("failed", "edit_mismatch")
    assert call.failed_default is None
    assert "MARK" not in call.error


@pytest.mark.parametrize(
    "output",
    [
        "zsh:1: permission denied: ",
        "12 |     except PermissionError:",
        "curl: (22) The requested URL returned error: 404",
        "a.go:3:2: could not import x.org/m (no required module provides package x.org/m)",
    ],
)
def test_what_only_looks_like_a_gap(output):
    assert shell("./run", output, 1).failure_class in ("other", "missing_path", "build")


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        ("network", "Unable to connect to the server: dial tcp 10.0.0.1:443: i/o timeout"),
        ("network", "Bind for 0.0.0.0:80 failed: port is already allocated"),
        ("network", "error: Failed to fetch: `https://example.test/simple/a/`"),
        ("permission", 'Error from server (Forbidden): pods is forbidden: User "a" cannot list'),
        ("authentication", "Error response from daemon: pull access denied for shop"),
        ("missing_path", 'Error from server (NotFound): pods "api" not found'),
        ("missing_path", "Error response from daemon: No such container: api"),
        ("missing_path", " ERR_PNPM_NO_PKG_MANIFEST  No package.json found in /shop"),
        ("missing_module", "  × No solution found when resolving dependencies:"),
        ("missing_module", "npm error code ERESOLVE"),
        ("tool_misuse", " ERR_PNPM_OUTDATED_LOCKFILE  Cannot install with frozen-lockfile"),
        ("tool_misuse", 'error: the server doesn\'t have a resource type "pod5"'),
        ("timeout", 'error: deployment "api" exceeded its progress deadline'),
        ("crash", "Error: no rows\n    at main (/shop/a.js:3:9)"),
    ],
)
def test_errors_of_containers_and_package_managers(expected, output):
    assert shell("./run", output, 1).failure_class == expected


@pytest.mark.parametrize(
    ("command", "word"),
    [
        ("*** Begin Patch\n*** Update File: a.rs\n@@\nmargin = 1", "margin"),
        ("cat <<E\nSee `notes.md`\nE", "notes.md"),
        ('git commit -m "Run `shopctl sync` first"', "shopctl"),
        ('python -c "a = "b"\nAdd the rate"', "Add"),
        ("head -n 3 a\n-100", "-100"),
    ],
)
def test_a_word_that_ran_by_accident_is_no_missing_program(command, word):
    call = shell(command, f"bash: line 2: {word}: command not found", 127)
    assert (call.failure_class, call.subject) == ("tool_misuse", None)


@pytest.mark.parametrize(
    ("command", "output", "line"),
    [
        (
            "shopctl sync",
            "syncing\nremote has no branch main\nexit status 1",
            "remote has no branch main",
        ),
        ("./release", "❌ Refusing to push\nsee the manual", "❌ Refusing to push"),
        ("cat notes.txt; false", "we cannot ship on Friday", None),
        ("./run", "three rows", None),
    ],
)
def test_a_plain_error_line_is_kept_without_a_rule(command, output, line):
    assert shell(command, output, 1).error == line
