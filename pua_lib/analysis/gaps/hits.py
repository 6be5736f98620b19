"""Which calls met a gap: a cause of waste that a setting or an instruction can remove."""

import pandas as pd

from pua_lib.analysis.replay import replay
from pua_lib.analysis.shared import SharedLogs
from pua_lib.core.programs import having
from pua_lib.hosts import capabilities_of, every_host
from pua_lib.policies import PolicyLike
from pua_lib.store.logs import Logs, store_of
from pua_lib.store.schema import keep_sessions, look_up, position

# By call: the gap that it met if any, its subject, and its cause.
Kind = tuple["pd.Series[str]", "pd.Series[str] | str", "pd.Series[str] | str"]

# By failure class. These count only where the error names what is missing.
NAMED = {
    "missing_program": "missing_program",
    "missing_module": "missing_module",
    "tool_misuse": "unknown_tool",
}
# By failure class. Their subject is the program or tool that met them.
BLOCKERS = {
    "permission": "permission",
    "network": "network",
    "authentication": "login",
    "timeout": "timeout",
}
# In a host's sandbox, one setting lifts each of these blockers for every program.
SHARED_BLOCKERS = ("network", "sandbox", "permission")
OWN_SCRIPTS = ("rm", "mv", "cp", "python", "python3", "node", "bash", "sh")
SHELL_NAMES = {"powershell": "PowerShell"}
EDIT_FAULTS = {
    "edit_unread": "file not read",
    "edit_not_found": "text not found",
    "edit_ambiguous": "several matches",
    "edit_stale": "file changed",
}
LARGE_OUTPUT = 20_000
# To turn down an edit, a plan or a question is to review it.
REVIEWED = ("write", "plan", "ask_user")
SEARCH_FROM_LEVEL = 2
# The web knows nothing of these, unless the agent is stuck on one error.
OWN_WORK = ("test", "lint", "edit_mismatch", "missing_path")


def provides(tools: "pd.Series[str]", *capabilities: str) -> "pd.Series[bool]":
    names = tools.dropna().unique()
    return tools.isin([name for name in names if set(capabilities_of(name)) & set(capabilities)])


def actor(steps: pd.DataFrame) -> "pd.Series[str]":
    """The program of a shell call, or else the tool."""
    return steps.program.fillna(steps.tool)


def find_hits(logs: Logs, steps: pd.DataFrame, policy: PolicyLike) -> pd.DataFrame:
    """`gap`, `subject` and `cause` for each call that met a gap. A call meets one at most.

    Hits with the same `gap` and `cause` become one row. All three come from facts that a
    text-free store keeps, so that it gives the same gaps.
    """
    mismatches, *wastes = _wastes(steps)
    found = pd.concat(
        pd.DataFrame({"gap": gap, "subject": subject, "cause": cause}, gap.dropna().index).dropna()
        for gap, subject, cause in (mismatches, *_lacks(logs, steps, policy), *wastes)
    )
    return found[~found.index.duplicated()].sort_index().astype("str")


def _lacks(logs: Logs, steps: pd.DataFrame, policy: PolicyLike) -> list[Kind]:
    """What the agent's surroundings lack."""
    actors = actor(steps)
    named = steps.failure_class.map(NAMED).where(steps.subject.notna())
    blockers = steps.failure_class.map(BLOCKERS).mask(steps.subject == "sandbox", "sandbox")
    # One bad answer from a web site or an MCP server says nothing about this machine.
    is_remote = steps.kind.isin(["web", "mcp"])
    blockers = blockers.where(~is_remote | _keeps(blockers.notna(), steps.time, actors))
    # A crawler meets unreadable folders on its way, and still gives its answer.
    blockers = blockers.mask((blockers == "permission") & actors.isin(having("crawls")))
    # Nor does a server of the project's own that is not up yet.
    blockers = blockers.mask(steps.subject == "localhost")
    # A program that gets through in the same second is logged in.
    moments = [steps.session, actors, steps.time.round()]
    side_by_side = (steps.outcome == "ok").groupby(moments, sort=False)
    blockers = blockers.mask((blockers == "login") & side_by_side.transform("any").eq(True))
    in_sandbox = steps.host.isin([host.name for host in every_host() if host.has_sandbox])
    is_shared = blockers.isin(SHARED_BLOCKERS) & in_sandbox & (steps.kind == "shell")
    # Go fetches its own packages, so one session without one has a wrong import or go.mod.
    is_go = (named == "missing_module") & steps.program.isin(["go", "golangci-lint"])
    named = named.mask(is_go & (_sessions(steps, is_go, steps.subject) < 2))
    is_bare = _in_a_bare_environment(steps, named)
    return [
        (_called("missing_module", is_bare), steps.subject, "in " + steps.repository),
        (named, steps.subject, steps.subject),
        (blockers, actors, actors.mask(is_shared, "")),
        (_called("refused", _keeps_being_refused(steps)), actors, actors),
        (_called("unused_search", _could_have_searched(logs, steps, policy)), "web search", ""),
    ]


