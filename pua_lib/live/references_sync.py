"""Copies upstream's references into the user's `pua` skill: all of them, or none.

One archive is one commit, so the files agree with each other. It is read whole before the skill
is touched, and the new folder is built aside and then renamed into place.
"""

import io
import json
import os
import re
import shutil
import tempfile
import time
import zipfile
import zlib
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from pua_lib import files, home
from pua_lib.errors import PuaError
from pua_lib.live.references import ASIDE, PRESSURE, PROTOCOL, SKILL, user_skills

REPOSITORY = "tanweai/pua"
HEADERS = {"Accept": "application/vnd.github+json", "User-Agent": "pua-lib"}
SILENT_SECONDS = 30
DOWNLOAD_BYTES, SKILL_BYTES = 100_000_000, 10_000_000
# No other name is taken from an archive, so none can lead out of the folder.
WANTED = rf"[^/]+/{SKILL}/(?:(SKILL\.md)|references/(\w[\w.-]{{0,99}}\.md))"
MANIFEST = "SKILL.md"


class Report(NamedTuple):
    ref: str
    skill: Path
    added: list[str]
    updated: list[str]
    unchanged: list[str]
    kept: list[str]  # the user's own, which a sync never replaces
    backup: Path | None  # holds what the updated files were


def sync(ref: str | None = None) -> Report:
    skills = user_skills()
    skill = next((each for each in skills if (each / MANIFEST).is_file()), skills[0])
    lock = home.path("references")
    home.prepare()
    with files.locked(lock):
        _tidy(skill)
        try:
            ref = _latest() if ref is None else ref
            offered = _unpack(_archive(ref), ref)
        except PuaError as error:
            raise PuaError(f"{error} Nothing was changed.") from error
        try:
            return _install(skill, ref, offered)
        except OSError as error:
            raise PuaError(f"cannot update {skill}: {error}. Sync again to retry.") from error
        finally:
            _tidy(skill)


def _latest() -> str:
    reply = _get("releases/latest", f"{REPOSITORY} has no release; name a ref with --ref.")
    try:
        if isinstance(tag := json.loads(reply)["tag_name"], str):
            return tag
    except (ValueError, LookupError, TypeError):
        pass
    raise PuaError("the reply about the latest release names no tag.")


def _archive(ref: str) -> bytes:
    # GitHub would answer an empty ref with the default branch.
    if not ref.isprintable() or {"", ".", ".."} & set(ref.split("/")):
        raise PuaError(f"{ref!r} is not a tag, branch or commit.")
    return _get(f"zipball/{quote(ref)}", f"{REPOSITORY} has no tag, branch or commit {ref!r}.")


def _get(path: str, missing: str) -> bytes:
    api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
    if not api.startswith(("https://", "http://")):
        raise PuaError("GITHUB_API_URL must start with https:// or http://.")
    try:
        request = Request(f"{api}/repos/{REPOSITORY}/{path}", headers=HEADERS)
        with urlopen(request, timeout=SILENT_SECONDS) as reply:
            data: bytes = reply.read(DOWNLOAD_BYTES + 1)
            unread = reply.length
    except HTTPError as error:
        with error:
            raise PuaError(missing if error.code == 404 else _refusal(error)) from error
    except (OSError, HTTPException, ValueError) as error:
        cut = isinstance(error, HTTPException | ConnectionResetError)
        why = "the connection was cut" if cut else getattr(error, "reason", error)
        raise PuaError(f"cannot download from {api}: {why}.") from error
    if len(data) > DOWNLOAD_BYTES:
        raise PuaError(f"the download is larger than {DOWNLOAD_BYTES:,} bytes.")
    if unread:
        raise PuaError(f"cannot download from {api}: the connection was cut.")
    return data


