import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from pua_lib import history, load, replay
from pua_lib.hosts.hooks import EVENTS
from pua_lib.live import hook, sessions
from pua_lib.messages import voice
from tests.live.conftest import Agent

ENFORCE = 'enforcement = "enforce"'


def title(message):
    return re.match(r"(?:\[PUA (.*?) \|)?", message)[1]


def test_failures_climb_the_levels_and_a_success_ends_them(agent):
    heard = [agent.fails() for _ in range(6)] + [agent.succeeds(), agent.fails()]
    assert list(map(title, heard)) == [None, "L1", "L2", "L3", "L4", None, "streak ended", None]
    assert "hook that the user installed" in heard[1]
    assert "Failures in a row: 2. Latest: `make part-b1` gave `error: no rule`" in heard[1]
    assert all(word in heard[2] for word in ("SPINNING", "Reframe", "Musk"))
    assert "Pinduoduo" in heard[3]


def test_a_new_pattern_is_told_when_it_arises(agent):
    for _ in range(5):
        agent.fails()
    heard = agent.fails("error: disk is full")
    assert title(heard) == "pattern MIXED" and "one differs" in heard


def test_masked_failures_count_and_empty_searches_and_interrupts_do_not(agent):
    agent.hears("PostToolUseFailure", **agent.call("grep -r x ."), error="Exit code 1")
    agent.hears("PostToolUseFailure", **agent.call(), error="Exit code 130", is_interrupt=True)
    assert agent.status("count") == "0"
    agent.succeeds("=== 2 failed in 0.1s ===", agent.call("pytest | tail"))
    assert agent.status("count") == "1"


def test_a_call_counts_once_however_often_it_is_reported(agent, configure):
    configure('[pressure]\ndebounce = "off"')
    call = agent.call()
    agent.fails(call=call), agent.fails(call=call)
    agent.hears("PostToolBatch", tool_calls=[call | {"tool_response": "<tool_use_error>x"}])
    assert agent.status("count") == "1"
    agent.hears("PreToolUse", **call)  # The model uses the id again.
    assert title(agent.fails(call=call)) == "L1"


def test_parallel_calls_count_in_the_order_of_the_log(agent):
    agent.fails()
    slow, quick = agent.call(), agent.call()
    agent.hears("PreToolUse", **slow), agent.hears("PreToolUse", **quick)
    assert agent.fails(call=quick) == agent.succeeds(call=slow) == ""
    assert agent.hears("PostToolBatch", tool_calls=[slow, quick]) == ""
    assert agent.status("count") == "1"
    assert history.records() == {}


def test_a_nudge_held_for_a_refused_sibling_comes_with_the_batch(agent):
    agent.fails()
    refused, other = agent.call(), agent.call()
    agent.hears("PreToolUse", **refused), agent.hears("PreToolUse", **other)
    assert agent.fails(call=other) == ""
    assert title(agent.hears("PostToolBatch", tool_calls=[refused, other])) == "L1"


def test_a_background_command_counts_when_its_end_is_told(agent):
    agent.hears("PostToolUse", **agent.call(), tool_response={"backgroundTaskId": "job1"})
    notice = (
        "<task-notification><task-id>job1</task-id><status>failed</status>"
        "<summary>Still failing, try harder (exit code 2)</summary></task-notification>"
    )
    assert agent.says(notice) == agent.says(notice) == ""
    assert agent.status("count") == "1"


def test_a_poll_counts_a_background_command_once(agent):
    agent.hears("PostToolUse", **agent.call(), tool_response={"backgroundTaskId": "job1"})
    poll = {"tool_name": "TaskOutput", "tool_input": {"task_id": "job1"}}
    for status, code, count in (("running", None, "0"), ("failed", 2, "1"), ("failed", 2, "1")):
        task = {"task_type": "local_bash", "status": status, "exitCode": code, "output": ""}
        agent.hears("PostToolUse", **poll, tool_response={"task": task})
        assert agent.status("count") == count


def test_frustration_lifts_the_level(agent):
    assert agent.says("Please add a column.") == ""
    assert title(agent.says("It is still broken. Try harder.")) == "L1 frustration"
    assert title(agent.fails()) == "L2"


@pytest.mark.parametrize(
    ("level", "key"),
    [("observe", None), ("suggest", "additionalContext"), ("enforce", "permissionDecisionReason")],
)
def test_the_guard_and_repeats_follow_the_enforcement_level(agent, configure, level, key):
    def answer(command):
        reply = agent.reply("PreToolUse", **agent.call(command)).get("hookSpecificOutput", {})
        assert reply.get("permissionDecision", "deny") == "deny"  # Never an "allow".
        return title(reply[key]) if reply else None

    configure(enforcement_level=level)
    assert answer("cat hidden_tests/a.py") == (key and "guard")
    for _ in range(3):
        agent.fails()
    assert [answer(f"sleep {n}") for n in range(3)] == [None, None, key and "repeat"]


