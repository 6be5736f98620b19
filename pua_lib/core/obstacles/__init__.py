"""An obstacle is something that an agent keeps running into. Each kind is a small class here.

A kind says which event meets an obstacle, whether that is a new attempt, and what ends the count.
No policy has a say in that; `core.attempts` keeps the counts and holds them to the thresholds.
"""

from typing import Self

from pua_lib.core.checks import Check
from pua_lib.core.events import Call, CheckKind, ObstacleKind, Prompt, Stop
from pua_lib.core.programs import having
from pua_lib.tuples import NamedTuple

# How many of anything an obstacle remembers, so that a hook's state stays small.
MEMORY = 8
# The classes of failure in which a check has run and found fault with the code.
FINDINGS = ("test", "build", "lint")


class Obstacle(NamedTuple):
    key: str
    kind: ObstacleKind
    attempts: int = 0
    # The highest level that it has led to.
    level: int = 0
    # The numbers of the call that last met it, and of the changes made by then.
    met: int = 0
    edits: int = 0
    # The numbers of the calls that count, for a kind that counts within a window.
    recent: tuple[int, ...] = ()
    # When the last of them ended.
    time: float | None = None
    # Something has succeeded since, which may or may not have ended it.
    eased: bool = False
    # Of an error: what tells it apart, what has to pass, and the fewest failures in that target.
    # Of a refusal, `signature` and `target` are the last call's input and shape.
    signature: str = ""
    check_kind: CheckKind | None = None
    checks: tuple[Check, ...] = ()
    target: str | None = None
    folder: str | None = None
    error_count: int | None = None
    failure_class: str | None = None
    # What a message quotes.
    command: str | None = None
    error: str | None = None
    reason: str | None = None
    tried: tuple[str, ...] = ()

    def within(self, calls: int, now: int) -> Self:
        """One more attempt, where only those among the last `calls` count."""
        recent = (*(at for at in self.recent if now - at < calls), now)
        return self._replace(recent=recent, attempts=len(recent))

    def having_tried(self, *tries: str | None) -> Self:
        tried = tuple(dict.fromkeys(filter(None, (*self.tried, *tries))))
        return self._replace(tried=tried[-MEMORY:])

    def quoting(self, call: Call) -> Self:
        """With the words of this call, unless it shows less of the error than an earlier one."""
        met = self._replace(command=call.command or call.tool, time=call.time)
        if call.error_cut and self.error:
            return met
        return met._replace(error=complaint(call), reason=call.reason or self.reason)

    def sent_with(self, call: Call) -> bool:
        """Whether a call was sent before the last attempt came back, and so could not heed it."""
        if not (call.time and self.time) or call.seconds is None:
            return bool(call.time) and call.time == self.time
        return call.time - call.seconds < self.time - 0.001

    def is_shrinking(self, call: Call, edits: int) -> bool:
        """Whether a change has left fewer failures. Without one, a filter has only shown fewer."""
        return self.edits < edits and 0 < (call.error_count or 0) < (self.error_count or 0)


class Round(NamedTuple):
    """A prompt, and the work that answered it."""

    prompt: Prompt = Prompt()
    complains: bool = False
    calls: int = 0
    files: tuple[str, ...] = ()


class State(NamedTuple):
    open: tuple[Obstacle, ...] = ()
    # The keys of the obstacle that gives the score, and of the one that a call met last.
    scored: str | None = None
    last: str | None = None
    calls: int = 0
    edits: int = 0
    # The excerpts of the latest changes.
    changes: tuple[str, ...] = ()
    # The latest different calls since the last change, each with its result, and how often.
    repeats: tuple[tuple[str, int], ...] = ()
    # The latest reads and searches since then, likewise.
    looks: tuple[str, ...] = ()
    # How often the latest call has now had its result.
    times: int = 1
    rounds: tuple[Round, ...] = (Round(),)
    # The number of the last call that ran something with success.
    ran: int = 0
    # The number of the call after which a level last rose, and whether that has yet to be told.
    raised: int | None = None
    rose: bool = False

    @property
    def current(self) -> Obstacle | None:
        return self._open(self.scored)

    @property
    def score(self) -> int:
        return current.attempts if (current := self.current) else 0

    def known(self, kind: ObstacleKind, key: str | None = None) -> Obstacle:
        """The open obstacle with this key, or a new one."""
        return self._open(key or kind) or Obstacle(key or kind, kind, edits=self.edits)

    def _open(self, key: str | None) -> Obstacle | None:
        for each in self.open:
            if each.key == key:
                return each
        return None

    def changed_since(self, obstacle: Obstacle) -> tuple[str, ...]:
        return self.changes[obstacle.edits - self.edits :] if self.edits > obstacle.edits else ()


class Kind:
    """The `on_` methods give the obstacle that an event meets, with its attempts up to date."""

    # So many calls in which an obstacle does not come up end its count.
    memory: float = 30
    # Ordinary work makes its first attempts, so it gives the score only once it has a level.
    is_ordinary = False

    def on_call(self, state: State, call: Call) -> Obstacle | None:
        return None

    def on_prompt(self, state: State, prompt: Prompt) -> Obstacle | None:
        return None

    def on_stop(self, state: State, stop: Stop) -> Obstacle | None:
        return None

    def gives_way(self, obstacle: Obstacle, call: Call) -> bool:
        """Whether this call proves that the agent has got past it."""
        return False

    def after_call(self, obstacle: Obstacle, state: State, call: Call) -> Obstacle | None:
        """What remains of an open obstacle."""
        return obstacle

    def after_prompt(self, obstacle: Obstacle, state: State, prompt: Prompt) -> Obstacle | None:
        return obstacle


def runs_something(call: Call) -> bool:
    is_chore = call.program in having("utility") or call.program == "git"
    return call.kind in ("shell", "subagent", "mcp") and not is_chore


def complaint(call: Call) -> str:
    """What a message quotes as a failure's error."""
    code = call.exit_code and f"exit {call.exit_code}"
    return call.error or code or call.failure_class or call.outcome
