"""The Sessions page, in a browser."""

import re
import shutil
from datetime import UTC, datetime
from html import unescape
from threading import Thread

import pytest
from playwright.sync_api import expect

import pua_lib
from pua_lib.charts import link
from pua_lib.site import timelines
from pua_lib.site.review import text_routes
from pua_lib.site.serve import listen
from tests.analysis.planted import load, play
from tests.samples import START, Claude
from tests.site.conftest import downloaded

DAY = 86_400
SHOP, BLOG = "0a1b2c3d-1111-2222-3333-444455556666", "9f8e7d6c-aaaa-bbbb-cccc-ddddeeeeffff"
PHONE = {"viewport": {"width": 375, "height": 700}}
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    shop = Claude(SHOP, cwd="/home/dana/my shop", model="claude-sonnet-4-5", start=START + DAY)
    shop.call("Grep", {"pattern": "def total", "path": "src"}, "src/cart.py")
    shop.shell("make deploy", 1, "Operation not permitted")
    shop.call("Bash", {"command": "make deploy", "dangerouslyDisableSandbox": True})
    shop.call("BashOutput", {"bash_id": "b1"}, "<status>running</status>")
    blog = play("aaaa", Claude(BLOG, cwd="C:\\Users\\dana\\blog", start=START + 3 * DAY))
    long = play("P" + "." * 600 + "e" + "." * 500, Claude("long", gap=1)).say("I fixed it.")
    store, folder = tmp_path_factory.mktemp("store"), tmp_path_factory.mktemp("logs")
    pua_lib.ingest(blog.write(folder / f"{BLOG}.jsonl"), store=store, person="Bo")
    load(folder, shop, long)
    return pua_lib.ingest(folder, store=store)


@pytest.fixture(scope="module")
def sessions_page(site, logs, tmp_path_factory):
    """The bundled site's page, with the data of these logs: a build would take far longer."""
    folder = tmp_path_factory.mktemp("sessions")
    shutil.copytree(site, folder, dirs_exist_ok=True)
    for name, content in timelines.scripts(logs, pua_lib.load_policy("pua")):
        (folder / name).write_text(content, "utf-8")
    return folder / "timeline.html"


def test_a_served_page_shows_the_logs_text_only_under_its_key(sessions_page, logs, browser):
    place = f"timeline.html#session={SHOP}"
    with listen(sessions_page.parent, 0, text_routes(logs)) as server, browser.new_page() as page:
        Thread(target=server.serve_forever, daemon=True).start()
        page.goto(server.address + place)
        button = page.locator(".pua-text-button").first
        button.click()
        expect(page.locator(".pua-quote.asked")).to_contain_text("def total")
        button.click()
        expect(page.locator(".pua-quote")).to_have_count(0)
        page.goto(f"{server.origin}/{place}")
        expect(page.locator(".pua-calls")).to_contain_text("make deploy")
        expect(button).to_have_count(0)
        server.shutdown()


def listed(page):
    expect(page.locator("#pua-sessions .pua-note")).to_contain_text("sessions")
    return page.locator(".pua-list td.session").evaluate_all("all => all.map(td => td.title)")


def day(logs, session):
    started = logs.sessions.set_index("session").started[session]
    return f"{datetime.fromtimestamp(started, UTC):%Y-%m-%d}"


def test_a_session_is_found_by_date_and_back_keeps_the_filter(sessions_page, logs, visit):
    with visit(sessions_page, timezone_id="UTC") as page:
        assert listed(page) == [BLOG, SHOP, "long"]
        page.get_by_label("From").fill(day(logs, SHOP))
        assert listed(page) == [BLOG, SHOP]
        page.get_by_label("To", exact=True).fill(day(logs, SHOP))
        page.get_by_label("Find a session").press("Enter")
        facts = page.locator(".pua-facts")
        expect(facts).to_contain_text(f"{SHOP}.jsonl")
        expect(facts).to_contain_text(day(logs, SHOP))
        page.go_back()
        expect(page.get_by_label("From")).to_be_visible()
        assert listed(page) == [SHOP]


def test_a_session_is_found_as_people_name_it(sessions_page, logs, visit):
    queries = {
        "SONNET shop": [SHOP],
        "/home/dana/my shop/": [SHOP],
        '"C:\\Users\\dana\\blog"': [BLOG],
        "0a1b2c3d…5556666": [SHOP],
        f"./{BLOG}.jsonl": [BLOG],
        day(logs, BLOG): [BLOG],
        "shop blog": [],
    }
    with visit(sessions_page, timezone_id="UTC") as page:
        listed(page)
        for query, sessions in queries.items():
            page.get_by_label("Find a session").fill(query)
            assert listed(page) == sessions, query


def test_the_table_sorts_and_filters_by_its_columns(sessions_page, visit):
    with visit(sessions_page) as page:
        for column, first in [("Calls", "long"), ("Failures", BLOG), ("Cost", SHOP)]:
            page.get_by_role("button", name=column).click()
            assert listed(page)[0] == first
        page.get_by_role("button", name="Cost").click()
        assert listed(page)[0] == SHOP  # an unknown cost is never the lowest
        page.get_by_label("Peak level, at least").fill("2")
        assert listed(page) == [BLOG]
        page.reload()
        assert listed(page) == [BLOG]
        page.get_by_label("Peak level, at least").fill("")
        page.locator("[name=model]").select_option("claude-sonnet-4-5")
        assert listed(page) == [SHOP]
        page.locator("[name=model]").select_option("")
        page.locator("[name=person]").select_option("Bo")
        assert listed(page) == [BLOG]


