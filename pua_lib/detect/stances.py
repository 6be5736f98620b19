"""What a person says of the work so far, in English, Chinese, Japanese and Russian.

Most complaints are calm and follow no formula, so the patterns look for grammar: a word for
"still", less its other uses. Each is tried on one lower-case clause.
"""

from pua_lib.core.events import Stance
from pua_lib.detect.phrases import SIMPLIFIED, TABLE, any_of
from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple

CLAUSE = r"(?:[^\n.,;!?。，、；！？]++|\.(?=\w))++[?？]?"
# A complaint opens or closes a prompt. What follows these characters is a specification or a paste.
OPENING = 160
# In a question, 还是 before anything but a fault offers a choice.
CHOICE = (
    r"(?<!怎么)(?<!为什么)(?<!为啥)还是(?=[^。！\n]{0,40}[?？])"
    r"(?![^，。]{0,12}(?:[不没错卡崩]|一样|失败|无))"
)


class Language(NamedTuple):
    # A sign that the text is in this language.
    script: str
    # A condition, a wish or an open question, which reports nothing. It is cut from the clause.
    unreal: str
    again: str
    wrong: str
    content: str


ENGLISH, CHINESE, JAPANESE, RUSSIAN = (
    Language(**{key: any_of(each) for key, each in TABLE["stances"][name].items()})
    for name in ("english", "chinese", "japanese", "russian")
)


def stance(text: str) -> Stance:
    """Of the person's own words, in lower case. A complaint outweighs the thanks before it."""
    is_japanese = compiled(JAPANESE.script).search(text)
    text = text.replace("ё", "е") if is_japanese else text.replace("ё", "е").translate(SIMPLIFIED)
    found = list(compiled(CLAUSE).finditer(compiled(CHOICE).sub("或", text)))
    said = [each[0] for each in found if each.start() < OPENING or each is found[-1]]
    clauses = [
        (language, compiled(language.unreal).sub("", clause[:300].strip()))
        for language in (ENGLISH, JAPANESE if is_japanese else CHINESE, RUSSIAN)
        if compiled(language.script).search(text)
        for clause in said
    ]
    stances: tuple[Stance, ...] = ("again", "content", "wrong")
    for each in stances:
        if any(compiled(getattr(language, each)).search(clause) for language, clause in clauses):
            return each
    return "neutral"
