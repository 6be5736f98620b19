"""Whether this machine's trial is still collecting."""

import time

from pua_lib.core.policy import Policy
from pua_lib.errors import PuaError
from pua_lib.live import config
from pua_lib.policies import DEFAULT
from pua_lib.trials import local
from pua_lib.trials.design import Design

QUIET_DAYS = 14


def policy_in_use(design: Design | None) -> Policy:
    switches, problems = config.load({})
    if problems:
        raise PuaError(problems[0])
    if switches.shadow or not switches.always_on:
        raise PuaError("the hooks are off or in shadow mode, so nobody is nudged; run `pua on`")
    return config.policy_of(switches, design.default_policy if design else DEFAULT)


def trial_state() -> str:
    """A sentence on this machine's latest trial: it is running, stopped, or stalled and why."""
    if not (design := local.running()):
        return "The trial is stopped." if local.latest_file() else "No trial has been started."
    try:
        if not design.tests(policy_in_use(design)):
            return "The trial has stalled: the hooks use another policy than the one it tests."
    except PuaError:  # Its words may hold a path, and this sentence may be published.
        return "The trial has stalled: the hooks do not nudge. `pua trial status` says why."
    return quiet() or "The trial is running."


def quiet() -> str | None:
    file = local.latest_file()
    if file and time.time() - file.stat().st_mtime > QUIET_DAYS * 86_400:
        return f"The trial has stalled: the hooks have recorded nothing for {QUIET_DAYS} days."
    return None
