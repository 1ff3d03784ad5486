import base64
import contextlib
import functools
import http.server
import json
import os
import socket
import subprocess
import threading
from types import SimpleNamespace

import pytest

from devel import programs
from tests.integration.helm.direct import DirectPlayer
from tests.integration.helm.helpers import HelmProgram, Spy, write_chart
from tests.support.kubectl import eventually
from tests.support.playbook import Player, task

# bob, with the password of the `registry` fixture.
HTPASSWD = "bob:$2y$04$jbCUjRorr17vCS/vp7G5xeyjWZJl0wvOpfiUSkIck1Dgw0vH4Fn4i\n"


@pytest.fixture(params=["3", "4"], ids=["helm3", "helm4"])
def major(request):
    return request.param


@pytest.fixture
def helm_directory(major):
    return programs.helm(major)


@pytest.fixture
def environment(environment, helm_directory):
    return {**environment, "PATH": f"{helm_directory}{os.pathsep}{environment['PATH']}"}


@pytest.fixture
def helm(helm_directory, environment):
    return HelmProgram(helm_directory / "helm", environment)


@pytest.fixture
def playbook(environment, tmp_path, fast_path):
    return Player(tmp_path, {**environment, "KUBERNETES_CORE_FAST_PATH": str(fast_path)})


@pytest.fixture
def play(request, playbook, environment, tmp_path):
    """Runs tasks in this process, or through Ansible for a test that is marked `through_ansible`."""
    marked = {name for mark in request.node.iter_markers("usefixtures") for name in mark.args}
    return playbook if "playbook" in marked else DirectPlayer(tmp_path, environment)


@pytest.fixture
def run(play):
    """Runs tasks in the order given, and returns their results under the same names.

    A mapping before the tasks holds keywords for `play`.
    """

    def run_named(keywords=None, /, **tasks):
        return SimpleNamespace(**dict(zip(tasks, play(*tasks.values(), **(keywords or {})))))

    return run_named


@pytest.fixture
def spy(helm, tmp_path):
    return lambda name="spy", **behaviour: Spy(tmp_path / name, helm, **behaviour)


@pytest.fixture
def demo(tmp_path):
    return write_chart(tmp_path / "demo")


@pytest.fixture
def release(ns, demo):
    """Builds a `helm` task, by default for the release `a` of the chart `demo`."""
    return lambda **options: task("helm", **{"name": "a", "namespace": ns, "chart_ref": "./demo", **options})


@pytest.fixture
def info(ns):
    return lambda **options: task("helm_info", **{"name": "a", "namespace": ns, **options})


@pytest.fixture
def received(kube):
    """Returns the values that reached a chart in the cluster."""
    return lambda name="a": json.loads(kube.get("configmap", name)["data"]["values"])


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A directory with demo 1.0.0, 1.1.0 and v2.0.0, and their index."""
    root = tmp_path_factory.mktemp("published")
    helm = HelmProgram(programs.helm("3") / "helm", {"HOME": str(root), "KUBECONFIG": "/nonexistent"})
    for version in ("1.0.0", "1.1.0", "v2.0.0"):
        helm("package", write_chart(root / "demo", version=version), "--destination", root / "charts")
    helm("repo", "index", root / "charts")
    return root / "charts"


class RepositoryHandler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        password = self.server.password
        expected = f"Basic {base64.b64encode(f'bob:{password}'.encode()).decode()}"
        if password and self.headers["Authorization"] != expected:
            self.send_error(401)
        else:
            self.server.paths.append(self.path)
            super().do_GET()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(directory):
    handler = functools.partial(RepositoryHandler, directory=directory)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.password, server.url, server.directory = None, f"http://127.0.0.1:{server.server_port}", directory
        server.paths = []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def repository(published):
    """A chart repository at `url`. It notes the `paths` that it serves. With `password`, only bob may read."""
    with serving(published) as server:
        yield server


@pytest.fixture
def empty_repository(tmp_path):
    """Serves whatever the test puts into `directory`."""
    (tmp_path / "served").mkdir()
    with serving(tmp_path / "served") as server:
        yield server


@contextlib.contextmanager
def running_registry(tmp_path, unavailable, **more_settings):
    if reason := programs.from_debian({"docker-registry": "docker-registry"}):
        unavailable(reason)
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        address = placeholder.getsockname()
    host = "{}:{}".format(*address)
    settings = {"version": "0.1", "storage": {"inmemory": {}}, "http": {"addr": host}, **more_settings}
    (tmp_path / "registry.json").write_text(json.dumps(settings))

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    argv = ["docker-registry", "serve", tmp_path / "registry.json"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(listens, 20)
            server.host = host
            yield server
        finally:
            server.kill()


@pytest.fixture
def registry(tmp_path, unavailable):
    """A real OCI registry at `host`, without TLS, for the user bob with `password`."""
    (tmp_path / "htpasswd").write_text(HTPASSWD)
    login = {"htpasswd": {"realm": "tests", "path": str(tmp_path / "htpasswd")}}
    with running_registry(tmp_path, unavailable, auth=login) as server:
        server.password = "s3cret mark"
        yield server


@pytest.fixture
def open_registry(tmp_path, unavailable):
    """The same without a login."""
    with running_registry(tmp_path, unavailable) as server:
        yield server
