"""Commands in the background. A hook keeps only the excerpt of one until it ends, and an excerpt
hashes differently. So the hashes of the whole command are taken at its start."""

from collections.abc import Callable
from typing import Any

from pua_lib.core.events import Call, Outcome
from pua_lib.detect.exchange import Exchange

JOBS_KEPT, KEY_LENGTH = 20, 1000
HASHES = ("input", "shape", "check", "suite", "target", "folder", "checks")
ENDINGS: tuple[Outcome, ...] = ("ok", "failed")

# By a job's excerpt and then by its outcome, the fields of its call.
Jobs = dict[str, dict[str, dict[str, str | None]]]


def follow(
    jobs: Jobs, exchange: Exchange, observe: Callable[[Exchange], Call]
) -> tuple[Jobs, Call]:
    """Observe a call, which may start a job or end one."""
    call, key = observe(exchange), exchange.command[:KEY_LENGTH]
    if exchange.outcome == "running" and exchange.command:
        from pua_lib.detect.excerpts import command_excerpt

        if (kept := command_excerpt(exchange.command)[:KEY_LENGTH]) != key:
            ends = {end: observe(exchange._replace(outcome=end, output="")) for end in ENDINGS}
            job = {str(end): {n: getattr(it, n) for n in HASHES} for end, it in ends.items()}
            jobs = dict([*(jobs | {kept: job}).items()][-JOBS_KEPT:])
    elif call.outcome in jobs.get(key, ()):
        hashes: dict[str, Any] = jobs[key][call.outcome]
        call = call._replace(**hashes)
        jobs = {other: job for other, job in jobs.items() if other != key}
    return jobs, call
