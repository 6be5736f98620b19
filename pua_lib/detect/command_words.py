"""Which words of a command have a role. All others are values, whatever they look like."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile, zip_longest

from pua_lib.detect import programs
from pua_lib.detect.names import GAP, KNOWN, VERBS, is_file, is_path, tidy
from pua_lib.detect.shell import CMDLET, KEYWORDS, Simple, split
from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple

MOST_COMMANDS, MOST_WORDS = 30, 60
# From here on, the shell is running the lines of a patch.
PATCH = ("*** ", "@@", "--- ", "+", "diff --git ", "Index: ", "apply_patch ***", "a patch ")

OPERANDS: dict[str, str] = {
    name.replace("/", " "): role for name, role in programs.group_by_name("operands").items()
}
NAMING = programs.words_by_name("naming")
# What they are given is a URL, however much it looks like a file.
FETCHERS = ("curl", "wget", "http", "Invoke-WebRequest", "Invoke-RestMethod")
# Whatever word follows one of these names a job.
WITH_JOBS = programs.RUNNERS | {"git", "gh", "docker", "kubectl", "pip", "uv", "az", "gcloud"}
RUNS_FILES = programs.INTERPRETERS | {"go run", "source", "."}
WITH_SCRIPTS = r"(?:npm|pnpm|yarn|bun|mise|turbo|nx) run|deno task|aws(?: \S+)?|gh (?!api)\S+"
JOB = r"[a-z][a-z0-9]*(?:[:_-][a-z0-9]+){0,3}"
# Flags that take no value, so that an operand follows.
SWITCH = (
    r"-[adfilnqrsuvwxyBDLRU]{1,2}|-[qsvx]+|--|-Raw|-Recurse|-Force|-race|--?\w[\w-]*=.*|-\d+|--(?:no-\S+|all"
    r"|cached|check|dev|files|fix|hidden|name-only|oneline|quiet|save-dev|short|staged|stat|upgrade"
    r"|user|verbose|write|lib|release|workspace)"
)
FILE_FLAG = r"-[fCo]|-i?name|-Filter|(?i:--?(?:config|project|glob|include|\S*(?:file|path|dir)))"
# Flags of a search that take a value, so that the pattern is still to come.
BEFORE_PATTERN = (
    r"\S+ (?:-\w*[ABCMTdfgjmt]|--(?!hidden|no-)[\w-]+|-(?!Pattern)[A-Z][a-z]{2}\w+)|rg -\w*[rE]"
)
# Where a project keeps its own programs.
BUILT = r"^\./|(?:bin|build|target|scripts)/"
MODULE = r"@?[\w.][\w./-]*(?:\[[\w,-]+\])?(?:(?:[=<>~]=|@)(?:v?[\d.]+|latest))?"
# Long flags with one dash. In any other such word, a value may be glued to the first letter.
WORD_FLAGS = (
    r"-(?:i?name|path|type|m(?:ax|in)depth|exec|print|prune|delete|newer|size|race|count|tags"
    r"|timeout|short|cover|bench|json|version|help|scheme|project|destination|Command|File|NoProfile)"
)
# Variables that set up a well-known tool, which is how an agent gets round many a gap.
TOOL_SETTING = (
    r"(?i:(?:\$env:)?(?:(?:PYTHON|NODE_|GO|LD_LIBRARY_)?PATH|(?:GO(?:MOD)?|npm_config_)CACHE|(?:GO)?TMPDIR|HOME"
    r"|(?:JAVA|CARGO|GRADLE_USER|DOTNET_CLI|XDG_\w+)_HOME|CARGO_TARGET_DIR|VIRTUAL_ENV))"
    r"=[\w$:;{}~./\\-]+|\w*CACHE(?:_DIR)?=(?:[A-Z]:)?[$~./\\][\w$:{}./\\-]*"
    r"|(?:NODE_ENV|GO(?:OS|ARCH|FLAGS|PROXY|TOOLCHAIN)|LANG|LC_ALL|PYTHONIOENCODING)=[\w.=-]+"
)
# Too small to hold a secret.
SMALL = r"\.{1,2}|[a-z-]|true|false|\d\d?[sm]?"
COMMON = r"src|lib|tests?|docs|origin|(?:origin/)?main|HEAD(?:~\d)?|\]\]?"
VARIABLE = r"^\$(?:env:)?\{?[A-Za-z_]+\d?\}?(?=[/\\]|$)"

# A word of a command, and what is kept of it.
Pair = tuple[str, str]


class Shown(NamedTuple):
    """A command as it is kept, and its words sorted by whether they have a role."""

    text: str
    names: frozenset[str]
    values: frozenset[str]


@lru_cache(maxsize=256)
def shown(command: str) -> Shown:
    pairs = list(_commands(split(command), False, 0))
    text = " ".join(kept for _, kept in pairs if kept)
    text = compiled(rf"(?<!\S){GAP}(?: {GAP}| ; {GAP}(?= ;|$))+").sub(GAP, text)
    text = compiled("‹ | ›| (?=; )").sub("", text)
    whole = {word for word, kept in pairs if kept and GAP not in kept}
    names = whole | {word for word, kept in pairs if is_path(word) and kept == tidy(word)}
    values = {word for word, _ in pairs} - names
    names.update([*map(programs.name_of, names), *map(tidy, names)])
    return Shown(text, frozenset(names), frozenset(values))


def _commands(simples: Sequence[Simple], in_doubt: bool, depth: int) -> Iterator[Pair]:
    """`in_doubt`: what stands in the program's place may be a value, so it must be well known."""
    is_first = True
    for simple, after in zip_longest(simples[:MOST_COMMANDS], simples[1:MOST_COMMANDS]):
        if f"{' '.join(simple.written[:2])} ".startswith(PATCH):
            yield "", GAP
            return
        is_assigned = simple.run != simple.words and simple.words[0] not in ("&", ".")
        # To PowerShell, a word in quotes is a value, as in `'word' | docker login`.
        is_quoted = len(simple.written) == 1 and simple.written[0][0] in "'\""
        pairs = [*_pairs(simple.run[:MOST_WORDS], in_doubt or is_assigned or is_quoted, depth)]
        if simple.invoked == ():
            pairs = _expression(simple, is_piped=bool(after and after.joiner == "|"))
        # An unquoted value may go on after a `;` or `&`, where the shell takes it for a program.
        is_open = bool(pairs and GAP in pairs[-1][1] and simple.written[-1][-1] not in "'\"")
        signs = (";", "&", "|") if is_open and pairs[-1][1] != GAP else (";", "&")
        in_doubt = is_open and bool(after and after.joiner in signs)
        for sign, target in simple.redirections:
            kept = _operand(target, "files")
            pairs.append((target, sign + kept if sign[-1] == "&" else f"{sign} {kept}"))
        pairs += [(text.strip(), f"<<{GAP}") for text in simple.heredocs]
        if any(kept for _, kept in pairs):
            yield "", "" if is_first else simple.joiner
            is_first = False
        yield from pairs


