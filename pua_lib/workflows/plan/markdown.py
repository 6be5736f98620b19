"""The text of plan records, in the formats of PlanWeft and planning-with-files."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple, cast

from pua_lib.detect.markdown import unfenced
from pua_lib.workflows.marks import Mark

PhaseStatus = Literal["pending", "in_progress", "complete"]
Handoff = Literal["complete", "not_required", "pending"]
Result = Literal["passed", "failed", "not_run"]

HEADING = r" {0,3}(#{1,6})[ \t]+(.*)"
STATUS = r"(?i)\*\*Status(?::\*\*|\*\*:)[^\w\n~]*+(in[ -]progress|complete(?=d\b)|\w*)"
STATUS_TAG = r"\[(pending|in_progress|complete)\]"
PLACEHOLDER = r"(?i)\[[^\]]*+\]|<[^<>:]*+>|(?:todo|tbd|\.\.\.|…)\.?"
HANDOFF_HEADING = "## Documentation Handoff"
HANDOFF_MARKER = r"<!-- planweft-docs-status: (\w+) -->"
# The bullets that each claim needs.
HANDOFF_NEEDS: dict[Handoff, tuple[str, ...]] = {
    "complete": ("Documents considered", "Rationale / evidence", "Next action"),
    "not_required": ("Rationale / evidence",),
}
UNRUN = r"(?i)\b(?:not[ _-](?:yet )?(?:run|executed)|never ran|skipped)\b|未运行|未执行"
RESULTS: dict[Result, str] = {
    "passed": r"(?i)[✅✓✔]\ufe0f?|[✅✓✔\ufe0f ]*+pass(?:ed)?[ ✅✓✔\ufe0f.]*+(?:\([^()]*+\))?",
    "failed": r"(?i)[❌✗✘].*|fail(?:ed)?\b.*",
}


class Section(NamedTuple):
    depth: int
    title: str
    lines: list[str]


class Phase(NamedTuple):
    title: str
    status: PhaseStatus


class Plan(NamedTuple):
    """What `task_plan.md` says. A part that is absent or still a placeholder is None."""

    goal: str | None
    phase: str | None
    next_step: str | None
    phases: tuple[Phase, ...]
    handoff: Handoff

    def having(self, status: PhaseStatus) -> int:
        return sum(phase.status == status for phase in self.phases)

    @property
    def mark(self) -> Mark:
        return Mark(
            sign="plan",
            phases_total=len(self.phases),
            phases_complete=self.having("complete"),
            phases_in_progress=self.having("in_progress"),
        )


def parse_plan(text: str) -> Plan:
    sections = _sections(text)
    phases = tuple(_phases(sections))
    # The statuses are what the gate goes by, so they outrank the Current Phase section.
    working = next((phase.title for phase in phases if phase.status == "in_progress"), None)
    return Plan(
        goal=_said(sections, "goal"),
        phase=working or _said(sections, "current phase"),
        next_step=_said(sections, "next step"),
        phases=phases,
        handoff=check_handoff(text),
    )


def check_handoff(text: str) -> Handoff:
    """Whether the section has the form that its claim needs. What it says is not judged."""
    lines = [line.rstrip() for line in unfenced(text)]
    markers = [line for line in lines if re.match(r"\s*+<!--\s*+planweft-docs-status", line)]
    if lines.count(HANDOFF_HEADING) != 1 or len(markers) != 1:
        return "pending"
    after = lines[lines.index(HANDOFF_HEADING) + 1 :]
    section = list(takewhile(lambda line: not line.startswith("## "), after))
    marker = re.fullmatch(HANDOFF_MARKER, markers[0])
    if not marker or marker[1] not in HANDOFF_NEEDS or markers[0] not in section:
        return "pending"
    claim = cast(Handoff, marker[1])
    bullets = (line.partition(":") for line in _uncommented("\n".join(section)).split("\n"))
    filled = {label for label, _, value in bullets if _filled(value)}
    return claim if all(f"- {need}" in filled for need in HANDOFF_NEEDS[claim]) else "pending"


def parse_results(progress: str) -> list[Result]:
    """Of each row of a Test Results table. What is not plainly passed or failed was not run."""
    sections = [part for part in _sections(progress) if part.title.lower() == "test results"]
    return [result for section in sections for result in _results(section.lines)]


def _uncommented(text: str) -> str:
    # An opening inside backticks starts no comment.
    return re.sub(r"(?s)(?<!`)<!--.*?(?:-->|\Z)", "", text)


def _sections(text: str) -> list[Section]:
    sections = [Section(0, "", [])]
    for line in _uncommented("\n".join(unfenced(text))).split("\n"):
        if "#" in line and (heading := re.match(HEADING, line)):
            sections.append(Section(len(heading[1]), heading[2].strip(), []))
        elif line.strip():
            sections[-1].lines.append(line.strip())
    return sections


def _filled(value: str) -> str | None:
    value = value.strip()
    return None if not value or re.fullmatch(PLACEHOLDER, value) else value


def _said(sections: list[Section], title: str) -> str | None:
    bodies = (part.lines for part in sections if (part.depth, part.title.lower()) == (2, title))
    return _filled("\n".join(next(bodies, [])))


def _phases(sections: list[Section]) -> Iterator[Phase]:
    for at, section in enumerate(sections):
        if section.depth == 3 and re.match(r"Phase(?![a-z])", section.title):
            lines = [section.title, *section.lines]
            while (at := at + 1) < len(sections) and sections[at].depth > 3:
                lines += sections[at].lines
            text = "\n".join(lines)
            said = re.search(STATUS, text) or re.search(STATUS_TAG, text)
            word = re.sub("[ -]", "_", said[1].lower()) if said else ""
            status = cast(PhaseStatus, word if word in ("in_progress", "complete") else "pending")
            yield Phase(re.sub(STATUS_TAG, "", section.title).strip(), status)


def _results(lines: list[str]) -> Iterator[Result]:
    header: list[str] = []
    for line in lines:
        cells = [cell.strip(" \t*`") for cell in re.split(r"(?<!\\)\|", line.removeprefix("|"))]
        lowered = [cell.lower() for cell in cells]
        if "|" not in line or not line.strip("|-: \t"):
            continue
        if not header or (lowered[0] == header[0] and "status" in lowered):
            header = lowered
        elif _filled(cells[0]):
            row = dict(zip(header, cells, strict=False))
            yield _result(row.get("status", ""), row.get("actual", ""))


def _result(status: str, actual: str) -> Result:
    if re.search(UNRUN, status) or re.match(UNRUN, actual):
        return "not_run"
    return next((result for result in RESULTS if re.fullmatch(RESULTS[result], status)), "not_run")
