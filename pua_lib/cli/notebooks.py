"""`pua notebooks`."""

from pathlib import Path
from typing import Annotated

import typer

from pua_lib.cli import options
from pua_lib.cli.output import say
from pua_lib.errors import PuaError


@options.with_filters
def notebooks(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the copies go.")],
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    no_cache: options.NoCache = False,
    outcomes: options.Outcomes = None,
    policy: options.PolicyName = "",
) -> None:
    """Copy the notebooks, with the logs filled in, to edit in JupyterLab. Never overwrites."""
    from nbformat import writes

    from pua_lib.policies import load_policy
    from pua_lib.site import copies
    from pua_lib.store.logs import plain_arguments

    load_policy(policy)
    say(options.policy_line(policy))
    for path in filter(None, [*(logs or ()), outcomes]):
        if not path.expanduser().exists():
            raise PuaError(f"{path} does not exist")
    filters = {name: context.params[name] for name in options.FILTERS}
    arguments = plain_arguments(
        logs or (), mine=mine, no_cache=no_cache, outcomes=outcomes, policy=policy, **filters
    )
    folder = folder.expanduser()
    if folder.exists() and not folder.is_dir():
        raise PuaError(f"{folder} is not a folder; name the folder first, then the logs")
    folder.mkdir(parents=True, exist_ok=True)
    for source in copies.sources():
        name, content = source.name, writes(copies.copy(source, copies.first_cell(arguments)))
        try:
            with (folder / name).open("x", encoding="utf-8") as file:
                file.write(content)
            print(folder / name)
        except FileExistsError:
            say(f"Kept {folder / name}, which exists already.")
    if not logs and not mine:
        say("No logs were named, so new copies use the bundled public logs.")
    say("Open them in JupyterLab, installed beside pua-lib: pip install jupyterlab; jupyter lab")
