#!/usr/bin/env bash
# Installs the wheel by the manual's own lines, from built packages alone and outside the checkout, and trains.
set -euo pipefail
cd "$(dirname "$0")/.."
examples=$PWD/examples
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export PIP_QUIET=1 PIP_COMPILE=0 PIP_ONLY_BINARY=:all:
eval "$(sed -n "/^python3 -m venv/,/^export PATH/ {s|/opt/fedtsc|$folder/venv|g; s|^python3|${PYTHON:-&}|; p}" docs/nodes.md)"
cd "$folder"
test "$(command -v fedtsc)" = "$folder/venv/bin/fedtsc"

python "$examples/make_pump_files.py"
fedtsc fit plant.csv --partner north=north.csv --model ensemble --set random_state=0 --out pumps.fedtsc
fedtsc evaluate pumps.fedtsc test.csv --json |
    python -c 'import json, sys; assert json.load(sys.stdin)["accuracy"] > 0.5'
# What `make demo` runs.
fedtsc demo
test -s fedtsc-report.html
