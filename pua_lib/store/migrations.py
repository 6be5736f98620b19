"""All that is needed to open what earlier releases wrote.

Format 1 had one file a table. A store's rows were merged; those of the cache of `--mine` were not.
Columns that it lacks need no migration, since a missing column is unknown.
"""

from hashlib import sha256
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from pua_lib.core.events import Call
from pua_lib.detect.excerpts import SCREENED, screened
from pua_lib.store.histories import python_values
from pua_lib.store.names import without_secret_names
from pua_lib.store.schema import Tables, conform

# Beside the history, which takes it over. A file in it marks it.
CACHE, CACHE_MARKER = "mine-cache", ".pua-cache"


def upgrade_manifest(old: dict[str, Any], folder: Path) -> dict[str, Any]:
    reading = msgspec.json.encode([old["exclusions"], old["phrases"]])
    # The first release wrote no checksum.
    if old.get("checksum") not in (None, sha256(reading).hexdigest()[:12]):
        raise ValueError("the checksum differs")
    tables = {table: [name] for table, name in dict(old["tables"]).items()}
    return old | {"tables": tables, "merged": not (folder / CACHE_MARKER).exists()}


def is_unscreened(columns: list[str]) -> bool:
    """Whether a file has calls in format 1. It shows that itself, since manifests can be lost."""
    return "command" in columns and "line" not in columns


def upgrade_tables(tables: Tables) -> Tables:
    """Tables with text, with only the words and names that would be kept today."""
    calls, fields = tables["calls"], list(SCREENED)
    rows = list(zip(*(python_values(calls[field]) for field in fields), strict=True))
    # In the order of their commands, so that each of those is taken apart only once.
    shown = {
        row: attrgetter(*fields)(screened(Call(**dict(zip(fields, row, strict=True)))))
        for row in sorted(set(rows), key=lambda row: row[fields.index("command")] or "")
    }
    kept = pd.DataFrame(map(shown.__getitem__, rows), columns=fields, dtype=object)
    calls = conform("calls", calls.assign(**kept))
    return without_secret_names(tables | {"calls": calls})