def _wastes(steps: pd.DataFrame) -> list[Kind]:
    """Habits that cost calls or tokens."""
    habit, jobs = steps.habit, steps.job.fillna(steps.tool)
    shells = habit.dropna().str.extract("^(zsh|powershell)_", expand=False).replace(SHELL_NAMES)
    breaks_a_rule = _sessions(steps, steps.lint_rule.notna(), steps.lint_rule) >= 2
    edit_faults = habit.dropna().map(EDIT_FAULTS)
    is_missing = (steps.failure_class == "missing_path") & steps.file.notna()
    # What an agent runs or removes is mostly a script of its own.
    is_missing &= ~steps.program.isin(OWN_SCRIPTS)
    # To look for a file that is then made, or found after all, is no wrong guess.
    of_a_file = (steps.outcome == "ok").groupby([steps.session, steps.file], sort=False)
    is_missing &= ~of_a_file.transform("any").eq(True)
    is_wrong_path = _sessions(steps, is_missing, steps.repository, steps.file) >= 2
    is_large = (steps.output_size > LARGE_OUTPUT).fillna(False) & (steps.kind != "subagent")
    # Whole files are one habit, and so are searches, whatever the tool.
    is_file = (steps.kind == "read") | steps.program.isin(having("prints"))
    is_search = (steps.kind == "search") | steps.program.isin(having("crawls"))
    sources = jobs.mask(is_search, "search").mask(is_file, "files")
    return [
        (_called("shell_mismatch", shells.notna()), shells, shells),
        (_called("lint_rule", breaks_a_rule), steps.lint_rule, steps.lint_rule),
        (_called("failed_edit", edit_faults.notna()), edit_faults, edit_faults),
        (_called("wrong_path", is_wrong_path), steps.file, steps.repository),
        (_called("masked_check", habit == "pipe"), jobs, ""),
        (
            _called("polling", _brings_nothing_new(steps)),
            jobs,
            jobs.mask(steps.poll.fillna(False), ""),
        ),
        (_called("large_output", is_large), steps.file.where(is_file).fillna(jobs), sources),
    ]


def _sessions(
    steps: pd.DataFrame, flags: "pd.Series[bool]", *by: "pd.Series[str]"
) -> "pd.Series[float]":
    """For each flagged call, how many sessions have one in the same group."""
    counts = steps.session[flags].groupby([key[flags] for key in by]).transform("nunique")
    return counts.reindex(steps.index).astype("float")


def _in_a_bare_environment(steps: pd.DataFrame, named: "pd.Series[str]") -> "pd.Series[bool]":
    """Several modules that one project lacks have one cause: it was never set up."""
    modules = steps.subject.where(named == "missing_module")
    in_session = modules.groupby(steps.session).transform("nunique")
    is_bare = (modules.groupby(steps.repository).transform("nunique") >= 3) | (
        in_session.groupby(steps.repository).transform("max") >= 2
    )
    # `pytest` is missing as a program too.
    is_module = modules.notna().groupby([steps.repository, steps.subject]).transform("any")
    return is_bare & named.notna() & is_module.eq(True)


