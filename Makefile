PYTHON ?= python3
KUBERNETES ?= 1.34
WORKERS ?= 3
GUIDE ?= first-hour
BIN := .venv/bin

export UNDRIFT_TEST_KUBERNETES := $(KUBERNETES)
# The tests start undrift hundreds of times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo practice manual test test-browser test-package test-argocd test-flux lint bench

demo: .venv/.runtime
	@$(BIN)/undrift demo

practice: .venv/.dev
	@$(BIN)/python -m tests.manual $(GUIDE)

manual: .venv/.dev
	$(BIN)/python -m scripts.write_commands
	UNDRIFT_TEST_RENEW=1 $(BIN)/pytest tests/manual $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n $(WORKERS) --dist loadfile -m 'not browser and not package and not argocd and not flux' $(ARGS)

test-browser: .venv/.dev
	$(BIN)/python -m tests.support.browser
	$(BIN)/python -m tests.extension.react
	$(BIN)/pytest -m browser tests/web tests/extension $(ARGS)

test-package: .venv/.dev
	$(BIN)/pytest -m package tests/package $(ARGS)

test-argocd: .venv/.dev
	$(BIN)/python -m tests.argocd $(ARGS)

test-flux: .venv/.dev
	$(BIN)/pytest -m flux tests/flux $(ARGS)

bench: .venv/.dev
	$(BIN)/python -m benchmarks.diff
	$(BIN)/python -m benchmarks.apps
	$(BIN)/python -m benchmarks.flux
	$(BIN)/python -m benchmarks.unmanaged
	$(BIN)/python -m benchmarks.watch
	$(BIN)/python -m benchmarks.guard
	$(BIN)/python -m benchmarks.audit

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[server]'
	$(BIN)/python -m compileall -q src
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[server,dev]'
	$(BIN)/python -m compileall -q src
	@touch $@ .venv/.runtime
