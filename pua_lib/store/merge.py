"""Counts each event once, although resumed, forked and copied logs repeat their history.

An event belongs to the first session that has it. Originals come before forks, and of two
files with one id the longer comes first. A session with nothing of its own is dropped.

Until then a session goes by a key: its host's id, `~` and a hash of its log's path.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pua_lib.detect.digest import digest
from pua_lib.hosts.transcript import is_unique
from pua_lib.store import schema
from pua_lib.store.rules import current_rules
from pua_lib.store.schema import Store, Tables

Rows = NDArray[np.integer[Any]]

# What an outcomes file may have said about a session.
GIVEN = [*schema.LABELS, "task", "model"]
# Added to a key to tell two versions apart. It is no part of an id.
AGAIN = "+"


class Merged(NamedTuple):
    tables: Tables
    # The key behind each row of the sessions table.
    keys: "pd.Series[str]"
    # By key, the id of the session that stands for it.
    ids: "pd.Series[str]"


def exists(log: str) -> bool:
    # Unlike Path.is_file, this does not raise in a folder that may not be entered.
    return os.path.isfile(log)  # noqa: PTH113


def host_id(session: str) -> str:
    return session.rstrip(AGAIN).partition("~")[0]


def named(sessions: pd.DataFrame) -> pd.DataFrame:
    """The sessions with what their ids and times say about which run each is."""
    name = schema.relabel(sessions.session, host_id)
    is_part = sessions.continues.fillna(False).astype(bool)
    return sessions.assign(
        host_id=name,
        is_part=is_part,
        # A part that goes on in another file is no version of the session that it continues.
        run=name.mask(is_part, name + " " + sessions.started.astype("str").fillna("")),
        # A run without an id is named by a hash of its content.
        given=name.mask(name.str.fullmatch("[0-9a-f]{16}"), ""),
        is_random=np.array([is_unique(each) for each in name.tolist()], bool),
        # Runs do begin in the same second, but hardly in the same fraction of one.
        is_exact=sessions.started % 1 > 0,
    )


def renamed(tables: Tables, ids: Mapping[str, str]) -> Tables:
    return {
        table: frame.assign(session=schema.relabel(frame.session, lambda name: ids.get(name, name)))
        if ids and "session" in frame
        else frame
        for table, frame in tables.items()
    }


def inherit(sessions: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """Give sessions that lack them the person and outcome of their `earlier` row, by index."""
    persons = earlier.person.dropna().groupby(level=0).first()
    sessions = sessions.assign(person=sessions.person.fillna(persons))
    given = earlier[earlier.resolved.notna()]
    if given.empty:
        return sessions
    given = given[~given.index.duplicated()].reindex(sessions.index[sessions.resolved.isna()])
    given = given.reindex(sessions.index)
    return sessions.assign(**{name: given[name].fillna(sessions[name]) for name in GIVEN})


def merge(store: Store, finished: Collection[str] = ()) -> Merged:
    """`finished` names the logs that have an outcome, although it may not be attached yet."""
    tables = store.tables | {"forgotten": store.tables["forgotten"][:0]}
    keys = tables["sessions"].session
    if store.merged:
        return Merged(tables, keys, keys.set_axis(keys.array))
    # For each event, the row of its session.
    filled = [table for table in schema.BY_SESSION if len(tables[table])]
    rows = defaultdict[str, Rows](lambda: np.zeros(0, "int64"))
    rows |= {table: schema.position(tables[table].session, keys).to_numpy() for table in filled}
    sessions = _by_precedence(tables["sessions"], rows, current_rules(store))
    sessions["is_finished"] = sessions.resolved.notna() | sessions.log.isin(list(finished))
    rank = sessions.arrival.to_numpy().argsort()
    rows |= {table: rank[rows[table]] for table in filled}
    is_stage = tables["fingerprints"].uid.isna().to_numpy()
    stages = (
        rows["fingerprints"][is_stage],
        tables["fingerprints"].value.to_numpy("int64")[is_stage],
    )
    heir, apart = _heirs(sessions, *stages)
    everyone = np.arange(len(sessions))

    # For each session, the last that owns an event of its, and how many of each sort it has.
    source = np.where(heir != everyone, heir, -1)
    copied, own, acts = np.zeros((3, len(sessions)), int)
    for table in schema.EVENT_TABLES.keys() & filled:
        mine, uids = rows[table], tables[table].uid
        has_uid = uids.notna().to_numpy()
        owner = _owners(uids, heir[mine], has_uid & (heir[mine] == mine))
        np.maximum.at(source, mine[owner != mine], owner[owner != mine])
        copied += np.bincount(mine[(owner != mine) & has_uid], minlength=len(sessions))
        owned = np.bincount(owner[has_uid], minlength=len(sessions))
        own += owned
        acts += owned * (table in ("calls", "replies"))
        rows[table] = np.where(owner == mine, mine, -1)

    is_twin = (source >= 0) & (sessions.run.to_numpy()[source] == sessions.run) | (heir != everyone)
    is_copy = (source >= 0) | (
        sessions.run.duplicated() & ~np.isin(everyone, heir[heir != everyone])
    )
    # A log that is cut short seems to end a turn there, or to leave a sub-agent out.
    is_kept = np.asarray(~is_copy | (np.where(is_twin, acts, own) > 0))
    origin = pd.Series(sessions.host_id.array.take(source, allow_fill=True))
    sessions["forked_from"] = sessions.forked_from.fillna(origin[~is_twin & ~sessions.is_part])
    twins = pd.Series(source)[is_twin & ~is_kept]
    kept = _take_over(sessions, twins)

    is_elsewhere = sessions.log != twins.map(kept.log).reindex(sessions.index)
    notes = {
        ("duplicate", "events that another log also holds"): is_elsewhere & (copied > 0),
        ("lookalike", "it matches another log without an id, so the two count as one run"): (
            is_elsewhere & ~is_kept & ~sessions.is_random & (heir != everyone)
        ),
        ("lookalike", "it begins as another log does, but counts as a run of its own"): (
            is_kept & (is_twin | np.isin(everyone, apart))
        ),
    }
    noted = (
        sessions.loc[rows, ["log"]].assign(
            kind=kind, detail=detail, times=pd.Series(copied).clip(1)
        )
        for (kind, detail), rows in notes.items()
        if rows.any()
    )
    problems = pd.concat([tables["problems"], *(each.dropna() for each in noted)])
    pieces = _in_final_order(kept[is_kept])
    is_changed = pieces.session.duplicated(keep=False) | (source[pieces.index] >= 0)
    final = pieces.assign(results=pieces.results.mask(is_changed))[~pieces.session.duplicated()]
    ids = pieces.session.reindex(sessions.index)
    while (stand_ins := ids.isna() & ids.take(source).notna().to_numpy() & (source >= 0)).any():
        ids = ids.mask(stand_ins, ids.take(source).to_numpy())
    tables |= {
        **_gathered(tables, {table: rows[table] for table in filled}, pieces),
        "sessions": schema.conform("sessions", final),
        "problems": schema.conform(
            "problems", problems.drop_duplicates(["log", "kind", "detail"], keep="last")
        ),
        # A stamp vouches for all of a log's rows, which merged tables no longer have.
        "files": schema.conform("files", tables["files"].drop(columns="stamp")),
    }
    return Merged(tables, final.key.reset_index(drop=True), ids.set_axis(sessions.key.array))


def _by_precedence(sessions: pd.DataFrame, rows: dict[str, Rows], rules: int) -> pd.DataFrame:
    sizes = {
        table: np.bincount(rows[table], minlength=len(sessions)) for table in schema.EVENT_TABLES
    }
    sessions = named(sessions).assign(
        calls=sizes["calls"],
        stops=sizes["stops"],
        arrival=range(len(sessions)),
        key=sessions.session,
    )
    twins = sessions.groupby("run")
    order = pd.DataFrame(
        {
            "is_fork": twins.forked_from.transform("count") > 0,
            "started": twins.started.transform("min"),
            "ended": twins.ended.transform("min"),
            "run": sessions.run,
            "few_calls": -sessions.calls,
            "old_rules": sessions.rules.fillna(0) != rules,
            "few_replies": -sizes["replies"],
            "short": -sum(sizes.values()),
            "log": sessions.log,
        }
    )
    return sessions.loc[order.sort_values(list(order.columns)).index].reset_index(drop=True)


def _owners(uids: "pd.Series[str]", rivals: Rows, counts: NDArray[np.bool_]) -> Rows:
    """For each event, the first of the sessions that have its uid, among the events that count."""
    codes, _ = pd.factorize(uids)
    first = np.full(len(codes), np.iinfo("int64").max)
    np.minimum.at(first, codes[counts], rivals[counts])
    return np.where(counts, first[codes], rivals)


def _heirs(sessions: pd.DataFrame, rows: Rows, stages: Rows) -> tuple[Rows, Rows]:
    """For each session, the fullest version of its run, where uids cannot tell. Also the sessions
    that only an outcome keeps apart from a longer one.
    """
    heir = np.arange(len(sessions))
    pairs = _by_stages(sessions, rows, stages)
    later = pairs[~pairs.is_apart].drop_duplicates("row")
    heir[later.row] = later.later
    for dropped, kept in _retold(sessions[heir == sessions.index]):
        heir[dropped] = kept
    while (heir[heir] != heir).any():
        heir = heir[heir]
    return heir, pairs.row[pairs.is_apart].to_numpy()


def _by_stages(sessions: pd.DataFrame, rows: Rows, stages: Rows) -> pd.DataFrame:
    """A run is an earlier version of every run that went through its last stage. Longest first."""
    length = np.bincount(rows, minlength=len(sessions))
    every = pd.DataFrame({"later": rows, "stage": stages})
    last = every.drop_duplicates("later", keep="last").rename(columns={"later": "row"})
    pairs = last.merge(every[every.stage.isin(last.stage)])
    row, later = pairs.row.to_numpy(), pairs.later.to_numpy()
    # A run with an outcome has ended, so a longer one in another file is another run.
    ended = pairs.stage[sessions.is_finished.to_numpy(bool)[row]]
    logs = sessions.log.to_numpy()
    is_apart = pairs.stage.isin(ended) & (length[later] > length[row]) & (logs[row] != logs[later])
    return pairs.assign(is_apart=is_apart).take(np.lexsort((later, -length[later])))


def _retold(sessions: pd.DataFrame) -> Iterator[tuple[int, int]]:
    """A run that two files tell in other words: an edited copy, or a client's printed output."""
    is_timed = (sessions.is_random & sessions.started.notna()) | sessions.is_exact
    timed = sessions[is_timed & (sessions.calls > 0)]
    alike = ["host", "given", "task", "model", "started", "ended", "calls"]
    timed = timed[timed.duplicated(alike, keep=False)]
    for _, copies in timed.groupby(alike, dropna=False) if len(timed) else ():
        others = copies.index[copies.log != copies.log.iloc[0]]
        yield from ((row, copies.index[0]) for row in others if row != copies.index[0])
    untimed = sessions.run[sessions.is_random & sessions.started.isna()]
    twins = sessions[sessions.run.isin(untimed) & sessions.run.duplicated(keep=False)]
    for _, versions in twins.groupby(["host", "run"]) if len(twins) else ():
        logs, outputs = (versions[versions.started.isna() == side] for side in (False, True))
        for output in outputs.index if len(logs) else ():
            # The log knows more, unless it was cut short.
            counts = ["calls", "stops"]
            if output == versions.index[0] and all(outputs[counts].iloc[0] > logs[counts].max()):
                yield from ((log, output) for log in logs.index)
                break
            yield output, logs.index[0]


