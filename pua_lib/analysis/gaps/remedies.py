"""Learns a fix from what the agent did next: a prefix, a variable, an install or another path."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from pua_lib.analysis.gaps.cost import CHECKS, WINDOW
from pua_lib.core.checks import runs_again
from pua_lib.detect import programs
from pua_lib.detect.shell import Simple, base_name, split
from pua_lib.detect.signature import INSTALLS

LEARNED_FROM = ("missing_program", "missing_module", "permission", "sandbox", "network", "timeout")
# Commands that change the shell for those after them.
ACTIVATION = r"(?:source|\.|export|(?:conda|mamba) activate|nvm use) \S"
# An agent will obey these lines, so a command in one holds only plain words.
PLAIN_WORD = r"""(?:[\w@%+=:,./~$\[\]{}-]|"[\w$:/.~{}\[\],=-]+"|'[\w:/.\[\],=-]+')+"""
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


def remedies(steps: pd.DataFrame, hits: pd.DataFrame) -> pd.DataFrame:
    """A `Remedy` for each hit."""
    columns = ["session", "outcome", "failure_class", "program", "check", "check_kind", "habit"]
    wanted = hits[hits.gap.isin([*LEARNED_FROM, "wrong_path"])]
    near = sorted(
        {at for row in wanted.row for at in range(row, min(row + WINDOW + 1, len(steps)))}
    )
    nearby = steps[[*columns, "command", "file"]].loc[near].astype(object)
    nearby["checks"] = steps.checks.loc[near].fillna("")
    calls = dict(zip(near, nearby.itertuples(), strict=True))
    found, nothing = {}, Remedy()
    for label, row, gap, subject in wanted[["row", "gap", "subject"]].itertuples():
        following = (calls.get(at) for at in range(row + 1, row + WINDOW + 1))
        later = [call for call in following if call and call.session == calls[row].session]
        is_path = gap == "wrong_path"
        found[label] = _path(subject, later) if is_path else _way(calls[row], subject, later)
    rows = [found.get(label, nothing) for label in hits.index.tolist()]
    return pd.DataFrame(rows, hits.index, list(Remedy._fields))


def name_likeness(path: str, other: str) -> float:
    return _likeness(path.rpartition("/")[2], other.rpartition("/")[2])


# A wrong path is a gap only if it recurs, and so do the paths that are tried next.
@lru_cache(maxsize=4096)
def _likeness(text: str, other: str) -> float:
    return SequenceMatcher(None, text, other).ratio()


def _path(wrong: str, later: list[Any]) -> Remedy:
    def likeness(path: str) -> float:
        return _likeness(wrong, path) + name_likeness(wrong, path)

    files = (call.file for call in later[:PATH_WINDOW] if call.outcome == "ok")
    return Remedy(used=max((f for f in files if isinstance(f, str)), key=likeness, default=None))


def _way(hit: Any, subject: str, later: list[Any]) -> Remedy:
    if not isinstance(hit.command, str):
        return Remedy()
    program = subject if hit.failure_class == "missing_program" else hit.program
    setups: list[str] = []
    for call in later:
        if not isinstance(call.command, str):
            continue
        if call.outcome == "ok":
            setups += _installs(call.command)
        is_retry = call.check == hit.check or (
            # Any script runs without a module that it does not import.
            call.program == program
            and (hit.failure_class != "missing_module" or call.check_kind == hit.check_kind)
        )
        is_retry = is_retry or runs_again(hit.checks, call.checks)
        got_past = call.outcome == "ok" or call.failure_class in CHECKS
        # `x || true` succeeds whatever x does.
        if not (is_retry and got_past) or "||" in call.command:
            continue
        escalated = call.habit == "escalated"
        # Outside the sandbox, any way of running it would have worked.
        launch = None if escalated else _launch(call.command, program)
        remedy = Remedy(
            launch=launch if launch not in (_launch(hit.command, program), program) else None,
            setup=_plain(" && ".join(dict.fromkeys(setups))),
            escalated=escalated,
        )
        worked = call.command + "  # outside the sandbox" * escalated
        return remedy._replace(worked=worked) if any(remedy) else Remedy()
    return Remedy()


def _installs(command: str) -> list[str]:
    return [
        " ".join(simple.written)
        for simple in split(command)
        if re.match(INSTALLS, " ".join(programs.launched(simple.words)))
    ]


def one_command(setups: list[str]) -> str | None:
    """`pip install a b` for `pip install a` and `pip install -q b`."""
    packages: dict[str, list[str]] = {}
    for command in (part for setup in setups for part in setup.split(" && ")):
        by_name = re.fullmatch(r"(.+ (?:install|add))((?: -q| [@\w][^ ]*)+)", command)
        start, names = by_name.groups() if by_name else (command, "")
        packages.setdefault(start, []).extend(name for name in names.split() if name != "-q")
    commands = [" ".join([start, *dict.fromkeys(names)]) for start, names in packages.items()]
    return " && ".join(commands[:2]) or None


def _launch(command: str, program: str) -> str | None:
    """The words that reach a program: `uv run pytest` of `cd app && uv run pytest -q`."""
    activations: list[str] = []
    for simple in split(command):
        if words := _up_to(simple, program):
            return _plain(" && ".join([*activations, " ".join(words)]))
        if re.match(ACTIVATION, written := " ".join(simple.written)):
            activations.append(written)
    return None


def _up_to(simple: Simple, program: str) -> tuple[str, ...]:
    run = programs.launched(simple.words)
    names = {base_name(run[0]), program} if run else set()
    # `python3` serves for `python`.
    if run and (len(names) == 1 or all(map(programs.is_python, map(str, names)))):
        words = simple.written[: len(simple.words) - len(run) + 1]
        # A variable whose value was scrubbed cannot be pasted, but the rest of the way can.
        kept = tuple(word for word in words if not re.match(r"\w+=.*(?:\[redacted\]|…)", word))
        return () if "sudo" in words else kept
    return ()


def _plain(command: str) -> str | None:
    words = [word for word in command.split(" ") if word != "&&"]
    is_plain = len(words) <= MOST_WORDS and all(re.fullmatch(PLAIN_WORD, word) for word in words)
    return command if is_plain and not re.search(r"\[(?:redacted|email)\]|://", command) else None
