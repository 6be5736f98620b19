"""Copilot CLI speaks a dialect of Claude Code's hooks, and also runs those of a project.

A command that fails counts as the tool's success, with the exit code in its text. Calls have no
ids, but those of one reply are announced first, in order and with one timestamp.
"""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from pua_lib.detect.digest import digest
from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import copilot as host
from pua_lib.hosts.common import CODE, as_mapping, first
from pua_lib.hosts.hooks import Fields, Hooks, Memory, Payload, Reply, Results, records, tail
from pua_lib.regexes import compiled

# Payloads use Claude Code's names for these tools.
TOOLS = {
    "Bash": "powershell" if os.name == "nt" else "bash",
    "Read": "view",
    "Write": "create",
    "Edit": "edit",
    "Grep": "grep",
    "Glob": "glob",
    "Agent": "task",
    "WebFetch": "web_fetch",
    "WebSearch": "web_search",
    "AskUserQuestion": "ask_user",
    "TodoWrite": "update_todo",
}
ENDS = ("PostToolUse", "PostToolUseFailure")
SPEAKING = ("SessionStart", "UserPromptSubmit", "PreToolUse", *ENDS)
JOB_ENDED = rf"\(shellId: (\S+)\) has (?:exited with exit code {CODE}|completed)[^()]*\Z"
TAIL = 64_000
LOOKS, PAUSE_SECONDS = 25, 0.02


class CopilotHooks(Hooks):
    events: Mapping[str, str] = {
        **{event: event for event in (*SPEAKING, "PreCompact", "Stop")},
        "Notification": "PostToolBatch",
    }
    with_context, provider = frozenset(SPEAKING), "github-copilot"
    child_id = "{main}/{agent}"

    def sent(self, fields: Fields) -> bool:
        """VS Code runs the same files, with other tools and another log."""
        log = first(fields, "transcript_path") or "events.jsonl"
        return super().sent(fields) and "tool_use_id" not in fields and log.endswith("events.jsonl")

    def read(self, fields: Fields) -> Payload:
        if "sessionId" in fields and first(fields, "hook_event_name") != "Notification":
            return Payload()  # A sub-agent's start, which only Claude Code's settings ask for.
        own, agent = first(fields, "session_id", "sessionId"), first(fields, "agent_id")
        main = _main(first(fields, "parent_agent_id")) if agent else own
        if first(fields, "hook_event_name") == "Stop":
            _await_log(main, fields)
        # No payload names the model or holds the last message.
        reply = _last_reply(main, agent)
        said = "" if reply.get("toolRequests") else first(reply, "content")
        payload = super().read({**fields, "session_id": main or own})
        # A resumed conversation has lost what a hook said at its start.
        source = "restart" if payload.source == "resume" else payload.source
        return payload._replace(model=first(reply, "model"), last_message=said, source=source)

    def origin(self) -> str:
        return os.environ.get("COPILOT_HOOK_DIR", "")

    def ask(self, tool: str, arguments: Fields) -> Exchange:
        is_patch = tool == "Edit" and "*** Begin Patch" in first(arguments, "input", "patch")
        return host.ask("apply_patch" if is_patch else TOOLS.get(tool, tool), arguments)

    def call(self, fields: Fields) -> Exchange:
        given = fields.get("tool_input")
        arguments = {"input": given} if isinstance(given, str) else as_mapping(given)
        return self.ask(first(fields, "tool_name"), arguments)

    def intent(self, payload: Payload, memory: Memory) -> Exchange:
        place = f"{first(payload.fields, 'timestamp')} {len(memory.running):02}"
        return self.call(payload.fields)._replace(uid=f"{place} {_mark(payload.fields)}")

    def results(
        self, payload: Payload, memory: Memory, held: bool, recent: Sequence[str]
    ) -> Results:
        fields = payload.fields
        if payload.event == "PostToolBatch":
            return _notified(first(fields, "message"), memory)._replace(overtook=held)
        if payload.event not in ENDS:
            goes_on = any(uid.startswith(first(fields, "timestamp")) for uid in memory.running)
            refused = [] if goes_on else list(_refused(payload, memory))
            return Results(memory, refused, settled=not goes_on)
        result, mark = as_mapping(fields.get("tool_result")), _mark(fields)
        uid = next((each for each in memory.running if each.endswith(mark)), None)
        text = first(fields, "error") or first(result, "text_result_for_llm")
        flagged = payload.event != "PostToolUse" or first(result, "result_type") == "failure"
        ended = host.answer(self.call(fields)._replace(uid=uid), text, flagged, None)
        if ended.tool in host.POLLS and ended.exit_code is not None:
            memory, ran = memory.collected(first(ended.arguments, "shellId", "sessionId"))
            ended = (
                ended._replace(command=ran)
                if ran
                else ended._replace(kind="other", outcome="ok", exit_code=None)
            )
        elif ended.command and (job := host.running_shell(text)):
            memory = memory.started(job, ended.command)
        order = sorted({*recent, *memory.running})
        return Results(memory, [ended], order).awaiting(memory.running, held)

    def reply(self, payload: Payload, reply: Reply) -> dict[str, object]:
        """It has no field for a notice."""
        if not reply.objection:
            return {"additionalContext": reply.context} if reply.context else {}
        if payload.event == "PreToolUse":
            return {"permissionDecision": "deny", "permissionDecisionReason": reply.objection}
        return {"decision": "block", "reason": reply.objection}


