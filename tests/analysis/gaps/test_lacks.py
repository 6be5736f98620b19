import pytest

from pua_lib import capabilities, gaps
from tests.analysis.gaps.logs import (
    BY_PERSON,
    BY_RULE,
    DAY,
    NO_YAML,
    costs,
    missing,
    planted,
    refuse,
    wander,
)
from tests.samples import START, Claude, Codex, Mini, Pi


@pytest.mark.parametrize("host", [Claude, Codex, Pi, Mini])
def test_planted_gaps_come_in_order_with_their_cost(load, host):
    ranked = gaps(load(planted(host)))
    assert costs(ranked) == [
        ("missing_module", "yaml", 5),
        ("missing_program", "jq", 2),
        ("network", "curl", 1),
    ]
    assert ranked.tokens.tolist() == [850, 340, 170]
    assert ranked.hits.tolist() == [2, 1, 1]
    assert ranked.examples[0][0]["index"] == 4
    assert "run `pip install pyyaml`" in ranked.instruction[0]
    assert "install yaml" not in ranked.fix[0]
    assert "install jq" in ranked.fix[1]


def test_failing_tests_and_empty_logs_give_no_gap(load):
    log = Claude().prompt("Fix it")
    for _ in range(6):
        log.shell("pytest", 1, "1 failed in 0.1s")
    assert gaps(load(log)).empty
    assert list(gaps(load(Claude().prompt("Hello").say("Hello.")))) == list(gaps(load(planted())))


def test_a_call_is_charged_once(load):
    log = missing(missing(Claude().prompt("Go"), "jq"), "rg")
    wander(log, 2).shell("rg run").shell("jq run")
    assert costs(gaps(load(log))) == [("missing_program", "rg", 3), ("missing_program", "jq", 1)]


def test_a_test_that_runs_and_fails_has_got_past_the_gap(load):
    log = missing(Claude().prompt("Go"), "pytest").shell("pytest run", 1, "1 failed in 0.1s")
    assert gaps(load(wander(log, 5))).calls_lost.tolist() == [1]


def test_cost_stays_within_the_turn_and_the_session(load):
    first = missing(Claude("a").prompt("Go"), "jq").say("I need jq.")
    wander(first.prompt("Do something else"), 4).shell("jq run")
    second, third = missing(Claude("b").prompt("Go"), "jq"), wander(Claude("c"), 5)
    ranked = gaps(load(first, second, third))
    assert (ranked.calls_lost[0], ranked.sessions[0]) == (2, 2)


def test_minutes_leave_out_the_wait_for_the_person(load):
    log = Claude(gap=30).prompt("Hello").shell("ls").say("Hello.")
    log.now += DAY
    missing(log.prompt("Go"), "jq").shell("which jq", 1).shell("jq run")
    assert gaps(load(log)).minutes.tolist() == [2.0]


def test_a_gap_no_longer_seen_ranks_last(load):
    old = wander(missing(Claude("old").prompt("Go"), "jq"), 8).shell("jq run")
    new = missing(Claude("new", start=START + 28 * DAY).prompt("Go"), "rg")
    ranked = gaps(load(old, new))
    assert costs(ranked) == [("missing_program", "rg", 1), ("missing_program", "jq", 9)]
    assert ranked.status.tolist() == ["current", "gone"]
    assert ranked.weekly_hits[1] == {"2025-10-06": 1, "2025-11-03": 0}


@pytest.mark.parametrize(("today", "status"), [(60, "open"), (120, "gone")])
def test_a_rare_gap_needs_a_longer_quiet_to_be_gone(load, today, status):
    logs = [missing(Claude(f"s{day}", start=START + day * DAY), "jq") for day in (0, 20, 40)]
    later = wander(Claude("later", start=START + today * DAY).prompt("Go"), 2)
    assert gaps(load(*logs, later)).status.tolist() == [status]


def test_a_gap_is_not_gone_because_its_project_rests(load):
    resting = missing(Claude("a", cwd="/work/a").prompt("Go"), "jq")
    fixed = wander(missing(Claude("b").prompt("Go"), "fd"), 5)
    new = missing(Claude("c", start=START + 28 * DAY).prompt("Go"), "rg")
    ranked = gaps(load(resting, fixed, new))
    assert ranked.subject.tolist() == ["rg", "jq", "fd"]
    assert ranked.status.tolist() == ["current", "open", "gone"]


