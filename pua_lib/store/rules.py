"""The rules by which logs are read. They go by a hash of the source, so no change is forgotten."""

from hashlib import sha256
from pathlib import Path

from pua_lib.core.policy import TextSettings
from pua_lib.detect.digest import digest
from pua_lib.store.schema import Store

# All that the rows of a log depend on.
SOURCES = (
    *("core", "detect", "hosts", "policies", "workflows"),
    *(f"{name}.py" for name in ("codec", "regexes", "resources", "tuples")),
    *(f"store/{name}.py" for name in ("histories", "names", "packs", "results", "rows", "schema")),
)


def _source_hash(package: Path) -> str:
    paths = (path for name in SOURCES for path in (package / name, *(package / name).rglob("*")))
    files = (path for path in paths if path.suffix in (".py", ".toml", ".txt") and path.is_file())
    # The same on every system, whatever its line endings and its order of names.
    contents = sorted(path.read_bytes().replace(b"\r", b"") for path in files)
    return sha256(b"".join(contents)).hexdigest()[:12]


CODE = _source_hash(Path(__file__).parents[1])


def fingerprint(name: str) -> int:
    return int(digest(f"fingerprint {name}"), 16) >> 1


def without_text(reading: TextSettings) -> TextSettings:
    """The settings as a snapshot records them: enough to compare, and no more."""
    return TextSettings(*(tuple(map(digest, texts)) for texts in reading))


def recorded(store: Store) -> TextSettings:
    return without_text(store.reading) if store.text else store.reading


def current_rules(store: Store) -> int:
    """The `rules` of a session that is read today with this store's settings."""
    return fingerprint(f"{CODE} {recorded(store)}") >> 10  # A float holds what is left.
