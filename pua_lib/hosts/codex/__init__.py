"""Codex's folders, tool names, result headers and injected text. Results carry no error flag."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Dialect, Format, LiveHost
from pua_lib.hosts.common import CODE, EDGE, command_line, dig, first, parsed, strings
from pua_lib.regexes import compiled

if TYPE_CHECKING:
    from pua_lib.hosts.hooks import Hooks
    from pua_lib.hosts.install import Installer

HOST = "codex"
DIALECT = Dialect(Path(__file__).with_name("dialect.toml"))

TIMED_OUT = (
    r"(?:(?:failed in sandbox|execution error|exec_command failed|sandbox error)[^\n]*?: )?"
    r"(?:command timed out|Sandbox\(Timeout)"
)
# Codex puts this before a text whose middle it has cut out.
CUT = r"(?:Warning: truncated output .*\n)?(?:Total output lines: \d+\s+)?"
HEADERS = ("Chunk ID:", "Command:", "Wall time:", "Exit code:", "Process ")
PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
# The apps put open files, a selection or a page before this heading.
REQUEST = r"(?m)^## My request(?: for Codex)?:"


class Codex(LiveHost):
    name, title, dialect = HOST, "Codex", DIALECT
    advice = Path(__file__).with_name("advice.toml")
    has_sandbox = True

    def formats(self) -> list[Format]:
        from pua_lib.hosts.codex import exec_log, log

        return [Format(log.read, log.recognises), Format(exec_log.read, exec_log.recognises)]

    def log_folders(self) -> list[Path]:
        return [self.layout.user_folder() / name for name in ("sessions", "archived_sessions")]

    def hooks(self) -> "Hooks":
        from pua_lib.hosts.codex.hook import CodexHooks

        return CodexHooks()

    def installer(self) -> "Installer":
        from pua_lib.hosts.codex.install import CodexInstaller

        return CodexInstaller()


def tool_name(name: str, namespace: str | None) -> str:
    """Only an MCP server's namespace is part of a tool's name."""
    if namespace and namespace.startswith("mcp__"):
        return f"{namespace.rstrip('_')}__{name.lstrip('_')}"
    return name


def ask(tool: str, arguments: Mapping[str, object]) -> Exchange:
    """A tool that takes free text has it as the argument `input`."""
    kind = DIALECT.kind_of(tool)
    if kind == "edit":
        patch = first(arguments, "input", "patch", "command")
        return Exchange(tool, kind, arguments, paths=patched_files(patch))
    if kind != "shell":
        paths = strings(arguments, "path", "file_path", "dir_path", "include")
        return Exchange(tool, kind, arguments, paths=paths)
    words = arguments.get("cmd", arguments.get("command"))
    command = command_line(words)
    if command.startswith(("apply_patch ", "applypatch ")):
        return Exchange(tool, "edit", arguments, paths=patched_files(command))
    folder = first(arguments, "workdir", "working_directory")
    return Exchange(tool, kind, arguments, command=command, folder=folder)


def patched_files(patch: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path.strip() for path in compiled(PATCHED_FILE).findall(patch)))


def answer(exchange: Exchange, text: str) -> Exchange:
    """A shell result that states no status, as in a hook's payload, has an unknown outcome."""
    text = uncut(text)
    header, output = _split(text)
    if code := compiled(rf"(?m)^(?:Process exited with code|Exit code:) {CODE}").findall(header):
        return ended(exchange, int(code[-1]), output)
    if job_started(text):
        return exchange._replace(outcome="running", output=output)
    if exchange.kind in ("shell", "edit") and (wrapped := _unwrap(text)):
        return ended(exchange, *wrapped)
    if stopped := stopped_short(exchange, text):
        return stopped
    done = exchange.kind != "shell" and (exchange.kind != "edit" or text.startswith("Success"))
    return exchange._replace(outcome="ok" if done else "unknown", output=output)


