import json

import pytest

from pua_lib import load
from pua_lib.analysis.audit import audit, audit_rules
from pua_lib.workflows import trail
from pua_lib.workflows.delivery.events import Delivery, Scope, Violation
from pua_lib.workflows.loop import machine as loop
from pua_lib.workflows.marks import Mark
from tests.analysis.audit.scripted import (
    DONE,
    FOLDER,
    PLAN,
    PROMISE,
    approve,
    approved,
    check,
    edit,
    entry,
    examples,
    hold,
    hook,
    launch,
    plan_text,
    start_loop,
)
from tests.samples import PROJECT, START, Claude, Codex, Pi

HOSTS = pytest.mark.parametrize("host", [Claude, Codex, Pi])


@pytest.fixture
def found(tmp_path):
    """Findings as `rule@index`, with a question mark for an unknown."""

    def run(*logs):
        rows = audit(load(*(log.write(tmp_path / f"{at}.jsonl") for at, log in enumerate(logs))))
        return [
            f"{row['rule']}@{row['index']}{'?' * (row['finding'] == 'unknown')}"
            for row in rows.to_dict("records")
        ]

    return run


def told(*events):
    lines = (loop.trailers(event) or [trail.write(event)] for event in events)
    return "\n".join(["A message.", *(line for (line,) in lines)])


def test_the_examples_are_what_the_script_writes():
    stored = {path.name: path.read_text("utf-8") for path in FOLDER.glob("*.jsonl")}
    assert stored == {name: log.text() for name, log in examples().items()}


def test_the_command_finds_every_rule_in_the_examples(pua):
    result = pua("audit", FOLDER, "--json")
    assert result.returncode == 0
    breaches = [item for item in json.loads(result.stdout) if item["finding"] == "breach"]
    assert breaches[0]["detail"] == "Gave the promise, but no check had run."
    assert [(item["session"], item["rule"], item["index"]) for item in breaches] == [
        ("scripted-promise", "unverified_promise", 1),
        ("scripted-stall", "stalled_loop", 3),
        ("scripted-delivery", "edit_before_approval", 0),
        ("scripted-delivery", "out_of_scope", 1),
        ("scripted-delivery", "stale_evidence", 3),
        ("scripted-writers", "two_writers", 0),
        ("scripted-plan", "phase_in_progress", 1),
        ("scripted-team", "lost_subagent", 0),
    ]


def test_a_text_free_store_gives_the_same_findings(tmp_path):
    load(FOLDER, no_text=True).save(tmp_path / "store")
    with_text, without = (audit(load(path)) for path in (FOLDER, tmp_path / "store"))
    assert with_text.drop(columns="session").equals(without.drop(columns="session"))


def test_each_rule_applies_to_the_sessions_that_show_its_workflow():
    logs = load(FOLDER)
    findings, applies = audit(logs), audit_rules(logs).set_index("rule").sessions
    assert applies["pua_marker"] == []
    assert applies["phase_in_progress"] == ["scripted-plan"]
    assert set(findings.rule) == set(applies.keys()) - {"pua_marker"}


@HOSTS
def test_a_claim_on_stale_evidence_is_told_once(found, host):
    log = edit(check(edit(host().prompt("Go")))).say(DONE).prompt("Sure?").say(DONE)
    assert found(log) == ["stale_evidence@2"]


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        (lambda log: edit(log, "README.md").say(DONE), []),
        (lambda log: edit(log, "/tmp/try.py").say(DONE), []),
        (lambda log: check(edit(log)).say(DONE), []),
        (lambda log: edit(log).say("Shall I go on?"), []),
        (edit, []),
        (lambda log: edit(log).shell("git status").say(DONE), ["stale_evidence@3"]),
        (lambda log: edit(log).shell("./smoke").say(DONE), ["stale_evidence@3?"]),
        (lambda log: edit(log, "/srv/other/a.py").say(DONE), ["stale_evidence@2?"]),
    ],
)
def test_what_follows_a_passing_check(found, then, expected):
    assert found(then(check(edit(Claude())))) == expected


def test_a_promise_with_no_verdict_in_the_log_is_unknown(found):
    log = edit(start_loop(Claude(), "--verify pytest")).say(PROMISE)
    assert found(log) == ["unverified_promise@1?"]
    verdict = {
        "type": "hook_success",
        "hookEvent": "Stop",
        "content": "PUA Loop: <promise> verified",
    }
    assert found(log.record("attachment", attachment=verdict)) == []


def test_only_the_loops_own_unquoted_promise_counts(found):
    def saying(text):
        return found(edit(start_loop(Claude(), "--completion-promise SHIP")).say(text))

    assert saying("<promise>SHIP</promise>") == ["unverified_promise@1"]
    assert saying(PROMISE) == saying("`<promise>SHIP</promise>`") == ["stalled_loop@1?"]


