"""Words each decision for the agent. A hook's `Turn` and a `Monitor` are both built on this."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pua_lib.core import attempts, capabilities, pressure
from pua_lib.core.events import (
    Action,
    Breach,
    Breakthrough,
    Call,
    Decision,
    Failure,
    Frustrated,
    Nudge,
    Repeat,
    column,
)
from pua_lib.core.policy import Policy
from pua_lib.messages.voice import Voice

if TYPE_CHECKING:
    from pua_lib.trials.design import Record

FAILURES_KEPT = 5
# The chain of flavours that each pattern calls for.
TROUBLES = {"SPINNING": "spinning", "MIXED": "fixed-thinking", "EXPLORING": "guessing"}


class Adviser(ABC):
    """Builds the messages for one event, and keeps in `session` what later ones quote."""

    # A named tuple with `tools`, `tally`, `peak`, `failures`, `pattern`, `flavors` and `trial`.
    session: Any

    def __init__(self, session: Any) -> None:
        self.session = session
        # Added context, and the reasons why a call or a stop is held back.
        self.context: list[str] = []
        self.objections: list[str] = []
        self.trial_records: list[Record] = []

    @property
    @abstractmethod
    def policy(self) -> Policy: ...

    @property
    @abstractmethod
    def voice(self) -> Voice: ...

    @property
    @abstractmethod
    def pressure(self) -> pressure.State: ...

    @property
    @abstractmethod
    def chosen_flavor(self) -> str | None: ...

    @property
    def speaks(self) -> bool:
        return True

    @property
    def withholds(self) -> bool:
        """Whether a trial keeps all pressure from the agent now."""
        return bool(self.session.trial and not self.session.trial.told)

    def record(self, event: str, shown: bool, **facts: object) -> None:
        """Called for each decision, with whether the agent was told of it."""
        return

    def installed_level(self, level: int) -> str | None:
        """The user's own text for a level, if there is one."""
        return None

    def installed_method(self, flavor: str) -> str | None:
        return None

    def update(self, **fields: Any) -> None:
        self.session = self.session._replace(**fields)

    def count(self, *names: str) -> None:
        tally = self.session.tally
        self.update(tally=tally | {name: tally.get(name, 0) + 1 for name in names})

    def tell(self, title: str, *lines: str) -> None:
        if self.speaks:
            self.context.append(self.voice.message(title, *lines))

    def hold(self, title: str, *lines: str) -> None:
        """Deny the call that is about to run, or keep an agent that is stopping at work."""
        if self.speaks:
            self.objections.append(self.voice.message(title, *lines))

    def note(self, call: Call, lookup: capabilities.Lookup) -> None:
        """Keep what messages, `status` and `kpi` quote of a call that has ended."""
        self.update(tools=capabilities.step(self.session.tools, call, lookup)[0])
        self.count("calls", call.outcome)
        if self.session.trial and self.session.trial.is_measuring:
            self.update(trial=self.session.trial.after(call))
            self.record_in_trial("window", **self.session.trial.progress())
        if call.check_kind:
            self.count(f"checks_{call.outcome}")
        if call.edits and call.outcome == "ok":
            self.count("edits", "unchecked_edits")
        if call.check_kind and call.outcome == "ok":
            self.update(tally=self.session.tally | {"unchecked_edits": 0})
        settings = self.policy.pressure
        if call.kind in settings.tools and getattr(call, column("failed", settings.detector)):
            failure = call.command or call.tool, attempts.complaint(call)
            self.update(failures=(*self.session.failures, failure)[-FAILURES_KEPT:])

    def record_in_trial(self, event: str, **facts: object) -> None:
        if self.session.trial:
            self.trial_records.append(self.session.trial.record(event, **facts))

    def announce(self, decisions: Sequence[Decision], subject: str = "") -> None:
        """`subject` is the call that is about to run, if there is one."""
        state, kinds = self.pressure, set(map(type, decisions))
        # A batch may pass through several levels. The agent hears of the one that it ends on.
        nudge = next((d for d in reversed(decisions) if type(d) is Nudge), None)
        nudge = nudge if nudge and nudge.level <= state.level else None
        spent = Nudge not in kinds and 0 < self.policy.pressure.max_nudges <= state.nudges
        if self.session.trial and self.speaks and (nudge or (Frustrated in kinds and not spent)):
            self._toss()
        # Then only the guard still speaks, and a block on a repeat unless a trial withholds it.
        quiet = spent or self.withholds
        for decision in decisions:
            shown = True
            match decision:
                case Failure():
                    continue
                case Nudge() | Frustrated() | Breakthrough() | Repeat("warn") if quiet:
                    shown = False
                case Repeat() if self.withholds:
                    shown = False
                case Nudge():
                    shown = decision is nudge
                    if shown and Frustrated not in kinds:
                        self._nudge()
                case Frustrated(level):
                    lines = self.voice("prompt.frustrated"), self.flavor_line("poor-quality")
                    self.tell(f"L{level} frustration" if level else "frustration", *lines)
                case Breakthrough(level, failures, solved):
                    key = "breakthrough" if solved else "unproven"
                    text = self.voice(f"evidence.{key}", level=level, failures=failures)
                    self.tell("breakthrough" if solved else "streak ended", text)
                case Repeat(action):
                    shown = self._object(action, "repeat", "repeat", subject)
                case Breach(category, _, action):
                    shown = self._object(action, "guard", category, subject)
            name = type(decision).__name__.lower()
            self.count(name)
            self.record(name, shown and self.speaks, **decision._asdict())
        is_news = state.level and self._pattern not in (None, self.session.pattern)
        if is_news and not nudge and not quiet:
            self.tell(f"pattern {self._pattern}", self.evidence(), self._pattern_line())
        self.update(pattern=state.pattern, peak=max(self.session.peak, state.level))

    def evidence(self) -> str:
        state, signal = self.pressure, self.policy.pressure.signal
        if signal == "attempts" and (obstacle := state.obstacles.current):
            return self.voice(f"attempts.{obstacle.kind}", **obstacle._asdict())
        count = pressure.count(state, self.policy)
        key = "score" if signal != "streak" else "lifted" if state.lift else "streak"
        tally = {name: self.session.tally.get(name, 0) for name in ("calls", "failed")}
        facts = {"count": count, "signal": signal, "score": round(state.score, 2), **tally}
        lines = [self.voice(f"evidence.{key}", **facts)]
        for command, error in self.session.failures[-1:]:
            lines.append(self.voice("evidence.latest", command=command, error=error))
        return " ".join(lines)

    def guidance(self) -> list[str]:
        topics = capabilities.guidance(self.session.tools)
        return [self.voice(f"guidance.{topic}") for topic in topics]

    def flavor_line(self, trouble: str | None = None) -> str:
        """The flavour and its method, after a switch if there is trouble. A chosen one stays."""
        chosen = self.chosen_flavor
        if not (chosen or self.policy.auto_flavor):
            return ""
        tried = self.session.flavors or (chosen or self.voice.route(""),)
        if trouble and (following := self.voice.switch(tried, trouble)):
            tried = (*tried, following)
        self.update(flavors=tried)
        return self.voice.flavor(chosen or tried[-1], tried[-1], self.installed_method(tried[-1]))

    def _toss(self) -> None:
        """A nudge is due. Both arms record that alike, before either is told anything."""
        trial = self.session.trial
        is_same = trial.design.tests(self.policy)
        if trial.may_toss:
            trial = trial.toss(self.pressure.obstacles)
            moment = {"call": self.session.tally.get("calls", 0), "level": self.pressure.level}
            facts = moment | trial.progress() | {"told": trial.told, "same_policy": is_same}
            self.record_in_trial("due", **facts)
        elif trial.same_policy and not is_same:
            self.record_in_trial("changed", toss=trial.tosses)
        self.update(trial=trial._replace(same_policy=is_same))

    def _nudge(self) -> None:
        level, obstacle = self.pressure.level, self.pressure.obstacles.current
        trouble = "last-resort" if level == 4 else TROUBLES.get(self._pattern or "")
        steps = self.installed_level(level) or self.voice(f"level.{level}")
        # A level's steps are for an error. Below L4, these obstacles have a plainer way out.
        is_own = self.policy.pressure.signal == "attempts" and level < 4
        if is_own and obstacle and obstacle.kind != "error":
            steps = self.voice(f"attempts.next_{obstacle.kind}")
        self.tell(
            f"L{level}",
            self.evidence(),
            self._pattern_line(),
            steps,
            self.voice(f"reframe.{level}") if level > 1 else "",
            *self.guidance() if level == 2 else (),
            self.flavor_line(trouble if level > 1 else None),
        )

    @property
    def _pattern(self) -> str | None:
        """A closer look moves the pattern, so it is not worth a word beside attempts."""
        return None if self.policy.pressure.signal == "attempts" else self.pressure.pattern

    def _pattern_line(self) -> str:
        return self.voice(f"pattern.{self._pattern}") if self._pattern else ""

    def _object(self, action: Action, title: str, reason: str, subject: str) -> bool:
        if action != "record":
            lines = self.voice(f"guard.{reason}", call=subject), self.voice(f"action.{action}")
            (self.hold if action == "block" else self.tell)(title, *lines)
        return action != "record"
