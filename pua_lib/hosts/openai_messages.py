"""Lists of OpenAI-style chat messages with tool calls, as OpenHands and others dump them."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct, field

from pua_lib.core.events import Reply, Session
from pua_lib.hosts import Format, Host
from pua_lib.hosts import any_agent as host
from pua_lib.hosts.common import dig, first, text_of
from pua_lib.hosts.shapes import Dollars, Placed, Timestamp, Usage, as_object
from pua_lib.hosts.source import Source
from pua_lib.hosts.transcript import OpenCall, Transcript, identity
from pua_lib.regexes import compiled

HOST = "openai-messages"
LISTS = ("fncall_messages", "messages", "trajectory")
ROLES = ("system", "developer", "user", "assistant", "tool", "function")


class Function(Struct):
    name: str = ""
    arguments: Any = None


class ToolCall(Struct):
    id: str | None = None
    function: Function = field(default_factory=Function)


class Message(Placed):
    role: str = ""
    content: Any = None
    timestamp: Timestamp = None
    tool_calls: list[ToolCall] | None = None
    function_call: Function | None = None
    tool_call_id: str | None = None

    def calls(self) -> list[ToolCall]:
        if self.tool_calls or self.function_call:
            return self.tool_calls or [ToolCall(None, self.function_call or Function())]
        written = host.written_calls(text_of(self.content)) if self.role == "assistant" else []
        return [ToolCall(None, Function(*call)) for call in written]


class Choice(Struct):
    message: Message = field(default_factory=Message)


class Response(Struct):
    model: str | None = None
    choices: list[Choice] = []
    usage: Usage | None = None


class Record(Message):
    """A run, or one message of a bare list."""

    fncall_messages: list[Message] | None = None
    messages: list[Message] | None = None
    trajectory: list[Message] | None = None
    instance_id: str | None = None
    task_id: str | None = None
    run_id: str | None = None
    trajectory_id: str | None = None
    model: str | None = None
    tools: list[ToolCall] | None = None
    # The dump of one request has the answer and the request's settings.
    response: Response | None = None
    fncall_response: Response | None = None
    kwargs: Any = None
    cost: Dollars = None


class OpenAIMessages(Host):
    name, dialect = HOST, host.DIALECT

    def formats(self) -> list[Format]:
        return [Format(read, recognises)]


def recognises(record: Mapping[str, object]) -> bool:
    if record.get("role") in ROLES:
        return "type" not in record and ("content" in record or "tool_calls" in record)
    lists = (each for name in LISTS if isinstance(each := record.get(name), list))
    return any(dig(message, "role") in ROLES for each in lists for message in each)


def read(source: Source) -> Iterator[Transcript]:
    for run, messages in _runs(source):
        if any(message.role in ("assistant", "tool") for message in messages):
            yield _run(source, run, messages)


def _runs(source: Source) -> Iterator[tuple[Record, list[Message]]]:
    one_a_line: list[Message] = []
    for piece in source.pieces():
        for group in source.groups(piece, Record):
            bare: list[Message] = []
            for record in group:
                if messages := record.fncall_messages or record.messages or record.trajectory:
                    yield record, messages
                elif record.role:
                    bare.append(record)
                else:
                    source.note("unknown_record", "a run without messages")
            if len(bare) > 1:
                yield Record(), bare
            else:
                one_a_line += bare
    yield Record(), one_a_line


def _run(source: Source, run: Record, messages: list[Message]) -> Transcript:
    response = run.fncall_response or run.response or Response()
    model = run.model or response.model
    task = run.instance_id or run.task_id
    if source.path.absolute().parent.parent.name == "llm_completions":
        task = task or source.path.absolute().parent.name
    for answer in (choice.message for choice in response.choices[:1]):
        if all(call.function.name in host.FINISHES for call in answer.calls()):
            messages = [*messages, answer]
    turns = [(message, text_of(message.content), message.calls()) for message in messages]
    parts = [identity(message.role, text, calls) for message, text, calls in turns]
    # Each request of a run repeats those before it, so they all go by their common opening.
    replied = next((at for at, each in enumerate(messages) if each.role == "assistant"), 0)
    naming = parts[: replied + 1] if response.choices else parts
    uid = identity(task, run.run_id, run.trajectory_id, model, *naming)
    transcript = Transcript(source, Session(uid, HOST, task=task, model=model))
    if not response.choices:
        opening = task, run.run_id, run.trajectory_id, model, parts[:replied]
        transcript.grows_by(opening, parts[replied:])
    offered = dig(run.kwargs, "tools")
    tools = [dig(tool, "function", "name") for tool in offered] if isinstance(offered, list) else []
    for tool in tools or [tool.function.name for tool in run.tools or ()]:
        transcript.offer(text_of(tool), True, None)

    # The latest reply's calls by id. Ids may be missing, or all the same.
    waiting: defaultdict[str | None, deque[OpenCall]] = defaultdict(deque)
    for part, message, (_, text, calls) in zip(parts, source.each(messages), turns, strict=True):
        uid, time = identity(uid, part), transcript.at(message.timestamp)
        is_written_result = message.role == "user" and compiled(host.LABEL).match(text)
        if message.role == "assistant":
            transcript.add(Reply(uid, time, model))
            transcript.hear("model", text, uid, time)
            if not calls:
                transcript.say(text, identity(uid, "stop"), time)
            for at, call in enumerate(calls):
                if not at:
                    waiting.clear()
                waiting[call.id].append(_ask(transcript, call, text, identity(uid, at), time))
        elif message.role in ("tool", "function") or is_written_result:
            if step := _answered(waiting, message.tool_call_id):
                transcript.settle(step, host.answer(step.exchange, text), time)
            else:
                source.orphans()
        elif message.role == "user":
            transcript.end_turn()
            transcript.prompt(host.persons_words(text), uid, time)
        elif message.role not in ROLES:
            source.unknown(message.role)
    if usage := response.usage or (run.response and run.response.usage):
        # Later dumps repeat this one's answer, but not what it cost.
        reply = Reply(identity(uid, "usage"), None, model, stated_dollars=run.cost or None)
        transcript.add_side_request(usage.added_to(reply))
    return transcript


def _ask(
    transcript: Transcript, call: ToolCall, text: str, uid: str, time: float | None
) -> OpenCall:
    tool, arguments = call.function.name, as_object(call.function.arguments)
    step = transcript.ask("", host.ask(tool, arguments), uid, time)
    if tool in host.FINISHES:
        step.hidden = True
        transcript.say(first(arguments, "message", "result") or text, identity(uid, "stop"), time)
    return step


def _answered(waiting: dict[str | None, deque[OpenCall]], call_id: str | None) -> OpenCall | None:
    """The call that a result answers: the one that it names, or else the next in order."""
    if call_id not in waiting:
        call_id = next(iter(waiting), None) if call_id is None else None
    if not (steps := waiting.get(call_id)):
        return None
    if len(steps) == 1:
        del waiting[call_id]
    return steps.popleft()
