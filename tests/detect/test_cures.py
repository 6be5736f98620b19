import pytest

from pua_lib.detect.cures import cures, is_garbled
from tests.detect.test_waste import shell

NO_CMDLET = "' is not recognized as the name of a cmdlet, function, script file"
MESSAGES = {
    "zsh_pattern": ("cat app/[id]/a.ts", "zsh:1: no matches found: app/[id]/a.ts"),
    "zsh_glob": ("ls *.[ch]", "zsh:1: no matches found: *.[ch]"),
    "zsh_path": ("for path in a b; do git log $path; done", "zsh:1: command not found: git"),
    "mac_timeout": ("timeout 5 make", "(eval):1: command not found: timeout"),
    "zsh_equals": ("echo ===", "zsh:1: == not found"),
    "powershell_heredoc": (
        "python - <<EOF",
        "Missing file specification after redirection operator.",
    ),
    "powershell_variable": ("export A=1", f"The term 'export{NO_CMDLET}"),
    "windows_glob": ("rg x src/*.py", "rg: src/*.py: IO error for operation (os error 123)"),
    "windows_script_policy": (
        "npm test",
        r"npm : File C:\n\npm.ps1 cannot be loaded because running scripts is disabled",
    ),
    "windows_python_output": (
        "python a.py",
        "UnicodeEncodeError: 'gbk' codec can't encode character",
    ),
    "windows_rg_denied": (
        "rg a",
        "ResourceUnavailable: Program 'rg.exe' failed to run: Access is denied",
    ),
    "bash_cmdlet": (
        "ls | Select-Object",
        "/usr/bin/bash: line 1: Select-Object: command not found",
    ),
    "bash_backslash": (r"cd D:\a\b", "/usr/bin/bash: line 1: cd: D:ab: No such file or directory"),
    "bash_cd_drive": ("cd /d D:/a", "/usr/bin/bash: line 1: cd: too many arguments"),
    "git_owner": ("git status", "fatal: detected dubious ownership in repository at 'D:/a'"),
    "insta_orphans": (
        "cargo insta test --unreferenced=reject -- menu",
        "error: aborting because of unreferenced snapshots",
    ),
    "shell_moved": ("git add web/a", "warning: could not open directory 'web/web/': No such file"),
    "git_lock": ("git add .", "fatal: Unable to create '/a/.git/index.lock': File exists."),
    "git_signing": ("git commit -m a", "error: gpg failed to sign the data"),
    "git_worktree_branch": (
        "git branch -d a",
        "error: cannot delete branch 'a' used by worktree at '/b'",
    ),
    "git_worktree_checkout": (
        "git switch main",
        "fatal: 'main' is already used by worktree at '/b'",
    ),
    "git_upstream": ("git push", "fatal: The current branch a has no upstream branch."),
    "git_editor": ("git rebase --continue", "error: Terminal is dumb, but EDITOR unset"),
    "git_protected": ("git push", "remote: error: GH006: Protected branch update failed for a."),
    "commit_rewritten": ("git commit -m a", "- files were modified by this hook"),
    "pnpm_separator": ("pnpm test -- --watch=false", "No tests found, exiting with code 1"),
    "cargo_filter": ("cargo test one two", "error: unexpected argument 'two' found"),
    "sqlite_column": ("sqlite3 a.db 'select b from c'", "Error: in prepare, no such column: b"),
    "psql_column": ("psql -c 'select b from c'", 'ERROR:  column "b" does not exist'),
}


@pytest.mark.parametrize("name", MESSAGES)
def test_a_cause_is_known_by_its_error_but_not_in_a_file_that_is_read(name):
    command, message = MESSAGES[name]
    assert shell(command, 1, message).habit == name
    assert shell("tail old.log", 0, message).habit not in cures()


NOT_FOUND = "ObjectNotFound: ({}:String) [], CommandNotFoundException"
PARSER = "ParserError: (:) [], ParentContainsErrorRecordException"
BINDING = "InvalidArgument: (:) [], ParameterBindingException"
DENIED = "WriteError: (:) [], SessionStateUnauthorizedAccessException"
# A command, the words that stand in any language's message, and the error's category and id.
RECORDS = {
    "powershell_chain": ("cd a && ls", "&&", PARSER, "InvalidEndOfLine"),
    "powershell_heredoc": ("python - <<EOF", "", PARSER, "MissingFileSpecification"),
    "powershell_loop": ("foreach ($a in $b) { $a } | sort", "", PARSER, "EmptyPipeElement"),
    "powershell_colon": ('echo "$a: b"', "", PARSER, "InvalidVariableReferenceWithDrive"),
    "powershell_quote": ('rg "a\\"b"', "", PARSER, "TerminatorExpectedAtEndOfString"),
    "powershell_program": ("ls | head", "head :", NOT_FOUND.format("head"), "CommandNotFound"),
    "powershell_variable": (
        "export A=1",
        "export :",
        NOT_FOUND.format("export"),
        "CommandNotFound",
    ),
    "powershell_option": ("ls -la", "Get-ChildItem :", BINDING, "NamedParameterNotFound"),
    "powershell_range": ("gc a | select -Index 1..9", 'Select-Object : "1..9"', BINDING, "Cannot"),
    "powershell_reserved": ("$pid = 1", "PID", DENIED, "VariableNotWritable"),
    "windows_script_policy": (
        "npm test",
        r"npm : C:\n\npm.ps1",
        "SecurityError: (:) [], PSSecurityException",
        "UnauthorizedAccess",
    ),
}


@pytest.mark.parametrize("name", RECORDS)
@pytest.mark.parametrize(
    ("words", "place"),
    [
        ("не удаётся выполнить", "строка:1 знак:1"),
        ("実行できません。", "発生場所 行:1 文字:1"),
        ("无法执行。", "所在位置 行:1 字符: 1"),
    ],
)
def test_powershell_errors_are_known_in_any_language(name, words, place):
    command, start, category, id = RECORDS[name]
    message, source = [f"{start} {words}"], [place, f"+ {command}", "+ ~~~"]
    lines = source + message if category == PARSER else message + source
    lines += [f"    + CategoryInfo          : {category}", f"    + FullyQualifiedErrorId : {id}"]
    assert shell(command, 1, "\r\n".join(lines)).habit == name


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cargo insta test --unreferenced=reject", MESSAGES["insta_orphans"][1]),
        ('node -e "log(`${a.b}`)"', "zsh:1: bad substitution"),
        ("git commit -m a", "error: No space left\nfatal: failed to write commit object"),
        ("sqlite3 wrong.db 'select b from c'", "Error: in prepare, no such table: c"),
    ],
)
def test_a_like_error_with_another_cause_gets_no_cure(command, message):
    assert shell(command, 1, message).habit is None


@pytest.mark.parametrize(
    ("text", "page"),
    [
        ("每天检查一次库存，然后下单", "gb18030"),
        ("讀取設定檔，然後啟動伺服器", "gb18030"),
        ("設定ファイルを読み込みます", "cp932"),
        ("Прочитать настройки", "cp1251"),
        ("Прочитать настройки", "cp1252"),
        ("« café » à la française", "cp1252"),
        ("wait — then go", "cp1252"),
    ],
)
def test_garbled_text_is_told_from_intact_text(text, page):
    assert not is_garbled(text)
    assert is_garbled(text.encode().decode(page, "replace"))
