PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ENGINE := CMakeLists.txt pyproject.toml $(wildcard cpp/*.cpp cpp/*.h cpp/kernels/* cpp/decoder_only/*)
AXE := build/axe/node_modules/axe-core/axe.min.js

.PHONY: demo test test-slow lint install install-dev

demo: install
	$(BIN)/dragoman translate --from en --to de "The house is old. The garden is large."

# Hundreds of tests start the command, which would compile the source each time where Python is
# set to write no bytecode.
test: install-dev
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest --numprocesses 3 --dist loadfile

test-slow: install-dev $(if $(shell command -v npm),$(AXE))
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -m slow

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/installed
install-dev: $(VENV)/installed-dev

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(ENGINE) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: $(ENGINE) | $(BIN)/pip
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[train,serve,ray,pdf,dev]"
	touch $@ $(VENV)/installed

$(AXE):
	npm install --prefix build/axe --no-save --no-audit --no-fund --ignore-scripts axe-core@4.14.1
