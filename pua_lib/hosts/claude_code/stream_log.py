"""What `claude -p --output-format stream-json` prints. A loop may save many runs in one file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import field

from pua_lib.hosts.claude_code import DIALECT, log
from pua_lib.hosts.claude_code.records import Block, Details, Labels, Message, Record, Usage
from pua_lib.hosts.common import dig
from pua_lib.hosts.shapes import Placed, Timestamp
from pua_lib.hosts.source import Source
from pua_lib.hosts.transcript import Transcript


class Line(Placed):
    type: str = ""
    subtype: str | None = None
    uuid: str = ""
    session_id: str = ""
    timestamp: Timestamp = None
    parent_tool_use_id: str | None = None
    message: Message | str | None = None
    tool_use_result: Details | str | list[Any] | None = None
    is_synthetic: bool = field(default=False, name="isSynthetic")
    # Of the line that opens a run.
    cwd: str | None = None
    tools: list[str] = []
    # Of the line that ends a run, or a background task.
    usage: Usage | None = None
    task_id: str = ""
    tool_use_id: str | None = None
    status: Any = None
    summary: Any = None


def recognises(record: Mapping[str, object]) -> bool:
    opens = (record.get("type"), record.get("subtype")) == ("system", "init")
    is_message = record.get("type") in ("user", "assistant") and "message" in record
    return "session_id" in record and "sessionId" not in record and (opens or is_message)


def read(source: Source) -> Iterator[Transcript]:
    sessions: defaultdict[str, list[Line]] = defaultdict(list)
    for line in source.records(Line):
        sessions[line.session_id].append(line)
    for lines in sessions.values():
        _complete_output_tokens(lines)
        yield from log.transcripts(source, _records(source, lines))


def _records(source: Source, lines: list[Line]) -> Iterator[Record]:
    """The lines as a session file has them. There a sub-agent goes by the id in its result."""
    agents = {
        block.tool_use_id: str(agent)
        for line in lines
        if (agent := dig(line.tool_use_result, "agentId"))
        for block in _message(line).content
        if isinstance(block, Block)
    }
    for line in source.each(lines):
        parent = line.parent_tool_use_id
        record = Record(
            type=line.type,
            subtype=line.subtype,
            uuid=line.uuid,
            session_id=line.session_id,
            agent_id=parent and agents.get(parent, parent),
            is_sidechain=bool(parent),
            is_meta=line.is_synthetic,
            timestamp=line.timestamp,
            cwd=line.cwd,
            message=_message(line),
            tool_use_result=line.tool_use_result,
            shape=Labels(tools=[Block(name=name) for name in line.tools]) if line.tools else None,
        )
        if line.subtype == "task_notification":
            record.type, record.message = "user", Message(content=_notification(line))
        if line.type not in DIALECT.lists["stream_bookkeeping"]:
            yield record


def _message(line: Line) -> Message:
    return line.message if isinstance(line.message, Message) else Message()


def _notification(line: Line) -> str:
    tags = {"task-id": line.task_id, "tool-use-id": line.tool_use_id or ""}
    tags |= {"status": line.status, "summary": line.summary}
    return "<task-notification>" + "".join(f"<{tag}>{text}</{tag}>" for tag, text in tags.items())


def _complete_output_tokens(lines: list[Line]) -> None:
    """A reply is printed before its output is counted, so the run's last reply gets the rest."""
    replies: dict[str, Usage] = {}
    for line in lines:
        message = _message(line)
        if message.usage and not line.parent_tool_use_id:
            replies[message.id or line.uuid] = message.usage
        elif line.type == "result" and line.usage and replies:
            *earlier, last = replies.values()
            rest = (line.usage.output_tokens or 0) - sum(u.output_tokens or 0 for u in earlier)
            last.output_tokens = max(rest, last.output_tokens or 0)
            replies = {}
