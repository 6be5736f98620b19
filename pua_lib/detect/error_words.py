"""Which words of an error line are kept: the message's fixed words, and the names that it gives.

A fixed word is one of `error_words.txt` that stands outside quotes, among others of its kind, and
that the command did not have as a value. A name is known by the fixed words beside it.
"""

import errno
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import chain, pairwise
from pathlib import Path

from pua_lib.detect.names import GAP, KNOWN, SOURCE, is_file, is_path, is_well_known, tidy
from pua_lib.detect.scrub import one_line, tilde
from pua_lib.detect.shell import base_name
from pua_lib.regexes import compiled

LONGEST = 600
CHINESE = "\u4e00-\u9fff"
TOKEN = (
    r"""(?P<quoted>(?:(?<![A-Za-z\d])|(?<=\b[bru]))(?:'.*?(?:'(?![A-Za-z])|$)|`.*?(?:`|'\B|$))"""
    r"""|"(?:\\.|[^"])*"?|[‘“「].*?(?:[’”」]|$)|\{(?:.*\}|.*))"""
    r"|(?P<url>\b[a-z+]{2,12}://)\S*[^\s:,.)]"
    rf"""|(?P<word>[{CHINESE}]+|(?!:)[^\s"`(){{}}\[\],;=<>|：，。（）{CHINESE}]+(?<![:.!?]))|."""
)
# A service's answer in JSON is data, but for its message.
MESSAGE = r'"(?:message|detail|error)": ?"((?:\\.|[^"\\])+)'
ENDINGS = ("", "s", "es", "d", "ed", "ing", "ly", "er")
# These stay even if the command had them as values, as it does in `| grep FAIL`.
COMMONEST = frozenset({"command", "error", "fail", "failed", "file", "found", "not", "test"})

NAME = r"[@.]{0,2}/?[A-Za-z_$][\w$]*(?:(?:[./-]|::)[\w$]+)*"
# An exception type, the code of a rule, or a flag.
LABEL = (
    r"(?:[a-z_][\w.]*\.)?(?:[A-Z][A-Za-z]*)?(?:Error|Exception|Warning|Expired|NotFound)"
    r"|(?:TS|CS|MSB|NU|SC|SA|SIM|UP|RUF|PL[CERW]|ORA-|[BCDEFGINRSW])\d{3,5}|(?:net::)?ERR_[A-Z_]+"
)
FLAG = r"--[a-z][a-z-]*|-[A-Za-z]"
NUMBER = r"-?\d{1,3}%?|\d{1,5}(?:\.\d{1,3})?m?s|v?\d{1,2}(?:\.\d{1,2}){1,2}"
NUMBER += r"|(?:localhost|127\.0\.0\.1)(?::\d{1,5})?"
# A compiler or a linter speaks of code, so what looks like a name there is one.
DIAGNOSTIC = (
    rf"^(?:vet: )?\S+\.(?:{SOURCE})(?::\d+:\d++(?!:? \w*Error:)|\(\d+,\d+\)|:\d+: error)"
    r"|^error\[E\d+\]|^= note: `-D"
)
# A shell that names a line has run whatever stood there, half a password included.
RAN_A_LINE = r"^\S+?:(?: line | )?\d+: .*(?:not found|[nN]o such file)"

