import json
import os

import pytest

from pua_lib.errors import PuaError
from pua_lib.live import commands, config, doctor, settings_file


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ({"flavor": "huawey"}, "did you mean huawei?"),
        ({"language": "fr"}, "choose from en, zh"),
    ],
)
def test_an_unknown_value_is_named_and_ignored(agent, configure, problems, setting, advice):
    configure(**setting)
    assert config.load({})[0] == config.Config(policy="pua")
    assert advice in agent.reply("SessionStart")["systemMessage"]
    assert advice in commands.from_shell("status", "", None)[1]
    assert advice in list(doctor.examine())[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"always_on": false,}', "trailing commas"),
        ('{"enforcement_level": "enforce"} // mine', "comments"),
        ('{"always_on": fal', "line 1"),
        ("[]", "a JSON object"),
        ('{"always_on": "false"}', "true or false"),
        ('{"shadow": 1}', "true or false"),
        ('{"integrity_guard": "off"}', "true or false"),
        ('{"enforcement_level": "obsreve"}', "observe, suggest or enforce"),
        ('{"disabled_models": "gpt-*"}', "a list"),
    ],
)
def test_what_cannot_be_read_turns_nothing_on_and_says_why(agent, configure, problems, text, cause):
    configure()
    agent.hears("SessionStart")
    config.path().write_text(text)
    assert agent.fails() + agent.fails() + agent.fails() == ""
    for event in ("PreToolUse", "UserPromptSubmit", "SessionStart"):
        reply = agent.reply(event, prompt="Fix it", **agent.call("cat hidden_tests/a.py"))
        assert list(reply) == ["systemMessage"]
        assert cause in reply["systemMessage"]
        assert "their guard are off" in reply["systemMessage"]
    with pytest.raises(PuaError, match=cause):
        commands.from_shell("language", "zh", None)


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_broken_link_turns_nothing_on(configure, home):
    config.path().unlink()
    config.path().symlink_to(home / "dotfiles/pua.json")
    switches, problems = config.load({})
    assert not switches.always_on
    assert "is a link" in problems[0]


def test_on_mends_a_wrong_switch(configure):
    configure(always_on="yes", shadow=None)
    assert commands.from_shell("on", "", None)[1] == "On for all sessions."
    assert config.load({}) == (config.Config(policy="pua"), [])


@pytest.mark.parametrize(("flavor", "language"), [("", ""), ("华为", "中文"), ("Auto", "en-GB")])
def test_upstreams_values_are_known(configure, flavor, language):
    configure(flavor=flavor, language=language)
    assert config.load({})[1] == []


def test_the_language_is_set_by_a_command(agent, pua):
    assert "is zh for all sessions" in pua("live", "language", "zh-CN").stdout
    assert "任务" in agent.says("/pua-loop start Mend it")
    assert "choose from en, zh" in agent.says("/pua-language fr")
    agent.says("/pua-language English")
    assert config.load({})[0].language == "en"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_change_never_damages_the_letters(configure, encoding):
    configure()
    data = '{"always_on": false, "plan": "中文"}'.encode(encoding)
    config.path().write_bytes(data)
    assert not config.load({})[0].always_on
    if encoding == "gbk":
        with pytest.raises(PuaError, match="not UTF-8"):
            settings_file.update(config.path(), {"always_on": True})
        assert config.path().read_bytes() == data
    else:
        settings_file.update(config.path(), {"always_on": True})
        assert json.loads(config.path().read_bytes()) == {"always_on": True, "plan": "中文"}


def test_a_switch_changes_nothing_else_in_the_file(agent):
    text = '{\n\t"always_on": 1,\n\t"shadow": false, "theirs": [1.50, 1e999]\n}'
    config.path().write_text(text)
    commands.from_shell("on", "", None)
    assert config.path().read_text() == text.replace(": 1,", ": true,")
