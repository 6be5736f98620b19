"""The signals that an agent gives a PUA Loop. A tag that is only quoted is no signal."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pua_lib.detect.markdown import normalise, unfenced
from pua_lib.detect.words import QUOTED

PROMISE = "LOOP_DONE"
MENTIONED = rf"^\s*+>.*|(`{{2,3}})[^\n]{{1,400}}?\1|‘[^’\n]{{0,400}}’|{QUOTED}"


class Signals(NamedTuple):
    """What a reply tells the loop. `abort` and `pause` are the reasons given."""

    abort: str | None = None
    pause: str | None = None
    promise_matches: bool = False


def read_signals(reply: str, promise: str | None = PROMISE) -> Signals:
    if "</loop-" not in reply and "</promise>" not in reply:
        return Signals()
    reply = normalise(reply)
    spoken = "\n".join(map(_unquoted, unfenced(reply)))
    promises = (said.split() for said in _tagged("promise", reply, spoken))
    return Signals(
        abort=next(_tagged("loop-abort", reply, spoken), None),
        pause=next(_tagged("loop-pause", reply, spoken), None),
        promise_matches=promise is not None and promise.split() in promises,
    )


def _unquoted(line: str) -> str:
    return re.sub(MENTIONED, lambda quote: " " * len(quote[0]), line) if "<" in line else line


def _tagged(tag: str, reply: str, spoken: str) -> Iterator[str]:
    """What each tag that opens in `spoken` holds. It is cut from `reply`, to keep its quotes."""
    for opening in re.finditer(f"<{tag}>", spoken):
        following = reply.find(opening[0], opening.end())
        end = reply.find(f"</{tag}>", opening.end(), following if following >= 0 else None)
        if end >= 0 and (content := reply[opening.end() : end].strip()):
            yield content
