"""Error messages in Chinese, put into the English words that the table of classes knows."""

from functools import cache
from pathlib import Path

from pua_lib import resources
from pua_lib.regexes import compiled

PUNCTUATION = (("： ", ": "), ("：", ": "), *((quote, "'") for quote in "“”「」"))
FOREIGN = "[\u4e00-\u9fff\ufffd]"


def in_english(text: str) -> str:
    """The same lines, with each known message replaced."""
    if text.isascii() or not compiled(FOREIGN).search(text):
        return text
    for old, new in (*PUNCTUATION, *_replacements()):
        text = text.replace(old, new)
    return text


@cache
def _replacements() -> list[tuple[str, str]]:
    """Longest first. A Chinese Windows console writes GBK, which hosts log as broken UTF-8."""
    messages = resources.table(Path(__file__).with_suffix(".toml"))
    pairs = [(each, english) for english, row in messages.items() for each in row]
    garbled = [
        (form, english)
        for chinese, english in pairs
        for broken in [chinese.encode("gbk").decode("utf-8", "replace")]
        for form in (broken.rstrip("\ufffd"), broken.strip("\ufffd"))
        if len(form) > 3 and len(set(form) - set("\ufffd :")) > 1
    ]
    return sorted(pairs + garbled, key=lambda pair: -len(pair[0]))
