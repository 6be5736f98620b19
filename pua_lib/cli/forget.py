"""`pua forget`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pua_lib.cli import options
from pua_lib.errors import PuaError

if TYPE_CHECKING:
    from pua_lib.store.schema import Tables


@options.with_filters
def forget(
    context: typer.Context,
    store: Annotated[
        Path | None, typer.Argument(metavar="STORE", help="Default: the history of --mine.")
    ] = None,
    mine: Annotated[bool, typer.Option("--mine", help="The same as naming no store.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Remove sessions from your history for good. Their logs are left alone."""
    filters = {name: context.params[name] for name in options.FILTERS}
    if not any(filters.values()):
        raise typer.BadParameter("say which sessions, as with --session, --project or --until")
    if mine and store:
        raise typer.BadParameter("name a store or add --mine, not both")
    from pua_lib.analysis import answers
    from pua_lib.messages import counted
    from pua_lib.store.filters import Filters
    from pua_lib.store.mine import forget_in

    def confirm(chosen: "Tables", total: int) -> None:
        calls = counted(len(chosen["calls"]), "call")
        print(f"To forget: {len(chosen['sessions']):,} of {counted(total, 'session')}, {calls}.")
        try:
            if yes or typer.confirm("This cannot be undone. Go on?", err=True):
                return
        except typer.Abort:
            pass
        raise PuaError("nothing was forgotten; answer y, or add --yes")

    answers.forget(forget_in(store and store.expanduser(), Filters(**filters), confirm))
    print("Forgotten. They will not be read in again.")
