"""The table that gives a failure its class. The first row that matches a line of output wins.

A row is a class, a cue (lower-case text that the output must hold, with `|` between choices) and a
pattern for one line. A group named `subject` names what is missing. Order is meaning: what stops
a test from starting comes before the test, and the test before anything that it may print.

Rows see Chinese messages in English (`chinese`), and a PowerShell error as one line that ends in
`[Category Exception Id]` (`error_records`).
"""

from typing import Literal, NamedTuple

from pua_lib.detect.shell import CMDLET

FailureClass = Literal[
    "test",
    "build",
    "lint",
    "missing_program",
    "missing_module",
    "missing_path",
    "edit_mismatch",
    "permission",
    "network",
    "authentication",
    "timeout",
    "tool_misuse",
    "version_control",
    "crash",
    "other",
]


class Rule(NamedTuple):
    failure_class: FailureClass
    cues: tuple[str, ...]
    pattern: str
    subject: str | None = None


def _rules(
    failure_class: FailureClass, *rows: tuple[str, str], subject: str | None = None
) -> tuple[Rule, ...]:
    return tuple(Rule(failure_class, tuple(cue.split("|")), said, subject) for cue, said in rows)


SHELL = (
    r"^(?:\S*?(?:sh|eval\)?|\.sh|env|xargs|make(?:\[\d+\])?|nohup|timeout|sudo))"
    r":(?: ?(?:line |[行列] |第 )?\d+(?: [行列])?:)? "
)
PROGRAM = r"(?P<subject>[\w][\w.+-]*)"
# Not `./x`, `@/x` or `src/x`: a project's own import is a mistake in the code, not a gap.
OWN = r"src|(?:my|test|\w+_)?app|lib|tests?|test_\w+|utils|scripts|config|main|components"
FOREIGN = rf"(?!(?:{OWN})['\"/])"
PACKAGE = rf"{FOREIGN}(?P<subject>(?:@[\w-]+/)?\w[\w.-]*)(?:/[^'\"]*)?['\"]"
EXCEPTION = r"(?:[a-z_][\w.]*\.)?(?:[A-Z]\w*)?(?:Error|Exception)"
SOURCE = r"^\s*(?:[A-Za-z]:\\[^:]+|\S+)\.\w{1,6}"
HTTP_STATUS = (
    r"(?:failed with status code|HTTP(?: Error)?|returned (?:an )?error|indicate success|API error)"
    r":? \(?"
)
CATEGORIES = (
    r"(?:Read|Write|Open|Metadata|Security)Error|Invalid(?:Operation|Data|Result)|OperationStopped"
    r"|NotSpecified|ResourceUnavailable|ObjectNotFound"
)
RECORD = r" \[[A-Z]\w* \w*Exception \S+\]$"
# The shell's own word for a command that it cannot find, whatever the command looks like.
UNKNOWN_COMMAND = r"' is not recognized as (?:an internal|(?:a|the) name of)"

# .NET speaks the user's language. These are the words of its SDK for tests that failed.
DOTNET_FAILED = (
    "failed|selhalo|neúspěšné|fehlgeschlagen|fehlerhaft|con errores|échec|non riuscito|失敗数|失敗"
    "|失败|실패|niepowodzenie|falhou|com falha|сбой|başarısız"
)
NEXT_COUNT = r"[,;.、，]\D{2,24}\d+"

