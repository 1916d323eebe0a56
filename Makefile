PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
IN_PARALLEL = --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-lowest lint docs validation benchmarks

demo: $(VENV)/installed
	$(BIN)/emtscope demo

test: $(VENV)/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest $(IN_PARALLEL)

# Old releases call what newer packages below them have deprecated, which is no fault of ours.
test-lowest: $(VENV)/installed
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)/lowest
	$(BIN)/uv pip install --quiet --python $(VENV)/lowest --resolution lowest-direct --editable '.[dev]'
	$(VENV)/lowest/bin/pytest $(IN_PARALLEL) -W ignore::DeprecationWarning

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed-dev
	$(BIN)/sphinx-build --fail-on-warning --quiet docs docs/_build

validation: $(VENV)/installed-dev
	$(BIN)/python scripts/evidence.py validation

benchmarks: $(VENV)/installed-dev
	$(BIN)/pip install --quiet statsmodels
	$(BIN)/python scripts/evidence.py benchmarks

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
