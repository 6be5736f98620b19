"""What a fix could have saved at each hit, in calls, minutes, tokens and dollars.

No call or token is charged twice. Lost calls take their share of the request that made them.
Large outputs take their tokens from what is left of later requests, and a long context comes last.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from pua_lib.analysis.cost import requests
from pua_lib.core.checks import runs_again
from pua_lib.core.programs import having
from pua_lib.hosts import capabilities_of
from pua_lib.store.histories import nearest
from pua_lib.store.logs import Logs
from pua_lib.store.schema import position

Numbers = NDArray[np.float64]

# The next try is looked for within this many calls.
WINDOW = 12
# A hit costs this many calls at most if the agent then moved on.
MOVED_ON = 3
# Later edits are more likely to be other work than to mend a broken lint rule.
LINT_REPAIR = 4
# A long turn after a complaint has gone on to other work.
REWORK = 30
# No log marks the wait for an approval, so only a timeout may be charged for longer than this.
LONGEST_SECONDS = 120
# What a narrower command would still have printed.
NARROW_OUTPUT = 10_000
CHARACTERS_A_TOKEN = 4
LONG_CONTEXT = 200_000
# The tokens of the summary that a compaction writes.
SUMMARY = 5_000
# A prompt cache lasts five minutes, or an hour at a higher price.
PAUSE_SECONDS, LONG_CACHE_SECONDS = 300, 3600
LARGE_REBUILD = 50_000
# To write to the cache for an hour costs this much more than for five minutes.
LONG_CACHE_SURCHARGE = 0.6
OVER_LIMIT, REBUILT = "context over 200k tokens", "cache rebuilt after a pause"
# Pauses that a longer cache would have bridged, where that would also have paid for itself.
SHORT_PAUSE = "cache rebuilt after a short pause"


def in_turns(logs: Logs, steps: pd.DataFrame) -> pd.DataFrame:
    """For each call its `turn`, whether that is `after_complaint`, and when its work `began`."""
    columns = ["session", "seq", "time"]
    prompts = logs.prompts[columns].assign(complains=logs.prompts.stance.isin(["again", "wrong"]))
    breaks = pd.concat([prompts, logs.stops[columns], logs.interrupts[columns]])
    events = pd.concat(
        each.assign(session=position(each.session, logs.sessions.session))
        for each in (steps[columns], breaks.set_axis([-1] * len(breaks)))
    )
    events = events.take(np.lexsort((events.seq.to_numpy("int64"), events.session)))
    is_break = events.index == -1
    events["turn"] = (is_break | ~events.session.duplicated()).cumsum()
    # Calls made side by side end in any order.
    events["began"] = events.groupby("session").time.cummax().groupby(events.session).shift()
    events["after_complaint"] = events.complains.eq(True).groupby(events.turn).transform("any")
    return events[~is_break].sort_index()[["turn", "after_complaint", "began"]]


def charge(
    runs: list[tuple[slice, Logs]], steps: pd.DataFrame, hits: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The hits with their costs and then those of `long_context`, and what each request cost.

    Each hit has its `row` of `steps`, and the number of calls that it has `lost` from there on.
    """
    results = []
    for rows, some in runs:
        priced = requests(some).reset_index(drop=True)
        own = hits[hits.row.between(rows.start, rows.stop - 1)]
        results.append((*_charge(some, steps[rows], priced, own), priced[["dollars", "tokens"]]))
    costs, found, gains, spent = (pd.concat(each) for each in zip(*results, strict=True))
    found = found.sort_values("subject", key=lambda subject: subject != OVER_LIMIT, kind="stable")
    pays = found.pop("host").map(gains.groupby(level=0).sum()) > 0
    subject = found.subject.mask(found.pop("is_bridged") & pays, SHORT_PAUSE)
    hits = pd.concat([hits.join(costs), found.assign(subject=subject, cause=subject)])
    return hits.fillna({"calls_lost": 0}).reset_index(drop=True), spent


