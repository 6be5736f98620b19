"""Enough of a large JSON value to tell whether it is a log.

Decoded whole, a file of data takes up to fifty times its size. Skipping over it takes nothing.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any

import msgspec
from msgspec import Raw

# A list shows what it holds within so many items, and no log has an object with more keys.
ITEMS, KEYS = 64, 500
_SMALLEST_SHARE = 64

_Opening = msgspec.defstruct(
    "Opening", [(f"item{at}", Raw, Raw()) for at in range(ITEMS)], array_like=True
)
_NO_CONTROLS = bytes.maketrans(bytes(range(32)), b" " * 32)
# What Python and JavaScript write, but JSON forbids: odd numbers, and half a surrogate pair.
_STRICTER = {b"NaN": b"0", b"Infinity": b"1", rb"\ud": rb"\u0", rb"\uD": rb"\u0"}


class _Key(str):
    """A type that msgspec does not know, so that it asks about each key."""


def sketches(data: bytes, budget: int) -> list[dict[str, Any]]:
    """The first value's objects, cut down to about `budget` bytes. Raises if it is no JSON."""
    value = _first(data, budget)
    return [x for x in (value if isinstance(value, list) else [value]) if isinstance(x, dict)]


def _first(data: bytes, budget: int) -> Any:
    with suppress(ValueError, msgspec.DecodeError):
        return _cut(data, budget)
    data = data.translate(_NO_CONTROLS)
    for lenient, strict in _STRICTER.items():
        data = data.replace(lenient, strict)
    try:
        return _cut(data, budget)
    except msgspec.DecodeError as error:
        if not (more := re.search(r"trailing characters \(byte (\d+)\)", str(error))):
            raise
        return _cut(memoryview(data)[: int(more[1]) - 1], budget)


def _cut(data: Any, budget: int) -> Any:
    view = memoryview(data)
    if len(view) <= max(budget, _SMALLEST_SHARE):
        return json.loads(str(view, "utf-8", "replace"), strict=False)
    start = bytes(view[:1000]).lstrip()
    if start.startswith(b"[") and budget > _SMALLEST_SHARE:
        items = list(filter(len, msgspec.structs.astuple(msgspec.json.decode(view, type=_Opening))))
        return [_cut(item, budget // max(len(items), 2)) for item in items]
    if start.startswith(b"{") and budget > _SMALLEST_SHARE:
        fields = dict(_fields(view))
        return {key: _cut(value, budget // max(len(fields), 2)) for key, value in fields.items()}
    return start[1:].decode(errors="replace") if start.startswith(b'"') else None


def _fields(view: memoryview) -> Iterator[tuple[str, Raw]]:
    seen = count()

    def counted(_: type, key: str) -> _Key:
        if next(seen) > KEYS:
            raise OverflowError
        return _Key(key)

    with suppress(OverflowError):
        yield from msgspec.json.decode(view, type=dict[_Key, Raw], dec_hook=counted).items()
