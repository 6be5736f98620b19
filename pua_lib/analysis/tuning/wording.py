"""The tuner's answer in words and tables, for the terminal, the page and a policy's header."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from pua_lib.analysis.rates import percent
from pua_lib.analysis.tuning.scoring import Figures
from pua_lib.messages import counted


def answer(figures: Figures) -> Iterator[str]:
    """What to do, and then the sentences that qualify it."""
    if figures["advice"] == "collect":
        yield from _unfitted(figures)
    elif figures["target"] == "labels":
        yield from _by_labels(figures)
    else:
        yield from _by_outcomes(figures)
    if figures["scored_on"] == "bundled":
        yield (
            "The bundled labels are model-labelled spans of public logs. The rules of stuck were "
            "developed on them, so expect it to do less well on yours."
        )


def _unfitted(figures: Figures) -> Iterator[str]:
    whose = "The thresholds that you chose" if "given" in figures else "Your thresholds"
    own = figures["given" if "given" in figures else "in_use"]
    yield (
        f"{whose} would give {counted(own['nudges'], 'nudge')} here, in "
        f"{counted(own['sessions'], 'session')}. On the bundled labels, {_right(own)}."
    )
    if lacks := [f"{it['need'] - it['have']:,} more {it['what']}" for it in figures["needs"]]:
        yield f"A fit to outcomes needs {' and '.join(lacks)}."
    if figures["ladders"]["in_use"]["signal"] != "attempts":
        shipped = figures["baselines"]["stuck"]
        yield f"With the preset stuck, {_right(shipped)}. To use it: pua live policy stuck"


def _by_labels(figures: Figures) -> Iterator[str]:
    name = "given" if "given" in figures else "tuned"
    new, old, change = figures[name], figures["in_use"], _change(figures, name)
    how = "on sessions that the fit never saw" if name == "tuned" else "on the labels"
    if figures["advice"] == "switch":
        yield f"Switch to {change}. Scored {how}, {_trade(new)}."
        yield f"With your thresholds, {_trade(old)}."
    else:
        yield f"Keep your thresholds. With them, {_trade(old)}."
        if change:
            lead = "You chose" if name == "given" else "The labels lean to"
            yield f"{lead} {change}, but that is no clear gain."
            if _trade(new) != _trade(old):
                yield f"Scored {how}, {_trade(new)}."
    basis = f"This rests on {counted(figures['positives'] + figures['negatives'], 'labelled span')}"
    if not figures["positives"]:
        yield f"{basis}. With none stuck, only higher thresholds can do better."
        return
    yield (
        f"{basis}, {figures['positives']:,} of them stuck. The aim is to catch the most, with "
        f"{figures['budget']:.0%} of nudges right."
    )
    advised = new if figures["advice"] == "switch" else old
    if advised["wrong"] and advised["precision"] < figures["budget"]:
        yield "These thresholds fall short of that, but no others are shown to do better."
    shares = {"precision": "nudges are right", "recall": "stuck calls are caught"}
    known = [f"{_share(advised, it)} of {shares[it]}" for it in shares if advised[it] is not None]
    if figures["drawn"]:
        yield (
            "A review shows doubtful moments far more often than they occur. Allowing for that, "
            f"{' and '.join(known)}."
        )


def _share(row: Figures, name: str) -> str:
    return "{} ({} to {})".format(*map(percent, (row[name], *row[f"{name}_interval"])))


def _right(row: Figures) -> str:
    judged = row["right"] + row["wrong"]
    if not judged:
        return "no nudge came at a labelled call"
    return f"{row['right']:,} of {judged:,} nudges were right"


def _trade(row: Figures) -> str:
    if not row["stuck"]:
        needless = counted(row["wrong"], "nudge") if row["wrong"] else "no nudge"
        return f"{needless} came where the labels say that none is needed"
    return f"{_right(row)} and {row['caught']:,} of {row['stuck']:,} stuck spans were caught"


def _change(figures: Figures, name: str) -> str:
    """How a policy differs from the one in use, or nothing."""
    new, old = (figures["ladders"][key] for key in (name.replace("tuned", "fit"), "in_use"))
    if new["signal"] != "attempts":
        return f"the signal {new['signal']} at {levels(new['levels'])}"
    if old["signal"] != "attempts":
        return f"the rules of the preset stuck, nudging at attempts {levels(new['levels'])}"
    kinds: dict[str, list[str]] = {}
    for row in figures["kinds"]:
        if row[name] != row["in_use"]:
            kinds.setdefault(levels(row[name]), []).append(row["kind"])
    parts = [f"{own} for {', '.join(names)}" for own, names in kinds.items()]
    return f"nudging at attempts {'; '.join(parts)}" if parts else ""


def _by_outcomes(figures: Figures) -> Iterator[str]:
    name = "given" if "given" in figures else "tuned"
    new, old, change = figures[name], figures["in_use"], _change(figures, name) or "the fit"
    trade = (
        f"{new['recall']:.0%} of failing sessions and nudges {new['false_alarms']:.0%} of "
        f"successful ones, against {old['recall']:.0%} and {old['false_alarms']:.0%} now"
    )
    if figures["advice"] == "switch":
        yield f"To foresee failed tasks, switch to {change}. It catches {trade}."
    else:
        yield f"Keep your thresholds. The other choice, {change}, catches {trade}: no clear gain."
    yield (
        f"This rests on {figures['positives']:,} failing and {figures['negatives']:,} successful "
        f"sessions. Fits may nudge {figures['budget']:.1%} of the successful ones, and are scored "
        "on tasks that they never saw."
    )
    if figures["advice"] == "keep" and old["false_alarms"] > figures["budget"]:
        yield "Your thresholds nudge more than that. If that is too many, -o writes the fit."
    lead, (low, high) = (figures["recall_over"][it] for it in ("step_count", "step_count_interval"))
    yield (
        f"With as many false alarms, the fit leads a plain count of steps by {100 * lead:+.0f} "
        f"points (99% interval {100 * low:+.0f} to {100 * high:+.0f})."
    )
    for each in figures["transfers"]:
        yield (
            "A fit to {fitted_to} alone would nudge {tuned[false_alarms]:.0%} of the successful "
            "sessions of {tested_on}."
        ).format_map(each)
    for model, own in figures["fit"]["models"].items():
        yield f"The fitted thresholds for {model} are {levels(own)}."
    for pair in figures["groups"]:
        yield (
            "On {tasks:,} shared tasks, {first} resolves {first_rate:.0%} and {second} "
            "{second_rate:.0%} (sign test, p = {p:.2g})."
        ).format_map(pair)


def next_step(figures: Figures) -> tuple[str, str, list[str]]:
    """A sentence that ends in a command, that command's verb, and its flags."""
    if figures["advice"] == "switch" or "given" in figures:
        return "To have your hooks follow it:", "tune", ["--adopt"]
    if figures["scored_on"] == "yours":
        return "More answers would sharpen this:", "review", []
    return "To fit the thresholds to your own judgement, in about ten minutes:", "review", []


