"""The fields that are read from Codex's records."""

from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from pua_lib.core.events import Reply
from pua_lib.hosts.shapes import ExitCode, Timestamp, Tokens


class Usage(Struct, frozen=True):
    input_tokens: Tokens = None
    cached_input_tokens: Tokens = None
    output_tokens: Tokens = None
    cache_write_input_tokens: Tokens = None

    def since(self, earlier: "Usage") -> "Usage | None":
        """The rise in a running total, or None if it has started afresh."""
        rise = [(a or 0) - (b or 0) for a, b in zip(astuple(self), astuple(earlier), strict=True)]
        return Usage(*rise) if min(rise) >= 0 else None

    def reply(self, uid: str, time: float | None, model: str | None) -> Reply:
        """Codex counts cache reads and writes inside its input."""
        read, cached, output, written = (count or 0 for count in astuple(self))
        fresh = max(read - cached, 0)
        return Reply(uid, time, model, fresh, cached, output, min(written, fresh))


class Git(Struct):
    repository_url: str | None = None


class Info(Struct):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Settings(Struct):
    service_tier: str | None = None
    model_provider_id: str | None = None


class Duration(Struct):
    secs: Tokens = None
    nanos: Tokens = None


class Tool(Struct):
    name: str = ""
    type: str = ""
    namespace: str | None = None
    tools: "list[Tool]" = []


class Payload(Struct):
    """Any payload or item. Each type uses a few of these fields."""

    type: str = ""
    id: str | None = None
    timestamp: Timestamp = None
    # A session and its turns.
    cwd: Any = None
    git: Git | None = None
    source: Any = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    history_base: Any = None
    model_provider: str | None = None
    thread_settings: Settings | None = None
    dynamic_tools: list[Tool] | None = None
    tools: list[Tool] | None = None
    turn_id: str | None = None
    model: str | None = None
    info: Info | None = None
    usage: Usage | None = None
    response_id: str | None = None
    reason: str | None = None
    # Messages.
    role: str = ""
    author: Any = None
    content: Any = None
    message: Any = None
    phase: str | None = None
    last_agent_message: str | None = None
    # Calls and results.
    call_id: str | None = None
    name: str = ""
    namespace: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    # What the interface was told about a call.
    item: "Payload | None" = None
    status: Any = None
    command: Any = None
    aggregated_output: str | None = None
    stdout: str | None = None
    stderr: str | None = None
    exit_code: ExitCode = None
    duration: Duration | str | None = None
    changes: dict[str, Any] | None = None
    success: bool | None = None
    server: str = ""
    tool: Any = None
    invocation: "Payload | None" = None
    result: Any = None
    error: Any = None
    event_id: str | None = None
    agent_thread_id: str | None = None


class Record(Payload):
    """A wrapped record. In the first generation, the record is itself the payload."""

    payload: Payload | None = None
    record_type: str = ""