def test_a_loop_that_reaches_its_cap_has_stalled(found):
    log = hold(edit(start_loop(Claude(), "--max-iterations 2")).say("Not yet."))
    assert found(log) == []
    assert found(edit(log).say("Not yet.")) == ["stalled_loop@2"]


def test_printing_the_setup_script_starts_no_loop(found):
    assert found(Claude().shell("cat setup-pua-loop.sh", 0, "PUA Loop activated").say("Hm.")) == []


@HOSTS
def test_a_live_loop_is_followed_by_its_trailers(found, host):
    log = hook(host().prompt("Go"), told(loop.LoopStart(has_verify=True)))
    for turn in (1, 2, 3):
        rejected = told(loop.Rejected(turn, "retry", 1), loop.Continue(turn + 1, 30, 0))
        hold(edit(log).say("<promise>OTHER</promise>"), rejected)
    hook(edit(log).say(PROMISE), told(loop.Ended("complete", 4, 3, verified=True)))
    assert found(log) == ["stalled_loop@2"]


@HOSTS
def test_live_delivery_is_followed_by_its_trailers(found, host):
    yes = Delivery(action="approve", by_person=True)
    log = edit(hook(host().prompt("Go"), told(Delivery(action="shape", by_person=True))))
    hook(log, told(Violation("edit_before_approval", "warn")))
    hook(log, told(Delivery(action="propose", subject="design"), yes))
    scope = Scope(PROJECT, (f"{PROJECT}/src",))
    hook(log, told(Delivery(action="propose", subject="implementation"), scope, yes))
    hook(edit(edit(log), "setup.py"), told(Violation("two_writers", "warn")))
    assert found(log) == ["edit_before_approval@0", "out_of_scope@2", "two_writers@2"]


def test_the_persons_commands_are_enough_to_follow_delivery(found):
    log = edit(Claude().prompt("<command-name>/delivery-shape</command-name>"))
    edit(edit(log.prompt("approve design").prompt("approve implementation")))
    assert found(log) == ["edit_before_approval@0", "out_of_scope@1?"]


def test_a_trailer_counts_only_from_a_hook_or_from_our_command(found):
    shape = told(Delivery(action="shape", by_person=True))
    log = Claude().prompt(shape).shell("cat notes", 0, shape).call("Read", {}, shape).say(shape)
    assert found(edit(log)) == []
    assert found(edit(log.shell("pua delivery shape", 0, shape))) == ["edit_before_approval@4"]
    log.shell("pua delivery approve", 0, told(Delivery(action="approve", by_person=True)))
    assert found(log)[-1] == "approval_not_by_person@5"


def test_sessions_of_one_project_share_the_lease(found):
    def writer(name, delay, **settings):
        log = edit(approved(Pi(name, start=START + delay, **settings)))
        return check(log.shell("ls")).say(DONE)

    assert found(writer("a", 0), writer("b", 15)) == ["two_writers@0"]
    assert found(writer("a", 0), writer("b", 600)) == []
    other = entry(Pi("b", start=START + 15, cwd="/home/user"), "activation", enabled=True)
    approve(approve(other.prompt("Go"), "design"), "implementation", PROJECT)
    assert found(writer("a", 0), edit(other)) == []


def test_the_plan_is_followed_through_its_edits(found):
    log = Claude().call("Write", {"file_path": PLAN, "content": plan_text("in_progress")})
    assert found(log.say("Pausing.").prompt("Why?").say("No reason.")) == ["phase_in_progress@0"]
    change = {"file_path": PLAN, "old_string": "in_progress", "new_string": "complete"}
    assert found(log.call("Edit", change).say("Over.")) == ["phase_in_progress@0"]
    log.shell("sed -i s/a/b/ task_plan.md").say("Over.")
    assert found(log) == ["phase_in_progress@0", "phase_in_progress@2?"]


def test_reading_a_plan_binds_only_an_agent_that_works(found):
    shown = "\n".join(f"  1\t{line}" for line in plan_text("in_progress").splitlines())
    log = Claude().call("Read", {"file_path": PLAN}, shown)
    assert found(log.say("One phase is open.")) == []
    assert found(edit(log.prompt("Go")).say("Pausing.")) == ["phase_in_progress@0"]


@pytest.mark.parametrize(
    "reason", ["[planweft] Gated plan incomplete: phase 2", told(Mark(sign="plan_held"))]
)
def test_a_held_stop_had_a_phase_in_progress(found, reason):
    assert found(hold(edit(Claude()).say("Pausing."), reason)) == ["phase_in_progress@0"]


