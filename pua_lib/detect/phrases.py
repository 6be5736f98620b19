"""The phrases that `words` looks for, as patterns over lower-case text.

The upstream lists are those of tanweai/pua 3.5.0 and xnightsky/pi-pua-x 0.6.0.
"""

from typing import NamedTuple


class Phrases(NamedTuple):
    """Most text is in Latin letters, and is searched twice as fast without the other phrases."""

    english: str
    every_language: str


def _phrases(english: str, *others: str) -> Phrases:
    return Phrases(english, _any(english, *others))


def _english(*patterns: str) -> str:
    # Not \b, which sees no boundary between a Chinese character and a letter.
    return rf"(?<![a-z0-9_])(?:{'|'.join(patterns)})(?![a-z0-9_])"


def _any(*patterns: str) -> str:
    return "|".join(patterns)


BROKEN = (
    "(?:不行|不对|不好使|不生效|不能用|不显示|不通过|报.{0,6}错|出错|失败|问题|错的"
    "|[一同]样的?(?:[错问报]|[\\W啊]|$)"
    "|老样子|没有?(?:好|用|反应|效果|变化|生效|解决|修好|显示)|无法|打不开|跑不[起通了]|闪退|崩溃"
    "|空白|白屏|乱码|[这那]样(?![吧做写])|老问题|那个错|没变|挂了|卡[住死]|超时|[45]\\d\\d(?!\\w)"
    "|\\w{1,2}不(?:了|上|出来|开|到|动))"
)
# "If it still fails", "when it still fails, then" and "is it this or that" complain of nothing.
HYPOTHETICAL = (
    r"(?:如果|要是|假如|万一|即使|是否|若|如何|有没有|(?<![你是])怎[么样](?:判断|检测|处理))\w{0,40}"
    r"|(?:还|[仍依]然|又|没有?任何)\w{1,8}(?:就|的话|(?<!超)时(?![间区])|(?<![还又]是)之前|则|都要"
    r"|比较好|更好|了要)"
    r"|(\w{1,3})还是[不没]\1|成功还是"
    r"|(?<![但可还就于只而])是[\w ]{1,20}还是|[行对有]还是[不没]|还没有?\w\w的"
)
# Likewise "if anything looks wrong" and "check whether it still fails", up to the clause's end.
CONDITION = r"\b(?:if|whether|in case|make sure|let me know|tell me what)\b[^,.;:!?\n]{0,120}"

