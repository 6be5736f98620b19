"""Printing: results to standard output, all else to standard error. Log text stays text."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

if TYPE_CHECKING:
    from collections.abc import Callable

    import pandas as pd

errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
QUIET_SECONDS = 2


def say(message: str) -> None:
    errors.print("\n".join(map(printable, message.splitlines())))


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def heading(text: str, style: str = "bold") -> None:
    Console(markup=False, highlight=False, emoji=False).print(
        printable(text), style=style, soft_wrap=True
    )


def print_quoted(lines: Iterable[tuple[str, str]]) -> None:
    """Pairs of a bar and a line of a log. Those without a bar are headings."""
    console = Console()
    for bar, line in lines:
        if not bar:
            heading(line, "bold cyan" if line.startswith("▶") else "bold")
            continue
        # A terminal would wrap a long line to its margin, where our own lines begin.
        width = max(console.width - len(bar), 10)
        for part in chop_cells(line, width) if console.is_terminal and line else [line]:
            print(f"{bar}{part}".rstrip())


class Notices(logging.Handler):
    """Shows the library's warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def progress(doing: str) -> "Iterator[Callable[[int, int], None]]":
    """A bar on a terminal; elsewhere, a line now and then."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task, last = bar.add_task(doing, total=None), monotonic()

        def advance(done: int, total: int) -> None:
            nonlocal last
            bar.update(task, completed=done, total=total)
            if not errors.is_terminal and monotonic() - last > QUIET_SECONDS:
                last = monotonic()
                say(f"{doing}: {done:,} of {total:,}")

        yield advance


def print_table(frame: "pd.DataFrame") -> None:
    """Aligned columns, one line a row, so that it stays quick and can be searched."""
    columns = []
    for name, values in frame.items():
        cells = [str(name), *map(printable, values.astype("str").fillna(""))]
        width = max(map(cell_len, cells))
        pads = [" " * (width - cell_len(cell)) for cell in cells]
        pairs = (pads, cells) if values.dtype.kind in "iuf" else (cells, pads)
        columns.append(map("".join, zip(*pairs, strict=True)))
    sys.stdout.writelines("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def print_jsonl(frame: "pd.DataFrame") -> None:
    if not frame.empty:
        sys.stdout.write(frame.to_json(orient="records", lines=True))


def print_csv(frame: "pd.DataFrame") -> None:
    # A spreadsheet would run a cell that starts like a formula.
    inert = {
        name: frame[name].str.replace(r"^(\s*[=+\-@])", r"'\1", regex=True)
        for name in frame.columns
        if frame[name].dtype == "str"
    }
    frame.assign(**inert).to_csv(sys.stdout, index=False, lineterminator="\n")
