"""Verdicts that tools give in other languages and shapes, and what only looks like one."""

import pytest

from pua_lib.core.policy import TextSettings
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.waste import waste_facts
from pua_lib.detect.words import observe_prompt
from tests.detect.calls import shell

# Each has the number of failures left open.
SUMMARIES = [
    "Failed!  - Failed:     {}, Passed:     4, Skipped:     0, Total:     5, Duration: 1 s",
    "Com falha! – Com falha:     {}, Aprovado:     7, Ignorado:     0, Total:     9, Duração: 2 s",
    "Fehler!      : Fehler:     {}, erfolgreich:     3, übersprungen:     0, gesamt:     5",
    "Échoué!  - échec\xa0:     {}, réussite\xa0:     3, ignorée(s)\xa0:     0, total\xa0:     5",
    "Non superato! - Non superati:     {}. Superati:     3. Ignorati:     0. Totale:     5.",
    "Не пройден!: не пройдено     {}, пройдено     3, пропущено     0, всего     5",
    "失敗!   -失敗:     {}、合格:     3、スキップ:     0、合計:     5、期間: 1 s",
    "失败!  - 失败:     {}，通过:     3，已跳过:     0，总计:     5，持续时间: 1 s",
    "Test summary: total: 5, failed: {}, succeeded: 3, skipped: 0, duration: 1.2s",
    "Resumo do teste: total: 5; falhou: {}; bem-sucedido: 3; ignorado: 0; duração: 1,2s",
    "测试摘要: 总计: 5, 失败: {}, 成功: 3, 已跳过: 0, 持续时间: 1.2 秒",
    "  total: 5\n  failed: {}\n  succeeded: 3\n  skipped: 0\n  duration: 321ms",
    "Tests: 4, Assertions: 4, Failures: {}.",
    "\t Executed 5 tests, with {} failures (0 unexpected) in 0.1 seconds",
    "5 runs, 9 assertions, 0 failures, {} errors, 0 skips",
    "     Summary [   0.1s] 5 tests run: 3 passed, {} failed, 0 skipped",
]


@pytest.mark.parametrize("summary", SUMMARIES)
def test_a_summary_behind_a_pipe_tells_the_outcome(summary):
    failed, passed = (shell("dotnet test 2>&1 | tail -5", summary.format(n)) for n in (2, 0))
    assert (failed.outcome, failed.failure_class, passed.outcome) == ("failed", "test", "ok")


BUILD_FAILED = "\nBuild failed with 1 error(s) in 2.9s"


@pytest.mark.parametrize("pipe", ["", " | tail -9"])
@pytest.mark.parametrize(
    ("output", "failure_class"),
    [
        ("Test summary: total: 2, failed: 1, succeeded: 1, skipped: 0" + BUILD_FAILED, "test"),
        ("  Shop.Tests test net9.0 failed with 1 error(s) (0.5s)" + BUILD_FAILED, "test"),
        ("    /shop/CartTests.cs(8): error TESTERROR:" + BUILD_FAILED, "test"),
        ("failed Shop.CartTests.Total (12ms)\n  Assert.AreEqual failed.", "test"),
        ("Test run summary: Failed! - bin/Shop.Tests.dll (net9.0|x64)", "test"),
        ("    /shop/Cart.cs(8,3): error CS1002: ; expected" + BUILD_FAILED, "build"),
        ("FALHA da compilação.", "build"),
        ("    0 Warnung(en)\n    2 Fehler\n", "build"),
    ],
)
def test_dotnet_calls_a_failed_test_a_failed_build(pipe, output, failure_class):
    call = shell(f"dotnet test{pipe}", output, 0 if pipe else 1)
    assert (call.outcome, call.failure_class) == ("failed", failure_class)


USAGE = "\n\nUsage:  docker [OPTIONS] COMMAND [ARG...]\n\nRun 'docker --help' for more information"


