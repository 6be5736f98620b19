PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
CLIENTS := tests/clients/node_modules/.ready

# Material for MkDocs otherwise prints a notice about a version that we do not use.
export NO_MKDOCS_2_WARNING := 1

.PHONY: report picture bench test test-hosts lint lab data wheel-check

report: $(READY)
	$(BIN)/pua report

# The README's picture of the report on the bundled logs.
picture: $(READY)
	$(BIN)/pua report -o build/picture
	chromium --headless --no-sandbox --hide-scrollbars --window-size=1280,640 \
		--screenshot=docs/assets/report.png build/picture/index.html

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup

test-hosts: $(READY) $(CLIENTS)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[hosts]'
	$(BIN)/pytest -m hosts -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[lab]'
	$(BIN)/jupyter lab notebooks

data: $(READY)
	test -d "$(PUA_CORPUS)/hosts" || { echo "Set PUA_CORPUS; see data/README.md." >&2; exit 1; }
	rm -rf build/corpus
	$(BIN)/pua ingest "$(PUA_CORPUS)/hosts" "$(PUA_CORPUS)/wide" "$(PUA_CORPUS)/labelled" \
		--outcomes "$(PUA_CORPUS)/labelled/outcomes.csv" --no-text -o build/corpus
	rm -rf data/corpus
	mv build/corpus data/corpus

# Both benchmarks run, and either fails the target if it misses a limit.
bench: $(READY)
	test -d "$(PUA_CORPUS)/hosts" || { echo "Set PUA_CORPUS; see data/README.md." >&2; exit 1; }
	$(BIN)/python benchmarks/speed.py "$(PUA_CORPUS)"; missed=$$?; \
		$(BIN)/python benchmarks/hook.py && exit $$missed

wheel-check: $(READY)
	bash .ci/wheel-check

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pua-lib needs Python 3.11+")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,cluster]'
	touch $@

$(CLIENTS): tests/clients/package.json
	npm install --no-package-lock --no-audit --no-fund --prefix tests/clients
	touch $@
