"""What the agent's machine lacks."""

import json
import re

import pandas as pd

from pua_lib.analysis.gaps.cost import Sequel
from pua_lib.analysis.gaps.kind import KNOWN, Advice, Gap, Hit, Kind, Mask, code, hits, names
from pua_lib.analysis.gaps.remedies import ACTIVATION, INTERPRETERS, Learner, way
from pua_lib.core.programs import having
from pua_lib.hosts import every_host

CACHE = r"~/(?:Library/Caches|\.cache)/[\w-]+|~/\.(?:npm|cargo|gradle|m2|bun)\b|~/go/pkg"
# After a project's name. A script or a setting with `mcp` in its name is more likely for a client.
SERVER_CODE = r"(?i)mcp\S* | (?![~/]|\w:|\.?te?mp)\S*mcp(?!.*\.(?:ps1|sh|json|toml|md)$)"
# Parts of another shell or of a host, and names that a machine mostly has in another form.
NO_PACKAGE = (
    r"[A-Z][a-z]+\w*-[A-Z]\w+|apply_?patch|source|export|unset|set|test|sudo|apt(?:-get)?|open"
    r"|ls|cat|cp|mv|rm|pwd|grep|head|tail|sed|dir|del|copy|findstr|where|powershell|cmd|bash|sh"
    r"|ll|python3?|pip3?|timeout"
)
# These run a command on another machine, whose programs are not the agent's.
REMOTE = r"\b(ssh|docker|podman|kubectl|wsl|adb) .*"


class Lack(Kind):
    learner: Learner | None = staticmethod(way)

    def lost(self, sequel: Sequel) -> int:
        return sequel.repair_of_machine()

    def outlasts_setup(self, gap: Gap) -> bool:
        """An installation needs a rule only if a later session lacks it again."""
        done = next((hit for hit in sorted(gap.hits, key=_time) if hit.remedy.setup), None)
        return bool(done and any(h.root != done.root and _time(h) >= _time(done) for h in gap.hits))


class MissingProgram(Lack):
    name, title = "missing_program", "{names} is not on the PATH"

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        return hits(calls.failure_class == self.name, calls.subject)

    def does_the_work(self, calls: pd.DataFrame, gap: Gap) -> Mask:
        return (calls.program == gap.subject).to_numpy(bool) | gap.shares("check")

    def advise(self, gap: Gap) -> Advice | None:
        if not (name := names([gap.subject])):
            return None
        # If the program was then started in another way, it may be that way which worked.
        setup = gap.recurring(lambda hit: None if hit.remedy.launch else hit.remedy.setup, 1)
        if setup and self.outlasts_setup(gap):
            return Advice(line=f"If {name} is missing, run {code(setup, 1)}.")
        # An error may name anything, so the agent itself must have typed it as a command.
        typed = rf"(?:^|[;&|(] ?){re.escape(gap.subject)}(?: |$)"
        if not gap.met.command.str.replace(REMOTE, r"\1 ", regex=True).str.contains(typed).any():
            return None
        calls = gap.chances("outcome", "command", "time")
        ran = calls[(calls.outcome == "ok") & ~calls.command.str.contains("||", regex=False)]
        is_bare = ran.command.str.contains(typed) & ~ran.command.str.contains(ACTIVATION)
        launch = code(gap.recurring(lambda hit: hit.remedy.launch, 1), 1)
        if launch and not (ran.time[is_bare] > gap.met.time.max()).any():
            return Advice(line=f"Run {name} as {launch}: the bare name may not be found.")
        if (ran.time > gap.met.time.min()).any() or re.fullmatch(NO_PACKAGE, gap.subject):
            return None
        return Advice(f"Install {name}, or put it on the PATH with which the agent starts.")


class MissingModule(Lack):
    """The modules that one project lacks mostly have one cause: it was not set up."""

    name, title = "missing_module", "The environment lacks {names}"
    per, work = ("repository",), "check"

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        # Go fetches its own packages, so there it is the import or go.mod that is wrong.
        is_go = calls.program.isin(["go", "golangci-lint"])
        return hits((calls.failure_class == self.name) & ~is_go, calls.subject, "")

    def advise(self, gap: Gap) -> Advice | None:
        if launch := gap.recurring(lambda hit: hit.remedy.launch):
            return Advice(line=f"So that imports are found, run code as {code(launch, 1)}.")
        for module in gap.recurring(lambda hit: hit.subject) if self.outlasts_setup(gap) else ():
            setups = [hit.remedy.setup or "" for hit in gap.hits if hit.subject == module]
            if names([module]) and (setup := code(filter(None, setups), 1)):
                return Advice(line=f"If the module `{module}` is missing, run {setup}.")
        return None


class UnknownTool(Kind):
    name, title = "unknown_tool", "The agent calls {names}, which it does not have"
    per = ("host",)

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        return hits(calls.failure_class == "tool_misuse", calls.subject)


