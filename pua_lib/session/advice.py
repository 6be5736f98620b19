"""Which of a session's decisions the agent hears of, and in which words."""

from collections.abc import Sequence

from pua_lib.core import capabilities, pressure
from pua_lib.core.events import (
    Action,
    Breach,
    Breakthrough,
    Decision,
    Failure,
    Frustrated,
    Nudge,
    Repeat,
)
from pua_lib.core.obstacles import Obstacle
from pua_lib.messages.voice import Voice
from pua_lib.session import Session, State

# The chain of flavors that each pattern calls for.
TROUBLES = {"SPINNING": "spinning", "MIXED": "fixed-thinking", "EXPLORING": "guessing"}


def advise(session: Session, decisions: Sequence[Decision], subject: str) -> None:
    """`subject` is the call that is about to run, if there is one."""
    pressed, kinds, voice = session.state.pressed, set(map(type, decisions)), session.voice
    # A batch may pass through several levels. The agent hears of the one that it ends on.
    nudge = next((d for d in reversed(decisions) if isinstance(d, Nudge)), None)
    obstacle = _obstacle_of(nudge, pressed) if nudge else None
    nudge = nudge if nudge and (obstacle if nudge.kind else nudge.level <= pressed.level) else None
    spent = Nudge not in kinds and 0 < session.policy.pressure.max_nudges <= pressed.nudges
    trial, is_due = session.state.trial, nudge or (Frustrated in kinds and not spent)
    if trial and is_due and session.speaks:
        from pua_lib.trials.records import due

        trial, records = due(trial, session.policy, pressed, session.state.tally.get("calls", 0))
        session.state = session.state._replace(trial=trial)
        session.trial_records += records
    # Then only the guard still speaks, and a block on a repeat unless a trial withholds it.
    quiet = spent or session.state.withholds
    for decision in decisions:
        shown = True
        match decision:
            case Failure():
                shown = False
            case Nudge() | Frustrated() | Breakthrough() | Repeat("warn") if quiet:
                shown = False
            case Repeat() if session.state.withholds:
                shown = False
            case Nudge(level):
                shown = decision is nudge
                if shown and Frustrated not in kinds:
                    _nudge(session, level if obstacle else pressed.level, obstacle)
            case Frustrated(level):
                lines = voice("prompt.frustrated"), flavor_line(session, "poor-quality")
                _tell(session, f"L{level} frustration" if level else "frustration", *lines)
            case Breakthrough(level, failures, solved):
                key = "breakthrough" if solved else "unproven"
                text = voice(f"evidence.{key}", level=level, failures=failures)
                _tell(session, "breakthrough" if solved else "streak ended", text)
            case Repeat(action):
                shown = _object(session, action, "repeat", "repeat", subject)
            case Breach(category, _, action):
                shown = _object(session, action, "guard", category, subject)
        session.count(type(decision).__name__.lower())
        session.decisions.append((decision, shown and session.speaks))
    pattern = _pattern(session)
    if pressed.level and pattern not in (None, session.state.pattern) and not (nudge or quiet):
        _tell(session, f"pattern {pattern}", evidence(session), voice(f"pattern.{pattern}"))


def evidence(session: Session) -> str:
    pressed, signal, voice = session.state.pressed, session.policy.pressure.signal, session.voice
    if signal == "attempts" and (obstacle := pressed.obstacles.current):
        return _described(obstacle, voice)
    count = pressure.count(pressed, session.policy)
    key = "score" if signal != "streak" else "lifted" if pressed.lift else "streak"
    tally = {name: session.state.tally.get(name, 0) for name in ("calls", "failed")}
    facts = {"count": count, "signal": signal, "score": round(pressed.score, 2), **tally}
    latest = session.state.failures[-1:]
    lines = (voice("evidence.latest", command=command, error=error) for command, error in latest)
    return " ".join((voice(f"evidence.{key}", **facts), *lines))


def guidance(state: State, voice: Voice) -> list[str]:
    return [voice(f"guidance.{topic}") for topic in capabilities.guidance(state.tools)]


def flavor_line(session: Session, trouble: str | None = None) -> str:
    """The flavor and its method, after a switch if there is trouble. A chosen one stays."""
    voice = session.voice
    if not (voice.chosen or session.policy.auto_flavor):
        return ""
    session.choose_flavor("")
    if trouble and (following := voice.switch(session.state.flavors, trouble)):
        session.state = session.state._replace(flavors=(*session.state.flavors, following))
    return voice.flavor(session.state.flavors[-1])


def _nudge(session: Session, level: int, obstacle: Obstacle | None) -> None:
    voice, pattern = session.voice, _pattern(session)
    trouble = "last-resort" if level == 4 else TROUBLES.get(pattern or "")
    # A level's steps are for an error. "Try another way" is the wrong thing to say to a refusal.
    if obstacle and obstacle.kind != "error":
        steps = [voice(f"attempts.next_{obstacle.kind}"), voice("attempts.report") * (level > 2)]
    else:
        steps = [voice.steps(level), voice(f"reframe.{level}") if level > 1 else ""]
        steps += guidance(session.state, voice) if level == 2 else ()
        # A git hook or a protected branch refuses by an exit code, and so comes as an error.
        if obstacle and not obstacle.check_kind and obstacle.failure_class not in ("test", "crash"):
            steps.append(voice("attempts.barred"))
    message = voice.message(
        f"L{level}",
        _described(obstacle, voice) if obstacle else evidence(session),
        voice(f"pattern.{pattern}") if pattern else "",
        *steps,
        # "Carry on" would read as leave to go past the rule.
        voice("attempts.doubt") if obstacle and obstacle.kind != "refusal" else "",
        flavor_line(session, trouble if level > 1 else None),
    )
    # An agent that is stopping reads nothing more unless it is held.
    holds = obstacle and obstacle.kind == "false_done"
    if session.speaks:
        (session.objections if holds else session.context).append(message)


def _obstacle_of(nudge: Nudge, pressed: pressure.State) -> Obstacle | None:
    """The one that a nudge is about, if it still stands at the end of a batch."""
    standing = (each for each in reversed(pressed.obstacles.open) if each.attempts)
    return next((it for it in standing if (it.kind, it.level) == (nudge.kind, nudge.level)), None)


def _described(obstacle: Obstacle, voice: Voice) -> str:
    kind, tried = obstacle.kind, "; ".join(obstacle.tried)
    facts = obstacle._asdict() | {"tried": tried, "earlier": obstacle.attempts - 1}
    parts = {
        kind: True,
        "reason": obstacle.reason,
        "objection": kind == "refusal" and obstacle.error,
        f"tried_{kind}" if kind in ("refusal", "weakened_test") else "tried": tried,
    }
    return "\n".join(voice(f"attempts.{key}", **facts) for key, shown in parts.items() if shown)


def _pattern(session: Session) -> str | None:
    """A closer look moves the pattern, so it is not worth a word beside attempts."""
    return None if session.policy.pressure.signal == "attempts" else session.state.pressed.pattern


def _tell(session: Session, title: str, *lines: str) -> None:
    if session.speaks:
        session.context.append(session.voice.message(title, *lines))


def _object(session: Session, action: Action, title: str, reason: str, subject: str) -> bool:
    if action != "record" and session.speaks:
        voice, to = session.voice, session.objections if action == "block" else session.context
        lines = voice(f"guard.{reason}", call=subject), voice(f"action.{action}")
        to.append(voice.message(title, *lines))
    return action != "record"
