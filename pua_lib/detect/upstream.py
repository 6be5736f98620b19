"""What tanweai/pua and xnightsky/pi-pua-x take for a failure, a signature and a command's shape."""

from pua_lib.detect.digest import digest
from pua_lib.detect.exchange import Exchange
from pua_lib.regexes import compiled

WINDOW = 2000
SIGNATURE_LENGTH = 200

WORDS_3_2 = (
    *("error", "failed", "command not found", "no such file", "permission denied"),
    *("fatal:", "panic:", "traceback", "exception:"),
)
# Each of these holds one of the above.
WORDS_3_5 = (
    *("\nerror:", "\nfatal:", "\npanic:", "traceback (most recent", "exception:"),
    *("command not found", "no such file or directory", "permission denied"),
)
EDIT_MISSES = ("could not find", "oldtext must match", "not found in", "no match")
SIGNATURE_WORDS = (
    "error|fatal|traceback|exception|failed|panic|refused|denied|not found|cannot|unable|timeout"
)
SKELETON = (
    ("=", r"=\S+", "=*"),
    ('"', r'"[^"]*"', '"*"'),
    ("'", r"'[^']*'", "'*'"),
    ("", "[0-9]+", "N"),
)

FIELDS = "failed_pua_3_2", "failed_pua_3_5", "failed_pua_next", "failed_pi_light", "failed_pi_pua_x"
Verdicts = tuple[bool | None, bool | None, bool | None, bool | None, bool | None]


def facts(exchange: Exchange) -> dict[str, bool | str | None]:
    """The fields of a `Call` that these detectors fill."""
    found: dict[str, bool | str | None] = dict(zip(FIELDS, verdicts(exchange), strict=True))
    if found["failed_pua_3_5"] or found["failed_pi_pua_x"]:
        for name, signature in zip(("pua_3_5", "pi_pua_x"), signatures(exchange), strict=True):
            found[f"signature_{name}"] = signature if found[f"failed_{name}"] else None
    return found


def verdicts(exchange: Exchange) -> Verdicts:
    """Whether each detector sees a failure, in the order of `FIELDS`."""
    # No host runs its after-the-call hooks for a call that never ran.
    if exchange.outcome in ("refused", "cancelled") or not is_answered(exchange):
        return None, None, None, None, None
    # Pi's tools have no separate error text, so its two extensions go by the host's word alone.
    failed = exchange.flagged or bool(exchange.exit_code)
    if exchange.outcome == "interrupted":
        return None, None, None, failed, failed
    text = "\n" + exchange.output[:WINDOW].lower()
    if failed:
        return True, True, True, True, not (exchange.kind == "edit" and _has(text, EDIT_MISSES))
    has_word = _has(text, WORDS_3_2)
    names_code = not has_word and bool(compiled("exit code [1-9]").search(text))
    return has_word or names_code, has_word and _has(text, WORDS_3_5), False, False, False


def signatures(exchange: Exchange) -> tuple[str, str]:
    """The signatures of pua-3.5 and pi-pua-x: the first line that has an error word, as it is."""
    lines = exchange.output[:WINDOW].split("\n")
    has_word = compiled(SIGNATURE_WORDS).search
    line = next((line for line in lines if has_word(line.lower())), "")
    trimmed = line.strip() or next(filter(None, map(str.strip, lines)), "")
    fallback = f"exit_code_{1 if exchange.exit_code is None else exchange.exit_code}"
    return (
        digest((line or lines[0] or fallback)[:SIGNATURE_LENGTH]),
        digest((trimmed or fallback)[:SIGNATURE_LENGTH]),
    )


def skeleton(command: str) -> str:
    """The command without its values, quoted texts and numbers."""
    command = command.strip()
    for cue, pattern, replacement in SKELETON:
        if cue in command:
            command = compiled(pattern).sub(replacement, command)
    return command


def is_answered(exchange: Exchange) -> bool:
    return exchange.outcome != "unknown" or bool(exchange.output) or exchange.flagged


def _has(text: str, words: tuple[str, ...]) -> bool:
    return any(map(text.__contains__, words))
