PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: install demo test lint reference benchmark

install: .venv/.ros .venv/.dev

demo: .venv/.camo
	$(BIN)/camo demo --out out/demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reference: .venv/.camo
	$(BIN)/python docs/reference.py

benchmark: install
	-$(PIP) --only-binary :all: pycolmap
	$(BIN)/python benchmarks/speed.py $(PARTS)

# Retrains a shipped model, as in `make preset-fast DATA=path/to/cod/train`.
preset-%: .venv/.dev
	$(BIN)/camo train $(DATA) --recipe config/recipes/$*.yaml --out out/presets/$*

.venv/.camo: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/.dev: .venv/.camo
	$(PIP) torch==2.13.0 --editable '.[dev]'
	touch $@

# ROS 2 Jazzy as wheels, which exist for Linux on x86-64 alone. Elsewhere the tests that need ROS skip.
.venv/.ros: .venv/.camo $(wildcard src/camo_msgs/msg/* src/camo_msgs/*.*)
ifeq ($(shell uname -sm),Linux x86_64)
	$(PIP) src/camo_msgs
endif
	touch $@
