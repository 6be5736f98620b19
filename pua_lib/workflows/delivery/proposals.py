"""The proposal in a reply, and whether it is sound, its document strategy included."""

import json
from pathlib import Path
from typing import NamedTuple

from pua_lib.detect.digest import digest
from pua_lib.errors import PuaError
from pua_lib.workflows.delivery.events import Delivery, Fault, Scope, Strategy, Subject
from pua_lib.workflows.delivery.work import is_markdown, is_under, resolve

STRATEGIES: dict[str | None, Strategy] = {"none": "none", "reuse": "reuse", "new": "new"}
OPENING, CLOSING = "<proposal>", "</proposal>"
TEXTS, LISTS = ("strategy", "technical_plan", "implementation_plan"), ("documents", "paths")


class Proposal(NamedTuple):
    """Paths are absolute, or relative to the workspace."""

    subject: Subject
    body: str
    strategy: str | None = "none"
    technical_plan: str | None = None
    implementation_plan: str | None = None
    # Further planning documents.
    documents: tuple[str, ...] = ()
    # The files and folders that an implementation may change.
    paths: tuple[str, ...] = ()


def read_proposal(reply: str) -> Proposal | None:
    """The proposal that a reply ends with. Its body is all that comes before the tag."""
    body, opened, tagged = reply.rstrip("` \r\n\t").rpartition(OPENING)
    if not (opened and tagged.endswith(CLOSING)):
        return None
    try:
        facts = json.loads(tagged.removesuffix(CLOSING))
    except (ValueError, RecursionError):
        raise PuaError("the tag does not hold JSON") from None
    if not isinstance(facts, dict) or facts.get("subject") not in ("design", "implementation"):
        raise PuaError('its "subject" must be "design" or "implementation"')
    fields = {key: facts[key] for key in (*TEXTS, *LISTS) if facts.get(key) is not None}
    for key, value in fields.items():
        items = value if key in LISTS else [value]
        if not isinstance(items, list) or not all(map(_is_line, items)):
            raise PuaError(f'its "{key}" must be {"a list of paths" if key in LISTS else "text"}')
        fields[key] = tuple(items) if key in LISTS else value
    return Proposal(facts["subject"], body, **fields)


def observe_proposal(proposal: Proposal, root: str) -> tuple[Delivery, Scope]:
    """The event, and the scope for the calls that follow. No file is looked at."""
    root = resolve(".", root)
    technical, plan = _plans(proposal, root)
    named = (technical, plan, *(resolve(path, root) for path in proposal.documents))
    paths = tuple(resolve(path, root) for path in proposal.paths)
    scope = Scope(root, paths or None, tuple(dict.fromkeys(filter(None, named))))
    event = Delivery(
        action="propose",
        by_person=False,
        subject=proposal.subject,
        ref=digest(repr(proposal)),
        strategy=STRATEGIES.get(proposal.strategy),
        documents=digest(repr((proposal.strategy, technical, plan))) if proposal.strategy else None,
    )
    return event, scope


def fault_of(proposal: Proposal, scope: Scope) -> Fault | None:
    """Why a live proposal cannot be approved. The host of a logged one has verified it."""
    technical, plan = _plans(proposal, scope.root)
    everything = (*(scope.paths or ()), *scope.documents)
    faults: dict[Fault, object] = {
        "blank": not all(text.strip() for text in (proposal.body, *proposal.paths)),
        "no_scope": proposal.subject == "implementation" and not scope.paths,
        "outside_workspace": not all(is_under(path, [scope.root]) for path in everything),
        "unknown_strategy": proposal.strategy not in STRATEGIES,
        "documents_unexpected": proposal.strategy == "none" and scope.documents,
        "documents_unnamed": proposal.strategy != "none" and not (technical or plan),
        "not_markdown": not all(map(is_markdown, scope.documents)),
    }
    if fault := next((fault for fault, applies in faults.items() if applies), None):
        return fault
    # A separate implementation plan is written after the design has been approved.
    later = plan if technical not in (None, plan) and proposal.subject != "implementation" else None
    for name in scope.documents:
        if (fault := _file_fault(Path(name))) and (name, fault) != (later, "missing"):
            return fault
    return None


def _plans(proposal: Proposal, root: str) -> list[str | None]:
    named = proposal.technical_plan, proposal.implementation_plan
    return [resolve(path, root) if path else None for path in named]


def _file_fault(path: Path) -> Fault | None:
    if path.is_symlink() or (path.exists() and not path.is_file()):
        return "not_regular"
    return "missing" if not path.exists() else None if path.read_bytes().strip() else "empty"


def _is_line(value: object) -> bool:
    return isinstance(value, str) and value.isprintable()