def _take_over(sessions: pd.DataFrame, twins: "pd.Series[int]") -> pd.DataFrame:
    """What a session gets from a version of it that is dropped. `twins` leads from one to other."""
    sessions = inherit(sessions, sessions.loc[twins.index].set_axis(twins.array))
    logs, ids = sessions.log.tolist(), sessions.session.str.rstrip(AGAIN).tolist()
    arrival, runs = sessions.arrival.tolist(), sessions.run.tolist()
    for dropped, kept in zip(twins.index, twins, strict=True):
        if arrival[dropped] < arrival[kept] and runs[dropped] == runs[kept]:
            ids[kept], arrival[kept] = ids[dropped], arrival[dropped]
        if pd.notna(logs[kept]) and not exists(logs[kept]) and exists(str(logs[dropped])):
            logs[kept] = logs[dropped]
    return sessions.assign(log=pd.array(logs, "str"), session=pd.array(ids, "str"), arrival=arrival)


def _in_final_order(sessions: pd.DataFrame) -> pd.DataFrame:
    """The first to arrive with an id gets it bare. Parts follow the session that they continue."""
    sessions = sessions.sort_values(["is_part", "arrival"])
    is_free = ~sessions.host_id.duplicated() & ~schema.among(sessions.host_id, sessions.session)
    ids = sessions.host_id.where(is_free | sessions.is_part, sessions.session)
    while (is_taken := ids.duplicated() & ~sessions.is_part).any():
        others = sessions.host_id + "~" + schema.relabel(sessions.key + ids, digest).str[:8]
        ids = ids.mask(is_taken, others)
    sessions = sessions.assign(session=ids, ended=sessions.ended.groupby(ids).transform("max"))
    sessions = sessions.sort_values(["is_part", "started", "log", "session"])
    return sessions.take(
        schema.position(sessions.session, sessions.session).to_numpy().argsort(kind="stable")
    )


