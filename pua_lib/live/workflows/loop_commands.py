"""What the person can ask of a loop. From the shell, the session's id is empty."""

import re
import shlex

from pua_lib import files
from pua_lib.errors import PuaError
from pua_lib.live.turn import Turn, table
from pua_lib.live.workflows.loop import brief, project, vault
from pua_lib.workflows import trail
from pua_lib.workflows.loop import machine, records
from pua_lib.workflows.loop.text import LoopFile

USAGE = 'give start TASK [--verify "COMMAND"] [--max-iterations N], status, resume or cancel'
NAME = r"(?<!\S)--(verify|max-iterations)(?![^\s=])"
QUOTED = r""""(?:[^"\\]|\\.)*+"|'[^']*+'"""
# A bare word counts only where no more of the command can follow: `make test` is not `make`.
BARE = r"""[0-9]++|[^\s"'\\]++(?=\s*+(?:$|--verify|--max-iterations))"""
OPTION = rf"{NAME}[= ] *+({QUOTED}|{BARE})(?!\S)"
NEEDS = {
    "verify": '--verify needs a command, in straight quotes: --verify "pytest -q"',
    "max-iterations": "--max-iterations must be a whole number",
}
NO_LOOP = "there is no loop in this folder"


def command(turn: Turn, words: str) -> str:
    """The slash command. A task is free text, so only an option's value needs quotes."""
    verb, *rest = words.split(maxsplit=1) or ["status"]
    if not rest and verb in (plain := {"status": status, "resume": resume, "cancel": cancel}):
        return plain[verb](turn)
    if verb != "start" or not rest:
        raise PuaError(USAGE)
    options = {found[1]: shlex.split(found[2])[0] for found in re.finditer(OPTION, rest[0])}
    task = re.sub(OPTION, "", rest[0]).strip()
    if unread := re.search(NAME, task):
        raise PuaError(f"{NEEDS[unread[1]]}. If it is part of the task, put it in backticks")
    if not re.fullmatch("[0-9]{1,8}", cap := options.get("max-iterations", "0")):
        raise PuaError(f"{NEEDS['max-iterations']}, not {cap!r}")
    return start(turn, task, options.get("verify"), int(cap))


def start(turn: Turn, task: str, check: str | None, max_iterations: int) -> str:
    turn.must_speak()
    if check is not None and not check.strip():
        raise PuaError(NEEDS["verify"])
    owner = turn.agent.id or None
    loop = LoopFile(task, session_id=owner, max_iterations=max_iterations, verify_command=check)
    if not records.start(project(turn), loop, turn.time, turn.policy):
        standing = records.load(project(turn))[0].status
        raise PuaError(
            f"a loop is {standing} in this folder; use `pua loop resume` or `pua loop cancel`"
        )
    vault(turn).clear()
    try:
        if check:
            vault(turn).put(check, files.timestamp(turn.time))
    except OSError as error:
        records.apply(project(turn), machine.LoopCancel(turn.time), turn.policy)
        raise PuaError(
            f"cannot keep the verify command under your home ({error.strerror}), so no loop runs."
            " An agent's sandbox forbids it: use your own terminal, or the pua-loop slash command"
        ) from None
    return _hand_over(turn, "Started")


def resume(turn: Turn) -> str:
    turn.must_speak()
    if not records.apply(project(turn), machine.LoopResume(turn.time), turn.policy):
        raise PuaError(NO_LOOP)
    return _hand_over(turn, "Resumed")


def cancel(turn: Turn) -> str:
    decisions = records.apply(project(turn), machine.LoopCancel(turn.time), turn.policy)
    if not decisions:
        raise PuaError(NO_LOOP)
    vault(turn).clear()
    turn.tell("loop", turn.voice("loop.cancelled"), *machine.trailers(*decisions))
    return "The loop is cancelled."


def status(turn: Turn) -> str:
    state, loop = records.load(project(turn))
    if not loop:
        rows = records.history(project(turn))
        last = f" The last one's history ends with {rows[-1]['status']}." if rows else ""
        return f"There is no loop in this folder.{last}"
    unkept = "only in the project's files, so it will not run" if state.has_verify else "none"
    return table(
        {
            "loop": "stale" if machine.is_stale(state, turn.time, turn.policy) else state.status,
            "task": loop.task.partition("\n")[0],
            "iteration": f"{state.iteration} of {machine.cap(state, turn.policy)}",
            "verify": vault(turn).get(loop.started_at) or unkept,
            "rejections": state.rejections,
            "session": state.session or "the next to stop in this folder",
        }
    )


def _hand_over(turn: Turn, done: str) -> str:
    turn.update(loop=None)
    brief(turn)
    turn.prompts = True
    standing = status(turn)
    # The agent answers a slash command, so the person would not see what the hook took from it.
    turn.notices.append(f"pua: the loop has {done.lower()}.\n{trail.inert(standing)}")
    return f"{done}. Send any prompt to an agent in {project(turn)}.\n{standing}"
