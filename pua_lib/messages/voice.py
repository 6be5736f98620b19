"""The message files, in the user's language, and the choice among flavors."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pua_lib import resources
from pua_lib.regexes import compiled

MESSAGES = Path(__file__).parent
CHINESE = ("zh", "中文", "chinese")
PLAIN = "plain"
# A task is named in a prompt's first words.
ROUTED_CHARACTERS = 500
# The facts that are our words or the user's. Any other may be a tool's, and is quoted.
OWN_WORDS = {"title", "name", "line", "method", "signal", "trouble", "stage", "promise"}
# What could end a quotation, or pass for a host's tag or for our own header or trailer.
DISARMED = {
    r"[`\u00b4\u02cb\u1fef\u2035\uff40]": "'",
    r"[<\uff1c](?=[^\s\d=<]|\s*/\w[\w-]*\s*>|\s+\w[\w-]*\s*>)": "\u2039",
    r"(?i)[\[\u3010\uff3b](?=\s*pua)": "(",
}


def table(name: str) -> dict[str, Any]:
    return resources.table(MESSAGES / f"{name}.toml")


def quoted(text: str, *, block: bool = False) -> str:
    """Someone else's text, in backticks or as a block of `>` lines, which it cannot get out of."""
    if block:
        return "\n".join(f"> {quoted(line)[1:-1]}" for line in text.splitlines())
    text = "".join(each if each.isprintable() else " " for each in text)
    for pattern, harmless in DISARMED.items():
        text = compiled(pattern).sub(harmless, text)
    return f"`{text}`"


class Voice:
    def __init__(self, language: str, flavor: str = "auto", sender: str = "hook") -> None:
        self.language = "zh" if language.lower().startswith(CHINESE) else "en"
        self._flavor, self._sender = flavor, sender

    def __call__(self, key: str, /, **facts: object) -> str:
        """The text under a key such as `level.2`, with the facts filled in."""
        section, name = key.split(".")
        text: str = table(self.language)[section][name]
        for fact, value in facts.items():
            if f"{{{fact}}}" in text and not (fact in OWN_WORDS or isinstance(value, int | float)):
                facts[fact] = quoted(str(value))
        return text.strip().format(**facts)

    def message(self, title: str, *lines: str) -> str:
        return "\n".join(filter(None, (self(f"header.{self._sender}", title=title), *lines)))

    @property
    def flavors(self) -> dict[str, Any]:
        rows: dict[str, Any] = table("flavors")["flavors"]
        return rows

    @property
    def chosen(self) -> str | None:
        """The flavor that the user has fixed."""
        return None if self._flavor == "auto" else self.flavor_named(self._flavor)

    def flavor(self, current: str) -> str:
        """A flavor's line with the current flavor's method. A chosen one keeps its line."""
        if (tone := self.chosen or current) == PLAIN:
            return ""
        name, line, _ = self.flavors[tone][self.language]
        return self("frame.flavor", name=name, line=line, method=self.method(current))

    def method(self, flavor: str) -> str:
        text: str = self.flavors[flavor][self.language][2]
        return text

    def steps(self, level: int) -> str:
        return self(f"level.{level}")

    def flavor_named(self, name: str) -> str | None:
        """The key of the flavor with this key or alias. None leaves the choice to the router."""
        rows = self.flavors
        return next((key for key in rows if name.lower() in (key, *rows[key]["aliases"])), None)

    def route(self, prompt: str) -> str:
        """The flavor with the most keywords in the prompt. The earlier row wins a tie."""
        text, rules = prompt[:ROUTED_CHARACTERS].lower(), table("flavors")
        spaced = f" {' '.join(re.findall('[a-z/]+', text))} "
        hits: dict[str, int] = {
            flavor: sum(f" {word} " in spaced if word.isascii() else word in text for word in words)
            for flavor, words in rules["router"].items()
        }
        return max(hits, key=hits.__getitem__) if any(hits.values()) else rules["default"]

    def switch(self, tried: Sequence[str], trouble: str) -> str | None:
        """The first flavor in the chain for this trouble that has not been tried."""
        chain = table("flavors")["chains"][trouble]
        return next((each for each in chain if each not in tried), None)
