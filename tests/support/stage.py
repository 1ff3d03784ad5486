"""A namespace, a player and a fault proxy that last for a whole class of tests."""

import contextlib
import uuid
from dataclasses import dataclass
from pathlib import Path

from devel import programs, workspace
from tests.support.faultproxy import FaultProxy
from tests.support.kubectl import Kubectl
from tests.support.playbook import Player


@dataclass
class Stage:
    directory: Path
    play: Player
    kube: Kubectl
    proxy: FaultProxy

    @property
    def ns(self):
        return self.kube.namespace

    @property
    def group(self):
        """A new API group, whose CRDs are deleted afterwards."""
        return f"{self.ns}.example.test"

    def run(self, tasks, **keywords):
        return self.play.named(tasks, **keywords)

    def define(self, *definitions):
        self.kube.create(*definitions)
        self.kube("wait", "--for=condition=Established", *(f"crd/{one['metadata']['name']}" for one in definitions))


@contextlib.contextmanager
def open_stage(cluster, directory):
    for name in ("home", "tmp"):
        (directory / name).mkdir()
    environment = workspace.isolated_environment(directory / "home", cluster.kubeconfig, programs.kubernetes())
    environment.update(TMPDIR=str(directory / "tmp"), KUBERNETES_CORE_FAST_PATH="True")
    kube = Kubectl(environment, f"t-{uuid.uuid4().hex[:10]}")
    kube("create", "namespace", kube.namespace)
    with FaultProxy(cluster.kubeconfig) as proxy:
        proxy.kubeconfig = str(directory / "proxy.kubeconfig")
        proxy.write_kubeconfig(proxy.kubeconfig)
        stage = Stage(directory, Player(directory, environment), kube, proxy)
        yield stage
    for definition in kube.names("crd"):
        if definition.endswith(stage.group):
            kube("delete", "crd", definition, "--wait=false", "--ignore-not-found")
    kube("delete", "namespace", kube.namespace, "--wait=false", check=False)
