import random
from math import floor

import pytest

from pua_lib import charts, load, load_policy, replay, tune
from pua_lib.core.events import Arrival, Prompt
from tests.analysis.tuning.planted import call, logs_of
from tests.samples import Claude

BASES = {
    "default": "",
    "stuck": 'extends = "stuck"',
    "own": 'extends = "tuned"\nfrustration.effect = "lift"\npressure.max_nudges = 3\n'
    "[models.a]\nlevels = [1, 2, 3, 4]\n[models.b]\nmax_nudges = 1\ndecay = 0.5",
}


def eventful(sessions):
    """With all that moves a level besides a failure: prompts, frustration and late results."""
    rng, runs = random.Random(5), [("", None)]
    for number in range(sessions - 1):
        story = rng.choices("SFPxe.", [6, 2, 1, 1, 4, 3], k=rng.randint(5, 30))
        late = call("S")._replace(uid="late", late=True)
        story.insert(2, late)
        story.insert(rng.randint(3, len(story)), Arrival(call="late"))
        for frustrated in (True, False):
            story.insert(rng.randint(0, len(story)), Prompt(frustrated_default=frustrated))
        runs.append((story, rng.choice([True, False, None]), {"model": "abc"[number % 3]}))
    return logs_of(runs)


def write_page(folder, logs, policy="pua"):
    (folder / "other.html").write_text("Another page")
    (folder / "page.html").write_text(f'<meta charset="utf-8">{charts.explorer(logs, policy)}')
    return folder / "page.html"


def choose(page, signal, levels):
    page.wait_for_selector("[data-ladder]")
    page.select_option("[name=signal]", signal)
    for level, threshold in enumerate(levels, 1):
        page.get_by_label(f"L{level}", exact=True).fill(str(threshold))


def shown(page, ladder):
    rows = page.locator(f"[data-ladder={ladder}]").all()
    return [row.locator("td").all_inner_texts()[1:] for row in rows]


def cells(rows):
    return [
        [
            f"{row['threshold']:g}",
            f"{row['sessions']:,}",
            f"{row['nudges']:,}",
            f"{row['nudges_per_100']:.2f}",
            f"{floor(100 * row['gave_way'] + 0.5)}%" if row["nudges"] else "-",
            f"{row['calls_after']:g}" if row["nudges"] else "-",
            f"{row['failed']} of {row['labelled']}",
        ]
        for row in rows
    ]


@pytest.mark.parametrize(("base", "sessions"), [("default", 5), *((name, 25) for name in BASES)])
def test_each_level_matches_the_library(base, sessions, visit, tmp_path):
    (tmp_path / "base.toml").write_text(BASES[base])
    logs, policy = eventful(sessions), load_policy(tmp_path / "base.toml")
    choices = [
        (policy.pressure.signal, [3, 4, 6, 9]),
        ("decay", [1.5, 2.25, 3, 4]),
        ("steps", [10, 15, 20, 25]),
    ]
    with visit(write_page(tmp_path, logs, policy)) as page:
        for signal, levels in choices:
            choose(page, signal, levels)
            _, figures, text = tune(logs, policy, signal=signal, levels=levels)
            assert shown(page, "chosen") == cells(figures["levels"])
            assert shown(page, "in_use") == cells(figures["ladders"]["in_use"]["rows"])
            copied = page.input_value("textarea")
            assert copied.partition("version")[2] == text.partition("version")[2]
            (tmp_path / "copied.toml").write_text(copied)
            nudged = replay(logs, tmp_path / "copied.toml").query("nudge").session.nunique()
            total = page.inner_text("[data-shows=total]")
            assert total == f"{nudged} of {sessions} sessions nudged"


def test_a_choice_survives_the_back_button_and_a_wrong_one_gives_no_policy(visit, tmp_path):
    with visit(write_page(tmp_path, eventful(5))) as page:
        choose(page, "total", [3, 4, 6, 9])
        before = shown(page, "chosen"), page.input_value("textarea")
        page.goto((tmp_path / "other.html").as_uri())
        page.go_back()
        page.wait_for_selector("[data-ladder]")
        assert (shown(page, "chosen"), page.input_value("textarea")) == before
        assert page.input_value("[name=L4]") == "9"
        page.click("button")
        assert page.inner_text("button") == "Copied"
        page.fill("[name=L2]", "3")
        assert "each above the one before" in page.inner_text("[data-shows=total]")
        assert (shown(page, "chosen"), page.input_value("textarea")) == ([], "")


def test_a_command_carries_the_logs_unless_they_are_private(tmp_path):
    eventful(5).save(tmp_path / "secret logs")
    asked = {"model": "a", "host": "pi", "policy": "stuck"}
    told = charts.command(load(tmp_path / "secret logs", **asked), "tune", "-o", "p.toml")
    assert f"pua tune &#39;{tmp_path}/secret logs&#39; --policy stuck" in told
    hidden = charts.command(load(tmp_path / "secret logs", no_text=True, **asked), "tune")
    assert hidden == "<code>pua tune LOGS --policy stuck --host pi --model MODEL</code>"


def test_a_text_free_page_keeps_the_words_of_a_policy_to_itself(visit, tmp_path):
    (tmp_path / "base.toml").write_text(
        'guard.exclusions = ["secret/*"]\nmodels."secret-model".max_nudges = 1'
    )
    log = Claude().shell("pytest", 1).write(tmp_path / "a.jsonl")
    logs = load(log, policy=tmp_path / "base.toml", no_text=True)
    with visit(write_page(tmp_path, logs, tmp_path / "base.toml")) as page:
        page.wait_for_selector("[data-ladder]")
        copied = page.input_value("textarea")
        assert shown(page, "in_use")[0] == ["2", "0", "0", "0.00", "-", "-"]
    assert "secret" not in copied
    assert "text-free" in copied


def test_no_column_of_the_site_is_cut(site, visit):
    with visit(site / "tuning.html", viewport={"width": 1280, "height": 800}) as page:
        page.wait_for_selector("[data-ladder]")
        overhangs = page.locator("article table").evaluate_all(
            "tables => tables.map(table => table.rows[0].getBoundingClientRect().right"
            " - table.closest('article').getBoundingClientRect().right)"
        )
    assert len(overhangs) > 5
    assert max(overhangs) <= 0
