"""The entries that pi-adaptive-delivery leaves in a Pi log."""

from collections.abc import Iterator, Mapping
from typing import Any

from pua_lib.detect.command import read_command
from pua_lib.detect.digest import digest
from pua_lib.hosts.common import as_mapping, text_of
from pua_lib.workflows.delivery.events import Delegation, Delivery, Move, Role, Scope, Subject
from pua_lib.workflows.delivery.prompts import word_to_publish
from pua_lib.workflows.delivery.proposals import Proposal, observe_proposal
from pua_lib.workflows.delivery.work import observe_task

Entry = Mapping[str, Any]
Events = Iterator[Delivery | Delegation]

ROLES: dict[str, Role] = {
    "delivery_develop": "develop",
    "delivery_review": "review",
    "delivery_readonly": "readonly",
}
# Only the proposals of the two-approval form have these.
TWO_APPROVALS = frozenset({"inputs", "validationCommands", "designApprovalId"})


class PiDelivery:
    """Give `read` every entry of a log, in order, and its calls to `observe_work` with `scope`."""

    def __init__(self) -> None:
        # None while delivery is off.
        self.scope: Scope | None = None
        self._cwd = "/"
        self._model: str | None = None
        self._proposal: str | None = None
        self._requests: dict[str, Entry] = {}
        self._running: list[str] = []

    def read(self, entry: Entry) -> Events:
        data = as_mapping(entry.get("data"))
        match _text(entry, "customType") or entry.get("type"):
            case "session":
                self._cwd = _text(entry, "cwd") or self._cwd
            case "delivery-activation" if data.get("enabled"):
                yield from self._enter()
            case "delivery-approval-proposal" if data.get("stage") in ("design", "implementation"):
                # The earliest versions are always on.
                yield from self._enter()
                yield self._propose(data)
            case _ if self.scope is None:
                return
            case "delivery-activation":
                yield from self._abandon()
                self.scope = None
                yield Delivery(action="exit", by_person=True)
            case "delivery-approval" if (name := _text(data, "proposalId")) == self._proposal:
                self._proposal = None
                by_person = as_mapping(data.get("source")).get("mode", "tui") == "tui"
                yield Delivery(action="approve", by_person=by_person, ref=digest(name))
            case "delivery-development":
                yield from self._start(data, "develop")
            case "delivery-delegation" if data.get("phase") == "ended":
                yield from self._end(_text(data, "id"), data.get("status") == "completed")
            case "delivery-delegation":
                yield from self._start(data, "review" if "approvalId" in data else "readonly")
            case "delivery-unlock":
                yield Delivery(action="unlock", by_person=True)
            case "delivery-stall-resume":
                yield Delivery(action="stall")
            case "branch_summary":
                yield from self._abandon()
                yield Delivery(action="reload")
            case "message":
                yield from self._message(as_mapping(entry.get("message")))

    def _enter(self) -> Events:
        if self.scope is None:
            self.scope = Scope(self._cwd)
            yield Delivery(action="shape", by_person=True)

    def _propose(self, data: Entry) -> Delivery:
        subject: Subject = data["stage"]
        if subject == "design" and TWO_APPROVALS.isdisjoint(data):
            subject = "both"
        paths, is_scope = _texts(data, "paths"), subject == "implementation"
        proposal = Proposal(
            subject,
            _text(data, "body"),
            _text(data, "documentStrategy") or None,
            _text(data, "technicalPlanPath"),
            _text(data, "implementationPlanPath"),
            documents=self.scope.documents if is_scope and self.scope else paths,
            paths=paths if is_scope else (),
        )
        event, self.scope = observe_proposal(proposal, _text(data, "cwd") or self._cwd)
        self._proposal = _text(data, "id")
        return event._replace(ref=digest(self._proposal))

    def _message(self, message: Entry) -> Events:
        content = message.get("content")
        blocks = [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []
        match message.get("role"):
            case "user":
                # An expanded skill stands before what the person typed.
                if word := word_to_publish(text_of(content).rpartition("</skill>")[2]):
                    yield Delivery(action=word, by_person=True)
            case "bashExecution" if read_command(_text(message, "command")).edits:
                yield Delivery(action="outside_edit", by_person=True)
            case "assistant":
                yield from self._abandon()
                self._model = _text(message, "model") or self._model
                self._requests = {_text(block, "id"): block for block in blocks}
            case "toolResult" if message.get("toolName") == "delivery_approval":
                details = as_mapping(message.get("details"))
                if self._proposal and details.get("approved") is False:
                    action: Move = "feedback" if details.get("feedback") else "pause"
                    yield Delivery(action=action, by_person=True)
            case "toolResult":
                yield from self._end(_text(message, "toolCallId"), not message.get("isError"))

    def _start(self, data: Entry, role: Role) -> Events:
        name = _text(data, "id")
        if self.scope and name not in self._running:
            self._running.append(name)
            request = self._requests.get(name, {})
            yield observe_task(
                digest(name),
                ROLES.get(_text(request, "name"), role),
                self.scope,
                paths=_texts(as_mapping(request.get("arguments")), "paths"),
                model=_text(as_mapping(data.get("agent")), "id"),
                parent_model=self._model,
            )

    def _end(self, name: str, completed: bool) -> Events:
        if name in self._running:
            self._running.remove(name)
            yield Delegation(task=digest(name), status="completed" if completed else "crashed")

    def _abandon(self) -> Events:
        """A task is one tool call, so one without a result is gone once the parent goes on."""
        for name in tuple(self._running):
            yield from self._end(name, completed=False)


def _text(entry: Entry, key: str) -> str:
    return value if isinstance(value := entry.get(key), str) else ""


def _texts(entry: Entry, key: str) -> tuple[str, ...]:
    values = entry.get(key)
    return tuple(v for v in values if isinstance(v, str)) if isinstance(values, list) else ()
