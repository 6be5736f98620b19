"""`pua trial`: find out whether nudges help, by withholding them at random."""

import json
import os
from enum import StrEnum
from math import ceil, isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pua_lib import files
from pua_lib.cli.options import LogPaths, Mine, NoCache, Outcomes, Workers, load_logs
from pua_lib.cli.output import printable, say
from pua_lib.core.policy import Policy
from pua_lib.errors import PuaError
from pua_lib.live.trial_state import policy_in_use, quiet
from pua_lib.messages import counted
from pua_lib.policies import load_policy
from pua_lib.trials import local
from pua_lib.trials.design import Design, Unit, check_policy, rules_of
from pua_lib.trials.records import design_in, lines

if TYPE_CHECKING:
    from pua_lib.trials.pool import Pool

trial = typer.Typer(
    no_args_is_help=True, help="Test whether nudges help, as a team or on a benchmark."
)

By = StrEnum("By", ["session", "nudge"])
Files = Annotated[
    list[Path] | None,
    typer.Option("--file", metavar="FILE", help="A trial file; repeat it to pool. Default: yours."),
]
UNLABELLED_SHOWN = 10
NEXT = {
    "session": "Half of the sessions that start from now on hear nothing of pressure.\n"
    "After each session, run `pua label success` or `pua label failure`.",
    "nudge": "In new sessions, half of the nudges are withheld. This shows behaviour, not success.",
}


@trial.command()
def start(
    context: typer.Context,
    logs: LogPaths = None,
    by: Annotated[
        By | None, typer.Option(help="Toss the coin for each session (the default) or nudge.")
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(min=20, max=10**7, metavar="N", help="Plan for this many sessions or nudges."),
    ] = None,
    join: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take part in the trial of this file.")
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option(
            "--file",
            metavar="FILE",
            help="Write the trial here for Monitor; leave the hooks alone.",
        ),
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option("--policy", metavar="POLICY", help="With --file: the harness's policy."),
    ] = None,
    workers: Workers = None,
) -> None:
    """Start a trial of the policy in use. LOGS give your pace; default: the agents' own folders."""
    from pua_lib.trials import wording

    if join and (by or size or file or policy):
        raise typer.BadParameter("--join takes the whole design from its file")
    if policy and not file:
        raise typer.BadParameter("--policy needs --file; for the hooks, run `pua live policy`")
    if not file and local.running():
        raise PuaError(
            "a trial is running; see `pua trial status`, or end it with `pua trial stop`"
        )
    if (file := file and file.expanduser()) and file.exists():
        raise PuaError(f"{file} exists, and may hold a trial's records; choose a new name")
    joined = design_in(join) if join else None
    rules = load_policy(policy or "default") if file else policy_in_use(joined)
    design = joined or _design(rules, "nudge" if by == "nudge" else "session", size)
    try:
        check_policy(design, rules)
    except PuaError as error:
        raise PuaError(f"{error}; choose the same with `pua live policy`, then join") from None
    pace = _pace(context, design, rules) if logs or not file else ""
    if file:
        files.write(file, lines([design]))
    else:
        local.start(design)
    named = design._asdict() | {"policy": design.policy_name}
    print(printable(f"{'Joined' if join else 'Started'} {wording.title(named)}"))
    print(f"Outcome: {wording.OUTCOMES[design.by]}.")
    unit = "sessions in which a nudge is due" if design.by == "session" else "nudges"
    print(f"Planned size: {design.size:,} {unit}. {pace}".strip())
    if file:
        print(f"Give each Monitor trial={str(file)!r}, and the policy {policy or rules.name}.")
        return
    print(NEXT[design.by])


