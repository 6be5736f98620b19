"""Which pass clears which failure. Attempts, delivery, claims, episodes and gaps all ask here.

- A command may run several checks, and each passes or fails by itself.
- A pass clears a failure of the same suite in the same folder, unless it is narrower.
- A check that could not start says nothing about the code, so any pass of its kind clears it.
- Where the output does not tell which check of a chain failed, each of them has to pass.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse
from typing import Any, Literal

from pua_lib.core.events import Call, CheckKind
from pua_lib.tuples import NamedTuple

Result = Literal["passed", "failed", "unstarted", "unknown"]
BAD = ("failed", "unstarted")
# Of a task whose commands are not shown, such as `make test`.
ANY_SUITE = "*"
# The fields of a call that this module reads.
FACTS = (
    "outcome", "failure_class", "error_cut", "checks", "check", "check_kind", "suite", "target",
    "folder",
)  # fmt: skip


class Check(NamedTuple):
    """Something that a command tries: a test, build or lint run, or any other program."""

    # The command that it was part of, as `Call.check`.
    check: str | None = None
    suite: str | None = None
    # A hash for each thing that narrows it, joined by `+`: a filter, a path, each folder above it.
    target: str | None = None
    folder: str | None = None
    kind: CheckKind | Literal["other"] | None = None
    result: Result = "failed"

    def clears(self, failed: "Check") -> bool:
        if self.result != "passed":
            return False
        if self.folder and failed.folder and self.folder != failed.folder:
            return False
        if failed.result == "unstarted" and self.kind and self.kind == failed.kind != "other":
            return True
        if failed.check and not self.suite and not (failed.kind and failed.suite):
            return failed.check == self.check
        is_same_suite = self.suite is not None and self.suite in (failed.suite, ANY_SUITE)
        return is_same_suite and _limits(self) <= _limits(failed)


def _limits(check: Check) -> set[str]:
    return set(check.target.split("+")) if check.target else set()


def written(checks: Iterable[Check]) -> str | None:
    """The value of `Call.checks`."""
    return " ".join(":".join(part or "" for part in each[1:]) for each in checks) or None


@lru_cache(maxsize=256)
def _read(check: str | None, text: str) -> tuple[Check, ...]:
    rows = ([check, *(part or None for part in row.split(":"))] for row in text.split())
    return tuple(map(Check._make, rows))


def checks_of(call: Call) -> tuple[Check, ...]:
    """What is known of each check of a finished call, if its command was read for that."""
    return _read(call.check, call.checks or "")


def failures(call: Call) -> tuple[Check, ...]:
    """What has to pass before this failed call is put right."""
    if found := [each for each in checks_of(call) if each.result in BAD]:
        return tuple(found)
    if call.checks or not call.check_kind:
        return (Check(call.check, folder=call.folder),)
    # Without `checks`, only the suite of a chain's main check is known. It may not be what failed.
    if call.failure_class == "lint" != call.check_kind:
        return (Check(call.check, folder=call.folder, kind="lint"),)
    return (Check(call.check, call.suite, call.target, call.folder, call.check_kind),)


def passes(call: Call) -> tuple[Check, ...]:
    """What this call shows to pass. A call that fails may have got past some of its checks."""
    if not (call.check or call.checks or call.check_kind or call.suite):
        return ()
    main = call.check, call.suite, call.target, call.folder, call.check_kind
    return _passes(call.checks, call.outcome == "ok" and not call.error_cut, *main)


# Each open failure asks about the same call.
@lru_cache(maxsize=256)
def _passes(checks: str | None, is_whole: bool, *main: Any) -> tuple[Check, ...]:
    own = Check._make((*main, "passed"))
    found = tuple(each for each in _read(own.check, checks or "") if each.result == "passed")
    if not is_whole:
        return found
    whole = Check(own.check, folder=own.folder, result="passed")
    return (*found, whole) if checks else (whole, own)


def still_failing(failing: tuple[Check, ...], call: Call) -> tuple[Check, ...]:
    for passed in passes(call) if failing else ():
        if any(map(passed.clears, failing)):
            failing = tuple(filterfalse(passed.clears, failing))
    return failing


def runs_again(failed: str, later: str) -> bool:
    """Whether a later call took up a check that had failed, each given as its `Call.checks`."""
    wanted = [each._replace(result="failed") for each in _read(None, failed) if each.result in BAD]
    ran = [
        each._replace(result="passed") for each in _read(None, later) if each.result != "unknown"
    ]
    return any(one.clears(each) for one in ran for each in wanted)


def may_clear(call: Call, failed: Check) -> bool:
    """Whether a call that shows no failure may have run this check again, out of sight."""
    if call.checks:
        hidden = (each for each in checks_of(call) if each.result == "unknown")
        return any(each._replace(result="passed").clears(failed) for each in hidden)
    # Without `checks`, a chain is known by the last of these kinds that it runs.
    kinds = ("lint", "build", "test")
    held = kinds[: kinds.index(call.check_kind) + 1] if call.check_kind else ()
    return failed.result == "failed" and failed.kind in held


def is_same_failure(one: tuple[Check, ...], other: tuple[Check, ...]) -> bool:
    """Whether two failed calls were tries at one check."""
    return any(_is_same(mine, theirs) for mine in one for theirs in other)


def _is_same(one: Check, other: Check) -> bool:
    if one.folder and other.folder and one.folder != other.folder:
        return False
    if one.check == other.check and not (one.suite and other.suite and one.suite != other.suite):
        return True
    differences = (_limits(one) ^ _limits(other)) - {one.folder, other.folder}
    return one.suite is not None and one.suite == other.suite and not differences
