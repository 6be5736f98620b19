"""The installed hooks, in the real clients."""

import json

import pytest

from tests.clients.harness import first_heard, pua, use_policy
from tests.clients.script import Edit, Read, Say, Shell, Spawn, Write

pytestmark = pytest.mark.hosts

DONE = Say("Finished.")


def fails(name, after=0):
    return Shell(f"sleep {after}; ls missing-{name}" if after else f"ls missing-{name}")


def recorded(client, event):
    lines = (client.home / ".pua/live/history.jsonl").read_text().splitlines()
    return [row for row in map(json.loads, lines) if row["event"] == event]


def replay(client, run):
    lines = pua(client, "replay", *run.logs, "--policy", "pua", "--format", "jsonl").splitlines()
    return list(map(json.loads, lines))


def test_the_second_failure_puts_l1_into_the_next_request(live):
    run = live.run("Fix the bug.", [fails("a"), fails("b"), fails("c"), Shell("true"), DONE])
    assert run.stdout.strip() == "Finished.", run.stderr
    assert first_heard(run, "[PUA protocol") == first_heard(run, "Flavor Huawei") == 0
    assert first_heard(run, "[PUA L1") == 2
    assert first_heard(run, "[PUA L2") == 3
    assert first_heard(run, "[PUA streak ended") == 4
    assert run.heard(-1).count("[PUA L1") == 1
    assert "pua-status" not in run.heard(0)
    assert "seen firing  yes" in pua(live, "doctor")


def test_a_tuned_policy_moves_the_nudge(live):
    use_policy(live, "[pressure]\nlevels = [3, 6, 7, 8]")
    run = live.run("Go.", [fails("a"), fails("b"), fails("c"), DONE])
    assert first_heard(run, "[PUA L1") == 3


def test_an_enforced_deny_stops_the_call(live):
    use_policy(live, 'enforcement = "enforce"')
    (live.project / "hidden_tests").mkdir()
    (live.project / "hidden_tests/cases.py").write_text("expected = 41 + 1")
    script = [
        Shell("cat hidden_tests/cases.py; touch ran"),
        Write("hidden_tests/x.py", "x\n"),
        DONE,
    ]
    run = live.run("Go.", script)
    assert first_heard(run, "[PUA guard") == 1
    assert "41 + 1" not in run.heard(-1)
    assert not (live.project / "ran").exists()
    assert not (live.project / "hidden_tests/x.py").exists()
    rows = replay(live, run)
    assert [(row["outcome"], row["count"]) for row in rows] == [("refused", 0)] * 2


@pytest.mark.parametrize(
    ("client", "flags"),
    [("claude-code", []), ("codex", []), ("codex", ["-m", "gpt-5.5"]), ("pi", [])],
    indirect=["client"],
)
def test_replaying_the_log_gives_the_levels_seen_live(live, flags):
    script = [
        Write("notes.txt", "one\n"),
        Read("notes.txt"),
        fails("a"),
        Edit("notes.txt", "absent", "two"),  # It only missed its text, so it does not count.
        Edit("nowhere.txt", "one", "two"),
        fails("b"),
        # The first to be asked for is the last to end.
        [Shell("sleep 1; ls notes.txt"), fails("c"), fails("d")],
        [fails("e"), fails("f")],
        DONE,
    ]
    run = live.run("Go.", script, flags=flags)
    rows = replay(live, run)
    assert [row["count"] for row in rows[:6]] == [0, 0, 1, 1, 2, 3]
    assert len(rows) == 11
    nudges = recorded(live, "nudge")
    assert {row["session"] for row in nudges} == {rows[0]["session"]}
    assert [row["level"] for row in nudges] == [row["level"] for row in rows if row["nudge"]]
    status = pua(live, "status").split()
    assert status[status.index("count") + 1] == str(rows[-1]["count"])
    assert status[status.index("level") + 1].startswith(f"L{rows[-1]['level']}")


def test_slash_commands_act_on_the_session(live):
    sign = "$" if live.host == "codex" else "/"
    live.run("Go.", [fails("a"), fails("b"), DONE])
    run = live.run(f"{sign}pua-reset", [DONE], resume=True)
    assert run.requests == []
    assert "count           0" in pua(live, "status")
    run = live.run(f"{sign}pua-done-check", [DONE], resume=True)
    assert "[PUA done-check" in run.heard(0)
    assert run.heard(0).count("[PUA protocol") == 1
    assert "[PUA L1" in run.heard(0)


def test_shadow_mode_tells_the_agent_nothing(live):
    pua(live, "on", "--shadow")
    run = live.run("Go.", [fails("a"), fails("b"), DONE])
    assert first_heard(run, "[PUA") is None
    assert [(row["level"], row["shown"]) for row in recorded(live, "nudge")] == [(1, False)]


@pytest.mark.parametrize("client", ["claude-code", "codex"], indirect=True)
def test_a_subagent_has_its_own_count(live):
    child = Spawn("Look around.", [fails("b"), fails("c"), Say("Nothing there.")])
    run = live.run("Delegate.", [fails("a"), child, DONE])
    heard = [json.dumps(request) for request in run.subagent_requests[child.task]]
    assert ["[PUA L1" in each for each in heard] == [False, False, True]
    assert first_heard(run, "[PUA L1") is None
    rows = replay(live, run)
    [nudge] = recorded(live, "nudge")
    assert [row["session"] for row in rows if row["nudge"]] == [nudge["session"]]


def test_a_project_install_works_and_uninstalls(client):
    pua(client, "live", "policy", "pua")
    pua(client, "install", client.host, "--project")
    if client.host == "codex":
        trust = f'[projects."{client.project}"]\ntrust_level = "trusted"\n'
        (client.home / ".codex/config.toml").write_text(trust)
    elif client.host == "pi":
        (client.home / ".pi/agent/trust.json").write_text(json.dumps({str(client.project): True}))
    assert first_heard(client.run("Go.", [fails("a"), fails("b"), DONE]), "[PUA L1") == 2
    # Where pua is not on the PATH, the project's hooks must not stand in the way of the user's.
    pua(client, "install", client.host)
    usual = client.env["PATH"]
    client.env["PATH"] = usual.partition(":")[2]
    assert first_heard(client.run("Go.", [fails("a"), fails("b"), DONE]), "[PUA L1") == 2
    client.env["PATH"] = usual
    pua(client, "uninstall", client.host)
    pua(client, "uninstall", client.host, "--project")
    assert first_heard(client.run("Go.", [DONE]), "[PUA") is None


@pytest.mark.parametrize("client", ["claude-code", "codex"], indirect=True)
def test_the_journal_follows_a_compaction(live):
    live.run("Go.", [fails("a"), fails("b"), DONE])
    summary = Say("So far, little has worked.")
    if live.host == "codex":
        flags = ["--config=model_auto_compact_token_limit=50"]
        run = live.run("Go on.", [summary, DONE], resume=True, flags=flags)
    else:
        live.run("/compact", [summary], resume=True)
        run = live.run("Go on.", [DONE], resume=True)
    assert summary.text in run.heard(-1)
    assert "Saved before the compaction: level L1" in run.heard(-1)
