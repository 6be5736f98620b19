import pytest
from hypothesis import given
from hypothesis import strategies as st

from pua_lib.core.events import Call
from pua_lib.core.policy import TextSettings
from pua_lib.detect.call import observe_call
from pua_lib.detect.excerpts import command_excerpt, screened
from pua_lib.detect.exchange import Exchange
from pua_lib.detect.waste import waste_facts
from tests.detect.calls import shell, tool

# A plain word, a word that errors use too, a jumble, a number, a path and a dotted name.
SECRETS = ["swordfish", "handshake", "Tr0ub4dor!x", "20481632", "open/sesame", "winter.is.coming"]

COMMANDS = """\
export DB_PASSWORD_STAGING={}
DB_PW={} npm start
env PGPASSWORD={} psql
set DB_PASS={}
setx API_TOKEN {}
$env:DB_PW = '{}'
psql postgres://app:ab/{}@host/shop
migrate -database 'root:{}@tcp(db:3306)/shop' up
twine upload -p {} dist/*
sqlcmd -S db -U sa -P {}
sqlplus scott/{}@orcl
sqlplus scott/{}
gh secret set DB_PASSWORD --body {}
gh secret set DB_PASSWORD -b {}
kubectl create secret generic db --from-literal=admin={}
aws ssm put-parameter --name /prod/DB_PASSWORD --value {}
aws configure set aws_secret_access_key {}
az keyvault secret set --name db --value {}
git config user.password {}
npm config set //registry.example/:_authToken {}
curl -su me:{} example.org
curl -d 'user=me&password={}' example.org
curl -d '{{"pw":"{}"}}' example.org
mysql -u me -p{}
sudo mysql -u me -p'{}' shop
mysqladmin -u root password {}
docker exec db mysql -uroot -p{}
bash -c 'twine upload -p {}'
ssh box "mysql -p{} shop"
sshpass -p {} ssh box
docker login -u me -p {}
docker run -e MYSQL_ROOT_PASSWORD={} mysql
redis-cli -a {} ping
redis-cli AUTH {}
ldapsearch -D cn=admin -w {}
7z a -p{} out.7z src
unzip -P {} in.zip
htpasswd -b users me {}
keytool -list -storepass {}
openssl enc -aes-256-cbc -k {}
openssl pkcs12 -passin pass:{}
smbclient //box/share -U me%{}
net user me {}
cmdkey /add:box /user:me /pass:{}
ConvertTo-SecureString '{}' -AsPlainText
java -Ddb.password={} -jar app.jar
helm install db --set auth.rootPassword={}
dotnet run -- "Server=db;Pwd={};"
echo {} | sudo -S true
vault login {}
export STRIPE_SK={}
export ROOTPW={}
redis-server --requirepass {}
cargo login {}
wandb login {}
dotnet nuget push a.nupkg -k {}
ssh-keygen -t ed25519 -N {} -f key
curl -b session={} example.org
python app.py -p {}
python manage.py shell -c "u.set_password('{}')"
mongosh --eval 'db.auth("me","{}")'
xfreerdp /u:me /p:{} /v:box
signtool sign /f a.pfx /p {} a.exe
New-Object Net.NetworkCredential("me","{}")
$s = "{}" | ConvertTo-SecureString -AsPlainText
chpasswd <<< "root:{}"
deploy {}
deploy ops {} now
deploy --with={}
deploy -x{}
ANYTHING={} make
WEBHOOK_PATH={} npm start
make run {}
make deploy KEY={}
cargo run -- {}
go run ./cmd/sync {}
go run ./cmd/sync -p {}
npm run seed {}
python manage.py create_user ops {}
python -c 'print(1)' {}
uv run --token {} pytest
pytest --dsn {} tests
grep -rn {} src
rg -r x {} src
rg -E utf8 {}
grep -e a -e {} src
rg -t py {} src
rg -A 3 --hidden {}
git grep {}
git log -S{}
git commit -m {}
git commit -am {}
git clone https://{}@example.org/a.git
curl https://example.org/hooks/{}
curl https://{}.example.org
curl -H 'X-Thing: {}' localhost
sed -i 's/a/{}/' a.py
sed -n /{}/p a.py
jq --arg k {} . a.json
find . -newer a -regex {}
echo {}
[ "$A" = {} ]
for word in {}; do ls; done
docker run --secret x {} ls
kubectl --token {} get pods
Select-String -Path a.txt -Pattern {}
Set-Content a.txt -Value {}
source .env {}
curl example.org/hooks/{}/send.json
export TOKEN_CACHE={}
command grep {} a.txt
$table = @{{ pw = {} }}; Get-Date
$list = @('{}'); Get-Date
""".splitlines()

