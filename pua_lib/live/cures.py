"""Tells the agent the cure for a gap that it has just met: once a session, and with no pressure."""

from collections.abc import Iterator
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
        cure = cure_for(call, exchange._replace(project=turn.agent.folder))
        for name, line in [(cure.name, cure.line)] if cure else _rules_for(call, exchange, turn):
            if name not in turn.agent.cured:
                turn.update(cured=(*turn.agent.cured, name))
                turn.tell("cure", line)
                turn.record("cure", True, cure=name)


def _rules_for(call: Call, exchange: Exchange, turn: Turn) -> Iterator[tuple[str, str]]:
    """The user's adopted rules for this failure that still stand in this project's files.

    Whoever can commit can change such a file, so its words are never repeated. The words are those
    of the user's own record, and a line that now reads otherwise is only pointed to.
    """
    own = [each for each in record.entries() if each.signs] if record.signs(call) else []
    if not own:
        return
    from pua_lib.detect.waste import waste_facts
    from pua_lib.fixes.block import notes_above, rules_in

    signs = {
        *record.signs(call._replace(**waste_facts(call, exchange, turn.agent.folder))).values()
    }
    due = {(each.id, each.line) for each in own if signs & {*each.signs}}
    ids = {id for id, _ in due} - record.dismissed()
    for file in notes_above(Path(turn.agent.folder)) if ids else ():
        for id, _, line, _ in (rule for rule in rules_in(file) if rule.id in ids):
            words = "rule" if (id, line) in due else "changed"
            yield id, turn.voice(f"cure.{words}", file=file.name, line=line, tag=f"pua:{id}")
