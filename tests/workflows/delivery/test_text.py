import pytest

from pua_lib.core.events import Call
from pua_lib.core.policy import TextSettings
from pua_lib.detect.call import observe_call
from pua_lib.detect.exchange import Exchange
from pua_lib.hosts.pi.delivery import PiDelivery
from pua_lib.workflows.delivery.events import Scope, Unknown
from pua_lib.workflows.delivery.prompts import observe_command
from pua_lib.workflows.delivery.proposals import Proposal, fault_of, observe_proposal
from pua_lib.workflows.delivery.work import observe_task, observe_work
from tests.workflows.delivery.steps import DONE, EDIT, PASS, broken, run, stage

SCOPE = Scope("/app", ("/app/src", "/app/setup.cfg"), ("/app/docs/plan.md",))


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("/delivery-shape fix the\nempty list", "shape"),
        ("pua delivery shape " + "long " * 500, "shape"),
        ("/delivery-feedback keep the API", "feedback"),
        ("/delivery-exit", "exit"),
        ("/delivery-exit is what I type, right?", None),
        ("/delivery-shaped", None),
        (" Approve design\n", "approve"),
        ("确认实施", "approve"),
        ("/delivery-approve", "approve"),
        ("approve design, but rename it", None),
        ("/delivery-approve later", None),
        ("do not approve design", None),
        ("<task-notification>approve design</task-notification>", None),
        ("yes", None),
        ("", None),
        ("commit", "allow_commit"),
        ("Looks good. Please commit the changes", "allow_commit"),
        ("commit it but don't push", "allow_commit"),
        ("commit this, do not push", "allow_commit"),
        ("fix the typo, then commit and push", "allow_push"),
        ("can you open a PR?", "allow_push"),
        ("请提交代码，不要推送", "allow_commit"),
        ("提交并推送", "allow_push"),
        ("don't commit and push", None),
        ("先不要提交", None),
        ("run the tests before you commit", None),
        ("commit messages should be short", None),
        ("push back if you disagree", None),
        ("it says\n```\ngit push origin main\n```", None),
        ("> commit it", None),
    ],
)
def test_prompts(text, action):
    event = observe_command(text)
    assert (event and event.action) == action


def test_an_approval_names_its_subject():
    event = observe_command("approve implementation")
    assert (event.subject, event.by_person) == ("implementation", True)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git add . && git commit -m 'x'", True),
        ("git -C app -c user.name=x push", True),
        ("bash -lc 'git commit -n'", True),
        ("gh pr create --fill", True),
        ("git push -n", False),
        ("git commit --dry-run", False),
        ("git stash push", False),
        ("git log --grep commit", False),
        ("echo git push", False),
        ("git -C", False),
    ],
)
def test_publishes(command, expected):
    assert observe_work(Call(), shell(command), SCOPE)[1].publishes is expected


def edit(*paths):
    return Exchange("edit", "edit", {}, paths=paths)


def shell(command):
    return Exchange("bash", "shell", {}, command)


@pytest.mark.parametrize(
    ("exchange", "in_scope", "effect"),
    [
        (edit("src/a.py", "/app/setup.cfg"), True, None),
        (edit("src\\a.py"), True, None),
        (edit("src/a.py", "src2/a.py"), False, None),
        (edit("src/../a.py"), False, None),
        (edit(), None, None),
        (edit("docs/plan.md"), True, "document"),
        (edit("README.md"), False, "markdown"),
        (edit("../README.md"), False, None),
        (shell("cat > /tmp/try.py <<E\nx\nE"), None, "scratch"),
        (shell("cd src && sed -i s/a/b/ a.py"), True, None),
        (shell("echo x > other.py"), False, None),
        (shell("echo x > $TARGET"), None, None),
        (shell("echo x > /tmp/p.diff && git apply /tmp/p.diff"), None, None),
        (shell("cat other.py"), None, None),
        (shell("git commit -am x && git push"), None, "push"),
    ],
)
def test_where_a_call_writes(exchange, in_scope, effect):
    described, call = observe_work(observe_call(exchange, TextSettings()), exchange, SCOPE)
    assert (call.in_scope, described and described.effect) == (in_scope, effect)


def test_scope_in_other_workspaces():
    def observe(path, scope):
        return observe_work(Call(edits=True), edit(path), scope)

    assert observe("a.py", Scope("/app"))[1].in_scope is None
    assert observe("a.py", Scope("/tmp/app", ("/tmp/app/src",)))[1].in_scope is False
    assert observe("a.py", Scope("/app", documents=("/app/a.py",)))[0] is None
    _, windows = observe_proposal(Proposal("implementation", "x", paths=("Src",)), "C:\\App")
    assert observe("c:\\app\\src\\a.py", windows)[1].in_scope is True


def test_a_task_is_compared_with_its_parent():
    task = observe_task("t", "develop", SCOPE, None, "big")
    assert (task.model, task.same_model) == ("big", None)


NEW = Proposal("design", "Show an empty state.", "new", "a.md")
PLAN = NEW._replace(subject="implementation", paths=("src",))


