"""`pua review`: its page in a browser, its server, and its export. Also `pua label`."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from threading import Thread

import pandas as pd
import pytest
from playwright.sync_api import expect

import pua_lib
from pua_lib import history
from pua_lib import home as pua_home
from pua_lib.analysis import answers
from pua_lib.site.review import moment, review_routes
from pua_lib.site.serve import LOCAL, LOOPBACK, listen
from tests.in_process import pua  # noqa: F401
from tests.samples import Claude

ID = "0b6f1c52-93ad-4e77-8c41-5d2e9a7f30be"
MARKUP = "<img src=x onerror=alert(1)></div><script>alert(2)</script>"
NUDGE = "[PUA L2 | from the pua hook that the user installed]\n3 attempts have ended alike."
expect.set_options(timeout=30_000)


def work(calls=20):
    log = Claude(ID).prompt(f"Mend the build. {MARKUP}")
    for number in range(calls):
        rows = "".join(f"\nrow {row}" for row in range(40))
        log.shell(f"make step{number}", 2, f"output {number} {MARKUP}{rows}")
    return log


@pytest.fixture
def path(tmp_path):
    return work().write(tmp_path / "logs" / "a.jsonl")


@contextmanager
def reviewing(path, calls=(15, 3, 9)):
    logs = pua_lib.load(path)
    drawn = pd.DataFrame({"session": ID, "first": calls, "last": calls, "weight": 7.5})
    with listen(LOCAL, 0, review_routes(logs, answers.saved(logs), drawn, "pua tune")) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def page(browser):
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        yield page
    assert faults == []


def sees(page, call):
    expect(page.locator(".asked")).to_contain_text(f"Call {call}:")
    expect(page.locator("#stuck")).to_be_enabled()


def given(path):
    return answers.spans(pua_lib.load(path))[["last", "stuck", "weight"]].to_numpy().tolist()


def test_answers_by_key_and_click_are_saved_at_once_and_can_be_changed(path, page):
    with reviewing(path) as server:
        page.goto(server.origin + server.ticket)
        sees(page, 15)
        expect(page.locator(".asked b")).to_be_in_viewport()
        page.keyboard.press("y")
        sees(page, 3)
        assert given(path) == [[15, True, 7.5]]
        page.get_by_role("button", name="Skip").click()
        sees(page, 9)
        for call in (3, 15):
            page.keyboard.press("ArrowLeft")
            sees(page, call)
        expect(page.locator("#stuck")).to_have_attribute("aria-pressed", "true")
        page.get_by_role("button", name="Not stuck").click()
        sees(page, 3)
        page.reload()
        sees(page, 9)
        page.keyboard.press("Y")
        expect(page.locator("#done")).to_contain_text("1 stuck, 1 not stuck and 1 skipped")
    assert given(path) == [[9, True, 7.5], [15, False, 7.5]]
    with reviewing(path, [1]) as server:
        page.goto(server.address)
        sees(page, 1)
        expect(page.locator("#count")).to_have_text("4 of 4")
        page.get_by_role("button", name="Back").click()
        sees(page, 9)


def test_log_text_is_text_and_unfolds_and_ends_at_the_call(path, page):
    with reviewing(path) as server:
        page.goto(server.address)
        sees(page, 15)
        shown = page.locator("#moment")
        for part in (f"Mend the build. {MARKUP}", "3 calls left out", f"output 15 {MARKUP}"):
            expect(shown).to_contain_text(part)
        assert shown.locator("img, script").count() == 0
        assert not re.search("step16|row 20", shown.inner_text())
        page.locator(".asked").click()
        expect(shown).to_contain_text("row 20")


def test_a_lost_log_can_be_skipped_and_a_lost_answer_is_told(path, page):
    with reviewing(path) as server:
        path.unlink()
        page.goto(server.address)
        expect(page.get_by_role("alert")).to_contain_text("The log is gone")
        expect(page.locator("#stuck")).to_be_disabled()
        pua_home.path(answers.FILE).mkdir(parents=True)
        page.keyboard.press("s")
        expect(page.get_by_role("alert")).to_contain_text("Not saved")
        expect(page.locator("#count")).to_have_text("1 of 3")
        page.goto(server.origin)
        expect(page.get_by_role("alert")).to_contain_text("Open the address")


def request(port, method, path, body=None, **headers):
    connection = HTTPConnection(LOOPBACK, port)
    connection.request(method, path, body, {"Origin": f"http://{LOOPBACK}:{port}"} | headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_the_server_answers_only_its_own_page(path):
    with reviewing(path) as server:
        port, key, yes = server.server_port, server.key, '{"at": 0, "stuck": true}'
        assert server.server_address[0] == LOOPBACK
        for place, headers in [
            ("/", {}),
            ("/key-0/", {}),
            (key, {"Origin": "http://other.example"}),
            (key, {"Origin": "null"}),
            (key, {"Host": "other.example", "Origin": "http://other.example"}),
        ]:
            assert request(port, "POST", f"{place}text", '{"at": 0}', **headers)[0] == 403
            assert request(port, "POST", f"{place}answer", yes, **headers)[0] == 403
        for body in ('{"at": 3, "stuck": true}', '{"at": 0, "stuck": "y"}', "[]", "{"):
            assert request(port, "POST", f"{key}answer", body)[0] == 400
        assert [request(port, "GET", ticket)[0] for ticket in [server.ticket] * 2] == [303, 404]
        status, text = request(port, "POST", f"{key}text", '{"at": 0}')
        assert (status, "weight" in text) == (200, False)
    assert given(path) == []


def test_a_moment_shows_no_nudge_nor_what_came_of_it(tmp_path):
    log = work(1).shell("make", 2, f"broken\n<system-reminder>\n{NUDGE}</system-reminder>")
    log.say("The hook is right.").prompt(NUDGE).shell("make again", 2).say("All done.")
    log.record("attachment", attachment={"type": "hook_additional_context", "content": [NUDGE]})
    log.say("The hook has a point.").prompt("Still broken!").shell("make later")
    shown = moment(pua_lib.load(log.write(tmp_path / "a")), ID, 2)
    text = "\n".join(each.text + each.output for each in shown)
    assert re.search("(?s)broken.*make again.*All done.$", text)
    assert not re.search("PUA|hook|attempts|reminder|Still|later", text)


@pytest.mark.skipif(os.name == "nt", reason="sends Ctrl+C")
def test_the_command_finishes_the_round_that_was_broken_off(path, home):
    logs = pua_lib.load(path)
    for call in range(7):
        answers.save(answers.marks(logs)[ID, call], 1, False, 1)
    with subprocess.Popen(
        [sys.executable, "-m", "pua_lib", "review", path, "--count", "5"],
        env={"HOME": str(home)},
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            port, key = re.search(r":(\d+)(/\S+)", process.stdout.readline()).groups()
            state = json.loads(request(port, "POST", f"{key}state", "{}")[1])
        finally:
            process.send_signal(signal.SIGINT)
        assert (state["count"], len(state["given"])) == (10, 7)
        assert f"7 answers saved. Next: pua tune {path}\n" in process.stdout.read()
    assert process.returncode == 0


def test_an_export_comes_back_with_its_weights(path, tmp_path, pua):  # noqa: F811
    folder = tmp_path / "out"
    assert pua("review", path, "--export", folder, "--count", 4).returncode == 0
    rows = list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))
    for row in rows:
        text = (folder / row["file"]).read_text("utf-8")
        assert re.search(rf"▶ Call {row['last']}: .*\n  > make step{row['last']}\n", text)
        assert all(line.startswith("  │") for line in text.splitlines() if "<img" in line)
    assert "Not stuck:" in (folder / "README.txt").read_text("utf-8")
    assert os.name == "nt" or folder.stat().st_mode & 0o077 == 0
    pd.DataFrame(rows).assign(stuck=["yes", "", "no", "no"]).to_csv(folder / "labels.csv", sep=";")
    found = answers.spans(pua_lib.load(path), folder / "labels.csv")
    assert (len(found), found.stuck.sum(), found.weight.ge(1).all()) == (3, 1, True)
    assert "may hold answers" in pua("review", path, "--export", folder).stderr


def test_an_export_masks_secrets(tmp_path, pua):  # noqa: F811
    secret = "Zx81kQw7Lp02"
    forms = ["ghp_{}", "PASSWORD={}", '"api_key": "{}"', "Authorization: Basic {}", "/home/{}/a"]
    forms += ["postgres://me:{}@db/x", "curl -u me:{}", "tool --token {}", "{}@example.org"]
    forms += ["-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----"]
    text = "\n".join(form.format(secret) for form in forms)
    path = Claude(ID).prompt(f"Use {text}").shell(text, 1, f"{text}\nkept").write(tmp_path / "a")
    pua("review", path, "--export", "out")
    exported = (tmp_path / "out" / "moment-01.txt").read_text("utf-8")
    assert (secret in exported, "│ kept" in exported) == (False, True)


def test_no_moment_is_asked_twice(tmp_path, pua):  # noqa: F811
    logs = pua_lib.load(path := work(2).write(tmp_path / "a"))
    for call, left in [(0, "1 moment,"), (1, "0 moments,")]:
        answers.save(answers.marks(logs)[ID, call], 1, None, 1)
        assert left in pua("review", path, "--export", f"out{call}").stdout


def test_a_store_without_its_logs_cannot_be_reviewed(path, tmp_path, pua):  # noqa: F811
    pua_lib.ingest(path, store=tmp_path / "store")
    path.unlink()
    done = pua("review", "store")
    assert (done.returncode, "name the logs" in done.stderr) == (1, True)


def test_a_past_session_can_be_labelled(home, tmp_path, pua):  # noqa: F811
    Claude(ID, cwd=str(tmp_path)).shell("ls").write(home / ".claude/projects/p/a.jsonl")
    Claude("other").shell("pwd").write(tmp_path / "b.jsonl")
    for arguments, name, resolved in [
        (["success"], ID, True),
        (["failure", "--session", ID[:5]], ID, False),
        (["success", "b.jsonl"], "other", True),
    ]:
        assert pua("label", *arguments).stdout.startswith(f"Session {name}.")
        assert history.records()[name].resolved is resolved
    assert "no session matches absent" in pua("label", "none", "--session", "absent").stderr
    assert "unknown label" in pua("label", "sucess").stderr
