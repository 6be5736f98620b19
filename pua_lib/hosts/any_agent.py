"""Tool names and result markers for formats that any agent may write, OpenHands' among them."""

from collections.abc import Mapping
from pathlib import Path

from pua_lib.core.events import Kind
from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Dialect, Tool, claude_code, codex, gemini, mini_swe_agent, pi
from pua_lib.hosts.common import CODE, EDGE, command_line, first, parsed, strings, tagged
from pua_lib.regexes import compiled

DIALECT = Dialect(Path(__file__).with_suffix(".toml"))
# Any other host's names are understood too.
KNOWN = {
    name.lower(): tool
    for dialect in (claude_code.DIALECT, codex.DIALECT, pi.DIALECT, gemini.DIALECT, DIALECT)
    for name, tool in dialect.tools.items()
}
CODEX_TOOLS = {name for name, tool in codex.DIALECT.tools.items() if tool.kind != "other"}
# Calling one of these is how an agent ends its turn.
FINISHES = ("finish", "submit", "mark_task_complete", "attempt_completion")

LABEL = r"(?:OBSERVATION:|EXECUTION RESULT of \[[^\]\n]{1,100}\]:)\s?"
FINISHED = rf"\[(?:Command (?:\S+ )?finished|The command completed) with exit code {CODE}"
# This remark quotes the command, so it may span lines.
NOT_RUN = r'" is NOT executed\. [^\n]*+\s*$'
CLOSING_CODE = rf"(?m)^(?:Exit Code:|\(?Command exited with code) {CODE}"
SDK_ERROR = r"\[An error occurred during execution\.\]|Error (?:executing|validating) "
TASK_TAGS = ("pr_description", "issue_description", "issue")
# What an evaluation harness answers in the person's place.
INJECTED = ("Please continue working on the task", "Your command ran successfully")


def kind_of(tool: str) -> Kind:
    return "mcp" if tool.lower().startswith("mcp_") else KNOWN.get(tool.lower(), Tool()).kind


def ask(tool: str, arguments: Mapping[str, object]) -> Exchange:
    if tool in CODEX_TOOLS and tool not in ("Bash", "read_file"):
        return codex.ask(tool, arguments)
    kind = kind_of(tool)
    if kind == "shell":
        words = arguments.get("command") or first(arguments, "cmd", "keystrokes", "input")
        command = command_line(words).strip()
        if code := first(arguments, "code"):
            command = command or f"python <<'CELL'\n{code}\nCELL"
        folder = first(arguments, "workdir", "dir_path", "directory", "cwd")
        return Exchange(tool, kind, arguments, command=command, folder=folder)
    if kind == "edit" and arguments.get("command") == "view":
        kind = "read"
    paths = strings(arguments, "path", "file_path", "filePath", "absolute_path", "notebook_path")
    return Exchange(tool, kind, arguments, paths=paths)


def answer(exchange: Exchange, text: str) -> Exchange:
    """The outcome is unknown where a command's result states none."""
    if label := compiled(LABEL).match(text):
        text = text[label.end() :]
    exchange = exchange._replace(output=text)
    if exchange.kind == "shell" and (stated := _remarked(exchange) or _stated(exchange)):
        return stated
    if text.startswith(("<tool_use_error>", "The user doesn")):
        return claude_code.answer(exchange, text, True, {})
    # A command's output may open with any word, but a tool's own message means it.
    opening = r"ERROR\b" if exchange.kind == "shell" else r"ERROR\b|[Ee]rror:"
    if error := compiled(rf"\s*+(?:{opening}|{SDK_ERROR}):?\s*").match(text):
        return exchange._replace(outcome="failed", flagged=True, output=text[error.end() :])
    if exchange.kind != "shell" and DIALECT.opens(text, "editor_error"):
        return exchange._replace(outcome="failed", flagged=True)
    if exchange.tool in CODEX_TOOLS and (told := codex.answer(exchange, text)).outcome != "unknown":
        return told
    return exchange if exchange.kind == "shell" else exchange._replace(outcome="ok")


def _remarked(exchange: Exchange) -> Exchange | None:
    if compiled(NOT_RUN).search(exchange.output[-EDGE:]):
        return exchange._replace(outcome="cancelled")
    lines = exchange.output.rstrip().rsplit("\n", 6)
    remarks = ""
    while lines and DIALECT.opens(lines[-1], "remark"):
        remarks = f"{lines.pop()[:EDGE]}\n{remarks}"
    # Early versions put the remark right behind output that ends in no newline.
    if lines and not remarks and (last := compiled(rf"{FINISHED}\.?\]$").search(lines[-1][-100:])):
        remarks, lines[-1] = last[0], lines[-1].removesuffix(last[0])
    output = "\n".join(lines)
    if going := exchange.by_opening(remarks, DIALECT.openings["unfinished"]):
        return going._replace(output=output, timed_out=going.outcome == "failed")
    if not (codes := compiled(FINISHED).findall(remarks)):
        return None
    # OpenHands has no code yet for a command that is still going.
    if codes[-1] == "-1":
        return exchange._replace(outcome="running", output=output)
    return exchange.exited(int(codes[-1]), output)


def _stated(exchange: Exchange) -> Exchange | None:
    """An exit code as the other hosts write it, or in a JSON object."""
    text = exchange.output
    if compiled(rf"Exit code {CODE}").match(text):
        ended = claude_code.answer(exchange, text, True, {})
        return ended._replace(flagged=ended.exit_code != 0)
    told = codex.answer(exchange, text) if text.startswith(codex.HEADERS) else None
    if told and told.outcome != "unknown":
        return told
    if code := compiled(CLOSING_CODE).findall(text[-200:]):
        return exchange.exited(int(code[-1]), text)
    if text.startswith("{"):
        if (result := parsed(text)) is None:
            return None
        if (number := exit_code(result)) is not None:
            streams = strings(result, "output", "output_head", "output_tail", "stdout", "stderr")
            return exchange.exited(number, "\n".join(streams))
    return mini_swe_agent.answer(exchange, text, None, "")


def exit_code(fields: Mapping[str, object]) -> int | None:
    values = (fields.get(name) for name in ("exit_code", "exitCode", "returncode", "return_code"))
    stated = (compiled(rf"{CODE}(?:\.0)?").fullmatch(str(value)) for value in values)
    return next((int(code[1]) for code in stated if code), None)


def written_calls(reply: str) -> list[tuple[str, dict[str, object]]]:
    """The calls of a model without native tools, which OpenHands has it write as tags."""
    calls = []
    for call in reply.split("<function=")[1:]:
        tool, _, body = call.partition("</function>")[0].partition(">")
        pairs = (part.partition(">") for part in body.split("<parameter=")[1:])
        arguments: dict[str, object] = {
            name: rest.partition("</parameter>")[0].strip("\n") for name, _, rest in pairs
        }
        calls.append((tool, arguments))
    return calls


def persons_words(text: str) -> str:
    """What the person wrote, or the task statement without the template around it."""
    if text.startswith(INJECTED):
        return ""
    statement = next(filter(None, (tagged(text, tag) for tag in TASK_TAGS)), text)
    return codex.persons_words(claude_code.persons_words(statement))
