# Everything that these targets install lives in the cache, outside the checkout.
PYTHON ?= python3
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kubernetes-core-devel
BOOTSTRAP := $(CACHE)/bootstrap-$(shell $(PYTHON) -VV | cksum | cut -d' ' -f1)
VENV := $(CACHE)/venv-$(shell cat requirements.txt devel/requirements*.txt tests/requirements.txt | cksum | cut -d' ' -f1)
BENCH := $(VENV)-bench
PARITY := $(VENV)-parity
PY := $(VENV)/bin/python
PYTEST := $(PY) -m devel.cluster $(PY) -m pytest -q -n 4 --dist loadgroup
# The tests run on conda-forge's Python, whose optimized build starts Ansible sooner than one built from source.
NEW_VENV = $(UV) venv -q --clear --python $$($(BOOTSTRAP)/bin/python -m devel.pythons 3.11)
# No one Python runs both the oldest and the newest ansible-core.
PYTHONS = --discover $$($(PY) -m devel.pythons 3.11 3.13)
VERSIONS = tox run-parallel $(PYTHONS) --parallel all --parallel-no-spinner -e core216-client24,core222-client37
# Commands, copies, port forwards, discovery and apply.
DEPENDS_ON_THE_SERVER := $(addprefix tests/integration/, \
	pods connection cluster/test_k8s_cluster_info.py waiting/test_k8s_info.py apply sets)
export PATH := $(VENV)/bin:$(PATH)
export UV := $(BOOTSTRAP)/bin/uv
export UV_CACHE_DIR := $(CACHE)/uv
export UV_DEFAULT_INDEX ?= $(or $(PIP_INDEX_URL),https://pypi.org/simple)
# uv compiles nothing, so with this variable every start of Ansible would.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-downstream test-parity test-parity-sample test-versions test-oldest-kubernetes tox
.PHONY: test-seeds lint sanity docs build bench shell tools programs other-environments

# With four times the memory, the cluster, helm and kubectl need a quarter less CPU. The benchmark leaves them as they are.
test test-% tox shell: export GOGC := 400

demo: $(VENV)/.base
	$(PY) -m devel.demo

test: $(VENV)/.tools
	$(PYTEST) -m "not slow and not downstream" $(ARGS)

test-slow: $(VENV)/.tools
	$(PYTEST) -m "slow and not further_seed" $(ARGS)

test-seeds: $(VENV)/.tools
	$(PYTEST) -m further_seed $(ARGS)

test-downstream: $(VENV)/.tools
	$(PY) -m pytest -q tests/downstream $(ARGS)

test-parity: $(PARITY)/.ready
	$(PARITY)/bin/python -m tests.parity $(ARGS)

test-parity-sample: $(PARITY)/.ready
	$(PARITY)/bin/python -m tests.parity --sample $(ARGS)

test-versions: $(VENV)/.tools
	$(PY) -m devel.cluster $(VERSIONS)

# It always starts a cluster of its own, since one that is running has another version.
test-oldest-kubernetes: $(VENV)/.tools
	env -u KUBERNETES_CORE_TEST_CLUSTER KUBERNETES_CORE_TEST_VERSION=1.29 \
		$(PYTEST) -m "not slow" $(DEPENDS_ON_THE_SERVER) $(ARGS)

tox: $(VENV)/.tools
	$(PY) -m devel.cluster tox run $(PYTHONS) $(ARGS)

lint: $(VENV)/.tools
	ruff check .
	ruff format --check .
	MYPYPATH=$$($(PY) -m devel.workspace) mypy -p ansible_collections.kubernetes.core.plugins -p devel -p benchmarks
	devel/ecosystem.sh

sanity: $(VENV)/.tools
	devel/ecosystem.sh sanity $(ARGS)

docs: $(VENV)/.tools
	devel/ecosystem.sh docs $(CURDIR)/build/docs

build: $(VENV)/.base
	ansible-galaxy collection build --force --output-path build </dev/null

bench: $(BENCH)/.ready
	$(BENCH)/bin/python -m benchmarks $(ARGS)

# A shell beside a running cluster, in which pytest starts at once.
shell: $(VENV)/.tools
	$(PY) -m devel.cluster $(or $(shell printenv SHELL),sh)

# Each target installs what it needs on first use. These three install ahead, so that CI can do it beside other work.
tools: $(VENV)/.tools

programs: $(VENV)/.base
	$(PY) -m devel.programs

other-environments: $(VENV)/.tools $(PARITY)/.ready
	$(PY) -m devel.others
	$(VERSIONS) --notest

$(BOOTSTRAP)/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q --disable-pip-version-check --no-compile py-rattler uv
	touch $@

$(VENV)/.base: | $(BOOTSTRAP)/.ready
	$(NEW_VENV) $(VENV)
	$(UV) pip install -q --python $(PY) -r devel/requirements.txt
	touch $@

$(VENV)/.tools: $(VENV)/.base
	$(UV) pip install -q --python $(PY) -r tests/requirements.txt -r devel/requirements-lint.txt
	touch $@

# Client 35 is the newest with which all of the reference works.
$(PARITY)/.ready: | $(BOOTSTRAP)/.ready
	$(NEW_VENV) $(@D)
	$(UV) pip install -q --python $(@D)/bin/python -r devel/requirements.txt 'kubernetes==35.*' kubernetes-validate
	touch $@

# The benchmark measures this machine's own Python, installed as a user would.
$(BENCH)/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install -q --disable-pip-version-check -r devel/requirements.txt 'kubernetes==35.*' mitogen
	touch $@
