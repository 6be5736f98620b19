"""The person's own judgement: `pua review` of moments, and `pua label` of whole sessions."""

import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer

from pua_lib import history
from pua_lib.cli import options
from pua_lib.cli.output import say
from pua_lib.cli.show import OneSession
from pua_lib.errors import PuaError


@options.with_filters
def review(
    context: typer.Context,
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    no_cache: options.NoCache = False,
    policy: Annotated[
        str | None,
        typer.Option("--policy", metavar="POLICY", help="Draw around the thresholds of this one."),
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Moments a round.")] = 40,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write them as text, for another to answer.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, if run in a terminal.")] = True,
) -> None:
    """Say at which moments your agent was stuck, for `pua tune`. With no LOGS, from your own."""
    from pua_lib.analysis import answers
    from pua_lib.analysis.evidence import with_text
    from pua_lib.analysis.tuning.moments import draw
    from pua_lib.analysis.tuning.wording import command
    from pua_lib.messages import counted
    from pua_lib.site import review_export
    from pua_lib.site.review import review_routes
    from pua_lib.site.serve import LOCAL, listen

    mine = context.params["mine"] = mine or not logs
    rules = context.params["policy"] = policy or options.usual_policy(mine)
    loaded = options.load_logs(context)
    same = {name: value for name, value in loaded.arguments.items() if name != "policy" or policy}
    if (readable := with_text(loaded)).calls.empty:
        raise PuaError("these sessions have no calls whose logs are still here; name the logs")
    earlier = answers.saved(readable)
    # A round that was broken off is finished first.
    drawn = draw(readable, count if export else count - len(earlier) % count, earlier, rules)
    if export:
        written = review_export.export(readable, drawn, folder := export.expanduser())
        print(f"{folder}: {counted(written, 'moment')}, README.txt and labels.csv to fill in.")
        say("They quote your logs. Secrets in usual forms are masked; look before you share them.")
        say(f"Then: {command('tune', same, '--labels', str(folder / 'labels.csv'))}")
        return
    then = command("tune", same)
    with listen(LOCAL, port, review_routes(readable, earlier, drawn, then)) as server:
        print(f"Review at {server.address} (Ctrl+C stops it)", flush=True)
        if browser and sys.stdout.isatty():
            Thread(
                target=webbrowser.open, args=[server.origin + server.ticket], daemon=True
            ).start()
        server.run()
    print(f"\n{counted(len(answers.spans(loaded)), 'answer')} saved. Next: {then}")


def label(
    context: typer.Context,
    outcome: Annotated[
        str, typer.Argument(metavar="OUTCOME", help="success, failure, or none to take it back.")
    ],
    logs: options.LogPaths = None,
    session: OneSession = None,
) -> None:
    """Say how a session went, be it live or past. With no LOGS, one of your own."""
    from pua_lib.live import commands

    commands.one_of(outcome, commands.LABELS, "label")
    # Reading logs is slow, and the hooks' record outlives them.
    name = session if session in history.records() else None
    if not (name or logs):
        with suppress(PuaError):
            print(".\n".join(commands.from_shell("label", outcome, session)))
            return
    if not name:
        from pua_lib.analysis.lookup import find, load_for

        context.params["mine"] = not logs
        name = find(options.load_logs(context, load_for), session, anywhere=bool(logs))
    if not name:
        raise PuaError(f"no session {f'matches {session}' if session else 'worked in this folder'}")
    print(f"Session {name}.\n{commands.label_session(name, outcome)}")
