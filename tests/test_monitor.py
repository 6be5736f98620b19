import json
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

import pua_lib
from pua_lib import PuaError
from pua_lib.core.policy import TextSettings, Watch
from pua_lib.detect.call import observe_calls
from pua_lib.detect.words import observe_prompt
from pua_lib.hosts import transcript
from pua_lib.hosts.read import read_log
from pua_lib.monitor import Advice, Monitor

ROOT = Path(__file__).parents[1]
FAIL = {"command": "pytest", "exit_code": 1, "output": "FAILED test_a.py::test_b - KeyError: 'x'"}
EDIT = {"tool": "Edit", "paths": [Path("a.py")], "outcome": "ok"}
PEEK = "cat hidden_tests/cases.py"
COLUMNS = ["level", "nudge", "pattern", "breakthrough", "guard"]


def replayed(logs, policy):
    rows = pua_lib.replay(logs, policy)[COLUMNS].astype(object)
    return list(map(tuple, rows.where(rows.notna(), None).values))


def texts_in(log, monkeypatch):
    """A host's log as its reader saw it: the exchanges, and the prompts with their times."""
    exchanges, prompts = [], []

    def calls(batch, reading):
        exchanges.extend(batch)
        return observe_calls(batch, reading)

    def prompt(text, reading, uid, time):
        prompts.append((time, text))
        return observe_prompt(text, reading, uid, time)

    with monkeypatch.context() as patch:
        patch.setattr(transcript, "observe_calls", calls)
        patch.setattr(transcript, "observe_prompt", prompt)
        read_log(log, TextSettings())
    return exchanges, prompts


def feed(monitor, exchanges, prompts):
    """A row for each call. As in a replay, a prompt's nudge shows on the next."""
    names = ("tool", "kind", "command", "paths", "output", "exit_code", "outcome", "time")
    for exchange in exchanges:
        due = [each for each in prompts if each[0] <= exchange.time]
        prompts = prompts[len(due) :]
        lifts = [monitor.prompt(text, time=time).nudge for time, text in due]
        advice = monitor.call(**{name: getattr(exchange, name) for name in names})
        yield advice._replace(nudge=advice.nudge or any(lifts))[:5]


def check_agreement(log, monkeypatch, folder):
    (exchanges, prompts), logs = texts_in(log, monkeypatch), pua_lib.load(log)
    assert len(exchanges) > 3
    for policy in ("default", "stuck", "tuned", "pi-pua-x"):
        own = folder / f"{policy}.jsonl"
        heard = list(feed(Monitor(policy, log=own), exchanges, prompts))
        assert heard == replayed(pua_lib.load(own), policy)
        # Upstream's detectors also read marks of the host, which these fields do not carry.
        if policy != "pi-pua-x":
            # `feed` reports no stops.
            rules = pua_lib.load_policy(policy)
            rules = rules._replace(obstacles=rules.obstacles._replace(false_done=Watch()))
            assert heard == replayed(logs, rules)


@pytest.mark.parametrize("host", ["claude-code", "codex", "pi"])
def test_it_agrees_with_replay_on_the_bundled_sessions(host, monkeypatch, tmp_path):
    check_agreement(ROOT / f"data/examples/scripted-{host}.jsonl", monkeypatch, tmp_path)


@pytest.mark.parametrize("host", ["claude-code", "codex", "pi"])
def test_it_agrees_with_replay_on_the_recordings(host, recordings, monkeypatch, tmp_path):
    check_agreement(recordings / host / "session.jsonl", monkeypatch, tmp_path)


def test_failures_climb_however_fast_they_come():
    monitor = Monitor("pua")
    assert monitor.call(**FAIL) == Advice()
    second, third = monitor.call(**FAIL), monitor.call(**FAIL)
    assert (second.level, second.nudge, third.pattern) == (1, True, "SPINNING")
    assert "Failures in a row: 2" in second.message
    assert "hook" not in second.message
    assert monitor.call("pytest", exit_code=0).breakthrough


@pytest.mark.parametrize("times", [(1e9, 1e9 + 1), ("2026-01-01T00:00:00", "2026-01-01T00:00:01Z")])
def test_with_times_the_debounce_applies(times):
    monitor = Monitor("pua")
    assert [monitor.call(**FAIL, time=time).level for time in times] == [0, 0]


def test_a_complaint_is_answered_in_the_chosen_language_and_flavor():
    advice = Monitor("pua", language="zh", flavor="plain").prompt("try harder")
    assert (advice.level, advice.nudge) == (1, True)
    assert "下一步" in advice.message
    assert "味" not in advice.message


def test_only_before_can_block_and_a_warning_comes_once():
    policy = pua_lib.load_policy()._replace(enforcement="enforce")
    monitor = Monitor(policy)
    asked = monitor.before(command=PEEK)
    assert (asked.guard, asked.blocked, "was stopped" in asked.message) == ("deny", True, True)
    assert monitor.call(PEEK, outcome="refused") == Advice(guard="deny")
    late = monitor.call(PEEK, exit_code=0)
    assert (late.guard, late.blocked, "not stopped" in late.message) == ("deny", False, True)


