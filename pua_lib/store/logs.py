"""Logs as DataFrames: the starting point of every analysis."""

import logging
import os
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from pua_lib.core.policy import Policy
from pua_lib.detect.scrub import tilde
from pua_lib.errors import PuaError
from pua_lib.policies import PolicyLike, is_preset, load_policy
from pua_lib.resources import resource
from pua_lib.store.filters import Filters, Names, When
from pua_lib.store.folder import write_store, writing
from pua_lib.store.gather import Request, add, empty, gather, sources
from pua_lib.store.histories import CALLS_UNPACKED, cut, histories, nearest, parts
from pua_lib.store.merge import merge
from pua_lib.store.mine import history, kept_history, own_places
from pua_lib.store.names import safe_name
from pua_lib.store.repositories import repositories
from pua_lib.store.rows import Progress
from pua_lib.store.rules import current_rules
from pua_lib.store.schema import EVENT_TABLES, Store, conform, look_up, relabel
from pua_lib.store.update import ingest_into
from pua_lib.store.workers import Workers
from pua_lib.workflows.marks import Stored

log = logging.getLogger(__name__)

PathText = str | PathLike[str]
TOKENS = ["input_tokens", "cached_tokens", "output_tokens"]


class Logs:
    """Sessions and their events, one DataFrame a kind. Get one from `load` or `ingest`.

    The columns are those of a store. Event tables are ordered by session and `seq`.

    Attributes:
        text: False for a text-free snapshot.
        bundled: True when these are the bundled logs rather than your own.
        arguments: What `load` was asked for, as plain values, with the logs under `paths`.
    """

    def __init__(
        self, store: Store, *, bundled: bool = False, arguments: dict[str, Any] | None = None
    ) -> None:
        self._store = store
        self.text = store.text
        self.bundled = bundled
        self.arguments = arguments or {}

    def __repr__(self) -> str:
        calls = len(self._store.tables["calls"])
        return f"<Logs: {len(self.sessions):,} sessions, {calls:,} calls>"

    @cached_property
    def sessions(self) -> pd.DataFrame:
        """A row per session. `root` is the top agent above it; `family` also joins forks.

        `repository` is the same for all clones and worktrees of a `project` folder.
        """
        sessions = self._store.tables["sessions"].drop(columns="results")
        return sessions.assign(
            project=relabel(sessions.project, tilde),
            repository=repositories(sessions, self._store.tables["calls"]),
            log=relabel(sessions.log, tilde),
            root=ancestors(sessions.session, sessions.parent),
            family=ancestors(sessions.session, sessions.parent.fillna(sessions.forked_from)),
        )

    @cached_property
    def calls(self) -> pd.DataFrame:
        """A row per answered call.

        `index` counts a session's calls from 0. `call_tokens` has the replies since the call
        before, and on a session's last call also those after it. Only sessions without a call are
        missing from its sum.
        """
        calls, replies = self._unpacked("calls"), self.replies
        whole = look_up(
            calls.session, total_tokens(replies).groupby(replies.session).sum(min_count=1)
        )
        so_far = tokens_so_far(calls, replies).fillna(0)
        so_far = so_far.where(calls.session.duplicated(keep="last"), whole)
        spent = so_far - so_far.groupby(calls.session).shift(fill_value=0)
        calls = calls.assign(call_tokens=spent.where(whole.notna()))
        calls.insert(1, "index", calls.groupby("session").cumcount())
        return calls

    @property
    def prompts(self) -> pd.DataFrame:
        """A row each time the person spoke."""
        return self._store.tables["prompts"]

    @property
    def replies(self) -> pd.DataFrame:
        """A row per answer of the model, with its tokens."""
        return self._unpacked("replies")

    @property
    def stops(self) -> pd.DataFrame:
        """A row each time the agent ended its turn."""
        return self._store.tables["stops"]

    @property
    def interrupts(self) -> pd.DataFrame:
        """A row each time the person stopped the agent."""
        return self._store.tables["interrupts"]

    @property
    def compactions(self) -> pd.DataFrame:
        """A row each time the host summarised the conversation."""
        return self._store.tables["compactions"]

    @property
    def offers(self) -> pd.DataFrame:
        """A row per tool that a log shows to have been on offer."""
        return self._store.tables["offers"]

    @cached_property
    def problems(self) -> pd.DataFrame:
        """What could not be read or matched, by file."""
        problems = self._store.tables["problems"]
        return problems.assign(log=relabel(problems.log, tilde))

    def _unpacked(self, table: str) -> pd.DataFrame:
        if "pack" in (frame := self._store.tables[table]):
            self._store = self._store.having(**{table: conform(table, frame)})
        return self._store.tables[table]

    def save(self, folder: PathText) -> None:
        """Write these logs as a store, in place of any store that the folder holds."""
        folder = Path(folder).expanduser()
        with writing(folder):
            write_store(self._store, folder)