# The formatter would spread a long row over four lines.
# fmt: off
MISSING_PROGRAM = _rules(
    "missing_program",
    ("command not found", rf"^\S+ (?:error: )?command not found: {PROGRAM}$"),
    ("not found", rf"{SHELL}(?:exec: )?{PROGRAM}: (?:command )?not found$"),
    ("command not found", rf"^(?:\S+: )?{PROGRAM}: [cC]ommand not found\.*$"),
    ("comando|kommando|befehl|commande|orden|команда|コマンド",
     rf"^\S+: (?:\S+ \d+\s?: )?{PROGRAM}\s?: (?:comando (?:não encontrado|non trovato)|orden no"
     r"|no se encontró|(?:Kommando|Befehl) nicht gef|commande introuvable"
     r"|команда не|コマンドが見)"),
    ("command", rf"^(?:fish: Unknown command: |command not found '){PROGRAM}"),
    ("no such file", rf"^(?:env|xargs|make\S*): ['‘]?{PROGRAM}['’]?: No such file or directory"),
    ("failed to run", rf"failed to run command ['‘]{PROGRAM}['’]: No such file"),
    ("failed to spawn", rf"^error: Failed to spawn: `{PROGRAM}`"),
    ("not recognized", rf"'{PROGRAM}{UNKNOWN_COMMAND}"),
    # cmd's message, in any language and the wrong encoding.
    ("\ufffd", rf"^'{PROGRAM}'\S? \ufffd"),
    ("no installed python", r"^No installed (?P<subject>Python) found"),
    ("commandnotfound", rf" CommandNotFoundException {PROGRAM}\]$"),
    ("not found", rf"(?:^|failed: )Command '{PROGRAM}' not found"),
    ("microsoft store", r"^(?P<subject>Python) was not found; run without arguments"),
    ("create process", r"^(?:Fatal error in launcher: )?Unable to create process using"),
    ("failed to run",
     rf"^Program '{PROGRAM}' ?failed to run: .*(?:cannot be accessed|cannot find)"),
    ("no installed dist", r"Subsystem for Linux has no installed distributions"),
    ("specified command", r"Could not execute because the specified command"),
    ("engine|python requirement", r"_UNSUPPORTED_ENGINE|incompatible with the project's Python"),
    ("is not installed. install", rf"^{PROGRAM} is not installed\. Install "),
    ("no version is set", rf"No version is set for (?:command|shim:) {PROGRAM}"),
    ("cannot run program", rf'Cannot run program "{PROGRAM}".*error=2\b'),
    ("java_home", r"(?P<subject>JAVA)_HOME (?:environment variable is not def|is set to an inv)"),
    ("sdk", r"No \.NET SDKs were found|compatible (?:installed )?\.NET SDK was not found"),
    ("executable", r"could not determine executable to run|Executable doesn't exist at"),
    ("no interpreter|python",
     r"^error: No interpreter found for|^No (?:suitable )?Python (?:run|at)"),
    ("executable file not", rf'"{PROGRAM}": executable file not found in'),
    ("spawn", rf"Error: spawn(?:Sync)? {PROGRAM} ENOENT"),
    ("no such command", r"^error: no such command: `(?P<subject>[\w-]+)`"),
    ("exec_first_fail", rf'Command "{PROGRAM}" not found'),
    ("java runtime", r"Unable to locate a (?P<subject>Java) Runtime"),
    ("java_home", r"JAVA_HOME is not set and no '(?P<subject>java)' command"),
    ("linker", rf"^error: linker `{PROGRAM}` not found"),
    ("not a git command", r"^git: '(?P<subject>lfs|filter-repo|svn)' is not a git command"),
)
MISSING_PROGRAM += _rules(
    "missing_program",
    ("buildx component", r"BuildKit is enabled but the buildx component is missing"),
    ("docker-buildx", r"fork/exec \S+docker-buildx: no such file"),
    subject="docker-buildx",
)
MISSING_MODULE = _rules(
    "missing_module",
    ("no module named",
     r"^(?:E +)?(?:ModuleNotFoundError|ImportError|\S*python[\d.]*(?:\.exe)?): No module named "
     rf"'?{FOREIGN}(?P<subject>(?:google\.|azure\.)?\w+)(?:'|$)(?!; '.*' is not a package)"),
    ("cannot find", rf"Error(?: \[\w+\])?: Cannot find (?:module|package) ['\"]{PACKAGE}"),
    ("cannot find", rf"^\s*(?:error: )?Cannot find (?:module|package) ['\"]{PACKAGE}"),
    ("resolve",
     rf"(?:Can't resolve|[fF]ailed to resolve import|Could not resolve:?) ['\"]{PACKAGE}"),
    # Not as quoted by a linter, which also says so while go.mod is being rewritten.
    ("provides package",
     r"^(?!.*could not import).*no required module provides package (?P<subject>[\w./-]+)"),
    ("go.sum", r"missing go\.sum entry for module providing package (?P<subject>[\w./-]+)"),
    ("find crate", r"^error\[E0463\]: can't find crate for `(?P<subject>\w+)`"),
    ("does not exist", r"(?:error:|\[ERROR\] .+) package +(?P<subject>[\w.]+) +does not exist"),
    ("modulenotfound", r" Modules_ModuleNotFound\]$"),
    ("module '", r"^\S*lua[\w.]*: .*module '(?P<subject>\w+)' not found"),
    ("nu110", r"error NU110[12]: "),
    ("providing package", r"cannot find module providing package (?P<subject>[\w./-]+)"),
    ("noclassdef", r"^Exception in .*NoClassDefFoundError: (?P<subject>[\w/]+)"),
    ("specified module", r"The specified module '(?P<subject>[\w.-]+)' was not loaded"),
    ("cannot load such", r"cannot load such file -- (?P<subject>\w[\w-]*)"),
)
# These come dressed as a failed build or test.
DISGUISED = (
    *_rules(
        "permission",
        ("go-build", r"go-build\S*: (?:operation not permitted|permission denied|read-only)"),
        ("listen", r"listen tcp.*: operation not permitted|listen EPERM"),
        ("spawn", r"\bspawn(?:Sync \S+)? EPERM"),
    ),
    *_rules("network", ("dial tcp", r'^\S+\.go:\d+:\d+: .*Get "http.*dial tcp')),
    *_rules(
        "network",
        ("nu1301|service index",
         r"error (?:NU1301:|: Unable to load the service index)(?!.* 401\b)"),
        ("could not", r"Could not transfer artifact (?!.* 401\b)|Could not (?:GET|HEAD) 'http"),
    ),
    *_rules("permission", ("msb302", r"error MSB302[17]: ")),
    *_rules("missing_path", ("msb10", r"error MSB100[39]: ")),
    *_rules("missing_path", ("directory not found", r"^stat \S+: directory not found$")),
    *_rules("tool_misuse", ("msb10|named files", r"error MSB10\d\d: |^named files must ")),
    # Outside a repository, `git diff` goes on to print its usage.
    *_rules("version_control", ("not a git repo", r"^warning: Not a git repository")),
    # XCTest words a failed assertion as a compiler's error.
    *_rules("test", ("error: ", r"\.(?:swift|mm?):\d+: error: (?:-\[.+\]|\w+\.\w+) : ")),
    *_rules("lint", ("clippy::", r"`(?:-D |#\[deny\()clippy::")),
)
BUILD = _rules(
    "build",
    ("parsererror", r"^ParserError: (?:[A-Z]:\\[^:]+|\S+)\.psm?1"),
    ("error", r"^\s*\S.*?(?:\(\d+(?:,\d+)*\)|proj |\.\w+ ): (?:fatal )?error [A-Z]+\d+: "),
    ("lua", r"^\S*lua[\w.]*: .*:\d+: .* near (?:'|<eof>)"),
    ("diagnostic", r"^Found [1-9]\d* diagnostics?$|^error\[[a-z-]+\]: "),
    ("linking with", r"^error: linking with `"),
    ("parse error|yaml", r"\bTOML parse error at line|^error: .*error converting YAML to JSON"),
    ("cmake error", r"^CMake Error"),
    ("error", r"^(?:\S+ ){0,2}\S*(?: - )?error (?:TS|CS|MSB)\d+: "),
    ("error", r"^error\[E\d+\]: "),
    (".go:", r"^(?:vet: )?\S+\.go:\d+:\d+: (?!.*\([\w-]+\)$)"),
    ("error", rf"{SOURCE}:\d+(?::\d+)?(?::| -) (?:fatal )?error: "),
    ("error",
     r"^\[ERROR\] .+\.\w+:\[\d+,\d+\] |^Type error: "
     r'|^\S? ?\[ERROR\] (?:Expected|Could not resolve ")'),
    (".kt", r"^e: .+\.kts?:"),
    ("undefined", r"undefined reference to `|^Undefined symbols for architecture"),
    ("failed", r"^FAIL\s.*\[(?:build|setup) failed\]|^Failed to compile"),
    ("build failed", r"^\W*Build failed(?! with \d+ error\(s\)| in [\d.,]+s$)"),
    ("error", r"^error: could not compile|^error during build|^\[ERROR\] COMPILATION ERROR"),
    ("error", r"^Found [1-9]\d* errors? in |^svelte-check found [1-9]|Build error occurred"),
    ("import cycle", r"import cycle not allowed"),
)
TEST = _rules(
    "test",
    ("failed|error", r"^(?:FAILED|ERROR) \S+\.py(?:::\S.*| - .*)?$"),
    ("--- fail", r"^\s*--- FAIL: \S+"),
    ("fail: |error: ", r"^(?:FAIL|ERROR): \w+ \([\w.]+\)"),
    ("failed", r"^test \S+ \.\.\. FAILED|^\S+ > .* FAILED$|^\S+\.py::\S+ FAILED"),
    ("fail", r"^\s*FAIL +\S.*\.[cm]?[jt]sx?\b|^\(fail\) \S|^\s*FAIL \[ *[\d.]+s\]|^FAIL\t\S"),
    # .NET's terminal logger, Microsoft.Testing.Platform and xUnit.
    ("): error message", r"^\s+(?P<shown>[\w.+]+)\b.* \([<\d ms]+\): Error Message"),
    ("failed ", r"^\s*failed \S.* \((?:\d+(?:ms|[msh]) ?)+\)$"),
    ("[fail]", r"(?P<shown>\S+ \[FAIL\])$"),
    ("<<< ", r"<<< (?:FAILURE|ERROR)!"),
    ("not ok", r"^\s*not ok \d+ (?!.*# TODO)"),
    ("failed|error",
     r"^(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ \w+)* in [\d.]+ ?s"),
    ("failed", r"^FAILED \((?:failures|errors)=|^test result: FAILED"),
    ("failed", r"^\s*(?:Tests|Test Files|Test Suites):? +(?:\d+ \w+[,| ]+)*[1-9]\d* failed"),
    ("fail", r"^\s*[1-9]\d* (?:fail|failed|failing)$|^[#ℹ] fail [1-9]|^FAIL$"),
    ("error", r"^Vitest caught [1-9]\d* unhandled error|^ +Errors  [1-9]\d* errors?$"),
    ("failed in", r"^//\S+ +FAILED in "),
    ("fail", r"^Test Run Failed|^\s+Failed \S+ \[[<\d ]+m?s\]$|^Test run summary: Failed"),
    # VSTest's summary has one shape in every language: a verdict, then the failures first.
    ("!", rf"^[^\d!]{{2,20}}! *[-–—:]\D{{2,20}}[1-9]\d*(?:{NEXT_COUNT}){{3}}"),
    ("!", rf"(?i)^(?:{DOTNET_FAILED})! +- (?:{DOTNET_FAILED}): +[1-9]"),
    (DOTNET_FAILED,
     rf"(?i)^(?:\D{{4,50}}\d+\s?[,;、，] ?| +)"
     rf"(?:{DOTNET_FAILED})\s?: ?[1-9]\d*(?:$|\s?[,;、，])"),
    ("testerror|test",
     r"error TESTERROR:|^\s*\S+ test (?:net\S+ )?failed (?:with \d|\()|\bTests failed: '"
     r"|: error test failed: "),
    ("assertions", r"^Tests: \d+, Assertions: \d+, (?:Errors|Failures): [1-9]"),
    ("failures!|errors!", r"^(?:FAILURES|ERRORS)!$"),
    ("executed", r"^\s*Executed \d+ tests?, with (?:.* and )?[1-9]\d* failure|\([1-9]\d* FAILED\)"),
    ("test run", r"^\S? ?Test run with .* failed after|^error: test run failed"),
    ("fail", r"^FAILED \| \d+ passed|^\[ FAIL [1-9]|^Result: FAIL$|\*\*\* \d+ TESTS? FAILED"),
    ("tests run", r"^ *Summary \[.*\] .*tests run: .*\b[1-9]\d* failed"),
    ("during collection", r"^!+ Interrupted: \d+ errors? during collection"),
    ("mutants tested", r"^\d+ mutants tested in .*\b[1-9]\d* (?:missed|timeouts)"),
    ("failed", r"^\d+% tests passed, [1-9]|^\[  FAILED  \] |Some tests failed\.$"),
    ("failure", r"^\d+ success(?:es)? / (?:[1-9]\d* failure|0 failures / [1-9])"),
    ("test coverage", r"^FAIL Required test coverage"),
    ("tests finished", r"tests finished: .*\b[1-9]\d* (?:failed|exceptions)"),
    ("tests run", r"Tests run: \d+, Failures: (?:[1-9]|0, Errors: [1-9])"),
    ("failed", r"^Tests Passed: \d+, Failed: [1-9]|^\d+ tests completed, [1-9]\d* failed"),
    ("failure",
     r"^(?:\d+ (?:examples?|(?:doc)?tests?|specs?|runs|assertions), )+"
     r"(?:[1-9]\d* failures?|0 failures, [1-9]\d* errors?)"),
    ("test failed", r"^\*\* TEST FAILED|^error: test failed"),
)
# The verdict of a build tool, which it also gives when a test or a download fails.
BUILD_VERDICT = _rules(
    "build",
    ("build fail", r"^(?:\[\w+\] |\*\* )?BUILD FAIL(?:URE|ED)|^Build FAILED|^FAILURE: Build fail"),
    ("build failed", r"^Build failed (?:with|in) \d"),
    # MSBuild's, in its other languages.
    ("nezdařilo|buildvorgang|al compilar|de la build|non riuscita|ビルドに|빌드하지|powiodła"
     "|da compilação|ошибка сборки|oluşturma",
     r"^(?:Sestavení SE NEZDAŘILO|Fehler beim Buildvorgang|ERROR al compilar|ÉCHEC de la build"
     r"|Compilazione NON RIUSCITA|ビルドに失敗しました|빌드하지 못했습니다|FALHA da compilação"
     r"|Kompilacja NIE POWIODŁA SIĘ|Ошибка сборки|Oluşturma BAŞARISIZ OLDU)[.。]$"),
    ("erro|erreur|fehler|エラー|个错误|個錯誤|hata",
     r"^ {4}[1-9]\d* (?:(?:Error?|Erreur)\(s\)|Errores|Fehler|エラー|个错误|個錯誤|Hata)$"),
    ("non-zero code", r"^The command '.*' returned a non-zero code"),
    ("failed to solve", r"^(?:ERROR: |target \S+ )?(?:failed to build: )?failed to solve: "),
    ("did not|failed to build", r"^(?:FAILED|ERROR): Build did NOT complete|^ *× Failed to build"),
)
# A task runner says only that its task failed. What the task was for gives the class.
TASK_VERDICT = _rules(
    "other",
    ("failed", r"^ *ERROR +run failed: |^ *Failed: +\S+#\S"),
    ("elifecycle|err_pnpm", r"^\s*(?:ELIFECYCLE|ERR_PNPM_RECURSIVE_\w+_FAIL)\b"),
    ("lifecycle", r"^npm (?:error|ERR!) (?:Lifecycle script|code ELIFECYCLE)"),
    ("lerna", r"^lerna ERR! .* exited [1-9]"),
    ("target", r"^[ >]*(?:NX|Lerna \(.*\)) +(?:Running|Ran) targets? .*\bfailed$"),
    ("with exit code|with code",
     r"^error:? (?:Command failed|Recipe `.*|script .*) with (?:exit )?code"),
    ("exited with code", r"^Exited with code [1-9]"),
    ("***", r"^g?make(?:\[\d+\])?: \*\*\* \[.*\] \w+ \d+$"),
    ("task", r"^ERROR task failed|^task: Failed to run task"),
)
# A check that ended before it checked anything.
NOT_STARTED = (
    *_rules(
        "missing_path",
        ("not found", r"^ERROR: (?:file or directory )?not found: "),
        ("no test", r"^No test(?:s| files) found(?:, exiting|\.?$)"),
        ("package.json", r"ENOENT.*package\.json|ERR_PNPM_NO_(?:IMPORTER_MANIFEST|PKG_MANIFEST)"),
        ("pattern ", r"^pattern \S+: .*(?:no such file|cannot find)"),
        ("project to run", r"^Couldn't find a project to run"),
        ("no pom", r"there is no POM in this directory"),
        ("can't open file", r"^\S*python[\w.]*: can't open file"),
        ("not find|not found|not contain",
         r"could not find `Cargo\.toml`|cannot find main module|go\.mod file not found"
         r"|does not contain main module"),
    ),
    *_rules(
        "tool_misuse",
        ("missing script|no rule", r"Missing script: |No rule to make target"),
        ("unrecognized arguments", r"^\S+: error: unrecognized arguments"),
        ("unexpected argument", r"^error: unexpected argument '.*' found"),
        ("task '", r"^Task '.*' not found in (?:root )?project"),
        ("lifecycle|prefix", r"Unknown lifecycle phase|No plugin found for prefix"),
    ),
    *_rules(
        "permission",
        ("script|pssecurity",
         r"running scripts is disabled| PSSecurityException |is not digitally signed"),
    ),
)
LINT = _rules(
    "lint",
    (".py:", r"^\S+\.py:\d+:\d+: [A-Z]{1,4}\d{2,4}\b"),
    ("..failed", r"^\w.*\.{3}Failed$"),
    (".go:", r"^\S+\.go:\d+:\d+: .*\([\w-]+\)$"),
    (".md:", r"^\S+\.md:\d+(?::\d+)? (?:error )?MD\d{3}/"),
    ("audit report", r"^# npm audit report"),
    ("problem", r"^✖ [1-9]\d* problems? \([1-9]"),
    ("found ", r"^Found [1-9]\d* errors?(?:\.$| \(\d+ fixed, [1-9])"),
    ("reformat", r"^[wW]ould reformat:? |would be reformatted"),
    ("code style", r"Code style issues found"),
    ("whitespace|blank line", r"^\S+:\d+: (?:trailing whitespace|new blank line at EOF)\.$"),
    (".orig", r"^diff (?:-u )?(\S+)\.orig \1$"),
    ("warning", r"^Total: \d+ warnings? / \d+ errors? in (?<!Total: 0 warnings / 0 errors in )"),
    ("diff in", r"^Diff in \S+\.rs"),
    (" issues:", r"^[1-9]\d* issues:$"),
    ("violation", r"You have [1-9]\d* (?:Checkstyle|PMD) violation"),
)
SANDBOX = _rules(
    "permission",
    ("sandbox",
     r"SandboxDenied|Sandbox\(Denied|sandbox-exec: |(?i:(?:blocked|denied) by (?:the )?sandbox)"),
    ("bwrap", r"^bwrap: "),
    ("windows sandbox", r"windows sandbox(?: failed)?: "),
    ("language mode|constrainedlanguage", r"in this language mode|ConstrainedLanguage\]$"),
    ("outside of the project", r"writing outside of the project"),
    subject="sandbox",
)
BLOCKERS = (
    *_rules(
        "authentication",
        ("permission denied", r"Permission denied \((?:publickey|password)"),
        ("auth",
         r"(?i)authentication (?:failed|required)|requires authentication|not authenticated"),
        ("auth", r"gh auth login|ENEEDAUTH|AuthenticationError|401:? \(?Unauthorized"),
        ("401", r"HTTP(?:/[\d.]+| Error)? 401|(?:status code|error:|code):? E?401\b"),
        ("credentials|api key|logged in",
         r"(?i)(?:bad|invalid|unable to locate) (?:credentials|api key)"
         r"|(?:not|must be) logged in|no basic auth credentials"),
        ("unauthorized|logged in",
         r"Unauthorized - 401|_FETCH_401|\(Unauthorized\)|\(401\)|^unauthorized: "),
        ("denied", r"pull access denied|requested access to the resource is denied"),
        ("denied|credentials", r"Access denied for user|SEC_E_NO_CREDENTIALS"),
        ("host key", r"^Host key verification failed"),
        ("login", r"please run `\w+ login`|Run Connect-\w+ to login"),
        ("could not read", r"could not read (?:Username|Password) for"),
        ("password", r"^sudo: a (?:password|terminal) is required"),
    ),
    *_rules(
        "network",
        ("localhost|127.0.0.1|::1",
         r"(?i)^(?=.*(?:localhost|127\.0\.0\.1|::1\b))(?!.*proxy).*"
         r"(?:connection refused|ECONNREFUSED|failed to connect|was refused|actively refused)"),
        ("docker",
         r"(?:Cannot|failed to) connect to the [dD]ocker (?:daemon|API)|pipe/docker\w+: "),
        ("in use|allocated|10048",
         r"EADDRINUSE|(?i:address|port) (?:\d+ )?(?:is |was )?already (?:in use|allocated)"
         r"|WinError 10048"),
        subject="localhost",
    ),
    *_rules(
        "network",
        ("resol", r"(?i)could(?: not|n't) resolve (?:host|proxy)|failure in name resolution"),
        ("connect", r"(?i)connection (?:refused|reset|timed out)|(?:failed|unable) to connect to"),
        ("connect",
         r"(?i)error connecting to|failed to establish a new connection|cannot connect to"),
        ("econn|enotfound|eai_again|etimedout",
         r"\b(?:ECONNRE(?:FUSED|SET)|ENOTFOUND|EAI_AGAIN|ETIMEDOUT)\b"),
        ("host|unreachable|not known",
         r"(?i:no such host|(?:network is|cluster) unreachable|no route to host)"
         r"|Unknown ?[hH]ost(?:Exception| \w)|(?:service|or) not known|could not find host"),
        ("refused", r"connection to the server \S+ was refused|actively refused it"),
        ("winerror|os error|errno 11",
         r"(?:WinError|os error|Errno) (?:100(?:5[14]|6[015])|1100[14])\b"),
        ("enotcached|transport", r"code ENOTCACHED|Transport (?:closed|send error)"),
        ("dns error|connection",
         r"\bdns error: |^Connection closed by |while waiting for connection"),
        ("connect to", r"Can't connect to \w+ server"),
        ("err_pnpm", r"ERR_PNPM_(?:META_FETCH_FAIL|FETCH_(?:403|429|5\d\d))"),
        ("ssl|tls|schannel",
         r"schannel: |SSL_ERROR_|TLS handshake timeout|SSL connection could not|SSL/TLS"),
        ("pull|toomany", r"\b(?:ImagePullBackOff|ErrImagePull)\b|toomanyrequests: "),
        ("curl: (", r"^curl: \((?:6|7|22|28|35|52|56|60)\)(?!.* 404\b)"),
        ("certificate", r"(?i)certificate.verify.failed|x509: certificate"),
        ("status code|http|error", rf"{HTTP_STATUS}(?:403|429|5\d\d)\b(?!.*not accessible)"),
        ("dial tcp|net::err", r"dial tcp\b|net::ERR_"),
        ("sending request|fetch failed", r"error sending request for url|TypeError: fetch failed"),
    ),
    *_rules(
        "permission",
        # With nothing after the colon, zsh was told to run an empty word.
        ("denied", r"(?i)permission denied(?!:$)|access is denied|access to the path .* is denied"),
        ("not permitted|read-only", r"(?i)operation not permitted|read-only file"),
        ("elevation|access permissions", r"requires elevation|forbidden by its access permissions"),
        ("eacces|e_access|eperm|permissionerror",
         r"\b(?:EACCES|E_ACCESSDENIED|EPERM|(?<!except )PermissionError)\b"),
        ("accessdenied", r"\bAccessDeniedException\b"),
        ("not accessible", r"Resource not accessible by"),
        ("externally-managed", r"^error: externally-managed-environment"),
        ("failed to", r"^Failed to (?:write file|delete file|create parent directories)"),
        ("error", r"Win32 error 5$|\(os error (?:5|32|740)\)|\[WinError (?:5|32|10013|1314)\]"),
        ("another process|ebusy", r"being used by another process|\bEBUSY\b"),
        ("permissiondenied|unauthorizedaccess",
         r"\[PermissionDenied |\bUnauthorizedAccessException\b"),
        ("forbidden", r"^Error from server \(Forbidden\)"),
    ),
)
TIMEOUT = _rules(
    "timeout",
    ("timed out", r"(?i)^(?:error: )?(?:command|request|operation|search|js execution) timed out"),
    ("timed out|deadline",
     r"timed out (?:waiting for|after \d|awaiting)|operation has timed out|HttpClient\.Timeout"
     r"|exceeded its progress deadline"),
    ("timeout|deadline",
     r"^(?:Exception in thread \S+ )?\S*Timeout(?:Error|Expired|Exception)\b"
     r"|context deadline exceeded|[tT]imeout (?:of )?\d+ms exceeded"),
)
PATCH = _rules(
    "edit_mismatch",
    ("patch", r"^error: patch failed: |patch does not apply|^error: corrupt patch"),
    ("hunk", r"^Hunk #\d+ FAILED|^\d+ out of \d+ hunks? (?:ignored|FAILED)"),
    # What follows these words is a file's text.
    ("patch", r"(?P<shown>malformed patch at line \d+|Only garbage was found in the patch)"),
    ("failed to find", r"(?P<shown>Failed to find (?:expected lines|context))"),
)
MISSING_PATH = _rules(
    "missing_path",
    ("no such file|not a directory", r"(?i)no such file or directory|: not a directory$"),
    ("does not exist",
     r"(?:File|Path|[dD]irectory|path [\"'].*[\"'](?: because it)?) does not exist"),
    # What is left of these are the project's own modules.
    ("no module named", r"^(?:E +)?(?:ModuleNotFoundError|\S*python[\d.]*): No module named "),
    ("could not access", r"^error: Could not access '"),
    ("is not running", r"(?:from daemon: [cC]ontainer|^service) \S+ is not running"),
    ("context|virtual environment",
     r"^error: (?:current-context is not set|no context exists|No virtual environment found)"),
    ("could not resolve to", r"^GraphQL: Could not resolve to an? "),
    ("jarfile", r"^Error: Unable to access jarfile"),
    ("404", rf"{HTTP_STATUS}404\b|code E404|_FETCH_404"),
    ("process|failed to open", r"^(?:ERROR|error): The process .* not found|: Failed to open \'"),
    ("os error|winerror|kind: ",
     r"kind: Not(?:Found|ADirectory)|\(os error (?:2|3|267)\)|\[WinError (?:2|3|267)\]"),
    ("cannot find|could not find",
     r"Cannot find (?:path|drive|a process)\b|Could not find (?:file |a part of the path"
     r"|or load main)"),
    ("objectnotfound|cimjob",
     r" \[ObjectNotFound (?!Command\w+ [^\\/]+$)|No (?:matching )?MSFT_\w+ objects found"),
    ("not recognized", rf"[\\/][^']*{UNKNOWN_COMMAND}"),
    ("specified path", r"An object at the specified path .* does not exist"),
    ("found",
     r"No `pyproject\.toml` found|no configuration file provided"
     r"|^Error from server \(NotFound\)"),
    ("no such|manifest",
     r"No such (?:container|image|object|service)|manifest (?:for \S+ not found|unknown)"),
    ("cannot open|unable to|failed to read",
     r"^FINDSTR: Cannot open|unable to locate image|^\S*lua[\w.]*: cannot open"),
    ("can't find|no pull", r"^can't find (?:session|window|pane)|^no pull requests found"),
    ("no matches found", r"^\S+ no matches found: "),
    ("not found", r"(?i)^(?:error: )?(?:file|path|directory|file or directory) not found"),
    ("cannot find",
     r"cannot find the (?:file|path) specified|Cannot find module '(?:[./]|@/|[A-Z]:)"),
    ("notfound|nosuchfile",
     r"^(?:E +)?FileNotFoundError|(?:File|Directory|Item)NotFoundException|NoSuchFileException"),
    ("did not match any file", r"pathspec '.*' did not match any files$"),
    ("not found", r"directory not found$"),
)
VERSION_CONTROL = _rules(
    "version_control",
    ("conflict", r"^CONFLICT \(|^error: could not apply |is not mergeable"),
    ("fatal: ", r"^(?:failed to run git: )?fatal: "),
    ("error: ",
     r"^error: (?:failed to push|Your local changes|pathspec|cannot (?:pull|rebase"
     r"|delete branch)|the branch|The following untracked)"),
    ("branch", r"^error: branch '.*' not found|^There is no tracking information for"),
    ("svn: ", r"^svn: E\d+: "),
    ("stash|no such remote", r"^No stash entries found|^error: No such remote"),
    ("commit|ignored",
     r"^(?:nothing|no changes) (?:added )?to commit|^The following paths are ignored"),
)
MISUSE = _rules(
    "tool_misuse",
    ("syntax error|unexpected|parse error|unmatched|bad ",
     rf"{SHELL}.*(?:[sS]yntax error|unexpected EOF|parse error|unmatched|bad (?:substitution"
     r"|pattern|math))"),
    ("parsererror|parameter", r"ParserError|A (?:positional )?parameter cannot be found"),
    ("parameter|argument",
     r"ParameterBinding\w*Exception|\[InvalidArgument |^InvalidArgument: |Cannot (?:bind"
     r"|validate"
     r"|process) (?:parameter|argument)|required by parameter|Missing an argument for parameter"
     r"|Parameter set cannot be resolved|parameters .* cannot be used together"),
    ("variable", r"Cannot overwrite variable|VariableNotWritable"),
    ("not a valid|is a directory",
     r"is not a valid (?:regular expression|wildcard)|pattern is not valid"
     r"|because it is a directory"),
    ("exists", r"\[ResourceExists |^\w+-Item: .* already exists|^mkdir: .*File exists$"),
    ("alreadyexists|in use by", r"^Error from server \(AlreadyExists|name .* is already in use by"),
    ("is invalid|for kind", r'^The \w+ "\S+" is invalid: |no matches for kind "'),
    ("not a docker", r"^docker: '\w+' is not a docker command"),
    ("not a tty", r"^the input device is not a TTY"),
    ("terminator", r"^The string is missing the terminator"),
    ("curl: (", r"^curl: \([23]\) "),
    ("does not exist", r"^ERROR: +(?:relation|column) \S+ does not exist"),
    ("strict mode", r"(?P<shown>strict mode violation): "),
    ("noninteractive", r"PowerShell is in NonInteractive mode"),
    # Windows leaves `*` to the program, and most take it for part of a name.
    ("os error 123|winerror 123|syntax",
     r"(?:os error|WinError) 123\b|volume label syntax is incorrect"),
    ("too long|os error 206",
     r"(?:[aA]rgument list|command line.*|extension is) too long|os error 206"),
    ("syntax of|unexpected at|invalid switch",
     r"syntax of the command is incorrect|was unexpected at this time|^Invalid switch"
     r"|^FINDSTR: "),
    ("not recognized|command not found|commandnotfound",
     rf"{UNKNOWN_COMMAND}|{SHELL}[^/]*command not found|CommandNotFoundException"),
    ("patch", r"(?P<shown>(?:apply.patch requires a UTF-8 PATCH|Invalid patch))"),
    ("error 1|no such",
     r"^ERROR 1(?:064|054|146) \(\w+\)|^(?:Parse e|E)rror\b.* no such (?:table|column): "),
    ("invalidinput|-3260", r"kind: InvalidInput|(?i:MCP error):? -3260[012]\b"),
    ("err_pnpm|lockfile|npm ci",
     r"ERR_PNPM_(?:OUTDATED_LOCKFILE|ADDING_TO_ROOT|ABORTED_|UNEXPECTED_)"
     r"|lockfile .*needs to be updated|`npm ci` (?:command )?can only install"),
    ("resource type|jq expression|must provide",
     r"doesn't have a resource type|^failed to parse jq expression|^must provide `--"),
    ("option|flag|argument|command",
     r"(?i)\b(?:unknown|unrecognized|invalid|illegal|unexpected"
     r"|no such) (?:shorthand )?(?:option|flag|arguments?"
     r"|(?:sub)?command)\b(?<!Errno 22\] Invalid argument)"),
    ("sed: |awk: |jq: |find: ",
     r"^(?:sed: -e expression|awk: .*syntax error|jq: error|find: (?:unknown|paths must"
     r"|missing))"),
    ("regex|grep: ",
     r"regex parse error"
     r"|^grep: (?:Unmatched|Invalid|.* not balanced|repetition|Trailing|missing)"),
    ("rg: ",
     r"^rg: (?:error parsing|missing value|unrecognized file type|No files were searched|PCRE2)"),
    ("not defined|json field", r"flag provided but not defined|^Unknown JSON field"),
    ("sed: ", r"^(?P<shown>sed: \d+): "),
    ("not found|read-only variable", rf"{SHELL}(?:=\S* not found|read-only variable)"),
    ("not allowed in a regex", r"^rg: the literal .* is not allowed"),
    ("required", r"error: the following arguments are required"),
    ("is a directory", r"^\w+: .*: Is a directory$"),
)
CRASH = _rules(
    "crash",
    ("error|exception",
     rf"^(?:E +|Uncaught |Caused by: |Exception in thread \S+ )?{EXCEPTION}(?: \[\w+\])?(?::"
     r"|$)(?<!^Error:)"),
    ("panic|fatal error", r"^panic: |^fatal error: |^thread '.*' .*panicked at"),
    ("segmentation|abort|killed|bus error",
     r"Segmentation fault|Abort trap|Aborted \(core|\bKilled(?:: 9|$)|Bus error"),
    ("failed to start", r"^dependency failed to start: "),
    ("internal windows", r"^Internal Windows PowerShell error"),
    # A JavaScript console leaves out the exception's name.
    ("is not|been declared|read properties",
     r"^(?:\S+ is not (?:defined|a function)$|Identifier '\S+' has already been declared"
     r"|Cannot read properties of )"),
    ("null-valued|invalidoperation", r"on a null-valued expression|^InvalidOperation: "),
    ("out of memory|oomkilled|crashloop", r"heap out of memory|\b(?:OOMKilled|CrashLoopBackOff)\b"),
    ("unhandled exception|fatal error", r"^Unhandled [eE]xception|^(?:PHP )?Fatal error: "),
    ("lua", r"^\S*lua[\w.]*: .*:\d+: "),
    (":in ", r"^\S+:\d+:in .* \([A-Z][\w:]+\)$"),
)
LAST_RESORT = (
    # No registry has it. The name is not kept, since installing it is what failed.
    *_rules(
        "missing_module",
        ("no matching|could not find",
         r"No matching (?:distribution|version) found|Could not find artifact"),
        ("resol", r"code ERESOLVE|ResolutionImpossible|Could not resolve (?:all|dependencies)"),
        ("no solution|err_pnpm",
         r"No solution found when resolving|ERR_PNPM_(?:NO_MATCHING|PEER_DEP|WORKSPACE_PKG)"),
    ),
    *_rules("tool_misuse", ("usage:", r"^(?P<shown>(?:error: )?[uU]sage:(?: \S+|$))")),
    *_rules("tool_misuse", ('"errors":[', r'^\{"errors":\[.*"locations":')),
    *_rules("lint", ("husky", r"^husky - \S+ (?:script failed|hook exited)")),
    # A check that the agent wrote by hand.
    *_rules("test", ("fail", r"^\W{0,4}(?P<shown>FAIL(?:URE|ED)?)[:!] ")),
    *_rules(
        "build",
        ("go: ", r"^go: updates to go\.mod needed"),
        # Of javac's Chinese, logged in the wrong encoding, only the place is left.
        (".java:", r"^\S+\.java:\d+: \ufffd"),
    ),
    *_rules(
        "network",
        ("failed to", r"Failed to (?:fetch|download):? `"),
        ("webcmdlet|httprequest", r"WebCmdlet\w+Exception\]$| HttpRequestException "),
    ),
    # Any other error that PowerShell raised.
    *_rules("crash", ("]", RECORD), (": ", rf"^(?:{CMDLET}|{CATEGORIES}):(?: \S|$)")),
)

