# uv installs everything into .venv. If uv is not on the PATH, it is first installed into .tools.
PYTHON ?= python3
UV := $(shell command -v uv || echo .tools/bin/uv)
BIN := .venv/bin

.PHONY: run test lint suite style analysis wheel bench soak translations install

run: $(UV)
	@test -d .venv || echo "Installing. This takes about a minute, the first time only."
	@$(UV) sync --quiet --no-dev --inexact
	@exec $(BIN)/validator start $(ARGS)

# Static analysis runs in parallel with the tests, which are often blocked on I/O.
test: style
	@$(MAKE) --no-print-directory -j 2 analysis suite

lint: style analysis

suite: install
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)
	@if [ -n "$$POSTGRES_URL" ]; then \
		TEST_DATABASE_URL="$$POSTGRES_URL" $(BIN)/pytest -n auto --dist worksteal --database-only $(ARGS); \
	else \
		echo "Left out: the same tests on PostgreSQL. Install it, then: make test POSTGRES_URL=postgres://USER@localhost/postgres"; \
	fi

style: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check

analysis: install
	$(BIN)/djlint templates --check --quiet
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

wheel: $(UV)
	@set -e; build_directory=$$(mktemp -d); trap 'rm -rf "$$build_directory"' EXIT; \
	$(UV) build --quiet --out-dir "$$build_directory"; \
	$(UV) venv --quiet --python $(PYTHON) "$$build_directory/venv"; \
	$(UV) pip install --quiet --python "$$build_directory/venv" "$$build_directory"/*.whl; \
	"$$build_directory/venv/bin/python" -P tests/installed.py "$$build_directory/venv"

bench: install
	$(BIN)/pytest -s -o python_files='bench_*.py' tests/benchmarks $(ARGS)

soak: install
	$(BIN)/pytest -s -o python_files='soak.py' tests/benchmarks $(ARGS)

translations: install
	$(BIN)/python -m tests.catalogue

# Includes the development dependencies, which `make run` omits.
install: $(UV)
	@$(UV) sync --quiet

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