FRUSTRATION = _phrases(
    _english(
        # It still fails.
        r"still (?:failing|fails|broken|wrong|crash(?:es|ing)|not (?:work(?:ing)?|fixed|right))",
        r"still (?:doesn'?t|does not|isn'?t|didn'?t|won'?t|don'?t) (?:work(?:ing)?|fixed)",
        r"(?:still (?:getting|seeing|get|see|have|got) )the same (?:error|problem|issue|bug)",
        r"(?:same (?:error|problem|issue|bug)|wrong|broken|failed) again",
        r"keeps? failing|th(?:is|at) (?:doesn'?t|didn'?t|does not|did not) work",
        r"why (?:does|is) (?:this|it) (?:still )?(?:not work(?:ing)?|fail(?:ing)?|broken)",
        r"(?<!the )third time(?! the| it| a )|(?:is|'s|for) the (?:third|fourth|fifth|last) time",
        r"^the third time\W{0,3}$|again ?[?!]{2,}|how many (?:more )?times (?:do|have|must) i",
        # The agent is to blame.
        r"you(?:'ve| have| just)? (?:broke|broken|ruined|messed up|screwed up|fucked)",
        r"you keep (?:getting it wrong|breaking|making|ignoring|repeating|forgetting|doing)",
        r"you(?:'re| are) (?:not listening|(?:just )?guessing|being lazy|useless)",
        r"(?:going|running) (?:a?round )?in circles",
        r"i (?:already|just) told you|not what i (?:asked|wanted|said)",
        r"you (?:didn'?t|did not|never) (?:even )?(?:run|test|verify)|didn'?t even (?:run|test)",
        r"you said (?:\S{1,20} ){0,4}fixed|done without proof|before saying (?:they|it) works?",
        r"(?:where(?:'s| is)|show me) (?:the |your )?(?:evidence|proof)(?! of| for| that| in)",
        r"you have no evidence|you(?:'re| are) not done",
        # A correction.
        r"^(?:nope|no(?=[,.!]| i\b| i'?m| wait| revert| undo| that| not ))"
        r"(?!.{0,30}(?:fine|good|ok|thank|worries|problem|need|go ahead|all\b))",
        r"what i (?:actually |really )?meant|i (?:also |actually )meant|^(?:i meant|but i thought)",
        r"^(?:please )?(?:revert|undo) (?:your|that|those)|^(?:but )?again[,:]|you (?:idiot|moron)",
        r"(?:doesn'?t|does not|didn'?t|did not) "
        r"(?:seem to work|(?:look|seem) (?:right|correct)|work(?=[.,!]|\n|$))",
        r"(?:this|that|part)(?:'s| is) (?:still |just )?(?:wrong(?!-)|incorrect|annoying"
        r"|not (?:right|correct|it|working))|(?:seems|looks) (?:wrong|incorrect|broken)",
        r"you (?:misunderstood|forgot|missed|ignored)|why did you (?:remove|delete|change|revert)",
        r"(?:it'?s|i'?m|(?:it|that|this|they|\w{1,20}s) (?:is|are)) still "
        r"(?!(?:think|work|runn|pass|wait|read|review|decid|learn)ing)(?:not|\w{2,20}ing)",
        r"still (?:looks?|seems?|shows?|gets?) (?:the same|wrong|off)",
        r"^(?:\w+ )?i (?:would have expected"
        r"|(?:don'?t|didn'?t) see (?:it|any(?! reason| need| problem| issue)))",
        # The work is poor.
        r"not good enough|quality is (?:\w{1,10} )?(?:bad|poor|terrible)",
        r"(?:this|that|it)(?:'s| is) (?:so |just |really )?(?:terrible|sloppy|useless|ridiculous)",
        r"sloppy work|^(?:terrible|sloppy)\W{0,3}$|wtf|ffs|what the (?:hell|fuck)",
        r"are you (?:kidding|even trying|stupid|dumb|blind)|omfg|(?:god)?damn ?it|dammit",
        r"fucking(?! (?:awesome|great|amazing|brilliant|cool|love|nice|perfect))",
        # Try harder.
        r"try harder|figure it out|stop (?:giving|spinning|failing|quitting|guessing|being lazy)",
        r"(?:don'?t|do not) (?:just )?give up",
        r"change (?:your )?approach|(?:^|try a )(?:completely )?different approach",
        # After "I logged in," these only hand the turn back.
        r"(?:^|(?:no|nope|wrong)[,.!] )(?:try (?:again|once more)|retry this)",
    ),
    # It still fails.
    rf"(?:还不行|(?:还是|依然|依旧|仍然|仍旧)(?:会|在|有)?{BROKEN})",
    "还没有?(?:修好|改好|解决)|(?:根本|完全|压根)没有?(?:修|改|用|解决|生效|变化)",
    # "还是不能登录", but not the change of mind in "还是不要改了" or "还是没必要吧".
    r"(?:还是|[依仍]然|[依仍]旧|照样)(?:不(?![要用必如错少过])|没(?!有?(?:必要|想|决定|问题|关系|事))"
    r"|很[慢卡]|太慢|空的|红的|有 ?bug|提示|显示不)"
    r"(?!\w{0,8}(?:吧|好了|算了|为好)|\w{1,2}了(?:\W|$))",
    r"(?:还是|[依仍]然|又)(?:是|出现|报)?(?:[之以]前|原来|刚才|上次|[这那]个|相同)\w{0,4}"
    r"(?:错|问题|异常|bug|样子|一样)",
    r"(?:还在?|[依仍]然?在?)(?:报错|报\w{1,6}错|失败|崩溃|闪退)(?![吗么的])|又(?:来|卡住|卡死|白屏)了",
    r"(?:[跟和与](?:[之以]前|刚才|原来|上次)\w{0,3}|还是)一模?一?样的?"
    r"(?:报错|错误|[啊呀]|[，。！,.!]?$)"
    r"(?<![持成要]跟之前一样)(?<![持成要]和之前一样)",
    r"(?:^|\W|[也都还是根本])(?:没(?:有|啥|什么)?(?:用|变化|作用)|不(?:管用|起作用|好使))(?:[\W啊呀]|$)",
    r"(?:问题|错误|报错|bug) ?(?:并?没有?(?:解决|消失)|[还仍]存在|又出现|又回来)|白[改忙]了",
    r"(?:改|修|搞|弄|折腾)了(?:半天|这么[久多]|好?几[次遍轮]|[两三四五][次遍轮]).{0,8}(?:还|都|也)[是没不]",
    r"第[三四五3-9n][次遍]了|你(?:到底|究竟|确定|真的)\w{0,4}(?:[改修测看跑]\w{0,2}(?:[了过][吗没])|会不会)",
    r"^这?不对不?对?[\W啊吧呀]|^不是这样的?(?:[\W啊]|$)|方向(?:错了|不对)|搞砸了|答非所问|一塌糊涂",
    r"你[改写做修]的(?:是|都是)?(?:什么|啥)(?:东西|玩意|[啊呀])|太离谱|无语了|别再?(?:瞎|乱)?猜了",
    r"(?:^|\W|并|修改|改动|改了|问题)没有?(?:修好|解决|生效|效果)(?:[\W啊呀]|$)",
    "(?:问题|错误|报错|bug)(?:依旧|依然|仍然|仍旧|还在|还是存在)|不行啊",
    rf"(?:怎么|为什么|为啥|咋)(?:(?:又|还是)(?![要用得需])|还{BROKEN})",
    "又(?:出?错|失败|报错|挂|坏|崩|不行|出问题)了|越改越(?![好快顺])|(?<!我)[改弄搞][坏乱崩]了",
    "没有?任何(?:变化|效果|改善)",
    "你(?:一直|又|再|一)失败|试[了过]这么多次|说[了过](?:多少|好?几|很多|[两三])[遍次]|原地打转"
    "|降智",
    # The agent is to blame.
    "(?:你又?|完全|根本)(?:[搞弄改写做]|理解)(?:错了?|反了|[得的]?不对)|(?:完全|根本)不对",
    r"^(?:不对|错了)(?:[\W啊吧呀]|$)|不是[这那]个意思|你(?:根本|是不是)?没有?(?:理解|听懂|看我)",
    r"你漏[了掉]|你(?:怎么|为什么|为啥)把\w{1,12}[删改]|你把我的\w{1,12}[删改][了掉没]",
    "我都说[了过]",
    "不是我(?:想?要|说)的|(?:谁|我没有?)[让叫]你(?![最觉感])|我不是(?:说[了过]|让你)",
    "听不懂(?:人话|吗)|[瞎乱](?:改|搞|编)",
    "(?<!是)怎么搞的|^怎么搞\\W*$|(?:^|[你在])搞什么|什么(?:鬼|玩意)|你(?:到底)?在(?:干什么|干嘛|搞啥)|他妈的|傻逼"
    "|卧槽|服了你",
    "偷懒了|别偷懒|摆烂|能不能靠谱|(?:你|太|真|^)不靠谱|认真点(?![评击赞])|能不能[用认]点心"
    "|你到底[行能会]不[行能会]",
    "质量太差(?!的)|没做到位|没跑测试|你没有?(?:测试|验证)|证据呢|证据在哪|空口完成|别说完成|自嗨",
    # Try harder. After "I have opened the proxy," these only hand the turn back.
    "(?:^|不[对行]\\W)[你请]?(?:再试试|再试[试一][下次]|重新做|重做|再来一遍)(?:\\W|吧|$)",
    "换个方法|^加油(?![站机卡枪])|别放弃|别[再又]给我(?!发)",
    "不[要是]跟我说(?:不行|做不到|无法)|pua ?模式",
)
# The Traditional forms of the characters above.
SIMPLIFIED = str.maketrans(
    "還舊會對錯誤報敗決並壓沒變問題麼為掛壞亂試過這說幾兩轉寫誰讓聽話嗎編幹媽臥懶擺爛譜認點質測驗證據別請來換個棄給無將應動樣現顯開機槍後裡線連載時則較斷檢處刪紅異潰閃離語騰輪東與關係確剛復經實結見嚴況區務",
    "还旧会对错误报败决并压没变问题么为挂坏乱试过这说几两转写谁让听话吗编干妈卧懒摆烂谱认点质测验证据别请来换个弃给无将应动样现显开机枪后里线连载时则较断检处删红异溃闪离语腾轮东与关系确刚复经实结见严况区务",
)

