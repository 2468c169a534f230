PYTHON ?= python3
NNLM = .venv/bin/nnlm

.PHONY: demo test lint dumps

demo: .venv/installed
	$(NNLM) train --data sample --epochs 3 --seed 42 --save .venv/demo.h5
	$(NNLM) predict .venv/demo.h5 life in new -k 3
	$(NNLM) nearest .venv/demo.h5 could -k 3
	$(NNLM) analogy .venv/demo.h5 eat ate write --rule offset
	$(NNLM) generate .venv/demo.h5 the queen wrote -k 2 --seed 42

test: .venv/installed
	.venv/bin/python -m pytest

lint: .venv/dev-installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

dumps: .venv/installed
	$(NNLM) parity --octave --dumps reference/dumps --quiet

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable '.[test]'
	touch $@

.venv/dev-installed: .venv/installed
	.venv/bin/python -m pip install --quiet --editable '.[dev]'
	touch $@
