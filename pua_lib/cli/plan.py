"""`pua plan`."""

import json
import os
from datetime import date
from pathlib import Path
from typing import Annotated, get_args

import typer

from pua_lib import files
from pua_lib.cli.output import printable, say
from pua_lib.errors import PuaError
from pua_lib.workflows.plan import records
from pua_lib.workflows.plan.machine import Mode
from pua_lib.workflows.plan.markdown import Result, parse_results

plan = typer.Typer(name="plan", help="Keep a task's plan in the project.", no_args_is_help=True)


@plan.command()
def init(
    name: Annotated[
        str | None, typer.Argument(help="Start a new plan with this name, under .planning/.")
    ] = None,
    mode: Annotated[
        Mode | None, typer.Option(help="Set the mode. A new plan is advisory.", show_default=False)
    ] = None,
) -> None:
    """Create task_plan.md, findings.md and progress.md. No record is overwritten."""
    root, today = Path(os.environ.get("PWF_PLAN_ROOT") or Path.cwd()), date.today().isoformat()
    if not (root.is_absolute() and root.is_dir()):
        raise PuaError(f"PWF_PLAN_ROOT must be the absolute path of a folder, not {root}")
    if name:
        place = records.create(root, name, today)
    elif selected := records.select_from(root):
        place = selected
    elif plan_id := os.environ.get("PLAN_ID"):
        raise PuaError(f"PLAN_ID={plan_id} names no plan; unset it, or give a name for a new one")
    else:
        place = records.Place(root, root / records.PLAN)
    written = records.fill(place, name or root.name, today)
    for path in (place.folder / record for record in records.RECORDS):
        print(f"{'Created' if path in written else 'Kept'} {path.relative_to(root)}")
    if mode:
        records.set_mode(place, mode)
        if (actual := records.load(place).mode) != mode:
            say(f"{root / records.MODE} makes every plan of this project {actual}.")
        print(f"Mode: {actual}")


@plan.command()
def check(
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A project, a plan's folder or its file."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show where the plan stands. Nothing is changed."""
    place = _find(path)
    found = records.read(place)
    results = parse_results(files.read(place.folder / records.PROGRESS) or "")
    tests = {result: results.count(result) for result in get_args(Result)}
    report = {
        "plan": str(place.file),
        "mode": records.load(place).mode,
        "goal": found.goal,
        "phase": found.phase,
        "next_step": found.next_step,
        "phases_total": len(found.phases),
        "phases_complete": found.having("complete"),
        "phases_in_progress": found.having("in_progress"),
        "phases": [phase._asdict() for phase in found.phases],
        "tests": tests,
        "handoff": found.handoff,
    }
    if as_json:
        print(json.dumps(report, ensure_ascii=False, indent=2))
        return
    lines = [
        ("Plan", f"{place.file} ({report['mode']})"),
        ("Goal", found.goal),
        ("Next step", found.next_step),
        ("Phases", f"{report['phases_complete']} of {len(found.phases)} complete"),
        *(("", f"{phase.status:12} {phase.title}") for phase in found.phases),
        ("Tests", "{passed} passed, {failed} failed, {not_run} not run".format(**tests)),
        ("Handoff", found.handoff),
    ]
    for label, value in lines:
        print(f"{label:10} {printable(value or 'not written yet')}")


def _find(path: Path | None) -> records.Place:
    if path and not path.exists():
        raise PuaError(f"{path} does not exist")
    plan_id = os.environ.get("PLAN_ID")
    if place := records.locate(path, plan_id) if path else records.select_from(Path()):
        return place
    where = path or os.environ.get("PWF_PLAN_ROOT") or Path.cwd()
    if plan_id:
        raise PuaError(f"PLAN_ID={plan_id} names no plan in {where}")
    raise PuaError(f"no plan in {where}; start one with: pua plan init")
