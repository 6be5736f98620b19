"""Copies of a folder of logs, with fresh ids so that no event is a duplicate of another."""

import re

# One character of each id gives way to the copy's digit, so sizes stay as they are.
BEFORE_THE_DIGIT = (
    rb"(-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)[0-9a-f]",  # UUIDs
    rb"(toolu_\w{19})\w",
    rb"(msg_\w{19})\w",
    rb"(call_\w{19})\w",
    rb'("ws_\w{40})\w',
    # Pi's records go by their time; this moves it by some milliseconds.
    rb'("timestamp": ?"[\d:T-]{19}\.\d\d)\d',
)
GAP = b"\0"  # which no JSON text holds
FOLDERS = {
    "claude-code": ".claude/projects",
    "codex": ".codex/sessions",
    "pi": ".pi/agent/sessions",
}


def copy_logs(logs, home, times):
    """Up to ten copies, in the folders where each host keeps its logs."""
    for host, folder in FOLDERS.items():
        for path in filter(lambda path: path.is_file(), (logs / host).rglob("*")):
            content = path.read_bytes()
            for pattern in BEFORE_THE_DIGIT:
                content = re.sub(pattern, lambda found: found[1] + GAP, content)
            for digit in map(str, range(times)):
                copy = home / folder / digit / path.relative_to(logs / host)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content.replace(GAP, digit.encode()))
