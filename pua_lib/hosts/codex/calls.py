"""The calls of a Codex rollout.

A call can be told twice: as the model saw it (a call and its output) and as the interface did
(an end event, or later an item). Where the two share an id they are merged. Inside a script they
do not, so each item is a call, and the script stands only for what left no item.
"""

import re
from collections.abc import Callable
from urllib.parse import unquote

from pua_lib.core.events import Kind
from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import codex as host
from pua_lib.hosts.codex import script
from pua_lib.hosts.codex.records import Duration, Payload
from pua_lib.hosts.common import command_line, dig, first, text_of
from pua_lib.hosts.shapes import as_object
from pua_lib.hosts.transcript import OpenCall, Transcript, identity, is_unique

# Each type of call, with the tool's name where the record has none.
CALLS = {
    "function_call": "",
    "custom_tool_call": "",
    "local_shell_call": "local_shell",
    "tool_search_call": "tool_search",
    "web_search_call": "web_search",
}
OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
ENDS: dict[str, Kind] = {
    **dict.fromkeys(("exec_command_end", "CommandExecution"), "shell"),
    **dict.fromkeys(("patch_apply_end", "FileChange"), "edit"),
    **dict.fromkeys(("mcp_tool_call_end", "McpToolCall"), "mcp"),
    **dict.fromkeys(("sub_agent_activity", "SubAgentActivity"), "subagent"),
}


class Calls:
    def __init__(self, transcript: Transcript, uid: Callable[..., str]) -> None:
        self.transcript, self.uid = transcript, uid
        # Whether commands have left items, which makes exit codes in a script's output copies.
        self.has_items = False
        # The kinds of item seen since a script was last started or waited for.
        self.itemised: set[Kind] = set()
        self.have_output: set[OpenCall] = set()
        # The calls that started sub-agents, by the id or path that each goes by.
        self.agents: dict[str, OpenCall] = {}

    def call(self, payload: Payload, time: float | None) -> None:
        tool = host.tool_name(payload.name or CALLS[payload.type], payload.namespace)
        if tool == script.SCRIPT and isinstance(payload.input, str):
            exchange = script.ask(payload.input)
        elif payload.type == "custom_tool_call":
            exchange = host.ask(tool, {"input": payload.input})
        else:
            exchange = host.ask(tool, as_object(payload.arguments or payload.action))
        step = self._ask(payload.call_id or payload.id or "", exchange, time)
        if payload.type == "web_search_call":
            failed = payload.status == "failed"
            step.settle(step.exchange._replace(outcome="failed" if failed else "ok"), time)

    def _ask(self, call_id: str, exchange: Exchange, time: float | None) -> OpenCall:
        parts = call_id, exchange.tool, exchange.command, exchange.paths
        uid = identity(*parts) if is_unique(call_id) else self.uid(*parts)
        return self.transcript.ask(call_id, exchange, uid, time)

    def output(self, payload: Payload, time: float | None) -> None:
        transcript = self.transcript
        step = transcript.asked(payload.call_id or "")
        if not step or step in self.have_output:
            return
        self.have_output.add(step)
        text = text_of(dig(payload.output, "content") or payload.output)
        if step.exchange.tool == script.SCRIPT or script.job_polled(step.exchange):
            self._script_output(step, text, time)
            return
        ended = step.exchange if step.answered else None
        exchange = host.answer(step.exchange._replace(exit_code=None), text)
        if ended and exchange.exit_code is None and exchange.outcome in ("ok", "unknown"):
            # The text states no status, or a hook has replaced it.
            exchange = ended._replace(output=ended.output or exchange.output)
        elif not ended:
            exchange = host.tool_error(exchange, text)
        step.settle(exchange, time)
        if job := host.job_polled(exchange):
            transcript.poll(step, job)
        elif exchange.outcome == "running":
            transcript.jobs[host.job_started(text)] = step
            if ended:
                transcript.arrive(step, ended, time)
        elif exchange.kind == "subagent":
            step.child = step.child or first(as_object(text), "agent_id") or None
            if name := first(as_object(text), "agent_id", "task_name"):
                self.agents[name], step.detached = step, True
        elif self.agents:
            self.heard_from(host.agents_collected(exchange), time)

    def heard_from(self, text: str, time: float | None) -> None:
        """Take the sub-agents that a report names as having come back."""
        for name, step in self.agents.items():
            if f'"{name}"' in text or text in (name, name.rpartition("/")[2]):
                self.transcript.came_back(step, time)

    def _script_output(self, step: OpenCall, text: str, time: float | None) -> None:
        job = script.job_polled(step.exchange)
        origin = self.transcript.jobs.get(job, step).exchange
        code = first(origin.arguments, "input")
        asked = step.exchange._replace(
            kind=origin.kind, command=origin.command, paths=origin.paths, folder=origin.folder
        )
        step.settle(script.answer(asked, text, code, self.has_items), time)
        step.poll = bool(job)
        if not job and (job := script.job_started(text)):
            self.transcript.jobs[job] = step
        if origin.command:
            self.transcript.jobs |= dict.fromkeys(script.processes(text), step)
        elif origin.kind == "shell" and (polled := script.processes(code)):
            self.transcript.poll(step, polled[0])
        # An exit code that ended the script belongs to one of its items.
        is_told = step.exchange.exit_code is not None and step.exchange.kind in self.itemised
        failed = text.startswith("Script failed") and not is_told
        if self.itemised and not failed and step.exchange.outcome != "interrupted":
            rest = script.weightiest(script.kinds(code) - self.itemised)
            step.hidden = rest == "other"
            if step.exchange.kind == "shell" and rest != "shell":
                step.exchange = step.exchange._replace(
                    kind=rest, command="", outcome="ok", exit_code=None
                )
        if not script.job_started(text):
            self.itemised = set()

    def end(self, item: Payload, time: float | None) -> None:
        transcript, kind = self.transcript, ENDS[item.type]
        call_id = item.call_id or item.event_id or item.id or ""
        step = transcript.steps.get(call_id)
        if kind == "subagent":
            if step and step.exchange.kind == kind:
                step.child = item.agent_thread_id
        elif not step:
            if item.source not in ("user_shell", "unified_exec_interaction"):
                self.itemised.add(kind)
                self.has_items |= kind == "shell"
                step = self._ask(call_id, _item_call(kind, item), None)
                step.settle(_ended(step.exchange, item), time)
        elif step.exchange.outcome == "running":
            transcript.arrive(step, _ended(step.exchange, item), time)
        elif step.exchange.outcome == "unknown" or kind == "mcp":
            step.settle(_ended(step.exchange, item), time)


