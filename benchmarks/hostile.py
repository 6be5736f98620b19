"""Show that time is linear in the size of hostile text: `python benchmarks/hostile.py [WORD]`.

Each text is one unit repeated to 1 and to 10 MB, as a call's output, a command, a prompt or the
agent's last words. The log is read, observed and replayed; the time is the processor's. Exits 1 if
ten times the text takes more than LIMIT times as long. WORD picks the places that contain it.
"""

import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

sys.path.insert(0, str(Path(__file__).parents[1]))

from pua_lib.core.order import as_seen_live
from pua_lib.core.policy import TextSettings
from pua_lib.core.replay import decide_rows
from pua_lib.hosts.read import read_log
from pua_lib.policies import load_policy
from tests.samples import Atif, Claude, Codex, CodexExec, Messages, Mini, Pi, SweAgent

LIMIT = 25
# Below this, a time says more about the machine than about the text.
NOISE_SECONDS = 0.02
GIVE_UP_SECONDS = 30

PLAIN = ["a", " ", "\n", "a/", "1.", "错"]
ERRORS = ["error: ", "FAILED a.py::b\n", "\x1b[", "Traceback (most recent call last):\n", "token="]
SHELL = ["a ", "'", '"\\', "$(", "a|", "cd a && ", "<<A\n", "A=1 ", "../", "*/", "rm tests/a;"]
WORDS = ["why ", "not ", "done. ", "`", "```\n", "<promise>", "<system-reminder>", "[PUA "]
PLACES = {
    "failed output": (PLAIN + ERRORS, lambda text: Claude().shell("pytest", 1, text)),
    "piped output": (PLAIN + ERRORS, lambda text: Pi().shell("pytest | tail", 0, text)),
    "command": (PLAIN + SHELL, lambda text: Claude().shell(text, 1, "no")),
    "prompt": (PLAIN + WORDS, lambda text: Claude().prompt(text)),
    "last words": (PLAIN + WORDS, lambda text: Claude().say(text)),
    "codex output": (
        ["Command: ", "exec_command failed"],
        lambda text: Codex().call("shell", {}, text),
    ),
    "codex script": (['cmd:"', "tools.", "\\"], lambda text: Codex().call("exec", text, "")),
    "codex exec command": (["a", "a "], lambda text: CodexExec().shell(text)),
    "mini reply": (["```bash\n", "```bash "], lambda text: Mini(version=1).shell(text)),
    "swe-agent output": (["The command '", " "], lambda text: SweAgent().act("make", text)),
    "messages output": (["[Command ", " "], lambda text: Messages().call("bash", {}, text)),
    "terminal output": (["a@", ">\n"], lambda text: Atif().call("bash_command", {}, text)),
}


class TooSlow(BaseException):
    """No `Exception`, which a reader would take for a fault in the file."""


def give_up(*_):
    raise TooSlow


def seconds(log, path, policy):
    log.write(path)
    start = process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, GIVE_UP_SECONDS)
    try:
        [(_, events)] = read_log(path, TextSettings()).sessions
        list(decide_rows(as_seen_live(events), policy))
    except TooSlow:
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return process_time() - start


def main(word=""):
    signal.signal(signal.SIGVTALRM, give_up)
    policy, misses = load_policy("default"), 0
    print(f"{'place':20}{'slowest unit':40}{'1 MB':>8}{'10 MB':>8}{'worst ratio':>13}")
    with TemporaryDirectory() as folder:
        path = Path(folder, "log")
        for place, (units, build) in PLACES.items():
            if word not in place:
                continue
            rows = []
            for unit in units:
                texts = (unit * (size // len(unit.encode())) for size in (10**6, 10**7))
                small, large = (seconds(build(text), path, policy) for text in texts)
                ratio = large / max(small, NOISE_SECONDS)
                rows.append((large, small, ratio, unit))
                if not ratio <= LIMIT:
                    misses += 1
                    print(f"  not linear: {place}, {unit!r}: {small:.2f} s, then {large:.2f} s")
            large, small, _, unit = max(rows)
            worst = max(row[2] for row in rows)
            print(f"{place:20}{unit!r:40}{small:7.2f}s{large:7.2f}s{worst:13.1f}", flush=True)
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
