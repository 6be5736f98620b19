"""The checks that a command runs, and how each of them ended. `core.checks` compares them."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, filterfalse, islice, takewhile
from typing import Any

from pua_lib.core.checks import ANY_SUITE, BAD, Check, Result, written
from pua_lib.core.events import CheckKind, Outcome
from pua_lib.core.programs import having
from pua_lib.detect import failure_classes as table
from pua_lib.detect import programs
from pua_lib.detect.command import Command, Invocation, read_command
from pua_lib.detect.diagnosis import TAIL, Diagnosis, Output
from pua_lib.detect.digest import digest
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.suites import Scope, implied, scopes
from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple

# Enough for any chain that a person would read, and a bound on what is stored.
MAX_CHECKS = 24
NONE_RAN = r"no tests? (?:files|to run|ran|found)|running 0 tests| skipped(?<=\d skipped)"
FAILED: dict[CheckKind, tuple[table.Rule, ...]] = {
    "test": table.TEST,
    "lint": table.LINT,
    "build": table.BUILD,
}
NOT_STARTED = ("missing_program", "missing_path", "tool_misuse", "permission", "network")
# Why a pre-commit hook fails with nothing wrong in the code.
HOOK_EXCUSES = ("files were modified by this hook", "hook id: no-commit-to-branch")
FAILED_IN = r"(?m)^(?:FAILED|ERROR) ([\w.-]+)"
LOST = table.MISSING_PATH + table.NOT_STARTED
BY_NAME = r"(?i)(?:-[kt]|-run|--grep|--?\w*name-?(?:filter|pattern))="
NO_COMPLAINT = r"^ok\s|^\s*(?:PASS|✓)|^\S+ \.+ +\[|\bPASSED\b"
# What a task runner prints before it runs a line of its task.
ECHOED = r"(?m)^(?:[>$] )?([a-z][^\n]{1,200})$"
OPAQUE = programs.TASK_RUNNERS | {"mise", "task", "tox", "nox", "turbo", "rake", "pre-commit"}
# A task that is there to run the others of its kind.
UMBRELLA = r".*[ :_-](?:ci|all|check|verify|validate)"
FORMATS = r"(?:.* )?(?:fmt|format|gofmt|rustfmt|black|isort|prettier)"
UNFORMATTED = r"(?im)formatt|reformat|code style|incorrectly sorted|^diff "
COMPILERS = ("go", "cargo", "dotnet", "swift")
STARTS_CHECK = {*programs.KIND_OF_PROGRAM, *programs.RUNNERS, *programs.LAUNCHER_NAMES, "python"}


class Run(NamedTuple):
    """A step that does work, with what follows it in the command."""

    step: Invocation
    later: Sequence[Invocation]
    # Steps that `&&` or a pipe joins share a number.
    chain: int
    folder: str
    stashed: bool


def check_facts(
    outcome: Outcome, diagnosis: Diagnosis | None, exchange: Exchange, command: Command
) -> dict[str, Any]:
    """The fields of a `Call` that tell which checks it ran."""
    placed = list(_runs(exchange, command)) if command.runs or command.program == "git" else []
    runs = [run for run in placed if run.step.program != "git" or run.step in command.runs]
    runs = runs[:MAX_CHECKS]
    main = next((run for run in runs if run.step.kind == command.kind), None)
    if not main:
        folder = placed[-1].folder if placed else exchange.folder
        return {"folder": _folder(folder, exchange.project)[0]} if folder else {}
    output = exchange.output[-TAIL:].strip()
    facts: dict[str, Any] = {"folder": _folder(main.folder, exchange.project)[0]}
    if command.kind:
        scope = scopes(main.step)[0]
        facts["suite"] = digest(scope.suite)
        facts["target"] = digest(" ".join(scope.limits)) if scope.limits else None
    if not diagnosis:
        facts["error_cut"] = any(
            run.stashed or _is_hidden(run, exchange, output, runs)
            for run in runs
            if run.step.kind == command.kind
        )
    if outcome in ("ok", "failed"):
        results = _results(runs, diagnosis, exchange, output)
        found = (c for pair in zip(runs, results, strict=True) for c in _checks(*pair, exchange))
        facts["checks"] = written(islice(dict.fromkeys(found), 4 * MAX_CHECKS))
    return facts


def _runs(exchange: Exchange, command: Command) -> Iterator[Run]:
    chain, folder, stashed, stops = 0, exchange.folder.replace("\\", "/"), False, False
    for at, step in enumerate(command.steps[:500]):
        joiner, words = step.joiner, step.arguments
        chain += joiner in ("||", "&") or (joiner == ";" and not stops)
        if step.program == "set":
            stops |= any(map(compiled(r"-[a-z]*e[a-z]*|errexit").fullmatch, words))
        elif step.program in ("cd", "pushd", "Set-Location", "Push-Location") and words:
            folder = posixpath.join(folder, words[-1].replace("\\", "/"))[-500:]
        elif step.program == "git" and words[:1] == ("stash",):
            stashed = {"pop", "apply", "list", "show", "drop"}.isdisjoint(words)
        elif step in command.runs[:MAX_CHECKS]:
            yield Run(step, command.steps[at + 1 :], chain, folder, stashed)
        elif step.program == "git":  # No check, but its failures too belong to a folder.
            given = words[1].replace("\\", "/") if words[:1] == ("-C",) and words[1:] else ""
            yield Run(step, (), chain, posixpath.join(folder, given), stashed)


@lru_cache(maxsize=256)
def _folder(folder: str, project: str | None) -> tuple[str | None, bool]:
    """Its last name, since one command says `cd api` and the next `cd /work/api`, and whether it
    is known to be only a part of the project."""
    project = (project or "").replace("\\", "/").rstrip("/").lower()
    path = posixpath.normpath(folder.replace("\\", "/")).lower()
    is_absolute = path[:1] in "/~$" or path[1:2] == ":"
    if folder and project and not is_absolute:
        path = posixpath.normpath(f"{project}/{path}")
    name = path.rpartition("/")[2]
    if not compiled(r"\w[\w .@+-]*").fullmatch(name):
        return None, False
    return digest(name), path.startswith(f"{project}/") if project else not is_absolute


def _results(
    runs: list[Run], diagnosis: Diagnosis | None, exchange: Exchange, output: str
) -> Iterator[Result]:
    blamed = _blamed(runs, diagnosis, exchange, output) if diagnosis else []
    is_excused = 0 < output.count("..Failed") <= sum(map(output.count, HOOK_EXCUSES))
    for at, run in enumerate(runs):
        # What follows a failure in its chain may never have run, nor may a fallback.
        is_skipped = any(each < at and runs[each].chain == run.chain for each in blamed)
        if run.stashed or is_excused:  # With the changes put aside, it checks other code.
            yield "unknown"
        elif diagnosis and at in blamed:
            yield "unstarted" if _never_started(run, diagnosis) else "failed"
        elif _shows_pass(run, output, runs):
            yield "passed"
        elif is_skipped or run.step.joiner == "||" or (diagnosis and not blamed):
            yield "unknown"
        else:
            is_hidden = _is_hidden(run, exchange, output, runs) or (diagnosis and not run.step.kind)
            yield "unknown" if is_hidden else "passed"


def _blamed(runs: list[Run], diagnosis: Diagnosis, exchange: Exchange, text: str) -> list[int]:
    """The places of the runs that failed or, where the output does not tell, may have."""
    output = Output(exchange.output)
    suspects = [at for at, run in enumerate(runs) if not _shows_pass(run, text, runs)]
    likely = [at for at in suspects if not _would_say_so(runs[at].step, diagnosis, text)]
    suspects = likely or suspects
    kinds = {run.step.kind for run in runs if run.step.kind}
    if len(kinds) > 1:
        kinds = {kind for kind in kinds if output.find(FAILED[kind])}
    elif diagnosis.failure_class not in kinds:
        kinds = set()
    shown = [at for at in suspects if runs[at].step.program == diagnosis.subject]
    shown = shown or [at for at in suspects if runs[at].step.kind in kinds]
    # An exit code is that of the last chain, whatever else failed before it.
    last = runs[-1]
    has_code = exchange.outcome == "failed" and not _ends_chain(last.later)
    final = [at for at in suspects if runs[at].chain == last.chain and has_code]
    if set(shown) & set(final):
        return shown
    if not shown and diagnosis.failure_class == "version_control" and last.later:
        return []
    unexplained = final if shown else final or suspects
    if shown or unexplained:
        return shown + ([at for at in unexplained if runs[at].step.kind] or unexplained)
    # Each seemed to pass. Unless something else ran after them, the last did not.
    return [] if any(step.joiner != "|" for step in last.later) else [len(runs) - 1]


def _would_say_so(step: Invocation, diagnosis: Diagnosis, output: str) -> bool:
    """Whether this is a compiler or a formatter, and the failure is not worded as theirs are."""
    if step.kind == "build" and step.program in COMPILERS:
        return diagnosis.failure_class in ("crash", "tool_misuse")
    formats = step.kind == "lint" and compiled(FORMATS).fullmatch(scopes(step)[0].suite)
    is_finding = diagnosis.failure_class == "lint" and Output(output).find(table.LINT)
    return bool(formats and is_finding and not compiled(UNFORMATTED).search(output))


def _ends_chain(later: Sequence[Invocation]) -> bool:
    return any(step.joiner not in ("&&", "|") for step in later)


def _never_started(run: Run, diagnosis: Diagnosis) -> bool:
    return diagnosis.failure_class in NOT_STARTED or diagnosis.subject == run.step.program


def _shows_pass(run: Run, output: str, runs: list[Run]) -> bool:
    """Whether the output holds words of success that no other check of the command could say."""
    kind = run.step.kind
    if len(runs) == 1 and not run.later:
        return False
    rivals = [each for each in runs if each.step.kind == kind and each is not run]
    if kind is None or rivals or not _says(table.PASSED[kind], output):
        return False
    return not Output(output).find(FAILED[kind] if kind == "lint" else table.CHECK_FAILED)


def _is_hidden(run: Run, exchange: Exchange, output: str, runs: list[Run]) -> bool:
    """Whether a run that shows no failure leaves open that it has passed."""
    step, later = run.step, run.later
    joiners = [each.joiner for each in later]
    in_background = exchange.command.rstrip().endswith("&") or "&" in joiners
    if in_background or (step.kind == "test" and _says(NONE_RAN, output)):
        is_hidden = True
    elif joiners[:1] != ["|"] and not _ends_chain(later):
        # Had it failed, its code would have been the command's.
        return False
    elif step.kind and echoed_code(later, exchange.command, output) == 0:
        return False
    else:
        # The exit code is another program's, and only a check's failure is known by its output.
        piped = takewhile(lambda each: each.joiner == "|", later)
        drops = {each.drops for each in piped}
        # `head` drops nothing from no output, which is how a compiler passes.
        is_cut = "any" in drops or ("end" in drops and bool(output))
        signs = {sign for sign, _ in step.simple.redirections}
        is_hidden = is_cut or bool(signs & {">", ">>", "1>", "&>", "*>"}) or not step.kind
    said = table.PASSED.values() if len(runs) == 1 else [table.PASSED.get(step.kind or "", "$^")]
    return is_hidden and not any(_says(words, output) for words in said)


@lru_cache(maxsize=16)
def _says(words: str, output: str) -> bool:
    """A check sums up as it ends, so the end is tried first."""
    search = compiled(words).search
    return bool((len(output) > 600 and search(output, len(output) - 300)) or search(output))


def echoed_code(later: Sequence[Invocation], command: str, output: str) -> int | None:
    """The exit code of a check, where the next step prints it: `pytest > log; echo "exit=$?"`."""
    after = next((step for step in later if step.joiner != "|"), None)
    if not after or after.program not in having("says") or after.simple.writes:
        return None
    is_own = after is later[0] or "pipefail" in command
    code = r"(?i)\$(?:LASTEXITCODE|\{?PIPESTATUS\[[01]\]\}?" + r"|\?|\{\?\}" * is_own + "|$^)"
    words = " ".join(word for word in after.arguments if not compiled("-[neE]+").fullmatch(word))
    before, *rest = compiled(code).split(words[:200].replace("\\n", ""))
    if len(rest) != 1 or after.joiner == "&&":
        return None
    if "%" in before:  # `printf 'exit=%s\n' $?`
        before, rest = before.partition("%")[0], [before.partition("%")[2][1:]]
    opening, closing = before.strip(), rest[0].strip()
    lines = (line.strip() for line in output[-TAIL:].splitlines())
    said = (
        line.removeprefix(opening).removesuffix(closing).strip()
        for line in lines
        if line.startswith(opening)
    )
    codes = {int(each) for each in said if compiled("[0-9]{1,3}").fullmatch(each)}
    # 141 is what `head` does to a program, and says nothing of it.
    return codes.pop() if len(codes) == 1 and codes != {141} else None


def _covered(step: Invocation, result: Result, output: str) -> list[Scope]:
    """What this result speaks for."""
    found = [*scopes(step)]
    if result == "passed":
        found += [each for task in _tasks(step, output) for each in scopes(task)]
        return found + [each for scope in found for each in implied(scope)]
    if result == "failed" and len(found) > 1:
        # Of several files or packages, those that the output complains of.
        said = "\n".join(filterfalse(compiled(NO_COMPLAINT).search, Output(output).lines))
        return [each for each in found if each.path.removesuffix("/.") in said] or found
    # A plain `pytest` and `pytest tests` are one run, unless a test lies elsewhere.
    tops = set(compiled(FAILED_IN).findall(output[-TAIL:])) if step.program == "pytest" else ()
    top = min(tops) if tops in ({"tests"}, {"test"}) else ""
    return [each._replace(path=each.path or top) for each in found]


def _checks(run: Run, result: Result, exchange: Exchange) -> Iterator[Check]:
    folder, is_part = _folder(run.folder, exchange.project)
    # A check that did not find its project was run in the wrong folder.
    if result == "unstarted" and Output(exchange.output).find(LOST):
        folder = None
    is_task = run.step.program in OPAQUE and run.step.kind is not None
    place = [folder] if folder and (is_part or result in BAD) else []
    here = posixpath.normpath(posixpath.join(exchange.project or "", run.folder).replace("\\", "/"))
    for scope in _covered(run.step, result, exchange.output):
        scope = scope._replace(path=scope.path.removeprefix(f"{here.lstrip('/')}/"))
        suite, limits = digest(scope.suite), _limits(scope) + place
        # Each hash that a failure has besides lets one more sort of run cast doubt on it.
        plain, every, named = map(digest, (scope.kind, f"every {scope.kind}", "some names"))
        is_named = any(map(compiled(BY_NAME).match, scope.filters))
        if result in BAD:
            # A task that tests has to compile first.
            compiles = scope.kind == "build" and run.step.program in COMPILERS
            limits += [every] + [plain] * (not is_task) + [named] * is_named
            limits += [digest("test"), digest("every test")] * compiles
        yield Check(None, suite, "+".join(limits) or None, folder, scope.kind, result)
        if result == "passed" and is_named:  # Two patterns may match the same test.
            within = "+".join([*_limits(scope._replace(filters=())), *place, named])
            yield Check(None, suite, within, folder, scope.kind, "unknown")
        if result == "passed" and is_task:  # From the project's root, it may reach any folder.
            reach = every if compiled(UMBRELLA).fullmatch(scope.suite) else plain
            yield Check(None, ANY_SUITE, "+".join([*limits, reach]), None, scope.kind, "unknown")


def _limits(scope: Scope) -> list[str]:
    # A file lies within each folder above it, so a pass of any of those clears its failure.
    above = accumulate(compiled(r"/|::").split(scope.path) if scope.path else (), "{}/{}".format)
    return [*map(digest, (*scope.filters, *above))][:MAX_CHECKS]


def _tasks(step: Invocation, output: str) -> Iterator[Invocation]:
    """The checks that `npm test` or `make lint` says it ran."""
    if step.kind and step.program in programs.TASK_RUNNERS:
        for line in compiled(ECHOED).findall(output[:3000])[:MAX_CHECKS]:
            if programs.name_of(line.split()[0]) in STARTS_CHECK and "||" not in line:
                yield from (each for each in read_command(line).steps if each.kind)
