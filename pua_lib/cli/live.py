"""The commands that install the hooks and steer a live session."""

from collections import Counter
from enum import StrEnum
from typing import Annotated

import typer

from pua_lib.cli import workflows
from pua_lib.cli.output import say
from pua_lib.cli.references import references
from pua_lib.cli.trial import trial
from pua_lib.errors import PuaError
from pua_lib.hosts import live_host, live_hosts
from pua_lib.live import commands
from pua_lib.live.commands import COMMANDS

PANEL = "Run live in an agent"

HOSTS = [host.name for host in live_hosts()]
Host = StrEnum("Host", {host: host for host in HOSTS})  # type: ignore[misc]
HostArgument = Annotated[Host, typer.Argument(metavar="HOST", help=f"{', '.join(HOSTS)}.")]
Project = Annotated[
    bool, typer.Option("--project", help="In this folder's settings, not the user's.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")]
Session = Annotated[
    str | None,
    typer.Option(metavar="ID", help="This session alone. Default: the newest in this folder."),
]


def install(host: HostArgument, project: Project = False, dry_run: DryRun = False) -> None:
    """Add the hooks and slash commands to a host."""
    from pua_lib.live import config, doctor

    _change(host, project, dry_run, wanted=True)
    _, problems = config.load({})
    notes = [f"Problem: {problem}" for problem in problems]
    try:
        notes += doctor.warnings(host)
        why_not = not dry_run and doctor.obstacle(host)
    except PuaError as error:  # The other scope's settings, which this command does not change.
        why_not = None
        notes.append(f"Problem: {error}")
    if not dry_run:
        advice = live_host(host).installer().advice
        notes.append(advice or (f"Not enabled yet: {why_not}." if why_not else ""))
        notes.append("Start a new session, then check with `pua doctor`.")
    say("\n".join(filter(None, notes)))


def uninstall(host: HostArgument, project: Project = False, dry_run: DryRun = False) -> None:
    """Take them out again."""
    _change(host, project, dry_run, wanted=False)


def _change(host: str, project: bool, dry_run: bool, wanted: bool) -> None:
    from pua_lib.live import install as installer

    folder, changes = installer.folder_of(host, project), installer.plan(host, project, wanted)
    backups = [] if dry_run else installer.apply(changes)
    many: Counter[tuple[str, str]] = Counter()
    for action, path, why, _ in changes:
        top = path.relative_to(folder).parts[0]
        if action == "keep":
            say(f"{path}: {why}. pua leaves that alone.")
        else:
            shown = folder / top / "pua-*" if top in ("commands", "skills") else path
            many[action, str(shown)] += 1
    for (action, name), number in many.items():
        done = f"Would {action}" if dry_run else f"{action.title()}d"
        print(f"{done} {name}" + f" ({number} files)" * (number > 1))
    for backup in backups:
        print(f"Kept the old file as {backup}")
    if not many:
        print(f"{'Already' if wanted else 'Not'} installed in {folder}; nothing to change.")


def doctor() -> None:
    """Check that the hooks are installed, enabled and firing."""
    from pua_lib.live.doctor import examine

    print(*examine(), sep="\n")


def hook(host: HostArgument) -> None:
    """Answer one hook payload on standard input. Hosts run this."""
    from pua_lib.live.hook import serve

    serve(host)


def on(
    shadow: Annotated[
        bool, typer.Option("--shadow", help="Decide and record, but tell the agent nothing.")
    ] = False,
    session: Session = None,
) -> None:
    _run("on", "shadow" * shadow, session)


def _run(name: str, words: str, session: str | None) -> None:
    which, answer = commands.from_shell(name, words, session)
    print(f"{which}.\n{answer}")


def _add(app: typer.Typer, name: str, metavar: str = "", about: str = "") -> None:
    """Register one of `COMMANDS`. A `metavar` in brackets may be left out."""

    def bare(session: Session = None) -> None:
        _run(name, "", session)

    argument = typer.Argument(
        "" if "[" in metavar else ..., metavar=metavar, help=about, show_default=False
    )

    def with_argument(words: str = argument, session: Session = None) -> None:
        _run(name, words, session)

    panel = PANEL if app.info.name == "pua" else None
    function = on if name == "on" else with_argument if metavar else bare
    app.command(name, help=COMMANDS[name].summary, rich_help_panel=panel)(function)


def register(app: typer.Typer) -> None:
    for command in (install, uninstall, doctor, hook):
        app.command(rich_help_panel=PANEL)(command)
    for name in ("status", "on", "off", "reset"):
        _add(app, name)

    group = typer.Typer(
        no_args_is_help=True, help="More: policy, language, flavor, mode, kpi, trigger, again..."
    )
    app.add_typer(group, name="live", rich_help_panel=PANEL)
    _add(group, "policy", "[POLICY]", "A file, such as one from `pua tune`, or a preset.")
    _add(group, "language", "[LANGUAGE]", "en or zh.")
    _add(group, "flavor", "[NAME]", "A flavor, plain or auto.")
    _add(group, "mode", "MODE", f"{', '.join(commands.MODES)}.")
    _add(group, "again", "[TROUBLE]", "What went wrong, such as giving-up. Default: spinning.")
    for name in ("trigger", "done-check", "evidence", "kpi"):
        _add(group, name)
    app.add_typer(trial, name="trial", rich_help_panel=PANEL)
    app.add_typer(references, rich_help_panel=PANEL)
    for workflow in (workflows.loop, workflows.delivery, workflows.team):
        app.add_typer(workflow, rich_help_panel="Workflows")
