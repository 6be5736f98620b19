import json

import pytest

from tests.release.pinned import pinned, unpack

INSTALLED = pinned("installed")
HOOKS = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
}


@pytest.fixture(params=HOOKS)
def host(request, home, tmp_path):
    unpack(INSTALLED[request.param]["after"], home, tmp_path)
    return request.param


def files(home):
    """The host's files, named as in the fixture, less backups."""
    return {
        f"@HOME@/{file.relative_to(home).as_posix()}": file.read_text(encoding="utf-8")
        for file in home.rglob("*")
        if file.is_file() and "pua-backup" not in file.name and home / ".pua" not in file.parents
    }


def test_doctor_finds_them(host, pua, home):
    assert str(home / HOOKS[host]) in pua("doctor").stdout
    pua("uninstall", host)
    assert str(home / HOOKS[host]) not in pua("doctor").stdout


def test_uninstall_leaves_just_the_users_own(host, pua, home):
    assert pua("uninstall", host).returncode == 0
    assert files(home) == INSTALLED[host]["before"]


def test_install_gives_what_a_first_install_gives(host, pua, home, tmp_path):
    def settled():
        assert pua("install", host).returncode == 0
        found = files(home).items()
        return {name: json.loads(text) if name.endswith(".json") else text for name, text in found}

    upgraded = settled()
    for name in upgraded:
        (home / name.removeprefix("@HOME@/")).unlink()
    unpack(INSTALLED[host]["before"], home, tmp_path)
    assert upgraded == settled()
    assert upgraded.keys() >= {name for name in INSTALLED[host]["after"] if "backup" not in name}
    assert "/opt/pua/bin" not in json.dumps(upgraded)


def test_doctor_says_how_to_upgrade_the_first_pi_extension(pua, home, tmp_path):
    unpack(INSTALLED["pi"]["after"], home, tmp_path)
    assert "delete it and run `pua install pi`" in pua("doctor").stdout
    (home / ".pi/agent/extensions/pua-lib.ts").unlink()
    assert pua("install", "pi").returncode == 0
    assert "delete it" not in pua("doctor").stdout
