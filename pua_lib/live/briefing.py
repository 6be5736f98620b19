"""Handlers that brief the agent: the protocol, the flavour, and the journal around a compaction."""

from functools import partial

from pua_lib.core import capabilities, pressure
from pua_lib.hosts import capabilities_of
from pua_lib.live import references, sessions
from pua_lib.live.turn import Turn


def start(turn: Turn) -> None:
    source = turn.payload.source
    if source == "clear":
        session = turn.session
        kept: tuple[str, ...] = (
            "id",
            "host",
            "parent",
            "folder",
            "provider",
            "model",
            "overrides",
            "trial",
        )
        kept += ("default_policy",)
        turn.session = sessions.Session(**{name: getattr(session, name) for name in kept})
    if (tools := turn.payload.tools) is not None:
        lookup = partial(capabilities_of, host=turn.session.host)
        turn.update(tools=capabilities.snapshot(tools, lookup))
    # A resumed conversation still holds the protocol. A compacted one may not.
    if source != "resume" or not turn.session.briefed:
        brief(turn)
    turn.record("start", turn.speaks, source=source)


def brief(turn: Turn) -> None:
    if turn.withholds:
        turn.update(briefed=False)
        return
    mode = turn.session.mode and turn.voice(f"mode.{turn.session.mode}")
    flavor = turn.flavor_line() if turn.session.flavors else ""
    protocol = references.protocol(turn.session.folder) or turn.voice("frame.protocol")
    turn.tell("protocol", protocol, *turn.guidance(), flavor, mode)
    turn.update(briefed=turn.speaks)


def choose_flavor(turn: Turn) -> None:
    """The first prompt picks the flavour, unless the user has."""
    words = turn.payload.words
    if words and not turn.session.flavors:
        turn.update(flavors=(turn.chosen_flavor or turn.voice.route(words),))
        if turn.session.briefed and (line := turn.flavor_line()):
            turn.tell("flavour", line)


def save_journal(turn: Turn) -> None:
    """No host lets this event speak, so the journal waits in the state for the next that can."""
    state, failures = turn.session.track.now, turn.session.failures
    if turn.config.compact_state_save and not turn.withholds and (state.level or failures):
        count = pressure.count(state, turn.policy)
        turn.tell(
            "journal",
            turn.voice("journal.state", level=state.level, count=count),
            *(turn.voice("journal.failure", command=each, error=error) for each, error in failures),
            turn.voice("journal.next"),
        )
