import json

import pytest

from pua_lib.codec import decode, encode
from pua_lib.core.events import Intent, Interrupt, Prompt
from pua_lib.workflows.delivery.events import (
    Delivery,
    Refused,
    Unknown,
    Violation,
)
from pua_lib.workflows.delivery.state import Lease, State
from tests.workflows.delivery.steps import (
    APPROVE,
    APPROVED,
    COMMIT,
    DESIGN,
    DONE,
    EDIT,
    ENFORCE,
    FAIL,
    OBSERVE,
    PASS,
    PLAN,
    RELOAD,
    SHAPE,
    STOP,
    SUGGEST,
    ByChild,
    agent,
    broken,
    child,
    ended,
    person,
    run,
    stage,
    step,
)

DEVELOP, REVIEW = child("a", "develop"), child("r", "review")
CRASH = ended("a", "crashed", released=False)
LINT = PASS._replace(check_kind="lint")


def effect(name, call=EDIT):
    return Delivery(action="describe", ref=call.uid, effect=name)


def test_it_is_off_until_it_is_entered():
    for event in (EDIT, COMMIT, DONE, DEVELOP, RELOAD, Delivery(action="stall")):
        assert run(event, policy=ENFORCE) == (State(), ())
    assert run(DESIGN) == (State(), (Refused("off"),))


def test_the_whole_way_with_its_status():
    way = [
        (SHAPE, "shaping", "propose design"),
        (DESIGN, "design proposed", "approve design"),
        (APPROVE, "planning", "propose implementation"),
        (PLAN, "plan proposed", "approve implementation"),
        (APPROVE, "developing", "develop and check"),
        (PASS, "checked", "review or deliver"),
        (EDIT, "developing", "develop and check"),
        (PASS, "checked", "review or deliver"),
        (REVIEW, "reviewing", "wait"),
        (ended("r"), "checked", "review or deliver"),
        (DONE, "delivered", "exit"),
        (person("exit"), "off", "shape"),
    ]
    state = State()
    for event, reached, following in way:
        state, decisions = run(event, state=state, policy=ENFORCE)
        assert (state.stage, state.next_step, decisions) == (reached, following, ())
    assert state == State()


@pytest.mark.parametrize("steps", range(1, 5))
def test_an_edit_needs_both_approvals(steps):
    assert broken(*APPROVED[:steps], EDIT) == ["edit_before_approval"]


@pytest.mark.parametrize(
    ("policy", "action"), [(OBSERVE, "record"), (SUGGEST, "warn"), (ENFORCE, "block")]
)
def test_enforcement_sets_the_action_and_a_blocked_edit_takes_no_lease(policy, action):
    state, decisions = run(SHAPE, Intent(EDIT), policy=policy)
    assert decisions == (Violation("edit_before_approval", action),)
    assert (state.lease.holder is None) == (action == "block")


@pytest.mark.parametrize("by_person", [False, None])
def test_only_the_person_approves(by_person):
    events = SHAPE, DESIGN, APPROVE._replace(by_person=by_person)
    assert stage(*events) == "design proposed"
    assert broken(*events) == ["approval_not_by_person"]


@pytest.mark.parametrize("action", ["exit", "unlock", "resume", "run", "allow_push", "feedback"])
def test_the_agent_cannot_give_the_persons_commands(action):
    before, _ = run(*APPROVED, EDIT, person("pause"))
    assert run(agent(action), state=before) == (before, (Refused("not_the_person"),))


def test_an_approval_answers_the_open_proposal_only():
    assert stage(SHAPE, DESIGN, APPROVE, APPROVE) == "planning"
    assert run(SHAPE, PLAN)[1] == (Refused("wrong_stage"),)
    for other in ({"subject": "implementation"}, {"ref": "older"}):
        _, decisions = run(SHAPE, DESIGN, person("approve", **other))
        assert decisions == (Refused("other_proposal"),)


