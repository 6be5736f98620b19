"""Claude Code reports a call as it ends, then the whole batch in order, rejected calls included."""

import os
from collections.abc import Sequence
from pathlib import PurePath

from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import claude_code as host
from pua_lib.hosts.common import as_mapping, first, strings, text_of
from pua_lib.hosts.hooks import Fields, Hooks, Memory, Payload, Results, batch


class ClaudeCodeHooks(Hooks):
    provider, runs_workflows, child_id = "anthropic", True, "{main}/{agent}"
    ask, persons_words = staticmethod(host.ask), staticmethod(host.persons_words)

    def sent(self, fields: Fields) -> bool:
        """Copilot CLI, VS Code and Gemini CLI stamp a payload with the time, and log elsewhere."""
        is_own_log = PurePath(first(fields, "transcript_path")).match("projects/*/*.jsonl")
        return super().sent(fields) and ("timestamp" not in fields or is_own_log)

    def most_holds(self) -> int | None:
        most = os.environ.get("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "8")
        return int(most) if most.isdecimal() else None

    def intent(self, payload: Payload, memory: Memory) -> Exchange:
        exchange = self.call(payload.fields)
        return exchange._replace(folder=memory.folder) if exchange.command else exchange

    def results(
        self, payload: Payload, memory: Memory, held: bool, recent: Sequence[str]
    ) -> Results:
        if payload.event in ("PostToolUse", "PostToolUseFailure"):
            ended, running = self._ended(payload, memory), set(memory.running)
            # Of parallel calls, only the batch tells the order.
            parallel = len(running) > 1 or held
            return ended._replace(overtook=parallel and ended.exchanges[0].uid in running)
        if payload.event == "UserPromptSubmit":
            return _notified(payload.prompt, memory)
        if payload.event == "PreToolUse":
            memory = memory._replace(folder=payload.folder)
        calls = batch(payload.fields)
        # A call that a rule refuses, or whose input the tool rejects, fires no other hook.
        unheard = (call for call in calls if first(call, "tool_use_id") not in memory.answered)
        rejected = [
            missed
            for call in unheard
            for text in [text_of(call.get("tool_response"))]
            if (missed := host.answer(self.call(call), text, True, {})).refused_by == "rule"
            or text.startswith("<tool_use_error>")
        ]
        order = [first(call, "tool_use_id") for call in calls]
        return Results(memory, rejected, order, settled=payload.event != "PreToolUse")

    def _ended(self, payload: Payload, memory: Memory) -> Results:
        fields, exchange = payload.fields, self.intent(payload, memory)
        if payload.event == "PostToolUseFailure":
            exchange = host.answer(exchange, first(fields, "error"), True, {})
            if fields.get("is_interrupt"):
                exchange = exchange._replace(outcome="interrupted")
            return Results(memory, [exchange])
        details = as_mapping(response := fields.get("tool_response"))
        text = "\n".join(strings(details, "stdout", "stderr")) or text_of(response)
        if exchange.tool in host.POLLS and details:
            text = _as_shown(as_mapping(details.get("task", details)), text)
        exchange = host.answer(exchange, text, False, details)
        if exchange.command and (job := host.job_started(exchange, text, details)):
            memory = memory.started(job, exchange.command)
        elif (job := host.job_polled(exchange)) and exchange.exit_code is not None:
            memory, ran = memory.collected(job)
            exchange = exchange._replace(command=ran) if ran else exchange._replace(kind="other")
        return Results(memory, [exchange])


def _as_shown(task: Fields, output: str) -> str:
    """A poll's result as the model sees it, which is the form that `hosts` reads."""
    tags = {
        "task_type": first(task, "task_type"),
        "status": first(task, "status"),
        "exit_code": first(task, "exitCode"),
        "output": first(task, "output") or output,
    }
    return "".join(f"<{tag}>{text}</{tag}>" for tag, text in tags.items())


def _notified(prompt: str, memory: Memory) -> Results:
    ended = []
    for notice in host.notices(prompt):
        memory, command = memory.collected(notice.task)
        if command:
            exchange = host.ask("Bash", {"command": command})
            ended.append(exchange._replace(outcome=notice.outcome, exit_code=notice.exit_code))
    return Results(memory, ended, settled=True)
