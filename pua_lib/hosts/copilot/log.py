"""GitHub Copilot CLI's event log. It holds a session and its sub-agents."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct, field

from pua_lib.core.events import Compaction, Refuser, Reply, Session
from pua_lib.hosts import copilot as host
from pua_lib.hosts.common import dig, first, text_of
from pua_lib.hosts.shapes import ExitCode, Timestamp, Tokens, as_object
from pua_lib.hosts.source import Source
from pua_lib.hosts.transcript import OpenCall, Transcript, identity

SIGNS = ("session.start", "user.message", "assistant.message", "tool.execution_complete")
# By the code of a call's error.
REFUSERS: dict[str, Refuser] = {"denied": "rule", "rejected": "person"}


class Usage(Struct, rename="camel"):
    model: str | None = None
    input_tokens: Tokens = None
    output_tokens: Tokens = None
    cache_read_tokens: Tokens = None
    cache_write_tokens: Tokens = None

    def counts(self) -> tuple[int, int, int, int]:
        """In the order of a `Reply`'s."""
        cached = self.cache_read_tokens or 0
        fresh = max((self.input_tokens or 0) - cached, 0)
        return fresh, cached, self.output_tokens or 0, self.cache_write_tokens or 0

    def reply(self, uid: str, time: float | None, model: str | None) -> Reply:
        return Reply(uid, time, model, *self.counts())


class Requests(Struct):
    count: Tokens = None


class Totals(Struct):
    requests: Requests = field(default_factory=Requests)
    usage: Usage = field(default_factory=Usage)


class Context(Struct, rename="camel"):
    cwd: str | None = None
    repository: str | None = None
    repository_host: str = "github.com"


class Request(Struct, rename="camel"):
    tool_call_id: str = ""
    name: str = ""
    arguments: Any = None
    mcp_server_name: str | None = None


class Shell(Struct, rename="camel"):
    type: str = ""
    shell_id: str = ""
    exit_code: ExitCode = None


class Data(Struct, rename="camel"):
    session_id: str = ""
    context: Context | str | None = None
    model: str | None = None
    selected_model: str | None = None
    new_model: str | None = None
    content: Any = None
    source: Any = None
    is_autopilot_continuation: bool = False
    tool_requests: list[Request] = []
    output_tokens: Tokens = None
    usage: Usage | None = None
    compaction_tokens_used: Usage | None = None
    model_metrics: dict[str, Totals] = {}
    tool_call_id: str = ""
    parent_tool_call_id: str | None = None
    is_user_requested: bool = False
    success: bool = True
    result: Any = None
    error: Any = None
    shell_execution: Shell = field(default_factory=Shell)
    kind: Shell | str | None = None
    reason: Any = None


class Event(Struct, rename="camel"):
    type: str = ""
    id: str = ""
    timestamp: Timestamp = None
    agent_id: str | None = None
    data: Data = field(default_factory=Data)


def recognises(record: Mapping[str, object]) -> bool:
    return record.get("type") in SIGNS and isinstance(record.get("data"), dict)


def read(source: Source) -> list[Transcript]:
    log = EventLog(source)
    for event in source.records(Event):
        log.read(event)
    return log.transcripts()