ERRORS = """\
Error: Command failed: mysql -uroot -p{} shop
Error: Command failed: curl -u me:{} example.org
subprocess.CalledProcessError: Command '['app', '--token', '{}']' returned non-zero exit status 1.
error: invalid token "{}"
error: bad password: {}
error: invalid value '{}' for '--level'
error: unknown variant `{}`
fatal: Authentication failed for 'https://{}@box/a.git/'
ValueError: could not convert string to float: '{}'
ValueError: Invalid header value b'Token {}'
KeyError: '{}'
TypeError: bad auth=('admin', '{}')
pyodbc.Error: UID=admin;PWD={{Plum {}}};
ERROR:  column "{}" does not exist
ERROR:  duplicate row (Ann, Lee, {}, Oslo)
Error: cannot load {{"name": "{}"}}
FAILED tests/test_a.py::test_login[{}] - assert '{}' == 'x'
--- FAIL: TestLogin/{} (0.00s)
app.py:3:5: S105 Possible hardcoded password: '{}'
main.go:3:5: cannot use "{}" (untyped string constant) as int value
a.ts(3,5): error TS2322: Type '"{}"' is not assignable to type 'number'.
thread 'main' panicked at src/a.rs:3:5: bad key `{}`
ERROR: my_{} is refused
app.js:3:5: Error: login failed for '{}'
main.go:3:5: cannot use `{}` (untyped string constant) as int value
SyntaxError: Unexpected identifier '{}'
Error: locator.fill('{}'): Timeout 8000ms exceeded
""".splitlines()


def written(command, output="", code=0):
    """All that a store keeps of a call."""
    call = shell(command, output, code)
    exchange = Exchange("Bash", "shell", {}, command, output=output)
    return str(call._replace(**waste_facts(call, exchange)))


@pytest.mark.parametrize("template", COMMANDS)
def test_no_value_of_a_command_is_kept_even_where_the_error_repeats_it(template):
    for secret in SECRETS:
        output = f"error: the server refused {secret} for now"
        assert secret[2:8] not in written(template.format(secret), output, 1)


@pytest.mark.parametrize("template", ERRORS)
def test_no_value_of_an_error_is_kept(template):
    for secret in SECRETS:
        line = template.format(secret, secret)
        assert shell("./run", line, 1).error
        assert secret[2:8] not in written("./run", line, 1)


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("error: login as ann with swordfish failed", "error: login as … with … failed"),
        ("error: card 4111 1111 1111 1111 cvv 737 is invalid", "error: …"),
        ("error: wrong password hunter.py", "error: wrong password …"),
        ("error: bad phrase: purple open monkey dishwasher", "error: bad …"),
        ("error: 参数 芝麻开门 无效", "error: 参数 … 无效"),
        ('error: {"message": "Bad credentials", "for": "ann"}', "error: Bad credentials"),
    ],
)
def test_an_unquoted_value_goes_too(line, kept):
    assert shell("./run", line, 1).error == kept


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("source .env && npm start", ".env: line 5: {}: command not found"),
        (". ./settings.sh; make", "./settings.sh:5: command not found: {}"),
        ("./deploy.sh", "./deploy.sh: line 2: {}: command not found"),
        ("./deploy.sh", "/app/.env: line 2: a/{}: No such file or directory"),
        ("npm start", "sh: 3: ./.env: {}: not found"),
        ("eval $(cat keys)", "bash: line 1: {}: command not found"),
        ("DB_PW=purple {} ./run", "bash: {}: command not found"),
        ("mysql -ppurple;{}", "bash: {}: command not found"),
        ("export PW=purple|{}", "bash: {}: command not found"),
        ("'{}' | docker login --password-stdin", "Error: unauthorized"),
        ("env $(cat .env) node a.js", "env: ‘{}’: No such file or directory"),
        ("./deploy.sh", "./keys.sh: line 2: purple-{}: command not found"),
        ("login purple&{}", "zsh:1: command not found: {}"),
        ('login "a`{}`"', "bash: {}: command not found"),
    ],
)
def test_a_value_that_the_shell_ran_is_no_program(command, line):
    for secret in SECRETS[:2]:
        assert secret not in written(command.format(secret), line.format(secret), 127)


