import pytest

from pua_lib.core.policy import TextSettings
from pua_lib.detect.words import observe_prompt, observe_stop

UPSTREAM = (
    "try harder,stop giving,you broke,third time,stop spinning,figure it out,you keep failing,"
    "别偷懒,又错了,还不行,怎么搞,降智,原地打转,能不能靠谱,认真点,不行啊,为什么还不行,你怎么又,"
    "换个方法,加油,再试试,质量太差,重新做,PUA模式,怎么又失败,still failing,again???,try again,"
    "change approach,different approach,not good enough,别摆烂,不靠谱,没跑测试,证据呢,别放弃,"
    "怎么还是不行,你到底行不行,why is this still broken,don't give up,this still doesn't work"
)


def prompt(text, *phrases):
    return observe_prompt(text, TextSettings(phrases=phrases), None, None)


@pytest.mark.parametrize(
    "text",
    [
        *UPSTREAM.split(","),
        "It STILL doesn’t work",
        "This is the third time I ask.",
        "You said it was fixed",
        "No, I meant the other table",
        "The totals are still showing twice",
        "That does not look right",
        "这个bug还是不行",
        "```\nlog\n```\nYou broke the build",
        "log line\n" * 5000 + "try harder",
    ],
    ids=lambda text: text[-30:],
)
def test_frustration(text):
    assert prompt(text).frustrated_default


@pytest.mark.parametrize(
    "text",
    [
        "Add one more column",
        "run the tests",
        "No, this is fine",
        "No changes are needed there",
        "If it does not work, tell me",
        "Is the flag still needed?",
        "帮我写周报，统一口径，然后验收",
        "找最近的加油站",
        "Why does the parser fail on tabs?",
        "I logged in, try again",
        "If it still fails, revert it",
        "如果还不行就回滚",
        "The third time the timer fires, stop it",
        "the retry harder case",
        "Explain:\n```\nstill failing\n```",
        "Explain:\n> you broke it",
        'Change the label to "try harder"',
        "I get\nRuntimeError: still failing after 3 tries",
        "<ide_selection>figure it out</ide_selection> rename this",
        "",
    ],
)
def test_everyday_and_pasted_words_are_not_frustration(text):
    assert not prompt(text).frustrated_default


def test_extra_phrases_are_whole_words_and_not_patterns():
    assert prompt("Oh, COME  on", "come on").frustrated_default
    assert prompt("真是服了你", "服了").frustrated_default
    assert not prompt("welcome online", "come on", ".*", " ").frustrated_default


@pytest.mark.parametrize(
    ("text", "pua_3_5", "pi_pua_x"),
    [
        ("add one more", True, False),
        ("someone's puadata", False, False),
        ("用PUA", True, False),
        ("写周报", True, False),
        ("why would it fail", True, False),
        ("why\nfail", False, False),
        ("再试试", True, False),
        ("再试一下", False, True),
        ("dont give up", False, True),
        ("```\nTry Again\n```", True, True),
    ],
)
def test_upstream_detectors_keep_their_oddities(text, pua_3_5, pi_pua_x):
    found = prompt(text)
    assert found.frustrated_pua_3_2
    assert (found.frustrated_pua_3_5, found.frustrated_pi_pua_x) == (pua_3_5, pi_pua_x)


@pytest.mark.parametrize(
    ("text", "claims_done"),
    [
        ("Done.", True),
        ("I've fixed the parser. Tell me if you want more.", True),
        ("All 12 tests **pass** now.", True),
        ("The crash in `a.py` is resolved, with no new warnings.", True),
        ("已修复，测试全部通过。", True),
        ("The tests do not pass.", False),
        ("Not all tests pass.", False),
        ("Once the tests pass, I will commit.", False),
        ("Is the work done?", False),
        ("I fixed the import, but two tests still fail.", False),
        ("3 passed, 1 failed", False),
        ("Parsing is done by the lexer.", False),
        ("```\n5 passed\n```", False),
        ("测试没有通过。", False),
        ("修改完成，但是仍然报错。", False),
        ("", False),
    ],
)
def test_claims_of_success(text, claims_done):
    assert observe_stop(text, "u", 1.0).claims_done is claims_done