# In a place, ¤ stands for the word, and ' for any quote.
VALUE_PLACE = (
    r"(?i)(?=[pstkvlui=¤])(?:"  # Only for speed.
    r"(?:password|passphrase|secret|token|key|pin|(?<!moved )value|string|literal|user|input)"
    r": '?¤(?! [a-z\d])|(?:password|passphrase|secret|token|key) (?:is |was )?'¤"
    r"|=(?<=[^\s=]=)[(\[ ]?'?¤|test\S*\[[^\]]*¤|¤' \(untyped)"
)
RUN_PLACE = r"¤: (?:command )?not found(?!:)|command not found: ¤"
NUMBER_PLACE = r"(?i)(?:line|port|errno|error|column|position) ¤|\(¤,\d|¤ (?:passed|failed)"
NAME_PLACE = (
    r"(?i:module named|module|package|crate|attribute|property|member|method|function|class|struct"
    r"|type|symbol|variable|import name|import|fixture|table|relation|script:?|task"
    r"|reading|resolve|compile|keyword argument|parameter name|to make target) '¤"
    r"|(?:module named|undefined:|not used:|tool available:) ¤|import name '' from '¤"
    r"|¤'? (?:is not (?:defined|a function)|object (?:has|is)|imported|undefined \()"
    r"|(?:^|: )¤\('*\)(?::| (?:got|missing|takes))"
)
# For a word with a sign of code in it, such as `_`, `/` or a capital inside.
CODE_PLACE = (
    r"^\W*(?:FAIL(?:ED)?:?|test|Failed) ¤|¤ (?:\.\.\. )?FAILED|(?:package|imports) ¤"
    r"|¤'?:? (?:is not set|must be set|unbound|environment variable)"
)
NO_FILE = (
    r"(?i:no such file|(?:is|not) a directory|permission denied|operation not permitted|read-only"
    r"|file exists|did not match any file|cannot find the|access is denied)"
)
PATH_PLACE = (
    rf"¤'?:? {NO_FILE}|(?i:path|file|directory) (?:does not exist: ¤|'?¤'? does not exist)"
    rf"|{NO_FILE}(?: or directory)?[:,] (?:[a-z]+ )?'?¤"
    r"|(?:matches|directory not) found: ¤|(?:open file|find path|of the path) '¤"
)
FILE_PLACE = (
    r"(?i)(?:file|module|path|open|read|create|find|from|in|at|fail(?:ed)?|mean|reformat):? '?¤"
    r"|^(?:ERROR )?¤|¤[:(]"
)


def error_words(line: str, names: Collection[str], values: Collection[str]) -> str:
    """`names` are known to have a role, and `values` to have none."""
    line, given = _prepared(line, values), _pieces(values) - COMMONEST
    tokens = list(compiled(TOKEN).finditer(line))
    outline = ["''" if token["quoted"] else token[0] for token in tokens]
    is_code, is_run = (bool(compiled(each).search(line)) for each in (DIAGNOSTIC, RAN_A_LINE))
    kept, fixed = [], []
    for at, token in enumerate(tokens):
        text, quote = token[0], token[0][0] if token["quoted"] else ""
        closing = text[-1] if quote and compiled(r".+['\"`’”」}]").fullmatch(text) else ""
        word = text[len(quote) : len(text) - len(closing)]
        mark = "'¤'" if quote else "¤"
        place = "".join([*outline[max(at - 14, 0) : at], mark, *outline[at + 1 : at + 12]])
        is_given = word.lower() in given or _at(RUN_PLACE, place)
        if token["url"]:
            word = token["url"] * _is_fixed(token["url"][:-3]) + GAP
        elif not token.lastgroup or compiled(r"\W{0,3}").fullmatch(word):
            pass
        elif quote == "{" or _at(VALUE_PLACE, place):
            word = GAP
        elif word in names:
            word = tidy(word)
        elif not (quote or is_given) and (_is_fixed(word) or _is_number(word, place)):
            fixed.append(at)
        elif is_run and at and word.partition(":")[0] not in ("cd", "eval") and word[0] != "~":
            word = GAP
        elif is_code and quote != '"' and _is_code(word, quote, place):
            word = tidy(word)
        else:
            word = _name(word, quote, place, is_given)
        kept.append(quote + word + closing)
    _drop_strays(kept, fixed)
    return one_line(compiled(rf"{GAP}(?:[ ,;:=|>-]*{GAP})+").sub(GAP, "".join(kept)))


def _prepared(line: str, values: Collection[str]) -> str:
    if "{" in line and (message := compiled(MESSAGE).search(line)):
        line = line.partition("{")[0] + message[1].replace('\\"', '"').replace("\\n", " ")
    line = " ".join(tilde(line[:LONGEST]).split()).replace("[redacted]", GAP)
    for value in values:
        if " " in value.strip() and not COMMONEST.issuperset(value.lower().split()):
            line = line.replace(value, GAP)
    return compiled(r"\.{4,}").sub(" ... ", line)


