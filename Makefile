PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The newest Python for which every library has wheels.
NEWEST := 3.14

.PHONY: gpu demo test test-browser test-lowest test-newest lint

demo: $(VENV)/.installed
	$(BIN)/lowdim reduce sample:digits -m tsne --force

# Two workers fill the cores, and idle BLAS threads would spin on them. Many tests start a Python,
# which without bytecode would compile the source each time.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q

test: $(VENV)/.installed-dev
	$(PYTEST) -n 2 --dist worksteal -m "not browser"

# A browser that draws without a GPU fills the cores by itself.
test-browser: $(VENV)/.installed-dev
	$(PYTEST) -m browser tests/report

test-lowest:
	mkdir -p build
	$(PYTHON) .ci/lowest-bounds > build/lowest.txt
	$(MAKE) test test-browser VENV=build/lowest PIP_FLAGS="-c build/lowest.txt"

test-newest: build/python$(NEWEST)/bin/python
	$(MAKE) test test-browser VENV=build/newest PYTHON=$<

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs an NVIDIA GPU. MNIST names a folder of its IDX files; without one they are downloaded.
gpu: $(VENV)/.installed-dev
	$(BIN)/pip install -q -e ".[cuda$(filter 13,$(CUDA))]"
	LOWDIM_REQUIRE_GPU=1 $(BIN)/pytest -q tests/gpu
	$(BIN)/python benchmarks/gpu.py $(if $(MNIST),--data $(MNIST))

build/python$(NEWEST)/bin/python:
	micromamba create -q -y -p "$(CURDIR)/build/python$(NEWEST)" -c conda-forge python=$(NEWEST)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q $(PIP_FLAGS) -e ".[dev]"
	touch $@
