"""Handlers that put calls and prompts through the pressure and guard machines."""

from collections.abc import Sequence
from functools import partial

from pua_lib.core import guard
from pua_lib.core.events import Call, Intent
from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import capabilities_of
from pua_lib.live import ordering
from pua_lib.live.turn import Turn


def intent(turn: Turn) -> None:
    exchange = turn.hooks.intent(turn.payload, turn.session.memory)
    call = _observe(turn, exchange)
    guarded, breaches = guard.step(turn.session.guarded, Intent(call), turn.policy)
    turn.update(guarded=guarded, memory=turn.session.memory.asked(call.uid))
    turn.announce(breaches, call.command or call.tool)
    _press(turn, [Intent(call)], subject=call.command or call.tool)
    turn.asked = exchange, call


def admit(turn: Turn) -> None:
    if turn.asked and not turn.objections:
        turn.update(memory=turn.session.memory.admitted(turn.asked[1].uid))


def results(turn: Turn) -> None:
    track = turn.session.track
    recent = [each.uid for each in track.recent if isinstance(each, Call) and each.uid]
    found = turn.hooks.results(turn.payload, turn.session.memory, track.held > 0, recent)
    released = track.held > 0 and not found.overtook
    memory, news = found.memory.heard(found.exchanges, over=found.settled or released)
    turn.update(memory=memory)
    turn.problems += found.problems
    turn.answered = [(each, _observe(turn, each)) for each in news]
    calls = [call for _, call in turn.answered]
    for call in calls:
        turn.note(call, partial(capabilities_of, host=turn.session.host))
    if calls or released or len(found.order) > 1:
        _press(turn, calls, found.order, found.overtook)
    if found.settled:
        now = turn.session.track.now
        turn.update(track=ordering.Track(now=now, before=now))


def prompt(turn: Turn) -> None:
    words = turn.payload.words
    if words and not turn.session.parent:
        from pua_lib.detect.words import observe_prompt

        _press(turn, [observe_prompt(words, turn.policy.reading, None, turn.time)])


def _observe(turn: Turn, exchange: Exchange) -> Call:
    from pua_lib.detect.call import observe_call

    return observe_call(exchange._replace(time=turn.time), turn.policy.reading)


def _press(
    turn: Turn,
    events: Sequence[ordering.PressureEvent],
    order: Sequence[str] = (),
    hold: bool = False,
    subject: str = "",
) -> None:
    track, decisions = ordering.advance(turn.session.track, events, turn.policy, order, hold)
    turn.update(track=track)
    if not track.held:
        turn.announce(decisions, subject)
        session = turn.session
        if session.trial and session.trial.told and not (session.briefed or session.parent):
            from pua_lib.live.briefing import brief

            # A trial holds the protocol back, since it could change whether a nudge falls due.
            nudge, turn.context = turn.context, []
            brief(turn)
            turn.context += nudge
