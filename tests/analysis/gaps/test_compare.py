import numpy as np
import pandas as pd
from pytest import approx

from benchmarks.verdicts import WORLDS, called_gone, verdicts
from pua_lib import compare_gaps
from pua_lib.analysis.gaps.chance import is_gone
from tests.analysis.gaps.logs import DAY, missing
from tests.samples import START, Claude

CUT = "2025-10-20"


def sessions(folder, day, count, hits):
    """Sessions of four calls, of which `hits` meet the gap."""
    for number in range(count):
        log = Claude(f"{folder}-{day}-{number}", cwd=f"/work/{folder}", start=START + day * DAY)
        for call in range(4):
            missing(log, "jq") if call < hits else log.shell(f"git log -{call}")
        yield log


def test_a_fix_shows_as_a_fall(load):
    row = compare_gaps(load(*sessions("a", 0, 8, 1), *sessions("a", 20, 8, 0)), CUT).iloc[0]
    assert (row.verdict, row.rate_before, row.rate_after, row.low) == ("fell", 250, 0, 0)
    # Wilson's upper bound for 0 of 8, as odds.
    assert row.high == approx(1.96**2 / 8, abs=0.001)


def test_a_shift_of_work_to_another_project_is_no_fall(load):
    before = *sessions("a", 0, 8, 2), *sessions("b", 0, 1, 0)
    after = *sessions("a", 20, 3, 2), *sessions("b", 20, 9, 0)
    row = compare_gaps(load(*before, *after), CUT).iloc[0]
    assert (row.verdict, row.ratio, row.calls_after) == ("no clear change", approx(1), 12)


def test_one_bad_session_or_no_later_work_is_too_little(load):
    burst = *sessions("a", 0, 1, 4), *sessions("a", 1, 5, 0), *sessions("a", 20, 6, 0)
    assert compare_gaps(load(*burst), CUT).verdict.tolist() == ["too little data"]
    assert compare_gaps(load(*burst), "2030-01-01").verdict.tolist() == ["too little data"]


def test_a_useless_fix_seldom_works_and_its_gap_is_seldom_gone():
    random, worlds = np.random.default_rng(1), [it for it in WORLDS.values() if it.left == 1]
    assert np.mean([verdicts(world, random, (60,)) == ["worked"] for world in worlds * 25]) < 0.04
    assert np.mean([gone for world in worlds * 3 for gone in called_gone(world, random)]) < 0.04


def test_a_real_fix_mostly_works_and_its_gap_is_gone():
    random, world = np.random.default_rng(1), WORLDS["removes the gap"]
    assert np.mean([verdicts(world, random, (80,)) == ["worked"] for _ in range(20)]) > 0.5
    assert np.mean(called_gone(world, random)) > 0.4


def test_a_little_work_on_many_days_does_not_make_a_gap_gone():
    busy = [(day, call == 0) for day in range(10) for call in range(40)]
    for calls, gone in (1, False), (40, True):
        quiet = [(day, False) for day in range(10, 30)] * calls
        assert is_gone(pd.DataFrame(busy + quiet, columns=["day", "is_hit"])) is gone
