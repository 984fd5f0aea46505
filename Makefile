PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL ?= $(BIN)/python -m pip install -q
# The test processes use every core already, and idle BLAS threads would spin.
PYTEST := -m pytest -q -n auto --maxprocesses 4 --dist loadfile
test test-oldest: export OPENBLAS_NUM_THREADS = 1

.PHONY: demo test test-oldest test-firefox test-windows lint lint-page

demo: $(VENV)/has-package
	$(BIN)/burstcal demo -o burstcal-demo

test: $(VENV)/has-test
	$(BIN)/python $(PYTEST)

test-oldest: | $(BIN)/python
	$(INSTALL) uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python build/oldest
	$(BIN)/uv pip install -q --python build/oldest --resolution lowest-direct -e ".[test]"
	build/oldest/bin/python $(PYTEST)

test-firefox: $(VENV)/has-test
	$(INSTALL) marionette-driver
	$(BIN)/python -m pytest -q tests/page/test_firefox.py

test-windows: | $(BIN)/python
	$(INSTALL) uv
	UV=$(abspath $(BIN))/uv tools/windows.sh $(TESTS)

lint: $(VENV)/has-test $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-page:
	tools/lint_page.sh

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-package: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(INSTALL) -e ".[$*]"
	touch $@