def _gathered(tables: Tables, rows: dict[str, Rows], pieces: pd.DataFrame) -> Tables:
    """The events that stay, under their final ids and in order. They are copied only once."""
    place = np.full(len(tables["sessions"]) + 1, -1)
    place[pieces.index] = np.arange(len(pieces))
    seqs = {table: tables[table].seq.to_numpy("int64") for table in rows}
    # A part numbers its events on from the piece before, and they keep their own file.
    ends = np.zeros(len(pieces) + 1, int)
    for table in schema.EVENT_TABLES.keys() & rows.keys():
        np.maximum.at(ends, place[rows[table]], seqs[table] + 1)
    starts = pd.Series(ends[:-1]).groupby(pieces.session.to_numpy()).cumsum().to_numpy() - ends[:-1]
    files = pieces.log.where(pieces.session.duplicated()).array
    gathered = {}
    for table in rows:
        piece = place[rows[table]]
        order = np.flatnonzero(piece >= 0)
        order = order[np.argsort(piece[order] << 32 | seqs[table][order], kind="stable")]
        # A packed row can get its uid back, and its session's name need not be repeated.
        is_packed = "pack" in tables[table]
        spared = tables[table].drop(columns=["session", *["uid"] * is_packed])
        events, piece = schema.take_rows(spared, order), piece[order]
        names = pieces.session.astype("category" if is_packed else "str")
        events.insert(0, "session", names.take(piece).set_axis(events.index))
        if starts.any() and table in schema.EVENT_TABLES:
            events["seq"] += starts[piece]
            if "log_file" in schema.TABLES[table]:
                own = schema.conform(table, events, ["log_file"]).log_file
                events["log_file"] = own.fillna(pd.Series(files.take(piece)))
        gathered[table] = events
    return gathered