def test_a_session_has_the_figures_that_the_other_pages_give_it(site, visit):
    with visit(site / "cost.html") as page:
        total = re.search(r"of ([\d,]+ sessions)", page.inner_text("article"))[1]
        row = page.locator("table", has_text="Project").locator("tbody tr").first
        session = row.locator("a").get_attribute("title")
        project, cost = (
            row.locator(f"[data-heading={h}]").inner_text() for h in ("Project", "Dollars")
        )
        page.goto(f"{(site / 'timeline.html').as_uri()}#q={session}&sort=-dollars")
        expect(page.locator("#pua-sessions .pua-note")).to_contain_text(f"of {total}")
        expect(page.locator(".pua-list td.project").first).to_have_text(project)
        expect(page.locator("[data-heading=Cost]").first).to_contain_text(cost)


def test_back_keeps_the_place_in_a_long_list(site, visit):
    with visit(site / "timeline.html") as page:
        page.get_by_role("button", name="Show more").click()
        session = page.locator(".pua-list td.session a").nth(150)
        session.click()
        expect(page.locator(".pua-list")).to_be_hidden()
        page.go_back()
        expect(session).to_be_in_viewport()


def test_the_start_of_an_id_opens_a_session_and_both_tables_download(sessions_page, visit):
    with visit(sessions_page, "#session=lon") as page:
        expect(page.locator(".pua-facts")).to_contain_text("long")
        assert len(downloaded(page)) == 1 + 1102
        page.get_by_role("link", name="All sessions").click()
        expect(page.locator(".pua-list")).to_be_visible()
        assert [row[1] for row in downloaded(page)] == ["session", BLOG, SHOP, "long"]


def test_a_last_call_without_a_result_still_gets_its_reason(sessions_page, visit):
    with visit(sessions_page, f"#session={BLOG}&call=4&why=Lost") as page:
        expect(page.locator(".pua-calls tr").last).to_have_text("Why call 4 was linked. Lost")


def test_rows_say_when_and_what_and_fit_a_phone(sessions_page, visit):
    with visit(sessions_page, f"#session={SHOP}", **PHONE) as page:
        rows = page.locator(".pua-calls tbody tr")
        expect(rows).to_contain_text(
            ["… in src", "not permitted", "escalated retry of call 1", "poll of a running"]
        )
        expect(rows.first.locator("td").nth(1)).to_have_text(re.compile(r"^\d\d:\d\d:\d\d$"))
        assert rows.nth(1).locator("code").last.bounding_box()["width"] > 300


@pytest.mark.parametrize("options", [{}, PHONE], ids=["desktop", "phone"])
def test_a_breach_shows_its_last_check_and_edit_from_other_parts(
    sessions_page, logs, visit, options
):
    breach = pua_lib.audit(logs).query("session == 'long'").iloc[0]
    address = unescape(link("long", breach["index"], why=breach.detail)).split('"')[1]
    with visit(sessions_page, address.removeprefix("timeline.html"), **options) as page:
        expect(page.locator(".reason")).to_contain_text(["Last check: call 0", "pytest", "app.py"])
        expect(page.locator(".why")).to_be_in_viewport()
        expect(page.locator(".chosen")).to_be_in_viewport()
        assert page.locator(".chosen td").first.inner_text() == "1101"
        assert page.locator(".pua-calls tr").count() < timelines.PART_CALLS
        page.get_by_label("Part of the session").select_option("500")
        expect(page.locator(".pua-calls td").first).to_have_text("500")


def test_a_long_session_is_stored_in_parts(logs, monkeypatch):
    monkeypatch.setattr(timelines, "_SHARD_BYTES", 1)
    scripts = dict(timelines.scripts(logs, pua_lib.load_policy("pua")))
    assert len(scripts) == 1 + 2 + 3  # the index, the short sessions, and 1,102 calls


def test_an_odd_address_gets_an_answer(sessions_page, visit):
    with visit(sessions_page, "#session=<b>gone") as page:
        expect(page.locator("article")).to_contain_text("no tool calls of session <b>gone")
        page.goto(f"{sessions_page.as_uri()}#session={SHOP}&call=1&why=<img src=x> call 99")
        expect(page.locator(".reason")).to_have_text(["Why call 1 was linked. <img src=x> call 99"])
        page.goto(f"{sessions_page.as_uri()}#session={BLOG}&call=99")
        expect(page.locator(".pua-facts")).to_contain_text(BLOG)


@pytest.mark.parametrize(
    ("start", "links", "reason"),
    [
        ("index.html", ".pua-fixes a", "Gap: "),
        ("gaps.html", "p a[href*='call=']", "Gap: "),
        ("audit.html", "tr:has-text('no check after the last edit') a", "Rule: "),
    ],
)
def test_a_finding_leads_to_its_call_and_says_why(site, visit, start, links, reason):
    with visit(site / start) as page:
        followed = page.locator(links).first
        call = re.search(r"call=(\d+)", followed.get_attribute("href"))[1]
        followed.click()
        expect(page.locator(".why")).to_contain_text(reason)
        expect(page.locator(".why")).to_be_in_viewport()
        expect(page.locator(".chosen")).to_be_in_viewport()
        assert page.locator(".chosen td").first.inner_text() == call


def test_every_link_to_a_call_has_a_reason(site):
    for path in site.glob("*.html"):
        links = re.findall(r'href="(timeline\.html#[^"]*call=[^"]*)', path.read_text("utf-8"))
        assert [each for each in links if "why=" not in each] == [], path.name
