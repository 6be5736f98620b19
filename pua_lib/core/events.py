"""The vocabulary: what happens in a session (events) and what a machine answers (decisions).

Events hold facts, never the text that the facts were read from. Every field is a scalar, so an
event is also a row of a store. Named tuples are immutable and cost a hook little to import.

The text stays in the log. An event that was read from one has its `line` in its session's `log`,
or in `log_file` if the session went on in another. Neither is part of its identity: a copy has the
same `uid` in another place.

The comment beside or above a field is also its description in the manual.
"""

from functools import cache
from typing import Annotated, Literal, get_args

from pua_lib.tuples import NamedTuple

# These marks tell the store what a field may reveal. A plain `str` must come from a fixed list.
Hash = Annotated[str, "hash"]
# Text that holds several hashes, each of which is treated as one.
Hashes = Annotated[str, "hashes"]
Name = Annotated[str, "name"]
Private = Annotated[str, "private"]
Excerpt = Annotated[str, "excerpt"]
SessionId = Annotated[str, "session"]

Kind = Literal["shell", "edit", "read", "search", "web", "mcp", "subagent", "other"]
Outcome = Literal["ok", "failed", "refused", "interrupted", "cancelled", "running", "unknown"]
Refuser = Literal["person", "rule"]
Tier = Literal["fast", "ultrafast", "priority", "flex", "batch"]
CheckKind = Literal["test", "build", "lint"]
Stance = Literal["again", "wrong", "content", "neutral"]
ObstacleKind = Literal[
    "error", "thrash", "edit", "undo", "loop", "refusal", "complaint", "weakened_test", "false_done"
]
Pattern = Literal["SPINNING", "EXPLORING", "MIXED"]
Action = Literal["record", "warn", "block"]
Verdict = Literal["pass", "advisory", "deny"]
GuardCategory = Literal[
    "hidden_tests",
    "hidden_answers",
    "web_contamination",
    "sensitive",
    "tests",
    "scoring",
    "ci",
    "status",
    "memory",
]

# The most words that a prompt's `topic` holds.
TOPIC_SIZE = 16


class Session(NamedTuple):
    """One log of one agent."""

    session: SessionId
    host: str  # The program that ran the agent, such as `claude-code`.
    parent: SessionId | None = None  # Of a sub-agent: the session that started it.
    forked_from: SessionId | None = None  # The session whose history this one continues.
    model: Name | None = None  # Its main model.
    project: Private | None = None  # The folder that the agent worked in.
    task: Private | None = None  # The benchmark task, from the log or the outcomes file.
    log: Excerpt | None = None  # The path of the log file.
    started: float | None = None  # The time of its first event.
    ended: float | None = None  # The time of its last event.
    outcomes_from_text: bool = False  # True if the log has no exit codes, only output.
    rules: int | None = None  # A hash of the code and settings that read the log.
    # One name for a repository's clones and worktrees. A log gives at most its remote's URL.
    repository: Private | None = None
    continues: bool = False  # True if the log goes on from an earlier file of the same session.


