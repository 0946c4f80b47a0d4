PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs

demo: .venv/.installed
	@$(BIN)/bd-related index -C examples >/dev/null || echo "Going on with words and graph alone."
	@printf '\n$$ bd-related velo-p7t\n'
	@$(BIN)/bd-related velo-p7t -C examples
	@printf '\n$$ bd-related search how do we avoid billing someone twice -n 3\n'
	@$(BIN)/bd-related search how do we avoid billing someone twice -n 3 -C examples

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

docs: .venv/.installed
	$(BIN)/python tests/cli_reference.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@$(BIN)/python -m compileall -q src
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	@$(BIN)/python -m compileall -q src
	@touch $@ .venv/.installed
