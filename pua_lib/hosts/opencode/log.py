"""OpenCode's database, which holds all its sessions as rows with JSON in them.

Version 2 has tables of its own. An upgrade copies the old rows into them under the same ids, but
drops some tokens, so a message that is in both is read from the old tables.
"""

from collections.abc import Iterator
from heapq import merge
from itertools import chain, groupby
from pathlib import Path
from sqlite3 import Connection
from typing import Any, TypeVar

from msgspec import Struct, field

from pua_lib.core.events import Compaction, Outcome, Reply, Session
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.times import epoch
from pua_lib.hosts import opencode as host
from pua_lib.hosts.common import dig, text_of
from pua_lib.hosts.opencode.database import FOREIGN, MAGIC, header, opened, rows_if_any
from pua_lib.hosts.shapes import Dollars, ExitCode, Placed, Timestamp, Tokens
from pua_lib.hosts.source import Source, Unreadable
from pua_lib.hosts.transcript import OpenCall, Transcript, identity

T = TypeVar("T")
SESSIONS_1 = "SELECT id, parent_id, NULL, directory, time_created FROM session"
SESSIONS_2 = "SELECT id, parent_id, fork_session_id, directory, time_created FROM session_v2"
MESSAGES_1 = """
    SELECT message.id, message.rowid, CAST(message.data AS BLOB),
        part.rowid, CAST(part.data AS BLOB)
    FROM message LEFT JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""
MESSAGES_2 = """
    SELECT id, type, rowid, CAST(data AS BLOB) FROM session_message
    WHERE session_id = ? ORDER BY seq
