"""What a shell command is for: its check, its main program and its edits."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from pua_lib.core.events import CheckKind
from pua_lib.core.programs import having
from pua_lib.detect import programs
from pua_lib.detect.access import shell_access
from pua_lib.detect.digest import digest
from pua_lib.detect.shell import Simple, split
from pua_lib.detect.upstream import skeleton
from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple


class Invocation(NamedTuple):
    """A simple command without what only launches it (`sudo`, `timeout 60`, `uv run`)."""

    program: str
    arguments: tuple[str, ...]
    kind: CheckKind | None
    simple: Simple

    @property
    def joiner(self) -> str:
        return self.simple.joiner

    @property
    def only_looks(self) -> bool:
        """Whether it runs none of the project's code."""
        is_utility = self.program in having("utility") or self.program in ("git", "where")
        return (is_utility or self.program.startswith(("Get-", "Format-"))) and not self.kind

    @property
    def prints_files(self) -> bool:
        if self.program == "git":
            return not {"diff", "show", "log", "grep", "blame"}.isdisjoint(self.arguments[:4])
        is_first = self.joiner != "|" and not self.simple.writes
        return is_first and (self.program in having("filter") or self.program == "Get-Content")

    @property
    def drops(self) -> Literal["start", "end", "any"] | None:
        """Which lines are lost of what is piped into it. `grep -v` drops only noise."""
        if self.program in having("passes_on") or any(w.startswith("-v") for w in self.arguments):
            return None
        if self.program == "tail" or "-last" in map(str.lower, self.arguments):
            return "start"
        return "end" if self.program in having("cuts") else "any"


class Command(NamedTuple):
    steps: tuple[Invocation, ...] = ()
    # The steps that run a check or the project's code.
    runs: tuple[Invocation, ...] = ()
    program: str | None = None
    kind: CheckKind | None = None
    edits: bool = False
    check: str | None = None
    shape: str | None = None


@lru_cache(maxsize=256)
def read_command(text: str) -> Command:
    simples = split(text)
    steps = tuple(step for simple in simples for step in _steps(simple))
    # `cd` and a trailing `| tail` are not the point of a command, unless there is nothing else.
    work = [step for step in steps if not _is_incidental(step)] or list(steps)
    main = max(work, key=_weight, default=None)
    edits = bool(shell_access(text).edited)
    # The check is what was tried, so an edit or a look that is chained to it makes no new check.
    working = [s for s in work if s.kind or (_weight(s) and (len(work) == 1 or not _edits(s)))]
    tried = [step for step in work if step.kind] or working or work
    check = "\n".join(" ".join((s.program, *s.arguments, *s.simple.heredocs)) for s in tried)
    return Command(
        steps=steps,
        runs=tuple(step for step in working if not step.only_looks),
        program=main.program if main and is_name(main.program) else None,
        kind=main.kind if main else None,
        edits=edits,
        check=digest(check) if check else None,
        shape=digest(skeleton(text)) if text.strip() else None,
    )


def is_name(text: str) -> bool:
    """Whether this can be the name of a program, module or tool, as opposed to free text."""
    return len(text) <= 80 and bool(compiled(r"(?a)[@\w][\w.+/@:-]*").fullmatch(text))


@lru_cache(maxsize=1024)
def _steps(simple: Simple, depth: int = 0) -> list[Invocation]:
    words = programs.launched(simple.run)
    if not words:
        return []
    if depth < programs.MAX_DEPTH:
        if script := programs.shell_script(words, simple.heredocs):
            return _inner_steps(split(script), simple, depth)
        if far := programs.run_elsewhere(words):
            inner = split(far[0]) if len(far) == 1 else [Simple(far, far, (), simple.heredocs)]
            steps = _inner_steps(inner, simple, depth)
            if any(step.kind for step in steps):
                return steps
    kind = programs.check_kind(words[0], words[1:])
    return [Invocation(programs.name_of(words[0]), words[1:], kind, simple)]


def _inner_steps(simples: Sequence[Simple], outer: Simple, depth: int) -> list[Invocation]:
    joined = (simple._replace(joiner=simple.joiner or outer.joiner) for simple in simples)
    return [step for simple in joined for step in _steps(simple, depth + 1)]


def _is_incidental(step: Invocation) -> bool:
    if step.joiner == "|" and (step.program in having("filter") or step.program == "where"):
        return True
    return step.program in having("setup") and not step.simple.writes


def _edits(step: Invocation) -> bool:
    return bool(shell_access(" ".join(step.simple.written)).edited)


def _weight(step: Invocation) -> int:
    if step.kind:
        return {"lint": 2, "build": 3, "test": 4}[step.kind]
    return step.program not in having("utility")