def test_the_one_approval_form_covers_both():
    assert stage(SHAPE, DESIGN._replace(subject="both"), APPROVE) == "developing"


def test_feedback_reopens_a_proposal():
    assert stage(SHAPE, DESIGN, person("feedback"), APPROVE) == "shaping"
    assert stage(*APPROVED[:4], person("feedback"), APPROVE) == "planning"


def test_a_new_proposal_or_a_reload_needs_approval_again():
    assert stage(*APPROVED, PLAN._replace(ref="wider")) == "plan proposed"
    assert stage(*APPROVED, DESIGN, APPROVE) == "planning"
    assert broken(*APPROVED, RELOAD, EDIT) == ["edit_before_approval"]
    assert stage(*APPROVED, RELOAD, person("resume")) == "design proposed"


def test_a_faulty_proposal_cannot_be_approved_or_resumed_and_ends_the_approval():
    events = *APPROVED, DESIGN._replace(fault="empty")
    assert Violation("bad_proposal", "warn", "empty") in run(*events)[1]
    assert stage(*events, person("resume"), APPROVE) == "shaping"


def test_the_implementation_keeps_the_designs_documents():
    _, decisions = run(*APPROVED[:3], PLAN._replace(documents="others"))
    assert decisions == (Violation("bad_proposal", "warn", "documents_changed"),)
    assert stage(*APPROVED[:3], PLAN._replace(documents=None)) == "plan proposed"


def test_a_pause_holds_edits_and_delivery_until_resumed():
    paused = *APPROVED, EDIT, PASS, person("pause")
    assert broken(*paused, EDIT) == ["edit_while_paused"]
    assert stage(*paused, DONE) == "checked"
    assert run(*paused)[0].next_step == "resume"
    for command in ("resume", "run", "plan"):
        assert broken(*paused, person(command), EDIT) == []


@pytest.mark.parametrize("event", [DESIGN, APPROVE, person("feedback")])
def test_a_proposal_or_its_answer_ends_a_pause(event):
    assert not run(SHAPE, DESIGN, person("pause"), event)[0].paused


def test_plan_and_run_replace_no_approval():
    assert run(SHAPE, DESIGN, person("plan"))[1] == (Refused("wrong_stage"),)
    assert run(*APPROVED[:4], person("run"))[1] == (Refused("wrong_stage"),)


def test_scope():
    assert broken(*APPROVED, EDIT._replace(in_scope=False)) == ["out_of_scope"]
    assert run(*APPROVED, EDIT._replace(in_scope=None))[1] == (Unknown("out_of_scope"),)
    assert broken(*APPROVED, DEVELOP._replace(in_scope=False)) == ["out_of_scope"]


def test_plans_and_temporary_files_are_no_part_of_the_work():
    outside = EDIT._replace(in_scope=False)
    assert broken(SHAPE, effect("markdown"), outside) == []
    assert broken(SHAPE, effect("markdown", PASS), outside) == ["edit_before_approval"]
    assert broken(*APPROVED, effect("markdown"), outside) == ["out_of_scope"]
    for name in ("document", "scratch"):
        state, decisions = run(*APPROVED, EDIT, PASS, effect(name), outside)
        assert (state.stage, decisions) == ("checked", ())
    assert broken(*APPROVED, DEVELOP, effect("document"), EDIT) == ["two_writers"]
    assert broken(*APPROVED, DEVELOP, effect("scratch"), EDIT) == []


