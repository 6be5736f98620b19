"""Time whole `pua` processes and compare them: `python benchmarks/speed.py CORPUS`.

Needs 4 GB in the temporary folder. Prints Markdown, and exits 1 if a ratio is above its limit.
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
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import psutil
from copies import copy_tenfold

import pua_lib

BASELINE = [sys.executable, Path(__file__).with_name("baseline.py")]
PUA = [sys.executable, "-m", "pua_lib"]
# For the runs that take seconds, of which the median counts.
ROUNDS = 3
SAMPLE_SECONDS = 0.1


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
    env = {"HOME": str(home), "USERPROFILE": str(home)}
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
    """Prints the median run, with the most memory that any took."""
    costs = []
    for _ in range(rounds):
        before()
        costs.append(run(command, home))
    cost = Cost(median(each.seconds for each in costs), max(each.megabytes for each in costs))
    print(f"| {name} | {cost.seconds:.1f} | {cost.megabytes:,.0f} |", flush=True)
    return cost


def grow(log):
    """The log gets its last hundred records again, under new ids."""
    lines = log.read_bytes().splitlines(keepends=True)[-100:]
    with log.open("ab") as file:
        file.writelines(re.sub(rb'("uuid":"|toolu_|msg_)', rb"\1x", line) for line in lines)


def measure(corpus, home):
    """Prints each run as it ends, and returns (what, figure, limit) for each comparison."""

    def cold(name, logs, store, workers, rounds):
        command = [*PUA, "ingest", logs, "-o", store, "--workers", str(workers)]
        clear = partial(shutil.rmtree, store, ignore_errors=True)
        return timed(name, command, home, rounds=rounds, before=clear)

    hosts, mine = corpus / "hosts", home / ".claude" / "projects"
    one, ten = home / "one", home / "ten"
    copies = copy_tenfold(hosts, mine)

    print("| Run | Seconds | Peak MB |\n|---|--:|--:|")
    base_1 = timed("Baseline, 1×", [*BASELINE, hosts], home)
    cold_1 = cold("Cold ingest, 1×, one worker", hosts, one, 1, ROUNDS)
    base_10 = timed("Baseline, 10×", [*BASELINE, mine], home, rounds=1)
    cold_10 = cold("Cold ingest, 10×, two workers", mine, ten, 2, 1)
    if counts(ten) != tuple(10 * count for count in counts(one)):
        sys.exit(f"The copies are not all fresh: {counts(ten)} is not ten times {counts(one)}.")
    timed("Ingest again, 1×", [*PUA, "ingest", hosts, "-o", one], home)
    timed("Ingest again, 10×", [*PUA, "ingest", mine, "-o", ten], home)

    gaps = [*PUA, "gaps", "--mine"]
    first = timed("Gaps of --mine, 10×, first run", gaps, home, rounds=1)
    log = max((copies[0] / "claude-code").rglob("*.jsonl"), key=lambda path: path.stat().st_size)
    again = timed("The same after the largest log grew", gaps, home, before=partial(grow, log))

    for command in ("replay", "gaps", "tune"):
        timed(f"{command.capitalize()}, 1×", [*PUA, command, one], home)
        timed(f"{command.capitalize()}, 10×", [*PUA, command, ten], home, rounds=1)
    report = [*PUA, "report", "-o", home / "site"]
    report_1 = timed("Report, 1×", [*report, one], home)
    report_10 = timed("Report, 10×", [*report, ten], home, rounds=1)

    print("\n| Input | Sessions | Calls | Logs, MB | Store, MB |\n|---|--:|--:|--:|--:|")
    for name, logs, store in (("1×", hosts, one), ("10×", mine, ten)):
        sessions, calls = counts(store)
        sizes = f"{size(logs.rglob('*')):,.0f} | {size(store.iterdir()):.1f}"
        print(f"| {name} | {sessions:,} | {calls:,} | {sizes} |")
    return [
        ("Gaps of --mine again ÷ first run, 10×", again.seconds / first.seconds, 0.1),
        ("Cold ingest, one worker ÷ baseline", cold_1.seconds / base_1.seconds, 2.3),
        ("Cold ingest at 10×, two workers ÷ baseline", cold_10.seconds / base_10.seconds, 1.2),
        ("Its peak memory, GB", cold_10.megabytes / 1000, 1),
        ("Report at 10× ÷ report at 1×", report_10.seconds / report_1.seconds, 2),
        ("Its peak memory, GB", report_10.megabytes / 1000, 1.5),
    ]


def main(corpus):
    load = psutil.getloadavg()[0]
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {load:.1f}\n")
    with TemporaryDirectory(prefix="pua-bench-") as work:
        results = measure(corpus, Path(work))
    print("\n| What | Measured | At most | |\n|---|--:|--:|---|")
    for what, figure, limit in results:
        print(f"| {what} | {figure:.3g} | {limit} | {'met' if figure <= limit else '**missed**'} |")
    return any(figure > limit for _, figure, limit in results)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
