"""The fields of the own-agent format, as its reader and `Monitor` both understand them."""

from collections.abc import Callable
from typing import NamedTuple

from pua_lib.core.events import Kind, Outcome
from pua_lib.detect.exchange import Exchange

VERSION = 1


class CallFields(NamedTuple):
    tool: str = ""
    kind: Kind | None = None
    command: str = ""
    paths: tuple[str, ...] = ()
    output: str = ""
    exit_code: int | None = None
    outcome: Outcome | None = None
    seconds: float | None = None
    # Of an edit: the text that it replaces, and what it writes.
    old: str = ""
    new: str = ""

    def exchange(self, kind_of: Callable[[str], Kind]) -> Exchange:
        kind = self.kind or ("shell" if self.command else kind_of(self.tool))
        code = self.exit_code
        outcome = self.outcome or ("unknown" if code is None else "failed" if code else "ok")
        return Exchange(
            self.tool or kind,
            kind,
            {"command": self.command} if self.command else {"paths": list(self.paths)},
            command=self.command if kind == "shell" else "",
            paths=tuple(self.paths),
            output=self.output,
            outcome=outcome,
            exit_code=code,
            flagged=outcome == "failed",
            seconds=self.seconds,
            texts=(self.old, self.new),
        )
