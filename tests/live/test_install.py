import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pua_lib.errors import PuaError
from pua_lib.hosts import live_hosts
from pua_lib.live import doctor, hook_settings, install
from tests.conftest import require

HOSTS = [host.name for host in live_hosts()]
THEIRS = {
    "model": "x",
    "hooks": {"Stop": [{"matcher": "", "hooks": [{"type": "prompt", "prompt": "好"}]}], "Odd": []},
}


def change(host, wanted=True):
    return install.apply(install.plan(host, False, wanted))


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return file


def tree(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("host", "name"), [("claude-code", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_install_merges_and_uninstall_takes_back(home, agent, host, name):
    file = home / name
    file.parent.mkdir()
    file.write_text(json.dumps(THEIRS))
    [backup] = change(host)
    assert backup.read_text() == json.dumps(THEIRS)
    assert install.plan(host, False, True) == []

    hooks = json.loads(file.read_text())["hooks"]
    assert {"Stop", "SubagentStart", "SubagentStop", "PreCompact"} <= hooks.keys()
    theirs, ours = hooks["Stop"]
    assert [theirs] == THEIRS["hooks"]["Stop"]
    command = shlex.split(ours["hooks"][0]["command"])
    assert "[PUA protocol" in subprocess.check_output(
        command, input=agent.payload("SessionStart"), text=True
    )

    change(host, wanted=False)
    assert json.loads(file.read_text()) == THEIRS
    assert backup.read_text() == json.dumps(THEIRS)
    assert not list(file.parent.rglob("pua-*"))
    assert install.plan(host, False, False) == []


@pytest.mark.parametrize(
    "original",
    [b'\xef\xbb\xbf{\r\n\t"model": "x", "hooks": {"Stop": []}\r\n}', b"{}", b'{"hooks": {}}', b""],
)
def test_uninstall_brings_back_the_very_bytes(home, original):
    file = home / ".claude/settings.json"
    file.parent.mkdir()
    file.write_bytes(original)
    [backup] = change("claude-code")
    assert change("claude-code", wanted=False) == []
    assert tree(home) == {file: original, backup: original}


def test_uninstall_keeps_what_changed_since_and_the_first_backup(home):
    file = home / ".claude/settings.json"
    file.parent.mkdir()
    file.write_text('{"model": "x"}')
    [first] = change("claude-code")
    file.write_text(file.read_text().replace('"x"', '"y"'))
    [second] = change("claude-code", wanted=False)
    assert json.loads(file.read_text()) == {"model": "y"}
    assert '"x"' in first.read_text() and '"y"' in second.read_text()


@pytest.mark.parametrize("mode", [0o644, 0o640, 0o600], ids=oct)
def test_a_backup_is_for_its_owner_alone(home, mode):
    file = put(home / ".claude/settings.json", THEIRS)
    file.chmod(mode)
    [backup] = change("claude-code")
    assert (backup.stat().st_mode & 0o777, file.stat().st_mode & 0o777) == (0o600, mode)


@pytest.mark.parametrize("host", ["claude-code", "gemini-cli"])
@pytest.mark.parametrize(
    ("wanted", "limit"), [(True, 0), (True, 1000), (True, 3000), (False, 1000)]
)
def test_a_change_that_runs_out_of_room_is_taken_back(home, host, limit, wanted):
    resource = pytest.importorskip("resource")
    file = put(install.hooks_file(host, False), {"env": {"KEY": "k" * 2900}})
    if not wanted:
        change(host)[0].unlink()
    before, usual = (
        (tree(home), set(file.parent.iterdir())),
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
    try:
        with pytest.raises(PuaError, match=r"cannot write .*\.\w+, so it is as it was"):
            change(host, wanted)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (tree(home), set(file.parent.iterdir())) == before


def test_a_killed_install_leaves_no_backup_and_nothing_for_others_to_read(home):
    file = put(home / ".claude/settings.json", THEIRS)
    code = (
        "import os; from pua_lib.live import install; os.fsync = lambda _: os._exit(9);"
        "install.apply(install.plan('claude-code', False, True))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 9
    [draft] = set(file.parent.glob("*settings*")) - {file}
    assert (draft.suffix, draft.stat().st_mode & 0o077) == (".tmp", 0)
    [backup] = change("claude-code")
    assert set(file.parent.glob("*settings*")) == {file, backup}


@pytest.mark.parametrize("host", HOSTS)
def test_uninstall_leaves_no_litter(home, host):
    change(host), change(host, wanted=False)
    assert list(install.folder_of(host, False).iterdir()) == []


@pytest.mark.parametrize(
    ("name", "words"),
    [(".claude/settings.json", "install claude-code"), (".pua/config.json", "off")],
)
def test_a_read_only_file_is_left_alone(pua, home, name, words):
    file = home / name
    file.parent.mkdir()
    file.write_text("{}")
    file.chmod(0o444)
    run = pua(*words.split())
    assert (run.returncode, "read-only" in run.stderr) == (1, True)
    assert tree(home) == {file: b"{}"}


@pytest.mark.parametrize("host", HOSTS)
def test_dry_run_and_project(pua, home, tmp_path, host):
    assert "Would create" in pua("install", host, "--project", "--dry-run").stdout
    assert tree(tmp_path) == {}
    assert "Created" in pua("install", host, "--project").stdout
    assert tree(tmp_path) and not tree(home)


@pytest.mark.parametrize("wanted", [True, False])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"{oops", "plain JSON"),
        (b"[]", "a JSON object"),
        (b"[" * 100_000, "recursion"),
        (b'{"hooks": 3}', "must be an object, not 3"),
        (b'{"hooks": null}', "not null"),
        (b'{"hooks": []}', "not a list"),
        (b'{"hooks": [{"matcher": "Bash", "hooks": []}]}', "not a list"),
        (b'{"hooks": {"Stop": {}}}', "must be a list"),
        (b'{"hooks": {"Stop": ["make"]}}', "not text"),
        (b'{"hooks": {"Stop": [{"hooks": {"command": "make"}}]}}', "must be a list"),
        (b'{"hooks": {"Stop": [{"hooks": ["make"]}]}}', "each hook"),
        (b'{"hooks": {"Stop": [], "Stop": []}}', '"Stop" is repeated'),
        ('{"name": "José"}'.encode("cp1252"), "not UTF-8"),
        ('{"name": "中文"}'.encode("gbk"), "not UTF-8"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_settings_that_cannot_be_kept_whole_are_left_alone(home, data, cause, wanted):
    put(home / ".claude/settings.json", data)
    with pytest.raises(PuaError, match=f"settings.json.*{cause}"):
        change("claude-code", wanted)
    assert list(tree(home).values()) == [data]


def test_every_value_survives(home):
    data = rb'{"a": "\ud83d \u4e2d", "b": [1.5,1e999, 12345678901234567890], "hooks": {"x": null}}'
    file = put(home / ".claude/settings.json", data)
    change("claude-code")
    file.write_bytes(file.read_bytes().replace(b"{", b'{"new": 1,', 1))
    change("claude-code", wanted=False)
    assert json.loads(file.read_bytes()) == {"new": 1} | json.loads(data)


@pytest.mark.parametrize("end", ["\xa0", "\f"], ids=ascii)
def test_an_odd_space_after_the_settings_stays(home, end):
    file = put(home / ".gemini/settings.json", f"{{}}{end}".encode())
    change("gemini-cli")
    assert file.read_text("utf-8").endswith(f"}}{end}") and "AfterTool" in file.read_text("utf-8")


def stop_hook(command, **fields):
    return {"hooks": [{"type": "command", "command": command, "timeout": 3600} | fields]}


@pytest.mark.parametrize(
    "group",
    [
        stop_hook("tee log | pua hook codex"),
        stop_hook("/usr/bin/tee log | /opt/bin/pua hook codex"),
        stop_hook("/bin/true;/opt/bin/pua hook codex"),
        stop_hook("PUA_HOME=/x /opt/bin/pua hook codex"),
        stop_hook("/usr/bin/nice /opt/bin/pua hook codex"),
        stop_hook('"$HOME/bin/pua" hook codex'),
        stop_hook("pua hook codex"),
        stop_hook("/opt/bin/pua hook claude-code"),
        stop_hook("/opt/bin/pua hook codex", timeout=5),
        stop_hook("/opt/bin/pua hook codex", statusMessage="Mine"),
        stop_hook("/opt/bin/pua hook codex") | {"matcher": "x"},
        stop_hook(["pua", "hook", "codex"]),
    ],
)
def test_a_hook_that_is_not_exactly_ours_stays(home, group):
    file = put(home / ".codex/hooks.json", {"hooks": {"Stop": [group]}})
    before = file.read_bytes()
    assert (change("codex", wanted=False), file.read_bytes()) == ([], before)
    change("codex")
    theirs, _ = json.loads(file.read_text())["hooks"]["Stop"]
    change("codex", wanted=False)
    assert (theirs, file.read_bytes()) == (group, before)


@pytest.mark.parametrize(
    "program",
    [
        "/opt/bin/pua",
        shlex.quote("/home/Ann O'Neil/环境/bin/pua"),
        "'/my env/bin/python3.11' -P -m pua_lib",
        "C:/Users/O'Neil/Scripts/pua.exe",
        '"C:/Program Files/Python/Scripts/pua.exe"',
        'C:/"Program Files/Python/python.exe" -P -m pua_lib',
    ],
)
def test_our_hook_from_another_path_is_replaced_in_its_place(home, program):
    [ours], theirs = stop_hook(f"{program} hook codex")["hooks"], {"command": "make"}
    file = put(home / ".codex/hooks.json", {"hooks": {"Stop": [{"hooks": [ours, theirs]}]}})
    change("codex")
    renewed = ours | {"command": shlex.join(install.program("codex"))}
    assert json.loads(file.read_text())["hooks"]["Stop"] == [{"hooks": [renewed, theirs]}]
    change("codex", wanted=False)
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}


def test_our_hook_with_the_users_time_limit_is_not_doubled(home):
    change("codex")
    file = home / ".codex/hooks.json"
    file.write_text(file.read_text().replace("3600", "600"))
    [kept] = install.plan("codex", False, True)
    assert (kept.action, kept.text) == ("keep", "your own hook calls pua at Stop")


@pytest.mark.parametrize(
    ("host", "name"),
    [("claude-code", ".claude/commands/pua-on.md"), ("pi", ".pi/agent/extensions/pua-lib.ts")],
)
def test_a_file_of_ours_that_the_user_edited_stays(home, host, name):
    change(host)
    edited = (home / name).read_bytes().replace(b"nothing", b"little")
    (home / name).write_bytes(edited)
    change(host), change(host, wanted=False)
    assert tree(home) == {home / name: edited}


@pytest.mark.parametrize("host", ["gemini-cli", "copilot-cli", "codex"])
def test_a_file_of_ours_that_a_formatter_has_seen_is_still_ours(home, host):
    change(host)
    for file, data in tree(home).items():
        file.write_bytes(data.replace(b"  ", b"\t").replace(b"\n", b"\r\n").rstrip())
    assert install.plan(host, False, True) == []
    change(host, wanted=False)
    assert tree(home) == {}


@pytest.mark.parametrize("shell", ["pwsh", "bash"])
@pytest.mark.parametrize("folder", ["Program Files (x86)", "Ann O'Neil 李", "a $b's `c"])
def test_the_windows_command_runs_in_both_shells(home, agent, monkeypatch, shell, folder):
    program = require(shutil.which(shell), f"{shell} on the PATH")
    script = put(
        home / folder / "pua", f'#!/bin/sh\nexec "{sys.executable}" -m pua_lib "$@"'.encode()
    )
    script.chmod(0o755)
    monkeypatch.setattr(hook_settings, "WINDOWS", True)
    monkeypatch.setattr(install, "program", lambda host: [str(script), "hook", host])
    change("codex")
    [group] = json.loads((home / ".codex/hooks.json").read_bytes())["hooks"]["UserPromptSubmit"]
    flags = ["-NoProfile", "-Command"] if shell == "pwsh" else ["-c"]
    reply = subprocess.check_output(
        [program, *flags, group["hooks"][0]["command"]],
        input=agent.payload("UserPromptSubmit", prompt="/pua-flavor 华为").encode(),
        env=os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"},
    )
    assert "huawei" in json.loads(reply)["reason"]
    change("codex", wanted=False)
    assert not (home / ".codex/hooks.json").exists()


def test_links_and_the_users_own_commands_survive(home):
    own = home / ".claude/commands/pua-on.md"
    own.parent.mkdir(parents=True)
    own.write_text("Mine.")
    (home / "dotfile.json").write_text("{}")
    (home / ".claude/settings.json").symlink_to(home / "dotfile.json")
    change("claude-code")
    assert "hook claude-code" in (home / "dotfile.json").read_text()
    change("claude-code", wanted=False)
    assert own.read_text() == "Mine."


def test_doctor_tells_installed_from_enabled_from_firing(home, agent):
    def about(host):
        return " ".join(
            "\n".join(doctor.examine()).split(f"\n{host}\n")[1].split("\n\n")[0].split()
        )

    assert about("claude-code").startswith("installed no")
    change("claude-code"), change("codex")
    assert "enabled yes seen firing never" in about("claude-code")
    assert "no trusted hook" in about("codex") and "/hooks" in about("codex")
    agent.hears("SessionStart")
    assert "seen firing yes" in about("claude-code")
    agent.says("/pua-off")
    assert "enabled no; run `pua on`" in about("claude-code")

    file = home / ".claude/settings.json"
    file.write_text(file.read_text().replace(install.program("pi")[0], "/old/bin/pua"))
    assert "out of date" in about("claude-code")
    change("claude-code")
    assert "/old/" not in file.read_text()


def test_doctor_follows_pis_trust(home, tmp_path, monkeypatch):
    def skipped():
        return "until the project is trusted" in "".join(doctor.examine())

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    install.apply(install.plan("pi", True, True))
    assert skipped()
    put(home / ".pi/agent/settings.json", {"defaultProjectTrust": "always"})
    assert not skipped()
    put(home / ".pi/agent/trust.json", {str(tmp_path.parent): False, str(tmp_path): None})
    assert skipped()
    put(home / ".pi/agent/trust.json", {str(tmp_path.parent): False, str(tmp_path): True})
    assert not skipped()


@pytest.mark.parametrize(
    ("host", "name", "content", "remedy"),
    [
        (
            "claude-code",
            ".claude/settings.json",
            {"enabledPlugins": {"pua@pua-skills": True}},
            "claude plugin disable pua@pua-skills",
        ),
        (
            "claude-code",
            ".claude/settings.json",
            {"enabledPlugins": {"pua@x": False, "papua@x": True}},
            None,
        ),
        ("codex", ".codex/config.toml", b'[plugins."pua@x"]\nenabled = true', "enabled = false"),
        (
            "pi",
            ".pi/agent/settings.json",
            {"packages": ["npm:@xnightsky/pi-pua-x"]},
            "pi remove npm:@xnightsky/pi-pua-x",
        ),
        (
            "pi",
            ".pi/agent/settings.json",
            {"packages": [{"source": "../pi-pua-x", "extensions": []}]},
            None,
        ),
        ("pi", ".pi/agent/extensions/pua/index.ts", b"", "extensions/pua elsewhere"),
    ],
)
def test_an_enabled_pua_plugin_is_noticed(home, host, name, content, remedy):
    put(home / name, content)
    found = [line for line in doctor.examine() if "both would nudge" in line]
    assert [remedy in line for line in found] == ([True] if remedy else [])


def test_install_names_the_plugin(pua, home):
    put(home / ".claude/settings.json", {"enabledPlugins": {"pua@pua-skills": True}})
    notes = pua("install", "claude-code").stderr
    assert "both would nudge" in notes
