"""Attempts: how often an agent has tried to get past one obstacle.

- Each open obstacle has its own count. `obstacles` has the kinds, and what an attempt is for each.
- The score is the number of attempts at the obstacle that was last tried again.
- An obstacle's level rises when its attempts reach a threshold of its kind. A kind with a cooldown
  waits for so many calls after any rise, and takes one level at a time.
"""

from bisect import bisect_right
from math import inf

from pua_lib.core.events import Call, ObstacleKind, Prompt, Stop
from pua_lib.core.obstacles import (
    MEMORY,
    Kind,
    Obstacle,
    Round,
    State,
    circling,
    failing,
    objections,
    runs_something,
)
from pua_lib.core.policy import Obstacles, Policy

KINDS: dict[ObstacleKind, Kind] = {
    "error": failing.SameError(),
    "edit": circling.MissedEdit(),
    "loop": circling.Loop(),
    "undo": circling.Undo(),
    "refusal": objections.Refusal(),
    "complaint": objections.Complaint(),
    "weakened_test": failing.WeakenedTest(),
    "false_done": failing.FalseDone(),
    # Last, so that a kind which can say more about a call speaks first.
    "thrash": failing.Thrash(),
}
# Only these have a check that can show them gone.
PROVABLE = ("error", "edit")
# This very state never moves. A replay starts from it if its policy's decisions need no obstacle.
UNFOLLOWED = State()


def after_call(
    state: State, call: Call, policy: Policy | None = None
) -> tuple[State, tuple[Obstacle, ...]]:
    """The next state, and the obstacles that gave way. Without a policy, no level rises."""
    is_refusal = call.outcome == "refused" and policy and policy.obstacles.refusal.enabled
    if state is UNFOLLOWED or (call.outcome not in ("ok", "failed") and not is_refusal):
        return state, ()
    state, cleared, remaining = _noted(state, call), [], []
    for each in state.open:
        kind = KINDS[each.kind]
        if kind.gives_way(each, call):
            cleared.append(each)
        if state.calls - each.met <= kind.memory and (rest := kind.after_call(each, state, call)):
            remaining.append(rest)
    if (left := tuple(remaining)) != state.open:
        state = state._replace(open=left)
    for kind in _watched(policy):
        if met := kind.on_call(state, call):
            state = _meet(state, met, policy)
            state = state._replace(last=met.key) if met.kind in (*PROVABLE, "loop") else state
    return state, tuple(cleared)


def after_prompt(state: State, prompt: Prompt, policy: Policy | None = None) -> State:
    if state is UNFOLLOWED:
        return state
    remaining = (KINDS[each.kind].after_prompt(each, state, prompt) for each in state.open)
    state = state._replace(open=tuple(filter(None, remaining)), repeats=(), looks=())
    for kind in _watched(policy):
        if met := kind.on_prompt(state, prompt):
            state = _meet(state, met, policy)
    return state._replace(rounds=objections.with_prompt(state, prompt))


def after_stop(state: State, stop: Stop, policy: Policy) -> State:
    for kind in _watched(policy):
        if met := kind.on_stop(state, stop):
            state = _meet(state, met, policy)
    return state


def level(obstacle: Obstacle, score: float, policy: Policy) -> int:
    watch = policy.watch(obstacle.kind)
    reached = bisect_right(watch.levels, score)
    return min(reached, obstacle.level) if watch.cooldown else reached


def is_solved(last: str | None, cleared: tuple[Obstacle, ...], state: State) -> bool:
    """Whether the obstacle met last has just given way, and no failing check stands behind it."""
    kind = next((each.kind for each in cleared if each.key == last), None)
    errors = (each for each in state.open if each.kind == "error")
    return kind is not None and not any(each.check_kind or kind == "edit" for each in errors)


def _watched(policy: Policy | None) -> list[Kind]:
    """Those that are `PROVABLE` are always followed, since other rules ask what is failing."""
    watches = policy.obstacles if policy else Obstacles()
    return [it for name, it in KINDS.items() if name in PROVABLE or getattr(watches, name).enabled]


def _noted(state: State, call: Call) -> State:
    """Count the call, its repeats and its change."""
    passed = call.outcome == "ok"
    # A command that edits and then fails has usually made its edit.
    changed = bool(call.edits) and (passed or (call.kind == "shell" and call.outcome == "failed"))
    repeats, looks, times = circling.repeats_after(state, call, changed)
    edits, changes = state.edits, state.changes
    if changed or (passed and call.installs):
        edits, changes = edits + 1, (*changes, call.command or "")[-MEMORY:]
    prompt, complains, worked, files = state.rounds[-1]
    if changed and call.path and call.path not in files:
        files = (*files, call.path)[-MEMORY:]
    rounds = (*state.rounds[:-1], Round(prompt, complains, worked + 1, files))
    calls = state.calls + 1
    ran = calls if passed and runs_something(call) else state.ran
    return state._replace(
        calls=calls,
        edits=edits,
        changes=changes,
        repeats=repeats,
        looks=looks,
        times=times,
        rounds=rounds,
        ran=ran,
    )


def _meet(state: State, met: Obstacle, policy: Policy | None) -> State:
    known = state.known(met.kind, met.key)
    watch = policy.watch(met.kind) if policy else None
    has_restarted = met.level < known.level and met.attempts > 1
    is_new = met.attempts > known.attempts or met.recent != known.recent or has_restarted
    is_attempt = is_new and (not watch or watch.enabled)
    calm = inf if state.raised is None else state.calls - state.raised
    if is_attempt and watch and calm >= watch.cooldown:
        reached = bisect_right(watch.levels, met.attempts)
        if reached > met.level:
            met = met._replace(level=met.level + 1 if watch.cooldown else reached)
            state = state._replace(scored=met.key, raised=state.calls, rose=True)
    # A slip that is made once does not take the place of an obstacle that has lasted.
    is_ordinary = KINDS[met.kind].is_ordinary and not met.level
    if is_attempt and not (state.rose or is_ordinary) and (met.attempts > 1 or not state.score):
        state = state._replace(scored=met.key)
    met = met._replace(met=state.calls, edits=state.edits)
    return state._replace(open=(*(each for each in state.open if each.key != met.key), met))
