"""A project's loop files. Only those named here are touched, so a Ralph loop is left alone."""

import os
from pathlib import Path

from pua_lib import files
from pua_lib.core.policy import Policy
from pua_lib.errors import PuaError
from pua_lib.workflows import journal
from pua_lib.workflows.loop.events import (
    Continue,
    Ended,
    LoopCall,
    LoopCancel,
    LoopDecision,
    LoopEvent,
    LoopResume,
    LoopStart,
    LoopStop,
    Rejected,
    Started,
)
from pua_lib.workflows.loop.machine import State, step
from pua_lib.workflows.loop.state_file import (
    LoopFile,
    history_row,
    parse_history,
    parse_loop_file,
    render_loop_file,
)

FOLDER = Path(".claude")
LOOP = FOLDER / "pua-loop.local.md"
HISTORY = FOLDER / "pua-loop-history.jsonl"
CONTEXT = FOLDER / "pua-loop-context.md"
IGNORE = FOLDER / ".gitignore"
IGNORED = "/pua-loop*\n/.pua-loop*\n"

Decisions = tuple[LoopDecision, ...]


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
    event = LoopStart(None, now, loop.session_id, loop.max_iterations, bool(loop.verify_command))
    with files.locked(project / FOLDER):
        state, old = load(project)
        state, decisions = step(state, event, policy)
        for decision in decisions:
            if isinstance(decision, Started):
                _keep_from_git(project)
                _save(project, loop, state)
                _log(project, loop, event, decision)
            elif old:
                _log(project, old, event, decision)
    return decisions


def apply(
    project: Path, event: LoopCall | LoopStop | LoopResume | LoopCancel, policy: Policy
) -> Decisions:
    """Step the project's loop."""
    if not (project / LOOP).exists():
        return step(State(), event, policy)[1]
    with files.locked(project / FOLDER):
        _keep_from_git(project)
        try:
            before, loop = load(project)
        except PuaError:
            if not isinstance(event, LoopCancel):
                raise
            (project / LOOP).replace(project / f"{LOOP}.broken")
            return (Ended("cancelled", 0, 0),)
        state, decisions = step(before, event, policy)
        if loop is None:
            return decisions
        if state != before:
            _save(project, loop, state)
        rejected = any(isinstance(decision, Rejected) for decision in decisions)
        for decision in decisions:
            # A rejection's row already says that the loop went on.
            if not (rejected and isinstance(decision, Continue)):
                _log(project, loop, event, decision)
    return decisions


def history(project: Path) -> list[dict[str, object]]:
    return parse_history(files.read(project / HISTORY) or "")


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


def _log(project: Path, loop: LoopFile, event: LoopEvent, decision: LoopDecision) -> None:
    if row := history_row(decision, loop):
        journal.append(project / HISTORY, row | {"timestamp": files.timestamp(event.time)})
