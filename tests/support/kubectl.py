"""kubectl on the test cluster: the independent witness of what is stored.

Reading or creating an object of a common kind takes a plain request instead, with kubectl's result.
"""

import contextlib
import functools
import json
import subprocess
import time
import uuid
from pathlib import Path

from tests.support.server import Server

_ACTIVE_KINDS = ("pods", "deployments", "statefulsets", "daemonsets", "jobs", "cronjobs", "services", "pvc")
_server_in = functools.cache(Server)


class Kubectl:
    def __init__(self, environment, namespace):
        self.environment = environment
        self.namespace = namespace

    @property
    def _server(self):
        return _server_in(Path(self.environment["KUBECONFIG"]).parent)

    def __call__(self, *arguments, stdin=None, check=True):
        # As a flag, a missing kubeconfig is an error. As a variable, it leads to the default address.
        argv = ["kubectl", f"--kubeconfig={self.environment['KUBECONFIG']}", "-n", self.namespace, *map(str, arguments)]
        done = subprocess.run(argv, input=stdin, env=self.environment, capture_output=True, text=True, timeout=200)
        assert not check or done.returncode == 0, done.stderr
        return done.stdout

    def get(self, *what):
        """Return the object or list, or None if there is none."""
        kind = self._server.kinds.get(what[0])
        if kind is None or len(what) > 2 or what[-1].startswith("-"):
            return json.loads(self("get", *what, "--ignore-not-found", "--output=json") or "null")
        found = self._server.request("GET", kind.path(self.namespace, *what[1:]), missing_ok=True)
        if len(what) == 2:
            return found and _as_kubectl_prints(found, kind)
        return {"items": [_as_kubectl_prints(item, kind) for item in found["items"]]} if found["items"] else None

    def names(self, *what):
        found = self.get(*what) or {"items": []}
        return sorted(one["metadata"]["name"] for one in found.get("items", [found]))

    def create(self, *objects):
        for one in objects:
            kind = self._server.kinds.get(one["kind"])
            if kind and kind.api_version == one["apiVersion"]:
                path = kind.path(one["metadata"].get("namespace", self.namespace))
                self._server.request("POST", f"{path}?fieldManager=kubectl-create&fieldValidation=Strict", one)
            else:
                self("create", "--filename=-", stdin=json.dumps(one))

    def apply(self, *objects):
        self("apply", "--filename=-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def wait_ready(self, *what):
        self("wait", "--for=condition=Ready", "--timeout=120s", *what)

    def remove(self, kind, name):
        """Start the deletion of an object, if it exists."""
        self._server.request("DELETE", self._server.kinds[kind].path(self.namespace, name), missing_ok=True)

    def remove_definitions(self, group):
        for definition in self.names("crd"):
            if definition.endswith(group):
                self.remove("crd", definition)


def _as_kubectl_prints(found, kind):
    found["metadata"].pop("managedFields", None)
    return {"apiVersion": kind.api_version, "kind": kind.name, **found}


@contextlib.contextmanager
def in_new_namespace(environment):
    kubectl = Kubectl(environment, f"t-{uuid.uuid4().hex[:10]}")
    kubectl.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": kubectl.namespace}})
    yield kubectl
    # Deleting a namespace costs the cluster over a hundred requests, and one in which nothing runs costs it nothing.
    if any(map(kubectl.get, _ACTIVE_KINDS)):
        kubectl.remove("namespace", kubectl.namespace)


def eventually(probe, seconds=60):
    """Return the first true value of `probe()`."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "the awaited state did not come"
        time.sleep(0.1)
    return value
