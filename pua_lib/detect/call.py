"""From a tool call with its text to the facts that a `Call` keeps."""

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
    command = read_command(exchange.command) if exchange.command else Command()
    outcome, masked = _judge(exchange, command)
    diagnosis = diagnose(exchange, command) if outcome == "failed" else None
    missed = exchange.kind == "edit" and diagnosis and diagnosis.failure_class == "edit_mismatch"
    counts = None if missed else COUNTS.get(outcome)
    # A patch of several files is rejected for the one that its error names.
    said = exchange.output[:LINE].partition("\n")[0].replace("\\", "/") if missed else ""
    named = [each for each in exchange.paths if relative(each, exchange.project) in said]
    path = next(iter(named or exchange.paths), None)
    pua_3_2, pua_3_5, pua_next, pi_light, pi_pua_x = upstream.verdicts(exchange)
    signatures = upstream.signatures(exchange) if pua_3_5 or pi_pua_x else (None, None)
    checks = check_facts(outcome, diagnosis, exchange, command)
    call = Call(
        uid=exchange.uid,
        time=exchange.time,
        seconds=exchange.seconds,
        tool=exchange.tool,
        kind=exchange.kind,
        outcome=outcome,
        exit_code=exchange.exit_code,
        refused_by=exchange.refused_by,
        masked=masked,
        failure_class=diagnosis.failure_class if diagnosis else None,
        subject=diagnosis.subject if diagnosis else None,
        program=command.program,
        check_kind=command.kind,
        edits=exchange.kind == "edit" or command.edits,
        input=digest(exchange.command or f"{exchange.tool} {sorted(exchange.arguments.items())}"),
        result=digest(exchange.output) if upstream.is_answered(exchange) else None,
        shape=command.shape,
        check=command.check,
        path=digest(relative(path, exchange.project)) if path else None,
        error=diagnosis.line if diagnosis else _objection(exchange),
        failed_default=counts,
        failed_pua_3_2=pua_3_2,
        failed_pua_3_5=pua_3_5,
        failed_pua_next=pua_next,
        failed_pi_light=pi_light,
        failed_pi_pua_x=pi_pua_x,
        signature_default=signature(diagnosis, exchange, command) if diagnosis else None,
        signature_pua_3_5=signatures[0] if pua_3_5 else None,
        signature_pi_pua_x=signatures[1] if pi_pua_x else None,
        **attempt_facts(diagnosis, exchange, command) | checks,
        **change_facts(exchange, command),
        **guard_facts(exchange, reading.exclusions),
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
