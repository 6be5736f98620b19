"""Sync, against a loopback server that gives the replies of GitHub's REST documentation."""

import io
import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from typer.testing import CliRunner

from pua_lib.cli.references import references as app
from pua_lib.errors import PuaError
from pua_lib.live import references, references_sync
from pua_lib.live.references_sync import sync

API = "/repos/tanweai/pua"
LATEST, DOWNLOAD = f"{API}/releases/latest", "/codeload/v2"
JD = "references/methodology-jd.md"
RELEASE = {"SKILL.md": "New skill.", JD: "New method.", "references/flavors.md": "Flavors."}
OLD = {"SKILL.md": "My skill.", JD: "Old method.", "references/pressure-prompts.md": "Mine."}


def archive(texts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("tanweai-pua-0a1b2c3/README.md", "Not part of the skill.")
        for name, text in texts.items():
            file.writestr(f"tanweai-pua-0a1b2c3/skills/pua/{name}", text)
    return data.getvalue()


def refusal(status, message, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return status, headers, json.dumps({"message": message}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.replies.get(self.path, refusal(404, "Not Found"))
        if status:  # else hang up
            self.send_response(status)
            length = {} if "Transfer-Encoding" in headers else {"Content-Length": len(body)}
            for name, value in {**length, **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def github(monkeypatch, tmp_path):
    """The server's replies by path, for a test to change."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        server.replies = {
            LATEST: (200, {}, b'{"tag_name": "v2", "prerelease": false}'),
            f"{API}/zipball/v2": (302, {"Location": address + DOWNLOAD}, b""),
            DOWNLOAD: (200, {}, archive(RELEASE)),
        }
        monkeypatch.setenv("GITHUB_API_URL", address)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.chdir(tmp_path)
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.replies
        server.shutdown()


@pytest.fixture
def skill(home):
    folder = home / ".codex/skills/pua"
    (folder / "references").mkdir(parents=True)
    for name, text in OLD.items():
        (folder / name).write_text(text)
    return folder


def tree(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


def test_a_first_sync_installs_the_latest_release_and_a_second_changes_nothing(home):
    first = CliRunner().invoke(app, ["sync"]).stdout
    assert "with v2: 3 added, 0 updated, 0 unchanged" in first
    assert "In use: installed skill in ~/.agents/skills/pua" in first
    assert tree(home / ".agents") == {f"skills/pua/{name}": text for name, text in RELEASE.items()}
    before = (home / ".agents/skills/pua" / JD).stat().st_ino
    assert "0 added, 0 updated, 3 unchanged" in CliRunner().invoke(app, ["sync"]).stdout
    assert (home / ".agents/skills/pua" / JD).stat().st_ino == before


def test_a_named_ref_needs_no_release(github, home):
    del github[LATEST]
    github[f"{API}/zipball/try/c%231"] = (301, {"Location": f"{API}/zipball/v2"}, b"")
    assert "with try/c#1: 3 added" in CliRunner().invoke(app, ["sync", "--ref", "try/c#1"]).stdout


def test_an_update_keeps_all_that_is_the_users(github, skill, home, configure):
    configure(flavor="jd", always_on=False)
    settings = (home / ".pua/config.json").read_text()
    (skill / "references/notes.txt").write_text("Notes.")
    unwanted = ("pressure-prompts.md", "Behavior-Protocol.md", "../../up.md", "run.sh")
    github[DOWNLOAD] = (200, {}, archive(RELEASE | {f"references/{x}": "No." for x in unwanted}))
    report = sync()
    assert tree(skill) == RELEASE | OLD | {JD: "New method.", "references/notes.txt": "Notes."}
    assert list(skill.parent.iterdir()) == [skill]
    assert report.kept == ["SKILL.md", "pressure-prompts.md"]
    assert tree(report.backup) == {"methodology-jd.md": "Old method."}
    assert (home / ".pua/config.json").read_text() == settings


def test_a_folder_without_a_manifest_gets_one(home):
    (home / ".agents/skills/pua/references").mkdir(parents=True)
    sync()
    assert tree(home / ".agents/skills/pua") == RELEASE


def test_a_linked_folder_stays_linked_and_a_linked_file_is_not_written_through(skill, tmp_path):
    (skill / "references").symlink_to((skill / "references").rename(tmp_path / "dotfiles"))
    (skill / JD).symlink_to((skill / JD).rename(tmp_path / "shared.md"))
    sync()
    assert (skill / "references").is_symlink()
    assert (skill / JD).read_text() == "New method."
    assert (tmp_path / "shared.md").read_text() == "Old method."


SPENT = {"x_ratelimit_remaining": 0, "x_ratelimit_reset": 4102444800}
WHOLE = archive(RELEASE)
FAILURES = {
    "quota": (
        LATEST,
        refusal(403, "API rate limit exceeded", **SPENT),
        "after 2100-01-01T00:00:00",
    ),
    "retry-after": (DOWNLOAD, refusal(429, "Slow down", retry_after=90, **SPENT), "in 90 seconds"),
    "secondary": (LATEST, refusal(403, "Over a secondary rate limit"), "in 60 seconds"),
    "forbidden": (LATEST, refusal(403, "Access blocked"), "answered 403: Access blocked"),
    "outage": (DOWNLOAD, (502, {}, b"<html>"), "answered 502: Bad Gateway"),
    "no release": (LATEST, refusal(404, "Not Found"), "no release; name a ref"),
    "no tag": (LATEST, (200, {}, b"<html>"), "names no tag"),
    "no ref": (DOWNLOAD, refusal(404, "Not Found"), "no tag, branch or commit 'v2'"),
    "hung up": (LATEST, (None, {}, b""), "connection was cut"),
    "cut": (DOWNLOAD, (200, {"Content-Length": len(WHOLE)}, WHOLE[:99]), "connection was cut"),
    "cut chunk": (DOWNLOAD, (200, {"Transfer-Encoding": "chunked"}, b"ff\r\nPK"), "was cut"),
    "not a zip": (DOWNLOAD, (200, {}, b"<html>"), "damaged"),
    "bad member": (DOWNLOAD, (200, {}, WHOLE.replace(b"SKILL.md", b"SKILL.xx", 1)), "damaged"),
    "no manifest": (DOWNLOAD, (200, {}, archive({JD: "Alone."})), "has no skills/pua"),
    "no references": (DOWNLOAD, (200, {}, archive({"SKILL.md": "Alone."})), "has no skills/pua"),
    "big download": (DOWNLOAD, (200, {}, bytes(5001)), "download is larger"),
    "big skill": (DOWNLOAD, (200, {}, archive(RELEASE | {JD: "x" * 5001})), "v2 is larger"),
}


@pytest.mark.parametrize(("path", "reply", "words"), FAILURES.values(), ids=FAILURES)
def test_a_failure_is_explained_and_changes_nothing(github, skill, monkeypatch, path, reply, words):
    monkeypatch.setattr(references_sync, "DOWNLOAD_BYTES", 5000)
    monkeypatch.setattr(references_sync, "SKILL_BYTES", 5000)
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000.0)
    github[path] = reply
    with pytest.raises(PuaError, match=f"{words}.* Nothing was changed"):
        sync()
    assert tree(skill) == OLD


@pytest.mark.parametrize("ref", ["", "../releases", "v9"])
def test_a_bad_ref_leaves_no_skill_folder(home, ref):
    with pytest.raises(PuaError, match="tag, branch or commit"):
        sync(ref)
    assert not (home / ".agents").exists()


def stop_before_the_last_rename(monkeypatch, error):
    rename = Path.rename

    def stopping(path, target):
        if path.suffix == ".new":
            raise error
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", stopping)


@pytest.mark.parametrize(("error", "seen"), [(OSError, PuaError), (KeyboardInterrupt,) * 2])
def test_an_interruption_between_the_renames_is_undone(skill, monkeypatch, error, seen):
    stop_before_the_last_rename(monkeypatch, error)
    with pytest.raises(seen):
        sync()
    assert tree(skill) == OLD


def test_an_interrupted_first_install_leaves_no_skill(home, monkeypatch):
    stop_before_the_last_rename(monkeypatch, OSError)
    with pytest.raises(PuaError):
        sync()
    assert [path.name for path in (home / ".agents").rglob("*")] == ["skills"]


KILLED = """
import os, sys
from pua_lib.live.references_sync import sync
def die(event, arguments):
    if event == "os.rename" and arguments[0].endswith(".new"):
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
sync()
"""


def test_after_a_kill_between_the_renames_the_old_texts_serve_and_come_back(github, skill, home):
    env = {name: os.environ[name] for name in ("HOME", "GITHUB_API_URL", "no_proxy")}
    assert subprocess.run([sys.executable, "-c", KILLED], env=env).returncode == -signal.SIGKILL
    assert not (skill / "references").exists()
    assert references.method("jd", home).startswith("Old method.")
    del github[LATEST]
    with pytest.raises(PuaError):
        sync()
    assert tree(skill) == OLD
