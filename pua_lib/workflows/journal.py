"""A workflow's record of what happened: a line of JSON for each step, with facts and no text."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from pua_lib import files

# Under these keys, earlier releases and upstream quoted commands, their output and the agent.
QUOTATION = r""",\s*"(?:verify_command|verify_tail|reason|last_msg_preview)": ?"""


def append(path: Path, row: Mapping[str, object]) -> None:
    """Add a row, and take the quotations out of those before it. The caller holds the lock."""
    files.append(path, row)
    text = files.read(path) or ""
    if re.search(QUOTATION, text):
        files.write(path, "\n".join(map(_unquoted, text.split("\n"))))


def _unquoted(line: str) -> str:
    """Upstream does not escape its quotations, so a line that is no JSON is cut at the first."""
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return re.sub(f"{QUOTATION}.*", "}", line)
    return re.sub(rf"""{QUOTATION}(?:"(?:[^"\\]|\\.)*"|null)""", "", line)
