import pytest

from pua_lib.detect.access import shell_access
from pua_lib.detect.command import read_command
from tests.detect.calls import shell


@pytest.mark.parametrize(
    "command",
    [
        "cd /srv/shop && pytest -q",
        "CI=1 pytest -q 2>&1 | tail -20",
        "source .venv/bin/activate; timeout 60 python -m pytest -q > run.txt; echo done",
        "uv run --with httpx pytest -q | grep FAIL || true",
        "bash -c 'cd shop && .venv/bin/pytest -q'",
        "bash -euo pipefail -xc 'pytest -q' name",
        "sed -i s/a/b/ cart.py && git diff; pytest -q",
        "bash <<EOF\npytest -q\nEOF",
        "PowerShell.exe -NoProfile -command pytest -q",
        'cmd /d /C "pytest -q"',
    ],
)
def test_a_check_ignores_how_it_is_launched_and_filtered(command):
    assert shell(command).check == shell("pytest -q").check != shell("pytest -x").check


def test_a_script_in_a_heredoc_is_part_of_the_check():
    assert shell("python <<E\nprint(1)\nE").check != shell("python <<E\nprint(2)\nE").check


@pytest.mark.parametrize(
    ("command", "program", "kind"),
    [
        ("ls && npm run test:unit", "npm", "test"),
        ("go build ./... && go test ./...", "go", "test"),
        ("npx tsc --noEmit | head", "tsc", "build"),
        ("./gradlew assemble", "gradlew", "build"),
        ("cargo clippy", "cargo", "lint"),
        ("python3 tests/test_cart.py", "python3", "test"),
        ("Invoke-Pester", "Invoke-Pester", "test"),
        ("npm install jest", "npm", None),
        ("go run . test", "go", None),
        ("pytest --version", "pytest", None),
        ("grep pytest setup.cfg", "grep", None),
        ("cd shop", "cd", None),
        ("bash deploy.sh -c pytest", "bash", None),
        ("'some free text'", None, None),
    ],
)
def test_main_program(command, program, kind):
    call = shell(command)
    assert (call.program, call.check_kind) == (program, kind)


@pytest.mark.parametrize(
    "command",
    [
        "sed -i.bak 's/MARK/b/' f.py",
        "sed -i s/MARK/b/ f.py",
        "perl -pi -e 's/a/MARK/' f",
        "cat > f.py <<'EOF'\nMARK\nEOF",
        "echo MARK >> f",
        "printf '%s' MARK | sudo tee f",
        "{ echo MARK; echo b; } > f",
        "bash -c 'echo MARK > f'",
        "cat <<< MARK > f",
        "git apply <<EOF\nMARK\nEOF",
        "python -c \"open('f','w').write('MARK')\"",
        "Set-Content f MARK",
        "@'\nit's MARK\n'@ | Out-File f",
    ],
)
def test_edits_are_seen_and_their_text_is_not_shown(command):
    call = shell(command)
    assert call.edits
    assert "MARK" not in call.command


@pytest.mark.parametrize(
    "command",
    [
        *("sed -n 1,9p f", "ls 2>/dev/null", "pytest > out.txt", "./serve > a.log", "echo 'a > b'"),
        *("mkdir -p docs", "rm -rf src/__pycache__", "git restore --staged a.py", "git clean -nd"),
        *("ssh box rm a.py", "scp a.py box:app/", "make | tee make.log", "ls | tee /dev/stderr"),
        "python -c 'items.remove(item)'",
    ],
)
def test_not_edits(command):
    assert shell(command).edits is False


@pytest.mark.parametrize(
    ("command", "edited"),
    [
        ("rm src/a.py", ["src/a.py"]),
        ("cd src && git rm a.py", ["src/a.py"]),
        ("bash -xc 'sed -i s/a/b/ src/a.py'", ["src/a.py"]),
        ("bash -c 'echo a' > src/a.py", ["src/a.py"]),
        ("echo $(truncate -s 0 a.py)", ["a.py"]),
        ("python -c \"import os; os.remove('a.py')\"", ["a.py"]),
        ("Remove-Item a.py", ["a.py"]),
        ("ls | xargs rm", [""]),
        ("ruff check --fix", [""]),
    ],
)
def test_whatever_changes_a_file_is_an_edit(command, edited):
    assert shell(command).edits
    assert list(shell_access(command).edited) == edited


def test_the_excerpt_keeps_no_pattern_message_or_comment():
    long = "word " * 20
    call = shell(f"rg 'def total' src 2>&1 | head; git commit -m '{long}' # {long}")
    assert call.command == "rg … src 2>&1 | head; git commit -m …"


def test_shape_ignores_values_quoted_text_and_numbers():
    assert shell("run --n=a 'x' \"y\" 12").shape == shell(" run --n=b 'z' \"w\" 3").shape
    assert shell("run a").shape != shell("run b").shape


@pytest.mark.parametrize("options", ["-W error", "-X dev", "-B -u -W ignore -X utf8"])
def test_pythons_own_options_hide_no_check(options):
    assert read_command(f"python {options} -m pytest -q").kind == "test"
    assert read_command(f"python {options} test_cart.py").kind == "test"
    assert read_command(f"python {options} app.py -m pytest").kind is None
    assert read_command(f"python {options} - -m pytest").kind is None
