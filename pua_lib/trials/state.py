"""Whether this machine's trial is still collecting."""

from datetime import UTC, datetime, timedelta

from pua_lib.core.policy import Policy
from pua_lib.errors import PuaError
from pua_lib.live import config
from pua_lib.policies import DEFAULT
from pua_lib.trials import local
from pua_lib.trials.design import Design
from pua_lib.trials.pool import Pool
from pua_lib.trials.wording import QUIET_DAYS


def policy_in_use(design: Design | None) -> Policy:
    switches, problems = config.load({})
    if problems:
        raise PuaError(problems[0])
    if switches.shadow or not switches.always_on:
        raise PuaError("the hooks are off or in shadow mode, so neither arm is told; run `pua on`")
    return config.policy_of(switches, design.default_policy if design else DEFAULT)


def state(pooled: Pool) -> str | None:
    """A key of `wording.STATES`. Files do not show whether the machines that wrote them go on."""
    if not pooled.is_local:
        return None
    if not (design := local.running()):
        return "stopped"
    try:
        if not design.tests(policy_in_use(design)):
            return "other_policy"
    except PuaError:
        return "hooks_off"
    latest = max([design.started, *(record.time for record in pooled.records if record.time)])
    quiet_since = datetime.now(UTC) - timedelta(days=QUIET_DAYS)
    return "quiet" if latest < quiet_since.isoformat() else "running"
