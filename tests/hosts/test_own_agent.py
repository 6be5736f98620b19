import re
import subprocess
import sys
from pathlib import Path

import pua_lib
from pua_lib.hosts.own_agent import Line
from tests.hosts.reading import outcomes, read, story
from tests.samples import Own

MANUAL = (Path(__file__).parents[2] / "docs" / "own-agent.md").read_text(encoding="utf-8")
PAGE = MANUAL.partition("## The log format")[2]


def block(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", PAGE)[1]


def test_the_manuals_example(tmp_path):
    (tmp_path / "run.jsonl").write_text(block("json"))
    logs = pua_lib.load(tmp_path)
    rows = pua_lib.replay(logs, "pua")
    assert list(rows.outcome) == ["failed", "failed", "ok", "ok"]
    assert list(rows.level) == [0, 1, 0, 0]
    assert logs.problems.empty


def test_the_manuals_writer(tmp_path):
    subprocess.run([sys.executable, "-c", block("python")], cwd=tmp_path, check=True)
    [(_, events)], problems = read(tmp_path / "run.jsonl")
    assert (outcomes(events), problems) == ([("shell", "failed", 3)], [])


def test_the_manual_names_every_field():
    assert [name for name in Line.__struct_fields__ if f"`{name}`" not in PAGE] == []


def test_an_outcome_overrules_the_code_and_text_is_the_last_resort(session_of):
    log = Own().event("call", command="make", exit_code=130, outcome="interrupted")
    log.event("call", command="make", outcome="unknown").event("call", tool="Edit")
    session, events = session_of(log.event("interrupt").event("compaction"))
    assert [row[1] for row in outcomes(events)] == ["interrupted", "unknown", "unknown"]
    assert (story(events), session.outcomes_from_text) == (
        "Call Call Call Interrupt Compaction",
        False,
    )
    session, events = session_of(Own().event("call", command="x", output="sh: x: not found"))
    assert (outcomes(events), session.outcomes_from_text) == ([("shell", "failed", None)], True)


def test_a_session_line_switches_between_sessions(tmp_path):
    (tmp_path / "a").write_text("".join(Own(name).shell("ls").text() for name in "aba"))
    assert [story(events) for _, events in read(tmp_path / "a").sessions] == ["Call Call", "Call"]


def test_mistakes_are_named(tmp_path):
    log = Own().event("call", command="ls", outcome="success")
    assert "field outcome" in read(log.write(tmp_path / "a")).problems[0].detail
    log.records[0]["pua_events"] = 2
    assert "newer pua-lib" in read(log.write(tmp_path / "a")).problems[0].detail
