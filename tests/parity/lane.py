"""Runs tasks one after another on a cluster of their own, each from the same start."""

import contextlib
import json
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from devel import cluster as clusters
from devel import workspace
from tests.parity import fixtures
from tests.parity.world import StoredFiles, StoredObjects

_HERE = Path(__file__).parent
# Not Ansible's task timeout, which would take our modules off their usual path.
_TASK_TIMEOUT = 180
# The tasks lie outside the playbook's directory, which tasks copy from and to.
_PLAYBOOK = "- {hosts: localhost, gather_facts: false, tasks: [import_tasks: ../../tasks.json]}\n"


@contextlib.contextmanager
def opened():
    # Not under TMPDIR, which may be too long for a unix socket.
    with tempfile.TemporaryDirectory(prefix="parity-", dir="/tmp") as directory, clusters.running() as cluster:
        if cluster.why_no_pods:
            raise SystemExit(f"The comparison needs running pods: {cluster.why_no_pods}")
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            yield Lane(cluster, Path(directory), f"127.0.0.1:{closed.getsockname()[1]}")


class Lane:
    def __init__(self, cluster, directory, closed_address):
        self._directory = directory
        self._files = StoredFiles(directory / "files", {**fixtures.FILES, "local/playbook.yml": _PLAYBOOK})
        self._objects = StoredObjects(cluster, directory / "files")
        # Tasks use these as variables, and results have them in place of the values.
        self._places = {
            "lane": str(directory),
            "cluster": str(cluster.directory),
            "server": self._objects.server.removeprefix("https://"),
            "closed": closed_address,
        }
        for name in ("home", "tmp"):
            (directory / name).mkdir()
        isolated = workspace.isolated_environment(directory / "home", cluster.kubeconfig)
        self._environment = {
            **{name: value for name, value in isolated.items() if not name.lower().endswith("_proxy")},
            "TMPDIR": str(directory / "tmp"),
            "ANSIBLE_ACTION_PLUGINS": str(_HERE / "action_plugins"),
            "ANSIBLE_CONFIG": str(_HERE.parent / "support/ansible.cfg"),
        }

    def observe(self, tasks, collections, warm=False):
        """Yield each task with what it returned and what it stored. With `warm`, modules start from warm_python."""
        if not tasks:
            return
        with contextlib.ExitStack() as stack:
            listener = stack.enter_context(self._listening("results"))
            self._write_tasks(tasks, listener.getsockname())
            interpreter = stack.enter_context(self._warm_python()) if warm else sys.executable
            playbook = stack.enter_context(self._playbook(collections, interpreter))
            for task in tasks:
                with self._next_caller(listener, playbook, task) as caller, caller.makefile() as lines:
                    observation = self._observe_and_restore(json.loads(lines.readline()))
                yield task, observation
            playbook.wait(_TASK_TIMEOUT)

    def _observe_and_restore(self, result):
        before = {**self._objects.before, **self._files.before}
        objects, files = self._objects.read(), self._files.read()
        self._objects.restore(objects)
        self._files.restore(files)
        after = {**objects, **files}
        touched = sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key))
        identities = {key: found["metadata"] for key, found in before.items() if "metadata" in found}
        return {
            "result": result,
            "before": {key: before.get(key) for key in touched},
            "after": {key: after.get(key) for key in touched},
            "start": before,
            "places": self._places,
            "uids": {metadata["uid"]: key for key, metadata in identities.items()},
            "versions": {metadata.get("resourceVersion"): key for key, metadata in identities.items()},
        }

    def _write_tasks(self, tasks, address):
        steps = []
        for task in tasks:
            keywords = {"check_mode": task.check, "diff": task.diff, "register": "outcome", "ignore_errors": True}
            # The reference has no plan, and only the JSON form can be derived from its outcome.
            keywords["vars"] = {"kubernetes_core_diff_format": "json"}
            steps += [
                {f"kubernetes.core.{task.module}": task.arguments, **keywords},
                {"hand_over": {"socket": address}},
            ]
        (self._directory / "tasks.json").write_text(json.dumps(steps))

    def _next_caller(self, listener, playbook, task):
        listener.settimeout(1)
        deadline = time.monotonic() + _TASK_TIMEOUT
        while playbook.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(TimeoutError):
                return listener.accept()[0]
        raise RuntimeError(f"No result came for {task.id}:\n{(self._directory / 'output').read_text()[-3000:]}")

    @contextlib.contextmanager
    def _listening(self, name):
        (self._directory / name).unlink(missing_ok=True)
        with socket.create_server(str(self._directory / name), family=socket.AF_UNIX) as listener:
            yield listener

    @contextlib.contextmanager
    def _playbook(self, collections, interpreter):
        variables = json.dumps({**self._places, "ansible_python_interpreter": str(interpreter)})
        argv = [Path(sys.executable).with_name("ansible-playbook"), "playbook.yml", "--extra-vars", variables]
        environment = {**self._environment, "ANSIBLE_COLLECTIONS_PATH": str(collections)}
        with (self._directory / "output").open("w") as output:
            streams = {"stdout": output, "stderr": output}
            with _running(argv, cwd=self._directory / "files/local", env=environment, **streams) as process:
                yield process

    @contextlib.contextmanager
    def _warm_python(self):
        script = str(_HERE / "warm_python.py")
        with self._listening("modules") as listener:
            stand_in = self._directory / "python"
            call = [sys.executable, "-I", "-S", script, "call", listener.getsockname()]
            stand_in.write_text(f"#!/bin/sh\nexec {shlex.join(call)}\n")
            stand_in.chmod(0o755)
            serve = [sys.executable, "-I", script, "serve", str(listener.fileno())]
            with _running(serve, env=self._environment, pass_fds=[listener.fileno()]):
                listener.close()  # Should the server end, modules then fail instead of waiting for it.
                yield stand_in


@contextlib.contextmanager
def _running(argv, **popen):
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, **popen) as process:
        try:
            yield process
        finally:
            process.kill()
