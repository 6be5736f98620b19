import json
import re
import shlex
import socket
from http.client import HTTPConnection
from threading import Thread
from types import SimpleNamespace

import nbformat
import pytest
import yaml

import pua_lib
from pua_lib.resources import resource
from pua_lib.site import build, copies
from pua_lib.site.report import Report
from pua_lib.site.serve import LOOPBACK, listen
from tests.site.conftest import downloaded, go_to, run_python
from tests.site.test_notebooks import write_notebook

KEY = "ghp_" + "a1B2" * 9
MARKUP = "</script><img src=x onerror=alert(1)>[a](b.md)"


def write_log(path, calls, cwd="/home/dana/shop", model="m", prompt="hello"):
    """A Claude Code log of (tool, command, output, failed) calls."""
    messages = [{"role": "user", "content": prompt}]
    for at, (tool, command, output, failed) in enumerate(calls):
        use = {"type": "tool_use", "id": f"t{at}", "name": tool, "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": f"t{at}", "content": output}
        messages += [
            {"role": "assistant", "id": f"m{at}", "model": model, "content": [use]},
            {"role": "user", "content": [result | {"is_error": failed}]},
        ]
    records = (
        {"type": message["role"], "uuid": f"u{at}", "sessionId": "s1", "cwd": cwd}
        | {"timestamp": f"2026-01-01T10:{at:02}:00Z", "message": message}
        for at, message in enumerate(messages)
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def all_text(folder):
    return "".join(
        path.read_text("utf-8", "ignore") for path in folder.rglob("*") if path.is_file()
    )


@pytest.fixture
def tiny(tmp_path):
    return write_log(tmp_path / "tiny.jsonl", [("Bash", "ls plantedfolder", "a.txt", False)])


def test_the_manuals_workflow_publishes_a_tiny_log_without_a_private_word(pua, tiny, tmp_path):
    page = (resource("docs") / "team.md").read_text("utf-8")
    workflow = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    steps = workflow["jobs"]["weekly"]["steps"]
    pua_lib.ingest(tiny, store=tmp_path / "team-store", person="plantedperson")
    command = re.search("pua report .*", page)[0]
    (tmp_path / "plantedpolicy.toml").write_text("pressure.max_nudges = 2")
    # A notebook that loads the logs for itself, and was saved with text in its output.
    own = write_notebook(
        tmp_path / "own" / "b.ipynb",
        "pua_lib.load('../' + 'tiny' + '.jsonl').calls[['tool', 'command']]",
    )
    saved = nbformat.read(own, 4)
    saved.cells[0].source = saved.metadata["widgets"] = "LOGS = ['plantedfolder']"
    saved.cells[1].outputs = [nbformat.v4.new_output("stream", text="plantedfolder")]
    nbformat.write(saved, own)
    more = "--policy", "plantedpolicy.toml", "--project", "/home/dana/shop", "--notebooks", "own"
    done = pua(*shlex.split(command)[1:], *more)
    assert done.returncode == 0, done.stderr
    assert "text-free" in done.stdout
    (upload,) = (step for step in steps if "upload-pages-artifact" in step.get("uses", ""))
    site = tmp_path / upload["with"]["path"]
    assert "Not shown" in (site / "replay.html").read_text("utf-8")
    assert "<b>Your logs.</b> Text-free" in (site / "index.html").read_text("utf-8")
    assert "--project …" in (site / "getting-started.html").read_text("utf-8")
    assert "<td>Bash</td>" in (site / "b.html").read_text("utf-8")
    assert not (site / "audit.html").exists()
    text = all_text(site)
    private = "plantedfolder", "plantedp", "dana/shop", "tiny.jsonl", str(tmp_path)
    assert not [word for word in private if word in text]


@pytest.fixture(scope="module")
def own_site(tmp_path_factory):
    """A filtered report with text, on a hostile log, with one notebook edited and one added."""
    home = tmp_path_factory.mktemp("own")
    failure = ("Bash", f"make {KEY} {MARKUP}", f"Exit code 2\nError: {MARKUP} kim@corp.dev", True)
    calls = [failure] * 20 + [(MARKUP, "x", "plantedcontent", False)]
    write_log(home / "a.jsonl", calls, f"/home/dana/{MARKUP}", MARKUP, "plantedprompt")
    write_notebook(home / "own" / "tuning.ipynb", "# Tuning\n\nMy own words.")
    added = write_notebook(
        home / "own" / "my lint 问题.ipynb",
        "# Zebra failures",
        "import pandas, plotly.express as px; px.bar(y=[len(logs.calls)])",
        "pandas.DataFrame({'a': ['=1+1', 'b, \"c\"']})",
        "pandas.DataFrame({'n': range(100)})",
    )
    added.write_bytes(b"\xef\xbb\xbf" + added.read_bytes().replace(b"\n", b"\r\n"))
    report = "report", "a.jsonl", "-o", "out", "--notebooks", "own", "--since", "2025-01-01"
    report += "--compare", "2026-01-01"
    assert "paths and excerpts" in run_python(home, home, "-m", "pua_lib", *report)
    return home / "out"


def test_secrets_stay_out(own_site):
    text = all_text(own_site)
    private = (KEY, "kim@corp.dev", "plantedprompt", "plantedcontent", "/home/dana")
    assert not [word for word in (*private, str(own_site.parent)) if word in text]
    assert "~/a.jsonl" in text


def test_log_text_stays_text(own_site, visit):
    with visit(own_site / "getting-started.html") as page:
        for name in ["index", "gaps", "cost", "patterns", "replay", "timeline"]:
            go_to(page, own_site / f"{name}.html")
            if name == "timeline":
                page.locator(".pua-list a").click()
                page.locator(".point").last.hover(force=True)
                assert "</script><img" in page.locator(".hovertext").text_content()
            assert page.locator("article img, a[href='b.md']").count() == 0
            if name in ("timeline", "cost", "replay"):
                assert MARKUP.removeprefix("</") in page.inner_text("article")


def test_the_gaps_page_compares_around_the_day_given(own_site):
    assert "Around 2026-01-01, there is" in (own_site / "gaps.html").read_text("utf-8")


def test_every_page_says_that_it_is_filtered(own_site):
    for path in own_site.glob("*.html"):
        said = re.findall("--since 2025-01-01</code>. Filters keep whole", path.read_text("utf-8"))
        assert len(said) == 1, path.name


def test_a_users_notebooks_are_pages_like_ours(own_site, visit):
    assert "My own words." in (own_site / "tuning.html").read_text("utf-8")
    assert "Zebra" in (own_site / "search" / "search_index.json").read_text("utf-8")
    with visit(own_site / "index.html") as page:
        page.locator(".md-sidebar--primary label.md-nav__link", has_text="Your notebooks").click()
        page.get_by_role("link", name="Zebra failures").click()
        page.locator(".trace").first.wait_for(state="attached")
        assert downloaded(page) == [["", "a"], ["0", "'=1+1"], ["1", 'b, "c"']]
        buttons = page.locator(".pua-csv").all_inner_texts()
        assert buttons == ["Download CSV", "Download only what is shown"]


@pytest.mark.parametrize("folder", ["typo", "out/notebooks"])
def test_a_folder_without_notebooks_or_inside_the_report_is_refused(pua, tiny, tmp_path, folder):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / build.MARKER).touch()
    write_notebook(tmp_path / "out" / "notebooks" / "gaps.ipynb", "1")
    done = pua("report", tiny, "-o", "out", "--notebooks", folder)
    assert (done.returncode, folder in done.stderr.replace("\\", "/")) == (1, True)


