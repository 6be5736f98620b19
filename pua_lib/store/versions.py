"""Lays what was read later over what is held, so that of two versions of a run one stays.

`merge` tells copies by their uids. But those change when a log is edited or read under other
rules, and whether a file was moved can only be told now. So this is settled when rows are added.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pua_lib.store.histories import python_values
from pua_lib.store.merge import AGAIN, exists, inherit, named, renamed
from pua_lib.store.schema import (
    Tables,
    among,
    concat,
    conform,
    keep_rows,
    keep_sessions,
    marked,
    sort_rows,
)

# A run without times counts as edited if it has lost at most this many words, or a tenth of them.
EDITED_WORDS = 2
# A name that is redacted in `acme1` and `test_acme` is still one word.
_WORD = re.compile(r"[^\W\d_]+|\d+")


@dataclass(eq=False)
class Run:
    # Its row in the sessions table.
    row: Any
    stages: list[int] = field(default_factory=list)
    uids: set[str] = field(default_factory=set)
    actions: list[tuple[str, int | None]] = field(default_factory=list)
    # By uid, its rows in the calls table.
    calls: dict[str, int] = field(default_factory=dict)
    # What editing the words of a log leaves as it was.
    outline: list[tuple[object, ...]] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


def lay(older: Tables, newer: Tables, rules: int) -> Tables:
    """No key may be in both."""
    before, after = older["sessions"], newer["sessions"]
    heirs, passed_over = _settle(older, newer, rules) if len(before) else ({}, {})
    older, newer = dict(older), dict(newer)
    for table in ("files", "problems"):
        older[table] = keep_rows(older[table], ~among(older[table].log, newer["files"].log))

    # An heir takes the outcome of the version that it replaces, and its place, which ids go by.
    replaced = before.loc[[old.row.Index for old in heirs]]
    newer["sessions"] = inherit(after, replaced.set_axis([it.row.Index for it in heirs.values()]))
    places = {key: at for at, key in enumerate([*before.session.tolist(), *after.session.tolist()])}
    places |= {new.row.session: places[old.row.session] for old, new in reversed(heirs.items())}

    # A fuller version stays, but follows its log to a new path and to new words.
    moved = {old.row.Index: new.row.log for new, old in passed_over.items() if _moved(old, new)}
    persons = {old.row.Index: new.row.person for new, old in passed_over.items()}
    older["sessions"] = before.assign(
        log=pd.Series(moved, before.index, "str").fillna(before.log),
        person=pd.Series(persons, before.index, "str").fillna(before.person),
    )
    reworded = []
    for new, old in passed_over.items():
        if _in_place(old, new) and new.row.rules == rules and not {*new.texts} <= {*old.texts}:
            older["calls"] = _reword(older, newer, old, new)
            older["sessions"].loc[old.row.Index, "results"] = None
            reworded.append(old.row.session)

    tables = concat([_less(older, heirs), _less(newer, passed_over)])
    order = [places[key] for key in tables["sessions"].session.tolist()]
    tables["sessions"] = sort_rows(tables["sessions"], order)
    # Rows that change need another key, or they would not be written.
    return _rekeyed(tables, reworded, older, newer)


def _less(tables: Tables, runs: Iterable[Run]) -> Tables:
    return keep_sessions(tables, ~tables["sessions"].session.isin([it.row.session for it in runs]))


def _reword(older: Tables, newer: Tables, old: Run, new: Run) -> pd.DataFrame:
    """The older calls, with the words of those that a log still has after it was cut short."""
    rows = {row: new.calls[uid] for uid, row in old.calls.items() if uid in new.calls}
    if _agree(old.outline, new.outline):
        rows = dict(zip(old.calls.values(), new.calls.values(), strict=False))
    calls = conform("calls", older["calls"]).set_axis(older["calls"].index)
    words = marked("calls", "excerpt", "name", "private")
    fresh = newer["calls"].loc[list(rows.values())]
    calls.loc[list(rows), words] = conform("calls", fresh, words).set_axis(rows)
    return calls


def apart(tables: Tables, *others: Tables) -> Tables:
    """The tables with no key that the others have. A session's id stays what it was."""
    own, taken = tables["sessions"].session, pd.concat([it["sessions"].session for it in others])
    return _rekeyed(tables, own[among(own, taken)].tolist(), tables, *others)


