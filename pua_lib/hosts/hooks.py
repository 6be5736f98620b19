"""What a host says to the hook and hears from it, in terms that are the same for every host."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pua_lib.detect.digest import digest
from pua_lib.detect.exchange import Exchange
from pua_lib.errors import PuaError
from pua_lib.hosts.common import as_mapping, first
from pua_lib.tuples import NamedTuple

# The events go by Claude Code's names, which most hosts have taken up.
EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"),
    *("PostToolBatch", "PreCompact", "Stop", "SubagentStart", "SubagentStop", "SessionEnd"),
)
ANSWERED_KEPT, RUNNING_KEPT = 200, 24

Fields = Mapping[str, object]


class Payload(NamedTuple):
    # One of `EVENTS`, or nothing for an event that the hooks ignore.
    event: str = ""
    # The ids that the log readers give.
    session: str = ""
    parent: str | None = None
    folder: str = ""
    provider: str = ""
    model: str = ""
    # Why a session starts: `resume`, `clear`, `compact` or anything else.
    source: str = ""
    # The active tools, if the host lists them.
    tools: tuple[str, ...] | None = None
    prompt: str = ""
    # What the person wrote of that prompt.
    words: str = ""
    agent_type: str = ""
    last_message: str = ""
    # Whether a hook has already held a stop in this turn.
    held_before: bool = False
    # The payload as it came, for its host alone to read.
    fields: Fields = {}


class Reply(NamedTuple):
    # Why the call, the prompt or the stop may not go ahead.
    objection: str = ""
    # For the agent, and for the person.
    context: str = ""
    notice: str = ""
    # New arguments for the call that is about to run.
    arguments: object = None


class Memory(NamedTuple):
    """What a host needs to remember from one hook to the next. The session's state stores it."""

    # The latest calls that were answered, as id: hash of the command, so that each counts once.
    answered: dict[str, str] = {}
    # The ids of the calls that were let through and have had no answer.
    running: tuple[str, ...] = ()
    # Commands that run in the background, by the host's id for them.
    jobs: dict[str, str] = {}
    # Where Codex's transcript ended when a call was asked for that has had no answer yet.
    patch_offset: int | None = None
    # Where Claude Code's shell stood before the latest call, which may change it.
    folder: str = ""

    def asked(self, uid: str | None) -> "Memory":
        """Some models reuse their ids."""
        return self._replace(answered={key: it for key, it in self.answered.items() if key != uid})

    def admitted(self, uid: str | None) -> "Memory":
        return self._replace(running=(*self.running, uid)[-RUNNING_KEPT:]) if uid else self

    def heard(self, exchanges: Sequence[Exchange], over: bool) -> tuple["Memory", list[Exchange]]:
        """Gives those that are news. A refused call never ends, and goes once its round is over."""
        answered, news = dict(self.answered), []
        for exchange in exchanges:
            seen = digest(exchange.command)
            news += [exchange] if answered.get(exchange.uid or "") != seen else []
            answered |= {exchange.uid: seen} if exchange.uid else {}
        running = () if over else tuple(uid for uid in self.running if uid not in answered)
        kept = dict([*answered.items()][-ANSWERED_KEPT:])
        return self._replace(answered=kept, running=running), news

    def started(self, job: str, command: str) -> "Memory":
        from pua_lib.detect.excerpts import command_excerpt

        kept = command_excerpt(command)[:4000]
        return self._replace(jobs=dict([*self.jobs.items(), (job, kept)][-20:]))

    def collected(self, job: str) -> tuple["Memory", str | None]:
        """Gives the command of a job that has ended. Only the first report of the end gets it."""
        jobs = dict(self.jobs)
        command = jobs.pop(job, None)
        return self._replace(jobs=jobs), command


class Results(NamedTuple):
    memory: Memory
    # Each with an id for the call as its uid.
    exchanges: Sequence[Exchange] = ()
    # Ids of calls, in the order in which the log lists them.
    order: Sequence[str] = ()
    # Whether a call that the log may list earlier is still running.
    overtook: bool = False
    # Whether every call so far has its final place in that order.
    settled: bool = False
    problems: Sequence[str] = ()

    def awaiting(self, waiting: Iterable[str], held: bool = False) -> "Results":
        """With `overtook` and `settled` as they follow from the calls that have yet to end."""
        ended = {exchange.uid for exchange in self.exchanges}
        others = set(waiting) - ended
        places = [at for at, uid in enumerate(self.order) if uid in ended]
        overtook = held or not others.isdisjoint(self.order[: max(places, default=0)])
        return self._replace(overtook=bool(others) and overtook, settled=not others)


