"""One watched session: an exchange in, advice out. `Monitor` and the hooks both drive it."""

from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

from pua_lib.core import capabilities, machine, obstacles, pressure
from pua_lib.core.events import Breach, Call, Decision, Intent, Repeat, has_failed
from pua_lib.core.policy import Policy
from pua_lib.detect.exchange import Exchange
from pua_lib.messages.voice import Voice
from pua_lib.session.jobs import Jobs, follow
from pua_lib.trials.design import Enrolment
from pua_lib.tuples import NamedTuple

if TYPE_CHECKING:
    from pua_lib.trials.records import Record

FAILURES_KEPT = 5


class State(NamedTuple):
    """All that is kept from one event to the next."""

    track: machine.Track = machine.Track()
    tools: capabilities.State = capabilities.State()
    tally: dict[str, int] = {}  # noqa: RUF012
    peak: int = 0
    # The latest failures, as (command, error), for messages and the journal.
    failures: tuple[tuple[str, str], ...] = ()
    # The pattern when the agent was last told anything.
    pattern: str | None = None
    # The flavors so far. The last is the current one.
    flavors: tuple[str, ...] = ()
    trial: Enrolment | None = None
    background: Jobs = {}  # noqa: RUF012

    @property
    def pressed(self) -> pressure.State:
        return self.track.now.pressed

    @property
    def withholds(self) -> bool:
        """Whether a trial keeps all pressure from the agent now."""
        return bool(self.trial and not self.trial.told)


class Session:
    """Takes a `prompt`, a call `before` and `after` it runs, and a `stop`. It does no I/O.

    Whoever drives it passes the advice on and keeps `state`. Detectors and wording are imported
    where they are used, since a hook pays for every module that it loads.
    """

    def __init__(
        self, state: State, policy: Policy, voice: Voice, project: str | None, speaks: bool = True
    ) -> None:
        self.state, self.voice = state, voice
        self.policy = state.trial.design.as_begun(policy) if state.trial else policy
        self.project, self.speaks = project, speaks
        # The advice: added context, and the reasons why a call is held back.
        self.context: list[str] = []
        self.objections: list[str] = []
        # Each decision, with whether the agent was told of it.
        self.decisions: list[tuple[Decision, bool]] = []
        self.trial_records: list[Record] = []

    def prompt(self, text: str, time: float | None) -> None:
        from pua_lib.detect.words import observe_prompt

        self.choose_flavor(text)
        self._step([observe_prompt(text, self.policy.reading, None, time)])

    def before(self, exchange: Exchange) -> Call:
        call = self._observe(exchange)
        self._step([Intent(call)])
        return call

    def after(
        self,
        exchanges: Sequence[Exchange],
        lookup: capabilities.Lookup,
        *,
        order: Sequence[str] = (),
        hold: bool = False,
        asked: Container[str | None] | None = None,
    ) -> list[Call]:
        """Calls have ended. `machine.advance` explains `order` and `hold`.

        Where `before` is optional, `asked` has the inputs that it saw. Any other is judged now.
        """
        calls = []
        for exchange in exchanges:
            background, call = follow(self.state.background, exchange, self._observe)
            self.state = self.state._replace(background=background)
            calls.append(call)
        for call in calls:
            if asked is not None and call.input not in asked:
                self._step([Intent(call)], too_late=True)
            self._note(call, lookup)
        self._step(calls, order, hold)
        return calls

    def stop(self, text: str, time: float | None) -> None:
        from pua_lib.detect.words import observe_stop

        self._step([observe_stop(text, None, time)])

    def choose_flavor(self, prompt: str) -> None:
        """The first prompt picks it, unless the user has."""
        if not self.state.flavors:
            self.state = self.state._replace(
                flavors=(self.voice.chosen or self.voice.route(prompt),)
            )

    def count(self, *names: str) -> None:
        tally = self.state.tally
        self.state = self.state._replace(
            tally=tally | {name: tally.get(name, 0) + 1 for name in names}
        )

    def _observe(self, exchange: Exchange) -> Call:
        from pua_lib.detect.call import observe_call

        return observe_call(exchange._replace(project=self.project), self.policy.reading)

    def _step(
        self,
        events: Sequence[machine.Input],
        order: Sequence[str] = (),
        hold: bool = False,
        too_late: bool = False,
    ) -> None:
        track, decisions = machine.advance(self.state.track, events, self.policy, order, hold)
        self.state = self.state._replace(track=track)
        if track.held:
            return
        pressed = self.state.pressed
        if decisions or pressed.pattern != self.state.pattern:
            from pua_lib.session.advice import advise

            about = [each.call for each in events if isinstance(each, Intent)]
            subject = about[0].command or about[0].tool if about else ""
            advise(self, list(map(_unblocked, decisions)) if too_late else decisions, subject)
        peak = max(self.state.peak, pressed.level)
        self.state = self.state._replace(pattern=pressed.pattern, peak=peak)

    def _note(self, call: Call, lookup: capabilities.Lookup) -> None:
        """Keep what messages, `status`, `kpi` and a trial tell of a call that has ended."""
        self.count("calls", call.outcome)
        if call.check_kind:
            self.count(f"checks_{call.outcome}")
        if call.edits and call.outcome == "ok":
            self.count("edits", "unchecked_edits")
        state, settings = self.state, self.policy.pressure
        if call.check_kind and call.outcome == "ok":
            state = state._replace(tally=state.tally | {"unchecked_edits": 0})
        if call.kind in settings.tools and has_failed(call, settings.detector):
            failure = call.command or call.tool, obstacles.complaint(call)
            state = state._replace(failures=(*state.failures, failure)[-FAILURES_KEPT:])
        if state.trial and state.trial.is_measuring:
            from pua_lib.trials.records import window

            state = state._replace(trial=(trial := state.trial.after(call)))
            self.trial_records.append(window(trial))
        self.state = state._replace(tools=capabilities.step(state.tools, call, lookup)[0])


def _unblocked(decision: Decision) -> Decision:
    """A call that has run can only be warned of."""
    if isinstance(decision, Breach | Repeat) and decision.action == "block":
        return decision._replace(action="warn")
    return decision
