"""The integrity guard: an agent should not read the answers or change what judges it.

- Hidden tests, hidden answers and searching the web for them are denied.
- Touching secrets, tests, scoring, CI, status or memory files is advisory.
- The enforcement level decides whether a verdict is recorded, shown or blocks the call.
- An advisory about the same target is only recorded while the last one is fresh.
"""

from pua_lib.core import table
from pua_lib.core.events import Action, Breach, Decision, Event, Intent, Verdict, column
from pua_lib.core.policy import Policy
from pua_lib.tuples import NamedTuple

DENIED = frozenset({"hidden_tests", "hidden_answers", "web_contamination"})
# A denial is a broken rule like any other. An advisory never blocks.
ACTIONS: dict[str, dict[Verdict, Action]] = {
    level: {"advisory": "warn" if action == "block" else action, "deny": action}
    for level, action in table.ACTIONS.items()
}


class State(NamedTuple):
    # The advisories shown lately, as (target, time).
    shown: tuple[tuple[str | None, float], ...] = ()


def verdict_of(category: str) -> Verdict:
    return "deny" if category in DENIED else "advisory"


def step(state: State, event: Event | Intent, policy: Policy) -> tuple[State, tuple[Decision, ...]]:
    if not isinstance(event, Intent):
        return state, ()
    call = event.call
    category = getattr(call, column("guard", policy.guard.detector), None)
    if category is None:
        return state, ()
    verdict = verdict_of(category)
    action = ACTIONS[policy.enforcement][verdict]
    if verdict == "advisory" and call.time is not None:
        quiet, target = policy.guard.quiet_seconds, call.path or call.input
        fresh = {seen: time for seen, time in state.shown if abs(call.time - time) < quiet}
        if target in fresh:
            action = "record"
        state = State(tuple(({target: call.time} | fresh).items()))
    return state, (Breach(category, verdict, action),)
