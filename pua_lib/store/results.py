"""What the machines make of each session, kept with its rows so that no report need replay it.

Results hold only for the code that made them, and for the session as its own log has it. Whatever
takes events from a session or adds some must empty its `results`, which are then worked out afresh.
"""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from msgspec import Raw, msgpack

from pua_lib.core.events import Event, Intent, Stop
from pua_lib.core.order import as_seen_live
from pua_lib.core.policy import Policy, TextSettings
from pua_lib.core.replay import CALM, HEARD, Row, decide_rows
from pua_lib.core.tries import calmed, tries_in
from pua_lib.policies import DEFAULT, load_policy, presets
from pua_lib.store.histories import histories
from pua_lib.store.rules import CODE
from pua_lib.store.schema import Tables, keep_sessions
from pua_lib.workflows.audit import moments
from pua_lib.workflows.delivery.claims import claims

Result = TypeVar("Result")
# A claim's call and time, and the rest of its `Claim`.
Claimed = tuple[int, float | None, list[Any]]
# The other results go by the names of the presets.
TRIES, CLAIMS = "tries", "claims"


@cache
def shipped() -> dict[str, Policy]:
    return {name: load_policy(name) for name in presets()}


def name_of(policy: Policy) -> str | None:
    """The preset that decides as this policy does. Text settings have done their work by now."""
    is_preset = policy.with_reading(TextSettings()) == shipped().get(policy.name)
    return policy.name if is_preset and not policy.models else None


def decided(live: list[tuple[Event | Intent, bool]], policy: Policy) -> list[Row | None]:
    """None is `CALM`."""
    return [None if row is CALM else row for row in decide_rows(live, policy)]


def claimed(events: Sequence[Any]) -> list[Claimed]:
    if not any(isinstance(event, Stop) and event.claims_done for event in events):
        return []
    return [(at.call, at.time, rest) for at, *rest in claims(list(moments("", events)))]


def written(events: Sequence[Any]) -> str:
    """The `results` of a session that has just been read."""
    live = list(as_seen_live(event for event in events if isinstance(event, HEARD)))
    results: dict[str, object] = {name: decided(live, each) for name, each in shipped().items()}
    results |= {TRIES: tries_in(live, calmed(shipped()[DEFAULT])), CLAIMS: claimed(events)}
    return CODE + b64encode(zlib.compress(msgpack.encode(results))).decode()


def of(
    part: Tables,
    names: Sequence[str | None],
    shape: type[Result],
    work: Callable[[str, list[Any]], list[Result]],
) -> Iterator[tuple[str, list[Result]]]:
    """The named results of each session in turn. `work` makes them from its events if need be.

    None names a result that is never kept.
    """
    sessions, read = part["sessions"], msgpack.Decoder(shape).decode
    is_kept = sessions.results.str.startswith(CODE, na=False) & all(names)
    rest = dict(histories(keep_sessions(part, ~is_kept)))
    for session, text in zip(sessions.session, sessions.results.where(is_kept, ""), strict=True):
        if text:
            data = zlib.decompress(b64decode(text.removeprefix(CODE)))
            kept = msgpack.decode(data, type=dict[Any, Raw])
            yield session, [read(kept[name]) for name in names]
        elif session in rest:
            yield session, work(session, rest[session])
