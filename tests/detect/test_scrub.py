import pytest
from hypothesis import given
from hypothesis import strategies as st

from pua_lib.detect.scrub import excerpt, tilde, visible, without_credentials


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/home/ann/app", "~/app"),
        ("/Users/ann.lee", "~"),
        ("/root/app", "~/app"),
        ("/var/home/ann/app", "~/app"),
        ("/mnt/c/Users/ann/app", "~/app"),
        ("C:\\Users\\Ann Lee\\app", "~\\app"),
        ("c:\\\\users\\\\ann\\\\app", "~\\\\app"),
        ("C:/Users/小明/app", "~/app"),
        ("file:///home/ann/a", "file://~/a"),
        ("-I/home/ann/include", "-I~/include"),
        ("/Users/ann/.claude/projects/-Users-ann-app/a", "~/.claude/projects/~-app/a"),
        ("projects/C--Users-ann-app", "projects/~-app"),
        ("sessions/--home-ann-app--/a", "sessions/~-app--/a"),
    ],
)
def test_every_home_folder_is_a_tilde(path, shown):
    assert tilde(path) == shown


def test_ones_own_home_is_known_wherever_it_lies(monkeypatch):
    monkeypatch.setenv("HOME", "/u/ann.lee")
    monkeypatch.setenv("USERPROFILE", "/u/ann.lee")
    assert tilde("/u/ann.lee/projects/-u-ann-lee-app") == "~/projects/~-app"
    assert tilde("/u/ann.leeds /u/ann.lee-b") == "/u/ann.leeds /u/ann.lee-b"


def test_a_linked_named_or_encoded_home_is_hidden_too(monkeypatch, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "ann")
    monkeypatch.setenv("HOME", str(tmp_path / "link"))
    assert tilde(f"{tmp_path}/ann/x ~ann/x %2Fhome%2Fann%2Fx HEAD~a/b") == "~/x ~/x ~%2Fx HEAD~a/b"


def test_a_path_keeps_its_ids():
    name = "0b1e4c7a-52d9-4f3b-8a6e-9c2d7f1a3b5e.jsonl"
    assert tilde(f"/home/ann/\x1b[31m{name}") == f"~/{name}"


def test_terminal_tricks_are_dropped():
    assert visible("\x1b]0;title\x07a\x1b[2Jb\u202ec\x00\ud800\td\r\ne") == "abc\td\ne"


def test_a_secret_across_the_cut_leaves_no_stump():
    assert "ann" not in excerpt("x " * 96 + "ann.lee@example.org and more")


@given(st.text(st.characters(exclude_categories=["Cf", "Co", "Cn"])), st.integers(1, 300))
def test_an_excerpt_is_one_short_printable_line(text, times):
    line = excerpt(text * times)
    assert len(line) <= 200
    assert line.isprintable()


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("/work/ann@example.org/app", "/work/[email]/app"),
        ("logs/ann@example.org.jsonl", "logs/[email].jsonl"),
        ("/work/ghp_" + "a1B2" * 9 + "/app", "/work/[redacted]/app"),
        ("run-token=swordfish/log", "run-token=[redacted]/log"),
        (
            "sk-learn-documentation/ses_8fK2mQ9xLp3ZtR7wYb1c",
            "sk-learn-documentation/ses_8fK2mQ9xLp3ZtR7wYb1c",
        ),
    ],
)
def test_a_name_loses_credentials_and_nothing_else(name, shown):
    assert without_credentials(name) == without_credentials(shown) == shown
