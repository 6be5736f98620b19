"""`pua show`: which session, and the text around one of its calls."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pua_lib.cli import options
from pua_lib.cli.output import heading, print_quoted, printable, say
from pua_lib.errors import PuaError

if TYPE_CHECKING:
    from pua_lib.store.logs import Logs

# Lines of a text: of the call that was asked for, and of all else.
MOST_LINES, MOST_LINES_NEARBY = 48, 12
OneSession = Annotated[
    str | None,
    typer.Option(metavar="ID", help="An id or its start. Default: the latest in this folder."),
]


def show(
    context: typer.Context,
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    session: OneSession = None,
    at: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Print the text around this call.")
    ] = None,
    around: Annotated[
        int, typer.Option(min=0, metavar="N", help="With --at: calls on each side.")
    ] = 2,
    full: Annotated[bool, typer.Option("--full", help="Shorten no text.")] = False,
    policy: options.PolicyName = "",
) -> None:
    """Tell a session's story, or print its text around a call. With no LOGS, from your own."""
    from pua_lib.analysis.lookup import find, load_for
    from pua_lib.cli.story import tell

    places = [*map(str, logs or ()), *["--mine"] * mine]
    again = shlex.join(["pua", "show", *places, *["--policy", policy] * bool(policy)])
    mine = context.params["mine"] = mine or not logs
    # The text of a store is there whatever policy it was read with.
    if mine or at is None:
        policy = context.params["policy"] = policy or options.usual_policy(mine)
    loaded = options.load_logs(context, load_for)
    if not (name := find(loaded, session, anywhere=not mine)):
        wanted = f"matches {session}" if session else f"worked in {Path.cwd()}"
        listing = shlex.join(["pua", "replay", *(places or ["--mine"])])
        raise PuaError(f"no session {wanted}; `{listing}` lists them, and --session names one")
    if at is None:
        tell(loaded, name, policy, again, full)
    else:
        _print_around(loaded, name, at, around, full)


def _print_around(logs: "Logs", session: str, at: int, calls: int, full: bool) -> None:
    from pua_lib.analysis.evidence import NoText, around
    from pua_lib.analysis.lookup import only
    from pua_lib.analysis.quotes import as_lines, barred, call_title, quotes, shortened

    logs = only(logs, [session])
    rows = logs.calls.astype(object).where(logs.calls.notna(), None)
    if at >= len(rows):
        has = f"has calls 0 to {len(rows) - 1}" if len(rows) else "has no calls"
        raise PuaError(f"there is no call {at}: session {session} {has}")
    heading(f"Call {at} of session {session}")
    try:
        passages = around(logs, session, at, calls)
    except NoText as reason:
        print(f"{printable(str(reason))}\nThese are the facts that were stored.")
        for _, row in rows[max(at - calls, 0) : at + calls + 1].iterrows():
            title = call_title(row["index"], row.tool, row) + f", line {row.line}" * bool(row.line)
            print_quoted([("", ""), ("", "▶ " * (row["index"] == at) + title)])
            print_quoted(barred(shortened(row.command or "", None), "  > "))
            print_quoted(barred(shortened(row.error or "", None)))
        return
    for log in dict.fromkeys(passage.log for passage in passages):
        print(printable(f"Log: {log}"))
    whole = quotes(passages, at, None, None)
    shown = whole if full else quotes(passages, at, MOST_LINES, MOST_LINES_NEARBY)
    for passage, quote in zip(passages, shown, strict=True):
        print_quoted(as_lines(passage, quote))
    if shown != whole:
        say("Long texts were shortened; --full prints all.")