@trial.command()
def status(file: Files = None) -> None:
    """Show how far the trial has come, and nothing about the groups."""
    from pua_lib.trials import wording
    from pua_lib.trials.pool import pool, unlabelled
    from pua_lib.trials.report import analyse

    if not (pooled := pool(file or (), None, None)):
        print("No trial has been started. Start one with `pua trial start`.")
        return
    (figures, units), running = analyse(pooled), None if file else local.running()
    state = "Records of" if file else "Running:" if running else "Stopped:"
    print(printable(f"{state} {wording.title(figures)}"))
    print(wording.progress(figures), *wording.caveats(figures, units), sep="\n")
    if names := [] if file else unlabelled(pooled.design, units)[-UNLABELLED_SHOWN:]:
        print("The latest that wait for `pua label OUTCOME --session ID`:")
        print(*(f"  {printable(name)}" for name in names), sep="\n")
    if running and (stalled := quiet()):
        print(stalled)
    if running:
        try:
            check_policy(running, policy_in_use(running))
        except PuaError as error:
            print(printable(f"Problem: {error}. Nudges do not count meanwhile."))


@trial.command()
def stop() -> None:
    """End the trial. The agent is told of every nudge again, and the records stay."""
    local.stop()
    print("Stopped. `pua trial report` still reads its records.")


@trial.command()
def report(
    context: typer.Context,
    logs: LogPaths = None,
    mine: Mine = False,
    no_cache: NoCache = False,
    outcomes: Outcomes = None,
    file: Files = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    workers: Workers = None,
) -> None:
    """Compare the groups, as often as you like. LOGS add tokens."""
    from pua_lib.trials.report import analyse

    found = analyse(_pool(context))
    answer = json.dumps(found.figures, indent=2) if as_json else str(found)
    print(*map(printable, answer.split("\n")), sep="\n")


@trial.command()
def export(
    context: typer.Context,
    logs: LogPaths = None,
    mine: Mine = False,
    no_cache: NoCache = False,
    outcomes: Outcomes = None,
    file: Files = None,
    workers: Workers = None,
) -> None:
    """Print the design and the text-free records, for others to join or to pool."""
    pooled = _pool(context)
    print(lines([pooled.design, *pooled.records]), end="")


def _pool(context: typer.Context) -> "Pool":
    from pua_lib.trials.pool import has_sessions_of, pool

    given = context.params
    logs = load_logs(context) if given["logs"] or given["mine"] else None
    # Logs have taken in the outcomes file, whose rows may then name a log by its path.
    outcomes = None if logs or not given["outcomes"] else Path(given["outcomes"])
    if not (pooled := pool(list(map(Path, given["file"] or ())), logs, outcomes)):
        raise PuaError("no trial has been started; run `pua trial start`, or give --file")
    if logs and not has_sessions_of(pooled, logs):
        say("These logs hold no session of the trial.")
    return pooled


def _design(policy: Policy, by: Unit, size: int | None) -> Design:
    from pua_lib.trials.effect import planned_size
    from pua_lib.trials.plan import EFFECTS

    variants = (
        policy._replace(pressure=each) for each in (policy.pressure, *policy.models.values())
    )
    size, rules = size or planned_size(EFFECTS[by]), tuple(map(rules_of, variants))
    return Design(os.urandom(8).hex(), by, size, policy.name, rules, files.timestamp(None))


def _pace(context: typer.Context, design: Design, policy: Policy) -> str:
    from pua_lib.hosts.find import usual_folders
    from pua_lib.trials.plan import plan_trial

    named = context.params["logs"]
    context.params.update(logs=named or usual_folders(), mine=False, policy=policy)
    logs = None
    try:
        logs = load_logs(context) if context.params["logs"] else None
    except PuaError:
        if named:
            raise
    row = plan_trial(logs, policy).query("by == @design.by").iloc[0] if logs else None
    if row is None or not row.due:
        return "No nudge was due in your logs so far, so how long that takes is unknown."
    needed = counted(ceil(row.sessions * design.size / row["size"]), "session")
    if isnan(row.per_day):
        return f"At your rate that takes about {needed} in all."
    days = ceil(design.size / row.per_day)
    shorter = " A team can share one trial" + (
        ", and --by nudge needs less" * (design.by != "nudge")
    )
    return (
        f"At your rate of {row.per_day:,.2f} a day that takes about {counted(days, 'day')}, "
        f"or {needed} in all.{f'{shorter}.' * (days > 90)}"
    )
