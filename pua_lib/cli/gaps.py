"""`pua gaps`."""

import logging
from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.text import Text

from pua_lib.cli import options
from pua_lib.cli.output import printable, say
from pua_lib.errors import PuaError
from pua_lib.messages import counted, shorten

if TYPE_CHECKING:
    import pandas as pd

    from pua_lib.analysis.gaps.ledger import Ledger
    from pua_lib.analysis.gaps.wording import Gap
    from pua_lib.store.logs import Logs

log = logging.getLogger(__name__)

SHOWN = 10
WIDEST = 100
BARS = "·▁▂▃▄▅▆▇█"
TREND_WEEKS = 12
QUOTES = {"command": "Call", "error": "Got", "worked": "Worked"}
NO_TRIAL = (
    "This is no trial. Tasks, models and people change too, and a gap that was picked for being "
    "high tends to fall by itself."
)


@options.with_filters
def gaps(
    context: typer.Context,
    logs: options.LogPaths = None,
    mine: options.Mine = False,
    no_cache: options.NoCache = False,
    policy: options.PolicyName = "",
    json: Annotated[bool, typer.Option("--json", help="Print every gap as a JSON list.")] = False,
    rules: Annotated[
        bool,
        typer.Option("--rules", help="Print lines for one project's AGENTS.md or CLAUDE.md."),
    ] = False,
    compare: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Give each gap's rate before and after this date."),
    ] = None,
) -> None:
    """Rank where time and money go, with a fix for each cause."""
    from pua_lib.analysis.gaps.compare import compare_gaps
    from pua_lib.analysis.gaps.ledger import read_ledger
    from pua_lib.analysis.gaps.ranking import gaps_in
    from pua_lib.store.filters import moment

    if rules and (json or compare is not None):
        raise typer.BadParameter("it cannot be used with --json or --compare", param_hint="--rules")
    if compare is not None:
        moment(compare)  # A mistyped date is refused before the logs are read.
    loaded = options.load_logs(context)
    if rules:
        _print_rules(loaded, policy, context.params["project"] or (), mine and not logs)
    elif compare is None:
        ledger = read_ledger(loaded, policy)
        ranked = gaps_in(ledger)
        _print_json(ranked) if json else _print_gaps(ranked, ledger)
    else:
        compared = compare_gaps(loaded, compare, policy)
        _print_json(compared) if json else _print_comparison(compared, compare)
    (say if json or rules else print)(options.policy_line(policy))


def _print_json(frame: "pd.DataFrame") -> None:
    import json

    print(json.dumps(json.loads(frame.to_json(orient="records")), indent=2))


def _repository_for_rules(logs: "Logs", projects: Sequence[str], only_here: bool) -> str:
    from pua_lib.store.filters import sessions_here

    sessions = logs.sessions.fillna({"repository": ""})
    last_names = sessions.repository.str.rpartition("/")[2].str.lower()
    asked = sessions[last_names.isin([name.lower() for name in projects])]
    here = sessions_here(sessions, Path.cwd())
    if only_here and not projects and here.empty:
        raise PuaError("none of your sessions ran in this project; name one with --project")
    choices = asked, here, sessions[sessions.repository != ""], sessions
    return str(next(each for each in choices if len(each)).repository.mode()[0])


def _print_rules(logs: "Logs", policy: str, projects: Sequence[str], only_here: bool) -> None:
    from pua_lib.analysis.gaps.ledger import read_ledger
    from pua_lib.analysis.gaps.ranking import rank

    repository = _repository_for_rules(logs, projects, only_here)
    if logs.sessions.repository.nunique() > 1:
        log.warning("These lines are for %s. Choose another with --project.", printable(repository))
    ledger = read_ledger(logs, policy)
    ranked = rank(ledger._replace(hits=[h for h in ledger.hits if h.repository == repository]))
    lasting = (gap for gap in ranked.values() if gap["sessions"] > 1 and gap["status"] != "gone")
    lines = list(dict.fromkeys(gap["instruction"] for gap in lasting if gap["instruction"]))
    if not lines:
        log.warning("No gap that an instruction can mend was seen in several of its sessions.")
        return
    print("## Working in this repository\n")
    for line in lines[:SHOWN]:
        print(f"- {line}")


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, WIDEST)
    return console


