"""`pua loop`, `pua delivery` and `pua team`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from pua_lib.cli.output import printable, say
from pua_lib.hosts import live_hosts
from pua_lib.live import commands, duplicates, sessions
from pua_lib.live.turn import Turn
from pua_lib.live.workflows import loop_commands
from pua_lib.live.workflows import team as team_commands
from pua_lib.live.workflows.delivery import VERBS
from pua_lib.workflows.loop.records import project_above

Session = Annotated[
    str | None, typer.Option(metavar="ID", help="Default: the newest session in this folder.")
]
# The delivery commands that take a word or some text.
ARGUMENTS = {
    "shape": "[TASK]",
    "approve": "[design|implementation]",
    "feedback": "[TEXT]",
    "plan": "[TEXT]",
    "run": "[TEXT]",
}

loop, delivery, team = (
    typer.Typer(name=name, no_args_is_help=True, help=commands.COMMANDS[name].summary)
    for name in ("loop", "delivery", "team")
)


@loop.command()
def start(
    task: Annotated[list[str], typer.Argument(metavar="TASK", help="What the agent is to do.")],
    verify: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="Must exit 0 for the promise to count.")
    ] = None,
    max_iterations: Annotated[
        int, typer.Option(metavar="N", min=0, max=10**8, help="0 takes the policy's cap.")
    ] = 0,
) -> None:
    """Start a loop in this folder. The next session to stop here takes it."""
    _show(loop_commands.start(_here(), " ".join(task), verify, max_iterations))
    hosts = [host for host in live_hosts() if host.hooks().runs_workflows]
    if not any(duplicates.installed(host, Path.cwd(), "Stop") for host in hosts):
        say(
            "No hooks that run loops are installed, so nothing runs this one yet. Run"
            f" `pua install HOST`, with {' or '.join(host.name for host in hosts)}."
        )


def _delivery(verb: str) -> Callable[..., None]:
    def bare(session: Session = None) -> None:
        with_words(None, session)

    argument = typer.Argument(None, metavar=ARGUMENTS.get(verb), show_default=False)

    def with_words(words: list[str] | None = argument, session: Session = None) -> None:
        which, answer = commands.from_shell("delivery", " ".join([verb, *(words or ())]), session)
        _show(f"{which}.\n{answer}")

    return with_words if verb in ARGUMENTS else bare


def _loop(verb: str) -> Callable[[], None]:
    return lambda: _show(loop_commands.command(_here(project_above(Path.cwd())), verb))


def _team(verb: str) -> Callable[[], None]:
    return lambda: _show(team_commands.command(_here(), verb))


def _here(folder: Path | None = None) -> Turn:
    return Turn(sessions.Agent("", "", folder=str(folder or Path.cwd())))


def _show(answer: str) -> None:
    print(*map(printable, answer.split("\n")), sep="\n")


for verb, summary in {
    "status": "Show this folder's loop.",
    "resume": "Take up a loop that is paused, or whose session is gone, in any session.",
    "cancel": "End a running or paused loop.",
}.items():
    loop.command(verb, help=summary)(_loop(verb))
for verb, summary in VERBS.items():
    delivery.command(verb, help=summary)(_delivery(verb))
for verb, summary in {
    "status": "List the sub-agents that are out.",
    "reap": "Strike the orphans off the list.",
    "teardown": "Strike every sub-agent off the list.",
}.items():
    team.command(verb, help=summary)(_team(verb))
