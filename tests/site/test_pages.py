import json
import re
import shutil
from itertools import combinations
from math import dist
from threading import Thread

import pytest

import pua_lib
from pua_lib.site import access, copies
from pua_lib.site.diagram import diagram
from pua_lib.site.generated import MACHINES
from pua_lib.site.serve import LOOPBACK, listen
from tests.site.conftest import downloaded, go_to

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 700}
CUT_TABLES = """[...document.querySelectorAll("article table")]
    .filter((table) => table.scrollWidth > table.clientWidth + 1
        || table.offsetWidth > table.closest("article").offsetWidth + 1)
    .filter((table) => innerWidth > 600
        || table.dataset.fit !== "scroll" && table.getBoundingClientRect().right > innerWidth + 1)
    .map((table) => table.rows[0].innerText)"""


def pages(site):
    return sorted(site.glob("*.html"))


def test_every_page_draws_offline_and_fits_a_desktop_and_a_phone(site, visit):
    drawn = set()
    with visit(site / "getting-started.html", color_scheme="dark") as page:
        for path in pages(site):
            go_to(page, path)
            for size in DESKTOP, PHONE:
                page.set_viewport_size(size)
                page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
                # Only on a phone may a table scroll, and it must say so.
                page.wait_for_function(f"{CUT_TABLES}.length === 0")
            if page.locator(".js-plotly-plot").count():
                drawn.add(path.stem)
    assert drawn >= {"gaps", "cost", "patterns", "replay"}


def test_the_first_screen_has_the_fixes_and_a_short_navigation(site, visit):
    with visit(site / "index.html", viewport=DESKTOP) as page:
        titles = page.locator(".pua-fixes > div > p:first-child").all()
        assert [title.bounding_box()["y"] < 600 for title in titles] == [True] * 3
        assert page.locator(".md-nav--primary > ul > li").count() <= 10
        page.set_viewport_size(PHONE)
        assert titles[0].bounding_box()["y"] < 600


def test_a_trial_page_needs_a_trial_and_chinese_is_marked(site):
    assert not (site / "trial.html").exists()
    assert '<html lang="zh"' in (site / "zh.html").read_text("utf-8")


def test_pages_are_small_and_complete(site):
    for path in [*pages(site), *site.glob("timelines/*.js")]:
        assert path.stat().st_size < 1_000_000, path.name
        assert "<!-- generated:" not in path.read_text("utf-8"), path.name


def test_analyses_name_their_logs_and_policy(site):
    for name in [
        "timeline",
        *(source.stem for source in copies.sources() if source.stem != "trial"),
    ]:
        page = (site / f"{name}.html").read_text("utf-8")
        assert re.search("Bundled public logs.*Policy: <code>stuck", page), name
    assert access.is_demo(site)
    assert "A scripted example" in (site / "replay.html").read_text("utf-8")


def test_findings_link_to_places_that_exist(site, visit):
    with visit(site / "index.html") as page:
        links = [link.get_attribute("href") for link in page.locator("article p a").all()]
    assert links
    for name, _, anchor in (link.partition("#") for link in links):
        text = (site / (name or "index.html")).read_text("utf-8")
        assert name == "timeline.html" or not anchor or f'id="{anchor}"' in text


def test_a_long_message_wraps_on_a_wide_screen(site, visit):
    with visit(site / "own-agent.html") as page:
        message = page.locator("pre > code", has_text="3 attempts have ended").first
        assert message.evaluate("code => code.scrollWidth <= code.clientWidth")


def test_code_is_folded_until_asked_for(site, visit):
    with visit(site / "audit.html") as page:
        assert "LOGS = []" not in page.inner_text("article")
        page.get_by_label("Show code").check()
        assert "LOGS = []" in page.inner_text("article")


def test_a_fix_is_copied_as_the_command_line_gives_it(site, visit):
    instructions = pua_lib.gaps(pua_lib.load()).instruction.dropna().tolist()
    with visit(site / "index.html", permissions=["clipboard-read"]) as page:
        page.locator(".pua-paste button").first.click()
        assert page.evaluate("navigator.clipboard.readText()") in instructions


def test_a_long_table_shows_the_rest_when_asked(site, visit):
    with visit(site / "audit.html") as page:
        rows = page.locator("table").last.locator("tbody tr:visible")
        assert rows.count() == 15
        page.locator(".pua-more").last.click()
        assert rows.count() == len(downloaded(page, -1)) - 1


def test_the_site_works_under_a_sub_path(site, browser, tmp_path):
    shutil.copytree(site, tmp_path / "team" / "agents")
    with listen(tmp_path, 0) as server, browser.new_context() as context:
        Thread(target=server.serve_forever, daemon=True).start()
        root, answers = f"http://{LOOPBACK}:{server.server_port}/team/agents/", []
        page = context.new_page()
        page.on("response", answers.append)
        page.goto(root)
        page.get_by_role("link", name="See an example").first.click()
        page.locator(".pua-plot .trace").first.wait_for(state="attached")
        page.get_by_placeholder("Search").press_sequentially("--no-text")
        page.locator(".md-search-result__link[href*='privacy.html']").first.click()
        page.wait_for_url(f"{root}privacy.html*")
        server.shutdown()
    assert [a.url for a in answers if a.status >= 400 or not a.url.startswith(root)] == []
    for path in pages(site):
        assert not re.search(r'(?:href|src)="/', path.read_text("utf-8")), path.name


@pytest.mark.parametrize("name", MACHINES)
def test_the_labels_of_a_diagram_stay_apart(name):
    drawing = diagram(MACHINES[name])
    centres = re.findall(r'<circle cx="(.*?)" cy="(.*?)" r="9"', drawing)
    pairs = combinations([(float(x), float(y)) for x, y in centres], 2)
    assert min(dist(*pair) for pair in pairs) >= 20


def test_a_report_holds_the_notebooks_without_outputs(site):
    for source in copies.sources():
        cells = json.loads((site / "notebooks" / source.name).read_text("utf-8"))["cells"]
        assert not any(cell.get("outputs") for cell in cells)


def test_every_page_is_in_the_navigation(site):
    home = (site / "index.html").read_text("utf-8")
    menu = home[: home.index("<article")]
    assert [path.name for path in pages(site) if f'href="{path.name}"' not in menu] == []