def _charge(
    logs: Logs, steps: pd.DataFrame, requests: pd.DataFrame, hits: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, "pd.Series[float]"]:
    made_by = _request_of(steps, requests)
    share = 1 / made_by.groupby(made_by).transform("size")
    owners = _owners(steps, hits)
    waited = steps.seconds.where(steps.index.isin(hits.row[hits.gap == "polling"]))
    # Without this request, the next one would have had to fill the cache.
    fills = requests.input_tokens.astype("float").where(
        (requests.context > 0)
        & (requests.cached_tokens.groupby(requests.session).transform("max") > 0).fillna(False)
    )
    premium = (fills * (requests.fresh_price - requests.cached_price)).where(fills > LARGE_REBUILD)
    each = pd.DataFrame(
        {
            "calls_lost": 1,
            "minutes": _seconds(steps, waited.fillna(0)) / 60,
            "tokens": made_by.map(requests.tokens.astype("float")) * share,
            "dollars": made_by.map(requests.dollars - premium.fillna(0)) * share,
        }
    )
    costs = each.groupby(owners).sum(min_count=1).reindex(hits.index)
    left = 1 - share[owners.notna()].groupby(made_by).sum().reindex(requests.index, fill_value=0)

    stretch = _stretches(logs, requests)
    large = hits[hits.gap == "large_output"]
    excess = (large["size"] - NARROW_OUTPUT) / CHARACTERS_A_TOKEN
    pools = Pools.of(requests, left.clip(lower=0).to_numpy())
    carried, pools = _carry(excess, large.row.map(made_by), stretch, pools)
    costs.loc[large.index, ["tokens", "dollars"]] = carried
    return costs, *_long_context(steps, requests, stretch, pools)


def _owners(steps: pd.DataFrame, hits: pd.DataFrame) -> "pd.Series[float]":
    """For each lost call, the hit that lost it."""
    owners = np.full(len(steps), np.nan)
    sleeps = ((steps.program == "sleep") & steps.session.duplicated(keep="last")).to_numpy()
    hits = hits[["row", "lost", "gap"]].assign(row=steps.index.get_indexer(pd.Index(hits.row)))
    for label, row, lost, gap in hits.itertuples():
        # A later hit takes over the calls that it shares with an earlier one.
        owners[row : row + lost] = label
        if gap == "polling" and row and sleeps[row - 1]:
            owners[row - 1] = label
    return pd.Series(owners, steps.index)


class Step(NamedTuple):
    """The facts of a call by which an agent is followed. An unknown text is empty."""

    edits: bool
    kind: str
    outcome: str
    refused_by: str
    failure_class: str
    program: str
    check: str
    check_kind: str
    checks: str
    habit: str
    command: str
    file: str

    @property
    def repairs(self) -> bool:
        return self.habit == "install" or self.program in having("examines")

    @property
    def looks(self) -> bool:
        return self.program in having("explores") and not self.edits

    @property
    def searches(self) -> bool:
        return self.kind == "search" or self.program in ("rg", "grep")


@dataclass
class Sequel:
    """A hit and the calls after it in its turn. Each method counts calls that a fix would save."""

    subject: str
    # An array for each field of `Step`.
    calls: list[pa.Array]
    rows: range

    @cached_property
    def _steps(self) -> list[Step]:
        """Made only if asked for, which most kinds do not."""
        near = self.rows.start, min(len(self.rows), 1 + WINDOW)
        columns = (column.slice(*near).to_pylist() for column in self.calls)
        return list(map(Step._make, zip(*columns, strict=True)))

    @property
    def hit(self) -> Step:
        return self._steps[0]

    @property
    def later(self) -> list[Step]:
        # Whatever follows a person's refusal is the person's choice.
        return [] if self.hit.refused_by == "person" else self._steps[1:]

    def rest_of_turn(self) -> int:
        return len(self.rows)

    def went_unheeded(self) -> bool:
        """An agent that goes on to edit has seen the failure, and has lost nothing."""
        for call in self.later:
            if call.edits or self._is_retry(call):
                return not call.edits
        return len(self.later) < WINDOW

    def repair_of_code(self) -> int:
        for count, call in enumerate(self.later):
            if self._is_retry(call) or call.program == self.hit.program:
                return 1 + min(count, LINT_REPAIR)
            if not (call.edits or call.file or call.kind == "read" or call.searches):
                break
        return 1 + any(call.edits for call in self.later[:2])

    def search_for_a_path(self) -> int:
        searching = [call.looks or call.searches for call in self.later[: MOVED_ON - 1]]
        return 1 + [*searching, False].index(False)

    def repair_of_machine(self) -> int:
        for count, call in enumerate(self.later, 1):
            is_same_program = call.program and call.program in (self.hit.program, self.subject)
            if self._is_retry(call) or (is_same_program and not call.repairs):
                return count
            if not (call.repairs or call.looks):
                break
        return 1 + [*(call.repairs for call in self.later[: MOVED_ON - 1]), False].index(False)

    def _is_retry(self, call: Step) -> bool:
        pairs = (self.hit.check, call.check), (self.hit.check_kind, call.check_kind)
        return any(a and a == b for a, b in pairs) or runs_again(self.hit.checks, call.checks)