def total_tokens(replies: pd.DataFrame) -> "pd.Series[int]":
    """Unknown only where no kind of token is known."""
    return reduce(lambda a, b: a.add(b, fill_value=0), (replies[name] for name in TOKENS))


def tokens_so_far(calls: pd.DataFrame, replies: pd.DataFrame) -> "pd.Series[int]":
    """For each call, its session's running total. Unknown before the first reply."""
    running = total_tokens(replies).fillna(0).groupby(replies.session).cumsum().array
    return pd.Series(
        running.take(nearest(calls, replies, "backward"), allow_fill=True), calls.index
    )


def store_of(logs: Logs) -> Store:
    return logs._store


def facts(logs: Logs, table: str, *columns: str) -> pd.DataFrame:
    """Some columns of a table, at no cost for the others. `session` is a categorical."""
    rows = logs._store.tables[table].reset_index(drop=True)
    frame = conform(table, rows, columns) if columns else rows[[]]
    return frame.assign(session=rows.session.astype("category"), seq=rows.seq)


def numbered(logs: Logs) -> pd.DataFrame:
    """Only the `session` and `index` of `Logs.calls`."""
    calls = facts(logs, "calls")[["session"]]
    return calls.assign(index=calls.groupby("session").cumcount())


def batches(logs: Logs) -> Iterator[tuple[slice, Logs]]:
    """Runs of whole sessions that take little memory, each with its rows of `Logs.calls`."""
    start = 0
    for part in cut(logs._store.tables, list(EVENT_TABLES), CALLS_UNPACKED):
        some = Logs(logs._store.having(**part))
        some.sessions = logs.sessions.loc[part["sessions"].index]
        yield slice(start, start := start + len(part["calls"])), some


def on_old_rules(logs: Logs) -> int:
    """How many sessions were last read under other rules than today's."""
    return int(logs._store.tables["sessions"].rules.fillna(0).ne(current_rules(logs._store)).sum())


def old_rules_notice(logs: Logs) -> str:
    """What commands and reports say about those sessions, if there are any."""
    if logs.bundled or not (old := on_old_rules(logs)):
        return ""
    return (
        f"{old:,} of {len(logs._store.tables['sessions']):,} sessions were read under older rules, "
        "and may lack some gaps and costs. An ingest reads again those whose logs still exist."
    )


def full_histories(logs: Logs) -> Iterator[tuple[str, list[Stored]]]:
    """Each session that has events, with its events and the traces of workflows in order."""
    return (
        history
        for part in parts(logs._store.tables, get_args(Stored))
        for history in histories(part)
    )


def ancestors(sessions: "pd.Series[str]", links: "pd.Series[str]") -> "pd.Series[str]":
    above = dict(zip(sessions[links.notna()], links.dropna(), strict=True))

    def top(session: str) -> str:
        seen = {session}
        while session in above and above[session] not in seen:
            session = above[session]
            seen.add(session)
        return session

    return relabel(sessions, top)


def plain_arguments(paths: Sequence[PathText], **options: Any) -> dict[str, Any]:
    """The arguments of `load` that were given, in a form that works from any folder."""

    def place(path: PathText) -> str:
        # Path would raise at a name like ~draft.jsonl.
        full, home = Path(os.path.expanduser(path)).absolute(), Path.home()  # noqa: PTH111
        return safe_name(str("~" / full.relative_to(home) if full.is_relative_to(home) else full))

    def plain(name: str, value: Any) -> Any:
        if name == "outcomes" or (name == "policy" and not is_preset(str(value))):
            return place(value)
        if isinstance(value, list | tuple):
            return [safe_name(str(each)) for each in value]
        return value if value is True else safe_name(str(value))

    # A loaded policy does not know its file.
    given = {key: each for key, each in options.items() if each and not isinstance(each, Policy)}
    return {"paths": list(map(place, paths))} | {key: plain(key, given[key]) for key in given}


