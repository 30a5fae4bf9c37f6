# Needs only python3 (3.11 or later) and make. `make help` lists the targets.
PYTHON ?= python3
SCENARIO ?= standard
SPEED ?= 5

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# Ahead of time, as Python may be set to cache no bytecode, and processes that start together each compile a kernel.
COMPILE := $(BIN)/python -m compileall -q broker groundstation sim vehicle src && $(BIN)/swarmrig compile
LOCK := uv pip compile --quiet --universal --generate-hashes --no-header --no-annotate --python-version 3.11 pyproject.toml

# An option only if its variable is set. The value goes by way of the environment, so the shell reads it as text.
export SCENARIO SPEED N STRATEGY LOSS RANGE SEED
option = $(if $($(1)),$(2)"$$$(1)")

.DEFAULT_GOAL := help
.PHONY: help install swarm faults test test-arm lint reproduce bench docs lock

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile

install: .venv/run.stamp ## Create .venv, install Swarmrig in it and compile its kernels

swarm: install ## Fly a swarm of real processes. Takes N= SCENARIO= STRATEGY= LOSS= RANGE= SEED= SPEED=
	@$(BIN)/swarmrig run "$$SCENARIO" --view $(call option,SPEED,--speed=) $(call option,N,--vehicles=) \
		$(call option,STRATEGY,--set strategy=) $(call option,SEED,--set seed=) \
		$(if $(filter formation,$(STRATEGY)),--set fleet.motion=rotor) \
		$(call option,LOSS,--set radio.loss=) $(call option,RANGE,--set radio.range_m=)

faults: install ## Fly the built-in fault scenarios and show how the swarm fared
	@$(BIN)/swarmrig faults

test: .venv/dev.stamp ## Run the tests
	@$(COMPILE)
	$(BIN)/python -m pytest -n 3 --dist worksteal -m "not arm"

test-arm: .venv/dev.stamp ## Fly a bundle on an emulated arm64 Python (needs apt-get)
	$(BIN)/python -m pytest -m arm

lint: .venv/dev.stamp ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reproduce: install ## Rerun the two papers' experiments beside their published figures
	@$(BIN)/swarmrig reproduce

bench: .venv/bench.stamp ## Run the benchmarks and write docs/figures.md. ONLY=beacon rewrites one section
	@$(BIN)/python benchmarks/_figures.py $$ONLY

docs: .venv/dev.stamp ## Write the pages of the Python API and the scenario keys from the code
	$(BIN)/python docs/reference.py

lock: ## Pin the dependencies again (needs uv)
	$(LOCK) --extra dev --extra bench -o requirements/bench.txt
	$(LOCK) --extra dev -c requirements/bench.txt -o requirements/dev.txt
	$(LOCK) -c requirements/bench.txt -o requirements/run.txt

.venv/run.stamp: requirements/run.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Swarmrig needs Python 3.11 or later")'
	@echo "Setting up .venv. The first time takes a minute or two."
	@$(PYTHON) -m venv .venv
	@$(PIP) --no-deps --require-hashes -r requirements/run.txt
	@$(PIP) --no-deps -e .
	@$(COMPILE)
	@touch $@

.venv/dev.stamp .venv/bench.stamp: .venv/%.stamp: requirements/%.txt .venv/run.stamp
	@$(PIP) --no-deps --require-hashes -r $<
	@touch $@
