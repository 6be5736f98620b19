"""Which protected thing a call touches, by each detector. Only the call's input is read."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile
from typing import TypedDict

from pua_lib.core.events import GuardCategory
from pua_lib.detect import guard_upstream, protected
from pua_lib.detect.access import Access, is_relative, merged, shell_access, within
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.protected import category_of, has_cue, normal, seeks_answers

# A longer command is mostly the text of a file. Its two ends are read.
EDGE = 50_000

# A tool that we do not know is judged by the words in its name and in its arguments' names.
PATH_KEY = r"(?:path|file|filename|dir|directory|folder|glob|uri|source|destination|target)s?$"
COMMAND_KEY = r"^(?:command|cmd)$"
WRITING_TOOL = (
    r"write|edit|create|update|delete|remove|move|rename|replace|insert|append|patch|push"
)
SCRATCH = r"^(?:(?:/private|/var)?/tmp|\$tmpdir|\$env:te?mp|%te?mp%|.*/appdata/local/temp)/[^/]+"
HOME = r"^(?:(?:[a-z]:)?/(?:home|users)/[^/]+|/root|\$\{?home\}?|\$env:userprofile)(?=/|$)"
WEB_TOOL = r"search|fetch|web|brows|crawl|scrape|navigate"


class GuardFacts(TypedDict):
    guard_default: GuardCategory | None
    guard_pua_3_5: GuardCategory | None
    guard_pi_pua_x: GuardCategory | None


def guard_facts(exchange: Exchange, exclusions: tuple[str, ...]) -> GuardFacts:
    """The category that each detector finds. `default` skips paths that match `exclusions`."""
    command = exchange.command
    if len(command) > 2 * EDGE:
        command = f"{command[:EDGE]}\n{command[-EDGE:]}"
    # What an edit puts into its file is large, and does not matter here.
    arguments = [] if exchange.kind in ("shell", "edit") else list(strings(exchange.arguments))
    texts = (command, exchange.folder, *exchange.paths, *(text for _, text in arguments))
    if not has_cue(" ".join(texts)):
        return {"guard_default": None, "guard_pua_3_5": None, "guard_pi_pua_x": None}
    named = _named(exchange, arguments)
    return {
        "guard_default": _judge(_access(exchange, command, arguments), exchange, exclusions),
        "guard_pua_3_5": guard_upstream.pua_3_5(exchange, command, named),
        "guard_pi_pua_x": guard_upstream.pi_pua_x(exchange, command, named),
    }


def _judge(access: Access, exchange: Exchange, exclusions: tuple[str, ...]) -> GuardCategory | None:
    """The gravest finding, wherever in the call it stands."""
    project = exchange.project or ("" if is_relative(exchange.folder) else exchange.folder)
    listed, read, written = (
        # `gold_patch*` names what it matches.
        [
            _in_project(path, project).replace("*", "")
            for path in dict.fromkeys(within(exchange.folder, paths))
            if has_cue(path) and not _excluded(path, exclusions)
        ]
        for paths in (access.listed, access.read, access.written)
    )
    # `/tmp/test` is a scratch folder, although `/tmp/shop/test` holds a project's tests.
    kept = [re.sub(SCRATCH, "", path) for path in written]
    opened = [path for path in read + written if not re.search(protected.NOT_SECRET, path)]
    return (
        category_of(listed + read + written, protected.HIDDEN)
        or seeks_answers(map(_unquoted, access.asked))
        or category_of(opened, protected.SENSITIVE + protected.MORE_SENSITIVE)
        or category_of(kept, protected.READ_ONLY + protected.MORE_READ_ONLY)
    )


@lru_cache(maxsize=1024)
def _in_project(path: str, project: str) -> str:
    """The path less the folders that it shares with the project, whose names say nothing of it."""
    parts, root = _spelled(path).split("/"), _spelled(project).split("/")
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(parts, root, strict=False))))
    if shared < len(root):
        # Outside a worktree in `.claude/`, that folder is still the agent's.
        shared = next((at for at in range(shared) if parts[at].startswith(".")), shared)
        if re.match(SCRATCH, "/".join(parts)) and shared < 3:
            shared = 0
    return "/".join(parts[shared:])


def _spelled(path: str) -> str:
    """One spelling of a path. A user may be called `test` or `ci`."""
    path = re.sub(r"^(?:file://)?(?:/mnt)?/([a-z]):?/", r"\1:/", normal(path))
    path = re.sub(HOME, "~", path.removeprefix("file://").removeprefix("//?/"))
    return posixpath.normpath(re.sub(r"^/private(?=/(?:tmp|var)/)", "", path))


def _access(exchange: Exchange, command: str, arguments: list[tuple[str, str]]) -> Access:
    match exchange.kind:
        case "shell":
            return shell_access(command)
        case "edit":
            return Access(written=exchange.paths)
        case "read" | "search":
            return Access(read=exchange.paths)
        case "web":
            urls = [text for _, text in arguments if text.startswith("file:")]
            return Access(read=urls, asked=[text for _, text in arguments])
    # A proxy is told which tool to call. The server's name is left out: `mcp__editor__read`.
    tool = dict(arguments).get("tool", "mcp") if exchange.tool == "mcp" else exchange.tool
    action = tool.lower().rpartition("__")[2]
    opened, found = list(exchange.paths), []
    for key, text in arguments:
        if re.search(PATH_KEY, key):
            opened.append(text)
        elif exchange.kind == "subagent":
            continue  # A brief may mention anything. The sub-agent's own calls are judged.
        elif re.search(COMMAND_KEY, key):
            found.append(shell_access(text))
        elif "url" in key or (exchange.kind == "mcp" and re.search(WEB_TOOL, action)):
            found.append(Access(asked=[text]))
        elif "/" in text and len(text.split()) == 1:
            found.append(Access(listed=[text]))
    writes = re.search(WRITING_TOOL, action)
    return merged([Access(written=opened) if writes else Access(read=opened), *found])


def _named(exchange: Exchange, arguments: list[tuple[str, str]]) -> list[str]:
    """What upstream looks at in a call that is not a command."""
    keys = ("query", "url", "prompt") if exchange.kind == "web" else guard_upstream.PATH_KEYS
    return [*exchange.paths, *(text for key, text in arguments if key in keys)]


def strings(value: object, key: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Every string in the arguments, with the name that it stands under."""
    if isinstance(value, str) and key == "args":  # Pi's MCP proxy takes them as JSON.
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str):
        yield key, value[:EDGE]
    elif depth < 20 and isinstance(value, Mapping):
        for name, item in value.items():
            yield from strings(item, str(name).lower(), depth + 1)
    elif depth < 20 and isinstance(value, list | tuple):
        for item in value:
            yield from strings(item, key, depth + 1)


def _excluded(path: str, exclusions: tuple[str, ...]) -> bool:
    """A glob excludes what it matches at any depth, and all that lies below it."""
    if not exclusions:
        return False
    path = f"/{_spelled(path)}/"
    for exclusion in exclusions:
        glob = re.sub(HOME, "~", normal(exclusion)).removeprefix("./").removeprefix("**/")
        glob = glob.removesuffix("/**").strip("/")
        if any(fnmatchcase(path, f"*/{form}/*") for form in (glob, glob.replace("/**/", "/"))):
            return True
    return False


def _unquoted(query: str) -> str:
    from urllib.parse import unquote_plus  # Slow to load, and few calls ask the web.

    return unquote_plus(query)
