"""Claude Code's session files, with sub-agents inline or in files of their own."""

from collections.abc import Iterable, Mapping

from pua_lib.core.events import Compaction, Reply, Session
from pua_lib.detect.exchange import Verdict
from pua_lib.hosts import claude_code as host
from pua_lib.hosts.claude_code.records import Attachment, Block, Record, Usage
from pua_lib.hosts.common import first, text_of
from pua_lib.hosts.shapes import TIERS
from pua_lib.hosts.source import Source
from pua_lib.hosts.transcript import OpenCall, Transcript, identity, is_unique

CONVERSATION = ("user", "assistant", "system", "attachment", "api-request-shape")
# The agent id under which the client logs its own requests, in a file of their own.
SIDE_REQUESTS = "model-calls"
# By `toolDenialKind`. Any other kind is the refusal of a rule, a hook or auto mode.
DENIALS: dict[str, Verdict] = {
    "user-rejected": "person",
    "interrupted": "interrupted",
    "cancelled": "cancelled",
}
# A reply's own usage leaves out these kinds of request.
BILLED_APART = ("advisor_message", "compaction")


def recognises(record: Mapping[str, object]) -> bool:
    if record.get("type") in ("user", "assistant") and "message" in record:
        return "sessionId" in record or "parentUuid" in record
    return "leafUuid" in record or ("parentUuid" in record and "sessionId" in record)


def read(source: Source) -> list[Transcript]:
    return transcripts(source, source.records(Record))


def transcripts(source: Source, records: Iterable[Record]) -> list[Transcript]:
    """One session's records as its main agent and its sub-agents."""
    agents: dict[str, Agent] = {}
    owners: dict[str, str] = {}
    seen = set()
    session = earlier = ""
    for number, record in enumerate(records):
        name = ""
        if record.is_sidechain:
            # The oldest sub-agents have no id, and go by the first record of their chain.
            name = record.agent_id or owners.get(record.parent_uuid or "") or record.uuid or "agent"
            owners[record.uuid] = name
        if record.type not in CONVERSATION:
            if record.type not in host.DIALECT.lists["bookkeeping"] and not record.is_note:
                source.unknown(record.type)
            continue
        record.uuid = record.uuid or f"{record.session_id} {number}"
        if (key := (record.uuid, record.timestamp)) in seen:
            continue
        seen.add(key)
        if record.session_id and record.session_id != session:
            session, earlier = record.session_id, session
        if record.forked_from and record.forked_from.session_id:
            earlier = record.forked_from.session_id
        if name not in agents:
            agents[name] = Agent(Transcript(source, Session("", host.HOST)), bool(name))
        agents[name].take(record)

    # A request's shape does not say whose it is; in a sub-agent's file it is the sub-agent's.
    speaking = {name: agent for name, agent in agents.items() if agent.opening is not None}
    if "" in agents and "" not in speaking and len(speaking) == 1:
        for tool in agents[""].tools:
            next(iter(speaking.values())).transcript.offer(tool, True, None)
    session = session or identity(*sorted(uuid for uuid, _ in seen))
    spawned = {agent.opening: name for name, agent in speaking.items() if name}
    for name, agent in speaking.items():
        agent.close(session, name, earlier, spawned)
    return [speaking[name].transcript for name in sorted(speaking, key=bool)]


