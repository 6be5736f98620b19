"""What the agent gets wrong in session after session."""

import re
from itertools import takewhile
from pathlib import PurePosixPath

import pandas as pd

from pua_lib.analysis.gaps.cost import Sequel
from pua_lib.analysis.gaps.kind import (
    KNOWN,
    Advice,
    Gap,
    Hit,
    Kind,
    Mask,
    hits,
    in_two_sessions,
    names,
)
from pua_lib.analysis.gaps.remedies import INTERPRETERS, other_path
from pua_lib.core.programs import having
from pua_lib.detect import programs
from pua_lib.detect.cures import cures
from pua_lib.detect.shell import split

EDIT_FAULTS = {
    "edit_unread": "the file was not read first",
    "edit_not_found": "the old text is not in the file",
    "edit_garbled": "the old text is not in the file",
    "edit_ambiguous": "the old text occurs several times",
    "edit_stale": "the file changed after it was read",
}
NO_SUCH_FLAG = (
    r"(?i)(?:unknown|unrecognized|unexpected|illegal|invalid|no such) [\w ]+\W+?(--?[a-z][\w-]*)"
)
# An agent looks for these in the hope that they have gone.
LOCK = r"\.git/|\.lock\.|\.pid$|(?:^|/)\.?lock$"


class KnownCause(Kind):
    """Each row of `detect/cures.toml` is a gap, and gives its own `gap` and words."""

    name, burst = "known_error", 10

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        gap = calls.habit.map({name: cure.gap for name, cure in cures().items() if cure.said})
        return hits(gap.notna(), calls.habit).assign(gap=gap.dropna())

    def does_the_work(self, calls: pd.DataFrame, gap: Gap) -> Mask:
        return gap.shares("tool" if gap.hits[0].gap == "shell_mismatch" else "job")

    def heading(self, gap: Gap) -> str:
        return cures()[gap.subject].title

    def advise(self, gap: Gap) -> Advice | None:
        cure = cures()[gap.subject]
        is_unwanted = cure.unless and gap.history("command").command.str.contains(cure.unless).any()
        if is_unwanted or max(gap.sessions, len(gap.hits) // 2) < cure.sessions:
            return None
        return Advice(cure.change, cure.line if cure.is_rule else None)


class GarbledText(KnownCause):
    name, work = "garbled_text", "tool"

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        met = (calls.habit == "garbled_read") | _copies_a_garbled_read(calls)
        return hits(met, pd.Series("garbled_read", calls.index))

    does_the_work = Kind.does_the_work

    def lost(self, sequel: Sequel) -> int:
        return sequel.hit.habit == "edit_garbled"

    def evidence(self, hit: Hit) -> str:
        is_read = hit.habit == "garbled_read"
        return (
            "garbled text in the output" if is_read else "a rejected edit that holds garbled text"
        )


def _copies_a_garbled_read(calls: pd.DataFrame) -> "pd.Series[bool]":
    """Without such a read, it is the file itself that is garbled."""
    has_read = (calls.habit == "garbled_read").groupby(calls.session).cummax()
    return (calls.habit == "edit_garbled") & has_read


class WrongInvocation(Kind):
    name, title = "wrong_invocation", "{names} is called wrongly in session after session"
    per = ("repository",)

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        met = (calls.failure_class == "tool_misuse") & (calls.kind == "shell") & ~calls.poll
        met &= ~calls.program.isin(having("utility"))
        return hits(in_two_sessions(calls, met, calls.job), calls.job)

    def advise(self, gap: Gap) -> Advice | None:
        others = gap.chances("command").query("~is_hit").command.dropna().unique()
        for wrong in gap.recurring(self._rejected):
            start, _, flag = wrong.rpartition(" ")
            # The flag may have been added since. A word that was not kept may be a subcommand.
            if names([start]) and not any(_given(flag, command) for command in others):
                return Advice(line=f"`{start}` has no option `{flag}`.")
        return None

    def _rejected(self, hit: Hit) -> str | None:
        said = re.search(NO_SUCH_FLAG, hit.error or "")
        starts = _given(said[1], hit.command or "") if said else []
        return f"{starts[0]} {said[1]}" if said and len(starts) == 1 else None


def _given(flag: str, command: str) -> list[str]:
    """The programs of a command that get this flag, each with its script or subcommand."""
    runs = (programs.launched(simple.words) for simple in split(command))
    return [
        " ".join([*run[:at], *takewhile(re.compile("[a-z][a-z:-]*|…").fullmatch, run[at:])])
        for run in runs
        if flag in (word.partition("=")[0] for word in run)
        for at in [2 if re.fullmatch(INTERPRETERS, run[0]) else 1]
    ]


class LintRule(Kind):
    name, title = "lint_rule", "The same checks fail in session after session: {names}"
    per = ("repository",)

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        met = in_two_sessions(calls, calls.lint_rule.notna(), calls.lint_rule)
        return hits(met, calls.lint_rule, "")

    def lost(self, sequel: Sequel) -> int:
        return sequel.repair_of_code()

    def advise(self, gap: Gap) -> Advice | None:
        known = KNOWN[self.name]
        # One and the same error each time is in code that was there before.
        errors = gap.met.error.fillna(gap.met.result).groupby(gap.met.lint_rule).nunique()
        rules = [r for r in gap.recurring(lambda hit: hit.subject) if r in known and errors[r] > 1]
        if len({hit.root for hit in gap.hits if hit.subject in rules}) < 3:
            return None
        wants = "; ".join(f"{known[rule]} (`{rule}`)" for rule in rules[:6])
        return Advice(line=f"To pass this project's checks the first time: {wants}.")

    def evidence(self, hit: Hit) -> str:
        return hit.error if hit.error and hit.subject in hit.error else f"a report of {hit.subject}"


class WrongPath(Kind):
    name, title = "wrong_path", "Agents keep looking in vain for {names}"
    per, work = ("repository",), "kind"
    learner = staticmethod(other_path)

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        met = (calls.failure_class == "missing_path") & ~calls.file.str.contains(LOCK)
        # What an agent runs or removes is mostly a script of its own.
        met &= ~calls.program.str.fullmatch(f"{INTERPRETERS}|rm|mv|cp")
        met = in_two_sessions(calls, met, calls.file)
        # A path that any session has used is there, at least on some branch or from some folder.
        used = calls.loc[calls.outcome == "ok", ["repository", "file"]].dropna().drop_duplicates()
        paths = ("/" + used.file + "/").groupby(used.repository).agg(" ".join)
        sought = zip(calls.repository[met], calls.file[met], strict=True)
        is_used = [f"/{file}/" in paths.get(repository, "") for repository, file in sought]
        return hits(met, calls.file).drop(calls.index[met][is_used])

    def lost(self, sequel: Sequel) -> int:
        return sequel.search_for_a_path()

    def advise(self, gap: Gap) -> Advice | None:
        wrong = PurePosixPath(gap.subject)
        for used in map(PurePosixPath, gap.recurring(lambda hit: hit.remedy.used)):
            is_beside = used.parent == wrong.parent and used.stem == wrong.stem
            has_moved = used.name == wrong.name and not wrong.match(str(used))
            is_plain = all(re.fullmatch(r"[\w.][\w./@-]*", str(path)) for path in (wrong, used))
            if (is_beside or has_moved) and is_plain:
                return Advice(line=f"There is no `{wrong}`; see `{used}`.")
        return None


class FailedEdit(Kind):
    """Hosts say why they reject an edit, and agents are told all that a line could add."""

    name, work, fewest = "failed_edit", "kind", 3

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        return hits(~_copies_a_garbled_read(calls), calls.habit.map(EDIT_FAULTS))

    def heading(self, gap: Gap) -> str:
        return f"Edits are rejected because {gap.subject}"


class MaskedCheck(Kind):
    """Agents read the failure in the output all the same, so `pipefail` would save little."""

    name, title, fewest = "masked_check", "A pipe hides the exit code of {names}", 2

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        return hits(calls.habit == "pipe", calls.job, "")

    def lost(self, sequel: Sequel) -> int:
        return sequel.went_unheeded()


class Rework(Kind):
    """What the person complained of is in their words, which only the log has."""

    name, title = "rework", "Work is done again after you say that it is wrong"
    work, fewest = "place", 2

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        # The first prompt of a session complains of the code, not of the agent.
        opens = ~calls.turn.duplicated() & calls.after_complaint & (calls.call > 0)
        met = opens & calls.edits.groupby(calls.turn).transform("any")
        return hits(met, pd.Series("complaints", calls.index))

    def lost(self, sequel: Sequel) -> int:
        return sequel.rest_of_turn()

    def evidence(self, hit: Hit) -> str:
        return "a complaint in the prompt before this call"