# Tools quote the text that they were given, so only the matched words (`shown`) are kept.
TOOL = (
    *_rules(
        "tool_misuse",
        ("no such tool", r"(?P<shown>No such tool available: (?P<subject>[\w.:-]*\w))"),
        ("not found|does not exist",
         r"^(?P<shown>Tool ['\"]?(?P<subject>[\w.:-]+)['\"]? (?:not found|does not exist))"),
        ("unavailable tool", r"call (?P<shown>unavailable tool '(?P<subject>[\w.:-]+)')"),
        ("no tool named", r'^(?P<shown>No tool named "(?P<subject>[\w.:-]+)")'),
        ("unsupported|unknown tool",
         r"^(?P<shown>(?:unsupported (?:custom tool )?call"
         r"|Unknown tool): (?P<subject>[\w.:-]*\w))"),
        ("validation",
         r"(?P<shown>InputValidationError|Validation failed for tool|(?:Input"
         r"|Argument) [vV]alidation [eE]rror)"),
        ("found", r"^(?P<shown>No task found with ID|Agent type '[\w:-]+' not found)"),
        ("failed", r"^(?P<shown>failed to parse function arguments|write_stdin failed)"),
        ("agent",
         r"(?P<shown>agent thread limit reached|forked agents inherit"
         r"|agent with id \S+ not found)"),
    ),
)
EDIT = (
    *_rules(
        "edit_mismatch",
        ("not found|could not find|must match",
         r"(?i)(?P<shown>string to replace not found|could not find (?:the (?:exact )?text"
         r"|edits)|old_?(?:text|str\w*) (?:must match|not found))"),
        ("no replacement|not applied",
         r"(?P<shown>No replacement was performed|Your edit was not applied)"),
        ("found ", r"(?P<shown>Found \d+ (?:matches of the string|occurrences of))"),
        ("match|oldstring|occurrence",
         r"^(?P<shown>No match found|Multiple matches found|Could not find (?:oldString|an exact"
         r" match)|Found multiple matches|Failed to edit, (?:[Ee]xpected )?\d+ occurrences?)"),
        ("failed to find", r"(?P<shown>Failed to find (?:expected lines|context))"),
        ("modified", r"(?P<shown>File has been (?:unexpectedly )?modified)"),
    ),
    *_rules("missing_path", ("the path", r"^The path \S+ (?P<shown>does not exist)\. Please")),
    *_rules(
        "tool_misuse",
        ("parameter|already exists",
         r"^(?P<shown>Invalid `\w+` parameter|Parameter `\w+` is required|File already exists)"),
        ("not been read", r"(?P<shown>File has not been read yet)"),
        ("no changes", r"(?P<shown>No changes (?:to make|to apply|made))"),
        ("invalid", r"(?i)(?P<shown>invalid (?:hunk|patch))"),
        ("exceeds|beyond", r"(?P<shown>exceeds maximum allowed \w+|is beyond end of file)"),
        ("unknown", r"(?P<shown>Unknown skill|unknown MCP server)"),
        ("patch|no files",
         r"(?P<shown>patch detected without explicit call|^No files were modified)"),
        ("utf-8", r"(?P<shown>stream did not contain valid UTF-8)"),
        ("must be|unavailable|not found",
         r"^(?P<shown>\w+ must be (?:at|greater)|\w+ is unavailable in|exec cell \S+ not found)"),
        ("eisdir", r"(?P<shown>EISDIR: illegal operation on a directory)"),
        ("invalid", r"(?i)(?P<shown>invalid (?:arguments|param\w+|input))"),
    ),
)
# fmt: on

