import time

import pytest

from pua_lib import PuaError, load
from tests.samples import Claude


@pytest.fixture
def projects(tmp_path, home):
    folders = {
        "ann": "/Users/ann/shop",
        "anna": "/Users/anna/shop",
        "own": home / "shop",
        "below": home / "shop/web",
        "secret": home / "shop-secret",
        "dee": "C:\\Users\\dee\\shop",
    }
    for name, folder in folders.items():
        Claude(name, cwd=str(folder)).prompt(name).shell("ls").write(tmp_path / f"{name}.jsonl")
    (home / "shop").mkdir()
    return lambda name: sorted(load(tmp_path, project=name).sessions.session)


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("/Users/ann", ["ann"]),
        ("/Users/anna/", ["anna"]),
        ("c:/users/dee", ["dee"]),
        (".", ["below", "own"]),
        ("~/shop", ["below", "own"]),
        ("../shop-secret", ["secret"]),
        ("~", ["below", "own", "secret"]),
        ("secret", ["secret"]),
    ],
)
def test_a_path_means_its_folder_and_no_other(projects, home, monkeypatch, name, kept):
    monkeypatch.chdir(home / "shop")
    assert projects(name) == kept


@pytest.mark.parametrize("name", ["/Users/nobody/", "/home/nobody", "C:\\Users\\nobody", "", [""]])
def test_nobodys_folder_holds_nobodys_sessions(projects, name):
    with pytest.raises(PuaError, match=r"none of the 6 sessions|is empty"):
        projects(name)


@pytest.fixture
def in_tokyo(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs tzset")
def test_a_date_is_in_the_users_time_zone(tmp_path, in_tokyo):
    evening = 1_772_395_200  # 2026-03-01T20:00Z, which is the next morning in Tokyo.
    Claude(start=evening).prompt("Go").shell("ls").write(tmp_path / "a.jsonl")
    assert len(load(tmp_path, since="2026-03-02", until="2026-03-02").sessions) == 1
    for filters in ({"until": "2026-03-01"}, {"since": "2026-03-02T00:00Z"}):
        with pytest.raises(PuaError, match="none of the"):
            load(tmp_path, **filters)
