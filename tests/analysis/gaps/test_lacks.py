"""What the machine lacks: its cost, and when a fix is borne out."""

import pytest

from pua_lib import capabilities, gaps, ingest
from tests.analysis.gaps.logs import (
    BY_PERSON,
    BY_RULE,
    DAY,
    NO_YAML,
    advice,
    costs,
    missing,
    planted,
    refuse,
    twice,
    wander,
)
from tests.samples import START, Claude, Codex, Mini, Pi

OFFLINE = "Could not resolve host: example.org"


@pytest.mark.parametrize("host", [Claude, Codex, Pi, Mini])
def test_what_was_met_in_one_session_is_a_cost_and_no_advice(load, host):
    ranked = gaps(load(planted(host)))
    assert costs(ranked) == [
        ("missing_module", "yaml", 5),
        ("missing_program", "jq", 2),
        ("network", "curl", 1),
    ]
    assert (ranked.tokens.tolist(), ranked.hits.tolist()) == ([850, 340, 170], [2, 1, 1])
    assert not ranked.headline.any() and set(ranked.fix) == {""}
    example = ranked.examples[0][0]
    assert example["evidence"] == NO_YAML and example["show"].endswith(" --at 4")


def test_failing_tests_and_empty_logs_give_no_gap(load):
    log = Claude().prompt("Fix it")
    for _ in range(6):
        log.shell("pytest", 1, "1 failed in 0.1s")
    assert gaps(load(log)).empty
    assert list(gaps(load(Claude().prompt("Hello").say("Hello.")))) == list(gaps(load(log)))


def test_a_call_is_charged_once(load):
    log = missing(missing(Claude().prompt("Go"), "jq"), "rg")
    wander(log, 2).shell("rg run").shell("jq run")
    assert costs(gaps(load(log))) == [("missing_program", "rg", 3), ("missing_program", "jq", 1)]


def test_cost_stays_within_the_turn_and_the_session(load):
    first = missing(Claude("a").prompt("Go"), "jq").say("I need jq.")
    wander(first.prompt("Do something else"), 4).shell("jq run")
    second, third = missing(Claude("b").prompt("Go"), "jq"), wander(Claude("c"), 5)
    ranked = gaps(load(first, second, third))
    assert (ranked.calls_lost[0], ranked.sessions[0]) == (2, 2)


def test_other_work_before_the_next_try_is_not_charged(load):
    log = missing(Claude().prompt("Go"), "jq").shell("which jq", 1)
    for name in "abcd":
        log.call("Edit", {"file_path": f"{name}.py"})
    assert costs(gaps(load(log.shell("jq run")))) == [("missing_program", "jq", 2)]


def test_minutes_leave_out_the_wait_for_the_person(load):
    log = Claude(gap=30).prompt("Hello").shell("ls").say("Hello.")
    log.now += DAY
    missing(log.prompt("Go"), "jq").shell("which jq", 1).shell("jq run")
    assert gaps(load(log)).minutes.tolist() == [2.0]


@pytest.mark.parametrize(("later", "status"), [("jq run", "gone"), ("ls", "open")])
def test_a_gap_is_gone_only_if_the_same_work_went_on(load, later, status):
    met = [missing(Claude(f"a{day}", start=START + day * DAY), "jq") for day in range(4)]
    since = [Claude(f"b{day}", start=START + day * DAY).shell(later) for day in range(30, 35)]
    ranked = gaps(load(*met, *since))
    assert (ranked.status[0], ranked.headline[0]) == (status, status == "open")


def test_a_wrong_clock_hides_nothing(load):
    ahead = Claude("ahead", start=4_000_000_000).shell("ls")
    ranked = gaps(load(*twice(lambda log: missing(log, "jq")), ahead))
    assert (ranked.status[0], ranked.headline[0]) == ("current", True)


