"""Keeps tokens and e-mail addresses out of the paths, ids and other names that a store holds."""

import re
from functools import lru_cache

from pua_lib.detect.digest import digest
from pua_lib.detect.scrub import without_credentials
from pua_lib.store.schema import Tables, relabel, treated

_PLAIN_ID = re.compile(r"[\w./:-]{1,120}")
_PART = re.compile(r"[^/\\]+")
_EXTENSION = re.compile(r"(?:\.(?:jsonl?|traj|db|gz|zst))*$")


def safe_name(name: str) -> str:
    """A path or name without its secrets. Names that differ only in a secret stay different."""
    return _PART.sub(lambda part: _safe_part(part[0]), name.encode("utf-8", "replace").decode())


@lru_cache(maxsize=4096)
def _safe_part(part: str) -> str:
    if without_credentials(part) == part:
        return part
    stem = part[:-40] + _EXTENSION.sub("", part[-40:])
    hidden = without_credentials(stem)
    if re.fullmatch(rf"{re.escape(hidden)}(?:#[0-9a-f]{{8}})?", stem):
        return part
    return f"{hidden}#{digest(stem)[:8]}{part[len(stem) :]}"


def safe_id(session: str) -> str:
    is_plain = _PLAIN_ID.fullmatch(session) and safe_name(session) == session
    return session if is_plain else digest(session)


def _safe_held_id(session: str) -> str:
    name = session.rstrip("+").partition("~")[0]
    return safe_id(name) + session[len(name) :]


def without_secret_names(tables: Tables) -> Tables:
    """Names that are already safe stay as they are."""
    tables = treated(tables, {"private": safe_name, "session": _safe_held_id})
    tables["sessions"]["log"] = relabel(tables["sessions"].log, safe_name)
    return tables
