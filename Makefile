PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs

demo: .venv/.installed
	@$(BIN)/bd-related index -C examples >/dev/null || echo "Going on with words and graph alone."
	@printf '\nWhat the hook tells an agent that claims velo-p7t:\n\n'
	@echo '{"cwd": "examples", "tool_input": {"command": "bd update velo-p7t --claim"}}' | $(BIN)/bd-related hook claude \
		| $(BIN)/python -c 'import json, sys; print(json.load(sys.stdin)["hookSpecificOutput"]["additionalContext"])'
	@printf '\n$$ bd-related ask velo-p7t "account deletion" "logging personal data"\n'
	@$(BIN)/bd-related ask velo-p7t "account deletion" "logging personal data" -C examples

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
