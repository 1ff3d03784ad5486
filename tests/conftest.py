import os
import subprocess
import sys

import pytest
from hypothesis import settings

from devel import cluster as clusters
from devel import programs, ssh, workspace
from tests.support.faultproxy import FaultProxy
from tests.support.kubectl import in_new_namespace
from tests.support.playbook import Player

sys.path.insert(0, str(workspace.collections_path()))

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("both_paths"):
        ordinary = pytest.param(False, marks=() if marker.kwargs.get("always") else pytest.mark.slow)
        metafunc.parametrize("fast_path", [True, ordinary], ids=["worker", "ordinary"])


@pytest.fixture(autouse=True)
def no_default_cluster(monkeypatch):
    """Keep code that runs in this process from finding the developer's own cluster."""
    for name in [name for name in os.environ if name.startswith(("K8S_AUTH_", "KUBERNETES_SERVICE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KUBECONFIG", "/nonexistent/kubeconfig")


@pytest.fixture(scope="session", autouse=True)
def shared_payloads(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    Player.payloads = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "payloads"


@pytest.fixture(scope="session")
def cluster():
    with clusters.shared_or_new() as running:
        yield running


@pytest.fixture(scope="session")
def unavailable():
    """Call it with the reason why this machine cannot run a test. CI has to run them all."""

    def skip(reason):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return skip


@pytest.fixture(autouse=True)
def pods_can_run(request, unavailable):
    if request.node.get_closest_marker("pods") and (reason := request.getfixturevalue("cluster").why_no_pods):
        unavailable(f"needs running pods: {reason}")


@pytest.fixture
def fast_path():
    return True


@pytest.fixture
def environment(cluster, tmp_path):
    """The environment of every program that a test starts, with a home and a TMPDIR of its own."""
    for name in ("home", "tmp"):
        (tmp_path / name).mkdir()
    isolated = workspace.isolated_environment(tmp_path / "home", cluster.kubeconfig, programs.kubernetes())
    return {**isolated, "TMPDIR": str(tmp_path / "tmp")}


@pytest.fixture
def play(environment, tmp_path, fast_path):
    return Player(tmp_path, {**environment, "KUBERNETES_CORE_FAST_PATH": str(fast_path)})


@pytest.fixture
def kube(environment):
    """kubectl in a new namespace."""
    with in_new_namespace(environment) as kubectl:
        yield kubectl


@pytest.fixture
def ns(kube):
    return kube.namespace


@pytest.fixture
def group(kube):
    """A new API group, whose CRDs are deleted afterwards."""
    name = f"{kube.namespace}.example.test"
    yield name
    kube.remove_definitions(name)


@pytest.fixture
def proxy(cluster, tmp_path):
    """A fault proxy without rules; append to `proxy.rules`, and give tasks `kubeconfig=proxy.kubeconfig`."""
    with FaultProxy(cluster.kubeconfig) as running:
        running.kubeconfig = str(tmp_path / "proxy.kubeconfig")
        running.write_kubeconfig(running.kubeconfig)
        yield running


@pytest.fixture
def ten_forks(play):
    """Call it with a task to run that for ten hosts at once. It returns how many of them report a change."""

    def run(step):
        local = {"connection": "local", "vars": {"ansible_python_interpreter": sys.executable}}
        hosts = "".join(f"h{number}," for number in range(10))
        done = play.run(play.write({"hosts": "all", **local, "tasks": [step]}), "--forks=10", "-i", hosts)
        assert done.returncode == 0, play.output
        return play.output.count("changed=1")

    return run


@pytest.fixture(scope="session")
def sshd(tmp_path_factory, unavailable):
    """The inventory variables of an SSH server on this machine."""
    if reason := programs.from_debian(programs.SSH_PACKAGES):
        unavailable(reason)
    with ssh.server(tmp_path_factory.mktemp("sshd")) as variables:
        yield variables


@pytest.fixture(scope="session")
def bare_host(sshd, unavailable):
    """The same host with Debian's own Python, which has PyYAML and urllib3 but not the kubernetes package."""
    if reason := programs.from_debian(programs.BARE_HOST_PACKAGES):
        unavailable(reason)
    if subprocess.run(["/usr/bin/python3", "-c", "import kubernetes"], capture_output=True).returncode == 0:
        unavailable("the system's Python has the kubernetes package")
    return {**sshd, "ansible_python_interpreter": "/usr/bin/python3"}
