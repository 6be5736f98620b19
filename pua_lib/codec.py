"""Nested named tuples to JSON or TOML values and back, guided by their annotations.

Fields go by name: one that a later release adds takes its default, and one that it drops is
ignored. Written by hand, because a hook cannot afford to import a validation library.
"""

from functools import cache
from math import isfinite
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pua_lib.errors import suggest

TAG = "_type"
PLAIN = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


class Misfit(ValueError):
    """Holds the key, what was wanted and the value. Most are caught, so the words come late."""

    def __str__(self) -> str:
        return "{} must be {}, not {!r}".format(*self.args)


def encode(value: Any) -> Any:
    if value is None or type(value) in PLAIN:
        return value
    if hasattr(value, "_fields"):
        fields, defaults = zip(value._fields, value, strict=True), value._field_defaults
        kept = {
            name: it for name, it in fields if it is not None or defaults.get(name, 0) is not None
        }
        return {TAG: type(value).__name__} | encode(kept)
    if isinstance(value, dict):
        return {key: it if type(it) in PLAIN else encode(it) for key, it in value.items()}
    return list(map(encode, value)) if isinstance(value, tuple | list | frozenset) else value


def decode(value: Any, hint: Any, key: str = "", strict: bool = False) -> Any:
    """The value as that type, or a `ValueError` that names the key. `strict` is for what a person
    typed: a key that no field has is then a mistake."""
    if hint is float:
        return _require(type(value) in (int, float) and isfinite(value), key, PLAIN[hint], value)
    if hint is Any or type(value) is hint:
        return value
    if type(value) is dict and isinstance(hint, type) and hasattr(hint, "_fields"):
        return _named_tuple(value, hint, key, strict)
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        decoded, rule = decode(value, parts[0], key, strict), parts[1]
        if hasattr(rule, "holds"):
            _require(rule.holds(decoded), key, rule.wanted, value)
        return decoded
    if origin is Literal:
        return _require(value in parts, key, f"one of {', '.join(parts)}", value)
    if origin in (Union, UnionType):
        return _first_fit(value, parts, key, strict)
    if origin in (tuple, frozenset):
        _require(isinstance(value, list), key, "a list", value)
        hints = parts[:1] * len(value) if origin is frozenset or parts[-1] is ... else parts
        pairs = enumerate(zip(value, hints, strict=True))
        return origin(decode(item, part, f"{key}[{at}]", strict) for at, (item, part) in pairs)
    _require(origin is dict and isinstance(value, dict), key, PLAIN.get(hint, "a table"), value)
    return {name: decode(value[name], parts[1], f'{key}."{name}"', strict) for name in value}


def _first_fit(value: Any, options: tuple[Any, ...], key: str, strict: bool) -> Any:
    if type(value) in options:
        return value
    misfits = []
    for option in options:
        try:
            return decode(value, option, key, strict)
        except ValueError as misfit:
            misfits.append(misfit)
    raise misfits[0]


def _named_tuple(table: dict[str, Any], kind: Any, key: str, strict: bool) -> Any:
    hints, prefix = kind.__annotations__, key and f"{key}."
    if strict and (unknown := [name for name in table if name not in hints]):
        raise ValueError(f"unknown key {prefix}{unknown[0]}; {suggest(unknown[0], hints)}")
    known = {name: table[name] for name in table if name in hints}
    is_whole = len(known | kind._field_defaults) == len(kind._fields)
    is_other = table.get(TAG, kind.__name__) != kind.__name__
    _require(is_whole and not is_other, key, f"a whole {kind.__name__}", list(table))
    for name, value in known.items():
        if type(value) not in _plain_types(kind, name):
            known[name] = decode(value, hints[name], prefix + name, strict)
    return kind(**known)


@cache
def _plain_types(kind: Any, field: str) -> list[Any]:
    """Those of which any value suits a field. Most values are such, and need no closer look."""
    hint = kind.__annotations__[field]
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
    marked = (get_args(it) for it in options if get_origin(it) is Annotated)
    bare = [*options, *(parts[0] for parts in marked if not hasattr(parts[1], "holds"))]
    return [it for it in bare if type(it) is type and it in (bool, int, str, NoneType)]


def _require(holds: bool, key: str, wanted: str, value: Any) -> Any:
    if not holds:
        raise Misfit(key or "the value", wanted, value)
    return value
