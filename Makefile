PYTHON ?= python3
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
DATA ?= ../shared/data
BIN := .venv/bin
SERVERS := mediamtx mosquitto prometheus redis-server etcd kube-apiserver kustomize docker-compose
export PATH := $(PATH):$(CURDIR)/.tools/bin:$(CURDIR)/.tools/sbin
# Many images set this, and then each process that a test starts would compile its imports anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test suite lint bench servers browser rules

demo: .venv/.plain
	$(BIN)/headcount demo

quick: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -m 'not slow'

test:
	$(MAKE) -j3 --no-print-directory lint suite

# Many tests wait on live streams, so two cores keep three workers busy. Each takes whole files, which
# share their servers and exports, in the order that tests/conftest.py gives.
suite: .venv/.dev servers browser
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder --durations 20

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev servers
	$(BIN)/pip install -q -c constraints.txt -e '.[bench]'
	$(BIN)/pip install -q -c constraints.txt --no-deps norfair trackers
	$(BIN)/python -m bench.speed $(DATA)
	$(BIN)/python -m bench.side_by_side $(DATA)
	$(BIN)/python -m bench.tracking_cost $(DATA)
	$(BIN)/python -m bench.analytics_cost $(DATA)
	$(BIN)/python -m bench.cameras $(DATA)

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

browser:
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || { \
	[ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } || { \
	echo "Install chromium, for the console's tests" >&2; exit 1; }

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
