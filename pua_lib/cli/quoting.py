"""Prints text from a log. Each line of it stands behind a bar, so none can pose as one of ours."""

import re

from rich.cells import chop_cells
from rich.console import Console

from pua_lib.cli.output import printable
from pua_lib.detect.scrub import INVISIBLE
from pua_lib.messages import counted

WIDEST_LINE = 400
# An error in the middle of a long output is what the reader came for.
TELLING = re.compile(r"(?i)error|fail|exception|panic|fatal|not found|denied")


def heading(text: str, style: str = "bold") -> None:
    Console(markup=False, highlight=False, emoji=False).print(
        printable(text), style=style, soft_wrap=True
    )


def quote(text: str, most: int | None, bar: str = "  │ ", *, has_failed: bool = False) -> bool:
    """Print about `most` lines of a text, or all. Says whether something was left out."""
    lines = [
        printable(re.sub(INVISIBLE, "", line).expandtabs()).rstrip() for line in text.splitlines()
    ]
    lines = "\n".join(lines).strip("\n").splitlines()
    shown = (
        _chosen(lines, most, has_failed) if most and len(lines) > most + 1 else range(len(lines))
    )
    console, is_cut, following = Console(), len(shown) < len(lines), 0
    # A terminal would wrap a long line to its margin, where our own lines begin.
    width = max(console.width - len(bar), 10) if console.is_terminal else None
    for at in shown:
        if at > following:
            print(f"{bar[:-2]}┆ {counted(at - following, 'line')} left out")
        line, following = lines[at], at + 1
        if most and len(line) > WIDEST_LINE:
            line, is_cut = f"{line[: WIDEST_LINE - 100]} … {line[-100:]}", True
        for part in chop_cells(line, width) if width and line else [line]:
            print(f"{bar}{part}".rstrip())
    return is_cut


def _chosen(lines: list[str], most: int, has_failed: bool) -> list[int]:
    """The first lines, the first that tell of an error, and the last."""
    head, tail = max(most // 4, 1), len(lines) - max(most // 2, 1)
    middle = sorted(
        range(head, tail), key=lambda at: not (has_failed and TELLING.search(lines[at]))
    )
    return sorted([*range(head), *middle[: most // 4], *range(tail, len(lines))])
