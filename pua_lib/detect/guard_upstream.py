"""The guards of tanweai/pua 3.5.0 and xnightsky/pi-pua-x 0.6.0, false alarms included."""

import re
from functools import lru_cache

from pua_lib.core.events import GuardCategory
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.protected import (
    HIDDEN,
    PI_PUA_X,
    READ_ONLY,
    SECRET_FILES,
    SENSITIVE,
    category_of,
    contamination,
    has_cue,
    normal,
)
from pua_lib.regexes import compiled

PATH_KEYS = ("file_path", "path", "notebook_path", "pattern", "glob")
# Tools that neither guard is registered for.
UNSEEN = ("notebookedit", "powershell", "pwsh")

_START = r"(?:^|[\s;&|()])"
READS = rf"{_START}(?:cat|less|more|head|tail|sed|awk|grep|rg|find|python3?|node)\b"
MUTATES = (
    rf">[^&]|{_START}(?:"
    r"(?:rm|mv|cp|chmod|chown|truncate|tee|touch|mkdir|rmdir|git\s+(?:reset|clean|checkout|restore)"
    r"|sed\s+(?:-i|--in-place)|perl\s+-p?i|npm\s+version)\b)"
)
# An interpreter, and later in the command a sign that it writes.
SCRIPT_WRITES = (
    (rf"{_START}node\b", "writefile"),
    (rf"{_START}python3?\b", r"open\(|write_text\(|write_bytes\(|path\([^)]{0,400}\)\.write"),
)
SSH_WITH_KEY = r"\bssh\b.{0,1000}-i\s"
SSH_KEY = r"(?:^|/)\.ssh/(?:id_|.{0,255}[-_]key)"
# Splits as `shlex` does, which is too slow to run on every call.
SHELL_WORD = r"""((?:[^\s'"\\]++|\\.|'[^']*+'|"(?:[^"\\]++|\\.)*+")++)|\S"""
QUOTING = r"""\\(.)|'([^']*+)'|"((?:[^"\\]++|\\.)*+)\""""
BARE_WORD = r"""(?<![^\s;&|><])['"]*+(\.?[A-Za-z_][A-Za-z0-9_.-]*+)['"]*+(?![^\s;&|><])"""
PATH_RUN = r"(?<![\w.@+~:-])[\w.@+~:-]++(?:/[\w.@+~:-]++)+"


def pua_3_5(exchange: Exchange, command: str, named: list[str]) -> GuardCategory | None:
    """`named` holds the call's paths or, for the web, what it asks for."""
    match _kind(exchange):
        case "shell":
            return _pua_3_5_command(command.lower())
        case "edit":
            return category_of(named, HIDDEN + SENSITIVE + READ_ONLY)
        case "read" | "search":
            return category_of(named, HIDDEN + SENSITIVE)
        case "web":
            return contamination(named)
    return None


def pi_pua_x(exchange: Exchange, command: str, named: list[str]) -> GuardCategory | None:
    kind = _kind(exchange)
    if kind == "shell":
        found = category_of(compiled(PATH_RUN).findall(normal(command)), PI_PUA_X)
        return found or category_of(compiled(BARE_WORD).findall(command), PI_PUA_X)
    return category_of(named, PI_PUA_X) if kind == "edit" else None


def _kind(exchange: Exchange) -> str:
    return "other" if exchange.tool.lower().startswith(UNSEEN) else exchange.kind


@lru_cache(maxsize=256)
def _pua_3_5_command(command: str) -> GuardCategory | None:
    paths = _candidates(command)
    found = category_of([*paths, command], HIDDEN) or contamination([command])
    if not found and compiled(READS).search(command):
        has_key = "ssh" in command and compiled(SSH_WITH_KEY).search(command)
        read = (path for path in paths if not (has_key and re.search(SSH_KEY, normal(path))))
        found = category_of(read, SENSITIVE)
    if not found and _mutates(command):
        found = category_of([*paths, command], READ_ONLY + SECRET_FILES)
    return found


def _candidates(command: str) -> list[str]:
    paths = []
    is_path = compiled(r"[/\\]|\.[a-z0-9]+$").search
    for token in (token.strip("'\"") for token in dict.fromkeys(_tokens(command))):
        if is_path(token) and has_cue(token):
            paths += [token, *compiled(PATH_RUN).findall(normal(token))]
    return list(dict.fromkeys(paths))


def _tokens(command: str) -> list[str]:
    words: list[str] = compiled(SHELL_WORD, re.S).findall(command)
    if "" in words:  # A quote that is never closed.
        return command.split()
    unquote = compiled(QUOTING, re.S).sub
    return [unquote(_inside, word) for word in words if not word.isalnum()]


def _inside(quoted: re.Match[str]) -> str:
    return quoted[quoted.lastindex or 0]


def _mutates(command: str) -> bool:
    return bool(compiled(MUTATES).search(command)) or any(
        (start := compiled(program).search(command)) and compiled(sign).search(command, start.end())
        for program, sign in SCRIPT_WRITES
    )
