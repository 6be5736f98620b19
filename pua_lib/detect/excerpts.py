"""What a call keeps of its text. A word is kept only for its role; any other is a value, and goes.

The roles: a program, subcommand, flag name, file, test, module, rule or exception type, and the
fixed words of an error message.
"""

from functools import lru_cache

from pua_lib.core.events import Call, Kind
from pua_lib.detect import programs
from pua_lib.detect.command_words import OPERANDS, Shown, is_plain_program, shown
from pua_lib.detect.names import GAP, KNOWN, VERBS, is_file, is_path, tidy
from pua_lib.detect.scrub import WINDOW, one_line
from pua_lib.regexes import compiled

# The fields of a call that `screened` reads. It may change any but the first two.
SCREENED: tuple[str, ...] = ("kind", "failure_class")
SCREENED += ("tool", "command", "error", "subject", "program", "job", "file")
# What any other tool calls a path may be a key in a vault, or part of a URL.
FILE_TOOLS = ("read", "edit", "search")
# A URL, a login or a query.
NO_PATH = r"://|:[^/\\]*@|\w\?|[?#].*="

# A shell names the file that it was reading, unless that was the command itself.
READING = r"^(?!(?:\S*/)?(?:ba|z|da)?sh:|\(eval\))(\S+?):(?: line | )?\d+: "
NOT_FOUND = r"(?<!file )not found|not recognized|[uU]nknown command"


def screened(call: Call) -> Call:
    """A call that an earlier release wrote, with only the words that would be kept today."""
    text = call.command or ""
    if call.kind not in FILE_TOOLS and (call.kind == "shell" or not is_path(text)):
        file = call.file if call.file and kept_file(call.file, text) else None
        return with_text(call._replace(job=call.job and kept_job(call.job, text), file=file), text)
    pattern, path = "", text
    if call.kind == "search" and not text.startswith("~/"):
        # Nothing marks where a pattern ends, so only a sure path is taken for one.
        pattern, _, path = text.rpartition(" in ")
        if not (pattern and is_path(path) and ("/" in path or "\\" in path or is_file(path))):
            pattern, path = text, ""
    file = call.file and path_excerpt(call.file, call.kind)
    return with_text(call._replace(file=file), "", pattern, path)


def with_text(call: Call, command: str, pattern: str = "", path: str = "") -> Call:
    """The call with an excerpt of what it ran or looked at, and its error and names screened."""
    words = shown(command) if command else _target(call.kind, pattern, path)
    program, subject, error = call.program, call.subject, call.error
    if program not in words.names and program not in KNOWN:
        program = None
    if subject and not _is_subject(subject, call, words):
        subject = None
    if error or call.reason:
        from pua_lib.detect.error_words import error_words

        error, reason = (
            line and error_words(line, words.names | {subject or ""}, words.values)
            for line in (error, call.reason)
        )
        call = call._replace(reason=reason)
    text = one_line(words.text) or None
    # A model may put a whole command where the tool's name belongs.
    tool = call.tool and tidy(compiled(r"(?s)[^\w.:/@-].*").sub(GAP, call.tool[:200]))
    return call._replace(tool=tool, command=text, error=error, subject=subject, program=program)


def command_excerpt(command: str) -> str:
    """The command without its values. It can be read again, so it is not cut short."""
    return shown(command).text


@lru_cache(maxsize=1024)
def path_excerpt(path: str, kind: Kind) -> str:
    """A path that a tool was given as one, if it is one."""
    is_taken = kind in (*FILE_TOOLS, "shell") or is_file(path)
    path = path[:WINDOW]
    return one_line(tidy(path)) if is_taken and not compiled(NO_PATH).search(path) else GAP


def kept_job(job: str, command: str) -> str | None:
    """As much of `git diff` or `npm run test` as the command's excerpt has."""
    names, words = shown(command).names, job.split(" ")
    while words and not all(word in names or word in KNOWN or word in VERBS for word in words):
        words.pop()
    return " ".join(words) or None


def kept_file(file: str, command: str) -> bool:
    """Whether the command has this word as a file. `file` may be relative to the project."""
    names = (name.replace("\\", "/").rstrip("/") for name in shown(command).names)
    return any(name.endswith(file.replace("\\", "/").rstrip("/")) for name in names)


@lru_cache(maxsize=1024)
def _target(kind: Kind, pattern: str, path: str) -> Shown:
    """What a search looks for is a value, unless it is a pattern for file names."""
    is_glob = "*" in pattern and ".*" not in pattern and is_file(pattern)
    place = path and path_excerpt(path, kind)
    parts = [pattern and (tidy(pattern) if is_glob else GAP), place * (path != pattern)]
    values = [pattern * (not is_glob), path * (place == GAP)]
    return Shown(" in ".join(filter(None, parts)), frozenset([place]), frozenset(values))


def _is_subject(name: str, call: Call, words: Shown) -> bool:
    """The shell calls any word a missing program, so an unknown one must have been meant as one."""
    if name in words.names or name in OPERANDS:
        return True
    is_module = call.failure_class == "missing_module"
    if call.failure_class != "missing_program" or name in KNOWN or programs.is_python(name):
        return tidy(name) == name and (name in KNOWN or is_module or name not in words.values)
    is_read_in = not words.names.isdisjoint(("source", ".", "eval", "export", "env"))
    if is_read_in or any(name in value for value in words.values) or not is_plain_program(name):
        return False
    error = call.error or ""
    if file := compiled(READING).match(error):
        # Any file but the script that was run may be one of settings, which it read in.
        is_run = file[1].endswith(".sh") and programs.name_of(file[1]) in words.names
        return is_run and (len(name) < 5 or "-" in name)
    # A task runner's scripts name programs, and so does a program that starts another.
    by_a_shell = call.kind == "shell" and compiled(NOT_FOUND).search(error)
    return not (by_a_shell and programs.RUNNERS.isdisjoint(words.names))
