"""Each kind of waste, planted with a known cost."""

import pytest
from pytest import approx

from pua_lib import costs, gaps
from tests.analysis.gaps.logs import REPLY_DOLLARS, REPLY_TOKENS, Billed, advice, twice, wander
from tests.samples import Codex

ERRCHECK = "pkg/a.go:3:9: Error return value of `f.Close` is not checked (errcheck)\n1 issues:"
FAILED = "FAILED tests/test_a.py::test_a\n1 failed in 0.1s"
NOT_FOUND = "String to replace not found in file."
RUNNING = "Process running with session ID 7\nOutput:\n"


def only(ranked, gap, calls):
    """The one gap, which must have cost so many ordinary calls."""
    assert ranked.gap.tolist() == [gap]
    row = ranked.iloc[0]
    assert (row.calls_lost, row.tokens) == (calls, calls * REPLY_TOKENS)
    assert row.dollars == approx(calls * REPLY_DOLLARS)
    return row


def polls(name="polls"):
    log = Codex(name, model="gpt-5").prompt("Go")
    log.call("exec_command", {"cmd": "go test ./..."}, RUNNING)
    for news in ("", "", "ok pkg/a", "", ""):
        log.call("write_stdin", {"session_id": 7, "chars": ""}, RUNNING + news)
    ended = "Process exited with code 0\nOutput:\nok pkg/b"
    return log.call("write_stdin", {"session_id": 7, "chars": ""}, ended).say("Done.")


def large(name="large"):
    log = Billed(name).prompt("Go").read("src/big.py", "x" * 90_000)
    wander(log.use(cached=20_000, written=22_500), 1)
    return wander(log.use(cached=42_500), 9)


def long(requests=20):
    log = wander(Billed("long").prompt("Go").use(cached=150_000), 3)
    return wander(log.use(cached=260_000), requests)


def lint(name):
    log = Billed(name).prompt("Go").shell("golangci-lint run", 1, ERRCHECK)
    return wander(log.read("pkg/a.go").edit("pkg/a.go").shell("golangci-lint run"), 3)


def guess(name, cwd):
    log = Billed(name, cwd=cwd).prompt("Go").read("src/config.py", "File does not exist.", True)
    return log.call("Glob", {"pattern": "**/*.py"}, "a").read("app/config.py").edit("README.md")


def test_polls_are_charged_only_when_they_bring_nothing(load):
    row = gaps(load(polls())).iloc[0]
    assert (row.gap, row.subject, row.calls_lost, row.tokens) == ("polling", "go test", 4, 4 * 170)
    assert row.dollars == approx(4 * (100 * 1.25 + 50 * 0.125 + 20 * 10) / 1e6)
    assert not row.headline and "yield_time_ms" in advice(load(polls("a"), polls("b")))


def test_sleeping_and_asking_again_is_polling(load):
    log = Billed().prompt("Go")
    for answer in ("pending", "pending", "pending", "pending", "pass"):
        log.shell("sleep 30; gh pr checks 7", 0, answer)
    assert not only(gaps(load(log)), "polling", 3).headline
    for _ in range(20):
        log.shell("sleep 30; gh pr checks 8", 0, "pending")
    assert "`gh pr checks --watch`" in advice(load(log))


def test_a_large_output_is_charged_until_it_leaves_the_context(load):
    log = wander(large().compact().use(cached=30_000), 20)
    row = gaps(load(log)).iloc[0]
    excess = (90_000 - 10_000) / 4
    assert (row.gap, row.subject, row.calls_lost) == ("large_output", "src/big.py", 0)
    assert row.tokens == 10 * excess
    assert row.dollars == approx(excess * (6.25 + 9 * 0.5) / 1e6)
    assert "`src/big.py`" in row.title
    assert row.examples[0]["evidence"] == "90,000 characters of output"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("rg -n total .", "`rg -l`"),
        ("if (Test-Path a.log) { Select-String x a.log }", "`Select-Object -First 100`"),
        ("cargo test", "output of `cargo test` to a file"),
        ("Get-Content plan.md -Encoding UTF8", ""),
        ("git diff", ""),
    ],
)
def test_only_searches_and_checks_are_told_to_print_less(load, command, said):
    logs = load(*twice(lambda log: [log.shell(command, 0, f"{at}" * 21_000) for at in range(4)]))
    (row,) = gaps(logs).itertuples()
    assert said in row.fix and row.headline == bool(said) and "UTF8" not in row.title


def test_only_the_context_above_the_limit_is_charged(load):
    row = gaps(load(long())).iloc[0]
    assert (row.gap, row.hits, row.tokens) == ("long_context", 20, 20 * 60_000 - 210_000)
    compaction = 200_000 * 0.5 + 5_000 * (25 + 5)
    assert row.dollars == approx((20 * 60_000 * 0.5 - compaction) / 1e6)
    assert row.examples[0]["evidence"] == "a request of 260,000 tokens"


