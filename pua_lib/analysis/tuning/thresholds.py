"""Reading and changing a policy's thresholds, and writing it as a file that a person can read."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from pua_lib.core.events import ObstacleKind
from pua_lib.core.policy import Obstacles, Policy
from pua_lib.policies import BASE, DEFAULT, VERSION, load_policy

Floats = NDArray[np.float64]
KINDS = cast("tuple[ObstacleKind, ...]", Obstacles._fields)
# The first thresholds that are tried. Hardly any obstacle lasts longer.
LOWEST, HIGHEST = 2, 8


def for_obstacles(policy: Policy) -> Policy:
    """The policy, with the rules of the default preset if it does not count attempts."""
    if policy.pressure.signal == "attempts":
        return policy
    shipped = load_policy(DEFAULT)
    return policy._replace(
        pressure=shipped.pressure,
        obstacles=shipped.obstacles,
        frustration=policy.frustration._replace(effect=shipped.frustration.effect),
        repeats=shipped.repeats,
        models={},
    )


def first_levels(policy: Policy) -> Floats:
    """The threshold of L1 for each of `KINDS`."""
    return np.array([policy.watch(kind).levels[0] for kind in KINDS], float)


def watched(policy: Policy) -> list[ObstacleKind]:
    return [kind for kind in KINDS if policy.watch(kind).enabled]


def is_common(policy: Policy, kind: ObstacleKind) -> bool:
    """Whether a kind follows the common thresholds, having none of its own."""
    return not getattr(policy.obstacles, kind).levels


@cache
def choices(kind: ObstacleKind | None = None) -> range:
    """A single attempt is worth a nudge only for the kinds that are shipped that way."""
    shipped = load_policy(DEFAULT).watch(kind).levels[0] if kind else LOWEST
    return range(min(LOWEST, int(shipped)), HIGHEST + 1)


def starting_at(first: float, levels: Sequence[float]) -> tuple[float, ...]:
    return tuple(first + level - levels[0] for level in levels)


def with_levels(policy: Policy, levels: Sequence[float], signal: str | None = None) -> Policy:
    """Other common thresholds. A model or a kind that has its own keeps them."""
    old = policy.pressure
    changes: dict[str, Any] = {"signal": signal or old.signal, "levels": tuple(levels)}
    models = {
        glob: own._replace(**changes) if own[:2] == (old.signal, old.levels) else own
        for glob, own in policy.models.items()
    }
    return policy._replace(pressure=old._replace(**changes), models=models)


def with_kinds(policy: Policy, levels: Mapping[ObstacleKind, Sequence[float]]) -> Policy:
    """Other thresholds for some kinds. Those that are as before stay tied to the common ones."""
    changed: dict[str, Any] = {
        kind: policy.watch(kind)._replace(levels=tuple(own))
        for kind, own in levels.items()
        if tuple(own) != policy.watch(kind).levels
    }
    return policy._replace(obstacles=policy.obstacles._replace(**changed))


def plain(levels: Iterable[float]) -> list[float]:
    """Thresholds as a person writes them: 3, not 3.0."""
    return [int(level) if level.is_integer() else level for level in map(float, levels)]


def policy_text(policy: Policy, header: Iterable[str]) -> str:
    """A file that needs no other: the thresholds, and whatever else differs from its preset."""
    pressure = policy.pressure
    name = DEFAULT if pressure.signal == "attempts" else BASE
    preset = with_levels(load_policy(name), pressure.levels, pressure.signal)
    lines = [
        *(f"# {line}" for text in header for line in textwrap.wrap(text, 76)),
        f"version = {VERSION}",
        f"extends = {_toml(name)}",
        "",
        f"pressure.signal = {_toml(pressure.signal)}",
        f"pressure.levels = {_toml(pressure.levels)}",
        *_differences(policy, preset._replace(name=policy.name, models=policy.models)),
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