def test_a_policy_is_reread_when_edited_and_applies_by_model(tmp_path, configure, home):
    agent = Agent(tmp_path, model="small-1")
    configure("[pressure]\nlevels = [7, 8, 9, 10]")
    assert agent.fails() == agent.fails() == ""
    configure('[models."small*"]\nlevels = [3, 8, 9, 10]')
    os.utime(home / ".pua/mine.toml", (1, 1))
    assert title(agent.fails()) == "L1"


@pytest.mark.parametrize(
    "keys", [{"always_on": False}, {"disabled_models": [3, "Anthropic/*-mini"]}, {"shadow": True}]
)
def test_silence(tmp_path, configure, keys):
    agent = Agent(tmp_path, model="big-mini")
    configure(ENFORCE, **keys)
    assert agent.hears("SessionStart") == agent.fails() == agent.fails() == ""
    assert agent.reply("PreToolUse", **agent.call("cat hidden_tests/a.py")) == {}
    assert agent.status("level") == ("L1" if "shadow" in keys else "L0")
    assert not any(record.nudged for record in history.records().values())


def test_spent_nudges_keep_the_hook_quiet_but_not_the_guard(agent, configure):
    configure("[pressure]\nmax_nudges = 1")
    assert [title(agent.fails()) for _ in range(5)] == [None, "L1", None, None, None]
    heard = [agent.hears("PreToolUse", **agent.call(f"sleep {n}")) for n in range(3)]
    heard += [agent.says("It is still broken. Try harder."), agent.succeeds()]
    assert list(map(title, heard)) == [None] * 5
    assert "repeats         1" in agent.says("/pua-kpi")
    assert title(agent.hears("PreToolUse", **agent.call("cat hidden_tests/a.py"))) == "guard"


def test_a_push_for_frustration_marks_the_session_as_nudged(agent, configure):
    configure('[frustration]\neffect = "message"')
    assert title(agent.says("It is still broken. Try harder.")) == "frustration"
    assert history.records()["session-1"].nudged


def test_a_nudge_on_another_signal_gives_the_calls_behind_it(agent, configure):
    configure('[pressure]\nsignal = "total"')
    agent.fails(), agent.succeeds()
    assert "Failed calls: 2 of 3." in agent.fails()


def test_a_call_that_was_never_announced_waits_for_no_batch(agent):
    first, other = agent.call(), agent.call()
    agent.hears("PreToolUse", **first), agent.hears("PreToolUse", **other)
    agent.fails(call=first)
    assert title(agent.fails()) == "L1"


def test_a_minimal_payload_is_a_session_of_the_hooks_folder(pua, agent):
    agent.fields = {"session_id": "../a.b/c"}
    for command in ("make a", "make b"):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "error": "Exit code 1"}
        run = pua("hook", "claude-code", stdin=agent.payload("PostToolUseFailure", **call))
    assert "[PUA L1" in run.stdout
    assert "Session ../a.b/c" in pua("status").stdout


def test_no_secret_and_no_prompt_is_kept(agent, home):
    agent.says("Fix the bug in hunter2.")
    agent.fails("error: password=hunter2 is wrong", agent.call("API_KEY=hunter2 make"))
    job = agent.call("API_KEY=hunter2 npm start")
    agent.hears("PostToolUse", **job, tool_response={"backgroundTaskId": "job1"})
    agent.reply("PreCompact")
    kept = "".join(file.read_text() for file in (home / ".pua").rglob("*") if file.is_file())
    assert "npm start" in kept and "hunter2" not in kept


def test_the_journal_comes_back_once_after_a_compaction(agent):
    agent.hears("SessionStart", source="startup")
    agent.fails("error: first"), agent.fails("error: second")
    assert agent.reply("PreCompact") == {}
    heard = agent.hears("SessionStart", source="compact")
    assert all(part in heard for part in ("level L1", "error: first", "[PUA protocol"))
    assert agent.hears("SessionStart", source="resume") == ""
    assert agent.status("count") == "2"
    agent.hears("SessionStart", source="clear")
    assert agent.status("count") == "0"


