"""A session's sub-agents, through the team machine."""

from collections.abc import Container, Iterator, Mapping

from pua_lib.core.events import Call, Prompt, Stop
from pua_lib.core.policy import Policy
from pua_lib.workflows.audit import Item, Moment
from pua_lib.workflows.marks import Mark
from pua_lib.workflows.team.machine import Event, State, step

LOST = "A sub-agent started here, and the session finished without its report."
STILL_OUT = "A sub-agent started here, and was still out when the log ends."
NO_ROW = " Its call got no result, so it has no row of its own."


def returned(histories: Mapping[str, list[Moment]]) -> set[str | None]:
    """The calls whose sub-agents came back: perhaps to a resumed session, or in their own logs."""
    finished = {name for name, history in histories.items() if _last_stop(history)}
    back: set[str | None] = set()
    for history in histories.values():
        for *_, event in history:
            if isinstance(event, Mark) and event.sign == "agent_back":
                back.add(event.call)
            elif isinstance(event, Call) and event.child in finished:
                back.add(event.uid)
    return back


def team_items(
    history: list[Moment], back: Container[str | None], policy: Policy
) -> Iterator[Item]:
    """A log that stops does not end its session; a last word that the work is done does."""
    state, out, answered, calls = State(), {}, set(), 0
    for moment in history:
        match moment.event:
            case Call(uid=uid):
                answered.add(uid)
                calls = moment.call + 1
            case Mark(sign="agent_out", call=str(call)) if call not in back:
                # A call without a result has no row, and its place is after those before it.
                out[call] = moment if call in answered else moment._replace(call=calls)
                state, _ = step(state, Event("started", moment.time, call, moment.session), policy)
    last, stop = history[-1], _last_stop(history)
    ended = stop and stop.claims_done
    end = Event("parent ended" if ended else "roll call", last.time, parent=last.session)
    lost = {
        agent.id for agent in step(state, end, policy)[0].agents if agent.standing == "orphaned"
    }
    for agent, moment in out.items():
        detail = (LOST if agent in lost else STILL_OUT) + NO_ROW * (agent not in answered)
        yield Item(moment, "lost_subagent", agent in lost, detail)


def _last_stop(history: list[Moment]) -> Stop | None:
    """The stop that the log ends on, if it ends on one."""
    for *_, event in reversed(history):
        if isinstance(event, Stop):
            return event
        if isinstance(event, Call | Prompt) or getattr(event, "sign", None) == "agent_out":
            break
    return None
