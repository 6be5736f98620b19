import pytest

from pua_lib.workflows.plan.markdown import check_handoff, parse_plan, parse_results

PLAN = """## Goal
Ship the `<!--` lexer.
## Next Step
<!-- Keep it short.
### Phase 9: a comment
-->
Run the fuzzer.
## Current Phase
Phase 1
## Phases
### Phase 1: Read [complete]
### Phase 2: Write
```md
### Phase 7: an example
- **Status:** complete
```
#### Notes
- **Status:** in_progress
### Phase 3: Ship
- [complete] one step of several
- **Status:** completely stuck
### Phase 4: Rest
### Phases to consider
- **Status:** complete
"""
MARKER = "<!-- planweft-docs-status: complete -->\n"
HEADING = "## Documentation Handoff\n"
BULLETS = [
    "- Documents considered: README\n",
    "- Rationale / evidence: [the diff](x.diff)\n",
    "- Next action: none\n",
]
HANDOFF = HEADING + MARKER + "".join(BULLETS)
NOT_REQUIRED = HEADING + MARKER.replace("complete", "not_required")


def windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


@pytest.mark.parametrize("text", [PLAN, windows(PLAN)])
def test_a_plan(text):
    plan = parse_plan(text)
    assert plan[:3] == ("Ship the `<!--` lexer.", "Phase 2: Write", "Run the fuzzer.")
    assert plan.phases == (
        ("Phase 1: Read", "complete"),
        ("Phase 2: Write", "in_progress"),
        ("Phase 3: Ship", "pending"),
        ("Phase 4: Rest", "pending"),
    )


def test_with_no_phase_in_progress_the_section_says_which_is_current():
    assert parse_plan(PLAN.replace("in_progress", "pending")).phase == "Phase 1"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (HANDOFF, "complete"),
        (windows(HANDOFF), "complete"),
        (f"```\n{HANDOFF}```\n{HANDOFF}## Later\n", "complete"),
        (NOT_REQUIRED + BULLETS[1], "not_required"),
        (NOT_REQUIRED + BULLETS[0] + BULLETS[2], "pending"),
        *((HANDOFF.replace(bullet, ""), "pending") for bullet in BULLETS),
        *((HANDOFF.replace("none", x), "pending") for x in ["", "[what]", "TODO", "<!-- x -->"]),
        ("", "pending"),
        (f"```\n{HANDOFF}```", "pending"),
        (HANDOFF + HEADING, "pending"),
        (HANDOFF + "## Later\n" + MARKER, "pending"),
        (HANDOFF.replace(MARKER, ""), "pending"),
        (MARKER + HANDOFF.replace(MARKER, ""), "pending"),
        (HANDOFF.replace(BULLETS[2], "## Later\n" + BULLETS[2]), "pending"),
        (HANDOFF.replace("complete", "done"), "pending"),
        (HANDOFF.replace("complete -->", "complete-->"), "pending"),
        ("#" + HANDOFF, "pending"),
    ],
)
def test_the_handoff(text, expected):
    assert check_handoff(text) == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("3 ok, 1 skipped | Passed", "passed"),
        (r"a \| b | **✅ PASS**", "passed"),
        ("ok | Passed (12 tests)", "passed"),
        ("2 | Failed", "failed"),
        ("2 | ❌", "failed"),
        (" | Not Run", "not_run"),
        (" | ", "not_run"),
        ("? | Inconclusive", "not_run"),
        (" | should pass", "not_run"),
        (" | not passed", "not_run"),
        (" | Passed / Failed / Not Run", "not_run"),
        (" | Passed (not run)", "not_run"),
        ("Not run: no database | Passed", "not_run"),
        ("Passed", "not_run"),
    ],
)
def test_nothing_unrun_counts_as_passed(cells, expected):
    table = f"| Test | Expected | Actual | Status |\n|:--|--|--|--|\n| unit | Passed | {cells} |\n"
    assert parse_results(windows("### Test Results\n" + table)) == [expected]


def test_every_sessions_results_are_read_and_no_other_table():
    table = "| Test | Status |\n|-|-|\n| a | Passed |\n| | |\n"
    text = f"### Test Results\n{table}```\n{table}```\n### Errors\n{table}## Test Results\n{table}"
    assert len(parse_results(text)) == 2


@pytest.mark.parametrize(
    ("typed", "status"),
    [
        ("completed", "complete"),
        ("✅ Complete", "complete"),
        ("🔄 in-progress", "in_progress"),
        ("incomplete", "pending"),
        ("~~complete~~ reopened", "pending"),
        ("\n- complete the docs", "pending"),
    ],
)
def test_statuses_as_people_type_them(typed, status):
    assert parse_plan(f"### Phase 1\n- **Status:** {typed}\n").phases[0].status == status
