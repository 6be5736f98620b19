"""What `status` and `kpi` show the person."""

from collections import Counter

from pua_lib.core import capabilities, pressure
from pua_lib.live import references
from pua_lib.live.turn import Turn, table


def switch(turn: Turn) -> str:
    if not turn.on:
        return f"off for {turn.agent.model} (disabled_models)" if turn.config.always_on else "off"
    return "on" if turn.speaks else "shadow (decides and records, tells the agent nothing)"


def status(turn: Turn, _: str) -> str:
    agent, policy, state = turn.agent, turn.policy, turn.agent.state
    pressed = state.pressed
    levels = ", ".join(f"{each:g}" for each in policy.pressure.levels)
    rules = f"{policy.pressure.signal} at {levels}; {policy.enforcement}"
    # Only the told arm of a trial switches its flavor.
    routed = f"auto (now {state.flavors[-1]})" if state.flavors and not state.trial else "auto"
    seen = (f"{name} ({capabilities.status(state.tools, name)})" for name in state.tools.offered)
    rows = {
        "switch": switch(turn),
        "count": pressure.count(pressed, policy),
        "level": f"L{pressed.level}" + (f", {pressed.pattern}" if pressed.pattern else ""),
        "flavor": turn.voice.chosen or (routed if policy.auto_flavor else "none"),
        "mode": agent.mode or "none",
        "references": references.source(agent.folder or "."),
        "policy": f"{turn.policy_name} ({rules})",
        "capabilities": ", ".join(seen) or "none seen yet",
    }
    if state.trial:
        # The arm is left out, so that it cannot sway a label.
        rows["trial"] = f"by {state.trial.design.by}; nudges may be withheld"
    return "\n".join([table(rows), *(f"Problem: {each}" for each in turn.problems)])


def kpi(turn: Turn, _: str) -> str:
    tally = Counter(turn.agent.state.tally)
    share = f" ({tally['failed'] / tally['calls']:.0%})" if tally["calls"] else ""
    return table(
        {
            "calls": tally["calls"],
            "failed": f"{tally['failed']}{share}",
            "checks": f"{tally['checks_ok']} passed, {tally['checks_failed']} failed",
            "edits": f"{tally['edits']}, {tally['unchecked_edits']} since the last passing check",
            "peak level": f"L{turn.agent.state.peak}",
            "nudges": tally["nudge"],
            "breakthroughs": tally["breakthrough"],
            "repeats": tally["repeat"],
            "guard breaches": tally["breach"],
            "frustration": tally["frustrated"],
        }
    )
