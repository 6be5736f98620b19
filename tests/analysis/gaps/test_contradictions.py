"""Histories in which the obvious advice would be false, each beside one in which it holds."""

import pytest

from pua_lib import gaps
from tests.analysis.gaps.logs import NO_YAML, advice, refuse, twice
from tests.samples import Claude, Codex

RUNNING = "Process running with session ID 7\nOutput:\n"
PASSED = "Process exited with code 0\nOutput:\n"


def escalate(log, command):
    log.call("exec_command", {"cmd": command, "sandbox_permissions": "require_escalated"}, PASSED)


@pytest.mark.parametrize("is_sandbox", [True, False])
def test_the_sandbox_is_blamed_only_if_the_network_works_outside_it(load, is_sandbox):
    def work(log):
        log.shell("git fetch", 1, "Could not resolve host: example.org")
        if is_sandbox:
            escalate(log, "git fetch")

    assert ("network_access" in advice(load(*twice(work, Codex)))) == is_sandbox


def test_each_wall_of_a_sandbox_gets_its_own_cure(load):
    def work(log):
        log.shell(
            "git add .", 128, "fatal: Unable to create 'D:/a/.git/index.lock': Permission denied"
        )
        escalate(log, "git add .")
        log.shell("go test .", 1, "panic: listen tcp6 [::1]:0: bind: operation not permitted")
        escalate(log, "go test .")

    fixes = gaps(load(*twice(work, Codex))).set_index("gap").fix
    assert "`.git` read-only" in fixes["permission"] and "network_access" in fixes["network"]


@pytest.mark.parametrize("ends", [True, False])
def test_a_long_wait_is_advised_only_for_a_job_that_ends(load, ends):
    def work(log):
        log.call("exec_command", {"cmd": "npm run dev"}, RUNNING)
        for output in [RUNNING] * 6 + [PASSED] * ends:
            log.call("write_stdin", {"session_id": 7, "chars": ""}, output)

    assert ("300000" in advice(load(*twice(work, Codex)))) == ends


@pytest.mark.parametrize(("seconds", "is_slow"), [(300, True), (1, False)])
def test_more_time_is_advised_once_and_not_for_a_test_that_hangs(load, seconds, is_slow):
    def work(log):
        for command in ("pytest", "cargo test"):
            log.gap = 120
            log.call("Bash", {"command": command}, "Command timed out after 2m 0s", True)
            log.gap = seconds
            log.shell(command)

    (row,) = gaps(load(*twice(work))).itertuples()
    assert ("`pytest`" in row.fix and "`cargo test`" in row.fix) == is_slow == row.headline


@pytest.mark.parametrize(
    ("message", "retry"),
    [
        ("Not like that.", "/usr/bin/git stash"),
        ("Not like that.", "command git stash"),
        ("Do not hide a failing test.", "ls"),
    ],
)
def test_no_rule_guesses_at_a_hook_or_evades_it(load, message, retry):
    def work(log):
        for _ in range(3):
            refuse(log, ["git stash"], f"PreToolUse:Bash hook error: [a.sh]: {message}").shell(
                retry
            )

    ranked = gaps(load(*twice(work)))
    assert ranked.instruction.isna().all() and "`git stash`" in ranked.change[0]


@pytest.mark.parametrize(("command", "is_local"), [("ls; jq .", True), ('ssh a "ls; jq ."', False)])
def test_a_program_that_another_machine_lacks_is_not_to_be_installed_here(load, command, is_local):
    logs = twice(lambda log: log.shell(command, 127, "bash: jq: command not found"))
    assert ("Install `jq`" in advice(load(*logs))) == is_local


@pytest.mark.parametrize(("installed_in", "is_rule"), [("a", True), ("b", False)])
@pytest.mark.parametrize("error", ["bash: lint: command not found", NO_YAML])
def test_an_installation_that_lasted_needs_no_rule(load, error, installed_in, is_rule):
    def work(log):
        log.shell("lint run", 1, error)
        if log.session == installed_in:
            log.shell("pip install tools").shell("lint run")

    assert ("`pip install tools`" in advice(load(*twice(work)))) == is_rule


@pytest.mark.parametrize(
    ("host", "then", "is_rule"),
    [
        (Claude, "git commit -m a", True),
        (Claude, "git -c commit.gpgsign=false commit -m a", False),
        (Codex, "git commit -m a", False),
    ],
)
def test_the_person_is_asked_for_the_key_unless_unwanted_or_sandboxed(load, host, then, is_rule):
    def work(log):
        log.shell("git commit -m a", 128, "error: gpg failed to sign the data").shell(then)

    assert ("signing key" in advice(load(*twice(work, host)))) == is_rule


def test_a_hooks_wrapper_is_given_only_in_the_forms_that_worked(load):
    def work(log):
        tries = {"rg a": "rtk rg a", "cat a": "rtk read a"}
        for refused, then in (tries | {"ls": "rtk ls"} if log.session == "a" else tries).items():
            refuse(log, [refused], "PreToolUse:Bash hook error: [a.sh]: Not like that.").shell(then)

    assert "refuses `rg` and `ls`. Use `rtk rg` and `rtk ls`." in advice(load(*twice(work)))
