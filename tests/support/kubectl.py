"""kubectl on the test cluster: the independent witness of what is stored."""

import json
import subprocess
import time


class Kubectl:
    def __init__(self, environment, namespace):
        self.environment = environment
        self.namespace = namespace

    def __call__(self, *arguments, stdin=None, check=True):
        # As a flag, a missing kubeconfig is an error. As a variable, it leads to the default address.
        argv = ["kubectl", f"--kubeconfig={self.environment['KUBECONFIG']}", "-n", self.namespace, *map(str, arguments)]
        done = subprocess.run(argv, input=stdin, env=self.environment, capture_output=True, text=True, timeout=200)
        assert not check or done.returncode == 0, done.stderr
        return done.stdout

    def get(self, *what):
        """Return the object or list, or None if there is none."""
        return json.loads(self("get", *what, "--ignore-not-found", "--output=json") or "null")

    def names(self, *what):
        return sorted(line.partition("/")[2] for line in self("get", *what, "--output=name").split())

    def create(self, *objects):
        self("create", "--filename=-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def apply(self, *objects):
        self("apply", "--filename=-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def wait_ready(self, *what):
        self("wait", "--for=condition=Ready", "--timeout=120s", *what)


def eventually(probe, seconds=60):
    """Return the first true value of `probe()`."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "the awaited state did not come"
        time.sleep(0.1)
    return value
