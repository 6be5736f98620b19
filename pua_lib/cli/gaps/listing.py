"""The gaps, the adopted fixes and a comparison, as `pua gaps` prints them."""

import json
import re
import shlex
import textwrap
from math import ceil

import pandas as pd
from rich.console import Console
from rich.text import Text

from pua_lib.analysis.gaps.kind import commonest_host
from pua_lib.analysis.gaps.ledger import Ledger
from pua_lib.analysis.gaps.ranking import gaps_in
from pua_lib.analysis.gaps.verdicts import verdicts
from pua_lib.analysis.gaps.wording import Gap, describe_cost, describe_seen, money
from pua_lib.cli.output import printable
from pua_lib.fixes import record
from pua_lib.messages import counted, shorten
from pua_lib.store.logs import Logs

SHOWN = 10
WIDEST = 100
BARS = "·▁▂▃▄▅▆▇█"
TREND_WEEKS = 12
QUOTES = {"command": "Call", "evidence": "Got", "worked": "Worked"}
# The lines that are to be pasted, and must not be broken.
WHOLE = ("Fix", "Tell", "See")
NO_TRIAL = (
    "A change is clear only if it holds per session too, beyond what chance does to one of so many "
    "gaps. This is no trial: tasks, models and people change too."
)
NEXT = (
    "`--rules --write {}` adopts a project's Tell lines, `--adopt ID` records another fix, "
    "and `--dismiss ID` hides a gap."
)

console = Console(markup=False, highlight=False, emoji=False)


def print_gaps(logs: Logs, ledger: Ledger, places: list[str]) -> None:
    """Adopted fixes, then advice, then mere costs. `places` are the arguments that name logs."""
    fixes, ranked = verdicts(logs, ledger), gaps_in(ledger)
    if len(fixes):
        console.print("Your fixes", style="bold underline")
        for fix in fixes.to_dict("records"):
            where = f" in {fix['repository']}" if isinstance(fix["repository"], str) else ""
            _print_verdict(fix, f"Adopted{where} on {fix['adopted']}. {fix['sentence']}")
        console.print()
    advice = ranked[ranked.headline & ~ranked.id.isin(fixes.id[fixes.settled])]
    _print_wrapped("", Text(_summary(ranked, len(advice), ledger)))
    for number, gap in enumerate(advice.head(SHOWN).to_dict("records"), 1):
        console.print()
        _print_wrapped(f"{number:>2}. ", _title(gap))
        for label, text in _details(gap, places).items():
            _print_wrapped(f"    {label:<7}", text, whole=label in WHOLE)
    costs = ranked[~ranked.headline & (ranked.status != "gone")].head(SHOWN // 2)
    if len(costs):
        console.print("\nCosts with no sure fix", style="bold underline")
    for gap in costs.to_dict("records"):
        _print_wrapped("  - ", _title(gap))
        _print_wrapped("    ", _text(f"{describe_cost(gap)}; {describe_seen(gap)}"))
    rest = len(ranked) - len({*advice.id[:SHOWN], *costs.id, *fixes.id} & {*ranked.id})
    hidden = sorted(record.dismissed() & {hit.id for hit in ledger.hits})
    notes = {
        f"And {rest:,} more, smaller or gone: `--json` lists them all.": rest,
        f"Dismissed: {', '.join(hidden)}. `--undo ID` brings one back.": hidden,
        NEXT.format(commonest_host(ledger.hits).notes): len(advice),
    }
    for note in filter(notes.get, notes):
        _print_paragraph(_text(note))


def print_comparison(compared: pd.DataFrame, date: str) -> None:
    known = compared[compared.verdict != "too little data"]
    _print_wrapped("", _text(f"Before and since {date}, within the same repositories."))
    for gap in known.to_dict("records"):
        ratio = "Ratio {ratio:.2f} (95% interval {low:.2f} to {high:.2f}).".format_map(gap)
        _print_verdict(gap, f"{gap['sentence']} {ratio.replace('inf', 'infinity')}")
    if rest := len(compared) - len(known):
        too_little = (
            f"Too little data to tell for {counted(rest, 'gap')}: each needs hits in about four "
            "sessions, and three sessions in its repositories on each side of the date."
        )
        _print_paragraph(Text(too_little))
    _print_paragraph(Text(NO_TRIAL if len(compared) else "These logs show no gap."))


def _print_verdict(gap: Gap, sentence: str) -> None:
    _print_paragraph(Text(f"{gap['verdict'].capitalize()}: ") + _title(gap))
    _print_wrapped("    ", _text(sentence))


def _title(gap: Gap) -> Text:
    return _text(gap["title"], "bold") + Text(f"  [{gap['id']}]", "not bold dim")


def _width() -> int:
    return min(console.width, WIDEST)


def _print_paragraph(text: Text) -> None:
    console.print()
    _print_wrapped("", text)


def _print_wrapped(label: str, text: Text, *, whole: bool = False) -> None:
    """With `whole`, lines break only outside backticks, however long that makes them."""
    width = max(_width() - len(label), 20)
    lines = list(text.wrap(console, width)) if text else []
    if whole:
        joined = re.sub("`[^`]*`", lambda code: code[0].replace(" ", "\0"), text.plain)
        parts = textwrap.wrap(joined, width, break_long_words=False, break_on_hyphens=False)
        lines = [_text(part.replace("\0", " ")) for part in parts]
    for line in lines:
        line.rstrip()
        console.print(Text(label, "dim") + line, soft_wrap=True)
        label = " " * len(label)


def _summary(ranked: pd.DataFrame, worth: int, ledger: Ledger) -> str:
    calls, unpriced = counted(ledger.calls, "call"), ledger.unpriced_replies
    if ranked.empty:
        return f"No gaps in {calls}. There is nothing to fix."
    text = f"{counted(len(ranked), 'gap')} cost {ranked.calls_lost.sum():,} of {calls}"
    if unpriced < ledger.replies:
        lost, total = money(ranked.dollars.sum()), money(ledger.dollars)
        text += f", and {lost} of {total} at list prices"
    text += f". Worth acting on: {worth:,}." if worth else ". There is nothing to fix."
    if unpriced:
        text += f" Replies with no known price: {unpriced:,} of {ledger.replies:,}."
    return text


def _details(gap: Gap, places: list[str]) -> dict[str, Text]:
    example = gap["examples"][0]
    return {
        "Cost": _text(describe_cost(gap)),
        "Seen": _text(describe_seen(gap)),
        "Weeks": Text(_trend(gap), "yellow"),
        **{
            label: Text(shorten(printable(example[part] or ""), max(_width() - 11, 20)), "dim")
            for part, label in QUOTES.items()
        },
        "See": _text(f"`{example['show']} {shlex.join(places)}`" if places else ""),
        "Fix": _text(gap["change"] if isinstance(gap["change"], str) else ""),
        "Tell": _text(gap["instruction"] if isinstance(gap["instruction"], str) else ""),
    }


def _trend(gap: Gap) -> str:
    """A bar for each of the last weeks that have logs; nothing if the gap is in none of them."""
    hits = list(gap["weekly_hits"].values())[-TREND_WEEKS:]
    if len(hits) < 2 or not any(hits):
        return ""
    return "".join(BARS[ceil(each / max(hits) * (len(BARS) - 1))] for each in hits)


def _text(words: str, style: str = "") -> Text:
    text = Text(printable(words), style)
    text.highlight_regex("`[^`]*`", "cyan")
    return text


def print_json(frame: pd.DataFrame) -> None:
    print(json.dumps(json.loads(frame.to_json(orient="records")), indent=2))
