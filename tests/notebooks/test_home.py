import re

import pua_lib
from pua_lib.fixes import record
from pua_lib.resources import resource
from tests.analysis.planted import load
from tests.in_process import pua  # noqa: F401
from tests.notebooks.running import cells, section
from tests.samples import Claude

FIXES, NUDGES = "Fix these first", "When to nudge"


def lacking(program, session, **facts):
    log = Claude(session, **facts)
    for number in range(8):
        log.shell(f"{program} {number}", 127, f"bash: {program}: command not found")
    return log


def test_three_fixes_lead_each_with_its_cost_and_what_to_do(tmp_path):
    programs = "jq", "rg", "make", "cargo"
    logs = [lacking(name, f"{name}-{number}") for name in programs for number in range(3)]
    items = re.findall("<div><p>.*?</div>", section("index", FIXES, load(tmp_path, *logs)).markup)
    assert len(items) == 3
    for item in items:
        assert re.search(r"Cost <b>.*\d+ calls", item)
        assert "Install <code>" in item


def test_a_trivial_gap_is_not_a_fix(tmp_path):
    once = Claude().shell("jq .", 127, "bash: jq: command not found")
    shown = section("index", FIXES, load(tmp_path, once)).words
    assert "Nothing needs fixing" in shown
    assert "0 of 1 worth a change" in shown


def test_the_precision_of_nudges_is_that_of_the_manual():
    home = "\n".join(text for _, text in cells(resource("notebooks") / "index.ipynb"))
    manual = "\n".join(page.read_text("utf-8") for page in resource("docs").glob("*.md"))
    quoted = re.findall(r"\d+ of \d+: .*?\)", home)
    assert quoted
    assert [figure for figure in quoted if figure not in manual] == []


def test_the_policy_in_use_is_replayed(tmp_path):
    shown = section("index", NUDGES, load(tmp_path, "aa", "eP"), "pua").words
    assert "pua would nudge 1 of 2 sessions" in shown


def test_an_adopted_fix_leads_both_pages_with_its_verdict(tmp_path, pua):  # noqa: F811
    logs = load(tmp_path / "logs", *(lacking("jq", f"s{number}") for number in range(3)))
    gap = pua_lib.gaps(logs).iloc[0]
    assert pua("gaps", "logs", "--adopt", gap.id).returncode == 0
    home = section("index", "Where coding agents get stuck", logs).words
    assert home == f"Your fix, too early: {gap.title.replace('`', '')}."
    assert "Nothing needs fixing" in section("index", FIXES, logs).words
    assert "too early" in section("gaps", "Did your fixes work?", logs).words


def test_a_fix_adopted_in_one_of_two_projects_is_still_to_do_on_both_pages(tmp_path):
    names = [(name, number) for name in ("shop", "blog") for number in range(3)]
    logs = load(tmp_path, *(lacking("jq", f"{it}{n}", cwd=f"/work/{it}") for it, n in names))
    (id,) = pua_lib.gaps(logs).id
    record.add(record.Entry(id, "adopt", "2026-01-01", "shop"))
    assert "1 of 1 worth a change" in section("index", FIXES, logs).words
    assert "Worth acting on: 1." in section("gaps", "Gaps", logs).words
    assert "shop 2026-01-01" in section("gaps", "Did your fixes work?", logs).words