def _pieces(values: Collection[str]) -> set[str]:
    """The parts of values that an error may repeat: those of a URL, a header or a flag."""
    short = [value.lower() for value in values if value.count(" ") < 3 and len(value) < LONGEST]
    parts = (compiled(each).findall(" ".join(short)) for each in (r"[^\s=:@&]{3,}", r"[a-z]{3,}"))
    return {*chain(*parts), *(value[2:] for value in short if value[:1] == "-")}


@lru_cache(maxsize=4096)
def _at(pattern: str, place: str) -> bool:
    return bool(compiled(pattern).search(place))


@cache
def _vocabulary() -> frozenset[str]:
    words = Path(__file__).with_name("error_words.txt").read_text("utf-8").split()
    return frozenset([*words, *map(str.lower, errno.errorcode.values())])


@lru_cache(maxsize=4096)
def _is_fixed(word: str) -> bool:
    """Chinese has no spaces, so the vocabulary lists its characters."""
    if not word.isascii():
        return _vocabulary().issuperset(word)
    word = word.lower()
    stems = [word.removesuffix(ending) for ending in ENDINGS] + [word.removesuffix("ing") + "e"]
    return any(stem in _vocabulary() for stem in stems if len(stem) > 2 or stem == word)


def _is_number(word: str, place: str) -> bool:
    is_long = word.isdigit() and len(word) in (4, 5)
    return _at(NUMBER_PLACE, place) if is_long else bool(compiled(NUMBER).fullmatch(word))


def _looks_like_code(word: str) -> bool:
    return bool(compiled(NAME).fullmatch(word)) and _at(r"\w[_/.][A-Za-z]|::|[a-z][A-Z]", word)


def _is_code(word: str, quote: str, place: str) -> bool:
    """In a diagnostic: a name, a type, or the rule in brackets at the end."""
    if quote:
        return bool(compiled(r"(?:-D )?(?:[\w&*.:<>\[\]()-]|, )+").fullmatch(word))
    return _looks_like_code(word) or (_at(r"[(\[]¤[)\]]$", place) and _at(f"^{NAME}$", word))


def _name(word: str, quote: str, place: str, is_given: bool) -> str:
    """What is kept of a word that is no fixed word."""
    is_test = "test" in word.lower() and _at(r"^\W*ERROR:? ¤", place)
    if _looks_like_code(word) and (is_test or _at(CODE_PLACE, place)):
        # The name of a Go subtest is often its data.
        return tidy(compiled(r"^(Test\w+/).*").sub(rf"\1{GAP}", word))
    if is_given and "module named" not in place:
        return GAP
    path = compiled(r"(?::\d{1,6}){1,2}$|::.*").sub("", word)
    is_kept = (
        compiled(FLAG if quote else f"{FLAG}|{LABEL}").fullmatch(word)
        or (compiled(NAME).fullmatch(word) and _at(NAME_PLACE, place))
        or (_at(r"^[A-Z]+(?:_[A-Z]+)+$", word) and "KeyError: '¤" in place)
        or (quote == "`" and is_well_known(word))
        or (is_path(path) and _is_named_path(path, place, path != word))
    )
    return tidy(compiled(r"(::[\w:]*)[^\w:].*").sub(rf"\1{GAP}", word)) if is_kept else GAP


def _is_named_path(path: str, place: str, has_line: bool) -> bool:
    """The program that speaks, a file, or a path that the message says is one."""
    return (
        (base_name(path) in KNOWN and _at(r"^(?:\S+: ?)?¤:|^¤ ", place))
        or (is_file(path) and (_at(FILE_PLACE, place) or (has_line and "'¤" not in place)))
        or (_at(r"[/\\]|^\.", path) and _at(PATH_PLACE, place))
    )


def _drop_strays(kept: list[str], fixed: list[int]) -> None:
    """In a clause that is mostly values, such as a row or a passphrase, no word is a fixed one."""
    ends = [at for at, word in enumerate(kept) if word in tuple(":;()[]：（）.")]
    for start, end in pairwise([0, *ends, len(kept)]):
        own = [at for at in fixed if start <= at < end and kept[at].lower() not in COMMONEST]
        is_data = kept[start:end].count(GAP) > sum(start <= at < end for at in fixed)
        for at in own:
            # A number after a value is more of it: `cvv 123`.
            if is_data or (kept[at][0].isdigit() and GAP in kept[max(at - 2, 0) : at]):
                kept[at] = GAP
