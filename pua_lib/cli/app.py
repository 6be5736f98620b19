"""Registers the commands, and turns errors into messages and exit codes."""

import io
import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.main import get_command

from pua_lib.cli.audit import audit
from pua_lib.cli.forget import forget
from pua_lib.cli.gaps import gaps
from pua_lib.cli.ingest import ingest
from pua_lib.cli.notebooks import notebooks
from pua_lib.cli.output import Notices, say
from pua_lib.cli.replay import replay
from pua_lib.cli.report import report
from pua_lib.cli.review import label, review
from pua_lib.cli.show import show
from pua_lib.cli.tune import tune
from pua_lib.errors import PuaError

SETTINGS: dict[str, Any] = {"help_option_names": ["-h", "--help"]}
ANALYSES = (report, gaps, show, review, label, tune, audit, replay, ingest, forget, notebooks)


def application(wanted: str = "") -> typer.Typer:
    """All commands, or only the wanted analysis, which then need not wait for the others."""
    app = typer.Typer(
        name="pua",
        no_args_is_help=True,
        add_completion=False,
        # A traceback with its local variables would print log text.
        pretty_exceptions_enable=False,
        context_settings=SETTINGS,
    )
    app.callback()(_main)
    alone = [command for command in ANALYSES if command.__name__ == wanted]
    for command in alone or ANALYSES:
        app.command(rich_help_panel="Analyse logs")(command)
    if not alone:
        from pua_lib.cli import live
        from pua_lib.cli.plan import plan

        live.register(app)
        app.add_typer(plan, rich_help_panel="Workflows")
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"pua-lib {version('pua-lib')}")
        raise typer.Exit


def _main(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Measure where coding agents get stuck. Start with: pua report --mine --serve"""


def _with_bare_flags(command: Any) -> Any:
    """Typer's help would show `<bool>` beside each flag."""
    for parameter in command.get_params(typer.Context(command, **SETTINGS)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for child in getattr(command, "commands", {}).values():
        _with_bare_flags(child)
    return command


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    logging.getLogger("pua_lib").addHandler(Notices())
    try:
        try:
            _with_bare_flags(get_command(application(*sys.argv[1:2])))(prog_name="pua")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (PuaError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