@pytest.mark.parametrize(("language", "limit"), [("en", 1700), ("zh", 1400)])
def test_a_session_that_goes_well_is_told_little(agent, configure, language, limit):
    """The limits, in bytes, stand for 500 tokens at the ratio measured on these texts."""
    configure(language=language)
    tools = ["subagent", "web_search", "mcp", "set_plan", "powershell"]
    heard = [agent.hears("SessionStart", host="pi", tools=tools)]
    heard += [agent.hears("UserPromptSubmit", host="pi", prompt="Fix the bug.")]
    heard += [
        agent.hears("PostToolUse", host="pi", tool_name="bash", tool_input={"command": "make"}),
        agent.hears("UserPromptSubmit", host="pi", prompt="Now the docs."),
        agent.hears("Stop", host="pi"),
    ]
    assert list(map(title, heard)) == ["protocol", "flavor", None, None, None]
    assert "MCP" in heard[0]
    assert len("".join(heard).encode()) < limit


@pytest.mark.parametrize("policy", ["pua", "pua-3.5", "pi-pua-x"])
@pytest.mark.parametrize(("command", "praised"), [("grep -n x a.py", False), ("pytest -q", True)])
def test_only_the_failing_checks_own_pass_is_praised(agent, configure, policy, command, praised):
    configure(policy=policy)
    for flag in ("", "-x", "-v"):
        agent.fails("error: FAILED tests/test_a.py::test_b", agent.call(f"pytest {flag}"))
    heard = agent.succeeds("fine", agent.call(command))
    assert title(heard) == ("breakthrough" if praised else "streak ended")
    assert ("Well done" in heard) == praised


def test_under_stuck_a_nudge_names_the_error_and_the_attempts(agent, configure):
    configure(policy="stuck")
    heard = []
    for _ in range(3):
        agent.succeeds(call=agent.call("sed -i s/a/b/ a.py"))
        heard += [agent.fails("KeyError: 'size'", agent.call(f"pytest {x}")) for x in ("", "-v")]
    assert list(map(title, heard)) == [None, None, None, None, "L1", None]
    assert "3 attempts have ended in the same error: `pytest` gave `KeyError: '…'`" in heard[4]


def test_both_languages_have_the_same_messages_and_facts():
    def facts(language):
        sections = voice.table(language).items()
        return {
            (section, name): set(re.findall(r"{\w+}", text))
            for section, texts in sections
            for name, text in texts.items()
        }

    assert facts("en") == facts("zh")
    flavors = voice.table("flavors")
    named = {*flavors["router"], *(each for chain in flavors["chains"].values() for each in chain)}
    assert named == flavors["flavors"].keys() - {"plain"}
    assert len(named) == 15


@pytest.mark.parametrize("padding", [0, 300_000])
def test_codex_takes_the_exit_code_from_its_transcript(tmp_path, padding, configure, problems):
    transcript = tmp_path / "rollout.jsonl"
    agent = Agent(tmp_path, transcript_path=str(transcript))
    calls = [agent.call() for _ in range(3)]
    items = [{"id": call["tool_use_id"], "exit_code": 2, "x": "x" * padding} for call in calls[:2]]
    transcript.write_text("".join(json.dumps({"payload": {"item": x}}) + "\n" for x in items))
    heard = [agent.hears("PostToolUse", host="codex", **call, tool_response="") for call in calls]
    assert list(map(title, heard)) == [None, "L1", None]
    assert agent.status("count") == "2"
    assert ["exit code was not in the transcript" in each for each in problems()] == [True]


@pytest.mark.parametrize(
    "name",
    ["claude-code", "claude-code/background", "codex", "codex/direct-tools", "codex/parallel"],
)
def test_recorded_payloads_end_on_the_counts_of_their_logs(recordings, name, configure):
    folder = recordings / name
    for payload in map(json.loads, (folder / "payloads.jsonl").read_text().splitlines()):
        log = "subagent.jsonl" if "agent_id" in payload else "session.jsonl"
        payload["transcript_path"] = str(folder / log)
        hook.respond(name.partition("/")[0], json.dumps(payload).encode())
    steps = replay(load(*folder.glob("s*.jsonl")), "pua")
    for session, rows in steps.groupby("session"):
        state = sessions.named(session).state
        assert (state.pressed.score, state.peak) == (rows["count"].iloc[-1], rows.level.max())


@pytest.mark.parametrize(
    "stdin",
    ["", "{", "[]", "\0\xff", "[" * 100_000, '{"hook_event_name": "Stop"}'],
    ids=lambda text: ascii(text[:9]),
)
def test_a_bad_payload_exits_0_and_shows_in_doctor(pua, stdin, problems):
    run = pua("hook", "codex", stdin=stdin)
    assert (run.returncode, run.stdout, run.stderr, len(problems())) == (0, "", "", 1)
    if not stdin:
        assert "codex hook: the payload is not JSON" in pua("doctor").stdout


