"""What a person says of the work so far, in English, Chinese, Japanese and Russian.

Most complaints are calm and follow no formula, so these look for grammar: a word for "still", less
its other uses. Each pattern is tried on one lower-case clause.
"""

from typing import NamedTuple

from pua_lib.core.events import Stance
from pua_lib.detect.phrases import SIMPLIFIED
from pua_lib.regexes import compiled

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


_FAULT = (
    r"(?:errors?|issues?|problems?|bugs?|fail\w*|crash\w*|broken?|breaks|wrong|exceptions?|hangs"
    r"|freez\w+|stuck|blank|missing|incorrect|glitch\w*|cut off)\b"
)
ENGLISH = Language(
    script="[a-z]",
    unreal=r"\b(?:if|whether|in case|make sure|ensure|so that|unless|even though|should|must)\b.*"
    r"|^\W*(?:(?:and|but|so|also|ok) )?(?:is|are|do|does|did|will|would|can|could|what|which|where"
    r"|how) (?!not\b|come|you (?:fix|look|see why)).*\?|\byou still (?:there|here)"
    rf"|\b(?:no|without|any) (?:more )?{_FAULT}"
    # An order is no report.
    r"|^\W*(?:please )?(?:do(?:n'?t| not)|never) (?!see|work)\w+|^\W*(?:add|write|create) .*",
    again=r"(?<!\ba )(?<!\bcan )(?<!'ll )(?<!will )(?<!ould )(?<!\bto )(?<!\bbut )(?<!while )"
    r"\bstill\b(?! (?:time|early|a draft|reading|thinking)\b| have .{0,30}\b(?:left|to [dg]o)\b)"
    r"(?! (?:need|want|like|think|feel|prefer|ha(?:ve|s) to|got to|plan|keep|use\b|allow|support"
    r"|works?\b|working|pass|appl|valid|ok|fine|good|here|be\b|to\b|todo|unsure|not sure|curious"
    r"|wonder|decid|review|open to|do(?:n'?t| not) (?:understand|know|get (?:why|what|how))))"
    r"|\bbut still (?:no|not|the|it|i(?! feel| think)|get|\w+n'?t)\b"
    rf"|(?<!fix the )\bsame (?:exact |\w+ )?{_FAULT}"
    r"|(?:^\W*|exactly the |looks? the |it'?s the )same"
    r"(?: (?:thing|results?|behaviou?r|output|as before))?(?: happen\w+| again| to me| after .*)?"
    r"\W*$"
    r"|\b(?:doing|does) the same thing\W*$|\bhappen(?:s|ed|ing) again|(?:n'?t|not) (?:go|gone) away"
    r"|\bsee no (?:change|difference)|nothing is different|(?:made it|even|'s|got) worse"
    r"|that didn'?t do it|\byou did it again"
    rf"|{_FAULT} (?:continues|(?:is )?unchanged)|continues to {_FAULT}"
    rf"|{_FAULT}.{{0,30}}\b(?:(?<!try )(?<!run )again|persists?|remains?|(?:is|are|came) back)\b"
    rf"|\bagain\b.{{0,20}}{_FAULT}|^\W*again\W*$|\bkeeps? (?:on )?(?:happening|getting|{_FAULT})"
    r"|^\W*no (?:change|difference|luck|effect|improvement|dice|better)|even after (?:your|the fix)"
    r"|nothing(?: has|'s| is)? (?:changed|fixed)"
    r"|(?:n'?t|not) (?:\w+ly |been )?(?:fix(?:ed)?|help(?:ed)?|solved?|resolved?|change anything)\b"
    r"(?<!don't fix)(?<!do not fix)|made no difference|\bi (?:already |just )?told you"
    r"|\b(?:as|like) i (?:already )?said",
    wrong=r"(?:n'?t|not|never|stopped|no longer) (?:\w+ly |seem to |even )?(?:work|show|load|open"
    r"|appear|render|display|start|updat|respond|happen|correct|right|visible|fir|trigger|compil)"
    r"|\bi (?:can'?t|cannot|don'?t|do not) (?:see|click|get|find|log)|nothing (?:happens|shows)"
    r"|\bdo(?:es|ing) nothing\W*$|\b(?:flickers|overlaps|overflows)\b|not (?:quite\W*$|the right)"
    r"|\b(?:get|got|getting|see|seeing|throws?|gives?|there'?s|there is|shows?|now) (?:\w+ ){0,3}"
    rf"{_FAULT}|\b(?:fail(?:s|ed|ing)|crash(?:es|ed|ing)|broken?|hangs|freezes|disappear\w+)\b"
    rf"|(?:'s|\bis|\bare|\blooks?|\bseems?) (?:\w+ )?{_FAULT}",
    content=r"(?<!n't )(?<!not )\b(?:works|working|fixed|looks? (?:good|great|ok))(?: \w+)? now"
    r"|\b(?:that|it|this) (?:work(?:s|ed)|fixed it|did it)|^\W*(?:great|perfect|good|nice|lgtm"
    r"|awesome|excellent|works|fixed|looks good|that's it)\b",
)

