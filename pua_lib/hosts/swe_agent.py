"""The `.traj` files of SWE-agent 0 and 1, with its default tools. No result has an exit code."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from pua_lib.core.events import Reply, Session
from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Dialect, Format, Host
from pua_lib.hosts.common import EDGE, dig, first, tagged, text_of
from pua_lib.hosts.shapes import Dollars, Placed, Seconds, Tokens, as_object
from pua_lib.hosts.source import Source
from pua_lib.hosts.transcript import Transcript, identity
from pua_lib.regexes import compiled

HOST = "swe-agent"
DIALECT = Dialect(Path(__file__).with_suffix(".toml"))
# Where among its words a tool names a file. The others work on the open one.
PATH_AT = {"create": 1, "open": 1, "filemap": 1, "str_replace_editor": 2}
PATH_AT |= dict.fromkeys(("search_dir", "search_file", "find_file"), 2)
WORD = r"""'([^']*)'|"([^"]*)"|(\S+)"""

TIMED_OUT = r"(?s)The command '.*' was cancelled because it took more|\s*EXECUTION TIMED OUT"


class SweAgent(Host):
    name, dialect = HOST, DIALECT

    def formats(self) -> list[Format]:
        return [Format(read, recognises)]


def ends_run(action: str) -> bool:
    return action.split(maxsplit=1)[:1] == ["submit"]


def ask(action: str, open_file: str = "") -> Exchange:
    action = action.strip()
    words = ["".join(parts) for parts in compiled(WORD).findall(action[:EDGE].partition("\n")[0])]
    tool = words[0] if words else ""
    if tool not in DIALECT.tools:
        return Exchange("bash", "shell", {"command": action}, command=action)
    kind = "read" if words[:2] == ["str_replace_editor", "view"] else DIALECT.kind_of(tool)
    paths = words[PATH_AT[tool] :][:1] if tool in PATH_AT else [open_file]
    named = tuple(path for path in paths if path not in ("", "n/a"))
    return Exchange(tool, kind, {"action": action}, paths=named)


def answer(exchange: Exchange, text: str) -> Exchange:
    """A command's outcome stays unknown unless SWE-agent itself stepped in."""
    text = text.replace("\r\n", "\n")
    exchange = exchange._replace(output=text)
    if compiled(TIMED_OUT).match(text) or text.rstrip().endswith("EXECUTION TIMED OUT"):
        return exchange._replace(outcome="failed", timed_out=True)
    if DIALECT.opens(text, "blocked"):
        return exchange.judged("rule")
    is_tool = exchange.kind != "shell"
    if DIALECT.opens(text, "not_run") or (is_tool and DIALECT.opens(text.lstrip(), "complaint")):
        return exchange._replace(outcome="failed")
    return exchange if exchange.kind == "shell" else exchange._replace(outcome="ok")


def persons_words(message: str) -> str:
    """The task statement, without the instructions that the template puts around it."""
    issue = message.partition("\nISSUE:\n")[2].partition("\nINSTRUCTIONS:\n")[0]
    return (tagged(message, "pr_description") or issue or message).strip()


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
    statement = persons_words(next(said, ""))
    steps = [(s.action, s.observation, s.thought, s.execution_time) for s in run.trajectory]
    name = identity(task, model, statement, *(part for step in steps for part in step))
    stem, is_named, _ = source.path.name.partition(".traj")
    known_as = task or (stem if is_named else None)
    session = Session(name, HOST, model=model, task=known_as, outcomes_from_text=True)
    transcript = Transcript(source, session)
    transcript.grows_by((task, model, statement), steps)
    transcript.prompt(statement, identity(name, "task"), None)

    for number, step in enumerate(source.each(run.trajectory)):
        uid = identity(name, number)
        transcript.add(Reply(uid, None, model))
        transcript.hear("model", step.thought or "", uid, None)
        if ends_run(step.action):
            transcript.say(step.thought or "", identity(uid, "stop"), None)
        # A limit on cost or context ends a run with a step that ran nothing.
        elif step.action.strip() and not step.action.startswith("exit_"):
            exchange = ask(step.action, first(as_object(step.state), "open_file"))
            call = transcript.ask("", exchange, identity(uid, "call"), None)
            if step.observation is not None:
                answered = answer(call.exchange, step.observation)
                transcript.settle(call, answered._replace(seconds=step.execution_time), None)
    # Only the run's totals are known, so its last reply carries them.
    stats = run.info.model_stats
    totals = Reply(uid, None, model, stats.tokens_sent, None, stats.tokens_received)
    transcript.add(totals._replace(stated_dollars=stats.instance_cost or None))
    return transcript
