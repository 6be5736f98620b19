"""Replays logs through the workflow machines, and lists where their rules were broken."""

from collections.abc import Iterator

import pandas as pd

from pua_lib.analysis.claims import stale_claims
from pua_lib.core.events import Stop
from pua_lib.core.policy import Policy
from pua_lib.policies import PolicyLike, load_policy
from pua_lib.store.logs import Logs, full_histories, store_of
from pua_lib.store.schema import keep_sessions
from pua_lib.workflows.audit import Item, Moment, moments
from pua_lib.workflows.delivery import audit as delivery
from pua_lib.workflows.delivery import claims
from pua_lib.workflows.loop.audit import loop_items
from pua_lib.workflows.marks import Mark
from pua_lib.workflows.plan.audit import plan_items
from pua_lib.workflows.team import audit as team

COLUMNS = {"rule": "str", "session": "str", "index": "int64", "finding": "str", "detail": "str"}
MARKED = {
    "pua_denied": "PUA's guard denied a call.",
    "pua_spinning": "PUA found the agent repeating one failure.",
    "pua_escalated": "The agent reported to PUA that it was stuck.",
}


def audit(logs: Logs, policy: PolicyLike = "default") -> pd.DataFrame:
    """A row for each place where a workflow's rule was broken, or where the log cannot show.

    The columns are `rule`, `session`, `index` (the call, or the last one before a stop),
    `finding` (`breach` or `unknown`) and `detail`, a sentence.

    Args:
        logs: From `load` or `ingest`.
        policy: A preset's name, the path of a policy file, or a loaded policy.
    """
    order = {session: at for at, session in enumerate(logs.sessions.session)}
    items = sorted(
        _items(logs, load_policy(policy)), key=lambda i: (order[i.at.session], i.at.call)
    )
    rows = [
        (rule, at.session, at.call, "breach" if breach else "unknown", detail)
        for at, rule, breach, detail in items
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def audit_rules(logs: Logs) -> pd.DataFrame:
    """A row per rule of `audit`, with the sessions that it can apply to.

    Args:
        logs: From `load` or `ingest`.
    """
    tables, calls = store_of(logs).tables, logs.calls
    marks = tables["marks"]

    def marked(*prefixes: str) -> set[str]:
        return set(marks.session[marks.sign.str.startswith(prefixes)])

    claimed = set(logs.stops.session[logs.stops.claims_done.fillna(False)])
    checked = set(calls.session[calls.check_kind.notna()])
    delegated = marked("agent_out") | set(calls.session[calls.kind == "subagent"])
    # What a log must show for a rule to apply, and the sessions that show it.
    loop = "a loop", marked("loop_", "promise")
    delivering = "delivery", set(tables["deliveries"].session)
    claim = "a check and a claim", claimed & checked
    rules = [
        ("unverified_promise", "A promise with no passing check", *loop),
        ("stalled_loop", "A loop that stalled", *loop),
        ("edit_before_approval", "An edit before approval", *delivering),
        ("out_of_scope", "An edit out of scope", *delivering),
        ("stale_evidence", "Called done, with no check after the last edit", *claim),
        ("two_writers", "Two writers", *delivering),
        ("phase_in_progress", "A stop with a phase in progress", "a plan", marked("plan")),
        ("lost_subagent", "A sub-agent that never came back", "a sub-agent", delegated),
        ("pua_marker", "Trouble that PUA itself marked", "a PUA marker", marked("pua_")),
    ]
    rows = [(*words, sorted(sessions)) for *words, sessions in rules]
    return pd.DataFrame(rows, columns=["rule", "title", "needs", "sessions"])


def _items(logs: Logs, policy: Policy) -> Iterator[Item]:
    involved = _in_workflows(logs)
    histories = {name: list(moments(name, events)) for name, events in full_histories(involved)}
    yield from (item for item in stale_claims(logs) if item.at.session not in histories)
    # While delivery is on, its own machine judges the stops.
    ordinary: dict[str, list[Moment]] = {}
    for sessions in _workspaces(logs):
        ordinary |= {session: [] for session in sessions}
        for moment, found in delivery.follow([histories[name] for name in sessions], policy):
            yield from found or ()
            if found is None or not isinstance(moment.event, Stop):
                ordinary[moment.session].append(moment)
    back = team.returned(histories)
    sub_agents = set(logs.sessions.session[logs.sessions.parent.notna()])
    forks = set(logs.sessions.session[logs.sessions.forked_from.notna()])
    for session, history in histories.items():
        yield from claims.stale_claims(claims.claims(ordinary.get(session, history)))
        # A forked sub-agent inherits its parent's past, but not the reports that answer it.
        if session not in sub_agents or session not in forks:
            yield from team.team_items(history, back, policy)
        yield from _marked(history)
        if session not in sub_agents:
            yield from loop_items(history, policy)
            yield from plan_items(history, policy)


def _in_workflows(logs: Logs) -> Logs:
    """The sessions with a trace of a workflow, and both ends of each call to a sub-agent there."""
    store = store_of(logs)
    marks, calls = store.tables["marks"], logs.calls
    sent = calls.loc[calls.uid.isin(marks.call.dropna()), ["session", "child"]]
    names = {*marks.session, *store.tables["deliveries"].session, *sent.session, *sent.child}
    wanted = store.tables["sessions"].session.isin(names)
    return Logs(store._replace(tables=keep_sessions(store.tables, wanted)))


def _workspaces(logs: Logs) -> Iterator[list[str]]:
    """The sessions that used delivery, by project."""
    tables, sessions = store_of(logs).tables, logs.sessions
    warned = tables["marks"].session[tables["marks"].rule.notna()]
    used = sessions[sessions.session.isin({*tables["deliveries"].session, *warned})]
    places = used.project.where(used.started.notna()).fillna(used.session)
    return (list(names) for _, names in used.session.groupby(places, sort=False))


def _marked(history: list[Moment]) -> Iterator[Item]:
    found = {
        (moment.call, moment.event.sign): moment
        for moment in history
        if isinstance(moment.event, Mark) and moment.event.sign in MARKED
    }
    return (Item(moment, "pua_marker", True, MARKED[sign]) for (_, sign), moment in found.items())
