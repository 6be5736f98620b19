"""Gemini CLI's chat files: JSON Lines, or one document from older versions.

What a rewind or a rewrite of the history removes did happen, so it is kept.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from pua_lib.core.events import Compaction, Reply, Session
from pua_lib.hosts import gemini as host
from pua_lib.hosts.common import dig, text_of
from pua_lib.hosts.shapes import Placed, Timestamp, Tokens
from pua_lib.hosts.source import Source
from pua_lib.hosts.transcript import OpenCall, Transcript, identity

TYPES = ("user", "gemini", "info", "warning", "error")
FINAL = ("success", "error", "cancelled")
# The client puts these words in the model's mouth after a summary.
AFTER_SUMMARY = "Got it. Thanks for the additional context!"


class Usage(Struct):
    input: Tokens = None
    cached: Tokens = None
    output: Tokens = None
    thoughts: Tokens = None
    tool: Tokens = None

    def counts(self) -> tuple[int, int, int]:
        fresh = max((self.input or 0) - (self.cached or 0), 0) + (self.tool or 0)
        return fresh, self.cached or 0, (self.output or 0) + (self.thoughts or 0)


class ToolCall(Placed, rename="camel"):
    id: str = ""
    name: str = ""
    args: dict[str, Any] = {}
    status: str = ""
    timestamp: Timestamp = None
    result: Any = None
    agent_id: str | None = None


class Message(Placed, rename="camel"):
    id: str = ""
    type: str = ""
    timestamp: Timestamp = None
    content: Any = None
    # What the person typed, where `content` has files or a command's template added.
    display_content: Any = None
    model: str | None = None
    tokens: Usage | None = None
    tool_calls: list[ToolCall] = []

    @property
    def is_made_up(self) -> bool:
        """Whether the client wrote this reply, or copied it from an earlier one."""
        return self.type == "gemini" and not (self.model or self.tokens or self.tool_calls)


class Changes(Placed):
    messages: list[Message] = []


class Record(Message, rename="camel"):
    session_id: str = ""
    start_time: Timestamp = None
    kind: str | None = None
    messages: list[Message] = []
    changes: Changes = field(default_factory=Changes, name="$set")


def recognises(record: Mapping[str, object]) -> bool:
    is_reply = record.get("type") == "gemini" and "id" in record
    return is_reply or ("sessionId" in record and "projectHash" in record)


def read(source: Source) -> list[Transcript]:
    header, messages = _collected(source)
    if not messages:
        return []
    folder = source.path.resolve().parent
    is_nested = folder.parent.name == "chats"
    session = Session(
        header.session_id or identity(messages[0].id, messages[0].timestamp),
        host.HOST,
        parent=folder.name if is_nested and header.kind == "subagent" else None,
        project=_project(source.path),
    )
    transcript = Transcript(source, session, header.start_time)
    heard = set()
    for message, following in zip(source.each(messages), [*messages[1:], Message()], strict=True):
        time, uid = transcript.at(message.timestamp), identity(message.id, message.timestamp)
        text = text_of(message.content).strip()
        if message.type == "gemini" and not message.is_made_up:
            _reply(transcript, message, text, uid, time)
        elif message.type == "info" and text == "Request cancelled.":
            transcript.interrupt(uid, time)
        elif responses := _responses(message.content):
            # These repeat the results, but are the only record of a refusal in an editor.
            for response in responses:
                if (step := transcript.steps.get(str(dig(response, "id")))) and not step.answered:
                    status = "error" if dig(response, "response", "error") else "success"
                    _result(transcript, step, response, status, time)
        # A compaction writes the turns that it keeps again, under new ids.
        elif message.type == "user" and text and not (following.is_made_up and text in heard):
            heard.add(text)
            if text_of(following.content) == AFTER_SUMMARY:
                transcript.end_turn()
                transcript.add(Compaction(uid, time))
            elif header.kind != "subagent" and (words := host.persons_words(text)):
                transcript.end_turn()
                typed = host.persons_words(text_of(message.display_content))
                transcript.prompt(typed or words, uid, time)
    has_talk = any(each.type == "gemini" for each in messages)
    return [transcript] if has_talk or any(map(host.persons_words, heard)) else []


def _collected(source: Source) -> tuple[Record, list[Message]]:
    """Each message once. Later versions of it add tokens and results, but may mask old outputs."""
    header, messages = Record(), dict[str, Message]()
    for record in source.records(Record):
        header = header if header.session_id else record
        for message in [record] if record.type else record.messages + record.changes.messages:
            if message.type not in TYPES:
                source.unknown(message.type)
                continue
            known = messages.setdefault(message.id, message)
            known.tokens = known.tokens or message.tokens
            ended = {call.id: call for call in known.tool_calls if call.status in FINAL}
            calls = {call.id: call for call in known.tool_calls + message.tool_calls}
            known.tool_calls = list((calls | ended).values())
    return header, list(messages.values())


def _project(log: Path) -> str | None:
    with suppress(OSError):
        if (marker := host.project_file(log.resolve())) and marker.is_file():
            return marker.read_text("utf-8", "replace").strip()
    return None


def _responses(parts: object) -> list[Any]:
    listed = parts if isinstance(parts, list) else [parts]
    return [response for part in listed if (response := dig(part, "functionResponse"))]


def _reply(
    transcript: Transcript, message: Message, text: str, uid: str, time: float | None
) -> None:
    counts = message.tokens.counts() if message.tokens else (None, None, None)
    transcript.add(Reply(uid, time, message.model, *counts))
    transcript.hear("model", text, uid, time)
    transcript.say(text, identity(uid, "stop"), time)
    for call in transcript.source.each(message.tool_calls):
        ended = transcript.at(call.timestamp)
        if call.name == "complete_task" and call.status == "success":
            transcript.say(
                str(dig(call.args, "result", "response") or ""), identity(uid, "stop"), ended
            )
            continue
        step = transcript.ask(call.id, host.ask(call.name, call.args), identity(uid, call.id), time)
        step.child = call.agent_id
        if call.status in FINAL:
            own = (each for each in _responses(call.result) if dig(each, "id") in (call.id, None))
            _result(transcript, step, next(own, None), call.status, ended)


def _result(
    transcript: Transcript, step: OpenCall, part: object, status: str, time: float | None
) -> None:
    text = text_of(dig(part, "response", "error") or dig(part, "response", "output"))
    transcript.settle(step, host.answer(step.exchange, text, status), time)
    if step.exchange.outcome == "interrupted":
        transcript.interrupt(identity(step.exchange.uid, "interrupt"), time)
