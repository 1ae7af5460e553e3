PYTHON ?= python3
# The peer in the kernel benchmark has no build for a newer one.
SPU_PYTHON ?= python3.11
BIN := .venv/bin
STUB_TOOLS := .venv-stubs/bin
STUBS_TO ?= .
# The tests' seeded figures are of this version. Set it to a CPU build where pip can reach PyTorch's own index.
TESTED_TORCH ?= torch==2.16.0
FIRST_RELEASE := f4b1b87
KERNELS := $(shell find fedtsc_client fedtsc_node -name '*.pyx' -o -name '*.pxd')
KERNEL_TESTS := tests/node/crypto tests/node/mpc tests/node/protocols/test_trees.py tests/client/models \
	-k 'not 5-parties'

# Tests and benchmarks start many processes, each of which would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-bounds docs dist test-dist bench bench-all lint stubs check-stubs

install: .venv/installed

.venv/installed: pyproject.toml setup.py $(KERNELS)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Apart from `install`, since PyTorch is large and the demo does not need it.
.venv/with-torch: .venv/installed
	$(BIN)/pip install --quiet '$(TESTED_TORCH)'
	touch $@

demo: install
	$(BIN)/fedtsc demo

# More workers than cores, since the fault tests mostly wait.
test: .venv/with-torch
	$(BIN)/pytest -n 4 --dist loadfile --no-loadscope-reorder

# The kernels' tests again, on a copy that is compiled with index checks.
test-bounds: .venv/with-torch
	rm -rf build/checked && mkdir -p build/checked
	git ls-files -z | xargs -0 cp --parents -t build/checked
	cd build/checked && FEDTSC_BOUNDS_CHECKS=1 $(CURDIR)/$(BIN)/python setup.py --quiet build_ext --inplace -j 2
	cd build/checked && PYTHONPATH=$$PWD $(CURDIR)/$(BIN)/pytest -q -n 2 $(KERNEL_TESTS)

docs: .venv/installed
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/docs

# The wheel is built from the sdist, and tagged for every Linux whose C library is new enough.
dist: .venv/installed
	rm -rf dist build/dist
	$(BIN)/python -m build --quiet --outdir build/dist
	PATH=$(CURDIR)/$(BIN):$$PATH auditwheel repair --wheel-dir dist build/dist/*.whl
	cp build/dist/*.tar.gz dist

test-dist: dist
	PYTHON=$(PYTHON) tests/try_wheel.sh

# DATA is the folder of public data sets that docs/performance.md describes.
bench: .venv/installed build/baseline/built
	@test -n "$(DATA)" || { echo "usage: make bench DATA=folder"; exit 2; }
	$(BIN)/python benchmarks/whole_jobs.py $(DATA) build/baseline

# Many hours. GRID narrows speed.py, as in GRID='--inputs GunPoint --parties 3'.
bench-all: .venv/with-torch .venv-spu/installed build/baseline/built
	@test -n "$(DATA)" || { echo "usage: make bench-all DATA=folder"; exit 2; }
	$(BIN)/python benchmarks/kernels.py .venv-spu/bin/python
	$(BIN)/python benchmarks/whole_jobs.py $(DATA) build/baseline --inputs GunPoint OSULeaf SwedishLeaf smartwatch eeg
	$(BIN)/python benchmarks/memory.py $(DATA)
	$(BIN)/python benchmarks/targets.py $(DATA)
	$(BIN)/python benchmarks/companions.py $(DATA)
	$(BIN)/python benchmarks/speed.py $(DATA) $(GRID)

build/baseline/built: .venv/installed
	mkdir -p build/baseline && git archive $(FIRST_RELEASE) | tar -x -C build/baseline
	cd build/baseline && $(CURDIR)/$(BIN)/python setup.py --quiet build_ext --inplace -j 2
	touch $@

.venv-spu/installed:
	$(SPU_PYTHON) -m venv .venv-spu
	.venv-spu/bin/pip install --quiet spu==0.9.5
	touch $@

lint: .venv/with-torch
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Stubs need a runtime at least as new as their generator, so the generator is the oldest supported.
.venv-stubs/installed: Makefile
	$(PYTHON) -m venv .venv-stubs
	$(STUB_TOOLS)/pip install --quiet grpcio-tools==1.86.1
	touch $@

stubs: .venv-stubs/installed
	$(STUB_TOOLS)/python -m grpc_tools.protoc -Iproto --python_out=$(STUBS_TO) --pyi_out=$(STUBS_TO) \
		--grpc_python_out=$(STUBS_TO) proto/fedtsc_client/wire/fedtsc.proto

check-stubs:
	rm -rf build/stubs && mkdir -p build/stubs
	$(MAKE) stubs STUBS_TO=build/stubs
	for stub in build/stubs/fedtsc_client/wire/*; do diff -u $${stub#build/stubs/} $$stub || exit 1; done