class Hooks(ABC):
    """A host's side of the hooks. The defaults are what Claude Code and its followers do."""

    # Ours, by the host's name for each.
    events: Mapping[str, str] = {event: event for event in EVENTS}
    # At the others, added context is refused or would keep the agent from stopping.
    with_context = frozenset(EVENTS) - {"PreCompact", "Stop", "SubagentStop", "SessionEnd"}
    provider = ""
    runs_workflows = False
    reports_subagents = True
    # A sub-agent's session id, as the host's log reader gives it.
    child_id = "{agent}"

    def sent(self, fields: Fields) -> bool:
        """Whether this host sent the payload, since others run its hooks too. Cursor runs any."""
        return "cursor_version" not in fields

    def read(self, fields: Fields) -> Payload:
        main, agent = first(fields, "session_id"), first(fields, "agent_id")
        prompt, tools = first(fields, "prompt"), fields.get("tools")
        if not (main and first(fields, "hook_event_name")):
            raise PuaError("the payload must name a hook_event_name and a session_id")
        return Payload(
            event=self.events.get(first(fields, "hook_event_name"), ""),
            session=self.child_id.format(main=main, agent=agent) if agent else main,
            parent=main if agent else None,
            folder=first(fields, "cwd"),
            provider=self.provider or first(fields, "provider"),
            model=first(fields, "model"),
            source=first(fields, "source"),
            tools=tuple(map(str, tools)) if isinstance(tools, list) else None,
            prompt=prompt,
            words=prompt and self.persons_words(prompt),
            agent_type=first(fields, "agent_type"),
            last_message=first(fields, "last_assistant_message"),
            held_before=bool(fields.get("stop_hook_active")),
            fields=fields,
        )

    def origin(self) -> str | None:
        """Where this run's hook is installed, as far as is known; None if payloads have no time."""
        return None

    def persons_words(self, text: str) -> str:
        return text.strip()

    @abstractmethod
    def ask(self, tool: str, arguments: Fields) -> Exchange: ...

    def call(self, fields: Fields) -> Exchange:
        """The call that a payload, or an item of a batch, is about."""
        exchange = self.ask(first(fields, "tool_name"), as_mapping(fields.get("tool_input")))
        return exchange._replace(uid=first(fields, "tool_use_id") or None)

    def intent(self, payload: Payload, memory: Memory) -> Exchange:
        """The call that is about to run."""
        return self.call(payload.fields)

    @abstractmethod
    def results(
        self, payload: Payload, memory: Memory, held: bool, recent: Sequence[str]
    ) -> Results:
        """The calls that are now known to have ended.

        `recent` has the ids of calls that may still change places, and `held` says whether
        advice waits for them to settle.
        """

    def most_holds(self) -> int | None:
        """How many stops in a row, with no call between them, the host lets a hook hold."""
        return None

    def reply(self, payload: Payload, reply: Reply) -> dict[str, object]:
        shaped: dict[str, object] = {"systemMessage": reply.notice}
        specific = {"additionalContext": reply.context, "updatedInput": reply.arguments}
        if reply.objection and payload.event == "PreToolUse":
            specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.objection}
        elif reply.objection:
            shaped, specific = {"decision": "block", "reason": reply.objection, **shaped}, {}
        if specific := {key: value for key, value in specific.items() if value}:
            named = payload.fields["hook_event_name"]
            shaped["hookSpecificOutput"] = {"hookEventName": named, **specific}
        return {key: value for key, value in shaped.items() if value}


def batch(fields: Fields, name: str = "tool_calls") -> list[Fields]:
    calls = fields.get(name)
    return list(map(as_mapping, calls)) if isinstance(calls, list) else []


def tail(log: str, size: int, offset: int = 0) -> bytes:
    """The end of a host's log, from `offset` at the earliest. Nothing, if it cannot be read."""
    with suppress(OSError, ValueError):
        if Path(log).is_file():
            with Path(log).open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - size, offset))
                return file.read(size)
    return b""


def records(end: bytes, cue: str) -> Iterator[Fields]:
    """The whole lines of JSON that hold `cue`, newest first. The others are never parsed."""
    sought, before = cue.encode(errors="replace"), len(end)
    while (at := end.rfind(sought, 0, before)) >= 0:
        before = end.rfind(b"\n", 0, at) + 1
        with suppress(ValueError, RecursionError):
            yield as_mapping(json.loads(end[before : end.find(b"\n", at) + 1 or None]))