def sequels(steps: pd.DataFrame, hits: pd.DataFrame) -> Iterator[Sequel]:
    rows, turns = steps.index.get_indexer(pd.Index(hits.row)), steps.turn.to_numpy()
    ends = np.minimum(np.searchsorted(turns, turns[rows], "right"), rows + REWORK)
    table = pa.Table.from_pandas(steps[list(Step._fields)], preserve_index=False)
    edits, *texts = (column.combine_chunks() for column in table.columns)
    calls = [edits, *(each.cast(pa.string()).fill_null("") for each in texts)]
    for subject, row, end in zip(hits.subject, rows.tolist(), ends.tolist(), strict=True):
        yield Sequel(subject, calls, range(row, end))


def _seconds(steps: pd.DataFrame, waited: "pd.Series[float]") -> "pd.Series[float]":
    """A job takes as long however it is polled, so the wait in a poll is no loss."""
    seconds = (steps.time - steps.began).fillna(steps.seconds) - waited
    waits = steps.refused_by == "person"
    asking = [t for t in steps.tool.unique() if {"ask_user", "plan"} & set(capabilities_of(t))]
    waits |= steps.tool.isin(asking)
    seconds = seconds.mask(waits, seconds - steps.seconds.fillna(seconds)).clip(lower=0)
    seconds = seconds.mask(steps.program == "sleep", 0)
    return seconds.where(steps.failure_class == "timeout", seconds.clip(upper=LONGEST_SECONDS))


def _nearest(rows: pd.DataFrame, others: pd.DataFrame, direction: Any) -> "pd.Series[float]":
    """For each row, the label of the nearest of `others` in its session, in that direction."""
    labels = np.append(others.index.to_numpy("float"), np.nan)
    return pd.Series(labels[nearest(rows, others, direction)], rows.index)


def _request_of(steps: pd.DataFrame, requests: pd.DataFrame) -> "pd.Series[float]":
    """The request that made each call. Some hosts log its tokens first, and some afterwards."""
    before, after = (_nearest(steps, requests, way) for way in ("backward", "forward"))
    return before.mask(before.isna().groupby(steps.session).transform("first"), after)


def _stretches(logs: Logs, requests: pd.DataFrame) -> "pd.Series[int]":
    """Numbers the runs of requests in which nothing leaves the context."""
    compacted = requests.index.isin(_nearest(logs.compactions, requests, "forward").dropna())
    # One small request may be an aside, such as a title or a summary.
    half, after = requests.context.shift() / 2, requests.groupby("session").context.shift(-1)
    shrank = (requests.context < half) & ~(after >= half)
    return (shrank | compacted | ~requests.session.duplicated()).astype(int).cumsum()


class Pools(NamedTuple):
    """Each request's input that is not yet charged, and the part of the request that is not."""

    fresh: Numbers
    cached: Numbers
    fresh_price: Numbers
    cached_price: Numbers
    left: Numbers

    @classmethod
    def of(cls, requests: pd.DataFrame, left: Numbers) -> "Pools":
        counts = requests[["input_tokens", "cached_tokens"]].astype("float").fillna(0)
        fresh, cached = counts.where(requests.context.notna(), 0, axis="index").to_numpy().T
        prices = requests.fresh_price.to_numpy(), requests.cached_price.to_numpy()
        return cls(fresh, cached, *prices, left)

    def take(self, wanted: Numbers, *, new: bool) -> tuple[Numbers, Numbers, "Pools"]:
        """Tokens, dollars and what remains. Only text that was sent before can be cached."""
        cached = np.minimum(wanted * (not new), self.cached)
        fresh = np.minimum(wanted - cached, self.fresh)
        dollars = fresh * self.fresh_price + cached * self.cached_price
        rest = self._replace(fresh=self.fresh - fresh, cached=self.cached - cached)
        return (fresh + cached) * self.left, dollars * self.left, rest


