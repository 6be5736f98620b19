"""The gate, which keeps an agent to the plan that it wrote down.

- A plan only advises, until the person asks for the autonomous or the gated mode.
- A gated plan holds a stop, unless there is a reason to let it through: a `Release`.
- Setting a mode starts the count of held stops again.
"""

from typing import Literal, NamedTuple, cast

from pua_lib.core.policy import Policy
from pua_lib.core.table import ANY, follow

Mode = Literal["advisory", "autonomous", "gated"]
Release = Literal["not_gated", "none_in_progress", "already_held", "cap_reached", "no_progress"]
TRANSITIONS = {
    (ANY, "set advisory"): "advisory",
    (ANY, "set autonomous"): "autonomous",
    (ANY, "set gated"): "gated",
    ("gated", "hold a stop"): "gated",
}


class State(NamedTuple):
    mode: Mode = "advisory"
    holds: int = 0
    progress_at_hold: str | None = None


class PlanStop(NamedTuple):
    """An agent ended its turn, with the plan as it then stood."""

    phases_in_progress: int
    # Changes whenever progress is recorded.
    progress: str | None = None
    # The host's `stop_hook_active`: a hook has held a stop of this turn.
    already_held: bool = False


def with_mode(state: State, mode: Mode) -> State:
    return State(cast(Mode, follow(TRANSITIONS, state.mode, f"set {mode}")))


def step(state: State, stop: PlanStop, policy: Policy) -> tuple[State, Release | Literal["held"]]:
    """The stop is held, or else the first reason that lets it through is given."""
    releases: dict[Release, bool] = {
        "not_gated": not follow(TRANSITIONS, state.mode, "hold a stop"),
        "none_in_progress": not stop.phases_in_progress,
        "already_held": stop.already_held,
        "cap_reached": state.holds >= policy.plan.gate_cap,
        "no_progress": state.holds > 0 and stop.progress == state.progress_at_hold,
    }
    for release, applies in releases.items():
        if applies:
            return state, release
    return State(state.mode, state.holds + 1, stop.progress), "held"
