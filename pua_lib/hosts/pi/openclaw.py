"""OpenClaw, which writes Pi's logs but states a status in `details` and seldom sets the flag."""

from collections.abc import Mapping

from pua_lib.core.events import Outcome
from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import pi
from pua_lib.hosts.common import CODE, first, strings
from pua_lib.regexes import compiled

HOST = "openclaw"
SHELL, POLL = "exec", "process"
# The `customType` of entries that only OpenClaw writes.
ENTRIES = ("openclaw", "model-snapshot")

STATUSES: dict[str, Outcome] = {
    **dict.fromkeys(("error", "failed", "timeout"), "failed"),
    **dict.fromkeys(("running", "approval-pending"), "running"),
    **dict.fromkeys(("blocked", "denied", "forbidden", "approval-unavailable"), "refused"),
}
FOOTER = rf"\s*\(?(?:Command|Process) exited with code {CODE}[.)]?$"
DENIED = r"(?i)exec denied|elevated is not available|exec host not allowed"
# What the gateway puts before a person's message, and what it sends in the person's place.
PREAMBLE = r"(?s)(?:[^\n]{1,60} \(untrusted[^\n]{0,40}:\n```json\n.*?(?:\n```\s*|\Z))*+"
INJECTED = ("Read HEARTBEAT.md", "[cron:", "A new session was started via", "Pre-compaction memory")


def wrote(exchange: Exchange, details: Mapping[str, object]) -> bool:
    """Whether a result is OpenClaw's: that of its shell, or its form of any tool's error."""
    is_error = first(details, "status") in STATUSES and "error" in details
    return is_error or exchange.tool in (SHELL, POLL)


def answer(exchange: Exchange, text: str, flagged: bool, details: Mapping[str, object]) -> Exchange:
    status = STATUSES.get(first(details, "status"), "failed" if flagged else "ok")
    if exchange.tool == POLL and first(exchange.arguments, "action") != "poll":
        # Listing or killing processes, or reading a log again, runs no command.
        return exchange._replace(kind="other", outcome="failed" if flagged else "ok", output=text)
    text = next(iter(strings(details, "error")), text)
    exchange = exchange._replace(output=text, outcome=status, flagged=flagged)
    if exchange.kind != "shell":
        exchange = pi.answer(exchange, text, True) if status == "failed" else exchange
    elif status == "failed" and compiled(DENIED).match(text):
        exchange = exchange._replace(outcome="refused")
    elif status in ("ok", "failed"):
        exchange = _ended(exchange, details)
    is_refused = exchange.outcome == "refused"
    return exchange._replace(refused_by=exchange.refused_by or ("rule" if is_refused else None))


def _ended(exchange: Exchange, details: Mapping[str, object]) -> Exchange:
    text = exchange.output.rstrip()
    if text.startswith("Command still running (session ") and "exitCode" not in details:
        return exchange._replace(outcome="running")
    footer = compiled(FOOTER).search(text[-100:])
    code = compiled(CODE).fullmatch(first(details, "exitCode")) or footer
    timed_out = details.get("timedOut") is True or "\nCommand timed out" in f"\n{text[-500:]}"
    if code and (int(code[1]) or exchange.outcome == "ok"):
        exchange = exchange.exited(int(code[1]), text.removesuffix(footer[0] if footer else ""))
    return exchange._replace(timed_out=timed_out and exchange.outcome == "failed")


def job(exchange: Exchange, details: Mapping[str, object]) -> str:
    """The id of the process that a call left running or asks after."""
    return first(exchange.arguments if exchange.tool == POLL else details, "sessionId")


def persons_words(text: str) -> str:
    text = compiled(PREAMBLE).sub("", text, 1)
    return "" if text.startswith(INJECTED) else text
