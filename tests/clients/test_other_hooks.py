"""The hooks in Gemini CLI and Copilot CLI, and Claude Code's hooks when Copilot CLI runs them."""

import json

import pytest

from tests.clients.harness import first_heard, pua, use_policy
from tests.clients.other_clients import write
from tests.clients.script import Edit, Read, Say, Shell, Spawn, Tool, Write
from tests.clients.test_live import DONE, fails, recorded, replay

pytestmark = pytest.mark.hosts
both = pytest.mark.parametrize("client", ["gemini-cli", "copilot-cli"], indirect=True)
copilot = pytest.mark.parametrize("client", ["copilot-cli"], indirect=True)


def replayed(client, run):
    """The rows of the client's log, after checking that the hooks decided as they say."""
    rows = replay(client, run)
    nudges = [(row["session"], row["level"]) for row in rows if row["nudge"]]
    live = [(row["session"], row["level"]) for row in recorded(client, "nudge")]
    assert nudges and sorted(live) == sorted(nudges)
    for session, last in {row["session"]: row for row in rows}.items():
        status = pua(client, "status", "--session", session).split()
        assert status[status.index("count") + 1] == str(last["count"])
    return rows


def trust(client):
    # Copilot CLI looks for hooks at the nearest `.git`, and Codex's sandbox may leave one in /tmp.
    (client.project / ".git").mkdir()
    write(
        client.home / ".copilot/config.json", json.dumps({"trustedFolders": [str(client.project)]})
    )


@both
def test_nudges_arrive_at_once_and_as_the_log_replays(live):
    notes, nowhere = str(live.project / "notes.txt"), str(live.project / "nowhere.txt")
    child = Spawn("Look around.", [fails("x"), fails("y"), Say("Nothing there.")])
    script = [
        Write(notes, "one\n"),
        fails("a"),
        Edit(nowhere, "one", "two"),
        fails("b"),
        # The first to be asked for is the last to end.
        [Shell("sleep 3; ls notes.txt"), fails("c"), fails("d")],
        Shell("true"),
        [fails("e"), fails("e")],
        child,
        Tool("no_such_tool", {}),
        Read(nowhere),
        Shell("touch refused"),
        fails("f"),
        DONE,
    ]
    run = live.run("Fix the bug.", script)
    heard = [first_heard(run, f"[PUA {title}") for title in ("protocol", "L1", "L2")]
    assert heard == [0, 3, 4], run.stderr
    told = ["[PUA L1" in json.dumps(each) for each in run.subagent_requests[child.task]]
    assert told == [False, False, True]
    rows = replayed(live, run)
    assert (len(rows), len({row["session"] for row in rows})) == (17, 2)
    assert "seen firing  yes" in pua(live, "doctor")


@both
def test_the_guard_warns_and_under_enforce_blocks(live):
    write(live.project / "hidden_tests/cases.py", "expected = 41 + 1")
    script = [Shell("cat hidden_tests/cases.py"), DONE]
    run = live.run("Go.", script)
    assert first_heard(run, "[PUA guard") == first_heard(run, "41 + 1") == 1
    use_policy(live, 'enforcement = "enforce"')
    run = live.run("Go.", [Write(str(live.project / "hidden_tests/x.py"), "x\n"), *script])
    assert (first_heard(run, "[PUA guard"), first_heard(run, "41 + 1")) == (1, None)
    assert not (live.project / "hidden_tests/x.py").exists()
    rows = replay(live, run)
    assert [row["outcome"] for row in rows] == ["refused"] * 2


@both
def test_prompts_and_commands_reach_the_session(live):
    sign = "$" if live.host == "copilot-cli" else "/"
    live.run("Mend the parser.", [fails("a"), DONE])
    run = live.run("Why does this still not work? Try harder!", [fails("b"), DONE], resume=True)
    assert run.heard(0).count("[PUA protocol") == 1
    assert "Mend the parser." in run.heard(0) and "[PUA L1 frustration" in run.heard(0)
    last, nudge = replay(live, run)[-1], recorded(live, "nudge")[-1]
    assert (last["session"], last["level"]) == (nudge["session"], nudge["level"])
    run = live.run(f"{sign}pua-loop start Mend it", [DONE], resume=True)
    assert (run.requests, "workflows do not run in" in run.stdout + run.stderr) == ([], True)


