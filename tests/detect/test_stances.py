import pytest

from pua_lib.core.policy import TextSettings
from pua_lib.detect.words import observe_prompt

SAID = {
    "again": """
        I restarted the server and the list is still empty.
        still nothing
        Same error as before.
        same thing
        It's doing the same thing
        The flicker hasn't gone away
        It happened again
        跟之前一样
        さっきと同じ
        Результат тот же
        No change.
        That didn't fix it.
        The crash is back
        It failed again
        The problem persists after a rebuild
        Thanks, but the icon still overlaps the text
        Why is the banner still there?
        I cleared the cache but still no sound
        Still doesn't work, maybe it needs a rebuild?
        it keeps crashing on start
        重启之后列表还是空的
        按钮还是在左边
        点了依然没有反应
        還是一樣
        问题还在
        怎么越修bug越多
        一直报错
        又报错了
        怎么还是打不开？
        没有任何变化
        角色仍然会穿墙
        还是不行，你再看看吧
        まだ表示されません。
        再起動しましたが、直っていません
        同じエラーが出ます
        やっぱり動かないです
        何も変わらない
        画面は真っ白のままです
        Кнопка всё ещё серая
        Опять не работает
        Same result after a restart
        It's even worse now
        跟剛剛一樣
        一樣會閃
        刷新了也没用
        重启后还这样
        まだちらつきます
        再現します
        Всё равно моргает
        Стало хуже
        Та же ошибка
        Не помогло.
        Ничего не изменилось
        Всё равно падает при запуске
        Список по-прежнему пустой
        sitll blank
        I'm not seeing any difference
        This doesn't work either
        That did nothing
        还是不行吧
        还是选不中
        那个白边还在
        修正後も動きません
        Никаких изменений
        500 again
        The header looks the same as before
        It keeps scrolling to the top
        还是没有居中
        改了也没用
        Опять белый экран
        Кнопка так и осталась серой
    """,
    "wrong": """
        The export doesn't work.
        Now I get an error on login
        nothing happens when I click
        ValueError: invalid literal for int()
        点击保存没有反应
        进游戏就闪退
        ボタンを押しても反応しません
        エラーが出ました
        Форма не отправляется
        Приложение падает
        The button does nothing
        圖片不見了
        はみ出しています
        Съехала вёрстка
    """,
    "content": """
        That works now. We still need a Cancel button.
        Perfect, commit it
        可以了，再加一个按钮
        直りました、ありがとう
        Теперь работает, спасибо
    """,
    "neutral": """
        I still want the title in bold.
        The old links should still open.
        Is the cache still needed?
        If it still fails, add a log line.
        Are you still there?
        But still I feel that tabs suit it
        High: the lock is still held after a timeout
        We still have three tasks left
        The PR is still a draft, mark it ready
        Fix the same bug in the other file
        Don't start the server
        Add a retry when the request fails
        我还是喜欢蓝色
        Добавь обработку ошибки
        Run the tests again
        1. The flag is still ignored (cli.go:12)
        Do the same for the footer
        Name the test "still broken"
        用红色还是蓝色？
        还是用原来的方案吧
        还是先写文档
        声音用木门还是铁门的，你看呢？
        如果还是不行就回滚
        旧接口仍然需要保留
        还有一个需求，加个搜索框
        まだコミットしないでください
        また、READMEも更新してください
        エラーが出る場合はログを出して
        色はそのままでいいです
        Сделай то же самое для футера
        Если опять упадёт, добавь лог
        Нам всё ещё нужна документация
        Запусти тесты снова
        Снова сделай коммит
        其他頁面也一樣
        まだ途中です
        Show an error if the field is blank
        删掉没用到的变量
        CI is still running
        I'm still on main, switch first
        I haven't fixed the config yet
        No changes needed
        还是分开提交
        我觉得还是简单一点好
        列出没解决的问题
        やっぱり違う名前にしましょう
        Я пока не исправил конфиг
        Опять запусти сборку
    """,
}


@pytest.mark.parametrize(
    ("text", "stance"),
    [
        (line.strip(), stance)
        for stance, lines in SAID.items()
        for line in lines.strip().split("\n")
    ],
)
def test_what_a_prompt_says_of_the_work(text, stance):
    assert observe_prompt(text, TextSettings(), None, None).stance == stance


@pytest.mark.parametrize(
    "text",
    [
        "KeyError: 'id'",
        "npm ERR! code ERESOLVE",
        "ENOENT: no such file or directory, open 'a'",
        "e: file:///a/Main.kt:3:5 Unresolved reference: sum",
        "Access to fetch has been blocked by CORS policy: No such header",
        "./main.go:12:3: undefined: Load",
        "zsh: command not found: cart",
        "thread 'main' panicked at src/main.rs:3:5:\nindex out of bounds",
        "java.lang.NullPointerException\n\tat shop.Cart.sum(Cart.java:3)",
        "POST /api/login 500 (Internal Server Error)",
    ],
)
def test_a_pasted_error_is_a_complaint(text):
    prompt = observe_prompt(text, TextSettings(), None, None)
    assert prompt.pasted and prompt.stance == "wrong"


def test_a_word_with_digits_is_no_part_of_the_topic():
    assert observe_prompt("hunter2x", TextSettings(), None, None).topic is None
