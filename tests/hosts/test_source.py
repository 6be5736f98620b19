"""Files as they really are, and the limits."""

import gzip
import json
import os
import tracemalloc

import pytest

import pua_lib
from pua_lib.core.events import Call, Stop
from pua_lib.core.policy import TextSettings
from pua_lib.hosts import source
from pua_lib.hosts.read import Problem, read_log
from pua_lib.hosts.transcript import Transcript
from tests.hosts.reading import FORMATS, only, outcomes, read, sample, story
from tests.samples import Atif, Claude, Codex, CodexExec, Mini, Own, Pi

LINES = [Claude, Codex, Pi, CodexExec, Own]


@pytest.mark.parametrize("host", FORMATS)
def test_packaging_changes_nothing(tmp_path, events_of, host):
    log = sample(host)
    text = log.text()
    values = log.records if host in LINES else [json.loads(text)]
    variants = {
        "gzip": log.write(tmp_path / "a.gz").read_bytes(),
        "zstandard": log.write(tmp_path / "a.zst").read_bytes(),
        "crlf": ("\n" + text).replace("\n", "\r\n\r\n").encode(),
        "cr": text.replace("\n", "\r").encode(),
        **{name: text.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
        "one line": text.replace("\n", "").encode(),
        "zeros after a crash": text.encode() + b"\0" * 99,
        "pretty": "\n".join(json.dumps(value, indent=2) for value in values).encode(),
        "array": json.dumps(values).encode(),
        "pretty array": json.dumps(values, indent=2).encode(),
    }
    for name, data in variants.items():
        (tmp_path / name).write_bytes(data)
        [(_, events)], problems = read(tmp_path / name)
        assert (events, problems) == (events_of(log), []), name


@pytest.mark.parametrize("host", FORMATS)
def test_a_log_given_twice_under_any_name_counts_once(tmp_path, host):
    first = sample(host).write(tmp_path / "我的 日志" / "a b.json")
    sample(host).write(tmp_path / "copy.gz")
    (tmp_path / "cycle").symlink_to(tmp_path)
    logs = pua_lib.load(tmp_path, first)
    assert (len(logs.sessions), len(logs.calls)) == (1, 2)


@pytest.mark.parametrize("host", [Claude, Codex, Pi, Atif, Own])
@pytest.mark.parametrize("stamp", [None, "soon", "backwards"])
def test_order_is_the_files_whatever_the_times(events_of, host, stamp):
    log = sample(host)
    for at, record in enumerate(log.records):
        record["time" if host is Own else "timestamp"] = 2e9 - at if stamp == "backwards" else stamp
    events = events_of(log)
    assert story(events) == "Prompt Call Call Stop"
    assert [call.outcome for call in only(events)] == ["failed", "ok"]


@pytest.mark.parametrize("host", LINES)
@pytest.mark.parametrize("at", [0, -1])
def test_a_line_cut_short_costs_only_itself(tmp_path, host, at):
    lines = sample(host).text().split("\n")[:-1]
    lines.insert(len(lines) if at else 0, lines[at][: lines[at].index(",") + 1])
    (tmp_path / "a").write_text("\n".join(lines), encoding="utf-8")
    [(_, events)], [problem] = read(tmp_path / "a")
    assert (len(only(events)), problem.kind) == (2, "broken_line")


@pytest.mark.parametrize("suffix", [".gz", ".zst"])
def test_a_compressed_log_cut_short_keeps_its_start_and_says_so(tmp_path, suffix):
    log = Claude("a")
    for _ in range(300):
        log.shell(f"echo {os.urandom(500).hex()}")
    path = log.write(tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    [(_, events)], problems = read(path)
    assert 50 < len(only(events)) < 300
    assert "the compressed data is damaged or cut short" in [each.detail for each in problems]


def test_damage_after_a_zstandard_frame_spares_the_calls_before_it(tmp_path):
    path = Claude("a").shell("make").shell("ls").say("Done.").write(tmp_path / "a.zst")
    path.write_bytes(path.read_bytes() + bytes(64))
    [(_, events)], _ = read(path)
    assert len(only(events)) == 2


def test_any_number_of_odd_fields_leaves_a_document_readable(tmp_path):
    log = Mini(version=1)
    for _ in range(300):
        log.shell("make", 2).records[-1] |= {"extra": None, "timestamp": []}
    [(_, events)], [problem] = read(log.write(tmp_path / "a"))
    assert (outcomes(events), problem.count) == ([("shell", "failed", 2)] * 300, 300)


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a")
    assert read(tmp_path / "a").problems == [Problem("skipped", "not a regular file", 1)]


def test_a_fault_in_a_reader_costs_one_file(tmp_path, monkeypatch):
    sample(Claude).write(tmp_path / "good")
    bad = sample(Pi).compact().say("", "aborted").write(tmp_path / "bad")
    monkeypatch.delattr(Transcript, "interrupt")
    logs = pua_lib.load(tmp_path)
    assert list(logs.sessions.host) == ["claude-code"]
    assert list(logs.problems.log) == [str(bad)]


@pytest.mark.parametrize(
    ("limit", "data", "reason"),
    [
        ("MAX_FILE_BYTES", b"{}\n" * 999, "larger than 16 GiB"),
        ("MAX_RECORD_BYTES", b"{\n" + b' "a": 1,\n' * 999, "larger than 256 MiB"),
        ("ALWAYS_EXPANDED_BYTES", gzip.compress(b"x" * 10**6), "expands more than 500 times"),
        ("MAX_USELESS_LINES", b"\n" * 1001 + b"{}", "blank lines in a row"),
        ("MAX_USELESS_LINES", b"{}}\n" * 1001, "broken lines"),
        ("MAX_USELESS_LINES", b'{"a":' * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(tmp_path, monkeypatch, limit, data, reason):
    monkeypatch.setattr(source, limit, 1000)
    (tmp_path / "a").write_bytes(data)
    sessions, [problem] = read(tmp_path / "a")
    assert (sessions, problem.kind) == ([], "skipped")
    assert reason in problem.detail


def test_nesting_of_200_levels_is_read(events_of):
    deep = json.loads("[" * 200 + "]" * 200)
    assert len(only(events_of(Claude().call("Other", {"a": deep})))) == 1


ROWS = b",".join([b'{"role":"admin","v":[]}'] * 300_000)
DATA = {
    "an object": lambda: b'{"messages":[' + ROWS + b"]}",
    "an array": lambda: b"[" + ROWS + b"]",
    "pretty": lambda: b'{\n "rows": [\n' + ROWS.replace(b"},", b"},\n") + b"\n ]\n}",
    "compressed": lambda: gzip.compress(b"[" + ROWS + b"]", 1),
    "with NaN": lambda: b"[" + ROWS + b',{"v":NaN}]',
    "many keys": lambda: b"{" + b",".join(b'"%d":[]' % key for key in range(600_000)) + b"}",
    "long lines": lambda: (b'{"rows":[' + ROWS + b",NaN]}\n") * 2,
    "cut short": lambda: b"[" + ROWS,
}


@pytest.mark.parametrize("shape", DATA)
def test_a_large_data_file_is_skipped_without_being_decoded(tmp_path, monkeypatch, shape):
    monkeypatch.setattr("pua_lib.hosts.read.DECODED_BYTES", 2**14)
    monkeypatch.setattr(source, "MAX_RECORD_BYTES", 2 * len(ROWS))
    (tmp_path / "a").write_bytes(DATA[shape]())
    tracemalloc.start()
    sessions, [problem] = read(tmp_path / "a")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    reason = "cut short" if shape == "cut short" else "not a log"
    assert (sessions, problem.kind, reason in problem.detail) == ([], "skipped", True)
    assert peak < 6 * len(ROWS)


@pytest.mark.parametrize("host", FORMATS)
def test_a_log_of_large_values_is_still_known(tmp_path, host):
    log = host().prompt("Go. " * 300_000).shell("make", 2, "ODD\n" * 300_000).shell("ls")
    text = log.text()
    values = log.records if host in LINES else [json.loads(text)]
    variants = {
        "plain": text,
        "array": json.dumps(values, indent=1),
        "in a row": "".join(map(json.dumps, values * (1 if host in LINES else 2))),
        "lenient": text.replace("ODD", "\\ud83d\t", 1).replace("{", '{"x":NaN,', 1) + "\0",
    }
    for name, data in variants.items():
        (tmp_path / "a").write_text(data, encoding="utf-8")
        [(_, events)] = read(tmp_path / "a").sessions
        assert len(only(events)) == 2, name


@pytest.mark.parametrize("host", FORMATS)
def test_an_event_knows_its_line(tmp_path, host):
    log = host().prompt("Go.").shell("make one", 2).shell("make two").say("Finished.")
    values = log.records if host in LINES else [json.loads(log.text())]
    variants = {
        "plain": log.text(),
        "blank lines": "\n\n" + log.text().replace("\n", "\r\n\r\n"),
        "pretty": "\n".join(json.dumps(value, indent=2) for value in values),
        "array": json.dumps(values, indent=2),
    }
    for name, text in variants.items():
        (tmp_path / "a").write_bytes(gzip.compress(text.encode()))
        [(_, events)] = read_log(tmp_path / "a", TextSettings()).sessions
        assert all(event.line for event in events), name
        placed = [event for event in events if isinstance(event, Call | Stop)]
        for event, words in zip(placed, ["make one", "make two", "Finished."], strict=True):
            rest = text.split("\n", event.line - 1)[-1].lstrip()
            assert words in json.dumps(json.JSONDecoder().raw_decode(rest)[0]), name
        if name == "pretty":
            assert len({event.line for event in placed}) == 3


def test_a_run_that_a_file_holds_twice_counts_once(tmp_path):
    (tmp_path / "a").write_text((json.dumps(json.loads(sample(Mini).text())) + "\n") * 2)
    assert len(read(tmp_path / "a").sessions) == 1
