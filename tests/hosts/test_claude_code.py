import pytest

from pua_lib.core.events import Arrival, Offer, Prompt, Reply
from tests.hosts.reading import only, outcomes, read, story, uids
from tests.samples import Claude

NOTICE = (
    "<task-notification><task-id>job</task-id><status>failed</status>"
    '<summary>Command "expect exit code 9" failed with exit code 2</summary></task-notification>'
)
ENDED = "<status>failed</status><exit_code>2</exit_code><output>boom</output>"


def in_background():
    return Claude().call("Bash", {"command": "make"}, details={"backgroundTaskId": "job"})


def test_a_result_may_precede_its_call_and_records_may_repeat(events_of):
    log = Claude().shell("make", 2).shell("ls")
    log.records = [log.records[n] for n in (1, 0, 2, 2, 3, 3)]
    assert outcomes(events_of(log)) == [("shell", "failed", 2), ("shell", "ok", None)]


def test_parallel_calls_keep_call_order_and_one_reply_counts_once(events_of):
    log = Claude().ask("Bash", {"command": "make"}).ask("Read", {"file_path": "a"})
    log.records[1]["message"] |= {"id": "msg_00", "usage": {"output_tokens": 70}}
    events = events_of(log.result("text").result("Exit code 1", True, call="call_01"))
    assert outcomes(events) == [("shell", "failed", 1), ("read", "ok", None)]
    assert [reply.output_tokens for reply in only(events, Reply)] == [70]


@pytest.mark.parametrize("queued", [False, True])
def test_a_notification_settles_the_original_call(events_of, queued):
    log = in_background().shell("ls")
    attachment = {"type": "queued_command", "commandMode": "task-notification", "prompt": NOTICE}
    log.record("attachment", attachment=attachment) if queued else log.prompt(NOTICE)
    events = events_of(log.prompt(NOTICE))
    original = only(events)[0]
    assert story(events) == "Call Call Arrival"
    assert (original.outcome, original.exit_code, original.late) == ("failed", 2, True)
    assert only(events, Arrival)[0].call == original.uid


def test_an_outcome_told_three_times_counts_once(events_of):
    log = in_background().prompt(NOTICE)
    log.call("TaskOutput", {"task_id": "job"}, ENDED).call("BashOutput", {"bash_id": "job"}, ENDED)
    events = events_of(log)
    assert story(events) == "Call Call Call"
    assert outcomes(events) == [
        ("shell", "running", None),
        ("shell", "failed", 2),
        ("other", "ok", None),
    ]
    assert only(events)[1].command == "make"


def test_only_the_person_prompts(events_of):
    refusal = "The user doesn't want to proceed with this tool use. So the user said:\ntry harder"
    typed = {"type": "queued_command", "commandMode": "prompt", "prompt": "also the docs"}
    log = Claude().prompt("hello").prompt("skill", isMeta=True).prompt("x", promptSource="system")
    log.prompt("Another Claude session sent a message: it still fails")
    log.prompt("x", origin={"kind": "task-notification"}).compact()
    log.record("attachment", attachment=typed).call("Bash", {"command": "ls"}, refusal, True)
    events = events_of(log.prompt("[Request interrupted by user for tool use]"))
    assert story(events) == "Prompt Compaction Prompt Call Prompt Interrupt"
    assert [prompt.frustrated_default for prompt in only(events, Prompt)] == [False, False, True]


def test_words_are_a_stop_only_when_the_turn_ends(events_of):
    text = {"type": "text", "text": "Looking."}
    log = Claude().reply(text, id="m").ask("Read", {})
    log.records[-1]["message"]["id"] = "m"
    log.result("").reply(text).prompt("[Request interrupted by user]").prompt("go").reply(text)
    log.prompt("Stop hook feedback:\nmore").reply(text, model="<synthetic>")
    assert story(events_of(log)) == "Call Interrupt Prompt Stop"


def test_a_sub_agent_file_links_to_its_parent(session_of):
    child, events = session_of(Claude("s", agent="a1").prompt("try harder").shell("make", 1))
    _, spawn = session_of(Claude("s").call("Agent", {}, details={"agentId": "a1"}))
    assert (child.session, child.parent, story(events)) == ("s/a1", "s", "Call")
    assert only(spawn)[0].child == "s/a1"