def _mark(fields: Fields) -> str:
    return digest(json.dumps([fields.get("tool_name"), fields.get("tool_input")], sort_keys=True))


def _notified(message: str, memory: Memory) -> Results:
    if ending := compiled(JOB_ENDED).search(message[-200:]):
        memory, command = memory.collected(ending[1])
        if command:
            ran = host.ask(TOOLS["Bash"], {"command": command})
            return Results(memory, [ran.exited(int(ending[2] or 0), "")])
    return Results(memory)


def _refused(payload: Payload, memory: Memory) -> Iterator[Exchange]:
    """A call that a rule denies fires no further hook, so the log has to tell."""
    main, _, agent = payload.session.partition("/")
    end, asked = _end_of_log(main), {}
    for event in reversed([*records(end, '"toolCallId"')]) if b'"code":"denied"' in end else ():
        data = as_mapping(event.get("data"))
        uid, error = first(data, "toolCallId"), as_mapping(data.get("error"))
        if first(event, "agentId") != agent or uid in memory.answered:
            continue
        if first(event, "type") == "tool.execution_start":
            asked[uid] = host.ask(first(data, "toolName"), as_mapping(data.get("arguments")))
        elif "by-user" in first(as_mapping(data.get("result")), "kind"):
            asked.pop(uid, None)
        elif uid in asked and first(error, "code") == "denied":
            said = first(error, "message")
            yield asked[uid]._replace(uid=uid, output=said, outcome="refused", refused_by="rule")


def _end_of_log(session: str) -> bytes:
    return tail(f"{host.Copilot().layout.user_folder()}/session-state/{session}/events.jsonl", TAIL)


def _await_log(session: str, fields: Fields) -> None:
    """The log is written a tenth of a second late, and a hook may be quicker than that."""
    for _ in range(LOOKS):
        last = next(records(_end_of_log(session), '"timestamp"'), None)
        if not last or first(last, "timestamp") >= first(fields, "timestamp"):
            return
        time.sleep(PAUSE_SECONDS)


def _main(parent: str) -> str:
    """A sub-agent's parent may be another, which has no log of its own."""
    if parent and not _end_of_log(parent):
        with suppress(OSError):
            logs = sorted(host.Copilot().log_folders(), key=os.path.getmtime)
            for session in (log.parent.name for log in logs[-10:]):
                if parent.encode(errors="replace") in _end_of_log(session):
                    return session
    return parent


def _last_reply(session: str, agent: str) -> Fields:
    for event in records(_end_of_log(session), '"assistant.message"'):
        if (first(event, "type"), first(event, "agentId")) == ("assistant.message", agent):
            return as_mapping(event.get("data"))
    return {}