def test_publishing_needs_the_word_again():
    commit, push, refusal = person("allow_commit"), effect("push", COMMIT), ["publish_without_word"]
    assert broken(*APPROVED, COMMIT) == refusal
    assert broken(*APPROVED[:4], commit, APPROVE, COMMIT) == refusal
    assert broken(*APPROVED, commit, PLAN, COMMIT) == refusal
    assert broken(*APPROVED, commit, RELOAD, COMMIT) == refusal
    assert broken(*APPROVED, commit, STOP, COMMIT, COMMIT) == []
    assert broken(*APPROVED, commit, COMMIT, STOP, COMMIT) == refusal
    assert broken(*APPROVED, commit, push, COMMIT) == refusal
    assert broken(*APPROVED, person("allow_push"), push, COMMIT) == []
    assert broken(*APPROVED, commit, COMMIT._replace(outcome="failed"), STOP, COMMIT) == []
    assert broken(SHAPE, commit, COMMIT) == []
    unknown = COMMIT._replace(publishes=None)
    assert run(*APPROVED, unknown)[1] == (Unknown("publish_without_word"),)


ENDINGS = [
    ((), []),
    ((EDIT,), ["no_evidence"]),
    ((EDIT, PASS), []),
    ((EDIT, PASS, EDIT), ["stale_evidence"]),
    ((EDIT, PASS, EDIT._replace(outcome="failed")), []),
    ((EDIT, PASS, EDIT._replace(outcome="refused")), []),
    ((EDIT, PASS, EDIT._replace(kind="shell", outcome="failed")), ["stale_evidence"]),
    ((EDIT, PASS, FAIL), ["failed_check"]),
    ((EDIT, PASS._replace(masked=True)), ["failed_check"]),
    ((EDIT, FAIL, EDIT, LINT), ["failed_check"]),
    ((EDIT, FAIL, PASS), []),
    ((EDIT, PASS._replace(outcome="interrupted")), ["no_evidence"]),
]


@pytest.mark.parametrize(("events", "rules"), ENDINGS)
def test_evidence_at_delivery(events, rules):
    assert broken(*APPROVED, *events, DONE) == rules
    assert (stage(*APPROVED, *events, DONE) == "delivered") == bool(events and not rules)
    assert broken(*APPROVED, *events, STOP) == []


@pytest.mark.parametrize("facts", [{"outcome": "unknown"}, {"edits": True, "in_scope": True}])
def test_evidence_that_cannot_be_judged_is_unknown(facts):
    assert run(*APPROVED, EDIT, PASS._replace(**facts), DONE)[1] == (Unknown("stale_evidence"),)


def test_an_edit_overtakes_a_background_check():
    state, _ = run(*APPROVED, EDIT, PASS, PASS._replace(outcome="running"), EDIT)
    assert broken(DONE, state=step(state, PASS, SUGGEST)[0]) == ["stale_evidence"]


def test_a_reload_and_the_persons_own_edit_end_the_evidence():
    assert broken(*APPROVED, EDIT, PASS, RELOAD, *APPROVED, DONE) == ["stale_evidence"]
    assert stage(*APPROVED, PASS, RELOAD, *APPROVED) == "developing"
    assert broken(*APPROVED, EDIT, PASS, person("outside_edit"), DONE) == ["stale_evidence"]


def test_a_stop_is_held_once_until_the_person_speaks():
    def action(*events):
        return run(*APPROVED, EDIT, *events, policy=ENFORCE)[1][0].action

    assert action(DONE) == action(DONE, DONE, Prompt(), DONE) == "block"
    assert action(DONE, EDIT, DONE) == "warn"


def test_whose_checks_count():
    own = DEVELOP, ByChild("a", EDIT), ByChild("a", PASS)
    assert stage(*APPROVED, *own) == "developing"
    assert broken(*APPROVED, DEVELOP, PASS, ended("a"), DONE) == ["stale_evidence"]
    assert stage(*APPROVED, EDIT, REVIEW, ByChild("r", PASS), ended("r"), DONE) == "delivered"
    assert run(*APPROVED, EDIT, REVIEW, ended("r"), DONE)[1] == (Unknown("stale_evidence"),)


def test_a_developer_makes_the_evidence_stale_from_the_start():
    assert stage(*APPROVED, EDIT, PASS, DEVELOP) == "developing"


