"""The rules that give a failure its class. The first that matches a line of output wins.

Order is meaning: what stops a test from starting comes before the test, and the test before
anything that it may print. The rules themselves are in `failure_classes.toml`.
"""

from functools import cache
from pathlib import Path
from typing import Literal

from pua_lib import resources
from pua_lib.detect.shell import CMDLET
from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple

FailureClass = Literal[
    "test",
    "build",
    "lint",
    "missing_program",
    "missing_module",
    "missing_path",
    "edit_mismatch",
    "permission",
    "network",
    "authentication",
    "timeout",
    "tool_misuse",
    "version_control",
    "crash",
    "other",
]


class Rule(NamedTuple):
    failure_class: FailureClass
    cues: tuple[str, ...]
    pattern: str
    subject: str | None = None


_TABLE = resources.table(Path(__file__).with_suffix(".toml"))
_PARTS = _TABLE["parts"] | {"CMDLET": [CMDLET]}


@cache
def expanded(*pieces: str) -> str:
    """A pattern with its parts filled in. A hook needs only a few, so this is left until then."""
    return compiled(r"\{([A-Z_]+)\}").sub(lambda name: expanded(*_PARTS[name[1]]), "".join(pieces))


@cache
def _rules(name: str) -> tuple[Rule, ...]:
    return tuple(
        Rule(group["class"], tuple(cue.split("|")), "".join(pieces), group.get("subject"))
        for group in _TABLE["rules"][name]
        for cue, *pieces in group["rows"]
    )


def _in_order(names: str) -> tuple[Rule, ...]:
    return sum(map(_rules, names.split()), ())


PASSED = {kind: expanded(*pieces) for kind, pieces in _TABLE["passed"].items()}
TEST, LINT, BUILD = _rules("test"), _rules("lint"), _rules("build")
MISSING_PROGRAM, MISSING_MODULE = _rules("missing_program"), _rules("missing_module")
MISSING_PATH, NOT_STARTED = _rules("missing_path"), _rules("not_started")
TOOL, EDIT, PATCH = _rules("tool"), _rules("edit"), _rules("patch")
TASK_VERDICT = _rules("task_verdict")
# What proves that a test or a build failed, whatever the exit code.
CHECK_FAILED = _in_order("build test build_verdict")
SHELL_RULES = _in_order(
    "missing_program missing_module disguised build test lint sandbox not_started blockers timeout"
    " patch missing_path misuse version_control crash build_verdict last_resort"
)
TOOL_RULES = _in_order("missing_program sandbox blockers timeout missing_path misuse crash")
