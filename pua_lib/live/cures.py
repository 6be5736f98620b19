"""Tells the agent the cure for a gap that it has just met: once a session, and with no pressure."""

from pathlib import Path

from pua_lib.core.events import Call
from pua_lib.detect.cures import cure_for
from pua_lib.detect.exchange import Exchange
from pua_lib.fixes import record
from pua_lib.live.turn import Turn


def tell_cures(turn: Turn) -> None:
    if turn.state.withholds or not turn.speaks:
        return
    for exchange, call in turn.answered:
        for id, line in _lines_for(call, exchange, turn).items():
            if id not in turn.agent.cured and id not in record.dismissed():
                turn.update(cured=(*turn.agent.cured, id))
                turn.tell("cure", line)
                turn.record("cure", True, cure=id)


def _lines_for(call: Call, exchange: Exchange, turn: Turn) -> dict[str, str]:
    """By the ids of their gaps: a known cure, and the user's rules that stand in this project.

    Whoever can commit can change the project's files. So a rule is quoted only if the user's own
    record has the same words, and is otherwise only pointed to.
    """
    cure = cure_for(call, exchange := exchange._replace(project=turn.agent.folder))
    lines = {record.gap_id(cure.gap, cure.name): cure.line} if cure else {}
    own = (
        [it for it in record.entries() if it.line or it.signs] if cure or record.signs(call) else []
    )
    if not own:
        return lines
    from pua_lib.detect.waste import waste_facts
    from pua_lib.fixes.block import rules_above

    signs = record.signs(call._replace(**waste_facts(call, exchange))).values()
    due = {each.id for each in own if each.id in lines or any(it in each.signs for it in signs)}
    approved = {(each.id, each.line) for each in own}
    for file, id, _, line, _ in rules_above(Path(turn.agent.folder)) if due else ():
        if id in due:
            due.remove(id)
            words = "rule" if (id, line) in approved else "changed"
            lines[id] = turn.voice(f"cure.{words}", file=file.name, line=line, tag=f"pua:{id}")
    return lines