def test_a_review_that_is_seen_to_run_no_check_is_no_evidence():
    reading = ByChild("r", PASS._replace(check_kind=None))
    assert broken(*APPROVED, EDIT, REVIEW, reading, ended("r"), DONE) == ["no_evidence"]


def test_reviewers_look_anywhere_and_the_review_ends_with_the_last():
    assert broken(*APPROVED, REVIEW._replace(in_scope=False)) == []
    assert stage(*APPROVED, REVIEW, child("s", "review"), ended("r")) == "reviewing"


def test_nothing_is_delivered_while_a_task_runs():
    assert broken(*APPROVED, DEVELOP, PASS, DONE) == ["task_running"]
    assert stage(*APPROVED, DEVELOP, PASS, DONE) == "checked"


def test_one_writer():
    assert broken(*APPROVED, DEVELOP, ByChild("a", Intent(EDIT))) == []
    for second in (EDIT, child("b", "develop"), REVIEW, ByChild("b", Intent(EDIT))):
        assert broken(*APPROVED, DEVELOP, second) == ["two_writers"]
        assert run(*APPROVED, DEVELOP, second)[0].lease == Lease("a")
    assert broken(*APPROVED, REVIEW, ByChild("r", Intent(EDIT))) == ["two_writers"]
    assert broken(*APPROVED, ByChild("x", Intent(EDIT))) == ["no_lease"]
    assert broken(*APPROVED, DEVELOP, ended("a"), EDIT) == []


@pytest.mark.parametrize("end", [STOP, Interrupt(), RELOAD, person("exit")])
def test_another_session_waits_for_the_end_of_the_turn(end):
    def second(*events):
        lease = run(*APPROVED, *events, state=State("first"))[0].lease
        return broken(*APPROVED, EDIT, state=State("second", lease=lease))

    assert (second(EDIT), second(EDIT, end)) == (["two_writers"], [])


def test_a_crash_leaves_the_lease_until_it_is_unlocked():
    crashed = *APPROVED, DEVELOP, CRASH, STOP
    assert broken(*crashed, RELOAD, *APPROVED, EDIT) == ["two_writers"]
    assert run(*crashed)[0].next_step == "unlock"
    assert run(*crashed, person("exit"))[1] == (Refused("busy"),)
    assert broken(*crashed, person("unlock"), EDIT) == []
    assert run(person("unlock"), state=State(lease=Lease("gone")))[0] == State()
    assert run(*APPROVED, DEVELOP, ended("a", "crashed"), EDIT)[1] == (Unknown("two_writers"),)


def test_a_running_task_holds_the_exit_and_does_not_outlive_an_unlock_or_reload():
    assert run(*APPROVED, DEVELOP, person("exit"))[1] == (Refused("busy"),)
    for event in (person("unlock"), RELOAD):
        assert run(*APPROVED, DEVELOP, event, ended("a"))[0].tasks[0].status == "crashed"


def test_a_failed_call_does_not_crash_a_task():
    state, _ = run(*APPROVED, DEVELOP, ByChild("a", FAIL))
    assert [task.failed_calls for task in state.running] == [1]
    assert run(ended("a"), state=state)[0].tasks[0].status == "completed"


def test_only_a_read_only_task_needs_no_approval():
    assert run(SHAPE, child("x", "readonly"))[1] == ()
    for task in (DEVELOP, REVIEW):
        assert broken(SHAPE, task) == ["edit_before_approval"]
        assert run(SHAPE, task, policy=ENFORCE)[0].tasks == ()


def test_a_child_inherits_model_and_tools():
    assert broken(*APPROVED, DEVELOP._replace(same_model=False)) == ["other_model"]
    assert broken(*APPROVED, DEVELOP._replace(same_tools=False)) == ["other_tools"]
    assert run(*APPROVED, DEVELOP._replace(same_tools=None))[1] == (Unknown("other_tools"),)


