"""Logs with a known truth, made straight from events so that hundreds of sessions are cheap."""

import random

import pandas as pd

from pua_lib import Logs
from pua_lib.core.events import Call, Session
from pua_lib.store.rules import current_rules
from pua_lib.store.schema import EVENT_TABLES, TABLES, Store, from_rows

TABLE_OF = {kind: table for table, kind in EVENT_TABLES.items()}


def call(letter, number=0):
    """`F` a failing test, `S` one that always fails the same way, `P` a passing one, `x` another
    failure, `e` an edit, `r` one read, `.` a success."""
    if letter == "r":
        return Call(kind="read", outcome="ok", input="r", result="r")
    if letter == "S":
        return call("F")
    failed = letter in "Fx"
    return Call(
        kind="edit" if letter == "e" else "shell",
        outcome="failed" if failed else "ok",
        failed_default=failed,
        edits=letter == "e",
        check="test" if letter in "FP" else None,
        check_kind="test" if letter in "FP" else None,
        input=letter if letter in "FP" else f"{letter}{number}",
        result=letter,
        signature_default=f"{letter}{number % 3}" if failed else None,
    )


def logs_of(runs):
    """Each run is (story, resolved) or (story, resolved, facts of the session)."""
    rows = {table: [] for table in TABLES}
    for number, (story, resolved, *more) in enumerate(runs):
        facts = {
            "session": f"s{number:04}",
            "host": "pi",
            "rules": current_rules(Store({})),
            **(more or [{}])[0],
        }
        group = facts.pop("group", None)
        rows["sessions"].append((*Session(**facts), resolved, group, None, None))
        for seq, step in enumerate(story):
            event = call(step, seq) if isinstance(step, str) else step
            rows[TABLE_OF[type(event)]].append((facts["session"], seq, *event))
    return Logs(Store({table: from_rows(table, rows[table]) for table in TABLES}))


def retries(attempts):
    """One error, which gives way after so many attempts."""
    return "..." + "Se" * attempts + "P" + "." * 20


def spans(*rows):
    """Each row is the number of a run, its first and last call, and whether it was stuck."""
    named = [(f"s{run:04}", first, last, bool(stuck)) for run, first, last, stuck in rows]
    return pd.DataFrame(named, columns=["session", "first", "last", "stuck"])


def with_total(failures, rng):
    """Twenty-four calls with this many lone failures, none of them late."""
    places = rng.sample(range(0, 20, 2), failures)
    return "".join("x" if place in places else "." for place in range(24))


def planted_total(sessions=120):
    """Failing sessions have 7 failures or more, successful ones 6 or fewer; never two in a row."""
    rng = random.Random(1)
    totals = [
        rng.randint(7, 9) if number % 3 == 0 else rng.randint(4, 6) for number in range(sessions)
    ]
    return [(with_total(total, rng), total < 7) for total in totals]


def two_models(sessions=160, seed=3):
    """One model fails more calls and more tasks. Within a model, calls say nothing of the task."""
    rng, runs = random.Random(seed), []
    for number in range(sessions):
        model, trouble = (("rough", 0.6), ("calm", 0.2))[number % 2]
        story = rng.choices("Fxe.", [6 * trouble, 4 * trouble, 3, 10], k=rng.randint(15, 30))
        runs.append((story, rng.random() > trouble, {"model": model}))
    return runs
