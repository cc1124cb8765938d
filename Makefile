PYTHON ?= python3
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
DATA ?= ../shared/data
BIN := .venv/bin
SERVERS := mediamtx mosquitto prometheus redis-server etcd kube-apiserver kustomize docker-compose
# Root's tests run PostgreSQL as nobody, who may not be able to enter the checkout.
POSTGRES := $(if $(filter 0,$(shell id -u)),/opt/headcount-test-postgres,$(CURDIR)/.tools/postgres)
export PATH := $(CURDIR)/.node/bin:$(PATH):$(CURDIR)/.tools/bin:$(CURDIR)/.tools/sbin:$(POSTGRES)/bin
# Many images set this, and then each process that a test starts would compile its imports anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test suite lint bench unit servers postgres browser rules image-test oldest-torch

demo: .venv/.plain
	$(BIN)/headcount demo

quick: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -m 'not slow'

test:
	$(MAKE) -j3 --no-print-directory lint unit suite

# Many tests wait on live streams, so two cores keep three workers busy. Each takes whole files, which
# share their servers and exports, in the order that tests/conftest.py gives.
suite: .venv/.dev servers postgres browser node_modules
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder --durations 20

unit: node_modules
	node --test --test-reporter=dot tests/console/unit/*.test.js

lint: .venv/.dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc --checkJs

bench: .venv/.dev servers
	$(BIN)/pip install -q -c constraints.txt -e '.[bench]'
	$(BIN)/pip install -q -c constraints.txt --no-deps norfair trackers
	$(BIN)/python -m bench.speed $(DATA)
	$(BIN)/python -m bench.side_by_side $(DATA)
	$(BIN)/python -m bench.tracking_cost $(DATA)
	$(BIN)/python -m bench.analytics_cost $(DATA)
	$(BIN)/python -m bench.cameras $(DATA)
	$(BIN)/python -m bench.incidents
	$(BIN)/python -m bench.free_model

# Needs root, buildah and debootstrap.
image-test: .venv/.dev servers
	$(BIN)/python -m scripts.image_test

# GPU machines often have an older torch than constraints.txt pins.
oldest-torch:
	$(PYTHON) -m venv .tools/oldest-torch
	grep -v ^torch constraints.txt > .tools/oldest-torch/constraints.txt
	.tools/oldest-torch/bin/pip install -q -c .tools/oldest-torch/constraints.txt -e . \
		'torch==2.11.*' safetensors huggingface-hub hypothesis psutil pytest trustme
	.tools/oldest-torch/bin/pytest tests/inference/test_torch_backend.py tests/inference/test_gpu_bench.py
	.tools/oldest-torch/bin/python -m bench.gpu --size 352x176 --batches 1 --ways compiled

# Not part of `test`, because conda-forge's Prometheus comes without promtool.
rules:
	promtool test rules tests/deploy/rule_cases.yml

servers:
	@missing=$$(for name in $(SERVERS); do command -v $$name >/dev/null || echo $$name; done); \
	if [ -z "$$missing" ]; then exit 0; fi; \
	if [ -z "$(CONDA)" ]; then echo "Install micromamba, or put on PATH:" $$missing >&2; exit 1; fi; \
	if [ -d .tools/conda-meta ]; then action=install; else action=create; fi; \
	$(CONDA) $$action -q -y -p $(CURDIR)/.tools --override-channels -c conda-forge \
		$$(echo $$missing | sed s/kube-apiserver/kubernetes-server/)

postgres: servers
	@command -v initdb >/dev/null || { \
	if [ -z "$(CONDA)" ]; then echo "Install micromamba, or put PostgreSQL's initdb on PATH" >&2; exit 1; fi; \
	$(CONDA) create -q -y -p $(POSTGRES) --override-channels -c conda-forge postgresql; }

# The headless shell takes less than half the computing of the whole browser, which serves too.
browser:
	@command -v chromium-headless-shell >/dev/null || { [ "$$(id -u)" = 0 ] && apt-get update -qq && \
	apt-get install -y -qq chromium-headless-shell fonts-liberation >/dev/null; } || \
	command -v chromium >/dev/null || command -v chromium-browser >/dev/null || { \
	echo "Install chromium-headless-shell or chromium, for the console's tests" >&2; exit 1; }

node_modules: package.json package-lock.json
	@command -v npm >/dev/null && node -e 'process.exit(+(parseInt(process.versions.node) < 20))' || { \
	if [ -z "$(CONDA)" ]; then echo "Install micromamba, or Node.js 20 or later with npm" >&2; exit 1; fi; \
	$(CONDA) create -q -y -p $(CURDIR)/.node --override-channels -c conda-forge 'nodejs=22'; }
	npm ci && touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.plain: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

# Some packages come without their dependencies, which would clash with ours or cannot be had.
.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q --no-compile -c constraints.txt -e '.[train,dev]'
	$(BIN)/pip install -q --no-compile -c constraints.txt --no-deps torch-tensorrt trackeval
	touch $@ .venv/.plain
