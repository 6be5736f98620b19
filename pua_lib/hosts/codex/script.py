"""Codex's code mode, in which the model writes JavaScript that calls the tools."""

import re

from pua_lib.core.events import Kind
from pua_lib.detect.command import read_command
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.inferred import shows_failure
from pua_lib.detect.outcome import is_empty_answer
from pua_lib.hosts import codex
from pua_lib.hosts.common import CODE, first, parsed
from pua_lib.regexes import compiled

SCRIPT = "exec"
WAIT = "wait"

LITERAL = r"""(["'`])((?:(?!\1)[^\\]|\\.)*+)"""
COMMAND = rf"""(?s)\b(?:cmd|command)["']?\s{{0,9}}:\s{{0,9}}{LITERAL}"""
FOLDER = rf"""\bworkdir["']?\s{{0,9}}:\s{{0,9}}{LITERAL}"""
# What stands before a string that is no command.
NO_COMMAND = r"""(?:(?:workdir|justification|label|name|chars)["']?:|text\(|Error\(|\+)\s*$"""
BY_WEIGHT: tuple[Kind, ...] = ("shell", "edit", "web", "mcp", "subagent", "read")
CATCHES = r"\b(?:catch|allSettled)\b"
LOOPS = r"\b(?:for|while|function|map|forEach)\b|=>"
# So many of a script's commands and failures are examined.
MAX_SUSPECTS = 20
ESCAPES = {"n": "\n", "t": "\t"}
# How `shell_command` opens its result, also inside a JSON string. A label may stand before it.
RESULT = (
    rf"Exit code: {CODE}(\r?\n|\\n)"
    r"(?:(?:Wall time|Total output lines):? [\w. ]{1,40}\2){0,2}Output:\2?"
)
# A script that prints an exit code after a label of its own, as in `exit=${r.exit_code}`.
LABEL = r"""(?:[`"'}]|\\n)([^`"'{}\\\n]{2,30}?)(?:\$\{|["'] ?\+ ?)\w{1,40}\.exit_code\b"""


def ask(script: str) -> Exchange:
    """A script as one call, of the weightiest kind of tool in it."""
    called = kinds(script)
    kind = weightiest(called)
    paths = codex.patched_files(_unescape(script).replace('"', "\n")) if "edit" in called else ()
    command = "\n".join(_commands(script)) if kind == "shell" else ""
    folders = {_unescape(text) for _, text in compiled(FOLDER).findall(script)}
    folder = folders.pop() if len(folders) == 1 else ""
    return Exchange(SCRIPT, kind, {"input": script}, command=command, paths=paths, folder=folder)


def kinds(script: str) -> set[Kind]:
    return {codex.DIALECT.kind_of(tool) for tool in _tools(script)}


def weightiest(called: set[Kind]) -> Kind:
    return next((kind for kind in BY_WEIGHT if kind in called), "other")


def _tools(script: str) -> set[str]:
    return set(compiled(r"\btools\.(\w+)").findall(script))


def _commands(script: str) -> list[str]:
    return [_unescape(text) for _, text in compiled(COMMAND).findall(script)]


def _listed_commands(script: str) -> list[str]:
    """Commands that a script keeps in a variable or a list: its strings of several words."""
    if not _tools(script) & {"shell_command", "exec_command"}:
        return []
    commands = []
    for found in compiled(rf"(?s){LITERAL}\1?").finditer(script):
        before, text = script[max(found.start() - 20, 0) : found.start()], found[2]
        is_command = " " in text.strip() and not text.startswith("*** Begin Patch")
        if is_command and not compiled(NO_COMMAND).search(before):
            commands.append(text if before.endswith("String.raw") else _unescape(text))
    return commands


def answer(exchange: Exchange, text: str, script: str, has_items: bool = False) -> Exchange:
    """The header speaks of the script alone. With `has_items`, each command that ends is logged."""
    if not text.startswith("Script "):
        exchange = exchange._replace(output=text)
        return codex.stopped_short(exchange, text) or codex.tool_error(exchange, text)
    header, _, output = text.partition("\nOutput:")
    exchange = exchange._replace(output=(output := output.lstrip("\n")))
    if text.startswith("Script terminated"):
        return exchange._replace(outcome="interrupted")
    if exchange.kind != "shell" and not text.startswith("Script failed"):
        return exchange._replace(outcome="running" if job_started(header) else "ok")
    commands = _commands(script) or _listed_commands(script)
    if exchange.kind == "shell" and not exchange.command:
        exchange = exchange._replace(command="\n".join(commands))
    if text.startswith("Script failed"):
        return _failed(exchange, output, commands)
    if not has_items and (results := _results(output, script)):
        return _decisive(exchange, results, commands)
    if job_started(header) or has_items or compiled(r'"session_id": ?\d').search(output):
        return exchange._replace(outcome="running")
    # `shell_command` throws unless its command exits with 0, but `exec_command` never does.
    may_hide = _tools(script) & {"exec_command", "write_stdin"} or compiled(CATCHES).search(script)
    if not may_hide:
        return exchange._replace(outcome="ok")
    # Only a failure can be told from the output: a command that shows none may still be running.
    return exchange._replace(outcome="failed") if shows_failure(exchange) else exchange


