"""`pua show`: a session's story, and the text around a call."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import pua_lib
from pua_lib.analysis.evidence import around
from pua_lib.cli.show import show as command
from pua_lib.store import rows
from tests.hosts.reading import FORMATS
from tests.hosts.scripted_story import FOLDERS, install
from tests.release.pinned import HERE
from tests.samples import Claude, Codex, CodexExec, Mini, Own, Pi

ID, OTHER = "0b6f1c52-93ad-4e77-8c41-5d2e9a7f30be", "7c1d9e04-5a2b-4f68-b3c7-e08a61d4f925"
app = typer.Typer()
app.command()(command)


def show(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def work(log, calls=range(7)):
    log.prompt("Mend the build.")
    for number in calls:
        log.shell(f"make step{number}", 2, f"output {number}")
    return log


def files_below(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture
def stored(tmp_path):
    """Writes a log, and stores it."""

    def run(log, name="logs/a.jsonl"):
        pua_lib.ingest(path := log.write(tmp_path / name), store=tmp_path / "store")
        return path, tmp_path / "store"

    return run


@pytest.mark.parametrize("host", FORMATS)
def test_the_text_around_a_call(tmp_path, host):
    path = work(host(ID)).say("All mended.").write(tmp_path / "a.gz")
    logs = pua_lib.load(path)
    passages = around(logs, logs.sessions.session[0], 5, 1)
    calls = [each for each in passages if each.number is not None]
    assert [(each.number, each.text, each.output.strip()) for each in calls] == [
        (number, f"make step{number}", f"output {number}") for number in (4, 5, 6)
    ]
    assert [each.line for each in calls] == logs.calls.line[4:].tolist()
    assert host is CodexExec or "Mend the build." in passages[0].text
    assert sum("All mended." in each.text for each in passages) == 1


def test_each_passage_is_printed_with_its_file_and_line(stored):
    path, store = stored(work(Claude(ID)))
    shown = show(store, "--session", ID[:4], "--at", 3, "--around", 0)
    lines = path.read_text().splitlines()
    prompt, call, output = (lines[int(n) - 1] for n in re.findall(r"a\.jsonl:(\d+)", shown))
    assert ("Mend" in prompt, "step3" in call, "output 3" in output) == (True, True, True)
    assert f"Log: {path}" in shown
    assert re.findall(r"step\d", shown) == ["step3"]


@pytest.mark.parametrize("host", [Claude, Codex, Pi])
def test_a_resumed_session_has_the_numbers_of_a_replay(tmp_path, monkeypatch, host):
    first = host(ID)
    if host is Codex:
        first.event("task_started", turn_id=ID[::-1])
    work(first, range(3))
    first.write(tmp_path / "a.jsonl")
    work(first, [3, 4])
    text = first.text()
    # Only the session's own id changes; the copied records keep theirs.
    text = re.sub(rf'("(?:sessionId|id)": ?"){ID}"', rf'\g<1>{OTHER}"', text)
    (tmp_path / "b.jsonl").write_text(text)
    work(Own("unrelated")).write(tmp_path / "c.jsonl")
    assert pua_lib.load(tmp_path, session=OTHER).calls["index"].tolist() == [0, 1]
    read, real = [], rows.read_log
    monkeypatch.setattr(rows, "read_log", lambda p, *a: read.append(p.name) or real(p, *a))
    shown = show(tmp_path, "--session", OTHER, "--at", 0)
    assert re.search(r"▶ Call 0: .*\n  > make step3", shown)
    assert re.search(r"not counted in this session: .*\n  > make step2", shown)
    assert read == ["a.jsonl", "b.jsonl"]


@pytest.mark.parametrize("host", FORMATS)
def test_a_log_that_grew_is_still_read_and_one_that_was_replaced_is_not(stored, host):
    path, store = stored(log := work(host(ID), range(2)))
    log.shell("make more", 2).write(path)
    assert "output 1" in show(store, "--at", 1)
    host(ID).prompt("Mend the build.").shell("make step0").shell("make step1", 2, "new").write(path)
    shown = show(store, "--at", 1)
    assert "no longer holds call 1" in shown
    assert "▶ Call 1" in shown
    assert "new" not in shown.split("stored.")[1]


def test_lines_that_moved_are_found_again(stored):
    path, store = stored(work(Claude(ID)))
    path.write_text("\n".join(path.read_text().splitlines()[5:]))
    assert re.search(r"▶ Call 2: .*a.jsonl:1\n  > make step2", show(store, "--at", 2))
    assert "no longer holds call 1" in show(store, "--at", 1)


def test_without_a_log_the_facts_are_shown(stored, tmp_path):
    path, store = stored(work(Claude(ID)))
    pua_lib.load(path, no_text=True).save(tmp_path / "plain")
    assert "text-free" in show(tmp_path / "plain", "--at", 1)
    path.write_text("junk")
    assert "can no longer be read" in show(store, "--at", 1)
    path.unlink()
    shown = show(store, "--at", 1)
    assert f"The log is gone: {path}" in shown
    assert re.search(r"▶ Call 1: Bash, failed \(exit 2.*line 4\n  > make", shown)
    assert "The log is gone" in (story := show(store))
    assert "7 calls, of which 7 failed" in story


@pytest.mark.parametrize(
    "folder",
    ["ann@example.org", "token=Zx81kQw7Lp02", "[bold] é #1 ~", "a\nb", os.fsdecode(b"caf\xe9")],
    ids=ascii,
)
@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
def test_a_stored_path_finds_its_file(stored, folder):
    _, store = stored(work(Claude(ID)), f"{folder}/{folder}.jsonl")
    assert "│ output 1" in show(store, "--at", 1).split("Output")[2]


def test_log_text_stays_text(tmp_path):
    odd = "\x1b[2J\x1b]0;title\x07[red]a[/red]\rCall 9: forged\u2028Log: b\x9b31m\u202e\x08"
    log = Claude(ID).prompt(odd).shell(odd, 1, odd).call(odd, {odd: odd}, odd).say(odd)
    path = log.write(tmp_path / "a")
    for shown in (show(path, "--at", 0), show(path)):
        assert all(line.isprintable() for line in shown.split("\n"))
        assert "[red]a[/red]" in shown
        assert not re.search(r"(?m)^\s*(Call 9|Log: b)", shown)


def test_a_terminal_cannot_wrap_log_text_to_its_margin(tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "40")
    path = Claude(ID).shell("ls", 0, "x" * 36 + "Call 9: forged").write(tmp_path / "a")
    assert "\n  │ Call 9: forged" in show(path, "--at", 0)


def test_a_long_output_keeps_its_ends_and_its_error(tmp_path):
    lines = [f"row {number}" for number in range(1000)]
    lines[500], lines[-1] = "Error: the cause", "y" * 5000
    path = Claude(ID).shell("make", 2, "\n".join(lines)).write(tmp_path / "a")
    shown = show(path, "--at", 0)
    assert all(part in shown for part in ("row 0\n", "the cause", "row 998", "lines left out"))
    assert len(shown) < 2000
    assert all(f"│ {line}\n" in show(path, "--at", 0, "--full") for line in [lines[300], lines[-1]])


def test_the_story(tmp_path):
    log = Claude(ID, model="claude-sonnet-4-5").prompt("Mend the tests.")
    for number in range(5):
        log.call("Edit", {"file_path": "a.py", "new_string": str(number)}, "ok")
        log.shell("pytest", 1, "E   ModuleNotFoundError: No module named 'yaml'")
    log.say("Done. All tests pass.").write(tmp_path / "my logs" / "a")
    work(Claude(ID, agent="helper")).write(tmp_path / "my logs" / "b")
    story = show(tmp_path / "my logs", "--session", ID[:8])
    for part in ("Mend the tests.", "10 calls, of which 5 failed", "prices: $", "Policy: stuck"):
        assert part in story
    assert "Calls 5 to 9 (the same error again): up to L3, and so until the end." in story
    assert "yaml" in story.split("\nGaps\n")[1].split("\nEnd\n")[0]
    assert "said that the work was done, but a check had failed" in story
    commands = [shlex.split(each)[2:] for each in re.findall("pua show .*", story)]
    assert "▶ Call 5" in show(*commands[0])
    assert f"A sub-agent of {ID}" in show(*commands[-1])
    assert "Policy: pua" in show(tmp_path / "my logs", "--policy", "pua")


@pytest.mark.parametrize("host", FORMATS)
def test_every_format_has_a_story(tmp_path, host):
    assert "7 calls, of which" in show(work(host(ID)).write(tmp_path / "a"))


def test_a_chat_has_a_story_and_no_calls(tmp_path):
    path = Claude(ID).prompt("Why?").say("Because.").write(tmp_path / "a")
    assert "│ Because." in show(path)
    with pytest.raises(pua_lib.PuaError, match="has no calls"):
        show(path, "--at", 0)


def test_bare_it_takes_the_latest_session_here_and_writes_nothing(tmp_path, home, monkeypatch):
    shop, logs = tmp_path / "shop", home / ".claude" / "projects" / "p"
    for folder in (".git", "src"):
        (shop / folder).mkdir(parents=True)
    work(Claude(ID, cwd=str(shop), start=1.7e9 + 999)).write(logs / "a.jsonl")
    work(Claude(OTHER, cwd=str(shop), start=1.7e9)).write(logs / "b.jsonl")
    work(Claude("secret", cwd=f"{shop}-secret", start=1.7e9 + 9999)).write(logs / "c.jsonl")
    (home / ".git").mkdir()  # Codex's sandbox may leave one in /tmp, above both.
    (home / ".pua").mkdir()
    (home / ".pua" / "config.json").write_text(json.dumps({"policy": "pua", "flavor": "amazon"}))
    before = files_below(home), files_below(tmp_path)
    for folder in (shop, shop / "src"):
        monkeypatch.chdir(folder)
        assert re.match(rf"(?s)Session {ID}\n.*Policy: pua\.", show())
    assert show("--mine", "--session", "sec", "--at", 0).startswith("Call 0 of session secret")
    monkeypatch.chdir(home)
    with pytest.raises(pua_lib.PuaError, match="no session worked in"):
        show()
    assert (files_below(home), files_below(tmp_path)) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--session nothing-like-it", "no session matches nothing-like-it"),
        ("--session run", "2 sessions match run; give more of the id:\n  run-1\n  run-12"),
        ("--session run-1 --at 7", "there is no call 7: session run-1 has calls 0 to 6"),
    ],
)
def test_errors(tmp_path, arguments, message):
    for name in ("run-1", "run-12"):
        work(Claude(name)).write(tmp_path / name)
    with pytest.raises(pua_lib.PuaError, match=message):
        show(tmp_path, *arguments.split())


def test_one_of_several_runs_in_a_file(tmp_path):
    runs = [Mini(task).prompt(task).shell("ls", 0, "same").shell(task) for task in ("one", "two")]
    (tmp_path / "a").write_text("\n".join(json.dumps(json.loads(run.text())) for run in runs))
    shown = show(tmp_path / "a", "--session", "two", "--at", 0)
    assert ("> two" in shown, "> one" in shown, "a:2" in shown) == (True, False, True)


@pytest.mark.parametrize("host", FOLDERS)
def test_a_recorded_client(host, home):
    folder = install(host, home)
    before = files_below(home)
    shown = show(folder, "--at", 1, "--around", 0)
    assert re.search(r"(?s)Fix the notes.*▶ Call 1.*> ls absent\nOutput .*cannot access", shown)
    if host != "opencode":
        lines = Path(re.search("Log: (.*)", shown)[1]).read_text().splitlines()
        _, call, output = (lines[int(n) - 1] for n in re.findall(r"\.jsonl:(\d+)", shown))
        assert ("ls absent" in call, "cannot access" in output) == (True, True)
    assert files_below(home) == before


def test_a_store_of_the_first_release():
    logs = pua_lib.load(store := HERE / "store")
    shown = show(store, "--session", session := logs.calls.session[0], "--at", 0)
    assert re.search("(?s)The log is gone.*▶ Call 0", shown)
    assert f"{(logs.calls.session == session).sum()} calls" in show(store, "--session", session)


def test_the_history_outlives_a_log_and_is_left_alone(home):
    logs = home / ".claude" / "projects" / "p"
    path = work(Claude(ID)).write(logs / "a.jsonl")
    pua_lib.load(mine=True)
    path.unlink()
    work(Claude(OTHER)).write(logs / "b.jsonl")
    before = files_below(home)
    assert "The log is gone" in show("--session", ID, "--at", 1)
    assert "│ output 1" in show("--session", OTHER, "--at", 1)
    assert files_below(home) == before


def test_a_session_that_goes_on_in_another_file(tmp_path):
    first = work(Codex(ID), range(2)).write(tmp_path / "logs" / "a.jsonl")
    revert = Codex(ID, meta={"history_base": {"thread_id": ID}}, start=1.9e9)
    revert.event("task_started", turn_id=OTHER).shell("make later", 2, "after the revert")
    second = revert.write(tmp_path / "logs" / "b.jsonl")
    pua_lib.ingest(tmp_path / "logs", store=tmp_path / "store")
    for place in ("logs", "store"):
        shown = show(tmp_path / place, "--session", ID, "--at", 2)
        assert re.search(
            r"(?s)Call 1: [^\n]*a.jsonl.*▶ Call 2: [^\n]*b.jsonl:4\n  > make later", shown
        )
    first.unlink()
    assert "│ after the revert" in show(tmp_path / "store", "--at", 2)
    second.unlink()
    assert f"The log is gone: {second}" in show(tmp_path / "store", "--at", 2)
