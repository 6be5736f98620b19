"""Fresh logs of the real Gemini CLI, OpenCode and Copilot CLI, found by `--mine`."""

import pytest

import pua_lib
from tests.clients.other_clients import OTHER_CLIENTS, OpenCode2
from tests.clients.record_others import play
from tests.clients.script import Say, Shell, Spawn, Tool
from tests.conftest import require
from tests.hosts.scripted_story import check, rows

pytestmark = pytest.mark.hosts
KINDS = OTHER_CLIENTS | {"opencode-2": OpenCode2}


@pytest.fixture(params=KINDS)
def client(request, tmp_path, monkeypatch):
    kind = KINDS[request.param]
    require(kind.available(), "node, unshare and `npm install` in tests/clients")
    client = kind(tmp_path)
    monkeypatch.setenv("HOME", str(client.home))
    return client


def test_the_story_of_the_recordings(client):
    play(client)
    check(pua_lib.load(mine=True), client.host)


def test_a_user_refuses_one_command_and_cancels_the_next(client):
    client.refuse_and_cancel()
    logs = pua_lib.load(mine=True)
    person = "" if type(client) is KINDS["opencode"] else "person"
    assert rows(logs.calls, "outcome", "refused_by") == [("refused", person), ("interrupted", "")]
    # Copilot CLI also ends the turn at a refusal.
    assert len(logs.interrupts) == (2 if client.host == "copilot-cli" else 1)


@pytest.mark.parametrize("client", ["opencode", "opencode-2"], indirect=True)
def test_a_fork_counts_only_what_is_new(client):
    client.run("Go.", [Shell("exit 3"), Say("Done.")])
    client.run("Again.", [Shell("exit 4"), Say("Done.")], resume=True, flags=["--fork"])
    logs = pua_lib.load(mine=True)
    original, fork = logs.sessions.itertuples()
    assert fork.forked_from == original.session
    assert rows(logs.calls, "session", "exit_code") == [(original.session, 3), (fork.session, 4)]
    assert (len(logs.prompts), len(logs.replies)) == (2, 4)


@pytest.mark.parametrize("client", ["opencode"], indirect=True)
def test_an_upgrade_keeps_the_old_work_once_and_adds_the_new(client):
    require(OpenCode2.available(), "`npm install` in tests/clients")
    client.run("Go.", [Spawn("Look.", [Shell("exit 2"), Say("No.")]), Say("Done.")])
    client.compact("More.", Shell("exit 3"), Say("Done."))
    before = pua_lib.load(mine=True)
    client.__class__ = OpenCode2
    client.prepare()
    client.run("Again.", [Shell("exit 4"), Say("Done.")], resume=True)
    client.run("Fork.", [Shell("exit 5"), Say("Done.")], resume=True, flags=["--fork"])
    logs = pua_lib.load(mine=True)
    assert sorted(logs.calls.exit_code.dropna()) == [2, 3, 4, 5]
    assert (len(logs.sessions), len(logs.prompts)) == (3, 4)
    assert len(logs.compactions) == len(before.compactions) > 0
    assert set(before.replies.uid) < set(logs.replies.uid)
    assert len(logs.replies) == len(before.replies) + 4


@pytest.mark.parametrize("client", ["gemini-cli"], indirect=True)
def test_gemini_cli_cuts_a_long_output_and_names_a_folder(client):
    (client.project / "api").mkdir()
    elsewhere = Tool("run_shell_command", {"command": "make test", "dir_path": "api"})
    script = [Shell("seq 20000; exit 3"), Shell("cd api && make test")]
    client.run("Go.", [*script, elsewhere, Say("Done.")])
    calls = pua_lib.load(mine=True).calls
    assert rows(calls, "outcome", "exit_code")[0] == ("failed", 3)
    assert calls.folder[1] == calls.folder[2]
