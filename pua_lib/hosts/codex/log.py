"""Codex rollouts of all three generations: the session, its messages and its tokens."""

from collections import Counter
from collections.abc import Callable, Mapping

from pua_lib.core.events import Compaction, Reply, Session
from pua_lib.detect.times import epoch
from pua_lib.hosts import codex as host
from pua_lib.hosts.codex.calls import CALLS, ENDS, OUTPUTS, Calls
from pua_lib.hosts.codex.records import Info, Payload, Record, Settings, Tool, Usage
from pua_lib.hosts.codex.script import SCRIPT
from pua_lib.hosts.common import dig, text_of
from pua_lib.hosts.shapes import TIERS
from pua_lib.hosts.source import Source
from pua_lib.hosts.transcript import Transcript, identity, is_unique
from pua_lib.regexes import compiled
from pua_lib.workflows.traces import Speaker

WRAPPERS = ("response_item", "event_msg")
FROM_MODEL = (*CALLS, "reasoning", "token_usage_record")
NOTHING = Usage(0, 0, 0, 0)


def recognises(record: Mapping[str, object]) -> bool:
    if "type" in record:
        return "payload" in record and record["type"] in ("session_meta", *WRAPPERS)
    return {"id", "timestamp", "instructions"} <= record.keys() or "record_type" in record


def read(source: Source) -> list[Transcript]:
    rollout = Rollout(source)
    for record in source.records(Record):
        payload = record.payload or record
        kind = payload.type = payload.type if record.type in WRAPPERS else record.type
        if kind == "item_completed" and payload.item:
            rollout.item(payload.item, rollout.transcript.at(record.timestamp))
        elif not record.record_type:
            is_header = not kind and record.id is not None
            time = rollout.transcript.at(record.timestamp)
            rollout.take("session_meta" if is_header else kind, payload, time)
    return rollout.close()


class Rollout:
    def __init__(self, source: Source) -> None:
        self.source, self.transcript = source, Transcript(source, Session("", host.HOST))
        self.calls = Calls(self.transcript, self.uid)
        self.root = self.turn = ""
        self.occurrences: Counter[str] = Counter()
        self.is_sub_agent = self.has_prompt_events = self.has_words = False
        self.requests = Requests(self.transcript, self.uid)
        self.guessed_prompts: list[str] = []

    def uid(self, *parts: object) -> str:
        """A fork rewrites the times of what it replays, but keeps turn ids, order and content."""
        scope = self.turn if is_unique(self.turn) else (self.root or self.source.path, self.turn)
        key = identity(scope, *parts)
        self.occurrences[key] += 1
        return identity(key, self.occurrences[key])

    def take(self, kind: str, payload: Payload, time: float | None) -> None:
        transcript = self.transcript
        if kind in FROM_MODEL or payload.role == "assistant":
            self.requests.is_inherited = False
        if kind in CALLS:
            self.calls.call(payload, time)
        elif kind in OUTPUTS:
            self.calls.output(payload, time)
            self._offer(payload.tools or [], False, time)
        elif kind in ENDS:
            self.calls.end(payload, time)
        elif kind == "token_count":
            self.requests.count(payload.info or Info(), time)
        elif kind == "token_usage_record":
            self.requests.recorded = payload
        elif kind == "thread_settings_applied":
            self.requests.settings = payload.thread_settings or self.requests.settings
        elif kind == "message":
            self._message(payload, time)
        elif kind == "agent_message":
            self.calls.heard_from(text_of(payload.author), time)
        elif kind == "user_message":
            self.has_prompt_events = True
            self._prompt([text_of(payload.message)], "prompt", time)
        elif kind in ("task_started", "turn_started", "turn_context"):
            self.turn = payload.turn_id or self.turn
            self.requests.model = payload.model or self.requests.model
        elif kind in ("task_complete", "turn_complete"):
            if payload.last_agent_message and not self.has_words:
                self._say(payload.last_agent_message, time)
            transcript.end_turn()
            self.has_words = False
        elif kind == "turn_aborted":
            transcript.carry_on()
            if payload.reason in ("interrupted", None):
                transcript.interrupt(self.uid("interrupt"), time)
        elif kind == "compacted":
            self.requests.compacted(time)
            transcript.add(Compaction(self.uid("compaction"), time))
        elif kind == "session_meta":
            self._identify(payload, time)
        elif kind == "additional_tools":
            # In code mode, more tools lie behind the script tool.
            tools = payload.tools or []
            self._offer(tools, SCRIPT not in _names(tools), time)
        elif kind not in host.DIALECT.lists["bookkeeping"]:
            self.source.unknown(kind)

    def item(self, item: Payload, time: float | None) -> None:
        """Items of the other types repeat what the model's own records say."""
        if item.type in ENDS:
            self.calls.end(item, time)
        elif item.type == "UserMessage":
            self.has_prompt_events = True
            self._prompt(_texts(item.content), "prompt", time)
        elif item.type == "HookPrompt":
            self.transcript.end_turn()

    def _identify(self, meta: Payload, time: float | None) -> None:
        """The first header is the file's own. Those of its ancestors follow, oldest last."""
        transcript = self.transcript
        if meta.id != transcript.session.session:
            self.root = meta.forked_from_id or meta.id or ""
        if transcript.session.session or not meta.id:
            return
        spawner = dig(meta.source, "subagent", "thread_spawn", "parent_thread_id")
        parent = meta.parent_thread_id or (spawner if isinstance(spawner, str) else None)
        self.is_sub_agent = bool(parent or dig(meta.source, "subagent"))
        self.requests.settings = Settings(model_provider_id=meta.model_provider)
        # A revert goes on in `rollout-<time>-<thread>_<rollout>`. A fork has a history base too.
        base = dig(meta.history_base, "thread_id")
        self.requests.is_inherited = bool(base)
        is_reverted = base == meta.id or bool(base and not (meta.forked_from_id or parent))
        transcript.describe(
            session=meta.id,
            continues=is_reverted or f"{meta.id}_" in self.source.path.name,
            parent=parent,
            forked_from=meta.forked_from_id,
            project=meta.cwd if isinstance(meta.cwd, str) else None,
            repository=meta.git.repository_url if meta.git else None,
            started=epoch(meta.timestamp) or time,
        )
        self._offer(meta.dynamic_tools or [], False, time)

    def _message(self, message: Payload, time: float | None) -> None:
        text = text_of(message.content)
        if message.role == "assistant":
            self._hear("model", text, time)
            if message.phase != "commentary":
                self._say(text, time)
        elif message.role == "developer":
            # The host's own instructions, with its list of skills, come in tags.
            if not compiled(r"<[a-z]").match(text):
                self._hear("hook", text, time)
        elif reasons := "\n".join(map(host.hook_prompt, _texts(message.content))).strip():
            self.transcript.end_turn()
            self._hear("hook", reasons, time)
        elif message.role == "user":
            texts = _texts(message.content)
            if text.startswith("<subagent_notification>"):
                self.calls.heard_from(text, time)
            if any(text.startswith("<turn_aborted>") for text in texts):
                self.transcript.interrupt(self.uid("aborted"), time)
            self.guessed_prompts.append(self._prompt(texts, "guessed prompt", time))

    def _hear(self, speaker: Speaker, text: str, time: float | None) -> None:
        self.transcript.hear(speaker, text, self.uid(speaker, text), time)

    def _say(self, text: str, time: float | None) -> None:
        self.has_words = True
        self.transcript.say(text, self.uid("stop", text), time)

    def _prompt(self, texts: list[str], label: str, time: float | None) -> str:
        words = "\n".join(filter(None, map(host.persons_words, texts)))
        uid = self.uid(label, words)
        if words:
            self.transcript.end_turn()
        if not self.is_sub_agent:
            self.transcript.prompt(words, uid, time)
        return uid

    def _offer(self, tools: list[Tool], complete: bool, time: float | None) -> None:
        for name in _names(tools):
            self.transcript.offer(name, complete, time)

    def close(self) -> list[Transcript]:
        transcript = self.transcript
        if self.has_prompt_events:
            for uid in self.guessed_prompts:
                transcript.drop(uid)
        # Without its header, a rollout goes by its first happening.
        name = transcript.session.session or next(iter(self.occurrences), "")
        transcript.describe(session=name, model=self.requests.model)
        return [transcript] if self.occurrences or transcript.steps else []


