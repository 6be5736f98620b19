"""The texts of an installed `pua` skill, which come before the built-in ones.

A missing or unreadable skill must not break a session, so nothing here raises: None means
"use the built-in text". Each text names its file, because the words are not this project's.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from pua_lib.hosts import live_host

# Whose skills are read, after those in `.agents`, which all hosts share.
USER_HOSTS, PROJECT_HOSTS = ("pi", "codex", "claude-code"), ("pi", "claude-code")
SKILL = "skills/pua"
PRESSURE, PROTOCOL = "pressure-prompts.md", "behavior-protocol.md"
FILE_KEYS = {"musk": "tesla", "jobs": "apple"}
# Where a sync holds the old files between its two renames.
ASIDE = ".references.old"
READ_BYTES = 64_000
METHOD_BYTES, LEVEL_BYTES, PROTOCOL_BYTES = 360, 4_000, 8_000
# A local file with less in it is a stub. The lengths are pi-pua-x's.
LEVEL_STUB, PROTOCOL_STUB = 40, 100
# A NUL in a path, a loop of links, no home folder.
TROUBLE = (OSError, ValueError, RuntimeError)

Folder = str | Path


def source(cwd: Folder) -> str:
    """Which texts are in use, in words for `pua status`."""
    if not (folder := _references(cwd)):
        return "built-in fallback (no `pua` skill with references is installed)"
    methods = 0
    with suppress(*TROUBLE):
        methods = sum(file.stem != "methodology-router" for file in folder.glob("methodology-*.md"))
    found = [f"{methods} method{'s' * (methods != 1)}"]
    for name, text in ((PRESSURE, pressure(1, cwd)), (PROTOCOL, protocol(cwd))):
        if os.path.lexists(folder / name):
            found.append(name if text else f"{name} ignored as incomplete")
    return f"installed skill in {_short(folder.parent)} ({', '.join(found)}); the rest is built in"


def method(flavor: str, cwd: Folder) -> str | None:
    """A flavor's method on one line: its prose if that is short, else its outline."""
    text, credit = _read(f"methodology-{FILE_KEYS.get(flavor, flavor)}.md", cwd)
    lines = [line.strip() for line in text.splitlines()]
    prose = " ".join(line for line in lines if line and not line.startswith(("#", ">")))
    outline = "; ".join(line.lstrip("# ") for line in lines if re.match(r"#+ *\d", line))
    fits = len(f"{prose}{credit}".encode()) <= METHOD_BYTES
    return _bounded(prose if prose and fits else outline or prose, credit, METHOD_BYTES)


def pressure(level: int, cwd: Folder) -> str | None:
    """A level's section of the local pressure file, which counts only if it has all four."""
    text, credit = _read(PRESSURE, cwd)
    if not text:
        return None
    _, *parts = re.split(r"(?m)^#{2,4}[ \t]*L([1-4])(?!\d).*", text)
    sections = dict(zip(map(int, parts[::2]), map(str.strip, parts[1::2]), strict=True))
    whole = sum(len(section) > LEVEL_STUB for section in sections.values()) == 4
    return _bounded(sections.get(level, ""), credit, LEVEL_BYTES) if whole else None


def protocol(cwd: Folder) -> str | None:
    """The local protocol, less each `{{flavor_KEY}}`: the flavor has its own message."""
    text, credit = _read(PROTOCOL, cwd)
    if len(text) <= PROTOCOL_STUB:
        return None
    return _bounded(re.sub(r"\{\{flavor_\w{1,20}\}\}", "", text), credit, PROTOCOL_BYTES)


def user_skills() -> list[Path]:
    """Where the user may have the skill, in order."""
    folders = (
        Path("~/.agents").expanduser(),
        *(live_host(host).layout.user_folder() for host in USER_HOSTS),
    )
    return [folder / SKILL for folder in folders]


def _references_of(skill: Path) -> Path | None:
    """A valid skill's folder of references: the old one, if a sync was killed halfway."""
    with suppress(*TROUBLE):
        if (skill / "SKILL.md").is_file():
            return next((skill / x for x in ("references", ASIDE) if (skill / x).is_dir()), None)
    return None


def _references(cwd: Folder) -> Path | None:
    skills = []
    with suppress(*TROUBLE):
        skills += user_skills()
    with suppress(*TROUBLE):
        here = Path(cwd).absolute()
        for folder in (here, *here.parents):
            skills.append(folder / ".agents" / SKILL)
            if (folder / ".git").exists():
                break
        skills += [here / live_host(host).layout.project / SKILL for host in PROJECT_HOSTS]
    return next(filter(None, map(_references_of, skills)), None)


def _read(name: str, cwd: Folder) -> tuple[str, str]:
    """The start of a file, and the words that say where it is."""
    with suppress(*TROUBLE):
        if folder := _references(cwd):
            # A pipe would hang the hook, and a project's link could point at a key.
            file = (folder / name).resolve()
            if file.is_file() and file.suffix == ".md":
                with file.open("rb") as stream:
                    text = stream.read(READ_BYTES).decode("utf-8-sig", errors="ignore")
                return text.strip(), f" (from {_short(folder / name)})"
    return "", ""


def _bounded(text: str, credit: str, limit: int) -> str | None:
    """At most `limit` bytes with the credit. Bytes follow tokens in both languages."""
    room = limit - len(credit.encode())
    if len(text.encode()) > room:
        text = text.encode()[: room - len("…".encode())].decode(errors="ignore") + "…"
    return text + credit if text else None


def _short(path: Path) -> str:
    with suppress(*TROUBLE):
        path = "~" / path.relative_to(Path.home())
    # Printable in any case, and short enough to leave room for the text.
    words = str(path).encode(errors="replace")
    return words.decode() if len(words) <= 120 else f"…{words[-120:].decode(errors='ignore')}"
