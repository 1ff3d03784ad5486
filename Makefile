# Everything that these targets install lives in the cache, outside the checkout.
PYTHON ?= python3
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kubernetes-core-devel
VENV := $(CACHE)/venv-$(shell ($(PYTHON) -VV; cat requirements.txt devel/requirements*.txt tests/requirements.txt) | cksum | cut -d' ' -f1)
PY := $(VENV)/bin/python
PYTEST := $(PY) -m devel.cluster $(PY) -m pytest -q -n 3 --dist loadgroup
export PATH := $(VENV)/bin:$(PATH)

.PHONY: demo test test-slow lint shell

demo: $(VENV)/.base
	$(PY) -m devel.demo

test: $(VENV)/.tools
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(VENV)/.tools
	$(PYTEST) -m slow $(ARGS)

lint: $(VENV)/.tools
	ruff check .
	ruff format --check .
	mypy plugins devel

# A shell beside a running cluster, in which pytest starts at once.
shell: $(VENV)/.tools
	$(PY) -m devel.cluster $(or $(shell printenv SHELL),sh)

$(VENV)/.base:
	$(PYTHON) -m venv $(VENV)
	$(PY) -m pip install -q --disable-pip-version-check -r devel/requirements.txt
	touch $@

$(VENV)/.tools: $(VENV)/.base
	$(PY) -m pip install -q --disable-pip-version-check -r tests/requirements.txt -r devel/requirements-lint.txt
	touch $@