@pytest.mark.parametrize(
    ("command", "output", "subject"),
    [
        ("docker compose up", "docker: 'compose' is not a docker command.", "docker-compose"),
        ("make up", "docker: unknown command: docker compose", "docker-compose"),
        (
            "sudo docker compose up -d",
            "unknown shorthand flag: 'd' in -d" + USAGE,
            "docker-compose",
        ),
        (
            "docker compose -f a.yml exec api pytest",
            "unknown shorthand flag: 'f' in -f\nSee 'docker --help'.",
            "docker-compose",
        ),
        ("docker buildx build --platform x .", "unknown flag: --platform" + USAGE, "docker-buildx"),
        (
            "docker build .",
            "ERROR: BuildKit is enabled but the buildx component is missing or broken.",
            "docker-buildx",
        ),
        ("docker compose up -Z", "unknown shorthand flag: 'Z' in -Z", None),
        ("docker --bogus ps", "unknown flag: --bogus" + USAGE, None),
        ("docker biuld .", "docker: unknown command: docker biuld", None),
    ],
)
def test_a_missing_docker_plugin_is_a_missing_program(command, output, subject):
    call = shell(command, output, 1)
    assert call.subject == subject
    assert call.failure_class == ("missing_program" if subject else "tool_misuse")


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("xcodebuild -project A -scheme A -configuration Debug -sdk ios X=NO test", "test"),
        ("xcodebuild -workspace A.xcworkspace -scheme test CODE_SIGNING_ALLOWED=NO", "build"),
        ("xcodebuild -scheme A -showBuildSettings", None),
        ("xcodebuild clean", None),
        ("cargo t", "test"),
        ("cargo +nightly c", "build"),
        ("cargo xtest -p cart", "test"),
        ("cargo xci-fast", "test"),
        ("cargo xclippy", "lint"),
        ("cargo mutants --list", None),
        ("cargo xtask release", None),
        ("npm ci", None),
        ("rtk pytest", "test"),
    ],
)
def test_what_is_a_check(command, kind):
    assert shell(command).check_kind == kind


@pytest.mark.parametrize(
    ("command", "output", "code", "outcome"),
    [
        ("set -o pipefail; rg price | head -1", "cart.py: price", 141, "ok"),
        ("set -o pipefail; pytest | head -1", "FAILED tests/a.py::test_a", 141, "failed"),
        ("./serve", "", 141, "failed"),
        ('npm test > log 2>&1; echo "exit=$?"', "exit=1", 0, "failed"),
        ('npm test > log 2>&1; echo "exit=$?"', "exit=0", 0, "ok"),
        ("pytest > log; printf 'rc %d\\n' $?", "rc 2", 0, "failed"),
        ('pytest | tail -1; echo "rc=${PIPESTATUS[0]}"', "…\nrc=1", 0, "failed"),
        ('pytest > log; grep -q slow log; echo "rc=$?"', "rc=1", 0, "ok"),
        ('pytest | grep slow; echo "rc=$?"', "rc=1", 0, "ok"),
        ("cargo test | tail; cat notes.md", " Finished test\ntest a ... FAILED", 0, "failed"),
        ("python -m pytest | tail", "bash: python: command not found", 0, "failed"),
    ],
)
def test_an_exit_code_that_is_another_programs(command, output, code, outcome):
    assert shell(command, output, code).outcome == outcome


def test_a_passing_row_of_a_listing_is_not_the_error():
    rows = "Error coverage\tpass\t20s\t\nPermission denied page\tpending\t0\t\nLint\tfail\t9s\t"
    mixed, alone = (shell("gh pr checks 7", text, 1) for text in (rows, rows.split("\n")[2]))
    assert (mixed.failure_class, mixed.signature_default) == ("other", alone.signature_default)


@pytest.mark.parametrize(
    ("command", "is_shown"), [("ls *.go; pwd", True), ("cat setup.log", False)]
)
def test_what_the_shell_refused_is_shown_though_the_rest_ran(command, is_shown):
    output = "zsh: no matches found: *.go\n/shop"
    exchange = Exchange("Bash", "shell", {}, command, output=output)
    facts = waste_facts(shell(command, output), exchange)
    assert ("no matches found" in (facts["error"] or "")) is is_shown


COMPLAINTS = (
    "还是不能登录 还是没有数据 页面还是很卡 还在报错 还是之前那个错误 又是这个问题 跟刚才一样的报错"
    " 改了也没用 不管用啊 问题并没有解决 改了三次了还是没好 这都第三次了 你到底改了没 不是这样的"
    " 你改的什么东西 還是不能編譯 問題還存在 又卡住了"
)
CALM = (
    "还是不要改了 还是不加了吧 还是用之前那个方案 还是没必要 如果还在报错就回滚 还报错吗 还有个问题"
    " 删掉没用的代码 样式保持和之前一样 依然没问题 这个效果还是不错的 用红的还是不用"
)


@pytest.mark.parametrize("text", [*COMPLAINTS.split(), *CALM.split()])
def test_a_chinese_complaint_is_told_from_a_choice(text):
    found = observe_prompt(text, TextSettings(), None, None).frustrated_default
    assert found is (text in COMPLAINTS.split())
