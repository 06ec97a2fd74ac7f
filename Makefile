PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint wheel-check docs

demo: $(VENV)/.installed
	$(BIN)/sweepwright tune pipelines/house_prices.yaml

# The tests start hundreds of processes, which must not each compile the source anew.
test: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m pytest -n 2 --dist worksteal

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs a wheel in a new environment, and runs the three jobs from an empty folder.
wheel-check:
	$(PYTHON) tests/install_check.py

docs: $(VENV)/.installed
	$(BIN)/python -m sweepwright.cli.manual docs

$(VENV)/.installed: pyproject.toml constraints.txt
	test -d $(BIN) || $(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(INSTALL) --editable ".[dev]"
	touch $@