@pytest.mark.parametrize(
    ("command", "line", "subject"),
    [
        ("rg -n x", "zsh:1: command not found: rg", "rg"),
        ("cd app && b3sum a.js", "bash: line 1: b3sum: command not found", "b3sum"),
        ("source .venv/bin/activate && frob", "bash: frob: command not found", "frob"),
        ("npm run build", "sh: 1: frobnicate: not found", "frobnicate"),
        ("./gen.sh", "./gen.sh: line 4: protoc-gen-go: command not found", "protoc-gen-go"),
        ("python -c 'import frob'", "ModuleNotFoundError: No module named 'frob'", "frob"),
    ],
)
def test_what_is_missing_keeps_its_name(command, line, subject):
    call = shell(command, line, 1)
    assert (call.subject, call.error) == (subject, line)


@pytest.mark.parametrize(
    "line",
    [
        "error: want 3 refs, got 2",
        "error: get credentials: keychain locked",
        "error: refresh token: connection refused",
        "AttributeError: 'S3Client' object has no attribute 'putObjectV2'",
        "ImportError: cannot import name 'soft_unicode' from 'markupsafe'",
        "NameError: name 'totl' is not defined",
        "KeyError: 'DATABASE_URL'",
        "TypeError: load() missing 1 required positional argument",
        "TypeError: Cannot read properties of undefined (reading 'map')",
        "FileNotFoundError: [Errno 2] No such file or directory: 'data/raw'",
        "FAILED tests/test_cart.py::TestCart::test_total - assert 0 == 1",
        "--- FAIL: TestPush (0.02s)",
        "FAIL example.org/shop/api [build failed]",
        "api/push.go:74:62: undefined: refs",
        "api/push.go:55:13: Error return value of `fmt.Fprintf` is not checked (errcheck)",
        "error[E0599]: no method named `keys` found for struct `Cart<T>` in the current scope",
        "error[E0382]: use of moved value: `items`",
        "ERROR: test_total",
        "src/a.ts(5,3): error TS2339: Property 'total' does not exist on type 'Cart'.",
        "fatal: Unable to create '~/shop/.git/index.lock': File exists.",
        "open ~/Library/Caches/go-build/69: operation not permitted",
        "Error: unknown flag: --disable-all",
        "Error: connect ECONNREFUSED localhost:5432",
        "To get started, please run: `gh auth login`",
        "错误: 系统找不到指定的文件。",
    ],
)
def test_an_ordinary_error_shows_whole(line):
    assert screened(Call(kind="shell", command="make", error=line)).error == line


@pytest.mark.parametrize(
    "command",
    [
        "go test ./pkg/x -run TestPush -count=1 -p 1 2>&1 | tail -20",
        "pytest tests/test_token.py::test_issue_1234 -k login -x",
        "cargo run -p billing-api && cargo test cart::adds_up",
        ". venv/bin/activate && python -u tools/seed.py",
        "cd web && npm run test:e2e",
        "mkdir -p build/reports; ls -la build",
        "pip install psycopg2 boto3==1.34.2 -r requirements.txt",
        "npm i -D react@18.2.0 @types/node",
        "gh auth status && gh pr view 2",
        "git -C ~/shop diff --stat HEAD~2 -- src/a.py",
        "sed -n 1,80p src/a.py > /tmp/out",
        "GOCACHE=/tmp/go CI=1 uv run --with pyyaml python3 -m unittest tests.test_a",
        "PATH=$HOME/go/bin:$PATH timeout 600 python tools/seed.py --dry-run",
        "Get-ChildItem -Path C:\\src\\项目 -Recurse | Select-Object -First 5",
    ],
)
def test_an_ordinary_command_shows_whole(command):
    assert shell(command).command == command


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("gh secret set DB --body swordfish", "gh secret set … --body …"),
        ("TOKEN=abc mysql -uroot -pswordfish shop", "TOKEN=… mysql -u… -p… …"),
        ("rg -n 'def total' src/cart.py api", "rg -n … src/cart.py api"),
        ("bash -lc 'pytest -q tests/a.py'", "bash -lc 'pytest -q tests/a.py'"),
        ("docker exec db pytest", "docker exec … pytest"),
        ("cat > a.py <<EOF\nx = 1\nEOF", "cat > a.py <<…"),
        ("cat /tmp/ghp_" + "a1B2" * 9, "cat /tmp/…"),
        ("cd app\napply_patch *** Begin Patch\n+margin\n*** End Patch", "cd app …"),
        ("diff --git a/a.rs b/a.rs\n@@ -1 +1 @@\n margin\n", "…"),
        (
            "$files=@('a.md','b.md'); foreach ($f in $files) { Get-Content $f -TotalCount 50 }",
            "Get-Content $f -TotalCount 50",
        ),
        (
            "$env:KEY = 'abc'; if (Test-Path a.txt) { 'x' | Set-Content a.txt } else { npm test }",
            "$env:KEY=…; Test-Path a.txt; … | Set-Content a.txt; npm test",
        ),
    ],
)
def test_what_is_left_of_a_command_can_be_read_again(command, kept):
    assert command_excerpt(command) == kept
    assert command_excerpt(kept) == kept.removesuffix(" <<…")


