PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# Aegra needs a newer Python than the library does.
export SERVE_VENV ?= .venv-serve
SERVE_PYTHON ?= $$(serve/find-python)

export HF_HUB_DISABLE_TELEMETRY = 1

.PHONY: demo test lint generate studio serve serve-env

demo: $(VENV)/.has-local
	$(BIN)/forethought run --docs examples/notes \
		"How many more passengers does the Marigold carry than the Kestrel?"

test: $(VENV)/.has-dev
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: $(VENV)/.has-dev
	$(BIN)/python docs/generate.py

studio: $(VENV)/.has-local $(VENV)/.has-studio
	@# Version 0.1.0 kept its threads in studio/.
	@[ -e .langgraph_api ] || [ ! -d studio/.langgraph_api ] || mv studio/.langgraph_api .
	@# xargs reads quotes, but leaves a URL's & and ? alone.
	printf %s "$${FORETHOUGHT_TOOLS:---docs examples/notes}" | xargs $(BIN)/forethought studio $(ARGS)

serve: $(SERVE_VENV)/.has-serve $(SERVE_VENV)/.has-local
	$(SERVE_VENV)/bin/python -m serve $(ARGS)

serve-env: $(SERVE_VENV)/.has-serve

$(SERVE_VENV)/.has-%: pyproject.toml | $(SERVE_VENV)/bin/pip
	$(SERVE_VENV)/bin/python -m pip install --quiet --editable ".[$*]"
	@touch $@

$(SERVE_VENV)/bin/pip:
	@python="$(SERVE_PYTHON)" && "$$python" -m venv $(SERVE_VENV)

$(VENV)/.has-%: pyproject.toml | $(VENV)/bin/pip
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

$(VENV)/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
