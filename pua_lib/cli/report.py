"""`pua report`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from pua_lib.cli import options
from pua_lib.cli.output import progress, say
from pua_lib.errors import PuaError


@options.with_filters
def report(
    context: typer.Context,
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    no_cache: options.NoCache = False,
    outcomes: options.Outcomes = None,
    policy: options.PolicyName = "",
    no_text: options.NoText = False,
    folder: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="DIR", help="A new folder or an earlier report."),
    ] = Path("pua-report"),
    notebooks: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Your notebooks: each replaces ours, or adds a page."),
    ] = None,
    compare: options.Compare = None,
    serve: Annotated[bool, typer.Option("--serve", help="Then show it on loopback.")] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port for --serve; 0 takes a free one.")
    ] = 8000,
) -> None:
    """Build a site about the logs."""
    from pua_lib.cli.manual import reference
    from pua_lib.policies import load_policy
    from pua_lib.site.build import build, check_target
    from pua_lib.site.copies import sources
    from pua_lib.site.report import Report
    from pua_lib.site.review import text_routes
    from pua_lib.site.serve import listen

    folder = folder.expanduser()
    check_target(folder)
    own = sources(notebooks.expanduser()) if notebooks else []
    if notebooks and not own:
        raise PuaError(f"{notebooks} is no folder with notebooks; `pua notebooks DIR` makes one")
    if any(path.resolve().is_relative_to(folder.resolve()) for path in own):
        raise PuaError(f"the build would overwrite {notebooks}; move it out of {folder}")
    rules, loaded = load_policy(policy), options.load_logs(context)
    with progress("Building the site") as advance, _tidy_exit():
        build(Report(loaded, rules, reference(), advance, own, compare), folder)
    hint = " (to share it, build with --no-text)" if loaded.text else ""
    say(options.policy_line(policy))
    print(f"{folder / 'index.html'}: {options.summary(loaded)}{hint}", flush=True)
    if serve:
        with listen(folder, port, text_routes(loaded) if loaded.text else None) as server:
            say(f"Serving at {server.address} (Ctrl+C stops it)")
            server.run()


@contextmanager
def _tidy_exit() -> Iterator[None]:
    """`kill` and a closed terminal unwind like Ctrl+C, so that no private draft stays behind."""
    known = (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP"))
    fatal = [each for each in known if signal.getsignal(each) == signal.SIG_DFL]
    received: list[int] = []

    def answer_with(handler: "signal._HANDLER") -> None:
        for each in fatal:
            signal.signal(each, handler)

    def leave(number: int, _: object) -> None:
        answer_with(signal.SIG_IGN)  # A terminal and its shell each send one.
        received.append(number)
        raise KeyboardInterrupt

    answer_with(leave)
    try:
        yield
    finally:
        answer_with(signal.SIG_DFL)
        if received:
            raise SystemExit(128 + received[0])