def load(
    *paths: PathText,
    mine: bool = False,
    no_cache: bool = False,
    remember: bool = True,
    outcomes: PathText | None = None,
    policy: PolicyLike | None = None,
    no_text: bool = False,
    since: When = None,
    until: When = None,
    project: Names = None,
    host: Names = None,
    model: Names = None,
    session: Names = None,
    person: Names = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Logs:
    """Read any mix of log files, folders and stores; with none, the bundled data.

    Args:
        paths: Log files, folders of them, and stores.
        mine: Add the logs of Claude Code, Codex, Pi, Gemini CLI, OpenCode and Copilot CLI.
            What is read from them is kept in `~/.pua/history`, and so outlives them.
        no_cache: Read only the logs on disk, and neither use nor write that history.
        remember: If false, use the history but write nothing.
        outcomes: A file that says which sessions resolved their task.
        policy: Needed only for its `guard.exclusions` and `frustration.phrases`.
        no_text: Drop all excerpts, paths and private names.
        since: Keep sessions active from this date, time or age (`"7d"`) on.
        until: Keep sessions begun by this date or time.
        project: Keep sessions in this folder, or with this text in their folder's name.
        host: Keep sessions of this host.
        model: Keep sessions whose model contains this text.
        session: Keep this session: an id or its start, a task, or the end of a path.
        person: Keep the sessions that `ingest` recorded as this person's.
        workers: Processes that read. Above 1, a script needs the usual `__main__` guard.
        scheduler: The address of a Dask scheduler, whose workers then read instead.
        progress: Called with the number of files read and the number to read.

    Raises:
        PuaError: Nothing could be read, or nothing passes the filters.
    """
    if not paths and not mine:
        log.warning(
            "No logs were named, so this uses the bundled public logs. Add --mine for yours."
        )
    corpus, named = resource("data") / "corpus", [*map(Path, paths)]
    bundled = not mine and all(os.path.realpath(path) == os.path.realpath(corpus) for path in named)
    has_history = mine and not no_cache
    own = own_places(history=has_history) if mine else []
    request = Request(
        [corpus] if bundled else [*named, *own],
        load_policy(policy).reading if policy else None,
        Path(outcomes) if outcomes else None,
        Filters(since, until, project, host, model, session, person),
        no_text,
        Workers(workers, scheduler),
        progress,
    )
    given = sources(named if has_history else request.paths)
    whole = request._replace(reading=(reading := given.reading(request.reading)), filters=Filters())
    held = empty(reading)
    if has_history:
        # A text-free run puts no text on the disk.
        held = history(whole._replace(paths=own), remember=remember and not no_text)
    filters = request.filters._asdict()
    arguments = plain_arguments(
        paths, mine=mine, no_cache=no_cache, outcomes=outcomes, policy=policy, **filters
    )
    return Logs(gather(add(held, given, whole), request), bundled=bundled, arguments=arguments)


def ingest(
    *paths: PathText,
    store: PathText,
    mine: bool = False,
    no_cache: bool = False,
    outcomes: PathText | None = None,
    policy: PolicyLike | None = None,
    no_text: bool = False,
    since: When = None,
    until: When = None,
    project: Names = None,
    host: Names = None,
    model: Names = None,
    session: Names = None,
    person: str | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Logs:
    """Add logs to the store in the folder `store`, and return all that it then holds.

    Only new and changed files are read, and sessions stay after their logs are deleted.
    `person` records whose logs they are; in a store that is added, it only fills the blanks.
    The other arguments are those of `load`. With `mine` the history is added too, but not written.
    """
    if not paths and not mine:
        raise PuaError("name the logs to ingest, or add --mine")
    if person is not None and not (person := safe_name(person.strip())):
        raise PuaError("the person is empty; give a name, or leave it out")
    request = Request(
        [*map(Path, paths), *(own_places(history=not no_cache) if mine else ())],
        load_policy(policy).reading if policy else None,
        Path(outcomes) if outcomes else None,
        Filters(since, until, project, host, model, session),
        no_text,
        Workers(workers, scheduler),
        progress,
        replays=not no_text,
    )
    kept = kept_history() if mine and not no_cache else None
    held = ingest_into(Path(store).expanduser(), request, kept, person)
    return Logs(held._replace(tables=merge(held).tables, merged=True))
