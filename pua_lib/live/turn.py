"""One run of a hook or a command: the session that it changes, and the reply that it builds."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

from pua_lib import files
from pua_lib.core import pressure
from pua_lib.core.events import Call
from pua_lib.core.policy import Policy
from pua_lib.detect.exchange import Exchange
from pua_lib.errors import PuaError
from pua_lib.hosts import live_host
from pua_lib.hosts.hooks import Hooks, Payload
from pua_lib.live import config, history, home, sessions
from pua_lib.live.sessions import Session
from pua_lib.messages.adviser import Adviser
from pua_lib.messages.voice import Voice

# That of a command from the shell.
NO_PAYLOAD = Payload()


class Turn(Adviser):
    session: Session

    def __init__(self, session: Session, payload: Payload = NO_PAYLOAD) -> None:
        super().__init__(session)
        self.payload, self.time = payload, time.time()
        self.event = payload.event
        # Whether a command was given for this session alone.
        self.alone = False
        self.config, self.problems = config.load(session.overrides)
        # For the person.
        self.notices: list[str] = []
        if self.config.fault:
            self._alarm(self.config.fault)
        # What `calls` has read, for the handlers after it.
        self.asked: tuple[Exchange, Call] | None = None
        self.answered: list[tuple[Exchange, Call]] = []
        # New arguments for the call that is about to run.
        self.arguments: object = None
        # Whether a command has given the agent something to answer.
        self.prompts = False
        self.lock = ExitStack()

    @property
    def on(self) -> bool:
        session = self.session
        return self.config.always_on and not self.config.disables(session.provider, session.model)

    @property
    def speaks(self) -> bool:
        return self.on and not self.config.shadow

    @cached_property
    def policy(self) -> Policy:
        trial, default = self.session.trial, self.session.default_policy
        default = trial.design.default_policy if trial else default
        try:
            policy = config.policy_of(self.config, default)
        except PuaError as error:
            self.problems.append(f"{error}; the default policy applies instead")
            self._alarm(self.problems[-1])
            policy = config.policy_of(self.config._replace(policy="default"), default)
        return policy.for_model(self.session.model)

    @property
    def policy_name(self) -> str:
        return self.policy.name if self.config.policy == "default" else self.config.policy

    @cached_property
    def hooks(self) -> Hooks:
        return live_host(self.session.host).hooks()

    @cached_property
    def voice(self) -> Voice:
        return Voice(self.config.language, disk=home.cached)

    @property
    def pressure(self) -> pressure.State:
        return self.session.track.now

    @property
    def chosen_flavor(self) -> str | None:
        return self.voice.flavor_named(self.config.flavor)

    def installed_level(self, level: int) -> str | None:
        from pua_lib.live import references

        return references.pressure(level, self.session.folder)

    def installed_method(self, flavor: str) -> str | None:
        from pua_lib.live import references

        return references.method(flavor, self.session.folder)

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        """Let the session's other hooks and commands run meanwhile, then take up their changes."""
        folder = sessions.folder_of(self.session.host, self.session.id)
        sessions.save(self.session)
        self.lock.close()
        try:
            yield
        finally:
            self.lock.enter_context(files.locked(folder))
            self.session = sessions.load(folder) or self.session
            self.config, _ = config.load(self.session.overrides)

    def _alarm(self, problem: str) -> None:
        """The user's guard must not lapse unnoticed. A session's start shows any problem."""
        if self.event in ("UserPromptSubmit", "PreToolUse"):
            self.notices.append(f"pua: {problem}")

    def must_speak(self) -> None:
        if not self.speaks:
            raise PuaError("the hooks are off or in shadow mode, so the agent is told nothing")

    def record(self, event: str, shown: bool, **facts: object) -> None:
        facts |= {"policy": self.policy.name, "shown": shown}
        history.add(self.session.id, event, host=self.session.host, **facts)


@contextmanager
def opened(fresh: Session, payload: Payload = NO_PAYLOAD) -> Iterator[Turn]:
    """A turn on the stored session, or on `fresh`. Other hooks of that session wait for it."""
    home.prepare()
    folder = sessions.folder_of(fresh.host, fresh.id)
    with ExitStack() as lock:
        lock.enter_context(files.locked(folder))
        stored = sessions.load(folder)
        turn = Turn(stored or fresh, payload)
        turn.lock = lock
        if turn.session.trial or home.path(home.TRIAL).exists():
            from pua_lib.live import trial

            trial.enrol(turn, is_new=not stored)
            yield turn
            trial.keep(turn)
        else:
            yield turn
        if turn.session != stored:
            sessions.save(turn.session)
