"""Public names, separated by white space. A name that is missing only costs some detail."""

PROGRAMS = """
[ 7z adb ag ansible ansible-playbook apk apt apt-cache apt-get ar autoconf awk aws az base64
basename bash bat bazel bc biome black brew bun bundle bunx bzip2 cargo cat cc cd chmod choco chown
chromium clang clang++ clang-format clang-tidy claude cmake cmd cmp codex column comm command
composer conda convert corepack coverage cp ctest curl cut cypress dart date dd deno df diff dig
dirname django-admin dnf docker docker-compose
docker-buildx docker-model docker-sbom docker-scout
dos2unix dot dotnet dpkg du echo ed elixir emacs env
esbuild eslint eval exec exit expect export false fd ffmpeg ffprobe file find flake8 flutter fly
free fzf g++ gcc gcloud gdb gem gh git git-lfs glab go gofmt golangci-lint gpg gradle gradlew grep
gtimeout gunicorn gunzip gzip hatch head helm hexdump hostname hugo id ifconfig install ip ipython
isort java javac jest journalctl jq jupyter just kill killall kotlinc kubectl latexmk launchctl ldd
less ln ls lsof lua magick make mamba md5sum meson mix mkdir mkdocs mktemp mocha mongosh more mv mvn
mvnw mypy mysql nano nc netstat next nginx ninja nix nl nm node nohup nox npm npx nslookup nvcc
nvidia-smi nvm objdump od open openssl osascript pacman pandoc paste patch pdflatex pdftotext pdm
perl pgrep php phpunit pi ping pip pipenv pipx pkg-config pkill playwright pnpm podman poetry
powershell pre-commit prettier printenv printf prisma protoc ps psql pua pwd pwsh py pyenv pyflakes
pylint pyright pytest python rails rake readlink realpath redis-cli rg rm rmdir Rscript rspec rsync
rubocop ruby ruff rustc rustfmt rustup sandbox sbt scp screen sed seq set sh sha256sum shasum
shellcheck sleep sort source sphinx-build sqlite3 ss ssh ssh-keygen stat strace strings sudo
supabase swift swiftc swiftlint systemctl tac tail tar tee terraform test time timeout tmux top
touch tox tr tree true ts-node tsc tsx turbo twine type uname uniq unzip uv uvicorn uvx valgrind
vercel vi vim vite vitest wait watch wc webpack wget where which whoami winget wrangler wsl xargs
xcodebuild xcrun xmllint xxd xz yarn yq yum zig zip zsh zstd
astro buf concurrently cross-env goimports goreleaser husky lerna mise nodemon nx oxlint pkgconf
rimraf shfmt sqlc staticcheck storybook stylelint tsup vue-tsc
Add-Content Copy-Item ForEach-Object Get-ChildItem Get-Command Get-Content Get-Item Get-Location
Get-Process Invoke-RestMethod Invoke-WebRequest Move-Item New-Item Out-File Remove-Item
Select-Object Select-String Set-Content Set-Location Start-Process Start-Sleep Stop-Process
Pop-Location Test-Path Where-Object Write-Host Write-Output
"""

MODULES = """
accelerate aiohttp alembic anthropic anyio appdirs asgiref astroid astropy asyncpg attr attrs babel
boto3 botocore bs4 build celery certifi cffi chardet click colorama cryptography cv2 Cython dask
datasets dateutil distutils django docutils docx dotenv duckdb erfa fastapi fitz flask freezegun
google grpc h5py httpx huggingface_hub hypothesis imp IPython jax jinja2 jsonschema jwt keras
langchain lxml markdown markupsafe matplotlib mcp mock mpmath msgspec nbformat networkx nltk nose
numba numpy openai openpyxl packaging pandas PIL pkg_resources plotly pluggy polars pptx psutil
psycopg psycopg2 pyarrow pydantic pydantic_settings pygame pygments pymongo pyparsing pypdf PyPDF2
pytest_asyncio pytest_cov pytz redis regex reportlab requests rich roman scipy seaborn selenium
setuptools six skimage sklearn sphinx sqlalchemy sqlparse starlette statsmodels streamlit sympy
tensorflow tiktoken toml tomli torch torchvision tqdm transformers typer typing_extensions urllib3
websockets werkzeug wheel xarray xgboost yaml zstandard
@playwright/test @prisma/client @testing-library/react @types/node @vitejs/plugin-react axios
better-sqlite3 chalk commander electron express jsdom lodash pg postcss puppeteer react react-dom
rollup sharp svelte tailwindcss ts-jest typescript vue ws zod
anyhow clap rand reqwest serde serde_json tokio
"""

SUBCOMMANDS = """
add api apply auth bench branch build cache check checks ci clean clippy clone close comment commit
compose config create delete deploy describe dev diff doctor down download edit exec fetch fmt
format generate get graphql grep help info init inspect install issue lint list lock log login logs
ls merge migrate mod pip plan pop pr prune ps publish pull push rebase remove rerun reset restart
restore rev-parse review run serve set show start stash status stop sync test tidy tool typecheck up
update upgrade validate venv verify version vet view watch
"""

LINT_RULES = """
dupl errcheck errorlint exhaustive forbidigo goconst gocritic gosec govet ineffassign ireturn
maintidx nilerr noctx nolintlint revive staticcheck unparam unused usetesting wrapcheck
arg-type assignment attr-defined no-untyped-def return-value union-attr no-unused-vars prefer-const
@typescript-eslint/no-explicit-any @typescript-eslint/no-unused-vars
"""
