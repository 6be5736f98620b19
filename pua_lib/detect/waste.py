"""The facts about a call that only the gap analysis needs. A hook never reads them."""

from collections import Counter
from itertools import pairwise
from typing import Any

from pua_lib.core.events import Call
from pua_lib.core.programs import having
from pua_lib.detect import programs
from pua_lib.detect.command import Command, read_command
from pua_lib.detect.cures import is_garbled, recognise
from pua_lib.detect.diagnosis import LINE, Output
from pua_lib.detect.excerpts import kept_file, kept_job, path_excerpt, with_text
from pua_lib.detect.exchange import Exchange, relative
from pua_lib.detect.names import is_file, tidy
from pua_lib.regexes import compiled

# How many words after the program name its job.
SUBCOMMANDS = dict.fromkeys(programs.RUNNERS, 1) | {
    **dict.fromkeys(("git", "docker", "kubectl", "helm", "terraform", "pip", "pip3", "uv"), 1),
    **dict.fromkeys(("gh", "glab", "aws", "az", "gcloud"), 2),
}

# Each pattern finds a rule's name in a line of a checker's output.
LINT_RULES = (
    r"^\S+\.go:\d+(?::\d+)?: .*\((?!typecheck)([a-z][a-z0-9_]+)\)$",  # golangci-lint
    r"^\S+\.(?:pyi?|ipynb):\S+ ([A-Z]{1,5}\d{3,4})\b",  # flake8, pylint, Ruff in brief
    r"^([A-Z]{1,5}\d{3,4}) (?:\[\*\] )?[A-Z`]",  # Ruff
    r"^\S+\.pyi?:\d+(?::\d+)?: error: .*  \[(?!syntax|import)([a-z-]+)\]$",  # mypy
    r" - error: .*\((report(?!Missing)\w+)\)$",  # Pyright
    r"^\s*\d+:\d+ +[eE]rror:? .*  ([@a-z][\w/-]+)$",  # ESLint
    r"^\S+:\d+:\d+ (lint/\w+/\w+) ",  # Biome
    r"error(?<!\werror) (TS(?!1\d{3}\b|2304|2307)\d{4,5}):",  # tsc, but for syntax and imports
    r"rust-clippy/\S*#(\w+)$",
    r"^\S+\.rb:\d+:\d+: [CWE]: (?:\[\w+\] )?(\w+/\w+):",  # RuboCop
    r"\^-*\^? (SC\d{4})\b",  # ShellCheck
    r"^\S+\.mdx?:\d+(?::\d+)? (?:error )?(MD\d{3})/",  # markdownlint
    r"^✖ .* \[((?:header|subject|body|type|scope)-[a-z-]+)\]$",  # commitlint
)

ESCALATIONS = ("with_escalated_permissions", "dangerouslyDisableSandbox")
# Why a host rejected an edit, from the words that `diagnose` kept.
EDIT_FAULTS = {
    "edit_unread": r"not been read",
    "edit_stale": r"modified",
    "edit_ambiguous": r"Found \d+ |[mM]ultiple occurrences",
}
# Why a rule refused a call, from the first line. Hosts add the command, which may say anything.
OWN_WORDS = r"(?i)^(?:(?!Command: ).)*"
REFUSALS = {
    "hook_crash": r"\(hook errored\)|\]: (?:Traceback |node:internal|\S+: (?:line \d+: |\d+: )?"
    r"(?:can't open file|\S+: (?:(?:command )?not found|No such file)|syntax error))",
    "needs_approval": r"^(?:This command requires approval|Claude requested permissions to use)",
    "permission_rule": r"^(?:Permission (?:to use|for this)|This action was rejected)",
    "hook_test_first": OWN_WORDS + r"(?:\bTDD\b(?![.-])|(?:write|without) (?:\S+ )?failing test)",
    "hook_edit_tool": OWN_WORDS + r"(?:use|with) (?:the )?(?:edit|write)(?:\S*| or \w+) tools?\b",
    "hook_branch": OWN_WORDS + r"commit\w* (?:directly )?(?:on|to) \W?(?:protected|main|master)\b",
    "hook_read_first": OWN_WORDS + r"(?:edit without read|read (?:\S+ ){1,3}before (?:you )?edit)",
    "hook_silent": r"^Hook PreToolUse:\S+ denied this tool$",
    "hook": r"(?i)^.{0,40}(?:PreToolUse|blocked by hook)|^Tool execution blocked:",
}
# The script in the hook's command, or the name with which its message opens.
HOOK_NAME = (
    r"PreToolUse:\S+ hook[^\[]*\[[^\]]*?([\w.-]+\.(?:sh|py|[cm]?js|ts|ps1|rb))\b"
    r"|[^:]*PreToolUse hook: \[?([a-z]+(?:[-_][a-z]+){1,4})[:\]]"
)
# What was denied, where a sandbox has a rule of its own for it.
WALLS = {
    "no_port": r"listen (?:tcp.*: operation not permitted|EPERM)",
    "git_read_only": r"\.git/\S*(?:\.lock|FETCH_HEAD)': (?:Operation not|Permission|Read-only)",
}
# A request of the Model Context Protocol, sent to a server's address.
BY_HAND = (
    r"(?s)(?=.*jsonrpc)(?=.*(?:https?://|localhost|127\.0)).*(?:tools/(?:call|list)|clientInfo)"
)


