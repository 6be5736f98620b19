from functools import partial
from typing import NamedTuple

from pua_lib.core.events import Call
from pua_lib.core.policy import TextSettings
from pua_lib.hosts.read import read_log
from tests.samples import Atif, Claude, Codex, CodexExec, Messages, Mini, Own, Pi, SweAgent

# Those that tell prompts, times, tokens and exit codes, and then all.
HOSTS = [Claude, Codex, Pi, Mini, partial(Mini, version=1), Atif, Own]
FORMATS = [*HOSTS, CodexExec, Messages, SweAgent]


def sample(host, name="one"):
    log = host(name).prompt("修复\u2028it").shell("make", 2, "make: *** [all] Error 2")
    return log.shell("ls").say("Done.")


class Read(NamedTuple):
    sessions: list
    problems: list


def read(path):
    """Without the events' lines, which differ between copies."""
    log = read_log(path, TextSettings())
    sessions = [(each, [e._replace(line=None) for e in events]) for each, events in log.sessions]
    return Read(sessions, log.problems)


def only(events, kind=Call):
    return [event for event in events if isinstance(event, kind)]


def outcomes(events):
    return [(call.kind, call.outcome, call.exit_code) for call in only(events)]


def story(events):
    """The kinds of event in order, less replies and offers."""
    names = (type(event).__name__ for event in events)
    return " ".join(name for name in names if name not in ("Reply", "Offer"))


def uids(events):
    return {event.uid for event in events} - {None}
