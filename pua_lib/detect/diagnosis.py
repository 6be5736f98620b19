"""Why a call failed: its class, what was missing, and the line that says so."""

import re
from functools import cached_property, lru_cache
from itertools import filterfalse, pairwise

from pua_lib.detect import failure_classes as table
from pua_lib.detect.chinese import in_english
from pua_lib.detect.command import Command, is_name
from pua_lib.detect.error_records import unfolded
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.failure_classes import FailureClass, Rule
from pua_lib.detect.programs import name_of
from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple

# Errors stand near the start or the end. With these bounds no pattern can run for long.
HEAD, TAIL, LINE = 6_000, 12_000, 400

TRACEBACK = "Traceback (most recent call last):"
# Task runners, monorepo tools and containers put a label before each line.
TASK = r"(?:test|build|lint|type-?check|check|e2e|compile)[\w:-]{0,30}"
TASK_LABEL = (
    r"\n(?:\[(?:[a-z@][\w:/@-]{0,60}|\d)\]:? "  # mise, Yarn, concurrently
    rf"|[\w@./-]{{1,80}}[: ]{TASK}: |@[\w.-]+/[\w.-]+: "  # Turborepo, pnpm, Bun, Lerna
    r"|[a-z][\w.-]{0,60}[-_]\d+ +\| |#\d+ (?:\d+\.\d+ )?)"  # Docker Compose, BuildKit
)
COLOUR = r"\x1b(?:\[[0-9;?]{0,32}[A-Za-z]|\][^\x07\x1b\n]{0,300}(?:\x07|\x1b\\))"
# The shell or a utility speaking under its own name, which a file's text seldom does.
COMPLAINT = table.expanded(
    r"(?:\S{0,40}sh|\(eval\)|cd|ls|cat|cp|mv|rm|mkdir|touch|find|sed|awk|head|tail|nl|wc|[ef]?grep"
    r"|rg|xargs|chmod|diff|patch|tar|python[\d.]*|fatal|error|FINDSTR"
    r"|{CMDLET} ?|ParserError|\w*Exception|InvalidArgument|{CATEGORIES})"
    r":(?:\d+:| ?cd:\d+:)? (?!.*(?:warning: |binary file matches|by signal 13))"
    r"|'\S+'\S? \ufffd"
    r"|.*(?:{RECORD}|(?:^|term |\S+: \S*)'[^']*{UNKNOWN_COMMAND})"
    r"|(?:The system )?cannot find the \w+ specified|Access is denied|The syntax of the command"
    r"|execution error: |The string is missing the term|.*volume label syntax is incorrect.?$"
)
RAISED = r"(?:[\w.<>]+\.\w+|[A-Z]+[a-z]\w*)(?::|$)"
UNPARSED = r"(?:E +)?(?:Syntax|Indentation|Tab)Error: (?!.*JSON)"
# Python says the same of a program that it cannot start as of a file that it cannot open.
UNSPAWNED = r"FileNotFoundError: .*: '(\w[\w.+-]{0,60})'$"
# Rust gives the place of a panic on one line and the reason on the next.
PANIC = r"thread '.*panicked at \S+:$"
NODE_FRAME = r"\s+at .*:\d+:\d+\)?(?: \{)?$"
ERROR_LINE = (
    r"(?i)^\s*(?:\S+:? )?(?:error|fatal|err!)(?:\[\w+\]| [A-Z]*\d+| from \w+)?[: ]"
    r"(?!code |a complete log)|^\[error\] \w|^\s*(?-i:ERR_[A-Z_]+|E: )|^\s*[❌✖✘×] ?\w"
    r"|\blevel=(?:error|fatal) |^[^\t]+\t(?:fail|failure)\t"
)
# A row of a listing of CI jobs or tests that did not fail, whatever its name says.
PASSING_ROW = r"(?m)^(?: *[✓✔√] |[^\t\n]*+\t(?:pass|pending|skipping|skipped|success)\t).*\n?"
# Without the plugin, Docker does not know its name, or takes its options for Docker's own.
DOCKER_PLUGINS = ("compose", "buildx", "scout", "model", "sbom", "mcp", "init", "desktop", "debug")
NO_PLUGIN = (
    r"docker: (?:'(?P<old>\w+)' is not a docker command|unknown command: docker (?P<new>\w+))"
    r"|unknown (?:shorthand )?flag: "
)
DOCKER_JOB = r"\bdocker(?:\.exe)? +(?:-\S+=\S+ +|-[^\s=]+ +\S+ +){0,5}(\w+)"
DOCKERS_OWN_USAGE = r"(?:See|Run) 'docker --help'|Usage: +docker \[OPTIONS\]"
# Only in a program's last words do these show an error.
FAILURE_WORDS = (
    r"(?i)\b(?:errors?|fail(?:ed|ure|s)?|cannot|can't|could(?: not|n't)|unable to|invalid|illegal"
    r"|unknown|unsupported|unexpected|missing|denied|refus\w+|not (?:found|running|a )|must|no \w+"
    r"|does(?: not|n't)|required|deprecated|not (?:installed|set|available|supported)|timed out)\b"
    r"|失[败敗]|[错錯][误誤]|[无無][法效]|找不到|未找到|[异異]常|缺少|不存在|[请請]先"
)
SIGN_OFF = r"exit status \d+$|.*[aA] complete log of this run|\W*$|\s"
# A word of a sentence, a number, a commit, a document, or bash's syntax in PowerShell.
NO_PROGRAM = (
    r"(?!Java$|Rscript$|Xvfb$)[A-Z][a-z]+|[A-Z_]{2,}|[\d.]+|.*\.(?:md|txt|json|ya?ml|toml|go|rs"
    r"|[jt]sx?)?|(?=.*\d)[\da-f]{7,40}"
    r"|export|then|fi|done|the|an?|and|or|is|to|of|import|from|def|const|return"
)
SCRIPT = r"\.(?:sh|py|ps1|bat|cmd)$"
SINKS = ("/dev/null", "$null", "nul")
BY_EXIT_CODE: dict[int | None, FailureClass] = {
    124: "timeout",
    127: "missing_program",
    134: "crash",
    137: "crash",
    139: "crash",
    # Windows: no such command; then the status codes of crashes, with and without a sign.
    9009: "missing_program",
    **{
        code - sign: "crash"
        for code in (0xC0000005, 0xC00000FD, 0xC0000135, 0xC0000142, 0xC0000374, 0xC0000409)
        for sign in (0, 2**32)
    },
}


