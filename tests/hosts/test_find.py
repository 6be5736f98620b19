import json
import os

from pua_lib.hosts.find import log_files, usual_folders


def test_links_are_followed_once_and_only_regular_files_listed(tmp_path):
    (tmp_path / "日志 a").mkdir()
    files = [tmp_path / "b", tmp_path / "日志 a" / "c"]
    for file in files:
        file.touch()
    (tmp_path / "日志 a" / "cycle").symlink_to(tmp_path)
    (tmp_path / "dangling").symlink_to(tmp_path / "gone")
    os.mkfifo(tmp_path / "pipe")
    assert log_files(tmp_path) == files


def test_usual_folders_follow_the_hosts_settings(home, monkeypatch):
    assert usual_folders() == []
    names = [".claude/projects", "codex/archived_sessions", ".pi/agent/sessions", "elsewhere"]
    for name in [*names, ".codex/sessions"]:
        (home / name).mkdir(parents=True)
    (home / ".pi/agent/settings.json").write_text(json.dumps({"sessionDir": "~/elsewhere"}))
    monkeypatch.setenv("CODEX_HOME", str(home / "codex"))
    assert usual_folders() == [home / name for name in names]


def test_gemini_cli_keeps_its_chats_elsewhere_in_a_sandbox(home):
    chats = [home / start / ".gemini/tmp/shop/chats" for start in ("", ".cache")]
    for folder in chats:
        folder.mkdir(parents=True)
    assert usual_folders() == chats


def test_what_hosts_keep_beside_their_logs_is_passed_over(tmp_path):
    session = "0c1d2e3f-1111-4222-8333-444455556666"
    logs = [
        f"{session}/subagents/agent-a1.jsonl",
        f"{session}/subagents/model-calls/calls.jsonl.record",
        f"{session}/subagents/workflows/one/agent-a2.jsonl",
        "bench/tool-results/run.jsonl",
        "memory/run.jsonl",
        "notes.txt",
    ]
    others = [
        f"{session}/subagents/agent-a1.meta.json",
        f"{session}/tool-results/b1.txt",
        f"{session}/tool-results/toolu_1.json",
        f"shop/tool-outputs/session-{session}/run_shell_command_1.txt",
        *("memory/MEMORY.md", "sessions-index.json", "shop/.project_root", "opencode.db-wal"),
    ]
    for name in logs + others:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert log_files(tmp_path) == [tmp_path / name for name in logs]