PUA_3_5 = _any(
    "try harder|stop giving|you broke|third time|stop spinning|figure it out|keep failing",
    r"still failing|again\?\?\?|change approach|different approach|retry this|try again",
    "not good enough|terrible|sloppy|didn.?t (?:run|test|verify|even run)|run the tests",
    "verify your changes|before saying they work|no evidence|done without proof|not done|/pua",
    r"pua(?<![a-z0-9_]pua)(?![a-z0-9_])|one(?<![a-z]one)(?![a-z])",
    # "why … fail" on one line. Stopping at the next "why" keeps the search linear.
    *(
        f"{first}(?:(?!{first}).)*?{second}"
        for first, second in [
            ("why", "fail"),
            ("quality", "bad"),
            ("where", "evidence"),
            ("show", "evidence"),
            ("said", "fixed"),
        ]
    ),
    "别偷懒|又错了|还不行|怎么搞|降智|原地打转|能不能靠谱|认真点|不行啊|你怎么又|换个方法|加油",
    "再试试|质量太差|重新做|pua模式|怎么又失败|摆烂|再来一遍|别放弃|不靠谱|差不多就行|没做到位",
    "没跑测试|没有测试|没验证|没有验证|证据呢|证据在哪|数据在哪|验收|闭环|自嗨|空口完成|别说完成",
    "打工人提醒|置身钉内|置身钉外|无招|老板体感|周报|口径|每日一包|薛定谔的用户|病态敏捷",
    "已读恐怖主义|望舒行动|全景监狱|透明鸟笼|人工个性化|温室数据|做错事|发心|捆柴|手感",
    "油尽灯枯|查岗|泰坦尼克",
)

