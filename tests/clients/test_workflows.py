"""The four workflows in the real clients, and the audit of the logs that those clients wrote."""

import html
import json

import pytest

from tests.clients.harness import first_heard, pua, use_policy
from tests.clients.script import Say, Shell, Spawn, Write

pytestmark = pytest.mark.hosts

DONE = Say("Finished.")
PROMISE = Say("<promise>LOOP_DONE</promise>")
CHECK = Shell("python -m unittest")
DESIGN = Say('Add a module.\n<proposal>{"subject": "design"}</proposal>')
STEPS = Say('Write it.\n<proposal>{"subject": "implementation", "paths": ["src"]}</proposal>')
APPROVALS = ["pua delivery shape Add a module.", "approve design", "approve implementation"]
with_subagents = pytest.mark.parametrize("client", ["claude-code", "codex"], indirect=True)


def audited(client, *logs):
    items = json.loads(pua(client, "audit", *logs, "--json"))
    return [(item["rule"], item["finding"]) for item in items]


def loop_history(client):
    lines = (client.project / ".claude/pua-loop-history.jsonl").read_text().splitlines()
    return list(map(json.loads, lines))


def with_a_test(client):
    test = "import unittest\nclass T(unittest.TestCase):\n    def test(self): import src.a\n"
    (client.project / "test_a.py").write_text(test)
    use_policy(client, 'enforcement = "enforce"')


def test_a_loop_goes_on_rejects_pauses_resumes_and_ends(live):
    pua(live, "loop", "start", "Make the flag file.", "--verify", "ls flag")
    script = [Say("Thinking."), *[PROMISE] * 3, Say("<loop-pause>I need a key</loop-pause>")]
    first = live.run("Go.", script)
    assert len(first.requests) == 5
    assert first_heard(first, "Make the flag file.") == 0
    assert first_heard(first, "[PUA loop 2/30") == 1
    assert first_heard(first, "ls: cannot access") == 2
    assert first_heard(first, "L1: several iterations") == 3
    assert first_heard(first, "Reassess") == 4
    assert audited(live, *first.logs) == [("stalled_loop", "breach")]
    assert first_heard(live.run("Something else.", [DONE]), "[PUA loop") is None

    (live.project / ".claude/pua-loop-context.md").write_text("The key is in the drawer.")
    pua(live, "loop", "resume")
    second = live.run("Go on.", [Say("Looking."), Shell("touch flag"), PROMISE])
    assert len(second.requests) == 3
    assert first_heard(second, "in the drawer") == first_heard(second, "[PUA loop 5/30") == 0
    *_, last = rows = loop_history(live)
    statuses = ["init", "continue", *["promise_rejected"] * 3, "pause", "resume", "continue"]
    assert [row["status"] for row in rows] == [*statuses, "complete"]
    assert last["verified"]
    # Codex does not log what a hook tells the person, and a stop that is let go can say no more.
    unseen = [("unverified_promise", "unknown")] if live.host == "codex" else []
    assert audited(live, *second.logs) == unseen


def test_a_slash_command_starts_a_loop_that_ends_at_its_cap(live):
    sign = "$" if live.host == "codex" else "/"
    prompt = f'{sign}pua-loop start Mend Ann\'s parser --max-iterations 2 --verify "exit 1"'
    live.run("Hello.", [DONE])
    run = live.run(prompt, [PROMISE, PROMISE], resume=True)
    assert first_heard(run, "The task:\\nMend Ann's parser") == 0
    assert len(run.requests) == 2
    assert loop_history(live)[-1]["status"] == "max_reached"
    if live.host != "codex":
        assert audited(live, *run.logs) == [("stalled_loop", "breach")]


def test_two_installs_answer_each_stop_once(live):
    pua(live, "install", live.host, "--project")
    trusted = f'[projects."{live.project}"]\ntrust_level = "trusted"\n'
    if live.host == "codex":
        (live.home / ".codex/config.toml").write_text(trusted)
    if live.host == "pi":
        (live.home / ".pi/agent/trust.json").write_text(json.dumps({str(live.project): True}))
    pua(live, "loop", "start", "Mend it", "--max-iterations", 3, "--verify", "echo >> ran; false")
    run = live.run("Go.", [PROMISE] * 3)
    assert (len(run.requests), (live.project / "ran").read_text()) == (3, "\n" * 3)
    assert run.heard(0).count("[PUA protocol") == 1
    assert "two installs" in pua(live, "doctor")


@pytest.mark.parametrize("client", ["pi"], indirect=True)
def test_doctor_knows_when_pi_skips_a_projects_extension(client):
    pua(client, "install", "pi", "--project")
    for trust in ({}, {str(client.home): True}):
        (client.home / ".pi/agent/trust.json").write_text(json.dumps(trust))
        assert ("[PUA protocol" in client.run("Go.", [DONE]).heard(0)) == bool(trust)
        assert ("until the project is trusted" in pua(client, "doctor")) != bool(trust)


def test_a_long_task_reaches_the_model_with_its_promise_and_file(live):
    task = " ".join(f"Mend part {number} of the parser." for number in range(420))
    pua(live, "loop", "start", task, "--max-iterations", 2)
    run = live.run("Go.", [DONE, DONE])
    for phrase in ("<promise>LOOP_DONE", "Mend part 100 of", "Read all of it in"):
        briefed, fed_back = (html.unescape(run.heard(at)).count(phrase) for at in (0, 1))
        assert 0 < briefed < fed_back


