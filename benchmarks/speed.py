"""Time whole `pua` processes and compare them: `python benchmarks/speed.py CORPUS`.

Needs 4 GB of disk and 6 of memory. Prints Markdown, and exits 1 if a ratio is above its limit.
ccusage is timed too if npm can install it.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import psutil
from copies import copy_logs
from multiply import multiply

import pua_lib

BASELINE = [sys.executable, Path(__file__).with_name("baseline.py")]
PUA = [sys.executable, "-m", "pua_lib"]
CCUSAGE = "ccusage@20.0.24"
# For the runs that take seconds, of which the quickest counts: noise only ever adds time.
ROUNDS = 3
SAMPLE_SECONDS = 0.1
# Two runs of the same work differ by about this factor.
NOISE = 1.1


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def resident(process):
    """The memory of a process and all below it. What they share counts once for each."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += each.memory_info().rss
    return total


def run(command, home):
    env = {"HOME": str(home), "USERPROFILE": str(home), "PATH": os.environ["PATH"]}
    start, peak = perf_counter(), 0
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    process = psutil.Popen(command, env=env, cwd=home, **pipes)
    with ThreadPoolExecutor(1) as waiter:
        ended = waiter.submit(lambda: (process.communicate()[1], perf_counter()))
        while not wait([ended], SAMPLE_SECONDS).done:
            peak = max(peak, resident(process))
    errors, end = ended.result()
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.decode()}")
    return Cost(end - start, peak / 1e6)


def size(paths):
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def counts(store):
    logs = pua_lib.load(store)
    return len(logs.sessions), len(logs.calls)


def timed(name, command, home, *, rounds=ROUNDS, before=lambda: None):
    """Prints the quickest run, with the most memory that any took."""
    costs = []
    for _ in range(rounds):
        before()
        costs.append(run(command, home))
    cost = Cost(min(each.seconds for each in costs), max(each.megabytes for each in costs))
    print(f"| {name} | {cost.seconds:.2f} | {cost.megabytes:,.0f} |", flush=True)
    return cost


def grow(log):
    """The log gets its last hundred records again, under new ids."""
    lines = log.read_bytes().splitlines(keepends=True)[-100:]
    with log.open("ab") as file:
        file.writelines(re.sub(rb'("uuid":"|toolu_|msg_)', rb"\1x", line) for line in lines)


def install_ccusage(work):
    """Its command, or None."""
    npm = [shutil.which("npm"), "install", "--no-package-lock", "--prefix", work, CCUSAGE]
    command = [work / "node_modules/.bin/ccusage", "daily", "--offline", "--json"]
    if npm[0] and subprocess.run(npm, capture_output=True).returncode == 0:
        return command
    return None


def everyday(logs, home, times, ccusage):
    """What each command costs someone whose agents have kept `times` copies of the logs."""
    copy_logs(logs, home, times)
    kept, store, rounds = home / ".pua", home / "store", ROUNDS if times == 1 else 1
    log = max((home / ".claude/projects/0").rglob("*.jsonl"), key=lambda path: path.stat().st_size)
    costs = {}

    def time(name, *command, rounds=rounds, before=lambda: None):
        costs[name] = timed(f"{name}, {times}×", command, home, rounds=rounds, before=before)

    def without(folder):
        return partial(shutil.rmtree, folder, ignore_errors=True)

    time("json.loads", *BASELINE, home, rounds=ROUNDS)
    if ccusage:
        time("ccusage", *ccusage, rounds=ROUNDS)
    ingest = [*PUA, "ingest", "--mine", "--no-cache", "-o", store]
    time("ingest", *ingest, "--workers", "1" if times == 1 else "2", before=without(store))
    time("first gaps --mine", *PUA, "gaps", "--mine", before=without(kept))
    time("gaps --mine again", *PUA, "gaps", "--mine", rounds=ROUNDS, before=partial(grow, log))
    session = log.stem[:24] + "0" + log.stem[25:]
    time("show", *PUA, "show", "--mine", "--session", session, rounds=5)
    for command in ("replay", "gaps", "tune"):
        time(command, *PUA, command, store)
    time("report", *PUA, "report", store, "-o", home / "site")
    return costs


def measure(logs, work):
    """Prints each run as it ends, and returns (what, figure, limit) for each comparison."""
    ccusage, stores = install_ccusage(work), {n: work / f"{n}/store" for n in (1, 10, 100)}
    print("| Run | Seconds | Peak MB |\n|---|--:|--:|")
    costs = {times: everyday(logs, work / str(times), times, ccusage) for times in (1, 10)}
    multiply(stores[1], 100, stores[100])
    costs[100] = {
        command: timed(f"{command}, 100×", [*PUA, command, stores[100]], work, rounds=1)
        for command in ("gaps", "tune")
    }

    print("\n| Input | Sessions | Calls | Store, MB |\n|---|--:|--:|--:|")
    held = {times: counts(store) for times, store in stores.items()}
    for times, (sessions, calls) in held.items():
        print(f"| {times}× | {sessions:,} | {calls:,} | {size(stores[times].iterdir()):.1f} |")
        if (sessions, calls) != tuple(times * count for count in held[1]):
            sys.exit(f"The copies are not all fresh: {times}× is no multiple of 1×.")

    def units(name, times, limit):
        figure = costs[times][name].seconds / costs[times]["json.loads"].seconds
        return f"{name} ÷ json.loads, {times}×", figure, limit

    def growth(name, times, limit):
        figure = costs[times][name].seconds / costs[times // 10][name].seconds
        return f"{name}, {times}× ÷ {times // 10}×", figure, limit

    return [
        units("ingest", 1, 3),
        units("first gaps --mine", 1, 2),
        units("gaps --mine again", 1, 0.38),
        units("gaps --mine again", 10, 0.1),
        *(units("ccusage", times, None) for times in (1, 10) if ccusage),
        growth("show", 10, NOISE),
        growth("report", 10, 2.5),
        *(growth(name, 100, 10 * NOISE) for name in costs[100]),
        *((f"{name}, 100×, GB", cost.megabytes / 1000, 2) for name, cost in costs[100].items()),
    ]


def main(corpus):
    load = psutil.getloadavg()[0]
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {load:.1f}\n")
    with TemporaryDirectory(prefix="pua-bench-") as work:
        results = measure(corpus / "hosts", Path(work))
    print("\n| What | Measured | At most | |\n|---|--:|--:|---|")
    missed = {what for what, figure, limit in results if limit and figure > limit}
    for what, figure, limit in results:
        verdict = f"{limit:.3g} | {'**missed**' if what in missed else 'met'}" if limit else "|"
        print(f"| {what} | {figure:.3g} | {verdict} |")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
