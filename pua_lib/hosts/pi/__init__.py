"""Pi's folders, tool names and result markers."""

from pathlib import Path
from typing import TYPE_CHECKING

from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Dialect, Format, LiveHost, user_folder
from pua_lib.hosts.common import CODE, EDGE, as_mapping, dig, first, parsed
from pua_lib.regexes import compiled

if TYPE_CHECKING:
    from pua_lib.hosts.hooks import Hooks
    from pua_lib.hosts.install import Installer

HOST = "pi"
DIALECT = Dialect(Path(__file__).with_name("dialect.toml"))

SCRIPT = "codemode"
# Pi keeps 500 characters of the error of a call that a script made, some of which count twice.
CUT_ERROR = 450
PRINTED_RESULT = rf'"output": ?("(?:[^"\\]|\\.)*+")[^{{}}]{{0,400}}?"exit_code": ?{CODE}'


class Pi(LiveHost):
    name, title, dialect = HOST, "Pi", DIALECT
    has_rules = False

    def formats(self) -> list[Format]:
        from pua_lib.hosts.pi import log

        return [Format(log.read, log.recognises)]

    def log_folders(self) -> list[Path]:
        """A relative `sessionDir` lies in each project, where it cannot be found."""
        from pua_lib.hosts.install import setting

        usual = self.layout.user_folder() / "sessions"
        chosen = setting(usual.with_name("settings.json"), str, "sessionDir") or ""
        is_found = chosen.startswith(("~/", "~\\")) or Path(chosen).is_absolute()
        return [usual, user_folder("PI_CODING_AGENT_SESSION_DIR", chosen if is_found else usual)]

    def hooks(self) -> "Hooks":
        from pua_lib.hosts.pi.hook import PiHooks

        return PiHooks()

    def installer(self) -> "Installer":
        from pua_lib.hosts.pi.install import PiInstaller

        return PiInstaller()


ask = DIALECT.ask


def answer(exchange: Exchange, text: str, flagged: bool) -> Exchange:
    if exchange.tool == SCRIPT and flagged and "\nScript error:\nScript aborted" in text:
        return exchange._replace(outcome="interrupted", output=text, flagged=True)
    if not flagged:
        return exchange._replace(outcome="ok", output=text)
    exchange = exchange._replace(outcome="failed", output=text, flagged=True)
    output, _, last = text.rstrip().rpartition("\n")
    if code := compiled(f"Command exited with code {CODE}").match(last):
        return exchange.exited(int(code[1]), output.rstrip())
    if stopped := exchange.by_opening(last, DIALECT.openings["last_line"]):
        return stopped._replace(timed_out=last.startswith("Command timed out"))
    own = f"{exchange.kind}_error"
    if not text or own not in DIALECT.patterns or DIALECT.opens(text, "error", own):
        return exchange
    printed = compiled(DIALECT.patterns["printed"]).search(text, 0, EDGE)
    has_run = exchange.kind == "shell" and printed and not DIALECT.opens(text, "refusal")
    return exchange if has_run else exchange.judged("rule")


def nested_calls(parent: Exchange, record: object) -> list[Exchange]:
    """The calls that a tool made, from its `nestedCalls`. Each has Pi's id for it as its uid."""
    listed = dig(record, "calls")
    calls = [call for call in listed if isinstance(call, dict)] if isinstance(listed, list) else []
    made = [ask(first(call, "name"), as_mapping(call.get("arguments"))) for call in calls]
    shells = [at for at, exchange in enumerate(made) if exchange.kind == "shell"]
    # The record has no outputs, so they are known only if the script printed them all.
    output = parent.output.partition("\nOutput:")[2].lstrip("\n")
    printed = _printed_results(output)
    results = dict(zip(shells, printed, strict=True)) if len(printed) == len(shells) else {}
    exchanges = []
    for at, (call, exchange) in enumerate(zip(calls, made, strict=True)):
        status, error = call.get("status"), first(call, "error")
        if status not in ("ok", "error"):
            exchange = exchange._replace(outcome="cancelled")
        elif at in results and results[at][0]:
            exchange = exchange._replace(flagged=True).exited(*results[at])
        elif status == "ok":
            alone = output if len(calls) == 1 else ""
            exchange = answer(exchange, results[at][1] if at in results else alone, False)
        else:
            exchange = answer(exchange, error, True)
            if exchange.kind == "shell" and exchange.refused_by and len(error) >= CUT_ERROR:
                exchange = exchange.judged("failed")
        spent = call.get("durationMs")
        seconds = spent / 1000 if type(spent) is int and 0 <= spent < 2**40 else None
        exchanges.append(exchange._replace(uid=first(call, "id") or None, seconds=seconds))
    return exchanges


def is_told_by(parent: Exchange, nested: list[Exchange]) -> bool:
    """Whether a script is no more than its calls. One with a fault of its own is a call too."""
    is_explained = parent.outcome == "ok" or any(call.flagged for call in nested)
    return parent.tool == SCRIPT and bool(nested) and is_explained


def _printed_results(output: str) -> list[tuple[int, str]]:
    found = [(int(code), parsed(text)) for text, code in compiled(PRINTED_RESULT).findall(output)]
    return [] if any(text is None for _, text in found) else found
