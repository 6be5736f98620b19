"""What a check's command line covers: its suite, and what that is narrowed to."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Literal

from pua_lib.core.events import CheckKind
from pua_lib.detect import programs
from pua_lib.detect.command import Invocation
from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple

# Options that leave something out, or keep a check from checking.
NARROWS = (
    r"-[kmtgEFC]|-k\w+|--(?:fixtures|markers|setup-plan)"
    r"|-(?:pl|DskipTests|Dtest|Dit\.test|Dmaven\.test\.skip)|--(?:lf|sw|co|lib|bins?|doc)"
    r"|--?(?i:tests?|run|short|package|project|prefix|dir|cwd|scope|spec|group|tag|example|since"
    r"|scheme|manifest-path|no-run|dry-run|exit-zero|stepwise|fix-only|update-?snapshots?)"
    r"|--?(?i:[\w-]*(?:filter|only|skip-testing|ignore|exclude|select|grep|changed|related"
    r"|failed|shard|list|pattern)[\w:-]*)|--?skip"
)
ALSO_NARROWS = programs.words_by_name("narrowing")
# Options that bring in what a plain run leaves out.
WIDENS = (
    r"--?(?:tags|features|all-features|all-targets|workspace|strict|(?:include-)?ignored"
    r"|D|max-warnings)"
)
# What narrows a check from before its program: `uv run --directory api pytest`.
LAUNCHED_NARROWLY = r"--(?:directory|project|package)[ =]\S+|\w+_ADDOPTS=.*-[km] ?\S+"
# Options whose value changes how a check runs or reports, and not what it checks.
TAKES_VALUE = (
    r"-[njporWDAc]|--?(?:tb|count|timeout|colou?r|maxfail|reporter|(?:output-)?format|cov(?:-report)?"
    r"|jobs|workers|maxWorkers|parallel|durations|test-threads|verbosity|logger|junit-?xml|settings"
    r"|config(?:uration)?|destination|derivedDataPath|max-warnings|log-level|pretty|rootdir|Output)"
    r"|.*(?:-tags|--features)"
)
# Options of Python that change what it reports, and not what a script does.
ONLY_REPORTS = r"\Apython (?:-[Buv]+ |-X ?(?:dev|faulthandler|tracemalloc|importtime) )+"
SAME = {"mvnw": "mvn", "gradlew": "gradle", "py.test": "pytest", "pnpm": "npm", "yarn": "npm"}


class Scope(NamedTuple):
    kind: CheckKind | Literal["other"]
    # The program and its job, then the options that widen it, each after a tab.
    suite: str
    path: str = ""
    filters: tuple[str, ...] = ()

    @property
    def limits(self) -> tuple[str, ...]:
        return (*filter(None, [self.path]), *self.filters)


@lru_cache(maxsize=256)
def scopes(step: Invocation) -> Sequence[Scope]:
    """`go test -v ./api ./db -run Login` is the suite `go test` twice, narrowed by `-run Login`."""
    program = "python" if programs.is_python(step.program) else SAME.get(step.program, step.program)
    if not step.kind:
        line = " ".join((program, *step.arguments, *step.simple.heredocs))
        return [Scope("other", compiled(ONLY_REPORTS).sub("python ", line))]
    operands, filters, wider = _sorted_words(program, step.arguments[:60])
    launcher = step.simple.words[: -len(step.arguments) - 1][:20]
    filters += compiled(LAUNCHED_NARROWLY).findall(" ".join(launcher)[:500])
    runs_script = program in ("python", *programs.INTERPRETERS) and "--test" not in step.arguments
    if operands and runs_script:
        program = programs.name_of(operands.pop(0))
    jobs = {word: kind for word in operands if (kind := programs.job_kind(program, word))}
    if "test" in jobs and program == "cargo":
        jobs = {"test": "test"}
    if program == "ruff":
        jobs = {"format" if "format" in operands else "check": "lint"}
    if program not in programs.SEVERAL_JOBS:
        jobs = dict([*jobs.items()][:1])
    skipped = {*jobs, "run", "clean", "exec", "insta", "llvm-cov"}
    paths = [_path(program, word) for word in operands if word not in skipped]
    if program == "go" and not paths:
        paths = ["."]
    suites = (f"{program} {job}" for job in jobs)
    named = dict(zip((programs.ALIASES.get(s, s) for s in suites), jobs.values(), strict=True))
    return [
        Scope(
            kind if len(jobs) > 1 else step.kind,
            "\t".join((suite, *sorted(set(wider)))),
            path,
            (*sorted(filters), *step.simple.heredocs),
        )
        for suite, kind in (named or {program: step.kind}).items()
        for path in dict.fromkeys(paths or [""])
    ]


def implied(scope: Scope) -> Iterator[Scope]:
    """What else has passed, if this has."""
    name, *wider = scope.suite.split("\t")[:5]
    for count in range(len(wider)):
        for some in combinations(wider, count):
            yield scope._replace(suite="\t".join((name, *some)))
    for suite in programs.TABLES["implies"].get(name, ()):
        # To run a few tests, all must compile.
        yield scope._replace(suite=suite, filters=scope.filters * suite.endswith(("test", "fy")))


def _sorted_words(
    program: str, arguments: tuple[str, ...]
) -> tuple[list[str], list[str], list[str]]:
    """The operands, the options that narrow a check, and those that widen it."""
    operands: list[str] = []
    filters: list[str] = []
    wider: list[str] = []
    plain = ("--", "--run", "--test" * (program in programs.INTERPRETERS))
    words = [w.removeprefix("-only-testing:") for w in reversed(arguments) if w not in plain]
    while words:
        word = words.pop()
        name, has_value, value = word.partition("=")
        if not word.startswith("-"):
            # `make test PKG=api` is narrowed; a build setting or a number is not.
            if has_value:
                filters += [word] * (program != "xcodebuild")
            elif not word.isdigit():
                operands.append(word)
            continue
        narrows = name in ALSO_NARROWS.get(program, ())
        narrows |= len(name) < 60 and bool(compiled(NARROWS).fullmatch(name))
        takes = narrows or compiled(TAKES_VALUE).fullmatch(name)
        follows = words and words[-1][:1] != "-" and not programs.job_kind(program, words[-1])
        if takes and follows and not has_value:
            value = words.pop()
        if narrows:
            filters.append(f"{name}={value}")
        elif compiled(WIDENS).fullmatch(name):
            wider.append("features" if name.endswith("features") else f"{name}={value}")
    return operands, filters, wider


def _path(program: str, word: str) -> str:
    path = posixpath.normpath(word.replace("\\", "/")).lstrip("/")
    if program == "go":  # A package is narrower than the tree that starts with it.
        return path.removesuffix("...").rstrip("/") if path.endswith("...") else f"{path}/."
    if program in ("unittest", "runtests.py", "manage.py") and "/" not in path:
        return path.replace(".", "/") * (path != "discover")
    return "" if path == "." else path.replace("[", "/[")
