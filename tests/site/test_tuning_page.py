import shlex
from urllib.parse import parse_qs

from pua_lib import charts, load, load_policy, replay
from pua_lib.analysis.tuning import thresholds
from pua_lib.cli.tune import _levels
from tests.analysis.tuning.planted import logs_of, retries


def test_the_controls_list_the_sessions_that_their_command_would_nudge(tmp_path, visit):
    runs = [(retries(2), None, {"session": "<b>\"&'"}), (retries(5), None), ("rrrr", None)]
    logs_of([*runs, ("", None)]).save(tmp_path / "store")
    logs = load(tmp_path / "store")
    (tmp_path / "page.html").write_text(f'<meta charset="utf-8">{charts.explorer(logs)}')
    with visit(tmp_path / "page.html") as page:
        assert page.inner_text("[aria-live] b") == "2 of 4 sessions would be nudged."
        page.select_option("[name=common]", "2")
        page.select_option("[name=loop]", "5")
        listed, words = page.locator("li").all_inner_texts(), shlex.split(page.inner_text("output"))
    assert listed == [
        "<b>\"&' at call 5: error, attempt 2 (new)",
        "s0001 at call 5: error, attempt 2",
    ]
    assert words[-5:] == ["--levels", "2,3,4,5", "--levels", "loop=5,6,7,8", "--adopt"]
    (_, common), own = _levels(words[-4]), dict([_levels(words[-2])])
    steps = replay(logs, thresholds.with_kinds(thresholds.with_levels(load_policy(), common), own))
    assert steps[steps.nudge].groupby("session")["index"].min().to_dict() == {
        "<b>\"&'": 5,
        "s0001": 5,
    }


def test_the_bundled_page_shows_a_real_tuning_whose_links_lead_to_sessions(site, visit):
    with visit(site / "tuning.html", viewport={"width": 1280, "height": 800}) as page:
        page.wait_for_selector(".scatterlayer .point")
        assert {"Preset pua", "Cline"} <= set(page.locator(".legendtext").all_text_contents())
        assert "developed on them" in page.inner_text("article")
        overhangs = page.locator("article table").evaluate_all(
            "tables => tables.map(table => table.rows[0].getBoundingClientRect().right"
            " - table.closest('article').getBoundingClientRect().right)"
        )
        assert max(overhangs) <= 0
        page.select_option("[name=common]", "5")
        first = page.locator(".pua-explorer li a").first
        session = first.get_attribute("title")
        first.click()
        page.wait_for_url("**/timeline.html*")
        assert parse_qs(page.url.partition("#")[2])["session"] == [session]
        page.go_back()
        assert page.input_value("[name=common]") == "5"
