"""What `status` and `kpi` show the person."""

from collections import Counter

from pua_lib.core import capabilities, pressure
from pua_lib.live import references
from pua_lib.live.turn import Turn
from pua_lib.workflows.turn import table


def switch(turn: Turn) -> str:
    if not turn.on:
        return f"off for {turn.session.model} (disabled_models)" if turn.config.always_on else "off"
    return "on" if turn.speaks else "shadow (decides and records, tells the agent nothing)"


def status(turn: Turn, _: str) -> str:
    session, policy, state = turn.session, turn.policy, turn.session.track.now
    levels = ", ".join(f"{each:g}" for each in policy.pressure.levels)
    rules = f"{policy.pressure.signal} at {levels}; {policy.enforcement}"
    # Only the told arm of a trial switches its flavour.
    routed = (
        f"auto (now {session.flavors[-1]})" if session.flavors and not session.trial else "auto"
    )
    seen = (
        f"{name} ({capabilities.status(session.tools, name)})" for name in session.tools.offered
    )
    rows = {
        "switch": switch(turn),
        "count": pressure.count(state, policy),
        "level": f"L{state.level}" + (f", {state.pattern}" if state.pattern else ""),
        "flavour": turn.chosen_flavor or (routed if policy.auto_flavor else "none"),
        "mode": session.mode or "none",
        "references": references.source(session.folder or "."),
        "policy": f"{turn.policy_name} ({rules})",
        "capabilities": ", ".join(seen) or "none seen yet",
    }
    if session.trial:
        # The arm is left out, so that it cannot sway a label.
        rows["trial"] = f"by {session.trial.design.by}; nudges may be withheld"
    return "\n".join([table(rows), *(f"Problem: {each}" for each in turn.problems)])


def kpi(turn: Turn, _: str) -> str:
    tally = Counter(turn.session.tally)
    share = f" ({tally['failed'] / tally['calls']:.0%})" if tally["calls"] else ""
    return table(
        {
            "calls": tally["calls"],
            "failed": f"{tally['failed']}{share}",
            "checks": f"{tally['checks_ok']} passed, {tally['checks_failed']} failed",
            "edits": f"{tally['edits']}, {tally['unchecked_edits']} since the last passing check",
            "peak level": f"L{turn.session.peak}",
            "nudges": tally["nudge"],
            "breakthroughs": tally["breakthrough"],
            "repeats": tally["repeat"],
            "guard breaches": tally["breach"],
            "frustration": tally["frustrated"],
        }
    )