def test_inline_sub_agents_without_ids_are_sessions(tmp_path):
    log = Claude("s").ask("Task", {"prompt": "one"})
    one, two = (Claude("s", agent=name).prompt(name).shell("make", 1) for name in ("one", "two"))
    for pair in zip(one.records, two.records, strict=True):
        log.records += [record | {"agentId": None} for record in pair]
    (_, main), *children = read(log.result("done").write(tmp_path / "log")).sessions
    assert [story(events) for _, events in children] == ["Call", "Call"]
    assert [call.child for call in only(main)] == [children[0][0].session]


def test_a_resumed_log_shares_the_uids_of_what_it_copied(session_of):
    old = Claude("old").prompt("go").shell("make", 1).compact().say("Done.")
    new = Claude("new", start=old.now)
    new.records = list(old.records)
    session, events = session_of(new.prompt("go").shell("make", 1))
    before = uids(session_of(old)[1])
    assert (session.session, session.forked_from) == ("new", "old")
    assert before < uids(events)
    assert len(uids(events) - before) == 3


def test_each_tool_is_offered_once(events_of):
    log = Claude().prompt("go")
    log.record("attachment", attachment={"type": "deferred_tools_delta", "addedNames": ["A", "B"]})
    log.raw({"type": "api-request-shape", "shape": {"tools": [{"name": "B"}]}})
    offers = only(events_of(log), Offer)
    assert [(offer.tool, offer.complete) for offer in offers] == [("A", False), ("B", True)]


def test_an_advisors_tokens_are_a_reply_of_its_own_model(session_of):
    own = {"input_tokens": 10, "cache_creation_input_tokens": 30, "output_tokens": 5}
    advice = {"type": "advisor_message", "model": "large", "input_tokens": 900, "output_tokens": 70}
    usage = own | {"cache_creation": {"ephemeral_1h_input_tokens": 20}}
    log = Claude().reply(usage=usage | {"iterations": [own | {"type": "message"}, advice]})
    session, events = session_of(log.raw(log.records[-1] | {"uuid": "again"}))
    reply, advisor = only(events, Reply)
    assert (reply.input_tokens, reply.cache_write_tokens, reply.cache_write_1h_tokens) == (
        40,
        30,
        20,
    )
    assert (advisor.model, advisor.output_tokens, session.model) == ("large", 70, "model-a")


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("a is unavailable, so auto mode cannot determine the safety of Bash", None, "rule"),
        (
            "Remove-Item on system path 'C:' is blocked. This path is protected from removal.",
            None,
            "rule",
        ),
        ("It was NOT run. Auto mode could not check it.", None, "rule"),
        ("Too long. This action was not reviewed and did not run.", None, "rule"),
        ("The check was down, so it gave no verdict on the call.", None, "rule"),
        ("It targets '/etc', which no command may remove.", None, "rule"),
        ("Exit code 1\nauto mode cannot determine the safety of Bash", None, None),
        ("In new words.", "automode-parsing-error", "rule"),
        ("In new words.", "user-rejected", "person"),
    ],
)
def test_a_blocked_call_is_no_failure(events_of, text, kind, expected):
    log = Claude().ask("Bash", {"command": "make"}).result(text, True, toolDenialKind=kind)
    [call] = only(events_of(log))
    assert (call.outcome, call.refused_by) == ("refused" if expected else "failed", expected)


def test_only_an_unknown_part_of_the_conversation_is_reported(tmp_path):
    log = Claude().prompt("Go").say("Done.").record("novel")
    for kind in ("worktree-state", "agent-setting", "frame-link", "next-years-setting"):
        log.raw({"type": kind, "sessionId": log.session})
    assert read(log.write(tmp_path / "log")).problems == [("unknown_record", "novel", 1)]


def test_a_compactions_request_belongs_to_its_session(session_of):
    log = Claude(agent="model-calls")
    for model, tokens in (("model-b", 7), ("model-c", 9)):
        log.record("attachment", attachment={"type": "model_call", "sent": {"model": model}})
        came = {"usage": {"input_tokens": 100, "output_tokens": tokens}}
        log.prompt("Sum up.", isMeta=True)
        log.record("attachment", attachment={"type": "model_call", "came": came})
    session, events = session_of(log)
    assert (session.session, session.parent, session.continues) == ("session-1", None, True)
    assert [(e.model, e.output_tokens) for e in events] == [("model-b", 7), ("model-c", 9)]
