from html import unescape

import pandas as pd
import plotly.express as px
import pytest
from markdown import markdown

from pua_lib import charts


@pytest.mark.parametrize("text", ["</script>", "[a](b)", "*a* _b_ `c`", "&lt;", "\\*", "a\n\n# b"])
def test_text_reads_the_same_after_markdown(text):
    shown = markdown(charts.markup("{}", text)).removeprefix("<p>").removesuffix("</p>")
    assert "<" not in shown
    assert unescape(shown) == text


def test_a_table_keeps_our_links_and_nothing_else(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda html, **_: shown.append(html.data))
    frame = pd.DataFrame({"<i>": ["<a href=x>"], "session": 'a"&b', "n": 1200, "empty": None})
    charts.table(frame, session=lambda row: charts.link(row.session, 3))
    (markup,) = shown
    assert (markup.count("<a "), markup.count("<i>"), markup.count("<td")) == (1, 0, 3)
    assert "timeline.html#session=a%22%26b&call=3" in unescape(markup)
    assert ">1,200<" in markup


def test_a_safe_frame_gives_plotly_no_markup_and_no_template():
    text = "<b>%{x}"
    frame = pd.DataFrame({"a": [text], "b": pd.Categorical([text]), text: 1}, index=[text])
    safe = charts.safe(frame)
    trace = px.bar(safe, x=safe.columns[2], y="a", color="b", hover_name=safe.index).data[0]
    assert text not in str(trace.to_plotly_json())
    assert unescape(trace.name) == frame.a.iloc[0] == text


def test_labels_that_shorten_alike_keep_a_bar_each():
    labels = [f"{'a' * 20}{middle}{'z' * 20}" for middle in "12"]
    figure = charts.bars(pd.DataFrame({"name": labels, "calls": [1, 2]}), "calls", "name")
    assert len(set(figure.layout.yaxis.ticktext)) == 1
    assert list(figure.data[0].y) == labels


def test_markup_survives_in_a_table_of_nothing_but_text(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda html, **_: shown.append(html.data))
    charts.table(pd.DataFrame({"session": [charts.link("a")], "host": ["pi"]}, dtype=object))
    assert "<a " in shown[0]


def test_a_template_is_markdown_and_its_values_are_not(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda html, **_: shown.append(html.data))
    charts.say("**{}** `{:>2}` *{}* [a](b.ipynb)", "*x*", 1, "[y](z)")
    assert '<b>*x*</b> <code> 1</code> <i>[y](z)</i> <a href="b.ipynb">a</a>' in unescape(shown[0])
    assert "*" not in shown[0]


def test_a_bar_of_dollars_shows_its_figure():
    (bars,) = charts.bars(pd.DataFrame({"name": ["a"], "dollars": [1.5]}), "dollars", "name").data
    assert bars.texttemplate == "%{x:$,.2f}"