def _item_call(kind: Kind, item: Payload) -> Exchange:
    if kind == "shell":
        folder = text_of(item.cwd)
        if folder.startswith("file://"):
            folder = re.sub(r"^file://(?:/(?=[A-Za-z]:))?", "", unquote(folder))
        return host.ask("exec_command", {"cmd": command_line(item.command), "workdir": folder})
    if kind == "edit":
        changes = item.changes or {}
        return Exchange("apply_patch", kind, {"changes": changes}, paths=tuple(changes))
    invocation = item.invocation or item
    return host.ask(f"mcp__{invocation.server}__{invocation.tool}", as_object(invocation.arguments))


def _ended(exchange: Exchange, item: Payload) -> Exchange:
    output = item.aggregated_output or "".join(filter(None, (item.stdout, item.stderr)))
    if item.status == "declined":
        refused = exchange._replace(outcome="refused", refused_by="person", output=output)
        return host.stopped_short(exchange, output) or refused
    if item.exit_code is not None:
        if isinstance(span := item.duration, Duration):
            exchange = exchange._replace(seconds=(span.secs or 0) + (span.nanos or 0) / 1e9)
        return host.ended(exchange, item.exit_code, output)
    failed = item.status == "failed" or item.success is False
    if ENDS[item.type] == "mcp":
        result = dig(item.result, "Ok") or item.result
        error = dig(item.result, "Err") or dig(item.error, "message")
        failed = failed or bool(error or dig(result, "isError"))
        exchange = exchange._replace(kind="mcp")
        output = text_of(error or dig(result, "content"))
    elif exchange.kind == "shell" and not failed:
        return exchange._replace(output=output)
    return exchange._replace(outcome="failed" if failed else "ok", output=output)
