"""The patterns of `phrases.toml`."""

from pathlib import Path

from pua_lib import resources
from pua_lib.tuples import NamedTuple

TABLE = resources.table(Path(__file__).with_suffix(".toml"))


class Phrases(NamedTuple):
    """Most text is in Latin letters, and is searched twice as fast without the other phrases."""

    english: str
    every_language: str


def any_of(alternatives: list[str]) -> str:
    pattern = "|".join(alternatives)
    for name, part in TABLE["parts"].items():
        pattern = pattern.replace(f"{{{name}}}", "|".join(part))
    return pattern


def _phrases(name: str) -> Phrases:
    # Not \b, which sees no boundary between a Chinese character and a letter.
    english = f"(?<![a-z0-9_])(?:{any_of(TABLE[name]['english'])})(?![a-z0-9_])"
    return Phrases(english, any_of([english, *TABLE[name]["others"]]))


FRUSTRATION, DONE, HEDGE, UNFINISHED = map(_phrases, ("frustration", "done", "hedge", "unfinished"))
PATTERNS = {name: any_of(alternatives) for name, alternatives in TABLE["patterns"].items()}
SIMPLIFIED = str.maketrans(TABLE["traditional"], TABLE["simplified"])
COMMON_WORDS: str = TABLE["common_words"]
