"""Changes a JSON text in place, so that its comments and the layout of all else stay."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from pua_lib.hosts.common import without_comments
from pua_lib.live.config import as_json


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
        return f"{text.rstrip()}\n{as_json(value)}".lstrip()
    start, end = len(bare) - len(bare.lstrip()), len(bare.rstrip())
    whole = Member(None, json.loads(bare), start, start, end)
    changed = text[:start] + _changed(text, bare, whole, value, "") + text[end:]
    return re.sub(r"\r?\n", "\r\n", changed) if "\r\n" in text else changed


def comments(text: str) -> str:
    return "".join(it for it, bare in zip(text, without_comments(text), strict=True) if it != bare)


def _changed(text: str, bare: str, old: Member, new: object, indent: str) -> str:
    if old.value == new:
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
    return name + as_json(value).rstrip().replace("\n", f"\n{indent}")
