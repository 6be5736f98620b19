"""Adaptive delivery: its events and decisions. `Delivery` and `Delegation` come from logs too."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from pua_lib.core.events import Action, Call, Hash, Name, Private, tell_apart
from pua_lib.core.policy import Policy
from pua_lib.core.table import ACTIONS

# What a proposal asks the person to approve. `both` is Pi's later one-approval form.
Subject = Literal["design", "implementation", "both"]
Strategy = Literal["none", "reuse", "new"]
Fault = Literal[
    "blank",
    "no_scope",
    "outside_workspace",
    "unknown_strategy",
    "documents_unexpected",
    "documents_unnamed",
    "documents_changed",
    "not_markdown",
    "missing",
    "empty",
    "not_regular",
]
# What a call does beyond `Call.edits` and `Call.publishes`: it writes only the proposal's planning
# documents, only other Markdown, or only temporary files; or it pushes.
Effect = Literal["document", "markdown", "scratch", "push"]
Move = Literal[
    # Commands.
    "shape",
    "propose",
    "approve",
    "feedback",
    "plan",
    "run",
    "pause",
    "resume",
    "status",
    "tasks",
    "unlock",
    "exit",
    "allow_commit",
    "allow_push",
    # The session was reopened; the person changed files; the next call has an `effect`.
    "reload",
    "outside_edit",
    "describe",
    # A log records that the model stalled. Stores from 0.2 also hold the end of its answer.
    "stall",
    "answered",
]
Role = Literal["develop", "review", "readonly"]
TaskStatus = Literal["running", "completed", "crashed"]
Rule = Literal[
    "approval_not_by_person",
    "bad_proposal",
    "edit_before_approval",
    "edit_while_paused",
    "out_of_scope",
    "publish_without_word",
    "no_evidence",
    "stale_evidence",
    "failed_check",
    "task_running",
    "two_writers",
    "no_lease",
    "other_model",
    "other_tools",
    "stall",
]


class Delivery(NamedTuple):
    """Something happened in the delivery workflow."""

    uid: Hash | None = None
    time: float | None = None
    action: Move = "status"
    by_person: bool | None = None
    subject: Subject | None = None
    # The proposal that is made or answered, or the call that is described.
    ref: Hash | None = None
    strategy: Strategy | None = None
    # The strategy together with the paths of the two plans.
    documents: Hash | None = None
    fault: Fault | None = None
    effect: Effect | None = None
    log_file: Private | None = None
    line: int | None = None


class Delegation(NamedTuple):
    """A child task is about to start (`running`), or has ended."""

    uid: Hash | None = None
    time: float | None = None
    task: Hash = ""
    status: TaskStatus = "running"
    role: Role | None = None
    model: Name | None = None
    same_model: bool | None = None
    same_tools: bool | None = None
    in_scope: bool | None = None
    # Of a crashed task: whether it is known to have given the lease back.
    released: bool | None = None
    log_file: Private | None = None
    line: int | None = None


class Scope(NamedTuple):
    """What the latest proposal names. Whether it is approved is the machine's business."""

    root: str
    # Absolute files and folders; None where the proposal names no scope.
    paths: tuple[str, ...] | None = None
    documents: tuple[str, ...] = ()


class Violation(NamedTuple):
    """A rule was broken, or is about to be."""

    rule: Rule
    action: Action
    fault: Fault | None = None


class Unknown(NamedTuple):
    """The facts do not show whether a rule was kept."""

    rule: Rule


class Refused(NamedTuple):
    """A command did nothing."""

    reason: Literal["off", "not_the_person", "wrong_stage", "other_proposal", "busy"]


Decision = Violation | Unknown | Refused
tell_apart(Delivery | Delegation | Scope | Decision)
# For each rule that applies: whether it is broken, or None if the facts do not show.
Findings = Mapping[Rule, bool | None]


def call_key(call: Call) -> str | None:
    """What ties the events about one call together."""
    return call.uid or call.input


def judge(findings: Findings, policy: Policy, *, can_block: bool = True) -> tuple[Decision, ...]:
    """What each broken rule leads to, at the policy's level of enforcement."""
    return tuple(
        violation(rule, policy, can_block=can_block) if broken else Unknown(rule)
        for rule, broken in findings.items()
        if broken is not False
    )


def violation(
    rule: Rule, policy: Policy, fault: Fault | None = None, *, can_block: bool = True
) -> Violation:
    action = ACTIONS[policy.enforcement]
    return Violation(rule, "warn" if action == "block" and not can_block else action, fault)


def blocks(decisions: Iterable[Decision]) -> bool:
    return any(isinstance(each, Violation) and each.action == "block" for each in decisions)


def negate(fact: bool | None) -> bool | None:
    return None if fact is None else not fact
