"""The step: calls are judged before they run and recorded after, and a stop may deliver."""

from pua_lib.core.events import Call, Intent, Interrupt, Prompt, Stop
from pua_lib.core.policy import Policy
from pua_lib.core.table import follow
from pua_lib.workflows.delivery import events, evidence, tasks
from pua_lib.workflows.delivery.events import Delegation, Delivery, Effect, Findings, Refused, Rule
from pua_lib.workflows.delivery.state import TRANSITIONS, Design, Lease, State, StateAndDecisions

# A lease can outlive the session that left it, so unlocking needs no workflow.
WHILE_OFF = ("shape", "unlock")
NEEDS_WORKFLOW = ("propose", "approve", "feedback", "plan", "run", "pause", "resume", "exit")
OPEN_IN = {"design": "design proposed", "implementation": "plan proposed", "both": "both proposed"}
PERSON_ONLY = frozenset(
    {"approve", "feedback", "plan", "run", "pause", "resume", "unlock", "exit"}
    | {"allow_commit", "allow_push"}
)
AT_DELIVERY: dict[evidence.Standing, Findings] = {
    "untouched": {},
    "unchecked": {"no_evidence": True},
    "stale": {"stale_evidence": True},
    "failed": {"failed_check": True},
    "unknown": {"stale_evidence": None},
    "fresh": {},
}


def step(
    state: State, event: object, policy: Policy, child: str | None = None
) -> StateAndDecisions:
    """Takes any event; those of other machines change nothing. `child` is a call's sub-agent."""
    if state.stage == "off":
        action = event.action if isinstance(event, Delivery) else None
        if action not in WHILE_OFF:
            return state, (Refused("off"),) if action in NEEDS_WORKFLOW else ()
    state, decisions = _react(state, event, policy, child)
    is_fresh = state.evidence.standing == "fresh"
    return state.after("checks pass" if is_fresh else "edit or failure"), decisions


def _react(state: State, event: object, policy: Policy, child: str | None) -> StateAndDecisions:
    match event:
        case Delivery():
            return _command(state, event, policy)
        case Delegation(status="running"):
            return tasks.start(state, event, policy)
        case Delegation():
            return tasks.end(state, event), ()
        case Intent(call):
            return _intend(state, call, child, policy)
        case Call():
            return _record(state, event, child), ()
        case Stop():
            return _stop(state, event, policy)
        case Interrupt():
            return _end_turn(state), ()
        case Prompt():
            return state._replace(held=False), ()
    return state, ()


def _effect(state: State, call: Call) -> Effect | None:
    return state.effect if state.described and state.described == events.call_key(call) else None


def _changes_work(state: State, call: Call) -> bool:
    """Plans must be written before they can be approved, so until then any Markdown is a draft."""
    effect = _effect(state, call)
    is_draft = effect == "markdown" and not state.approved
    return bool(call.edits) and effect not in ("document", "scratch") and not is_draft


def _intend(state: State, call: Call, child: str | None, policy: Policy) -> StateAndDecisions:
    findings: dict[Rule, bool | None] = {}
    held, effect = state.lease, _effect(state, call)
    if _changes_work(state, call):
        findings |= tasks.permission(state, call.in_scope)
    if call.edits and effect != "scratch":
        held, conflict = (held, held.use(child)) if child else held.take(state.session)
        findings |= conflict
    if ("push" if effect == "push" else "commit") not in state.allowed and call.kind == "shell":
        findings["publish_without_word"] = call.publishes
    decisions = events.judge(findings, policy)
    if events.blocks(decisions):
        return state, decisions
    return state._replace(lease=held, evidence=evidence.begin(state.evidence, call)), decisions


def _record(state: State, call: Call, child: str | None) -> State:
    task = tasks.find(state, child) if child else None
    if task:
        state = tasks.count(state, task, call)
    # A developer's own checks are no evidence; those of the parent and of a reviewer are.
    may_check = not child or (task is not None and task.role == "review")
    call = call._replace(
        edits=_changes_work(state, call), check_kind=call.check_kind if may_check else None
    )
    return state._replace(
        evidence=evidence.record(state.evidence, call),
        published=state.published or bool(call.publishes and call.outcome == "ok"),
    )