def _rekeyed(tables: Tables, old_keys: list[str], *taken: Tables) -> Tables:
    used, keys = {key for each in taken for key in each["sessions"].session.tolist()}, {}
    for key in old_keys:
        keys[key] = key
        while keys[key] in used:
            keys[key] += AGAIN
        used.add(keys[key])
    return renamed(tables, keys)


def _settle(older: Tables, newer: Tables, rules: int) -> tuple[dict[Run, Run], dict[Run, Run]]:
    """The older runs that newer ones replace, and the newer that are left out for an older."""
    pairs = list(_pairs(_runs(older, newer), _runs(newer, older)))
    pairs.sort(key=lambda pair: _distance(*pair))
    nearest = {new: _distance(old, new) for old, new in reversed(pairs)}
    heirs: dict[Run, Run] = {}
    fuller = []
    for old, new in sorted(pairs, key=lambda pair: not _in_place(*pair)):
        is_sure = _in_place(old, new) or old.row.rules != new.row.rules
        if _is_fuller(old, new, rules):
            fuller += [(old, new)] if is_sure else []
        elif old.row.is_labelled and _distance(old, new):
            # It has ended, so a longer run is another, unless this one was moved or written on.
            if _in_place(old, new) or (_moved(old, new) and _distance(old, new) == nearest[new]):
                heirs.setdefault(old, new)
        elif is_sure or not exists(old.row.log):
            heirs.setdefault(old, new)
    labelled = {new for old, new in heirs.items() if old.row.is_labelled}
    return heirs, {
        new: old
        for old, new in fuller
        if old not in heirs and new not in labelled and not new.row.is_labelled
    }


def _runs(tables: Tables, others: Tables) -> list[Run]:
    """Those that could have a version among the others."""
    ours, theirs = (named(each["sessions"]) for each in (tables, others))
    near = among(ours.run, theirs.run) | ours.started.isin(theirs.started)
    rows = ours.assign(is_labelled=ours.resolved.notna())[near]
    rows = rows.fillna({"log": "", "started": 0, "ended": 0, "task": "", "model": "", "rules": 0})
    runs = {row.session: Run(row) for row in rows.itertuples()}

    def cells(table: str, *columns: str) -> Iterator[tuple[Run, list[Any]]]:
        own = tables[table][among(tables[table].session, rows.session)]
        frame = conform(table, own, ["session", *columns]).assign(row=own.index)
        for session, *values in zip(*(python_values(it) for _, it in frame.items()), strict=True):
            yield runs[session], values

    for run, (uid, value, _) in cells("fingerprints", "uid", "value"):
        run.stages += [] if uid else [value]
    for table in ("calls", "replies", "prompts"):
        for run, (uid, _) in cells(table, "uid"):
            run.uids.add(uid)
    outline = ("exit_code", "time", "seconds", "kind")
    for run, (uid, action, command, error, *rest, row) in cells(
        "calls", "uid", "input", "command", "error", *outline
    ):
        run.calls[uid] = row
        run.actions.append((action, rest[0]))
        run.outline.append(tuple(rest))
        run.texts.append(f"{command} {error}")
    return list(runs.values())


def _pairs(olds: list[Run], news: list[Run]) -> Iterator[tuple[Run, Run]]:
    """Versions of one run: those that surely are, and of the rest those that look it."""
    sure = [pair for pair in _sharing_a_key(olds, news) if _is_same(*pair)]
    taken = {run for pair in sure for run in pair}
    yield from sure
    rest = [[run for run in runs if run not in taken] for runs in (olds, news)]
    yield from (pair for pair in _sharing_a_key(rest[0], rest[1]) if _is_alike(*pair))


