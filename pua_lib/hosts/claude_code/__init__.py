"""Claude Code's folders, tool names, result markers and injected text."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pua_lib.core.events import Outcome
from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Dialect, Format, LiveHost
from pua_lib.hosts.common import CODE, EDGE, first, tagged
from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple

if TYPE_CHECKING:
    from pua_lib.hosts.hooks import Hooks
    from pua_lib.hosts.install import Installer

HOST = "claude-code"
DIALECT = Dialect(Path(__file__).with_name("dialect.toml"))
INJECTED, FROM_HOOK = DIALECT.lists["injected"], DIALECT.lists["from_hook"]
POLLS = ("BashOutput", "TaskOutput")
STATUSES: dict[str, Outcome] = {
    "completed": "ok",
    "failed": "failed",
    "killed": "interrupted",
    "stopped": "interrupted",
    "running": "running",
}

INTERRUPT = "[Request interrupted by user"
# Early in 2.0, a refused command's result was the person's bare reply: one line of plain prose.
BARE_REPLY_VERSIONS = r"2\.0\.(?:[12]?\d|3[0-6])"
BARE_REPLY = (
    r"(?i)(?!.*(?:: |error|fail|fatal|not |no such|cannot|could|denied|invalid|timed out|unable))"
    r"[a-z]+,?(?: \S+){3,200}"
)
REASON_MARKERS = ("the user said:", "reason for the rejection:")

# The host may put these before the person's words in the same block.
PREAMBLES = r"(?s)(?:\s*<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z))*+"


class Notice(NamedTuple):
    """A notification that a background task has ended."""

    task: str
    call: str
    outcome: Outcome
    exit_code: int | None


class ClaudeCode(LiveHost):
    name, title, dialect = HOST, "Claude Code", DIALECT
    notes = "CLAUDE.md"
    advice = Path(__file__).with_name("advice.toml")

    def formats(self) -> list[Format]:
        from pua_lib.hosts.claude_code import log, stream_log

        return [Format(log.read, log.recognises), Format(stream_log.read, stream_log.recognises)]

    def log_folders(self) -> list[Path]:
        return [self.layout.user_folder() / "projects"]

    def hooks(self) -> "Hooks":
        from pua_lib.hosts.claude_code.hook import ClaudeCodeHooks

        return ClaudeCodeHooks()

    def installer(self) -> "Installer":
        from pua_lib.hosts.claude_code.install import ClaudeCodeInstaller

        return ClaudeCodeInstaller()


ask = DIALECT.ask


def answer(exchange: Exchange, text: str, flagged: bool, details: Mapping[str, object]) -> Exchange:
    """`details` is a log's `toolUseResult` or a hook's `tool_response`, where that is an object."""
    if flagged:
        return _flagged(exchange._replace(flagged=True), text)
    if exchange.tool in POLLS:
        return _polled(exchange, text)
    outcome: Outcome = "ok"
    if details.get("interrupted") is True:
        outcome = "interrupted"
    elif job_started(exchange, text, details):
        outcome = "running"
    timed_out = "timedOutAfterMs" in details
    return exchange._replace(outcome=outcome, output=text, timed_out=timed_out)


def _flagged(exchange: Exchange, text: str) -> Exchange:
    text = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    text = text.removeprefix("Error: ") if text.startswith("Error: Exit code ") else text
    if header := compiled(rf"Exit code {CODE}\r?\n?").match(text):
        text = text[header.end() :]
        exchange = exchange.exited(int(header[1]), text)
        if text.lstrip().startswith(INTERRUPT):
            return exchange._replace(outcome="interrupted")
    elif stopped := exchange.by_opening(text[:EDGE], DIALECT.openings["flagged"]):
        return stopped._replace(output=text)
    timed_out = text.startswith("Command timed out after")
    return exchange._replace(outcome="failed", output=text, timed_out=timed_out)


def as_bare_reply(exchange: Exchange, version: str) -> Exchange:
    """A failure as a refusal, if it reads as the reply that these versions wrote unmarked."""
    is_reply = (
        (exchange.kind, exchange.outcome, exchange.exit_code) == ("shell", "failed", None)
        and compiled(BARE_REPLY_VERSIONS).fullmatch(version)
        and len(exchange.output) < EDGE
        and compiled(BARE_REPLY).fullmatch(exchange.output)
    )
    return exchange.judged("person") if is_reply else exchange


def _polled(exchange: Exchange, text: str) -> Exchange:
    body = compiled(r"<(?:output|stdout|stderr)>").search(text)
    header = text[: body.start()] if body else text
    if tagged(header, "task_type") not in ("", "local_bash"):
        return exchange._replace(outcome="ok", output=text)
    streams = (tagged(text, tag) for tag in ("output", "stdout", "stderr"))
    exchange = exchange._replace(kind="shell", output="\n".join(filter(None, streams)))
    outcome = STATUSES.get(tagged(header, "status"), "unknown")
    if code := compiled(CODE).fullmatch(tagged(header, "exit_code")):
        exchange = exchange.exited(int(code[1]), exchange.output)
        return exchange._replace(outcome=outcome) if outcome == "interrupted" else exchange
    # An end without a code is left to the notification, so that it counts once.
    return exchange._replace(outcome="unknown" if outcome in ("ok", "failed") else outcome)


def job_started(exchange: Exchange, text: str, details: Mapping[str, object]) -> str:
    """The id of the background task that a call left running, if it did."""
    if details.get("status") == "async_launched":
        return first(details, "agentId", "taskId")
    if exchange.kind != "shell":
        return ""
    moved = compiled(r"Command [^\n]{0,100}background[^\n]{0,20}ID: (\w+)").match(text)
    return first(details, "backgroundTaskId") or (moved[1] if moved else "")


def job_polled(exchange: Exchange) -> str:
    """The id of the background task that a call asks after, if it does."""
    is_poll = exchange.tool in POLLS
    return first(exchange.arguments, "task_id", "bash_id", "shell_id") if is_poll else ""


def notices(text: str) -> list[Notice]:
    if not text.lstrip().startswith(("<task-notification>", "<system-reminder>")):
        return []
    found = []
    for part in text.split("<task-notification>")[1:]:
        outcome = STATUSES.get(tagged(part, "status"), "running")
        # The summary quotes the command's description first, so the last code is the host's.
        codes = compiled(rf"exit code:? {CODE}").findall(tagged(part, "summary"))
        code = int(codes[-1]) if codes else None
        if code and outcome == "ok":
            outcome = "failed"
        if outcome != "running":
            found.append(
                Notice(tagged(part, "task-id"), tagged(part, "tool-use-id"), outcome, code)
            )
    return found


def persons_words(text: str) -> str:
    """What the person wrote in a block of user text. Of a slash command, that is its arguments."""
    text = compiled(PREAMBLES).sub("", text, 1).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        return tagged(text, "command-args")
    return "" if text.startswith(INJECTED) or text == "Warmup" else text


def slash_command(text: str) -> str:
    """A slash command as the person typed it, if the text is one."""
    if not text.startswith(("<command-name>", "<command-message>")):
        return ""
    return f"{tagged(text, 'command-name')} {tagged(text, 'command-args')}"


def agent_collected(exchange: Exchange, text: str) -> str:
    """The id of the background task whose end this call saw or brought about, if any."""
    status = tagged(text[:EDGE], "status") if exchange.tool in POLLS else ""
    ended = exchange.tool == "TaskStop" or STATUSES.get(status, "running") != "running"
    return first(exchange.arguments, "task_id") if ended else ""


def refusal_words(exchange: Exchange) -> str:
    """What the person said on refusing a call."""
    if exchange.refused_by != "person":
        return ""
    if not exchange.output.startswith(("The user doesn", "User ")):
        return exchange.output
    said = (exchange.output.partition(marker)[2] for marker in REASON_MARKERS)
    words = next(filter(None, said), "").partition("\n\nNote: The user's next message")[0]
    return persons_words(words)
