PYTHON ?= python3
KUBERNETES ?= 1.34
BIN := .venv/bin

export UNDRIFT_TEST_KUBERNETES := $(KUBERNETES)

.PHONY: demo test test-browser lint

demo: .venv/.runtime
	@$(BIN)/undrift demo

test: .venv/.dev
	$(BIN)/pytest -m 'not browser' $(ARGS)

test-browser: .venv/.dev
	$(BIN)/python -m tests.support.browser
	$(BIN)/pytest -m browser tests/web $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[server]'
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[server,dev]'
	@touch $@ .venv/.runtime
