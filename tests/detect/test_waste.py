import pytest

from pua_lib.core.policy import TextSettings
from pua_lib.detect.call import observe_call
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.waste import waste_facts


def shell(command, code=0, output=""):
    outcome = "failed" if code else "ok"
    exchange = Exchange("Bash", "shell", {}, command, (), output, outcome, code)
    call = observe_call(exchange, TextSettings())
    return call._replace(**waste_facts(call, exchange._replace(project="/work/shop")))


@pytest.mark.parametrize(
    ("command", "job"),
    [
        ("git -C app diff main", "git diff"),
        ("cd app && npm run test:unit | tail", "npm run test:unit"),
        ("gh pr checks 12", "gh pr checks"),
        ("uv run pytest -q tests", "pytest"),
        ("make 'Some Words'", "make"),
    ],
)
def test_jobs(command, job):
    assert shell(command).job == job


@pytest.mark.parametrize(
    ("command", "code", "output", "file"),
    [
        ("nl -ba /work/shop/src/a.py | sed -n 1,900p", 0, "", "src/a.py"),
        ("cat ./a.py", 0, "", "a.py"),
        ("cat a.py b.py; cat c.py", 0, "", None),
        ("rg x src pkg", 2, "rg: pkg: No such file or directory (os error 2)", "pkg"),
        ("./run", 1, "cat: named/by/output: No such file or directory", None),
    ],
)
def test_files(command, code, output, file):
    assert shell(command, code, output).file == file


@pytest.mark.parametrize(
    ("command", "output", "rule"),
    [
        ("ruff check", "F401 [*] `os` imported but unused\n --> a.py:1:8", "F401"),
        ("flake8", "a.py:1:1: F401 unused\na.py:2:80: E501 long\na.py:3:80: E501 long", "E501"),
        ("mypy .", "a.py:1: error: Function is missing a type  [no-untyped-def]", "no-untyped-def"),
        ("eslint .", "  3:7  error  'a' is never reassigned  prefer-const", "prefer-const"),
        ("tsc", "a.ts(1,7): error TS7006: Parameter 'a' implicitly has an 'any' type.", "TS7006"),
        ("tsc", "a.ts(1,7): error TS1005: ';' expected.", None),
        ("golangci-lint run", "a.go:1:1: undefined: x (typecheck)", None),
        ("cat notes", "a.py:1:1: F401 unused", None),
    ],
)
def test_lint_rules(command, output, rule):
    assert shell(command, int(command != "cat notes"), output).lint_rule == rule


@pytest.mark.parametrize(
    ("command", "code", "output", "habit"),
    [
        ("make; status=$?", 1, "zsh:1: read-only variable: status", "zsh_variable"),
        ("read -a x", 1, "zsh:read:1: bad option: -a", "zsh_syntax"),
        ("echo ${a^^}", 1, "zsh:1: bad substitution", "zsh_syntax"),
        ("a && b", 1, "The token '&&' is not a valid statement separator", "powershell_chain"),
        ("tail ci.log", 0, "zsh:1: bad substitution", None),
        ("pytest | tail", 0, "1 failed in 0.1s", "pipe"),
        ("pytest; echo done", 0, "1 failed in 0.1s", None),
        ("python -m pip install x", 0, "", "install"),
    ],
)
def test_habits(command, code, output, habit):
    assert shell(command, code, output).habit == habit
