"""Which program a command line really runs, and whether that is a check."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from pua_lib import resources
from pua_lib.core.events import CheckKind
from pua_lib.core.programs import having
from pua_lib.detect.shell import KEYWORDS, base_name
from pua_lib.regexes import compiled

TABLES = resources.table(Path(__file__).with_suffix(".toml"))


def words_by_name(table: str) -> dict[str, frozenset[str]]:
    """Of a table in `programs.toml`: for each name on the left, the words on the right."""
    rows = TABLES[table].items()
    return {name: frozenset(words.split()) for names, words in rows for name in names.split()}


def group_by_name(table: str) -> dict[str, Any]:
    """Of such a table: for each name on the right, the key on its left."""
    return {name: group for group, names in TABLES[table].items() for name in names.split()}


_GROUPS = words_by_name("groups")
# How many shells within shells are followed.
MAX_DEPTH = 3
SHELLS = _GROUPS["shells"]
INTERPRETERS = SHELLS | _GROUPS["interpreters"]
# After these, PowerShell and cmd take every word for the command. Git Bash doubles the slash.
RUNS_THE_REST = ("-command", "-c", "/c", "//c", "/k")

LAUNCHERS = words_by_name("launchers")
LAUNCHER_NAMES = frozenset(name.partition("/")[0] for name in LAUNCHERS)
# Programs that run a command elsewhere: the words up to the container or host, which comes next.
ELSEWHERE = (
    r"(?:(?:docker|podman|nerdctl)(?:[ -]compose| container)?|kubectl|oc) (?:exec|run)|ssh|wsl"
)

KIND_OF_PROGRAM: dict[str, CheckKind] = group_by_name("checkers")
RUNNERS, TASK_RUNNERS = _GROUPS["runners"], _GROUPS["task_runners"]
SEVERAL_JOBS = _GROUPS["several_jobs"]
JOBS: dict[CheckKind, str] = {
    "test": r"(?:\w+[:_-])?(?:tests?|nextest|e2e|verify)(?:[:_-].*)?|test\w*Test",
    "lint": r"(?:lint|clippy|vet|fmt|format|checkstyle|analyze)(?:[:_-].*)?",
    "build": r"(?:--)?(?:build|compile|check|type-?check|tsc|assemble|package)(?:[:_-].*)?"
    r"|(?:compile|assemble)[A-Z]\w*",
}
# Jobs that one program has under a name of its own.
OWN_JOBS: dict[str, dict[CheckKind, str]] = {
    "mvn": {"build": "install"},
    "cargo": {"test": r"ci(?:-.*)?|mutants|llvm-cov|tarpaulin", "build": "doc"},
    **{name: {"test": "ci"} for name in ("make", "just", "task")},
}
ALIASES = {"cargo t": "cargo test", "cargo b": "cargo build", "cargo c": "cargo check"}
ALIASES |= {"npm t": "npm test", "pnpm t": "npm test", "cargo nextest": "cargo test"}
XCODE_QUERY = (
    r"-(?:list|version|help|usage|license|show|export|resolve|download|runFirst|create|check|find)"
)
XCODE_NAMES = ("-scheme", "-target", "-configuration", "-derivedDataPath", "-testPlan")
NOT_JOBS = ("install", "add", "remove", "get", "mod", "list", "view", "info", "init", "new", "ls")
TEST_SCRIPT = (
    r"(?:test_[\w.-]+|[\w.-]+[._]test|(?:run[_-]?)?tests?)"
    r"\.(?:py|sh|[cm]?[jt]s|rb|lua|ps1|cmd|bat)"
)

# Windows ignores case, has short names for cmdlets, and starts many tools through a script.
SPELLINGS: dict[str, str] = {
    name.lower() + suffix: name
    for name in (*having("utility", "says"), *SHELLS, *RUNNERS, *KIND_OF_PROGRAM, *LAUNCHER_NAMES)
    for suffix in ("", ".cmd", ".bat", ".ps1")
    if not suffix or name not in having("utility")
} | group_by_name("short_names")


@lru_cache(maxsize=1024)
def name_of(word: str) -> str:
    """A program's usual name: `npm` for `C:\\node\\npm.cmd`, `Get-Content` for `gc`."""
    name = base_name(word)
    # A capital alone more often starts a sentence that was run by accident.
    return name if name.istitle() and name.isalpha() else SPELLINGS.get(name.lower(), name)


@lru_cache(maxsize=1024)
def launched(words: tuple[str, ...]) -> tuple[str, ...]:
    """The words from the program that does the work: `pytest -q` of `CI=1 uv run pytest -q`."""
    index, options = 0, None
    while index < len(words):
        word = words[index]
        name = name_of(word)
        if word in KEYWORDS or ("=" in word and word.partition("=")[0].isidentifier()):
            index += 1
        elif options is not None and (word[:1] == "-" or word.rstrip("smh").isdigit()):
            index += 2 if word in options else 1
        elif index + 1 == len(words):
            break
        elif name in LAUNCHER_NAMES and (pair := f"{name}/{words[index + 1]}") in LAUNCHERS:
            index, options = index + 2, LAUNCHERS[pair]
        elif name in LAUNCHERS:
            index, options = index + 1, LAUNCHERS[name]
        elif name[:1] == "$" and words[index + 1] == "-m":
            index, options = index + 2, None
        elif is_python(name) and (rest := _past_options(words[index + 1 :]))[:1] == ("-m",):
            index, options = len(words) - len(rest) + 1, None
        else:
            break
    return words[index:]