class Agent:
    """The records of the main agent, or of one sub-agent."""

    def __init__(self, transcript: Transcript, is_sub_agent: bool) -> None:
        self.transcript, self.is_sub_agent = transcript, is_sub_agent
        # The text of the first message, once there is one.
        self.opening: str | None = None
        self.tools: list[str] = []
        self.side_model: str | None = None
        self.reply_id = self.reply_uid = self.words = ""
        self.early: dict[str, tuple[Record, Block]] = {}

    def take(self, record: Record) -> None:
        transcript = self.transcript
        time = transcript.at(record.timestamp)
        if record.cwd and not transcript.session.project:
            transcript.describe(project=record.cwd)
        if record.type in ("user", "assistant"):
            content = record.message.content
            blocks = [Block("text", content)] if isinstance(content, str) else content
            if self.opening is None:
                self.opening = "".join(block.text for block in blocks)
            (self._user if record.type == "user" else self._assistant)(record, blocks, time)
        elif record.subtype == "compact_boundary":
            transcript.end_turn()
            transcript.add(Compaction(record.uid(), time))
        elif isinstance(record.content, str) and record.content.startswith(host.FROM_HOOK):
            transcript.hear("hook", record.content, record.uid(), time)
        elif record.shape:
            self.tools = [tool.name for tool in record.shape.tools]
            for tool in self.tools:
                transcript.offer(tool, True, time)
        elif attachment := record.attachment:
            if attachment.type == "deferred_tools_delta":
                for tool in attachment.added_names:
                    transcript.offer(tool, False, time)
            elif attachment.type == "queued_command":
                typed = attachment.command_mode in ("prompt", None) and not attachment.is_meta
                self._hear(record, [text_of(attachment.prompt)], typed, time)
            elif attachment.type.startswith("hook_"):
                transcript.hear("hook", _hook_text(attachment), record.uid(), time)
            elif attachment.sent:
                self.side_model = attachment.sent.model
            elif usage := attachment.came and attachment.came.usage:
                self.opening = self.opening or ""
                transcript.add_side_request(_reply(usage, record.uid(), time, self.side_model))

    def _assistant(self, record: Record, blocks: list[Block], time: float | None) -> None:
        transcript, message = self.transcript, record.message
        if message.model == "<synthetic>":
            return
        # One reply is spread over several records, of which the last has the full usage.
        if not message.id or message.id != self.reply_id:
            transcript.end_turn()
            self.reply_id, self.words = message.id, ""
            self.reply_uid = identity(message.id) if is_unique(message.id) else record.uid("reply")
        transcript.add(_reply(message.usage, self.reply_uid, time, message.model, record.cost))
        for at, usage in enumerate((message.usage and message.usage.iterations) or ()):
            if usage.type in BILLED_APART:
                uid = identity(self.reply_uid, at)
                transcript.add_side_request(_reply(usage, uid, time, usage.model or message.model))
        if text := "\n".join(block.text for block in blocks if block.text):
            transcript.hear("model", text, record.uid(), time)
        for block in blocks:
            if block.type == "tool_use":
                self._call(record, block, time)
            elif block.type == "text" and message.stop_reason not in ("tool_use", "max_tokens"):
                self.words += f"{block.text}\n"
                transcript.say(self.words, identity("stop", self.reply_uid), time)

    def _call(self, record: Record, block: Block, time: float | None) -> None:
        # The shell stays in the folder that an earlier command changed into.
        exchange = host.ask(block.name, block.input)
        exchange = exchange._replace(folder=record.cwd or "") if exchange.command else exchange
        parts = block.id, block.name, exchange.command, exchange.paths
        uid = identity(*parts) if is_unique(block.id) else record.uid(*parts)
        step = self.transcript.ask(block.id, exchange, uid, time)
        step.detached |= exchange.kind == "subagent" and not step.answered
        if early := self.early.pop(block.id, None):
            self._result(step, *early, self.transcript.at(early[0].timestamp))

    def _user(self, record: Record, blocks: list[Block], time: float | None) -> None:
        for block in blocks:
            if block.type == "tool_result":
                if step := self.transcript.steps.get(block.tool_use_id):
                    self._result(step, record, block, time)
                else:
                    self.early[block.tool_use_id] = record, block
        texts = [block.text for block in blocks if block.type == "text"]
        if texts:
            if any(text.startswith(host.INTERRUPT) for text in texts):
                self.transcript.interrupt(record.uid("interrupt"), time)
            self.transcript.end_turn()
            self.reply_id = self.reply_id if is_unique(self.reply_id) else ""
            self._hear(record, texts, not (record.is_meta or record.is_compact_summary), time)

    def _hear(self, record: Record, texts: list[str], typed: bool, time: float | None) -> None:
        transcript = self.transcript
        for notice in (notice for text in texts for notice in host.notices(text)):
            if step := transcript.jobs.get(notice.task) or transcript.steps.get(notice.call):
                code = notice.exit_code if step.exchange.kind == "shell" else None
                ended = step.exchange._replace(
                    outcome=notice.outcome, exit_code=code, output="", timed_out=False
                )
                transcript.arrive(step, ended, time)
                transcript.came_back(step, time)
        if texts[0].startswith(host.FROM_HOOK):
            transcript.hear("hook", "\n".join(texts), record.uid(), time)
        elif texts[0].startswith("<local-command-stdout>"):
            transcript.hear("setup", texts[0], record.uid(), time)
        origin = record.origin and record.origin.kind
        by_person = origin in (None, "human") and record.prompt_source != "system"
        if typed and by_person and not self.is_sub_agent:
            words = "\n".join(filter(None, map(host.persons_words, texts)))
            transcript.prompt(words, record.uid("prompt", words), time)
            if command := host.slash_command(texts[0]):
                transcript.hear("person", command, record.uid("prompt", words), time)

    def _result(self, step: OpenCall, record: Record, block: Block, time: float | None) -> None:
        if step.answered:
            return
        transcript, text = self.transcript, text_of(block.content)
        details = record.tool_use_result if isinstance(record.tool_use_result, dict) else {}
        exchange = host.answer(step.exchange, text, bool(block.is_error), details)
        exchange = host.as_bare_reply(exchange, record.version)
        if exchange.outcome == "failed" and record.denial:
            exchange = exchange.judged(DENIALS.get(record.denial, "rule"))
        step.settle(exchange, time)
        if exchange.kind == "subagent":
            step.child = first(details, "agentId") or None
            step.detached = exchange.outcome == "running"
        elif (task := host.agent_collected(exchange, text)) and task in transcript.jobs:
            transcript.came_back(transcript.jobs[task], time)
        if job := host.job_polled(exchange):
            transcript.poll(step, job)
        elif exchange.outcome == "running":
            transcript.jobs[host.job_started(exchange, text, details)] = step
        elif exchange.outcome == "interrupted":
            transcript.interrupt(identity("interrupt", exchange.uid), time)
        elif exchange.refused_by and not self.is_sub_agent:
            transcript.prompt(host.refusal_words(exchange), identity("said", exchange.uid), time)

    def close(self, session: str, name: str, earlier: str, spawned: dict[str | None, str]) -> None:
        """Name the session and its children, now that the whole file is known."""
        transcript = self.transcript
        if name == SIDE_REQUESTS:
            transcript.describe(session=session, continues=True)
            return
        transcript.describe(
            session=f"{session}/{name}" if name else session,
            parent=session if name else None,
            forked_from=None if name or earlier == session else earlier or None,
        )
        for step in transcript.steps.values():
            if step.exchange.kind == "subagent":
                child = step.child or spawned.get(first(step.exchange.arguments, "prompt"))
                step.child = child and f"{session}/{child}"
        for call_id in self.early:
            transcript.asked(call_id)


def _hook_text(attachment: Attachment) -> str:
    """The reason for holding a stop is left out, because it also comes as a message."""
    error = attachment.blocking_error
    if isinstance(error, dict) and attachment.hook_event != "Stop":
        return first(error, "blockingError")
    return text_of(attachment.content)


def _reply(
    usage: Usage | None, uid: str, time: float | None, model: str | None, cost: float | None = None
) -> Reply:
    if not usage:
        return Reply(uid, time, model, stated_dollars=cost)
    written, cached = usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0
    fresh = (usage.input_tokens or 0) + written
    for_an_hour = usage.cache_creation.ephemeral_1h_input_tokens if usage.cache_creation else None
    for_an_hour = for_an_hour and min(for_an_hour, written)
    counts = fresh, cached, usage.output_tokens, written
    served = TIERS.get(usage.speed) or TIERS.get(usage.service_tier)
    return Reply(uid, time, model, *counts, cost, for_an_hour, tier=served)
