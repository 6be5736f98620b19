"""What an excerpt shows of a command and its error: no secret, file content or prompt."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

from pua_lib.core.events import Call
from pua_lib.detect import programs
from pua_lib.detect.scrub import HIDDEN, WINDOW, excerpt, scrub, tilde
from pua_lib.detect.secrets import PATH, is_harmless, kept_lengths, program_at, quoted_passwords
from pua_lib.detect.shell import Simple, split
from pua_lib.regexes import compiled

LONG_ARGUMENT = 40
SHOWN_COMMANDS = 30
# From here on, the shell is running the lines of a patch.
PATCH = r"(?:apply_?patch )?(?:\*\*\* |@@|--- |\+\+\+ |\+\w|diff --git |Index: )"

# The fields of a call that `screened` reads. It may change any but the first two.
SCREENED = ("kind", "failure_class", "command", "error", "subject", "program", "job", "file")


def screened(call: Call) -> Call:
    """A call that an earlier release wrote, with only the words that would be kept today."""
    error = call.error and error_excerpt(call.error, call.command or "")
    return call._replace(command=call.command and without_secrets(call.command), error=error)


def command_excerpt(simples: Sequence[Simple], edits: bool) -> str | None:
    writes = edits or any(s.writes or "tee" in s.words[:2] for s in simples)
    parts: list[str] = []
    for index, simple in enumerate(simples[:SHOWN_COMMANDS]):
        parts.append(simple.joiner)
        if _opens_patch(simple):
            parts.append("(a patch)")
            break
        piped = index + 1 < len(simples) and simples[index + 1].joiner == "|"
        parts += _shown_words(simple, edits, writes or piped)
        for sign, target in simple.redirections:
            parts.append(sign + target if sign[-1] == "&" else f"{sign} {_shorten(target, False)}")
        if simple.heredocs:
            parts.append("<<…")
    return excerpt(" ".join(parts).replace(" ; ", "; ")) or None


# Most calls name a file that an earlier one named.
path_excerpt = lru_cache(maxsize=256)(excerpt)


def search_excerpt(pattern: str, path: str | None) -> str:
    """What a search tool looked for, and where. The pattern is judged like a word of a command."""
    shown = excerpt(pattern) if is_harmless(pattern) else HIDDEN
    shown = shown if len(shown) <= LONG_ARGUMENT else f"{shown[:LONG_ARGUMENT]}…"
    return excerpt(f"{shown} in {path}" if path and path != pattern else shown)


def error_excerpt(line: str, command: str) -> str:
    """Programs repeat what they were given, so what the command hides is hidden here too."""
    simples = split(command)
    line = _without(line, [*_hidden_words(simples), *quoted_passwords(line[:WINDOW])])
    if any(map(_opens_patch, simples)):
        line = compiled(r"(?<=\d: ).*?(?=: [\w ]+$|$)|(?<=not found: ).*").sub("…", line, 1)
    line = _without(excerpt(line), _scrubbed_parts(simples))
    return compiled(r"[^\s'\"`]{6,200}").sub(lambda word: _in_prose(word[0]), line)


def is_password(name: str, command: str) -> bool:
    """Whether the command has this name, which an error blames, where a secret belongs."""
    simples = split(command)
    return name in {*_hidden_words(simples, by_looks=False), *_scrubbed_parts(simples)}


def without_secrets(command: str) -> str:
    """The command for keeping: still one that can be read again."""
    simples = split(command)
    # What is fed to a program, as in `echo … | chpasswd`, is no more shown than in an excerpt.
    fed = [text for simple in simples for text in simple.heredocs]
    for simple, after in zip_longest(simples, simples[1:]):
        start, program = program_at(simple)
        if program in programs.WRITERS and (simple.writes or (after and after.joiner == "|")):
            fed += simple.words[start + 1 :]
    return scrub(_without(command, [*_hidden_words(simples), *map(str.strip, fed)]))


def _without(text: str, secrets: Sequence[str]) -> str:
    """A very short secret stays, since it is part of too many other words."""
    for secret in dict.fromkeys(secrets):
        text = text.replace(secret, HIDDEN) if len(secret) > 3 else text
    return text


def _opens_patch(simple: Simple) -> bool:
    return bool(compiled(PATCH).match(" ".join(simple.written[:3]) + " "))


def _hidden_words(simples: Sequence[Simple], by_looks: bool = True) -> Iterator[str]:
    for simple in simples[:SHOWN_COMMANDS]:
        for word, kept in zip(simple.written, kept_lengths(simple, by_looks), strict=False):
            yield word[kept:].strip("'\"")


def _scrubbed_parts(simples: Sequence[Simple]) -> list[str]:
    """The secrets inside longer words, such as a header or a URL."""
    text = tilde(" ".join(w for s in simples[:SHOWN_COMMANDS] for w in s.written)[:WINDOW])
    parts = compiled(r"""[^\s'"\\=:;&@/,(){}]{7,}""").findall
    return sorted(set(parts(text)) - set(parts(scrub(text))))


def _shown_words(simple: Simple, edits: bool, passed_on: bool) -> list[str]:
    words = [
        _shorten(word, edits) if kept == len(word) else word[:kept] + _stand_in(word[kept:], edits)
        for word, kept in zip(simple.written, kept_lengths(simple), strict=False)
    ]
    if not passed_on:
        return words
    start, program = program_at(simple)
    if program in programs.WRITERS and len(words) > start + 1:
        return [*words[: start + 1], "…"]
    if edits and program in ("sed", "perl"):
        return [compiled(r"^[\d,$]*(?:s\W|[aic]\\).*").sub("…", word) for word in words]
    return words


def _stand_in(hidden: str, edits: bool) -> str:
    short = _shorten(hidden, edits)
    return short if not short.strip("'\"…") else HIDDEN


def _shorten(word: str, edits: bool) -> str:
    """In a command that edits, even a short quoted text may be the old or the new content."""
    if not edits and len(word) <= LONG_ARGUMENT and "\n" not in word:
        return word
    if "'" in word or '"' in word:
        first = min(word.find(quote) for quote in "'\"" if quote in word)
        return f"{word[:first]}{word[first]}…{word[first]}" if "\n" not in word[:first] else "…"
    return "…" if " " in word or "\n" in word else word


def _in_prose(word: str) -> str:
    """An error names variables and tests, so only a jumble of letters, digits and signs goes."""
    if not all(compiled(kind).search(word) for kind in (r"\w[!#$%&@]", r"\d", "[A-Za-z]")):
        return word
    return word if compiled(PATH).search(word) or is_harmless(word, r"\w+") else HIDDEN