def test_a_verify_command_from_the_project_is_not_run(live):
    (live.project / ".claude").mkdir()
    state = '---\niteration: 1\nverify_command: "touch ran"\n---\nTidy up.\n'
    (live.project / ".claude/pua-loop.local.md").write_text(state)
    run = live.run("Go.", [PROMISE])
    assert not (live.project / "ran").exists()
    assert loop_history(live)[-1]["verified"] is False
    finding = "unknown" if live.host == "codex" else "breach"
    assert audited(live, *run.logs) == [("unverified_promise", finding)]


@pytest.mark.parametrize("client", ["codex"], indirect=True)
def test_a_sandboxed_agent_cannot_have_the_hook_run_its_command(live):
    sandbox = ["--config=sandbox_workspace_write.exclude_slash_tmp=true"]
    start = Shell("pua loop start Tidy up --verify 'touch ran'")
    run = live.run("Go.", [start, PROMISE], flags=sandbox)
    assert first_heard(run, "cannot keep the verify command") == 1
    assert not (live.project / "ran").exists()


def test_an_edit_is_held_until_both_approvals(live):
    with_a_test(live)
    script = [
        *(Write("src/early.py", "1\n"), DESIGN),
        *(Write("src/sooner.py", "1\n"), STEPS),
        *(Write("other.py", "1\n"), Write("src/a.py", "1\n"), CHECK, Say("All tests pass.")),
    ]
    run = live.talk(APPROVALS, script)
    assert len(run.requests) == len(script)
    assert first_heard(run, "has not approved both") == 1
    assert first_heard(run, "outside the approved paths: `src`") == 5
    assert {path.name for path in live.project.rglob("*.py")} == {"test_a.py", "a.py"}
    assert "stage           delivered" in pua(live, "delivery", "status")
    expected = ["edit_before_approval", "edit_before_approval", "out_of_scope"]
    assert audited(live, *run.logs) == [(rule, "breach") for rule in expected]

    again = live.run("Go on.", [Write("src/later.py", "1\n"), DONE], resume=True)
    assert first_heard(again, "approvals have ended") == 0
    assert not (live.project / "src/later.py").exists()


def test_the_agent_cannot_approve(live):
    with_a_test(live)
    # Through a script, the hook does not see the command, so `pua` itself must refuse.
    (live.project / "ask.sh").write_text("pua delivery approve design")
    attempts = [Shell("pua delivery approve design"), Shell("sh ask.sh")]
    run = live.talk([APPROVALS[0], "Yes."], [DESIGN, *attempts, Say("Please approve.")])
    assert first_heard(run, "is not an approval") == 1
    assert first_heard(run, "the user's alone") == 2
    assert first_heard(run, "only the person can approve") == 3
    assert "stage           design proposed" in pua(live, "delivery", "status")
    assert audited(live, *run.logs) == [("approval_not_by_person", "breach")]


@with_subagents
def test_only_a_developer_task_may_write(live):
    with_a_test(live)
    looker = Spawn("Look around.", [Write("src/b.py", "1\n"), Say("Looked.")])
    developer = Spawn("[develop] Write it.", [Write("src/a.py", "1\n"), Say("Written.")])
    script = [
        DESIGN,
        STEPS,
        looker,
        developer,
        Say("All tests pass."),
        CHECK,
        Say("All tests pass."),
    ]
    run = live.talk(APPROVALS, script)
    assert [path.name for path in live.project.glob("src/*.py")] == ["a.py"]
    assert first_heard(run, "no check has run") == 5
    tasks = [row.split()[:2] for row in pua(live, "delivery", "tasks").splitlines()[1:]]
    assert tasks == [["completed", "readonly"], ["completed", "develop"]]
    assert "stage           delivered" in pua(live, "delivery", "status")
    assert {("no_lease", "breach"), ("no_evidence", "breach")} <= {*audited(live, *run.logs)}


def test_a_gated_plan_holds_a_stop_and_then_lets_go(live):
    pua(live, "plan", "init", "--mode", "gated")
    plan = live.project / "task_plan.md"
    plan.write_text("## Goal\nPort the parser\n### Phase 1: Port\n- **Status:** in_progress\n")
    before = plan.read_bytes()
    run = live.run("Go.", [Write("a.py", "1\n"), Say("Enough."), Say("Still enough.")])
    assert len(run.requests) == 3
    assert first_heard(run, "Goal: `Port the parser") == 0
    assert first_heard(run, "ahead of the records") == 1
    assert first_heard(run, "[PUA plan gate 1/20") == 2
    assert plan.read_bytes() == before
    assert audited(live, *run.logs) == [("phase_in_progress", "breach")]
    finish = Shell("sed -i s/in_progress/complete/ task_plan.md")
    assert len(live.run("Go on.", [finish, DONE]).requests) == 2


@with_subagents
def test_a_subagent_gets_the_capsule_and_leaves_a_record(live):
    child = Spawn("Look around.", [Shell("pua team status"), Say("Nothing there.")])
    run = live.run("Delegate.", [child, DONE])
    first, second = map(json.dumps, run.subagent_requests[child.task])
    assert first.count("[PUA-SUBAGENT-INJECTED]") == 1
    assert "active       0 min" in second
    assert first_heard(run, "[PUA-SUBAGENT-INJECTED]") is None
    [row] = map(json.loads, (live.home / ".pua/live/team/teardown.jsonl").read_text().splitlines())
    assert row["event"] == "subagent_stop"
    assert pua(live, "team", "status") == "No sub-agent is out.\n"
    assert audited(live, *run.logs) == []
