import re
from pathlib import Path
from typing import get_args

from pua_lib import load
from pua_lib.detect import failure_classes as table


def test_every_rule_compiles_and_has_a_cue_that_can_match():
    for rule in (*table.TOOL, *table.EDIT, *table.SHELL_RULES, *table.TOOL_RULES):
        assert set(re.compile(table.expanded(rule.pattern)).groupindex) <= {"subject", "shown"}
        assert all(cue == cue.lower() for cue in rule.cues)


def test_the_manual_lists_every_class():
    page = (Path(__file__).parents[2] / "docs" / "failures.md").read_text(encoding="utf-8")
    assert [name for name in get_args(table.FailureClass) if f"| `{name}` |" not in page] == []


def test_few_real_failures_are_other():
    classes = load().calls.query("outcome == 'failed'").failure_class
    assert len(classes) > 400 and classes.notna().all()
    assert (classes == "other").mean() < 0.15
