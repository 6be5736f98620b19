"""One run of a hook or a command: the agent that it changes, and the reply that it builds."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pua_lib import files, home
from pua_lib.core.events import Call, Failure
from pua_lib.core.policy import Policy
from pua_lib.detect.exchange import Exchange
from pua_lib.errors import PuaError
from pua_lib.hosts import live_host
from pua_lib.hosts.hooks import Hooks, Payload
from pua_lib.live import config, sessions
from pua_lib.live.sessions import Agent
from pua_lib.messages.voice import Voice
from pua_lib.policies import BASE
from pua_lib.session import Session, State
from pua_lib.trials.design import Enrolment

if TYPE_CHECKING:
    from pua_lib.trials.records import Record

# That of a command from the shell.
NO_PAYLOAD = Payload()
# The events that only report ended calls.
ENDS = ("PostToolUse", "PostToolUseFailure", "PostToolBatch")


class InstalledVoice(Voice):
    """The user's own texts, where they have installed any, take the place of ours."""

    folder = ""

    def steps(self, level: int) -> str:
        from pua_lib.live import references

        return references.pressure(level, self.folder) or super().steps(level)

    def method(self, flavor: str) -> str:
        from pua_lib.live import references

        return references.method(flavor, self.folder) or super().method(flavor)


class Turn:
    def __init__(self, agent: Agent, payload: Payload = NO_PAYLOAD) -> None:
        self.agent = agent
        self.payload, self.time = payload, time.time()
        self.event = payload.event
        # Whether a command was given for this session alone.
        self.alone = False
        self.config, self.problems = config.load(agent.overrides)
        # Added context, and the reasons why a call, a prompt or a stop is held back.
        self.context: list[str] = []
        self.objections: list[str] = []
        self.trial_records: list[Record] = []
        # For the person.
        self.notices: list[str] = []
        if self.config.fault:
            self._alarm(self.config.fault)
        # The calls that the session has taken in, for the workflows.
        self.asked: tuple[Exchange, Call] | None = None
        self.answered: list[tuple[Exchange, Call]] = []
        # New arguments for the call that is about to run.
        self.arguments: object = None
        # Whether a command has given the agent something to answer.
        self.prompts = False
        self.lock = ExitStack()

    @property
    def state(self) -> State:
        return self.agent.state

    @state.setter
    def state(self, state: State) -> None:
        self.agent = self.agent._replace(state=state)

    @property
    def on(self) -> bool:
        agent = self.agent
        return self.config.always_on and not self.config.disables(agent.provider, agent.model)

    @property
    def speaks(self) -> bool:
        return self.on and not self.config.shadow

    @cached_property
    def policy(self) -> Policy:
        trial, default = self.state.trial, self.agent.default_policy
        default = trial.design.default_policy if trial else default
        switches = self.config
        try:
            policy = config.policy_of(switches, default)
        except PuaError as error:
            self.problems.append(f"{error}; the default policy applies instead")
            self._alarm(self.problems[-1])
            policy = config.policy_of(switches := switches._replace(policy="default"), default)
        try:
            if self.project_policy:
                policy = config.policy_of(switches, default, self.project_policy)
        except Exception as error:  # Whatever a clone holds, the user's guard must go on.
            self.problems.append(f"{str(error)[:300]!r}; your own policy applies instead")
        if default == BASE:  # Begun under 0.2, when every policy had flavors.
            policy = policy._replace(auto_flavor=True)
        return policy.for_model(self.agent.model)

    @cached_property
    def project_policy(self) -> Path | None:
        """A trial's policy comes before it, and so does one that was chosen for this session."""
        is_settled = self.state.trial or "policy" in self.agent.overrides
        return None if is_settled else config.project_policy(self.agent.folder)

    @property
    def policy_name(self) -> str:
        if self.project_policy and self.policy.name == "project":
            return f"{self.config.policy}, with the thresholds of {self.project_policy}"
        return self.policy.name if self.config.policy == "default" else self.config.policy

    @cached_property
    def hooks(self) -> Hooks:
        return live_host(self.agent.host).hooks()

    @property
    def voice(self) -> Voice:
        voice = InstalledVoice(self.config.language, self.config.flavor)
        voice.folder = self.agent.folder
        return voice

    @contextmanager
    def session(self) -> Iterator[Session]:
        """The agent's session under the user's settings. Its advice joins the reply."""
        session = Session(self.state, self.policy, self.voice, self.agent.folder, self.speaks)
        yield session
        self.state = session.state
        self.context += session.context
        self.objections += session.objections
        self.trial_records += session.trial_records
        for decision, shown in session.decisions:
            if not isinstance(decision, Failure):
                facts = {name: it for name, it in decision._asdict().items() if it is not None}
                self.record(type(decision).__name__.lower(), shown, **facts)

    def flavor_line(self, trouble: str | None = None) -> str:
        from pua_lib.session.advice import flavor_line

        with self.session() as session:
            return flavor_line(session, trouble)

    def update(self, **fields: Any) -> None:
        self.agent = self.agent._replace(**fields)

    def tell(self, title: str, *lines: str) -> None:
        if self.speaks:
            self.context.append(self.voice.message(title, *lines))

    def hold(self, title: str, *lines: str) -> None:
        """Deny the call that is about to run, or keep an agent that is stopping at work."""
        if self.speaks:
            self.objections.append(self.voice.message(title, *lines))

    @contextmanager
    def first(self) -> Iterator[None]:
        """What is told within this comes before all that has been."""
        told = len(self.context)
        yield
        self.context = self.context[told:] + self.context[:told]

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        """Let the session's other hooks and commands run meanwhile, then take up their changes."""
        folder = sessions.folder_of(self.agent.host, self.agent.id)
        sessions.save(self.agent)
        self.lock.close()
        try:
            yield
        finally:
            self.lock.enter_context(files.locked(folder))
            self.agent = sessions.load(folder) or self.agent
            self.config, _ = config.load(self.agent.overrides)

    def _alarm(self, problem: str) -> None:
        """The user's guard must not lapse unnoticed. A session's start shows any problem."""
        if self.event in ("UserPromptSubmit", "PreToolUse"):
            self.notices.append(f"pua: {problem}")

    def must_speak(self) -> None:
        if not self.speaks:
            raise PuaError("the hooks are off or in shadow mode, so the agent is told nothing")

    def record(self, event: str, shown: bool, **facts: object) -> None:
        from pua_lib import history

        facts |= {"policy": self.policy.name, "shown": shown}
        history.add(self.agent.id, event, host=self.agent.host, **facts)


