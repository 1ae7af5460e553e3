PYTHON ?= python3
BIN := .venv/bin
STUB_TOOLS := .venv-stubs/bin
STUBS_TO ?= .
KERNELS := $(shell find fedtsc_client fedtsc_node -name '*.pyx')

.PHONY: install demo test lint stubs check-stubs

install: .venv/installed

.venv/installed: pyproject.toml setup.py $(KERNELS)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/fedtsc demo

# The fault tests mostly wait, so they overlap well with the others.
test: install
	$(BIN)/pytest -n 3 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Stubs need a runtime at least as new as their generator, so the generator is the oldest supported.
.venv-stubs/installed: Makefile
	$(PYTHON) -m venv .venv-stubs
	$(STUB_TOOLS)/pip install --quiet grpcio-tools==1.71.2
	touch $@

stubs: .venv-stubs/installed
	$(STUB_TOOLS)/python -m grpc_tools.protoc -Iproto --python_out=$(STUBS_TO) --pyi_out=$(STUBS_TO) \
		--grpc_python_out=$(STUBS_TO) proto/fedtsc_client/wire/fedtsc.proto

check-stubs:
	rm -rf build/stubs && mkdir -p build/stubs
	$(MAKE) stubs STUBS_TO=build/stubs
	for stub in build/stubs/fedtsc_client/wire/*; do diff -u $${stub#build/stubs/} $$stub || exit 1; done
