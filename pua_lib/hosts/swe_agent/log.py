"""The `.traj` files of SWE-agent 0 and 1."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct, field

from pua_lib.core.events import Reply, Session
from pua_lib.hosts import swe_agent as host
from pua_lib.hosts.common import dig, first, text_of
from pua_lib.hosts.shapes import Dollars, Placed, Seconds, Tokens, as_object
from pua_lib.hosts.source import Source
from pua_lib.hosts.transcript import Transcript, identity


class Action(Placed):
    action: str = ""
    observation: str | None = None
    thought: str | None = None
    execution_time: Seconds = None
    # An object, or in version 0 its JSON text.
    state: Any = None


class Message(Placed):
    role: str = ""
    content: Any = None
    is_demo: bool | None = None


class Stats(Struct):
    tokens_sent: Tokens = None
    tokens_received: Tokens = None
    instance_cost: Dollars = None


class Info(Struct):
    model_stats: Stats = field(default_factory=Stats)


class Trajectory(Placed):
    trajectory: list[Action] = []
    history: list[Message] = []
    info: Info = field(default_factory=Info)
    replay_config: Any = None
    instance_id: str | None = None


def recognises(record: Mapping[str, object]) -> bool:
    steps = record.get("trajectory")
    if not isinstance(steps, list):
        return False
    return "environment" in record or any(dig(step, "action") is not None for step in steps)


def read(source: Source) -> Iterator[Transcript]:
    return (_run(source, run) for run in source.records(Trajectory) if run.trajectory)


def _run(source: Source, run: Trajectory) -> Transcript:
    config = as_object(run.replay_config)
    model = text_of(dig(config, "agent", "model", "name")) or None
    task = run.instance_id or text_of(dig(config, "problem_statement", "id"))
    for message in run.history:
        if message.role not in ("system", "user", "assistant", "tool"):
            source.unknown(message.role)
    said = (
        text_of(m.content) for m in source.each(run.history) if m.role == "user" and not m.is_demo
    )
    statement = host.persons_words(next(said, ""))
    steps = [(s.action, s.observation, s.thought, s.execution_time) for s in run.trajectory]
    name = identity(task, model, statement, *(part for step in steps for part in step))
    stem, is_named, _ = source.path.name.partition(".traj")
    known_as = task or (stem if is_named else None)
    session = Session(name, host.HOST, model=model, task=known_as, outcomes_from_text=True)
    transcript = Transcript(source, session)
    transcript.grows_by((task, model, statement), steps)
    transcript.prompt(statement, identity(name, "task"), None)

    for number, step in enumerate(source.each(run.trajectory)):
        uid = identity(name, number)
        transcript.add(Reply(uid, None, model))
        transcript.hear("model", step.thought or "", uid, None)
        if host.ends_run(step.action):
            transcript.say(step.thought or "", identity(uid, "stop"), None)
        # A limit on cost or context ends a run with a step that ran nothing.
        elif step.action.strip() and not step.action.startswith("exit_"):
            exchange = host.ask(step.action, first(as_object(step.state), "open_file"))
            call = transcript.ask("", exchange, identity(uid, "call"), None)
            if step.observation is not None:
                answered = host.answer(call.exchange, step.observation)
                transcript.settle(call, answered._replace(seconds=step.execution_time), None)
    # Only the run's totals are known, so its last reply carries them.
    stats = run.info.model_stats
    totals = Reply(uid, None, model, stats.tokens_sent, None, stats.tokens_received)
    transcript.add(totals._replace(stated_dollars=stats.instance_cost or None))
    return transcript
