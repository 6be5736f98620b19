import csv
import gzip

import pytest

from pua_lib.core.events import Call, Reply
from pua_lib.detect.digest import digest
from pua_lib.hosts import source
from pua_lib.hosts.read import Problem
from tests.hosts.reading import FORMATS, HOSTS, only, outcomes, read, sample, story, uids
from tests.samples import Atif, Claude, Codex, CodexExec, Pi


@pytest.mark.parametrize("host", HOSTS)
def test_every_host_tells_the_same_story(session_of, host):
    session, events = session_of(sample(host))
    assert (session.model, story(events)) == ("model-a", "Prompt Call Call Stop")
    assert outcomes(events)[0] == ("shell", "failed", 2)
    assert [reply[3:6] for reply in only(events, Reply)] == [(100, 50, 20)] * 3
    assert session.started < session.ended


@pytest.mark.parametrize("host", FORMATS)
def test_unrelated_logs_share_no_uid(events_of, host):
    assert not uids(events_of(sample(host))) & uids(events_of(sample(host, "two")))


@pytest.mark.parametrize("host", [Claude, Codex, Pi])
def test_bad_lines_are_counted_and_cost_nothing_else(tmp_path, events_of, host):
    log = sample(host)
    noise = 'junk\n{"type": "novel"}\n{"type": "a secret"}\n[1]\n' + '{"a":' * 100_000 + "\n"
    (tmp_path / "a").write_text(noise + log.text() + '{"type": "us', encoding="utf-8")
    [(_, events)], problems = read(tmp_path / "a")
    assert events == events_of(log)
    assert problems == [
        Problem("broken_line", "JSON that is nested too deeply", 1),
        Problem("broken_line", "not a complete JSON object", 3),
        Problem("unknown_record", "(no type name)", 1),
        Problem("unknown_record", "novel", 1),
    ]


def test_a_bad_field_or_byte_does_not_cost_the_record(tmp_path):
    log = Claude().shell("make BYTE HALF", 2)
    log.records[0] |= {"cwd": [7], "isMeta": None}
    data = log.text().encode().replace(b"BYTE", b"\xff").replace(b"HALF", rb"\ud83d")
    (tmp_path / "a").write_bytes(data)
    [(_, events)], problems = read(tmp_path / "a")
    assert only(events)[0].input == digest("make \ufffd ?")
    detail = "the field cwd has an unexpected value and was left out"
    assert problems == [Problem("broken_line", detail, 1)]


def test_a_record_appended_to_a_cut_line_is_kept(tmp_path):
    *before, last = Codex().shell("make", 2).text().splitlines(keepends=True)
    (tmp_path / "a").write_text("".join([*before, last[:60], last]))
    [(_, events)], [problem] = read(tmp_path / "a")
    assert (outcomes(events), problem.kind) == ([("shell", "failed", 2)], "broken_line")


def test_a_cut_archive_gives_what_it_holds(tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress(sample(Claude).text().encode())[:-8])
    [(_, events)], [problem] = read(tmp_path / "a")
    assert (len(only(events)), problem.kind) == (2, "broken_line")


@pytest.mark.parametrize("host", [Claude, Codex, Pi])
def test_halves_of_calls_are_counted(tmp_path, host):
    log = host().prompt("go").shell("make")
    log.records.pop()
    rest = host(start=log.now)
    rest.calls = 5
    log.records.append(rest.shell("ls").records[-1] | {"uuid": "last"})
    [(_, events)], problems = read(log.write(tmp_path / "a"))
    assert only(events) == []
    assert [problem.kind for problem in problems] == ["orphan_result", "unanswered_call"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"\x89PNG\0\xff", "not a log"),
        (b'{\n"name": "package"}', "not a log"),
        (b'{\n"info": {"mini_version": "2', "cut short"),
        (b"\x1f\x8bjunk", "compressed data"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 20, "compressed data"),
        (b'{"type": "summary", "leafUuid": "x"}', "no conversation"),
        (b"x" * 2000, "larger than"),
        (None, "cannot be read"),
    ],
)
def test_what_is_no_log_is_skipped_with_a_reason(tmp_path, monkeypatch, data, reason):
    monkeypatch.setattr(source, "MAX_RECORD_BYTES", 1000)
    if data is not None:
        (tmp_path / "a").write_bytes(data)
    sessions, [problem] = read(tmp_path / "a")
    assert (sessions, problem.kind) == ([], "skipped")
    assert reason in problem.detail


