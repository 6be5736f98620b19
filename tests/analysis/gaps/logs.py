"""Scripted logs with planted gaps."""

from pua_lib import gaps
from tests.samples import START, Claude

DAY = 86_400
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
BY_RULE = "This command requires approval"
BY_PERSON = "The user doesn't want to proceed with this tool use."


class Billed(Claude):
    """Each reply has the usage last set by `use`, on a model with known prices.

    A million tokens cost $5 as input, $6.25 to write to the cache, $0.50 to read and $25 as output.
    """

    def __init__(self, session="session-1", **settings):
        super().__init__(session, model="claude-opus-4-5", **settings)
        self.use(cached=20_000)

    def use(self, *, cached, written=0, output=400):
        self.usage = {
            "input_tokens": 0,
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": written,
            "cache_creation": {"ephemeral_1h_input_tokens": 0},
            "output_tokens": output,
        }
        return self

    def reply(self, *blocks, **fields):
        return super().reply(*blocks, usage=self.usage, **fields)

    def read(self, path, output="text", error=False):
        return self.call("Read", {"file_path": f"{self.cwd}/{path}"}, output, error)

    def edit(self, path, error=None):
        return self.call("Edit", {"file_path": f"{self.cwd}/{path}"}, error or "ok", bool(error))


# What one of its replies costs until `use` is called.
REPLY_TOKENS, REPLY_DOLLARS = 20_400, 0.02


def missing(log, program):
    return log.shell(f"{program} run", 127, f"bash: {program}: command not found")


def wander(log, calls):
    for number in range(calls):
        log.shell(f"ls folder{number}")
    return log


def refuse(log, commands, how):
    for command in commands:
        log.call("Bash", {"command": command}, how, True)
    return log


def costs(ranked):
    return list(zip(ranked.gap, ranked.subject, ranked.calls_lost, strict=True))


def planted(host=Claude):
    log = host().prompt("Build it").shell("pwd")
    wander(missing(log, "jq"), 1).shell("jq run")
    log.shell("python load.py", 1, NO_YAML)
    wander(log, 2).shell("python load.py", 1, NO_YAML).shell("pip install pyyaml")
    log.shell("python load.py").shell("pytest", 1, "1 failed in 0.1s").shell("pytest")
    log.shell("curl https://example.org", 6, "curl: (6) Could not resolve host: example.org")
    return wander(log, 30).say("Done.")


def twice(work, host=Claude, sessions="ab"):
    """The same work in a session a day."""
    logs = [host(name, start=START + day * DAY).prompt("Go") for day, name in enumerate(sessions)]
    for log in logs:
        work(log)
    return logs


def advice(logs):
    return " ".join(gaps(logs).fix).strip()