def _refusal(error: HTTPError) -> str:
    """GitHub's rule: wait out `retry-after`, else the quota's reset, else a minute."""
    try:
        message = str(json.loads(error.read(10_000))["message"])[:200]
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        message = error.reason
    after, reset = (error.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    spent = error.headers.get("x-ratelimit-remaining") == "0"
    limited = error.code == 403 and (after or spent or "rate limit" in message.lower())
    if not (limited or error.code == 429):
        return f"GitHub answered {error.code}: {message.rstrip('.')}."
    wait = 60.0
    if re.fullmatch("[0-9]{1,7}", after):
        wait = int(after)
    elif spent and re.fullmatch("[0-9]{1,10}", reset):
        wait = max(int(reset) - time.time(), 0)
    when = files.timestamp(time.time() + wait)
    return f"GitHub's rate limit is reached. Try again in {wait:.0f} seconds, after {when}."


def _unpack(data: bytes, ref: str) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            found = ((re.fullmatch(WANTED, each.filename), each) for each in archive.infolist())
            members = {name[1] or name[2]: each for name, each in found if name}
            if sum(each.file_size for each in members.values()) > SKILL_BYTES:
                raise PuaError(f"the skill at {ref} is larger than {SKILL_BYTES:,} bytes.")
            # A stated size may be false: reading no more than it makes the checksum fail.
            offered = {
                name: archive.open(each).read(each.file_size) for name, each in members.items()
            }
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise PuaError(f"the archive of {ref} is damaged: {error}.") from error
    if not offered.get(MANIFEST, b"").strip() or len(offered) == 1:
        raise PuaError(f"{ref} has no {SKILL} with a {MANIFEST} and references.")
    return {
        name: text for name, text in offered.items() if name.lower() not in (PRESSURE, PROTOCOL)
    }


def _install(skill: Path, ref: str, offered: dict[str, bytes]) -> Report:
    folder, _, draft = _places(skill)
    paths = {name: (skill if name == MANIFEST else folder) / name for name in sorted(offered)}
    added = [name for name, path in paths.items() if not path.exists()]
    unchanged = [
        n for n, path in paths.items() if n not in added and path.read_bytes() == offered[n]
    ]
    differing = [name for name in paths if name not in added + unchanged]
    # Each host has its own edition of SKILL.md.
    updated = [name for name in differing if name != MANIFEST]
    kept = [MANIFEST] * (MANIFEST in differing)
    kept += [name for name in (PRESSURE, PROTOCOL) if (folder / name).exists()]
    backup = _back_up([paths[name] for name in updated]) if updated else None
    changes = {name: offered[name] for name in added + updated if name != MANIFEST}
    if not skill.exists():
        _fill(draft / "references", changes)
        _fill(draft, {MANIFEST: offered[MANIFEST]})
        skill.parent.mkdir(parents=True, exist_ok=True)
        draft.rename(skill)
    else:
        if changes:
            _swap(skill, changes)
        if MANIFEST in added:  # last, since it is what makes the folder a skill
            files.write(skill / MANIFEST, offered[MANIFEST].decode(errors="replace"))
    return Report(ref, skill, added, updated, unchanged, kept, backup)


def _swap(skill: Path, changes: dict[str, bytes]) -> None:
    folder, aside, draft = _places(skill)
    if folder.exists():
        shutil.copytree(folder, draft, symlinks=True)
    _fill(draft, changes)
    if folder.exists():
        folder.rename(aside)
    draft.rename(folder)


def _fill(folder: Path, texts: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).unlink(missing_ok=True)  # never write through a link
        (folder / name).write_bytes(text)


def _back_up(paths: list[Path]) -> Path:
    stamp = time.strftime("%Y-%m-%d-")
    backup = Path(tempfile.mkdtemp(prefix=stamp, dir=home.path("references")))
    for path in paths:
        shutil.copy(path, backup)
    return backup


def _places(skill: Path) -> tuple[Path, Path, Path]:
    """The references, the old ones during a swap, and the draft: all on one file system."""
    folder = (skill / "references").resolve()
    # A new skill is drafted outside `skills/`, where no host would find it.
    beside = folder if skill.exists() else skill.parent.resolve()
    return folder, folder.with_name(ASIDE), beside.with_name(".pua-references.new")


def _tidy(skill: Path) -> None:
    """Undo a swap that stopped halfway, in this run or a killed one, and clear what is left."""
    folder, aside, draft = _places(skill)
    if aside.exists() and not folder.exists():
        aside.rename(folder)
    for leftover in (aside, draft):
        shutil.rmtree(leftover, ignore_errors=True)
