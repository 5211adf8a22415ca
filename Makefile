PYTHON ?= python3
BIN := .venv/bin
TORCH := torch==2.13.0

export PATH := $(PATH):/usr/sbin

.PHONY: run test check-install check-colab programs

# Train a small model, and report on it before and after.
run: .venv/.has-train
	$(BIN)/claimcourt train --out runs/quickstart

test: .venv/.has-dev .venv/.has-verifiers programs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses logical --maxprocesses 4

# Install from a wheel and from a git URL, and try each.
check-install:
	PYTHON=$(PYTHON) scripts/check-install.sh $(TORCH)

# Run the notebook on Colab's package versions.
check-colab:
	scripts/check-colab.sh

.venv/.has-train: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "Training needs Python 3.11 or later: try make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/apt-install.sh $(notdir $(PYTHON))-venv
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable ".[train]"
	touch $@

.venv/.has-dev: .venv/.has-train
	$(BIN)/pip install --quiet --editable ".[train,qlora,wandb,tables,inspect,dev]"
	touch $@

# verifiers needs an older openai than claimcourt does, so its test has an environment of its own.
.venv/.has-verifiers: pyproject.toml Makefile | .venv/.has-train
	$(PYTHON) -m venv .venv/verifiers
	.venv/verifiers/bin/pip install --quiet "verifiers==0.4.*" "renderers==0.1.*" uv json5 platformdirs python-stdnum tomli
	.venv/verifiers/bin/pip install --quiet --no-deps --editable .
	touch $@

# The tests drive a real browser and a real proxy. Playwright's own Node.js needs libatomic.
programs:
	@missing=""; \
	command -v chromium >/dev/null || command -v chromium-browser >/dev/null || missing="chromium"; \
	for program in nginx curl; do command -v $$program >/dev/null || missing="$$missing $$program"; done; \
	! command -v dpkg >/dev/null || dpkg -s libatomic1 >/dev/null 2>&1 || missing="$$missing libatomic1"; \
	[ -z "$$missing" ] || scripts/apt-install.sh $$missing
