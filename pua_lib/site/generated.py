"""The parts of the manual that cannot go stale: a line `<!-- generated: NAME ARG -->`."""

import re
from collections.abc import Callable, Mapping

from pua_lib.charts import source
from pua_lib.core import pressure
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
MACHINES: dict[str, Mapping[tuple[str, str], str]] = {
    "core.pressure": pressure.TRANSITIONS,
    "workflows.delivery.state": delivery.TRANSITIONS,
    "workflows.loop.machine": loop.TRANSITIONS,
    "workflows.plan.machine": plan.TRANSITIONS,
    "workflows.team.machine": team.TRANSITIONS,
}


def expand(markdown: str, report: Report) -> str:
    parts: dict[str, Callable[[str], str]] = {
        "columns": lambda _: describe(),
        "commands": lambda _: report.commands,
        "diagram": lambda name: diagram(MACHINES[name]),
        "matrix": lambda _: matrix.tables(),
        "preset": lambda name: f"```toml\n{(PRESETS / f'{name}.toml').read_text('utf-8')}```",
        "provenance": lambda _: source(report.logs, report.policy),
    }

    def part(line: re.Match[str]) -> str:
        if line[1] not in parts:
            raise PuaError(f"no generated part is called {line[1]}; there are {', '.join(parts)}")
        return parts[line[1]](line[2])

    return _LINE.sub(part, markdown)
