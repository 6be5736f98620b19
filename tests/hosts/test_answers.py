import json

import pytest

from pua_lib.hosts import claude_code, codex, mini_swe_agent, pi


def verdict(exchange):
    """The outcome, then whichever of exit code, refuser and timeout there are."""
    parts = exchange.outcome, exchange.exit_code, exchange.refused_by
    return (
        " ".join(str(part) for part in parts if part is not None) + " timeout" * exchange.timed_out
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Exit code 2\nboom", "failed 2"),
        ("boom", "failed"),
        ("Exit code 143\nCommand timed out after 2m", "failed 143 timeout"),
        ("Exit code 137\n[Request interrupted by user for tool use]", "interrupted 137"),
        ("Exit code 1\nthe merge requires approval", "failed 1"),
        ("[Request interrupted by user for tool use]", "interrupted"),
        ("The user doesn't want to proceed with this tool use.", "refused person"),
        ("The user doesn't want to take this action now.", "refused person"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", "cancelled"),
        ("<tool_use_error>Cancelled: parallel tool call Bash(x)</tool_use_error>", "cancelled"),
        ("Permission to use Bash with command rm x has been denied.", "refused rule"),
        ("Permission for this action was denied by a classifier", "refused rule"),
        ("Claude requested permissions to read x", "refused rule"),
        ("This part requires approval: rm x", "refused rule"),
        ("cd in '/' was blocked. For security, stay here", "refused rule"),
        ("<tool_use_error>Blocked: sleep 9</tool_use_error>", "refused rule"),
        ("PreToolUse:Bash hook error: no", "refused rule"),
    ],
)
def test_claude_flagged_results(text, expected):
    asked = claude_code.ask("Bash", {"command": "make"})
    assert verdict(claude_code.answer(asked, text, True, {})) == expected
    assert verdict(claude_code.answer(asked, text, False, {})) == "ok"


@pytest.mark.parametrize(
    ("text", "version", "expected"),
    [
        ("rename the helper before you do that", "2.0.5", "refused person"),
        ("rename the helper before you do that", "2.1.5", "failed"),
        ("make: no rule to make target", "2.0.5", "failed"),
        ("The build could not be started", "2.0.5", "failed"),
    ],
)
def test_claude_bare_reply(text, version, expected):
    failure = claude_code.answer(claude_code.ask("Bash", {}), text, True, {})
    assert verdict(claude_code.as_bare_reply(failure, version)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Chunk ID: a\nProcess exited with code 2\nOutput:\nx", "failed 2"),
        ("Chunk ID: a\nProcess exited with code 0\nOutput:\nProcess exited with code 1", "ok 0"),
        ("Chunk ID: a\nProcess running with session ID 7\nOutput:\nExit code: 1", "running"),
        ("Command: a\nOutput:\nb\nChunk ID: a\nProcess exited with code 3\nOutput:\n", "failed 3"),
        ("Exit code: 124\nOutput:\ncommand timed out after 9 ms", "failed 124 timeout"),
        (json.dumps({"output": "x", "metadata": {"exit_code": 5}}), "failed 5"),
        ("failed in sandbox S: sandbox denied exec error, exit code: 1, stdout: x", "failed 1"),
        ("command timed out", "failed timeout"),
        ("execution error: Io(x)", "failed"),
        ("exec_command failed for `x`: SandboxDenied { exit_code: 7 }", "failed 7"),
        ('exec_command failed for `x`: Rejected("too risky")', "refused rule"),
        ('exec_command failed for `x`: Rejected("rejected by user")', "refused person"),
        ("exec command rejected by user", "refused person"),
        ("Command blocked by PreToolUse hook: no", "refused rule"),
        ("aborted by user after 2s", "interrupted"),
        ("Wall time: 2.0 seconds\naborted by user", "interrupted"),
        ("failed to parse function arguments: x", "failed"),
        ("write_stdin failed: closed", "failed"),
        ("bare output, as a hook gets it", "unknown"),
    ],
)
def test_codex_results(text, expected):
    assert verdict(codex.answer(codex.ask("exec_command", {"cmd": "make"}), text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Command exited with code 9\n\nCommand exited with code 2", "failed 2"),
        ("x\n\nCommand aborted", "interrupted"),
        ("x\n\nCommand timed out after 5 seconds", "failed timeout"),
        ("Skipped due to queued user message.", "cancelled"),
        ("Tool execution was blocked", "refused rule"),
        ("Not on a Friday", "refused rule"),
        ('Validation failed for tool "bash"', "failed"),
    ],
)
def test_pi_flagged_results(text, expected):
    assert verdict(pi.answer(pi.ask("bash", {"command": "make"}), text, True)) == expected


def test_mini_output_is_unwrapped():
    text = "<returncode>1</returncode><output_head>\na\n</output_head><output_tail>b</output_tail>"
    answered = mini_swe_agent.answer(mini_swe_agent.ask("make"), text, None, "")
    assert (verdict(answered), answered.output) == ("failed 1", "a\nb")


def test_codex_commands_and_patches():
    assert codex.ask("shell", {"command": ["/bin/zsh", "-lc", "a | b"]}).command == "a | b"
    assert codex.ask("shell", {"command": ["python", "-c", "a b"]}).command == "python -c 'a b'"
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n*** End Patch"
    for asked in (
        codex.ask("apply_patch", {"command": patch}),
        codex.ask("shell", {"command": ["apply_patch", patch]}),
    ):
        assert (asked.kind, asked.paths) == ("edit", ("a.py", "b.py"))


@pytest.mark.parametrize(
    ("host", "text", "words"),
    [
        (claude_code, "<ide_selection>x</ide_selection> why?", "why?"),
        (claude_code, "<command-name>/fix</command-name><command-args>it</command-args>", "it"),
        (claude_code, "<command-message>clear</command-message>", ""),
        (claude_code, "<bash-input>ls</bash-input>", ""),
        (claude_code, "<local-command-stdout>x</local-command-stdout>", ""),
        (claude_code, "Stop hook feedback:\ntry harder", ""),
        (claude_code, "Implement the following plan: x", ""),
        (claude_code, "Warmup", ""),
        (claude_code, "Operation stopped by hook: wait", ""),
        (claude_code, "<div> is broken", "<div> is broken"),
        (codex, "# Files mentioned by the user:\na\n## My request for Codex:\nfix", "fix"),
        (codex, '<hook_prompt hook_run_id="1">try harder</hook_prompt>', ""),
        (codex, "# AGENTS.md instructions", ""),
        (mini_swe_agent, "<pr_description>A bug</pr_description> Rules", "A bug"),
    ],
)
def test_persons_words(host, text, words):
    assert host.persons_words(text) == words