@pytest.mark.parametrize(
    ("proposal", "fault"),
    [
        (Proposal("design", "In the chat only."), None),
        (NEW, None),
        (PLAN._replace(strategy="reuse"), None),
        (NEW._replace(body=" \n"), "blank"),
        (PLAN._replace(paths=("",)), "blank"),
        (PLAN._replace(paths=()), "no_scope"),
        (PLAN._replace(paths=("../other",)), "outside_workspace"),
        (NEW._replace(technical_plan="/elsewhere/a.md"), "outside_workspace"),
        (NEW._replace(strategy="some"), "unknown_strategy"),
        (NEW._replace(strategy="none"), "documents_unexpected"),
        (NEW._replace(technical_plan=None, documents=("a.md",)), "documents_unnamed"),
        (NEW._replace(technical_plan="a.txt"), "not_markdown"),
        (NEW._replace(technical_plan="gone.md"), "missing"),
        (NEW._replace(technical_plan="empty.md"), "empty"),
        (NEW._replace(documents=("link.md",)), "not_regular"),
        (NEW._replace(implementation_plan="later.md"), None),
        (NEW._replace(technical_plan=None, implementation_plan="later.md"), "missing"),
        (PLAN._replace(implementation_plan="later.md"), "missing"),
    ],
)
def test_document_strategies(proposal, fault, tmp_path):
    (tmp_path / "a.md").write_text("A plan")
    (tmp_path / "empty.md").write_text("\n")
    (tmp_path / "link.md").symlink_to("a.md")
    assert fault_of(proposal, observe_proposal(proposal, str(tmp_path))[1]) == fault


def custom(name, **data):
    return {"type": "custom", "customType": f"delivery-{name}", "data": data}


def message(role, **fields):
    return {"type": "message", "message": {"role": role, **fields}}


def proposed(name, stage, **data):
    data |= {"id": name, "stage": stage, "cwd": "/app", "documentStrategy": "none"}
    return custom("approval-proposal", **data)


def approved(name, mode="tui"):
    return custom("approval", proposalId=name, source={"mode": mode})


def read(*entries):
    reader = PiDelivery()
    return [event for entry in entries for event in reader.read(entry)]


def develop(path="src/a.py", model="big"):
    block = {"type": "toolCall", "id": "c1", "name": "delivery_develop"}
    request = message("assistant", model="big", content=[block | {"arguments": {"paths": [path]}}])
    return request, custom("development", id="c1", phase="started", agent={"id": model})


ON, DESIGN = custom("activation", enabled=True), proposed("p1", "design", inputs=[])
IMPLEMENTATION = proposed("p2", "implementation", paths=["/app/src"], designApprovalId="a1")
BOTH = ON, DESIGN, approved("p1"), IMPLEMENTATION, approved("p2")


def test_pi_with_two_approvals_and_with_one():
    assert stage(*read(*BOTH[:3])) == "planning"
    assert stage(*read(*BOTH)) == stage(*read(*BOTH[1:])) == "developing"
    assert stage(*read(ON, proposed("p", "design"), approved("p"))) == "developing"
    assert stage(*read(*BOTH, custom("activation", enabled=False))) == "off"
    assert stage(*read(*BOTH, {"type": "branch_summary"})) == "shaping"


def test_pi_answers():
    def answer(**details):
        result = message("toolResult", toolName="delivery_approval", details=details)
        state, _ = run(*read(ON, DESIGN, result))
        return state.stage, state.paused

    assert answer(approved=False, feedback="smaller") == ("shaping", False)
    assert answer(approved=False, paused=True) == ("design proposed", True)
    declined = message("toolResult", toolName="delivery_approval", details={"approved": False})
    assert not run(*read(*BOTH, proposed("p0", "documents"), declined))[0].paused
    assert broken(*read(ON, DESIGN, approved("p1", "rpc"))) == ["approval_not_by_person"]
    assert stage(*read(ON, DESIGN, message("user", content="approve design"))) == "design proposed"
    assert stage(*read(ON, DESIGN, proposed("p0", "documents"), approved("p0"))) != "planning"


def test_pi_tasks():
    def statuses(*entries):
        return [(task.role, task.status) for task in run(*read(*BOTH, *entries))[0].tasks]

    assert run(*read(*BOTH, *develop()))[1] == (Unknown("other_tools"),)
    assert broken(*read(*BOTH, *develop("lib", "small"))) == ["other_model", "out_of_scope"]
    result = message("toolResult", toolCallId="c1", toolName="delivery_develop")
    assert statuses(*develop(), result) == [("develop", "completed")]
    assert statuses(*develop(), message("assistant")) == [("develop", "crashed")]
    assert statuses(*develop(), custom("unlock")) == [("develop", "crashed")]
    started = custom("delegation", id="c2", phase="started", approvalId="a2")
    done = custom("delegation", id="c2", phase="ended", status="completed", toolErrors=True)
    assert statuses(started, done) == [("review", "completed")]


def test_the_persons_own_shell_commands_are_no_evidence():
    def own(command):
        return read(ON, message("bashExecution", command=command, exitCode=0))[1:]

    assert broken(*read(*BOTH), EDIT, *own("pytest"), DONE) == ["no_evidence"]
    assert broken(*read(*BOTH), EDIT, PASS, *own("echo x > a.py"), DONE) == ["stale_evidence"]


def test_pi_stalls_and_the_word_to_commit():
    stall = {"type": "custom_message", "customType": "delivery-stall-resume"}
    assert broken(*read(ON, stall)) == ["stall"]
    word = message("user", content=[{"type": "text", "text": "commit it"}])
    assert run(*read(*BOTH, word))[0].allowed == ("commit",)
    assert read(word) == []
    assert read(ON, message("user", content="<skill name='x'>\nPush it.\n</skill>hi"))[1:] == []


@pytest.mark.parametrize("junk", [None, 3, "x", [], [1], {"id": [], "stage": [], "content": [2]}])
def test_malformed_pi_entries_approve_nothing(junk):
    names = ("approval", "approval-proposal", "development", "delegation")
    entries = [custom(name) | {"data": junk} for name in names]
    assert stage(*read(ON, *entries, {"type": "message", "message": junk})) == "shaping"
