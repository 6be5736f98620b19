"""What a shell command reads, writes and asks the web for, as far as its words show."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise

from pua_lib.detect import programs
from pua_lib.detect.shell import Simple, split, substitutions
from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple


class Access(NamedTuple):
    # Named, but with no sign that the content is shown or changed.
    listed: Sequence[str] = ()
    read: Sequence[str] = ()
    # "" stands for files that the command does not name, as with a formatter or `git apply`.
    written: Sequence[str] = ()
    asked: Sequence[str] = ()
    # What is written, less what no check depends on: logs, empty folders, other machines' files.
    edited: Sequence[str] = ()
    removed: Sequence[str] = ()


ROLES: dict[str, str] = programs.group_by_name("access")
SCRIPTING = programs.INTERPRETERS - programs.SHELLS
NOT_OPENED = programs.words_by_name("not_opened")
# With one of the first, no operand is the pattern. The value of one of the second is a path.
PATTERN_OPTIONS = r"-e|--regexp(?:=.*)?|--expression(?:=.*)?|--files|(?i:-pattern|/c:.*)"
PATH_OPTIONS = r"-g|--i?glob|--include|(?i:-path|-literalpath|-include)"
DOTNET_WRITES = r"(?i)\bFile\]::(?:WriteAll|AppendAll|Delete|Move|Copy)"
# Writing to these, or removing them, changes nobody's work.
NO_WORK = r"^/dev/|(?:^|/)(?:__pycache__|\.pytest_cache|node_modules)(?:/|$)"

LOGS = (".log", ".out", ".err")
IN_PLACE = r"-[0-9Ernpl]*i|--in-place"

SCRIPT_WRITES = (
    r"""\.write_(?:text|bytes)\(|writeFile(?:Sync)?\(|open\([^()\n]{1,200}, ?(?:mode=)?['"][wa]"""
)
# In an inline script: a quoted file name, and one that is written, at once or through a variable.
LITERAL = r"""['"]([\w.~/@+-]{1,255})['"]"""
WRITE_TO = (
    r"""open\({0}, ?(?:mode=)?['"](?:[wax]|r\+)|{0}\)?\.(?:write_text|write_bytes|unlink)\("""
    r"|(?:writeFile|appendFile|unlink|remove|rmtree|rm)(?:Sync)?\({0}"
)
ASSIGNMENT = rf"\b(\w{{1,40}}) ?= ?(?:(?:pathlib\.)?Path\()?{LITERAL}"


@lru_cache(maxsize=256)
def shell_access(command: str) -> Access:
    return merged(_walk(split(command), "", 0))


def merged(accesses: Iterable[Access]) -> Access:
    return Access(*[tuple(chain(*each)) for each in zip(*accesses, strict=True)])


def _walk(simples: Sequence[Simple], folder: str, depth: int) -> Iterator[Access]:
    for simple in simples:
        accesses, folder = _step(simple, folder, depth)
        yield from accesses


# Commands that differ share most of their steps.
@lru_cache(maxsize=1024)
def _step(simple: Simple, folder: str, depth: int) -> tuple[Sequence[Access], str]:
    """What one simple command touches, and the folder that it leaves the shell in."""
    words = programs.launched(simple.run) or ("",)
    program, arguments = programs.name_of(words[0]).lower(), words[1:]
    operands = _operands(program, arguments)
    found = _program_access(program, arguments, operands, simple.heredocs)
    if simple.invoked == ():
        found = _expression_access(simple.words)
    listed = [*found.listed, words[0]] if "/" in words[0] else found.listed
    read = [*found.read, *[path for sign, path in simple.redirections if sign == "<"]]
    output = simple.writes
    written = [*found.written, *output]
    own = Access(
        within(folder, listed),
        within(folder, read),
        written and _changed(folder, written),
        found.asked,
        written and _changed(folder, _edited(program, words, found.written, output)),
        within(folder, found.removed),
    )
    inner: list[Access] = []
    if depth < programs.MAX_DEPTH:
        script = programs.shell_script(words, simple.heredocs)
        inner += _walk([*substitutions(simple), *split(script or "")], folder, depth + 1)
        if program == "ssh":
            remote = _walk(split(" ".join(operands[1:])), folder, depth + 1)
            inner += (access._replace(edited=()) for access in remote)
    if program in ("cd", "pushd", "set-location", "push-location", "popd", "pop-location"):
        folder = within(folder, operands[:1])[0][-1000:] if operands else ""
    return (own, *inner), folder


def _edited(
    program: str, words: tuple[str, ...], written: Sequence[str], output: list[str]
) -> list[str]:
    if output and programs.check_kind(words[0], words[1:]):
        output = []
    if program in ("tee", "tee-object"):
        written, output = (), [*written, *output]
    elif program == "mkdir" or (program == "new-item" and "directory" in map(str.lower, words)):
        written = ()
    elif program in ("scp", "rsync"):
        written = [path for path in written if ":" not in path[2:]]
    return [*written, *(path for path in output if not path.endswith(LOGS))]


def _changed(folder: str, paths: list[str]) -> Sequence[str]:
    return within(folder, [path for path in paths if not compiled(NO_WORK).search(path)])


def _program_access(
    program: str, arguments: tuple[str, ...], operands: list[str], heredocs: tuple[str, ...]
) -> Access:
    role = ROLES.get(program)
    if program in ("set-content", "add-content", "out-file"):
        operands = operands[:1]  # What follows is the text.
    if _changes_operands(program, arguments, operands):
        role, operands = "writes", operands[program == "git" :]
    elif programs.is_python(program) or program in SCRIPTING:
        inline = [word for word in arguments if "(" in word]
        return _script_access("\n".join([*inline, *heredocs]), operands)
    match role:
        case "says":
            return Access()
        case "reads" | "filters":
            return Access(read=operands)
        case "writes":  # With no operand, the names come from a pipe.
            return Access(written=operands or ([] if program.startswith("tee") else [""]))
        case "removes":
            return Access(written=operands or [""], removed=operands)
        case "copies":
            return Access(read=operands[:-1], written=operands[-1:])
    asks = role == "asks" or (program == "gh" and operands[:1] in (["search"], ["api"]))
    return Access(
        # `git show REVISION:PATH`
        listed=[word.rpartition(":")[2] for word in operands if " " not in word],
        written=[""] if _changes_unnamed(program, arguments, operands) else [],
        asked=[" ".join(operands)] if asks else [],
    )


def _changes_operands(program: str, arguments: tuple[str, ...], operands: list[str]) -> bool:
    if program == "git":
        verb = operands[0] if operands else ""
        if verb == "checkout":  # Without `--`, a lone operand is most likely a branch.
            is_file = compiled(r"\.(?:[A-Za-z]\w*|/?)$").search
            return "--" in arguments or len(operands) > 2 or bool(is_file(operands[-1]))
        if verb not in ("rm", "mv", "restore", "clean"):
            return False
        only_index = {"--staged", "--cached"} & set(arguments) and "--worktree" not in arguments
        is_dry = any(map(compiled(r"--dry-run$|-[dfx]*n[dfx]*$").match, arguments))
        return not only_index and not is_dry
    if program == "find":
        removes = "-delete" in arguments or "rm" in arguments
        return removes and not {"*.pyc", "__pycache__"} & set(arguments)
    return program in ("sed", "gsed", "perl") and any(map(compiled(IN_PLACE).match, arguments))


def _changes_unnamed(program: str, arguments: tuple[str, ...], operands: list[str]) -> bool:
    if program == "git":
        return operands[:1] == ["apply"] and "--check" not in arguments
    return program in ("apply_patch", "applypatch") or bool({"--fix", "--write"} & set(arguments))


def _operands(program: str, arguments: tuple[str, ...]) -> list[str]:
    """The arguments that are no options or patterns, and are not named only to be left out."""
    is_cmdlet = ("-" in program and program in ROLES) or program.startswith(("get-", "test-"))
    skipping = NOT_OPENED["any"].union(NOT_OPENED.get("cmdlet" if is_cmdlet else program, ()))
    if program == "find" and "-prune" in arguments:
        tests = next(at for at, word in enumerate(arguments) if word[:1] in "-(")
        rest = len(arguments) - arguments[::-1].index("-prune")
        arguments = arguments[:tests] + arguments[rest:]
    is_search = ROLES.get(program) == "filters" or (program == "git" and "grep" in arguments[:3])
    awaits_pattern = is_search and not any(map(compiled(PATTERN_OPTIONS).fullmatch, arguments))
    signs = ("-", "/") if program in ("findstr", "robocopy") else "-"
    operands: list[str] = []
    skip = False
    for before, word in pairwise(("", *arguments)):
        if word.startswith(signs) or word == "!":
            skip = (word.lower() if is_cmdlet else word) in skipping or (skip and program == "find")
        elif skip:
            skip = program in ("robocopy", "zip")  # These take several.
        elif awaits_pattern and word != "grep" and not compiled(PATH_OPTIONS).fullmatch(before):
            awaits_pattern = False
        elif word and not word.startswith(("!", ":!", ":^", ":(exclude")):
            operands += map(str.strip, word.split(",")) if is_cmdlet else [word]
    return operands


def _expression_access(words: tuple[str, ...]) -> Access:
    """PowerShell's own code. A path beside an operator such as `-notmatch` is a pattern."""
    if any(word[:1] == "-" or "\n" in word for word in words):
        return Access()
    parts = compiled("[,=]").split(",".join(words))
    paths = [part.strip() for part in parts if "/" in part or "\\" in part]
    return Access(paths, written=[""] if compiled(DOTNET_WRITES).search(words[0]) else [])


def _script_access(script: str, operands: list[str]) -> Access:
    listed = [word for word in operands if "(" not in word]
    # A bare word such as "secret" is more often a key or a value than a file.
    read = [text for text in compiled(LITERAL).findall(script) if "/" in text or "." in text]
    writes = compiled(SCRIPT_WRITES).search(script)
    if not writes and not compiled(r"unlink|remove\(|rmtree|rmSync").search(script):
        return Access(listed, read)
    variables: dict[str, str] = dict(compiled(ASSIGNMENT).findall(script))
    targets = compiled(WRITE_TO.format(rf"(?:{LITERAL}|\b(\w{{1,40}}))")).finditer(script)
    names = [target[target.lastindex or 0] for target in targets]
    written = [variables.get(name, name if "/" in name or "." in name else "") for name in names]
    # `items.remove(item)` removes no file.
    return Access(listed, read, written or [""] if writes else list(filter(None, written)))


def within(folder: str, paths: Sequence[str]) -> Sequence[str]:
    if not folder or not paths:
        return paths
    return [posixpath.join(folder, path) if is_relative(path) else path for path in paths]


def is_relative(path: str) -> bool:
    return path[:1] not in ("", "/", "~", "$", "\\") and path[1:2] != ":"