def _failed(exchange: Exchange, output: str, commands: list[str]) -> Exchange:
    printed, marker, error = output.rpartition("Script error:")
    if not marker:
        # The cause went with the middle of a long output.
        return exchange._replace(outcome="failed")
    error = error.strip().removeprefix("Error: ")
    if bare := compiled(f"Exit code: {CODE}").fullmatch(error):
        return _decisive(exchange, [(int(bare[1]), "")], commands)
    if compiled(RESULT).match(error):
        thrown = _results(error, "tools.")
        if thrown[0][1].startswith(("Failed to write file", "Failed to delete file")):
            return codex.ended(exchange._replace(kind="edit", command=""), *thrown[0])
        # Commands that are awaited one by one have printed all that came before.
        earlier = _results(printed, "")
        if earlier:
            return _decisive(exchange, earlier + thrown, commands[: len(earlier) + 1])
        return _decisive(exchange, thrown, commands)
    if error.startswith(("apply_patch", "patch rejected")):
        exchange = exchange._replace(kind="edit", command="")
    # A fault in the JavaScript is no failure of the tools that it names.
    own_fault = exchange._replace(kind="other", command="", outcome="failed", output=error)
    return codex.stopped_short(exchange, error) or own_fault


def _decisive(exchange: Exchange, results: list[tuple[int, str]], commands: list[str]) -> Exchange:
    """One outcome for several commands: the first failure that is more than a search's "no"."""
    failures = [at for at, (code, _) in enumerate(results) if code]
    if not failures:
        return codex.ended(exchange, 0, "\n".join(dict.fromkeys(text for _, text in results)))
    if len(commands) < 2:
        return codex.ended(exchange, *results[failures[0]])
    are_paired, answered = len(results) == len(commands), ""
    for at in failures[:MAX_SUSPECTS]:
        failed = codex.ended(exchange, *results[at])
        suspects = [commands[at]] if are_paired else commands[:MAX_SUSPECTS]
        answered = next((c for c in suspects if is_empty_answer(failed, read_command(c))), "")
        if not answered:
            return failed._replace(command=commands[at]) if are_paired else failed
    # An exit code is read as that of the last command.
    others = (command for command in commands if command != answered)
    return failed._replace(command="\n".join([*others, answered]))


def _results(output: str, script: str) -> list[tuple[int, str]]:
    """Exit code and output of each command whose result the script printed."""
    results = []
    parts = compiled(RESULT).split(output)
    for code, newline, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        is_quoted = newline == "\\n"
        results.append((int(code), _json_string(rest) if is_quoted else _without_label(rest)))
    if results and not _tools(script) & {"exec_command", "write_stdin"}:
        # After a lone command's header, any other is part of its output.
        is_lone = script.count("tools.") == 1 and not compiled(LOOPS).search(script)
        if is_lone and parts[2] != "\\n":
            return [(results[0][0], compiled(RESULT).split(output, 1)[-1])]
        return results
    parts = compiled(rf'(?<!\\)"exit_code": ?{CODE}').split(output)
    if len(parts) > 1:
        after = (compiled(r'"output": ?"').split(rest, 1) for rest in parts[2::2])
        texts = (_json_string(each[1]) if each[1:] else output for each in after)
        return list(zip(map(int, parts[1::2]), texts, strict=True))
    if "exit_code" in script and (label := compiled(LABEL).search(script)) and label[1].strip():
        parts = re.split(rf"{re.escape(label[1])}{CODE}", output)
        rest = "".join(parts[::2]).strip()
        return [(int(code), rest) for code in parts[1::2]]
    return results


def _without_label(output: str) -> str:
    """Less the heading, such as `--- 2 ---`, that a script printed before its next result."""
    body, _, last = output.rstrip().rpartition("\n")
    return body if compiled(r"(?:-{3}|={3}|#+ ).{0,80}").fullmatch(last) else output


def _json_string(rest: str) -> str:
    """The JSON string whose opening quote stood just before this text."""
    text: str | None = parsed(f'"{rest}', goes_on=True)
    return _unescape(rest) if text is None else text


def job_started(text: str) -> str:
    running = compiled(r"Script running with cell ID (\w+)").match(text)
    return f"cell {running[1]}" if running else ""


def job_polled(exchange: Exchange) -> str:
    cell = first(exchange.arguments, "cell_id") if exchange.tool == WAIT else ""
    return cell and f"cell {cell}"


def processes(text: str) -> list[str]:
    """The ids of the running processes that a script polls, or that its output names."""
    found: list[str] = compiled(r"""\bsession_id["']?: ?(\d{1,12})\b""").findall(text)
    return found


def _unescape(literal: str) -> str:
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), literal)
