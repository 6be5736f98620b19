"""One session, call by call.

The site draws every session, so traces are plain dictionaries: plotly's classes are too slow.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from pua_lib.charts.figures import AMBER, BLUE, GREEN, GREY, PURPLE, RED, TEMPLATE, WHOLE_ONLY
from pua_lib.charts.text import escape
from pua_lib.errors import PuaError
from pua_lib.messages import TROUBLES

CallRow = dict[str, Any]

_FIELDS = (
    *("session", "index", "tool", "outcome", "exit_code", "masked", "failure_class", "program"),
    *("command", "error", "count", "level", "pattern", "nudge", "breakthrough", "repeated"),
    *("time", "poll", "waits", "late", "habit", "check", "input", "child", "obstacle"),
)
# As Python's own values, calls take ten times the memory.
_BATCH = 10_000
_CALLS_ROW = -0.8
# A line of a hover: whole words where they fit.
_LINE = re.compile(r"\S.{0,43}(?!\S)|\S{44}")
# A call gets the first mark that fits it: name, test, colour, symbol, size.
_MARKS: list[tuple[str, Callable[[CallRow], bool], str, str, int]] = [
    ("breakthrough", itemgetter("breakthrough"), GREEN, "star", 14),
    ("nudge", lambda step: bool(step["obstacle"]), AMBER, "triangle-up", 12),
    ("spinning", lambda step: step["pattern"] == "SPINNING", PURPLE, "diamond", 10),
    ("masked failure", itemgetter("masked"), RED, "circle-open", 9),
    ("failure", lambda step: step["outcome"] == "failed", RED, "circle", 8),
    ("ok", lambda step: step["outcome"] == "ok", BLUE, "square", 5),
    ("no result", lambda _: True, GREY, "x", 7),
]
LAYOUT: dict[str, Any] = {
    "template": TEMPLATE,
    "height": 340,
    "hovermode": "closest",
    "showlegend": True,
    "xaxis": {"title": {"text": "call"}, "showgrid": False, "labelalias": WHOLE_ONLY},
    "yaxis": {
        "range": [-1.3, 4.4],
        "tickvals": [_CALLS_ROW, 0, 1, 2, 3, 4],
        "ticktext": ["", "L0", "L1", "L2", "L3", "L4"],
        "fixedrange": True,
    },
}


def plain(column: Any) -> list[Any]:
    """Python's own values, with None for the unknown."""
    return list(column.to_numpy(object, na_value=None))


def sessions(steps: pd.DataFrame) -> Iterator[tuple[str, list[CallRow]]]:
    """Each session's calls, with their `result` and `pressure` in words."""
    batches = (steps[start : start + _BATCH] for start in range(0, len(steps), _BATCH))
    rows = (
        dict(zip(_FIELDS, row, strict=True))
        for batch in batches
        for row in zip(*(plain(batch[name]) for name in _FIELDS), strict=True)
    )
    for session, own in groupby(rows, itemgetter("session")):
        yield session, [row | {"result": _result(row), "pressure": _pressure(row)} for row in own]


def _result(step: CallRow) -> str:
    parts = [
        step["outcome"],
        step["exit_code"] and f"exit {step['exit_code']}",
        step["masked"] and "masked",
        step["failure_class"] and step["failure_class"].replace("_", " "),
    ]
    return ", ".join(filter(None, parts))


def _pressure(step: CallRow) -> str:
    parts = [
        step["level"] and f"L{step['level']}",
        step["count"] and f"{step['count']} in a row",
        step["pattern"],
        step["nudge"] and (f"nudge: {TROUBLES[step['obstacle']]}" if step["obstacle"] else "nudge"),
        *(name for name in ("breakthrough", "repeated") if step[name]),
    ]
    return ", ".join(filter(None, parts))


@lru_cache(maxsize=4096)
def _wrapped(text: str) -> str:
    return "<br>".join(map(escape, _LINE.findall(text)))


def _hover(step: CallRow) -> str:
    texts = step["result"], step["pressure"], step["command"] or step["program"], step["error"]
    title = f"<b>Call {step['index']}: {_wrapped(step['tool'])}</b>"
    return "<br>".join([title, *map(_wrapped, filter(None, texts))])


def traces(steps: Sequence[CallRow]) -> list[dict[str, Any]]:
    level = {
        "name": "level",
        "x0": steps[0]["index"],
        "y": [step["level"] for step in steps],
        "mode": "lines",
        "line": {"shape": "hv", "color": AMBER, "width": 2},
        "fill": "tozeroy",
        "fillcolor": "rgba(224,155,45,0.18)",
        "hoverinfo": "skip",
    }
    marked: dict[str, list[CallRow]] = {}
    for step in steps:
        marked.setdefault(next(name for name, fits, *_ in _MARKS if fits(step)), []).append(step)
    return [level] + [
        {
            "name": name,
            "x": [step["index"] for step in own],
            "y": [_CALLS_ROW if name in ("ok", "no result") else step["level"] for step in own],
            "mode": "markers",
            "marker": {"color": colour, "symbol": symbol, "size": size},
            "hovertext": list(map(_hover, own)),
            "hoverinfo": "text",
        }
        for name, _, colour, symbol, size in reversed(_MARKS)
        if (own := marked.get(name))
    ]


def timeline(steps: pd.DataFrame, session: str) -> Figure:
    """The calls, failures, level, patterns and breakthroughs of one session.

    Args:
        steps: From `replay`.
        session: A session's id, or its start.
    """
    ids = steps.session[steps.session.str.startswith(session)]
    if ids.empty:
        raise PuaError(f"no session with calls has an id that starts with {session}")
    _, calls = next(sessions(steps[steps.session == ids.min()]))
    return Figure(traces(calls), LAYOUT)
