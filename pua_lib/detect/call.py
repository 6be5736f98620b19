"""From a tool call with its text to the facts that a `Call` keeps."""

from collections.abc import Sequence
from typing import Any

from pua_lib.core.events import Call, Outcome
from pua_lib.core.policy import TextSettings
from pua_lib.detect import upstream
from pua_lib.detect.changes import change_facts
from pua_lib.detect.checks import check_facts
from pua_lib.detect.command import Command, read_command
from pua_lib.detect.diagnosis import LINE, diagnose
from pua_lib.detect.digest import digest
from pua_lib.detect.excerpts import with_text
from pua_lib.detect.exchange import Exchange, relative
from pua_lib.detect.guard import guard_facts
from pua_lib.detect.outcome import is_empty_answer, is_masked
from pua_lib.detect.signature import attempt_facts, signature

COUNTS = {"failed": True, "ok": False}


def observe_call(exchange: Exchange, reading: TextSettings) -> Call:
    """Every fact about a call. Before it has run, those about its input."""
    return observe_calls([exchange], reading)[0]


def observe_calls(exchanges: Sequence[Exchange], reading: TextSettings) -> list[Call]:
    """Each detector takes all the calls in turn, so that it stays in the processor's caches."""
    commands = [read_command(each.command) for each in exchanges]
    found = zip(
        [*map(_outcome_facts, exchanges, commands)],
        [*map(change_facts, exchanges, commands)],
        [*map(upstream.facts, exchanges)],
        [guard_facts(each, reading.exclusions) for each in exchanges],
        strict=True,
    )
    return [*map(_call, exchanges, commands, ({**a, **b, **c, **d} for a, b, c, d in found))]


def _outcome_facts(exchange: Exchange, command: Command) -> dict[str, Any]:
    outcome, masked = _judge(exchange, command)
    facts: dict[str, Any] = {
        "outcome": outcome,
        "masked": masked,
        "failed_default": COUNTS.get(outcome),
    }
    if diagnosis := diagnose(exchange, command) if outcome == "failed" else None:
        missed = exchange.kind == "edit" and diagnosis.failure_class == "edit_mismatch"
        facts |= {
            "failed_default": None if missed else True,
            "failure_class": diagnosis.failure_class,
            "subject": diagnosis.subject,
            "signature_default": signature(diagnosis, exchange, command),
        }
    facts["error"] = diagnosis.line if diagnosis else _objection(exchange)
    facts |= attempt_facts(diagnosis, exchange, command)
    return facts | check_facts(outcome, diagnosis, exchange, command)


def _call(exchange: Exchange, command: Command, facts: dict[str, Any]) -> Call:
    # A patch of several files is rejected for the one that its error names.
    missed = exchange.kind == "edit" and facts.get("failure_class") == "edit_mismatch"
    said = exchange.output[:LINE].partition("\n")[0].replace("\\", "/") if missed else ""
    named = [each for each in exchange.paths if relative(each, exchange.project) in said]
    path = next(iter(named or exchange.paths), None)
    call = Call(
        uid=exchange.uid,
        time=exchange.time,
        seconds=exchange.seconds,
        tool=exchange.tool,
        kind=exchange.kind,
        exit_code=exchange.exit_code,
        refused_by=exchange.refused_by,
        program=command.program,
        check_kind=command.kind,
        edits=exchange.kind == "edit" or command.edits,
        input=digest(exchange.command or f"{exchange.tool} {sorted(exchange.arguments.items())}"),
        result=digest(exchange.output) if upstream.is_answered(exchange) else None,
        shape=command.shape,
        check=command.check,
        path=digest(relative(path, exchange.project)) if path else None,
        **facts,
    )
    pattern = exchange.arguments.get("pattern") if exchange.kind == "search" else None
    return with_text(
        call, exchange.command, pattern if isinstance(pattern, str) else "", path or ""
    )


def _objection(exchange: Exchange) -> str | None:
    """What a rule said as it refused a call, after the host's own preamble."""
    if exchange.refused_by != "rule":
        return None
    return exchange.output[:LINE].strip().partition("\n")[0].rpartition("]: ")[2] or None


def _judge(exchange: Exchange, command: Command) -> tuple[Outcome, bool]:
    """The outcome, and whether it is a masked failure."""
    if exchange.outcome == "failed" and is_empty_answer(exchange, command):
        return "ok", False
    if exchange.outcome == "ok" and command.steps and is_masked(exchange, command):
        return "failed", True
    return exchange.outcome, False