@pytest.mark.parametrize(
    ("program", "then", "fix"),
    [
        ("pytest", ["cd app && uv run pytest run"], "Run `pytest` as `uv run pytest`"),
        ("pytest", ["source env/bin/activate && pytest"], "as `source env/bin/activate && pytest`"),
        ("python", ["python3 run"], "Run `python` as `python3`"),
        ("jq", ["brew install jq", "jq run"], "If `jq` is missing, run `brew install jq`."),
        ("jq", ["LC_ALL=C jq run || true"], "Install `jq`"),
        ("pnpm", ["npm install"], "Install `pnpm`"),
        ("jq", ["jq run"], ""),
        # No cure that cannot last.
        ("apply_patch", [], ""),
        ("source", [], ""),
        ("python", ["/tmp/env/bin/python run"], ""),
        ("python", ["uv pip install rich", "uv run python run"], "as `uv run python`"),
        ("python", [r".\.venv\Scripts\python.exe run"], r"as `.\.venv\Scripts\python.exe`"),
    ],
)
def test_the_fix_for_a_missing_program_is_what_worked(load, program, then, fix):
    def work(log):
        missing(log, program)
        for command in then:
            log.shell(command)

    said = advice(load(*twice(work)))
    assert fix in said and bool(fix) == bool(said)


def test_a_program_that_only_an_error_names_is_not_to_be_installed(load):
    logs = load(*twice(lambda log: log.shell("npm run build", 127, "sh: tsc: command not found")))
    assert gaps(logs).subject.tolist() == ["tsc"] and not advice(logs)


def test_a_commit_that_ran_by_accident_is_no_program(load):
    assert gaps(
        load(Claude().shell("A= $(git log)", 127, "bash: 4f9c2ab: command not found"))
    ).empty


def test_a_module_is_installed_as_it_was_before(load):
    def work(log):
        log.shell("python a.py", 1, NO_YAML).shell("pip install pyyaml").shell("python a.py")

    assert "`yaml` is missing, run `pip install pyyaml`" in advice(load(*twice(work)))


@pytest.mark.parametrize(
    ("retry", "is_the_fix"), [("GOCACHE=/tmp/go go test ./...", True), ("GOOS=js go build", False)]
)
def test_a_workaround_must_have_worked_on_the_same_job(load, retry, is_the_fix):
    error = "open /home/user/.cache/go-build/49/a: operation not permitted"
    logs = load(*twice(lambda log: log.shell("go test ./...", 1, error).shell(retry), Codex))
    assert (retry.partition(" ")[0] in advice(logs)) == is_the_fix
    assert '`writable_roots = ["~/.cache/go-build"]`' in advice(logs)


def test_one_sandbox_wall_is_one_gap_with_the_escalation_that_worked(load):
    def work(log):
        log.shell("gh pr list", 1, OFFLINE).shell("git fetch", 1, OFFLINE)
        wider = {"cmd": "git fetch", "sandbox_permissions": "require_escalated"}
        log.call("exec_command", wider, "Process exited with code 0\nOutput:\n")

    (row,) = gaps(load(*twice(work, Codex))).itertuples()
    assert "network_access" in row.change and "stops `git fetch`: ask" in row.instruction


def test_passing_trouble_is_no_gap(load):
    log = Claude().shell("curl localhost:80", 7, "curl: (7) Failed to connect to localhost port 80")
    log.shell("find / -name a", 1, "find: /root: Permission denied")
    log.call("WebFetch", {"url": "u"}, "Request failed with status code 503", True)
    for _ in range(4):
        log.call("Edit", {"file_path": "a.py"}, BY_PERSON, True)
    assert gaps(load(refuse(log, ["make"], BY_RULE))).empty


def test_walls_and_unknown_tools(load):
    def work(log):
        log.shell("gh pr list", 4, "To get started, run: gh auth login")
        log.shell("touch /opt/a", 1, "touch: /opt/a: Permission denied")
        log.shell("cargo build", 1, "sandbox-exec: operation refused")
        log.call("Bash", {"command": "make"}, "Command timed out after 2m 0s", True)
        log.call("Browse", {}, "Error: No such tool available: Browse", True)

    ranked = gaps(load(*twice(work))).set_index("subject")
    assert ranked.gap.to_dict() == {
        "gh": "login",
        "touch": "permission",
        "cargo": "sandbox",
        "make": "timeout",
        "Browse": "unknown_tool",
    }
    assert set(ranked.index[ranked.headline]) == {"gh"}


