"""The shape of a policy. The values, and what each means, are in `policies/pua.toml`."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Annotated, Any, Literal

from pua_lib.core.events import Kind, ObstacleKind
from pua_lib.tuples import NamedTuple


class Rule(NamedTuple):
    """A condition on a value, with the words that explain it in an error."""

    wanted: str
    holds: Callable[[Any], bool]


def _rising(length: int) -> Callable[[tuple[float, ...]], bool]:
    return lambda steps: len(steps) == length and all(a < b for a, b in pairwise((0, *steps)))


Count = Annotated[int, Rule("0 or more", lambda count: count >= 0)]
Positive = Annotated[int, Rule("1 or more", lambda count: count >= 1)]
NotNegative = Annotated[float, Rule("0 or more", lambda number: number >= 0)]
Level = Annotated[int, Rule("a level from 0 to 4", lambda level: 0 <= level <= 4)]
Ladder = Annotated[tuple[float, ...], Rule("four rising numbers above 0", _rising(4))]
Steps = Annotated[
    tuple[float, ...],
    Rule("up to four rising numbers above 0", lambda steps: _rising(min(len(steps), 4))(steps)),
]
Pair = Annotated[tuple[int, ...], Rule("two rising numbers above 0", _rising(2))]
Text = Annotated[str, Rule("text that is not blank", lambda text: bool(text.strip()))]


class Weights(NamedTuple):
    streak: NotNegative
    retries: NotNegative
    recent_failures: NotNegative
    failures: NotNegative
    repeated_errors: NotNegative
    calls: NotNegative
    edits: NotNegative
    repeated_commands: NotNegative


class Pressure(NamedTuple):
    signal: Literal["streak", "attempts", "total", "retry", "decay", "steps", "weighted"]
    levels: Ladder
    max_nudges: Count
    decay: Annotated[float, Rule("between 0 and 1", lambda factor: 0 < factor < 1)]
    calm_calls: Count
    weights: Weights
    detector: Literal["default", "pua-3.2", "pua-3.5", "pua-next", "pi-light", "pi-pua-x"]
    tools: tuple[Kind, ...]
    reset_on_success: bool
    debounce: Literal["same-command", "repeated-command", "off"]
    debounce_seconds: NotNegative
    signatures: Literal["default", "pua-3.5", "pi-pua-x", "off"]
    breakthrough_after: Count


class Watch(NamedTuple):
    """The settings for one kind of obstacle."""

    enabled: bool = False
    levels: Steps = ()
    cooldown: Count = 0


class Obstacles(NamedTuple):
    """A monitor that was saved without these goes on with the kinds that it had."""

    error: Watch = Watch(enabled=True)
    edit: Watch = Watch(enabled=True)
    loop: Watch = Watch(enabled=True)
    thrash: Watch = Watch()
    undo: Watch = Watch()
    refusal: Watch = Watch()
    complaint: Watch = Watch()
    weakened_test: Watch = Watch()
    false_done: Watch = Watch()


class Frustration(NamedTuple):
    detector: Literal["default", "pua-3.2", "pua-3.5", "pi-pua-x", "off"]
    effect: Literal["message", "lift", "failures"]
    phrases: tuple[Text, ...]


class Repeats(NamedTuple):
    enabled: bool
    from_level: Level
    remember_from_level: Level
    window: Positive
    matches: Positive


class Guard(NamedTuple):
    detector: Literal["default", "pua-3.5", "pi-pua-x", "off"]
    quiet_seconds: NotNegative
    exclusions: tuple[Text, ...]


class Loop(NamedTuple):
    max_iterations: Positive
    levels: Ladder
    rejections: Pair
    verify_seconds: Positive
    stale_seconds: Positive


class Delivery(NamedTuple):
    stall_seconds: NotNegative
    stall_recoveries: Count


class Plan(NamedTuple):
    gate_cap: Count


class Team(NamedTuple):
    stale_seconds: Positive
    orphan_seconds: Positive


class TextSettings(NamedTuple):
    """The settings that need text, and so apply when a log or a payload is read."""

    exclusions: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()


class Policy(NamedTuple):
    """A complete set of thresholds and switches. Make one with `load_policy`."""

    name: str
    enforcement: Literal["observe", "suggest", "enforce"]
    pressure: Pressure
    frustration: Frustration
    repeats: Repeats
    guard: Guard
    loop: Loop
    delivery: Delivery
    plan: Plan
    team: Team
    # Other pressure settings for the models that match a glob.
    models: dict[str, Pressure]
    auto_flavor: bool = True
    obstacles: Obstacles = Obstacles()

    def watch(self, kind: ObstacleKind) -> Watch:
        """A kind's settings. One without thresholds of its own has those of `pressure`."""
        own: Watch = getattr(self.obstacles, kind)
        return own if own.levels else own._replace(levels=self.pressure.levels)

    def for_model(self, model: str | None) -> "Policy":
        for glob, pressure in self.models.items():
            if fnmatchcase((model or "").lower(), glob.lower()):
                return self._replace(pressure=pressure)
        return self

    @property
    def reading(self) -> TextSettings:
        return TextSettings(self.guard.exclusions, self.frustration.phrases)

    def with_reading(self, reading: TextSettings) -> "Policy":
        """This policy, fit to replay logs that were read with other text settings."""
        return self._replace(
            guard=self.guard._replace(exclusions=reading.exclusions),
            frustration=self.frustration._replace(phrases=reading.phrases),
        )
