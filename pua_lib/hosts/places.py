"""The lines on which records begin, also inside a document that is spread over many."""

from collections.abc import Iterator
from functools import cache
from itertools import repeat
from typing import Any

import msgspec


class Placed(msgspec.Struct, dict=True):
    """A record that remembers its line, for a reader that comes back to it with `Source.each`.

    It is a record of the file, or an item of a list in one. The line is no field, so it takes no
    part in `repr`, from which some readers make identities.
    """


def place(record: Placed, data: bytes, line: int) -> None:
    """Tell a record and the items of its lists their lines. Its `data` begins on `line`."""
    vars(record)["line"] = line
    for name, key in _names(type(record)):
        items = getattr(record, name)
        if isinstance(items, Placed):
            place(items, b"", line)
        elif isinstance(items, list) and items and isinstance(items[0], Placed):
            for item, found in zip(items, places(data, line, key), strict=False):
                place(item, *found)


def places(data: bytes, line: int, key: str | None = None) -> Iterator[tuple[bytes, int]]:
    """The data and line of each object in an array, which is `data` or its value for `key`."""
    if b"\n" in data.rstrip():
        try:
            array = msgspec.json.decode(data, type=dict[str, msgspec.Raw])[key] if key else data
            at, counted = data.find(array), 0
            for item in map(bytes, msgspec.json.decode(array, type=list[msgspec.Raw])):
                at = data.find(item, at)
                line, counted = line + data.count(b"\n", counted, at), at
                at += len(item)
                if item.startswith(b"{"):
                    yield item, line
        except (msgspec.DecodeError, ValueError, RecursionError):
            pass  # Not strict JSON: all goes by the line on which it begins.
    yield from repeat((b"", line))


@cache
def _names(shape: Any) -> list[tuple[str, str]]:
    return list(zip(shape.__struct_fields__, shape.__struct_encode_fields__, strict=True))
