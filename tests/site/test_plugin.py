"""MkDocs with our plugin, on a site of one notebook."""

import shutil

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

    def build(code):
        monkeypatch.setattr(copies, "sources", lambda: [write_notebook(tmp_path / "a.ipynb", code)])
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
    with pytest.raises(pua_lib.PuaError, match=r"a\.ipynb.*template .* not the one expected"):
        render("1")


def test_a_broken_link_fails_the_build(render):
    with pytest.raises(pua_lib.PuaError, match=r"could not be built: .*1 warning"):
        render("""pua_lib.charts.say('<a href="gone.md">a</a>')""")
