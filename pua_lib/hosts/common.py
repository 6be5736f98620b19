"""What the hosts have in common: content blocks, tags, arguments and shell wrappers."""

import json
from collections.abc import Mapping
from typing import Any

from pua_lib.regexes import compiled

# A host's own remarks lie within this many characters of a result's start or end.
EDGE = 2000
CODE = r"(-?\d{1,10})\b"


def text_of(content: object) -> str:
    """The text of a string or of a list of content blocks."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        texts = (block.get("text") if isinstance(block, dict) else block for block in content)
        return "\n".join(text for text in texts if isinstance(text, str))
    return ""


def as_mapping(value: object) -> Mapping[str, object]:
    return value if isinstance(value, dict) else {}


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def tagged(text: str, tag: str) -> str:
    """What stands in the first `<tag>`, or nothing."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def strings(arguments: Mapping[str, object], *names: str) -> tuple[str, ...]:
    """Those of the named arguments that are text."""
    return tuple(value for name in names if isinstance(value := arguments.get(name), str) and value)


def first(arguments: Mapping[str, object], *names: str) -> str:
    """The first of the named arguments that is text or a whole number."""
    for name in names:
        if isinstance(value := arguments.get(name), (str, int)):
            return str(value)
    return ""


def without_comments(text: str) -> str:
    """JSON with spaces in place of its comments, so that all else keeps its place."""
    parts = compiled(r'("(?:[^"\\]|\\.)*+")|//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)')
    return parts.sub(lambda found: found[1] or " " * len(found[0]), text)


def command_line(command: object) -> str:
    """A command given as text or as a list of words, without a `bash -lc` wrapper."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    # Most hooks never come here, and need not load these.
    import shlex

    from pua_lib.detect.programs import shell_script

    words = [str(word) for word in command]
    return shell_script(words) or shlex.join(words)


def parsed(text: str, *, goes_on: bool = False) -> Any:
    """The value of a JSON text, or None. With `goes_on`, other text may follow it."""
    try:
        value = json.JSONDecoder(strict=False).raw_decode(text)[0] if goes_on else json.loads(text)
        # Half a surrogate pair could not be stored.
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
