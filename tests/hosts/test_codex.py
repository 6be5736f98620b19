import json

import pytest

from pua_lib.core.events import Offer, Reply
from tests.hosts.reading import only, outcomes, read, story, uids
from tests.samples import Codex

RUNNING = "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"
COMPLETED = "Script completed\nWall time 1 seconds\nOutput:\n"
FAILED = "Script failed\nWall time 1 seconds\nOutput:\nScript error:\n"
MAKE = 'text(await tools.exec_command({cmd: "make \\"a\\""}))'
PAGINATED = {"history_mode": "paginated"}


def test_the_unwrapped_generation(session_of):
    log = Codex().message("user", "<environment_context>").message("user", "go")
    result = json.dumps({"output": "", "metadata": {"exit_code": 2}})
    log.call("shell", {"command": ["bash", "-lc", "make"]}, result).message("assistant", "Done.")
    items = [record["payload"] for record in log.records if record["type"] == "response_item"]
    header = {"id": "old", "timestamp": "2025-08-01T00:00:00Z", "instructions": None}
    log.records = [header, {"record_type": "state"}, *items]
    session, events = session_of(log)
    assert (session.session, story(events)) == ("old", "Prompt Call Stop")
    assert (only(events)[0].command, only(events)[0].exit_code) == ("make", 2)


def test_what_is_written_twice_happens_once(events_of):
    log = Codex().prompt("go").ask("exec_command", {"cmd": "make"})
    log.event("exec_command_end", call_id="call_01", exit_code=2).result("a hook's words").compact()
    log.message("user", "<turn_aborted>").event("turn_aborted", reason="interrupted")
    events = events_of(log)
    assert story(events) == "Prompt Call Compaction Interrupt"
    assert outcomes(events) == [("shell", "failed", 2)]


def test_a_poll_brings_the_exit_code(events_of):
    log = Codex().call("exec_command", {"cmd": "make"}, RUNNING)
    log.event("exec_command_end", call_id="call_01", exit_code=2)
    unpolled = events_of(log)
    assert (story(unpolled), outcomes(unpolled)) == ("Call Arrival", [("shell", "failed", 2)])

    log.call("write_stdin", {"session_id": 7}, "Chunk ID: 2\nProcess exited with code 2\nOutput:\n")
    events = events_of(log)
    assert story(events) == "Call Call"
    assert outcomes(events) == [("shell", "running", None), ("shell", "failed", 2)]
    assert (only(events)[1].command, only(events)[1].poll) == ("make", True)


def test_in_code_mode_items_are_calls_and_scripts_stand_for_the_rest(events_of):
    log = Codex(meta=PAGINATED).prompt("go").ask("exec", MAKE)
    log.item("CommandExecution", id="e1", command=["bash", "-lc", "make"], exit_code=2)
    log.item("FileChange", id="e2", changes={"a.py": {}}, status="completed")
    log.result(COMPLETED + '{"exit_code":2}')
    log.call("exec", MAKE, FAILED + "Command blocked by PreToolUse hook: no")
    log.call("exec", "tools.apply_patch(p)", FAILED + "apply_patch verification failed: x")
    log.call("exec", MAKE, FAILED + "SyntaxError: x")
    assert outcomes(events_of(log)) == [
        ("shell", "failed", 2),
        ("edit", "ok", None),
        ("shell", "refused", None),
        ("edit", "failed", None),
        ("other", "failed", None),
    ]


def test_without_items_a_status_is_known_only_if_printed(events_of):
    log = Codex().call("exec", MAKE, COMPLETED + '{"session_id":7}')
    log.call("exec", "tools.write_stdin({session_id: 7})", COMPLETED + '{"exit_code":3}')
    log.call("exec", MAKE, "Script running with cell ID 4\nOutput:\n")
    log.call("wait", {"cell_id": "4"}, COMPLETED + '{"exit_code":2,"output":"boom"}')
    calls = only(events_of(log))
    assert [call.outcome for call in calls] == ["running", "failed", "running", "failed"]
    assert len({call.command for call in calls}) == 1
    assert calls[0].command.startswith("make")


