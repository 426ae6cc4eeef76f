PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/has-pagefault
	$(BIN)/pagefault demo $(ARGS)

# Compiled first because tests start many processes, and some environments keep Python from caching bytecode.
test: .venv/has-dev-tools
	@$(BIN)/python -m compileall -q cli dashboard diagnosis agent tracing memory
	$(BIN)/pytest $(ARGS)

lint: .venv/has-dev-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pagefault needs Python 3.11+: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/has-pagefault: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

.venv/has-dev-tools: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable '.[dev]'
	touch $@ .venv/has-pagefault
