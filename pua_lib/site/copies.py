"""Copies of the notebooks for a person to edit, with their logs filled in."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pua_lib.policies import is_preset
from pua_lib.resources import resource
from pua_lib.store.logs import Logs

# The manual does not lie beside a copy.
_MANUAL_LINK = re.compile(r"\[([^\]]+)\]\(\.\./docs/[^)]+\)")
_ADVICE = re.compile(r"# Choose here.*")
_SET_THEM = "# Set LOGS, and any OUTCOMES, POLICY file and filters: this report does not name them."


def sources() -> list[Path]:
    return sorted(resource("notebooks").glob("*.ipynb"))


def copies(arguments: dict[str, Any], advice: str | None = None) -> Iterator[tuple[str, str]]:
    """Each notebook's name and content, set to call `load` with these `Logs.arguments`."""
    for source in sources():
        notebook = json.loads(source.read_bytes())
        for cell in notebook["cells"]:
            text = "".join(cell["source"])
            if cell["cell_type"] == "markdown":
                text = _MANUAL_LINK.sub(r"\1", text)
            elif "parameters" in cell["metadata"].get("tags", ()):
                text = _fill(_ADVICE.sub(advice, text) if advice else text, dict(arguments))
            cell["source"] = text.splitlines(keepends=True)
        yield source.name, json.dumps(notebook, indent=1) + "\n"


def of_report(logs: Logs) -> Iterator[tuple[str, str]]:
    """A text-free report is made to be shared, so its copies name no path and no filter."""
    policy = logs.arguments.get("policy")
    preset = {"policy": policy} if is_preset(policy) else {}
    if logs.text and logs.arguments:
        return copies(logs.arguments)
    if logs.bundled:
        return copies(preset)
    return copies({"paths": ["PATH/TO/YOUR/LOGS"], **preset}, _SET_THEM)


def _fill(cell: str, arguments: dict[str, Any]) -> str:
    settings = {
        "LOGS = []": arguments.pop("paths", []),
        "OUTCOMES = None": arguments.pop("outcomes", None),
        'POLICY = "default"': arguments.pop("policy", None),
    }
    filled = {old: f"{old.split()[0]} = {value!r}" for old, value in settings.items() if value}
    more = "".join(f", {name}={value!r}" for name, value in arguments.items())
    filled["policy=policy)"] = f"policy=policy{more})"
    # In one pass, since a path may hold any of these texts.
    return re.sub("|".join(map(re.escape, filled)), lambda found: filled[found[0]], cell)