class Diagnosis(NamedTuple):
    failure_class: FailureClass
    subject: str | None = None
    # Only ever a line that a rule knows to be an error message.
    line: str | None = None


class Output:
    """The part of a result that is searched for errors, without colours, labels or wrapping."""

    def __init__(self, text: str) -> None:
        self._text, self._english, self.lowered = _cleaned(_ends(text))

    @cached_property
    def lines(self) -> list[str]:
        return _lines(self._english)

    @cached_property
    def _lowered_lines(self) -> list[tuple[int, str]]:
        return [*enumerate(map(str.lower, self.lines))]

    def as_written(self, line: str | None) -> str | None:
        """One of the lines, before it was put into English."""
        if self._english is self._text:
            return line
        return dict(zip(self.lines, _lines(self._text), strict=False)).get(line or "", line)

    def find(self, rules: tuple[Rule, ...]) -> Diagnosis | None:
        lowered = self.lowered
        for rule in rules:
            places: list[int] = []
            # Plain loops, since hundreds of cues are tried on each output.
            for cue in rule.cues:
                if cue in lowered:
                    places += (at for at, line in self._lowered_lines if cue in line)
            if not places:
                continue
            # The last exception of a chain is the one that ended the program.
            for at in sorted(set(places), reverse=rule.failure_class == "crash"):
                if match := compiled(table.expanded(rule.pattern)).search(self.lines[at]):
                    return _found(rule, match)
        return None


