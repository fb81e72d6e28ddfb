PYTHON ?= python3
BIN := .venv/bin

.PHONY: gpu demo test lint

demo: .venv/.installed
	$(BIN)/lowdim reduce sample:digits -m tsne --force

# Two workers fill the cores, and idle BLAS threads would spin on them.
test: .venv/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs an NVIDIA GPU. MNIST names a folder of its IDX files; without one they are downloaded.
gpu: .venv/.installed-dev
	$(BIN)/pip install -q -e ".[cuda]"
	LOWDIM_REQUIRE_GPU=1 $(BIN)/pytest -q tests/gpu
	$(BIN)/python benchmarks/gpu.py $(if $(MNIST),--data $(MNIST))

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
