"""Chooses a gap's title and fix from `advice.toml`, and fills them in from its hits.

An agent will obey the instruction. So log text enters it only as a short run of plain words
between backticks, and never from an error message.
"""

import json
import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pua_lib.analysis.gaps.cost import REBUILT
from pua_lib.analysis.gaps.ledger import Hit, costliest, in_sessions
from pua_lib.analysis.gaps.remedies import name_likeness, one_command
from pua_lib.analysis.gaps.wording import is_withheld
from pua_lib.detect.names import is_well_known
from pua_lib.hosts import Host, every_host

# Fills a blank. None leaves the whole sentence out.
Values = dict[str, str | None]

# A rule for one of these would let anything through.
UNBOUNDED = r"rm|sudo|dd|chmod|chown|eval|ssh|env|xargs|(?:ba|z|pw)?sh|python[\d.]*|node|perl|ruby"
# A name, a path or a program with its subcommand.
PLAIN_NAME = r"(?=.{1,120}$)[\w@.~/][\w@.+:/~\[\]-]*(?: [a-z][\w:-]*){0,2}"
CACHE = r"~/(?:Library/Caches|\.cache)/[\w-]+|~/\.(?:npm|cargo|gradle|m2|bun)\b|~/go/pkg"
OUTSIDE = r"[/~]|\.\./|\w:"
FEW, MANY = 3, 6
ALIKE = 0.7
PRIVATE = "a private command"
NO_NAMES = "The fix needs names that these logs lack. Run this on logs with their text."


@cache
def _advice() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("advice.toml").read_text("utf-8"))


@cache
def _host_advice(name: str) -> dict[str, Any]:
    file = next((host.advice for host in every_host() if host.name == name), None)
    return tomllib.loads(file.read_text("utf-8")) if file else {}


def advise(hits: list[Hit]) -> dict[str, str | None]:
    """A gap's `title`, `change`, `instruction` and `fix`."""
    gap, subjects, hosts = hits[0].gap, costliest(hits, "subject"), costliest(hits, "host")
    values = _values(hits, subjects)
    kind, variants = "permission" if gap == "sandbox" else gap, _variants(hits, subjects, values)
    # A host's sandbox and time limit govern only its shell.
    if not _is_shell(hits) and gap in ("permission", "sandbox", "network", "timeout"):
        hosts = [""]

    def text(part: str, host: str = "", blanks: Values = values) -> str | None:
        """The most specific sentence whose blanks can all be filled."""
        known = {name: value for name, value in blanks.items() if value}
        base, own = _advice()["gaps"][kind], _host_advice(host).get(kind, {})
        tables = [base.get(name, {}) | own.get(name, {}) for name in reversed(variants)]
        for table in (*tables, base | own):
            template: str = table.get(part, "")
            if template and all(name in known for name in re.findall(r"{(\w+)}", template)):
                return template.format_map(known)
        return None

    shown = [name.replace("`", "") for name in subjects if not is_withheld(name)]
    names = {"name": _code(shown[:1]) or PRIVATE, "names": _code(shown[:FEW]) or PRIVATE}
    title = text("title", blanks=values | names) or ""
    # Each further host adds its own setting, if it has one.
    others = (text("change", host) for host in hosts[1:] if text("change", host) != text("change"))
    changes = dict.fromkeys([text("change", hosts[0]), *others, text("last")])
    change, line = " ".join(filter(None, changes)), text("line", hosts[0])
    files = {host.name: host.notes for host in every_host() if host.notes != Host.notes}
    notes = " or ".join([*filter(None, map(files.get, hosts)), Host.notes])
    fix = " ".join(filter(None, [change, line and f'For {notes}: "{line}"']))
    return {
        "title": title[:1].upper() + title[1:],
        "change": change or (None if line else NO_NAMES),
        "instruction": line,
        "fix": fix or NO_NAMES,
    }


def _variants(hits: list[Hit], subjects: list[str], values: Values) -> list[str]:
    """The variants of the advice that apply, the most specific last."""
    first, is_poll = hits[0], any(hit.poll for hit in hits)
    launches, setups = (in_sessions(hits, field).total() for field in ("launch", "setup"))
    applies = {
        subjects[0]: first.gap in ("failed_edit", "shell_mismatch"),
        "several": len(subjects) > 1,
        "withheld": all(map(is_withheld, subjects)),
        "known": any(map(values.get, ("install", "login", "rule"))),
        "go": first.program == "go",
        "cache": values["writable_roots"],
        "escalated": any(hit.escalated for hit in hits),
        "setup": setups,
        "launch": launches and launches >= setups / 2,
        "unbounded": not values["claude_rule"],
        "interpreter": re.fullmatch(UNBOUNDED, subjects[0]),
        "vetoed": any(hit.vetoed for hit in hits),
        "by_hand": not is_poll,
        "watch": not is_poll and values["watch"],
        "tool": not _is_shell(hits),
        "narrower": values["narrower"],
        "search": first.cause == "search",
        "files": first.cause == "files",
        "named_files": first.cause == "files",
        "rebuilt": first.cause == REBUILT,
        "short_pause": sum(hit.weight * (1 if hit.short_pause else -1) for hit in hits) > 0,
    }
    return [name for name, holds in applies.items() if holds]


