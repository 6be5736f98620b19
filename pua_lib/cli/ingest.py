"""`pua ingest`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pua_lib.cli import options


@options.with_filters
def ingest(
    context: typer.Context,
    store: Annotated[
        Path, typer.Option("-o", "--output", metavar="STORE", help="The store's folder.")
    ],
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    no_cache: options.NoCache = False,
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="Record whose logs these are.")
    ] = None,
    outcomes: options.Outcomes = None,
    policy: Annotated[
        str | None,
        typer.Option("--policy", metavar="POLICY", help="Take exclusions and phrases from it."),
    ] = None,
    no_text: options.NoText = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Read logs into a store, or add to one."""
    if not logs and not mine:
        raise typer.BadParameter("name the logs to read, or add --mine", param_hint="LOGS")
    import pua_lib

    held = options.load_logs(context, partial(pua_lib.ingest, store=store))
    print(f"{store}: {options.summary(held)}")
