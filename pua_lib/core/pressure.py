"""Pressure: how hard an agent should be pushed, given its recent failures.

- Calls move the running counts, and the policy's signal makes a score of them (see `signals`).
- The level follows the score through the thresholds. Each rise is a nudge, up to the policy's cap.
- A success that ends a long run of failures is a breakthrough. The run is the streak where that
  is the signal, the attempts at one obstacle where they are, and otherwise one check's failures.
- The last three error signatures give the pattern.
- Where attempts are the signal, each kind of obstacle may have its own thresholds.
- A frustrated person lifts L0 to L1.
- Under pressure, a command that is shaped like the last ones is reported before it runs.
- Nothing else moves the state, so it outlives a compaction.
"""

from bisect import bisect_right

from pua_lib.core import attempts, signals
from pua_lib.core.events import (
    Breakthrough,
    Call,
    Decision,
    Event,
    Failure,
    Frustrated,
    Intent,
    Nudge,
    Pattern,
    Prompt,
    Repeat,
    Stop,
    column,
)
from pua_lib.core.obstacles import Obstacle
from pua_lib.core.obstacles import State as ObstacleState
from pua_lib.core.obstacles.failing import error_of, same_error
from pua_lib.core.policy import Policy
from pua_lib.core.signals import Counts
from pua_lib.core.table import ACTIONS, ANY, follow
from pua_lib.tuples import NamedTuple

LEVELS = ("L0", "L1", "L2", "L3", "L4")
TRANSITIONS = {
    ("L0", "threshold"): "L1",
    ("L0", "frustration"): "L1",
    ("L1", "threshold"): "L2",
    ("L2", "threshold"): "L3",
    ("L3", "threshold"): "L4",
    ("L1", "ease"): "L0",
    ("L2", "ease"): "L1",
    ("L3", "ease"): "L2",
    ("L4", "ease"): "L3",
    (ANY, "reset"): "L0",
}
# By the number of different signatures among the last three.
PATTERNS: dict[int, Pattern] = {1: "SPINNING", 2: "MIXED", 3: "EXPLORING"}


class State(NamedTuple):
    level: int = 0
    # The policy's signal, plus `lift`.
    score: float = 0
    # What frustration has added. The next success takes it away.
    lift: float = 0
    nudges: int = 0
    counts: Counts = Counts()
    signatures: tuple[str, ...] = ()
    last_failure_input: str | None = None
    last_failure_time: float | None = None
    shapes: tuple[str, ...] = ()
    obstacles: ObstacleState = ObstacleState()

    @property
    def pattern(self) -> Pattern | None:
        return PATTERNS[len(set(self.signatures))] if len(self.signatures) == 3 else None


Result = tuple[State, tuple[Decision, ...]]


def step(state: State, event: Event | Intent, policy: Policy) -> Result:
    if isinstance(event, Intent):
        shape = event.call.shape
        return _intend(state, shape, policy) if shape and policy.repeats.enabled else (state, ())
    if isinstance(event, Call):
        return _finish(state, event, policy)
    if isinstance(event, Stop) and _for_attempts(policy):
        stopped = attempts.after_stop(state.obstacles, event, policy)
        return _settle(_with_obstacles(state, stopped), policy)
    if not isinstance(event, Prompt):
        return state, ()
    prompted = attempts.after_prompt(state.obstacles, event, _for_attempts(policy))
    state = _with_obstacles(state, prompted)
    # A nudge about the complaint is the answer to it.
    if not prompted.rose and getattr(
        event, column("frustrated", policy.frustration.detector), None
    ):
        return _frustrate(state, policy)
    return _settle(state._replace(counts=signals.afresh(state.counts)), policy)


def count(state: State, policy: Policy) -> int:
    """Failures in a row. Where they are the signal, a lift for frustration is among them."""
    return int(state.score) if policy.pressure.signal == "streak" else state.counts.streak


def _for_attempts(policy: Policy) -> Policy | None:
    """Its settings for obstacles apply only where attempts are the signal."""
    return policy if policy.pressure.signal == "attempts" else None


def _with_obstacles(state: State, obstacles: ObstacleState) -> State:
    if obstacles is state.obstacles:
        return state
    counts = state.counts._replace(attempts=obstacles.score, steps=obstacles.calls)
    return state._replace(obstacles=obstacles, counts=counts)


def _finish(state: State, call: Call, policy: Policy) -> Result:
    settings = policy.pressure
    failed = getattr(call, column("failed", settings.detector))
    last = state.obstacles.last
    obstacles, cleared = attempts.after_call(state.obstacles, call, _for_attempts(policy))
    state = _with_obstacles(state, obstacles)
    # A chain that gets past one check and fails in the next is no breakthrough yet.
    if settings.signal == "attempts" and cleared and call.outcome == "ok":
        return _overcome(state, call, cleared, policy)
    if failed is None or (failed and _is_echo(state, call, policy)):
        return _settle(state, policy)
    if call.kind not in settings.tools:
        counts = signals.after_other(state.counts, call, settings)
        return _settle(state._replace(counts=counts), policy)
    if failed:
        return _fail(state, call, policy)
    is_streak = settings.signal == "streak"
    solved = attempts.is_solved(last, cleared, obstacles) if is_streak else bool(cleared)
    return _succeed(state, call, policy, solved)


