"""Keeps compiled regular expressions between hooks, as Python keeps bytecode between runs.

Compiling the detectors' patterns is the largest cost of a hook, and `re` has no public way to
save the result. This reaches into CPython's compiler, so whatever is amiss falls back to it.
"""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any

from pua_lib import files, home

# A few patterns are built from a call's text, so the cache starts afresh when it is this full.
MOST = 500


@contextmanager
def kept() -> Iterator[None]:
    """Within this, `re` takes what it can from the cache, and adds the rest to it."""
    compiler: Any = getattr(re, "_compiler", None)
    if not (hasattr(compiler, "_sre") and hasattr(compiler, "compile")):
        yield
        return
    engine, translate, programs = compiler._sre, compiler.compile, _read()
    fresh: dict[str, str] = {}

    def compile_(pattern: Any, flags: int = 0, *more: Any, **named: Any) -> Any:
        if more or named:
            return translate(pattern, flags, *more, **named)
        key = f"{int(flags)} {pattern!a}"
        with suppress(Exception):  # The engine checks a program before it accepts one.
            *program, names = json.loads(programs[key])
            return engine.compile(pattern, *program, tuple(names))

        def keep(source: Any, *program: Any) -> Any:
            compiled = engine.compile(source, *program)
            with suppress(TypeError):
                fresh[key] = json.dumps(program)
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
        _write((programs if len(programs) < MOST else {}) | fresh)


def _read() -> dict[str, str]:
    """Programs stay as text until they are needed. They suit one build of Python only."""
    with suppress(OSError, ValueError):
        version, *lines = home.path("cache", "patterns.txt").read_text("utf-8").split("\n")
        if version == ascii(sys.version):
            return dict(zip(lines[::2], lines[1::2], strict=True))
    return {}


def _write(programs: dict[str, str]) -> None:
    lines = [ascii(sys.version), *(line for pair in programs.items() for line in pair)]
    with suppress(OSError):
        files.write(home.path("cache", "patterns.txt"), "\n".join(lines))
