"""The fields that are read from OpenCode's rows. One set of types serves versions 1 and 2."""

from typing import Any

from msgspec import Struct, field

from pua_lib.core.events import Reply
from pua_lib.hosts.shapes import Dollars, ExitCode, Placed, Timestamp, Tokens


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
