import pytest

from pua_lib.messages import voice
from tests.live.conftest import Agent


@pytest.mark.parametrize(
    "part",
    ["Red lines", "Four powers", "policy guardian", "Excuses", "Narrate", "Confidence gate"],
)
def test_the_protocol_has_each_part(agent, part):
    assert part in agent.hears("SessionStart")


@pytest.mark.parametrize(
    ("prompt", "flavor"), [("Fix the crash", "Huawei"), ("调研一下", "Baidu"), ("Hello", "Alibaba")]
)
def test_the_first_prompt_picks_a_method(agent, prompt, flavor):
    agent.hears("SessionStart")
    assert f"Flavor {flavor}" in agent.says(prompt)


def test_every_flavor_can_be_chosen(tmp_path, configure):
    heard = set()
    for flavor in [*voice.table("flavors")["router"], "jd"]:
        configure(flavor=flavor)
        agent = Agent(tmp_path, flavor)
        agent.hears("SessionStart")
        heard.add(agent.says("Hello"))
    assert len(heard) == 15
    assert all(any(name in text for text in heard) for name in ("Microsoft", "Ding"))


def test_reset_clears_the_count(agent):
    agent.fails(), agent.fails()
    agent.says("/pua-reset")
    assert (agent.status("count"), agent.status("level")) == ("0", "L0")


def test_each_session_has_its_own_count(agent, tmp_path):
    other = Agent(tmp_path, "session-2")
    agent.fails(), other.fails(), agent.fails()
    assert (agent.status("count"), other.status("count")) == ("2", "1")
