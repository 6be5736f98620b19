"""`pua audit`."""

from json import dumps
from typing import Annotated

import typer

from pua_lib.cli import options
from pua_lib.cli.output import print_table, say


@options.with_filters
def audit(
    context: typer.Context,
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    no_cache: options.NoCache = False,
    policy: options.PolicyName = "",
    json: Annotated[
        bool, typer.Option("--json", help="Print the findings as a JSON list.")
    ] = False,
) -> None:
    """List where a run broke a workflow's rules."""
    from pua_lib.analysis import audit as analysis
    from pua_lib.messages import counted

    loaded = options.load_logs(context)
    found = analysis.audit(loaded, policy)
    if json:
        print(dumps(found.to_dict("records"), indent=2))
        say(options.policy_line(policy))
        return
    if not found.empty:
        ordered = found.sort_values("finding", kind="stable")
        print_table(ordered[["finding", "rule", "session", "index", "detail"]])
        print()
    breaches = found[found.finding == "breach"]
    number = f"{len(breaches):,} breach{'' if len(breaches) == 1 else 'es'}"
    where = f"{breaches.session.nunique():,} of " if len(breaches) else ""
    unknown = len(found) - len(breaches)
    rest = f" In {counted(unknown, 'place')} the log cannot show." if unknown else ""
    print(f"{number} in {where}{counted(len(loaded.sessions), 'session')}.{rest}")
    print(options.policy_line(policy))
