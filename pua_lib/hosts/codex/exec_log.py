"""What `codex exec --json` prints. It has no times, no prompt and no model's name."""

import shlex
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

from msgspec import Struct, field

from pua_lib.core.events import Session
from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import codex as host
from pua_lib.hosts.codex.records import Usage
from pua_lib.hosts.common import command_line, dig, text_of
from pua_lib.hosts.shapes import ExitCode, Placed, as_object
from pua_lib.hosts.source import Source
from pua_lib.hosts.transcript import Transcript, identity, is_unique

ITEM_EVENTS = ("item.started", "item.updated", "item.completed")
EVENTS = ("thread.started", "turn.started", "turn.completed", "turn.failed", *ITEM_EVENTS)
BOOKKEEPING = host.DIALECT.lists["exec_bookkeeping"]
# Splitting words takes more than linear time, and no system runs an argument longer than this.
MAX_SPLIT = 2**17


class Change(Struct):
    path: str = ""


class Item(Struct):
    id: str = ""
    type: str = ""
    # The name of `type` in the first releases.
    item_type: str = ""
    status: str | None = None
    text: str | None = None
    command: Any = None
    aggregated_output: str | None = None
    exit_code: ExitCode = None
    changes: list[Change] = []
    server: str = ""
    tool: str = ""
    arguments: Any = None
    result: Any = None
    error: Any = None
    query: str | None = None
    receiver_thread_ids: list[str] = []


class Event(Placed):
    type: str = ""
    thread_id: str | None = None
    item: Item = field(default_factory=Item)
    usage: Usage | None = None


def recognises(record: Mapping[str, object]) -> bool:
    return record.get("type") in EVENTS


def read(source: Source) -> Iterator[Transcript]:
    threads: dict[str, Thread] = {}
    for events in _invocations(source):
        content = identity(*events)
        name = events[0].thread_id or content
        if name not in threads:
            threads[name] = Thread(source, name)
        threads[name].take(events, content)
    return (thread.transcript for thread in threads.values() if thread.has_items)


def _invocations(source: Source) -> Iterator[list[Event]]:
    """A file may hold the output of several, and each numbers its items from 0."""
    events: list[Event] = []
    for event in source.records(Event):
        if event.type == "thread.started" and events:
            yield events
            events = []
        if event.type in EVENTS:
            events.append(event)
        elif event.type not in BOOKKEEPING:
            source.unknown(event.type)
    if events:
        yield events


class Thread:
    def __init__(self, source: Source, name: str) -> None:
        self.source, self.transcript = source, Transcript(source, Session(name, host.HOST))
        self.total = Usage()
        self.has_items = False
        self.taken: set[str] = set()

    def take(self, events: list[Event], content: str) -> None:
        if content in self.taken:
            return
        # Under a random id, the output keeps its uids while it is still being written.
        name = self.transcript.session.session
        origin = identity(name, len(self.taken)) if is_unique(name) else content
        self.taken.add(content)
        if not is_unique(name):
            self.transcript.grows_by(None, events)
        for event, uid in zip(self.source.each(events), _uids(events, origin), strict=True):
            if event.type in ITEM_EVENTS:
                self._item(event.item, event.type == "item.completed", uid)
            elif event.type == "turn.completed":
                self._tokens(event.usage or Usage(), uid)
                self.transcript.end_turn()
        # Words in a turn that failed or was cut off did not end it.
        self.transcript.carry_on()

    def _item(self, item: Item, is_complete: bool, uid: str) -> None:
        kind = item.type or item.item_type
        if kind in ("agent_message", "assistant_message"):
            self.has_items = True
            self.transcript.hear("model", item.text or "", uid, None)
            self.transcript.say(item.text or "", uid, None)
        elif exchange := _ask(kind, item):
            self.has_items = True
            step = self.transcript.ask("", exchange, uid, None)
            if is_complete:
                step.settle(_answer(exchange._replace(uid=uid), item), None)
                if exchange.kind == "subagent":
                    step.child = next(iter(item.receiver_thread_ids), None)
        elif kind not in BOOKKEEPING:
            self.source.unknown(kind)

    def _tokens(self, usage: Usage, uid: str) -> None:
        """The usage is the thread's running total, which a resumed one may start afresh."""
        self.transcript.add((usage.since(self.total) or usage).reply(uid, None, None))
        self.total = usage


def _uids(events: list[Event], origin: str) -> list[str]:
    """The events of one item share a uid, which goes by all that led up to the last of them."""
    turns = accumulate(event.type == "turn.completed" for event in events)
    items = [
        (turn, event.item.id or at)
        for at, (turn, event) in enumerate(zip(turns, events, strict=True))
    ]
    _, *so_far = accumulate(events, identity, initial=origin)
    last = dict(zip(items, so_far, strict=True))
    return [last[item] for item in items]


def _ask(kind: str, item: Item) -> Exchange | None:
    match kind:
        case "command_execution":
            return host.ask("exec_command", {"cmd": _unwrapped(command_line(item.command))})
        case "file_change":
            paths = tuple(change.path for change in item.changes if change.path)
            return Exchange("apply_patch", "edit", {"item": item.id, "paths": paths}, paths=paths)
        case "mcp_tool_call":
            return host.ask(f"mcp__{item.server}__{item.tool}", as_object(item.arguments))
        case "web_search":
            return host.ask("web_search", {"query": item.query})
        case "collab_tool_call":
            return host.ask(item.tool, {})
    return None


def _unwrapped(command: str) -> str:
    """The command that `bash -lc '...'` runs."""
    try:
        words = shlex.split(command) if len(command) <= MAX_SPLIT else []
    except ValueError:
        return command
    return words[-1] if len(words) > 2 and command_line(words) == words[-1] else command


def _answer(exchange: Exchange, item: Item) -> Exchange:
    told = dig(item.error, "message") or dig(item.result, "content")
    exchange = exchange._replace(output=item.aggregated_output or text_of(told))
    if item.status == "declined":
        # Nobody is there to ask.
        return exchange.judged("rule")
    if item.exit_code is not None:
        return host.ended(exchange, item.exit_code, exchange.output)
    if item.status == "in_progress":
        return exchange._replace(outcome="running")
    return exchange.judged("failed" if item.status == "failed" or item.error else "ok")
