PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
LOWEST ?= .venv-lowest
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS)

.PHONY: demo test lint wheel-check lowest-check docs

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

# Runs the tests on the lowest versions that pyproject.toml allows.
lowest-check:
	$(PYTHON) -m venv $(LOWEST)
	sed -nE 's/.*"([a-z][a-z0-9.-]+)(\[[a-z]+\])?>=([0-9.]+).*/\1==\3/p' pyproject.toml > $(LOWEST)/lowest.txt
	$(MAKE) test VENV=$(LOWEST) CONSTRAINTS=$(LOWEST)/lowest.txt

docs: $(VENV)/.installed
	$(BIN)/python -m sweepwright.cli.manual docs

$(VENV)/.installed: pyproject.toml $(CONSTRAINTS)
	test -d $(BIN) || $(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(INSTALL) --editable ".[dev]"
	touch $@
