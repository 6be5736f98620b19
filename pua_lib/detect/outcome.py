"""Where the exit code misleads: an answer such as "no match", and a failure that a pipe hid."""

from itertools import pairwise

from pua_lib.core.programs import having
from pua_lib.detect import failure_classes as table
from pua_lib.detect import programs
from pua_lib.detect.checks import echoed_code
from pua_lib.detect.command import Command, Invocation
from pua_lib.detect.diagnosis import ERROR_LINE, Output, complaints, missing_plugin
from pua_lib.detect.error_records import RELAYED
from pua_lib.detect.exchange import Exchange
from pua_lib.regexes import compiled

SILENCED = r"(?i)SilentlyContinue|-(?:ErrorAction|ea)[ :](?:Ignore|0)\b|2> ?\$null"
SIGPIPE = 141
PROBES = ("Stop-Process", "Test-", "Resolve-")
SCRIPTS = (".sh", ".ps1", ".cmd", ".bat")
GIT_JOBS = ("push", "pull", "merge", "rebase", "cherry-pick")
GIT_GAVE_UP = r"error: (?:failed to push some refs|could not apply )|Automatic merge failed"
LOG = r"(?i)\.(?:log|out|txt|md)$|^log$"


def is_empty_answer(exchange: Exchange, command: Command) -> bool:
    """Whether a non-zero exit only says "no match", "they differ", "not there" or "not yet"."""
    steps, code = command.steps, exchange.exit_code
    if not steps or exchange.timed_out or not code:
        return False
    # xargs reports 123 when its grep finds nothing.
    code = 1 if code == 123 and "xargs" in steps[-1].simple.words else code
    output = Output(exchange.output)
    chain = _last_chain(steps)
    if code == SIGPIPE:
        return _was_cut_off(steps, output)
    # A program that `Select-Object -First` stops may be reported as killed.
    code = 1 if code in (255, -1) and chain[-1].program == "Select-Object" else code
    if code == 1:
        # A cmdlet that fails says why, so the code is that of a search in some branch or loop.
        only_cmdlets = all(step.only_looks and step.simple.invoked for step in steps)
        asks = only_cmdlets and any(_answers(s, 1) for s in steps if s.program != "where")
        if (asks or _is_powershells_doing(exchange, chain, output)) and not complaints(
            output.lines
        ):
            return True
    while chain and _only_passes_on(chain[-1]):
        chain = chain[:-1]
    if not output.lines:
        # A program that fails says why, so a silent chain stopped at its question.
        first = next((step for step in chain if step.program not in having("setup")), None)
        return any(_answers(step, code) for step in (first, *chain[-1:]) if step)
    if not chain or not _answers(chain[-1], code) or complaints(output.lines):
        return False
    # In `make && grep x out`, the exit code may be that of any link.
    # Not so in `make | grep x`, but there the output may show that the build failed.
    links = (step for step, then in pairwise(chain) if then.joiner == "&&")
    if not all(step.only_looks or _answers(step, 1) for step in links):
        return False
    return all(step.only_looks for step in steps) or not _shows_error(output, chain[-1])


def _was_cut_off(steps: tuple[Invocation, ...], output: Output) -> bool:
    """Under `pipefail`, a program is killed when `head` or `grep -q` has read enough of it."""
    has_reader = any(s.joiner == "|" and s.program in having("filter") for s in steps)
    is_look = all(step.only_looks for step in steps)
    return has_reader and (is_look or not output.find(table.SHELL_RULES))


def _is_powershells_doing(
    exchange: Exchange, chain: tuple[Invocation, ...], output: Output
) -> bool:
    """It exits 1 after an error that it was told to hide, and when `Select-Object -First` cuts a
    program off. Version 5.1 also does when a program writes anything under `2>&1`."""
    is_probe = all(step.only_looks or step.program.startswith(PROBES) for step in chain)
    if is_probe and compiled(SILENCED).search(exchange.command):
        return chain[-1].program != "exit" and chain[0].program != "git"
    if not output.lines:
        return False
    selects = (step for step in chain if step.program == "Select-Object")
    is_cut = any("-first" in map(str.lower, step.arguments) for step in selects)
    if all(step.only_looks for step in chain) and (is_cut or RELAYED in exchange.output):
        return chain[0].prints_files or not output.find(table.SHELL_RULES)
    if is_cut and "--help" in chain[0].arguments:
        found = output.find(table.SHELL_RULES)
        return not found or "usage:" in (found.line or "").lower()
    if RELAYED not in exchange.output or output.find(table.SHELL_RULES):
        return False
    asks_version = not {"-version", "--version"}.isdisjoint(chain[0].arguments)
    return asks_version or _passes_shown(output.lines[-5:], chain) > 0


def _passes_shown(lines: list[str], steps: tuple[Invocation, ...]) -> int:
    """How many lines say that one of these checks passed. A script is taken for a test."""
    kinds = {step.kind or "test" for step in steps if step.kind or _may_check(step)}
    said = (line for line in lines if any(compiled(table.PASSED[k]).search(line) for k in kinds))
    return sum(not Output(line).find(table.CHECK_FAILED) for line in said)


def _shows_error(output: Output, question: Invocation) -> bool:
    if output.find(table.SHELL_RULES):
        return True
    return not question.only_looks and any(map(compiled(ERROR_LINE).search, output.lines[:3]))


