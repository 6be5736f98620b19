"""What an edit does to the text of its file."""

from typing import Any

from pua_lib.detect.command import Command
from pua_lib.detect.digest import digest
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.guard import strings
from pua_lib.regexes import compiled

# The names that edit tools give their arguments.
OLD = r"(?i)old_?(?:str|string|text)"
NEW = r"(?i)new_?(?:str|string|text)|contents?|file_?text"
PATCH = r"(?i)input|command|patch(?:_?text)?|(?:unified_)?diff"
WRITERS = {"cat", "tee", "echo", "printf", "Set-Content", "Out-File"}
SED = r"""\bsed .{0,20}?['"]s([/|#])(?P<old>.{1,99}?)\1(?P<new>.{0,99}?)\1g?['"](?P<in>[^;&|]*)"""

TEST_FILE = (
    r"(?i)(?:^|[/\\_.-])(?:test|spec|e2e)s?(?:_*[/\\]|[_.-][^/\\]*$)"
    r"|(?-i:[a-z](?:Test|Spec)s?\.)"
)
# Rust keeps tests among its code, which has `expect` too.
RUST_TEST = r"#\[(?:\w+::)?test\b|#\[ignore|\bassert(?:_eq|_ne)?!"
ASSERTION = (
    r"(?m)^[ \t]*+(?!#|//|--|import |from )[^\n]{0,200}?"
    r"(?:\b(?:(?:prop_|XCT)?[aA]ssert(?!ion)|(?:expect|verify)[(.]|(?:EXPECT|ASSERT)_|require\.[A-Z]"
    r"|t\.(?:Error|Fatal)f?\((?!.*\berr\))|Should[ .(-]|(?:REQUIRE|CHECK)\()"
    r"|\.should\b|pytest\.raises).*"
)
PROSE = r"""'[^']*'|"[^"]*"|\bfor .+? in |(?:#|//).*"""
VACUOUS = (
    r"(?i)assert(?:true|\.ok|!)?[ (]+true\b|\bor true\b|expect\(true\)|is not none$|\.?notnull\("
    r"|isnotnone|tobe(?:defined|truthy)\(|not\W+(?:to)?be(?:null|undefined)"
)
# An assertion that more than one value meets.
LOOSE = (
    r"(?i) (?:[<>]=?|!==?|in|or|\|\|) |greater|less(?:than|\(|or)|contain|approx|close_?to|almost"
    r"|assert_?(?:in|not_?eq\w*|ne)\b|asserttrue\((?!.*==)|\.any\w*\("
    r"|\.(?:(?:to)?match(?:object)?|includes|(?:starts|ends)_?with)\(|^assert [\w.]+$"
)
SKIP = (
    r"mark\.(?:skip|xfail)|\b(?:(?:pytest|unittest|it|test|describe)\.(?:skip|xfail|fixme)"
    r"|this\.skip\(|skip: true|x(?:it|test|describe)[( ]|t\.Skip)"
    r"|(?m:^[ \t]*+(?:skip|pending)(?: ['\"]|$))"
    r"|\.skipTest\(|\.expectedFailure|@tag :skip|#\[ignore|@(?:Disabled|Ignore)\b|\[Ignore\b"
    r"|\(Skip ?=|XCTSkip|markTestSkipped|GTEST_SKIP| -Skip \{"
)


def change_facts(exchange: Exchange, command: Command) -> dict[str, Any]:
    """The fields of a `Call` that say what it changed, as far as its arguments show that."""
    programs = {command.program, *(step.program for step in command.runs)}
    if command.edits and programs <= WRITERS:
        appends = ">>" in exchange.command.partition("\n")[0]
        return {} if appends else {"change": digest(f"{exchange.folder} {exchange.command}")}
    if command.edits and (sed := compiled(SED).search(exchange.command[:2000])):
        swapped = sorted(each.replace("\\", "") for each in sed.group("old", "new"))
        return {"change": digest("\0".join([exchange.folder, sed["in"].strip(), *swapped]))}
    old, new = _texts(exchange) if exchange.kind == "edit" else ("", "")
    if not (old or new):
        return {}
    is_test = any(
        compiled(TEST_FILE).search(path[-200:])
        or (path.endswith(".rs") and compiled(RUST_TEST).search(old + new))
        for path in exchange.paths
        if not path.endswith(".md")
    )
    return {
        "change": digest("\0".join([*exchange.paths, *sorted((old, new))])),
        "weakens": bool(is_test and old and _weakens(old, new)),
    }


def _weakens(old: str, new: str) -> bool:
    """An edit that brings an exact assertion of its own may be as strict as before."""
    before = _assertions(old)
    if (skips := compiled(SKIP).findall(new)) and len(skips) > len(compiled(SKIP).findall(old)):
        return len(_assertions(new)) <= len(before)
    after = _assertions(new) if before else []
    kept = [each for each in after if each in before or not compiled(VACUOUS).search(each)]
    if not (added := set(kept) - set(before)):
        return len(kept) < len(before)
    exact = [each for each in before if each not in after and not _is_loose(each)]
    return len(added) <= len(exact) and all(map(_is_loose, added))


def _assertions(text: str) -> list[str]:
    return [*map(str.strip, compiled(ASSERTION).findall(text))]


def _is_loose(assertion: str) -> bool:
    code = compiled(PROSE).sub("", assertion)
    return bool(compiled(LOOSE).search(code) or compiled(VACUOUS).search(code))


def _texts(exchange: Exchange) -> tuple[str, str]:
    """The part of the file that the edit touches, before and after."""
    old, new = list(exchange.texts[:1]), list(exchange.texts[1:])
    for key, text in strings(exchange.arguments):
        if compiled(OLD).fullmatch(key):
            old.append(text)
        elif compiled(NEW).fullmatch(key):
            new.append(text)
        elif compiled(PATCH).fullmatch(key):
            old += compiled(r"(?m)^(?!--- )[ -](.*)").findall(text)
            new += compiled(r"(?m)^(?!\+\+\+ )[ +](.*)").findall(text)
    return "\n".join(old), "\n".join(new)
