PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The release that the shipped models were made and tested with.
TORCH ?= torch==2.13.0

.PHONY: install demo test lint

install: $(VENV)/has-train,pdf

demo: install
	$(BIN)/fishguard run --demo

test: $(VENV)/has-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist worksteal

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/has-%: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile '$(TORCH)' --editable '.[$*]'
	touch $@