def test_one_sandbox_wall_is_one_gap(load):
    log = Codex().prompt("Go")
    for command in ("gh pr list", "git fetch", "git pull"):
        log.shell(command, 1, "Could not resolve host: example.org")
    ranked = gaps(load(log))
    assert costs(ranked) == [("network", "git, gh", 3)]
    assert "`git` and `gh`" in ranked.fix[0]


def test_a_local_server_that_is_down_is_no_gap(load):
    log = Claude().shell("curl localhost:80", 7, "curl: (7) Failed to connect to localhost port 80")
    assert gaps(load(log)).empty
    assert gaps(load(log, no_text=True)).empty


def test_a_login_error_beside_a_success_is_no_gap(load):
    log = Claude(gap=0).shell("gh pr view 1", 1, "Try: gh auth login").shell("gh pr view 2")
    assert gaps(load(log)).empty


def test_a_go_package_is_a_gap_only_across_sessions(load):
    error = "a.go:3:2: no required module provides package example.org/x/y; to add it:"
    first, second = (Claude(name).shell("go build", 1, error) for name in "ab")
    assert gaps(load(first)).empty
    assert gaps(load(first, second)).subject.tolist() == ["example.org/x/y"]


def test_an_undated_gap_does_not_outrank_a_current_one(load):
    undated = wander(missing(Pi("undated"), "jq"), 1).shell("jq run")
    for record in undated.records:
        del record["timestamp"]
    assert gaps(load(undated)).status.tolist() == ["current"]
    assert gaps(load(undated, missing(Claude(), "rg"))).subject.tolist() == ["rg", "jq"]


def test_a_rule_is_suggested_for_the_refused_subcommand_only(load):
    log = Claude().prompt("Go")
    for _ in range(2):
        log.shell("git status").shell("git log").shell("git diff")
        refuse(log, ["git fetch origin"], BY_RULE)
    assert '`"Bash(git fetch:*)"`' in gaps(load(log)).fix[0]


@pytest.mark.parametrize(
    ("program", "refusals"),
    [("docker", [BY_PERSON] * 3), ("docker", [BY_RULE, BY_RULE, BY_PERSON]), ("rm", [BY_RULE] * 2)],
)
def test_no_rule_is_suggested_for_what_the_person_refused_or_is_unbounded(load, program, refusals):
    log = Claude().prompt("Go")
    for how in refusals:
        refuse(log, [f"{program} build"], how)
    ranked = gaps(load(log))
    assert costs(ranked) == [("refused", program, len(refusals))]
    assert "allow" not in ranked.fix[0]


def test_stray_refusals_and_reviews_are_no_gap(load):
    log = wander(Claude().prompt("Go"), 8)
    refuse(log, ["ls -l a", "ls -R b", "make"], BY_RULE)
    for _ in range(4):
        log.call("Edit", {"file_path": "a.py"}, BY_PERSON, True)
    log.call("WebFetch", {"url": "u"}, "Request failed with status code 503", True)
    assert gaps(load(log)).empty


def test_walls_and_unknown_tools(load):
    log = Claude().prompt("Go")
    log.shell("gh pr list", 4, "To get started, run: gh auth login")
    log.shell("touch /opt/a", 1, "touch: /opt/a: Permission denied")
    log.shell("cargo build", 1, "sandbox-exec: operation refused")
    log.shell("find / -name a", 1, "find: /root: Permission denied")
    log.call("Bash", {"command": "make"}, "Command timed out after 2m 0s", True)
    log.call("Browse", {}, "Error: No such tool available: Browse", True)
    ranked = gaps(load(log))
    assert dict(zip(ranked.subject, ranked.gap, strict=True)) == {
        "gh": "login",
        "touch": "permission",
        "cargo": "sandbox",
        "make": "timeout",
        "Browse": "unknown_tool",
    }


