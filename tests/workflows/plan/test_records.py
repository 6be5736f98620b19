import os
from pathlib import Path

import pytest

from pua_lib.policies import load_policy
from pua_lib.workflows.plan import records
from pua_lib.workflows.plan.machine import PlanStop

POLICY = load_policy()


def new(root, name):
    place = records.create(root, name, "2026-01-02")
    records.fill(place, name, "2026-01-02")
    return place


def stop(place):
    event = PlanStop(records.read(place).having("in_progress"), records.progress(place))
    state, verdict = records.apply(place, event, POLICY)
    return state.holds if verdict == "held" else verdict


def test_selection_goes_id_active_newest_root(tmp_path):
    assert records.select(tmp_path) is None
    (tmp_path / "task_plan.md").touch()
    assert records.select(tmp_path).folder == tmp_path
    a, b, c = (new(tmp_path, name) for name in "abc")
    active = tmp_path / ".planning/.active_plan"
    assert records.select(tmp_path) == c
    active.write_bytes(b"\xef\xbb\xbf 2026-01-02-a\r\n")
    assert records.select(tmp_path) == a
    assert records.select(tmp_path, "2026-01-02-b") == b
    assert records.select(tmp_path, "absent") is None
    active.write_text("..")
    for place, modified in ((a, 1), (b, 2), (c, 2)):
        os.utime(place.folder, (modified, modified))
    assert records.select(tmp_path) == b


def test_the_environment_steers_selection(tmp_path, home, monkeypatch):
    a, b = new(tmp_path, "a"), new(tmp_path, "b")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWF_PLAN_ROOT", str(tmp_path))
    assert records.select_from(home) == b
    monkeypatch.setenv("PLAN_ID", a.folder.name)
    assert records.select_from(home) == a
    monkeypatch.setenv("PWF_PLAN_ROOT", ".")
    assert records.select_from(tmp_path) is None


def test_a_plan_outside_the_project_is_not_selected(tmp_path, home):
    (tmp_path / ".planning").mkdir()
    (tmp_path / ".planning/link").symlink_to(new(home, "a").folder)
    assert records.select(tmp_path) is None


def test_names_never_clash(tmp_path):
    names = [new(tmp_path, name).folder.name for name in ("A b", "../a-b", "a  b!", "修复")]
    assert names[:3] == ["2026-01-02-a-b", "2026-01-02-a-b-2", "2026-01-02-a-b-3"]
    assert names[3].startswith("2026-01-02-untitled-")
    assert new(tmp_path, "a" * 39 + " b").folder.name == "2026-01-02-" + "a" * 39


def test_the_gate_counts_on_disk_and_only_reads_the_records(tmp_path):
    place = new(tmp_path, "a")
    before = records.progress(place)
    assert stop(place) == "not_gated"
    assert {path.name for path in place.folder.iterdir()} == set(records.RECORDS)
    records.set_mode(place, "gated")
    assert (place.folder / ".mode").read_text() == "autonomous gate\n"
    assert [stop(place), stop(place)] == [1, "no_progress"]
    assert records.progress(place) == before
    (place.folder / "progress.md").write_text("more")
    assert stop(place) == 2
    (place.folder / "ledger-main.jsonl").write_text("{}\n")
    assert [stop(place), (place.folder / ".gate_last_ledger").read_text()] == [3, "1\n"]
    records.set_mode(place, "gated")
    assert stop(place) == 1


@pytest.mark.parametrize(("counter", "expected"), [("junk", 1), ("20\r\n", "cap_reached")])
def test_the_roots_mode_gates_every_plan(tmp_path, counter, expected):
    place = new(tmp_path, "a")
    (tmp_path / ".mode").write_text("autonomous gate", encoding="utf-16")
    (place.folder / ".stop_blocks").write_text(counter)
    assert stop(place) == expected


def test_only_the_plans_own_files_are_its_records(tmp_path):
    place = new(tmp_path, "a")
    assert place.is_record(place.folder / "progress.md")
    assert not place.is_record(Path("progress.md"))
