"""What the person and the agent say: frustration in a prompt, a claim of success in a reply."""

import re

from pua_lib.core.events import TOPIC_SIZE, Prompt, Stop
from pua_lib.core.policy import TextSettings
from pua_lib.detect import phrases
from pua_lib.detect.digest import digest, without_noise
from pua_lib.detect.stances import OPENING, stance
from pua_lib.regexes import compiled

# People speak before and after what they paste, so the middle of a long text is not read.
EDGE = 4000

ODD_SPACE = r"[^\S\n](?:[^\S\n]+|(?<! ))"  # Any but a single blank.
FENCED = r"(?s)```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)"
# Hosts wrap what they attach to a prompt in tags such as <ide_selection>.
TAGGED = r"(?s)<([a-z]{1,20}[_-][a-z_-]{1,30})(?: [^<>\n]{0,200})?>.*?(?:</\1>|\Z)"
QUOTED = (
    r"""`[^`\n]{0,400}`|"[^"\n]{0,400}"|“[^”\n]{0,400}”|「[^」\n]{0,400}」"""
    r"|'(?<!\w')[^'\n]{0,200}'(?!\w)"
)
# Lines that a program or another person wrote: quotes, code, diffs, logs and error messages.
PASTED = (
    r"(?m)^(?:\t| {4}| {0,3}(?:[>$+|│⎿]|//|/\*|# |@@|\[?\d{2,4}[-:/]\d\d|E {2}|npm (?:err|ERR)"
    r"|\[?(?:ERROR|WARN|INFO|DEBUG|FAIL|FATAL)|[\w./-]{1,200}:\d)).*"
    r"|\b(?:\w{0,40}(?:Error|Exception)|error|fatal|warning|hint|remote|panic): .*"
)
# An error as a program prints it, from the word that marks it.
ERROR_LINE = (
    r"(?:\b(?:[A-Z]\w{0,40}(?:Error|Exception)|[eE]rror(?: ?\[?[A-Z]+\d+\]?)?|fatal|panic):"
    r"|\b(?:ERROR|FAIL(?:ED)?|FATAL)\b[\]:]?|npm ERR!|\.go:\d+:\d+:"
    r"|\bE(?:NOENT|ACCES|PERM|CONN\w+|ADDRINUSE):|\bFailed to|CORS policy:|(?m:^e:)|エラー:"
    r"|: command not found:) \S.{3,200}"
    r"|panicked at \S+\s.{8,200}|Segmentation fault|\w: command not found"
    r"|\b[A-Z]\w{1,40}Exception(?=\s+at )"
    r"|\b[45]\d\d \((?:Internal Server Error|Bad \w+|Unauthorized|Forbidden|Not Found)\)"
)
# A pasted code review lists faults, but none that the person has seen.
REVIEW = (
    r"(?i)\b(?:high|medium|low|critical|p[0-3])(?:[:\]]| severity)|\bfinding[s:]|^1\. .*\.\w+:\d"
)
# A screenshot with hardly a word, as in "look".
POINTS = r"(?:\[image #\d+\]\s*)+.{0,12}|.{0,12}(?:\s*\[image #\d+\])+"
# The start of a word, which outlasts its endings, or two characters where there are no spaces.
TOPIC_WORD = r"(?=(\b[a-zа-яё]{4,5}(?=[a-zа-яё]{0,30}+(?![\d_]))|[\u30a1-\u30ff\u4e00-\u9fff]{2}))"


