"""The scripted logs behind the fixtures in `0.1.0/` and `0.2.0/`."""

from tests.samples import Claude
from tests.store.test_any_order import RUNS

# Both releases kept this value in an excerpt.
VALUE = "marmalade"


def write_runs(folder, calls=4):
    for number, run in enumerate(RUNS):
        run.log(calls).write(folder / f"{number}.json")
    return folder


def write_own(home):
    """A session, a fork of it and one that names a value, where `--mine` finds them."""
    folder = home / ".claude/projects/shop"
    log = Claude("aa").prompt("Fix it").shell("pytest", 1, "1 failed").shell("ls", 0, "src")
    log.write(folder / "aa.jsonl")
    log.session = "bb"
    log.shell("make").write(folder / "bb.jsonl")
    other = Claude("cc", start=1_770_000_000).prompt("Deploy")
    other.shell(f"deploy --region {VALUE}", 1, f"Error: unknown region '{VALUE}'")
    other.write(folder / "cc.jsonl")
    return folder
