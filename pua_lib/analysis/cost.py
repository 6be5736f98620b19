"""What the model's replies cost at list prices."""

from typing import Literal

import numpy as np
import pandas as pd

from pua_lib.analysis.shared import once
from pua_lib.store.histories import nearest
from pua_lib.store.logs import TOKENS, Logs, facts, total_tokens
from pua_lib.store.prices import token_prices
from pua_lib.store.schema import look_up

# A log with more calls than this for each reply gives sums over a turn or a run, not requests.
MOST_CALLS_A_REQUEST = 5
COLUMNS = ["host", "repository", "model", *TOKENS, "cache_write_tokens"]
PRICED = ["time", "model", "provider", "tier", "stated_dollars", *TOKENS]
PRICED += ["cache_write_tokens", "cache_write_1h_tokens"]


def costs(logs: Logs, by: Literal["reply", "call"] = "reply") -> pd.DataFrame:
    """A row per reply of the model, with its tokens and its price in US dollars.

    `session` and `seq` name the reply in `logs.replies`. `session` and `index` name the call that
    it is charged to: the next one, or else the session's last. A reply that cannot be priced has no
    `dollars`, and `priced_by` is then `unpriced`.

    Args:
        logs: From `load` or `ingest`.
        by: With `call`, the rows of `logs.calls` instead, each with its `dollars`. Those are
            unknown if one of its replies is unpriced, or if its session logged no usage.
    """
    if by not in ("reply", "call"):
        raise ValueError(f"by must be 'reply' or 'call', not {by!r}")
    replies, calls = requests(logs).reset_index(drop=True), logs.calls
    ahead, behind = (nearest(replies, calls, way) for way in ("forward", "backward"))
    rows = np.where(ahead < 0, behind, ahead)
    if by == "call":
        spent = replies.dollars.groupby(rows).sum().mask(replies.dollars.isna().groupby(rows).any())
        dollars = spent.reindex(range(len(calls)), fill_value=0).to_numpy()
        is_priced = calls.session.isin(replies.session[replies.dollars.notna()].unique())
        return calls.assign(dollars=np.where(is_priced, dollars, np.nan))
    replies["index"] = calls["index"].astype("Int64").array.take(rows, allow_fill=True)
    replies["session"] = replies.session.astype("str")
    replies["repository"] = look_up(replies.session, logs.sessions.set_index("session").repository)
    return replies[["session", "seq", "index", "time", *COLUMNS, "tokens", "dollars", "priced_by"]]


def requests(logs: Logs) -> pd.DataFrame:
    """`costs`, and each reply's `seq`, `context` and price for each kind of token."""
    return once(logs, "requests", lambda: _priced(logs))


def _priced(logs: Logs) -> pd.DataFrame:
    sessions = logs.sessions.set_index("session")
    replies = facts(logs, "replies", *PRICED)
    replies["host"] = look_up(replies.session, sessions.host)
    replies["model"] = replies.model.fillna(look_up(replies.session, sessions.model))
    counts = replies[TOKENS].astype("float")
    replies["tokens"] = total_tokens(replies)
    fresh, cached, output = (counts[name].fillna(0) for name in TOKENS)
    written = replies.cache_write_tokens.astype("float").fillna(0).clip(upper=fresh)
    for_an_hour = replies.cache_write_1h_tokens.astype("float").fillna(0).clip(upper=written)

    calls_each = facts(logs, "calls").session.value_counts() / replies.session.value_counts()
    context = (fresh + cached).mask(look_up(replies.session, calls_each) > MOST_CALLS_A_REQUEST)
    dates = replies.time.fillna(look_up(replies.session, sessions.started))
    price = token_prices(replies.assign(time=dates, context=context))
    for_fresh = (
        (fresh - written) * price.input
        + (written - for_an_hour) * price.write
        + for_an_hour * price.write_1h
    )
    listed = for_fresh + cached * price.cached + output * price.output
    # Output alone is a small part of what a request costs.
    listed = listed.where(counts.input_tokens.notna() | counts.cached_tokens.notna())
    # A host that knows no price writes 0. A total beside priced replies would count them twice.
    is_total = replies.tokens.isna() & listed.groupby(replies.session).transform("count").gt(0)
    stated = replies.stated_dollars.where((replies.stated_dollars > 0) & ~is_total)
    is_free = price.eq(0).all(axis="columns")
    listed = listed.mask(is_free)
    return replies.assign(
        dollars=listed.fillna(stated).mask(is_free & stated.isna(), 0),
        priced_by=pd.Series("unpriced", replies.index, dtype="str")
        .mask(is_free, "free")
        .mask(stated.notna(), "log")
        .mask(listed.notna(), "list"),
        context=context,
        fresh_price=(for_fresh / fresh).fillna(price.input),
        cached_price=price.cached,
        output_price=price.output,
    )[~is_total & (replies.tokens.ne(0).fillna(True) | stated.notna())]