Handler = Callable[[Turn], None]
Handlers = Mapping[str, tuple[Handler, ...]]


def table(rows: dict[str, object]) -> str:
    """A command's answer, as names and values."""
    return "\n".join(f"{name:<16}{value}" for name, value in rows.items())


@contextmanager
def opened(fresh: Agent, payload: Payload = NO_PAYLOAD) -> Iterator[Turn]:
    """A turn on the stored agent, or on `fresh`. Other hooks of that session wait for it."""
    home.prepare()
    folder = sessions.folder_of(fresh.host, fresh.id)
    with ExitStack() as lock:
        lock.enter_context(files.locked(folder))
        stored = sessions.load(folder)
        turn = Turn(stored or fresh, payload)
        turn.lock = lock
        if turn.state.trial or home.path(home.TRIAL).exists():
            _enrol(turn, is_new=not stored)
        yield turn
        if turn.state.trial:
            from pua_lib.trials import local

            local.keep(turn.state.trial.design, turn.trial_records)
        if turn.agent != stored:
            sessions.save(turn.agent)


def _enrol(turn: Turn, is_new: bool) -> None:
    """A session that began before the trial may have been told already, so it stays out."""
    from pua_lib.trials import local, records

    try:
        design = local.running()
    except PuaError as error:
        turn.problems.append(str(error))
        return
    agent, trial = turn.agent, turn.state.trial
    if is_new and design:
        key = design.key(agent.id)
        trial = Enrolment(design, design.key(agent.parent or agent.id), key)
        if parent := agent.parent and sessions.load(sessions.folder_of(agent.host, agent.parent)):
            shared = parent.state.trial
            trial = shared and Enrolment(shared.design, shared.session, key)
    turn.state = turn.state._replace(trial=trial if trial and trial.design == design else None)
    if is_new and turn.state.trial:
        turn.trial_records.append(records.record(turn.state.trial, "joined"))
