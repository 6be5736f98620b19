import pytest

from pua_lib import PuaError, ingest, load
from tests.samples import Claude


def owners(logs):
    return logs.sessions.set_index("session").person.fillna("").to_dict()


@pytest.fixture
def log(tmp_path):
    def write(name, calls=1):
        session = Claude(name).prompt(name)
        for number in range(calls):
            session.shell(f"make {name}{number}")
        return session.write(tmp_path / f"{name}.jsonl")

    return write


def test_merging_keeps_whose_logs_they_are(tmp_path, log):
    one, two, bare, team = (tmp_path / name for name in ("one", "two", "bare", "team"))
    ingest(log("a"), store=one, person="Dev")
    ingest(log("b"), store=two, person=" ops@example.org ")
    ingest(log("c"), store=bare)
    for _ in range(2):
        found = owners(ingest(one, two, bare, store=team, person="ci"))
        assert (found["a"], found["c"], found["b"][:8]) == ("Dev", "ci", "[email]#")
    assert list(owners(load(team, person=["dev", "ops@example.org"]))) == ["a", "b"]
    assert list(owners(load(one, two, person="DEV"))) == ["a"]
    with pytest.raises(PuaError, match=r"matches person de; persons here: .*Dev"):
        load(team, person="de")
    shared = load(team, no_text=True).sessions.person
    assert shared.str.startswith("#").all() and shared.nunique() == 3


@pytest.mark.parametrize("calls", [1, 2, 3], ids=["cut short", "unchanged", "grown"])
def test_a_name_lasts_until_its_log_is_given_another(tmp_path, log, calls):
    store = tmp_path / "store"
    ingest(log("a", 2), log("b"), store=store)
    assert owners(ingest(tmp_path / "a.jsonl", store=store, person="dve")) == {"a": "dve", "b": ""}
    assert owners(ingest(log("a", calls), store=store))["a"] == "dve"
    assert owners(ingest(tmp_path / "a.jsonl", store=store, person="dev")) == {"a": "dev", "b": ""}


def test_a_copy_without_a_name_takes_none_away(tmp_path, log):
    ingest(log("a"), store=tmp_path / "named", person="dev")
    ingest(log("a", 3), store=tmp_path / "longer")
    for paths in (("named", "longer"), ("longer", "named"), ("named", "a.jsonl")):
        assert owners(load(*(tmp_path / name for name in paths))) == {"a": "dev"}


def test_the_commands(pua, tmp_path, log):
    store = tmp_path / "store"
    assert "is empty" in pua("ingest", log("a"), "-o", store, "--person", " ").stderr
    ingest(log("b"), store=store, person="ops")
    assert "2 sessions" in pua("ingest", log("a"), "-o", store, "--person", "dev").stdout
    assert "1 of 2 sessions" in pua("forget", store, "--person", "ops", "--yes").stdout
    assert owners(load(store)) == {"a": "dev"}
