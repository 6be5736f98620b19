"""Harbor's Agent Trajectory Interchange Format (ATIF), version 1, with what Harbor's converters
and its own agent, Terminus, write into it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from pua_lib.core.events import Compaction, Reply, Session
from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Format, Host, any_agent, claude_code, codex, mini_swe_agent, swe_agent
from pua_lib.hosts.codex import script as codex_script
from pua_lib.hosts.common import dig, first, tagged, text_of
from pua_lib.hosts.shapes import Dollars, Placed, Timestamp, Tokens, as_object
from pua_lib.hosts.source import Source, Unreadable
from pua_lib.hosts.transcript import Transcript, identity, is_unique
from pua_lib.regexes import compiled

HOST = "atif"

SWE_AGENT_TOOL, TERMINUS_TOOL = "swe_agent_action", "bash_command"
RESULT_OPENING = r"\s*<returncode>|New Terminal Output:|Current Terminal Screen:"
FLAG = "[error] tool reported failure"
# What the converter of Claude Code's logs appends to a result.
APPENDIX = r"(?:^|\n\n)\[(?:stdout\]\n|stderr\]\n|metadata\] \{|error\] tool reported)"
# A terminal's heading, its prompts and its echo of what was typed.
TERMINAL = (
    r"(?m)^(?:New Terminal Output:|Current Terminal Screen:|>(?: .*)?"
    r"|(?:\(\S{1,40}\) )?[\w-]{1,40}@[\w.-]{1,70}:\S{1,200}[#$](?: .*)?)$\n?"
)


class Harbor(Host):
    name = HOST

    def formats(self) -> list[Format]:
        return [Format(read, recognises)]


def ask(tool: str, arguments: Mapping[str, object]) -> Exchange:
    if tool == SWE_AGENT_TOOL:
        return swe_agent.ask(first(arguments, "raw_action"))._replace(tool=tool)
    if tool == codex_script.SCRIPT and (script := first(arguments, "input")):
        return codex_script.ask(script)
    return any_agent.ask(tool, arguments)


def written_calls(reply: str) -> list[tuple[str, dict[str, object]]]:
    """The calls in a reply's text, for agents that save it as the model wrote it."""
    if calls := any_agent.written_calls(reply):
        return calls
    # Terminus asks for JSON or for XML, and the model may put words or a fence around either.
    plan = as_object(reply[reply.find("{") : reply.rfind("}") + 1])
    listed = plan.get("commands")
    typed = [dig(each, "keystrokes") for each in listed] if isinstance(listed, list) else []
    for part in reply.split("<keystrokes")[1:]:
        typed.append(part.partition(">")[2].partition("</keystrokes>")[0])
    calls = [(TERMINUS_TOOL, {"keystrokes": keys}) for keys in typed if isinstance(keys, str)]
    if plan.get("task_complete") is True or tagged(reply, "task_complete") == "true":
        calls.append(("mark_task_complete", {}))
    fenced = mini_swe_agent.fenced_commands(reply)
    return calls or [(mini_swe_agent.TOOL, {"command": each}) for each in fenced if not fenced[1:]]


def is_result(message: str) -> bool:
    """Whether a message in the person's place is what a written call brought."""
    return bool(compiled(rf"{any_agent.LABEL}|{RESULT_OPENING}").match(message))


