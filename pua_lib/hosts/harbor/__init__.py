"""What Harbor's converters and its own agent, Terminus, write into an ATIF trajectory."""

from collections.abc import Mapping

from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Format, Host, any_agent, claude_code, mini_swe_agent, swe_agent
from pua_lib.hosts.codex import script as codex_script
from pua_lib.hosts.common import dig, first, tagged
from pua_lib.hosts.shapes import as_object
from pua_lib.regexes import compiled

HOST = "atif"

SWE_AGENT_TOOL, TERMINUS_TOOL = "swe_agent_action", "bash_command"
RESULT_OPENING = r"\s*<returncode>|New Terminal Output:|Current Terminal Screen:"
FLAG = "[error] tool reported failure"
# What the converter of Claude Code's logs appends to a result.
APPENDIX = r"(?:^|\n\n)\[(?:stdout\]\n|stderr\]\n|metadata\] \{|error\] tool reported)"
# A terminal's heading, its prompts and its echo of what was typed.
TERMINAL = (
    r"(?m)^(?:New Terminal Output:|Current Terminal Screen:|>(?: .*)?"
    r"|(?:\(\S{1,40}\) )?[\w-]{1,40}@[\w.-]{1,70}:\S{1,200}[#$](?: .*)?)$\n?"
)


class Harbor(Host):
    name = HOST

    def formats(self) -> list[Format]:
        from pua_lib.hosts.harbor import log

        return [Format(log.read, log.recognises)]


def ask(tool: str, arguments: Mapping[str, object]) -> Exchange:
    if tool == SWE_AGENT_TOOL:
        return swe_agent.ask(first(arguments, "raw_action"))._replace(tool=tool)
    if tool == codex_script.SCRIPT and (script := first(arguments, "input")):
        return codex_script.ask(script)
    return any_agent.ask(tool, arguments)


def written_calls(reply: str) -> list[tuple[str, dict[str, object]]]:
    """The calls in a reply's text, for agents that save it as the model wrote it."""
    if calls := any_agent.written_calls(reply):
        return calls
    # Terminus asks for JSON or for XML, and the model may put words or a fence around either.
    plan = as_object(reply[reply.find("{") : reply.rfind("}") + 1])
    listed = plan.get("commands")
    typed = [dig(each, "keystrokes") for each in listed] if isinstance(listed, list) else []
    for part in reply.split("<keystrokes")[1:]:
        typed.append(part.partition(">")[2].partition("</keystrokes>")[0])
    calls = [(TERMINUS_TOOL, {"keystrokes": keys}) for keys in typed if isinstance(keys, str)]
    if plan.get("task_complete") is True or tagged(reply, "task_complete") == "true":
        calls.append(("mark_task_complete", {}))
    fenced = mini_swe_agent.fenced_commands(reply)
    return calls or [(mini_swe_agent.TOOL, {"command": each}) for each in fenced if not fenced[1:]]


def is_result(message: str) -> bool:
    """Whether a message in the person's place is what a written call brought."""
    return bool(compiled(rf"{any_agent.LABEL}|{RESULT_OPENING}").match(message))


def finishes(exchange: Exchange) -> bool:
    submits = exchange.tool == SWE_AGENT_TOOL and swe_agent.ends_run(exchange.command)
    submits |= exchange.command.startswith("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    return submits or exchange.tool in any_agent.FINISHES


def answer(exchange: Exchange, text: str, extra: Mapping[str, object], agent: str) -> Exchange:
    """ATIF has no field for a status, so each agent has its own way, in `extra` or in the text."""
    flags = (extra.get(name) for name in ("tool_result_is_error", "is_error"))
    flagged = any(flag is True for flag in flags) or text.endswith(FLAG)
    if (code := any_agent.exit_code(extra)) is not None:
        return exchange.exited(code, text)
    if agent == claude_code.HOST:
        own = compiled(APPENDIX).split(text, 1)[0]
        return claude_code.answer(exchange, own, flagged, {})
    if exchange.tool == SWE_AGENT_TOOL:
        return swe_agent.answer(exchange, text)
    if exchange.tool == codex_script.SCRIPT and text.startswith("Script "):
        return codex_script.answer(exchange, text, first(exchange.arguments, "input"))
    if exchange.tool == TERMINUS_TOOL:
        text = compiled(TERMINAL).sub("", text)
    answered = any_agent.answer(exchange, text)
    if flagged and answered.outcome in ("ok", "unknown"):
        return answered._replace(outcome="failed", flagged=True)
    return answered


def persons_words(text: str) -> str:
    """Terminus puts the task between its instructions and the first screen."""
    task = text.partition("\nTask Description:\n")[2].partition("\nCurrent terminal state:")[0]
    return any_agent.persons_words(task or text)
