"""What the person can ask of a live session, by slash command or from the shell.

Each command takes the turn and the words after its name, and returns what to show the person.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pua_lib import history, home
from pua_lib.core.machine import Track
from pua_lib.errors import PuaError, suggest
from pua_lib.live import config, handlers, sessions, settings_file, summaries
from pua_lib.live.turn import Turn, opened
from pua_lib.live.workflows import IN_USE, delivery, loop_commands, plan, require, team
from pua_lib.messages import voice
from pua_lib.policies import DEFAULT, is_preset, load_policy, presets
from pua_lib.session.advice import evidence
from pua_lib.trials.records import record

MODES = ("p7", "p9", "p10", "pro", "mama", "yes", "none")
LABELS = {"success": True, "failure": False, "none": None}


def on(turn: Turn, words: str) -> str:
    shadow = bool(words and one_of(words.lstrip("-"), ["shadow"], "option"))
    scope = _set(turn, always_on=True, shadow=shadow)
    if not turn.agent.briefed:
        handlers.brief(turn)
    return f"On {scope}" + (", in shadow mode: the agent is told nothing." if shadow else ".")


def off(turn: Turn, _: str) -> str:
    return f"Off {_set(turn, always_on=False)}."


def reset(turn: Turn, _: str) -> str:
    turn.state = turn.state._replace(track=Track(), failures=())
    turn.update(inbox=())
    turn.record("reset", False)
    return "The count is 0 and the level is L0."


def label(turn: Turn, words: str) -> str:
    return label_session(turn.agent.id, words)


def label_session(session: str, words: str) -> str:
    outcome = one_of(words, LABELS, "label")
    history.add(session, "label", resolved=LABELS[outcome])
    return f"Labelled: {outcome}. `pua tune` and `pua trial` read this, on this machine."


def flavor(turn: Turn, words: str) -> str:
    rows = turn.voice.flavors
    if not words:
        methods = (f"{key:<10} {row[turn.voice.language][2]}" for key, row in rows.items())
        return "\n".join([*methods, f"{'auto':<10} Under stuck, none. Otherwise by the task."])
    name = one_of(turn.voice.flavor_named(words) or words, [*rows, "auto"], "flavor")
    scope = _set(turn, flavor=name)
    if name != "auto":
        turn.state = turn.state._replace(flavors=(name,))
        turn.tell("flavor", turn.flavor_line() or turn.voice("frame.plain"))
    return f"The flavor is {name} {scope}."


def language(turn: Turn, words: str) -> str:
    if not words:
        return f"The language is {turn.voice.language}. Choose {' or '.join(config.LANGUAGES)}."
    name = one_of(config.language_named(words) or words, config.LANGUAGES, "language")
    return f"The language of messages to the agent is {name} {_set(turn, language=name)}."


def policy(turn: Turn, words: str) -> str:
    if not words:
        return f"The policy is {turn.policy_name}. Presets: {', '.join(presets())}."
    # A slash command's path is relative to its session's folder, the shell's to the shell's.
    folder = Path(turn.agent.folder if turn.event else "")
    name = words if is_preset(words) else str((folder / Path(words).expanduser()).resolve())
    load_policy(name)
    turn.update(default_policy=DEFAULT)
    tested = " A running trial counts only nudges under its own." * home.path(home.TRIAL).exists()
    return f"The policy is {name} {_set(turn, policy=name)}.{tested}"


def mode(turn: Turn, words: str) -> str:
    name = one_of(words, MODES, "mode")
    turn.update(mode="" if name == "none" else name)
    turn.tell("mode", turn.voice(f"mode.{name}"))
    return f"The mode is {name}."


def trigger(turn: Turn, _: str) -> str:
    return _ask(turn, "trigger", _evidence(turn), turn.voice("prompt.trigger"), turn.flavor_line())


def again(turn: Turn, words: str) -> str:
    trouble = one_of(words or "spinning", voice.table("flavors")["chains"], "trouble")
    lines = _evidence(turn), turn.voice("prompt.again", trouble=trouble), turn.flavor_line(trouble)
    return _ask(turn, "again", *lines)


def _about_checks(name: str, turn: Turn, _: str) -> str:
    tally = Counter(turn.state.tally)
    counts = {key: tally[key] for key in ("checks_ok", "checks_failed", "unchecked_edits")}
    return _ask(turn, name, turn.voice("evidence.checks", **counts), turn.voice(f"prompt.{name}"))


done_check, show_evidence = partial(_about_checks, "done-check"), partial(_about_checks, "evidence")


class Command(NamedTuple):
    run: Callable[[Turn, str], str]
    summary: str
    needs_session: bool = True


COMMANDS = {
    "status": Command(summaries.status, "Show the switch, level and policy.", needs_session=False),
    "on": Command(on, "Turn the hooks on.", needs_session=False),
    "off": Command(off, "Turn the hooks off.", needs_session=False),
    "reset": Command(reset, "Set the count and the level to 0."),
    "label": Command(label, "Say how a session went: success or failure."),
    "policy": Command(policy, "Use a policy file or a preset.", needs_session=False),
    "language": Command(language, "Set the messages' language: en or zh.", needs_session=False),
    "flavor": Command(flavor, "List the flavors, or choose one.", needs_session=False),
    "mode": Command(mode, f"Give the agent a role or a tone: {', '.join(MODES)}."),
    "kpi": Command(summaries.kpi, "Show the session's figures."),
    "trigger": Command(trigger, "Push the agent now."),
    "again": Command(again, "Have the agent try another way."),
    "done-check": Command(done_check, "Have the agent test its claim to be done."),
    "evidence": Command(show_evidence, "Have the agent show its evidence."),
    "loop": Command(loop_commands.command, "Repeat a task until it is verified."),
    "delivery": Command(delivery.command, "Approve the work before any edit."),
    "plan": Command(plan.command, "Show the plan, or set its mode."),
    "team": Command(team.command, "List the sub-agents that are out."),
}


def obey(turn: Turn, prompt: str) -> bool:
    """Run a prompt such as `/pua-flavor jobs`, if it is one of these commands."""
    name, *words = prompt[1:].split(maxsplit=1)
    name, text = name.removeprefix("pua-"), "".join(words)
    if name not in COMMANDS:
        return False
    try:
        answer = _run(turn, name, text if name in IN_USE else text.strip("\"'"))
    except (PuaError, OSError) as error:
        turn.objections.append(f"pua: {error}")
    else:
        # Holding the prompt back is the one way to answer the person without asking the model.
        turn.objections += [] if turn.prompts else [answer]
    return True


def from_shell(name: str, words: str, session_id: str | None) -> tuple[str, str]:
    """Run a command on the named session or this folder's newest. Gives which, and the answer."""
    command = COMMANDS[name]
    session = sessions.named(session_id) if session_id else sessions.newest_in(Path.cwd())
    if not session:
        if command.needs_session:
            raise PuaError("no live session in this folder; see `pua doctor`, or give --session")
        return "No live session in this folder", command.run(Turn(sessions.Agent("", "")), words)
    with opened(session) as turn:
        turn.alone = bool(session_id)
        answer = _run(turn, name, words)
        turn.update(inbox=tuple(dict.fromkeys((*turn.agent.inbox, *turn.context))))
    which = f"Session {session.id} ({session.host})"
    return which + ("; the agent is told at its next step" if turn.context else ""), answer