def _expression(simple: Simple, is_piped: bool) -> list[Pair]:
    """PowerShell's keywords and expressions run no program, and are left out."""
    if simple.words[0].lower().startswith("$env:") and "=" in (setting := "".join(simple.words)):
        return [(setting, _setting(setting))]
    return [(word, GAP * is_piped) for word in simple.words[:MOST_WORDS]]


# Commands that differ share most of their steps.
@lru_cache(maxsize=1024)
def _pairs(words: tuple[str, ...], in_doubt: bool, depth: int) -> tuple[Pair, ...]:
    return tuple(_command(words, in_doubt, depth))


def _command(words: tuple[str, ...], in_doubt: bool, depth: int) -> Iterator[Pair]:
    run = programs.launched(words)
    for word, kept in _launch(words[: len(words) - len(run)]):
        yield word, kept
        in_doubt = GAP in kept or (word[:1] == "-" and word not in ("-m", "-y", "--yes", "--"))
    if not run:
        return
    program, arguments = programs.name_of(run[0]), run[1:]
    yield run[0], _quoted(run[0]) if _is_program(run[0], in_doubt) else GAP
    if depth < programs.MAX_DEPTH and (script := programs.shell_script(run)):
        flags = takewhile(lambda word: word[:1] == "-", arguments)
        yield from ((word, _flag(word, program)) for word in flags)
        # The marks say on which side a quote takes no space.
        yield from [("", "'‹"), *_commands(split(script), False, depth + 1), ("", "›'")]
    elif depth < programs.MAX_DEPTH and (far := programs.run_elsewhere(run)):
        yield from _arguments(program, arguments[: -len(far)])
        yield from _commands(
            split(far[0]) if len(far) == 1 else [Simple(far, far)], True, depth + 1
        )
    elif program == "command" and arguments and arguments[0][:1] != "-":
        yield from _command(arguments, False, depth)
    else:
        yield from _arguments(program, arguments)


