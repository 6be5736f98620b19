import json

# A query, and a page that must be among the first three.
QUERIES = {
    "--policy": "pressure",
    "--verify": "workflows",
    "--no-text": "privacy",
    "pua tune --levels": "tuner",
    "start a loop": "workflows",
    "how do I install the hooks": "live",
    "uninstall": "live",
    "debounce": "pressure",
    "forgetting": "store",
    "github pages": "privacy",
    "pi-pua-x": "moving-over",
    "find a session by date": "timeline",
    "masked failure": "failures",
    "压力": "zh",
    "安装": "zh",
    "迁移": "zh",
}


def test_ordinary_queries_find_their_page(site, visit):
    found = {}
    with visit(site / "getting-started.html") as page:
        box, status = page.get_by_placeholder("Search"), page.locator(".md-search-result__meta")
        for query in QUERIES:
            box.fill("")
            box.press("End")
            status.get_by_text("Type to start searching").wait_for()
            box.fill(query)
            box.press("End")
            status.get_by_text("matching").wait_for()
            links = page.locator(".md-search-result__item > a:first-child")
            found[query] = links.evaluate_all("all => all.map(a => a.href.split('/').pop())")[:3]
    assert found["start a loop"][0] == "workflows.html"
    assert found["find a session by date"][0] == "timeline.html"
    assert {q: top for q, top in found.items() if f"{QUERIES[q]}.html" not in top} == {}


def test_a_notebook_is_found_by_its_words_and_not_by_its_code(site):
    entries = json.loads((site / "search" / "search_index.json").read_text("utf-8"))["docs"]
    text = " ".join(each["text"] for each in entries if each["location"].startswith("gaps.html"))
    assert "Worth acting on" in text
    assert not [each["title"] for each in entries if "¶" in each["title"]]
    assert not [code for code in ("pua_lib", "groupby", "Copied!", "Show code") if code in text]
