"""Shortens the imports of a hook's process, which are most of its time. No result changes."""

import collections
import sys
from functools import cache
from types import CodeType, FunctionType, ModuleType

# What `namedtuple` evaluates for each class, with its fields.
CONSTRUCTOR = "lambda _cls, {0}: _tuple_new(_cls, ({0}))"


def shorten() -> None:
    vars(collections)["eval"] = constructor
    # Before Python 3.13, pathlib loads `urllib.parse` and `ipaddress` for `as_uri` alone.
    if sys.version_info < (3, 13) and "urllib.parse" not in sys.modules:
        sys.modules["urllib.parse"] = stand_in = ModuleType("urllib.parse")
        vars(stand_in)["quote_from_bytes"] = _quote_from_bytes
        import pathlib  # noqa: F401

        del sys.modules["urllib.parse"]


def constructor(source: str, namespace: dict[str, object]) -> object:
    """As `eval`, but named tuples of one length share a constructor, which is compiled once."""
    listed = source.removeprefix("lambda _cls, ").partition(":")[0]
    if source != CONSTRUCTOR.format(listed):
        return eval(source, namespace)
    fields = listed.replace(",", " ").split()
    return FunctionType(_compiled(len(fields)).replace(co_varnames=("_cls", *fields)), namespace)


@cache
def _compiled(length: int) -> CodeType:
    function: FunctionType = eval(CONSTRUCTOR.format("".join(f"a{n}," for n in range(length))))
    return function.__code__


def _quote_from_bytes(path: bytes) -> str:
    from urllib.parse import quote_from_bytes

    return quote_from_bytes(path)