def test_mcp_errors_searches_and_invalid_arguments(events_of):
    log = Codex()
    for result in ({"Err": "down"}, {"Ok": {"isError": True}}, {"Ok": {}}):
        log.ask("mcp__docs__find", {})
        log.event("mcp_tool_call_end", call_id=f"call_{log.calls:02}", result=result).result("x")
    log.response("web_search_call", status="completed", action={"query": "x"})
    log.response("function_call", call_id=log.next_id(), name="exec_command", arguments="{")
    log.result("failed to parse function arguments")
    log.response("local_shell_call", call_id=log.next_id(), action={"command": ["ls"]})
    calls = only(events_of(log.result("Exit code: 0\nOutput:\n")))
    assert [call.kind for call in calls] == ["mcp", "mcp", "mcp", "web", "shell", "shell"]
    assert [call.outcome for call in calls] == ["failed", "failed", "ok", "ok", "failed", "ok"]


def test_tokens_are_the_rise_of_the_total(events_of):
    log = Codex()
    log.replies = 40  # A total that starts from a parent's.
    log.tokens().raw(log.records[-1]).event("token_count", info=None).tokens()
    assert [reply[3:6] for reply in only(events_of(log), Reply)] == [(100, 50, 20)] * 2


def test_a_fork_shares_uids_although_times_are_rewritten(session_of):
    parent = Codex("parent").prompt("go").shell("make", 1).compact().say("Done.")
    fork = Codex("fork", meta={"forked_from_id": "parent"})
    fork.records[1:] = [record | {"timestamp": fork.tick()} for record in parent.records]
    fork.replies = parent.replies
    session, events = session_of(fork.prompt("go").shell("make", 1))
    inherited = uids(session_of(parent)[1])
    assert (session.session, session.forked_from) == ("fork", "parent")
    assert inherited < uids(events)
    assert len(uids(events) - inherited) == 3


def test_sub_agents(session_of):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}
    child, events = session_of(Codex("c", meta={"source": source}).prompt("go").say("Done."))
    _, spawn = session_of(Codex("p").call("spawn_agent", {}, '{"agent_id": "c"}'))
    assert (child.parent, story(events), only(spawn)[0].child) == ("p", "Stop", "c")


def test_offers(events_of):
    log = Codex(meta={"dynamic_tools": [{"name": "extra"}]}).prompt("go")
    log.response("additional_tools", tools=[{"name": "mcp__docs", "tools": [{"name": "find"}]}])
    assert [offer.tool for offer in only(events_of(log), Offer)] == ["extra", "mcp__docs__find"]


def test_mcp_items_in_a_script_are_calls(events_of):
    log = Codex(meta=PAGINATED).ask("exec", "await tools.mcp__docs__find({q: 1})")
    call = {"server": "docs", "tool": "find", "arguments": {"q": 1}}
    log.item("McpToolCall", id="a", status="completed", result={"content": []}, **call)
    log.item("McpToolCall", id="b", status="completed", result={"isError": True}, **call)
    log.item("McpToolCall", id="c", status="failed", error={"message": "HTTP 401"}, **call)
    calls = only(events_of(log.result(COMPLETED)))
    assert {(call.tool, call.kind) for call in calls} == {("mcp__docs__find", "mcp")}
    assert [call.outcome for call in calls] == ["ok", "failed", "failed"]
    assert calls[2].failure_class == "authentication"


def test_an_mcp_item_amends_the_call_that_it_repeats(events_of):
    log = Codex(meta=PAGINATED).ask("mcp__docs__find", {"q": 1})
    log.item("McpToolCall", id="call_01", server="docs", tool="find", status="failed")
    assert outcomes(events_of(log.result("no such page"))) == [("mcp", "failed", None)]


def test_a_records_own_type_overrules_its_payloads(events_of):
    log = Codex().record("function_call", {"type": "token_count", "call_id": "call_00"})
    assert outcomes(events_of(log.result("fine"))) == [("other", "ok", None)]


@pytest.mark.parametrize(
    "text",
    [
        "failed in sandbox MacosSeatbelt with execution error: command timed out",
        "execution error: sandbox error: command timed out",
        "execution error: Sandbox(Timeout { output: ExecToolCallOutput { exit_code: 124",
        "Exit code: 1\nOutput:\nTotal output lines: 900\n\ncommand timed out after 10 milliseconds",
    ],
)
def test_timeouts(events_of, text):
    [call] = only(events_of(Codex().call("shell_command", {"command": "cargo build"}, text)))
    assert call.failure_class == "timeout"


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("`pwsh -Command 'a\nb'` rejected: blocked by policy", "refused"),
        ("`rm -r a` rejected: policy forbids commands starting with `rm`", "refused"),
        ("approval required by policy, but AskForApproval is set to Never", "refused"),
        ("Exit code: -1\nOutput:\n`rm a` rejected: blocked by policy", "refused"),
        ("Exit code: 1\nOutput:\n`rm a` rejected: blocked by policy", "failed"),
        ("windows sandbox: CreateProcessWithLogonW failed: 1326", "failed"),
        ("Total output lines: 900\n\nExit code: 0\nOutput:\nerror: quoted", "ok"),
        ('{"output":"a\n[cut]\nb","metadata":{"exit_code":2,"duration_seconds":0.1}}', "failed"),
    ],
)
def test_refusals_and_results_in_other_forms(events_of, text, outcome):
    [call] = only(events_of(Codex().call("shell_command", {"command": "make"}, text)))
    assert call.outcome == outcome