def finishes(exchange: Exchange) -> bool:
    submits = exchange.tool == SWE_AGENT_TOOL and swe_agent.ends_run(exchange.command)
    submits |= exchange.command.startswith("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    return submits or exchange.tool in any_agent.FINISHES


def answer(exchange: Exchange, text: str, extra: Mapping[str, object], agent: str) -> Exchange:
    """ATIF has no field for a status, so each agent has its own way, in `extra` or in the text."""
    flags = (extra.get(name) for name in ("tool_result_is_error", "is_error"))
    flagged = any(flag is True for flag in flags) or text.endswith(FLAG)
    if (code := any_agent.exit_code(extra)) is not None:
        return exchange.exited(code, text)
    if agent == claude_code.HOST:
        own = compiled(APPENDIX).split(text, 1)[0]
        return claude_code.answer(exchange, own, flagged, {})
    if exchange.tool == SWE_AGENT_TOOL:
        return swe_agent.answer(exchange, text)
    if exchange.tool == codex_script.SCRIPT and text.startswith("Script "):
        return codex_script.answer(exchange, text, first(exchange.arguments, "input"))
    if exchange.tool == TERMINUS_TOOL:
        text = compiled(TERMINAL).sub("", text)
    answered = any_agent.answer(exchange, text)
    if flagged and answered.outcome in ("ok", "unknown"):
        return answered._replace(outcome="failed", flagged=True)
    return answered


def persons_words(text: str) -> str:
    """Terminus puts the task between its instructions and the first screen."""
    task = text.partition("\nTask Description:\n")[2].partition("\nCurrent terminal state:")[0]
    return any_agent.persons_words(task or text)


class ToolCall(Struct):
    tool_call_id: str | None = None
    function_name: str = ""
    arguments: Any = None


class Reference(Struct):
    trajectory_id: str | None = None
    session_id: str | None = None


class Result(Struct):
    source_call_id: str | None = None
    content: Any = None
    subagent_trajectory_ref: list[Reference] | None = None
    extra: dict[str, Any] | None = None


class Observation(Struct):
    results: list[Result] = []


class CacheWrites(Struct):
    cache_creation_input_tokens: Tokens = None


class Metrics(Struct):
    prompt_tokens: Tokens = None
    completion_tokens: Tokens = None
    cached_tokens: Tokens = None
    cost_usd: Dollars = None
    total_cost_usd: Dollars = None
    extra: CacheWrites | None = None


class TrajectoryStep(Placed):
    source: str = ""
    timestamp: Timestamp = None
    model_name: str | None = None
    message: Any = None
    tool_calls: list[ToolCall] | None = None
    observation: Observation | None = None
    metrics: Metrics | None = None
    is_copied_context: bool | None = None
    extra: dict[str, Any] | None = None


class Agent(Struct):
    name: str = ""
    model_name: str | None = None
    tool_definitions: list[Any] | None = None


class Trajectory(Reference, Placed):
    schema_version: str = ""
    agent: Agent = field(default_factory=Agent)
    steps: list[TrajectoryStep] = []
    final_metrics: Metrics | None = None
    subagent_trajectories: "list[Trajectory] | None" = None


def recognises(record: Mapping[str, object]) -> bool:
    steps = record.get("steps")
    if not isinstance(steps, list):
        return False
    is_named = str(record.get("schema_version")).startswith("ATIF")
    return is_named or any(dig(step, "step_id") and dig(step, "source") for step in steps)


def read(source: Source) -> Iterator[Transcript]:
    for run in source.records(Trajectory):
        if run.schema_version.startswith("ATIF") and not run.schema_version.startswith("ATIF-v1"):
            raise Unreadable("a version of ATIF other than 1")
        yield from _family(source, run, None)


def _family(source: Source, run: Trajectory, parent: str | None) -> Iterator[Transcript]:
    ids = run.trajectory_id, run.session_id, run.agent.model_name
    told = [identity(s.timestamp, s.message, s.tool_calls, s.observation) for s in run.steps]
    content = identity(*ids, *told)
    name = run.trajectory_id or run.session_id or content
    own = f"{parent}/{name}" if parent else name
    session = Session(own, HOST, parent, model=run.agent.model_name, task=_task(source.path))
    transcript = Transcript(source, session)
    for tool in run.agent.tool_definitions or ():
        transcript.offer(text_of(dig(tool, "function", "name") or dig(tool, "name")), True, None)
    # Runs may share a plain id, so their events go by the whole content. Under a random id they
    # go by the steps so far, and stay the same when the run goes on.
    uid = identity(parent, *ids) if is_unique(name) else content
    if not is_unique(name):
        transcript.grows_by(ids, (part for step in run.steps for part in _as_written(step)))
    for step, words in zip(_with_written_calls(source, run.steps), told, strict=True):
        uid = identity(uid, words)
        if step.is_copied_context:
            continue
        time = transcript.at(step.timestamp)
        if step.source == "agent":
            transcript.add(_reply(step, step.model_name or run.agent.model_name, uid, time))
            _act(transcript, run, step, uid, time)
        elif step.source == "user":
            transcript.end_turn()
            if not parent and not dig(step.extra, "is_sidechain"):
                transcript.prompt(persons_words(text_of(step.message)), uid, time)
        elif step.source != "system":
            source.unknown(step.source)
        elif dig(step.extra, "context_management"):
            transcript.add(Compaction(uid, time))
    transcript.run_cost(run.final_metrics.total_cost_usd if run.final_metrics else None)
    if run.steps:
        yield transcript
    for child in source.each(run.subagent_trajectories or ()):
        yield from _family(source, child, own)


def _as_written(step: TrajectoryStep) -> Iterator[object]:
    """A step is saved before its results are."""
    yield step.timestamp, step.message, step.tool_calls
    yield from step.observation.results if step.observation else ()


def _with_written_calls(source: Source, steps: list[TrajectoryStep]) -> Iterator[TrajectoryStep]:
    """Steps without `tool_calls` get those of their text, if a result shows that they ran."""
    for step, after in zip(source.each(steps), [*steps[1:], TrajectoryStep()], strict=False):
        if step.source == "user" and is_result(text_of(step.message)):
            step = replace(step, source="system")
        elif step.source == "agent" and not step.tool_calls:
            observation = step.observation or (after.source == "system" and after.observation)
            if not observation and after.source != "agent":
                is_next = is_result(text_of(after.message))
                observation = is_next and Observation([Result(content=after.message)])
            written = written_calls(text_of(step.message))
            if observation and observation.results and written:
                calls = [ToolCall(None, *call) for call in written]
                results = [replace(each, source_call_id=None) for each in observation.results]
                step = replace(step, tool_calls=calls, observation=Observation(results))
        yield step


def _task(path: Path) -> str | None:
    """Harbor keeps a run in `<task>__<random>/agent/`."""
    folder = path.absolute().parent
    return (folder.parent.name.rpartition("__")[0] or None) if folder.name == "agent" else None


def _reply(step: TrajectoryStep, model: str | None, uid: str, time: float | None) -> Reply:
    if not (usage := step.metrics):
        return Reply(uid, time, model)
    cached = usage.cached_tokens or 0
    fresh = max((usage.prompt_tokens or 0) - cached, 0)
    written = usage.extra.cache_creation_input_tokens if usage.extra else None
    counts = fresh, cached, usage.completion_tokens, written and min(written, fresh)
    return Reply(uid, time, model, *counts, usage.cost_usd or None)


def _act(
    transcript: Transcript, run: Trajectory, step: TrajectoryStep, uid: str, time: float | None
) -> None:
    words, is_last = text_of(step.message), not step.tool_calls
    transcript.hear("model", words, uid, time)
    embedded = {child.trajectory_id for child in run.subagent_trajectories or ()}
    for at, (exchange, result) in enumerate(_pairs(transcript.source, step)):
        if finishes(exchange):
            words, is_last = first(exchange.arguments, "message") or words, True
            continue
        call = transcript.ask("", exchange, identity(uid, at), None)
        if result is None:
            continue
        text = text_of(result.content)
        alone = step.extra if len(step.tool_calls or ()) == 1 else None
        extra = (alone or {}) | (result.extra or {})
        transcript.settle(call, answer(call.exchange, text, extra, run.agent.name), time)
        if job := codex.job_polled(exchange):
            transcript.poll(call, job)
        elif job := codex.job_started(text):
            transcript.jobs[job] = call
        for child in result.subagent_trajectory_ref or ():
            call.child = child.trajectory_id or child.session_id
            if call.child in embedded:
                call.child = f"{transcript.session.session}/{call.child}"
    if is_last and (words or step.tool_calls):
        transcript.say(words, identity(uid, "stop"), time)


def _pairs(source: Source, step: TrajectoryStep) -> Iterator[tuple[Exchange, Result | None]]:
    """Each call with the result that names it. The others are paired in order."""
    calls = step.tool_calls or []
    results = step.observation.results if step.observation else []
    named = {result.source_call_id: result for result in results if result.source_call_id}
    unnamed = [result for result in results if not result.source_call_id]
    strays = named.keys() - {call.tool_call_id for call in calls}
    source.orphans(len(strays) or (0 if calls else len(unnamed)))
    asked = [ask(call.function_name, as_object(call.arguments)) for call in calls]
    commands = [exchange.command for exchange in asked if exchange.kind == "shell"]
    others = [exchange for exchange in asked if exchange.kind != "shell"]
    if len(commands) > 1 and len(results) == len(unnamed) == 1 and all(map(finishes, others)):
        # Several commands typed into one terminal, of which one screen is shown.
        tool = next(exchange.tool for exchange in asked if exchange.kind == "shell")
        yield any_agent.ask(tool, {"command": "\n".join(commands)}), unnamed[0]
        yield from ((exchange, None) for exchange in others)
        return
    in_order = iter(unnamed)
    for call, exchange in zip(calls, asked, strict=True):
        yield exchange, named.get(call.tool_call_id or "") or next(in_order, None)
