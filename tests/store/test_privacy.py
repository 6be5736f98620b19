"""Markers are planted in every field of a log, and looked for in every cell of a store."""

import json
import os
import stat

import pandas as pd
import pytest

from pua_lib import PuaError, ingest, load
from tests.samples import Claude, Codex, Mini, Pi

SECRETS = ["ghp_" + "Zq7" * 12, "sk-ant-api03-" + "Xy9" * 12, "zq@example.org"]
KINDS = [Claude, Codex, Pi, Mini]


def story(kind):
    log = kind("1a2b").prompt("Please fix zqcontent")
    log.shell("cat > a.py <<'EOF'\nzqcontent = 1\nEOF")
    log.shell(
        "echo zqcontent > b.txt && python -c 'print(\"zqcontent is a long quoted argument here\")'"
    )
    log.shell("cat notes.txt", 0, "zqcontent").shell("cat notes.txt; false", 1, "zqcontent")
    for secret in SECRETS:
        log.shell(f"zqtool --to {secret}", 1, f"Error: zqtool cannot use {secret}")
    log.shell("zqtool", 127, "bash: zqtool: command not found")
    if kind is Claude:
        edit = {"file_path": "a.py", "old_string": "zqcontent", "new_string": "zqcontent"}
        log.call("Edit", edit, "String to replace not found in file.\nString: zqcontent", True)
        log.call("mcp__zqserver__ask", {"query": "zqcontent"}, "zqcontent", True)
    return log.say("I fixed zqcontent.")


def cells(store):
    tables = [pd.read_parquet(path).to_csv() for path in store.glob("*.parquet")]
    return "".join([(store / "manifest.json").read_text(), *tables])


def plantings(value):
    """Copies of a JSON value, each with a marker added to another of its texts."""
    if isinstance(value, str):
        yield f"{value}zqmark"
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: planted} for planted in plantings(inner))
    elif isinstance(value, list):
        for at, inner in enumerate(value):
            yield from ([*value[:at], planted, *value[at + 1 :]] for planted in plantings(inner))


@pytest.mark.parametrize("kind", KINDS)
def test_an_ordinary_store_holds_no_content_and_no_secret(tmp_path, kind):
    ingest(story(kind).write(tmp_path / "log"), store=tmp_path / "store")
    held = cells(tmp_path / "store")
    assert "zqtool" in held
    assert [text for text in ["zqcontent", *SECRETS] if text in held] == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_snapshot_holds_no_text_of_any_field(tmp_path, kind):
    log, folder = story(kind), tmp_path / "zqfolder"
    folder.mkdir()
    records = [json.loads(log.text())] if kind is Mini else log.records
    for number, planted in enumerate(plantings(records)):
        # Fresh times keep these from being dropped as copies of each other.
        text = "\n".join(map(json.dumps, planted)).replace("2025-", f"{1000 + number}-")
        (folder / f"{number}.json").write_text(text.replace("1a2b", f"1a2b{number:x}"))
    (tmp_path / "mine.toml").write_text('frustration.phrases = ["zqphrase"]')
    held = ingest(folder, store=tmp_path / "store", no_text=True, policy=tmp_path / "mine.toml")
    assert len(held.sessions) > 50
    assert "zq" not in cells(tmp_path / "store")


def test_secrets_in_names_reach_no_store_and_no_message(tmp_path):
    logs, store, outcomes = tmp_path / "logs", tmp_path / "store", tmp_path / "outcomes.csv"
    for number, secret in enumerate(SECRETS):
        log = Claude(secret, cwd=f"/work/{secret}", model=secret, start=1000 * number + 1)
        log.call(f"mcp__{secret}__ask", {}).write(logs / secret / f"{secret}.jsonl")
        Mini(secret).prompt("Go").shell("ls").write(logs / f"{secret}.json")
        (logs / f"{secret}.txt").write_text("no log")
    rows = (f"{secret}/{secret}.jsonl,true,{secret}\n" for secret in SECRETS)
    outcomes.write_text("session,resolved,group\n" + "".join(rows))
    ingest(logs, store=store, outcomes=outcomes)
    read = []
    held = ingest(logs, store=store, progress=lambda *counts: read.append(counts)).sessions
    assert (held.log.nunique(), held.task.nunique(), held.resolved.sum(), read) == (6, 3, 3, [])
    assert len(load(store, project=SECRETS[0]).sessions) == 1
    with pytest.raises(PuaError, match="no readable log") as refusal:
        load(*logs.glob("*.txt"))
    assert [text for text in SECRETS if text in cells(store) + str(refusal.value)] == []


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_only_its_owner_can_read_a_store_with_text(tmp_path):
    def modes(folder):
        return {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.iterdir()]}

    log, store = story(Claude).write(tmp_path / "a.jsonl"), tmp_path / "store"
    before = os.umask(0)
    try:
        ingest(log, store=store).save(tmp_path / "saved")
        assert modes(store) == modes(tmp_path / "saved") == {0o700, 0o600}
        for path in [store, *store.iterdir()]:
            path.chmod(0o755)
        ingest(story(Pi).write(tmp_path / "b.jsonl"), store=store)
        assert modes(store) == {0o700, 0o600}
        ingest(log, store=tmp_path / "shared", no_text=True)
        assert modes(tmp_path / "shared") == {0o777, 0o666}
    finally:
        os.umask(before)
