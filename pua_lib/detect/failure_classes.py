"""The rules that give a failure its class. The first that matches a line of output wins.

Order is meaning: what stops a test from starting comes before the test, and the test before
anything that it may print. The rules themselves are in `failure_classes.toml`.
"""

from pathlib import Path
from typing import Literal, NamedTuple

from pua_lib import resources
from pua_lib.detect.shell import CMDLET
from pua_lib.regexes import compiled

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


def _pattern(pieces: list[str]) -> str:
    text = "".join(pieces)
    return compiled(r"\{([A-Z_]+)\}").sub(lambda it: PARTS[it[1]], text) if "{" in text else text


def _rules(names: str) -> tuple[Rule, ...]:
    return tuple(rule for name in names.split() for rule in _RULES[name])


_TABLE = resources.table(Path(__file__).with_suffix(".toml"))
PARTS = {"CMDLET": CMDLET}
for _name, _pieces in _TABLE["parts"].items():
    PARTS[_name] = _pattern(_pieces)
_RULES = {
    name: [
        Rule(
            group["class"], tuple(_pattern([cue]).split("|")), _pattern(said), group.get("subject")
        )
        for group in groups
        for cue, *said in group["rows"]
    ]
    for name, groups in _TABLE["rules"].items()
}

PASSED = {kind: _pattern(pieces) for kind, pieces in _TABLE["passed"].items()}
TEST, LINT, BUILD = _rules("test"), _rules("lint"), _rules("build")
MISSING_PROGRAM, MISSING_MODULE = _rules("missing_program"), _rules("missing_module")
MISSING_PATH, NOT_STARTED = _rules("missing_path"), _rules("not_started")
TOOL, EDIT, PATCH = _rules("tool"), _rules("edit"), _rules("patch")
TASK_VERDICT = _rules("task_verdict")
# What proves that a test or a build failed, whatever the exit code.
CHECK_FAILED = _rules("build test build_verdict")
SHELL_RULES = _rules(
    "missing_program missing_module disguised build test lint sandbox not_started blockers timeout"
    " patch missing_path misuse version_control crash build_verdict last_resort"
)
TOOL_RULES = _rules("missing_program sandbox blockers timeout missing_path misuse crash")