def stopped_short(exchange: Exchange, text: str) -> Exchange | None:
    """The exchange as refused, interrupted or failed, if the text opens with such a message."""
    # A message may quote a long command before its cause.
    edges = text if len(text) <= 2 * EDGE else text[:EDGE] + text[-EDGE:]
    if not (stopped := exchange.by_opening(edges, DIALECT.openings["result"])):
        return None
    has_code = stopped.outcome == "failed" and edges.startswith(("failed in s", "exec_command f"))
    stated = compiled(rf"exit[ _]code: {CODE}").search(edges)
    code = int(stated[1]) if stated and has_code else None
    timed_out = bool(compiled(TIMED_OUT).match(edges))
    return stopped._replace(output=text, exit_code=code, timed_out=timed_out)


def ended(exchange: Exchange, code: int, output: str) -> Exchange:
    """Codex gives the code -1 to a command that it did not start, with the reason as output."""
    stopped = stopped_short(exchange, output) if code == -1 else None
    if stopped and stopped.outcome != "failed":
        return stopped
    timed_out = code != 0 and compiled(TIMED_OUT).match(uncut(output[:EDGE]))
    return exchange.exited(code, output)._replace(timed_out=bool(timed_out))


def uncut(text: str) -> str:
    return compiled(f"^{CUT}").sub("", text, 1) if text.startswith(("Warn", "Total")) else text


def tool_error(exchange: Exchange, text: str) -> Exchange:
    """A rollout's result as failed, if it states no status and opens as an error does."""
    is_open = exchange.outcome in ("ok", "unknown") and exchange.exit_code is None
    if is_open and exchange.kind != "mcp" and DIALECT.opens(text, "tool_error"):
        return exchange._replace(outcome="failed", output=text)
    return exchange


def _split(text: str) -> tuple[str, str]:
    if not text.startswith(HEADERS):
        return "", text
    # Some versions first echo the command, which can quote a header of its own.
    start = max(text.find("\nChunk ID:"), 0) if text.startswith("Command:") else 0
    header, _, output = text[start:].partition("\nOutput:")
    return header, output.removeprefix("\n")


def _unwrap(text: str) -> tuple[int, str] | None:
    if not text.startswith("{"):
        return None
    if (result := parsed(text)) is None:
        # A cut in the middle can break the JSON.
        end = compiled(rf'"metadata":{{"exit_code":{CODE}[^"]*"[^"]*"[^"]*$').search(text[-200:])
        return (int(end[1]), text.replace("\\n", "\n")) if end else None
    code = compiled(CODE).fullmatch(str(dig(result, "metadata", "exit_code")))
    return (int(code[1]), "".join(strings(result, "output"))) if code else None


def job_started(text: str) -> str:
    """The id of the process that a result says is still running, if it does."""
    running = compiled(r"(?m)^Process running with session ID (\w+)").search(_split(uncut(text))[0])
    return running[1] if running else ""


def job_polled(exchange: Exchange) -> str:
    """The id of the process that a call asks after, if it does."""
    return first(exchange.arguments, "session_id") if exchange.tool == "write_stdin" else ""


def agents_collected(exchange: Exchange) -> str:
    """Text that names the sub-agents whose end this call saw or brought about."""
    if exchange.tool in ("close_agent", "interrupt_agent"):
        return first(exchange.arguments, "target", "id")
    return exchange.output if exchange.tool in ("wait", "wait_agent") else ""


def hook_prompt(text: str) -> str:
    """A Stop hook's reason, if the text is one. The host escapes it as XML."""
    if not text.startswith("<hook_prompt"):
        return ""
    from html import unescape

    return unescape(text.partition(">")[2].removesuffix("</hook_prompt>"))


def persons_words(text: str) -> str:
    """What the person wrote in a block of user text."""
    text = text.strip()
    if text.startswith(("#", "<in-app")) and (request := compiled(REQUEST).search(text)):
        return text[request.end() :].strip()
    return "" if text.startswith(DIALECT.lists["injected"]) else text
