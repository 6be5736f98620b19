"""Calls that were not let through."""

import json
import re

import pandas as pd

from pua_lib.analysis.gaps.kind import KNOWN, Advice, Gap, Hit, Kind, hits, names
from pua_lib.analysis.gaps.remedies import INTERPRETERS, way
from pua_lib.hosts import every_host

# A permission for one of these would let anything through.
UNBOUNDED = rf"{INTERPRETERS}|rm|sudo|dd|chmod|chown|eval|ssh|env|xargs|find|curl|wget|Bash|Write"
# These get a command past a hook, and are not what it wants. Nor is a variable, which is no name.
EVASION = rf"[/~]|(?:command|env|exec|time|timeout|nice|nohup|xargs|sudo) |(?:{INTERPRETERS})$"
CALLS = {"shell": "shell commands", "edit": "edits", "subagent": "sub-agents"}


class Hook(Kind):
    """One of the person's own hooks. Where a host does not name it, it goes by what it refuses."""

    name, title = "hook", "The hook {names} keeps refusing calls"
    per, work, fewest = ("host",), "kind", 3
    learner = staticmethod(way)

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        unguarded = calls.host.isin([host.name for host in every_host() if not host.has_rules])
        met = (calls.refused_by == "rule") & (calls.habit.str.startswith("hook") | unguarded)
        own = calls.loc[met, ["subject", "kind", "habit"]]
        hook = own.subject.fillna(own.kind.astype("str"))
        return hits(met[own.index], hook, hook.mask(own.habit == "hook_crash", hook + " crashes"))

    def recurs(self, gap: Gap) -> bool:
        return gap.sessions >= 2 or gap.hits[0].habit == "hook_crash" or len(gap.hits) >= 10

    def heading(self, gap: Gap) -> str:
        hit = gap.hits[0]
        hook = "A hook or extension" if hit.subject == hit.kind else "The hook {names}"
        does = "crashes, and so stops" if hit.habit == "hook_crash" else "keeps refusing"
        return f"{hook} {does} {CALLS.get(hit.kind, 'calls')} in {{host}}"

    def advise(self, gap: Gap) -> Advice | None:
        if gap.hits[0].habit == "hook_crash":
            return Advice(
                "Repair the hook: it fails with an error of its own. Check that the agent's PATH "
                "has the program that runs it, and that its path holds from any folder."
            )
        for want, line in KNOWN[self.name].items():
            if (gap.met.habit == want).mean() >= 0.5:
                return Advice(line=line)
        # A wrapper may have other names for other programs, so only forms that worked are given.
        starts = gap.recurring(lambda hit: (hit.remedy.launch or "").partition(" ")[0])
        forms = [
            form
            for form in gap.recurring(lambda hit: hit.remedy.launch, 1)
            if names([form]) and form.split()[0] in starts and not re.match(EVASION, form)
            if not gap.met.command.str.startswith(form).any()
        ]
        instead = {h.remedy.launch: h.program or "" for h in gap.hits}
        if refused := names(dict.fromkeys(instead[form] for form in forms[:5]), 5):
            return Advice(line=f"In {gap.agent}, a hook refuses {refused}. Use {names(forms, 5)}.")
        # Some hooks only remind, and let the same call through straight away.
        calls = gap.history("input", "outcome")
        then = calls.shift(-1)[calls.is_hit]
        if (
            len(gap.hits) < 5
            or ((then.input == gap.met.input) & (then.outcome == "ok")).mean() > 0.5
        ):
            return None
        what = "file" if gap.hits[0].kind in ("edit", "read") else "job"
        refused = names(gap.met[what].value_counts().index, 4) or "these calls"
        if (gap.met.habit == "hook_silent").all():
            how = gap.setting("hook_reason") or "Have it state one."
            return Advice(f"It refuses {refused} without a reason, so the agent must guess. {how}")
        return Advice(
            f"The agent learns this hook's demand only by being refused, as with {refused}. "
            f"Put what it says into {gap.host.notes}, or narrow it if those calls are fine."
        )

    def evidence(self, hit: Hit) -> str:
        return hit.error or "refused by a hook"


class Refused(Kind):
    name, title = "refused", "{names} keeps being refused"
    per, fewest = ("host",), 2

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        # To turn down an edit, a plan or a question is to review it, and two noes are steering.
        vetoed = (calls.refused_by == "person") & calls.kind.isin(["shell", "web", "mcp"])
        jobs = vetoed.groupby(calls.job)
        vetoed &= (jobs.transform("sum") >= 3) & (jobs.transform("mean") >= 0.2)
        return hits((calls.refused_by == "rule") | vetoed, calls.job)

    def advise(self, gap: Gap) -> Advice | None:
        hit, calls = gap.hits[0], gap.chances("refused_by")
        is_settled = (calls.refused_by == "person").any() or not calls.is_hit.iloc[-1]
        is_bounded = names([hit.job]) and not re.fullmatch(UNBOUNDED, hit.program or hit.tool)
        if is_settled or not is_bounded or any(h.habit != "needs_approval" for h in gap.hits):
            return None
        rule = f"{hit.tool}({hit.job}:*)" if hit.kind == "shell" else hit.tool
        return Advice(gap.setting("allow", rule=json.dumps(rule)))

    def evidence(self, hit: Hit) -> str:
        return hit.error or "refused"
