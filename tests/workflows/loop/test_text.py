import pytest

from pua_lib.errors import PuaError
from pua_lib.workflows.loop.text import (
    LoopFile,
    Signals,
    parse_loop_file,
    read_signals,
    render_loop_file,
)

DONE = "<promise>LOOP_DONE</promise>"
FILE = """---
active: false
iteration: 6
session_id: s-1
max_iterations: 0
completion_promise: "ALL GREEN"
verify_command: "grep -q "a: b" C:\\out"
promise_rejections: 2
started_at: "2026-01-02T03:04:05Z"
started_cwd: null
owner: me
---

Port the parser.
---
iteration: 99
"""


@pytest.mark.parametrize(
    "reply",
    [
        DONE,
        f"It's fixed and the tests' output is clean. {DONE} That's all.",
        f'Ran `make` and saw "ok". **{DONE}**',
        "<promise>\r\n  LOOP_DONE\r\n</promise>",
        f"\ufeff```\r\nok\r\n```\r\n{DONE}",
        f"```make```\n{DONE}",
        f"I was to say `{DONE}`, so: {DONE}",
        f"The <promise> tag follows. {DONE}",
    ],
)
def test_a_promise(reply):
    assert read_signals(reply) == Signals(promise_matches=True)


@pytest.mark.parametrize("tag", [DONE, "<loop-abort>x</loop-abort>", "<loop-pause>x</loop-pause>"])
@pytest.mark.parametrize(
    "quoting",
    [
        "I will say `{}` later.",
        "I will say ``{}`` later.",
        "```{}```",
        'I will say "{}" later.',
        "I will say '{}' later.",
        "完成后输出“{}”。",
        "完成后输出「{}」。",
        "Not yet ‘{}’.",
        "The task says:\n> end with {}",
        "```xml\n{}\n```",
        "~~~\n{}\n~~~",
        "````\n```\n{}\n```\n````",
        "```\n~~~\n{}",
        "- ```\n  {}\n  ```",
    ],
)
def test_a_quoted_tag_is_no_signal(quoting, tag):
    assert read_signals(tag) != Signals()
    assert read_signals(quoting.format(tag)) == Signals()


@pytest.mark.parametrize(
    "reply",
    [
        "LOOP_DONE",
        "<promise>loop_done</promise>",
        "<promise>NOT LOOP_DONE</promise>",
        "<promise>LOOP_DONE",
        "<loop-abort> \n</loop-abort>",
        "<loop-pause></loop-pause>",
        "No need for <loop-abort>, whose form is `<loop-abort>why</loop-abort>`.",
    ],
)
def test_no_signal(reply):
    assert read_signals(reply) == Signals()


def test_a_loop_has_its_own_promise_or_none():
    assert read_signals("<promise>ALL   GREEN</promise>", "ALL GREEN").promise_matches
    assert not read_signals(DONE, "ALL GREEN").promise_matches
    assert not read_signals(DONE, None).promise_matches


def test_reasons_keep_their_quotes():
    signals = read_signals('<loop-pause>Set `KEY`\nin ".env"</loop-pause>')
    assert signals == Signals(pause='Set `KEY`\nin ".env"')


@pytest.mark.parametrize("text", [FILE, "\ufeff" + FILE.replace("\n", "\r\n")])
def test_a_loop_file_is_read_and_written_back_whole(text):
    loop = parse_loop_file(text)
    assert loop[1:8] == (False, 6, "s-1", 0, "ALL GREEN", 'grep -q "a: b" C:\\out', 2)
    assert render_loop_file(loop) == FILE


def test_a_bad_count_of_rejections_is_zero():
    assert parse_loop_file(FILE.replace("rejections: 2", "rejections: x")).promise_rejections == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "front matter"),
        ("hello\n" + FILE, "front matter"),
        ("---\niteration: 1\n---\n\n", "no task"),
        ("---\n---\ntask", "iteration must"),
        (FILE.replace("iteration: 6", "iteration: six"), "iteration must .* not 'six'"),
        (FILE.replace("iterations: 0", "iterations: -1"), "max_iterations must"),
        (FILE.replace("false", "maybe"), "active must"),
    ],
)
def test_a_bad_loop_file_says_what_is_wrong(text, message):
    with pytest.raises(PuaError, match=message):
        parse_loop_file(text)


@pytest.mark.parametrize(
    "loop",
    [LoopFile(" "), LoopFile("t", verify_command="a\nb"), LoopFile("t", max_iterations=-1)],
)
def test_what_could_not_be_read_back_is_not_written(loop):
    with pytest.raises(PuaError):
        render_loop_file(loop)