def waste_facts(call: Call, exchange: Exchange) -> dict[str, Any]:
    command = read_command(exchange.command)
    file = _file(call, exchange, command)
    file = file if file and (not command.steps or kept_file(file, exchange.command)) else None
    is_check = call.check_kind or call.failure_class in ("lint", "build")
    cure, said = recognise(call, exchange)
    # The line with the cause tells more than its consequence, unless a check has failed too.
    if said and call.failure_class not in ("test", "build"):
        call = with_text(call._replace(error=said), exchange.command)
    return {
        "error": call.error,
        "subject": _hook(exchange.output) if call.refused_by == "rule" else call.subject,
        "output_size": len(exchange.output.strip()),
        "job": kept_job(_job(command), exchange.command) if command.steps else None,
        "file": path_excerpt(relative(file, exchange.project), call.kind) if file else None,
        "lint_rule": _lint_rule(exchange.output) if is_check and call.outcome == "failed" else None,
        "habit": cure.name if cure else _habit(call, exchange, command),
    }


def _job(command: Command) -> str:
    steps = (s for s in command.steps if (s.program, s.kind) == (command.program, command.kind))
    if command.program == "Test-Path":  # It only guards the work.
        steps = (s for s in command.steps if s.program in having("searches", "prints"))
    if not (main := next(steps, None)):
        return command.program or ""
    words = main.arguments[2:] if main.arguments[:1] == ("-C",) else main.arguments
    length = SUBCOMMANDS.get(main.program, 0)
    if length == 1 and words[:1] == ("run",) and main.program in programs.RUNNERS:
        length = 2
    job = [main.program]
    for word in words[:length]:
        if not compiled(r"[a-z][a-z0-9:-]{0,23}").fullmatch(word):
            break
        job.append(word)
    return " ".join(job)


def _file(call: Call, exchange: Exchange, command: Command) -> str | None:
    """The path that was not there, or else the one file that the call reads or edits."""
    if exchange.kind != "shell":
        is_about_it = exchange.kind in ("read", "edit") or call.failure_class == "missing_path"
        # What is missing may be the host's own program, which an update has removed.
        is_about_it = is_about_it and "posix_spawn" not in exchange.output[:LINE]
        return exchange.paths[0] if exchange.paths and is_about_it else None
    if call.failure_class == "missing_path":
        # Only a word of the command counts, so that no output is kept.
        blamed = {word.strip("'\"‘’`:") for word in (call.error or "").split()}
        words = (word for step in command.steps for word in step.arguments[:50])
        return next((w for w in words if _is_path(w) and tidy(w) in blamed), None)
    work = [step for step in command.steps if step.joiner != "|" and step.program != "cd"]
    if call.edits or not all(step.program in having("prints") and step.arguments for step in work):
        return None
    # In PowerShell an option's value may come last: `Get-Content a.txt -Encoding UTF8`.
    files = {next(filter(is_file, step.arguments[::-1]), step.arguments[-1]) for step in work}
    return next(filter(_is_path, files), None) if len(files) == 1 else None


def _is_path(word: str) -> bool:
    return len(word) < 200 and bool(compiled(r"(?!\d+$)[\w~./@][\w./\\:@+-]*").fullmatch(word))


def _lint_rule(output: str) -> str | None:
    text = "\n".join(Output(output).lines)
    found = Counter(name for rule in LINT_RULES for name in compiled(f"(?m){rule}").findall(text))
    return max((name for name in found if tidy(name) == name), key=found.__getitem__, default=None)


def _habit(call: Call, exchange: Exchange, command: Command) -> str | None:
    if call.refused_by == "rule":
        return _first(REFUSALS, exchange.output[:LINE].strip().partition("\n")[0])
    if call.kind == "edit" or call.failure_class == "edit_mismatch":
        return _edit_fault(call, exchange) if call.outcome == "failed" else None
    if call.program not in having("utility") and compiled(BY_HAND).match(exchange.command):
        return "mcp_call" if "tools/call" in exchange.command else "mcp_handshake"
    if call.failure_class == "permission" and (wall := _first(WALLS, exchange.output)):
        return wall
    if call.masked and "pipefail" not in exchange.command:
        after_checks = (after for step, after in pairwise(command.steps) if step.kind)
        if any(step.joiner == "|" for step in after_checks):
            return "pipe"
    asked = exchange.arguments.get
    if asked("sandbox_permissions") == "require_escalated" or any(map(asked, ESCALATIONS)):
        return "escalated"
    return "install" if call.installs else None


def _edit_fault(call: Call, exchange: Exchange) -> str | None:
    fault = _first(EDIT_FAULTS, call.error or "")
    if fault or call.failure_class != "edit_mismatch":
        return fault
    # The host quotes the text that it could not find.
    return "edit_garbled" if is_garbled(exchange.output) else "edit_not_found"


def _first(patterns: dict[str, str], text: str) -> str | None:
    return next((name for name, said in patterns.items() if compiled(said).search(text)), None)


def _hook(output: str) -> str | None:
    named = compiled(HOOK_NAME).match(output[:LINE])
    return tidy(named[1] or named[2]) if named else None
