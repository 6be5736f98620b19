"""Changes a user's JSON settings in place, so that comments and the layout of all else stay."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pua_lib import files
from pua_lib.errors import PuaError
from pua_lib.hosts.common import without_comments
from pua_lib.live import config


def read(
    file: Path, has_comments: bool = False, encoding: str | None = "utf-8-sig"
) -> tuple[str, dict[str, Any]]:
    """The text and its settings. What could not be written back whole is refused."""
    with config.reading(file, has_comments):
        data = file.read_bytes() if file.exists() else b""
        text = data.decode(encoding or json.detect_encoding(data))
        return text, config.parsed(without_comments(text) if has_comments else text, _no_repeats)


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise ValueError(f"the key {json.dumps(key)} is repeated; merge the two first")
    return dict(pairs)


def check_writable(file: Path) -> None:
    """A rename would replace even a file that its owner has protected."""
    if file.exists() and not file.stat().st_mode & 0o222:
        raise PuaError(f"{file} is read-only, so nothing was changed")


def write(file: Path, content: str | bytes) -> None:
    """A link stays a link, and a private file stays private."""
    mode = file.stat().st_mode if file.exists() else None
    files.write(file.resolve(), content, mode=0o600 if mode else 0o666)
    if mode:
        file.chmod(mode)


def update(file: Path, changes: dict[str, Any]) -> None:
    """Set some keys and keep all others, known or not."""
    check_writable(file)
    with files.locked(file.parent):
        text, settings = read(file, encoding=None)
        write(file, rewritten(text, settings | changes))


class Member(NamedTuple):
    """Of an object or a list, with the places in the text where it and its value lie."""

    key: str | None
    value: object
    start: int
    value_start: int
    end: int


def rewritten(text: str, value: dict[str, object]) -> str:
    """A text with this value. What is new must come last in its object or list."""
    bare = without_comments(text)
    if not bare.strip():
        return f"{text.rstrip()}\n{_written(None, value, '')}\n".lstrip()
    start, end = len(bare) - len(bare.lstrip()), len(bare.rstrip())
    whole = Member(None, json.loads(bare[start:end]), start, start, end)
    changed = text[:start] + _changed(text, bare, whole, value, "") + text[end:]
    return re.sub(r"\r?\n", "\r\n", changed) if "\r\n" in text else changed


def comments(text: str) -> str:
    return "".join(it for it, bare in zip(text, without_comments(text), strict=True) if it != bare)


def _changed(text: str, bare: str, old: Member, new: object, indent: str) -> str:
    if repr(old.value) == repr(new):  # In JSON, 1 is not true.
        return text[old.start : old.end]
    if not isinstance(new, dict | list) or type(new) is not type(old.value):
        return text[old.start : old.value_start] + _written(None, new, indent)
    wanted = [*new.items()] if isinstance(new, dict) else [(None, item) for item in new]
    members, inner, at = list(_members(bare, old.value_start)), f"{indent}  ", old.value_start + 1
    done, gap, comma = text[old.start : at], "", ""
    for place, member in enumerate(members):
        gap += "".join(text[each] for each in range(at, member.start) if bare[each] != ",")
        inner = found[1] if (found := re.search(r"\n([ \t]*)\Z", gap)) else inner
        at, later = member.end, [(each.key, each.value) for each in members[place + 1 :]]
        key, item = wanted[0] if wanted else ("", None)
        if wanted and key == member.key and (item == member.value or (key, item) not in later):
            done += comma + gap + _changed(text, bare, member, wanted.pop(0)[1], inner)
            gap, comma = "", ","
        else:
            gap = _closed(gap, text[at:])
    gap += text[at : old.end - 1]
    for key, item in wanted:
        done += f"{comma}{gap.rstrip()}\n{inner}{_written(key, item, inner)}"
        gap, comma = f"\n{indent}", ","
    return done + gap + text[old.end - 1]


def _closed(gap: str, rest: str) -> str:
    """What stood before a member that goes. A comment in it must not run on into the rest."""
    return gap.rstrip() if "//" not in gap or re.match(r",?[ \t\r]*\n", rest) else gap


def _members(bare: str, at: int) -> Iterator[Member]:
    decode, between = json.JSONDecoder().raw_decode, re.compile(r"[^\s,:]")

    def following(place: int) -> int:
        return next(between.finditer(bare, place)).start()

    is_object, start = bare[at] == "{", following(at + 1)
    while bare[start] not in "]}":
        key, after = decode(bare, start) if is_object else (None, start)
        value, end = decode(bare, following(after))
        yield Member(key, value, start, following(after), end)
        start = following(end)


def _written(key: str | None, value: object, indent: str) -> str:
    name = "" if key is None else f"{json.dumps(key)}: "
    text = json.dumps(value, indent=2, ensure_ascii=False).replace("\n", f"\n{indent}")
    # Half of a surrogate pair can only be written as an escape.
    return name + text.encode(errors="backslashreplace").decode()