def test_what_codex_writes_in_the_persons_place_is_no_prompt(events_of):
    log = Codex().message("user", "# In app browser\n- page\n\n## My request for Codex:\nGo.")
    log.message("user", '<codex_internal_context source="goal">Go on.</codex_internal_context>')
    log.message("user", "<goal_context>Go on.</goal_context>")
    log.message("user", "Warning: apply_patch was requested via shell. Use the tool.")
    assert story(events_of(log)) == "Prompt"


@pytest.mark.parametrize("cwd", ["c:\\a\\b", "C:/a/b", "\\\\?\\C:\\a\\b\\"])
def test_a_windows_folder_has_one_spelling(session_of, cwd):
    assert session_of(Codex(cwd=cwd).prompt("go"))[0].project == "C:\\a\\b"


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://me:p@ss@example.com/a/b.git?token=x", "https://example.com/a/b.git"),
        ("git@example.com:a/b.git", "git@example.com:a/b.git"),
    ],
)
def test_the_remote_is_kept_without_credentials(session_of, url, kept):
    log = Codex(meta={"git": {"repository_url": url}}).prompt("go")
    assert session_of(log)[0].repository == kept


def test_cache_writes_are_part_of_the_input(events_of):
    total = {"input_tokens": 150, "cached_input_tokens": 50, "cache_write_input_tokens": 30}
    [reply] = only(
        events_of(Codex().event("token_count", info={"total_token_usage": total})), Reply
    )
    assert (reply.input_tokens, reply.cached_tokens, reply.cache_write_tokens) == (100, 50, 30)


def usage(read, written):
    return {"input_tokens": read, "output_tokens": written}


def counted(log, total, last):
    return log.event("token_count", info={"total_token_usage": total, "last_token_usage": last})


@pytest.mark.parametrize("taken_in", ["never", "before", "after", "with the next"])
def test_a_compactions_request_counts_once(events_of, taken_in):
    first, summary, last = usage(100, 10), usage(200, 50), usage(30, 5)
    log = Codex().prompt("Go").prompt("On").record("token_usage_record", {"usage": first})
    counted(log, first, first).record("token_usage_record", {"usage": summary})
    counted(log, usage(300, 60) if taken_in == "before" else first, summary).compact()
    counted(log, usage(300, 60) if taken_in in ("before", "after") else first, usage(0, 0))
    log.record("token_usage_record", {"usage": last}).record("security_risk_score", {})
    counted(log, usage(130, 15) if taken_in == "never" else usage(330, 65), last)
    replies = only(events_of(log.record("realtime_item", {})), Reply)
    assert [(r.input_tokens, r.output_tokens) for r in replies] == [(100, 10), (200, 50), (30, 5)]


@pytest.mark.parametrize(
    ("name", "meta", "continues"),
    [
        ("copy", {"history_base": {"thread_id": "one"}}, True),
        ("copy", {"history_base": {"thread_id": "an earlier revert"}}, True),
        ("rollout-one_two.jsonl", {}, True),
        ("rollout-one.jsonl", {"history_base": {"thread_id": "a"}, "forked_from_id": "a"}, False),
    ],
)
def test_a_revert_goes_on_with_its_thread_but_a_fork_does_not(tmp_path, name, meta, continues):
    [(session, _)], _ = read(Codex("one", meta=meta).prompt("Go").write(tmp_path / name))
    assert session.continues == continues


def test_an_inherited_total_is_no_request(events_of):
    log = counted(Codex(meta={"history_base": {"thread_id": "a"}}), usage(90, 9), usage(40, 4))
    counted(log.message("assistant", "Hi."), usage(100, 10), usage(10, 1))
    assert [reply.input_tokens for reply in only(events_of(log), Reply)] == [10]
