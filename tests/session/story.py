"""Scripted sessions in two halves, with an upgrade between them.

Run with a release's `pua_lib` and an empty HOME, this prints a fixture: what the first half left
behind, and what that release itself answered in the second. The fixtures are never edited.
"""

import json
import re
from pathlib import Path

from typer.testing import CliRunner

import pua_lib
from pua_lib.cli.app import application
from pua_lib.live.hook import respond

SECRET = "hunter2plainword"
ERROR = f"Exit code 1\nerror: login refused for {SECRET}"
GIST = r"\[PUA [^|]+|Flavor \w+|\d+ attempts|in a row: \d+|ended \d+|deny"


def pua(*words):
    result = CliRunner().invoke(application(), list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def send(session, event, uid=None, command="pytest", **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": uid}
    payload = {"hook_event_name": event, "session_id": session, "cwd": "/shop", **call, **fields}
    return re.findall(GIST, str(respond("claude-code", json.dumps(payload).encode())))


def attempt(session, number):
    edit = {"tool_name": "Edit", "tool_input": {"file_path": f"/shop/a{number}.py"}}
    if session == "stuck":
        send(session, "PostToolUse", f"edit{number}", **edit)
    command = f"pytest -{'v' * (number + 1)}"
    return send(session, "PostToolUseFailure", f"run{number}", command, error=ERROR)


def try_again(name, monitor):
    if name == "stuck":
        monitor.call(kind="edit", paths=["a.py"], outcome="ok")
    return monitor.call("pytest", exit_code=1, output=ERROR)


def first_half(home):
    has_monitor = hasattr(pua_lib, "Monitor")
    for name in ("default", "stuck"):
        send(name, "SessionStart", source="startup")
        if name == "stuck":
            pua("live", "policy", "stuck" if has_monitor else "tuned", "--session", name)
        send(name, "UserPromptSubmit", prompt="Fix the crash")
        attempt(name, 0), attempt(name, 1)
    pua("label", "failure", "--session", "stuck")
    # A background job, and two parallel calls of which the second has ended first.
    job = {"tool_response": {"backgroundTaskId": "job1"}}
    send("parallel", "PostToolUse", "job", f"make check NAME={SECRET}", **job)
    send("parallel", "PreToolUse", "a", "make a"), send("parallel", "PreToolUse", "b", "make b")
    send("parallel", "PostToolUseFailure", "b", f"make b NAME={SECRET}", error=ERROR)
    if not has_monitor:
        return {}
    pua("trial", "start", "--by", "nudge"), pua("trial", "start", "--file", home / "trial.jsonl")
    monitors = {name: pua_lib.Monitor(name) for name in ("default", "stuck")}
    for name in ("trial0", "trial1", "trial2", "trial3"):
        attempt(name, 0), attempt(name, 1)
        monitors[name] = pua_lib.Monitor(id=name, trial=home / "trial.jsonl")
    for name, monitor in monitors.items():
        monitor.prompt("Fix the crash"), try_again(name, monitor), try_again(name, monitor)
        monitor.before("cat hidden_tests/a.py")
    return {name: monitor.save() for name, monitor in monitors.items()}


def second_half(home, monitors):
    notice = "<task-notification><task-id>job1</task-id><status>failed</status></task-notification>"
    heard = {
        "parallel": [
            send("parallel", "PostToolUseFailure", "a", "make a", error=ERROR),
            send("parallel", "PostToolBatch", tool_calls=[{"tool_use_id": uid} for uid in "ab"]),
            send("parallel", "UserPromptSubmit", prompt=notice),
        ]
    }
    for name in ("default", "stuck", *(name for name in monitors if "trial" in name)):
        # The first of these has been counted already.
        heard[name] = [attempt(name, number) for number in range(1, 6)]
        heard[name].append(send(name, "PostToolUse", "passes", tool_response={"stdout": "ok"}))
        heard[name].append(re.findall(r"\d+", pua("live", "kpi", "--session", name)))
    for name, saved in monitors.items():
        monitor = pua_lib.Monitor.restore(saved, trial=home / "trial.jsonl")
        advice = [monitor.call("cat hidden_tests/a.py", outcome="refused")]
        advice += [try_again(name, monitor) for _ in range(3)]
        heard[f"monitor {name}"] = [[*a[:6], re.findall(GIST, a.message or "")] for a in advice]
    for files in ([], [home / "trial.jsonl"]) if monitors else ():
        units = pua_lib.trial_report(files=files).units
        heard[f"units of {len(files)} files"] = json.loads(units.to_json(orient="records"))
    return heard


if __name__ == "__main__":
    home = Path.home()
    monitors = first_half(home)
    kept = (file for file in home.rglob("*.json*") if "cache" not in file.parts)
    files = {file.relative_to(home).as_posix(): file.read_text() for file in sorted(kept)}
    fixture = {"files": files, "monitors": monitors, "heard": second_half(home, monitors)}
    print(json.dumps(fixture, indent=0))