def _launch(words: Sequence[str]) -> Iterator[Pair]:
    """The words before the program: `CI=1 uv run --with pyyaml`."""
    launcher = ""
    for before, word in pairwise(["", *words]):
        name = programs.name_of(word)
        if word[:1] == "-":
            yield word, _flag(word, launcher)
        elif "=" in word:
            yield word, _setting(word)
        elif name in programs.LAUNCHER_NAMES or programs.is_python(name) or word in KEYWORDS:
            launcher = name
            yield word, _quoted(word)
        elif f"{launcher}/{word}" in programs.LAUNCHERS or before.endswith("timeout"):
            yield word, word
        else:
            yield word, _value(word, before, launcher)


@lru_cache(maxsize=4096)
def _is_program(word: str, in_doubt: bool) -> bool:
    name, path = programs.name_of(word), compiled(VARIABLE).sub("", word)
    is_known = name in KNOWN or name in OPERANDS or name == "."
    if is_known or programs.is_python(name) or _is_cmdlet(name):
        return is_path(path.replace(" ", "")) or len(word) == 1
    is_plain = is_path(path) and is_plain_program(name)
    return is_file(path) or (is_plain and (not in_doubt or bool(compiled(BUILT).search(word))))


def is_plain_program(name: str) -> bool:
    return bool(compiled(r"[a-z][a-z_.+-]*(?:\d[\d_]{0,2}[a-z_.-]+|\d)?").fullmatch(name))


def _is_cmdlet(name: str) -> bool:
    return name.endswith(".ps1") or ("-" in name and bool(compiled(CMDLET).fullmatch(name)))


def _arguments(program: str, words: Sequence[str]) -> Iterator[Pair]:
    job, operands, values = program, 0, int(program in FETCHERS)
    for before, word in pairwise(["", *words]):
        role = OPERANDS.get(job) or ("paths" if program in programs.KIND_OF_PROGRAM else "")
        if role == "text":
            kept = GAP
        elif word in ("+nightly", "+stable"):
            kept = word
        elif word[:1] == "-" and len(word) > 1:
            kept = _flag(word, program)
        elif program in ("export", "set") or (program == "docker" and before in ("-e", "--env")):
            kept = _setting(word)
        elif not operands and role in ("", "paths") and _is_job(word, job, before):
            kept, job = word, f"{job} {word}"
        elif not operands and role in ("pattern", "script"):
            if compiled(BEFORE_PATTERN).fullmatch(f"{program} {before}"):
                yield word, _value(word, before, program)
                continue
            kept, operands = word if compiled(r"\d+,\d+p").fullmatch(word) else GAP, 1
        elif _takes_value(before, role, program):
            kept = _value(word, before, program)
        else:
            runs_it = job in RUNS_FILES or programs.is_python(job)
            unknown = "" if values else "paths" if runs_it and not operands else "script"
            kept, operands = _operand(word, role or unknown), operands + 1
        if word.endswith("manage.py"):
            job, operands = "manage.py", 0
        values += GAP in kept or word == "login"
        yield word, kept


