"""The parts of the manual that cannot go stale: a line `<!-- generated: NAME ARG -->`."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Literal, get_args, get_origin

from pua_lib.core import events, pressure
from pua_lib.errors import PuaError
from pua_lib.policies import PRESETS
from pua_lib.site import matrix
from pua_lib.site.diagram import diagram
from pua_lib.site.report import Report
from pua_lib.store.schema import describe
from pua_lib.workflows.delivery import state as delivery
from pua_lib.workflows.loop import machine as loop
from pua_lib.workflows.plan import machine as plan
from pua_lib.workflows.team import machine as team

_LINE = re.compile(r"^<!-- generated: (\S+) ?(.*?) -->$", re.MULTILINE)
# A field, with the comment above or beside it.
_FIELD = re.compile(r"(?m)^(?:    # (.+)\n)?    (\w+): [^#\n]+(?:# (.+))?")
MACHINES: dict[str, Mapping[tuple[str, str], str]] = {
    "core.pressure": pressure.TRANSITIONS,
    "workflows.delivery.state": delivery.TRANSITIONS,
    "workflows.loop.machine": loop.TRANSITIONS,
    "workflows.plan.machine": plan.TRANSITIONS,
    "workflows.team.machine": team.TRANSITIONS,
}


def fields(event: str) -> str:
    """The head of a table, and a row for each field that has a comment."""
    kind, rows = getattr(events, event), ["| Column | Meaning |", "|---|---|"]
    for above, name, beside in _FIELD.findall(inspect.getsource(kind)):
        # The other detectors' findings share the row of ours.
        fact = name.removesuffix("default")
        names = [it for it in kind._fields if it.startswith(fact)] if fact != name else [name]
        hint = kind.__annotations__[name]
        choices = (get_args(it) for it in (hint, *get_args(hint)) if get_origin(it) is Literal)
        values = "".join(f" One of `{'`, `'.join(each)}`." for each in choices)
        if above or beside:
            rows.append(f"| `{'`, `'.join(names)}` | {above or beside}{values} |")
    return "\n".join(rows)


def expand(markdown: str, report: Report) -> str:
    parts: dict[str, Callable[[str], str]] = {
        "columns": lambda _: describe(),
        "commands": lambda _: report.commands,
        "diagram": lambda name: diagram(MACHINES[name]),
        "fields": fields,
        "matrix": lambda _: matrix.tables(),
        "preset": lambda name: f"```toml\n{(PRESETS / f'{name}.toml').read_text('utf-8')}```",
    }

    def part(line: re.Match[str]) -> str:
        if line[1] not in parts:
            raise PuaError(f"no generated part is called {line[1]}; there are {', '.join(parts)}")
        return parts[line[1]](line[2])

    return _LINE.sub(part, markdown)
