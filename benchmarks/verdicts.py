"""How often a fix is said to have worked, for simulated people: `python -m benchmarks.verdicts`.

Each person adopts a fix for the gap that was met most in their first sessions.
The verdict is then asked for again and again, and counts as `worked` if it ever was.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pua_lib.analysis.gaps.compare import judge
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


WORLDS = {
    "no effect": World(),
    "no effect, rare gaps": World(often=0.04),
    "no effect, three gaps": World(gaps=3, often=0.1),
    "no effect, hits in bursts": World(burst=4),
    "no effect, met in most sessions, which grow fourfold": World(longer=4, often=3),
    "no effect, met by the call, sessions shrink to a quarter": World(1, 0.25, per_session=False),
    "halves the gap": World(left=0.5),
    "removes nine tenths": World(left=0.1),
    "removes the gap": World(left=0),
    "removes a gap that comes in bursts": World(left=0, burst=4),
}


def verdicts(
    world: World, random: np.random.Generator, looks: tuple[int, ...] = LOOKS
) -> list[str]:
    """One person's, after each of these numbers of sessions."""
    after = np.arange(BEFORE + max(looks)) >= BEFORE
    calls = np.ceil(random.lognormal(3.5, 0.9, len(after)) * np.where(after, world.longer, 1))
    due = world.often * (1 if world.per_session else calls / 50) * np.where(after, world.left, 1)
    times = random.poisson(due, (world.gaps, len(after)))
    times = times.clip(max=1) if world.per_session else times
    hits = times * random.geometric(1 / world.burst, times.shape)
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