_CHINESE_FAULT = (
    "报.{0,4}错|出错|失败|崩溃|闪退|卡[住死顿]|白屏|黑屏|乱码|异常|无效|无法|不[行对能了到上动开出见]"
    "|不(?:显示|生效|正确|正常|起作用|好使|管用)|没有?(?:反应|效果|用|显示|生效|出现|变|看到|触发|[打弹]开)"
    "|有(?:问题| ?bug)|错[了位误的]|消失了|跑不[起过通]|要的不是"
    "|跑[掉版]|不见了|坏[了掉]|怪怪的|不太对|不全|[太很][慢卡]|没效|不会(?:动|显示|出现|更新|触发)|会[闪抖卡跳]"
)
CHINESE = Language(
    script="[\u4e00-\u9fff]",
    # 还是 is also "or" and "had better".
    unreal="(?:如果|要是|假如|万一|即使|是否|若|确保|保证|避免|防止|希望|有没有|是不是|能不能|对不对|行不行).*"
    "|.*(?:的话|吧|算了|为好|比较好|更好|就好|就行)$"
    "|^(?!.*(?:怎么|为什么|为啥|咋)).*(?:吗|还是.*[呢?？])\\W*$"
    "|(?<![但可还就于只而总])是.{1,20}还是.*|(?:无论|不管是).*|没有?(?:问题|报错)",
    again="(?:还是|[仍依]然|[仍依]旧|仍(?![然旧])|照样)"
    "(?![用先要按改把换选得应去做加放叫让请给由以从继直保采使需想觉建决可能"
    "算别你我挺]|喜欢|不[要用必如错]|没有?必要|正常|有效|不太?(?:懂|明白|理解)|(?<=..还是)$)"
    "|越[改修弄].{0,6}越(?![好快顺])|第[几三四五]次了|没改一样|老是犯|还是(?:我.{0,6}[不没]|要.{0,6}才)"
    f"|(?:[还又]|一直|总是|老是|一样|照旧)(?:会|在|是)?(?:{_CHINESE_FAULT})|又.{{0,6}}(?:错|坏|崩|挂|卡|没|不|出现|回来).{{0,4}}了"
    "|没有?(?:任何|啥|什么)?(?:修[好复正]|改[好善啊]|解决|变化|区别|差别?$|变$|好$)"
    "|[也都]没有?(?:用|效)|更(?:糟|卡|慢|严重|差)了|(?<!你)还(?:会(?!有|什么|不)|这样)|(?:怎么|为什么)还[有在]"
    "|(?:问题|错误|报错|bug) ?(?:[依仍还]在|依旧|还存在)"
    "|(?:[一同]样|相同)的(?:错|问题|报错|结果)|老样子|说[了过](?:多少|好?几|[两三])[遍次]|我都说了"
    "|^(?:还是|结果|情况)?(?:[跟和](?:之前|刚[才刚]|原来))?一样[啊呀耶欸]?$|结果[也都]?(?:一样|相同)"
    "|还有[这那]个(?:问题|报?错)|一点(?:效果|变化|用)[都也]没",
    wrong=_CHINESE_FAULT,
    content="(?<![不没还])(?:可以了|好了|正常了|解决了|成功了|对了$|搞定了)|^(?:很好|不错|完美)",
)