def observe_prompt(text: str, reading: TextSettings, uid: str | None, time: float | None) -> Prompt:
    """Each detector's view of whether the person is frustrated, and the signs of a complaint."""
    lowered, own = text.lower(), own_words(text)
    frustrated, said = _is_frustrated(own, reading.phrases), stance(own)
    errors = compiled(ERROR_LINE).findall(_edges(compiled(TAGGED).sub("\n", text)))
    pasted = dict.fromkeys(digest(digest(without_noise(it))[:3]) for it in errors[:2] + errors[-2:])
    prompt = Prompt(
        uid=uid,
        time=time,
        frustrated_default=frustrated,
        # Its phrases sit in a hook matcher, which the host ignores for prompts.
        frustrated_pua_3_2=True,
        frustrated_pua_3_5=bool(compiled(phrases.PATTERNS["pua_3_5"]).search(lowered)),
        frustrated_pi_pua_x=bool(compiled(phrases.PATTERNS["pi_pua_x"]).search(lowered)),
        stance="neutral",
    )
    if compiled(REVIEW).search(text[:OPENING]):
        return prompt
    # "Try again" as often follows an outage, or something that the person has put right.
    objects = frustrated and not own.startswith(("try again", "retry", "再试"))
    shows_fault = objects or pasted or compiled(POINTS).fullmatch(own)
    return prompt._replace(
        stance="wrong" if said == "neutral" and shows_fault else said,
        topic=_topic(own),
        pasted=" ".join(pasted) or None,
    )


def observe_stop(text: str, uid: str | None, time: float | None) -> Stop:
    """A heuristic: some sentence says that the work is done, and none that it is not."""
    prose = compiled(FENCED).sub(" ", _edges(text))
    prose = _plain(compiled(QUOTED).sub("it", prose)).replace("*", "")
    prose = prose.translate(phrases.SIMPLIFIED) if _is_not_latin(prose) else prose
    claims_done = any(map(_is_claim, compiled(phrases.PATTERNS["sentence"]).findall(prose)))
    admits = bool(compiled(phrases.PATTERNS["admission"]).search(prose))
    return Stop(uid, time, claims_done and not _search(phrases.UNFINISHED, prose), admits)


def own_words(text: str) -> str:
    for others_words in (FENCED, TAGGED):
        text = compiled(others_words).sub("\n", text)
    text = compiled(PASTED).sub("", _edges(text.strip()))
    return _plain(compiled(QUOTED).sub("…", text))


def _topic(text: str) -> str | None:
    """The lowest hashes, so that two texts keep the same sample of the words that they share."""
    words = set(compiled(TOPIC_WORD).findall(text)) - set(phrases.COMMON_WORDS.split())
    sample = sorted({digest(word)[:3] for word in words})[:TOPIC_SIZE]
    return " ".join(map(digest, sample)) or None


def _is_frustrated(text: str, extra: tuple[str, ...]) -> bool:
    meant = compiled(phrases.PATTERNS["condition"]).sub("…", text)
    if _is_not_latin(text):
        meant = compiled(phrases.PATTERNS["hypothetical"]).sub(
            "…", meant.translate(phrases.SIMPLIFIED)
        )
    return bool(_search(phrases.FRUSTRATION, meant)) or any(
        re.search(_whole(phrase), text) for phrase in extra if phrase.strip()
    )


def _whole(phrase: str) -> str:
    """A pattern for the phrase as whole words. Chinese has no spaces to tell them by."""
    phrase = _plain(phrase)
    before = "(?<![a-z0-9])" if re.match("[a-z0-9]", phrase) else ""
    after = "(?![a-z0-9])" if re.match("[a-z0-9]", phrase[-1]) else ""
    return before + re.escape(phrase) + after


def _is_claim(sentence: str) -> bool:
    claim = _search(phrases.DONE, sentence)
    if not claim or sentence.endswith(("?", "？")):
        return False
    return not _search(phrases.HEDGE, sentence[: claim.end()])


def _search(wanted: phrases.Phrases, text: str) -> re.Match[str] | None:
    return compiled(wanted.every_language if _is_not_latin(text) else wanted.english).search(text)


def _is_not_latin(text: str) -> bool:
    return not text.isascii() and bool(compiled("[а-я\u4e00-\u9fff]").search(text))


def _edges(text: str) -> str:
    return text if len(text) <= 2 * EDGE else f"{text[:EDGE]}\n{text[-EDGE:]}"


def _plain(text: str) -> str:
    return compiled(ODD_SPACE).sub(" ", text.lower().replace("’", "'")).strip()
