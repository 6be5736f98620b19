"""A folder that the host gives beside a command counts like a `cd` before it."""

from pua_lib.detect.digest import digest
from pua_lib.hosts import gemini, opencode
from tests.hosts.reading import only
from tests.samples import PROJECT, Atif, Claude, Codex, Messages

FAILED = "Chunk ID: 1\nProcess exited with code 1\nOutput:\n1 failed"


def test_codex(events_of):
    log = Codex().shell("cd my\\ api && pytest", 1)
    log.call("exec_command", {"cmd": "pytest", "workdir": f"{PROJECT}/my api"}, FAILED)
    script = 'text(await tools.shell_command({command: "pytest", workdir: "my api"}))'
    log.call("exec", script, "Script completed\nOutput:\n")
    log.item("CommandExecution", command="pytest", cwd=f"file://{PROJECT}/my%20api", exit_code=1)
    assert [call.folder for call in only(events_of(log))] == [digest("my api")] * 4


def test_a_hosts_calls_in_a_general_format(events_of):
    for log in (Atif(), Messages()):
        log.prompt("Go").call("run_shell_command", {"command": "pytest", "dir_path": "api"}, "ok")
        log.call("bash", {"command": "pytest", "workdir": "api"}, "ok")
        assert [call.folder for call in only(events_of(log))] == [digest("api")] * 2


def test_claude_codes_shell_stays_where_it_was(events_of):
    log = Claude().prompt("Go")
    log.cwd += "/api"
    assert only(events_of(log.shell("pytest")))[0].folder == digest("api")


def test_gemini_cli_and_opencode():
    assert gemini.ask("run_shell_command", {"command": "ls", "dir_path": "api"}).folder == "api"
    assert opencode.ask("shell", {"command": "ls", "workdir": "api"}).folder == "api"
