"""The facts about a call that only the gap analysis needs. A hook never reads them."""

import posixpath
from collections import Counter
from itertools import pairwise
from typing import Any

from pua_lib.core.events import Call
from pua_lib.core.programs import having
from pua_lib.detect import programs
from pua_lib.detect.command import Command, read_command
from pua_lib.detect.diagnosis import Output
from pua_lib.detect.excerpts import kept_file, kept_job, path_excerpt, with_text
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.names import tidy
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
    r"\berror (TS(?!1\d{3}\b|2304|2307)\d{4,5}):",  # tsc, but for broken syntax and imports
    r"rust-clippy/\S*#(\w+)$",
    r"^\S+\.rb:\d+:\d+: [CWE]: (?:\[\w+\] )?(\w+/\w+):",  # RuboCop
    r"\^-*\^? (SC\d{4})\b",  # ShellCheck
)

ZSH = r"^(?:\S*zsh|\(eval\)):(?:\w+:)?(?:\d+:)? "
NOT_A_CMDLET = r"' is not recognized as (?:a|the) name of a cmdlet"
# What a shell says to a habit from bash.
SHELL_HABITS = {
    "zsh_glob": ZSH + "no matches found: ",
    "zsh_equals": ZSH + r"=\S* not found",
    "zsh_variable": ZSH + "read-only variable: ",
    "zsh_syntax": ZSH + r"(?:bad substitution|bad option: -[ap]|-p: no coprocess"
    r"|command not found: (?:mapfile|readarray|shopt)$)",
    "powershell_chain": r"The token '(?:&&|\|\|)' is not a valid statement separator",
    "powershell_heredoc": r"Missing file specification after redirection operator"
    r"|The '<' operator is reserved for future use",
    "powershell_variable": rf"'(?:export|source|[A-Z_]+=\S*){NOT_A_CMDLET}",
    "powershell_program": rf"'(?:grep|head|tail|sed|awk|wc|which|touch|xargs|chmod|true)"
    rf"{NOT_A_CMDLET}",
    "powershell_option": r"A parameter cannot be found that matches parameter name "
    r"'(?:la|al|lah|lh|rf|fr)'",
    "powershell_null": r"Could not find a part of the path '\w:\\dev\\null'",
}
SHELL_CUES = ("zsh:", "(eval):", "cmdlet", "separator", "operator", "parameter", "dev\\null")
ESCALATIONS = ("with_escalated_permissions", "dangerouslyDisableSandbox")
# Why a host rejected an edit, from the words that `diagnose` kept.
EDIT_HABITS = {
    "edit_unread": r"not been read",
    "edit_stale": r"modified",
    "edit_ambiguous": r"Found \d+ |[mM]ultiple occurrences",
}


def waste_facts(call: Call, exchange: Exchange, project: str | None) -> dict[str, Any]:
    command = read_command(exchange.command) if exchange.command else Command()
    file = _file(call, exchange, command)
    file = file if file and (not command.steps or kept_file(file, exchange.command)) else None
    is_check = call.check_kind or call.failure_class in ("lint", "build")
    habit, complaint = _mismatch(call, exchange) if command.steps else (None, None)
    habit = habit or (_shell_habit(call, exchange, command) if command.steps else _edit_habit(call))
    # The shell may refuse one part of a command, and the rest still succeed.
    if complaint and not call.error:
        call = with_text(call._replace(error=complaint), exchange.command)
    return {
        "error": call.error,
        "output_size": len(exchange.output.strip()),
        "job": kept_job(_job(command), exchange.command) if command.steps else None,
        "file": path_excerpt(_relative(file, project), call.kind) if file else None,
        "lint_rule": _lint_rule(exchange.output) if is_check and call.outcome == "failed" else None,
        "habit": habit,
    }


def _job(command: Command) -> str:
    steps = (s for s in command.steps if (s.program, s.kind) == (command.program, command.kind))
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
        return exchange.paths[0] if exchange.paths and is_about_it else None
    if call.failure_class == "missing_path":
        # Only a word of the command counts, so that no output is kept.
        blamed = {word.strip("'\"‘’`:") for word in (call.error or "").split()}
        words = (word for step in command.steps for word in step.arguments[:50])
        return next((w for w in words if _is_path(w) and tidy(w) in blamed), None)
    work = [step for step in command.steps if step.joiner != "|" and step.program != "cd"]
    if call.edits or not all(step.program in having("prints") and step.arguments for step in work):
        return None
    files = {step.arguments[-1] for step in work}
    return next(filter(_is_path, files), None) if len(files) == 1 else None


def _is_path(word: str) -> bool:
    return len(word) < 200 and bool(compiled(r"(?!\d+$)[\w~./@][\w./\\:@+-]*").fullmatch(word))


def _relative(path: str, project: str | None) -> str:
    """The same in every clone and worktree."""
    root = project.replace("\\", "/").rstrip("/") + "/" if project else ""
    return posixpath.normpath(path.replace("\\", "/")).removeprefix(root)


def _lint_rule(output: str) -> str | None:
    text = "\n".join(Output(output).lines)
    found = Counter(name for rule in LINT_RULES for name in compiled(f"(?m){rule}").findall(text))
    return max((name for name in found if tidy(name) == name), key=found.__getitem__, default=None)


def _edit_habit(call: Call) -> str | None:
    if call.kind != "edit" or call.outcome != "failed":
        return None
    causes = (name for name, said in EDIT_HABITS.items() if compiled(said).search(call.error or ""))
    return next(causes, "edit_not_found" if call.failure_class == "edit_mismatch" else None)


def _shell_habit(call: Call, exchange: Exchange, command: Command) -> str | None:
    steps = command.steps
    if call.failure_class == "edit_mismatch":
        return "edit_not_found"
    if call.masked and "pipefail" not in exchange.command:
        after_checks = (after for step, after in pairwise(steps) if step.kind)
        if any(step.joiner == "|" for step in after_checks):
            return "pipe"
    asked = exchange.arguments.get
    if asked("sandbox_permissions") == "require_escalated" or any(map(asked, ESCALATIONS)):
        return "escalated"
    return "install" if call.installs else None


def _mismatch(call: Call, exchange: Exchange) -> tuple[str | None, str | None]:
    """A habit from another shell, and the line that complains of it."""
    if not _has_shell_cue(exchange.output[:2000] + exchange.output[2000:][-2000:]):
        return None, None
    for line in filter(_has_shell_cue, Output(exchange.output).lines):
        for habit, said in SHELL_HABITS.items():
            if (match := compiled(said).search(line)) and _is_own(match.string, call, exchange):
                return habit, line
    return None, None


def _has_shell_cue(text: str) -> bool:
    return any(map(text.__contains__, SHELL_CUES))


def _is_own(line: str, call: Call, exchange: Exchange) -> bool:
    """A command that went well may only have printed a log that holds the complaint."""
    if call.outcome == "failed":
        return True
    if blamed := compiled(r"found: (\S+)|: (=\S*) not found|term '(\S+)'").search(line):
        # zsh names a pattern after it has filled in the variables.
        return (blamed[1] or blamed[2] or blamed[3]).rpartition("/")[2] in exchange.command
    return call.program not in (*having("prints"), "grep", "rg", "git")