def _carry(
    excess: "pd.Series[float]", made_by: "pd.Series[float]", stretch: "pd.Series[int]", pools: Pools
) -> tuple[pd.DataFrame, Pools]:
    """What each output's excess tokens cost, from the next request to the end of the stretch."""
    ends = stretch.index.to_series().groupby(stretch).transform("max") + 1
    spans = pd.DataFrame({"start": made_by + 1, "end": made_by.map(ends)}).dropna().astype(int)
    spans = spans[spans.start < spans.end]
    sizes = excess[spans.index].to_numpy()
    new, old = np.zeros((2, len(stretch)))
    for start, end, size in zip(spans.start, spans.end, sizes, strict=True):
        new[start] += size
        old[start + 1 : end] += size
    *first, pools = pools.take(new, new=True)
    *later, pools = pools.take(old, new=False)
    costs = {}
    for name, at_first, again in zip(("tokens", "dollars"), first, later, strict=True):
        each = np.nan_to_num(again / np.where(old, old, np.nan))
        costs[name] = [
            size * (at_first[start] / new[start] + each[start + 1 : end].sum())
            for start, end, size in zip(spans.start, spans.end, sizes, strict=True)
        ]
    return pd.DataFrame(costs, spans.index, dtype="float").reindex(excess.index), pools


def _long_context(
    steps: pd.DataFrame, requests: pd.DataFrame, stretch: "pd.Series[int]", pools: Pools
) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    """The hits, and by host what a longer cache would have gained."""
    over = np.maximum(pools.fresh + pools.cached - LONG_CONTEXT, 0)
    *gross, pools = pools.take(over, new=False)
    compactions = np.ceil(pd.Series(over).groupby(stretch).transform("max") / LONG_CONTEXT)
    # A stretch's compactions are paid from its requests, in proportion to what each would save.
    whole = pd.Series(gross[0]).groupby(stretch).transform("sum")
    long = _less_compaction(gross, compactions * gross[0] / whole, LONG_CONTEXT, requests)

    before = requests[["context", "time", "cached_tokens"]].astype("float").groupby(stretch).shift()
    pause, for_an_hour = requests.time - before.time, requests.cache_write_1h_tokens.astype("float")
    # A cache that is rebuilt before its time is up was lost for another reason.
    has_expired = pause > np.where(for_an_hour > 0, LONG_CACHE_SECONDS, PAUSE_SECONDS)
    lapsed = before.context - requests.cached_tokens.astype("float")
    lapsed = lapsed.where(has_expired & (before.cached_tokens > 0))
    # A new session would have had to write its opening context too.
    opening = requests.context.groupby(requests.session).transform("first")
    rebuilt = np.minimum(lapsed.where(lapsed > LARGE_REBUILD).fillna(0).to_numpy(), pools.fresh)
    *gross, _ = pools.take(np.maximum(rebuilt - opening.fillna(0).to_numpy(), 0), new=True)
    # To compact before a pause reads the context from the cache, so the saving is in the price.
    rebuilds = gross[0], _less_compaction(gross, pools.left, rebuilt, requests)[1]

    rows = _nearest(requests, steps, "forward").fillna(_nearest(requests, steps, "backward"))
    bridged = rebuilt * ((for_an_hour == 0) & (pause < LONG_CACHE_SECONDS))
    written = requests.cache_write_tokens.astype("float") - for_an_hour - bridged
    gain = bridged * (requests.fresh_price - requests.cached_price)
    gain -= written * requests.fresh_price * LONG_CACHE_SURCHARGE
    each = requests[["time", "host"]].assign(row=rows)
    found = pd.concat(
        each.assign(tokens=tokens, dollars=dollars, size=size, is_bridged=is_bridged)[
            (tokens >= 1) & ~(dollars <= 0) & rows.notna()
        ].assign(subject=subject)
        for (tokens, dollars), subject, size, is_bridged in (
            (long, OVER_LIMIT, requests.context, False),
            (rebuilds, REBUILT, pause, bridged > 0),
        )
    )
    return found.astype({"row": "int64"}), gain.groupby(requests.host).sum()


def _less_compaction(
    saved: list[Numbers], times: Any, context: Numbers | int, requests: pd.DataFrame
) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    """Tokens and dollars, less those to read a context, write its summary and send that."""
    summary_price = requests.output_price + requests.fresh_price
    tokens, dollars = context + 2 * SUMMARY, context * requests.cached_price
    return saved[0] - times * tokens, saved[1] - times * (dollars + SUMMARY * summary_price)
