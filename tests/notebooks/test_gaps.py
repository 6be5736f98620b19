import pua_lib
from pua_lib.charts.text import escape
from tests.analysis.planted import load, play
from tests.notebooks.running import section
from tests.samples import Claude

COSTLIEST = "What costs the most?"


def test_each_bar_has_its_gaps_title_above_it():
    logs = pua_lib.load(host="pi")
    figure = section("gaps", COSTLIEST, logs).figure
    labels = figure.layout.annotations
    assert {label.y for label in labels} == {y for bars in figure.data for y in bars.y}
    assert labels[0].text.startswith(f"1. {pua_lib.gaps(logs).title[0][:20]}")


def test_a_clean_log_has_no_gap_to_draw(tmp_path):
    assert section("gaps", COSTLIEST, load(tmp_path, ".")).words == "No gaps in 1 call."


def test_an_instruction_is_shown_whole_for_pasting():
    logs = pua_lib.load(host="pi")
    instruction = pua_lib.gaps(logs).query("headline").instruction.dropna().iloc[0]
    shown = section("gaps", "What to fix first", logs, needs=[COSTLIEST])
    assert f'"pua-paste"><code>{escape(instruction)}</code>' in shown.markup


def test_the_only_project_has_all_of_a_cost_that_rounds_to_nothing(tmp_path):
    logs = load(tmp_path, play(".", Claude(model="claude-sonnet-4-5")))
    assert "$0.00, 100% of the total" in section("cost", "By project", logs).words
