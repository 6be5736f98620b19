import csv
import io
import json

import pytest

from tests.samples import Claude, Codex, Pi


@pytest.fixture
def log(tmp_path):
    built = Claude().prompt("Fix it")
    for _ in range(3):
        built.shell("pytest", 1, "AssertionError: 1 != 2")
    return built.shell("pytest", 0, "1 passed").write(tmp_path / "logs/a.jsonl")


def rows(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_ingest_then_replay(pua, log):
    assert "1 session, 4 calls, text-free" in pua("ingest", log, "-o", "s", "--no-text").stdout
    steps = rows(pua("replay", "s", "--policy", "pua", "--format", "jsonl"))
    assert [(row["index"], row["level"], row["pattern"], row["breakthrough"]) for row in steps] == [
        (0, 0, None, False),
        (1, 1, None, False),
        (2, 2, "SPINNING", False),
        (3, 0, None, True),
    ]


def test_a_table_has_a_row_per_session(pua, log):
    done = pua("replay", log)
    header, row = done.stdout.splitlines()
    assert done.stderr.endswith("1 of 1 sessions nudged. Policy: stuck.\n")
    assert header.split()[-5:] == ["failures", "peak_level", "nudges", "breakthroughs", "obstacles"]
    assert row.split()[-5:] == ["3", "1", "1", "1", "error"]


def test_what_cannot_be_read_is_reported_and_costs_nothing_else(pua, log):
    log.write_text('{"type": "brand-new"}\n{"cut\n' + log.read_text())
    log.with_name("notes.txt").write_text("hello")
    done = pua("replay", log.parent, "--format", "jsonl")
    assert len(rows(done)) == 4
    for words in ("notes.txt: not a log", "1 broken line", "brand-new"):
        assert words in done.stderr


def test_log_text_stays_text(pua, tmp_path):
    log = (
        Claude().call("Read", {"file_path": "=SUM(1) [bold]\x1b[2J.py"}).write(tmp_path / "a.jsonl")
    )
    (row,) = csv.DictReader(io.StringIO(pua("replay", log, "--format", "csv").stdout))
    assert row["command"].startswith("'=SUM")
    table = pua("replay", log, "--by", "call").stdout
    assert "[bold]" in table
    assert "\x1b" not in table


def test_mine_honours_each_hosts_variable(pua, home, tmp_path):
    assert pua("replay", "--mine").returncode == 1
    Claude("a").shell("ls").write(tmp_path / "elsewhere/projects/p/a.jsonl")
    Codex("b").shell("ls").write(home / ".codex/archived_sessions/b.jsonl.zst")
    Pi("c").shell("ls").write(home / ".pi/agent/sessions/p/c.jsonl")
    env = {"CLAUDE_CONFIG_DIR": str(tmp_path / "elsewhere")}
    found = rows(pua("replay", "--mine", "--format", "jsonl", env=env))
    assert {row["session"] for row in found} == {"a", "b", "c"}


def test_without_logs_it_says_that_it_uses_the_bundled_ones(pua):
    done = pua("replay", "--host", "pi")
    assert "bundled" in done.stderr
    assert len(done.stdout.splitlines()) == 4


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("replay nowhere", 1, "does not exist"),
        ("replay .", 1, "no readable log"),
        ("replay --policy pua-3.6", 1, "neither a file nor a preset"),
        ("replay --since soon", 2, "not a date"),
        ("replay --format xml", 2, "xml"),
        ("ingest -o store", 2, "name the logs"),
    ],
)
def test_mistakes(pua, arguments, code, message):
    done = pua(*arguments.split())
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr
