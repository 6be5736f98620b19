"""The record of a kind of gap, and what it has to go by."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pua_lib.analysis.gaps.cost import Sequel
from pua_lib.analysis.gaps.remedies import Learner, Remedy
from pua_lib.hosts import Host, every_host
from pua_lib.resources import table

# A name, a path, or a program with its subcommand.
PLAIN_NAME = r"(?=.{1,120}$)[\w@.~/][\w@.+:/~\[\]-]*(?: [a-z][\w:-]*){0,2}"
# Among this many sessions, two meet the same thing by chance.
MANY_SESSIONS = 40
# The columns in which each gap is compared with every call. They are categoricals, for speed.
CODED = ("repository", "place", "job", "tool", "kind", "program", "check")
Mask = NDArray[np.bool_]
KNOWN: dict[str, dict[str, str]] = table(Path(__file__).parent / "kinds" / "known.toml")


class Hit(NamedTuple):
    """One meeting with a gap. The fields from `session` on are those of its call."""

    record: "Kind"
    id: str
    # The id that it has in logs with text, under which it is dismissed or adopted. Never shown.
    true_id: str
    gap: str
    cause: str
    subject: str
    row: int
    calls_lost: float
    minutes: float | None
    tokens: float | None
    dollars: float | None
    # The dollars, or else a guess from the tokens. It orders gaps and is never shown.
    weight: float
    # Characters of output, tokens of context or seconds of a pause.
    size: float | None
    remedy: Remedy
    time: float | None
    week: str | None
    session: str
    root: str
    call: int
    host: str
    repository: str
    person: str | None
    tool: str
    kind: str
    program: str | None
    job: str
    habit: str | None
    command: str | None
    error: str | None


class Advice(NamedTuple):
    # For the person to do, and for the agent's instructions.
    change: str | None = None
    line: str | None = None


class Gap:
    """The hits with one cause, costliest first, and the history to check a claim against."""

    def __init__(self, hits: list[Hit], calls: pd.DataFrame) -> None:
        self.hits, self._calls = hits, calls
        self.subject, self.kind = hits[0].subject, hits[0].record
        self.host = commonest_host(hits)
        self.agent = self.host.title or mode(hit.host for hit in hits)
        # A sub-agent counts as part of its session.
        self.sessions = len({hit.root for hit in hits})

    @cached_property
    def met(self) -> pd.DataFrame:
        return self._calls[self._is_hit]

    def history(self, *columns: str) -> pd.DataFrame:
        """These columns and `is_hit`, of the calls in the repositories that met it."""
        return self._some(self.shares("repository"), columns)

    def chances(self, *columns: str) -> pd.DataFrame:
        """The same of the calls that did the work which met it, on the same hosts and machines."""
        does_the_work = self._is_hit | self.kind.does_the_work(self._calls, self)
        return self._some(does_the_work & self.shares("place"), columns)

    def shares(self, column: str) -> Mask:
        """The calls that agree with a hit in a column of `CODED`."""
        values = self._calls[column].cat
        codes, is_met = values.codes.to_numpy(), np.zeros(len(values.categories), bool)
        own = codes[self._is_hit]
        is_met[own[own >= 0]] = True
        return np.append(is_met, False).take(codes)

    @cached_property
    def _is_hit(self) -> Mask:
        is_hit = np.zeros(len(self._calls), bool)
        is_hit[self._calls.index.get_indexer(pd.Index([hit.row for hit in self.hits]))] = True
        return is_hit

    def _some(self, wanted: Mask, columns: tuple[str, ...]) -> pd.DataFrame:
        rows = np.flatnonzero(wanted)
        some = {name: self._calls[name].array.take(rows) for name in columns}
        return pd.DataFrame(
            some | {"is_hit": self._is_hit[rows]}, self._calls.index[rows], copy=False
        )

    def recurring(self, value: Callable[[Hit], str | None], sessions: int = 2) -> list[str]:
        """The values that hits have in at least so many sessions, the commonest first."""
        pairs = dict.fromkeys((hit.root, value(hit)) for hit in self.hits)
        counts = Counter(found for _, found in pairs if found)
        return [found for found, count in counts.most_common() if count >= sessions]

    def setting(self, key: str, **blanks: str) -> str | None:
        """A sentence from the host's own `advice.toml`."""
        known = table(self.host.advice) if self.host.advice else {}
        return known.get(key, "").format(**blanks) or None


class Kind:
    """How one kind of gap is recognised, charged, checked against the history, and worded."""

    name: str
    # With blanks for the costliest subjects as `{names}`, and for the `{host}`.
    title: str
    # The columns of a call that part gaps with one cause, such as `repository`.
    per: tuple[str, ...] = ()
    # The column in which a call agrees with a hit if it does the same work.
    work = "job"
    # Any log has a little of most things. A gap is listed from this many hits.
    fewest = 1
    # So many hits count as recurring even within one session.
    burst = float("inf")
    # Whether `find` needs only a call's own session, so that it can take a few at a time.
    is_local = False
    # How to find what worked after a hit.
    learner: Learner | None = None

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        """The calls that met it, from `hits`. Use only facts that a text-free store keeps."""
        raise NotImplementedError

    def lost(self, sequel: Sequel) -> int:
        """How many calls, from the hit on, a fix would have saved."""
        return 1

    def is_listed(self, gap: Gap) -> bool:
        return len(gap.hits) >= self.fewest

    def recurs(self, gap: Gap) -> bool:
        is_rare = gap.sessions == 2 and gap.history("root").root.nunique() >= MANY_SESSIONS
        return (gap.sessions >= 2 and not is_rare) or len(gap.hits) >= self.burst

    def does_the_work(self, calls: pd.DataFrame, gap: Gap) -> Mask:
        return gap.shares(self.work)

    def advise(self, gap: Gap) -> Advice | None:
        """The fix for a gap that recurs, if the history bears it out. Otherwise it is a cost."""
        return None

    def heading(self, gap: Gap) -> str:
        return self.title

    def evidence(self, hit: Hit) -> str:
        return hit.error or "an error whose words were not kept"


def commonest_host(hits: list[Hit]) -> Host:
    """A log may name a host that has no folder of its own. The first one has no settings."""
    name = mode(hit.host for hit in hits) if hits else None
    return next((host for host in every_host() if host.name == name), every_host()[0])


def hits(
    where: "pd.Series[bool]", subject: "pd.Series[str]", cause: "pd.Series[str] | str | None" = None
) -> pd.DataFrame:
    """What `Kind.find` returns. Hits with one `cause`, by default their subject, are one gap."""
    where = where.fillna(False).astype(bool)
    cause = subject if cause is None else cause
    return pd.DataFrame({"subject": subject, "cause": cause}, where.index)[where].dropna()


def in_two_sessions(
    calls: pd.DataFrame, where: "pd.Series[bool]", same: "pd.Series[str]"
) -> "pd.Series[bool]":
    """Those of the calls that have the `same` value as one in another session of the project."""
    chosen = calls.root[where].groupby([calls.repository[where], same[where]])
    return chosen.transform("nunique").reindex(calls.index) >= 2


def code(texts: Iterable[str], most: int = 3) -> str:
    """`a`, `b` and `c`."""
    items = [f"`{text.replace('`', '')}`" for text in texts][:most]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def names(texts: Iterable[str], most: int = 3) -> str:
    """The same for advice. An agent will obey it, so a log adds only a few plain words."""
    return code((text for text in texts if re.fullmatch(PLAIN_NAME, text)), most)
