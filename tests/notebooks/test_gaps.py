import pytest

import pua_lib
from pua_lib.charts.text import escape
from tests.analysis.planted import load, play
from tests.notebooks.running import run, section
from tests.samples import Claude

PRICED = "claude-sonnet-4-5"


def test_every_gap_is_on_the_page_with_its_whole_fix():
    logs = pua_lib.load(host="pi")
    gaps, shown = pua_lib.gaps(logs), run("gaps", logs)
    lists = shown["What to fix first"].markup + shown["The other gaps"].markup
    assert lists.count("<details") == len(gaps) > 3
    for instruction in gaps.instruction.dropna():
        assert f'"pua-paste"><code>{escape(instruction)}</code>' in lists


def test_the_only_project_has_all_of_a_cost_that_rounds_to_nothing(tmp_path):
    logs = load(tmp_path, play(".", Claude(model=PRICED)))
    assert (
        "$0.00, 100% of the total" in section("cost", "Which projects cost the most?", logs).words
    )


def test_a_reply_is_charged_to_the_next_call_or_else_the_last(tmp_path):
    priced, unpriced = (play("aP", Claude(name, model=name)).say("Done.") for name in (PRICED, "z"))
    logs = load(tmp_path, priced, unpriced, Claude("chat", model=PRICED).prompt("Hi").say("Hi."))
    replies = pua_lib.costs(logs).set_index("session")
    assert list(replies["index"][PRICED]) == [0, 1, 1]
    assert replies["index"].isna()["chat"]
    assert len(pua_lib.costs(logs).merge(logs.replies, on=["session", "seq"])) == len(replies)
    calls = pua_lib.costs(logs, by="call").set_index("session").dollars
    first, *rest = replies.dollars[PRICED]
    assert list(calls[PRICED]) == pytest.approx([first, sum(rest)])
    assert calls["z"].isna().all()
