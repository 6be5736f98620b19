"""What all readers share: the order of events, pairing, background jobs, identity and time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain
from typing import Any, NamedTuple

from pua_lib.core.events import Arrival, Call, Compaction, Interrupt, Offer, Prompt, Reply, Session
from pua_lib.detect.call import observe_calls
from pua_lib.detect.digest import digest
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.inferred import infer
from pua_lib.detect.times import epoch
from pua_lib.detect.waste import waste_facts
from pua_lib.detect.words import observe_prompt, observe_stop
from pua_lib.hosts.passages import Passage, PassageKind, asked_for, without_echoes
from pua_lib.hosts.shapes import Timestamp
from pua_lib.hosts.source import Source
from pua_lib.workflows.delivery.events import Scope
from pua_lib.workflows.marks import Mark, Stored, Trace
from pua_lib.workflows.traces import Speaker, Workflows, may_hold_markers

# So many calls are observed together, which is fewer than the detectors remember.
BATCH = 50
SPEAKERS: dict[Speaker, PassageKind] = {
    "person": "prompt",
    "model": "reply",
    "reply": "reply",
    "hook": "hook",
}
# Codex logs each prompt twice, and a fork repeats them all.
_observe_prompt = lru_cache(maxsize=256)(observe_prompt)


def identity(*parts: object) -> str:
    return digest("\0".join(map(str, parts)))


def is_unique(name: str) -> bool:
    """Whether an id is long enough to be random. Local models count: `call_0`, `call_1`."""
    return len(name) >= 20 and len(set(name)) >= 12


def project_folder(path: str | None) -> str | None:
    """One spelling for a Windows folder, which hosts write as `c:\\a`, `C:/a` or `\\\\?\\C:\\a`."""
    if not path or not (found := re.fullmatch(r"(?s)(?:\\\\\?\\)?([A-Za-z]):[/\\](.*)", path)):
        return path
    return f"{found[1].upper()}:\\" + found[2].replace("/", "\\").rstrip("\\")


def without_credentials(url: str | None) -> str | None:
    """A remote's URL less its user, password and query, any of which may be a token."""
    return url and re.sub(r"[?#].*", "", re.sub(r"(?<=://).*@", "", url[:2000]))


@dataclass(slots=True, eq=False)
class OpenCall:
    """A tool call, which later records may still answer or amend."""

    exchange: Exchange
    asked: float | None
    answered: bool = False
    # Not a row: other rows tell what it did.
    hidden: bool = False
    child: str | None = None
    # A sub-agent that the answer to its call, if there is one, does not bring back.
    detached: bool = False
    # For a poll, and for a call that was left running.
    poll: bool = False
    collected: bool = False
    late: Exchange | None = None
    # The calls that it made itself, which come before it.
    nested: "Sequence[OpenCall]" = ()
    source: Source | None = None
    answer_line: int = 0
    # Its facts, once the transcript is finished.
    call: Call | None = None

    @property
    def result(self) -> Exchange:
        return self.late if self.late and not self.collected else self.exchange

    def settle(self, exchange: Exchange, time: float | None) -> None:
        seconds = exchange.seconds
        if seconds is None and time and self.asked and time >= self.asked:
            seconds = round(time - self.asked, 3)
        self.exchange, self.answered = exchange._replace(time=time, seconds=seconds), True
        self.answer_line = self.source.line if self.source else 0


class Utterance(NamedTuple):
    """A text that is read last, because its meaning depends on the calls before it."""

    speaker: Speaker
    text: str
    uid: str
    time: float | None


class Rescoped(NamedTuple):
    scope: Scope | None


Entry = Stored | OpenCall | Utterance | Rescoped


