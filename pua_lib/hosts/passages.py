"""What was said and run in a session, as text. It is read on request and never stored."""

import json
from typing import Literal, NamedTuple

from pua_lib.core.events import Call
from pua_lib.detect.exchange import Exchange

PassageKind = Literal["prompt", "reply", "hook", "call", "interrupt", "compaction", "gap"]


class Passage(NamedTuple):
    kind: PassageKind
    log: str
    line: int
    # The words, or a call's command or arguments.
    text: str = ""
    tool: str = ""
    output: str = ""
    output_line: int = 0
    # The facts of an answered call, and its number where a store counts it in this session.
    call: Call | None = None
    number: int | None = None


def asked_for(exchange: Exchange) -> str:
    return exchange.command or "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in exchange.arguments.items()
    )


def without_echoes(passages: list[Passage]) -> list[Passage]:
    """The words that end a turn repeat the replies before them."""
    kept: list[Passage] = []
    said = ""
    for passage in passages:
        words = "".join(passage.text.split())
        if passage.kind != "reply":
            said = said if passage.kind == "hook" else ""
        elif words in said:
            continue
        else:
            said += words
        kept.append(passage)
    return kept
