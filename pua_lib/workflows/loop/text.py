"""A loop's texts, in the formats of tanweai/pua: the agent's signals, and the state file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pua_lib.detect.markdown import normalise, unfenced
from pua_lib.detect.words import QUOTED
from pua_lib.errors import PuaError

PROMISE = "LOOP_DONE"
MENTIONED = rf"^\s*+>.*|(`{{2,3}})[^\n]{{1,400}}?\1|‘[^’\n]{{0,400}}’|{QUOTED}"


class Signals(NamedTuple):
    """What a reply tells the loop. `abort` and `pause` are the reasons given."""

    abort: str | None = None
    pause: str | None = None
    promise_matches: bool = False


def read_signals(reply: str, promise: str | None = PROMISE) -> Signals:
    """A tag that is only quoted is no signal."""
    if "</loop-" not in reply and "</promise>" not in reply:
        return Signals()
    reply = normalise(reply)
    spoken = "\n".join(map(_without_mentions, unfenced(reply)))
    promises = (said.split() for said in _tagged("promise", reply, spoken))
    return Signals(
        abort=next(_tagged("loop-abort", reply, spoken), None),
        pause=next(_tagged("loop-pause", reply, spoken), None),
        promise_matches=promise is not None and promise.split() in promises,
    )


def _without_mentions(line: str) -> str:
    return re.sub(MENTIONED, lambda quote: " " * len(quote[0]), line) if "<" in line else line


def _tagged(tag: str, reply: str, spoken: str) -> Iterator[str]:
    """What each tag that opens in `spoken` holds. It is cut from `reply`, to keep its quotes."""
    for opening in re.finditer(f"<{tag}>", spoken):
        following = reply.find(opening[0], opening.end())
        end = reply.find(f"</{tag}>", opening.end(), following if following >= 0 else None)
        if end >= 0 and (content := reply[opening.end() : end].strip()):
            yield content


class LoopFile(NamedTuple):
    """The task, and the front matter under its own keys."""

    task: str
    active: bool = True
    iteration: int = 1
    session_id: str | None = None
    max_iterations: int = 0
    completion_promise: str | None = PROMISE
    verify_command: str | None = None
    promise_rejections: int = 0
    started_at: str | None = None
    started_cwd: str | None = None
    # Lines of the front matter that mean nothing here, kept for whoever wrote them.
    others: tuple[str, ...] = ()


KEYS = LoopFile._fields[1:-1]


def parse_loop_file(text: str) -> LoopFile:
    """The front matter looks like YAML, but upstream quotes values without escaping them."""
    parts = re.split(r"(?m)^---[ \t]*$", normalise(text), maxsplit=2)
    if len(parts) < 3 or parts[0].strip():
        raise PuaError("it does not start with front matter between two --- lines")
    values, others = {}, []
    for line in filter(None, parts[1].split("\n")):
        key, _, value = line.partition(":")
        if key in KEYS:
            values[key] = _unquoted(value.strip())
        else:
            others.append(line)
    if not (task := parts[2].strip()):
        raise PuaError("it holds no task")
    if (active := values.get("active", "true")) not in ("true", "false"):
        raise PuaError(f"active must be true or false, not {active!r}")
    return LoopFile(
        task=task,
        active=active == "true",
        iteration=_number("iteration", values.get("iteration")),
        session_id=values.get("session_id"),
        max_iterations=_number("max_iterations", values.get("max_iterations", "0")),
        completion_promise=values.get("completion_promise", PROMISE),
        verify_command=values.get("verify_command"),
        promise_rejections=_count(values.get("promise_rejections")) or 0,
        started_at=values.get("started_at"),
        started_cwd=values.get("started_cwd"),
        others=tuple(others),
    )


def render_loop_file(loop: LoopFile) -> str:
    if not loop.task.strip():
        raise PuaError("a loop needs a task")
    lines = [_line(key, getattr(loop, key)) for key in KEYS]
    return "\n".join(("---", *lines, *loop.others, "---", "", loop.task.strip(), ""))


def _unquoted(value: str) -> str | None:
    if len(value) >= 2 and value[0] == value[-1] == '"':
        return value[1:-1] or None
    return None if value in ("", "null") else value


def _count(value: str | None) -> int | None:
    return int(value) if value and re.fullmatch("[0-9]{1,18}", value) else None


def _number(key: str, value: str | None) -> int:
    if (number := _count(value)) is None:
        raise PuaError(f"{key} must be a whole number, 0 or more, not {value or ''!r}")
    return number


def _line(key: str, value: str | int | None) -> str:
    if isinstance(value, bool):
        return f"{key}: {str(value).lower()}"
    if isinstance(value, int):
        return f"{key}: {_number(key, str(value))}"
    if value and ("\n" in value or "\r" in value):
        raise PuaError(f"{key} must fit on one line")
    if key == "session_id":
        return f"{key}: {value or ''}"
    return f'{key}: "{value}"' if value else f"{key}: null"