# What a check of each kind says when it passes.
PASSED = {
    "test": r"(?m)^ok\b(?!.*no tests)|^PASS$|^OK\b|[1-9]\d* pass(?:ed|ing)|^test result: ok"
    rf"|^[^\d!]{{2,20}}! *[-–—:]\D{{2,20}}0[,.、，]\D{{2,24}}[1-9]"
    rf"|\d[,;、，] ?(?:{DOTNET_FAILED})\s?: ?0[,;、，]\D{{2,24}}[1-9]"
    r"|^Test run summary: Passed|^\*\* TEST SUCCEEDED|^[#ℹ] fail 0"
    r"|\b[1-9]\d* (?:examples?|tests?|assertions), 0 failures"
    r"|^Tests Passed: [1-9]\d*, Failed: 0|^100% tests passed|BUILD SUCCESS",
    "lint": r"(?m)checks passed|\b0 (?:issues|errors)|^ *Finished |files? already formatted"
    r"|^All matched files use|no offenses detected",
    "build": r"(?m)\b0 (?:errors|Error?\(s\))|^ *Finished |^Success: no issues|\bbuilt in \d"
    r"|BUILD SUCCE|^Build succeeded|Compiled successfully",
}
# What proves that a test or a build failed, whatever the exit code.
CHECK_FAILED = (*BUILD, *TEST, *BUILD_VERDICT)
SHELL_RULES = (
    *MISSING_PROGRAM, *MISSING_MODULE, *DISGUISED, *BUILD, *TEST, *LINT, *SANDBOX, *NOT_STARTED,
    *BLOCKERS, *TIMEOUT, *PATCH, *MISSING_PATH, *MISUSE, *VERSION_CONTROL, *CRASH, *BUILD_VERDICT,
    *LAST_RESORT,
)  # fmt: skip
TOOL_RULES = (*MISSING_PROGRAM, *SANDBOX, *BLOCKERS, *TIMEOUT, *MISSING_PATH, *MISUSE, *CRASH)