def _is_job(word: str, job: str, before: str) -> bool:
    if before[:1] == "-" or before == "login":
        return job in WITH_JOBS and word in VERBS
    is_open = job in WITH_JOBS or compiled(WITH_SCRIPTS).fullmatch(job)
    return word in VERBS or bool(is_open and compiled(JOB).fullmatch(word) and tidy(word) == word)


def _takes_value(flag: str, role: str, program: str) -> bool:
    if flag[:1] != "-" or (role == "files" and len(flag) < 4):
        return flag in ("=", "==", "!=")
    is_known = role or flag in ("-u", "--") or programs.is_python(program)
    return not (is_known and compiled(SWITCH).fullmatch(flag))


@lru_cache(maxsize=4096)
def _operand(word: str, role: str) -> str:
    file, colons, test = word.partition("::")
    if colons and role == "paths" and is_path(file):
        return tidy(file + colons + compiled(r"(?s)[^\w:].*").sub(GAP, test))
    path = compiled(VARIABLE).sub(".", word)
    match role:
        case "files":
            is_kept = is_path(path.replace(" ", "") if "/" in path or "\\" in path else path)
        case "pattern":
            is_kept = is_path(path)
        case "paths":
            is_kept = is_path(path) and bool(compiled(r"[/\\]|(?:^|\.)test_").search(path))
        case "tests":
            is_kept = bool(compiled(r"[a-z]+(?:(?:_|::)[\w:]*)?").fullmatch(word))
        case "modules":
            is_kept = bool(compiled(MODULE).fullmatch(word))
        case _:
            is_kept = False
    is_kept = is_kept or bool(role and (is_file(path) or compiled(COMMON).fullmatch(word)))
    return _quoted(word) if is_kept else _small(word)


@lru_cache(maxsize=4096)
def _value(word: str, flag: str, program: str) -> str:
    """What is kept of the word after a flag."""
    if flag in NAMING.get(program, ()):
        is_kept = bool(compiled(MODULE).fullmatch(word.strip("^$").replace("|", ".")))
    elif compiled(FILE_FLAG).fullmatch(flag):
        takes_folder = (program in OPERANDS and "ath" in flag) or f"{program} {flag}" == "git -C"
        is_kept = is_file(word) or (takes_folder and is_path(word))
    else:
        is_kept = OPERANDS.get(program) == "files" and (word.isdigit() or word.upper() == "UTF8")
    return _quoted(word) if is_kept else _small(word)


@lru_cache(maxsize=4096)
def _flag(word: str, program: str) -> str:
    name, equals, value = word.partition("=")
    if name.startswith("--") or _is_cmdlet(program):
        shape = r"--?(?:[A-Za-z]+\d{0,3}(?:-[a-z]+\d{0,3}){0,5})?"
    elif OPERANDS.get(program) in ("files", "paths") or program in ("git", "tar", "curl"):
        shape = r"-[A-Za-z]{1,4}|-[A-Za-z]?\d{1,3}"
    else:
        shape = r"-[A-Za-z]{1,3}|-[A-Za-z]?\d\d?"
    if not compiled(f"{shape}|{WORD_FLAGS}").fullmatch(name) or tidy(name) != name:
        return (name[:2] if name[1:2].isalpha() else "") + GAP
    return name + equals + (value and _value(value, name, program))


def _setting(word: str) -> str:
    name, equals, value = word.partition("=")
    if not equals or not compiled(r"(?:\$env:)?(?:[A-Z][A-Z\d_]*|[A-Z]?[a-z_]+)").fullmatch(name):
        return GAP
    is_kept = compiled(TOOL_SETTING).fullmatch(word) and "://" not in value
    return f"{tidy(name)}={_quoted(value) if is_kept else _small(value)}"


def _small(word: str) -> str:
    return word if compiled(SMALL).fullmatch(word) else GAP


def _quoted(word: str) -> str:
    """Quoted where the shell needs it, so that the excerpt can be read again."""
    kept = tidy(word)
    return f'"{kept}"' if compiled(r"[ |();]|.[<>\[]").search(kept) else kept
