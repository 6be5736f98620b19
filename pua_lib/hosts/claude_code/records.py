"""The fields that are read from Claude Code's records."""

from typing import Any, TypedDict

from msgspec import Struct, field

from pua_lib.hosts.shapes import Dollars, Timestamp, Tokens
from pua_lib.hosts.transcript import identity


class Block(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class CacheWrites(Struct):
    ephemeral_1h_input_tokens: Tokens = None


class Usage(Struct):
    input_tokens: Tokens = None
    cache_creation_input_tokens: Tokens = None
    cache_read_input_tokens: Tokens = None
    output_tokens: Tokens = None
    cache_creation: CacheWrites | None = None
    # The requests behind one reply, each with a type and perhaps a model of its own.
    iterations: "list[Usage] | None" = None
    type: str = ""
    model: str | None = None
    speed: str | None = None
    service_tier: str | None = None


class Request(Struct):
    """One half of a request that the client made on the side, such as for a summary."""

    model: str | None = None
    usage: Usage | None = None


class Message(Struct):
    id: str = ""
    model: str | None = None
    content: str | list[Block] = ""
    stop_reason: str | None = None
    usage: Usage | None = None


class Attachment(Struct, rename="camel"):
    type: str = ""
    prompt: Any = None
    command_mode: str | None = None
    is_meta: bool = False
    added_names: list[str] = []
    hook_event: str | None = None
    content: Any = None
    blocking_error: Any = None
    sent: Request | None = None
    came: Request | None = None


class Labels(Struct, rename="camel"):
    """The fields read from a record's small objects: origin, fork, permission, request."""

    kind: str | None = None
    session_id: str | None = None
    message_uuid: str | None = None
    decision: str | None = None
    source: str | None = None
    tools: list[Block] = []


class Details(TypedDict, total=False):
    """What `hosts.claude_code` asks of a tool's result. The rest repeats whole files."""

    interrupted: Any
    timedOutAfterMs: Any
    status: Any
    agentId: Any
    taskId: Any
    backgroundTaskId: Any


class Record(Struct, rename="camel"):
    type: str = ""
    subtype: str | None = None
    uuid: str = ""
    parent_uuid: str | None = None
    session_id: str = ""
    agent_id: str | None = None
    timestamp: Timestamp = None
    cwd: str | None = None
    version: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    prompt_source: str | None = None
    message: Message = field(default_factory=Message)
    cost: Dollars = field(default=None, name="costUSD")
    attachment: Attachment | None = None
    content: Any = None
    tool_use_result: Details | str | list[Any] | None = None
    origin: Labels | None = None
    forked_from: Labels | None = None
    tool_denial_kind: str | None = None
    permission_decision: Labels | None = None
    shape: Labels | None = None

    @property
    def is_note(self) -> bool:
        """Whether it is about the session and outside its conversation, like a title or a mode.

        Most releases add a type of these.
        """
        return bool(self.session_id) and not (self.uuid or self.message.content)

    @property
    def denial(self) -> str | None:
        """Why the call that this record answers did not run, in `toolDenialKind`'s words."""
        asked = self.permission_decision
        if self.tool_denial_kind or not (asked and asked.decision == "reject"):
            return self.tool_denial_kind
        return "user-rejected" if (asked.source or "").startswith("user") else "permission-rule"

    def uid(self, *parts: object) -> str:
        """Resume and fork keep a record's uuid and time, or name the original."""
        original = self.forked_from and self.forked_from.message_uuid
        return identity(original or self.uuid, self.timestamp, *parts)