class EventLog:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.main = Transcript(source, Session("", host.HOST))
        self.agents = {"": self.main}
        self.first_message = ""
        self.model: str | None = None
        self.refusers: dict[str, Refuser] = {}
        self.has_usage_records = False
        self.ledger = Ledger(self.main)

    def read(self, event: Event) -> None:
        """There are over fifty types of event, so those that are not listed pass in silence."""
        data = event.data
        name = event.agent_id or data.parent_tool_call_id or ""
        if name not in self.agents:
            self.agents[name] = Transcript(self.source, Session("", host.HOST))
        agent = self.agents[name]
        time, uid = agent.at(event.timestamp), identity(event.id, event.timestamp)
        if not name:
            self.model = data.new_model or data.selected_model or self.model
        match event.type:
            case "session.start":
                self.start(data)
            case "user.message":
                self.first_message = self.first_message or uid
                agent.end_turn()
                is_typed = data.source in (None, "user") and not data.is_autopilot_continuation
                if is_typed and not name:
                    agent.prompt(text_of(data.content), uid, time)
            case "session.usage_record" if data.usage:
                self.has_usage_records = True
                agent.add(data.usage.reply(uid, time, data.usage.model))
            case "assistant.message":
                self.first_message = self.first_message or uid
                self.message(agent, data, uid, time)
            case "assistant.turn_end":
                agent.end_turn()
            case "tool.execution_start" if step := agent.steps.get(data.tool_call_id):
                step.asked = time
            case "permission.completed":
                if (kind := str(dig(data.result, "kind"))).startswith("denied"):
                    self.refusers[data.tool_call_id] = "person" if "by-user" in kind else "rule"
            case "tool.execution_complete" if not data.is_user_requested:
                if (step := agent.asked(data.tool_call_id)) and not step.answered:
                    self.result(agent, step, data, time)
            case "system.notification" if isinstance(shell := data.kind, Shell):
                if (job := agent.jobs.get(shell.shell_id)) and shell.exit_code is not None:
                    agent.arrive(job, job.exchange.exited(shell.exit_code, ""), time)
            case "subagent.started":
                for parent in self.agents.values():
                    if step := parent.steps.get(data.tool_call_id):
                        step.child = name or data.tool_call_id
            case "abort" if data.reason != "autopilot_credit_limit":
                self.abort(agent, uid, time)
            case "session.compaction_complete" if data.success:
                agent.add(Compaction(uid, time))
                if used := data.compaction_tokens_used:
                    agent.add(used.reply(identity(uid, "usage"), time, used.model or self.model))
            case "session.resume":
                self.ledger.recent = 0
            case "session.shutdown" if not self.has_usage_records:
                self.ledger.share_out(data.model_metrics, uid, time)

    def start(self, data: Data) -> None:
        context = data.context if isinstance(data.context, Context) else Context()
        remote = context.repository and f"https://{context.repository_host}/{context.repository}"
        if not self.main.session.session:
            self.main.describe(session=data.session_id, project=context.cwd, repository=remote)

    def message(self, agent: Transcript, data: Data, uid: str, time: float | None) -> None:
        if not self.has_usage_records:
            # A sub-agent may use another model than the one selected.
            model = data.model or (self.model if agent is self.main else None)
            self.ledger.add(agent, Reply(uid, time, model, output_tokens=data.output_tokens))
        text = text_of(data.content)
        agent.hear("model", text, uid, time)
        agent.say(text, identity(uid, "stop"), time)
        for call in data.tool_requests:
            exchange = host.ask(call.name, as_object(call.arguments))
            exchange = exchange._replace(kind="mcp") if call.mcp_server_name else exchange
            agent.ask(call.tool_call_id, exchange, identity(uid, call.tool_call_id), time)

    def result(self, agent: Transcript, step: OpenCall, data: Data, time: float | None) -> None:
        text = text_of(dig(data.error, "message") or dig(data.result, "content"))
        answered = host.answer(
            step.exchange, text, not data.success, data.shell_execution.exit_code
        )
        refuser = self.refusers.pop(data.tool_call_id, REFUSERS.get(str(dig(data.error, "code"))))
        if refuser and not data.success:
            answered = answered.judged(refuser)
        agent.settle(step, answered, time)
        if answered.tool in host.POLLS:
            agent.poll(step, first(answered.arguments, "shellId", "sessionId"))
        elif answered.outcome == "running":
            agent.jobs[host.running_shell(text) or ""] = step

    def abort(self, agent: Transcript, uid: str, time: float | None) -> None:
        """The calls that were under way get no result."""
        for step in agent.steps.values():
            if not step.answered:
                step.settle(step.exchange._replace(outcome="interrupted"), time)
        agent.interrupt(uid, time)

    def transcripts(self) -> list[Transcript]:
        main = self.main.session._replace(session=self.main.session.session or self.first_message)
        parents: dict[str, str] = {}
        for name, agent in self.agents.items():
            own = f"{main.session}/{name}" if name else main.session
            parent = parents.get(own, main.session) if name else None
            agent.describe(
                session=own, parent=parent, project=main.project, repository=main.repository
            )
            for step in agent.steps.values():
                if step.child:
                    step.child = f"{main.session}/{step.child}"
                    parents[step.child] = own
        return list(self.agents.values()) if self.first_message else []


class Ledger:
    """Older versions count tokens only at shutdown, by model. Its replies since share them."""

    def __init__(self, main: Transcript) -> None:
        self.main = main
        self.waiting: list[tuple[Transcript, Reply]] = []
        # How many of those came since the client was last started.
        self.recent = 0
        # By model: the number of requests, then the tokens.
        self.earlier: dict[str, list[int]] = {}

    def add(self, agent: Transcript, reply: Reply) -> None:
        self.waiting.append((agent, reply))
        self.recent += 1
        agent.add(reply)

    def share_out(self, by_model: Mapping[str, Totals], uid: str, time: float | None) -> None:
        if not by_model:
            return
        rises = self._rises(
            {m: [t.requests.count or 0, *t.usage.counts()] for m, t in by_model.items()}
        )
        unnamed = [each for each in self.waiting if each[1].model not in rises]
        for model, (requests, *tokens) in rises.items():
            own = [each for each in self.waiting if each[1].model == model][-requests:]
            while unnamed and len(own) < requests:
                own.append(unnamed.pop())
            for at, (agent, reply) in enumerate(own):
                fresh, cached, output, written = ((count + at) // len(own) for count in tokens)
                agent.add(Reply(reply.uid, reply.time, model, fresh, cached, output, written))
            if not own and any(tokens):
                fresh, cached, output, written = tokens
                alone = Reply(identity(uid, model), time, model, fresh, cached, output, written)
                self.main.add_side_request(alone)
        self.waiting, self.recent = [], 0

    def _rises(self, totals: dict[str, list[int]]) -> dict[str, list[int]]:
        """After a resume, some versions go on from the earlier totals and others start afresh."""
        rises = totals | {
            model: [now - then for now, then in zip(totals.get(model, [0] * 5), old, strict=True)]
            for model, old in self.earlier.items()
        }
        self.earlier = totals
        goes_on = min(map(min, rises.values())) >= 0
        has_all = sum(requests for requests, *_ in rises.values()) >= self.recent
        return rises if goes_on and has_all else totals
