"""A log's text, titled and shortened once for the terminal, a page and a file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pua_lib.detect.scrub import INVISIBLE
from pua_lib.hosts.passages import Passage
from pua_lib.messages import counted

WIDEST_LINE = 400
# An error in the middle of a long output is what the reader came for.
TELLING = re.compile(r"(?i)error|fail|exception|panic|fatal|not found|denied")
TITLES = {"interrupt": "Interrupted", "compaction": "Conversation summarised"}

# A number stands for that many lines that were left out.
Lines = list[str | int]


class Quote(NamedTuple):
    kind: str
    title: str
    is_chosen: bool
    has_failed: bool
    is_shell: bool
    text: Lines
    output: Lines


def quotes(passages: list[Passage], at: int, most: int | None, nearby: int | None) -> list[Quote]:
    """With about `most` lines of each text of call `at`, and `nearby` of the others. None: all."""
    made = []
    for each in passages:
        title, limit = TITLES.get(each.kind, each.kind.title()), nearby
        has_failed = bool(each.call and each.call.outcome in ("failed", "refused"))
        if each.kind == "call":
            title = call_title(each.number, each.tool, each.call)
            limit = most if each.number == at else nearby
        text, output = shortened(each.text, limit), shortened(each.output, limit, has_failed)
        is_shell = bool(each.call and each.call.kind == "shell")
        made.append(Quote(each.kind, title, each.number == at, has_failed, is_shell, text, output))
    return made


def call_title(number: int | None, tool: str, call: Any) -> str:
    name = "A call not counted in this session" if number is None else f"Call {number}"
    if call is None:
        return _plain(f"{name}: {tool}, no result")
    is_telling = call.exit_code or (call.masked and call.exit_code == 0)
    code = f"exit {call.exit_code}" if is_telling else None
    refuser = call.refused_by and f"by a {call.refused_by}"
    details = ", ".join(filter(None, [code, call.failure_class, refuser]))
    return _plain(f"{name}: {tool}, {call.outcome}{f' ({details})' * bool(details)}")


def shortened(text: str, most: int | None, has_failed: bool = False) -> Lines:
    """About `most` lines: the first, the first that tell of an error, and the last."""
    lines = "\n".join(map(_plain, text.splitlines())).strip("\n").splitlines()
    if most is None:
        return [*lines]
    shown = list(range(len(lines)))
    if len(lines) > most + 1:
        head, tail = max(most // 4, 1), len(lines) - max(most // 2, 1)
        middle = sorted(
            shown[head:tail], key=lambda n: not (has_failed and TELLING.search(lines[n]))
        )
        shown = sorted([*shown[:head], *middle[: most // 4], *shown[tail:]])
    kept: Lines = []
    for before, at in zip([-1, *shown], shown, strict=False):
        if at > before + 1:
            kept.append(at - before - 1)
        line = lines[at]
        kept.append(f"{line[: WIDEST_LINE - 100]} … {line[-100:]}" if line[WIDEST_LINE:] else line)
    return kept


def barred(lines: Lines, bar: str = "  │ ") -> Iterator[tuple[str, str]]:
    """Each line of a log stands behind a bar, so that none can pose as one of ours."""
    for line in lines:
        if isinstance(line, int):
            yield f"{bar[:-2]}┆ ", f"{counted(line, 'line')} left out"
        else:
            yield bar, line


def as_lines(passage: Passage, quote: Quote) -> Iterator[tuple[str, str]]:
    """Pairs of a bar and a line. A heading has no bar."""
    file = _plain(Path(passage.log).name)
    yield "", ""
    if quote.kind == "gap":
        yield "", passage.text
        return
    yield "", f"{'▶ ' * quote.is_chosen}{quote.title}  {file}:{passage.line}"
    yield from barred(quote.text, "  > " if quote.kind == "call" else "  │ ")
    if quote.output:
        yield "", f"Output  {file}:{passage.output_line or passage.line}"
        yield from barred(quote.output)


def _plain(line: str) -> str:
    line = re.sub(INVISIBLE, "", line).expandtabs()
    return "".join(each if each.isprintable() else " " for each in line).rstrip()
