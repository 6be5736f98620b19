"""`pua replay`."""

import sys
import time
from typing import Annotated, Literal

import typer

from pua_lib.cli import options
from pua_lib.cli.output import print_csv, print_jsonl, print_table, say

PRINTERS = {"table": print_table, "jsonl": print_jsonl, "csv": print_csv}
COLUMNS = {
    "call": "session index time tool kind outcome exit_code masked failure_class count score level "
    "pattern nudge obstacle breakthrough repeated guard command error",
    "session": "session parent host model project task started resolved calls failures masked "
    "peak_level nudges obstacles spinning breakthroughs repeats breaches tokens log",
}
# What fits a terminal.
TABLE_COLUMNS = {
    "call": "session index tool outcome count level obstacle pattern guard command",
    "session": "session host started calls failures peak_level nudges breakthroughs obstacles",
}


@options.with_filters
def replay(
    context: typer.Context,
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    no_cache: options.NoCache = False,
    policy: options.PolicyName = "",
    outcomes: options.Outcomes = None,
    format: Annotated[
        Literal["table", "jsonl", "csv"], typer.Option(help="How to print the rows.")
    ] = "table",
    by: Annotated[
        Literal["call", "session"] | None,
        typer.Option(help="What a row is. Default: a session in a table, else a call."),
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Show what a policy would have decided."""
    from pua_lib.analysis import replay as analysis

    loaded = options.load_logs(context)
    rows = analysis.replay(loaded, policy, workers=options.processes(workers), scheduler=scheduler)
    nudged = rows.session[rows.nudge].nunique()
    by = by or ("session" if format == "table" else "call")
    if by == "session":
        rows = analysis.by_session(loaded, rows)
    columns, clock = (
        (TABLE_COLUMNS, "%Y-%m-%d %H:%M") if format == "table" else (COLUMNS, "%Y-%m-%dT%H:%M:%SZ")
    )
    when = "time" if by == "call" else "started"
    zone = time.localtime if format == "table" else time.gmtime
    rows[when] = rows[when].map(lambda at: time.strftime(clock, zone(at)), na_action="ignore")
    PRINTERS[format](rows[columns[by].split()])
    sys.stdout.flush()
    say(f"{nudged:,} of {len(loaded.sessions):,} sessions nudged. {options.policy_line(policy)}")