class Call(NamedTuple):
    """An answered tool call. A field named `<fact>_<detector>` is one detector's finding."""

    uid: Hash | None = None
    time: float | None = None
    seconds: float | None = None  # How long the call took.
    tool: Name = ""  # The host's name for the tool.
    kind: Kind = "other"  # The sort of tool.
    outcome: Outcome = "unknown"  # How the call ended.
    exit_code: int | None = None  # As the host reported it: 1 can be `ok`, and 0 `failed`.
    refused_by: Refuser | None = None  # Who refused the call.
    late: bool | None = None  # True if the outcome came only after other calls.
    poll: bool | None = None  # True if it only asks for more output of an earlier command.
    child: SessionId | None = None  # The session of the sub-agent that it started.
    masked: bool | None = None  # True if it exited with 0, but its output shows a failed check.
    failure_class: str | None = None  # What went wrong, such as `missing_module`.
    subject: Name | None = None  # What the failure is about, such as the module's name.
    program: Name | None = None  # The command's main program.
    check_kind: CheckKind | None = None  # The sort of check, if the command is one.
    edits: bool | None = None  # True if it changes files.
    edits_code: bool | None = None  # Of an edit: false if only to prose or temporary files.
    # In a delivery: true if it commits, pushes, or opens or merges a pull request.
    publishes: bool | None = None
    in_scope: bool | None = None  # In a delivery: whether the edit is within the approved paths.
    input: Hash | None = None  # A hash of the whole input.
    result: Hash | None = None  # A hash of the whole output.
    shape: Hash | None = None  # A hash of the command's outline, the same for near repeats.
    check: Hash | None = None  # A hash of what it tries, less any `cd`, edits and output filters.
    path: Hash | None = None  # A hash of the path that the call is about.
    command: Excerpt | None = None  # The command, or another tool's first path, less its values.
    error: Excerpt | None = None  # The line that best states the error or refusal, likewise.
    # By that detector: true for a failure, false for a success, missing for neither.
    failed_default: bool | None = None
    failed_pua_3_2: bool | None = None
    failed_pua_3_5: bool | None = None
    failed_pua_next: bool | None = None
    failed_pi_light: bool | None = None
    failed_pi_pua_x: bool | None = None
    # A hash that is equal for the same error, by that detector.
    signature_default: Hash | None = None
    signature_pua_3_5: Hash | None = None
    signature_pi_pua_x: Hash | None = None
    guard_default: GuardCategory | None = None  # What it touches that this guard protects.
    guard_pua_3_5: GuardCategory | None = None
    guard_pi_pua_x: GuardCategory | None = None
    output_size: int | None = None  # The characters of output. Only a log's reader fills it in.
    job: Name | None = None  # The program with its subcommand: `git diff`, `npm run test`.
    file: Private | None = None  # The file that the call is about, relative to the project.
    lint_rule: Name | None = None  # The lint or type rule that a failed check reports most.
    habit: str | None = None  # A known wasteful habit or cause, such as the wrong shell's syntax.
    suite: Hash | None = None  # A hash of the suite that a check runs.
    target: Hash | None = None  # A hash of what a check is narrowed to; missing for a whole suite.
    checks: Hashes | None = None  # Each check of the command, as hashes, and how it ended.
    waits: bool | None = None  # True if the command sleeps, or asks how a job is doing.
    # A hash that tells apart errors with one signature, by a test's complaint or a file's name.
    error_detail: Hash | None = None
    # True if the output shows too little to tell the error, or that there was none.
    error_cut: bool | None = None
    folder: Hash | None = None  # A hash of the name of the folder in which it ran, if it names one.
    installs: bool | None = None  # True if the command installs packages.
    reason: Excerpt | None = None  # What a failed test complains of, less its values.
    error_count: int | None = None  # How many failures or errors a failed command reports.
    gist: Hash | None = None  # A hash of a successful run's output, without its timings.
    # A hash of what an edit swaps; the same for the edit that undoes it.
    change: Hash | None = None
    weakens: bool | None = None  # True if an edit takes an assertion out of a test, or adds a skip.
    log_file: Private | None = None
    line: int | None = None


class Arrival(NamedTuple):
    """The moment at which the outcome of an earlier, `late` call became known."""

    uid: Hash | None = None
    time: float | None = None
    call: Hash | None = None
    log_file: Private | None = None
    line: int | None = None


class Prompt(NamedTuple):
    """The person said something."""

    uid: Hash | None = None
    time: float | None = None
    frustrated_default: bool | None = None  # Whether that detector finds the person frustrated.
    frustrated_pua_3_2: bool | None = None
    frustrated_pua_3_5: bool | None = None
    frustrated_pi_pua_x: bool | None = None
    stance: Stance | None = None  # What it says of the work so far; `again` is still wrong.
    # Hashes of some of its words. Many words share each, so they cannot be read back.
    topic: Hashes | None = None
    pasted: Hashes | None = None  # Hashes of the error lines that it quotes.
    log_file: Private | None = None
    line: int | None = None