def rules_table(figures: Figures) -> tuple[pd.DataFrame, str]:
    """The rules as text, and a caption."""

    def share(row: Figures, name: str, hits: int, trials: int) -> str:
        return f"{hits:,} of {trials:,}: {_share(row, name)}" if trials else "-"

    rows = [
        {
            "Rule": row["name"],
            "Nudges": f"{row['nudges']:,}",
            "Sessions": f"{row['sessions']:,}",
            "Nudges right": share(row, "precision", row["right"], row["right"] + row["wrong"]),
            "Caught": share(row, "recall", row["caught"], row["stuck"]),
        }
        for row in figures["rules"]
    ]
    scored = {
        "yours": "your labels, and Caught is of the stuck spans",
        "bundled": "the bundled labels, and Caught is of the stuck spans",
        "outcomes": "the outcomes: a nudge is right in a session that then fails",
    }[figures["scored_on"]]
    weighted = " The percentages allow for how moments were drawn." * bool(figures["drawn"])
    return pd.DataFrame(rows), (
        "Nudges and Sessions count all of these logs. The last two columns, with 95% intervals, "
        f"go by {scored}.{weighted} A replay shows when a nudge would come, not that it helps."
    )


def levels_table(figures: Figures) -> pd.DataFrame:
    rows = pd.DataFrame(figures["levels"])
    return pd.DataFrame(
        {
            "Level": rows.level.map("L{}".format),
            "At": rows.threshold,
            "Nudges": rows.nudges,
            "Sessions": rows.sessions,
            "Check then passed": rows.gave_way.map("{:.0%}".format, na_action="ignore"),
        }
    )


def levels(thresholds: Sequence[float] | None) -> str:
    return ",".join(map(str, thresholds or ()))


def command(verb: str, arguments: Mapping[str, Any], *more: str) -> str:
    """The shell command that reads the same logs as `load` did with these arguments."""
    words = list(arguments.get("paths", ()))
    for name, value in arguments.items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif name != "paths":
            values = value if isinstance(value, list | tuple) else [value]
            words += (it for each in values for it in (flag, str(each)))
    # Inside quotes, a tilde is not the home folder.
    quoted = (
        f"~/{shlex.quote(it[2:])}" if it.startswith("~/") else shlex.quote(it)
        for it in (*words, *more)
    )
    return " ".join(("pua", verb, *quoted))
