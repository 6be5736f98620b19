"""`pua show` without `--at`: a session's story in words."""

import re
import shlex
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import pandas as pd

from pua_lib.analysis.evidence import NoText, text_of
from pua_lib.analysis.gaps.wording import describe_cost
from pua_lib.analysis.lookup import only
from pua_lib.analysis.quotes import barred, shortened
from pua_lib.analysis.story import Story, story
from pua_lib.cli.options import policy_line
from pua_lib.cli.output import heading, print_quoted, printable
from pua_lib.messages import TROUBLES, counted
from pua_lib.store.logs import Logs

LISTED, MOST_LINES = 5, 8
STRETCH_ENDS = {
    "breakthrough": "then it got past",
    "eased": "then the level fell",
    "never": "and so until the end",
}
LAST_EVENTS = {
    "stops": "The agent ended its turn.",
    "interrupts": "The person stopped the agent.",
    "prompts": "The last prompt has no answer in the log.",
    "calls": "The log ends in the middle of a turn.",
    None: "The log holds no conversation of its own.",
}
CLAIMS = {
    "fresh": ", and a check had passed since its last edit",
    "failed": ", but a check had failed",
    "stale": ", but it changed code after the last check",
    "unchecked": ", but it had run no check",
}


def tell(logs: Logs, session: str, policy: str, command: str, full: bool) -> None:
    told, own = story(logs, session, policy), only(logs, [session])
    facts = own.sessions.astype(object).where(own.sessions.notna(), None).iloc[0]
    most = None if full else MOST_LINES
    look = f"{command} --session {shlex.quote(session)} --at"
    heading(f"Session {session}")
    _line(", ".join(filter(None, [facts.host, facts.model, facts.project, _span(facts)])))
    for link, words in {"parent": "A sub-agent of", "forked_from": "Goes on from"}.items():
        if facts[link]:
            _line(f"{words} {facts[link]}")
    try:
        passages = text_of(own, session)
    except NoText as reason:
        passages = []
        _line(str(reason))
    for log in dict.fromkeys(passage.log for passage in passages):
        _line(f"Log: {log}")
    prompts = [passage for passage in passages if passage.kind == "prompt"]
    # A command such as /model is no task.
    for prompt in sorted(prompts, key=lambda each: bool(re.fullmatch(r"/\S+\s*", each.text)))[:1]:
        _section(f"First prompt (line {prompt.line})")
        _quote(prompt.text, most)

    _section("Cost")
    _print_cost(told, session)
    _section("Stuck")
    _line(f"{policy_line(policy)} Nudges that it would send: {told.calls.nudge.sum():,}.")
    worst = sorted(told.stuck, key=lambda each: (-each.peak, each.start - each.end))
    in_order = sorted(worst) if full else sorted(worst[:LISTED]) + worst[LISTED:]
    for start, end, peak, cause, ending, kinds in _some(in_order, full):
        calls = f"Calls {start} to {end}" if end > start else f"Call {start}"
        why = f" ({'; '.join(TROUBLES[kind] for kind in kinds)})" if kinds else ""
        _line(f"{calls}{why}: up to L{peak}, {STRETCH_ENDS[ending]}.")
        _print_call(told, cause, look)

    _section("Gaps" if len(told.gaps) else "No gaps")
    for gap in _some(told.gaps.to_dict("records"), full):
        _line(f"{gap['title']}: {describe_cost(gap)}.")
        _line(f"  {look} {gap['examples'][0]['index']}")

    _section("End")
    _line(LAST_EVENTS[told.last])
    if told.claim:
        _line(f"It said that the work was done{CLAIMS.get(told.claim, '')}.")
    if passages and passages[-1].kind == "reply":
        _line(f"The log's last words (line {passages[-1].line}):")
        _quote(passages[-1].text, most)
    for index in _some(told.failing[::-1], full):
        _line(f"A check failed at call {index}, and was not seen to pass again.")
        _print_call(told, index, look)
    if len(told.calls):
        _line(f"The last call: {look} {len(told.calls) - 1}")
    if told.sub_agents:
        _section("Sub-agents")
        for name in _some(told.sub_agents, full):
            _line(f"{command} --session {shlex.quote(name)}")


def _print_cost(told: Story, session: str) -> None:
    failed = (told.calls.outcome == "failed").sum()
    _line(f"{counted(len(told.calls), 'call')}, of which {failed:,} failed.")
    is_own = told.costs.session == session
    _line(f"At list prices: {_spent(told.costs[is_own])}.")
    if told.sub_agents:
        _line(f"Its {counted(len(told.sub_agents), 'sub-agent')}: {_spent(told.costs[~is_own])}.")


def _spent(replies: pd.DataFrame) -> str:
    unpriced = int(replies.tokens[replies.dollars.isna()].sum())
    dollars, tokens = replies.dollars.sum(), int(replies.tokens.sum())
    return describe_cost({"dollars": dollars, "tokens": tokens, "unpriced_tokens": unpriced})


def _span(facts: Any) -> str | None:
    if not (facts.started and facts.ended):
        return None
    start, end = (datetime.fromtimestamp(time) for time in (facts.started, facts.ended))
    return (
        f"{start:%Y-%m-%d %H:%M} to {end:{'' if start.date() == end.date() else '%Y-%m-%d '}%H:%M}"
    )


def _print_call(told: Story, index: int, look: str) -> None:
    command, error = told.calls[["command", "error"]].fillna("").iloc[index]
    _quote(command, None, "    > ")
    _quote(error, None, "    │ ")
    _line(f"  {look} {index}")


def _some(items: list[Any], full: bool) -> Iterator[Any]:
    """The first few, and then a line about the rest."""
    yield from items if full else items[:LISTED]
    if not full and items[LISTED:]:
        _line(f"And {len(items) - LISTED:,} more: --full lists them.")


def _section(title: str) -> None:
    print()
    heading(title)


def _quote(text: str, most: int | None, bar: str = "  │ ") -> None:
    print_quoted(barred(shortened(text, most), bar))


def _line(text: str) -> None:
    print(f"  {printable(text)}")