def _values(hits: list[Hit], subjects: list[str]) -> Values:
    advice, subject = _advice(), subjects[0]
    launch = _commonest(hits, "launch")[:1]
    prefixes = list(filter(_is_plain, _commonest(hits, "job") or [subject]))[:FEW]
    is_bounded = prefixes and not re.fullmatch(UNBOUNDED, subject)
    rules = [f"Bash({words}:*)" for words in prefixes] if _is_shell(hits) else prefixes
    errors = " ".join(hit.error for hit in hits if hit.error and hit.gap != "long_context")
    caches = sorted(set(re.findall(CACHE, errors)))
    installs = (how for how, names in advice["install"].items() if subject in names.split())
    # An error may name anything, so the agent itself must have typed a missing program's name.
    is_typed = is_well_known(subject) or any(subject in (hit.command or "") for hit in hits)
    # Paths mean something only within one repository.
    main = costliest(hits, "repository")[:1] or [""]
    inside = [h for h in hits if h.repository in main and not re.match(OUTSIDE, h.file or "/")]
    inside = [hit for hit in inside if _is_path(hit.file or "")]
    return {
        "name": _names([subject]),
        "names": _names(subjects),
        "typed": _names([subject]) if is_typed else None,
        "jobs": _names(costliest(hits, "job")) or "builds and tests",
        "sessions": _names(costliest(hits, "session")),
        "files": _names(_commonest(inside, "file")),
        "costly_files": _names(costliest(inside, "file"), MANY),
        "costliest_file": _names(costliest(inside, "file"), 1),
        "repository": _names(main),
        "checker": _names(_commonest([h for h in hits if h.check_kind != "test"], "job"), 1)
        or "the linter",
        "launch": _code(launch),
        "program": _names(_commonest([h for h in hits if h.launch in launch], "program"), 1),
        "setup": _code(filter(None, [_setup(hits, subjects)])),
        "prefixes": _names(prefixes),
        "claude_rule": _code(map(json.dumps, rules)) if is_bounded else None,
        "codex_rules": _code(
            f'prefix_rule(pattern={json.dumps(words.split())}, decision="allow")'
            for words in prefixes
        ),
        "writable_roots": _code([f"writable_roots = {json.dumps(caches)}"]) if caches else None,
        "install": next(installs, "").format(subject),
        "login": _code(filter(None, [advice["login"].get(subject)])),
        "watch": _code(filter(None, [advice["watch"].get(subject)])),
        "narrower": advice["narrower"].get(subject),
        "rule": advice["rules"].get(subject),
        "shell": subject,
        "habits": " ".join(filter(None, map(advice["habits"].get, _commonest(hits, "habit")))),
        "paths": " ".join(_path(hits, path) for path in subjects[:MANY] if _is_path(path)),
    }


def _is_shell(hits: list[Hit]) -> bool:
    return any(hit.kind == "shell" for hit in hits)


def _commonest(hits: list[Hit], field: str) -> list[str]:
    return [value for value, _ in in_sessions(hits, field).most_common()]


def _setup(hits: list[Hit], subjects: list[str]) -> str | None:
    """What was installed for the costliest subjects, as one command."""
    commonest = (_commonest([h for h in hits if h.subject == s], "setup") for s in subjects[:MANY])
    return one_command([setups[0] for setups in commonest if setups])


def _path(hits: list[Hit], wrong: str) -> str:
    """The path used next is named if sessions agree on it, or if it is much like the wrong one."""
    for used, sessions in in_sessions(
        (h for h in hits if h.subject == wrong), "used"
    ).most_common():
        if _is_path(used) and (sessions > 1 or name_likeness(wrong, used) >= ALIKE):
            return f"There is no `{wrong}`; see `{used}`."
    return f"There is no `{wrong}`."


def _is_plain(name: str) -> bool:
    return bool(re.fullmatch(PLAIN_NAME, name)) and "[redacted]" not in name


def _is_path(name: str) -> bool:
    """Anyone can name a file, and with spaces its name could be a sentence."""
    return _is_plain(name) and " " not in name


def _names(names: Sequence[str], most: int = FEW) -> str | None:
    return _code(list(filter(_is_plain, names))[:most])


def _code(texts: Iterable[str]) -> str | None:
    items = [f"`{text}`" for text in texts]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]])) or None