def _sharing_a_key(olds: list[Run], news: list[Run]) -> list[tuple[Run, Run]]:
    holders = defaultdict[object, list[Run]](list)
    for key, new in _keyed(news):
        holders[key].append(new)
    return list(dict.fromkeys((old, new) for key, old in _keyed(olds) for new in holders[key]))


def _keyed(runs: list[Run]) -> Iterator[tuple[object, Run]]:
    """What two versions may share. Comparing all with all would take too long."""
    in_file = Counter[object]()
    for run in runs:
        row = run.row
        in_file[row.log, row.started] += 1
        keys: list[object] = [(row.run, row.is_random or row.started), *run.stages[:1]]
        if row.log:
            keys.append((row.log, row.started, in_file[row.log, row.started]))
        if run.actions and not row.given:
            keys.append((row.started, row.task, row.model, run.actions[0]))
        if row.is_exact:
            keys.append(row.started)
        yield from ((key, run) for key in keys)


def _is_same(old: Run, new: Run) -> bool:
    """Whether one is the other, or the beginning of it."""
    if old.stages and new.stages:
        return old.stages[-1] in new.stages or new.stages[-1] in old.stages
    is_part = bool(old.uids & new.uids) and (old.uids <= new.uids or new.uids <= old.uids)
    return old.row.run == new.row.run and (is_part or old.uids == new.uids)


def _is_alike(old: Run, new: Run) -> bool:
    """Whether they differ only by the rules that read them, or by an edit of the log's words."""
    was, now = old.row, new.row
    is_named = was.run == now.run
    if was.host not in (now.host, "unknown") or not (is_named or not now.given or not was.log):
        return False
    same_task = was.is_labelled or (was.task, was.model) == (now.task, now.model)
    if was.rules != now.rules:
        if not was.log:
            # Text-free: its hashes are serial numbers. If it has stages, they have said no.
            return (is_named and not old.stages) or bool(
                was.is_exact and was.started == now.started
            )
        # One that was merged may lack the calls with which another session began too.
        first = old.actions[0] if is_named and old.actions else None
        start = new.actions.index(first) if first in new.actions else 0
        if _agree(old.actions, new.actions[start:]):
            return bool(is_named or same_task)
        if is_named and (was.is_random or not new.stages) and was.ended == now.ended != 0:
            return True
    has_calls, starts_alike = old.outline and new.outline, was.started == now.started
    # The word that was edited may be in the name of the task or the model.
    same_task |= _in_place(old, new) and starts_alike and was.started > 0
    if not (same_task and _agree(old.outline, new.outline) and (has_calls or starts_alike)):
        return False
    is_rewritten = has_calls and _in_place(old, new) and not new.stages
    if was.is_exact or (was.started and (was.is_random or is_rewritten)):
        return True
    had, has = (set(_WORD.findall(" ".join(it.texts[: len(new.texts)]))) for it in (old, new))
    is_close = len(had - has) <= max(EDITED_WORDS, len(had) / 10)
    return bool(has_calls and is_close and _in_place(old, new))


def _agree(ours: list[Any], theirs: list[Any]) -> bool:
    return ours[: len(theirs)] == theirs[: len(ours)]


def _is_fuller(old: Run, new: Run, rules: int) -> bool:
    """Whether the older version should stay. Today's rules may find fewer calls in one log."""
    ours, theirs = _sizes(old, new)
    if ours == theirs or (old.row.rules != new.row.rules and old.row.ended == new.row.ended != 0):
        return bool(old.row.rules == rules != new.row.rules)
    return ours > theirs


def _sizes(old: Run, new: Run) -> tuple[int, int]:
    if not _is_same(old, new) and (old.actions or new.actions):
        return len(old.actions), len(new.actions)
    if old.stages and new.stages:
        return len(old.stages), len(new.stages)
    return len(old.uids), len(new.uids)


def _distance(old: Run, new: Run) -> int:
    ours, theirs = _sizes(old, new)
    return abs(ours - theirs)


def _in_place(old: Run, new: Run) -> bool:
    return bool(old.row.log == new.row.log != "")


def _moved(old: Run, new: Run) -> bool:
    return not exists(old.row.log) and exists(new.row.log)