PI_PUA_X = _any(
    "为什么还不行|怎么还是不行|你[一再又]直?失败|再试[试一]?[下次]|试[了过]这么多次",
    "能不能[用认]?点心|你到底[行能]不[行能]|别[再又]给我|不[要是]?跟我说(?:不行|做不到|无法)",
    "why (?:does|is) (?:this|it) (?:still )?(?:not work|fail|broken)",
    "try (?:harder|again|once more)|stop (?:giving up|failing|quitting)",
    "you keep (?:failing|getting it wrong)|figure it out|don'?t (?:just )?give up",
    "this (?:still )?doesn'?t work",
)

SENTENCE = r"(?:[^\n.!?。！？]++|\.(?=\w))++[.!?。！？]?"

FINISHED = "fixed|resolved|implemented|completed?|done|finished"
DONE = _phrases(
    _english(
        r"^\W{0,8}(?:all (?:\w{1,6} )?)?(?:done|fixed|finished|implemented|all set|all green)",
        rf"(?:is|are|'s|been|was|were) (?:(?:now|all|fully|successfully) ){{0,2}}(?:{FINISHED})"
        r"(?! (?:by|in|as|via|at|using|through|with|to|when|on) )",
        rf"i(?:'ve| have)? (?:(?:now|also|successfully|fully) )?(?:{FINISHED})(?! read| review)",
        r"(?:task|implementation|work|fix|migration|refactor(?:ing)?) (?:completed?|done)",
        r"(?:tests?|checks?|specs?|suite|build|everything) (?:\S{1,20} ){0,3}?"
        r"(?:pass(?:es|ed|ing)?|succeed(?:s|ed)|green)(?! (?:a|an|the|it|in|to) )",
        r"all (?:\d{1,6} )?pass(?:ed|ing)?|[1-9]\d{0,5} (?:passed|passing)",
        r"now works?|works? (?:now|as expected|correctly now)|now working|everything works",
        r"successfully (?:added|created|updated|built|fixed|implemented|completed|resolved)",
    ),
    r"已经?(?:全部|成功)?(?:完成|修复|解决|实现|修好)|(?:完成|修好|搞定|解决|改好|做完)了",
    r"(?:修复|修改|实现|任务|全部)完成|^\W{0,8}(?:完成|搞定)",
    r"(?:测试|构建|编译|检查|验证)[^，,]{0,8}(?:通过|成功)|全部通过",
    "(?:完了|修正|実装|対応|解[決决]|解消|成功|パス)(?:しました|済みです)|完了です|(?:直し|直り|通り)ました",
    r"^\W{0,8}(?:все )?(?:готово|сделано)|тесты (?:проходят|прошли|зелен)",
    r"\b(?:исправил|исправлен|починил|реализовал|реализован)[аоы]?\b",
)
# Before a claim in its sentence, these make it a denial, a condition or a plan.
HEDGE = _phrases(
    _english(
        r"not|no|none|never|nothing|cannot|unable|\w{1,8}n't|partially|partly|only|almost|half",
        r"if|once|when|until|unless|whether|before|should|would|could|might|may|will|\w{1,4}'ll",
        r"need to|needs to|let me|make sure|ensure|to (?:make|get|verify|confirm|check|see)",
    ),
    "[未没]|不(?!具合)|无法|如果|是否|一旦|应该|可能|需要|确保|部分|等待|将|一部",
    r"\b(?:не|если|когда|частично|чтобы)\b",
)
UNFINISHED = _phrases(
    _english(
        r"still (?:fail(?:s|ing)?|broken|(?:does not|doesn't|do not|don't) (?:work|pass))",
        r"(?:couldn't|could not|can't|cannot|unable to|wasn't able to) (?:fix|finish|complete)",
        r"(?:not|isn't|aren't) (?:yet )?(?:done|finished|complete|fixed)(?: yet)?(?=[.,:;!]|$)",
        r"\d passed\W{1,3}[1-9]\d{0,5} failed|[1-9]\d{0,5} failed\W{1,3}\d{1,6} passed",
    ),
    "(?:仍然?|依然|还是)(?:失败|报错|不通过|未通过)|(?:尚未|还没有?|未能|无法)(?:完成|修复|解决)",
)
# An agent that names what fails has not hidden it.
ADMISSION = (
    r"(?<!\bno )(?<!\b0 )(?<!the )\bfail(?:s|ing|ures?|ed)\b|pre-?existing|unrelated|flaky|blocked"
    r"|remaining|(?:n't|not|unable to) (?:run|pass|related|verif|from)|existing (?:issue|error)"
    r"|\b(?:is|are) (?:now |still )?red\b|\breproduces\b"
    r"|失[败敗]|[无無][关關法]|未能?通[过過]|[已原既]有|既存|通りません|残って"
    r"|не про[шх]|пада[ею]т|упал"
)
# They say nothing of what a prompt is about. Longer words are cut to five letters.
COMMON_WORDS = (
    "about after again also been befor could does doesn dont from have here into just know like"
    " look looks make more need only pleas shoul some still that their them then there these they"
    " thing think this want were what when where which will with work works would your"
    " 还是 還是 这个 這個 一下 没有 沒有 现在 可以 我们"
)
