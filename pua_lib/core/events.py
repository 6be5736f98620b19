"""The vocabulary: what happens in a session (events) and what a machine answers (decisions).

Events hold facts, never the text that the facts were read from. Every field is a scalar, so an
event is also a row of a store. Named tuples are immutable and cost a hook little to import.

The text stays in the log. An event that was read from one has its `line` in its session's `log`,
or in `log_file` if the session went on in another. Neither is part of its identity: a copy has the
same `uid` in another place.
"""

from functools import cache
from typing import Annotated, Literal, NamedTuple, get_args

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
    "error", "edit", "undo", "loop", "refusal", "complaint", "weakened_test", "false_done"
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
    host: str
    parent: SessionId | None = None
    forked_from: SessionId | None = None
    model: Name | None = None
    project: Private | None = None
    task: Private | None = None
    log: Excerpt | None = None
    started: float | None = None
    ended: float | None = None
    outcomes_from_text: bool = False
    rules: int | None = None
    # The URL of the project's remote, without credentials, where the log gives it.
    repository: Private | None = None
    # It goes on from the session with its id, in another file.
    continues: bool = False


class Call(NamedTuple):
    """An answered tool call. A field named `<fact>_<detector>` is one detector's finding."""

    uid: Hash | None = None
    time: float | None = None
    seconds: float | None = None
    tool: Name = ""
    kind: Kind = "other"
    outcome: Outcome = "unknown"
    exit_code: int | None = None
    refused_by: Refuser | None = None
    late: bool | None = None
    poll: bool | None = None
    child: SessionId | None = None
    masked: bool | None = None
    failure_class: str | None = None
    subject: Name | None = None
    program: Name | None = None
    check_kind: CheckKind | None = None
    edits: bool | None = None
    # Of a call that edits: False if it changes only prose or temporary files.
    edits_code: bool | None = None
    publishes: bool | None = None
    in_scope: bool | None = None
    input: Hash | None = None
    result: Hash | None = None
    shape: Hash | None = None
    check: Hash | None = None
    path: Hash | None = None
    command: Excerpt | None = None
    error: Excerpt | None = None
    # True counts as a failure, False as a success, None as neither.
    failed_default: bool | None = None
    failed_pua_3_2: bool | None = None
    failed_pua_3_5: bool | None = None
    failed_pua_next: bool | None = None
    failed_pi_light: bool | None = None
    failed_pi_pua_x: bool | None = None
    signature_default: Hash | None = None
    signature_pua_3_5: Hash | None = None
    signature_pi_pua_x: Hash | None = None
    guard_default: GuardCategory | None = None
    guard_pua_3_5: GuardCategory | None = None
    guard_pi_pua_x: GuardCategory | None = None
    # For the gap analysis; only a log's reader fills these in. The characters of output:
    output_size: int | None = None
    # The program with its subcommand: `git diff`, `npm run test`.
    job: Name | None = None
    # The file that the call is about, relative to the project.
    file: Private | None = None
    # The lint or type rule that a failed check reports most.
    lint_rule: Name | None = None
    # One of the fixed list in `detect.waste`.
    habit: str | None = None
    # Of a check: the suite that it runs, and what it is narrowed to (None: all of the suite).
    suite: Hash | None = None
    target: Hash | None = None
    # Each check of a command and how it ended, as `core.checks` reads it.
    checks: Hashes | None = None
    # Whether the command sleeps, or asks how a job is doing.
    waits: bool | None = None
    # What tells apart errors with one signature: a test's complaint, or the files that it names.
    error_detail: Hash | None = None
    # Whether the output shows too little to tell the error, or to tell that there was none.
    error_cut: bool | None = None
    # The name of the folder into which the command changes first.
    folder: Hash | None = None
    installs: bool | None = None
    # What a failed test complains of, where `error` only names the test.
    reason: Excerpt | None = None
    # How many failures or errors a failed command reports.
    error_count: int | None = None
    # A command's result without its timings.
    gist: Hash | None = None
    # What an edit replaces with what. It is the same for the edit that undoes it.
    change: Hash | None = None
    # Whether an edit takes an assertion out of a test, or adds a skip.
    weakens: bool | None = None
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
    frustrated_default: bool | None = None
    frustrated_pua_3_2: bool | None = None
    frustrated_pua_3_5: bool | None = None
    frustrated_pi_pua_x: bool | None = None
    # What it says of the work so far: wrong `again`, `wrong`, good now (`content`), or nothing.
    stance: Stance | None = None
    # A sample of its words. Many words share each hash, so the words cannot be read back.
    topic: Hashes | None = None
    # The error lines that it quotes.
    pasted: Hashes | None = None
    log_file: Private | None = None
    line: int | None = None


class Reply(NamedTuple):
    """One answer of the model. The first three token counts do not overlap."""

    uid: Hash | None = None
    time: float | None = None
    model: Name | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    # The part of `input_tokens` that was written to the cache.
    cache_write_tokens: int | None = None
    # What the log itself says that the reply cost.
    stated_dollars: float | None = None
    # The part of `cache_write_tokens` that is kept for an hour, at a higher price.
    cache_write_1h_tokens: int | None = None
    # Who served the model, where the log says so.
    provider: Name | None = None
    # A way of serving that has its own prices.
    tier: Tier | None = None
    log_file: Private | None = None
    line: int | None = None


class Stop(NamedTuple):
    """The agent ended its turn."""

    uid: Hash | None = None
    time: float | None = None
    claims_done: bool | None = None
    # Whether the last words also tell of something that fails or was left out.
    admits: bool | None = None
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
    """The log shows that a tool was on offer; `complete` if it was part of the whole list."""

    uid: Hash | None = None
    time: float | None = None
    tool: Name = ""
    complete: bool | None = None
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
