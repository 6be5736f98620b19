"""Hashes that tell whether two failures show the same error."""

from typing import Any

from pua_lib.core.programs import having
from pua_lib.detect.command import Command, Invocation
from pua_lib.detect.diagnosis import HEAD, LINE, TAIL, Diagnosis, Output
from pua_lib.detect.digest import FILE, PATH, digest, without_noise
from pua_lib.detect.exchange import Exchange
from pua_lib.regexes import compiled

# A line that says that something failed, but not what or why.
SUMMARY = (
    r"^FAIL(?:\t(?!.*\[)|$)|^FAILED \(|^\S+::\S+ FAILED|^test result: |^error: (?:test|could not)"
    r"|^E  |\b\d+ (?:failed|failing|errors?|issues?|problems?)\b|^\S? ?fail \d+$"
    r"|\bFail(?:ed|ures): +\d+|\btests failed\b|\b\d+ failures?\b"
)
# A test's complaint in pytest, Jest, Rust and most others. The last one outlives a `tail`.
COMPLAINTS = (
    r"(?m)^(?!E ).*\nE +(.+)",
    r"(?m)^ *● (?!Console)(.+\n.+)",
    r"panicked at \S+\n(.+)",
    r"(?m)^ *([\w.]*(?:Error|Exception)\b.*)",
)
# A failed test's name, for runners whose last word is only a count.
FAILED_TEST = (
    r"(?m)^[ \t]*+(?:\d+\) |✖ (?!failing)|\[-\] |\[ERROR\]   |\d+ - |\[\w+\] › )(.+(?:\n.+:$)?)"
    r"|^(.{1,200})(?: \[E\]$| \.\.\. FAILED)"
)
# What a test wanted and what it got, which tells more than the name of its assertion.
MISMATCH = (
    r"(?im)^[ \t]*+((?:expected|left): .+\n[ \t]*+(?:received|actual|got|right): .+"
    r"|failed asserting .+)|\b(expected: ?<.{0,200}> but was.+)"
)
# An option that runs a command in another folder.
ELSEWHERE = (
    r"(?:(?:git|make|go|pnpm) -C|(?:npm|pnpm|yarn|bun) (?:\S+ ){0,3}?"
    r"(?:--prefix|--cwd|--dir|--filter|--workspace|-w))[ =](\S+)"
)
# A tool's own count of what failed; failing that, its lines that each report one error.
TOTAL = (
    r"(?i)(?=[\dfe失+])(?:"  # Only for speed.
    r"\b(\d{1,6}) (?:tests? )?(?:fail(?:ed|ing|ures?|$)|errors?|issues?|missed|previous|个错误)"
    r"|(?:\bfail(?:ed|ures)?|\berrors|失败)(?:[:=] *| )(\d{1,6})\b(?! \w)|\+\d+ -(\d{1,6}): )"
)
ONE_ERROR = (
    r"(?m)^[ \t]*+(?:--- FAIL|FAIL(?:ED)? |not ok |error\b|\S+[:(]\d+[:,]\d+\)?:? )|: error\b"
)
TIMING = (
    r"\d(?<![\d.]\d)(?:[\d.,]{0,20}+ ?(?:[mnµ]?s|sec\w*|m(?:in)?|毫?秒)(?![a-z])"
    r"|\d?:\d\d[:.]\d\d[.\d]*|(?<![^\n].)\d:\d\d )|duration_ms:? [\d.]+|\(cached\)|seed:? \d+"
)
GO_TEST = r"\s*--- FAIL: ([^\s/]+)"
GO_COMPLAINT = r"\s+\S+\.go:\d+: (.+)|\s+Error: +\t(.+)|(panic: .+)"
INSTALLS = (
    r"(?:pip3?|uv|poetry|pdm|pipx|conda|mamba|npm|pnpm|yarn|bun|go|cargo|gem|bundle|composer"
    r"|brew|apt|apt-get|apk|dnf|yum|mise|python[\d.]* -m pip) (?:-\S+ |pip )?"
    r"(?:install|i|ci|add|sync|get|mod (?:tidy|download))(?: |$)"
)
# Subcommands that ask how a job is doing.
POLLS = (
    r"(?i)(?:gh (?:pr checks|run (?:view|watch|list))|Get-Content .*-Tail"
    r"|kubectl (?:get|wait|rollout status)|docker (?:compose )?(?:ps|logs))(?: |$)"
)


def signature(diagnosis: Diagnosis, exchange: Exchange, command: Command) -> str:
    """A hash that is the same for one error wherever and whenever it occurs."""
    line = diagnosis.line
    if not line and diagnosis.failure_class != "timeout":
        line = exchange.output[-TAIL:].rstrip().rpartition("\n")[2][:LINE]
        # PowerShell ends every error of one sort with this line, whatever it was about.
        if "FullyQualifiedErrorId" in line:
            line = f"{command.program} {line}"
    if not line:
        line = f"{command.program or exchange.tool} exit_{exchange.exit_code}"
    return digest(f"{diagnosis.subject} {without_noise(line)}")