def _run(turn: Turn, name: str, words: str) -> str:
    if name in IN_USE:
        require(turn)
    return COMMANDS[name].run(turn, words)


def _set(turn: Turn, **changes: Any) -> str:
    """Change switches, for every session unless one was named. Says which."""
    alone = turn.alone
    overrides = {key: value for key, value in turn.agent.overrides.items() if key not in changes}
    if not alone:
        settings_file.update(config.path(), changes)
    turn.update(overrides=overrides | changes if alone else overrides)
    turn.config, _ = config.load(turn.agent.overrides)
    if turn.config.fault:
        raise PuaError(turn.config.fault)
    return "for this session" if alone else "for all sessions"


def _ask(turn: Turn, name: str, *lines: str) -> str:
    turn.must_speak()
    turn.tell(name, *lines)
    turn.record(name, True)
    turn.prompts = True
    if name in history.NUDGES and (trial := turn.state.trial) and trial.tosses:
        turn.trial_records.append(record(trial, "pushed"))
    return turn.context[-1]


def _evidence(turn: Turn) -> str:
    with turn.session() as session:
        return evidence(session)


def one_of(word: str, choices: Iterable[str], what: str) -> str:
    if word.lower() not in choices:
        raise PuaError(
            f"{f'unknown {what} {word}' if word else f'no {what}'}; {suggest(word, choices)}"
        )
    return word.lower()
