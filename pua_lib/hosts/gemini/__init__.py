"""Gemini CLI's folders, tool names and result markers."""

from pathlib import Path
from typing import TYPE_CHECKING

from pua_lib.core.events import Outcome
from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Dialect, Format, LiveHost, user_folder
from pua_lib.hosts.common import CODE, EDGE
from pua_lib.regexes import compiled

if TYPE_CHECKING:
    from pua_lib.hosts.hooks import Hooks
    from pua_lib.hosts.install import Installer

HOST = "gemini-cli"
DIALECT = Dialect(Path(__file__).with_name("dialect.toml"))

# What follows a command's output. Older versions write every line, with `(none)` for no value.
FOOTER = (
    rf"(?:\nError: \(none\))?(?:\nExit Code: (?:{CODE}|\(none\)))?(?:\nSignal: (\S+))?"
    r"(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: \S+)?\Z"
)


class Gemini(LiveHost):
    name, title, dialect = HOST, "Gemini CLI", DIALECT
    notes = "GEMINI.md"

    def formats(self) -> list[Format]:
        from pua_lib.hosts.gemini import log

        return [Format(log.read, log.recognises)]

    def log_folders(self) -> list[Path]:
        """Under the macOS sandbox, they lie in `.cache`."""
        home = user_folder("GEMINI_CLI_HOME", "~")
        return [f for at in (home, home / ".cache") for f in sorted(at.glob(".gemini/tmp/*/chats"))]

    def hooks(self) -> "Hooks":
        from pua_lib.hosts.gemini.hook import GeminiHooks

        return GeminiHooks()

    def installer(self) -> "Installer":
        from pua_lib.hosts.gemini.install import GeminiInstaller

        return GeminiInstaller()


def project_file(log: Path) -> Path | None:
    """The file that names a log's project. A sub-agent's log lies one folder further down."""
    chats = [folder for folder in log.parents[:2] if folder.name == "chats"]
    return chats[-1].parent / ".project_root" if chats else None


ask = DIALECT.ask


def persons_words(text: str) -> str:
    """What the person wrote. A hook's context may stand before or after it."""
    text = compiled(r"(?s)<hook_context>.*?(?:</hook_context>|\Z)").sub("", text).strip()
    return "" if DIALECT.opens(text, "injected") else text


def answer(exchange: Exchange, text: str, status: str) -> Exchange:
    if text.startswith("Output too large. "):
        text = text.partition("\n")[2]
    if text.startswith("<untrusted_context>\n"):
        text = text.partition("\n")[2].rsplit("\n</untrusted_context>", 1)[0]
    if text.endswith("</hook_context>"):
        # A hook can add words to an error only by blocking the result and repeating it.
        text = text.rsplit("\n\n<hook_context>", 1)[0].removeprefix("Tool result blocked: ")
    flagged = status != "success"
    outcome: Outcome = "failed" if flagged else "ok"
    exchange = exchange._replace(outcome=outcome, flagged=flagged, output=text)
    if stopped := exchange.by_opening(text[:EDGE], DIALECT.openings.get(status, {})):
        return stopped
    if exchange.kind != "shell":
        return exchange
    if text.startswith("Command was automatically cancelled"):
        return exchange._replace(outcome="failed", timed_out=True)
    footer = compiled(FOOTER).search(text, max(len(text) - EDGE, 0))
    assert footer  # All of it is optional.
    output = text[: footer.start()]
    if output.startswith("Command: "):
        output = output.partition("\nDirectory: ")[2].partition("\n")[2]
    output = output.removeprefix("Output: ")
    exchange = exchange._replace(output="" if output == "(empty)" else output)
    if footer[2] not in (None, "(none)") and not int(footer[1] or 0):
        return exchange._replace(outcome="failed")
    return exchange.exited(int(footer[1]), exchange.output) if footer[1] else exchange
