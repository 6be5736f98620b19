"""The outcome of a command whose log has no exit code, from its output alone."""

from pua_lib.detect import failure_classes as table
from pua_lib.detect.command import read_command
from pua_lib.detect.diagnosis import RAISED, TRACEBACK, Output, complaints
from pua_lib.detect.exchange import Exchange
from pua_lib.regexes import compiled

# A program that fails says why as it ends. Further up, an error may be one that it survived.
LAST_LINES = 3
LAST_WORDS = table.expanded(r"{EXCEPTION}(?::|$)|(?:ERROR|Error|E|npm ERR!):? |make\S*: \*\*\*")


def infer(exchange: Exchange) -> Exchange:
    if shows_failure(exchange):
        return exchange._replace(outcome="failed")
    # An agent that only waits for more output has not succeeded at anything.
    return exchange._replace(outcome="ok") if exchange.command else exchange


def shows_failure(exchange: Exchange) -> bool:
    output = Output(exchange.output)
    last = output.lines[-LAST_LINES:]
    if not last:
        return False
    if complaints(last[-1:]):
        return True
    steps = read_command(exchange.command).steps
    if steps and all(step.only_looks for step in steps):
        return bool(Output(last[-1]).find(table.PATCH))
    if output.find(table.CHECK_FAILED) or complaints(last):
        return True
    if TRACEBACK in output.lines and any(map(compiled(RAISED).match, last)):
        return True
    return bool(
        compiled(LAST_WORDS).match(last[-1]) or Output("\n".join(last)).find(table.SHELL_RULES)
    )