def _ends(text: str) -> str:
    is_long = len(text) > HEAD + TAIL
    return text[:HEAD] + "\n" + text[-TAIL:].partition("\n")[2] if is_long else text


# Several detectors read each output.
@lru_cache(maxsize=64)
def _cleaned(text: str) -> tuple[str, str, str]:
    """As it was written, in English, and in lower case."""
    if "\x1b" in text:
        text = compiled(COLOUR).sub("", text)
    text = text.replace("<tool_use_error>", "").replace("</tool_use_error>", "")
    # Windows programs that write UTF-16 leave a zero after each letter.
    text = text.replace("\r\n", "\n").replace("\0", "")
    text = unfolded(compiled(TASK_LABEL).sub("\n", f"\n{text}")[1:])
    english = in_english(text)
    return text, english, english.lower()


def diagnose(exchange: Exchange, command: Command) -> Diagnosis:
    output = Output(compiled(PASSING_ROW).sub("", _ends(exchange.output)))
    found = _diagnose(output, exchange, command)
    return found._replace(line=output.as_written(found.line))


def _diagnose(output: Output, exchange: Exchange, command: Command) -> Diagnosis:
    if exchange.timed_out:
        return Diagnosis("timeout")
    first_line = Output("".join(output.lines[:1]))
    if found := first_line.find(table.TOOL):
        return found
    if exchange.kind == "shell":
        return _diagnose_command(output, exchange, command)
    # After its first line, an edit's error quotes the file.
    is_edit = exchange.kind == "edit"
    found = output.find(table.EDIT) or (first_line if is_edit else output).find(table.TOOL_RULES)
    if not found and not is_edit and (line := _thrown(output.lines)):
        return Diagnosis("crash", line=line)
    return found or Diagnosis("other", line=None if is_edit else _last_words(first_line.lines))


def _diagnose_command(output: Output, exchange: Exchange, command: Command) -> Diagnosis:
    prints_files = any(step.prints_files for step in command.steps)
    found = None
    if prints_files and all(step.only_looks for step in command.steps):
        # The files may hold any words, so what the programs themselves said comes first.
        found = Output("\n".join(complaints(output.lines))).find(table.SHELL_RULES)
    found = found or missing_plugin(output, exchange.command) or output.find(table.SHELL_RULES)
    if found and found.subject and (instead := _own_mistake(found, exchange.command, command)):
        return Diagnosis(instead, line=found.line)
    spawned = found and found.line and "in _execute_child" in output.lowered
    if spawned and (program := compiled(UNSPAWNED).match(output.lines[-1])):
        return Diagnosis("missing_program", program[1], program.string)
    if found and found.failure_class != "crash":
        return found
    if line := _exception(output.lines) or (found and found.line) or _thrown(output.lines):
        return _diagnose_exception(line, output, command)
    line = next(filter(compiled(ERROR_LINE).search, output.lines), None)
    line = line or next(iter(complaints(output.lines[-3:])), None)
    line = line or (output.find(table.TASK_VERDICT) or Diagnosis("other")).line
    # A script that edits may quote the text that it could not find.
    line = line or (None if prints_files or command.edits else _last_words(output.lines))
    return Diagnosis(BY_EXIT_CODE.get(exchange.exit_code) or _by_purpose(command), line=line)


def missing_plugin(output: Output, command: str) -> Diagnosis | None:
    if "docker" not in output.lowered:
        return None
    said = next(filter(None, map(compiled(NO_PLUGIN).match, output.lines)), None)
    if not said:
        return None
    names = [said["old"] or said["new"]]
    if not names[0] and any(map(compiled(DOCKERS_OWN_USAGE).match, output.lines)):
        # A task runner or a script may have run it, and printed the line.
        names = compiled(DOCKER_JOB).findall("\n".join((command, *output.lines)))
    name = next((name for name in names if name in DOCKER_PLUGINS), None)
    return Diagnosis("missing_program", f"docker-{name}", said.string) if name else None


