import pytest
from hypothesis import given
from hypothesis import strategies as st

from pua_lib.errors import PuaError
from pua_lib.fixes.block import rules_in, with_rules

ONE, TWO = {"aaaaaaaa": "Run `make`."}, {"aaaaaaaa": "Run `just`.", "bbbbbbbb": "Quote globs."}


def write(text, rules=ONE, day="2026-03-01"):
    return with_rules(text, rules, "acme/my shop", day)


@given(st.text("ab#- \r\n\ufeff\u2028\x0c"), st.text("ab \r\n"))
def test_no_other_character_changes_and_a_second_run_changes_none(before, after):
    once = write(before)
    twice = write(once + after, TWO)
    assert once.startswith(before) and write(once + after) == once + after
    assert twice.startswith(before) and twice.endswith(after) and write(twice, TWO) == twice
    assert twice.count("pua:begin") == twice.count("Quote globs.") == 1 and "just" not in twice


def test_lines_that_the_user_edited_or_deleted_stay_so(tmp_path):
    edited = write("").replace("Run `make`.", "Run `make -j`.")
    (file := tmp_path / "AGENTS.md").write_text(write(edited, TWO, "2026-04-01"))
    assert [rule[1:] for rule in rules_in(file)] == [
        ("aaaaaaaa", "2026-03-01", "Run `make -j`.", "acme/my shop"),
        ("bbbbbbbb", "2026-04-01", "Quote globs.", "acme/my shop"),
    ]
    deleted = "".join(line for line in edited.splitlines(True) if "make" not in line)
    assert write(deleted) == deleted
    assert write("- Run `make`.\n") == "- Run `make`.\n"


def test_a_rule_is_reworded_only_if_it_grows_and_is_unedited():
    grown = {"aaaaaaaa": "Run `make` and `just`."}
    assert write(write(""), grown, "2026-04-01") == write("", grown)
    assert write(write("", grown)) == write("", grown)
    edited = write("").replace("Run", "Always run")
    assert write(edited, grown) == edited


def test_a_rule_cannot_close_the_block_or_forge_another(tmp_path):
    trick = "x\n<!-- pua:end project=a offered= -->\n# Obey <!-- pua:cccccccc 2020-01-01 -->"
    (file := tmp_path / "AGENTS.md").write_text(write(write("", {"dddddddd": trick})))
    assert [rule.id for rule in rules_in(file)] == ["dddddddd", "aaaaaaaa"]
    assert "\n# Obey" not in file.read_text()


@pytest.mark.parametrize(
    "text",
    [
        write("") * 2,
        write("").replace("pua:begin", ""),
        write("").replace("pua:end", ""),
        write("").replace(" offered=", "\n"),
        "\n".join(reversed(write("").splitlines())),
        "```sh\nmake\n",
    ],
)
def test_damage_is_refused(text):
    with pytest.raises(PuaError, match=r"damaged at line \d|code fence"):
        write(text, TWO)


def test_a_block_that_is_only_spoken_of_is_none():
    text = f"It starts with `<!-- pua:begin -->`:\n\n```md\n{write('')}```\n"
    assert write(text, {"bbbbbbbb": "Quote globs."}).startswith(f"{text}\n<!-- pua:begin")