def attempt_facts(
    diagnosis: Diagnosis | None, exchange: Exchange, command: Command
) -> dict[str, Any]:
    """The fields of a `Call` that only `core.attempts` reads."""
    starts = [" ".join((step.program, *step.arguments[:3])) for step in command.steps]
    # A look that gives no text is at an image, such as a screenshot, which may have changed.
    watches = (
        exchange.kind not in ("shell", "edit") and exchange.outcome == "ok" and not exchange.output
    )
    sleeps = any(step.program in having("waits") for step in command.steps)
    facts: dict[str, Any] = {
        "waits": watches or sleeps or any(map(compiled(POLLS).match, starts)),
        "installs": any(map(compiled(INSTALLS).match, starts)),
    }
    if diagnosis and exchange.kind == "shell":
        output = exchange.output[-TAIL:].strip()
        facts["error_cut"] = bool(command.kind) and _hides_error(diagnosis, output, command)
        detail = _detail(diagnosis, exchange, command)
        plain = without_noise if diagnosis.failure_class != "missing_path" else str
        apart = plain(detail) if detail else None if facts["error_cut"] else _elsewhere(command)
        facts["error_detail"] = digest(apart) if apart else None
        facts["error_count"] = _count(output)
        if diagnosis.failure_class == "test":
            found = compiled(MISMATCH).search(output)
            said = found[found.lastindex or 0] if found else (detail or "").rpartition("\n")[2]
            reason = ", ".join(line.strip() for line in said.splitlines())
            facts["reason"] = None if reason in (diagnosis.line or "") else reason
    elif command.steps:
        facts["error_cut"] = False
    if command.runs and exchange.outcome == "ok" and len(exchange.output) <= TAIL:
        facts["gist"] = digest(compiled(TIMING).sub("", exchange.output.strip()))
    return facts


def _elsewhere(command: Command) -> str:
    steps = (" ".join((step.program, *step.arguments[:6])) for step in command.steps)
    return " ".join(_last_name(it[1]) for it in map(compiled(ELSEWHERE).match, steps) if it)


def _count(output: str) -> int | None:
    lines = map(compiled(TOTAL).findall, output[-HEAD:].splitlines())
    totals = (sum(int("".join(groups)) for groups in line) for line in lines if line)
    return max(totals, default=0) or len(compiled(ONE_ERROR).findall(output)) or None


def _filters(steps: tuple[Invocation, ...]) -> set[str]:
    """The programs that output is piped through. `grep -v` drops only noise."""
    piped = (step for step in steps if step.simple.joiner == "|")
    kept = (step for step in piped if not any(word.startswith("-v") for word in step.arguments))
    return {step.program for step in kept}


def _hides_error(diagnosis: Diagnosis, output: str, command: Command) -> bool:
    """Whether a filter left too little to tell which error a check met."""
    filters = _filters(command.steps)
    if not diagnosis.line and filters & having("searches"):
        return True
    line = diagnosis.line or output.rpartition("\n")[2][:LINE]
    is_cut = filters & having("cuts", "searches") or (line == output and line[:1].isdigit())
    return bool(is_cut and compiled(SUMMARY).search(line))


def _last_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _detail(diagnosis: Diagnosis, exchange: Exchange, command: Command) -> str | None:
    """What tells apart errors whose lines are alike, such as Jest's `FAIL cart.test.js`."""
    line, found = diagnosis.line or "", None
    if test := compiled(GO_TEST).match(line):
        found = _go_complaint(test[1], Output(exchange.output).lines)
    elif diagnosis.failure_class == "test":
        text = "\n".join(Output(exchange.output).lines)
        found = next(
            (hits[-1] for each in COMPLAINTS if (hits := compiled(each).findall(text))), ""
        )
        if compiled(SUMMARY).search(line) and (names := compiled(FAILED_TEST).findall(text)):
            found = f"{''.join(names[-1])}\n{found}"
    elif diagnosis.failure_class == "version_control":
        # The next conflict of a rebase is progress.
        found = "".join(compiled(r"ould not apply \S+ (.+)").findall(exchange.output[-TAIL:])[:1])
    elif diagnosis.failure_class == "timeout":
        found = command.program
    elif diagnosis.failure_class == "missing_path":
        paths = compiled(f"{PATH}|{FILE}").findall(line)
        found = _last_name(paths[-1]) if paths else None
    return found


def _go_complaint(test: str, lines: list[str]) -> str | None:
    """A Go test's last complaint. It follows `--- FAIL`, or under `-v` follows `=== RUN`."""
    complaint, is_own = None, False
    for line in lines:
        if heading := compiled(r"\s*(?:--- \w+:|=== \w+) +([^\s/]+)").match(line):
            is_own = heading[1] == test
        elif is_own and (found := compiled(GO_COMPLAINT).match(line)):
            complaint = found[found.lastindex or 0]
    return complaint
