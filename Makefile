# Each target first creates .venv and builds rillet in it, if that is out of date.

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/python -m pytest --numprocesses=auto --dist=worksteal
NATIVE := $(wildcard core/include/*.h core/src/*/*.[ch] src/rillet/_native/*.px[di] \
                     src/rillet/_native/*.pyx src/rillet/_native/*.[ch])
BUILT_FROM := pyproject.toml constraints.txt CMakeLists.txt $(NATIVE)
C_FILES := $(filter %.c %.h,$(NATIVE)) $(wildcard core/tests/*.[ch] core/tests/fuzz/*.[ch] src/rillet/deploy/*/*.[ch] tests/*/*.[ch])

.PHONY: bench demo docs extras test test-core test-install test-slow lint

demo: .venv/built
	$(BIN)/rillet evaluate agr-abrupt --max-rows 1000000 --learner braid --learner ht \
	    --budget 16KiB --budget 128KiB --report demo.html

docs: .venv/built-for-docs
	$(BIN)/mkdocs build

# With PyTorch, the baselines and the peers, no test skips for want of a Python package.
extras: $(BUILT_FROM) | $(BIN)/python
	$(INSTALL) ".[test,lint,docs,baselines,river,capymoa]"
	@touch .venv/built .venv/built-for-test .venv/built-for-lint .venv/built-for-docs

# Needs Java. `python -m benchmarks --help` lists the other tables.
bench: $(BUILT_FROM) | $(BIN)/python
	$(INSTALL) ".[bench]"
	$(BIN)/python -m benchmarks speed whole-commands

test: .venv/built-for-test
	$(PYTEST) -m "not slow"

# It needs no Python, and compiles only what has changed.
test-core:
	@$(MAKE) -C core --jobs=$$(getconf _NPROCESSORS_ONLN) --output-sync

test-slow: test-core .venv/built-for-test
	$(PYTEST) -m slow

# Builds the sdist and the wheel, and tries them outside .venv.
test-install:
	PYTHON=$(PYTHON) tests/install/from_sdist.sh

lint: .venv/built-for-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/built: $(BUILT_FROM) | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/built-for-%: $(BUILT_FROM) | $(BIN)/python
	$(INSTALL) ".[$*]"
	@touch $@