def _past_options(arguments: tuple[str, ...]) -> tuple[str, ...]:
    """Python's arguments from its script, `-`, `-m` or `-c` on."""
    at = 0
    while at < len(arguments) and compiled(r"-[^mc]").match(arguments[at]):
        at += 2 if arguments[at] in ("-W", "-X") else 1
    return arguments[at:]


def shell_script(words: Sequence[str], heredocs: Sequence[str] = ()) -> str | None:
    """The commands that a shell is given as text: `make` of `bash -lc make` or `cmd /c make`."""
    shell = base_name(words[0]).lower() if words else ""
    if shell not in SHELLS:
        return None
    if shell in ("cmd", "pwsh", "powershell"):
        at = next((i for i, word in enumerate(words) if word.lower() in RUNS_THE_REST), None)
        return " ".join(words[at + 1 :]) or None if at else None
    has_text = False
    for before, word in pairwise(words):
        if word.startswith(("-", "+")):
            has_text |= bool(compiled(r"-[A-Zabd-z]*c[A-Za-z]*").fullmatch(word))
        elif not compiled(r"[-+][a-z]*[oO]").fullmatch(before):  # `-o pipefail`
            return word if has_text else None
    return "\n".join(heredocs) or None


def run_elsewhere(words: tuple[str, ...]) -> tuple[str, ...]:
    """The command that is run in a container or on another machine, if there is one."""
    plain, skip = [name_of(words[0])], False
    if plain[0] not in _GROUPS["go_elsewhere"]:
        return ()
    # `ssh -i KEY` and `wsl -d NAME` take a value; `docker exec -i -d` take none.
    valued = _GROUPS["elsewhere_options"] | {"ssh": {"-i"}, "wsl": {"-d"}}.get(plain[0], set())
    for at, word in enumerate(words[1:40], 1):
        if word == "--" or (word == "-e" and plain == ["wsl"]):
            return words[at + 1 :]
        if word[:1] != "-" and not skip:
            if plain == ["wsl"] or compiled(ELSEWHERE).fullmatch(" ".join(plain[:-1])):
                return words[at:]
            plain.append(word)
        skip = word in valued
    return ()


@lru_cache(maxsize=1024)
def is_python(program: str) -> bool:
    return program.rstrip("0123456789.") in ("python", "py", "pypy")


def check_kind(path: str, arguments: tuple[str, ...]) -> CheckKind | None:
    program = name_of(path)
    if program == "test" and path not in ("test", "/bin/test", "/usr/bin/test"):
        return "test"
    asks = "--version" in arguments or "--help" in arguments or arguments[-1:] == ("-h",)
    if asks or program in having("utility"):
        return None
    if program in KIND_OF_PROGRAM:
        return KIND_OF_PROGRAM[program]
    if program in ("docker", "docker-compose", "podman"):
        return "build" if "build" in arguments[:4] and "run" not in arguments[:2] else None
    if program in RUNNERS:
        return _job(program, arguments)
    if program in INTERPRETERS or is_python(program):
        if "--test" in arguments:
            return "test"
        arguments = _past_options(arguments) if is_python(program) else arguments
        script = next((word for word in arguments if not word.startswith("-")), "")
        if script and arguments[0] not in ("-", "-c", "-e"):
            return check_kind(script[:200], arguments[1:3] if base_name(script) in RUNNERS else ())
    return "test" if "test" in program and compiled(TEST_SCRIPT).fullmatch(program) else None


@lru_cache(maxsize=1024)
def job_kind(program: str, word: str) -> CheckKind | None:
    """The kind of check that this argument of a runner names."""
    if program not in RUNNERS or len(word) > 200 or " " in word:
        return None
    if word in KIND_OF_PROGRAM:
        return KIND_OF_PROGRAM[word]
    # Gradle and Nx put the project before its job: `:shop:api:test`.
    job = word.rpartition(":")[2] if program in ("gradle", "gradlew", "nx", "moon") else word
    job = ALIASES.get(f"{program} {job}", job).rpartition(" ")[2].removeprefix("--target=")
    if program == "cargo":  # Its aliases are often a job with an `x` before it.
        job = job.removeprefix("x")
    for kind, pattern in OWN_JOBS.get(program.removesuffix("w"), {}).items():
        if compiled(pattern).fullmatch(job):
            return kind
    return next((kind for kind, pattern in JOBS.items() if compiled(pattern).fullmatch(job)), None)


def _job(program: str, arguments: tuple[str, ...]) -> CheckKind | None:
    if program == "cargo" and {"--list", "report", "clean", "--open"} & set(arguments[:12]):
        return None
    if program == "xcodebuild":
        return _xcode_action(arguments)
    for word in arguments[:8]:
        if kind := job_kind(program, word):
            return kind
        if word in NOT_JOBS or (word == "run" and program in ("go", "cargo", "dotnet", "swift")):
            return None
    plain_make = program == "make" and all(word[:1] == "-" or word == "all" for word in arguments)
    return "build" if plain_make else None


def _xcode_action(arguments: tuple[str, ...]) -> CheckKind | None:
    """Its actions stand anywhere among its options and settings, and with none it builds."""
    if any(map(compiled(XCODE_QUERY).match, arguments)):
        return None
    words = {word for before, word in pairwise(("", *arguments)) if before not in XCODE_NAMES}
    if words & {"test", "test-without-building"}:
        return "test"
    if words & {"build", "build-for-testing", "archive"}:
        return "build"
    return "lint" if "analyze" in words else None if "clean" in words else "build"
