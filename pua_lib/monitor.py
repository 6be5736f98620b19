"""`Monitor`: the hook's logic for an agent that is written in Python."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pua_lib import files
from pua_lib.codec import decode, encode
from pua_lib.core import events
from pua_lib.core.machine import Track
from pua_lib.core.policy import Count, NotNegative, Policy, Rule
from pua_lib.detect import own_agent
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.inferred import infer
from pua_lib.detect.own_agent import CallFields
from pua_lib.detect.times import epoch
from pua_lib.errors import PuaError, suggest
from pua_lib.hosts import Tool, any_agent
from pua_lib.messages.voice import Voice
from pua_lib.policies import PolicyLike, load_policy
from pua_lib.session import Session, State, upgrade
from pua_lib.trials.design import Enrolment, check_policy
from pua_lib.trials.records import Record, design_in, read, record

VERSION = 2
# How many calls may lie between `before` and `call` at once.
ASKED_KEPT = 64

FilePath = str | os.PathLike[str]
Time = str | float | datetime | None
# The fields of the events that `record` takes.
RECORDED: dict[str, dict[str, Any]] = {
    "reply": {"model": str}
    | dict.fromkeys(("input_tokens", "cached_tokens", "output_tokens"), Count),
    "stop": {"text": str},
    "interrupt": {},
    "compaction": {},
}
CALL_FIELDS = CallFields.__annotations__ | {
    "exit_code": Annotated[int, Rule("an exit code", lambda code: abs(code) <= 2**32)],
    "seconds": NotNegative,
}


class Advice(NamedTuple):
    """What a `Monitor` makes of one event.

    Attributes:
        level: The pressure level after it, from 0 to 4.
        nudge: Whether the level rose.
        pattern: At a counted failure, `SPINNING`, `EXPLORING` or `MIXED`; otherwise None.
        breakthrough: Whether a success ended a long run of failures.
        guard: The guard's verdict on the call: `pass`, `advisory` or `deny`.
        blocked: From `before`: the call should not be run. From `stop`: the turn should go on.
        message: The text to give the model, or None.
        obstacle: Under `stuck`, the kind of a nudge, such as `error` or `complaint`.
    """

    level: int = 0
    nudge: bool = False
    pattern: events.Pattern | None = None
    breakthrough: bool = False
    guard: events.Verdict = "pass"
    blocked: bool = False
    message: str | None = None
    obstacle: events.ObstacleKind | None = None


class Saved(NamedTuple):
    """What `Monitor.save` writes."""

    policy: Policy
    # The fields of the log's `session` line.
    header: dict[str, str]
    language: str
    flavor: str | None
    state: State = State()
    # The calls that `before` has judged, by the hash of their input.
    asked: tuple[tuple[str | None, events.Verdict], ...] = ()


class Monitor:
    """Watches one session of your own agent, and says when to nudge it and with which words.

    It reads no clock and no settings, and writes no file but `log` and `trial`. Use one for each
    session and sub-agent, from one thread at a time.

    Args:
        policy: A preset's name, the path of a policy file, or a loaded policy.
        log: A file to which each event is appended, in the own-agent format.
        language: Of the messages: `en` or `zh`.
        flavor: A flavor's name, `plain` for none, or `auto` to leave it to the policy.
        id: The session's name in the log. Without it, a random one.
        parent: For a sub-agent, the `id` of the session that started it.
        model: The model's name, which also selects the policy's settings for that model.
        project: The folder in which the agent works.
        task: A name by which an outcomes file can refer to the session.
        trial: A file from `pua trial start --file`. The monitor takes part in that trial, and
            appends its records to the file.

    Raises:
        PuaError: Here and in every method: a value is wrong, or the log cannot be written.
            The monitor is then as it was before.
    """

    def __init__(
        self,
        policy: PolicyLike = "default",
        *,
        log: FilePath | None = None,
        language: Literal["en", "zh"] = "en",
        flavor: str = "auto",
        id: str | None = None,
        parent: str | None = None,
        model: str | None = None,
        project: FilePath | None = None,
        task: str | None = None,
        trial: FilePath | None = None,
    ) -> None:
        given = {"id": id or os.urandom(12).hex(), "parent": parent, "model": model}
        given |= {"project": _path_as_text(project), "task": task}
        header = _checked(given, dict.fromkeys(given, str))
        hints = {"language": Literal["en", "zh"], "flavor": str}
        _checked({"language": language or "", "flavor": flavor or ""}, hints)
        voice = Voice(language)
        chosen = voice.flavor_named(flavor)
        if not chosen and flavor != "auto":
            raise PuaError(f"unknown flavor {flavor}; {suggest(flavor, ['auto', *voice.flavors])}")
        self._open(log, trial)
        if self._trial_file and policy == "default":
            policy = design_in(self._trial_file).default_policy
        self._saved = Saved(load_policy(policy).for_model(model), header, language, chosen)
        if self._trial_file:
            if not (id or log or parent):
                raise PuaError("in a trial, give an id or a log, so that an outcome can name it")
            self._enrol(self._trial_file)

    def prompt(self, text: str, *, time: Time = None) -> Advice:
        """The person said something."""
        fields = _checked({"text": text, "time": time}, {"text": str})
        self._write("prompt", fields)
        session = self._session()
        if text:
            session.prompt(text, epoch(fields.get("time")))
        return self._advice(session)

    def before(
        self,
        command: str | None = None,
        *,
        tool: str = "",
        kind: events.Kind | None = None,
        paths: Sequence[FilePath] = (),
        time: Time = None,
    ) -> Advice:
        """A call is about to run. Ask this if you want the guard to be able to stop it."""
        fields = _call_fields(command=command, tool=tool, kind=kind, paths=paths, time=time)
        call = (session := self._session()).before(_exchange(fields))
        advice, asked = self._advice(session), self._saved.asked
        self._saved = self._saved._replace(asked=(*asked, (call.input, advice.guard))[-ASKED_KEPT:])
        return advice

    def call(
        self,
        command: str | None = None,
        *,
        exit_code: int | None = None,
        output: str | None = "",
        tool: str = "",
        kind: events.Kind | None = None,
        paths: Sequence[FilePath] = (),
        outcome: events.Outcome | None = None,
        seconds: float | None = None,
        old: str = "",
        new: str = "",
        time: Time = None,
    ) -> Advice:
        """A call has ended. The fields are those of the own-agent format."""
        fields = _call_fields(
            tool=tool, kind=kind, command=command, paths=paths, output=output,
            exit_code=exit_code, outcome=outcome, seconds=seconds, old=old, new=new, time=time,
        )  # fmt: skip
        session, asked = self._session(), list(self._saved.asked)
        (call,) = session.after([_exchange(fields)], _capabilities, asked=dict(asked))
        self._write("call", fields)
        advice = self._advice(session)
        if judged := next((each for each in asked if each[0] == call.input), None):
            asked.remove(judged)
            self._saved = self._saved._replace(asked=tuple(asked))
        return advice._replace(guard=judged[1]) if judged else advice

    def stop(self, text: str = "", *, time: Time = None) -> Advice:
        """The agent is ending its turn with these words. If `blocked`, give it one more step."""
        self._write("stop", fields := _checked({"text": text, "time": time}, RECORDED["stop"]))
        (session := self._session()).stop(fields.get("text", ""), epoch(fields.get("time")))
        return self._advice(session)

    def record(self, type: str, **fields: Any) -> None:
        """Report an event without asking for advice: `reply`, `stop`, `interrupt`, `compaction`."""
        if str(type) not in RECORDED:
            raise PuaError(f"unknown event {type}; {suggest(str(type), RECORDED)}")
        fields = _checked(fields, RECORDED[type])
        if type == "stop":
            self.stop(**fields)
        else:
            self._write(type, fields)

    def save(self) -> str:
        """The whole state and the policy, as JSON text for `restore`."""
        return json.dumps({"pua_monitor": VERSION, "session": encode(self._saved)})

    @classmethod
    def restore(
        cls, saved: str | bytes, *, log: FilePath | None = None, trial: FilePath | None = None
    ) -> "Monitor":
        """A monitor that goes on where `save` was called. In `log`, it continues its session.

        One that takes part in a trial needs that trial's file again. No other joins one now.
        """
        monitor = cls.__new__(cls)
        try:
            stored = json.loads(saved)
            if not isinstance(stored, dict) or stored.keys() != {"pua_monitor", "session"}:
                raise ValueError("it is not what Monitor.save gave")
            version, fields = stored["pua_monitor"], stored["session"]
            if version not in (1, VERSION):
                raise ValueError(f"its format is not {VERSION}; a newer pua-lib may read it")
            monitor._saved = decode(upgrade.monitor(fields) if version == 1 else fields, Saved)
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise PuaError(f"cannot restore the monitor: {error}") from None
        monitor._open(log, trial)
        enrolment, file = monitor._saved.state.trial, monitor._trial_file
        if enrolment and not (file and design_in(file) == enrolment.design):
            raise PuaError(f"the monitor is in trial {enrolment.design.trial}; give it as trial=")
        return monitor

    def _open(self, log: FilePath | None, trial: FilePath | None) -> None:
        self._log, self._trial_file = _resolved("log", log), _resolved("trial", trial)
        self._log_size, self._folder = -1, ""
        with suppress(OSError):  # A harness may have deleted it.
            self._folder = str(Path.cwd())

    def _enrol(self, file: Path) -> None:
        design, session = design_in(file), self._session()
        check_policy(design, session.policy)
        keys = {name: design.key(value) for name, value in self._saved.header.items()}
        top = keys["id"]
        if parent := keys.get("parent"):
            # The parent may itself be a sub-agent.
            records = (each for each in read(file) if isinstance(each, Record))
            top = next((each.session for each in records if each.agent == parent), parent)
        session.state = State(trial=(trial := Enrolment(design, top, keys["id"])))
        task = None if parent else keys.get("task")
        session.trial_records.append(record(trial, "joined")._replace(task=task))
        self._advice(session)

    def _session(self) -> Session:
        saved = self._saved
        voice = Voice(saved.language, saved.flavor or "auto", sender="monitor")
        return Session(saved.state, saved.policy, voice, saved.header.get("project", self._folder))

    def _advice(self, session: Session) -> Advice:
        """Keep what the session has come to, once its records are written, and sum it up."""
        if (file := self._trial_file) and session.trial_records:
            try:
                file.stat()  # Records would be lost in a file without their design.
                for each in session.trial_records:
                    files.append(file, each.line())
            except OSError as error:
                raise PuaError(f"cannot write the trial file {file}: {error.strerror}") from None
        # Calls are reported in their final order.
        state = session.state._replace(track=Track(session.state.track.now))
        self._saved = self._saved._replace(state=state)
        decisions = [decision for decision, _ in session.decisions]
        # A harness may act on any of these fields, so the untold arm shows no pressure in them.
        kinds = set() if state.withholds else set(map(type, decisions))
        return Advice(
            level=0 if state.withholds else state.pressed.level,
            nudge=events.Nudge in kinds,
            pattern=state.pressed.pattern if events.Failure in kinds else None,
            breakthrough=events.Breakthrough in kinds,
            guard=next(
                (each.verdict for each in decisions if isinstance(each, events.Breach)), "pass"
            ),
            blocked=bool(session.objections),
            message="\n\n".join((*session.objections, *session.context)) or None,
            obstacle=next(
                (it.kind for it in decisions if isinstance(it, events.Nudge) and kinds), None
            ),
        )

    def _write(self, event: str, fields: dict[str, Any]) -> None:
        if self._log is None:
            return
        try:
            self._log.parent.mkdir(parents=True, exist_ok=True)
            # An event belongs to the nearest session line, which may be another monitor's by now.
            if not self._log.exists() or self._log.stat().st_size != self._log_size:
                opening = {"type": "session", "pua_events": own_agent.VERSION}
                files.append(self._log, opening | self._saved.header)
            files.append(self._log, {"type": event} | fields)
            self._log_size = self._log.stat().st_size
        except OSError as error:
            raise PuaError(f"cannot write the log {self._log}: {error.strerror}") from None


def _resolved(name: str, path: FilePath | None) -> Path | None:
    """Resolved at once, since an agent may change its folder."""
    _checked({name: _path_as_text(path)}, {name: str})
    return None if path is None else Path(path).expanduser().resolve()


def _exchange(fields: dict[str, Any]) -> Exchange:
    own = CallFields(**{name: value for name, value in fields.items() if name != "time"})
    exchange = own.exchange(any_agent.kind_of)._replace(time=epoch(fields.get("time")))
    is_open = not own.outcome and exchange.outcome == "unknown" and exchange.kind == "shell"
    return infer(exchange) if is_open else exchange


def _capabilities(tool: str) -> tuple[str, ...]:
    return any_agent.KNOWN.get(tool.lower(), Tool()).capabilities


def _call_fields(**given: Any) -> dict[str, Any]:
    if isinstance(given["paths"], list | tuple):
        given["paths"] = list(map(_path_as_text, given["paths"]))
    fields = _checked(given, CALL_FIELDS)
    if not any(fields.get(name) for name in ("command", "tool", "kind")):
        if "command" not in fields:
            raise PuaError("a call needs a command, a tool or a kind")
        fields["kind"] = "shell"  # Models do send empty commands.
    return {name: value for name, value in fields.items() if value not in ("", ())}


def _checked(given: dict[str, Any], hints: dict[str, Any]) -> dict[str, Any]:
    """The fields that have a value, if all fit their types. Any event may have a `time`."""
    fields = {name: value for name, value in given.items() if value is not None}
    for name, value in fields.items():
        if name == "time":
            if isinstance(value, datetime):
                fields[name] = value.timestamp()
            # A simulated clock starts at 0, which a log takes for no time.
            elif type(value) not in (str, int, float) or not (epoch(value) or value == 0):
                raise PuaError(f"time must be ISO 8601, seconds or a datetime, not {value!r}")
        elif name not in hints:
            raise PuaError(f"unknown field {name}; {suggest(name, [*hints, 'time'])}")
        else:
            try:
                fields[name] = decode(value, hints[name], name)
            except ValueError as error:
                raise PuaError(f"{error!s:.200}") from None
    return fields


def _path_as_text(path: Any) -> Any:
    return os.fspath(path) if isinstance(path, os.PathLike) else path