def _texts(content: object) -> list[str]:
    return [text_of([part]) for part in (content if isinstance(content, list) else [content])]


def _names(tools: list[Tool], namespace: str | None = None) -> list[str]:
    names = []
    for tool in tools:
        own = host.tool_name(tool.name or tool.type, tool.namespace or namespace)
        names += _names(tool.tools, tool.name) or [own]
    return names


class Requests:
    """The requests of a rollout, from the running total of its tokens."""

    def __init__(self, transcript: Transcript, uid: Callable[..., str]) -> None:
        self.transcript, self.uid = transcript, uid
        self.model: str | None = None
        self.settings = Settings()
        self.total: Usage | None = None
        # Until the model answers in a file that begins with another's history, totals are old.
        self.is_inherited = False
        # A request's own record, until the total takes it in.
        self.recorded: Payload | None = None
        # A compaction that was counted from its record, which some versions then add to the total.
        self.ahead = NOTHING

    def count(self, info: Info, time: float | None) -> None:
        """The rise in the running total. A total can start from a parent's, or start afresh."""
        if not (total := info.total_token_usage):
            return
        rise = (self.total and total.since(self.total)) or info.last_token_usage or total
        self.total = total
        if self.is_inherited or rise.since(NOTHING) == NOTHING:
            return
        rest = rise.since(self.ahead)
        if rest and rest in (NOTHING, (info.last_token_usage or NOTHING).since(NOTHING)):
            rise = rest
        self.recorded, self.ahead = None, NOTHING
        if rise.input_tokens or rise.cached_input_tokens or rise.output_tokens:
            counts = total.input_tokens, total.cached_input_tokens, total.output_tokens
            uid = self.uid("reply", tuple(count or 0 for count in counts))
            self.transcript.add(self._reply(rise, uid, time))

    def compacted(self, time: float | None) -> None:
        """Some versions leave the request for the summary out of the total."""
        if self.recorded and (usage := self.recorded.usage):
            uid = self.uid("summary", self.recorded.response_id)
            self.transcript.add_side_request(self._reply(usage, uid, time))
            self.recorded, self.ahead = None, usage

    def _reply(self, usage: Usage, uid: str, time: float | None) -> Reply:
        provider, tier = self.settings.model_provider_id, TIERS.get(self.settings.service_tier)
        return usage.reply(uid, time, self.model)._replace(provider=provider, tier=tier)
