"""The options that the commands share, and the loading of the logs that they name."""

import os
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pua_lib.cli.output import printable, progress, say
from pua_lib.errors import PuaError

if TYPE_CHECKING:
    from pua_lib.store.logs import Logs


def check_time(text: str | None) -> str | None:
    if text:
        from pua_lib.store.filters import moment

        try:
            moment(text)
        except PuaError as error:
            raise typer.BadParameter(str(error)) from None
    return text


def a_date(help: str) -> Any:
    return typer.Option(help=help, metavar="DATE", callback=check_time)


def _moment(help: str) -> Any:
    option = typer.Option(help=help, metavar="WHEN", rich_help_panel="Filters", callback=check_time)
    return Annotated[str | None, option]


def _names(help: str) -> Any:
    option = typer.Option(help=help, metavar="TEXT", rich_help_panel="Filters")
    return Annotated[list[str] | None, option]


LogPaths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="LOGS", help="Log files, folders and stores.", readable=False),
]
Mine = Annotated[bool, typer.Option("--mine", help="Add the logs that your agents keep.")]
NoCache = Annotated[
    bool, typer.Option("--no-cache", help="With --mine: leave out your history, and keep nothing.")
]
Outcomes = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Which sessions resolved their task.")
]
PolicyName = Annotated[
    str,
    typer.Option(
        "--policy",
        metavar="POLICY",
        show_default=False,
        help="A preset's name or a policy file. Default: stuck, or with --mine that of your hooks.",
    ),
]
Workers = Annotated[
    int | None,
    typer.Option(
        min=1, metavar="N", help="Processes for large jobs. Default: one a core, up to 8."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster instead.")
]
Compare = Annotated[str | None, a_date("Give each gap's rate before and after this date.")]
NoText = Annotated[
    bool, typer.Option("--no-text", help="Leave out excerpts, paths and private names.")
]
FILTERS = {
    "since": _moment("Sessions active since: 2026-03-01, or 7d."),
    "until": _moment("Sessions begun by then."),
    "project": _names("A folder, or part of a folder's name."),
    "host": _names("Sessions of this host, such as claude-code."),
    "model": _names("Sessions whose model contains this."),
    "session": _names("An id or its start, a task, or a path's end."),
    "person": _names("Sessions that were ingested as this person's."),
}

_SHARED = ("mine", "no_cache", "outcomes", "policy", "no_text", "scheduler", *FILTERS)
_SKIPPED_SHOWN = 5


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """The command with the options of `FILTERS`, which `load_logs` reads from the context.

    A `policy` that was not given is filled in. An option of the command's own keeps its name.
    """
    own = signature(command).parameters
    added = {name: hint for name, hint in FILTERS.items() if name not in own}

    @wraps(command)
    def filtered(**given: Any) -> None:
        if given.get("policy") == "":
            given["policy"] = given["context"].params["policy"] = usual_policy(given["mine"])
        command(**{name: value for name, value in given.items() if name in own})

    more = (
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=hint)
        for name, hint in added.items()
    )
    filtered.__dict__["__signature__"] = Signature([*own.values(), *more])
    filtered.__annotations__ = command.__annotations__ | added
    return filtered


def usual_policy(mine: bool) -> str:
    if not mine:
        return "default"
    from pua_lib.live import config
    from pua_lib.policies import load_policy

    # A wrong flavor is no matter here.
    switches, problems = config.load({"flavor": None})
    for problem in problems:
        say(f"Problem: {problem}")
    try:
        load_policy(name := config.policy_name(switches))
    except PuaError as error:
        raise PuaError(
            f"{error} (it is the policy of your hooks; --policy names another)"
        ) from None
    return name


def policy_line(policy: str) -> str:
    """Every answer names its policy: within it if it is prose, else on standard error."""
    from pua_lib.policies import is_preset, load_policy

    return printable(f"Policy: {load_policy(policy).name if is_preset(policy) else policy}.")


def processes(workers: int | None) -> int:
    return workers or min(os.cpu_count() or 1, 8)


def load_logs(context: typer.Context, read: "Callable[..., Logs] | None" = None) -> "Logs":
    """Read `logs` as the command's shared options say, and report what could not be read."""
    from pua_lib.store.logs import load, old_rules_notice

    # Else each process that we start would take a `signal.py` in this folder for Python's own.
    os.environ["PYTHONSAFEPATH"] = "1"
    context.call_on_close(lambda: os.environ.pop("PYTHONSAFEPATH", None))
    given = context.params
    options = {name: given[name] for name in _SHARED if name in given}
    workers = processes(given.get("workers"))
    files_read = 0
    with progress("Reading logs") as show:

        def advance(done: int, total: int) -> None:
            nonlocal files_read
            files_read = done
            show(done, total)

        logs = (read or load)(*given["logs"] or (), workers=workers, progress=advance, **options)
    # A store's problems were reported when it was made. Those of --mine are told each time.
    is_own = given["mine"] and not read
    if files_read or is_own:
        _report_problems(logs)
    # The history has just read again all that it can.
    if (notice := old_rules_notice(logs)) and not is_own:
        say(notice)
    return logs


def summary(logs: "Logs") -> str:
    """How much there is, and whether it quotes the logs."""
    from pua_lib.messages import counted
    from pua_lib.store.logs import store_of

    sessions, calls = (len(store_of(logs).tables[table]) for table in ("sessions", "calls"))
    kind = "with paths and excerpts" if logs.text else "text-free"
    return f"{counted(sessions, 'session')}, {counted(calls, 'call')}, {kind}"


def _report_problems(logs: "Logs") -> None:
    problems = logs.problems
    for kind, wording in {
        "skipped": "Skipped {log}: {detail}",
        "broken_line": "Skipped {times} broken line(s) in {log}: {detail}",
        "lookalike": "Note: {log}: {detail}",
        "no_calls": "Warning: {log}: {detail}",
        "unknown_outcomes": "Warning: {log}: {detail}, so its failures may be missed",
    }.items():
        rows = problems[problems.kind == kind].to_dict("records")
        for row in rows[:_SKIPPED_SHOWN]:
            say(wording.format_map(row))
        if len(rows) > _SKIPPED_SHOWN:
            say(f"... and {len(rows) - _SKIPPED_SHOWN:,} more files; the report lists them.")
    unknown = problems[problems.kind == "unknown_record"]
    if len(unknown):
        kinds = ", ".join(unknown.detail.unique()[:_SKIPPED_SHOWN])
        say(f"Skipped {unknown.times.sum():,} record(s) of unknown type: {kinds}")
