"""Keeps compiled regular expressions between hooks, as Python keeps bytecode between runs.

Compiling the detectors' patterns is the largest cost of a hook, and `re` has no public way to
save the result. This reaches into CPython's compiler, so whatever is amiss falls back to it.
"""

import marshal
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any

from pua_lib import files, home

# A few patterns are built from a call's text, so the cache starts afresh when it is this full.
MOST = 500
FILE = "cache", "patterns.bin"

# By pattern and flags. Each stays as bytes until it is needed.
Programs = dict[object, bytes]


@contextmanager
def kept() -> Iterator[None]:
    """Within this, `re` takes what it can from the cache, and adds the rest to it."""
    compiler: Any = getattr(re, "_compiler", None)
    if not (hasattr(compiler, "_sre") and hasattr(compiler, "compile")):
        yield
        return
    engine, translate, programs = compiler._sre, compiler.compile, _read()
    fresh: Programs = {}

    def compile_(pattern: Any, flags: int = 0, *more: Any, **named: Any) -> Any:
        if more or named:
            return translate(pattern, flags, *more, **named)
        key = pattern, int(flags)
        with suppress(Exception):  # The engine checks a program before it accepts one.
            return engine.compile(pattern, *marshal.loads(programs[key]))

        def keep(source: Any, *program: Any) -> Any:
            compiled = engine.compile(source, *program)
            with suppress(TypeError, ValueError):
                flags, code, *groups = program
                fresh[key] = marshal.dumps((int(flags), [*map(int, code)], *groups))
            return compiled

        try:
            with suppress(TypeError, AttributeError):  # A compiler that works in another way.
                compiler._sre = SimpleNamespace(**vars(engine) | {"compile": keep})
                return translate(pattern, flags)
        finally:
            compiler._sre = engine
        return translate(pattern, flags)

    compiler.compile = compile_
    try:
        yield
    finally:
        compiler.compile = translate
    if fresh:
        programs = (programs if len(programs) < MOST else {}) | fresh
        with suppress(OSError, ValueError):
            files.write(home.path(*FILE), marshal.dumps({sys.version: programs}))


def _read() -> Programs:
    """They suit one build of Python only."""
    with suppress(Exception):
        return dict(marshal.loads(home.path(*FILE).read_bytes())[sys.version])
    return {}
