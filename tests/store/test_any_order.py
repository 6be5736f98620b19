"""Logs grow, shrink, move, multiply and vanish at random, and ingests are killed.

After each ingest the store must hold every run once, as long as it has ever been seen.
"""

import os
import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest

from pua_lib import ingest, load
from pua_lib.store import folder
from tests.hosts.scripted_story import FOLDERS, install
from tests.samples import Atif, Claude, Codex, CodexExec, Messages, Mini, Own, Pi, SweAgent

RANDOM_ID = "0199a213-81c0-7800-8aa1-bbab2a035a5"


class UntimedOwn(Own):
    def tick(self):
        return None


class Run(NamedTuple):
    kind: type
    name: str | None
    number: int
    # Runs that start together are alike up to their second call.
    start: int = 1_760_000_000

    def log(self, calls, ending=False):
        log = self.kind(self.name, start=self.start)
        log.prompt("Fix it")
        log.shell("ls", 0, "src")
        for call in range(1, calls):
            log.shell(f"make part{self.number} try{call}", 1, f"ValueError: {self.number}")
        return log.say("Done.") if ending else log


RUNS = [
    *(Run(kind, f"{RANDOM_ID}{n}", 0) for n, kind in enumerate([Claude, Codex, Pi, Atif, Own])),
    Run(CodexExec, f"{RANDOM_ID}9", 0),
    *(
        Run(kind, f"s{at}", n, 1_000_000_000 + n * 9999)
        for at, kind in enumerate([Claude, Pi, Own])
        for n in (1, 2)
    ),
    *(
        Run(kind, name, number)
        for kind, name in [
            (Mini, "task"),
            (SweAgent, "task"),
            (Messages, "task"),
            (Messages, None),
            (Atif, "run-1"),
            (Atif, None),
            (CodexExec, "t1"),
            (Own, None),
            (UntimedOwn, "run-1"),
        ]
        for number in (1, 2)
    ),
]


class Killed(BaseException):
    pass


class World:
    def __init__(self, root, seed, no_text):
        self.logs, self.store, self.no_text = root / "logs", root / "store", no_text
        self.random, self.names = random.Random(seed), count()
        self.files = {}
        self.seen = {}
        for run in RUNS:
            self.write(self.new_path(), run, 3)

    def new_path(self):
        return self.logs / f"{self.random.randrange(99)}-{next(self.names)}.json"

    def write(self, path, run, calls):
        run.log(calls).write(path)
        self.files[path] = run, calls

    def grow(self, path, run, calls):
        self.write(path, run, calls + self.random.randint(1, 3))

    def cut(self, path, run, calls):
        self.write(path, run, self.random.randint(2, calls))

    def move(self, path, run, calls):
        self.files[path.rename(self.new_path())] = self.files.pop(path)

    def copy(self, path, run, calls):
        self.write(self.new_path(), run, calls)

    def delete(self, path, run, calls):
        path.unlink()
        del self.files[path]

    def overwrite(self, path, run, calls):
        # A run that differs only in a word would be this one, edited.
        others = [it for it in RUNS if it == run or it._replace(number=run.number) != run]
        self.write(path, self.random.choice(others), calls)

    def change(self):
        steps = [self.grow, self.grow, self.cut, self.move, self.copy, self.delete, self.overwrite]
        path = self.random.choice(sorted(self.files))
        self.random.choice(steps)(path, *self.files[path])

    def kill(self, monkeypatch):
        left = iter(range(self.random.randrange(len(folder.TABLES))))

        def replace(draft, path, real=Path.replace):
            if next(left, None) is None:
                raise Killed
            return real(draft, path)

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(Path, "replace", replace)
            ingest(self.logs, store=self.store, no_text=self.no_text)

    def ingest(self):
        named = sorted(self.files)
        if is_partial := self.random.random() < 0.3:
            named = self.random.sample(named, len(named) // 2)
        ingest(*named, store=self.store, no_text=self.no_text)
        # When a session's log has gone, its known copies are read again without being named.
        read = folder.read_store(self.store).tables["files"]
        stamps = dict(zip(read.log, read.modified, strict=True))
        named += [path for path in self.files if stamps.get(str(path)) == path.stat().st_mtime_ns]
        for run, calls in map(self.files.get, named):
            self.seen[run] = max(calls, self.seen.get(run, 0))
        return is_partial


def sizes(logs, table):
    counts = getattr(logs, table).session.value_counts()
    return Counter((row.host, counts.get(row.session, 0)) for row in logs.sessions.itertuples())


@pytest.mark.parametrize("no_text", [False, True])
@pytest.mark.parametrize("seed", range(2, 2 + int(os.environ.get("PUA_SEEDS", "1"))))
def test_no_call_is_lost_or_counted_twice(tmp_path, monkeypatch, seed, no_text):
    world = World(tmp_path, seed, no_text)
    for _ in range(4):
        if world.random.random() < 0.3:
            world.kill(monkeypatch)
        is_partial = world.ingest()
        held = load(world.store)
        assert sorted(held.calls.session.value_counts()) == sorted(world.seen.values())
        assert held.sessions.session.is_unique
        if not no_text and not is_partial:
            deleted = world.seen.keys() - {run for run, _ in world.files.values()}
            assert sum(not Path(log).exists() for log in held.sessions.log) <= len(deleted)
        for _ in range(40):
            world.change()

    for number, (run, calls) in enumerate(world.seen.items()):
        run.log(calls).write(tmp_path / f"whole/{number}.json")
    whole = load(tmp_path / "whole")
    for table in ("calls", "replies", "prompts"):
        assert sizes(held, table) == sizes(whole, table)


def recorded_so_far(home, share):
    """The recordings of Gemini CLI, OpenCode and Copilot CLI, up to a share of their records."""
    for host in FOLDERS:
        install(host, home)
    for log in home.rglob("*.jsonl"):
        lines = log.read_bytes().splitlines(keepends=True)
        log.write_bytes(b"".join(lines[: int(len(lines) * share)]))
    with closing(sqlite3.connect(next(home.rglob("opencode.db")))) as database, database:
        times = sorted(time for (time,) in database.execute("SELECT time_created FROM part"))
        last = times[int(len(times) * share) - 1]
        for table in ("message", "part"):
            database.execute(f"DELETE FROM {table} WHERE time_created > ?", (last,))
    return [*home.rglob("*.jsonl"), *home.rglob("opencode.db")]


@pytest.mark.parametrize("no_text", [False, True])
def test_recordings_that_grow_shrink_and_move_count_once(tmp_path, no_text):
    most = 0
    for place, share in [("a", 0.6), ("a", 0.4), ("b", 1), ("c", 0.5)]:
        shutil.rmtree(tmp_path / "logs", ignore_errors=True)
        files = recorded_so_far(tmp_path / "logs" / place, share)
        held = ingest(*files, store=tmp_path / "store", no_text=no_text)
        if share > most:
            most, fullest = share, load(*files)
        for table in ("calls", "replies"):
            assert sizes(held, table) == sizes(fullest, table), (table, place, share)
