"""A project's loop files. Only those named here are touched, so a Ralph loop is left alone."""

import json
import os
import re
from pathlib import Path

from pua_lib import files
from pua_lib.core.policy import Policy
from pua_lib.errors import PuaError
from pua_lib.workflows import journal
from pua_lib.workflows.loop import machine
from pua_lib.workflows.loop.machine import Continue, Decisions, Ended, Rejected, Started, State
from pua_lib.workflows.loop.text import LoopFile, parse_loop_file, render_loop_file

FOLDER = Path(".claude")
LOOP = FOLDER / "pua-loop.local.md"
HISTORY = FOLDER / "pua-loop-history.jsonl"
CONTEXT = FOLDER / "pua-loop-context.md"
IGNORE = FOLDER / ".gitignore"
IGNORED = "/pua-loop*\n/.pua-loop*\n"
# Upstream's history has its own words for these endings.
HISTORY_STATUS = {"stale": "orphan_reaped", "cancelled": "loop_cancelled"}


def project_above(folder: Path) -> Path:
    """The nearest folder with a loop, from this one up to the Git root; else this one."""
    for each in (folder, *folder.parents):
        if (each / LOOP).exists():
            return each
        if (each / ".git").exists():
            break
    return folder


def load(project: Path) -> tuple[State, LoopFile | None]:
    """The project's loop. The file's modification time says when it was last touched."""
    path = project / LOOP
    try:
        touched = path.stat().st_mtime
    except (FileNotFoundError, NotADirectoryError):
        return State(), None
    if (text := files.read(path)) is None:
        return State(), None
    try:
        loop = parse_loop_file(text)
    except PuaError as error:
        raise PuaError(f"cannot use {path}: {error}. Mend it, or cancel the loop") from None
    state = State(
        status="running" if loop.active else "paused",
        iteration=loop.iteration,
        max_iterations=loop.max_iterations,
        rejections=loop.promise_rejections,
        has_verify=bool(loop.verify_command),
        session=loop.session_id,
        touched=touched,
    )
    return state, loop


def start(project: Path, loop: LoopFile, now: float, policy: Policy) -> Decisions:
    """Begin `loop`, unless the project has one that is running or paused."""
    loop = loop._replace(started_at=files.timestamp(now), started_cwd=str(project.resolve()))
    render_loop_file(loop)  # Bad input is refused before anything is written.
    if loop.verify_command:
        from pua_lib.detect.excerpts import command_excerpt

        # The file only shows it. What runs is the copy in the vault.
        loop = loop._replace(verify_command=command_excerpt(loop.verify_command) or "…")
    event = machine.LoopStart(now, loop.session_id, loop.max_iterations, bool(loop.verify_command))
    with files.locked(project / FOLDER):
        before, _ = load(project)
        state, decisions = machine.step(before, event, policy)
        if decisions:
            _keep_from_git(project)
            _save(project, loop, state)
            _log(project, before.iteration, decisions, now)
    return decisions


def apply(project: Path, event: machine.LoopEvent, policy: Policy) -> Decisions:
    """Step the project's loop, if it has one."""
    if not (project / LOOP).exists():
        return ()
    with files.locked(project / FOLDER):
        _keep_from_git(project)
        try:
            before, loop = load(project)
        except PuaError:
            if not isinstance(event, machine.LoopCancel):
                raise
            (project / LOOP).replace(project / f"{LOOP}.broken")
            return (Ended("cancelled", 0, 0),)
        state, decisions = machine.step(before, event, policy)
        if loop and state != before:
            _save(project, loop, state)
        _log(project, before.iteration, decisions, event.time)
    return decisions


def history(project: Path) -> list[dict[str, object]]:
    """The rows. Upstream can write invalid JSON; such a line keeps its iteration and status."""
    rows = []
    for line in (files.read(project / HISTORY) or "").split("\n"):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            start = re.match(r'\{"iteration": ?(\d{1,9}), ?"status": ?"(\w{1,40})"', line)
            row = start and {"iteration": int(start[1]), "status": start[2]}
        if isinstance(row, dict) and "status" in row:
            rows.append(row)
    return rows


def context(project: Path) -> str | None:
    """The notes that the agent left before a pause."""
    path = project / CONTEXT
    return files.read(path) if path.resolve().is_relative_to(project.resolve()) else None


def _keep_from_git(project: Path) -> None:
    """The task and the agent's notes are free text, and agents run `git add -A`."""
    file = project / IGNORE
    rules = None if file.is_symlink() else files.read(file)
    if rules is None:
        files.write(file, f"/.gitignore\n{IGNORED}")
    elif not set(IGNORED.split()) <= set(rules.split()):
        files.write(file, f"{rules.rstrip()}\n{IGNORED}")


def _save(project: Path, loop: LoopFile, state: State) -> None:
    path = project / LOOP
    if state.status == "idle":
        path.unlink(missing_ok=True)
        return
    loop = loop._replace(
        active=state.status == "running",
        iteration=state.iteration,
        session_id=state.session,
        promise_rejections=state.rejections,
    )
    files.write(path, render_loop_file(loop), mode=0o600)
    if state.touched is not None:
        os.utime(path, (state.touched, state.touched))


def _log(project: Path, iteration: int, decisions: Decisions, time: float | None) -> None:
    """`iteration` is the one in which the loop stood before."""
    for decision in decisions:
        row: dict[str, object]
        match decision:
            case Started():
                row = {"iteration": 0, "status": "init"}
            case Rejected(rejections, _, code):
                row = {"status": "promise_rejected", "verify_exit": code, "rejections": rejections}
            # A rejection's row already says that the loop went on.
            case Continue() if not isinstance(decisions[0], Rejected):
                row = {"status": "continue"}
            case machine.Paused():
                row = {"status": "pause"}
            case machine.Resumed():
                row = {"status": "resume"}
            case Ended("complete", _, rejections, verified):
                row = {"status": "complete", "promise_rejections": rejections, "verified": verified}
            case Ended(ending):
                row = {"status": HISTORY_STATUS.get(ending, ending)}
            case _:
                continue
        row = {"iteration": iteration, **row, "timestamp": files.timestamp(time)}
        journal.append(project / HISTORY, row)
