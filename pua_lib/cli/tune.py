"""`pua tune`."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from pua_lib.cli import options
from pua_lib.cli.output import errors, say
from pua_lib.errors import PuaError


def _fraction(value: float) -> float:
    if not 0 < value < 1:
        raise typer.BadParameter("give a fraction between 0 and 1, such as 0.05 for 5%")
    return value


def _rate(value: float) -> float:
    if not 0 < value <= 100:
        raise typer.BadParameter("give a number above 0 and at most 100")
    return value


def _levels(text: str) -> list[float]:
    try:
        levels = [float(word) for word in re.split(r"[\s,\uff0c]+", text.strip("[] "))]
    except ValueError:
        levels = []
    if len(levels) != 4 or not 0.001 <= levels[0] < levels[1] < levels[2] < levels[3] <= 1e6:
        hint = "give four rising numbers from 0.001 to a million, such as 3,4,6,9"
        raise typer.BadParameter(hint, param_hint="--levels")
    return levels


@options.with_filters
def tune(
    context: typer.Context,
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    no_cache: options.NoCache = False,
    outcomes: options.Outcomes = None,
    levels: Annotated[
        str | None,
        typer.Option(metavar="L1,L2,L3,L4", help="Score these thresholds, such as 3,4,6,9."),
    ] = None,
    signal: Annotated[
        Literal["streak", "attempts", "total", "retry", "decay", "steps", "weighted"] | None,
        typer.Option(metavar="NAME", help="Fit only this signal, or apply --levels to it."),
    ] = None,
    false_alarms: Annotated[
        float,
        typer.Option(callback=_fraction, help="With outcomes: the share of successes to nudge."),
    ] = 0.05,
    nudges_per_100: Annotated[
        float, typer.Option(callback=_rate, help="Without outcomes: the nudges in 100 calls.")
    ] = 1,
    target: Annotated[
        Literal["outcomes", "failures"] | None,
        typer.Option(help="What to foresee. Default: outcomes, where there are some."),
    ] = None,
    by_model: Annotated[
        bool, typer.Option("--by-model", help="Own thresholds for each model with enough data.")
    ] = False,
    untouched: Annotated[
        bool, typer.Option("--untouched", help="Leave out sessions that a live hook nudged.")
    ] = False,
    policy: options.PolicyName = "",
    seed: Annotated[int, typer.Option(min=0, help="Decides the folds and the bootstrap.")] = 0,
    file: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", dir_okay=False, help="Write the policy."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
) -> None:
    """Score the four thresholds, and fit better ones."""
    ladder = None if levels is None else _levels(levels)

    from pua_lib import history
    from pua_lib.analysis.tuning import wording
    from pua_lib.analysis.tuning.live_records import nudged, with_records
    from pua_lib.analysis.tuning.result import tune as run
    from pua_lib.cli.tune_answer import print_answer

    inputs = [path for path in (outcomes, *(logs or ())) if path and path.exists()]
    if file and file.exists() and any(map(file.samefile, inputs)):
        raise PuaError(f"{file} is an input; write the policy to another file")
    loaded, records = options.load_logs(context), history.records()
    arguments = loaded.arguments
    if touched := int(nudged(loaded, records).sum()):
        fate = "are left out" if untouched else "may have gone otherwise; see --untouched"
        say(f"{touched:,} of {len(loaded.sessions):,} sessions were nudged live and {fate}.")
    loaded = with_records(loaded, records, untouched=untouched)
    with errors.status("Tuning"):
        _, figures, text = run(
            loaded,
            policy,
            target=target or ("outcomes" if outcomes else None),
            false_alarms=false_alarms,
            nudges_per_100=nudges_per_100,
            by_model=by_model,
            seed=seed,
            levels=ladder,
            signal=signal,
        )
    unused = "nudges_per_100" if figures["target"] == "outcomes" else "false_alarms"
    if (source := context.get_parameter_source(unused)) and source.name == "COMMANDLINE":
        flag = unused.replace("_", "-")
        say(f"--{flag} has no effect, since the target is {figures['target']}; see --target.")
    if "fit" in figures and not ladder:
        for sentence in wording.left_out(figures):
            say(sentence)
        if by_model and not figures["fit"]["models"]:
            say("No model has enough data for thresholds of its own.")
    if as_json:
        print(json.dumps(figures | {"nudged_sessions": touched}, indent=2))
    else:
        print_answer(figures)
    (say if as_json else print)(options.policy_line(policy))
    if file and text:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        doubt = "" if figures["advice"] == "switch" else ", though it is not shown to be better"
        written = {"policy": str(file.absolute())}
        say(f"Wrote {file}{doubt}. Try it with: {wording.command('replay', arguments | written)}")
    elif file:
        say(f"Did not write {file}: there is too little data to fit. --levels needs none.")
