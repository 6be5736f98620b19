"""What a call or a child task does to the work: where it writes, and whether it publishes."""

import posixpath
from collections.abc import Collection, Iterable
from functools import lru_cache

from pua_lib.core.events import Call
from pua_lib.detect.access import shell_access
from pua_lib.detect.command import Invocation, read_command
from pua_lib.detect.exchange import Exchange
from pua_lib.regexes import compiled
from pua_lib.workflows.delivery.events import Delegation, Delivery, Effect, Role, Scope, call_key

TEMPORARY = ("/tmp", "/var/tmp", "/private/tmp", "/var/folders")
# Prose, pictures, and the files of git, of GitHub and of the agent itself.
UNCHECKED = (
    r"(?i)\.(?:md|mdx|markdown|rst|adoc|log|png|jpe?g|gif|svg|gitignore|patch|diff)$"
    r"|/(?:readme|licen[cs]e|changelog|notes|patch|diff)(?:\.txt)?$"
    r"|/\.(?:git|github|claude|codex|pi)/(?!worktrees/)"
)
GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")


@lru_cache(maxsize=256)
def resolve(path: str, folder: str) -> str:
    """The absolute path, by its text alone: links are not followed."""
    path, folder = path.replace("\\", "/"), folder.replace("\\", "/")
    full = posixpath.normpath(path if path[1:2] == ":" else posixpath.join(folder, path))
    return full.lower() if full[1:2] == ":" else full


def is_under(path: str, folders: Iterable[str]) -> bool:
    return any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in folders)


def in_scope(paths: Collection[str | None], scope: Scope) -> bool | None:
    """Whether all these absolute paths are within the scope. None stands for an unknown path."""
    if scope.paths is None or not paths:
        return None
    if any(path and not is_under(path, (*scope.paths, *scope.documents)) for path in paths):
        return False
    return True if all(paths) else None


def observe_work(
    call: Call, exchange: Exchange, scope: Scope, cwd: str | None = None
) -> tuple[Delivery | None, Call]:
    """The call with `in_scope` and `publishes`, and an event, if any, that must come before it."""
    published = _published(exchange.command)
    effect: Effect | None = "push" if "push" in published else None
    call = call._replace(publishes=bool(published))
    if call.edits:
        root = resolve(".", scope.root)
        written = written_paths(exchange, cwd or root)
        paths = [p for p in written if not p or is_under(p, [root]) or not is_under(p, TEMPORARY)]
        call = call._replace(in_scope=in_scope(paths, scope))
        effect = effect or (_writing(paths, root, scope) if written else None)
    described = Delivery(None, call.time, "describe", ref=call_key(call), effect=effect)
    return described if effect else None, call


def edits_code(exchange: Exchange, root: str | None) -> bool | None:
    """Whether a call that edits changes what a check could depend on; None if it does not show."""
    folder = resolve(".", root or "/")
    # What an agent deletes after its last check is nearly always its own trial script.
    tidied = {resolve(path, folder) for path in shell_access(exchange.command).removed}
    paths = written_paths(exchange, folder) or [None]
    verdicts = {path not in tidied and _is_code(path, folder) for path in paths}
    return True if True in verdicts else None if None in verdicts else False


def _is_code(path: str | None, root: str) -> bool | None:
    if path is None:
        return None
    if compiled(UNCHECKED).search(path[-300:]):
        return False
    return is_under(path, [root]) or (False if is_under(path, TEMPORARY) else None)


def observe_task(
    task: str,
    role: Role,
    scope: Scope,
    model: str | None,
    parent_model: str | None,
    paths: Collection[str] = (),
) -> Delegation:
    """The start of a child task. No host shows its tools."""
    return Delegation(
        task=task,
        role=role,
        model=model or parent_model,
        same_model=model == parent_model if model and parent_model else None,
        in_scope=in_scope([resolve(path, scope.root) for path in paths], scope),
    )


def _published(command: str) -> set[str]:
    """Whether a shell command commits, or pushes. To open or merge a pull request is to push."""
    if "git" not in command and "gh" not in command:
        return set()
    return {verb for step in read_command(command).steps if (verb := _verb(step))}


def _verb(step: Invocation) -> str | None:
    arguments = step.arguments
    if {"--dry-run", "--help", "-h"} & set(arguments):
        return None
    if step.program == "gh":
        return "push" if arguments[:2] in (("pr", "create"), ("pr", "merge")) else None
    if step.program != "git":
        return None
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in GIT_OPTIONS_WITH_VALUE else 1
    verb = arguments[at] if at < len(arguments) else None
    return verb if verb == "commit" or (verb == "push" and "-n" not in arguments) else None


def written_paths(exchange: Exchange, cwd: str) -> list[str | None]:
    if exchange.kind == "edit":
        return [None if path[:1] == "~" else resolve(path, cwd) for path in exchange.paths]
    expanded = compiled(r"^~|^$|[$`*?{]").search
    edited = shell_access(exchange.command).edited
    return [None if expanded(path) else resolve(path, cwd) for path in edited]


def _writing(paths: list[str | None], root: str, scope: Scope) -> Effect | None:
    if not paths:
        return "scratch"
    if not all(path and is_markdown(path) and is_under(path, [root]) for path in paths):
        return None
    return "document" if all(path in scope.documents for path in paths) else "markdown"


def is_markdown(path: str) -> bool:
    return path.lower().endswith(".md")
