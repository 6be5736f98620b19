"""`pua gaps`."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer

from pua_lib.cli import options
from pua_lib.cli.output import printable, say
from pua_lib.errors import PuaError
from pua_lib.fixes import block, record

# Only one of these at a time.
JOBS = ("as_rules", "compare", "evidence", "digest", "dismiss", "adopt", "undo")


def _check_id(text: str | None) -> str | None:
    if text is not None and (text := text.strip(" []`").lower()) != record.checked(text):
        raise typer.BadParameter("no gap has this id; copy the eight characters after its title")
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
    on: Annotated[str | None, options.a_date("With --adopt: the day, if not today.")] = None,
    undo: Annotated[str | None, _id("Take back --dismiss or --adopt.")] = None,
) -> None:
    """Rank where time and money go, with the fixes, and tell whether those you made worked."""
    from pua_lib.analysis.gaps import briefing, compare_gaps, weekly
    from pua_lib.analysis.gaps.ledger import read_ledger
    from pua_lib.analysis.gaps.ranking import gaps_in
    from pua_lib.cli.gaps import listing, rules

    _check_call(context)
    if undo or dismiss or adopt:
        return _undo(undo) if undo else _record(context)
    loaded = options.load_logs(context)
    if compare:
        compared = compare_gaps(loaded, compare, policy)
        listing.print_json(compared) if json else listing.print_comparison(compared, compare)
    elif as_rules:
        rules.offer(context, loaded, read_ledger(loaded, policy), write and write.expanduser())
    elif evidence:
        project = rules.chosen_repository(context, loaded)
        print(briefing.briefing(loaded, read_ledger(loaded, policy), project, size))
    elif digest:
        print(weekly.digest(loaded, read_ledger(loaded, policy), context.params["until"]))
    elif json:
        listing.print_json(gaps_in(read_ledger(loaded, policy)))
    else:
        places = [*map(str, logs or ()), *["--mine"] * mine]
        listing.print_gaps(loaded, read_ledger(loaded, policy), places)
    return (say if json or as_rules or evidence or digest else print)(options.policy_line(policy))


def _check_call(context: typer.Context) -> None:
    flags = {each.name: each.opts[0] for each in context.command.params}
    given = context.params
    asked = [name for name in (*JOBS, "json") if given[name]]
    if len(asked) > 1 and asked != ["compare", "json"]:
        raise typer.BadParameter(f"{flags[asked[0]]} cannot be used with {flags[asked[1]]}")
    for name, needed in {"write": "as_rules", "on": "adopt"}.items():
        if given[name] and not given[needed]:
            raise typer.BadParameter(f"{flags[name]} needs {flags[needed]}")
    if (given["write"] or (given["adopt"] and given["project"])) and not (
        given["logs"] or given["mine"]
    ):
        raise typer.BadParameter("name your logs, or add --mine")
    if given["digest"] and given["since"]:
        raise typer.BadParameter("--digest needs the earlier weeks too; --until picks its week")


def _record(context: typer.Context) -> None:
    """The id is checked if logs are named. With --project, a fix is judged on that one alone."""
    from pua_lib.analysis.gaps.ledger import read_ledger
    from pua_lib.cli.gaps.rules import chosen_repository
    from pua_lib.store.filters import moment

    given, repository = context.params, None
    id, day = given["adopt"] or given["dismiss"], date.fromtimestamp(moment(given["on"] or "0d"))
    if day > date.today():
        raise typer.BadParameter(f"{day} is still to come", param_hint="--on")
    if given["logs"] or given["mine"]:
        logs = options.load_logs(context)
        if all(hit.id != id for hit in read_ledger(logs, given["policy"]).hits):
            raise PuaError(f"these logs show no gap {id}")
        repository = chosen_repository(context, logs) if given["project"] else None
    rule = next((it for it in block.rules_above(Path.cwd()) if it.id == id), None)
    if given["adopt"] and rule and not given["on"]:
        record.add(record.Entry(id, "adopt", rule.day, rule.repository, str(rule.file), rule.line))
        return print(printable(f"The hook may now quote this line of {rule.file}: {rule.line}"))
    repository = repository or (rule and rule.repository)
    record.add(record.Entry(id, "adopt" if given["adopt"] else "dismiss", str(day), repository))
    done = f"Adopted {id} on {day}" if given["adopt"] else f"Dismissed {id}"
    return print(f"{done}. To take that back: pua gaps --undo {id}")


def _undo(id: str) -> None:
    if not (done := [each for each in record.entries() if each.id == id and not each.file]):
        raise PuaError(f"{id} is not dismissed or adopted by hand; a rule goes with its line")
    record.add(done[-1]._replace(undoes=True))
    print(f"{id} is no longer {done[-1].action}ed.")
