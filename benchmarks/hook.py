"""Time `pua hook` against a bare `python -c pass`: `python benchmarks/hook.py`.

The package is installed into a clean virtual environment. Calls and bare starts alternate, so
that a busy machine slows both. Exits 1 if an event takes more than its limit.
"""

import json
import subprocess
import sys
import venv
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

ROOT = Path(__file__).parents[1]
ROUNDS = 30
MOST_BARE_STARTS = 4
EARLIER_CALLS = 250  # Enough to fill every bounded part of a session's state.
TRANSCRIPT_MEGABYTES = 100
ERROR = 'Traceback (most recent call last):\n  File "app.py", line 3\nKeyError: "price"'


def payloads(number, transcript):
    """One round of a session, as (name, host, payload)."""
    command = f"cd app && python -m pytest -q -k case_{number} 2>&1 | tail -20"
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"id-{number}"}
    failure = call | {"error": f"Exit code 1\n{ERROR}"}
    success = call | {"tool_use_id": f"ok-{number}", "tool_response": {"stdout": "3 passed"}}
    item = {"type": "CommandExecution", "id": call["tool_use_id"], "exit_code": 1}
    with transcript.open("a") as file:
        print(json.dumps({"type": "event_msg", "payload": {"item": item}}), file=file)
    codex = call | {"tool_response": ERROR, "transcript_path": str(transcript)}
    pi = call | {"tool_name": "bash", "failed": True}
    pi |= {"tool_response": f"{ERROR}\nCommand exited with code 1"}
    for name, host, event, fields in (
        ("session start", "claude-code", "SessionStart", {"source": "compact"}),
        ("prompt", "claude-code", "UserPromptSubmit", {"prompt": "Now add a discount column."}),
        ("before a call", "claude-code", "PreToolUse", call),
        ("failure", "claude-code", "PostToolUseFailure", failure),
        (
            "failure, nudge",
            "claude-code",
            "PostToolUseFailure",
            failure | {"tool_use_id": ""} | {"tool_input": {"command": "make"}},
        ),
        ("success", "claude-code", "PostToolUse", success),
        ("batch", "claude-code", "PostToolBatch", {"tool_calls": [success]}),
        ("stop", "claude-code", "Stop", {"last_assistant_message": "Done."}),
        ("failure", "codex", "PostToolUse", codex),
        ("failure", "pi", "PostToolBatch", {"tool_calls": [pi]}),
    ):
        yield name, host, {"hook_event_name": event, "session_id": "s", "cwd": "/app"} | fields


def seconds(command, home, stdin=""):
    start = perf_counter()
    env = {"HOME": str(home), "USERPROFILE": str(home)}
    subprocess.run(command, input=stdin.encode(), env=env, capture_output=True, check=True)
    return perf_counter() - start


def install(source, home):
    """The folder of programs of a clean environment that holds only this package."""
    venv.create(home / "venv", symlinks=sys.platform != "win32")
    programs = home / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", source], check=True)
    return programs


def main(work):
    programs = install(ROOT, work)

    def hook(host, payload):
        return seconds([programs / "pua", "hook", host], work, json.dumps(payload))

    transcript = work / "rollout.jsonl"
    transcript.write_text((json.dumps({"text": "x" * 987}) + "\n") * 1000 * TRANSCRIPT_MEGABYTES)
    numbers, bare, times = count(), [], {}
    for _ in range(EARLIER_CALLS):
        for name, host, payload in payloads(next(numbers), transcript):
            if name == "failure":
                hook(host, payload)
    for _ in range(ROUNDS):
        for name, host, payload in payloads(next(numbers), transcript):
            bare.append(seconds([programs / "python", "-c", "pass"], work))
            times.setdefault(f"{host}: {name}", []).append(hook(host, payload))
    if (problems := work / ".pua/live/problems.jsonl").exists():
        sys.exit(problems.read_text())
    start = median(bare)
    print("| Event | ms | Bare starts |\n|---|--:|--:|")
    print(f"| python -c pass | {start * 1000:.0f} | 1 |")
    for name, runs in times.items():
        print(f"| {name} | {median(runs) * 1000:.0f} | {median(runs) / start:.1f} |")
    return max(map(median, times.values())) > MOST_BARE_STARTS * start


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
