"""A tool call with its text, on its way from a log or a hook to `detect`. It is never stored."""

import posixpath
from collections.abc import Mapping
from functools import lru_cache
from typing import Self

from pua_lib.core.events import Kind, Outcome, Refuser
from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple

# An outcome, or for a refusal who refused.
Verdict = Outcome | Refuser
# Verdicts by a pattern for how a host's message opens. The first that matches counts.
Openings = Mapping[str, Verdict]


class Exchange(NamedTuple):
    """A call and its result in terms that are the same for every host."""

    tool: str
    kind: Kind
    arguments: Mapping[str, object]
    # The shell command, without a `bash -lc` wrapper.
    command: str = ""
    # Files, folders and globs that the call names; for a patch, the files that it changes.
    paths: tuple[str, ...] = ()
    # What the model was shown, less the host's own header or footer about the exit code.
    output: str = ""
    # What the host says happened. `detect` may overrule it: a masked failure, an empty search.
    outcome: Outcome = "unknown"
    exit_code: int | None = None
    # Whether the host marked the result as an error, which it also does for refusals.
    flagged: bool = False
    timed_out: bool = False
    refused_by: Refuser | None = None
    uid: str | None = None
    time: float | None = None
    seconds: float | None = None
    # The folder in which the host ran a shell call, as logged, where it names one.
    folder: str = ""
    # What an edit replaces and what it writes, where its arguments do not hold them.
    texts: tuple[str, ...] = ()
    # The project's folder, against which paths are judged.
    project: str | None = None

    def exited(self, code: int, output: str) -> Self:
        return self._replace(outcome="failed" if code else "ok", exit_code=code, output=output)

    def judged(self, verdict: Verdict) -> Self:
        if verdict == "person" or verdict == "rule":
            return self._replace(outcome="refused", refused_by=verdict)
        return self._replace(outcome=verdict, refused_by=None)

    def by_opening(self, text: str, openings: Openings) -> Self | None:
        matching = (verdict for it, verdict in openings.items() if compiled(it).match(text))
        return next(map(self.judged, matching), None)


@lru_cache(maxsize=1024)
def relative(path: str, project: str | None) -> str:
    """The same in every clone and worktree, and with either slash."""
    root = project.replace("\\", "/").rstrip("/") + "/" if project else ""
    return posixpath.normpath(path.replace("\\", "/")).removeprefix(root)
