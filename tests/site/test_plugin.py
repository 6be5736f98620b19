"""MkDocs with our plugin, on a site of one notebook."""

import shutil

import plotly.io as pio
import pytest
from mkdocs_jupyter.config import settings

import pua_lib
from pua_lib.site import copies, plugin
from pua_lib.site.report import Report
from tests.analysis.planted import load
from tests.site.test_notebooks import write_notebook

WRAPPER = '<div class="jupyter-wrapper">'


@pytest.fixture
def render(tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    (tmp_path / "mkdocs.yml").write_text(
        "site_name: a\nuse_directory_urls: false\nplugins: [mkdocs-jupyter: {cache: false}]"
    )
    monkeypatch.setattr(plugin, "resource", tmp_path.joinpath)
    report = Report(load(tmp_path / "logs", "a"), pua_lib.load_policy())

    def build(*codes, own=()):
        ours = [write_notebook(tmp_path / "a.ipynb", *codes)]
        monkeypatch.setattr(copies, "sources", lambda: ours)
        report.notebooks = own
        plugin.render(report, tmp_path / "site")
        return (tmp_path / "site" / "a.html").read_text("utf-8")

    return build


def test_a_page_has_the_outputs_and_neither_remote_scripts_nor_warnings(render, recwarn):
    page = render("import warnings; warnings.warn('names a file')\n%time print(6 * 7 * 101)")
    assert "4242" in page
    assert 'href="notebooks/a.ipynb" download' in page
    assert "mathjax" not in page.lower()
    assert not [each for each in recwarn if "names a file" in str(each.message)]


@pytest.mark.parametrize(
    "changed",
    [
        '<div class="notebook">',
        WRAPPER + '<script src="//scripts.invalid/a.js"></script>',
        WRAPPER + "{{ mermaid_js(resources.mermaid_js_url) }}",
    ],
)
def test_another_template_fails_the_build(render, tmp_path, monkeypatch, changed):
    templates = shutil.copytree(settings.templates_dir, tmp_path / "templates")
    template = templates / "mkdocs_html" / "notebook.html.j2"
    template.write_text(template.read_text("utf-8").replace(WRAPPER, changed), "utf-8")
    monkeypatch.setattr(settings, "templates_dir", str(templates))
    with pytest.raises(pua_lib.PuaError, match=r"a\.ipynb.*other servers.*template"):
        render("1")


def test_charts_are_offline_whatever_a_notebook_asks_for(render):
    page = render(
        "# A\n\n```mermaid\ngraph TD; a-->b\n```",
        "import plotly.express as px, plotly.io as pio; pio.renderers.default = 'colab'",
        "px.bar(y=[1]).show(renderer='notebook_connected'); px.bar(y=[2])",
    )
    assert page.count('class="pua-figure"') == 2
    assert "graph TD" in page and 'class="mermaid"' not in page
    assert pio.renderers["colab"] is not pio.renderers["plotly_mimetype"]


def test_a_broken_link_fails_the_build(render):
    with pytest.raises(pua_lib.PuaError, match=r"could not be built: .*1 warning"):
        render("""pua_lib.charts.say('<a href="gone.md">a</a>')""")


def test_sections_without_data_are_listed_once(render):
    lacks = "pua_lib.charts.enough(False, '3 <calls>');"
    page = render("# A", "6 * 7", "## Empty\n\nIts method.", lacks, "## Full", lacks, "print(1)")
    assert "Its method" not in page
    assert "<em>Empty</em> needs 3 &lt;calls&gt;." in page
    assert 'id="full"' in page


def test_a_page_with_nothing_to_show_is_left_out_with_its_links(render, tmp_path, caplog):
    (tmp_path / "docs" / "manual.md").write_text("See [the page](empty.ipynb#top).")
    empty = write_notebook(tmp_path / "own" / "empty.ipynb", "pua_lib.charts.enough(0, 'a call');")
    assert "empty.html" not in render("# A\n\n[the page](empty.ipynb)", own=[empty])
    assert "See the page." in (tmp_path / "site" / "manual.html").read_text("utf-8")
    assert not (tmp_path / "site" / "empty.html").exists()
    assert "empty.ipynb gets no page: it needs a call" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("Manual.ipynb", None, "would take the place of manual.md; rename"),
        ("b.ipynb", None, r"b\.ipynb failed in code cell 2 \(`1 / 0`\): ZeroDivisionError"),
        *(("b.ipynb", text, "b.ipynb is not a notebook") for text in ("", "[]", "{}", "\xff")),
    ],
)
def test_what_is_wrong_with_a_users_notebook_is_named(render, tmp_path, name, content, words):
    (tmp_path / "docs" / "manual.md").write_text("A page")
    own = write_notebook(tmp_path / "own" / name, "1 / 0")
    if content is not None:
        own.write_bytes(content.encode("latin-1"))
    with pytest.raises(pua_lib.PuaError, match=words):
        render("1", own=[own])