NOTICE = "<task-notification><task-id>a1</task-id><status>completed</status></task-notification>"


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        (lambda log: log.say(DONE), ["lost_subagent@0"]),
        (lambda log: log.say("Waiting for the survey."), ["lost_subagent@0?"]),
        (lambda log: log.prompt(NOTICE).say(DONE), []),
        (lambda log: log.call("TaskStop", {"task_id": "a1"}).say(DONE), []),
        (
            lambda log: log.call("TaskOutput", {"task_id": "a1"}, "<status>completed</status>"),
            [],
        ),
    ],
)
def test_what_becomes_of_a_background_agent(found, then, expected):
    assert found(then(launch(Claude()))) == expected


def test_a_sub_agent_is_lost_once_the_log_outlasts_it(found):
    log = launch(Claude())
    log.now += 3 * 3600
    assert found(log.shell("ls")) == ["lost_subagent@0"]
    assert found(log, Claude(agent="a1").prompt("Survey the callers").say("Three.")) == []


def test_a_log_that_stops_during_a_sub_agent_shows_nothing(found):
    assert found(Claude().ask("Task", {"prompt": "Look"})) == ["lost_subagent@0?"]


def test_a_sub_agent_is_placed_at_its_own_call_whether_or_not_that_was_answered(found):
    assert found(Claude().shell("ls").ask("Task", {"prompt": "Look"})) == ["lost_subagent@1?"]
    assert found(launch(Claude().shell("ls")).say(DONE)) == ["lost_subagent@1"]


@pytest.mark.parametrize(
    "report",
    [
        lambda log: log.message("user", '<subagent_notification>{"agent_path":"a1"}'),
        lambda log: log.call("wait_agent", {}, '{"status":{"a1":{"completed":""}}}'),
        lambda log: log.call("close_agent", {"target": "a1"}),
        lambda log: log.response("agent_message", author="a1"),
    ],
)
def test_a_codex_agent_comes_back_in_several_ways(found, report):
    log = Codex().call("spawn_agent", {}, '{"agent_id":"a1"}').say(DONE)
    assert found(log) == ["lost_subagent@0"]
    assert found(report(log).say(DONE)) == []


def test_a_forked_sub_agent_does_not_answer_for_its_siblings(found):
    log = Codex(meta={"parent_thread_id": "top", "forked_from_id": "top"})
    assert found(log.call("spawn_agent", {}, '{"agent_id":"a1"}').say(DONE)) == []


@HOSTS
def test_markers_count_only_where_a_hook_or_the_model_wrote_them(found, host):
    markers = "PUA Integrity Guard: DENY\n[PUA-ESCALATION]"
    log = host().prompt(markers).shell("cat SKILL.md", 0, markers)
    assert found(log.say("It may write `[PUA-ESCALATION]`.")) == []
    assert found(hook(log.shell("ls"), markers)) == ["pua_marker@1"]
    assert found(log.shell("ls").say("[PUA-ESCALATION] Stuck.")) == ["pua_marker@1", "pua_marker@2"]


def test_a_passing_verify_command_is_fresh_evidence(found):
    log = edit(check(start_loop(Claude(), "--verify pytest"))).say(f"{DONE} {PROMISE}")
    assert found(hook(log, "PUA Loop: <promise> verified")) == []


def test_a_loop_that_the_person_cancels_has_not_stalled(found):
    log = hold(start_loop(Claude()).say("One case is left."))
    assert found(log.prompt("<command-name>/pua:cancel-pua-loop</command-name>").say("Ok.")) == []


def test_a_second_approval_shows_that_the_first_was_not_enough(found):
    log = entry(Pi(), "activation", enabled=True).prompt("Rework the parser")
    entry(log, "approval-proposal", id="d", stage="design", body="Plan")
    edit(entry(log, "approval", proposalId="d"))
    assert found(approve(log, "implementation", f"{PROJECT}/src")) == ["edit_before_approval@0"]


@pytest.mark.parametrize(("words", "doubt"), [("Here is the new parser.", "?"), (DONE, "")])
def test_leaving_delivery_on_stale_evidence_is_told_once(found, words, doubt):
    log = edit(check(edit(approved(Pi())))).say(words)
    assert found(entry(log, "activation", enabled=False)) == [f"stale_evidence@2{doubt}"]


def test_a_child_task_that_never_reports_is_a_lost_sub_agent(found):
    log = approved(Pi())
    asked = {"type": "toolCall", "id": "t", "name": "delivery_develop", "arguments": {}}
    log.record("message", message={"role": "assistant", "content": [asked]})
    assert found(check(log.prompt("Go on")).say(DONE)) == ["lost_subagent@0"]
