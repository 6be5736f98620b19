"""Split a bash or PowerShell command into its simple commands.

Nothing is expanded, and nothing is an error.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple

# Reading stops here, so that a pasted file cannot stall a hook.
MAX_TOKENS = 20_000

SUBSTITUTION = r"[$<>]\((?:[^()]++|\([^()]*+\))*+\)|`[^`\n]*+`"
# A commit message is often a heredoc inside quotes, and holds quotes of its own.
QUOTED_HEREDOC = r"""\$\(cat <<-? ?['"]?(?P<end>\w++)['"]?\n.*?(?:\n\t*+(?P=end)\b|\Z)"""
HERE_STRING = r"@'\r?\n.*?(?:\n'@|\Z)|@\"\r?\n.*?(?:\n\"@|\Z)"
QUOTED = (
    rf"{HERE_STRING}|\$'(?:[^'\\]++|\\.)*+'?|'[^']*+'?"
    rf"""|"(?:[^"\\$]++|\\.?|{QUOTED_HEREDOC}|\$\([^()\n]*+\)|\$)*"?"""
)
TOKEN = (
    r"(?s)(?:[ \t\r]++|\\\r?\n|#[^\n]*+)*+(?:"
    r"""(?P<plain>[^\s'"\\$`<>|&;()@]++(?![^\s|&;)]))"""
    r"|(?P<redirection>(?:\d{0,2}+|&)(?:<<<|<<-?|>>|>\||[<>]&|<>|[<>](?!\()))"
    r"|(?P<operator>&&|\|\||\|&|[|&;\n()])"
    rf"""|(?P<word>(?:[^ \t\r\n'"\\$`<>|&;()@]++|{QUOTED}|{SUBSTITUTION}|\\.?|[$`@])+)"""
    r"|\Z)"
)
# After a name, a backslash is more often that of `src\*.cs` than an escape.
QUOTING = rf"""(?s){QUOTED}|\\[\s'"\\$`<>|&;()!#]|(?<!\w)\\[*?]"""

CMDLET = (
    r"(?i:get|set|new|add|remove|select|where|foreach|sort|format|measure|write|out|test|invoke"
    r"|start|stop|copy|move|rename|join|split|resolve|push|import|export|expand|compress|wait"
    r"|convert(?:to|from))-(?!Cookie)[A-Z][A-Za-z]+"
)
# A log does not say which shell ran a command, but only PowerShell's start with one of these.
POWERSHELL_START = (
    rf"(?:\{{ ?)?(?:{CMDLET} "
    r"|(?i:get-content |get-childitem |select-\w+ |\$env:|\$lastexitcode|foreach |try ?\{)"
    r"|% ?\{|@ $"
    r"""|(?:\[[\w.\[\]]+\])?\$[\w:]+ ?\+?=|\[[\w.]+\]::|@['"]\r?\n|\$[_?][. ])"""
)
CONDITIONS = ("if ($", "if($", "while ($", "while($", "switch ($")
POWERSHELL_QUOTED = (
    rf"{HERE_STRING}|'(?:[^']++|'')*+'?" r"""|"(?:[^"`$]++|`.?|""|\$\([^()\n]*+\)|\$)*+"?"""
)
POWERSHELL_TOKEN = (
    r"(?s)(?:[ \t\r]++|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*+)*+(?:"
    r"(?P<redirection>[\d*]?(?:>>|>&|>))|(?P<opener>[@$]?\(|@?\{)|(?P<closer>[)}])"
    r"|(?P<operator>(?:&&|\|\|?)\s*+|[;\n])"
    rf"""|(?P<word>&|(?:[^ \t\r\n'"`>|&;(){{}}@$,]++|{POWERSHELL_QUOTED}|,\s*+|`.?"""
    r"|\$\{[^{}\n]*+\}|[@$](?![({]))++)|\Z)"
)
# `$found = `, `$file in ` and a table's `Name = `, each before what gives the value.
POWERSHELL_TARGET = r"[\w$:.\[\]]+ ?[+-]?= ?|\$\w+ in "
POWERSHELL_KEYWORDS = r"(?i)if|else(?:if)?|for(?:each)?|while|do|switch|try|catch|finally|function"
POWERSHELL_KEYWORDS += r"|param|begin|process|end|return|throw|break|continue|default"
MAX_NESTING = 20

# Words that come before the program that really runs.
KEYWORDS = {"!", "{", "}", "do", "done", "elif", "else", "fi", "if", "then", "until", "while"}


class Simple(NamedTuple):
    """One program with its arguments."""

    words: tuple[str, ...]
    # The same words as they were written, quotes included.
    written: tuple[str, ...]
    # Pairs such as (">", "out.txt") and ("2>&", "1").
    redirections: tuple[tuple[str, str], ...] = ()
    # The bodies of its heredocs and here-strings.
    heredocs: tuple[str, ...] = ()
    # What joins it to the command before: "|", "&&", "||", "&", ";" (also for a new line) or "".
    joiner: str = ""
    # In PowerShell, the words that run a program: none for an expression or a keyword.
    invoked: tuple[str, ...] | None = None

    @property
    def run(self) -> tuple[str, ...]:
        return self.words if self.invoked is None else self.invoked

    @property
    def writes(self) -> list[str]:
        """The files into which its output is redirected."""
        return [
            target
            for operator, target in self.redirections
            if operator.endswith((">", ">|"))
            and not target.startswith("/dev/")
            and target.lower() not in ("$null", "nul")
        ]


@lru_cache(maxsize=256)
def split(command: str) -> tuple[Simple, ...]:
    """The simple commands, in order. `$(...)` stays inside its word; see `substitutions`."""
    commands = _split_bash(command)
    # Most commands start with a plain name, and a hook then has no pattern to compile.
    named = (s for s in commands if s.words)
    odd = (s for s in named if not s.words[0].isalnum() or s.words[0].lower() in ("foreach", "try"))
    starts = (" ".join(s.written[:3])[:200] + " " for s in odd)
    if command.startswith(CONDITIONS) or any(compiled(POWERSHELL_START).match(s) for s in starts):
        tokens = islice(compiled(POWERSHELL_TOKEN).finditer(command), MAX_TOKENS)
        return tuple(_split_powershell(tokens, "", 0))
    return commands


def _split_powershell(tokens: Iterator[re.Match[str]], joiner: str, depth: int) -> list[Simple]:
    """Up to the closing bracket. What stands in brackets follows the command that it is part of."""
    commands: list[Simple] = []
    inner: list[Simple] = []
    written: list[str] = []
    redirections: list[tuple[str, str]] = []
    redirection = ""
    while True:
        token = next(tokens, None)
        kind = token.lastgroup if token else None
        text = token[kind] if token and kind else ""
        if kind == "word" and redirection:
            redirections.append((redirection, _powershell_word(text)))
        elif kind == "word":
            written.append(text)
        elif kind == "opener" and depth < MAX_NESTING:
            inner += _split_powershell(tokens, joiner or ";" * bool(written), depth + 1)
            written = written or ["()"]
        elif kind != "redirection":
            if written:
                words = tuple(map(_powershell_word, written))
                # A here-string that is piped into a program is its heredoc.
                fed = commands[-1] if commands and joiner == "|" else None
                heredocs = fed.words if fed and fed.written[0][:2] in ("@'", '@"') else ()
                parts = words, tuple(written), tuple(redirections), heredocs
                if written != ["()"] or redirections:
                    commands.append(Simple(*parts, joiner, _invoked(words, written)))
                commands += inner
                written, redirections, inner, joiner = [], [], [], ";"
            if kind in (None, "closer") and (depth or not kind):
                return commands
            if text[0] in "&|":
                joiner = text.strip()
        redirection = text if kind == "redirection" else ""


def _invoked(words: tuple[str, ...], written: list[str]) -> tuple[str, ...]:
    if target := compiled(POWERSHELL_TARGET).match(" ".join(written[:3])[:200] + " "):
        at = target[0].count(" ")
        value = written[at][len(target[0].rpartition(" ")[2]) :] if at < len(written) else ""
        written = [value, *written[at + 1 :]]
        words = (_powershell_word(value), *words[at + 1 :])
    if written[0] in ("&", "."):
        return words[1:]
    is_command = compiled(r"[^\W\d]|\.{0,2}[\\/]|[%?]$").match(written[0])
    return words if is_command and not compiled(POWERSHELL_KEYWORDS).fullmatch(words[0]) else ()


def _powershell_word(text: str) -> str:
    return compiled(f"(?s){POWERSHELL_QUOTED}").sub(lambda quoted: quoted[0].strip("@")[1:-1], text)


def _split_bash(command: str) -> tuple[Simple, ...]:
    commands: list[Simple] = []
    words: list[str] = []
    written: list[str] = []
    redirections: list[tuple[str, str]] = []
    heredocs: list[str] = []
    awaited: list[tuple[int, str]] = []
    joiner = redirection = ""
    position, next_token = 0, compiled(TOKEN).match
    for remaining in range(MAX_TOKENS, -1, -1):
        token = next_token(command, position) if remaining else None
        kind = token.lastgroup if token else None
        text = token[kind] if token and kind else ""
        position = token.end() if token else position
        if kind in ("plain", "word"):
            word = text if kind == "plain" else compiled(QUOTING).sub(_unquote, text)
            if not redirection:
                words.append(word)
                written.append(text)
            elif redirection.endswith("<<<"):
                heredocs.append(word)
            elif "<<" in redirection:
                awaited.append((len(commands), word.lstrip("\\")))
            else:
                redirections.append((redirection, word))
            redirection = ""
        elif kind == "redirection":
            redirection = text
        else:
            if words or redirections or heredocs or (awaited and awaited[-1][0] == len(commands)):
                parts = tuple(words), tuple(written), tuple(redirections), tuple(heredocs)
                commands.append(Simple(*parts, joiner))
                words, written, redirections, heredocs, joiner = [], [], [], [], ";"
            redirection = ""
            if text in ("&&", "||", "|", "|&", "&"):
                joiner = "|" if text == "|&" else text
            elif text == "\n" and awaited:
                position = _read_heredocs(command, position, awaited, commands)
                awaited = []
            elif not text:
                break
    return tuple(commands)


def substitutions(simple: Simple) -> list[Simple]:
    """The commands that run inside the `$(...)`, `<(...)` and backticks of its words."""
    return [
        inner
        for word in simple.written
        if "(" in word or ("`" in word and simple.invoked is None)
        for found in compiled(rf"\\.|({SUBSTITUTION})").findall(compiled(QUOTING).sub(_live, word))
        for inner in split(found[1:-1].removeprefix("("))
    ]


@lru_cache(maxsize=256)
def base_name(word: str) -> str:
    return word.rpartition("/")[2].rpartition("\\")[2].removesuffix(".exe").removesuffix(".EXE")


def _live(quoted: re.Match[str]) -> str:
    """Between single quotes, nothing runs."""
    return "" if quoted[0].lstrip("$@")[0] == "'" else quoted[0]


def _unquote(match: re.Match[str]) -> str:
    text = match[0].lstrip("$@")
    if text[0] == "\\":
        return text[1:].replace("\n", "")
    inner = text[1:].removesuffix(text[0])
    return inner.replace('\\"', '"') if text[0] == '"' else inner


def _read_heredocs(
    command: str, position: int, awaited: list[tuple[int, str]], commands: list[Simple]
) -> int:
    """Give each waiting command its body, and return where the shell's own text goes on."""
    for index, delimiter in awaited:
        end = re.compile(rf"(?m)^[ \t]*+{re.escape(delimiter[:200])}\r?$").search(command, position)
        stop, after = end.span() if end else (len(command), len(command))
        owner = commands[index]
        commands[index] = owner._replace(heredocs=(*owner.heredocs, command[position:stop]))
        position = after
    return position
