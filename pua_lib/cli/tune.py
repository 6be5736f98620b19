"""`pua tune`."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pua_lib import files, home
from pua_lib.cli import options
from pua_lib.cli.output import errors, print_table, printable, say
from pua_lib.errors import PuaError

if TYPE_CHECKING:
    from pua_lib.analysis.tuning.result import Tuning

# The options that go to `pua_lib.tune` as they are.
_PASSED = (
    *("labels", "precision", "nudges_per_100", "signal", "target"),
    *("false_alarms", "by_model", "untouched", "seed"),
)
_ONLY_FOR = {"labels": ("labels", "precision"), "outcomes": ("false_alarms", "by_model")}


def _fraction(value: float) -> float:
    if not 0 < value < 1:
        raise typer.BadParameter("give a fraction between 0 and 1, such as 0.05 for 5%")
    return value


def _levels(text: str) -> tuple[str, list[float]]:
    """The kind, which is empty for the common thresholds, and the numbers."""
    kind, _, numbers = text.rpartition("=")
    try:
        levels = [float(word) for word in re.split(r"[\s,\uff0c]+", numbers.strip("[] "))]
    except ValueError:
        levels = []
    is_rising = levels == sorted({level for level in levels if 0.001 <= level <= 1e6})
    if not is_rising or len(levels) not in ((1, 2, 3, 4) if kind else (4,)):
        hint = "give four rising numbers above 0, such as 3,4,6,9 or complaint=2,3,4,5"
        raise typer.BadParameter(hint, param_hint="--levels")
    return kind.strip().lower(), levels


@options.with_filters
def tune(
    context: typer.Context,
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    no_cache: options.NoCache = False,
    policy: options.PolicyName = "",
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV of session,first,last,stuck.")
    ] = None,
    precision: Annotated[
        float, typer.Option(callback=_fraction, help="How often a nudge must be right.")
    ] = 0.5,
    levels: Annotated[
        list[str] | None,
        typer.Option(metavar="L1,L2,L3,L4", help="Your own thresholds. For one kind: error=2,4."),
    ] = None,
    nudges_per_100: Annotated[
        float | None,
        typer.Option(min=0, help="The lowest thresholds with no more nudges in 100 calls."),
    ] = None,
    signal: Annotated[
        Literal["streak", "attempts", "total", "retry", "decay", "steps", "weighted"] | None,
        typer.Option(metavar="NAME", help="Apply --levels to this signal, or fit it to outcomes."),
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", dir_okay=False, help="Write the policy."),
    ] = None,
    adopt: Annotated[bool, typer.Option("--adopt", help="Make it the hooks' policy.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    target: Annotated[
        Literal["labels", "outcomes"] | None, typer.Option(help="What to fit, if you have both.")
    ] = None,
    untouched: Annotated[
        bool, typer.Option("--untouched", help="Leave out sessions that a live hook nudged.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides the folds.")] = 0,
    outcomes: options.Outcomes = None,
    false_alarms: Annotated[
        float,
        typer.Option(callback=_fraction, help="With outcomes: the share of successes to nudge."),
    ] = 0.05,
    by_model: Annotated[
        bool,
        typer.Option("--by-model", help="With outcomes: thresholds for each model."),
    ] = False,
) -> None:
    """Fit the thresholds to your judgement of when an agent is stuck."""
    kinds = dict(map(_levels, levels or ()))
    common = kinds.pop("", None)

    from pua_lib.analysis import answers
    from pua_lib.analysis.tuning import result, wording

    # As `pua review` does, since answers are never about the bundled logs.
    if not (logs or mine or labels or outcomes) and home.path(answers.FILE).exists():
        mine = context.params["mine"] = True
    inputs = [path for path in (outcomes, labels, *(logs or ())) if path and path.exists()]
    if file and file.exists() and any(map(file.samefile, inputs)):
        raise PuaError(f"{file} is an input; write the policy to another file")
    if (adopt or mine) and not _is_typed(context, "policy"):
        # Whatever else the hooks' policy says must not be lost.
        policy = context.params["policy"] = options.usual_policy(mine=True)
    loaded = options.load_logs(context)
    typed = {name: context.params[name] for name in _PASSED if _is_typed(context, name)}
    with errors.status("Tuning"):
        found = result.tune(loaded, policy, levels=common, kinds=kinds, **typed)
    _warn(found.figures, typed)
    if as_json:
        print(json.dumps(found.figures, indent=2))
    else:
        _print(found)
    tell = say if as_json else print
    tell(options.policy_line(policy))
    step, verb, flags = wording.next_step(found.figures)
    is_new = verb == "tune"
    if adopt and is_new:
        home.prepare()
        file = file or home.path("fitted.toml")
    if file and found.policy:
        file.parent.mkdir(parents=True, exist_ok=True)
        files.write(file, found.policy)
        is_same = found.figures["target"] == "labels"
        doubt = ", with the thresholds in use" if is_same else ", though it is no clear gain"
        say(f"Wrote {file}{'' if is_new else doubt}.")
    elif file or adopt:
        say("Changed nothing, since no other thresholds are called for. --levels sets your own.")
    if file and is_new and adopt:
        from pua_lib.live import commands

        tell(printable(commands.from_shell("policy", str(file.absolute()), None)[1]))
    elif file and is_new:
        tell(printable(f"{step} {wording.command('live policy', {}, str(file.absolute()))}"))
    else:
        again = loaded.arguments | (typed | {"levels": levels or ()} if is_new else {})
        again |= {} if _is_typed(context, "policy") else {"policy": ()}
        tell(printable(f"{step} {wording.command(verb, again, *flags)}"))


def _is_typed(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _warn(figures: dict[str, Any], typed: dict[str, Any]) -> None:
    if nudged := figures["nudged_sessions"]:
        fate = "are left out" if "untouched" in typed else "may have gone otherwise (--untouched)"
        say(f"{nudged:,} of the sessions were nudged live and {fate}.")
    for target, names in _ONLY_FOR.items():
        for name in typed.keys() & names if target != figures["target"] else ():
            say(f"--{name.replace('_', '-')} has no effect, since this is no fit to {target}.")
    if "signal" in typed and figures["target"] == "labels" and "given" not in figures:
        say("--signal has no effect without --levels or outcomes.")


def _print(found: "Tuning") -> None:
    from pua_lib.analysis.tuning import wording

    table, caption = wording.rules_table(found.figures)
    print(*map(printable, (found.figures["headline"], *found.figures["details"])), "", sep="\n")
    print_table(table)
    print(f"\n{caption}\n")
    if "given" in found.figures:
        print_table(wording.levels_table(found.figures))
        print()
