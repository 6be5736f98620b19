"""The default templates of mini-swe-agent, whose only tool is a shell."""

from pua_lib.detect.exchange import Exchange
from pua_lib.hosts import Format, Host
from pua_lib.hosts.common import CODE, EDGE, as_mapping, first, parsed, strings, tagged
from pua_lib.regexes import compiled

HOST = "mini-swe-agent"
TOOL = "bash"

REJECTED = r"Commands? not executed\. The user rejected"
INTERRUPTED = "Interrupted by user"
# What the interactive agent puts before the person's words.
LEAD_IN = rf"(?:{REJECTED}[^:]{{0,80}}|{INTERRUPTED}|The user added a new task): ?"


class MiniSweAgent(Host):
    name = HOST

    def formats(self) -> list[Format]:
        from pua_lib.hosts.mini_swe_agent import log

        return [Format(log.read, log.recognises)]


def fenced_commands(reply: str) -> list[str]:
    """The commands in a reply's fenced blocks. The agent runs one only if it stands alone."""
    blocks = compiled(r"(?s)```(?:bash|mswea_bash_command)[^\S\n]*+\n(.*?)(\n```|\Z)")
    return [command.strip() for command, closed in blocks.findall(reply) if closed]


def ask(command: str) -> Exchange:
    return Exchange(TOOL, "shell", {"command": command}, command=command)


def answer(exchange: Exchange, text: str, code: int | None, exception: str) -> Exchange | None:
    """None if the text is no result. Version 2 gives `code` and `exception` beside the text."""
    output = _output(text)
    if code is None and (stated := compiled(f"\\s*<returncode>{CODE}").match(text)):
        code = int(stated[1])
    elif stated := compiled(rf'\s*{{\s*"returncode": ?{CODE}').match(text):
        code = int(stated[1]) if code is None else code
        fields = as_mapping(parsed(text.lstrip(), goes_on=True))
        exception = exception or first(fields, "exception_info")
        streams = strings(fields, "output", "output_head", "output_tail")
        output = "\n".join(streams) if fields else text
    if exception == "action was not executed":
        return exchange._replace(outcome="cancelled")
    if code is not None:
        output = "\n".join(filter(None, (output, exception)))
        return exchange.exited(code, output)._replace(timed_out="timed out" in exception)
    if text.startswith("The last command <command>") and "</command> timed out" in text:
        return exchange._replace(outcome="failed", output=output, timed_out=True)
    if compiled(REJECTED).match(text, 0, EDGE):
        return exchange._replace(outcome="refused", refused_by="person", output=text)
    return None


def interjection(text: str) -> str:
    """What the person typed in the middle of a run, if this message has that."""
    lead_in = compiled(LEAD_IN).match(text)
    return text[lead_in.end() :].strip() if lead_in else ""


def _output(text: str) -> str:
    opening = compiled(r"<output(_head)?>\n?").search(text)
    if not opening:
        return text
    if opening[1]:
        return f"{tagged(text, 'output_head')}\n{tagged(text, 'output_tail')}"
    return text[opening.end() :].rsplit("</output>", 1)[0]


def persons_words(first_message: str) -> str:
    """The task statement, without the instructions that the template puts around it."""
    if statement := tagged(first_message, "pr_description"):
        return statement.removeprefix("Consider the following PR description:").strip()
    return first_message.partition("\nYou can execute bash commands")[0].strip()
