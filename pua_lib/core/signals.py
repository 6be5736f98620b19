"""The running counts of a session, and the signals that pressure can be measured by.

The counts depend on neither the signal nor the thresholds. One pass over a log therefore gives
the tuner every signal at every threshold, exactly as the machine would compute it.
"""

from operator import mul

from pua_lib.core.events import Call
from pua_lib.core.policy import Pressure
from pua_lib.tuples import NamedTuple

# How many commands, errors and failing checks are remembered, so that a hook's state stays small.
MEMORY = 50
# Scores are rounded so that a sum compares with a threshold the same way wherever it is computed.
DECIMALS = 6


class Counts(NamedTuple):
    """The first fields are those of `Weights`; the rest is what it takes to keep them."""

    streak: int = 0
    retries: int = 0
    recent_failures: float = 0
    failures: int = 0
    repeated_errors: int = 0
    calls: int = 0
    edits: int = 0
    repeated_commands: int = 0
    # These two have no weight. `pressure` sets them, from calls of every kind.
    attempts: int = 0
    steps: int = 0
    calm: int = 0
    failing_checks: tuple[tuple[str, int], ...] = ()
    errors: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()


# Each signal but `weighted` is one count.
PLAIN = {
    "streak": "streak",
    "total": "failures",
    "retry": "retries",
    "decay": "recent_failures",
    "attempts": "attempts",
    "steps": "steps",
}


def score(counts: Counts, settings: Pressure) -> float:
    total: float = (
        getattr(counts, PLAIN[settings.signal])
        if settings.signal in PLAIN
        else sum(map(mul, settings.weights, counts))
    )
    return round(total, DECIMALS)


def afresh(counts: Counts) -> Counts:
    """A new task. The streak and the decaying count need no help to come down."""
    return _lasting(counts)._replace(streak=counts.streak, recent_failures=counts.recent_failures)


def _lasting(counts: Counts) -> Counts:
    return Counts(attempts=counts.attempts, steps=counts.steps)


def failures_ended(counts: Counts, call: Call) -> int:
    """How many failures of this call's check a pass would end."""
    return dict(counts.failing_checks).get(call.check, 0) if call.check else 0


def after_failure(counts: Counts, call: Call, error: str | None, settings: Pressure) -> Counts:
    counts = _with_check(
        _after_call(counts, call, settings), call, failures_ended(counts, call) + 1
    )
    return counts._replace(
        streak=counts.streak + 1,
        recent_failures=counts.recent_failures + 1,
        failures=counts.failures + 1,
        repeated_errors=counts.repeated_errors + (error in counts.errors),
        errors=_remember(counts.errors, error),
        calm=0,
    )


def after_success(counts: Counts, call: Call, settings: Pressure) -> Counts:
    ended = failures_ended(counts, call)
    counts = after_other(counts, call, settings)
    if not settings.reset_on_success:
        return counts
    if ended:
        counts = _with_check(counts, call, 0)
    if 0 < settings.breakthrough_after <= ended:
        checks = counts.failing_checks
        return _lasting(counts)._replace(retries=counts.retries, failing_checks=checks)
    return counts._replace(streak=0) if counts.streak else counts


def after_other(counts: Counts, call: Call, settings: Pressure) -> Counts:
    counts = _after_call(counts, call, settings)
    return afresh(counts) if 0 < settings.calm_calls <= counts.calm else counts


def _after_call(counts: Counts, call: Call, settings: Pressure) -> Counts:
    command = call.input if call.kind == "shell" else None
    # In full and in order, since this runs for every call and `_replace` is slow.
    return Counts(
        counts.streak,
        counts.retries,
        counts.recent_failures * settings.decay,
        counts.failures,
        counts.repeated_errors,
        counts.calls + 1,
        counts.edits + bool(call.edits),
        counts.repeated_commands + (command in counts.commands),
        counts.attempts,
        counts.steps,
        counts.calm + 1,
        counts.failing_checks,
        counts.errors,
        _remember(counts.commands, command),
    )


def _with_check(counts: Counts, call: Call, failures: int) -> Counts:
    if not call.check:
        return counts
    others = tuple(entry for entry in counts.failing_checks if entry[0] != call.check)
    checks = (*others, (call.check, failures))[-MEMORY:] if failures else others
    return counts._replace(failing_checks=checks, retries=max((n for _, n in checks), default=0))


def _remember(known: tuple[str, ...], new: str | None) -> tuple[str, ...]:
    return known if new is None or new in known else (*known, new)[-MEMORY:]
