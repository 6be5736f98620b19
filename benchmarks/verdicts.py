"""How often simulated people hear "worked" or "gone": `python -m benchmarks.verdicts`.

Each person adopts a fix for the gap that was met most in their first sessions.
The verdict is then asked for again and again, and counts as `worked` if it ever was.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pua_lib.analysis.gaps.chance import is_gone
from pua_lib.analysis.gaps.compare import judge
from pua_lib.analysis.gaps.ledger import CURRENT_DAYS
from pua_lib.analysis.gaps.verdicts import verdict_on

BEFORE = 30
LOOKS = (5, 10, 20, 40, 80)


class World(NamedTuple):
    # What the fix leaves of the gap, and how much longer sessions are after it.
    left: float = 1
    longer: float = 1
    # Whether a gap comes with a session, as at its start, or with its calls.
    per_session: bool = True
    # The mean number of times that a gap comes, and of hits each time.
    often: float = 0.25
    burst: float = 1
    gaps: int = 20
    # The mean number of sessions that a task takes. A gap comes with a task, in most of them.
    task: float = 1


WORLDS = {
    "no effect": World(),
    "no effect, rare gaps": World(often=0.04),
    "no effect, three gaps": World(gaps=3, often=0.1),
    "no effect, hits in bursts": World(burst=4),
    "no effect, met in most sessions, which grow fourfold": World(longer=4, often=3),
    "no effect, met by the call, sessions shrink to a quarter": World(1, 0.25, per_session=False),
    "no effect, tasks of three sessions": World(task=3),
    "no effect, tasks of eight sessions": World(task=8),
    "no effect, rare gaps of long tasks": World(task=6, often=0.08),
    "halves the gap": World(left=0.5),
    "removes nine tenths": World(left=0.1),
    "removes the gap": World(left=0),
    "removes a gap that comes in bursts": World(left=0, burst=4),
    "removes a gap of tasks of three sessions": World(left=0, task=3),
}


def history(world: World, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """One person's calls in each session, and each gap's hits there."""
    after = np.arange(BEFORE + max(LOOKS)) >= BEFORE
    calls = np.ceil(random.lognormal(3.5, 0.9, len(after)) * np.where(after, world.longer, 1))
    due = world.often * (1 if world.per_session else calls / 50)
    times = random.poisson(due, (world.gaps, len(after)))
    times = times.clip(max=1) if world.per_session else times
    if world.task > 1:
        task = np.cumsum(random.random(len(after)) < 1 / world.task).clip(max=len(after) - 1)
        times = random.binomial(times[:, task], 0.8)
    times = random.binomial(times, np.where(after, world.left, 1))
    return calls, times * random.geometric(1 / world.burst, times.shape)


def called_gone(world: World, random: np.random.Generator) -> list[bool]:
    """For each gap of one person, who has a session a day, 30 days after the fix."""
    calls, hits = history(world, random)
    day = np.repeat(np.arange(BEFORE + 30), calls[: BEFORE + 30].astype(int))
    return [
        not gap[-CURRENT_DAYS:].any()
        and is_gone(pd.DataFrame({"day": day, "is_hit": gap[day] > 0}))
        for gap in hits[:, : BEFORE + 30]
        if gap.any()
    ]


def verdicts(
    world: World, random: np.random.Generator, looks: tuple[int, ...] = LOOKS
) -> list[str]:
    """One person's, after each of these numbers of sessions."""
    calls, hits = history(world, random)
    after = np.arange(len(calls)) >= BEFORE
    top = hits[hits[:, :BEFORE].sum(axis=1).argmax()]
    rivals = ((hits > 0).cumsum(axis=1) > 1).sum(axis=0)
    work = pd.DataFrame({"place": 0, "root": range(len(top)), "after": after, "units": calls})
    work = work.assign(hits=top, chances=1)
    return [verdict_on(judge(work[: BEFORE + look], rivals[BEFORE + look - 1])) for look in looks]


if __name__ == "__main__":
    for name, world in WORLDS.items():
        generator = np.random.default_rng(0)
        said = pd.DataFrame([verdicts(world, generator) for _ in range(200)], columns=LOOKS)
        by_look = ", ".join(f"{n}: {rate:.1%}" for n, rate in said.eq("worked").mean().items())
        ever, failed = said.eq("worked").any(axis=1).mean(), said[20].eq("not working").mean()
        print(f"{name}: ever worked {ever:.1%} ({by_look}); not working after 20: {failed:.1%}")
        gone = [each for _ in range(25) for each in called_gone(world, generator)]
        print(f"    gone: {np.mean(gone):.1%} of {len(gone)} gaps")