def test_fields_of_the_wrong_type_leave_the_session_working(agent, problems):
    names = ("tool_name", "tool_input", "tool_response", "tool_use_id", "error", "prompt", "model")
    for value in (None, 7, "\ud800", [[]], {"command": {}}):
        fields = dict.fromkeys((*names, "tool_calls", "tools", "transcript_path"), value)
        for host in ("claude-code", "codex", "pi"):
            for event in EVENTS:
                agent.reply(event, host, **fields)
    assert problems() == []
    agent.succeeds(), agent.fails()
    assert title(agent.fails()) == "L1"


@pytest.mark.parametrize("damage", ["", "[]", '{"version": 99}', ('"streak": 1', '"streak": "a"')])
def test_damaged_state_is_set_aside(agent, damage, problems):
    agent.fails()
    file = sessions.folder_of("claude-code", "session-1") / "state.json"
    file.write_text(damage if isinstance(damage, str) else file.read_text().replace(*damage))
    assert [title(agent.fails()) for _ in range(2)] == [None, "L1"]
    assert len(problems()) == 1
    assert file.with_suffix(".damaged").exists()


def test_a_bad_policy_gives_way_to_the_default_and_says_so(agent, configure, problems):
    configure("levels = ")
    assert [title(agent.fails(call=agent.call("make"))) for _ in range(3)] == [None, None, "L1"]
    assert "mine.toml" in problems()[0]
    for event in ("SessionStart", "PreToolUse"):
        assert "mine.toml" in agent.reply(event, **agent.call())["systemMessage"]


def test_an_unusable_home_does_not_stop_the_agent(pua, agent, home):
    shutil.rmtree(home / ".pua")
    (home / ".pua").write_text("a file")
    run = pua("hook", "pi", stdin=agent.payload("SessionStart"))
    assert (run.returncode, run.stdout) == (0, "")
    assert ".pua" in run.stderr


def test_old_state_is_cleared_and_its_record_stays(agent, tmp_path):
    agent.fails(), agent.fails(), agent.says("/pua-label failure")
    folder = sessions.folder_of("claude-code", "session-1")
    os.utime(folder / "state.json", (1, time.time() - 15 * 86_400))
    Agent(tmp_path, "session-2").hears("SessionStart")
    assert not folder.exists()
    assert history.records() == {
        "session-1": (False, True, "pua"),
        "session-2": (None, False, "pua"),
    }


def test_old_state_is_cleared_while_the_hooks_are_off(agent, tmp_path, configure):
    configure(always_on=False)
    agent.hears("SessionStart")
    folder = sessions.folder_of("claude-code", "session-1")
    os.utime(folder / "state.json", (1, 1))
    Agent(tmp_path, "session-2").hears("SessionStart")
    assert not folder.exists()


def start_hook(payload, *options):
    command = [sys.executable, *options, "-m", "pua_lib", "hook", "claude-code"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen(command, **pipes, text=True)
    process.stdin.write(payload)
    process.stdin.close()
    return process


def failure(agent):
    return agent.payload("PostToolUseFailure", **agent.call(), error="Exit code 1")


def test_twelve_hooks_at_once_lose_no_count(agent):
    processes = [start_hook(failure(agent)) for _ in range(12)]
    assert {process.wait() for process in processes} == {0}
    assert agent.status("count") == "12"
    assert sum("[PUA L" in process.stdout.read() for process in processes) == 4


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_hook_killed_while_saving_leaves_the_state_and_the_lock_usable(agent):
    agent.fails()
    dies = (
        "import os, sys; from pua_lib.live import hook; sys.addaudithook(lambda event, args: "
        "event == 'os.rename' and 'state' in str(args) and os.kill(os.getpid(), 9)); "
        "hook.serve('claude-code')"
    )
    run = subprocess.run([sys.executable, "-c", dies], input=failure(agent).encode(), check=False)
    assert run.returncode == -9
    assert "Failures in a row: 2" in agent.fails()


def test_a_hook_loads_nothing_heavy(agent):
    for _ in range(2):  # The second has the words of a nudge, and so fills the last cache.
        start_hook(failure(agent)).wait()
    process = start_hook(failure(agent), "-X", "importtime")
    loaded = set(re.findall(r"\| +(\w+)", process.stderr.read()))
    assert "[PUA L2" in process.stdout.read()
    assert "pua_lib" in loaded
    assert not loaded & {"pandas", "numpy", "pyarrow", "typer", "rich", "msgspec", "tomllib"}
