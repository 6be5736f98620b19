"""The logs that the real clients write, read back."""

import json

import pytest

import pua_lib
from pua_lib.core.events import Offer, Reply
from tests.clients.harness import first_heard, pua
from tests.clients.script import Code, Edit, Read, Say, Shell, Spawn, Write
from tests.hosts.reading import only, outcomes, read, story

pytestmark = pytest.mark.hosts

DONE = Say("Done.")
RUNNING = ("shell", "running", None)
REFUSING_EXTENSION = """
export default (pi) => pi.on("tool_call", ({ input }) =>
  input.path === "frozen.txt" ? { block: true, reason: "Ask the owner first." } : undefined);
"""


def events_in(log):
    [(_, events)], problems = read(log)
    assert problems == []
    return events


@pytest.mark.parametrize("client", ["pi"], indirect=True)
def test_calls_in_pis_scripts_count_live_and_in_the_log(live):
    script = [
        Code('await tools.write({path: "a", content: "x"}); await tools.bash({command: "ls b"})'),
        Code('return await tools.bash({command: "seq 1000; exit 3"})'),
        Code('await tools.bash({command: "seq 2000; exit 4"})'),
        Code('await tools.read({path: "absent"})'),
        Code("nonsense("),
        DONE,
    ]
    run = live.run("Go.", script, flags=["--tools", "+codemode"])
    events = events_in(run.logs[0])
    assert outcomes(events) == [
        ("edit", "ok", None),
        ("shell", "failed", 2),
        ("shell", "failed", 3),
        ("shell", "failed", None),
        ("read", "failed", None),
        ("other", "failed", None),
    ]
    assert {"bash", "codemode"} <= {offer.tool for offer in only(events, Offer)}
    assert [first_heard(run, f"[PUA L{level}") for level in (1, 2, 3)] == [2, 3, None]
    rows = map(
        json.loads,
        pua(live, "replay", *run.logs, "--policy", "pua", "--format", "jsonl").splitlines(),
    )
    assert [row["level"] for row in rows] == [0, 0, 1, 2, 2, 2]


@pytest.mark.parametrize("client", ["pi"], indirect=True)
def test_an_extensions_refusal_is_told_from_pis_own_errors(client):
    (client.home / "freeze.ts").write_text(REFUSING_EXTENSION)
    script = [Write("frozen.txt", "x"), Read("frozen.txt"), Write("a.txt", "x\nx\n")]
    script += [Edit("a.txt", "y", "z"), Edit("a.txt", "x", "z"), Edit("b.txt", "x", "z")]
    script += [Write("a.txt/c", "x"), Read("b.txt"), DONE]
    run = client.run("Go.", script, flags=["--extension", str(client.home / "freeze.ts")])
    found = [call.outcome for call in only(events_in(run.logs[0]))]
    assert found == ["refused", "refused", "ok", *["failed"] * 5]


@pytest.mark.parametrize("client", ["codex"], indirect=True)
def test_a_command_that_codexs_rules_forbid_is_refused(client):
    (client.home / ".codex/rules").mkdir()
    rule = 'prefix_rule(pattern=["touch"], decision="forbidden")'
    (client.home / ".codex/rules/default.rules").write_text(rule)
    slow = 'text((await tools.exec_command({cmd: "sleep 20", yield_time_ms: 250})).output)'
    run = client.run("Go.", [Shell("touch a"), Shell("exit 3"), Code(slow), DONE])
    found = outcomes(events_in(run.logs[0]))
    assert found[:3] == [("shell", "refused", None), ("shell", "failed", 3), RUNNING]


@pytest.mark.parametrize("client", ["claude-code"], indirect=True)
def test_claude_codes_printed_stream_agrees_with_its_session_files(client, tmp_path):
    script = [Shell("ls absent"), Spawn("Look around.", [Shell("ls gone"), DONE]), DONE, DONE]
    flags = ["--output-format", "stream-json", "--verbose", "--include-partial-messages"]
    run = client.run("Go.", script, flags=flags)
    (tmp_path / "printed").write_text(run.stdout)
    printed, problems = read(tmp_path / "printed")
    saved = {each.session: events for log in run.logs for each, events in read(log).sessions}
    assert problems == []
    assert {session.session for session, _ in printed} == saved.keys()
    for session, events in printed:
        facts = [(c.uid, c.outcome, c.exit_code, c.child) for c in only(events)]
        own = only(saved[session.session])
        assert facts == [(c.uid, c.outcome, c.exit_code, c.child) for c in own]
    main, events = printed[0]
    tokens = [sum(r.output_tokens for r in only(e, Reply)) for e in (events, saved[main.session])]
    assert tokens[0] == tokens[1] > 0
    assert story(events).endswith("Stop")


@pytest.mark.parametrize("client", ["codex"], indirect=True)
def test_a_reverted_thread_is_one_session(client):
    run = client.talk(["One.", "Two.", 1, "Three.", "Four.", 3, "Five.", 0, "Six."], [])
    logs = pua_lib.load(*run.logs)
    assert (len(run.logs), len(logs.sessions), len(logs.prompts)) == (4, 1, 6)
    assert len(logs.replies) == len(run.requests)


@pytest.mark.parametrize("client", ["claude-code"], indirect=True)
def test_a_compaction_and_a_saved_output_belong_to_their_session(client):
    runs = client.run("Go.", [Shell("seq 60000"), DONE]), client.run("/compact", [], resume=True)
    logs = pua_lib.load(client.home / ".claude/projects")
    assert (len(logs.sessions), len(logs.problems)) == (1, 0)
    assert len(logs.replies) == sum(len(run.requests) for run in runs)


@pytest.mark.parametrize("client", ["codex"], indirect=True)
def test_a_rollout_and_its_printed_output_are_one_session(client, tmp_path):
    run = client.run("Go.", [Shell("ls absent"), Shell("ls"), DONE], flags=["--json"])
    (tmp_path / "printed").write_text(run.stdout)
    alone, both = pua_lib.load(*run.logs), pua_lib.load(*run.logs, tmp_path / "printed")
    assert len(pua_lib.load(tmp_path / "printed").calls) == 2
    assert both.sessions.equals(alone.sessions)
    assert both.calls.equals(alone.calls)