def _brings_nothing_new(steps: pd.DataFrame) -> "pd.Series[bool]":
    """Polls of a running job, and status commands run again, that showed nothing or the same."""
    is_poll = steps.poll.fillna(False).astype(bool)
    asked = [steps.turn, is_poll, steps.check.fillna(steps.input)]
    is_same = steps.result == steps.result.groupby(asked, sort=False).shift()
    is_silent = steps.output_size.eq(0).fillna(False)
    of_a_job = is_poll & steps.outcome.isin(["running", "unknown"]) & (is_same | is_silent)

    waits = steps.waits.fillna(False) | (steps.program.groupby(steps.turn).shift() == "sleep")
    repeats = is_same & (steps.input == steps.input.shift()) & (steps.outcome == "ok")
    keeps_asking = repeats & (repeats.shift(fill_value=False) | repeats.shift(-1, fill_value=False))
    only_looks = steps.check_kind.isna() & ~steps.edits.fillna(False) & (steps.program != "sleep")
    by_hand = (steps.kind == "shell") & ~is_poll & only_looks & (steps.outcome != "running")
    by_hand &= is_same & waits | keeps_asking & ~is_silent
    return (of_a_job | by_hand) & steps.output_size.notna()


def _called(gap: str, flags: "pd.Series[bool]") -> "pd.Series[str]":
    return pd.Series(gap, flags.index[flags.to_numpy(bool, na_value=False)], dtype="str")


def _keeps(
    flags: "pd.Series[bool]", times: "pd.Series[float]", *by: "pd.Series[str]"
) -> "pd.Series[bool]":
    """The flags that came at least twice in their group, and on at least half of its calls.

    Calls after the last flag are left out, so that a gap keeps its history once it is fixed.
    """
    keys = flags.groupby(list(by), sort=False).ngroup()
    later = times > times.where(flags).groupby(keys, sort=False).transform("max")
    groups = flags.astype("float").mask(later).groupby(keys, sort=False)
    return flags & (groups.transform("sum") >= 2) & (groups.transform("mean") >= 0.5)


def _keeps_being_refused(steps: pd.DataFrame) -> "pd.Series[bool]":
    """Judged by command too, since `git push` may be refused while `git log` runs."""
    refused = (steps.outcome == "refused") & (
        (steps.refused_by == "rule") | ~provides(steps.tool, *REVIEWED)
    )
    actors = actor(steps)
    found = _keeps(refused, steps.time, actors)
    for narrower in (steps.repository, steps["shape"], steps.check):
        found |= _keeps(refused, steps.time, actors, narrower)
    # A person who says no twice is often only steering.
    is_steering = (steps.refused_by == "person") & (found.groupby(actors).transform("sum") < 3)
    return found & ~is_steering


def _could_have_searched(logs: Logs, steps: pd.DataFrame, policy: PolicyLike) -> "pd.Series[bool]":
    """Failures at L2 and above, in a spell of pressure during which search lay unused."""
    searches = provides(steps.tool, "search")
    offers = logs.offers[provides(logs.offers.tool, "search")]
    first_offer = look_up(steps.session, offers.groupby("session").seq.min())
    offered = steps.seq.astype("float") > first_offer.astype("float")
    worked = (searches & (steps.outcome == "ok")).groupby(steps.session).cummax()
    barred = (searches & (steps.outcome == "refused")).groupby(steps.session).cummax()
    could = (offered | worked) & ~barred
    calls = _replayed(logs, policy, steps.session[could].drop_duplicates())
    spell = (calls["count"].eq(0) & calls.level.eq(0) | calls["index"].eq(0)).cumsum()
    searched = searches[calls.index].groupby(spell).transform("any")
    pressed = calls.counted & (calls.level >= SEARCH_FROM_LEVEL)
    ordinary = calls.failure_class.isin(OWN_WORK) & (calls.pattern != "SPINNING")
    return could & (pressed & ~ordinary & ~searched).reindex(steps.index, fill_value=False)


def _replayed(logs: Logs, policy: PolicyLike, sessions: "pd.Series[str]") -> pd.DataFrame:
    """The rows of `replay` for at least these sessions. Nothing else here takes as long."""
    if isinstance(logs, SharedLogs):  # A report replays them all anyway.
        return replay(logs, policy)
    store = store_of(logs)
    tables = keep_sessions(store.tables, position(logs.sessions.session, sessions) >= 0)
    rows = logs.calls.index[position(logs.calls.session, sessions) >= 0]
    return replay(Logs(store._replace(tables=tables)), policy).set_axis(rows)
