"""What a hook does at each event: hand it to the session, brief the agent, follow the workflows."""

from functools import partial

from pua_lib.core import capabilities, pressure
from pua_lib.core.events import Call
from pua_lib.core.machine import Track
from pua_lib.hosts import capabilities_of
from pua_lib.live import workflows
from pua_lib.live.sessions import Agent
from pua_lib.live.turn import ENDS, Handler, Handlers, Turn


def handlers(event: str) -> list[Handler]:
    """In order. One that fails does not keep the others from running."""
    followed = (partial(workflows.follow, name) for name in workflows.IN_USE)
    return [*HANDLERS.get(event, ()), _cure, *followed, _admit]


def brief(turn: Turn) -> None:
    """Give the protocol. A trial holds it back, since it could change whether a nudge is due."""
    from pua_lib.live import references
    from pua_lib.session.advice import guidance

    agent = turn.agent
    if not agent.state.withholds:
        mode = agent.mode and turn.voice(f"mode.{agent.mode}")
        flavor = turn.flavor_line() if agent.state.flavors else ""
        protocol = references.protocol(agent.folder) or turn.voice("frame.protocol")
        turn.tell("protocol", protocol, *guidance(agent.state, turn.voice), flavor, mode)
    turn.update(briefed=turn.speaks and not agent.state.withholds)


def _start(turn: Turn) -> None:
    source, agent = turn.payload.source, turn.agent
    if source == "clear":
        # A new conversation, with the same settings and in the same arm of a trial.
        turn.agent = Agent(agent.id, agent.host, agent.parent, agent.folder, agent.provider)
        turn.update(
            model=agent.model, overrides=agent.overrides, default_policy=agent.default_policy
        )
        turn.state = turn.state._replace(trial=agent.state.trial)
    if (tools := turn.payload.tools) is not None:
        turn.state = turn.state._replace(
            tools=capabilities.snapshot(tools, partial(capabilities_of, host=agent.host))
        )
    # A resumed conversation still holds the protocol. A compacted one may not.
    if source != "resume" or not agent.briefed:
        brief(turn)
    turn.record("start", turn.speaks, source=source)


def _prompt(turn: Turn) -> None:
    if not (words := turn.payload.words):
        return
    if not turn.state.flavors:
        with turn.session() as session:
            session.choose_flavor(words)
        if turn.agent.briefed and (line := turn.flavor_line()):
            turn.tell("flavor", line)
    if not turn.agent.parent:
        with turn.session() as session:
            session.prompt(words, turn.time)


def _intent(turn: Turn) -> None:
    exchange = turn.hooks.intent(turn.payload, turn.agent.memory)._replace(time=turn.time)
    with turn.session() as session:
        turn.asked = exchange, session.before(exchange)
    turn.update(memory=turn.agent.memory.asked(exchange.uid))


def _admit(turn: Turn) -> None:
    if turn.asked and not turn.objections:
        turn.update(memory=turn.agent.memory.admitted(turn.asked[1].uid))


def _results(turn: Turn) -> None:
    track = turn.state.track
    recent = [each.uid for each in track.recent if isinstance(each, Call) and each.uid]
    found = turn.hooks.results(turn.payload, turn.agent.memory, track.held > 0, recent)
    released = track.held > 0 and not found.overtook
    memory, news = found.memory.heard(found.exchanges, over=found.settled or released)
    turn.update(memory=memory)
    turn.problems += found.problems
    if news or released or len(found.order) > 1:
        news = [each._replace(time=turn.time) for each in news]
        lookup = partial(capabilities_of, host=turn.agent.host)
        with turn.session() as session:
            calls = session.after(news, lookup, order=found.order, hold=found.overtook)
        turn.answered = list(zip(news, calls, strict=True))
    if found.settled:
        turn.state = turn.state._replace(track=Track(turn.state.track.now))


def _cure(turn: Turn) -> None:
    if turn.answered:
        from pua_lib.live.cures import tell_cures

        tell_cures(turn)


def _stop(turn: Turn) -> None:
    with turn.session() as session:
        session.stop(turn.payload.last_message, turn.time)


def _brief_when_told(turn: Turn) -> None:
    """The told arm of a trial gets the protocol with its first nudge, and before it."""
    agent = turn.agent
    if agent.state.trial and agent.state.trial.told and not (agent.briefed or agent.parent):
        with turn.first():
            brief(turn)


def _save_journal(turn: Turn) -> None:
    """No host lets this event speak, so the journal waits in the state for the next that can."""
    state, voice = turn.state, turn.voice
    level, failures = state.pressed.level, state.failures
    if turn.config.compact_state_save and not state.withholds and (level or failures):
        turn.tell(
            "journal",
            voice("journal.state", level=level, count=pressure.count(state.pressed, turn.policy)),
            *(voice("journal.failure", command=each, error=error) for each, error in failures),
            voice("journal.next"),
        )


HANDLERS: Handlers = dict.fromkeys(ENDS, (_results, _brief_when_told)) | {
    "SessionStart": (_start,),
    "UserPromptSubmit": (_results, _prompt, _brief_when_told),
    "PreToolUse": (_results, _intent, _brief_when_told),
    "PreCompact": (_save_journal,),
    "Stop": (_results, _stop, _brief_when_told),
    "SubagentStop": (_results, _stop),
}