@pytest.mark.parametrize(
    ("offered", "searches", "hits"), [(True, False, [2]), (False, False, []), (True, True, [])]
)
def test_search_is_a_gap_only_when_on_offer_and_unused(load, offered, searches, hits):
    log = Claude().prompt("Go")
    if offered:
        delta = {"type": "deferred_tools_delta", "addedNames": ["WebSearch"]}
        log.record("attachment", attachment=delta)
    for _ in range(4):
        log.shell("node app.js", 1, "TypeError: client.open is not a function")
    if searches:
        log.call("WebSearch", {"query": "client.open"})
    logs = load(log)
    assert gaps(logs, "pua").hits.tolist() == hits
    assert capabilities(logs).search.tolist() == [
        "used" if searches else "offered" if offered else "unknown"
    ]


@pytest.mark.parametrize("way", ["uv run pytest", "source .venv/bin/activate && pytest"])
def test_the_fix_says_what_worked(load, way):
    log = missing(Claude().prompt("Go"), "pytest").shell(f"cd app && {way} run")
    ranked = gaps(load(log))
    assert ranked.examples[0][0]["worked"] == f"cd app && {way} run"
    assert f"run it as `{way}`" in ranked.fix[0]
    assert "pip install" not in ranked.fix[0]


def test_a_text_free_store_gives_the_same_costs(load):
    log = missing(planted().prompt("More"), "acme-deploy")
    plain, bare = gaps(load(log)), gaps(load(log, no_text=True))
    assert bare.calls_lost.tolist() == plain.calls_lost.tolist()
    assert bare.subject.iloc[-1].startswith("#")
    assert "acme" not in bare.to_json()


def test_a_gap_that_the_next_call_got_past_costs_one_call(load):
    log = Claude().shell("gofmt -w a.go && go test ./x", 1, "open /c/go-build/1: permission denied")
    wander(log.shell("go test ./x"), 8).shell("gofmt -w a.go && go test ./x")
    assert costs(gaps(load(log))) == [("permission", "go", 1)]


def test_other_work_before_the_next_try_is_not_charged(load):
    log = missing(Claude().prompt("Go"), "jq").shell("which jq", 1)
    for name in "abcd":
        log.call("Edit", {"file_path": f"{name}.py"})
    assert costs(gaps(load(log.shell("jq run")))) == [("missing_program", "jq", 2)]


@pytest.mark.parametrize("retry", ["jq run || true", "jq run 2>/dev/null || echo none"])
def test_a_hidden_failure_is_not_what_worked(load, retry):
    ranked = gaps(load(missing(Claude(), "jq").shell(f"LC_ALL=C {retry}")))
    assert ranked.examples[0][0]["worked"] is None
    assert "LC_ALL" not in ranked.fix[0]


def test_an_environment_that_was_never_set_up_is_one_gap(load):
    logs = [
        Claude(name, cwd=f"/home/{name}/shop")
        .shell("python app.py", 1, NO_YAML.replace("yaml", name))
        .shell(f"pip install -q {name}")
        .shell("python app.py")
        for name in ("pytz", "numpy", "sqlparse")
    ]
    ranked = gaps(load(*logs))
    assert (len(ranked), ranked.calls_lost[0], ranked.sessions[0]) == (1, 6, 3)
    assert "`pip install pytz numpy sqlparse`" in ranked.instruction[0]


def test_a_variable_that_got_past_the_sandbox_is_the_fix(load):
    error = "open /home/user/.cache/go-build/49/a: operation not permitted"
    log = Codex().shell("go test ./...", 1, error).shell("GOCACHE=/tmp/go-build go test ./...")
    ranked = gaps(load(log))
    assert "run `go` as `GOCACHE=/tmp/go-build go`" in ranked.instruction[0]
    assert '`writable_roots = ["~/.cache/go-build"]`' in ranked.change[0]


def test_an_escalation_that_worked_is_the_fix(load):
    log = Codex().shell("git fetch", 1, "Could not resolve host: example.org")
    wider = {"cmd": "CI=1 git fetch", "sandbox_permissions": "require_escalated"}
    log.call("exec_command", wider, "Process exited with code 0\nOutput:\n")
    assert "ask for escalated permissions" in gaps(load(log)).instruction[0]


def test_a_one_off_is_listed_but_is_no_headline(load):
    assert gaps(load(planted())).headline.tolist() == [True, False, False]
