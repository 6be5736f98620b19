"""`pua show`: which session, and the text around one of its calls."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pua_lib.cli import options
from pua_lib.cli.output import printable, say
from pua_lib.cli.quoting import heading, quote
from pua_lib.errors import PuaError

if TYPE_CHECKING:
    from pua_lib.hosts.passages import Passage
    from pua_lib.store.logs import Logs

# Lines of a text: of the call that was asked for, and of all else.
MOST_LINES, MOST_LINES_NEARBY = 48, 12
TITLES = {
    "prompt": "Prompt",
    "reply": "Reply",
    "hook": "Hook",
    "interrupt": "Interrupted",
    "compaction": "Conversation summarised",
}


def show(
    context: typer.Context,
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    session: Annotated[
        str | None,
        typer.Option(metavar="ID", help="An id or its start. Default: the latest in this folder."),
    ] = None,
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
            line = f", line {row.line}" if row.line else ""
            _call_heading(row["index"], at, f"{row.tool}, {_outcome(row)}{line}")
            quote(row.command or "", None, "  > ")
            quote(row.error or "", None)
        return
    log, is_cut = None, False
    for passage in passages:
        if passage.log != log:
            print(printable(f"Log: {(log := passage.log)}"))
        most = MOST_LINES if passage.number == at else MOST_LINES_NEARBY
        is_cut |= _print_passage(passage, at, None if full else most)
    if is_cut:
        say("Long texts were shortened; --full prints all.")


def _print_passage(passage: "Passage", at: int, most: int | None) -> bool:
    place = f"{Path(passage.log).name}:{passage.line}"
    if passage.kind != "call":
        print()
        heading(f"{TITLES[passage.kind]}  {place}")
        return quote(passage.text, most)
    outcome = _outcome(passage.call) if passage.call else "no result"
    _call_heading(passage.number, at, f"{passage.tool}, {outcome}  {place}")
    is_cut = quote(passage.text, most, "  > ")
    if passage.output.strip():
        heading(f"Output  {Path(passage.log).name}:{passage.output_line or passage.line}", "dim")
    has_failed = bool(passage.call and passage.call.outcome == "failed")
    return quote(passage.output, most, has_failed=has_failed) or is_cut


def _call_heading(number: int | None, at: int, facts: str) -> None:
    title = "A call not counted in this session" if number is None else f"Call {number}"
    print()
    heading(f"{'▶ ' * (number == at)}{title}: {facts}", "bold cyan" if number == at else "bold")


def _outcome(call: Any) -> str:
    code = f"exit {call.exit_code}" if call.exit_code or call.masked else None
    refuser = call.refused_by and f"by a {call.refused_by}"
    details = ", ".join(filter(None, [code, call.failure_class, refuser]))
    return f"{call.outcome} ({details})" if details else str(call.outcome)
