"""Gemini CLI's payloads name no call, model or sub-agent, and an invalid call has none at all.

Its log has them all: a reply's calls are written to it before the first one runs.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import gemini as host
from pua_lib.hosts.common import as_mapping, first, text_of
from pua_lib.hosts.hooks import Fields, Hooks, Memory, Payload, Reply, Results, batch, tail

TAIL = 1_000_000
FINAL = ("success", "error", "cancelled")


class GeminiHooks(Hooks):
    # `PreCompress` is left out, since it fires before every request.
    events: Mapping[str, str] = {
        "SessionStart": "SessionStart",
        "BeforeAgent": "UserPromptSubmit",
        "BeforeTool": "PreToolUse",
        "AfterTool": "PostToolUse",
        "AfterAgent": "Stop",
    }
    # Words at the start would open the first prompt, which a resumed session then leaves out.
    with_context = frozenset({"UserPromptSubmit", "PostToolUse"})
    provider = "google"
    ask, persons_words = staticmethod(host.ask), staticmethod(host.persons_words)

    def read(self, fields: Fields) -> Payload:
        tool, log = first(fields, "tool_name"), first(fields, "transcript_path")
        if tool == "complete_task":
            return Payload()  # It is how a sub-agent stops, and no call.
        found: Fields = {}
        for each in _logs(log, first(fields, "session_id")) if tool else ():
            reply = next(_replies(each), {})
            if self._like(fields, _calls(reply)):
                agent = "" if each == log else Path(each).stem
                found = {"transcript_path": each, "agent_id": agent, "model": reply.get("model")}
                break
        payload = super().read({**fields, **found})
        # Without a screen, what another hook said at the start stands before the prompt.
        return payload._replace(prompt=payload.words, last_message=first(fields, "prompt_response"))

    def origin(self) -> str:
        """It runs equal commands once, so the command alone tells two installs apart."""
        return ""

    def intent(self, payload: Payload, memory: Memory) -> Exchange:
        uids = self._like(payload.fields, _calls(next(_replies(_log(payload)), {})))
        new = (uid for uid in uids if uid not in memory.running and uid not in memory.answered)
        return self.call(payload.fields)._replace(uid=next(new, None))

    def results(
        self, payload: Payload, memory: Memory, held: bool, recent: Sequence[str]
    ) -> Results:
        if payload.event == "UserPromptSubmit":
            return Results(memory, settled=True)
        calls: list[Fields] = []
        for reply in _replies(_log(payload)):
            own = _calls(reply)
            calls = own + calls
            if any(it.get("status") in FINAL and first(it, "id") in memory.answered for it in own):
                break
        order = [first(call, "id") for call in calls]
        unheard = [call for call in calls if first(call, "id") not in memory.answered]
        missed = [_logged(call) for call in unheard if call.get("status") in FINAL[1:]]
        waiting = [first(call, "id") for call in unheard if call.get("status") not in FINAL]
        if payload.event != "PostToolUse":
            begun = {*memory.running, *memory.answered}
            latest = (first(call, "id") for call in calls if call.get("status") not in FINAL)
            goes_on = not begun.isdisjoint(latest)
            return Results(memory, missed, order, overtook=held and goes_on, settled=not goes_on)
        text, error = _result(payload)
        ended = host.answer(self.call(payload.fields), error or text, FINAL[bool(error)])
        uid = next(iter(self._like(payload.fields, unheard)), None)
        # An error that cannot be placed now is taken from the log at the next hook.
        now = [ended._replace(uid=uid)] if uid or not (error and calls) else []
        return Results(memory, missed + now, order).awaiting(waiting if uid else (), held)

    def reply(self, payload: Payload, reply: Reply) -> dict[str, object]:
        if reply.context and (error := _result(payload)[1]):
            # It drops what is added to an error, so the error is replaced by itself with our words.
            words = reply.context.replace("<", "&lt;").replace(">", "&gt;")
            reply = reply._replace(objection=f"{error}\n\n<hook_context>{words}</hook_context>")
        # A call is denied as a prompt is.
        return super().reply(payload._replace(event=""), reply)

    def _like(self, fields: Fields, calls: list[Fields]) -> list[str]:
        """The ids of the open calls that a payload may be about. Paths may have been resolved."""

        def gist(call: Exchange) -> object:
            return call.tool, call.command, [Path(path).name for path in call.paths]

        sought = gist(self.call(fields))
        unfinished = (call for call in calls if call.get("status") not in FINAL)
        return [first(call, "id") for call in unfinished if gist(_asked(call)) == sought]


def _log(payload: Payload) -> str:
    return first(payload.fields, "transcript_path")


def _result(payload: Payload) -> tuple[str, str]:
    """A call's output, and its error if it has one."""
    response = as_mapping(payload.fields.get("tool_response"))
    content = response.get("llmContent")  # Text, one part, or a list of either.
    text = text_of(content if isinstance(content, list) else [content])
    return text, first(as_mapping(response.get("error")), "message")


def _logs(main: str, session: str) -> Iterator[str]:
    """A session's log, then those of its sub-agents, newest first."""
    yield main
    with suppress(OSError, ValueError):
        others = (Path(main).parent / session).glob("*.jsonl")
        yield from map(str, sorted(others, key=os.path.getmtime, reverse=True)[:10])


def _replies(log: str) -> Iterator[Fields]:
    """The last version of each reply with calls since the latest prompt, newest first."""
    end, seen = tail(log, TAIL), set()
    stop = len(end)
    while stop > 0:
        start = end.rfind(b"\n", 0, stop)
        line, stop = end[start + 1 : stop], start
        if b'"type":"user"' in line[:200] and b'"functionResponse"' not in line[:300]:
            return
        with suppress(ValueError, RecursionError):
            reply = as_mapping(json.loads(line)) if b'"toolCalls"' in line else {}
            if _calls(reply) and first(reply, "id") not in seen:
                seen.add(first(reply, "id"))
                yield reply


def _calls(reply: Fields) -> list[Fields]:
    return batch(reply, "toolCalls")


def _asked(call: Fields) -> Exchange:
    exchange = host.ask(first(call, "name"), as_mapping(call.get("args")))
    return exchange._replace(uid=first(call, "id"))


def _logged(call: Fields) -> Exchange:
    parts = (as_mapping(part.get("functionResponse")) for part in batch(call, "result"))
    text = first(as_mapping(next(parts, {}).get("response")), "error", "output")
    return host.answer(_asked(call), text, first(call, "status"))
