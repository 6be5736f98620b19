"""Writes a policy as a file that a person can read."""

import json
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from pua_lib.analysis.tuning.ladders import plain
from pua_lib.core.policy import Policy
from pua_lib.policies import BASE, VERSION, load_policy

_WIDTH = 78


def policy_text(policy: Policy, header: Iterable[str]) -> str:
    """A file that needs no other: the ladder, and whatever else differs from `pua`."""
    comments = (
        textwrap.fill(text, _WIDTH, initial_indent="# ", subsequent_indent="# ") for text in header
    )
    default, pressure = load_policy(BASE), policy.pressure
    ladder = default.pressure._replace(signal=pressure.signal, levels=pressure.levels)
    lines = [
        *comments,
        f"version = {VERSION}",
        f"extends = {_toml(BASE)}",
        "",
        f"pressure.signal = {_toml(pressure.signal)}",
        f"pressure.levels = {_toml(pressure.levels)}",
        *_differences(
            policy, default._replace(name=policy.name, pressure=ladder, models=policy.models)
        ),
    ]
    for glob, own in policy.models.items():
        table = f"models.{_toml(glob)}"
        lines += list(_differences(own, pressure, f"{table}.")) or [f"{table} = {{}}"]
    return "\n".join(lines) + "\n"


def _differences(own: Any, default: Any, prefix: str = "") -> Iterator[str]:
    for name, value, usual in zip(own._fields, own, default, strict=True):
        if hasattr(value, "_fields"):
            yield from _differences(value, usual, f"{prefix}{name}.")
        elif value != usual:
            yield f"{prefix}{name} = {_toml(value)}"


def _toml(value: object) -> str:
    """JSON's texts, numbers, booleans and lists are also TOML's."""
    if isinstance(value, tuple) and all(isinstance(each, float) for each in value):
        value = plain(value)
    return json.dumps(value, ensure_ascii=False)