def test_a_program_that_a_tool_starts_keeps_its_name():
    assert tool("read", "frob failed: Command 'frob' not found").subject == "frob"


def test_a_search_keeps_its_place_and_not_its_pattern():
    call = tool("search", "error: bad handshake", arguments={"pattern": "handshake"})
    assert (call.command, call.error) == ("… in src/shop.py", "error: bad …")
    assert tool("search", arguments={"pattern": "**/*.py"}, paths=()).command == "**/*.py"


@pytest.mark.parametrize(
    ("kind", "name", "arguments", "path"),
    [
        ("mcp", "mcp__vault__read", {}, "secret/swordfish"),
        ("read", "Read", {}, "a.json?swordfish"),
        ("read", "Read", {}, "a.json#key2=swordfish"),
        ("read", "Read", {}, "ann:swordfish@box:/a"),
        ("search", "Grep", {"pattern": r"swordfish.*\.json"}, "src"),
        ("other", "login --pw swordfish", {}, "a.py"),
        ("mcp", "mcp__Zq8Xv2Lk9Tb4Wm7Yc1swordfish__read", {}, "a.py"),
    ],
)
def test_another_tool_keeps_no_value_in_its_name_or_its_path(kind, name, arguments, path):
    output = f"Error: {path}: No such file or directory"
    exchange = Exchange(name, kind, arguments, paths=(path,), output=output, outcome="failed")
    call = observe_call(exchange, TextSettings())
    assert "swordfish" not in str(call._replace(**waste_facts(call, exchange)))
    assert "swordfish" not in str(screened(Call(tool=name, kind=kind, command=path, file=path)))


def test_a_call_from_an_earlier_release_passes_the_same_rule():
    old = Call(
        kind="shell",
        failure_class="missing_program",
        command="source .env && make run swordfish --token [redacted]",
        error=".env: line 5: marlin: command not found",
        subject="marlin",
        program="make",
        job="make run swordfish",
        input="0123",
    )
    new = old._replace(
        command="source .env && make run … --token …",
        error=".env: line 5: …: command not found",
        subject=None,
        job="make run",
    )
    assert screened(old) == screened(new) == new


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("search", "swordfish in src/a", "… in src/a"),
        ("search", "log in swordfish", "…"),
        ("read", "~/my shop/a.py", "~/my shop/a.py"),
        ("other", "deploy swordfish", "deploy …"),
    ],
)
def test_an_earlier_excerpt_of_another_tool(kind, old, new):
    assert screened(Call(kind=kind, command=old)).command == new


@given(st.lists(st.sampled_from([*"'\"`{}()$;&|<>=:/\\- \n\x1b…", "ls", "$a", "-p", "@(", "é"])))
def test_any_text_gives_one_short_printable_line(parts):
    text = "".join(parts) * 3
    call = screened(Call(kind="shell", command=text, error=text))
    assert all(
        len(line or "") <= 200 and (line or "").isprintable() for line in (call.command, call.error)
    )