def _fail(state: State, call: Call, policy: Policy) -> Result:
    signature = getattr(call, column("signature", policy.pressure.signatures), None)
    errors = (*state.signatures, signature)[-3:] if signature else ()
    if errors and policy.pressure.signatures == "default":
        errors = _reconciled(state.signatures, error_of(call), errors[-1])
    state = state._replace(
        counts=signals.after_failure(state.counts, call, signature, policy.pressure),
        signatures=errors,
        last_failure_input=call.input,
        last_failure_time=call.time,
    )
    return _settle(state, policy, Failure(state.pattern))


def _reconciled(earlier: tuple[str, ...], error: str, signature: str) -> tuple[str, ...]:
    """The last three errors. One that differs from the last only in how much it shows is that."""
    if earlier and same_error(earlier[-1], error):
        error = max(earlier[-1], error)
        earlier = tuple(error if each == earlier[-1] else each for each in earlier)
    return (*earlier, error or signature)[-3:]


def _overcome(state: State, call: Call, cleared: tuple[Obstacle, ...], policy: Policy) -> Result:
    """An obstacle gave way, and attempts are the signal."""
    settings = policy.pressure
    state = state._replace(counts=signals.after_success(state.counts, call, settings), lift=0)
    most = max(cleared, key=lambda each: each.attempts)
    # An edit that lands between misses proves little, and so does the pass of a weakened test.
    is_hollow = (most.kind == "edit" and most.eased) or state.obstacles.known(
        "weakened_test"
    ).attempts
    is_watched = policy.watch(most.kind).enabled
    if is_watched and not is_hollow and 0 < settings.breakthrough_after <= most.attempts:
        level = attempts.level(most, most.attempts, policy)
        breakthrough = Breakthrough(level, most.attempts, solved=True)
        return _settle(state._replace(signatures=()), policy, breakthrough)
    return _settle(state, policy)


def _succeed(state: State, call: Call, policy: Policy, solved: bool) -> Result:
    settings, before = policy.pressure, state.counts
    state = state._replace(counts=signals.after_success(before, call, settings))
    if not settings.reset_on_success:
        return _settle(state, policy)
    if state.lift or state.last_failure_time is not None:
        state = state._replace(lift=0, last_failure_time=None)
    ended = before.streak if settings.signal == "streak" else signals.failures_ended(before, call)
    if settings.signal != "attempts" and 0 < settings.breakthrough_after <= ended:
        breakthrough = Breakthrough(state.level, ended, solved)
        return _settle(state._replace(signatures=()), policy, breakthrough)
    return _settle(state, policy)


def _frustrate(state: State, policy: Policy) -> Result:
    level, effect = _move(state.level, "frustration"), policy.frustration.effect
    if level == state.level or effect == "message":
        state = _settle(state, policy)[0] if _for_attempts(policy) else state
        return state, (Frustrated(state.level),)
    threshold = policy.pressure.levels[level - 1]
    if effect == "failures":
        state = state._replace(counts=state.counts._replace(streak=int(threshold)))
    lift = threshold - signals.score(state.counts, policy.pressure)
    return _settle(state._replace(lift=lift), policy, Frustrated(level))


def _settle(state: State, policy: Policy, *decisions: Decision) -> Result:
    """Bring the score and the level in line with the counts."""
    settings = policy.pressure
    score = round(signals.score(state.counts, settings) + state.lift, signals.DECIMALS)
    if rose := state.obstacles.rose:
        state = state._replace(obstacles=state.obstacles._replace(rose=False))
    obstacle = state.obstacles.current if _for_attempts(policy) and not state.lift else None
    if score == state.score and not obstacle:
        return state, decisions
    level = state.level
    reached = (
        attempts.level(obstacle, score, policy)
        if obstacle
        else bisect_right(settings.levels, score)
    )
    while level != reached:
        level = _move(level, "threshold" if level < reached else "ease" if score else "reset")
    # Each obstacle has its own level, so going back to an earlier one is no news.
    rose = rose if obstacle else level > state.level
    nudged = rose and not 0 < settings.max_nudges <= state.nudges
    state = state._replace(
        level=level,
        score=score,
        nudges=state.nudges + nudged,
        signatures=state.signatures if score else (),
    )
    return state, (
        *decisions,
        Nudge(level, obstacle.kind if obstacle else None),
    ) if nudged else decisions


def _move(level: int, trigger: str) -> int:
    return LEVELS.index(follow(TRANSITIONS, LEVELS[level], trigger) or LEVELS[level])


def _intend(state: State, shape: str, policy: Policy) -> Result:
    decisions: tuple[Decision, ...] = ()
    if state.level >= policy.repeats.from_level and _is_repeat(state, shape, policy):
        action = ACTIONS[policy.enforcement]
        decisions = (Repeat(action),)
        if action == "block":
            return state, decisions
    if state.level >= policy.repeats.remember_from_level:
        state = state._replace(shapes=(*state.shapes, shape)[-policy.repeats.window :])
    return state, decisions


def _is_repeat(state: State, shape: str, policy: Policy) -> bool:
    return state.shapes.count(shape) >= policy.repeats.matches


def _is_echo(state: State, call: Call, policy: Policy) -> bool:
    """Whether the debounce takes this failure for the one that it has just counted."""
    if not call.shape or call.time is None or state.last_failure_time is None:
        return False
    if abs(call.time - state.last_failure_time) >= policy.pressure.debounce_seconds:
        return False
    if policy.pressure.debounce == "same-command":
        return call.input == state.last_failure_input
    return policy.pressure.debounce == "repeated-command" and _is_repeat(state, call.shape, policy)