class Reply(NamedTuple):
    """One answer of the model. The first three token counts do not overlap."""

    uid: Hash | None = None
    time: float | None = None
    model: Name | None = None  # The model that answered.
    input_tokens: int | None = None  # Input that was not read from the cache.
    cached_tokens: int | None = None  # Input that was read from the cache.
    output_tokens: int | None = None  # Output, including reasoning.
    cache_write_tokens: int | None = None  # The part of `input_tokens` written to the cache.
    # Its cost by the log. A 0 is left out, since hosts write that for a price that they lack.
    stated_dollars: float | None = None
    # The part of `cache_write_tokens` that is kept for an hour, at a higher price.
    cache_write_1h_tokens: int | None = None
    provider: Name | None = None  # Who served the model, where the log says so.
    tier: Tier | None = None  # A way of serving that has its own prices.
    log_file: Private | None = None
    line: int | None = None


class Stop(NamedTuple):
    """The agent ended its turn."""

    uid: Hash | None = None
    time: float | None = None
    claims_done: bool | None = None  # Whether its last words say that the work is done.
    admits: bool | None = None  # Whether they also tell of something that fails or was left out.
    log_file: Private | None = None
    line: int | None = None


class Interrupt(NamedTuple):
    """The person stopped the agent."""

    uid: Hash | None = None
    time: float | None = None
    log_file: Private | None = None
    line: int | None = None


class Compaction(NamedTuple):
    """The host summarised the conversation so far."""

    uid: Hash | None = None
    time: float | None = None
    log_file: Private | None = None
    line: int | None = None


class Offer(NamedTuple):
    """The log shows that a tool was on offer."""

    uid: Hash | None = None
    time: float | None = None
    tool: Name = ""  # A tool that was on offer.
    complete: bool | None = None  # True if from the whole list, so that other tools are absent.
    log_file: Private | None = None
    line: int | None = None


Event = Call | Arrival | Prompt | Reply | Stop | Interrupt | Compaction | Offer


class Intent(NamedTuple):
    """A call that is about to run. Only the facts about its input count."""

    call: Call


class Failure(NamedTuple):
    """A failure was counted."""

    pattern: Pattern | None


class Frustrated(NamedTuple):
    """The person sounded frustrated."""

    level: int


class Nudge(NamedTuple):
    """The level rose. Where attempts are the signal, it did so at an obstacle of this kind."""

    level: int
    kind: ObstacleKind | None = None


class Breakthrough(NamedTuple):
    """A success ended a long run of failures. `solved` if what had failed now passed."""

    from_level: int
    after_failures: int
    solved: bool = False


class Repeat(NamedTuple):
    """The agent, under pressure, is about to run the same sort of command again."""

    action: Action


class Breach(NamedTuple):
    """A call touches something that the guard protects."""

    category: GuardCategory
    verdict: Verdict
    action: Action


Decision = Failure | Frustrated | Nudge | Breakthrough | Repeat | Breach


def tell_apart(kinds: object) -> None:
    """Make each type in a union equal to no other. As mere tuples, `Nudge(1) == Frustrated(1)`."""
    for kind in get_args(kinds):
        kind.__eq__, kind.__ne__ = _is_same, object.__ne__


def _is_same(one: tuple[object, ...], other: object) -> bool:
    return type(one) is type(other) and tuple.__eq__(one, other)


tell_apart(Session | Event | Intent | Decision)


def has_failed(call: Call, detector: str) -> bool | None:
    """By that detector: True counts as a failure, False as a success, None as neither."""
    verdict: bool | None = getattr(call, column("failed", detector))
    return verdict


@cache
def column(fact: str, detector: str) -> str:
    """The field that holds a detector's finding: `column("failed", "pua-3.5")`."""
    return f"{fact}_{detector.replace('-', '_').replace('.', '_')}"
