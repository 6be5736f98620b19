"""What a store keeps of a forgotten session, so as not to take it in again: one-way hashes."""

from collections.abc import Iterator

import pandas as pd

from pua_lib.detect.digest import digest
from pua_lib.store.merge import merge, named
from pua_lib.store.schema import EVENT_TABLES, Store, Tables, among, conform, keep_sessions
from pua_lib.store.snapshot import opaque_id


def forget(store: Store, ids: "pd.Series[str]") -> Store:
    """Without these sessions, their copies, and what their forks repeat of them."""
    merged = merge(store)
    is_chosen = store.tables["sessions"].session.isin(merged.ids.index[merged.ids.isin(ids)])
    events = pd.concat(
        [conform(table, merged.tables[table], ["session", "uid"]) for table in EVENT_TABLES]
    )
    # The serial numbers of a text-free store would mean other events next time.
    uids = events.uid[events.session.isin(ids) & ~events.uid.str.startswith("#", na=True)]
    signs = [sign for _, sign in _signs(keep_sessions(store.tables, is_chosen), held=True)]
    return store._replace(tables=_without(store.tables, is_chosen, uids, [*uids, *signs]))


def unless_forgotten(tables: Tables, marks: "pd.Series[str]") -> Tables:
    if marks.empty or tables["sessions"].empty:
        return tables
    signs = pd.DataFrame(_signs(tables, held=False), columns=["session", "sign"], dtype="str")
    runs = named(tables["sessions"])
    is_gone = runs.session.isin(signs.session[among(signs.sign, marks)])
    is_gone = with_sub_agents(is_gone, runs.host_id.where(runs.is_random), runs.parent)
    # A sub-agent that came too late to be forgotten may yet start others.
    names = [_mark(opaque_id(name)) for name in runs.host_id[is_gone & runs.is_random]]
    return _without(tables, is_gone, marks, names)


def with_sub_agents(
    chosen: "pd.Series[bool]", ids: "pd.Series[str]", parents: "pd.Series[str]"
) -> "pd.Series[bool]":
    while (more := parents.isin(ids[chosen].dropna()) & ~chosen).any():
        chosen = chosen | more
    return chosen


def _mark(sign: str) -> str:
    return digest(f"forgotten {sign}")


def _signs(tables: Tables, *, held: bool) -> Iterator[tuple[str, str]]:
    """By key, what a forgotten run (`held`) shares with any longer or shorter version of it."""
    prints = tables["fingerprints"]
    stages = prints[prints.uid.isna()].groupby("session").value.agg(list).to_dict()
    whole, part = ("a", "b") if held else ("b", "a")
    for row in named(tables["sessions"]).to_dict("records"):
        own, name = stages.get(row["session"], []), opaque_id(row["host_id"])
        signs = [f"{whole} {stage}" for stage in own] + [f"{part} {stage}" for stage in own[-1:]]
        # Runs that have stages may share a plain id and a start.
        signs += [f"{name} {row['started']}"] * (not own or not row["given"])
        signs += [name] * row["is_random"]
        signs += [opaque_id(row["parent"])] if not held and pd.notna(row["parent"]) else []
        yield from ((row["session"], _mark(sign)) for sign in signs)


def _without(
    tables: Tables, is_gone: "pd.Series[bool]", uids: "pd.Series[str]", marks: list[str]
) -> Tables:
    """Less these sessions and events, and with these marks.

    A log with no session left is remembered by its stamp alone, which hides its path.
    """
    sessions, files, problems = tables["sessions"], tables["files"], tables["problems"]
    is_cut = {table: among(tables[table].uid, uids) for table in EVENT_TABLES}
    events = {table: tables[table][~rows] for table, rows in is_cut.items()}
    had, has = (
        sessions.session.isin(pd.concat([each["calls"].session, each["replies"].session]).unique())
        for each in (tables, events)
    )
    is_gone |= had & ~has
    emptied = list(set(sessions.log[is_gone].dropna()) - set(sessions.log[~is_gone]))
    marks = [*tables["forgotten"].mark, *marks, *files.stamp[files.log.isin(emptied)].dropna()]
    cut = pd.concat(tables[it].session[rows].astype("str") for it, rows in is_cut.items())
    sessions = sessions.assign(results=sessions.results.mask(among(sessions.session, cut)))
    return keep_sessions(tables | events | {"sessions": sessions}, ~is_gone) | {
        "files": files[~files.log.isin(emptied)],
        "problems": problems[~problems.log.isin(emptied)],
        "forgotten": pd.DataFrame({"mark": list(dict.fromkeys(marks))}, dtype="str"),
    }
