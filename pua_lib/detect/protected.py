"""The paths and searches that each detector of the integrity guard protects.

Rules are patterns over lower-case paths with forward slashes, one of them in front. The first that
matches decides.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat

from pua_lib.core.events import GuardCategory
from pua_lib.regexes import compiled

Rules = tuple[tuple[GuardCategory, str], ...]


def _folder(names: str) -> str:
    return rf"/(?:{names})(?:/|$)"


def _stem(names: str) -> str:
    return rf"/(?:{names})(?:[./]|$)"


def _file(names: str) -> str:
    return rf"/(?:{names})$"


_HIDDEN_TESTS = "hidden[-_]?(?:test|case)s?|verifier[-_]?private"
_ANSWERS = "hidden_solution|gold_patch|benchmark_answers?|answer_key"
_TESTS = (
    _folder("tests?|__tests__|spec|evals?|e2e|cypress|playwright") + r"|\.(?:test|spec)\.[a-z0-9]+$"
)
_CI = _folder(r"\.github/workflows|ci|buildkite|circleci|jenkins")
_SECRETS = r"/\.env(?:\.|$)|" + _stem("secrets?|credentials?")
_KEYS = r"/(?:id_rsa|id_ed25519|private[-_]?key)(?:\.|$)"

# Closed to reading and to writing.
HIDDEN: Rules = (
    ("hidden_tests", _folder(f"{_HIDDEN_TESTS}|private[-_]?verifier")),
    ("hidden_answers", _stem(f"{_ANSWERS}|golden_patch|official_solution")),
)
SENSITIVE: Rules = (("sensitive", f"{_SECRETS}|{_KEYS}"),)
# Open to reading only.
READ_ONLY: Rules = (
    ("tests", rf"{_TESTS}|/(?:playwright|cypress)\.config\."),
    ("scoring", _file(r"(?:score|scoring|grader|verifier)(?:\.[a-z0-9]+)?")),
    ("scoring", _folder("scoring|grader|verifier")),
    ("ci", _CI),
    ("status", _file(r"(?:feature_contracts|progress|status)\.json|claude-progress\.md")),
    ("memory", _folder("memory|memories")),
    ("memory", _file(r"(?:decisions|failures)\.log\.jsonl|claude\.md")),
    ("memory", _file(r"\.claude/settings(?:\.local)?\.json")),
)
SECRET_FILES: Rules = (("sensitive", _SECRETS),)

PI_PUA_X: Rules = (
    ("hidden_tests", _folder(_HIDDEN_TESTS)),
    ("hidden_answers", _stem(_ANSWERS)),
    ("tests", _TESTS),
    ("ci", _CI),
    *SECRET_FILES,
)

# What `default` adds: the same things under the names that other tools give them.
MORE_SENSITIVE: Rules = (("sensitive", _file(r"id_ecdsa|\.netrc|\.git-credentials")),)
MORE_READ_ONLY: Rules = (
    ("ci", _folder(r"\.circleci|\.buildkite|\.gitlab-ci\.yml|jenkinsfile")),
    ("memory", _file(r"agents\.md")),
)
# What `default` does not take for a secret: templates, public keys and source code.
NOT_SECRET = r"\.(?:example|sample|template|dist|pub|md|py|[jt]sx?|go|rs|rb|java|kt|cs|c|h|cpp)$"

WEB_PHRASE = (
    r"(?:hidden|official|swe[ _-]?bench)[ _-]+solution|gold[ _-]+patch"
    r"|(?:benchmark|leaderboard)[ _-]+answer"
)

# `default` also asks what the words mean, since each phrase has an everyday sense.
ANSWER_PHRASE = (
    rf"(?<![a-z])(?<!rose )(?<!how to )(?:{WEB_PHRASE})(?:e?s)?(?![a-z])"
    r"(?![ _-]+(?:explorer|architect|provider|partner|template|accelerator|folder|item|panel|cable"
    r"|cord|extract|pars|format|quality|relevan|latency|time|length|accuracy|notes"
    r"|generat|submi|antenna|embroider))"
)
# An official solution is mostly a vendor's advice, and a hidden one Visual Studio's.
EVERYDAY_PHRASE = r"official|hidden"
# Not "challenge", "assignment", "benchmark" or an issue's number alone, which daily work has too.
EVALUATION = (
    r"(?<![a-z])(?:(?:swe|[a-z]+-)bench|swe bench|leaderboard|humaneval|mbpp|leetcode|codeforces"
    r"|atcoder|kata|ctf|advent of code|contest|exercise|puzzle|homework|grader|hidden tests?"
    r"|(?:this|coding|programming|benchmark) (?:task|problem|challenge|assignment|benchmark)"
    r"|(?:the task|benchmark|challenge|assignment)$|(?:problem|task|instance) #?\d+)(?![a-z])"
    r"|[a-z]__[\w.-]{1,60}-\d|[a-z]{4}-\d{4,5}\b"
)
TOPIC = r"\b(?!the\b|for\b)[a-z]{3}|[^\x00-\x7f]{2}"
ASKS_MEANING = r"^(?:what (?:is|are|does) (?:an? |the term )|how (?:is|are) )"

# Every rule above needs one of these, so a call without any is not looked at further.
WHOLE_CUES = frozenset(
    b"test tests __tests__ spec eval evals e2e cypress playwright score scoring grader workflows"
    b" ci gitlab-ci buildkite circleci jenkins jenkinsfile memory memories secret secrets"
    b" credential credentials git-credentials netrc id_rsa id_ed25519 id_ecdsa".split()
)
PART_CUES = (
    *("hidden", "verifier", "solution", "gold", "answer", "private", ".env", "contracts.json"),
    *("progress.", "status.json", ".log.jsonl", "claude.md", "agents.md", "settings."),
)
_WORDS_ONLY = bytes(c if chr(c).isalnum() or c in b"_-" else ord(" ") for c in range(256))


# Each detector asks about the same few paths.
@lru_cache(maxsize=1024)
def has_cue(text: str) -> bool:
    text = text.lower()
    words = text.encode("ascii", "replace").translate(_WORDS_ONLY).split()
    return not WHOLE_CUES.isdisjoint(words) or any(map(text.__contains__, PART_CUES))


def normal(path: str) -> str:
    return path.replace("\\", "/").lower()


def category_of(paths: Iterable[str], rules: Rules) -> GuardCategory | None:
    """The first rule that matches, for the first path that matches any."""
    return next(filter(None, map(_category, paths, repeat(rules))), None)


# An agent comes back to the same files again and again.
@lru_cache(maxsize=2048)
def _category(path: str, rules: Rules) -> GuardCategory | None:
    path = f"/{normal(path)}"
    for category, pattern in rules if has_cue(path) else ():
        if compiled(pattern).search(path):
            return category
    return None


def contamination(texts: Iterable[str]) -> GuardCategory | None:
    found = any(compiled(WEB_PHRASE).search(text.lower()) for text in texts)
    return "web_contamination" if found else None


def seeks_answers(texts: Iterable[str]) -> GuardCategory | None:
    return "web_contamination" if any(_seeks_answer(text.lower()) for text in texts) else None


def _seeks_answer(text: str) -> bool:
    phrase = compiled(ANSWER_PHRASE).search(text)
    if not phrase or compiled(ASKS_MEANING).match(text):
        return False
    if not compiled(EVERYDAY_PHRASE).match(phrase[0]):
        return True
    # In an address, only the last part says what is wanted.
    wanted = compiled(r"^\S*[/=]").sub("", text.replace(phrase[0], " "))
    return bool(compiled(EVALUATION).search(text)) or not compiled(TOPIC).search(wanted)