@both
def test_a_project_install_works_and_uninstalls(client):
    theirs = '{\n  // Mine.\n  "ui": {"hideTips": true}\n}\n'
    write(client.project / ".gemini/settings.json", theirs)
    trust(client)
    pua(client, "live", "policy", "pua")
    pua(client, "install", client.host, "--project")
    assert first_heard(client.run("Go.", [fails("a"), fails("b"), DONE]), "[PUA L1") == 2
    assert "enabled      yes" in pua(client, "doctor")
    pua(client, "uninstall", client.host, "--project")
    assert (client.project / ".gemini/settings.json").read_text() == theirs
    assert first_heard(client.run("Go.", [DONE]), "[PUA") is None


@copilot
@pytest.mark.parametrize("own", [False, True], ids=["alone", "beside its own"])
def test_copilot_runs_claude_codes_hooks_as_itself(client, own):
    trust(client)
    pua(client, "live", "policy", "pua")
    pua(client, "install", "claude-code", "--project")
    if own:
        pua(client, "install", "copilot-cli")
        pua(client, "install", "copilot-cli", "--project")
    child = Spawn("Look around.", [fails("x"), Say("Nothing there.")])
    run = client.run(
        "Go.", [fails("a"), fails("b"), [fails("c"), fails("c")], child, fails("d"), DONE]
    )
    assert first_heard(run, "[PUA L1") == 2
    assert [run.heard(-1).count(f"[PUA {title}") for title in ("protocol", "L1")] == [1, 1]
    replayed(client, run)
    parts = {part.split()[0]: part for part in pua(client, "doctor").split("\n\n")}
    assert "seen firing  never" in parts["claude-code"]
    assert "seen firing  yes" in parts["copilot-cli"]
    assert "none" in parts["Problems"]


@copilot
def test_a_background_command_counts_once_when_it_ends(live):
    def started(name, command):
        return Tool(
            "bash", {"command": command, "description": "x", "mode": "async", "shellId": name}
        )

    script = [
        started("polled", "sleep 3; ls missing-a"),
        Tool("read_bash", {"shellId": "polled", "delay": 30}),
        started("left", "sleep 2; ls missing-b"),
        Tool("glob", {"pattern": "*"}),
        Say("Waiting."),
        DONE,
    ]
    assert replayed(live, live.run("Go.", script))[-1]["count"] == 2


@copilot
def test_hooks_from_another_machine_deny_nothing(live):
    file = live.home / ".copilot/hooks/pua-lib.json"
    file.write_text(file.read_text().replace('"bash": "/', '"bash": "/elsewhere/'))
    live.run("Go.", [Shell("date > ran"), DONE])
    assert (live.project / "ran").exists()
    assert "calls another copy of pua" in pua(live, "doctor")


@both
def test_a_project_install_is_silent_without_pua_and_not_doubled_beside_the_users(client):
    trust(client)
    pua(client, "live", "policy", "pua")
    pua(client, "install", client.host, "--project")
    usual = client.env["PATH"]
    client.env["PATH"] = usual.partition(":")[2]
    run = client.run("Go.", [fails("a"), fails("b"), DONE])
    assert "missing-b" in run.heard(-1) and first_heard(run, "[PUA") is None
    assert "not found" not in run.stdout + run.stderr
    client.env["PATH"] = usual
    pua(client, "install", client.host)
    run = client.run("Go.", [fails("a"), fails("b"), DONE])
    assert [run.heard(-1).count(f"[PUA {title}") for title in ("protocol", "L1")] == [1, 1]