"""
# Known types of message that add nothing. `shell` is a command that the person ran.
BOOKKEEPING = ("system", "skill", "shell", "agent-switched", "model-switched", "location-switched")
ENDINGS: dict[str, Outcome] = {"completed": "ok", "cancelled": "interrupted"}
# In version 1, this stands before a command that the person ran.
OWN_COMMAND = "The following tool was executed by the user"


# One set of types serves versions 1 and 2.
class Times(Struct):
    created: Timestamp = None
    ran: Timestamp = None
    completed: Timestamp = None
    start: Timestamp = None
    end: Timestamp = None


class Cache(Struct):
    read: Tokens = None
    write: Tokens = None


class Usage(Struct):
    input: Tokens = None
    output: Tokens = None
    reasoning: Tokens = None
    cache: Cache = field(default_factory=Cache)


class Metadata(Struct):
    exit: ExitCode = None
    timeout: Any = None
    signal: Any = None
    error: Any = None
    status: Any = None
    state: Any = None
    shell: str | None = field(default=None, name="shellID")
    # A sub-agent's session: in version 1, in a call, and in the notice of its end.
    task: str | None = field(default=None, name="sessionId")
    session: str | None = field(default=None, name="sessionID")
    child: str | None = field(default=None, name="childID")

    @property
    def job(self) -> str | None:
        return self.shell or self.task or self.session or self.child


class State(Struct):
    status: str = ""
    # Text, while the model is still writing it.
    input: dict[str, Any] | str = {}
    output: str = ""
    content: list[Any] = []
    error: Any = None
    metadata: Metadata = field(default_factory=Metadata)
    time: Times = field(default_factory=Times)


class Part(Placed):
    type: str = ""
    text: str = ""
    synthetic: bool = False
    state: State = field(default_factory=State)
    tool: str = ""
    call_id: str = field(default="", name="callID")
    # Version 2's names for those two, and its place for the times.
    name: str = ""
    id: str = ""
    time: Times = field(default_factory=Times)


class Model(Struct):
    id: str | None = None
    provider: str | None = field(default=None, name="providerID")


class Message(Placed):
    role: str = ""
    time: Times = field(default_factory=Times)
    tokens: Usage = field(default_factory=Usage)
    cost: Dollars = None
    finish: str | None = None
    summary: Any = None
    error: Any = None
    model_id: str | None = field(default=None, name="modelID")
    provider: str | None = field(default=None, name="providerID")
    # The rest is version 2's. Version 1 keeps the content in rows of its own.
    model: Model = field(default_factory=Model)
    content: list[Part] = []
    text: str = ""
    status: Any = None
    outcome: str | None = None
    metadata: Metadata = field(default_factory=Metadata)

    @property
    def texts(self) -> list[str]:
        return [self.text] if self.text else [part.text for part in self.content]

    def reply(self, uid: str, time: float | None) -> Reply:
        usage, written = self.tokens, self.tokens.cache.write or 0
        fresh, output = (usage.input or 0) + written, (usage.output or 0) + (usage.reasoning or 0)
        counts = fresh, usage.cache.read, output, written
        model, provider = self.model_id or self.model.id, self.provider or self.model.provider
        return Reply(uid, time, model, *counts, self.cost or None, provider=provider)


def recognises_file(path: Path) -> bool:
    return header(path).startswith(MAGIC)


def read(source: Source) -> Iterator[Transcript]:
    """One session at a time, since a database can be larger than memory."""
    with opened(source.path) as database:
        tables = [rows_if_any(database, query) for query in (SESSIONS_1, SESSIONS_2)]
        if tables == [None, None]:
            raise Unreadable(FOREIGN)
        old, new = ({row[0]: row for row in rows or ()} for rows in tables)
        # Version 2's forks name their origin, and copy its messages with their times.
        seen: set[float] = set()
        sessions = sorted((old | new).values(), key=lambda row: (epoch(row[-1]) or 0, row[0]))
        for name, parent, origin, folder, created in sessions:
            session = Session(name, host.HOST, parent, origin, project=folder)
            transcript = Transcript(source, session, created)
            earlier = dict(_version_1(source, database, name)) if name in old else {}
            later = _version_2(source, database, name, earlier) if name in new else []
            messages = merge(earlier.values(), later, key=lambda m: epoch(m.time.created) or 0)
            own = []
            for message, uid in _identified(source.each(messages)):
                time = epoch(message.time.created) or 0
                if not (origin and time in seen and time <= (epoch(created) or time)):
                    own.append(time)
                    _message(transcript, message, uid)
            seen.update(own)
            if own:
                yield transcript


def _version_1(source: Source, database: Connection, session: str) -> Iterator[tuple[str, Message]]:
    is_own_command = False
    rows = database.execute(MESSAGES_1, (session,)).fetchall()
    for (name, *row), group in groupby(rows, lambda row: row[:3]):
        parts = [part for each in group for part in _decoded(source, Part, *each[3:])]
        for message in _decoded(source, Message, *row):
            message.content = parts
            if is_own_command and message.role == "assistant":
                message.role = "shell"
            yield name, message
        is_own_command = any(part.synthetic and part.text == OWN_COMMAND for part in parts)


def _version_2(
    source: Source, database: Connection, session: str, copied: dict[str, Message]
) -> list[Message]:
    messages, model = [], Model()
    for name, role, *row in database.execute(MESSAGES_2, (session,)).fetchall():
        for message in () if name in copied else _decoded(source, Message, *row):
            # A compaction may not name its model.
            model = message.model if message.model.id else model
            message.role, message.model = str(role), model
            messages.append(message)
    return messages


def _decoded(source: Source, shape: type[T], *row: Any) -> Iterator[T]:
    source.line, data = row
    return chain.from_iterable(source.groups(data, shape) if data else ())


def _identified(messages: Iterator[Message]) -> Iterator[tuple[Message, str]]:
    """By what is settled once a message begins, and is the same in a copy."""
    history = ""
    for message in messages:
        asked = message.texts if message.role == "user" else []
        history = identity(history, message.time.created, *asked)
        yield message, history


def _message(transcript: Transcript, message: Message, uid: str) -> None:
    time = transcript.at(message.time.created)
    texts = (part.text for part in message.content if part.type == "text" and not part.synthetic)
    text = message.text or "\n".join(texts)
    # A fork copies messages under new ids, but with their times.
    key = identity(host.HOST, message.time.created)
    match message.role:
        case "user":
            if not transcript.session.parent:
                transcript.prompt(host.persons_words(text), identity(key, "prompt", text), time)
        case "assistant":
            if message.content or message.tokens.input:
                transcript.add(message.reply(uid, time))
            transcript.hear("model", text, uid, time)
            calls = transcript.source.each(part for part in message.content if part.type == "tool")
            outcomes = [_call(transcript, call, key, time) for call in calls]
            _end(transcript, message, outcomes, text, uid)
        case "compaction":
            if message.tokens.output is not None:
                transcript.add_side_request(message.reply(uid, time))
            if message.status == "completed":
                transcript.add(Compaction(identity(uid, "compaction"), time))
        case "synthetic":
            if step := transcript.jobs.get(message.metadata.job or ""):
                _notice(transcript, step, message, time)
        case "idle":
            if message.outcome == "interrupted":
                transcript.interrupt(identity(uid, "interrupt"), time)
        case role if role not in BOOKKEEPING:
            transcript.source.unknown(role)


def _end(transcript: Transcript, reply: Message, outcomes: list[str], text: str, uid: str) -> None:
    ended = transcript.at(reply.time.completed or reply.time.created)
    if dig(reply.error, "name") == "MessageAbortedError" or "interrupted" in outcomes:
        transcript.interrupt(identity(uid, "interrupt"), ended)
    elif reply.finish and not reply.error and reply.summary is True:
        transcript.add(Compaction(identity(uid, "compaction"), ended))
    elif reply.finish == "stop" and not outcomes:
        transcript.say(text, identity(uid, "stop"), ended)
        transcript.end_turn()


def _call(transcript: Transcript, part: Part, key: str, time: float | None) -> str:
    state, tool, call_id = part.state, part.tool or part.name, part.call_id or part.id
    arguments = state.input if isinstance(state.input, dict) else {}
    started = transcript.at(state.time.start or part.time.ran or part.time.created) or time
    uid = identity(key, call_id, tool, arguments)
    step = transcript.ask(call_id, host.ask(tool, arguments), uid, started)
    if step.exchange.kind == "subagent":
        step.child = state.metadata.job
    if state.status in ("completed", "error"):
        # A command's output is the first block. The others tell how it ended.
        blocks = state.content[:1] if step.exchange.kind == "shell" else state.content
        text = text_of(dig(state.error, "message") or state.error or state.output or blocks)
        flagged = state.status == "error" or state.metadata.error is True
        exchange = host.answer(step.exchange, text, flagged, state.metadata.exit)
        if exchange.outcome == "failed" and dig(state.error, "type") == "permission.rejected":
            exchange = exchange._replace(outcome="refused")
        elif state.metadata.status == "running" and not flagged:
            exchange = exchange._replace(outcome="running")
            transcript.jobs[state.metadata.job or uid] = step
            step.detached = exchange.kind == "subagent"
        elif exchange.outcome != "interrupted":
            exchange = _if_killed(exchange, state.metadata)
        transcript.settle(step, exchange, transcript.at(state.time.end or part.time.completed))
    return step.exchange.outcome


def _if_killed(exchange: Exchange, metadata: Metadata) -> Exchange:
    if metadata.timeout is True or metadata.signal:
        return exchange._replace(outcome="failed", timed_out=metadata.timeout is True)
    return exchange


def _notice(transcript: Transcript, step: OpenCall, notice: Message, time: float | None) -> None:
    """A command or sub-agent in the background has ended."""
    metadata = notice.metadata
    body = notice.text.partition(">\n")[2].rpartition("\n")[0]
    ended = step.exchange._replace(outcome=ENDINGS.get(str(metadata.state), "failed"), output=body)
    if metadata.exit is not None:
        ended = host.answer(ended, body.rsplit("\n\nExited with code", 1)[0], False, metadata.exit)
    transcript.arrive(step, _if_killed(ended, metadata), time)
    transcript.came_back(step, time)