@pytest.mark.parametrize(
    ("command", "refusals", "is_allowed"),
    [
        ("git fetch origin", [BY_RULE], True),
        ("git fetch origin", [BY_RULE, BY_PERSON], False),
        ("git fetch origin", ["Permission to use Bash has been denied."], False),
        ("rm build", [BY_RULE], False),
    ],
)
def test_a_permission_is_suggested_only_for_what_nobody_forbade(
    load, command, refusals, is_allowed
):
    logs = load(*twice(lambda log: [refuse(log, [command], how) for how in refusals]))
    assert gaps(logs).gap.tolist() == ["refused"]
    assert ('`"Bash(git fetch:*)"`' in advice(logs)) == bool(advice(logs)) == is_allowed


@pytest.mark.parametrize(
    ("message", "retry", "said"),
    [
        ("[sh a/tdd.sh]: Write a failing test first.", "ls", "write one failing test"),
        ("[sh a/tdd.sh]: Not like that.", "rtk git status", "refuses `git`. Use `rtk git`."),
        ("[sh a/tdd.sh]: Not like that.", "SKIP=1 git status", "Put what it says"),
        ("[sh a/tdd.sh]: a/tdd.sh: line 3: jq: command not found", "ls", "Repair the hook"),
        ("[sh a/tdd.sh]: Mind the risks.", "git status", ""),
    ],
)
def test_a_hook_is_named_with_what_it_wants(load, message, retry, said):
    def work(log):
        for _ in range(3):
            refuse(log, ["git status"], f"PreToolUse:Bash hook error: {message}").shell(retry)

    (row,) = gaps(load(*twice(work))).itertuples()
    assert row.gap == "hook" and "`tdd.sh`" in row.title
    assert said in row.fix and row.headline == bool(said)


@pytest.mark.parametrize(
    ("method", "edited", "found"),
    [("tools/call", "a.py", [True]), ("tools/call", "mcp/a.py", [False]), ("ping", "a.py", [])],
)
def test_an_mcp_server_is_to_be_connected_unless_it_is_being_written(load, method, edited, found):
    def work(log):
        log.call("Edit", {"file_path": edited})
        log.shell(f"""curl localhost:9/x -d '{{"jsonrpc":"2.0","method":"{method}"}}'""")

    assert gaps(load(*twice(work))).headline.tolist() == found


def test_a_fix_says_whose_machine_needs_it(tmp_path):
    paths = [
        log.write(tmp_path / f"{at}.jsonl")
        for at, log in enumerate(twice(lambda log: missing(log, "jq")))
    ]
    ranked = gaps(ingest(*paths, store=tmp_path / "store", person="ops"))
    assert ranked.people[0] == ["ops"] and ranked.change[0].endswith("the machine of `ops`.")


def test_a_text_free_store_gives_the_same_costs_and_no_names(load):
    log = missing(planted().prompt("More"), "acme-deploy")
    plain, bare = gaps(load(log)), gaps(load(log, no_text=True))
    assert bare.calls_lost.tolist() == plain.calls_lost.tolist()
    assert bare.id[1] == plain.id[1] and "acme" not in bare.to_json()


def test_capabilities_tell_what_was_offered_from_what_was_used(load):
    delta = {"type": "deferred_tools_delta", "addedNames": ["WebSearch"]}
    offered, used = Claude("b").prompt("Go"), Claude("c").call("WebSearch", {"query": "x"})
    offered.record("attachment", attachment=delta)
    found = capabilities(load(Claude("a").shell("ls"), offered.shell("ls"), used))
    assert found.search.to_dict() == {"a": "unknown", "b": "offered", "c": "used"}
