"""A trial's answer in words, for the commands and the notebook alike.

Whoever knows a session's arm may label it differently, so sessions without an outcome are never
counted by arm here.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pua_lib.messages import counted

Figures = Mapping[str, Any]

OUTCOMES = {
    "session": "the session succeeded",
    "nudge": "the agent got past its obstacle within ten calls",
}
VERDICTS = {
    "helps": "Nudging the agent helps.",
    "harms": "Nudging the agent harms.",
    "no_clear_effect": "The planned size is reached, and the interval includes no effect.",
    "too_little_data": "The outcomes so far do not allow an answer.",
}
# Each comparison of the arms, with its scale and format.
COMPARISONS = {
    "effect": ("Nudged minus control, in points", 100, "+.1f"),
    "token_ratio": ("Tokens, nudged over control", 1, ".3g"),
    "checks": ("Checks run, nudged minus control", 1, "+.2f"),
}


def title(design: Figures) -> str:
    return "trial {trial} of the policy {policy}, by {by}, begun {started:.10}.".format_map(design)


def progress(figures: Figures) -> str:
    due = sum(arm["due"] for arm in figures["arms"].values())
    moments = "A nudge was due in" if figures["by"] == "session" else "Coins tossed:"
    return (
        f"{counted(figures['sessions'], 'session')} took part. {moments} {due:,}. "
        f"With an outcome: {figures['units']:,} of the planned {figures['size']:,}."
    )


def answer(figures: Figures) -> Iterator[str]:
    yield f"Verdict: {figures['verdict']}. {VERDICTS[figures['verdict']]}"
    yield f"This is {title(figures)} {progress(figures)}"
    rates = (
        f"{arm['hits']:,} of {arm['due'] - arm['missing']:,} {name}"
        + ("" if arm["rate"] is None else f" ({arm['rate']:.1%})")
        for name, arm in zip(("nudged", "control"), figures["arms"].values(), strict=True)
    )
    yield f"Outcome: {OUTCOMES[figures['by']]}, for {' and '.join(rates)}."
    for key, (name, scale, form) in COMPARISONS.items():
        if figures[key]:
            value, low, high = (format(each * scale, form) for each in figures[key].values())
            yield f"{name}: {value} (95% interval {low} to {high})"
    if figures["repeated_tasks"]:
        yield f"Runs are paired within {counted(figures['repeated_tasks'], 'repeated task')}."
    yield from figures["warnings"]


def caveats(figures: Figures, units: pd.DataFrame) -> Iterator[str]:
    """What could mislead. None of it depends on the arms."""
    by, tested = figures["by"], units[units.same_policy]
    missing = int(tested.outcome.isna().sum())
    if by == "nudge":
        yield "A trial by nudge shows behaviour, not success: getting past an obstacle."
    elif missing:
        yield (
            f"Outcomes are missing for {missing:,} of {counted(len(tested), by)}. The interval and"
            " the verdict allow for any values of them. Give them with `pua label` or --outcomes."
        )
    counts = {
        "Under ten calls followed, so counted as not past the obstacle": (
            by == "nudge" and tested.cut_short.sum()
        ),
        "Left out, since no error or rejected edit stood": by == "nudge" and missing,
        "The policy changed. Left out, since another was in use": figures["other_policy"],
        "The policy changed after the toss. Kept in their group": tested.changed.sum(),
        "Pushed by `trigger` or `again`, and kept in their group": tested.pushed.sum(),
    }
    yield from (f"{words}: {counted(int(n), by)}." for words, n in counts.items() if n)
    if by == "session" and (idle := figures["labelled_not_due"]):
        yield f"Labelled, but not counted since no nudge was due: {counted(idle, by)}."
    if figures["damaged_lines"]:
        yield f"Skipped {counted(figures['damaged_lines'], 'damaged line')} of the records."


def imbalances(figures: Figures) -> Iterator[str]:
    if figures["missing_differs"]:
        yield "Clearly more outcomes are missing in one group."
    if figures["checks"] and figures["checks"]["high"] < 0:
        yield "Nudged agents ran clearly fewer checks."