def test_a_foreign_folder_is_refused(pua, tiny, tmp_path):
    done = pua("report", tiny, "-o", tmp_path)
    assert (done.returncode, "is not a report" in done.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == [tiny]


def report(text=False):
    return SimpleNamespace(logs=SimpleNamespace(text=text))


def build_with(monkeypatch, folder, *names, text=False):
    def write(_, site):
        for name in names:
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (site / name).write_text(name)

    with monkeypatch.context() as patch:
        patch.setattr(build, "render", write)
        build.build(report(text), folder)


def test_a_rebuild_replaces_only_its_own_files(monkeypatch, tmp_path):
    build_with(monkeypatch, tmp_path, "old.html")
    (tmp_path / "CNAME").write_text("mine")
    build_with(monkeypatch, tmp_path, "new.html")
    assert {path.name for path in tmp_path.iterdir()} == {build.MARKER, "CNAME", "new.html"}


def test_a_build_writes_only_inside_its_folder(monkeypatch, tmp_path):
    def fail(_, site):
        assert site.is_relative_to(tmp_path / "out")
        raise KeyboardInterrupt

    monkeypatch.setattr(build, "render", fail)
    with pytest.raises(KeyboardInterrupt):
        build.build(report(), tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("code", "error", "words"),
    [
        ("1/0", pua_lib.PuaError, r"broken\.ipynb failed in code cell 2 .*: ZeroDivisionError"),
        ("raise KeyboardInterrupt", KeyboardInterrupt, None),
    ],
)
def test_a_failed_build_leaves_the_last_site(monkeypatch, tiny, tmp_path, code, error, words):
    build_with(monkeypatch, tmp_path / "out", "index.html")
    logs = pua_lib.load(tiny, no_text=True)
    broken = write_notebook(tmp_path / "broken.ipynb", code)
    monkeypatch.setattr(copies, "sources", lambda: [broken])
    with pytest.raises(error, match=words):
        build.build(Report(logs, pua_lib.load_policy()), tmp_path / "out")
    assert (tmp_path / "out" / "index.html").read_text() == "index.html"
    assert {path.name for path in (tmp_path / "out").iterdir()} == {build.MARKER, "index.html"}
    assert {path.name for path in tmp_path.iterdir()} == {"out", "broken.ipynb", "tiny.jsonl"}


def test_a_report_is_served_to_loopback_names_only(tmp_path):
    with listen(tmp_path, 0) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        statuses = []
        for host in ("localhost:8000", "other.example"):
            connection = HTTPConnection(LOOPBACK, server.server_port)
            connection.request("GET", "/", headers={"Host": host})
            statuses.append(connection.getresponse().status)
        server.shutdown()
    assert statuses == [200, 403]


def test_a_busy_port_is_a_clear_error(tmp_path):
    with socket.create_server((LOOPBACK, 0)) as busy, pytest.raises(pua_lib.PuaError, match="port"):
        listen(tmp_path, busy.getsockname()[1])
