"""Plan folders: choosing one, creating one, and the mode and gate counters kept beside it."""

import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pua_lib import files
from pua_lib.core.policy import Policy
from pua_lib.detect.digest import digest
from pua_lib.errors import PuaError
from pua_lib.workflows.plan.machine import Mode, PlanStop, State, step, with_mode
from pua_lib.workflows.plan.markdown import Plan, parse_plan

PLAN, FINDINGS, PROGRESS = RECORDS = ("task_plan.md", "findings.md", "progress.md")
PLANS, ACTIVE = ".planning", ".active_plan"
MODE, HOLDS, PROGRESS_AT_HOLD = ".mode", ".stop_blocks", ".gate_last_ledger"
MODE_TEXT: dict[Mode, str] = {
    "advisory": "advisory",
    "autonomous": "autonomous",
    "gated": "autonomous gate",
}
PLAN_ID = r"[A-Za-z0-9_][A-Za-z0-9._-]{0,200}"
TEMPLATES = Path(__file__).with_name("templates")


class Place(NamedTuple):
    """Where a plan is: the project, and its `task_plan.md`."""

    root: Path
    file: Path

    @property
    def folder(self) -> Path:
        return self.file.parent

    def is_record(self, path: Path) -> bool:
        return (self.root / path).resolve() in [(self.folder / name).resolve() for name in RECORDS]


def select(root: Path, plan_id: str | None = None) -> Place | None:
    """The plan with this id and no other; without one, the active, the newest or the root's."""
    if plan_id:
        return _named(root, plan_id)
    active = "".join((files.read(root / PLANS / ACTIVE) or "").split())
    return _named(root, active) or _newest(root) or _inside(root, root)


def select_from(cwd: Path) -> Place | None:
    """As `select`, steered by PWF_PLAN_ROOT and PLAN_ID."""
    root = Path(os.environ.get("PWF_PLAN_ROOT") or cwd.absolute())
    return select(root, os.environ.get("PLAN_ID")) if root.is_absolute() else None


def locate(path: Path, plan_id: str | None = None) -> Place | None:
    """The plan that a person means by a path: a project, a plan's folder or its file."""
    folder = path.parent if path.is_file() else path
    above = folder.resolve().parent
    if above.name == PLANS:
        place = Place(above.parent, path if path.is_file() else path / PLAN)
        return place if place.file.is_file() else None
    return Place(folder, path) if path.is_file() else select(path, plan_id)


def create(root: Path, name: str, date: str) -> Place:
    """A new, empty folder for a plan, made the active one."""
    plans = root / PLANS
    plans.mkdir(exist_ok=True)
    if not plans.resolve().is_relative_to(root.resolve()):
        raise PuaError(f"{plans} leads out of the project, so its plans would never be selected")
    slug = re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")[:40].rstrip("-")
    stem = f"{date}-{slug or f'untitled-{os.urandom(4).hex()}'}"
    for number in count(1):
        folder = plans / (stem if number == 1 else f"{stem}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    files.write(plans / ACTIVE, f"{folder.name}\n")
    return Place(root, folder / PLAN)


def fill(place: Place, title: str, date: str) -> list[Path]:
    """Write the records that are missing, and name them. None is ever overwritten."""
    written = []
    for name in RECORDS:
        template = (TEMPLATES / name).read_text(encoding="utf-8")
        path = place.folder / name
        with suppress(FileExistsError), path.open("x", encoding="utf-8", errors="replace") as file:
            file.write(template.format(title=" ".join(title.split()), date=date))
            written.append(path)
    return written


def read(place: Place) -> Plan:
    return parse_plan(files.read(place.file) or "")


def progress(place: Place) -> str:
    """A mark that changes with progress: the ledgers' length or, with no ledger, the records."""
    if ledgers := list(place.folder.glob("ledger-*.jsonl")):
        return str(sum(ledger.read_bytes().count(b"\n") for ledger in ledgers))
    return digest("".join(files.read(place.folder / name) or "" for name in RECORDS))


def load(place: Place) -> State:
    asked = " ".join(files.read(folder / MODE) or "" for folder in (place.folder, place.root))
    holds = (files.read(place.folder / HOLDS) or "").strip()
    return State(
        mode="gated" if "gate" in asked else "autonomous" if "autonomous" in asked else "advisory",
        holds=int(holds) if re.fullmatch("[0-9]{1,18}", holds) else 0,
        progress_at_hold=(files.read(place.folder / PROGRESS_AT_HOLD) or "").strip() or None,
    )


def set_mode(place: Place, mode: Mode) -> None:
    with files.locked(place.folder):
        before = load(place)
        files.write(place.folder / MODE, f"{MODE_TEXT[mode]}\n")
        _save_counters(place, before, with_mode(before, mode))


def apply(place: Place, stop: PlanStop, policy: Policy) -> tuple[State, str]:
    """Step the plan's gate. The three records are only read."""
    with files.locked(place.folder):
        before = load(place)
        state, verdict = step(before, stop, policy)
        _save_counters(place, before, state)
    return state, verdict


def _save_counters(place: Place, before: State, state: State) -> None:
    if state.holds != before.holds:
        files.write(place.folder / HOLDS, f"{state.holds}\n")
    if state.progress_at_hold != before.progress_at_hold:
        files.write(place.folder / PROGRESS_AT_HOLD, f"{state.progress_at_hold or ''}\n")


def _named(root: Path, plan_id: str) -> Place | None:
    return _inside(root, root / PLANS / plan_id) if re.fullmatch(PLAN_ID, plan_id) else None


def _newest(root: Path) -> Place | None:
    places = (_named(root, folder.name) for folder in sorted((root / PLANS).glob("*")))
    return max(filter(None, places), key=lambda place: place.folder.stat().st_mtime, default=None)


def _inside(root: Path, folder: Path) -> Place | None:
    file = folder / PLAN
    found = file.is_file() and file.resolve().is_relative_to(root.resolve())
    return Place(root, file) if found else None