@pytest.mark.parametrize(("context", "is_capped"), [(230_000, False), (600_000, True)])
def test_a_cap_is_advised_only_for_contexts_far_beyond_it(load, context, is_capped):
    logs = load(*twice(lambda log: wander(log.use(cached=context), 20), Billed))
    assert ("AUTO_COMPACT_WINDOW" in advice(logs)) == gaps(logs).headline[0] == is_capped


def test_a_long_context_that_ends_before_compaction_would_pay_is_no_gap(load):
    assert gaps(load(long(requests=7))).empty


def resume(log, pause, for_an_hour=0):
    wander(wander(log, 1).use(cached=190_000), 2).say("Done.")
    log.now += pause
    log.prompt("More").use(cached=0, written=191_000)
    log.usage["cache_creation"] = {"ephemeral_1h_input_tokens": for_an_hour}
    wander(log, 1)


@pytest.mark.parametrize(
    ("pause", "for_an_hour", "headlines"),
    [(60, 0, []), (1200, 0, [True]), (7200, 0, [False]), (1200, 191_000, [])],
)
def test_a_cache_rebuilt_after_a_pause(load, pause, for_an_hour, headlines):
    ranked = gaps(load(*twice(lambda log: resume(log, pause, for_an_hour), Billed, "abc")))
    assert ranked.headline.tolist() == headlines
    if headlines:
        compaction = 190_000 * 0.5 + 5_000 * (25 + 6.25)
        assert ranked.dollars[0] == approx(3 * (170_000 * 6.25 - compaction) / 1e6)
        assert ranked.examples[0][0]["evidence"] == f"a pause of {pause // 60} min"


def test_a_longer_cache_is_not_advised_if_it_would_cost_more(load):
    busy = wander(Billed("busy").use(cached=20_000, written=100_000), 20)
    assert not advice(load(busy, *twice(lambda log: resume(log, 1200), Billed, "abc")))


def test_rejected_edits_go_by_cause_and_get_no_advice(load):
    def work(log):
        for _ in range(2):
            log.edit("src/a.py", NOT_FOUND).read("src/a.py").edit("src/a.py")

    assert not only(gaps(load(*twice(work, Billed))), "failed_edit", 4).headline


@pytest.mark.parametrize(
    ("read", "gap"),
    [("Get-Content a.lua", "garbled_text"), ("Get-Content a.lua -Encoding UTF8", "failed_edit")],
)
def test_patches_that_copy_a_garbled_read_have_that_cause(load, read, gap):
    text = "-- Straße für Größen".encode().decode("cp1252")

    def work(log):
        log.shell(read, 0, text).edit("a.lua", f"{NOT_FOUND}\n{text}").edit(
            "b.lua", f"{NOT_FOUND}\n{text}"
        )

    row = only(gaps(load(*twice(work, Billed))), gap, 4)
    assert ("-Encoding UTF8" in row.fix) == (gap == "garbled_text")


def test_rework_after_a_complaint_is_priced(load):
    def work(log):
        log.edit("a.py").say("Done.").prompt("It is still broken.").read("a.py").edit("a.py")
        log.say("Done.").prompt("Now add a page.").edit("b.py")

    assert not only(gaps(load(*twice(work, Billed))), "rework", 4).headline


@pytest.mark.parametrize(("later", "said"), [("gh pr diff 3", True), ("gh pr diff --stat", False)])
def test_a_rejected_flag_is_named_unless_it_has_worked(load, later, said):
    logs = twice(
        lambda log: log.shell("gh pr diff 3 --stat", 1, "unknown flag: --stat").shell(later)
    )
    assert ("`gh pr diff` has no option `--stat`." in advice(load(*logs))) == said


@pytest.mark.parametrize(("then", "headline"), [("git add a.py", True), ("git add -f a.md", False)])
def test_a_known_cure_is_withheld_if_agents_get_round_it(load, then, headline):
    error = "The following paths are ignored by one of your .gitignore files:"
    logs = twice(lambda log: log.shell("git add a.md", 1, error).shell(then), sessions="abc")
    ranked = gaps(load(*logs))
    assert not advice(load(*logs[:2]))
    assert (ranked.gap[0], ranked.headline[0]) == ("known_error", headline)


def test_a_lint_rule_counts_across_sessions(load):
    assert gaps(load(lint("a"))).empty
    row = only(gaps(load(lint("a"), lint("b"))), "lint_rule", 6)
    assert row.subject == "errcheck" and not row.headline


@pytest.mark.parametrize(
    ("rule", "files", "said"),
    [("errcheck", "abc", True), ("errcheck", "aaa", False), ("obey_me", "abc", False)],
)
def test_only_a_known_rule_that_new_code_breaks_gets_a_line(load, rule, files, said):
    errors = (ERRCHECK.replace("errcheck", rule).replace("a.go", f"{name}.go") for name in files)
    logs = twice(lambda log: log.shell("golangci-lint run", 1, next(errors)), Billed, "abc")
    assert ("handle every returned error" in advice(load(*logs))) == said


