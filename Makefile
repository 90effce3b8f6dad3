# Every target sets up .venv first.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
READY_TO_DEVELOP := .venv/.ready-to-develop

.PHONY: demo test test-slow lint docs

demo: $(READY)
	cd examples && ../$(BIN)/revlite -p lesson_2_count.Rev

test: $(READY_TO_DEVELOP)
	$(BIN)/pytest -q -n 2

test-slow: $(READY_TO_DEVELOP)
	$(BIN)/pytest -q -n 2 -m slow

lint: $(READY_TO_DEVELOP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: $(READY_TO_DEVELOP)
	$(BIN)/python -m revlite.shell.reference > docs/reference.md
	$(BIN)/mkdocs build --strict --quiet

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(READY): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q revlite
	touch $@

$(READY_TO_DEVELOP): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	$(BIN)/python -m compileall -q revlite
	touch $(READY) $@
