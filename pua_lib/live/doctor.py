"""Tells installed from enabled from seen firing, and lists what went wrong."""

import shutil
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pua_lib import home
from pua_lib.errors import PuaError
from pua_lib.hosts import live_host, live_hosts
from pua_lib.live import config, duplicates, install, sessions, summaries
from pua_lib.live.turn import Turn

SCOPES = {"user": False, "project": True}
SHOWN = 5


def examine() -> Iterator[str]:
    turn = Turn(sessions.Agent("", ""))
    yield f"Switch: {summaries.switch(turn)}. Policy: {turn.policy.name}. Config: {config.path()}"
    yield from (f"Problem: {problem}" for problem in turn.problems)
    for host in (each.name for each in live_hosts()):
        yield f"\n{host}"
        try:
            yield from (f"  {line}" for line in _host(host, turn))
        except (PuaError, OSError) as error:
            yield f"  Problem: {error}"
    if latest := list(islice(sessions.newest_first(), SHOWN)):
        yield "\nLatest sessions"
        yield from (
            f"  {each.id}  {each.host}  L{each.state.pressed.level}  {each.folder}"
            for each in latest
        )
    problems = {row.get("problem"): row.get("time") for row in home.rows("problems.jsonl")}
    yield f"\nProblems that hooks met: {len(problems) or 'none'}"
    if problems:
        by_time = sorted(problems.items(), key=lambda item: str(item[1]))
        yield from (f"  {when}  {problem}" for problem, when in by_time[-SHOWN:])
        yield f"  All are in {home.path('problems.jsonl')}; delete it to clear them."


def warnings(host: str) -> Iterator[str]:
    """What else is there that answers the same events."""
    if len(_scopes(host)) > 1:
        yield "There are two installs, the user's and this project's. Each event is handled once."
    for name, remedy in live_host(host).installer().upstream(*_folders(host)):
        yield f"Also enabled: {name}, so both would nudge. To disable it, {remedy}."


def obstacle(host: str) -> str | None:
    if (project_only := _scopes(host) == ["project"]) and not shutil.which("pua"):
        return f"a project's hooks need pua on the PATH; put it there, or run `pua install {host}`"
    return live_host(host).installer().obstacle(*_folders(host), project_only)


def _folders(host: str) -> tuple[Path, Path]:
    return install.folder_of(host, False), install.folder_of(host, True)


def _scopes(host: str) -> list[str]:
    scopes = [name for name, project in SCOPES.items() if install.is_installed(host, project)]
    # In the home folder, the two are one.
    return scopes[: len({folder.resolve() for folder in _folders(host)})]


def _host(host: str, turn: Turn) -> Iterator[str]:
    scopes, seen = _scopes(host), home.last_seen(host)
    if not scopes:
        borrows = live_host(host).layout.borrowed
        lent = borrows and duplicates.installed(live_host(host), Path.cwd(), "Stop")
        note = ", but it can run another host's hooks here" if lent else ""
        yield f"installed    no{note}; run `pua install {host}`"
    for scope in scopes:
        changes = install.plan(host, SCOPES[scope], True)
        stale = any(each.action != "keep" for each in changes)
        again = f"pua install {host}{' --project' * SCOPES[scope]}"
        note = f"; it is out of date or calls another copy of pua, so run `{again}`" * stale
        yield f"installed    yes, in {install.hooks_file(host, SCOPES[scope])}{note}"
        yield from (f"note         {it.path}: {it.text}" for it in changes if it.action == "keep")
    if scopes:
        why_not = obstacle(host) if turn.on else "run `pua on`"
        yield f"enabled      {f'no; {why_not}' if why_not else 'yes'}"
    if seen:
        yield f"seen firing  yes, last at {time.strftime('%Y-%m-%d %H:%M', time.localtime(seen))}"
    elif scopes:
        yield "seen firing  never; start a new session, then look again"
    if scopes and (advice := live_host(host).installer().advice):
        yield advice
    yield from warnings(host)