class Barred(Lack):
    """No way to a folder or to the network. In a host's sandbox, all programs share the cause."""

    per = ("host",)

    def __init__(self, name: str, title: str) -> None:
        self.name, self.title = name, title

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        wall = calls.failure_class.mask(calls.subject == "sandbox", "sandbox")
        met = wall.mask(calls.habit == "no_port", "network") == self.name
        # A server of the project's own may not be up yet, and a crawler still gives its answer.
        met &= (calls.subject != "localhost") & ~calls.program.isin(having("crawls"))
        actors = calls.program.fillna(calls.tool)
        return hits(_lasting(calls, met), actors, actors.mask(_sandboxed(calls), ""))

    def advise(self, gap: Gap) -> Advice | None:
        calls = gap.chances("root", "habit", "job")
        inside = calls[calls.root.isin(gap.met.root) & (calls.habit != "escalated")]
        # `go test` may fail for one package's sake, and pass for all others.
        share = inside.is_hit.groupby(inside.job).mean()
        barred = [hit for hit in gap.hits if hit.kind == "shell" and share.get(hit.job, 0) >= 0.5]
        recurs = len({hit.root for hit in barred}) >= 2
        freed = names(dict.fromkeys(hit.job for hit in barred if hit.remedy.escalated), 5)
        line = gap.setting("escalate", jobs=freed) if recurs and freed else None
        if self.name == "network":
            # Only success outside the sandbox shows that the network itself is sound.
            is_sandbox = any(hit.remedy.escalated for hit in gap.hits)
            return Advice(gap.setting("network") if recurs and is_sandbox else None, line)
        if launch := code(gap.recurring(lambda hit: hit.remedy.launch), 1):
            line = f"In {gap.agent}, write {launch}: without that, access is denied."
        caches = gap.recurring(lambda hit: "".join(re.findall(CACHE, hit.error or "")[:1]))
        return Advice(gap.setting("writable", folders=json.dumps(caches)) if caches else None, line)


class GitReadOnly(Barred):
    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        return hits(_sandboxed(calls) & (calls.habit == "git_read_only"), calls.job, ".git")

    def advise(self, gap: Gap) -> Advice | None:
        has_worked = any(hit.remedy.escalated for hit in gap.hits)
        return Advice(line=gap.setting("git")) if has_worked else None


class Login(Lack):
    name, title = "login", "{names} is not logged in"

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        met = _lasting(calls, calls.failure_class == "authentication")
        return hits(met, calls.program.fillna(calls.tool))

    def advise(self, gap: Gap) -> Advice | None:
        calls = gap.chances("time", "outcome")
        has_worked = (calls.time[calls.outcome == "ok"] > gap.met.time.min()).any()
        # In a sandbox, a program that is logged in may not reach its credentials.
        if gap.subject not in KNOWN[self.name] or has_worked or gap.host.has_sandbox:
            return None
        return Advice(f"Run `{KNOWN[self.name][gap.subject]}` before the agent starts.")


class Timeout(Lack):
    name, title = "timeout", "Time runs out for {names}"
    per, learner = ("repository",), None

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        return hits(_lasting(calls, calls.failure_class == self.name), calls.job, "")

    def advise(self, gap: Gap) -> Advice | None:
        # With an error of its own, it was not the host that stopped it.
        by_host = gap.recurring(lambda hit: None if hit.error or hit.kind != "shell" else hit.job)
        calls = gap.chances("job", "seconds", "outcome", "check_kind")
        slow = names((job for job in by_host if self._is_slow(job, calls)), 5)
        how = "Set a longer one from the start, or run such a command in the background."
        return Advice(line=slow and f"{slow} can outlast the time limit for a command. {how}")

    def _is_slow(self, job: str, calls: pd.DataFrame) -> bool:
        runs = calls[calls.job == job]
        if job in having("utility") or re.fullmatch(INTERPRETERS, job) or runs.is_hit.mean() < 0.1:
            return False
        # More time is no cure for a check that hangs, so one must have needed it and passed.
        needed = runs.seconds[runs.outcome == "ok"] >= runs.seconds[runs.is_hit].min()
        return bool(needed.any() or runs.check_kind.isna().all())

    def evidence(self, hit: Hit) -> str:
        return hit.error or "stopped at the time limit"


class McpByHand(Kind):
    name, title = "mcp_by_hand", "An MCP server is driven by hand-written requests from the shell"
    per, burst = ("host",), 20

    def find(self, calls: pd.DataFrame) -> pd.DataFrame:
        return hits(calls.habit.isin(["mcp_call", "mcp_handshake"]), calls.job, "")

    def lost(self, sequel: Sequel) -> int:
        """A tool of a connected server takes a call too, but no handshake or second try."""
        return sequel.hit.habit == "mcp_handshake" or sequel.hit.outcome == "failed"

    def advise(self, gap: Gap) -> Advice | None:
        # Whoever is writing the server has good reason to test it by hand.
        edits = gap.history("edits", "root", "repository", "file").query("edits")
        builders = edits.root[
            (edits.repository.astype("str") + " " + edits.file).str.contains(SERVER_CODE)
        ]
        if gap.met.root.drop_duplicates().isin(builders).mean() >= 0.5:
            return None
        how = gap.setting("mcp") or "Add it to the agent's MCP servers."
        return Advice(f"{how} If it is there already, start the server before the agent.")

    def evidence(self, hit: Hit) -> str:
        return "a JSON-RPC request of MCP in a shell command"


def _time(hit: Hit) -> float:
    return hit.time or 0


def _sandboxed(calls: pd.DataFrame) -> "pd.Series[bool]":
    hosts = [host.name for host in every_host() if host.has_sandbox]
    return calls.host.isin(hosts) & (calls.kind == "shell")


def _lasting(calls: pd.DataFrame, met: "pd.Series[bool]") -> "pd.Series[bool]":
    """One bad answer from a web site or an MCP server says nothing about this machine."""
    tools = met.groupby(calls.tool)
    keeps_on = (tools.transform("sum") >= 2) & (tools.transform("mean") >= 0.5)
    return met & (keeps_on | ~calls.kind.isin(["web", "mcp"]))