def _print_gaps(ranked: "pd.DataFrame", ledger: "Ledger") -> None:
    from pua_lib.analysis.gaps.ledger import STATUSES

    console = _console()
    _print_wrapped(console, "", Text(_summary(ranked, ledger)))
    section = "headline"
    for number, gap in enumerate(ranked.head(SHOWN).to_dict("records"), 1):
        now = "headline" if gap["headline"] else "gone" if gap["status"] == "gone" else "minor"
        if now != section:
            section, meaning = now, STATUSES.get(now, "too small to be worth a change yet")
            console.print(f"\n{now.capitalize()}: {meaning}", style="bold dim")
        console.print()
        _print_wrapped(console, f"{number:>2}. ", _text(gap["title"], "bold"))
        for label, text in _details(gap, console.width).items():
            # A line that is to be pasted must not be broken.
            _print_wrapped(console, f"    {label:<7}", text, whole=label in ("Fix", "Tell"))
    if len(ranked) > SHOWN:
        console.print(f"\nAnd {len(ranked) - SHOWN:,} more: --json lists them all.")
    if ranked.instruction.notna().any():
        console.print("\nTell lines go in AGENTS.md or CLAUDE.md; --rules gathers a project's.")


def _print_wrapped(console: Console, label: str, text: Text, *, whole: bool = False) -> None:
    """With `whole`, lines break only outside backticks."""
    if whole:
        parts = text.plain.split("`")
        parts[1::2] = [part.replace(" ", "\0") for part in parts[1::2]]
        text = _coloured("`".join(parts))
    for line in text.wrap(console, max(console.width - len(label), 20)) if text else ():
        line.plain = line.plain.replace("\0", " ")
        line.rstrip()
        console.print(Text(label, "dim") + line, soft_wrap=True)
        label = " " * len(label)


def _summary(ranked: "pd.DataFrame", ledger: "Ledger") -> str:
    from pua_lib.analysis.gaps.wording import money

    calls, unpriced = counted(ledger.calls, "call"), ledger.unpriced_replies
    if ranked.empty:
        return f"No gaps in {calls}."
    text = f"{counted(len(ranked), 'gap')} cost {ranked.calls_lost.sum():,} of {calls}"
    if unpriced < ledger.replies:
        lost, total = money(ranked.dollars.sum()), money(ledger.dollars)
        text += f", and {lost} of {total} at list prices"
    text += f". Worth acting on: {ranked.headline.sum():,}."
    if unpriced:
        text += f" Replies with no known price: {unpriced:,} of {ledger.replies:,}."
    return text


def _details(gap: "Gap", width: int) -> dict[str, Text]:
    from pua_lib.analysis.gaps.wording import describe_cost, describe_seen

    example = gap["examples"][0]
    return {
        "Cost": _text(describe_cost(gap)),
        "Seen": _text(describe_seen(gap)),
        "Weeks": Text(_trend(gap), "yellow"),
        **{
            label: Text(shorten(printable(example[part] or ""), max(width - 11, 20)), "dim")
            for part, label in QUOTES.items()
        },
        "At": _text(f"call {example['index']} of session {shorten(example['session'], 60)}"),
        "Fix": _text(gap["change"] if isinstance(gap["change"], str) else ""),
        "Tell": _text(gap["instruction"] if isinstance(gap["instruction"], str) else ""),
    }


def _trend(gap: "Gap") -> str:
    """A bar for each of the last weeks that have logs; nothing if the gap is in none of them."""
    hits = list(gap["weekly_hits"].values())[-TREND_WEEKS:]
    if len(hits) < 2 or not any(hits):
        return ""
    return "".join(BARS[ceil(each / max(hits) * (len(BARS) - 1))] for each in hits)


def _print_comparison(compared: "pd.DataFrame", date: str) -> None:
    console = _console()
    known = compared[compared.verdict != "too little data"]
    opening = f"Hits per 1,000 calls before and after {date}, within the same repositories."
    _print_wrapped(console, "", _text(opening))
    for gap in known.to_dict("records"):
        console.print()
        _print_wrapped(console, "", _text(gap["title"], "bold"))
        high = "infinity" if gap["high"] == float("inf") else f"{gap['high']:.2f}"
        lines = (
            "{verdict}: {rate_before:.1f} before, {rate_after:.1f} after; "
            f"95% interval of the ratio {gap['low']:.2f} to {high}",
            "{hits_before:,} in {calls_before:,} calls, then {hits_after:,} in {calls_after:,}",
        )
        for line in lines:
            _print_wrapped(console, "    ", Text(line.format_map(dict(gap))))  # type: ignore[arg-type]
    console.print()
    if rest := len(compared) - len(known):
        too_little = (
            f"Too little data to tell for {counted(rest, 'gap')}: each needs hits in four "
            "sessions or more, and three sessions in its repositories on each side of the date."
        )
        _print_wrapped(console, "", Text(too_little))
    _print_wrapped(console, "", Text(NO_TRIAL if len(compared) else "These logs show no gap."))


def _text(words: str, style: str = "") -> Text:
    return _coloured(printable(words), style)


def _coloured(words: str, style: str = "") -> Text:
    text = Text(words, style)
    text.highlight_regex("`[^`]*`", "cyan")
    return text
