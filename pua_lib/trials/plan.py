"""How long a trial would take, at the rate at which nudges have been falling due."""

import pandas as pd

from pua_lib.analysis.replay import replay
from pua_lib.policies import PolicyLike
from pua_lib.store.logs import Logs
from pua_lib.trials.design import WINDOW
from pua_lib.trials.effect import planned_size

# The difference in the outcome's rate that a trial is sized to show.
EFFECTS = {"session": 0.10, "nudge": 0.15}
DAY = 86_400
# Older habits say little about the coming weeks.
RECENT_DAYS = 90


def plan_trial(logs: Logs, policy: PolicyLike = "default") -> pd.DataFrame:
    """A row for each kind of trial: its size, and how long it would take at these logs' pace.

    The pace is that of the last 90 days of the logs. If they give no times, `days` is missing.
    """
    sessions, steps = logs.sessions.set_index("session"), replay(logs, policy)
    nudges = steps.loc[steps.nudge, ["session", "index"]]
    apart, last = [], ("", 0)
    for session, index in nudges.itertuples(index=False):
        apart.append(session != last[0] or index - last[1] >= WINDOW)
        last = (session, index) if apart[-1] else last
    due = {
        "session": nudges.session.map(sessions.root).drop_duplicates(),
        "nudge": nudges.session[pd.Series(apart, nudges.index, dtype=bool)],
    }
    started = sessions.started.astype(float)
    recent = started[started >= started.max() - RECENT_DAYS * DAY]
    days = max((recent.max() - recent.min()) / DAY, 1)
    plan = pd.DataFrame(
        {
            "by": by,
            "effect": EFFECTS[by],
            "size": planned_size(EFFECTS[by]),
            "due": len(names),
            "per_day": names.map(started).ge(recent.min()).sum() / days,
        }
        for by, names in due.items()
    )
    plan["per_day"] = plan.per_day.where(plan.per_day > 0)
    needed = plan["size"] * sessions.root.nunique() / plan.due.where(plan.due > 0)
    return plan.assign(sessions=needed, days=plan["size"] / plan.per_day)