def is_masked(exchange: Exchange, command: Command) -> bool:
    """Whether a command that the host took for a success ran a check that failed."""
    steps = command.steps
    if _is_refused_in_pipe(exchange, steps):
        return True
    first = next((i for i, step in enumerate(steps) if step.kind or _may_check(step)), None)
    if first is None:
        return False
    # PowerShell's `try` hides an exit code too.
    is_caught = "catch" in exchange.command and steps[first].simple.invoked is not None
    if all(step.joiner == "&&" for step in steps[first + 1 :]) and not is_caught:
        # Nothing hid the exit code, so only the check's own last words can overrule it.
        if any(step.program in having("filter") or step.prints_files for step in steps):
            return False
        return Output(exchange.output[-300:]).find(table.CHECK_FAILED) is not None
    output = Output(exchange.output)
    checks = [step for step in steps if step.kind]
    after_checks = (steps[at + 1 :] for at, step in enumerate(steps[:500]) if step.kind)
    if any(echoed_code(later, exchange.command, exchange.output) for later in after_checks):
        return True
    if _prints_old_log(steps) and _passes_shown(output.lines, steps) >= len(checks) > 0:
        return False
    return bool(
        output.find(table.CHECK_FAILED)
        or missing_plugin(output, exchange.command)
        or (checks and output.find(table.TASK_VERDICT))
        or (any(step.kind == "lint" for step in checks) and output.find(table.LINT))
        or (len(checks) == 1 and _never_started(checks[0], steps, Output(exchange.output[:1500])))
    )


def _is_refused_in_pipe(exchange: Exchange, steps: tuple[Invocation, ...]) -> bool:
    """`git push | tail` or `docker compose ps | head`, with no second try after it."""
    chain = _last_chain(steps)
    piped = next((step for step, after in pairwise(chain) if after.joiner == "|"), None)
    if not piped or piped.program not in ("git", "docker"):
        return False
    if any(step.joiner == "||" or step.prints_files for step in chain):
        return False
    if piped.program == "git" and any(job in piped.arguments[:3] for job in GIT_JOBS):
        return any(map(compiled(GIT_GAVE_UP).match, Output(exchange.output).lines[-8:]))
    is_docker = piped.program == "docker" and "version" not in piped.arguments
    return is_docker and missing_plugin(Output(exchange.output), exchange.command) is not None


def _prints_old_log(steps: tuple[Invocation, ...]) -> bool:
    """Whether it prints a log, notes or git's history that no other part of the command names."""
    own = [step for step in steps if not step.prints_files]
    named = " ".join(word for step in own for word in (*step.arguments, *step.simple.writes))
    printed = (word for step in steps if step.prints_files for word in step.arguments)
    return any(compiled(LOG).search(word) and word not in named for word in printed)


def _never_started(check: Invocation, steps: tuple[Invocation, ...], output: Output) -> bool:
    """Whether the only check is missing, or was called wrongly. Of two, one may be a fallback."""
    is_alone = all(step is check or (step.only_looks and not step.prints_files) for step in steps)
    if found := output.find((*table.MISSING_PROGRAM, *table.MISSING_MODULE)):
        # What `npm test` cannot find is the program that its script runs.
        is_inner = is_alone and all(step.program != found.subject for step in steps)
        if found.subject in (check.program, *map(programs.name_of, check.simple.words[:3])):
            return True
        return is_inner and check.program in programs.RUNNERS
    return is_alone and output.find(table.NOT_STARTED) is not None


def _may_check(step: Invocation) -> bool:
    """Whether this may be a project's own wrapper of its tests."""
    if programs.is_python(step.program):
        script = "".join((*step.arguments, *step.simple.heredocs))
        return "unittest" in script or "pytest.main" in script
    if step.program in ("docker", "docker-compose", "podman"):
        return not {"up", "run"}.isdisjoint(step.arguments[:6])
    return step.program in programs.RUNNERS or step.program.endswith(SCRIPTS)


def _last_chain(steps: tuple[Invocation, ...]) -> tuple[Invocation, ...]:
    """The commands that the exit code can come from."""
    # After `exit $LASTEXITCODE` or `(Join-Path a b)`, it is still that of the command before.
    while len(steps) > 1 and steps[-1].program in ("exit", "Join-Path", "Split-Path"):
        if steps[-1].program == "exit" and not "".join(steps[-1].arguments).startswith("$"):
            break
        steps = steps[:-1]
    starts = [i for i, step in enumerate(steps) if step.joiner in ("", ";", "||", "&")]
    return steps[starts[-1] :] if starts else steps


def _only_passes_on(step: Invocation) -> bool:
    """`grep -q x f && echo found` exits with grep's code."""
    if step.joiner == "|":
        is_filter = step.program in having("filter") or step.program == "where"
        is_cmdlet = step.simple.invoked is not None and (step.only_looks or is_filter)
        return (is_filter or is_cmdlet) and (step.program == "where" or not _answers(step, 1))
    return step.joiner == "&&" and step.program in having("says")


def _answers(step: Invocation, code: int) -> bool:
    # The `find` that reads a pipe is Windows's, which searches text.
    is_findstr = step.program == "find" and step.joiner == "|"
    words = ("findstr" if is_findstr else step.program, *step.arguments[:30])
    line = " ".join(programs.run_elsewhere(words) or words)[:500] + " "
    asks = code == 1 and line.partition(" ")[0] in having("asks")
    forms = (form for form, codes in programs.TABLES["answers"].items() if code in codes)
    return not step.kind and (asks or any(compiled(form).match(line) for form in forms))
