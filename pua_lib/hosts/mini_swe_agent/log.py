"""The trajectories of mini-swe-agent 1 and 2."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct, field

from pua_lib.core.events import Reply, Session
from pua_lib.hosts import mini_swe_agent as host
from pua_lib.hosts.common import dig, text_of
from pua_lib.hosts.shapes import Dollars, ExitCode, Placed, Timestamp, Usage
from pua_lib.hosts.source import Source
from pua_lib.hosts.transcript import OpenCall, Transcript, identity
from pua_lib.regexes import compiled


class Response(Struct):
    id: str | None = None
    model: str | None = None
    created: Timestamp = None
    usage: Usage | None = None


class Action(Struct):
    command: str = ""
    tool_call_id: str | None = None


class Extra(Struct):
    actions: list[Action] | None = None
    response: Response = field(default_factory=Response)
    timestamp: Timestamp = None
    cost: Dollars = None
    returncode: ExitCode = None
    exception_info: str | None = None


class Message(Response, Placed):
    """A reply of the Responses API is the response itself."""

    role: str = ""
    content: Any = None
    timestamp: Timestamp = None
    tool_call_id: str | None = None
    # A result of the Responses API has these in place of the two above.
    output: Any = None
    call_id: str | None = None
    extra: Extra = field(default_factory=Extra)

    def text(self) -> str:
        return text_of(self.content or self.output)


class Model(Struct):
    model_name: str | None = None


class Config(Struct):
    model: Model = field(default_factory=Model)


class Stats(Struct):
    instance_cost: Dollars = None


class Info(Struct):
    model_stats: Stats = field(default_factory=Stats)
    exit_status: str | None = None
    config: Config = field(default_factory=Config)


class Trajectory(Placed):
    info: Info = field(default_factory=Info)
    messages: list[Message] = []
    instance_id: str | None = None


def recognises(record: Mapping[str, object]) -> bool:
    info = record.get("info")
    is_run = isinstance(info, dict) and bool({"mini_version", "exit_status"} & info.keys())
    if not isinstance(messages := record.get("messages"), list):
        return False
    said = (text_of(dig(each, "content")) for each in messages if dig(each, "role") == "user")
    has_results = any(text.startswith("<returncode>") for text in said)
    return is_run or has_results or "trajectory_format" in record


def read(source: Source) -> Iterator[Transcript]:
    return (_run(source, run) for run in source.records(Trajectory) if run.messages)


def _run(source: Source, run: Trajectory) -> Transcript:
    configured = run.info.config.model.model_name
    parts = [(each.text(), each.extra.response.id, each.extra.timestamp) for each in run.messages]
    name = identity(run.instance_id, configured, *(part for message in parts for part in message))
    commands = ([action.command for action in each.extra.actions or ()] for each in run.messages)
    opening, *rest = zip(parts, commands, strict=True)
    # A gateway's mark of a provider, as in `@google/gemini-3-pro-preview`, is no part of a name.
    model = configured and configured.removeprefix("@")
    transcript = Transcript(source, Session(name, host.HOST, task=run.instance_id, model=model))
    transcript.grows_by((run.instance_id, configured, opening), rest)
    transcript.offer(host.TOOL, True, None)

    waiting: list[OpenCall] = []
    last_reply, last_line = None, 0
    for number, message in enumerate(source.each(run.messages)):
        uid, extra = identity(name, number), message.extra
        time = transcript.at(extra.timestamp or message.timestamp)
        if message.role == "assistant" or extra.actions is not None:
            replied = time or transcript.at(extra.response.created)
            transcript.add(_reply(message, uid, replied, model))
            transcript.hear("model", message.text(), uid, replied)
            waiting = _calls(transcript, message, uid, time)
            last_reply = message.text(), identity(uid, "stop"), replied
            last_line = source.line
        elif message.role == "user" and not last_reply:
            transcript.prompt(host.persons_words(message.text()), uid, time, is_task=True)
        elif call_id := message.tool_call_id or message.call_id:
            _result(transcript.asked(call_id), message, time)
        elif message.role in ("user", "tool"):
            _result(next((step for step in waiting if not step.answered), None), message, time)
            if message.role == "user":
                _hear(transcript, waiting, message.text(), uid, time)
        elif message.role not in ("system", "exit"):
            source.unknown(message.role)

    transcript.run_cost(run.info.model_stats.instance_cost)
    # The command that submits gets no result: it is how the agent ends its turn.
    if last_reply and run.info.exit_status == "Submitted":
        for step in waiting:
            step.hidden = not step.answered
        source.line = last_line
        transcript.say(*last_reply)
    return transcript


def _calls(
    transcript: Transcript, message: Message, uid: str, time: float | None
) -> list[OpenCall]:
    actions = message.extra.actions
    if actions is None:
        commands = host.fenced_commands(message.text())
        actions = [Action(commands[0])] if len(commands) == 1 else []
    return [
        transcript.ask(action.tool_call_id or "", host.ask(action.command), identity(uid, n), time)
        for n, action in enumerate(actions)
    ]


def _hear(
    transcript: Transcript, latest: list[OpenCall], text: str, uid: str, time: float | None
) -> None:
    """Version 2 first answers calls as not executed, and then tells that the person said no."""
    if compiled(host.REJECTED).match(text):
        for step in latest:
            if step.exchange.outcome == "cancelled":
                step.exchange = step.exchange.judged("person")
    elif text.startswith(host.INTERRUPTED):
        transcript.interrupt(identity(uid, "interrupt"), time)
    transcript.prompt(host.interjection(text), identity(uid, "prompt"), time)


def _result(step: OpenCall | None, message: Message, time: float | None) -> None:
    if step:
        code, exception = message.extra.returncode, message.extra.exception_info or ""
        if exchange := host.answer(step.exchange, message.text(), code, exception):
            step.settle(exchange, time)


def _reply(message: Message, uid: str, time: float | None, model: str | None) -> Reply:
    response = message if message.usage else message.extra.response
    reply = Reply(uid, time, model or response.model, stated_dollars=message.extra.cost or None)
    return response.usage.added_to(reply) if response.usage else reply
