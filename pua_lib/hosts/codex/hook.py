"""Codex's payloads hold no exit code, and a bad patch or a refusal has none. Its log has both."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import codex as host
from pua_lib.hosts.common import as_mapping, first, text_of
from pua_lib.hosts.hooks import EVENTS, Fields, Hooks, Memory, Payload, Results, records, tail

# How much of the transcript's end is read. The second try is for a command with a huge output.
TAILS = (256_000, 8_000_000)
NO_CODE = "codex: a command's exit code was not in the transcript; not counted"


class CodexHooks(Hooks):
    events: Mapping[str, str] = {
        it: it for it in EVENTS if it not in ("PostToolUseFailure", "PostToolBatch")
    }
    provider, runs_workflows = "openai", True
    ask, persons_words = staticmethod(host.ask), staticmethod(host.persons_words)

    def results(
        self, payload: Payload, memory: Memory, held: bool, recent: Sequence[str]
    ) -> Results:
        event, log, outputs = payload.event, first(payload.fields, "transcript_path"), []
        if memory.patch_offset is not None:
            outputs = [*_records(tail(log, TAILS[0], memory.patch_offset), "_call_output")][::-1]
        exchanges = list(_unreported(outputs, log))
        if event != "PostToolUse":
            memory = memory._replace(patch_offset=None) if outputs else memory
            is_watched = event != "PreToolUse" or memory.patch_offset is not None
            if log and not is_watched:
                with suppress(OSError, ValueError):
                    memory = memory._replace(patch_offset=Path(log).stat().st_size)
            return Results(memory, exchanges, settled=event != "PreToolUse")
        ended, end = _ended(self.call(payload.fields), payload.fields.get("tool_response"), log)
        others = set(memory.running) - {ended.uid}
        order = _order({*recent, *others, ended.uid or ""}, end) if held or others else []
        problems = [NO_CODE] * (ended.kind == "shell" and ended.outcome == "unknown")
        found = Results(memory, [*exchanges, ended], order, problems=problems)
        return found.awaiting(others.intersection(order))


def _ended(exchange: Exchange, response: object, log: str) -> tuple[Exchange, bytes]:
    text = text_of(as_mapping(response).get("content", response))
    for size in TAILS:
        end = tail(log, size)
        if exchange.kind != "shell" or not exchange.uid:
            break
        for record in _records(end, exchange.uid):
            item = as_mapping(record.get("item", record))
            code = item.get("exit_code")
            if first(item, "id", "call_id") == exchange.uid and type(code) is int:
                return host.ended(exchange, code, text), end
    exchange = host.answer(exchange, text)
    failed = as_mapping(response).get("isError") is True
    return exchange._replace(outcome="failed") if failed else exchange, end


def _order(uids: set[str], end: bytes) -> list[str]:
    """The calls whose output the model has yet to get, by their first mention in the transcript."""
    places = {uid: end.find(json.dumps(uid).encode()) for uid in uids if uid}
    unsent = [uid for uid in places if end.count(f'"call_id":{json.dumps(uid)}'.encode()) < 2]
    return sorted((uid for uid in unsent if places[uid] >= 0), key=places.__getitem__)


def _unreported(outputs: list[Fields], log: str) -> Iterator[Exchange]:
    """The bad patches and refused calls among these, which have had no hook."""
    for record in outputs:
        output, uid = record.get("output"), first(record, "call_id")
        text = text_of(as_mapping(output).get("content", output))
        unknown = host.ask("apply_patch", {})._replace(uid=uid)
        if text.startswith("Script failed"):
            from pua_lib.hosts.codex import script

            asked = script.ask(first(_asked(uid, log), "input"))._replace(uid=uid)
            ended = script.answer(asked, text, "")
            if ended.kind == "edit" or ended.refused_by == "rule":
                yield ended
        elif text.startswith("apply_patch") or host.answer(unknown, text).refused_by == "rule":
            call = _asked(uid, log)
            arguments = {"input": first(call, "input")}
            with suppress(ValueError):
                arguments = json.loads(first(call, "arguments"))
            asked = host.ask(first(call, "name") or unknown.tool, as_mapping(arguments))
            yield host.answer(asked._replace(uid=uid), text)


def _asked(uid: str, log: str) -> Fields:
    mentions = _records(tail(log, TAILS[0]), json.dumps(uid))
    return next((each for each in mentions if "name" in each), {})


def _records(end: bytes, cue: str) -> Iterator[Fields]:
    return (as_mapping(record.get("payload")) for record in records(end, cue))