FAILURES = ["ok", "failed", "failed", "failed", "failed", "ok", "refused", "ok", "failed"]


@pytest.mark.parametrize("name", ["claude-code", "codex", "codex/direct-tools"])
def test_recordings_of_one_script_agree(recordings, name):
    [(_, events)], problems = read(recordings / name / "session.jsonl")
    calls = only(events)[:9]
    assert problems == []
    assert [call.outcome for call in calls] == FAILURES
    assert [call.kind for call in calls] == ["shell"] * 7 + ["edit"] * 2
    assert [call.exit_code for call in calls[1:4]] == [1, 127, 3]
    # The marks are those of a sub-agent that works on after its call.
    assert story(events).replace("Call ", "").replace("Mark ", "") == "Prompt Stop Stop"


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_recorded_sub_agents_link_both_ways(recordings, name):
    [(parent, events)], _ = read(recordings / name / "session.jsonl")
    [(child, own)], _ = read(recordings / name / "subagent.jsonl")
    assert (child.parent, story(own)) == (parent.session, "Call Stop")
    assert [call.child for call in only(events) if call.child] == [child.session]


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("codex/parallel", [4, 5, 6, 7]),
        ("claude-code/background", [0, None, None]),
        ("pi", [1, 1, 1, None]),
    ],
)
def test_recorded_exit_codes(recordings, name, codes):
    [(_, events)], _ = read(recordings / name / "session.jsonl")
    assert [call.exit_code for call in only(events)] == codes


HARMLESS = {"unanswered_call", "orphan_result", "unknown_outcomes"}


def test_non_zero_exits_agree_with_an_independent_reader(corpus, monkeypatch):
    """That reader counts neither late outcomes nor codes that a Codex script prints."""

    def undetected(exchanges, _):
        return [Call(tool=it.tool, outcome=it.outcome, exit_code=it.exit_code) for it in exchanges]

    # The detectors take most of the time, and have no say in this.
    monkeypatch.setattr("pua_lib.hosts.transcript.observe_calls", undetected)
    monkeypatch.setattr("pua_lib.hosts.transcript.waste_facts", lambda *_: {})
    with (corpus / "nonzero_exits.csv").open(encoding="utf-8") as file:
        expected = {row["file"]: int(row["nonzero_exits"]) for row in csv.DictReader(file)}
    found = {}
    for name in expected:
        sessions, problems = read(corpus / name)
        assert {problem.kind for problem in problems} <= HARMLESS
        calls = [call for _, events in sessions for call in only(events) if call.exit_code]
        found[name] = sum(not call.late and call.tool not in ("exec", "wait") for call in calls)
    assert found == expected


@pytest.mark.parametrize("host", [Atif, CodexExec])
def test_a_run_that_goes_on_keeps_its_calls(host, tmp_path):
    log = host("0b6f1c52-93ad-4e77-8c41-5d2e9a7f30be").shell("make", 2).shell("make", 2)
    [(_, before)], _ = read(log.write(tmp_path / "run"))
    [(_, after)], _ = read(log.shell("make", 2).write(tmp_path / "run"))
    assert only(after)[:2] == only(before)
    assert len(uids(only(after))) == 3


def test_a_log_that_tells_little_says_so(tmp_path):
    def kinds(log):
        return [(each.kind, each.count) for each in read(log.write(tmp_path / "a")).problems]

    chat, agent, silent = Claude(), Claude().prompt("Go."), Codex().shell("ls")
    for _ in range(3):
        chat.prompt("Why?").say("Because.")
        agent.reply({"type": "future_tool_use"})
        silent.call("exec", 'tools.exec_command({cmd: "make"})', "Script completed\nOutput:\n")
    assert kinds(chat) == []
    assert kinds(agent) == [("no_calls", 1)]
    assert kinds(silent) == [("unknown_outcomes", 3)]
    assert kinds(silent.shell("ls").shell("ls")) == []
