import json
from pathlib import Path

import pytest

from pua_lib import Monitor, history
from pua_lib.live import sessions
from tests.session import story


@pytest.fixture(params=["84d0e0f", "21e8d22"])
def old(request, home):
    fixture = json.loads(Path(__file__).with_name(f"{request.param}.json").read_bytes())
    for name, text in fixture["files"].items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    return fixture


def test_sessions_trials_and_monitors_go_on_as_they_would_have(old, home):
    heard = json.loads(json.dumps(old["heard"]).replace("Flavour", "Flavor"))
    assert story.second_half(home, old["monitors"]) == heard
    assert history.records()["stuck"].resolved is False
    assert not (home / ".pua/live/problems.jsonl").exists()


def test_old_excerpts_lose_their_values(old, home):
    assert story.SECRET in str(old["files"])
    assert story.SECRET not in str(list(sessions.newest_first()))
    for saved in old["monitors"].values():
        assert story.SECRET in saved
        assert story.SECRET not in Monitor.restore(saved, trial=home / "trial.jsonl").save()
