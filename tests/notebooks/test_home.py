import re

from pua_lib.resources import resource
from tests.analysis.planted import load, play
from tests.notebooks.running import cells, section
from tests.samples import Claude

FIXES, NUDGES, ALSO = "Fix these first", "When to nudge", "Also in these logs"


def lacking(program, session):
    log = Claude(session)
    for number in range(8):
        log.shell(f"{program} {number}", 127, f"bash: {program}: command not found")
    return log


def test_three_fixes_lead_each_with_its_cost_and_what_to_do(tmp_path):
    programs = "jq", "rg", "make", "cargo"
    logs = [lacking(name, f"{name}-{number}") for name in programs for number in range(3)]
    items = re.findall("<li>.*?</li>", section("index", FIXES, load(tmp_path, *logs)).markup)
    assert len(items) == 3
    for item in items:
        assert re.search(r"Cost <b>.*\d+ calls", item)
        assert "Install it with" in item
        assert "Tell the agent" in item


def test_a_trivial_gap_is_not_a_fix(tmp_path):
    once = Claude().shell("jq .", 127, "bash: jq: command not found")
    shown = section("index", FIXES, load(tmp_path, once)).words
    assert "Nothing needs fixing" in shown
    assert "small or gone" in shown


def test_the_precision_of_nudges_is_everywhere_that_of_the_manual():
    readme = (resource("docs").parent / "README.md").read_text("utf-8")
    home = "\n".join(text for _, text in cells(resource("notebooks") / "index.ipynb"))
    method = (resource("docs") / "pressure.md").read_text("utf-8")
    for page in readme, home:
        quoted = re.findall(r"(?m)^\| `(\w+)`.*?\| (\d+ of .*?) \| (\d+ of .*?) \|$", page)
        assert [policy for policy, *_ in quoted] == ["stuck", "pua"]
        for policy, precision, recall in quoted:
            assert f"| `{policy}` | {precision} | {recall}" in method


def test_the_tuner_is_not_quoted_against_the_recommended_policy(tmp_path):
    shown = section("index", NUDGES, load(tmp_path, "aa", "eP"), "pua").words
    assert "replays pua, which would nudge 1 of 2 sessions" in shown
    assert "too few to tell" in shown
    assert "your policy" not in shown


def test_a_calm_history_has_no_loop_claim_or_session_to_show(tmp_path):
    shown = section("index", ALSO, load(tmp_path, play("eP").say("I fixed it."), "aeP"), "pua")
    assert "20% of calls failed" in shown.words
    assert not re.search("retry loops|claims of success|worth a look", shown.words)


def test_loops_claims_and_the_hardest_session_are_shown(tmp_path):
    shown = section("index", ALSO, load(tmp_path, play("aeaea").say("I fixed it."), "aaa"), "pua")
    assert "50% of retry loops go unseen by the pua policy" in shown.words
    assert "100% of claims of success" in shown.words
    assert "worth a look Session s01 made 3 calls" in shown.words