class Transcript:
    """One session in the making. A reader tells it what happened, in order."""

    def __init__(self, source: Source, session: Session, started: Timestamp = None) -> None:
        self.source = source
        self.steps: dict[str, OpenCall] = {}
        self.jobs: dict[str, OpenCall] = {}
        self.stages: list[str] = []
        self._entries: dict[object, Entry] = {}
        self._lines: dict[object, int] = {}
        self._last_words: tuple[str, str, float | None] | None = None
        self._side_requests: set[str | None] = set()
        self._times: list[float] = []
        self.session = session._replace(started=self.at(started))

    def at(self, stamp: Timestamp) -> float | None:
        """The time of a record, which counts toward the session's span."""
        if time := epoch(stamp):
            self._times.append(time)
        return time

    def describe(self, **fields: Any) -> None:
        """What has become known of the session."""
        self.session = self.session._replace(**fields)

    @property
    def ended(self) -> float | None:
        return max(self._times, default=None)

    def grows_by(self, opening: object, parts: Iterable[object]) -> None:
        """For a run whose uids go by its whole content, and so change when it goes on.

        Each stage names the log up to one part, by which a store knows an earlier version of it.
        """
        start = self.stages[-1] if self.stages else identity(self.session.host, opening)
        self.stages += list(accumulate(parts, identity, initial=start))[1:]

    def add(self, event: Stored) -> None:
        """A later event with the same uid replaces the earlier one, in its place."""
        self._put(event.uid, event)

    def _put(self, key: object, entry: Entry) -> None:
        self._entries[key] = entry
        self._lines.setdefault(key, self.source.line)

    def add_side_request(self, reply: Reply) -> None:
        """A request that costs tokens but is no step of the agent's, such as one for a summary."""
        self.add(reply)
        self._side_requests.add(reply.uid)

    def run_cost(self, dollars: float | None) -> None:
        """What the whole run cost. Its last reply carries that, unless replies can be priced."""
        replies = [entry for entry in self._entries.values() if isinstance(entry, Reply)]
        if dollars and replies and not any(r.stated_dollars or r.output_tokens for r in replies):
            self.add(replies[-1]._replace(stated_dollars=dollars))

    def drop(self, uid: str) -> None:
        self._entries.pop(uid, None)
        self._entries.pop(("person", uid), None)

    def hear(self, speaker: Speaker, text: str, uid: str, time: float | None) -> None:
        """Text that may tell of a workflow. It must be known to be this speaker's own."""
        is_shown = self.source.keeps_text and speaker in ("model", "reply")
        if speaker == "person" or is_shown or may_hold_markers(text):
            if speaker == "hook":
                # A hook that speaks right after the agent's words is answering its stop.
                self.end_turn()
            self._put((speaker, uid), Utterance(speaker, text, identity(speaker, uid), time))

    def rescope(self, scope: Scope | None) -> None:
        """The scope of delivery for the calls that follow."""
        self._put(object(), Rescoped(scope))

    def came_back(self, step: OpenCall, time: float | None) -> None:
        """The sub-agent that this call started has reported, or was stopped."""
        if step.detached and (uid := identity("back", step.exchange.uid)) not in self._entries:
            self.add(Mark(uid, time, "agent_back", call=step.exchange.uid))

    def prompt(self, words: str, uid: str, time: float | None, *, is_task: bool = False) -> None:
        """A benchmark's task is a bug report: its "still fails" is not about the agent."""
        if words:
            said = _observe_prompt(words, self.source.reading, None, None)._replace(
                uid=uid, time=time
            )
            self.add(said._replace(frustrated_default=False, stance="neutral") if is_task else said)
            self.hear("person", words, uid, time)

    def offer(self, tool: str, complete: bool, time: float | None) -> None:
        known = self._entries.get(("offer", tool))
        if isinstance(known, Offer):
            complete, time = complete or bool(known.complete), known.time
        if tool:
            self._put(("offer", tool), Offer(None, time, tool, complete))

    def say(self, text: str, uid: str, time: float | None) -> None:
        """The agent's words, which are a Stop if the turn ends with no call after them."""
        self._last_words = text, uid, time
        self._lines[uid] = self._lines["reply", uid] = self.source.line

    def carry_on(self) -> None:
        self._last_words = None

    def end_turn(self) -> None:
        if self._last_words:
            self.hear("reply", *self._last_words)
            self.add(observe_stop(*self._last_words))
        self.carry_on()

    def interrupt(self, uid: str, time: float | None) -> None:
        """Hosts write up to three records about one key press."""
        self.carry_on()
        if not isinstance(next(reversed(self._entries.values()), None), Interrupt):
            self.add(Interrupt(uid, time))

    def ask(self, call_id: str, exchange: Exchange, uid: str, time: float | None) -> OpenCall:
        self.carry_on()
        step = self._entries.get(uid)
        if not isinstance(step, OpenCall):
            self._put(uid, step := OpenCall(exchange._replace(uid=uid), time, source=self.source))
        self.steps[call_id] = step
        return step

    def settle(self, step: OpenCall, exchange: Exchange, time: float | None) -> None:
        """Answer a call. If a command's result states no outcome, its output has to tell."""
        if exchange.outcome == "unknown" and exchange.kind == "shell":
            exchange = infer(exchange)
            self.describe(outcomes_from_text=True)
        step.settle(exchange, time)

    def asked(self, call_id: str) -> OpenCall | None:
        """The call that a result belongs to. A result without one is counted."""
        if call_id not in self.steps:
            self.source.orphans()
        return self.steps.get(call_id)

    def poll(self, step: OpenCall, job: str) -> None:
        """Make an answered call a poll of `job`. Only the first to see the end reports it."""
        step.poll = True
        if not (origin := self.jobs.get(job)):
            return
        exchange = step.exchange
        if exchange.kind == "shell":
            exchange = exchange._replace(
                command=origin.exchange.command, folder=origin.exchange.folder
            )
        if exchange.exit_code is not None:
            if origin.collected:
                exchange = exchange._replace(kind="other", outcome="ok", exit_code=None, command="")
            origin.collected = True
        step.exchange = exchange

    def arrive(self, step: OpenCall, ended: Exchange, time: float | None) -> None:
        """A running call's end, told outside any call. It yields to a poll that tells it too."""
        if step.exchange.outcome == "running" and not step.late and not step.poll:
            step.late = ended
            self.add(Arrival(identity("arrival", ended.uid), time, ended.uid))

    def finish(self) -> tuple[Session, list[Stored]]:
        self.end_turn()
        self._observe()
        workflows, log = Workflows(self.session.project), str(self.source.path.absolute())
        other_log = log if self.session.continues else None
        events = [
            event._replace(log_file=other_log, line=self._lines[key] or None)
            for key, entry in self._entries.items()
            for event in self._events(entry, workflows)
        ]
        replies = [e for e in events if isinstance(e, Reply) and e.uid not in self._side_requests]
        self._note_silence(events, len(replies))
        models = Counter(reply.model for reply in replies if reply.model)
        session = self.session._replace(
            model=models.most_common(1)[0][0] if models else self.session.model,
            project=project_folder(self.session.project),
            repository=without_credentials(self.session.repository),
            log=log,
            started=self.session.started or min(self._times, default=None),
            ended=self.ended,
        )
        return session, events

    def passages(self) -> list[Passage]:
        """In place of `finish`, for a source that keeps text."""
        calls = {event.uid: event for event in self.finish()[1] if isinstance(event, Call)}

        def told(entry: Entry, line: int) -> Iterator[Passage]:
            passage = Passage("call", str(self.source.path), line)
            match entry:
                case OpenCall(exchange):
                    yield from chain.from_iterable(told(call, line) for call in entry.nested)
                    if not entry.hidden:
                        yield passage._replace(
                            text=asked_for(exchange),
                            tool=exchange.tool,
                            output=(entry.late and entry.late.output) or exchange.output,
                            output_line=entry.answer_line,
                            call=calls.get(exchange.uid),
                        )
                case Utterance(speaker, text) if speaker in SPEAKERS:
                    yield passage._replace(kind=SPEAKERS[speaker], text=text)
                case Interrupt():
                    yield passage._replace(kind="interrupt")
                case Compaction():
                    yield passage._replace(kind="compaction")

        entries = self._entries.items()
        return without_echoes([p for key, entry in entries for p in told(entry, self._lines[key])])

    def _note_silence(self, events: list[Stored], replies: int) -> None:
        """A log that is misread would otherwise pass for one in which nothing failed."""
        outcomes = [event.outcome for event in events if isinstance(event, Call)]
        unknown, note = outcomes.count("unknown"), self.source.note
        if unknown > max(len(outcomes) / 2, 2) or 0 < unknown == len(outcomes):
            note("unknown_outcomes", "most calls do not show whether they worked", unknown)
        elif not outcomes:
            # In a chat each reply answers a prompt. An agent that goes on by itself uses tools.
            acted = replies > max(sum(isinstance(event, Prompt) for event in events), 1) + 1
            problems = {problem.kind for problem in self.source.problems()}
            if acted or ("orphan_result" in problems and "unanswered_call" not in problems):
                note("no_calls", "the format is known, but no tool call with a result was found")

    def _events(self, entry: Entry, workflows: Workflows) -> Iterable[Stored]:
        match entry:
            case OpenCall():
                events = () if entry.hidden else self._call(entry, workflows)
                own = _stamped(events, entry.exchange.uid, entry.exchange.time or entry.asked)
                return chain(*(self._events(call, workflows) for call in entry.nested), own)
            case Utterance(speaker, text, uid, time):
                return _stamped(workflows.hear(speaker, text), uid, time)
            case Rescoped():
                workflows.scope = entry.scope
                return ()
            case Arrival():
                step = self._entries[entry.call]
                return () if isinstance(step, OpenCall) and step.collected else (entry,)
        return (entry,)

    def _observe(self) -> None:
        steps = [
            step for step in _calls(self._entries.values()) if step.answered and not step.hidden
        ]
        project, reading = self.session.project, self.source.reading
        for start in range(0, len(steps), BATCH):
            batch = steps[start : start + BATCH]
            results = [step.result._replace(project=project) for step in batch]
            calls = observe_calls(results, reading)
            for step, call, waste in zip(
                batch, calls, [*map(waste_facts, calls, results)], strict=True
            ):
                late = step.result is step.late
                step.call = call._replace(late=late, poll=step.poll, child=step.child, **waste)

    def _call(self, step: OpenCall, workflows: Workflows) -> Iterator[Call | Trace]:
        if step.call:
            yield from workflows.call(step.call, step.result)
        else:
            self.source.note("unanswered_call", "a call without a result")
        if step.detached:
            yield Mark(sign="agent_out", call=step.exchange.uid)


def _calls(entries: Iterable[Entry]) -> Iterator[OpenCall]:
    for entry in entries:
        if isinstance(entry, OpenCall):
            yield from (*_calls(entry.nested), entry)


def _stamped(
    events: Iterable[Call | Trace], origin: str | None, time: float | None
) -> Iterator[Stored]:
    """Traces take their identity from where they were found, so that a copy counts once."""
    for at, event in enumerate(events):
        is_call = isinstance(event, Call)
        yield event if is_call else event._replace(uid=identity(origin, at), time=time)
