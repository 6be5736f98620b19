"""Decisions as words, in English and Chinese."""

# Each kind of obstacle, as a person reads of it.
TROUBLES = {
    "error": "the same error again",
    "thrash": "one error after another",
    "edit": "edits keep missing",
    "loop": "the same call again",
    "undo": "edits go back and forth",
    "refusal": "a rule keeps refusing",
    "complaint": "the person says it is still wrong",
    "weakened_test": "a failing test was weakened",
    "false_done": "called done while a check fails",
}


def counted(number: int, noun: str) -> str:
    """A number with its noun, which takes an `s` unless there is one: `1,200 calls`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shorten(text: str, length: int) -> str:
    """Cut the middle out: ids and paths differ at either end."""
    half = length // 2
    return text if len(text) <= length else f"{text[:half]}…{text[1 - half :]}"
