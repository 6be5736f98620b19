"""Saved answers and files of labels."""

import pandas as pd
import pytest

import pua_lib
from pua_lib import home as pua_home
from pua_lib.analysis import answers
from tests.hosts.reading import FORMATS
from tests.in_process import pua  # noqa: F401
from tests.samples import Claude, Mini

ID, OTHER = "0b6f1c52-93ad-4e77-8c41-5d2e9a7f30be", "7c1d9e04-5a2b-4f68-b3c7-e08a61d4f925"


def work(log, calls=8, word="step"):
    log.prompt(f"Mend the {word}.")
    for number in range(calls):
        log.shell(f"make {word}{number}", 2, f"{word} {number}")
    return log


def answer(logs, session, first, last, stuck, weight=2.5):
    answers.save(answers.marks(logs)[session, last], last - first + 1, stuck, weight)


def rows(frame):
    return frame.drop(columns="session").fillna({"weight": 0}).to_numpy().tolist()


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return pua_lib.load(work(Claude(ID)).write(tmp_path_factory.mktemp("logs") / "a.jsonl"))


@pytest.mark.parametrize("host", FORMATS)
def test_an_answer_follows_a_log_that_grows_and_moves(tmp_path, host):
    before = pua_lib.load(work(host(ID), 5).write(tmp_path / "old" / "a.json"))
    answer(before, before.sessions.session[0], 2, 3, True)
    work(host(ID)).write(tmp_path / "new" / "b.json")
    other = work(host(OTHER, start=1e9), word="other").write(tmp_path / "new" / "a.json")
    for no_text in (False, True):
        after = pua_lib.load(tmp_path / "new", no_text=no_text)
        assert rows(answers.spans(after)) == [[2, 3, True, 2.5]]
    assert answers.spans(pua_lib.load(other)).empty


@pytest.mark.parametrize(
    ("host", "mark"), [(Claude, "d2cd603193f2a5f5"), (Mini, "99fbe457b58c4bbc")]
)
def test_the_answers_that_people_have_saved_still_find_their_calls(tmp_path, host, mark):
    """If this fails, a change has renamed calls, and saved answers need a migration."""
    pua_home.append("answers.jsonl", mark=mark, calls=1, stuck=True, weight=9)
    logs = pua_lib.load(work(host(ID)).write(tmp_path / "a"))
    assert rows(answers.spans(logs)) == [[3, 3, True, 9]]


def test_the_latest_answer_holds_and_names_nothing(logs):
    for first, stuck in [(0, True), (2, True), (0, False), (2, None)]:
        answer(logs, ID, first, first + 1, stuck)
        with pua_home.path(answers.FILE).open("a") as file:
            file.write('{"mark": []}\n{"torn')
    assert rows(answers.spans(logs)) == [[0, 1, False, 2.5]]
    assert answers.saved(logs).stuck.isna().tolist() == [False, True]
    assert ID[:8] not in pua_home.path(answers.FILE).read_text()


@pytest.mark.parametrize("host", [Claude, Mini])
def test_answers_go_with_a_forgotten_session_once_the_history_lacks_it(home, pua, tmp_path, host):  # noqa: F811
    for start, name in enumerate((ID, OTHER), 1):
        log = work(host(name, start=start * 1e8), word=name)
        log.write(home / f".claude/projects/p/{name}.jsonl")
    mine = pua_lib.load(mine=True)
    gone, kept = mine.sessions.session
    for name in (gone, kept):
        answer(mine, name, 1, 1, True)
    mine.save(tmp_path / "copy")
    for store, left in [(["copy"], 2), ([], 1)]:
        assert pua("forget", *store, "--session", gone, "-y").returncode == 0
        assert len(list(pua_home.rows(answers.FILE))) == left
    assert answers.spans(mine).session.tolist() == [kept]


@pytest.mark.parametrize(
    "content",
    [
        f"session,first,last,stuck\n{ID},1,2,1\n{ID},4,,0\n{ID},5,5,\n".encode(),
        f"Mine\r\n\r\nStuck; Last ;First;Session\r\nWAHR;2,0;1;{ID}\r\nNo;4;4;a\r\n".encode(
            "utf-16"
        ),
        f"\ufeffsession\tfirst\tlast\tstuck\n{ID.upper()}\t1\t2\tStuck\na.jsonl\t4\t4\tnot stuck\n"
        "a\t6\t6\tskip".encode(),
    ],
)
def test_a_file_as_people_save_it(logs, tmp_path, content):
    (path := tmp_path / "labels.csv").write_bytes(content)
    found = answers.spans(logs, path)
    assert rows(found) == [[1, 2, True, 0], [4, 4, False, 0]]
    assert answers.spans(logs, found).equals(found)


def test_an_exported_weight_comes_back_and_gives_no_hint(logs):
    codes = [answers.coded(weight) for weight in (40, 40, 1234567.891)]
    labels = pd.DataFrame({"session": ID, "first": range(3), "last": range(3), "stuck": 1})
    found = answers.spans(logs, labels.assign(weight=codes))
    assert (found.weight.tolist(), codes[0] != codes[1]) == ([40, 40, 1234567.891], True)


def test_labels_win_over_answers_and_unusable_rows_are_named(logs, caplog):
    answer(logs, ID, 0, 1, True)
    given = [(ID, 0, 1, 0), (ID, 6, 9, 1), (ID, 8, 9, 1), (OTHER, 0, 0, 1)]
    given += [(ID, 3, 3, 0), (ID, 3, 3, 1)]
    found = answers.spans(logs, pd.DataFrame(given, columns=[*answers.SPAN, "stuck"]))
    assert rows(found) == [[0, 1, False, 2.5], [6, 7, True, 0]]
    for reason in ("line 4 begins at call 8", "line 5 names no session", "3 to 3 of"):
        assert reason in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (f"{ID},1,2,maybe", "line 2: stuck is 'maybe'"),
        (f"{ID},-1,2,1", "line 2: first is '-1'"),
        (f"{ID},1,1.200,1", "line 2: last is '1.200'"),
        (f"{ID},3,2,1", "comes before first"),
        (f"{ID},1,2,", "no row has an answer"),
        (f"{OTHER},1,2,1", "labels none of these calls"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(logs, tmp_path, row, message):
    (path := tmp_path / "labels.csv").write_text(f"session,first,last,stuck\n{row}\n")
    with pytest.raises(pua_lib.PuaError, match=f"labels.csv: .*{message}"):
        answers.spans(logs, path)


def test_tune_reads_your_own_logs_once_you_have_answered(home, pua):  # noqa: F811
    work(Claude(ID)).write(home / f".claude/projects/p/{ID}.jsonl")
    answer(pua_lib.load(mine=True), ID, 1, 1, False)
    assert pua("tune").stdout.splitlines()[:2] == [
        "Keep your thresholds. With them, no nudge came where the labels say that none is needed.",
        "This rests on 1 labelled span. With none stuck, only higher thresholds can do better.",
    ]