def _stop(state: State, stop: Stop, policy: Policy) -> StateAndDecisions:
    if not (stop.claims_done and state.approved) or state.paused:
        return _end_turn(state), ()
    working = any(task.role != "readonly" for task in state.running)
    findings = {**AT_DELIVERY[state.evidence.standing], "task_running": working}
    # One hold a turn: an agent that cannot make its checks pass must be able to say so.
    decisions = events.judge(findings, policy, can_block=not state.held)
    if events.blocks(decisions):
        return state._replace(held=True), decisions
    return _end_turn(state if decisions else state.after("deliver")), decisions


def _end_turn(state: State) -> State:
    return state._replace(
        lease=state.lease.release(state.session),
        allowed=() if state.published else state.allowed,
        published=False,
    )


def _command(state: State, event: Delivery, policy: Policy) -> StateAndDecisions:
    """Proposals, and what the person answers and asks for."""
    if event.action in PERSON_ONLY and not event.by_person:
        refused = Refused("not_the_person")
        if event.action == "approve":
            return state, (refused, events.violation("approval_not_by_person", policy))
        return state, (refused,)
    match event.action:
        case "shape":
            return state.after("shape"), ()
        case "propose":
            return _propose(state, event, policy)
        case "approve" | "feedback":
            return _answer(state, event)
        case "plan" if state.stage in ("planning", "plan proposed") or state.approved:
            return state._replace(paused=False), ()
        case "run" if state.approved:
            return state._replace(paused=False), ()
        case "pause":
            return state._replace(paused=True), ()
        case "resume" if state.stage == "shaping" and state.design:
            return _open(state, state.design.subject, state.design.ref), ()
        case "resume" if state.paused:
            return state._replace(paused=False), ()
        case "plan" | "run" | "resume":
            return state, (Refused("wrong_stage"),)
        case "allow_commit":
            return state._replace(allowed=("commit",), published=False), ()
        case "allow_push":
            return state._replace(allowed=("commit", "push"), published=False), ()
        case "unlock":
            return tasks.abandon(state)._replace(lease=Lease()), ()
        case "exit":
            return _exit(state)
        case "reload":
            return _reload(state), ()
        case "outside_edit":
            return state._replace(evidence=evidence.expire(state.evidence)), ()
        case "stall" if policy.delivery.stall_seconds:
            return state, (events.violation("stall", policy, can_block=False),)
        case "describe":
            return state._replace(described=event.ref, effect=event.effect), ()
    return state, ()


def _open(state: State, subject: str, ref: str | None) -> State:
    return state.after(f"propose {subject}")._replace(proposal=ref, paused=False, allowed=())


def _propose(state: State, event: Delivery, policy: Policy) -> StateAndDecisions:
    """Even a proposal that is then turned down ends the approval that it would replace."""
    subject = event.subject or "design"
    if not follow(TRANSITIONS, state.stage, f"propose {subject}"):
        return state, (Refused("wrong_stage"),)
    fault = event.fault
    if subject != "implementation":
        state = state._replace(
            design=None if fault else Design(event.ref, subject, event.documents)
        )
    elif state.design and len({state.design.documents, event.documents} - {None}) > 1:
        fault = fault or "documents_changed"
    state = _open(state, subject, event.ref)
    if fault:
        return state.after("feedback"), (events.violation("bad_proposal", policy, fault),)
    return state, ()


def _answer(state: State, event: Delivery) -> StateAndDecisions:
    if not follow(TRANSITIONS, state.stage, event.action):
        return state, (Refused("wrong_stage"),)
    named = not event.subject or state.stage == OPEN_IN[event.subject]
    if not named or event.ref not in (None, state.proposal):
        return state, (Refused("other_proposal"),)
    if event.action == "approve" and state.stage != "plan proposed":
        state = state._replace(batch=state.batch + 1)
    return state.after(event.action)._replace(paused=False, allowed=()), ()


def _reload(state: State) -> State:
    state = tasks.abandon(state).after("reload")
    # Nobody watched the files in between, so no earlier check counts.
    untouched = state.evidence.version == 0
    return state._replace(
        allowed=(),
        evidence=evidence.State() if untouched else evidence.expire(state.evidence),
        lease=state.lease.release(state.session),
    )


def _exit(state: State) -> StateAndDecisions:
    if state.running or state.left_locked:
        return state, (Refused("busy"),)
    held = state.lease.release(state.session) if state.lease.certain else Lease()
    return State(state.session, state.after("exit").stage, lease=held), ()
