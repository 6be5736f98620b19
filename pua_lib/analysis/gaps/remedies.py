"""Learns a fix from what the agent did next: a prefix, a variable, an install or another path."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import NamedTuple

from pua_lib.analysis.gaps.cost import Sequel
from pua_lib.core.checks import runs_again
from pua_lib.detect import programs
from pua_lib.detect.shell import base_name, split
from pua_lib.detect.signature import INSTALLS

INTERPRETERS = r"(?:ba|z|pw)?sh|powershell|cmd|py|python[\d.]*|node|perl|ruby"
# Other names of one program, and other programs for its job, which a hook may want instead.
ALIASES, RIVALS = (r"py|python[\d.]*", r"pip3?"), (r"grep|rg", r"npm|pnpm|yarn|bun")
# Commands that change the shell for those after them.
ACTIVATION = r"(?:source|\.|export|(?:conda|mamba) activate|nvm use) \S"
# An agent will obey these lines, so a command in one holds only plain words.
PLAIN_WORD = r"""(?:[\w@%+=:,./~$\[\]{}-]|\\(?=[\w.])|"[\w$:/.~{}\[\],=-]+"|'[\w:/.\[\],=-]+')+"""
# A program in a temporary folder will not be there next time.
PASSING = r"(?i)(?:^| )[^\s=]*[/\\](?:te?mp|worktrees)[/\\]"
MOST_WORDS = 12
PATH_WINDOW = 5


class Remedy(NamedTuple):
    # The later command that got past the hit.
    worked: str | None = None
    # How that command reached its program: `uv run pytest`, `GOCACHE=/tmp/go go`.
    launch: str | None = None
    # What was installed in between.
    setup: str | None = None
    escalated: bool = False
    # The path that was used in place of a wrong one.
    used: str | None = None


Learner = Callable[[Sequel], Remedy]


def other_path(sequel: Sequel) -> Remedy:
    files = [call.file for call in sequel.later[:PATH_WINDOW] if call.outcome == "ok" and call.file]
    return Remedy(used=next(iter(get_close_matches(sequel.subject, files, 1, 0)), None))


def way(sequel: Sequel) -> Remedy:
    """What was different when the same job first got past the hit."""
    hit, setup = sequel.hit, None
    is_missing, is_refused = hit.failure_class == "missing_program", hit.outcome == "refused"
    name = sequel.subject if is_missing else hit.program
    groups = ALIASES + RIVALS * is_refused
    program = next((it for it in groups if re.fullmatch(it, name)), re.escape(name))
    for call in sequel.later if hit.command and name else ():
        if call.outcome == "ok":
            setup = _install(call.command, name) or setup
        is_same_job = call.check == hit.check or runs_again(hit.checks, call.checks)
        # If the program itself was in the way, it does not matter what it is asked to do.
        is_same_job |= (is_missing or is_refused) and bool(re.fullmatch(program, call.program))
        got_past = call.outcome == "ok" or call.failure_class in ("test", "build", "lint")
        # `x || true` succeeds whatever x does.
        if not (is_same_job and got_past) or "||" in call.command:
            continue
        if call.habit == "escalated":  # Outside the sandbox, any way would have worked.
            return Remedy(f"{call.command}  # outside the sandbox", escalated=True)
        launch = _launch(call.command, program)
        launch = None if launch in (_launch(hit.command, program), name) else launch
        return Remedy(call.command, launch, setup) if launch or setup else Remedy()
    return Remedy()


def _install(command: str, missing: str) -> str | None:
    for simple in split(command):
        run = programs.launched(simple.words)
        if re.match(INSTALLS, " ".join(run)) and run[0] != missing:
            return _plain(" ".join(simple.written))
    return None


def _launch(command: str, program: str) -> str | None:
    """The words that reach a program: `uv run pytest` of `cd app && uv run pytest -q`."""
    activations: list[str] = []
    for simple in split(command):
        run = programs.launched(simple.words)
        if run and re.fullmatch(program, base_name(run[0])):
            way_in = simple.written[: len(simple.words) - len(run) + 1]
            # A variable whose value was not kept cannot be pasted, but the rest of the way can.
            words = [word for word in way_in if not re.match(r"\w+=.*(?:\[redacted\]|…)", word)]
            launch = " && ".join([*activations, " ".join(words)])
            return None if re.search(PASSING, launch) else _plain(launch)
        if re.match(ACTIVATION, written := " ".join(simple.written)):
            activations.append(written)
    return None


def _plain(command: str) -> str | None:
    words = [word for word in command.split(" ") if word != "&&"]
    is_plain = len(words) <= MOST_WORDS and all(re.fullmatch(PLAIN_WORD, word) for word in words)
    return (
        command
        if is_plain and not re.search(r"\[(?:redacted|email)\]|://|--break-|sudo", command)
        else None
    )
