"""Pi's session files, versions 1 to 3. All branches are read, in the order they were written."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct, field, to_builtins

from pua_lib.core.events import Compaction, Reply, Session
from pua_lib.hosts import pi as host
from pua_lib.hosts.common import as_mapping, first, text_of
from pua_lib.hosts.pi import openclaw
from pua_lib.hosts.pi.delivery import PiDelivery
from pua_lib.hosts.shapes import Dollars, Timestamp, Tokens
from pua_lib.hosts.source import Source
from pua_lib.hosts.transcript import OpenCall, Transcript, identity

# The person's own shell commands, and text from extensions and from Pi.
OTHER_ROLES = ("bashExecution", "custom", "hookMessage", "branchSummary", "compactionSummary")
# The `customType` of what our own extension adds.
OWN = "pua"


class Block(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: dict[str, Any] = {}


class Cost(Struct):
    total: Dollars = None


class Usage(Struct, rename="camel"):
    input: Tokens = None
    output: Tokens = None
    cache_read: Tokens = None
    cache_write: Tokens = None
    for_an_hour: Tokens = field(default=None, name="cacheWrite1h")
    cost: Cost | None = None

    def reply(self, uid: str, time: float | None, model: str | None, by: str | None) -> Reply:
        written, cached = self.cache_write or 0, self.cache_read or 0
        # Pi writes a cost of 0 for a model whose price it does not know.
        dollars = (self.cost and self.cost.total) or None
        fresh = (self.input or 0) + written
        counts = fresh, cached, self.output, written
        return Reply(uid, time, model, *counts, dollars, self.for_an_hour, provider=by)


class Message(Struct, rename="camel"):
    role: str = ""
    content: str | list[Block] = ""
    timestamp: Timestamp = None
    model: str | None = None
    provider: str | None = None
    usage: Usage | None = None
    stop_reason: str | None = None
    tool_call_id: str = ""
    is_error: bool = False
    tool_name: str | None = None
    details: Any = None
    command: Any = None
    custom_type: str | None = None
    nested_calls: Any = None
    tools_added: list[Block] | None = None

    @property
    def blocks(self) -> list[Block]:
        return [Block("text", self.content)] if isinstance(self.content, str) else self.content


class Entry(Struct, rename="camel"):
    type: str = ""
    id: str = ""
    timestamp: Timestamp = None
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None
    message: Message | None = None
    custom_type: str = ""
    content: Any = None
    data: Any = None
    model: Any = None
    provider: str | None = None
    usage: Usage | None = None


def recognises(record: Mapping[str, object]) -> bool:
    if record.get("type") == "session":
        return "id" in record and ("cwd" in record or "timestamp" in record)
    message = record.get("message")
    return record.get("type") == "message" and isinstance(message, dict) and "role" in message


def read(source: Source) -> list[Transcript]:
    transcript = Transcript(source, Session("", host.HOST))
    first_message, delivery = "", PiDelivery()
    last = Message()
    for number, entry in enumerate(source.records(Entry)):
        stamp = entry.timestamp or (entry.message and entry.message.timestamp) or None
        time = transcript.at(stamp)
        # A fork copies entries with their ids and times. Version 1 has no ids.
        key = identity(entry.id, stamp or (transcript.session.session, number))
        if delivery.scope or entry.type == "session" or entry.custom_type.startswith("delivery-"):
            _deliver(transcript, delivery, entry, key, time)
        if entry.usage:
            # A request outside the conversation: a summary, or one that keeps the cache warm.
            asked = text_of(entry.model) or last.model, entry.provider or last.provider
            transcript.add_side_request(entry.usage.reply(identity(key, "usage"), time, *asked))
        elif entry.message and entry.message.model:
            last = entry.message
        if entry.custom_type.startswith(openclaw.ENTRIES):
            transcript.describe(host=openclaw.HOST)
        if entry.custom_type == OWN:
            noted = first(as_mapping(entry.data), "text")
            transcript.hear("hook", text_of(entry.content) or noted, key, time)
        elif entry.type == "message" and entry.message:
            first_message = first_message or key
            _message(transcript, entry.message, key, time)
        elif entry.type == "compaction":
            transcript.add(Compaction(key, time))
        elif entry.type == "session":
            if not transcript.session.session:
                origin = _session_id(entry.parent_session or entry.branched_from)
                transcript.describe(
                    session=entry.id, project=entry.cwd, forked_from=origin, started=time
                )
        elif entry.type not in host.DIALECT.lists["bookkeeping"]:
            source.unknown(entry.type)
    name = transcript.session.session or first_message
    transcript.describe(session=name)
    return [transcript] if first_message else []


def _deliver(
    transcript: Transcript, delivery: PiDelivery, entry: Entry, key: str, time: float | None
) -> None:
    before = delivery.scope
    for at, event in enumerate(delivery.read(to_builtins(entry))):
        transcript.add(event._replace(uid=identity(key, "delivery", at), time=time))
    if delivery.scope != before:
        transcript.rescope(delivery.scope)


def _message(transcript: Transcript, message: Message, key: str, time: float | None) -> None:
    text = "\n".join(block.text for block in message.blocks if block.type == "text")
    if message.role == "user":
        # An expanded skill stands before what the person typed.
        words = text.rpartition("</skill>")[2] if text.startswith("<skill ") else text
        transcript.prompt(
            openclaw.persons_words(words.strip()), identity(key, "prompt", text), time
        )
    elif message.role == "assistant":
        _assistant(transcript, message, text, key, time)
    elif message.role == "toolResult":
        if (step := transcript.asked(message.tool_call_id)) and not step.answered:
            _result(transcript, step, message, text, time)
            if step.exchange.outcome == "interrupted":
                transcript.interrupt(identity(key, "interrupt"), time)
    elif message.role == "system":
        for tool in message.tools_added or ():
            transcript.offer(tool.name, True, time)
    elif message.custom_type == OWN:
        transcript.hear("hook", text, key, time)
    elif message.role not in OTHER_ROLES:
        transcript.source.unknown(message.role)


def _result(
    transcript: Transcript, step: OpenCall, message: Message, text: str, time: float | None
) -> None:
    step.detached = False
    details = as_mapping(message.details)
    if step.exchange.tool in (openclaw.SHELL, openclaw.POLL) and "status" in details:
        transcript.describe(host=openclaw.HOST)
    if openclaw.wrote(step.exchange, details):
        step.settle(openclaw.answer(step.exchange, text, message.is_error, details), time)
        if step.exchange.tool == openclaw.POLL and step.exchange.kind == "shell":
            transcript.poll(step, openclaw.job(step.exchange, details))
        elif step.exchange.outcome == "running":
            transcript.jobs[openclaw.job(step.exchange, details)] = step
        return
    step.settle(host.answer(step.exchange, text, message.is_error), time)
    nested = host.nested_calls(step.exchange, message.nested_calls)
    step.hidden = host.is_told_by(step.exchange, nested)
    step.nested = [
        OpenCall(call._replace(uid=identity(step.exchange.uid, at), time=time), None, answered=True)
        for at, call in enumerate(nested)
    ]
    if message.usage:
        # What a tool spent on models of its own, which the log does not name.
        uid = identity(step.exchange.uid, "usage")
        transcript.add_side_request(message.usage.reply(uid, time, None, None))


def _assistant(
    transcript: Transcript, message: Message, text: str, key: str, time: float | None
) -> None:
    calls = [block for block in message.blocks if block.type == "toolCall"]
    key = identity(key, text, *(call.id for call in calls))
    usage = message.usage
    if usage and (message.blocks or usage.input or usage.output):
        transcript.add(usage.reply(key, time, message.model, message.provider))
    elif message.blocks:
        transcript.add(Reply(key, time, message.model, provider=message.provider))
    transcript.hear("model", text, key, time)
    for call in calls:
        exchange = host.ask(call.name, call.arguments)
        step = transcript.ask(call.id, exchange, identity(key, call.id, exchange.command), time)
        step.detached = exchange.kind == "subagent" and not step.answered
    if message.stop_reason == "aborted":
        transcript.interrupt(identity(key, "interrupt"), time)
    elif message.stop_reason in ("stop", None) and not calls:
        transcript.say(text, identity(key, "stop"), time)
        transcript.end_turn()


def _session_id(path: str | None) -> str | None:
    """A fork names its origin by file, which is called `<time>_<id>.jsonl`."""
    return re.split(r"[/\\_]", path)[-1].removesuffix(".jsonl") if path else None