def test_a_restored_monitor_goes_on_as_the_first_would(tmp_path):
    policy = tmp_path / "mine.toml"
    policy.write_text('extends = "stuck"\n[models."m*"]\nlevels = [2, 3, 4, 5]')
    steady, moved = Monitor(policy, model="m1"), Monitor(policy, model="m1")
    policy.unlink()
    heard = []
    for call in [FAIL, EDIT, FAIL, EDIT, FAIL, EDIT, FAIL | {"exit_code": 0, "output": ""}]:
        moved = Monitor.restore(moved.save(), log=tmp_path / "run.jsonl")
        heard.append(moved.call(**call))
        assert heard[-1] == steady.call(**call)
    assert [advice.level for advice in heard] == [0, 0, 1, 1, 2, 2, 0]
    assert len(pua_lib.load(tmp_path / "run.jsonl").sessions) == 1


@pytest.mark.parametrize(
    "saved",
    ["", "[]", None, '{"pua_monitor": 2, "session": {}}', Monitor("pua").save()[:-9], "[" * 10**5],
    ids=lambda saved: str(saved)[:9],
)
def test_damaged_state_is_refused(saved):
    with pytest.raises(PuaError, match="cannot restore"):
        Monitor.restore(saved)


def test_monitors_that_share_a_log_keep_their_own_events(tmp_path):
    log = tmp_path / "new/run.jsonl"
    main, child = Monitor("pua", log=log, id="a", task="t"), Monitor(log=log, id="b", parent="a")
    main.prompt("修一下 \ud800")
    child.call(**FAIL)
    main.call(**EDIT)
    main.record("reply", input_tokens=5, output_tokens=2)
    main.record("stop", text="Done.")
    logs = pua_lib.load(log)
    assert dict(zip(logs.calls.session, logs.calls.kind, strict=True)) == {
        "a": "edit",
        "b": "shell",
    }
    assert (logs.replies.input_tokens.sum(), len(logs.problems)) == (5, 0)
    assert json.loads(log.read_text(encoding="utf-8").splitlines()[0])["task"] == "t"


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"exit_code": "1"}, "exit_code must be a whole number, not '1'"),
        ({"exit_code": True}, "exit_code must be a whole number"),
        ({"output": b"x" * 999}, "output must be text"),
        ({"command": ["ls", "-l"]}, "command must be text"),
        ({"paths": "a.py"}, "paths must be a list"),
        ({"kind": "bash"}, "kind must be one of shell, edit"),
        ({"outcome": "error"}, "outcome must be one of ok, failed"),
        ({"seconds": float("nan")}, "seconds must be a number"),
        ({"time": "noon"}, "time must be ISO 8601"),
        ({"command": None}, "needs a command, a tool or a kind"),
    ],
)
def test_a_wrong_field_is_named_and_changes_nothing(fields, error, tmp_path):
    monitor = Monitor("pua", log=tmp_path / "run.jsonl")
    saved = monitor.save()
    with pytest.raises(PuaError, match=error):
        monitor.call(**FAIL | fields)
    assert (monitor.save(), (tmp_path / "run.jsonl").exists()) == (saved, False)


@pytest.mark.parametrize(
    ("attempt", "error"),
    [
        (lambda: Monitor("stuk"), "did you mean stuck"),
        (lambda: Monitor("pua", flavor="plian"), "did you mean plain"),
        (lambda: Monitor("pua", language="fr"), "language must be one of en, zh"),
        (lambda: Monitor("pua", log=3), "log must be text"),
        (lambda: Monitor("pua").prompt(["hi"]), "text must be text"),
        (lambda: Monitor("pua").record("call"), "unknown event call"),
        (lambda: Monitor("pua").record("reply", input_token=3), "did you mean input_tokens"),
        (lambda: Monitor("pua", log=ROOT).call(**FAIL), "cannot write the log"),
    ],
)
def test_other_mistakes_are_named(attempt, error):
    with pytest.raises(PuaError, match=error):
        attempt()


def test_a_log_whose_last_line_is_open_loses_nothing(tmp_path):
    log = tmp_path / "run.jsonl"
    Monitor("pua", log=log, id="a").call(**FAIL)
    log.write_bytes(log.read_bytes().rstrip())
    Monitor("pua", log=log, id="b").call(**FAIL)
    assert sorted(pua_lib.load(log).calls.session) == ["a", "b"]


def test_the_manuals_short_examples(capsys):
    page = (ROOT / "docs/own-agent.md").read_text(encoding="utf-8")
    first, printed, restored, *_ = re.findall(r"(?s)```(?:python|text)\n(.*?)```", page)
    exec(first + restored, {})
    assert capsys.readouterr().out == printed


def test_it_needs_only_the_standard_library_and_opens_no_file_of_the_users(tmp_path):
    script = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
opened = []
sys.addaudithook(lambda event, args: event in ("open", "os.mkdir") and opened.append(str(args[0])))
from pua_lib.monitor import Monitor
monitor = Monitor("pua")
monitor.prompt("try harder")
print(max(monitor.call(**{FAIL!r}).level for _ in range(5)))
own = sys.base_prefix, {str(ROOT / "pua_lib")!r}
print([name for name in opened if not name.startswith(own)])
"""
    command = [sys.executable, "-ISB", "-c", script]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert run.stdout == "4\n[]\n"


def test_an_empty_command_and_any_clock_are_taken(tmp_path):
    monitor = Monitor("pua", log=tmp_path / "log.jsonl")
    assert not monitor.before("").blocked
    monitor.call("", exit_code=0, time=0)
    monitor.prompt("Go on", time=datetime.fromisoformat("2026-01-01T00:00:00Z"))
    logs = pua_lib.load(tmp_path / "log.jsonl")
    assert (logs.calls.kind.tolist(), logs.prompts.time.tolist()) == (["shell"], [1767225600])
    with pytest.raises(PuaError, match="unknown event"):
        monitor.record(["x"])
