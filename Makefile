PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ENGINE := CMakeLists.txt pyproject.toml $(wildcard cpp/*.cpp cpp/*.h cpp/kernels/* cpp/decoder_only/*)
NPM := build/npm/installed
NPM_PACKAGES := axe-core@4.14.1 intl-messageformat@10 i18next@23 vue@3 vue-i18n@10 \
  @fluent/bundle@0.18 @angular/localize@17

.PHONY: demo test test-slow lint install install-dev

demo: install
	$(BIN)/dragoman translate --from en --to de "The house is old. The garden is large."

# Hundreds of tests start the command, which would compile the source each time where Python is
# set to write no bytecode.
test: install-dev
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest --numprocesses 3 --dist loadfile

test-slow: install-dev $(if $(shell command -v npm),$(NPM))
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
	$(BIN)/pip install --quiet --editable ".[train,serve,ray,pdf,speech,dev]"
	touch $@ $(VENV)/installed

$(NPM): Makefile
	npm install --prefix build/npm --no-save --no-audit --no-fund --ignore-scripts $(NPM_PACKAGES)
	touch $@
