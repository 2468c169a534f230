PYTHON ?= python3
VENV = .venv
NNLM = $(VENV)/bin/nnlm

.PHONY: demo test test-long test-wine lint dumps

demo: $(VENV)/installed
	$(NNLM) train --data sample --epochs 3 --seed 42 --quiet --save $(VENV)/demo.h5
	$(NNLM) predict $(VENV)/demo.h5 life in new -k 2
	$(NNLM) nearest $(VENV)/demo.h5 could -k 3
	$(NNLM) analogy $(VENV)/demo.h5 eat ate write --rule offset
	$(NNLM) generate $(VENV)/demo.h5 the queen wrote --rule sample --seed 42

test: $(VENV)/installed
	$(VENV)/bin/python -m pytest -n auto --maxprocesses 4 --dist worksteal

test-long: $(VENV)/installed
	$(VENV)/bin/python -m pytest -n auto --maxprocesses 4 --dist worksteal -m "long and not slow"

test-wine: $(VENV)/installed
	.ci/wine python -m pytest -n 2 --dist worksteal -m "not slow"

lint: $(VENV)/dev-installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

dumps: $(VENV)/installed
	$(NNLM) parity --octave --dumps reference/dumps --force --quiet

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --editable '.[test]'
	touch $@

$(VENV)/dev-installed: $(VENV)/installed
	$(VENV)/bin/python -m pip install --quiet --editable '.[dev]'
	touch $@