def test_a_wrong_path_counts_across_clones_and_names_the_right_one(load):
    first, second = guess("a", "/home/ann/shop"), guess("b", "/srv/shop/.worktrees/fix")
    assert gaps(load(first, guess("c", "/home/ann/blog"))).empty
    row = only(gaps(load(first, second)), "wrong_path", 4)
    assert row.instruction == "There is no `src/config.py`; see `app/config.py`."


@pytest.mark.parametrize("path", ["src/config.py", "app/src/config.py", "src/config.py/a"])
def test_a_path_that_any_session_used_is_not_missing(load, path):
    guesses = (guess(name, "/srv/shop") for name in "ab")
    assert gaps(load(*guesses, Billed("c", cwd="/srv/shop").read(path))).empty


def test_a_glob_that_only_probes_is_a_cost_and_an_unquoted_option_has_a_cure(load):
    def work(log):
        log.shell("ls *.md", 1, "(eval):1: no matches found: *.md")
        log.shell("grep x --include=*.py . | head", 0, "(eval):1: no matches found: --include=*.py")
        log.shell("cat old.log", 0, "zsh:1: no matches found: *.txt")

    ranked = gaps(load(*twice(work, sessions="abc")))
    assert ranked[["subject", "hits", "headline"]].to_numpy().tolist() == [
        ["zsh_pattern", 3, True],
        ["zsh_glob", 3, False],
    ]


def test_a_unix_program_under_powershell_is_a_habit_and_nothing_to_install(load):
    error = "grep : The term 'grep' is not recognized as the name of a cmdlet, function, script"
    logs = load(*twice(lambda log: log.shell("grep x a.txt", 1, error), Billed))
    assert only(gaps(logs), "shell_mismatch", 2).instruction.startswith("In PowerShell, ")


def test_a_masked_check_costs_its_call_only_if_the_agent_did_not_act(load):
    log = Billed().prompt("Go").shell("pytest | tail -3", 0, FAILED).edit("a.py")
    log.shell("pytest | tail -3", 0, FAILED).say("All done.")
    row = only(gaps(load(log)), "masked_check", 1)
    assert row.hits == 2 and not row.headline


def test_a_clean_log_has_no_gap(load):
    log = Billed().prompt("Go").read("a.py", "x" * 25_000).edit("a.py", NOT_FOUND).edit("a.py")
    log.shell("pytest | tail", 0, FAILED).edit("a.py").shell("pytest").shell("git status", 0, "ok")
    assert gaps(load(log.shell("git status", 0, "ok").say("Done."))).empty


def test_no_token_is_charged_twice(load):
    log = Billed().prompt("Go").use(cached=300_000).read("big.py", "x" * 210_000)
    wander(log.use(cached=300_000, written=50_000), 1).use(cached=350_000)
    for _ in range(3):
        log.edit("a.py", NOT_FOUND)
    logs = load(wander(log, 6))
    assert dict(gaps(logs)[["gap", "tokens"]].to_numpy()) == {
        "failed_edit": 3 * 350_400,
        "large_output": 7 * 50_000,
        "long_context": 8 * 100_000 - 210_000,
    }
    assert gaps(logs).dollars.sum() < costs(logs).dollars.sum()


def test_calls_made_together_share_their_request(load):
    log = Billed().prompt("Go")
    calls = [
        {"type": "tool_use", "id": f"t{at}", "name": "Edit", "input": {"file_path": f"{at}.py"}}
        for at in range(4)
    ]
    log.reply(*calls, stop_reason="tool_use")
    for at in range(4):
        log.result(NOT_FOUND if at else "ok", bool(at), call=f"t{at}")
    assert gaps(load(log)).dollars.tolist() == [approx(0.75 * REPLY_DOLLARS)]


def test_an_unknown_model_has_tokens_but_no_dollars(load):
    log = long()
    for record in log.records:
        record["message"]["model"] = "house-model"
    row = gaps(load(log)).iloc[0]
    assert row.unpriced_tokens == row.tokens == 990_000 and row.isna().dollars


def test_a_text_free_store_gives_the_same_gaps(load):
    guesses = guess("c", "/home/ann/acme"), guess("d", "/srv/acme")
    logs = polls(), large(), long(), lint("a"), lint("b"), *guesses
    plain, bare = (
        gaps(load(*logs, no_text=it)).sort_values("gap", ignore_index=True) for it in (False, True)
    )
    same = ["gap", "status", "hits", "calls_lost", "minutes", "tokens", "dollars"]
    assert len(plain) == 5 and plain[same].equals(bare[same])
    assert "acme" not in bare.to_json() and "big.py" not in bare.to_json()
    assert not bare.fix.str.contains("#").any()
