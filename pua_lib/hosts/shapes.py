"""From JSON to the readers' record types: checked fields, lines, and values that do not fit."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import repeat
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec
from msgspec import Struct

from pua_lib.core.events import Reply, Tier

# Field types. A value outside them is dropped like any other that does not fit.
Tokens = Annotated[int, msgspec.Meta(ge=0, le=2**40)] | None
ExitCode = Annotated[int, msgspec.Meta(ge=-(2**32), le=2**32)] | None
Seconds = Annotated[float, msgspec.Meta(ge=0, le=2**32)] | None
Dollars = Annotated[float, msgspec.Meta(ge=0, le=10**6)] | None
Timestamp = str | float | None

UNDECODABLE = (ValueError, msgspec.DecodeError, RecursionError)

_fields = cache(msgspec.structs.fields)


class Placed(Struct, dict=True):
    """A record that remembers its line, for a reader that comes back to it with `Source.each`.

    It is a record of the file, or an item of a list in one. The line is no field, so it takes no
    part in `repr`, from which some readers make identities.
    """


def place(record: Placed, data: bytes, line: int) -> None:
    """Tell a record and the items of its lists their lines. Its `data` begins on `line`."""
    vars(record)["line"] = line
    for field in _fields(type(record)):
        items = getattr(record, field.name)
        if isinstance(items, Placed):
            place(items, b"", line)
        elif isinstance(items, list) and items and isinstance(items[0], Placed):
            for item, found in zip(items, places(data, line, field.encode_name), strict=False):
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
        except UNDECODABLE:
            pass  # Not strict JSON: all goes by the line on which it begins.
    yield from repeat((b"", line))


def fit(value: Any, shape: Any, left_out: Callable[[str], None], name: str = "") -> Any:
    """A value as the type that a reader expects, less whatever does not fit; None if nothing does.

    `left_out` hears of each field lost, unless that was null.
    """
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError:
        pass
    for option in get_args(shape) if get_origin(shape) in (Union, UnionType) else (shape,):
        if isinstance(value, dict) and hasattr(option, "__struct_fields__"):
            fields = {
                field.name: fit(value[field.encode_name], field.type, left_out, field.encode_name)
                for field in _fields(option)
                if field.encode_name in value
            }
            return option(**{key: each for key, each in fields.items() if each is not None})
        if isinstance(value, list) and get_origin(option) is list:
            items = (fit(item, get_args(option)[0], left_out, name) for item in value)
            return [item for item in items if item is not None]
        if option is str and type(value) is int:
            return str(value)
    if value is not None:
        left_out(name)
    return None


def as_object(arguments: object) -> dict[str, Any]:
    """An object, or the JSON text of one. A model writes such text, so it can be anything."""
    try:
        value = msgspec.json.decode(arguments) if isinstance(arguments, str) else arguments
    except UNDECODABLE:
        return {"input": arguments}
    return value if isinstance(value, dict) else {}


TIERS: dict[str | None, Tier] = {name: name for name in get_args(Tier)}


class Details(Struct):
    cached_tokens: Tokens = None


class Usage(Struct):
    """Token counts as OpenAI's APIs give them, and LiteLLM for any provider."""

    prompt_tokens: Tokens = None
    completion_tokens: Tokens = None
    prompt_tokens_details: Details | None = None
    cache_creation_input_tokens: Tokens = None
    # The Responses API's names for the first three.
    input_tokens: Tokens = None
    output_tokens: Tokens = None
    input_tokens_details: Details | None = None

    def added_to(self, reply: Reply) -> Reply:
        details = self.prompt_tokens_details or self.input_tokens_details or Details()
        cached = details.cached_tokens or 0
        fresh = max((self.prompt_tokens or self.input_tokens or 0) - cached, 0)
        return reply._replace(
            input_tokens=fresh,
            cached_tokens=cached,
            output_tokens=self.output_tokens or self.completion_tokens,
            cache_write_tokens=min(self.cache_creation_input_tokens or 0, fresh),
        )
