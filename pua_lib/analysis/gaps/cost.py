"""What a fix could have saved at each hit, in calls, minutes, tokens and dollars.

No call or token is charged twice. Lost calls take their share of the request that made them.
Large outputs take their tokens from what is left of later requests, and a long context comes last.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pua_lib.analysis.gaps.hits import actor, provides
from pua_lib.core.checks import runs_again
from pua_lib.core.programs import having
from pua_lib.store.histories import nearest, python_values
from pua_lib.store.logs import Logs
from pua_lib.store.schema import position

Numbers = NDArray[np.float64]

# The next try is looked for within this many calls.
WINDOW = 12
# A hit costs this many calls at most if the agent then moved on.
MOVED_ON = 3
# Later edits are more likely to be other work than to mend a broken lint rule.
LINT_REPAIR = 4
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
OVER_LIMIT, REBUILT = "context over 200k tokens", "cache rebuilt after a pause"

CHECKS = ("test", "build", "lint")
# The agent had to do what followed these in any case.
ONE_CALL = ("failed_edit", "shell_mismatch", "polling", "unused_search", "unknown_tool")


def in_turns(logs: Logs, steps: pd.DataFrame) -> pd.DataFrame:
    """For each call, the number of its `turn` and when the agent `began` to work on it."""
    columns = ["session", "seq", "time"]
    breaks = pd.concat(table[columns] for table in (logs.prompts, logs.stops, logs.interrupts))
    events = pd.concat([steps[columns], breaks.set_axis([-1] * len(breaks))])
    events["session"] = position(events.session, logs.sessions.session).to_numpy()
    events = events.take(np.lexsort((events.seq.to_numpy("int64"), events.session)))
    is_break = events.index == -1
    events["turn"] = (is_break | ~events.session.duplicated()).cumsum()
    # Calls made side by side end in any order.
    events["began"] = events.groupby("session").time.cummax().groupby(events.session).shift()
    return events[~is_break].sort_index()[["turn", "began"]]


def charge(
    logs: Logs, steps: pd.DataFrame, requests: pd.DataFrame, hits: pd.DataFrame
) -> pd.DataFrame:
    """The hits with their `row` of `steps` and their costs, then the hits of `long_context`."""
    requests = requests.reset_index(drop=True)
    made_by = _request_of(steps, requests)
    share = 1 / made_by.groupby(made_by).transform("size")
    owners = _owners(steps, hits)
    waited = steps.seconds.where((hits.gap == "polling").reindex(steps.index, fill_value=False))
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
    large = hits.index[hits.gap == "large_output"]
    excess = (steps.output_size[large].astype("float") - NARROW_OUTPUT) / CHARACTERS_A_TOKEN
    pools = Pools.of(requests, left.clip(lower=0).to_numpy())
    carried, pools = _carry(excess, made_by[large], stretch, pools)
    costs.loc[large, ["tokens", "dollars"]] = carried
    charged = hits.join(costs).assign(row=hits.index)
    charged = pd.concat([charged, _long_context(steps, requests, stretch, pools)])
    return charged.fillna({"calls_lost": 0}).reset_index(drop=True)


def _owners(steps: pd.DataFrame, hits: pd.DataFrame) -> "pd.Series[float]":
    """For each lost call, the hit that lost it."""
    calls = Calls(steps)
    owners = np.full(len(steps), np.nan)
    for row, gap, subject in zip(hits.index, hits.gap.tolist(), hits.subject.tolist(), strict=True):
        # A later hit takes over the calls that it shares with an earlier one.
        owners[row : row + calls.lost(row, gap, subject)] = row
        if gap == "polling" and row and calls.actor[row - 1] == "sleep":
            owners[row - 1] = row
    return pd.Series(owners, steps.index)


class Calls:
    """Follows an agent from a hit until it tries again or turns to other work."""

    def __init__(self, steps: pd.DataFrame) -> None:
        def texts(values: "pd.Series[Any]") -> list[str]:
            return python_values(values.fillna(""))

        self.actor, self.kind, self.check = (
            texts(actor(steps)),
            texts(steps.kind),
            texts(steps.check),
        )
        self.check_kind, self.turn = texts(steps.check_kind), steps.turn.tolist()
        self.checks = texts(steps.checks)
        self.edits = steps.edits.fillna(False).tolist()
        self.vetoed = (steps.refused_by == "person").tolist()
        self.repairs = (
            (steps.habit == "install") | steps.program.isin(having("examines"))
        ).tolist()
        self.looks = (steps.program.isin(having("explores")) & ~steps.edits.fillna(False)).tolist()
        self.reads = (steps.file.notna() | steps.kind.isin(["read", "edit"])).tolist()
        self.searches = ((steps.kind == "search") | steps.program.isin(["rg", "grep"])).tolist()

    def lost(self, row: int, gap: str, subject: str) -> int:
        """How many calls, from this one on, a fix would have saved."""
        # Whatever follows a person's refusal or the end of a turn is the person's choice.
        if gap in ONE_CALL or self.vetoed[row]:
            return 1
        end = min(row + WINDOW + 1, len(self.turn))
        later = [at for at in range(row + 1, end) if self.turn[at] == self.turn[row]]
        match gap:
            case "large_output":
                return 0
            case "masked_check":
                return self._went_unheeded(row, later)
            case "lint_rule":
                return self._repair_of_code(row, later)
            case "wrong_path":
                return self._search_for_a_path(later)
        return self._repair_of_machine(row, later, subject)

    def _is_retry(self, row: int, at: int) -> bool:
        is_alike = any(key[row] and key[row] == key[at] for key in (self.check, self.check_kind))
        return is_alike or runs_again(self.checks[row], self.checks[at])

    def _went_unheeded(self, row: int, later: list[int]) -> bool:
        """An agent that goes on to edit has seen the failure, and has lost nothing."""
        for at in later:
            if self.edits[at] or self._is_retry(row, at):
                return not self.edits[at]
        return len(later) < WINDOW

    def _repair_of_code(self, row: int, later: list[int]) -> int:
        for count, at in enumerate(later):
            if self._is_retry(row, at) or self.actor[at] == self.actor[row]:
                return 1 + min(count, LINT_REPAIR)
            if not (self.edits[at] or self.reads[at] or self.searches[at]):
                break
        return 1 + any(self.edits[at] for at in later[:2])

    def _search_for_a_path(self, later: list[int]) -> int:
        searching = [self.looks[at] or self.searches[at] for at in later[: MOVED_ON - 1]]
        return 1 + [*searching, False].index(False)

    def _repair_of_machine(self, row: int, later: list[int], subject: str) -> int:
        for count, at in enumerate(later, 1):
            is_same_program = self.actor[at] in (self.actor[row], subject)
            if self._is_retry(row, at) or (is_same_program and not self.repairs[at]):
                return count
            if not (self.repairs[at] or self.looks[at]):
                break
        return 1 + [*(self.repairs[at] for at in later[: MOVED_ON - 1]), False].index(False)


def _seconds(steps: pd.DataFrame, waited: "pd.Series[float]") -> "pd.Series[float]":
    """A job takes as long however it is polled, so the wait in a poll is no loss."""
    seconds = (steps.time - steps.began).fillna(steps.seconds) - waited
    waits = (steps.refused_by == "person") | provides(steps.tool, "ask_user", "plan")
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
    half = requests.context.shift() / 2
    shrank = (requests.context < half) & ~(requests.context.shift(-1) >= half)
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
) -> pd.DataFrame:
    over = np.maximum(pools.fresh + pools.cached - LONG_CONTEXT, 0)
    *gross, pools = pools.take(over, new=False)
    compactions = np.ceil(pd.Series(over).groupby(stretch).transform("max") / LONG_CONTEXT)
    # A stretch's compactions are paid from its requests, in proportion to what each would save.
    whole = pd.Series(gross[0]).groupby(stretch).transform("sum")
    long = _less_compaction(gross, compactions * gross[0] / whole, LONG_CONTEXT, requests)

    before = requests[["context", "time", "cached_tokens"]].astype("float").groupby(stretch).shift()
    lapsed = (before.context - requests.cached_tokens.astype("float")).where(
        (requests.time - before.time > PAUSE_SECONDS) & (before.cached_tokens > 0)
    )
    # A new session would have had to write its opening context too.
    opening = requests.context.groupby(requests.session).transform("first")
    rebuilt = np.minimum(lapsed.where(lapsed > LARGE_REBUILD).fillna(0).to_numpy(), pools.fresh)
    *gross, _ = pools.take(np.maximum(rebuilt - opening.fillna(0).to_numpy(), 0), new=True)
    # To compact before a pause reads the context from the cache, so the saving is in the price.
    rebuilds = gross[0], _less_compaction(gross, pools.left, rebuilt, requests)[1]

    rows = _nearest(requests, steps, "forward").fillna(_nearest(requests, steps, "backward"))
    lasts_minutes = requests.cache_write_1h_tokens.eq(0).fillna(False)
    short = lasts_minutes & (requests.time - before.time < LONG_CACHE_SECONDS)
    found = pd.concat(
        pd.DataFrame({"tokens": tokens, "dollars": dollars, "row": rows}).assign(
            gap="long_context",
            subject=subject,
            cause=subject,
            time=requests.time,
            short_pause=short & (subject == REBUILT),
        )
        for subject, (tokens, dollars) in {OVER_LIMIT: long, REBUILT: rebuilds}.items()
    )
    saves = (found.tokens >= 1) & ~(found.dollars <= 0)
    return found[saves & found.row.notna()].astype({"row": "int64"})


def _less_compaction(
    saved: list[Numbers], times: Any, context: Numbers | int, requests: pd.DataFrame
) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    """Tokens and dollars, less those to read a context, write its summary and send that."""
    summary_price = requests.output_price + requests.fresh_price
    tokens, dollars = context + 2 * SUMMARY, context * requests.cached_price
    return saved[0] - times * tokens, saved[1] - times * (dollars + SUMMARY * summary_price)
