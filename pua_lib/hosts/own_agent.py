"""The event format that any agent can write. It is public: docs/own-agent.md defines it."""

from collections.abc import Iterator, Mapping
from typing import Any

from pua_lib.core.events import Compaction, Kind, Outcome, Reply, Session
from pua_lib.detect.own_agent import VERSION, CallFields
from pua_lib.hosts import Format, Host, any_agent
from pua_lib.hosts.shapes import ExitCode, Placed, Seconds, Timestamp, Tokens
from pua_lib.hosts.source import Source, Unreadable
from pua_lib.hosts.transcript import Transcript, identity, is_unique

HOST = "own-agent"


class Line(Placed):
    type: str = ""
    time: Timestamp = None
    # A session.
    pua_events: Any = None
    id: str | None = None
    parent: str | None = None
    model: str | None = None
    project: str | None = None
    task: str | None = None
    # A prompt or a stop.
    text: str = ""
    # A call.
    tool: str = ""
    kind: Kind | None = None
    command: str = ""
    paths: list[str] = []
    output: str = ""
    exit_code: ExitCode = None
    outcome: Outcome | None = None
    seconds: Seconds = None
    # A reply.
    input_tokens: Tokens = None
    cached_tokens: Tokens = None
    output_tokens: Tokens = None
    # An edit.
    old: str = ""
    new: str = ""

    def __str__(self) -> str:
        """It gives an event its uid, which must not change when the format gains a field."""
        return repr(self).replace(", old='', new='')", ")")


class OwnAgent(Host):
    name = HOST

    def formats(self) -> list[Format]:
        return [Format(read, recognises)]


def recognises(record: Mapping[str, object]) -> bool:
    return "pua_events" in record


def read(source: Source) -> Iterator[Transcript]:
    for header, lines in _sessions(source):
        name = header.id or identity(header, *lines)
        session = Session(
            name, HOST, header.parent, model=header.model, project=header.project, task=header.task
        )
        transcript = Transcript(source, session)
        transcript.at(header.time)
        # An event goes by all that led up to it, so only a true copy shares it.
        uid = identity(name, header)
        # Without times, runs that share a plain id may also share their first events.
        if not header.id or not (is_unique(name) or header.time or lines[0].time):
            uid = identity(uid, *lines) if header.id else uid
            transcript.grows_by(header, lines)
        for line in source.each(lines):
            uid = identity(uid, line)
            _take(transcript, line, uid)
        yield transcript


def _sessions(source: Source) -> list[tuple[Line, list[Line]]]:
    sessions: dict[object, tuple[Line, list[Line]]] = {}
    lines = None
    for line in source.records(Line):
        if line.type == "session" or line.pua_events is not None:
            if line.pua_events not in (VERSION, str(VERSION), None):
                raise Unreadable(f"pua_events is not {VERSION}; a newer pua-lib may read it")
            lines = sessions.setdefault(line.id or object(), (line, []))[1]
        elif lines is None:
            source.note("broken_line", "an event before the first session line")
        else:
            lines.append(line)
    return [session for session in sessions.values() if session[1]]


def _take(transcript: Transcript, line: Line, uid: str) -> None:
    time = transcript.at(line.time)
    match line.type:
        case "call":
            fields = CallFields._make(getattr(line, name) for name in CallFields._fields)
            step = transcript.ask("", fields.exchange(any_agent.kind_of), uid, None)
            if line.outcome:
                step.settle(step.exchange, time)
            else:
                transcript.settle(step, step.exchange, time)
        case "prompt":
            transcript.prompt(line.text, uid, time)
        case "reply":
            tokens = line.input_tokens, line.cached_tokens, line.output_tokens
            transcript.add(Reply(uid, time, line.model or transcript.session.model, *tokens))
        case "stop":
            transcript.say(line.text, uid, time)
            transcript.end_turn()
        case "interrupt":
            transcript.interrupt(uid, time)
        case "compaction":
            transcript.add(Compaction(uid, time))
        case _:
            transcript.source.unknown(line.type)
