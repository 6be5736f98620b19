"""`pua gaps`."""

import re
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pua_lib.cli import options
from pua_lib.cli.gaps import listing, rules
from pua_lib.cli.output import say
from pua_lib.errors import PuaError
from pua_lib.fixes import block, record

if TYPE_CHECKING:
    import pandas as pd

# Only one of these at a time.
JOBS = ("as_rules", "compare", "evidence", "digest", "dismiss", "adopt", "undo")


def _check_id(text: str | None) -> str | None:
    if text is not None and not re.fullmatch(block.ID, text := text.strip().lower()):
        raise typer.BadParameter("an id is the six letters and digits after a gap's title")
    return text


def _id(help: str) -> Any:
    return typer.Option(metavar="ID", help=help, callback=_check_id)


@options.with_filters
def gaps(
    context: typer.Context,
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    no_cache: options.NoCache = False,
    policy: options.PolicyName = "",
    json: Annotated[bool, typer.Option("--json", help="Print every gap as a JSON list.")] = False,
    as_rules: Annotated[
        bool, typer.Option("--rules", help="Print lines for one project's AGENTS.md or CLAUDE.md.")
    ] = False,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --rules: keep them in this file.")
    ] = None,
    compare: options.Compare = None,
    evidence: Annotated[
        bool, typer.Option("--evidence", help="Quote one project's logs, for your agent to read.")
    ] = False,
    size: Annotated[
        int, typer.Option(min=2000, metavar="N", help="With --evidence: the most characters.")
    ] = 24_000,
    digest: Annotated[
        bool, typer.Option("--digest", help="Print a Markdown note of the last week.")
    ] = False,
    dismiss: Annotated[str | None, _id("Hide this gap for good.")] = None,
    adopt: Annotated[str | None, _id("Record that you have made this gap's fix.")] = None,
    on: Annotated[
        str | None,
        typer.Option(
            metavar="DATE", help="With --adopt: the day, if not today.", callback=options.check_time
        ),
    ] = None,
    undo: Annotated[str | None, _id("Take back --dismiss or --adopt.")] = None,
) -> None:
    """Rank where time and money go, with the fixes, and tell whether those you made worked."""
    from pua_lib.analysis.gaps import briefing, compare_gaps, weekly
    from pua_lib.analysis.gaps.ledger import read_ledger
    from pua_lib.analysis.gaps.ranking import gaps_in
    from pua_lib.analysis.gaps.verdicts import verdicts

    _check_call(context)
    if undo:
        return _undo(undo)
    if id := dismiss or adopt:
        return _record(context, record.Entry(id, "adopt" if adopt else "dismiss", _day(on)))
    if write and not (logs or mine):
        raise typer.BadParameter("name your logs, or add --mine", param_hint="--write")
    loaded = options.load_logs(context)
    if compare:
        compared = compare_gaps(loaded, compare, policy)
        _print_json(compared) if json else listing.print_comparison(compared, compare)
    elif as_rules:
        rules.offer(context, loaded, read_ledger(loaded, policy), write and write.expanduser())
    elif evidence:
        project = rules.chosen_repository(context, loaded)
        print(briefing.briefing(loaded, read_ledger(loaded, policy), project, size))
    elif digest:
        print(weekly.digest(loaded, read_ledger(loaded, policy), context.params["until"]))
    elif json:
        _print_json(gaps_in(read_ledger(loaded, policy)))
    else:
        ledger, places = read_ledger(loaded, policy), [*map(str, logs or ()), *["--mine"] * mine]
        listing.print_gaps(verdicts(loaded, ledger), gaps_in(ledger), ledger, places)
    (say if json or as_rules or evidence or digest else print)(options.policy_line(policy))
    return None


def _check_call(context: typer.Context) -> None:
    flags = {each.name: each.opts[0] for each in context.command.params}
    given = context.params
    asked = [name for name in (*JOBS, "json") if given[name]]
    if len(asked) > 1 and asked != ["compare", "json"]:
        raise typer.BadParameter(f"{flags[asked[0]]} cannot be used with {flags[asked[1]]}")
    for name, needed in {"write": "as_rules", "on": "adopt"}.items():
        if given[name] and not given[needed]:
            raise typer.BadParameter(f"{flags[name]} needs {flags[needed]}")
    if given["digest"] and given["since"]:
        raise typer.BadParameter("--digest needs the earlier weeks too; --until picks its week")


def _day(when: str | None) -> str:
    from pua_lib.store.filters import moment

    if (day := date.fromtimestamp(moment(when or "0d"))) > date.today():
        raise typer.BadParameter(f"{day} is still to come", param_hint="--on")
    return day.isoformat()


def _record(context: typer.Context, entry: record.Entry) -> None:
    """The id is checked if logs are named. With --project, a fix is judged on that one alone."""
    from pua_lib.analysis.gaps.ledger import read_ledger

    given = context.params
    if given["logs"] or given["mine"]:
        logs = options.load_logs(context)
        if all(hit.id != entry.id for hit in read_ledger(logs, given["policy"]).hits):
            raise PuaError(f"these logs show no gap {entry.id}")
        entry = entry._replace(
            repository=given["project"] and rules.chosen_repository(context, logs)
        )
    elif given["project"]:
        raise typer.BadParameter("name your logs, or add --mine", param_hint="--project")
    record.add(entry._replace(repository=entry.repository or None))
    done = f"Adopted {entry.id} on {entry.day}" if given["adopt"] else f"Dismissed {entry.id}"
    print(f"{done}. To take that back: pua gaps --undo {entry.id}")


def _undo(id: str) -> None:
    if not any(each.id == id and not each.file for each in record.entries()):
        raise PuaError(f"{id} is not dismissed or adopted by hand; a rule goes with its line")
    record.add(record.Entry(id, "undo"))
    print(f"{id} is no longer dismissed or adopted by hand.")


def _print_json(frame: "pd.DataFrame") -> None:
    import json

    print(json.dumps(json.loads(frame.to_json(orient="records")), indent=2))