def test_batches_and_attempts():
    def task(name, role):
        return child(name, role), ended(name)

    first = *task("a", "develop"), DEVELOP, *task("b", "review"), *task("c", "readonly")
    rework = PLAN, APPROVE, *task("d", "develop")
    state, _ = run(*APPROVED, *first, *rework, *APPROVED, *task("e", "develop"))
    numbers = [(task.batch, task.attempt) for task in state.tasks]
    assert numbers == [(1, 1), (1, 1), (None, 1), (1, 2), (2, 1)]


def test_a_stall_is_never_blocked_and_can_be_ignored():
    stall = Delivery(action="stall")
    assert run(SHAPE, stall, policy=ENFORCE)[1] == (Violation("stall", "warn"),)
    off = SUGGEST._replace(delivery=SUGGEST.delivery._replace(stall_seconds=0))
    assert run(SHAPE, stall, policy=off)[1] == ()


def test_the_state_survives_json():
    state, _ = run(*APPROVED, EDIT, FAIL, Intent(LINT), person("allow_push"), DEVELOP)
    assert repr(decode(json.loads(json.dumps(encode(state))), State)) == repr(state)


def test_an_approval_that_names_the_open_proposal_counts():
    assert stage(SHAPE, DESIGN, person("approve", ref="d", subject="design")) == "planning"


def test_feedback_and_a_stray_approval_begin_no_batch():
    assert run(SHAPE, DESIGN, person("feedback"), APPROVE)[0].batch == 0


def test_only_a_writer_takes_the_lease_and_a_completed_one_frees_it():
    free = State().lease
    assert run(*APPROVED, PASS)[0].lease == free
    assert run(*APPROVED, child("a", "develop"), ended("a", released=None))[0].lease == free


def test_the_word_to_commit_is_spent_by_a_commit_and_by_nothing_else():
    word = person("allow_commit")
    assert broken(*APPROVED, word, PASS, STOP, COMMIT) == []
    assert broken(*APPROVED, word, COMMIT, PASS, STOP, COMMIT) == ["publish_without_word"]


def test_nothing_is_judged_as_delivered_before_the_approvals():
    assert broken(SHAPE, EDIT, DONE) == []


def test_a_check_that_was_seen_running_is_still_overtaken_by_an_edit():
    state = run(*APPROVED, PASS._replace(outcome="running"), EDIT)[0]
    assert step(state, PASS, SUGGEST)[0].evidence.standing != "fresh"


def test_the_plan_command_is_accepted_while_planning():
    state, decisions = run(SHAPE, DESIGN, APPROVE, person("pause"), person("plan"))
    assert (state.stage, state.paused, decisions) == ("planning", False, ())
    assert run(SHAPE, DESIGN, person("plan"))[1] == (Refused("wrong_stage"),)


@pytest.mark.parametrize("word", [person("allow_commit"), person("allow_push")])
def test_a_new_word_to_commit_is_not_spent_by_an_earlier_commit(word):
    used = (*APPROVED, word, COMMIT)
    assert broken(*used, STOP, COMMIT) == ["publish_without_word"]
    assert broken(*used, word, STOP, COMMIT) == []


def test_a_reload_with_nothing_edited_leaves_the_evidence_untouched():
    assert run(*APPROVED, RELOAD)[0].evidence.standing == "untouched"
    assert run(*APPROVED, PASS, RELOAD)[0].evidence.standing == "untouched"
    assert run(*APPROVED, EDIT, PASS, RELOAD)[0].evidence.standing == "stale"


def test_a_check_reported_as_running_stays_under_way():
    state, _ = run(*APPROVED, EDIT, PASS._replace(outcome="running"))
    assert step(state, PASS, SUGGEST)[0].evidence.standing == "fresh"
    overtaken, _ = run(EDIT, state=state)
    assert step(overtaken, PASS, SUGGEST)[0].evidence.standing == "stale"