def complaints(lines: list[str]) -> list[str]:
    return [line for line in lines if compiled(COMPLAINT).match(line)]


def _last_words(lines: list[str]) -> str | None:
    """The last or the first line, if it says that something went wrong."""
    said = list(filterfalse(compiled(SIGN_OFF).match, lines))
    return next(filter(compiled(FAILURE_WORDS).search, said[-1:] + said[:1]), None)


def _diagnose_exception(line: str, output: Output, command: Command) -> Diagnosis:
    if compiled(UNPARSED).match(line):
        return Diagnosis("build", line=line)
    if command.kind == "test" and line.startswith("AssertionError"):
        return Diagnosis("test", line=line)
    if compiled(PANIC).match(line):
        line = " ".join(output.lines[output.lines.index(line) :][:2])
    return Diagnosis("crash", line=line)


def _own_mistake(found: Diagnosis, text: str, command: Command) -> FailureClass | None:
    """The class, if what is missing is the project's own, or a word that ran by accident."""
    name = re.escape(found.subject or "")
    if found.failure_class == "missing_program":
        in_pattern = all(step.program != found.subject for step in command.steps)
        accident = (
            rf"(?<!=)`{name}(?: [^`\n]{{0,200}})?`|[/\\]\({name}\)|(?m:^(?:\*\*\* Begin Patch|@@))"
            + (rf"|\w\|{name}\b" if in_pattern else "")
        )
        if compiled(NO_PROGRAM).fullmatch(found.subject or "") or re.search(accident, text):
            return "tool_misuse"
        return "missing_path" if compiled(SCRIPT).search(found.subject or "") else None
    if found.failure_class != "missing_module":
        return None
    # A Java package that shares its first two names with the file's folders.
    folders = "/".join((found.subject or "").split(".")[:2])
    if "/" in folders and re.search(rf"/{re.escape(folders)}/\S*\.java", _slashed(found.line)):
        return "build"
    own = rf"(?<![\w.-])(?<!bin/)(?<!modules/)(?<!scripts/){name}(?:/|\.py\b)"
    return "missing_path" if re.search(own, _slashed(text)) else None


def _slashed(text: str | None) -> str:
    return (text or "").replace("\\", "/")


def _by_purpose(command: Command) -> FailureClass:
    if command.kind or not command.steps:
        return command.kind or "other"
    last = command.steps[-1]
    is_quiet = any(("2>", sink) in last.simple.redirections for sink in SINKS)
    if is_quiet and last.program in ("ls", "dir", "cat", "head", "grep", "rg"):
        return "missing_path"
    # `curl -s` fails without a word, and nearly always for want of an answer.
    return "network" if last.program == "curl" else "other"


@lru_cache(maxsize=64)
def _lines(text: str) -> list[str]:
    lines = filter(None, map(str.rstrip, text.splitlines()))
    return [line if len(line) <= LINE else _cut(line) for line in lines]


def _thrown(lines: list[str]) -> str | None:
    """Node's plain `Error:`, which only its stack tells from a program's own message."""
    pairs = (pair for pair in pairwise(lines) if pair[0].startswith("Error"))
    return next((line for line, after in pairs if compiled(NODE_FRAME).match(after)), None)


def _cut(line: str) -> str:
    return f"{line[: LINE - 50]} … {line[-50:].partition(' ')[2]}"


def _found(rule: Rule, match: re.Match[str]) -> Diagnosis:
    groups = match.groupdict()
    subject = groups.get("subject") or rule.subject
    if subject and rule.failure_class == "missing_program":
        subject = subject.lower() if subject in ("Python", "JAVA") else name_of(subject)
    line = groups.get("shown") or match.string
    return Diagnosis(rule.failure_class, subject if subject and is_name(subject) else None, line)


def _exception(lines: list[str]) -> str | None:
    """The line that ends the last Python traceback."""
    starts = [at for at, line in enumerate(lines) if line.endswith(TRACEBACK)]
    return next(filter(compiled(RAISED).match, lines[starts[-1] + 1 :]), None) if starts else None