_JAPANESE_FAULT = (
    "エラー(?:が|に|で|$)|失敗|落ち[るまて]|クラッシュ|おかしい|だめ|ダメ|駄目|違[ういっ]|崩れ|ずれ|ズレ|固ま[るりっ]"
    "|(?:動[かき]|でき|出来|され|されてい?|[出見]え?|出てこ|開[かき]|効[かき]|い[かき]|な[らり]|通[らり]|閉じ|反応し)(?:ない|ません|ず)"
    "|(?:動作|起動|機能|表示)し(?:てい?)?(?:ない|ません)|(?:[押消]せ|消え|効いてい?)(?:ない|ません)|[てで]しま[いうっ]|見切れ|はみ出|真っ[白黒暗]"
)
JAPANESE = Language(
    script="[\u3041-\u30ff]",
    unreal=".*(?:場合|なら(?![なず])|ように|かどうか|ないで(?!す)|なくて(?:も|い)|ままで(?!す)|ままに)|.*(?:ますか|ですか)\\W*$",
    again=f"(?:まだ|未だ|いまだ|また(?!は)|やはり|やっぱり?|再び|それでも).{{0,30}}(?:{_JAPANESE_FAULT}|出[るまて]|残っ)"
    # "Still", with a verb or an adjective that is not denied. With a denial it means "not yet".
    f"|まだ(?!.*(?:途中|時間|あり|ある)).{{1,30}}(?:ます|(?<!な)いです|てい?る)[よね]?$|引き続き.{{0,9}}(?:{_JAPANESE_FAULT})"
    "|(?:直|治|なお|変わ)(?:ら|り|ってい?)(?:ない|ません|ず)|(?:解決|改善|解消|修正|変化)(?:し|され|が?あり|が)?(?:てい?)?"
    "(?:ない|ません|なし)|相変わらず|依然|同じ(?:エラー|問題|症状|現象|結果|です)|(?<!その)まま(?:です|だ|$)|何度も言|再発"
    "|再現(?:します|する$|しました)|悪化し|(?:また|さっきと|前と|症状は|結果は)同じ\\W*$",
    wrong=_JAPANESE_FAULT,
    content="(?:直り|治り|動き|でき|解決し|いき)ました|直った|動いた|完璧|いい感じ",
)

_RUSSIAN_FAULT = (
    r"ошибк[аиу]\b|пада[ею]т|упал|вылета|завис[ал]|слома|неправильн|неверн|пропа[лд]|пуст(?:о|ой|ая)\b"
    r"|съеха|\bкрив[оа]|глюч|тормоз|(?:белый|черный) экран|выдает [45]\d\d"
    r"|\bне (?:так\b|то\b|вижу|могу|видно|\w+(?:[аяеиую]т|тся|л[аои]?|л[аои]сь|лся)\b)"
)
RUSSIAN = Language(
    script="[а-я]",
    unreal=r"\b(?:если|чтобы|убедись|пусть|должн\w+|должен|\w+ ли)\b.*"
    r"|\b(?:без|нет|обработк\w) ошиб\w+",
    again=r"(?:\bвсе еще|до сих пор|по.?прежнему|так и не)\b"
    r"(?! (?:нуж|надо|хочу|дума|работает|актуал))"
    rf"|\b(?:опять|снова|все равно|все так ?же)\b.{{0,40}}(?:{_RUSSIAN_FAULT}|\bнет\b|\bт[ао] же)"
    # With a verb in the third person, which an order is not.
    r"|\b(?:опять|снова|все равно) (?:\w+ )?(?!работает|требуется)\w{2,}(?:[аяу]ет|[еи]тся)\b"
    rf"|\b(?:так ?же|еще) (?:{_RUSSIAN_FAULT})|(?:{_RUSSIAN_FAULT}) (?:опять|снова|все равно)"
    r"|\b(?:та|тот|те|такая) же (?:сам\w+ )?(?:ошибк|проблем|баг|результат)|^\W*без изменений"
    r"|не (?:помогл|изменил[оа]сь|поменял[оа]сь|исправил|починил|решен)"
    r"|(?:ошибка|проблема|баг) (?:остал|не ушл|повтор|сохран|на месте|та же|никуда не)"
    r"|результат тот же|лучше не стало|стало (?:еще )?хуже"
    r"|^\W*(?:все так ?же|опять|(?:все )?то ?же самое)\W*$|я же (?:говорил|сказал|просил)",
    wrong=_RUSSIAN_FAULT,
    content=r"(?<!не )\b(?:заработал|помогло|теперь (?:все )?работает)"
    r"|^\W*(?:отлично|супер|работает)",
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
